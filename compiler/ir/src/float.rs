//! Floats of 16, 32 and 64 bits, held as their bits.

use half::f16;

/// The value of a float of that size. It is exact.
pub fn to_f64(bits: u8, float: u64) -> f64 {
    match bits {
        16 => f16::from_bits(float as u16).to_f64(),
        32 => f32::from_bits(float as u32).into(),
        _ => f64::from_bits(float),
    }
}

/// The float of that size nearest to `value`.
pub fn from_f64(bits: u8, value: f64) -> u64 {
    match bits {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
