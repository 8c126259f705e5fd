//! One component of a result in the making: reading the sources as numbers, and encoding the answer.

use nir_ir::{Shape, float};

use super::rounding::round;
use super::{FloatControls, Source};

/// The low `bits` of `value`.
#[inline]
pub(crate) fn truncate(value: u64, bits: u8) -> u64 {
    value & Shape::scalar(bits).mask()
}

/// The low `bits` of `value`, read as two's complement. No bits at all make 0.
#[inline]
pub(crate) fn sign_extend(value: u64, bits: u8) -> i64 {
    Shape::scalar(bits).signed(truncate(value, bits))
}

/// Field number `index` of `word`, where each is `bits` wide and the first is lowest.
pub(super) fn field(word: u64, bits: u8, index: u64) -> u64 {
    let offset = index.saturating_mul(bits.into()).min(64);
    truncate(word.unbounded_shr(offset as u32), bits)
}

/// The word made of `count` fields, each `bits` wide, the first lowest.
pub(super) fn join(count: u64, bits: u8, field: impl Fn(u64) -> u64) -> u64 {
    (0..count).fold(0, |word, index| word | truncate(field(index), bits) << (index * u64::from(bits)))
}

/// The boolean for `condition`, at any size.
pub(super) fn boolean(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

/// Sources and components that don't exist read as zero, so that a family can name its operands before it matches.
#[derive(Clone, Copy)]
pub(super) struct Lane<'a> {
    pub sources: &'a [Source<'a>],
    /// The component of the result, and of each source.
    pub index: usize,
    /// The bit size of the result.
    pub bits: u8,
    pub controls: FloatControls,
}

impl Lane<'_> {
    /// The same instruction at another component.
    pub(super) fn at(&self, index: usize) -> Self {
        Self { index, ..*self }
    }

    pub(super) fn source_bits(&self, source: usize) -> u8 {
        self.sources.get(source).map_or(0, |source| source.bits)
    }

    pub(super) fn unsigned(&self, source: usize) -> u64 {
        let read = |source: &Source| Some(truncate(*source.components.get(self.index)?, source.bits));
        self.sources.get(source).and_then(read).unwrap_or(0)
    }

    pub(super) fn signed(&self, source: usize) -> i64 {
        sign_extend(self.unsigned(source), self.source_bits(source))
    }

    /// The encoding of a float source, flushed if the controls say so.
    pub(super) fn flushed(&self, source: usize) -> u64 {
        self.controls.flush(self.source_bits(source), self.unsigned(source))
    }

    pub(super) fn float(&self, source: usize) -> f64 {
        float::to_f64(self.source_bits(source), self.flushed(source))
    }

    /// Encodes a float result.
    pub(super) fn encode(&self, value: f64) -> u64 {
        self.controls.flush(self.bits, round(self.bits, value, self.controls.rounding(self.bits)))
    }

    /// Rounds one step of an opcode that takes several. Like Mesa, 16-bit opcodes take theirs at 32 bits.
    pub(super) fn step(&self, value: f64) -> f64 {
        if self.bits == 64 { value } else { f64::from(value as f32) }
    }

    /// A source as a shift count, which wraps around at the result's size.
    pub(super) fn shift(&self, source: usize) -> u32 {
        self.unsigned(source) as u32 & (u32::from(self.bits) - 1)
    }

    /// The signed integer of the result's size that is nearest to `value`.
    pub(super) fn saturate_signed(&self, value: i128) -> u64 {
        let limit = 1 << (self.bits - 1);
        value.clamp(-limit, limit - 1) as u64
    }

    /// The unsigned integer of the result's size that is nearest to `value`.
    pub(super) fn saturate_unsigned(&self, value: i128) -> u64 {
        value.clamp(0, (1 << self.bits) - 1) as u64
    }
}
