//! What is known of one scalar. Its bits and its two integer ranges are kept in step.

use std::fmt;

use nir_ir::float;

use crate::alu::{sign_extend, truncate};

/// It displays as what is worth saying.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Known {
    pub(super) bits: u8,
    /// The bits that are always clear, and those that are always set.
    pub(super) zeros: u64,
    pub(super) ones: u64,
    /// The lowest and the highest value, read each way.
    pub(super) unsigned: (u64, u64),
    pub(super) signed: (i64, i64),
    /// Only for a float that is always finite.
    pub(super) float: Option<(f64, f64)>,
}

impl Known {
    pub(super) fn any(bits: u8) -> Self {
        let mask = truncate(u64::MAX, bits);
        let signed = (!(mask >> 1) as i64, (mask >> 1) as i64);
        Self { bits, zeros: 0, ones: 0, unsigned: (0, mask), signed, float: None }
    }

    pub(super) fn constant(bits: u8, value: u64) -> Self {
        // Read as floats, the integers 1 and 2 would span the range from 1e-45 to 3e-45.
        let may_be_float = bits >= 16 && (value == 0 || value.unbounded_shr(u32::from(bits) - 8) != 0);
        let float = Some(float::to_f64(bits, value)).filter(|float| may_be_float && float.is_finite());
        Self { float: float.map(|float| (float, float)), ..Self::any(bits).with_bits(!value, value) }
    }

    /// Its only possible value.
    pub fn as_constant(self) -> Option<u64> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0)
    }

    /// What is true of both.
    pub(super) fn either(self, other: Self) -> Self {
        Self {
            bits: if self.bits == other.bits { self.bits } else { 0 },
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            unsigned: (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1)),
            signed: (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1)),
            float: self.float.zip(other.float).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
        }
    }

    pub(super) fn with_bits(self, zeros: u64, ones: u64) -> Self {
        let [zeros, ones] = [self.zeros | zeros, self.ones | ones].map(|mask| truncate(mask, self.bits));
        Self { zeros, ones, ..self }.tightened()
    }

    /// Adds that the value is a number in this range, wrapped to its size.
    pub(super) fn within(mut self, low: i128, high: i128) -> Self {
        if high.checked_sub(low).is_none_or(|span| span > truncate(u64::MAX, self.bits).into()) {
            return self;
        }
        let [low, high] = [low, high].map(|end| truncate(end as u64, self.bits));
        if low <= high {
            self.unsigned = (self.unsigned.0.max(low), self.unsigned.1.min(high));
        }
        let [low, high] = [low, high].map(|end| sign_extend(end, self.bits));
        if low <= high {
            self.signed = (self.signed.0.max(low), self.signed.1.min(high));
        }
        self.tightened()
    }

    /// Lets the bits and the ranges learn from each other.
    fn tightened(mut self) -> Self {
        let (mask, sign) = (truncate(u64::MAX, self.bits), 1 << (self.bits.clamp(1, 64) - 1));
        if (self.signed.0 < 0) == (self.signed.1 < 0) {
            let [low, high] = [self.signed.0, self.signed.1].map(|end| end as u64 & mask);
            self.unsigned = (self.unsigned.0.max(low), self.unsigned.1.min(high));
        }
        let (low, high) = (self.unsigned.0.max(self.ones), self.unsigned.1.min(!self.zeros & mask));
        let common = mask & !u64::MAX.unbounded_shr((low ^ high).leading_zeros());
        (self.unsigned, self.zeros, self.ones) = ((low, high), self.zeros | common & !low, self.ones | common & low);
        let ends = if common & sign != 0 { [low, high] } else { [self.ones | sign, !self.zeros & mask & !sign] };
        let [low, high] = ends.map(|end| sign_extend(end, self.bits));
        Self { signed: (self.signed.0.max(low), self.signed.1.min(high)), ..self }
    }
}

/// What is worth saying, as in "0 to 252, bits 0…0??????00". Empty if that is nothing.
impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (any, (low, high), (signed_low, signed_high)) = (Self::any(self.bits), self.unsigned, self.signed);
        if *self == any {
            return Ok(());
        }
        let is_narrower_signed = signed_high.abs_diff(signed_low) < high.abs_diff(low);
        let range = match (self.as_constant(), self.float) {
            (Some(value), _) if self.bits == 1 => return write!(f, "always {}", value != 0),
            (Some(value), _) => return write!(f, "always {value:#x}"),
            (_, Some((low, high))) if self.bits == 64 => return write!(f, "{low:?} to {high:?} as a float"),
            (_, Some((low, high))) => return write!(f, "{:?} to {:?} as a float", low as f32, high as f32),
            _ if is_narrower_signed => Some(format!("{signed_low} to {signed_high}")),
            _ => (self.unsigned != any.unsigned).then(|| format!("{low} to {high}")),
        };
        let digit = |bit: u8| ['?', '0', '1', '?'][(self.zeros >> bit & 1 | (self.ones >> bit & 1) << 1) as usize];
        let digits: String = (0..self.bits.min(64)).rev().map(digit).collect();
        let pattern = digits.chars().next().filter(|_| self.zeros | self.ones != 0).map(|first| {
            let rest = digits.trim_start_matches(first);
            if digits.len() - rest.len() > 4 {
                format!("bits {first}…{first}{rest}")
            } else {
                format!("bits {digits}")
            }
        });
        f.write_str(&range.into_iter().chain(pattern).collect::<Vec<_>>().join(", "))
    }
}
