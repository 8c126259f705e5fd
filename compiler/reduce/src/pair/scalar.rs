//! One component of a value, and when two of them are the same but for rounding.

use std::collections::BTreeSet;

use nir_eval::equiv::Write;
use nir_ir::{Shape, float};

/// Floats that are so many steps apart may be one value, rounded in two ways.
const ROUNDING_STEPS: u64 = 32;
/// Counts, offsets and masks are mostly nearer to zero than this.
const SMALL: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Scalar {
    pub(super) bits: u8,
    pub(super) value: u64,
}

impl Scalar {
    /// Small integers of either sign would be denormals or NaNs.
    fn as_float(self) -> Option<f64> {
        let smallest = if self.bits == 64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        (self.bits >= 32)
            .then(|| float::to_f64(self.bits, self.value))
            .filter(|it| it.is_finite() && it.abs() >= smallest)
    }

    /// Whether two shaders are unlikely both to have it by chance.
    pub(super) fn is_telling(self) -> bool {
        let is_small = Shape::scalar(self.bits).signed(self.value).unsigned_abs() < SMALL;
        // 0.5, 1.0, infinity and the default NaN have few bits set.
        let is_round = self.value.trailing_zeros() > u32::from(self.bits) / 2;
        !is_small && !is_round
    }

    /// Itself, or else a float that differs from it as if by rounding.
    pub(super) fn find_in(self, scalars: &BTreeSet<Self>) -> Option<Self> {
        let reach = if self.as_float().is_some() && self.is_telling() { ROUNDING_STEPS } else { 0 };
        let near = Self { value: self.value - reach, ..self }..=Self { value: self.value + reach, ..self };
        scalars.range(near).copied().min_by_key(|other| other.value.abs_diff(self.value))
    }

    /// Whether both shaders leave the same there, but for rounding.
    pub(super) fn are_alike(write: &Write) -> bool {
        write.values[0]
            .zip(write.values[1])
            .is_some_and(|(value, other)| Self { bits: write.bits, value }.is_near(other))
    }

    pub(super) fn is_near(self, value: u64) -> bool {
        self.find_in(&BTreeSet::from([Self { value, ..self }])).is_some()
    }
}
