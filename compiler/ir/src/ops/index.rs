//! The constant indices that intrinsics carry, such as `base` and `access`.

include!(concat!(env!("OUT_DIR"), "/indices.rs"));

/// A word that an index can have as its value, or as one of its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexValue {
    pub name: &'static str,
    pub description: &'static str,
}

struct IndexFacts {
    is_hint: bool,
    is_numeric: bool,
    syntax: Syntax,
}

/// How a key and its value are put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// `base=4`
    Assignment,
    /// `io location=VARYING_SLOT_POS slots=1`
    Phrase,
    /// `xfb()`
    Call,
    /// `fp-fast-math`, with no key.
    Bare,
}

impl IntrinsicIndex {
    /// Whether it only promises or permits something, so that ignoring it is never wrong.
    pub fn is_hint(self) -> bool {
        FACTS[self as usize].is_hint
    }

    /// Whether even the newest release prints it as a number.
    pub(crate) fn is_numeric(self) -> bool {
        FACTS[self as usize].is_numeric
    }

    pub(crate) fn syntax(self) -> Syntax {
        FACTS[self as usize].syntax
    }
}

#[cfg(test)]
mod tests {
    use super::super::Intrinsic;
    use super::*;

    #[test]
    fn every_index_of_an_intrinsic_is_described() {
        for name in Intrinsic::ALL.iter().flat_map(|intrinsic| intrinsic.index_names()) {
            assert!(IntrinsicIndex::from_name(name).and_then(IntrinsicIndex::description).is_some(), "{name}");
        }
    }

    #[test]
    fn indices_of_one_type_share_their_values() {
        assert!(IntrinsicIndex::memory_scope.values().iter().any(|value| value.name == "WORKGROUP"));
        assert!(IntrinsicIndex::dst_access.values().iter().any(|value| value.name == "volatile"));
        assert_eq!(IntrinsicIndex::base.values(), []);
    }
}
