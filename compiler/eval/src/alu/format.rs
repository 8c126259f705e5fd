//! Binary float formats, and rounding an exact number to one, once.

use super::lane::truncate;
use super::rounding::Rounding;

/// A sign, an exponent and a fraction, as in IEEE 754.
#[derive(Clone, Copy)]
pub(super) struct Format {
    exponent_bits: u8,
    fraction_bits: u8,
    /// The encoding of the largest finite number.
    pub largest: u64,
}

impl Format {
    pub(super) const HALF: Self = Self::ieee(5, 10);
    pub(super) const BFLOAT: Self = Self::ieee(8, 7);
    pub(super) const E5M2: Self = Self::ieee(5, 2);
    /// Has no infinity: the top exponent holds numbers too, and what overflows becomes the one NaN.
    pub(super) const E4M3FN: Self = Self { largest: 0x7e, ..Self::ieee(4, 3) };

    const fn ieee(exponent_bits: u8, fraction_bits: u8) -> Self {
        Self { exponent_bits, fraction_bits, largest: (((1 << exponent_bits) - 1) << fraction_bits) - 1 }
    }

    /// NIR's float of 16, 32 or 64 bits.
    pub(super) fn of_size(bits: u8) -> Self {
        match bits {
            16 => Self::HALF,
            32 => Self::ieee(8, 23),
            _ => Self::ieee(11, 52),
        }
    }

    pub(super) fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub(super) fn nan(self) -> u64 {
        (self.largest + 1) | 1 << (self.fraction_bits - 1)
    }

    /// Whether `encoding` is zero or a denormal.
    pub(super) fn is_tiny(self, encoding: u64) -> bool {
        (encoding & !self.sign_bit()) >> self.fraction_bits == 0
    }

    /// The weight of a denormal's lowest bit, as a power of two.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - i32::from(self.fraction_bits)
    }

    /// The number that a finite `encoding` stands for.
    fn exact(self, encoding: u64) -> Exact {
        let biased = truncate(encoding >> self.fraction_bits, self.exponent_bits) as i32;
        let hidden_bit = u64::from(biased != 0) << self.fraction_bits;
        Exact {
            negative: encoding & self.sign_bit() != 0,
            significand: (hidden_bit | truncate(encoding, self.fraction_bits)).into(),
            exponent: self.least_exponent() + (biased - 1).max(0),
        }
    }

    /// The value of an encoding, for formats of up to 32 bits.
    pub(super) fn decode(self, encoding: u64) -> f64 {
        let Exact { negative, significand, exponent } = self.exact(encoding);
        let magnitude = match encoding & (self.sign_bit() - 1) {
            finite if finite <= self.largest => significand as f64 * 2_f64.powi(exponent),
            infinite if truncate(infinite, self.fraction_bits) == 0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if negative { -magnitude } else { magnitude }
    }

    pub(super) fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match Exact::of(value) {
            Some(exact) => self.round(exact, rounding),
            None if value.is_nan() => self.nan(),
            None => self.with_sign(self.largest + 1, value < 0.0),
        }
    }

    pub(super) fn round(self, number: Exact, rounding: Rounding) -> u64 {
        let Exact { negative, significand, exponent } = number.normalized();
        if significand == 0 {
            return self.with_sign(0, negative);
        }
        let last_place = (exponent + Exact::TOP_BIT - i32::from(self.fraction_bits)).max(self.least_exponent());
        let dropped_bits = (last_place - exponent).min(127);
        let (kept, dropped) = (significand >> dropped_bits, significand & ((1 << dropped_bits) - 1));
        let grows = match rounding {
            Rounding::NearestEven | Rounding::TowardZero => false,
            Rounding::Up => !negative,
            Rounding::Down => negative,
        };
        let (increment, limit) = match rounding {
            Rounding::NearestEven => (dropped + (kept & 1) > 1 << (dropped_bits - 1), self.largest + 1),
            _ => (grows && dropped != 0, self.largest + u64::from(grows)),
        };
        // The hidden bit of `kept`, and any carry out of it, add to the exponent field.
        let exponent_field = ((last_place - self.least_exponent()) as u128) << self.fraction_bits;
        self.with_sign((exponent_field + kept + u128::from(increment)).min(limit.into()) as u64, negative)
    }

    fn with_sign(self, magnitude: u64, negative: bool) -> u64 {
        if negative { magnitude | self.sign_bit() } else { magnitude }
    }
}

/// `±significand × 2^exponent`, with room for the product of two doubles.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// Leaves room for a sum's carry, and for the bit that weighs half of the last place when all is dropped.
    const TOP_BIT: i32 = 124;

    /// `None` for an infinity or a NaN.
    pub(super) fn of(value: f64) -> Option<Self> {
        value.is_finite().then(|| Format::of_size(64).exact(value.to_bits()))
    }

    pub(super) fn integer(value: i128) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }
    }

    /// Multiplies by `2^power`.
    pub(super) fn scaled(self, power: i64) -> Self {
        // Far beyond the range of any format.
        Self { exponent: self.exponent + power.clamp(-5000, 5000) as i32, ..self }
    }

    /// The `(fraction, power)` of C's `frexp`: `fraction × 2^power` with a fraction from a half up to one.
    pub(super) fn split(self) -> (Self, i64) {
        let power = self.significand.checked_ilog2().map_or(0, |top| i64::from(self.exponent) + i64::from(top) + 1);
        (self.scaled(-power), power)
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Bits too low to keep are gathered in the lowest, which is all that rounding needs of them.
    pub(super) fn plus(self, other: Self) -> Self {
        let mut terms = [self.normalized(), other.normalized()];
        terms.sort_by_key(|term| (term.significand != 0, term.exponent, term.significand));
        let [small, large] = terms;
        let aligned = small.with_exponent(large.exponent).significand;
        let same_sign = small.negative == large.negative;
        let significand = if same_sign { large.significand + aligned } else { large.significand - aligned };
        Self { negative: large.negative && (same_sign || significand != 0), significand, ..large }
    }

    fn normalized(self) -> Self {
        let top = self.significand.checked_ilog2().map_or(Self::TOP_BIT, |top| top as i32);
        self.with_exponent(self.exponent + top - Self::TOP_BIT)
    }

    fn with_exponent(self, exponent: i32) -> Self {
        let distance = exponent.abs_diff(self.exponent);
        let significand = if exponent < self.exponent {
            self.significand.unbounded_shl(distance)
        } else {
            let kept = self.significand.unbounded_shr(distance);
            kept | u128::from(kept.unbounded_shl(distance) != self.significand)
        };
        Self { significand, exponent, ..self }
    }
}
