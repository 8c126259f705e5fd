//! The registers that ACO reads by itself in a compute shader, without a numbered argument in the NIR.
//!
//! It takes `tg_size` to give each wave its place for spills, and up to Mesa 26.0 also the workgroup's id and their count.

use std::collections::BTreeMap;

use nir_eval::machine::Argument;
use nir_ir::ops::Intrinsic::{self, load_num_workgroups, load_workgroup_id};
use nir_ir::{Body, Instr, Role};

use super::Content;
use super::arguments::{Reads, is_read_first};
use crate::abi::compute::{TRAP_WAVE_INDEX, TRAP_X, TRAP_Y_AND_Z};
use crate::emulator::Program;
use crate::isa::{Generation, Operand, TTMP};

/// What RDNA4 has in its trap registers.
pub(super) const TRAPS: [(u8, Content); 3] = [
    (TRAP_Y_AND_Z, Content::WorkgroupYAndZ),
    (TRAP_WAVE_INDEX, Content::WaveIndex),
    (TRAP_X, Content::SystemValue(load_workgroup_id, 0)),
];

pub(super) fn registers(
    placed: &BTreeMap<Argument, Operand>,
    reads: &Reads,
    all: &[(&Body, Instr)],
    program: &Program,
) -> Result<Vec<(Operand, Content)>, String> {
    let is_rdna4 = program.generation == Generation::Rdna4;
    let mut axes = if is_rdna4 { Vec::new() } else { components_read(all, load_workgroup_id) }.into_iter();
    let mut lacks_counts = !components_read(all, load_num_workgroups).is_empty();
    let mut contents = Vec::new();
    for (&argument, &registers) in placed {
        let content = match registers {
            _ if reads.contains_key(&argument) => Content::Argument(argument),
            Operand::Vector(..) if program.generation > Generation::Rdna2 => Content::PackedLocalId,
            Operand::Vector(axis, _) => Content::LocalId(axis),
            Operand::Scalar(_, 3) => {
                lacks_counts = false;
                Content::SystemValue(load_num_workgroups, 0)
            }
            // The ids that are read come in order, before `tg_size` and the scratch offset.
            Operand::Scalar(_, 1) if is_read_first(registers, program) => {
                axes.next().map_or(Content::WaveInfo, |axis| Content::SystemValue(load_workgroup_id, axis))
            }
            _ => Content::WaveInfo,
        };
        contents.push((registers, content));
    }
    if lacks_counts || axes.next().is_some() {
        return Err("`p_startpgm` doesn't tell which registers have the workgroup's id and their count".into());
    }
    if is_rdna4 {
        contents.extend(TRAPS.map(|(number, content)| (Operand::Scalar(TTMP + number, 1), content)));
    }
    Ok(contents)
}

/// Those of a system value that has three.
fn components_read(all: &[(&Body, Instr)], system_value: Intrinsic) -> Vec<u8> {
    let loads = all.iter().filter(|&&(body, instr)| body.op(instr).intrinsic() == Some(system_value));
    let roles: Vec<_> = loads.flat_map(|&(body, instr)| body.uses(instr).map(move |src| body[src].role)).collect();
    let reads = |role: &Role, axis| match role {
        Role::Alu(swizzle) => swizzle.iter().any(|component| component == axis),
        _ => true,
    };
    (0..3).filter(|&axis| roles.iter().any(|role| reads(role, axis))).collect()
}
