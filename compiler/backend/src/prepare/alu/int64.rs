//! 64-bit integers as two 32-bit halves. Only `pack_64_2x32_split` and its two inverses remain.

use nir_ir::Operand;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::Kind;

use super::{Emitter, Operation};

const JOIN: AluOp = pack_64_2x32_split;
const HALF_RANGE: f64 = 4_294_967_296.0;

impl Emitter<'_> {
    /// The low half, then the high one.
    pub(super) fn halves(&mut self, whole: Operand) -> [Operand; 2] {
        [unpack_64_2x32_split_x, unpack_64_2x32_split_y].map(|half| self.alu(half, &[whole.into()]))
    }
}

pub(super) fn lower(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    match operation.bits {
        64 => unary(e, operation).or_else(|| binary(e, operation)),
        _ => None,
    }
    .or_else(|| widening(e, operation))
}

fn widening(e: &mut Emitter, Operation { op, bits, operands: [a, ..], .. }: Operation) -> Option<Operand> {
    Some(match op {
        u2u64 | i2i64 if bits == 64 => a,
        u2u64 => {
            let low = e.resize(a, Kind::Uint, 32);
            emit!(e, JOIN(low, 0))
        }
        i2i64 => {
            let low = e.resize(a, Kind::Int, 32);
            emit!(e, JOIN(low, ishr(low, 31)))
        }
        f2u64 => {
            let whole = e.resize(a, Kind::Float, bits.max(32));
            let high = emit!(e, ftrunc(fmul(whole, HALF_RANGE.recip())));
            emit!(e, JOIN(f2u32(ffma(high, -HALF_RANGE, whole)), f2u32(high)))
        }
        f2i64 => {
            let magnitude = emit!(e, f2u64(fabs(a)));
            emit!(e, bcsel(flt(a, 0), ineg(magnitude), magnitude))
        }
        _ => return None,
    })
}

fn unary(e: &mut Emitter, Operation { op, result_bits, operands: [a, b, ..], .. }: Operation) -> Option<Operand> {
    let rule: fn(&mut Emitter, [Operand; 2]) -> Operand = match op {
        inot => |e, [low, high]| emit!(e, JOIN(inot(low), inot(high))),
        bitfield_reverse => |e, [low, high]| emit!(e, JOIN(bitfield_reverse(high), bitfield_reverse(low))),
        bit_count => |e, [low, high]| emit!(e, iadd(bit_count(low), bit_count(high))),
        // A search that finds nothing gives -1, which stays so under `ior`.
        ufind_msb => |e, [low, high]| emit!(e, imax(ufind_msb(low), ior(ufind_msb(high), 32))),
        find_lsb => |e, [low, high]| emit!(e, umin(find_lsb(low), ior(find_lsb(high), 32))),
        u2u32 | i2i32 => |_, [low, _]| low,
        u2u8 | i2i8 => |e, [low, _]| emit!(e, u2u8(low)),
        u2u16 | i2i16 => |e, [low, _]| emit!(e, u2u16(low)),
        u2f64 => |e, [low, high]| emit!(e, ffma(u2f64(high), HALF_RANGE, u2f64(low))),
        i2f64 => |e, [low, high]| emit!(e, ffma(i2f64(high), HALF_RANGE, u2f64(low))),
        u2f32 => return Some(to_float(e, a)),
        // Whatever has more digits than a 32-bit float is infinite as a 16-bit one, so rounding twice does no harm.
        u2f16 => return Some(emit!(e, f2f16(u2f32(a)))),
        i2f16 | i2f32 => {
            let magnitude = emit!(e, u2f32(iabs(a)));
            let signed = emit!(e, bcsel(ilt(a, 0), fneg(magnitude), magnitude));
            return Some(e.resize(signed, Kind::Float, result_bits));
        }
        ishl | ushr | ishr => return Some(shift(e, op, a, b)),
        _ => return None,
    };
    let halves = e.halves(a);
    Some(rule(e, halves))
}

fn binary(e: &mut Emitter, Operation { op, operands: [a, b, c, _], .. }: Operation) -> Option<Operand> {
    if !matches!(op, iand | ior | ixor | iadd | isub | imul | umul_high | ieq | ine | ult | ilt | bcsel) {
        return None;
    }
    let (x, y) = if op == bcsel { (b, c) } else { (a, b) };
    let ([x0, x1], [y0, y1]) = (e.halves(x), e.halves(y));
    Some(match op {
        bcsel => emit!(e, JOIN(bcsel(a, x0, y0), bcsel(a, x1, y1))),
        iadd => emit!(e, JOIN(iadd(x0, y0), iadd(iadd(x1, y1), uadd_carry(x0, y0)))),
        isub => emit!(e, JOIN(isub(x0, y0), isub(isub(x1, y1), usub_borrow(x0, y0)))),
        imul => emit!(e, JOIN(imul(x0, y0), iadd(iadd(umul_high(x0, y0), imul(x0, y1)), imul(x1, y0)))),
        umul_high => {
            let first = emit!(e, iadd(umul_2x32_64(x1, y0), u2u64(umul_high(x0, y0))));
            let second = emit!(e, iadd(umul_2x32_64(x0, y1), u2u64(u2u32(first))));
            emit!(e, iadd(iadd(umul_2x32_64(x1, y1), ushr(first, 32)), ushr(second, 32)))
        }
        ieq => emit!(e, iand(ieq(x0, y0), ieq(x1, y1))),
        ine => emit!(e, ior(ine(x0, y0), ine(x1, y1))),
        ult | ilt => emit!(e, ior(op(x1, y1), iand(ieq(x1, y1), ult(x0, y0)))),
        _ => emit!(e, JOIN(op(x0, y0), op(x1, y1))),
    })
}

fn shift(e: &mut Emitter, op: AluOp, whole: Operand, count: Operand) -> Operand {
    let [low, high] = e.halves(whole);
    let is_long = emit!(e, ine(iand(count, 32), 0));
    if op == ishl {
        let moved = emit!(e, ishl(low, count));
        let mixed = match e.constant(count).map(|count| count as i64 % 32) {
            Some(0) => high,
            Some(count) => emit!(e, shfr(high, low, 32 - count)),
            None => emit!(e, ior(ishl(high, count), ushr(ushr(low, 1), inot(count)))),
        };
        return emit!(e, JOIN(bcsel(is_long, 0, moved), bcsel(is_long, moved, mixed)));
    }
    let moved = emit!(e, op(high, count));
    let filler = if op == ishr { emit!(e, ishr(high, 31)) } else { e.int(32, 0) };
    emit!(e, JOIN(bcsel(is_long, moved, shfr(high, low, count)), bcsel(is_long, filler, moved)))
}

/// Converts the top 32 digits, with the last of them set if any below is, so that it rounds as the whole would.
fn to_float(e: &mut Emitter, whole: Operand) -> Operand {
    let [low, high] = e.halves(whole);
    let dropped = emit!(e, iadd(ufind_msb(high), 1));
    let is_inexact = emit!(e, iand(ine(high, 0), ine(ishl(low, ineg(dropped)), 0)));
    let digits = emit!(e, ior(u2u32(ushr(whole, dropped)), b2i32(is_inexact)));
    emit!(e, fmul(u2f32(digits), ishl(iadd(dropped, 127), 23)))
}
