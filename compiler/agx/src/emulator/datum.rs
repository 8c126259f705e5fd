//! The bits of an operand, and the numbers that they stand for.
//!
//! 32-bit floats are flushed to zero as they are read and written; 16-bit ones are not.

use half::f16;

use crate::isa::{LANES, minifloat};

/// What an operand holds for one thread.
#[derive(Clone, Copy, Default)]
pub(super) struct Datum {
    pub bits: u64,
    /// Its size, or 0 for an immediate.
    pub halves: u16,
}

/// The sources of an instruction, by lane. Vectors are cut to their first 64 bits.
pub(super) type Sources = [[Datum; 4]; LANES];

impl Datum {
    pub(super) fn signed(self) -> i64 {
        let spare = 64 - 16 * self.halves.clamp(1, 4);
        (self.bits << spare) as i64 >> spare
    }

    pub(super) fn float(self) -> f32 {
        match self.halves {
            0 => minifloat(self.bits as u8),
            1 => f16::from_bits(self.bits as u16).to_f32(),
            _ => flush(f32::from_bits(self.bits as u32)),
        }
    }
}

fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// Rounds once, where going through the nearest `f32` would round twice.
fn round_to_half(value: f64) -> f16 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return f16::from_f32(near);
    }
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(toward_zero | 1))
}

pub(crate) fn float_bits(value: f64, halves: u16) -> u64 {
    if halves == 1 { round_to_half(value).to_bits().into() } else { flush(value as f32).to_bits().into() }
}
