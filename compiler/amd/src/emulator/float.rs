//! Numbers in registers: their types, denormals and rounding.

use crate::isa::Type;

/// The float part of the mode register. The default is RADV's: only 32-bit denormals are flushed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    /// As `s_denorm_mode` sets it: keep those read, keep those written; first at 32 bits, then at 16 and 64.
    pub denormals: u8,
    pub truncates_halves: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self { denormals: 0b1100, truncates_halves: false }
    }
}

impl Mode {
    pub(super) fn keeps_denormals(self, float: Type, written: bool) -> bool {
        self.denormals >> (if float == Type::F32 { 0 } else { 2 } + u8::from(written)) & 1 != 0
    }

    pub(super) fn read(self, bits: u64, float: Type) -> f64 {
        exact(if self.keeps_denormals(float, false) { bits } else { flushed(bits, float) }, float)
    }

    pub(super) fn round(self, value: f64, float: Type) -> u64 {
        let bits = match float {
            Type::F16 => to_half(value, self.truncates_halves).into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        if self.keeps_denormals(float, true) { bits } else { flushed(bits, float) }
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

pub(super) fn to_half(value: f64, toward_zero: bool) -> u16 {
    let nearest = nir_ir::float::from_f64(16, value);
    nearest as u16 - u16::from(toward_zero && nir_ir::float::to_f64(16, nearest).abs() > value.abs())
}

/// The low bits of `bits` as an integer of the given type.
pub(super) fn integer(bits: u64, read_as: Type) -> i128 {
    let unused = 64 - if read_as.bits() == 0 { 64 } else { read_as.bits().min(64) };
    if read_as.is_signed() { ((bits << unused) as i64 >> unused).into() } else { (bits << unused >> unused).into() }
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
