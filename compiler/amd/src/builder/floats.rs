//! Float arithmetic, which RDNA4 does on the scalar ALU whenever the operands allow.

use nir_backend::Source;

use super::Builder;
use crate::isa::Opcode::{self, *};
use crate::isa::{Operand, Type};
use crate::machine::as_constant;

impl Builder {
    /// Whether the scalar ALU can do `opcode` on these operands.
    pub(crate) fn has_scalar_float(&self, opcode: Opcode, operands: &[Source]) -> bool {
        opcode.scalar_twin().is_some_and(|twin| twin.exists_on(self.generation)) && self.are_scalar(operands)
    }

    /// A vector opcode, or its scalar twin.
    pub(crate) fn float(&mut self, opcode: Opcode, operands: &[Source]) -> Source {
        let accumulating = match opcode {
            v_fma_f16 => v_fmac_f16,
            v_fma_f32 => v_fmac_f32,
            other => other,
        };
        let Some(twin) = accumulating.scalar_twin().filter(|_| self.has_scalar_float(accumulating, operands)) else {
            return self.pure(opcode, operands);
        };
        let is_literal = |&source: &Source| {
            matches!(as_constant(source).and_then(|bits| Operand::constant(bits, Type::F32)), Some(Operand::Literal(_)))
        };
        match (twin, operands) {
            (s_fmac_f32, [a, b, addend]) if is_literal(addend) && !is_literal(a) && !is_literal(b) => {
                self.pure(s_fmaak_f32, operands)
            }
            _ => self.pure(twin, operands),
        }
    }
}
