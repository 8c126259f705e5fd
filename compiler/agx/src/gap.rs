//! On real registers, a gap is a `stop` with operands, so that they are waited for. It is never encoded.

use nir_backend::gap_text;

use crate::isa::{Instruction, Opcode, Operand, Span};

impl Instruction {
    pub(crate) fn gap(result: Option<Span>, reads: impl Iterator<Item = Span>) -> Self {
        // With the immediate, even a gap that names no register differs from a real `stop`.
        let sources: Vec<_> = [Operand::Immediate(0)].into_iter().chain(reads.map(Operand::Register)).collect();
        Self::new(Opcode::Stop, result.map_or(Operand::Absent, Operand::Register), &sources)
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.operation.opcode == Opcode::Stop && !self.sources.is_empty()
    }

    pub(crate) fn gap_text(&self) -> String {
        let text = |operand: &Operand| if let Operand::Register(span) = operand { Some(*span) } else { None };
        gap_text(self.sources.iter().filter_map(text), text(&self.result))
    }
}
