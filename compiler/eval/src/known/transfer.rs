//! What is known of an opcode's result, given what is known of its sources.

use nir_ir::float;
use nir_ir::ops::AluOp::{self, *};
use smallvec::SmallVec;

use super::Known;
use crate::alu::{self, FloatControls, Source, sign_extend};

type Range = (i128, i128);

pub(super) fn alu(controls: FloatControls, op: AluOp, bits: u8, sources: &[Known]) -> Option<Known> {
    let is_sized = |bits| matches!(bits, 1 | 8 | 16 | 32 | 64);
    if !is_sized(bits) || !sources.iter().all(|source| is_sized(source.bits)) || op.is_derivative() {
        return None;
    }
    let evaluate = |values: &[u64]| {
        let sources = sources.iter().zip(values.chunks(1)).map(|(it, components)| Source { bits: it.bits, components });
        let sources: SmallVec<[_; 4]> = sources.collect();
        let result = alu::evaluate_with(controls, op, (bits, 1), &sources)?;
        (!alu::is_undefined(op, (bits, 1), &sources)).then(|| result[0])
    };
    if sources.iter().all(|source| source.as_constant().is_some()) {
        let values: SmallVec<[_; 4]> = sources.iter().filter_map(|source| source.as_constant()).collect();
        return Some(Known::constant(bits, evaluate(&values)?));
    }
    let any = Known::any(bits);
    integer(op, any, sources).or_else(|| Some(Known { float: Some(float_range(op, bits, sources, evaluate)?), ..any }))
}

fn unsigned(known: Known) -> Range {
    (known.unsigned.0.into(), known.unsigned.1.into())
}

fn signed(known: Known) -> Range {
    (known.signed.0.into(), known.signed.1.into())
}

/// Narrows `result` for an operation whose extremes are at the ends of its sources' ranges.
fn by_corners(result: Known, a: Range, b: Range, operation: impl Fn(i128, i128) -> Option<i128>) -> Known {
    match [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operation(a, b)) {
        [Some(w), Some(x), Some(y), Some(z)] => result.within(w.min(x).min(y).min(z), w.max(x).max(y).max(z)),
        _ => result,
    }
}

fn integer(op: AluOp, any: Known, sources: &[Known]) -> Option<Known> {
    let (a, bits) = (*sources.first()?, any.bits);
    let b = sources.get(1).copied().unwrap_or(a);
    let as_unsigned =
        |result, operation: fn(i128, i128) -> Option<i128>| by_corners(result, unsigned(a), unsigned(b), operation);
    let as_signed =
        |result, operation: fn(i128, i128) -> Option<i128>| by_corners(result, signed(a), signed(b), operation);
    // The low bits of a sum or a product follow from the low bits of its sources.
    let low = !u64::MAX.unbounded_shl(((a.zeros | a.ones) & (b.zeros | b.ones)).trailing_ones());
    let wrapping = |operation: fn(i128, i128) -> Option<i128>| {
        let exact = operation((a.ones & low).into(), (b.ones & low).into()).map(|exact| exact as u64);
        as_signed(
            as_unsigned(exact.map_or(any, |exact| any.with_bits(!exact & low, exact & low)), operation),
            operation,
        )
    };
    let compared = |a: Range, b: Range| by_corners(any, a, b, |a, b| Some((a < b).into()));
    Some(match op {
        // The usual case, for which the rules below take long to find nothing.
        iadd | isub | imul | iand | ior | ixor if a == any && b == any => any,
        mov => a,
        bcsel | b32csel => match a.as_constant() {
            Some(condition) => *sources.get(if condition != 0 { 1 } else { 2 })?,
            None => b.either(*sources.get(2)?),
        },
        iand => any.with_bits(a.zeros | b.zeros, a.ones & b.ones).within(0, unsigned(a).1.min(unsigned(b).1)),
        ior => any.with_bits(a.zeros & b.zeros, a.ones | b.ones),
        ixor => any.with_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
        inot => any.with_bits(a.ones, a.zeros).within(!signed(a).1, !signed(a).0),
        ineg => any.within(-signed(a).1, -signed(a).0).with_bits(low_zeros(a.zeros.trailing_ones()), 0),
        iabs => any.within(signed(a).0.max(-signed(a).1).max(0), signed(a).1.max(-signed(a).0)),
        iadd => wrapping(i128::checked_add),
        isub => wrapping(i128::checked_sub),
        imul => wrapping(i128::checked_mul).with_bits(low_zeros(a.zeros.trailing_ones() + b.zeros.trailing_ones()), 0),
        umin => as_unsigned(a.either(b).integer(), |a, b| Some(a.min(b))),
        umax => as_unsigned(a.either(b).integer(), |a, b| Some(a.max(b))),
        imin => as_signed(a.either(b).integer(), |a, b| Some(a.min(b))),
        imax => as_signed(a.either(b).integer(), |a, b| Some(a.max(b))),
        udiv => as_unsigned(any, i128::checked_div),
        umod if b.unsigned.0 > 0 => any.within(0, unsigned(a).1.min(unsigned(b).1 - 1)),
        ishl | ushr | ishr => shift(op, any, a, b),
        u2u8 | u2u16 | u2u32 | u2u64 => any.with_bits(a.zeros, a.ones).within(unsigned(a).0, unsigned(a).1),
        i2i8 | i2i16 | i2i32 | i2i64 => any.with_bits(a.zeros, a.ones).within(signed(a).0, signed(a).1),
        b2i8 | b2i16 | b2i32 | b2i64 => any.within(0, 1),
        extract_u8 if b.unsigned.1 < u64::from(bits / 8) => any.within(0, u8::MAX.into()),
        extract_u16 if b.unsigned.1 < u64::from(bits / 16) => any.within(0, u16::MAX.into()),
        ubfe => any.within(0, (1 << sources.get(2)?.unsigned.1.min(31)) - 1),
        bit_count => any.within(a.ones.count_ones().into(), (u32::from(a.bits) - a.zeros.count_ones()).into()),
        ufind_msb | ifind_msb | find_lsb => any.within(-1, i128::from(a.bits) - 1),
        ult => compared(unsigned(a), unsigned(b)),
        ilt => compared(signed(a), signed(b)),
        uge => integer(inot, any, &[compared(unsigned(a), unsigned(b))])?,
        ige => integer(inot, any, &[compared(signed(a), signed(b))])?,
        ieq | ine if are_disjoint(a, b) => Known::constant(bits, (op == ine).into()),
        _ => return None,
    })
}

