//! Where the compiler has put what a shader takes and gives, for whoever launches the code.

use std::collections::BTreeMap;

use nir_ir::attribute::{InterpMode, Location};
use nir_ir::ops::Intrinsic;

use crate::isa::Operand;

/// What an argument's registers are given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Given {
    /// By the `base` of `load_scalar_arg_amd` or `load_vector_arg_amd`.
    Numbered(u32),
    /// A register of the compute ABI, by its number there.
    Compute(u8),
    SystemValue(Intrinsic),
    Barycentrics(Intrinsic, InterpMode),
    /// What interpolation needs in `m0` to find the primitive's attributes.
    PrimitiveMask,
}

impl Given {
    /// What the listing calls it.
    pub(super) fn name(self, is_scalar: bool) -> String {
        match self {
            Self::Numbered(index) => format!("argument {index}"),
            Self::Compute(register) => super::compute::name(is_scalar, register).into(),
            Self::SystemValue(intrinsic) => intrinsic.name().trim_start_matches("load_").into(),
            Self::Barycentrics(point, mode) => {
                let place = match point {
                    Intrinsic::load_barycentric_centroid => "centroid",
                    Intrinsic::load_barycentric_sample => "sample",
                    _ => "center",
                };
                format!("{}_{place}", if mode == InterpMode::NoPerspective { "linear" } else { "perspective" })
            }
            Self::PrimitiveMask => "prim_mask".into(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Interface {
    pub arguments: Vec<(Operand, Given)>,
    /// The location of each attribute.
    pub inputs: BTreeMap<u32, Location>,
    /// For each export's target and channel, the location and the component that generic NIR has stored there.
    pub outputs: BTreeMap<(u32, u8), (Location, u8)>,
    /// Whether the viewport's index shares a channel with the layer.
    pub packs_viewport: bool,
}
