//! Intrinsics and their signatures.

use super::{Derivative, Effect, IntrinsicIndex, Lanes, Memory, Release, Releases, SourceRole, Uniformity, Vendor};
use crate::attribute::AtomicOp;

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

struct IntrinsicFacts {
    effect: Effect,
    sources: &'static [SourceRole],
    op: Option<AtomicOp>,
    successor: Option<Intrinsic>,
    like: Option<Intrinsic>,
    derivative: Option<Derivative>,
    lanes: Lanes,
    uniform: Uniformity,
    hints: &'static [IntrinsicIndex],
    vendor: Option<Vendor>,
}

impl Intrinsic {
    fn facts(self) -> &'static IntrinsicFacts {
        &FACTS[self as usize]
    }

    pub fn effect(self) -> Effect {
        self.facts().effect
    }

    /// What each source is for. Empty if it has none, or if the table doesn't say.
    pub fn source_roles(self) -> &'static [SourceRole] {
        self.facts().sources
    }

    /// The position of the first source with that role.
    pub fn source_with(self, role: SourceRole) -> Option<usize> {
        self.source_roles().iter().position(|&own| own == role)
    }

    /// For an atomic of Mesa 22.3, such as `ssbo_atomic_add`, what later releases have in `atomic_op`.
    pub(crate) fn implied_atomic_op(self) -> Option<AtomicOp> {
        self.facts().op
    }

    /// For such an atomic, the intrinsic that took its place, with the same sources.
    pub fn successor(self) -> Option<Self> {
        self.facts().successor
    }

    /// The intrinsic that does the same to an image given by its index: `image_size` for `bindless_image_size`, and
    /// `image_atomic` for `image_deref_atomic_add`. Any other intrinsic gives itself.
    pub fn on_indexed_image(self) -> Self {
        self.facts().like.unwrap_or(self)
    }

    pub fn derivative(self) -> Option<Derivative> {
        self.facts().derivative
    }

    pub fn lanes(self) -> Lanes {
        self.facts().lanes
    }

    pub(crate) fn uniformity(self) -> Uniformity {
        self.facts().uniform
    }

    /// Whether a consumer may ignore that index of this intrinsic.
    pub fn is_hint(self, index: IntrinsicIndex) -> bool {
        index.is_hint() || self.facts().hints.contains(&index)
    }

    /// Whose drivers alone have it.
    pub fn vendor(self) -> Option<Vendor> {
        self.facts().vendor
    }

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
    fn roles_fit_every_signature() {
        for &intrinsic in Intrinsic::ALL.iter().filter(|intrinsic| !intrinsic.source_roles().is_empty()) {
            for signature in intrinsic.signatures() {
                assert_eq!(signature.sources.len(), intrinsic.source_roles().len(), "{intrinsic}");
            }
            let successor = intrinsic.successor().unwrap_or(intrinsic);
            assert_eq!((successor.effect(), successor.source_roles()), (intrinsic.effect(), intrinsic.source_roles()));
        }
    }

    #[test]
    fn atomics_became_vectors() {
        let [new, old] = Intrinsic::ssbo_atomic.signatures() else { panic!("expected two signatures") };
        assert_eq!((new.sources, new.result), (&[Unchecked, Fixed(1), Variable][..], Some(Variable)));
        assert_eq!((old.sources, old.result), (&[Unchecked, Fixed(1), Fixed(1)][..], Some(Fixed(1))));
        assert_eq!(old.releases.last, Some(Release(25, 0)));
        assert_eq!(Intrinsic::ssbo_atomic.index_names(), ["access", "atomic_op", "offset_shift"]);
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
