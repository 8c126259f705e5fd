//! Packed arithmetic: two 16-bit operations in one instruction.
//!
//! RADV keeps a 16-bit vector operation two components wide, and ACO packs just those. Preparing has taken them apart,
//! but the components still follow one another and share a line, so they are found again here.
//!
//! ```text
//! 16 %3 = fadd %1.x, %2.y
//! 16 %4 = fadd %1.y, %2.x    =>    v_pk_add_f16 v3, v1, v2 op_sel:[0,1] op_sel_hi:[1,0]
//! ```

use nir_backend::Source;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::{Instr, Op};

use super::Selector;
use super::alu::Scalar;
use crate::builder::{Builder, Sources};
use crate::isa::Field;
use crate::isa::Opcode::{self, *};
use crate::machine::{Hardware, as_constant, constant};

/// How many instructions after one component the other may come.
const REACH: usize = 8;
const SIGN: u32 = 0x8000;

/// What a packed instruction reads in place of a source.
#[derive(Clone, Copy)]
enum Reads {
    Input(usize),
    Negated(usize),
    Zero,
}
use Reads::*;

/// The opcode, what it reads, and whether it clamps.
fn rule(op: AluOp) -> Option<(Opcode, &'static [Reads], bool)> {
    const BOTH: &[Reads] = &[Input(0), Input(1)];
    const REVERSED: &[Reads] = &[Input(1), Input(0)];
    Some(match op {
        fadd => (v_pk_add_f16, BOTH, false),
        fsub => (v_pk_add_f16, &[Input(0), Negated(1)], false),
        fmul => (v_pk_mul_f16, BOTH, false),
        ffma | ffma_weak => (v_pk_fma_f16, &[Input(0), Input(1), Input(2)], false),
        fmin => (v_pk_min_f16, BOTH, false),
        fmax => (v_pk_max_f16, BOTH, false),
        fabs => (v_pk_max_f16, &[Input(0), Negated(0)], false),
        fsat => (v_pk_max_f16, &[Zero, Input(0)], true),
        iadd | uadd_sat => (v_pk_add_u16, BOTH, op == uadd_sat),
        isub | usub_sat => (v_pk_sub_u16, BOTH, op == usub_sat),
        iadd_sat => (v_pk_add_i16, BOTH, true),
        isub_sat => (v_pk_sub_i16, BOTH, true),
        ineg => (v_pk_sub_u16, &[Zero, Input(0)], false),
        imul => (v_pk_mul_lo_u16, BOTH, false),
        imin => (v_pk_min_i16, BOTH, false),
        imax => (v_pk_max_i16, BOTH, false),
        umin => (v_pk_min_u16, BOTH, false),
        umax => (v_pk_max_u16, BOTH, false),
        ishl => (v_pk_lshlrev_b16, REVERSED, false),
        ishr => (v_pk_ashrrev_i16, REVERSED, false),
        ushr => (v_pk_lshrrev_b16, REVERSED, false),
        _ => return None,
    })
}

/// Half of a register.
#[derive(Clone, Copy)]
struct Half {
    word: Source,
    is_high: bool,
    is_negated: bool,
}

impl Builder {
    /// The rule for the 16-bit opcodes that only the packed instructions have.
    pub(super) fn in_both_halves(&mut self, Scalar { op, bits, inputs, .. }: Scalar) -> Option<Source> {
        if bits == 16 { self.packed(op, [inputs; 2]) } else { None }
    }

