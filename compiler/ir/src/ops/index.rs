//! The constant indices that intrinsics carry, such as `base` and `access`.

include!(concat!(env!("OUT_DIR"), "/indices.rs"));

/// A word that an index can have as its value, or as one of its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexValue {
    pub name: &'static str,
    pub description: &'static str,
}

impl IntrinsicIndex {
    /// Its known values, for hover and completion. Mesa may print others, and older releases print numbers.
    pub fn values(self) -> &'static [IndexValue] {
        match self {
            Self::src_access | Self::dst_access => Self::access.values(),
            Self::memory_scope => Self::execution_scope.values(),
            _ => DETAILS[self as usize],
        }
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
