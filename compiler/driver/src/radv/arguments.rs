//! The arguments as numbers, for the driver's own code, which cannot be rewritten as its NIR is.

use std::collections::BTreeMap;

use nir_backend::Error;
use nir_eval::{Dispatch, machine};
use nir_ir::Shader;

use super::reads::Register;
use super::{Argument, Meanings, PACKED_LOCAL_ID_BITS, TTMP7_Z_SHIFT, TTMP8_WAVE_INDEX_SHIFT, WAVE_INDEX_SHIFTS};
use crate::Options;
use crate::tables::Tables;

/// What RADV puts in the registers of a compute shader.
pub struct Arguments {
    meanings: Meanings,
    addresses: BTreeMap<Argument, u64>,
    push_constants: Vec<u8>,
    groups: [u32; 3],
    workgroup_size: [u32; 3],
}

impl Arguments {
    pub(crate) fn new(shader: &Shader, options: Options<'_>, tables: &mut Tables<'_>) -> Result<Self, Error> {
        let (meanings, addresses) = super::work_out(shader, options, tables)?;
        for argument in meanings.values() {
            if let Argument::PushConstant(Some(offset)) = *argument {
                crate::constants::push_constants(tables.dispatch, u64::from(offset) + 4, None)?;
            }
        }
        Ok(Self {
            meanings,
            addresses,
            push_constants: tables.dispatch.buffers.get(&Dispatch::PUSH_CONSTANTS).cloned().unwrap_or_default(),
            groups: tables.dispatch.groups,
            workgroup_size: shader.header.workgroup_size().unwrap_or([1; 3]),
        })
    }

    /// A word of an argument that the NIR reads, for a thread of a workgroup whose waves have so many `lanes`.
    pub fn word(&self, read: machine::Argument, index: u8, group: [u32; 3], thread: u32, lanes: u32) -> Option<u32> {
        let register = match read {
            machine::Argument::Scalar(number) => Register::Scalar(number),
            machine::Argument::Vector(number) => Register::Vector(number),
            machine::Argument::Trap(number) => Register::Ttmp(number),
        };
        let [width, height, depth] = self.workgroup_size;
        let row = thread.checked_div(width)?;
        let local_id = [thread % width, row.checked_rem(height)?, row / height];
        let (wave, waves) =
            (thread.checked_div(lanes)?, width.checked_mul(height)?.checked_mul(depth)?.div_ceil(lanes));
        Some(match *self.meanings.get(&register)? {
            argument @ (Argument::Set(_) | Argument::PushConstantAddress) => *self.addresses.get(&argument)? as u32,
            Argument::PushConstant(offset) => {
                u32::from_le_bytes(*self.push_constants.get(offset? as usize..)?.first_chunk()?)
            }
            Argument::WorkgroupCounts => *self.groups.get(usize::from(index))?,
            Argument::WorkgroupId(axis) => group[axis],
            Argument::WorkgroupIdYAndZ => group[1] | group[2] << TTMP7_Z_SHIFT,
            Argument::LocalId(axis) => local_id[axis],
            Argument::PackedLocalId => local_id.into_iter().rfold(0, |packed, id| packed << PACKED_LOCAL_ID_BITS | id),
            Argument::WaveInfo => WAVE_INDEX_SHIFTS.into_iter().fold(waves, |info, shift| info | wave << shift),
            Argument::WaveIndex => wave << TTMP8_WAVE_INDEX_SHIFT,
        })
    }
}
