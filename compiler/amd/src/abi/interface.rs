//! Where the compiler has put what a shader takes and gives, for whoever launches the code.

use std::collections::BTreeMap;

use nir_ir::attribute::{InterpMode, Location};
use nir_ir::ops::Intrinsic;

use super::{Ring, compute};
use crate::isa::{Generation, Operand};

const AXES: [char; 4] = ['x', 'y', 'z', 'w'];

/// What an argument's registers are given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Given {
    /// By the `base` of `load_scalar_arg_amd` or `load_vector_arg_amd`.
    Numbered(u32),
    /// The address of descriptor set 0. On RDNA2 that is argument 1, and the driver's table is argument 0.
    DescriptorSet,
    /// By axis.
    WorkgroupId(u8),
    /// `tg_size`.
    WaveInfo,
    DriverTable,
    LocalId(u8),
    /// After RDNA2, all three axes are in one register.
    PackedLocalId,
    /// By the number of one of RDNA4's trap registers.
    Trap(u8),
    /// Where the wave's vertices start in the attribute ring.
    AttributeOffset,
    SystemValue(Intrinsic),
    /// One with two registers for each component.
    WideSystemValue(Intrinsic),
    /// One of several, by the number that an index gives.
    NumberedSystemValue(Intrinsic, u32),
    /// A channel of an output of the first half of a merged program.
    Passed(Location, u8),
    FirstRecord(Ring),
    SamplePositions,
    /// Which earlier waves cover the same pixels.
    Overlap,
    Barycentrics(Intrinsic, InterpMode),
    /// What interpolation needs in `m0` to find the primitive's attributes.
    PrimitiveMask,
}

impl Given {
    /// Its first register in a compute shader that reads no numbered argument. RADV has the set and the ids there too.
    pub(crate) fn usual_register(self, generation: Generation) -> Option<u8> {
        let set = if generation == Generation::Rdna2 { 2 } else { 0 };
        match self {
            Self::DescriptorSet => Some(set),
            Self::WorkgroupId(axis) => Some(set + 1 + axis),
            Self::WaveInfo => Some(set + 4),
            Self::DriverTable => Some(if generation == Generation::Rdna2 { super::DRIVER_TABLE } else { 6 }),
            Self::LocalId(axis) => Some(axis),
            Self::PackedLocalId => Some(0),
            _ => None,
        }
    }

    /// What the listing calls it.
    pub(super) fn name(self) -> String {
        match self {
            Self::Numbered(index) => format!("argument {index}"),
            Self::DescriptorSet => "descriptor set 0".into(),
            Self::WorkgroupId(axis) => format!("workgroup id {}", AXES[usize::from(axis)]),
            Self::WaveInfo | Self::Trap(compute::TRAP_WAVE_INDEX) => "wave info".into(),
            Self::DriverTable => "the driver's table".into(),
            Self::LocalId(axis) => format!("local id {}", AXES[usize::from(axis)]),
            Self::PackedLocalId => "local id x, y and z".into(),
            Self::Trap(compute::TRAP_X) => "workgroup id x".into(),
            Self::Trap(compute::TRAP_Y_AND_Z) => "workgroup id y and z".into(),
            Self::Trap(number) => format!("trap register {number}"),
            Self::AttributeOffset => "attribute ring offset".into(),
            Self::SystemValue(intrinsic) | Self::WideSystemValue(intrinsic) => {
                intrinsic.name().trim_start_matches("load_").into()
            }
            Self::NumberedSystemValue(intrinsic, number) => format!("{} {number}", Self::SystemValue(intrinsic).name()),
            Self::Passed(location, channel) => {
                format!("{location}.{} of the lane's vertex", AXES[usize::from(channel)])
            }
            Self::FirstRecord(ring) => format!("first record of the {}", ring.name()),
            Self::Overlap => "pops_collision_wave_id".into(),
            Self::SamplePositions => "the address of the sample positions".into(),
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

/// A component that generic NIR has stored, and its bits in the channel of an export.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub location: Location,
    pub component: u8,
    pub shift: u8,
    pub bits: u8,
}

#[derive(Default)]
pub(crate) struct Interface {
    pub arguments: Vec<(Operand, Given)>,
    /// The location of each attribute.
    pub inputs: BTreeMap<u32, Location>,
    /// By an export's target and channel.
    pub outputs: BTreeMap<(u32, u8), Vec<Output>>,
    /// Where the first half of a merged program leaves each channel of its outputs.
    pub passed: BTreeMap<(Location, u8), Operand>,
    /// Whether it finds descriptors in the sets of our own ABI.
    pub reads_sets: bool,
    /// Something of the code that a verification cannot compare with the NIR's.
    pub incomparable: Option<&'static str>,
}
