//! ALU instructions: taking them apart into components, and telling which opcodes have a rule at all.

use std::cell::RefCell;

use nir_backend::Source;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::{AluFlags, Instr};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Selector;
use super::refusal::Refusal;
use crate::abi::FloatMode;
use crate::builder::{Builder, Sources};
use crate::isa::Opcode::v_cvt_pkrtz_f16_f32;
use crate::isa::{Generation, Wave};
use crate::machine::constant;

/// One component of an ALU instruction.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub op: AluOp,
    /// The size of the unsized inputs, or else of the first.
    pub bits: u8,
    pub result_bits: u8,
    /// Padded with zeros.
    pub inputs: [Source; 3],
    pub mode: FloatMode,
}

impl Builder {
    pub(super) fn alu(&mut self, scalar: Scalar) -> Option<Source> {
        self.float_alu(scalar)
            .or_else(|| self.boolean_alu(scalar))
            .or_else(|| self.integer_alu(scalar))
            .or_else(|| self.in_both_halves(scalar))
    }

    /// Two halves that are each converted toward zero can be converted together.
    fn pack(&mut self, parts: &[Source], from: u8, to: u8) -> Sources {
        let truncated = |half| self.definition(half).filter(|(convert, _)| convert.opcode == v_cvt_pkrtz_f16_f32);
        match (parts, from, to) {
            (&[low, high], 16, 32) if truncated(low).and(truncated(high)).is_some() => {
                let singles: Sources = parts.iter().filter_map(|&half| Some(truncated(half)?.1[0])).collect();
                [self.pure(v_cvt_pkrtz_f16_f32, &singles)].into_iter().collect()
            }
            _ => self.repack(parts, from, to),
        }
    }
}

/// The opcodes that only regroup bits, with which of the results they keep if not all.
fn regrouping(op: AluOp) -> Option<usize> {
    match op {
        unpack_32_2x16_split_y => Some(1),
        unpack_32_2x16_split_x | pack_32_2x16_split | pack_32_4x8_split => Some(0),
        pack_32_2x16 | pack_32_4x8 | pack_64_2x32 | pack_64_4x16 => Some(0),
        unpack_32_2x16 | unpack_32_4x8 | unpack_64_2x32 | unpack_64_4x16 => Some(0),
        _ => None,
    }
}

/// Whether `op` has no rule at this size, which is that of its unsized inputs or else of its result. To be sure of
/// agreeing with the rules, this tries them.
pub(super) fn lacks(op: AluOp, bits: u8) -> bool {
    thread_local!(static ANSWERS: RefCell<FxHashMap<(AluOp, u8), bool>> = RefCell::default());
    let attempt = || {
        let (signature, mut builder) = (op.signature(), Builder::new(Generation::Rdna2, Wave::W32));
        let sized = |own: u8| if own == 0 { bits } else { own };
        let sizes: SmallVec<[u8; 4]> = signature.inputs.iter().map(|input| sized(input.ty.bits)).collect();
        let zero =
            |index| Source::Constant { bits: 0, size: sizes.get(index).map_or(1, |bits: &u8| bits.div_ceil(32)) };
        let bits = if signature.inputs.iter().any(|input| input.ty.bits == 0) { bits } else { sizes[0] };
        let (result_bits, mode) = (sized(signature.output.ty.bits), FloatMode::DEFAULT);
        builder.alu(Scalar { op, bits, result_bits, inputs: [0, 1, 2].map(zero), mode }).is_none()
    };
    op != cube_amd
        && regrouping(op).is_none()
        && ANSWERS.with_borrow_mut(|answers| *answers.entry((op, bits)).or_insert_with(attempt))
}

impl Selector<'_> {
    pub(super) fn alu(&mut self, instr: Instr, op: AluOp, flags: AluFlags) -> Result<Sources, Refusal> {
        let (body, shape) = (self.body, self.body.shape(instr));
        let bits_of = |index| body.shape(body.source(instr, index)).bits;
        let component = |selector: &Self, operand: nir_ir::Operand, index| {
            selector.values[operand.value][usize::from(operand.swizzle.get(index))]
        };
        let all_inputs = |selector: &Self| -> Sources {
            let lanes =
                body.operands(instr).flat_map(|operand| (0..operand.swizzle.lanes()).map(move |lane| (operand, lane)));
            lanes.map(|(operand, lane)| component(selector, operand, lane)).collect()
        };
        // What `combine` does to floats keeps infinities and NaNs, but not the rounding or the sign of a zero.
        self.code.exact = flags.intersects(AluFlags::EXACT | AluFlags::PRESERVE_SIGNED_ZERO)
            || self.mode.preserves_signed_zero.has(shape.bits);
        if op == mov || op.is_vec() {
            return Ok(all_inputs(self));
        }
        if let Some(component) = self.packed_component(instr, op) {
            return Ok([component].into_iter().collect());
        }
        if op == cube_amd {
            return Ok(self.code.cube(&all_inputs(self)).into_iter().collect());
        }
        let is_scalar_or_whole = shape.components == 1 || op.signature().output.components > 0;
        if let Some(first) = regrouping(op).filter(|_| is_scalar_or_whole) {
            let parts = self.code.pack(&all_inputs(self), bits_of(0), shape.bits);
            return Ok(parts.into_iter().skip(first).take(shape.components.into()).collect());
        }

        let count = body.sources(instr).len();
        let unsized_input = op.signature().inputs.iter().take(count).position(|input| input.ty.bits == 0);
        let bits = bits_of(unsized_input.unwrap_or(0));
        let select = |lane| {
            let input =
                |index| if index < count { component(self, body.operand(instr, index), lane) } else { constant(0) };
            let scalar = Scalar { op, bits, result_bits: shape.bits, inputs: [0, 1, 2].map(input), mode: self.mode };
            self.code.alu(scalar).ok_or_else(|| Refusal::form(format_args!("at {bits} bits")))
        };
        (0..shape.components).map(select).collect()
    }
}
