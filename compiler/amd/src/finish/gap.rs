//! A gap goes through finishing as a trap with operands, so that it is waited for and nothing is taken across it.
//! It is never encoded.

use nir_backend::gap_text;

use crate::isa::{Instruction, Modifiers, Opcode, Operand};

/// No real trap has it.
const TRAP_ID: i32 = -1;

pub(super) fn gap(result: Option<Operand>, sources: &[Operand]) -> Instruction {
    Instruction::new(Opcode::s_trap, result.as_slice(), sources).with(Modifiers::immediate(TRAP_ID))
}

pub(super) fn is_gap(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::s_trap && instruction.modifiers.immediate == TRAP_ID
}

pub(super) fn text(gap: &Instruction) -> String {
    gap_text(gap.sources.iter().copied(), Some(gap.results[0]).filter(|&result| result != Operand::Off))
}
