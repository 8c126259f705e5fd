//! Integer arithmetic, comparisons and booleans, at any size.

use nir_ir::Operand;
use nir_ir::ops::AluOp::*;

use super::{Emitter, Operation};

pub(super) fn lower(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    boolean(e, operation).or_else(|| if operation.bits > 1 { arithmetic(e, operation) } else { None })
}

fn boolean(
    e: &mut Emitter,
    Operation { op, bits, result_bits, operands: [a, b, c, _], .. }: Operation,
) -> Option<Operand> {
    Some(match op {
        ine if bits == 1 => emit!(e, ixor(a, b)),
        ieq if bits == 1 => emit!(e, inot(ixor(a, b))),
        bcsel if bits == 1 => emit!(e, ior(iand(a, b), iand(inot(a), c))),
        b2b1 | i2b1 => emit!(e, ine(a, 0)),
        b2b8 | b2b16 | b2b32 | i2b8 | i2b16 | i2b32 => select(e, a, result_bits, -1),
        b2i8 | b2i16 | b2i32 | b2i64 => select(e, a, result_bits, 1),
        b2f16 | b2f32 | b2f64 => select(e, a, result_bits, nir_ir::float::from_f64(result_bits, 1.0) as i64),
        b8csel | b16csel | b32csel => emit!(e, bcsel(ine(a, 0), b, c)),
        icsel_eqz => emit!(e, bcsel(ieq(a, 0), b, c)),
        i32csel_gt => emit!(e, bcsel(ilt(0, a), b, c)),
        i32csel_ge => emit!(e, bcsel(ige(a, 0), b, c)),
        _ => {
            let comparison = op.with_one_bit_result().filter(|_| op.signature().output.components == 0)?;
            let operands = [a.into(), b.into()];
            let holds = e.alu(comparison, &operands[..comparison.signature().inputs.len()]);
            select(e, holds, result_bits, -1)
        }
    })
}

/// `if_true` or 0, for a boolean of any size.
fn select(e: &mut Emitter, boolean: Operand, bits: u8, if_true: i64) -> Operand {
    let condition = if e.bits_of(boolean) == 1 { boolean } else { emit!(e, ine(boolean, 0)) };
    let if_true = e.int(bits, if_true);
    emit!(e, bcsel(condition, if_true, 0))
}

fn arithmetic(e: &mut Emitter, Operation { op, bits, operands: [a, b, c, _], .. }: Operation) -> Option<Operand> {
    let (top, largest) = (i64::from(bits) - 1, i64::MAX >> (64 - bits));
    Some(match op {
        ine => emit!(e, inot(ieq(a, b))),
        ige => emit!(e, inot(ilt(a, b))),
        uge => emit!(e, inot(ult(a, b))),
        imin => emit!(e, bcsel(ilt(a, b), a, b)),
        imax => emit!(e, bcsel(ilt(a, b), b, a)),
        umin => emit!(e, bcsel(ult(a, b), a, b)),
        umax => emit!(e, bcsel(ult(a, b), b, a)),

        ineg => emit!(e, isub(0, a)),
        isub => emit!(e, iadd(a, ineg(b))),
        iabs => emit!(e, imax(a, ineg(a))),
        isign => emit!(e, imin(imax(a, -1), 1)),
        iadd3 => emit!(e, iadd(iadd(a, b), c)),
        uadd_carry => {
            let carries = emit!(e, ult(iadd(a, b), a));
            select(e, carries, bits, 1)
        }
        usub_borrow => {
            let borrows = emit!(e, ult(a, b));
            select(e, borrows, bits, 1)
        }
        uadd_sat => emit!(e, iadd(a, umin(b, inot(a)))),
        usub_sat => emit!(e, isub(a, umin(a, b))),
        iadd_sat | isub_sat => {
            let (wrapping, shrinks) =
                if op == iadd_sat { (iadd, emit!(e, ilt(b, 0))) } else { (isub, emit!(e, ilt(0, b))) };
            let wrapped = emit!(e, wrapping(a, b));
            emit!(e, bcsel(ixor(ilt(wrapped, a), shrinks), ixor(ishr(a, top), largest), wrapped))
        }
        uabs_isub => emit!(e, isub(imax(a, b), imin(a, b))),
        uabs_usub => emit!(e, isub(umax(a, b), umin(a, b))),
        ihadd => emit!(e, iadd(iand(a, b), ishr(ixor(a, b), 1))),
        uhadd => emit!(e, iadd(iand(a, b), ushr(ixor(a, b), 1))),
        irhadd => emit!(e, isub(ior(a, b), ishr(ixor(a, b), 1))),
        urhadd => emit!(e, isub(ior(a, b), ushr(ixor(a, b), 1))),

        amul | imul24_relaxed | umul24_relaxed => emit!(e, imul(a, b)),
        imad | umad24_relaxed => emit!(e, iadd(imul(a, b), c)),
        imul24 => emit!(e, imul(ibfe(a, 0, 24), ibfe(b, 0, 24))),
        umul24 => emit!(e, imul(iand(a, 0xff_ffff), iand(b, 0xff_ffff))),
        umad24 => emit!(e, iadd(umul24(a, b), c)),
        umul_low | umul_16x16 => emit!(e, imul(iand(a, 0xffff), iand(b, 0xffff))),
        imul_32x16 => emit!(e, imul(a, extract_i16(b, 0))),
        umul_32x16 => emit!(e, imul(a, extract_u16(b, 0))),
        imul_2x32_64 => emit!(e, pack_64_2x32_split(imul(a, b), imul_high(a, b))),
        umul_2x32_64 => emit!(e, pack_64_2x32_split(imul(a, b), umul_high(a, b))),
        umul_high if bits == 32 => emit!(e, unpack_64_2x32_split_y(umul_2x32_64(a, b))),
        imul_high => emit!(e, isub(umul_high(a, b), iadd(iand(ishr(a, top), b), iand(ishr(b, top), a)))),
        _ => return None,
    })
}
