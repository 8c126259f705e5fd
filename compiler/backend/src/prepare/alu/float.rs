//! Float arithmetic, comparisons and conversions. Division, powers and sines are as inexact as Vulkan allows.

use std::f64::consts::TAU;

use nir_ir::Operand;
use nir_ir::ops::AluOp::*;
use nir_ir::ops::Kind;

use super::{Emitter, Operation};

pub(super) fn lower(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    if operation.bits < 16 {
        return None;
    }
    arithmetic(e, operation).or_else(|| comparison(e, operation)).or_else(|| conversion(e, operation))
}

fn arithmetic(e: &mut Emitter, Operation { op, bits, operands: [a, b, c, _], .. }: Operation) -> Option<Operand> {
    let sign = i64::MIN >> (64 - bits);
    Some(match op {
        fneg => emit!(e, ixor(a, sign)),
        fabs => emit!(e, iand(a, !sign)),
        fsub => emit!(e, fadd(a, fneg(b))),
        ffma_weak => emit!(e, ffma(a, b, c)),
        fmad => emit!(e, fadd(fmul(a, b), c)),
        fmulz => emit!(e, bcsel(ior(feq(a, 0), feq(b, 0)), 0, fmul(a, b))),
        fmadz => emit!(e, fadd(fmulz(a, b), c)),
        ffmaz => emit!(e, bcsel(ior(feq(a, 0), feq(b, 0)), fadd(c, 0), ffma(a, b, c))),
        // It rounds to 16 bits once, so it is widened first.
        flrp if e.is_exact() && bits == 16 => return None,
        flrp if e.is_exact() => emit!(e, fadd(fmul(a, fsub(1, c)), fmul(b, c))),
        flrp => emit!(e, ffma(b, c, fmul(a, fsub(1, c)))),

        fsat => emit!(e, fmin(fmax(a, 0), 1)),
        fsat_signed => emit!(e, fmin(fmax(a, -1), 1)),
        fclamp_pos => emit!(e, fmax(a, 0)),
        fsign => emit!(e, bcsel(flt(0, a), 1.0, bcsel(flt(a, 0), -1.0, bcsel(feq(a, 0), a, 0)))),
        fceil => emit!(e, fneg(ffloor(fneg(a)))),
        ftrunc => emit!(e, bcsel(flt(a, 0), fceil(a), ffloor(a))),
        ffract => emit!(e, fsub(a, ffloor(a))),

        fdiv => emit!(e, fmul(a, frcp(b))),
        fmod => emit!(e, fsub(a, fmul(b, ffloor(fdiv(a, b))))),
        frem => emit!(e, fsub(a, fmul(b, ftrunc(fdiv(a, b))))),
        fsqrt => emit!(e, frcp(frsq(a))),
        frsq if bits > 16 => emit!(e, frcp(fsqrt(a))),
        fpow => emit!(e, fexp2(fmul(flog2(a), b))),
        fsin => emit!(e, fsin_normalized_2_pi(fmul(a, TAU.recip()))),
        fcos => emit!(e, fcos_normalized_2_pi(fmul(a, TAU.recip()))),
        fsin_amd => emit!(e, fsin_normalized_2_pi(a)),
        fcos_amd => emit!(e, fcos_normalized_2_pi(a)),
        fsin_normalized_2_pi => emit!(e, fsin_agx(fmul(ffract(a), 4))),
        fcos_normalized_2_pi => emit!(e, fsin_normalized_2_pi(fadd(a, 0.25))),

        ldexp => scale(e, a, b),
        frexp_sig => split(e, a)[0],
        frexp_exp => split(e, a)[1],
        _ => return None,
    })
}

fn comparison(e: &mut Emitter, Operation { op, operands: [a, b, c, _], .. }: Operation) -> Option<Operand> {
    Some(match op {
        fneu => emit!(e, inot(feq(a, b))),
        fgeu => emit!(e, inot(flt(a, b))),
        fltu => emit!(e, inot(fge(a, b))),
        fneo => emit!(e, ior(flt(a, b), flt(b, a))),
        fequ => emit!(e, inot(fneo(a, b))),
        ford => emit!(e, iand(feq(a, a), feq(b, b))),
        funord => emit!(e, ior(fneu(a, a), fneu(b, b))),
        fisfinite => emit!(e, flt(fabs(a), f64::INFINITY)),
        f2b1 => emit!(e, fneu(a, 0)),
        fcsel => emit!(e, bcsel(fneu(a, 0), b, c)),
        fcsel_gt => emit!(e, bcsel(flt(0, a), b, c)),
        fcsel_ge => emit!(e, bcsel(fge(a, 0), b, c)),
        seq | sne | slt | sge => {
            let compare = [(seq, feq), (sne, fneu), (slt, flt), (sge, fge)].into_iter().find(|pair| pair.0 == op)?.1;
            let one = e.float(e.bits_of(a), 1.0);
            emit!(e, bcsel(compare(a, b), one, 0))
        }
        _ => return None,
    })
}

