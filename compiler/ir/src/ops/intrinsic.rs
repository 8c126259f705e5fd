//! Intrinsics and their signatures.

use super::{Release, Releases};

include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));

/// How many components a source or a result has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Components {
    Fixed(u8),
    /// The instruction chooses, and all of its variable operands agree.
    Variable,
    /// Any number, whatever the other operands have.
    Unchecked,
}

/// Which bit sizes a result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResultBits {
    Any,
    OneOf(&'static [u8]),
    /// That of the source at this position.
    OfSource(u8),
}

/// What an intrinsic takes and gives in a run of releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntrinsicSignature {
    pub releases: Releases,
    pub sources: &'static [Components],
    /// `None` if it has no result.
    pub result: Option<Components>,
    pub result_bits: ResultBits,
    pub index_count: u8,
    /// As printed; empty if not known. They come from one release of the run, so they are a hint and not a rule.
    pub index_names: &'static [&'static str],
    /// It may be removed if its result is unused.
    pub can_eliminate: bool,
    /// It may be moved past other instructions, whatever they do.
    pub can_reorder: bool,
}

impl Intrinsic {
    /// One for each run of releases that agree, newest first. Never empty.
    pub fn signatures(self) -> &'static [IntrinsicSignature] {
        DETAILS[self as usize]
    }

    /// The newest signature.
    pub fn signature(self) -> &'static IntrinsicSignature {
        &self.signatures()[0]
    }

    /// The newest known names of its indices.
    pub fn index_names(self) -> &'static [&'static str] {
        self.signatures().iter().map(|signature| signature.index_names).find(|names| !names.is_empty()).unwrap_or(&[])
    }

    /// Whether every release may remove it when its result is unused. A `volatile` access overrides this.
    pub fn can_eliminate(self) -> bool {
        self.signatures().iter().all(|signature| signature.can_eliminate)
    }

    /// Whether every release may move it past any other instruction. Its `access` index can override this either way.
    ///
    /// A few stores and prefetches have this without [`Self::can_eliminate`]. Merging two instructions needs both.
    pub fn can_reorder(self) -> bool {
        self.signatures().iter().all(|signature| signature.can_reorder)
    }
}

#[cfg(test)]
mod tests {
    use super::Components::{Fixed, Unchecked, Variable};
    use super::*;

    #[test]
    fn every_intrinsic_is_found_by_name_and_has_a_signature() {
        for &intrinsic in Intrinsic::ALL {
            assert_eq!(Intrinsic::from_name(intrinsic.name()), Some(intrinsic));
            assert!(!intrinsic.signatures().is_empty(), "{intrinsic}");
        }
    }

    #[test]
    fn atomics_became_vectors() {
        let [new, old] = Intrinsic::ssbo_atomic.signatures() else { panic!("expected two signatures") };
        assert_eq!((new.sources, new.result), (&[Unchecked, Fixed(1), Variable][..], Some(Variable)));
        assert_eq!((old.sources, old.result), (&[Unchecked, Fixed(1), Fixed(1)][..], Some(Fixed(1))));
        assert_eq!(old.releases.last, Some(Release(25, 0)));
        assert_eq!(Intrinsic::ssbo_atomic.index_names(), ["access", "atomic_op"]);
    }

    #[test]
    fn results_and_side_effects() {
        assert_eq!(Intrinsic::store_ssbo.signature().result, None);
        assert_eq!(Intrinsic::reduce.signature().result_bits, ResultBits::OfSource(0));
        assert_eq!(Intrinsic::load_shader_query_enabled_amd.signature().result_bits, ResultBits::OneOf(&[1]));
        assert!(Intrinsic::load_ssbo.can_eliminate() && !Intrinsic::load_ssbo.can_reorder());
        assert!(!Intrinsic::ssbo_atomic.can_eliminate());
    }
}
