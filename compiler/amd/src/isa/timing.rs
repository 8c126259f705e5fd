//! How long instructions take, by the estimates that ACO schedules with.

use super::Opcode::*;
use super::{Format, Instruction, Operand, Role, Trait, Type};

pub(crate) struct Timing {
    /// The cycles until the next instruction can issue.
    pub issue: u64,
    /// The cycles until the result can be read.
    pub latency: u64,
}

impl Instruction {
    pub(crate) fn timing(&self) -> Timing {
        let opcode = self.opcode;
        let has_operand = |wanted: Type| opcode.results().contains(&wanted) || opcode.sources().contains(&wanted);
        let (issue, latency) = match opcode.format() {
            _ if opcode.role() == Role::Branch || opcode == s_sendmsg => (3, 0),
            Format::Sopp => (0, 0),
            Format::Exp => (1, 0),
            Format::Ldsdir => (1, 13),
            Format::Ds => (1, 20),
            // A buffer at a varying offset is less likely to be in the cache.
            Format::Smem if has_varying_offset(self) => (1, 200),
            Format::Smem => (1, 30),
            format if format.is_vector_memory() => (1, 320),
            format if format.is_scalar_alu() && has_operand(Type::F32) | has_operand(Type::F16) => (1, 4),
            format if format.is_scalar_alu() => (1, 2),
            _ if matches!(opcode.role(), Role::Scalar(_)) => (1, 7),
            _ if has_operand(Type::F64) => (16, 22),
            _ if opcode.has(Trait::Transcendental) => (4, 10),
            _ if matches!(opcode, v_mul_lo_u32 | v_mul_hi_u32 | v_mul_hi_i32) => (4, 8),
            _ if has_operand(Type::U64) || has_operand(Type::I64) => (2, 6),
            _ => (1, 5),
        };
        Timing { issue, latency }
    }
}

fn has_varying_offset(load: &Instruction) -> bool {
    matches!(load.source(0), Operand::Scalar(_, 4)) && !load.source(1).registers().is_empty()
}
