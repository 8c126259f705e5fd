//! The bits of an operand, and the numbers that they stand for.
//!
//! 32-bit floats are flushed to zero as they are read and written; 16-bit ones are not.

use half::f16;
use nir_ir::{Shape, float};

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
        Shape::scalar(16 * self.halves.clamp(1, 4) as u8).signed(self.bits)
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

pub(crate) fn float_bits(value: f64, halves: u16) -> u64 {
    if halves == 1 { float::from_f64(16, value) } else { flush(value as f32).to_bits().into() }
}
