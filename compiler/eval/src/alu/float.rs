//! Floats of 16, 32 and 64 bits as encodings: reading, rounding, and a shader's float controls.
//!
//! Any other size counts as 64.

use super::format::{Exact, Format};

/// Which neighbour a number becomes when a format cannot hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

/// The value of an encoding. Every one is exact as a double.
#[inline]
pub fn to_f64(encoding: u64, bits: u8) -> f64 {
    match bits {
        16 => half::f16::from_bits(encoding as u16).to_f64_const(),
        32 => f32::from_bits(encoding as u32).into(),
        _ => f64::from_bits(encoding),
    }
}

/// The encoding nearest to `value`.
#[inline]
pub fn from_f64(value: f64, bits: u8) -> u64 {
    round(value, bits, Rounding::NearestEven)
}

/// The encoding of `value`, rounded once.
#[inline]
pub fn round(value: f64, bits: u8, rounding: Rounding) -> u64 {
    match (bits, rounding) {
        (32, Rounding::NearestEven) if !value.is_nan() => (value as f32).to_bits().into(),
        (64, _) if !value.is_nan() => value.to_bits(),
        _ => Format::of_size(bits).encode(value, rounding),
    }
}

/// The encoding of `a × b + c`, rounded once. The sources must be numbers of that size.
pub fn fused_multiply_add(a: f64, b: f64, c: f64, bits: u8, rounding: Rounding) -> u64 {
    match (bits, rounding) {
        (32, Rounding::NearestEven) => from_f64((a as f32).mul_add(b as f32, c as f32).into(), bits),
        _ => match [a, b, c].map(Exact::of) {
            [Some(a), Some(b), Some(c)] => Format::of_size(bits).round(a.times(b).plus(c), rounding),
            _ => from_f64(a.mul_add(b, c), bits),
        },
    }
}

/// The zero of the same sign in place of a denormal.
pub fn flush_denormal(encoding: u64, bits: u8) -> u64 {
    let format = Format::of_size(bits);
    if format.is_tiny(encoding) { encoding & format.sign_bit() } else { encoding }
}

/// How a shader treats floats of each size. By default it keeps denormals and rounds to nearest even.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    /// The sum of the bit sizes that flush. They are powers of two, so this is a set.
    flushing_sizes: u8,
    truncating_sizes: u8,
}

impl FloatControls {
    /// Those that a shader's header asks for.
    pub fn of(header: &nir_ir::Header) -> Self {
        Self::from_execution_mode(header.number("float_controls_execution_mode").unwrap_or(0))
    }

    /// Reads the header's `float_controls_execution_mode`, as Mesa 23.3 and 25.0 lay it out.
    pub fn from_execution_mode(mode: u64) -> Self {
        // Each control is three flags in a row, for 16, 32 and 64 bits.
        let sizes = |first_flag: u32| (mode >> first_flag & 0b111) as u8 * 16;
        Self { flushing_sizes: sizes(3), truncating_sizes: sizes(18) }
    }

    /// Also flushes denormal sources and results of this size to zero.
    pub fn flushing_denormals(self, bits: u8) -> Self {
        Self { flushing_sizes: self.flushing_sizes | bits, ..self }
    }

    /// Also rounds results of this size toward zero.
    pub fn rounding_toward_zero(self, bits: u8) -> Self {
        Self { truncating_sizes: self.truncating_sizes | bits, ..self }
    }

    pub fn flushes_denormals(self, bits: u8) -> bool {
        self.flushing_sizes & bits != 0
    }

    pub fn rounding(self, bits: u8) -> Rounding {
        if self.truncating_sizes & bits != 0 { Rounding::TowardZero } else { Rounding::NearestEven }
    }

    pub(super) fn flush(self, encoding: u64, bits: u8) -> u64 {
        if self.flushes_denormals(bits) { flush_denormal(encoding, bits) } else { encoding }
    }
}
