//! 8 and 16-bit operations as 32-bit ones: extend the operands, compute, and cut the result short.

use nir_ir::Operand;
use nir_ir::ops::AluOp::*;
use nir_ir::ops::Kind;
use smallvec::SmallVec;

use super::{Emitter, Operation, Term};

pub(super) fn lower_integer(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    let Operation { op, bits, result_bits, operands: [a, b, ..], .. } = operation;
    match op {
        u2u8 | u2u16 | u2u32 | i2i8 | i2i16 | i2i32 if bits == result_bits => return Some(a),
        i2i8 | i2i16 | i2imp if bits > result_bits => return Some(e.resize(a, Kind::Uint, result_bits)),
        _ if !matches!(bits, 8 | 16) => return None,
        _ => {}
    }
    let size = i64::from(bits);
    let wide = match op {
        ishl | ushr => emit!(e, op(u2u32(a), iand(b, size - 1))),
        ishr => emit!(e, ishr(i2i32(a), iand(b, size - 1))),
        umul_high => emit!(e, ushr(imul(u2u32(a), u2u32(b)), size)),
        imul_high => emit!(e, ishr(imul(i2i32(a), i2i32(b)), size)),
        bitfield_reverse => emit!(e, ushr(bitfield_reverse(u2u32(a)), 32 - size)),
        i2i32 => emit!(e, ibitfield_extract(u2u32(a), 0, size)),
        i2i16 => emit!(e, i2i32(a)),
        u2u8 | u2u16 => emit!(e, u2u32(a)),
        iadd | isub | imul | ineg | inot | iand | ior | ixor | bcsel | ieq | ine | ult | uge | umin | umax | udiv
        | umod | bit_count | find_lsb | ufind_msb | u2f16 | u2f32 | u2f64 => widened(e, operation, Kind::Uint),
        iabs | isign | ilt | ige | imin | imax | idiv | irem | imod | i2f16 | i2f32 | i2f64 => {
            widened(e, operation, Kind::Int)
        }
        _ => return None,
    };
    Some(e.resize(wide, Kind::Uint, result_bits))
}

pub(super) fn lower_float(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    let signature = operation.op.signature();
    let is_scalar = signature.inputs.iter().all(|input| input.components == 0);
    let mut types = signature.inputs.iter().chain([&signature.output]).map(|operand| operand.ty);
    let is_float = signature.inputs[0].ty.bits == 0 && types.all(|ty| ty.bits != 0 || ty.kind == Kind::Float);
    // These would give another answer at 32 bits, or are the widening itself.
    if operation.bits != 16 || !is_scalar || !is_float || matches!(operation.op, fisnormal | fcopysign_pco | f2f32) {
        return None;
    }
    // Only a fused operation can change by being rounded to 32 bits first. The others have digits to spare.
    if operation.op == ffma && e.is_exact() {
        return None;
    }
    let wide = widened(e, operation, Kind::Float);
    Some(e.resize(wide, Kind::Float, operation.result_bits))
}

/// The same opcode, on its unsized operands extended as numbers of that kind.
fn widened(e: &mut Emitter, Operation { op, operands, .. }: Operation, kind: Kind) -> Operand {
    let inputs = op.signature().inputs.iter().zip(operands);
    let extend = |(input, operand): (&nir_ir::ops::AluOperand, _)| {
        Term::from(if input.ty.bits == 0 { e.resize(operand, kind, 32) } else { operand })
    };
    let terms: SmallVec<[Term; 4]> = inputs.map(extend).collect();
    e.alu(op, &terms)
}
