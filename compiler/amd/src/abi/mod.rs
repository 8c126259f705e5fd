//! What a shader finds in its registers and in memory when it starts. `docs/reference/amd.md` describes it in full.

mod arguments;
mod descriptors;
mod dispatch;
mod duties;
mod float_mode;
mod interface;
mod launch;
mod system_values;

use std::collections::BTreeMap;

use nir_backend::{Error, Prepared};
use nir_ir::Stage;
use nir_ir::attribute::AttributeError;
use nir_ir::ops::Intrinsic;

use crate::builder::Sources;
use crate::isa::Generation;
use arguments::Arguments;
pub(crate) use arguments::Placement;
pub(crate) use descriptors::Ring;
pub(crate) use duties::{Duties, Half, Outlet, StartingLanes};
pub(crate) use float_mode::{FloatMode, only_truncates_halves};
pub(crate) use interface::{Given, Interface, Output};
pub(crate) use launch::{Launch, wave_size, workgroup_size};

pub(crate) const DATA_SHARE_BYTES: u32 = 1 << 16;
/// For each invocation.
pub(crate) const SCRATCH_BYTES: u32 = 1 << 17;

/// The high half of every 32-bit address.
pub(crate) const ADDRESS_HIGH: u32 = 0xffff_8000;
pub(crate) const BUFFER_DESCRIPTOR_BYTES: u32 = 16;
/// The last word of the descriptor of a plain buffer, whose bounds are in bytes.
pub(crate) const RAW_BUFFER: u32 = 0x3101_6fac;

/// The SGPR pair that points to the driver's [`table`] on RDNA2.
pub(crate) const DRIVER_TABLE: u8 = 0;

/// The scalar argument of an NGG shader that counts its waves.
pub(crate) const MERGED_WAVE_INFO: u32 = 2;

pub(crate) const DESCRIPTOR_SET_COUNT: u32 = 32;
/// Where generic NIR finds its images and samplers, and within a binding the sampler.
pub(crate) const IMAGE_SET: u32 = 1;
pub(crate) const IMAGE_BINDING_BYTES: u32 = 64;
pub(crate) const SAMPLER_OFFSET: u32 = 32;
/// Where it finds a buffer descriptor for each vertex attribute.
pub(crate) const VERTEX_BUFFER_SET: u32 = 2;
/// And one for each [`Ring`].
const RING_SET: u32 = 3;

/// The table of sample positions has two floats for each.
pub(crate) const MOST_SAMPLES: u32 = 16;
pub(crate) const SAMPLE_POSITION_BYTES: u32 = 8;

/// What each parameter takes of a vertex in the attribute ring.
pub(crate) const PARAMETER_BYTES: u32 = 16;

/// Offsets into the driver's table.
pub(crate) mod table {
    pub(crate) const SCRATCH_BASE: u32 = 0;
    /// The address of what `load_constant` reads. The text does not have those bytes.
    pub(crate) const CONSTANT_DATA: u32 = 8;
    pub(crate) const WORKGROUP_COUNT: u32 = 16;
    /// How many axes an OpenCL dispatch has.
    pub(crate) const DIMENSIONS: u32 = 28;
    /// The descriptor of the attribute ring.
    pub(crate) const ATTRIBUTE_RING: u32 = 32;
    /// What OpenCL adds to each global id, as 64 bits for each axis.
    pub(crate) const GLOBAL_OFFSET: u32 = 48;
    /// The 32-bit address of each set.
    pub(crate) const DESCRIPTOR_SETS: u32 = 128;
    pub(crate) const PUSH_CONSTANTS: u32 = 256;
}

/// The fields of a compute shader's arguments.
pub(crate) mod compute {
    /// In `tg_size`, above the workgroup's count of waves.
    pub(crate) const WAVE_INDEX_SHIFT: u32 = 20;
    pub(crate) const WAVE_INDEX_BITS: u32 = 5;
    pub(crate) const WAVE_COUNT_BITS: u32 = 6;
    pub(crate) const PACKED_ID_BITS: u32 = 10;
    /// The SGPR with the wave's offset into scratch memory, on RDNA2.
    pub(crate) const SCRATCH_OFFSET: u8 = 7;

    /// RDNA4's trap registers with the workgroup's y and z, the wave's index, and the workgroup's x.
    pub(crate) const TRAP_Y_AND_Z: u8 = 7;
    pub(crate) const TRAP_WAVE_INDEX: u8 = 8;
    pub(crate) const TRAP_X: u8 = 9;
    pub(crate) const TRAP_Z_SHIFT: u32 = 16;
    pub(crate) const TRAP_WAVE_INDEX_SHIFT: u32 = 25;
}

pub(crate) fn header_error(why: AttributeError) -> Error {
    Error::new(None, format!("the header {why}"))
}

/// Answers selection's questions about where things are, and notes which arguments that reads.
pub(crate) struct Abi {
    stage: Stage,
    pub launch: Launch,
    arguments: Arguments,
    /// The system values that `overwrite_vs_arguments_amd` or its twin has replaced.
    overwritten: BTreeMap<Intrinsic, Sources>,
}

impl Abi {
    pub(crate) fn new(nir: &Prepared, generation: Generation, placement: Option<Placement>) -> Result<Self, Error> {
        let (stage, launch) = Launch::new(nir, generation)?;
        Ok(Self { stage, launch, arguments: Arguments::new(placement), overwritten: BTreeMap::new() })
    }

    pub(crate) fn stage(&self) -> Stage {
        self.stage
    }
}
