//! Sorts intrinsics by kind.

use nir_ir::Indices;
use nir_ir::ops::Intrinsic;

use super::attributes::handled;
use super::{Result, Selector};
use crate::builder::Parts;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Parts> {
        // Each gives `None` for an intrinsic of another kind.
        let kinds = [
            Self::preamble_intrinsic,
            Self::primitive_intrinsic,
            Self::memory_intrinsic,
            Self::output_intrinsic,
            Self::varying_intrinsic,
            Self::fragment_intrinsic,
            Self::image_intrinsic,
            Self::subgroup_intrinsic,
            Self::system_value,
            Self::barrier_intrinsic,
        ];
        for kind in kinds {
            if let Some(result) = kind(self, intrinsic, indices)? {
                self.checked(indices.account(intrinsic, &handled(intrinsic)))?;
                return Ok(result);
            }
        }
        Err(self.unsupported())
    }
}
