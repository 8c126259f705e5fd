//! Floats of 16, 32 and 64 bits, held as their bits.

use half::f16;

/// The value of a float of that size. It is exact.
#[inline]
pub fn to_f64(bits: u8, float: u64) -> f64 {
    match bits {
        16 => f16::from_bits(float as u16).to_f64_const(),
        32 => f32::from_bits(float as u32).into(),
        _ => f64::from_bits(float),
    }
}

/// The float of that size nearest to `value`.
#[inline]
pub fn from_f64(bits: u8, value: f64) -> u64 {
    match bits {
        16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Truncates, and notes in the last bit whether anything was lost. Rounding that to 16 bits is the same as rounding
/// once, which `f16::from_f64` is not.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | u32::from(f64::from(nearest) != value))
}