fn conversion(
    e: &mut Emitter,
    Operation { op, bits, result_bits, operands: [a, ..], .. }: Operation,
) -> Option<Operand> {
    Some(match op {
        f2f16 | f2f32 | f2f64 | f2f16_rtne | f2f16_rtz if bits == result_bits => a,
        f2fmp => emit!(e, f2f16(a)),
        f2f16_rtne if !e.controls.rounds_toward_zero(16) => emit!(e, f2f16(a)),
        f2f16_rtz => {
            let nearest = emit!(e, f2f16(a));
            let back = e.resize(nearest, Kind::Float, bits);
            emit!(e, bcsel(flt(fabs(a), fabs(back)), isub(nearest, 1), nearest))
        }
        fquantize2f16 => quantize(e, a),
        f2u8 => emit!(e, u2u8(f2u32(a))),
        f2i8 => emit!(e, u2u8(f2i32(a))),
        f2u16 | f2ump => emit!(e, u2u16(f2u32(a))),
        f2i16 | f2imp => emit!(e, u2u16(f2i32(a))),
        u2f16 | u2fmp => emit!(e, f2f16(u2f32(a))),
        i2f16 | i2fmp => emit!(e, f2f16(i2f32(a))),
        _ => return None,
    })
}

/// The digits after the point, and the bias of the exponent.
fn format(bits: u8) -> (i64, i64) {
    match bits {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    }
}

/// The nearest 16-bit float, or zero in place of a denormal one, at the size of `number`.
fn quantize(e: &mut Emitter, number: Operand) -> Operand {
    const SMALLEST_NORMAL_HALF: f64 = 1.0 / 16384.0;
    let bits = e.bits_of(number);
    let rounded = match bits {
        16 => number,
        32 => emit!(e, f2f32(f2f16_rtne(number))),
        _ => {
            // Rounding to nearest twice is not rounding once. So round to odd first: cut off the digits that a 32-bit
            // float lacks, and note in the last one left whether any were set.
            let lost: i64 = (1 << (format(64).0 - format(32).0)) - 1;
            let odd = emit!(e, iand(ior(number, iadd(iand(number, lost), lost)), !lost));
            emit!(e, f2f64(f2f32(f2f16_rtne(f2f32(odd)))))
        }
    };
    emit!(e, bcsel(flt(fabs(number), SMALLEST_NORMAL_HALF), iand(number, i64::MIN >> (64 - bits)), rounded))
}

/// `ldexp` as three products, since no one power of two spans all the range. The largest step comes last, so that a
/// denormal result is rounded only once.
fn scale(e: &mut Emitter, number: Operand, exponent: Operand) -> Operand {
    let bits = e.bits_of(number);
    let (digits, bias) = format(bits);
    let mut rest = exponent;
    let mut factors = Vec::new();
    for _ in 0..3 {
        let step = emit!(e, imax(imin(rest, bias), 1 - bias));
        let biased = emit!(e, iadd(step, bias));
        let biased = e.resize(biased, Kind::Uint, bits);
        factors.push(emit!(e, ishl(biased, digits)));
        rest = emit!(e, isub(rest, step));
    }
    factors.into_iter().rfold(number, |product, factor| emit!(e, fmul(product, factor)))
}

/// The significand, from a half up to 1, and the exponent.
fn split(e: &mut Emitter, number: Operand) -> [Operand; 2] {
    let (digits, bias) = format(e.bits_of(number));
    let (is_zero, is_tiny) = (emit!(e, feq(number, 0)), emit!(e, flt(fabs(number), 2_f64.powi(1 - bias as i32))));
    let normal = emit!(e, bcsel(is_tiny, fmul(number, 1 << digits), number));
    let significand = emit!(e, bitfield_select((2 * bias + 1) << digits, (bias - 1) << digits, normal));
    let exponent = emit!(e, isub(u2u32(ushr(fabs(normal), digits)), bcsel(is_tiny, bias - 1 + digits, bias - 1)));
    [emit!(e, bcsel(is_zero, number, significand)), emit!(e, bcsel(is_zero, 0, exponent))]
}