    /// A word with the results of `op` on the low inputs and on the high ones.
    fn packed(&mut self, op: AluOp, inputs: [[Source; 3]; 2]) -> Option<Source> {
        if op == iabs {
            let negated = self.packed(ineg, inputs)?;
            let negated = self.repack(&[negated], 32, 16);
            return self.packed(imax, [0, 1].map(|lane| [inputs[lane][0], negated[lane], constant(0)]));
        }
        let (opcode, reads, clamps) = rule(op)?;
        let (mut operation, mut operands) = (Hardware::from(opcode).with(Field::Clamp, clamps), Sources::new());
        for (index, &read) in reads.iter().enumerate() {
            let halves = inputs.map(|inputs| match read {
                Input(input) | Negated(input) => self.half(inputs[input], opcode.sources()[0].is_float()),
                Zero => self.half(constant(0), false),
            });
            let [low, high] = self.in_one_word(halves);
            let negates = matches!(read, Negated(_));
            operation.modifiers.set_bit(Field::OpSel, index, low.is_high);
            operation.modifiers.set_bit(Field::OpSelHi, index, high.is_high);
            operation.modifiers.set_bit(Field::Negate, index, low.is_negated != negates);
            operation.modifiers.set_bit(Field::Absolute, index, high.is_negated != negates);
            operands.push(low.word);
        }
        // An assembler sets this bit for a third source that is not there.
        operation.modifiers[Field::OpSelHi] |= u8::from(reads.len() == 2) << 2;
        Some(self.pure(operation, &operands))
    }

    /// Where a 16-bit value can be read without computing it.
    fn half(&self, value: Source, is_float: bool) -> Half {
        let negated = self.definition(value).filter(|(flip, operands)| {
            is_float && matches!(flip.opcode, v_xor_b32 | s_xor_b32) && operands[0] == constant(SIGN)
        });
        let value = negated.as_ref().map_or(value, |(_, operands)| operands[1]);
        let shifted = self.shifted_down(value);
        Half { word: shifted.unwrap_or(value), is_high: shifted.is_some(), is_negated: negated.is_some() }
    }

    fn in_one_word(&mut self, [low, high]: [Half; 2]) -> [Half; 2] {
        if low.word == high.word {
            return [low, high];
        }
        let parts = [low, high].map(|half| self.repack(&[half.word], 32, 16)[usize::from(half.is_high)]);
        let word = self.repack(&parts, 16, 32)[0];
        // A constant operand has only 16 bits.
        let word = if as_constant(word).is_some() { self.pure(s_mov_b32, &[word]) } else { word };
        [Half { word, is_high: false, ..low }, Half { word, is_high: true, ..high }]
    }
}

impl Selector<'_> {
    /// The result of `instr` if it is one component of two that are packed. The first selects both.
    pub(super) fn packed_component(&mut self, instr: Instr, op: AluOp) -> Option<Source> {
        let body = self.body;
        if body.shape(instr) != nir_ir::Shape::scalar(16) || op != iabs && rule(op).is_none() {
            return None;
        }
        if let Some(&selected) = self.values[instr].first() {
            return Some(selected);
        }
        let following = std::iter::successors(body.next_instr(instr), |&last| body.next_instr(last)).take(REACH);
        let mut following = following.take_while(|&next| matches!(body.op(next), Op::Alu(..) | Op::Const(_)));
        let (other, high) = following.find_map(|next| {
            let is_alike = body.op(next) == body.op(instr) && body.shape(next) == body.shape(instr);
            let is_free = is_alike && body[next].line == body[instr].line && self.values[next].is_empty();
            Some((next, is_free.then(|| self.selected_inputs(next))??))
        })?;
        let low = self.selected_inputs(instr)?;
        let word = self.code.packed(op, [low, high])?;
        let halves = self.code.repack(&[word], 32, 16);
        self.values[other].push(halves[1]);
        Some(halves[0])
    }

    /// The inputs of a scalar instruction, if they are all at hand.
    fn selected_inputs(&self, instr: Instr) -> Option<[Source; 3]> {
        let mut inputs = [constant(0); 3];
        for (input, operand) in inputs.iter_mut().zip(self.body.operands(instr)) {
            let component = usize::from(operand.swizzle.get(0));
            *input = match self.body.constant(operand.value) {
                Some(bits) => self.constant(self.body.shape(operand.value), bits[component]),
                None => *self.values[operand.value].get(component)?,
            };
        }
        Some(inputs)
    }
}
