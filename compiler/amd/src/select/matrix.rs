//! Products of cooperative matrices, whose elements RADV has spread over the wave as the hardware wants them.

use nir_backend::{Constraint, Operand};
use nir_ir::{Indices, Instr};

use super::Selector;
use super::refusal::Refusal;
use crate::builder::Sources;
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Instruction, Modifiers};
use crate::machine::{Op, VGPR};

/// Mesa's numbers for the types of a factor's elements.
const FLOAT16: u32 = 3;
const BFLOAT16: u32 = 4;
const FLOAT8: u32 = 5;
const BFLOAT8: u32 = 6;
const UINT8: u32 = 8;
const INT8: u32 = 9;

fn product(types: [u32; 2], result_bits: u8) -> Option<Opcode> {
    Some(match (types, result_bits) {
        ([FLOAT16, FLOAT16], 32) => v_wmma_f32_16x16x16_f16,
        ([FLOAT16, FLOAT16], 16) => v_wmma_f16_16x16x16_f16,
        ([BFLOAT16, BFLOAT16], 32) => v_wmma_f32_16x16x16_bf16,
        ([BFLOAT16, BFLOAT16], 16) => v_wmma_bf16_16x16x16_bf16,
        ([UINT8 | INT8, UINT8 | INT8], 32) => v_wmma_i32_16x16x16_iu8,
        ([FLOAT8, FLOAT8], 32) => v_wmma_f32_16x16x16_fp8_fp8,
        ([FLOAT8, BFLOAT8], 32) => v_wmma_f32_16x16x16_fp8_bf8,
        ([BFLOAT8, FLOAT8], 32) => v_wmma_f32_16x16x16_bf8_fp8,
        ([BFLOAT8, BFLOAT8], 32) => v_wmma_f32_16x16x16_bf8_bf8,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn multiply_matrices(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        let (types, shape) =
            ([indices.src_base_type().required()?, indices.src_base_type2().required()?], self.body.shape(instr));
        let opcode = product(types, shape.bits).ok_or_else(|| Refusal::form("of these types"))?;
        let (negated, high_negated) = (indices.neg_lo_amd().or_if_absent(0)?, indices.neg_hi_amd().or_if_absent(0)?);
        let sizes = Instruction::new(opcode, &[], &[]).on(self.code.generation);
        let (mut operands, mut size) = (Vec::new(), 0);
        for index in 0..3 {
            let (elements, bits) = (self.source_components(instr, index), self.source_bits(instr, index));
            size = sizes.size_of(opcode.sources()[index], self.code.wave);
            if bits < 8 || elements.len() * usize::from(bits) != 32 * usize::from(size) {
                return Err(Refusal::form("with matrices of these sizes"));
            }
            let words = self.code.repack(&elements, bits, 32);
            let mut operand = Operand::from(self.code.tuple_in(VGPR, &words));
            // On an integer, this bit makes it signed.
            operand.modifiers.negate = negated >> index & 1 != 0 || types.get(index) == Some(&INT8);
            operand.modifiers.absolute = high_negated >> index & 1 != 0;
            operands.push(operand);
        }
        let modifiers = Modifiers::default()
            .with(Field::OpSelHi, 0b111)
            .with(Field::Clamp, indices.saturate().or_if_absent(false)?);
        let (sums, factors) =
            (self.code.new_value(VGPR, size), [0, 1].map(|index| Operand::from(operands[index].source)));
        self.code.emit_with(opcode.with(modifiers), [sums.constrained(Constraint::Tied(2))], operands);
        // The sums are written while the factors are still being read.
        self.code.program.emit(Op::KeepAlive, [], factors);
        let words = self.code.words(sums.into());
        Ok(self.code.repack(&words, 32, shape.bits))
    }
}
