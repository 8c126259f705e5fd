//! Integer division and remainders, by constants and by variables.

use nir_ir::ops::AluOp::*;
use nir_ir::{Operand, Shape};

use super::{Emitter, Operation};

pub(super) fn lower(e: &mut Emitter, Operation { op, bits, operands: [a, b, ..], .. }: Operation) -> Option<Operand> {
    if bits < 32 {
        return None;
    }
    let (top, divisor) = (i64::from(bits) - 1, e.constant(b).filter(|&divisor| divisor != 0));
    let power = divisor.filter(|divisor| divisor.is_power_of_two()).map(|divisor| i64::from(divisor.ilog2()));
    Some(match (op, divisor, power) {
        (udiv_aligned_4, ..) => emit!(e, ushr(a, 2)),
        (udiv, _, Some(power)) => emit!(e, ushr(a, power)),
        (umod, _, Some(_)) => emit!(e, iand(a, isub(b, 1))),
        (imod, _, Some(power)) if power < top => emit!(e, iand(a, isub(b, 1))),
        (udiv, Some(divisor), _) => unsigned_by_constant(e, a, divisor),
        (idiv, Some(divisor), _) => signed_by_constant(e, a, Shape::scalar(bits).signed(divisor)),
        (umod, Some(_), _) => emit!(e, isub(a, imul(udiv(a, b), b))),
        (irem, Some(_), _) => emit!(e, isub(a, imul(idiv(a, b), b))),
        (udiv | umod, ..) => {
            let [quotient, remainder] = if bits == 32 { by_reciprocal(e, a, b) } else { long_division(e, a, b) };
            if op == udiv { quotient } else { remainder }
        }
        (idiv, ..) => {
            let sign = emit!(e, ishr(ixor(a, b), top));
            emit!(e, isub(ixor(udiv(iabs(a), iabs(b)), sign), sign))
        }
        (irem, ..) => {
            let sign = emit!(e, ishr(a, top));
            emit!(e, isub(ixor(umod(iabs(a), iabs(b)), sign), sign))
        }
        (imod, ..) => {
            let remainder = emit!(e, irem(a, b));
            emit!(e, bcsel(iand(ine(remainder, 0), ilt(ixor(remainder, b), 0)), iadd(remainder, b), remainder))
        }
        _ => return None,
    })
}

/// The least shift, with its factor `2^(bits + shift) / divisor` rounded up, that is exact for dividends to `largest`.
fn reciprocal(divisor: u64, bits: u8, largest: u128, most_shift: u32) -> Option<(u128, i64)> {
    (0..=most_shift).find_map(|shift| {
        let scale = 1_u128 << (u32::from(bits) + shift);
        let factor = scale.div_ceil(divisor.into());
        ((factor * u128::from(divisor) - scale) * largest < scale).then_some((factor, shift.into()))
    })
}

/// Granlund and Montgomery's multiplication by a reciprocal. `divisor` is no power of two.
fn unsigned_by_constant(e: &mut Emitter, a: Operand, divisor: u64) -> Operand {
    let (bits, log) = (e.bits_of(a), divisor.ilog2());
    if let Some((factor, shift)) = reciprocal(divisor, bits, Shape::scalar(bits).mask().into(), log) {
        return emit!(e, ushr(umul_high(a, factor as i64), shift));
    }
    // The factor needs one bit more than there is. Multiply by the rest of it, and add `a` without overflowing.
    let rest = (((2_u128 << log) - u128::from(divisor)) << bits) / u128::from(divisor) + 1;
    let high = emit!(e, umul_high(a, rest as i64));
    emit!(e, ushr(iadd(ushr(isub(a, high), 1), high), i64::from(log)))
}

fn signed_by_constant(e: &mut Emitter, a: Operand, divisor: i64) -> Operand {
    let (bits, magnitude) = (e.bits_of(a), divisor.unsigned_abs());
    let (top, log) = (i64::from(bits) - 1, magnitude.ilog2());
    let quotient = match reciprocal(magnitude, bits, 1 << top, log).filter(|_| !magnitude.is_power_of_two()) {
        Some((factor, shift)) => {
            let high = emit!(e, imul_high(a, factor as i64));
            // A factor with its top bit set was read as negative.
            let high = if factor >> top == 0 { high } else { emit!(e, iadd(high, a)) };
            emit!(e, isub(ishr(high, shift), ishr(a, top)))
        }
        None => emit!(e, ishr(iadd(a, iand(ishr(a, top), (magnitude - 1) as i64)), i64::from(log))),
    };
    if divisor < 0 { emit!(e, ineg(quotient)) } else { quotient }
}

/// Rodeheffer's method: a float reciprocal that errs low, one Newton step, and a quotient that is short by at most 2.
fn by_reciprocal(e: &mut Emitter, a: Operand, b: Operand) -> [Operand; 2] {
    let estimate = emit!(e, f2u32(fmul(frcp(u2f32(b)), (1 << 32) - 512)));
    let inverse = emit!(e, iadd(estimate, umul_high(estimate, imul(ineg(b), estimate))));
    let mut quotient = emit!(e, umul_high(a, inverse));
    let mut remainder = emit!(e, isub(a, imul(quotient, b)));
    for _ in 0..2 {
        let is_short = emit!(e, uge(remainder, b));
        quotient = emit!(e, bcsel(is_short, iadd(quotient, 1), quotient));
        remainder = emit!(e, bcsel(is_short, isub(remainder, b), remainder));
    }
    [quotient, remainder]
}

/// For 64 bits. The quotient's high half takes one 32-bit division, and its low half a step for each bit.
fn long_division(e: &mut Emitter, a: Operand, b: Operand) -> [Operand; 2] {
    let ([a_low, a_high], [b_low, b_high]) = (e.halves(a), e.halves(b));
    let high = emit!(e, bcsel(ieq(b_high, 0), udiv(a_high, b_low), 0));
    let mut remainder = emit!(e, pack_64_2x32_split(a_low, isub(a_high, imul(high, b_low))));
    let mut low = e.int(32, 0);
    for bit in (0..32).rev() {
        let fits = emit!(e, uge(ushr(remainder, bit), b));
        remainder = emit!(e, bcsel(fits, isub(remainder, ishl(b, bit)), remainder));
        low = emit!(e, bcsel(fits, ior(low, 1 << bit), low));
    }
    [emit!(e, pack_64_2x32_split(low, high)), remainder]
}
