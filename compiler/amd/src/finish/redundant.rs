//! Removes the writes of exec and SCC that change nothing. Selection makes them freely, to stay simple.

use cranelift_entity::SecondaryMap;
use nir_backend::BlockId;

use super::branches::writes_exec;
use super::lower::word;
use super::{Code, Item};
use crate::isa::Opcode::*;
use crate::isa::{EXEC, Format, Instruction, Operand};

fn reads_exec(instruction: &Instruction) -> bool {
    match instruction.opcode.format() {
        Format::Sopp => matches!(instruction.opcode, s_cbranch_execz | s_cbranch_execnz),
        Format::Smem => false,
        format if format.is_scalar_alu() => {
            instruction.sources.iter().any(|source| matches!(source, Operand::Scalar(EXEC, _)))
        }
        _ => instruction.opcode != v_readlane_b32,
    }
}

/// Removes each write of exec that nothing reads before the next. None of them has its SCC read.
pub(super) fn remove_exec_writes(code: &mut Code) {
    // A label that has not been seen yet starts a loop, where anything may be read.
    let mut live_at = SecondaryMap::<BlockId, bool>::with_default(true);
    let mut is_live = false;
    code.0.reverse();
    code.0.retain(|item| {
        match item {
            Item::Label(block) => live_at[*block] = is_live,
            Item::Step(step) if writes_exec(&step.instruction) && !is_live => return false,
            Item::Step(step) => {
                is_live &= step.instruction.falls_through() && !writes_exec(&step.instruction);
                is_live |= reads_exec(&step.instruction) || step.target.is_some_and(|target| live_at[target]);
            }
        }
        true
    });
    code.0.reverse();
}

/// The comparison whose outcome `instruction` leaves in SCC, if there is one.
fn comparison_made(instruction: &Instruction) -> Option<Instruction> {
    let result = instruction.results[0];
    let is_nonzero = |opcode| Some(Instruction::new(opcode, &[], &[result, word(0)]));
    match instruction.opcode {
        opcode if opcode.format() == Format::Sopc => Some(instruction.clone()),
        s_and_b32 | s_or_b32 | s_xor_b32 | s_andn2_b32 | s_orn2_b32 | s_nand_b32 | s_nor_b32 | s_xnor_b32
        | s_not_b32 | s_lshl_b32 | s_lshr_b32 | s_ashr_i32 | s_bfe_u32 | s_bfe_i32 | s_bcnt1_i32_b32
        | s_bcnt1_i32_b64 => is_nonzero(s_cmp_lg_u32),
        s_and_b64 | s_or_b64 | s_xor_b64 | s_andn2_b64 | s_orn2_b64 | s_nand_b64 | s_nor_b64 | s_xnor_b64
        | s_not_b64 => is_nonzero(s_cmp_lg_u64),
        _ => None,
    }
}

/// Removes each scalar comparison whose outcome is in SCC already.
pub(super) fn remove_comparisons(code: &mut Code) {
    let mut in_scc: Option<Instruction> = None;
    code.0.retain(|item| {
        match item.step().map(|step| &step.instruction) {
            Some(instruction) if in_scc.as_ref() == Some(instruction) => return false,
            Some(instruction) if instruction.opcode.sets_scc() => in_scc = comparison_made(instruction),
            Some(instruction) => {
                let is_written =
                    |register| instruction.results.iter().any(|result| result.registers().contains(&register));
                in_scc.take_if(|known| known.sources.iter().flat_map(|source| source.registers()).any(is_written));
            }
            None => in_scc = None,
        }
        true
    });
}
