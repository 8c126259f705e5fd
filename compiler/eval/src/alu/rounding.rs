//! Rounding to floats of 16, 32 and 64 bits, once and in any direction. Any other size counts as 64.

use super::format::{Exact, Format};

/// Which neighbour a number becomes when a format cannot hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

/// The encoding of `value`, rounded once. Every NaN becomes the same one.
#[inline]
pub(super) fn round(bits: u8, value: f64, rounding: Rounding) -> u64 {
    match (bits, rounding) {
        (32, Rounding::NearestEven) if !value.is_nan() => (value as f32).to_bits().into(),
        (64, _) if !value.is_nan() => value.to_bits(),
        _ => Format::of_size(bits).encode(value, rounding),
    }
}

/// The encoding of `a × b + c`, rounded once. The sources must be numbers of that size.
pub(super) fn fused_multiply_add(bits: u8, a: f64, b: f64, c: f64, rounding: Rounding) -> u64 {
    match (bits, rounding) {
        (32, Rounding::NearestEven) => round(bits, (a as f32).mul_add(b as f32, c as f32).into(), rounding),
        _ => match [a, b, c].map(Exact::of) {
            [Some(a), Some(b), Some(c)] => Format::of_size(bits).round(a.times(b).plus(c), rounding),
            _ => round(bits, a.mul_add(b, c), Rounding::NearestEven),
        },
    }
}