impl Known {
    fn integer(self) -> Self {
        Self { float: None, ..self }
    }
}

fn low_zeros(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn are_disjoint(a: Known, b: Known) -> bool {
    a.zeros & b.ones | a.ones & b.zeros != 0 || a.unsigned.1 < b.unsigned.0 || b.unsigned.1 < a.unsigned.0
}

/// What is true for every count that is possible. A count wraps at the size.
fn shift(op: AluOp, any: Known, value: Known, count: Known) -> Known {
    let used = u64::from(any.bits) - 1;
    let possible = (0..=used).filter(|by| by & count.zeros == 0 && !by & used & count.ones == 0);
    let shifted = |by: u64| match op {
        ishl => {
            let moved = any.with_bits(value.zeros << by | low_zeros(by as u32), value.ones << by);
            by_corners(moved, signed(value), (1 << by, 1 << by), i128::checked_mul)
        }
        ushr => {
            any.with_bits(value.zeros >> by, value.ones >> by).within(unsigned(value).0 >> by, unsigned(value).1 >> by)
        }
        _ => {
            let [zeros, ones] = [value.zeros, value.ones].map(|mask| (sign_extend(mask, any.bits) >> by) as u64);
            any.with_bits(zeros, ones).within(signed(value).0 >> by, signed(value).1 >> by)
        }
    };
    possible.map(shifted).reduce(Known::either).unwrap_or(any)
}

fn float_range(op: AluOp, bits: u8, sources: &[Known], evaluate: impl Fn(&[u64]) -> Option<u64>) -> Option<(f64, f64)> {
    let first = *sources.first()?;
    let ends = |known: &Known| match op {
        u2f16 | u2f32 | u2f64 => Some([known.unsigned.0, known.unsigned.1]),
        i2f16 | i2f32 | i2f64 => Some([known.signed.0 as u64, known.signed.1 as u64]),
        _ => known.float.map(|(low, high)| [low, high].map(|end| float::from_f64(known.bits, end))),
    };
    match op {
        b2f16 | b2f32 | b2f64 | fsat => Some((0.0, 1.0)),
        ffract => first.float.and(Some((0.0, 1.0))),
        fsign => first.float.and(Some((-1.0, 1.0))),
        fabs => first.float.map(|(low, high)| (0.0, high.max(-low))),
        // These round correctly and are monotonic in each source, so their extremes are at the corners.
        fadd | fsub | fmul | fneg | fmin | fmax | ffloor | fceil | ftrunc | fround_even | f2f32 | f2f64 | u2f16
        | u2f32 | u2f64 | i2f16 | i2f32 | i2f64 => {
            let (a, b) = (ends(&first)?, ends(sources.last()?)?);
            let mut corners = a.into_iter().flat_map(|a| b.map(|b| evaluate(&[a, b])));
            corners.try_fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), corner| {
                let value = Some(float::to_f64(bits, corner?)).filter(|value| value.is_finite())?;
                Some((value.min(low), value.max(high)))
            })
        }
        _ => None,
    }
}
