//! Numbers in registers: their types, denormals and rounding.

use nir_ir::Shape;

use crate::isa::Type;

/// The float part of the mode register. The default is RADV's: only 32-bit denormals are flushed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    /// As `s_denorm_mode` sets it: keep those read, keep those written; first at 32 bits, then at 16 and 64.
    pub denormals: u8,
    /// As `s_round_mode` sets it, in the same order: to nearest, up, down or toward zero.
    pub rounding: u8,
    /// A result of 16 bits or fewer that overflows is the largest number.
    pub saturates: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self { denormals: 0b1100, rounding: 0, saturates: false }
    }
}

impl Mode {
    /// [`Self::rounding`], at every width.
    pub(super) const TOWARD_ZERO: u8 = 0b1111;

    pub(super) fn keeps_denormals(self, float: Type, written: bool) -> bool {
        self.denormals >> (if float == Type::F32 { 0 } else { 2 } + u8::from(written)) & 1 != 0
    }

    pub(super) fn read(self, bits: u64, float: Type) -> f64 {
        exact(if self.keeps_denormals(float, false) { bits } else { flushed(bits, float) }, float)
    }

    fn direction(self, float: Type) -> u8 {
        self.rounding >> if float == Type::F32 { 0 } else { 2 } & 3
    }

    pub(super) fn truncates(self, float: Type) -> bool {
        self.direction(float) == Self::TOWARD_ZERO & 3
    }

    /// The bits that the mode rounds to, given the `nearest` ones and by how much the true value exceeds them.
    fn directed(self, nearest: u64, excess: f64, float: Type) -> u64 {
        let is_negative = nearest >> (float.bits() - 1) != 0;
        let is_outward = (excess < 0.0) == is_negative;
        let rounds_outward = match self.direction(float) {
            _ if excess == 0.0 || excess.is_nan() => return nearest,
            0 => return nearest,
            1 => !is_negative,
            2 => is_negative,
            _ => false,
        };
        match (rounds_outward, is_outward) {
            (true, true) => nearest + 1,
            (false, false) => nearest - 1,
            _ => nearest,
        }
    }

    pub(super) fn round(self, value: f64, float: Type) -> u64 {
        let mut bits = match float {
            Type::F16 => nir_ir::float::from_f64(16, value),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        if self.rounding != 0 {
            bits = self.directed(bits, value - exact(bits, float), float);
        }
        if self.saturates && float == Type::F16 && value.is_finite() && exact(bits, float).is_infinite() {
            bits -= 1;
        }
        if self.keeps_denormals(float, true) { bits } else { flushed(bits, float) }
    }

    /// `a * b + c`, such that rounding it to `float` is as good as rounding the exact result.
    pub(super) fn fused(self, a: f64, b: f64, c: f64, float: Type) -> f64 {
        let (nearest, product) = (a.mul_add(b, c), a * b);
        if !nearest.is_finite() {
            let overflows = nearest.is_infinite() && [a, b, c].iter().all(|source| source.is_finite());
            return f64::from_bits(self.directed(nearest.to_bits(), if overflows { -nearest } else { 0.0 }, Type::F64));
        }
        let sum = product + c;
        let sum_error = (product - (sum - (sum - product))) + (c - (sum - product));
        let excess = (sum - nearest) + (sum_error + a.mul_add(b, -product));
        match float {
            Type::F64 => f64::from_bits(self.directed(nearest.to_bits(), excess, float)),
            // An odd last bit stands for all that did not fit.
            _ if excess == 0.0 || nearest.to_bits() & 1 != 0 => nearest,
            _ if excess > 0.0 => nearest.next_up(),
            _ => nearest.next_down(),
        }
    }
}

pub(super) fn exact(bits: u64, float: Type) -> f64 {
    match float {
        Type::F16 => nir_ir::float::to_f64(16, bits),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// How many bits follow the exponent.
pub(super) fn mantissa_bits(float: Type) -> u32 {
    match float {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

pub(super) fn flushed(bits: u64, float: Type) -> u64 {
    let sign = 1 << (float.bits() - 1);
    if (bits & (sign - 1)) >> mantissa_bits(float) == 0 { bits & sign } else { bits }
}

/// The low bits of `bits` as an integer of the given type.
pub(super) fn integer(bits: u64, read_as: Type) -> i128 {
    let shape = Shape::scalar(if read_as.bits() == 0 { 64 } else { read_as.bits().min(64) as u8 });
    if read_as.is_signed() { shape.signed(bits).into() } else { (bits & shape.mask()).into() }
}

pub(super) fn saturated(value: i128, written_as: Type) -> i128 {
    let span = 1 << written_as.bits();
    let lowest = if written_as.is_signed() { -span / 2 } else { 0 };
    value.clamp(lowest, lowest + span - 1)
}

/// The hardware's minimum: a number wins over a NaN, and -0 is less than +0.
pub(super) fn minimum(a: f64, b: f64) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
}

pub(super) fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}
