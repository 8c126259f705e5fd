//! How far each opcode may be from the real number that it stands for.

use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::Kind;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Rounding {
    None,
    Once,
    /// It takes several steps, or GPUs only approximate it.
    Several,
    /// Likewise, and Mesa folds it with 32 bits at most.
    Transcendental,
}

impl Rounding {
    pub(super) fn of(op: AluOp) -> Self {
        match op {
            _ if op.signature().output.ty.kind != Kind::Float => Self::None,
            fneg | fabs | fsign | fmin | fmax | fsat | ffloor | fceil | ftrunc | fround_even => Self::None,
            b2f16 | b2f32 | b2f64 | fcsel | fcsel_gt | fcsel_ge | seq | sne | slt | sge => Self::None,
            fpow | fexp2 | flog2 => Self::Transcendental,
            fdiv | frcp | fsqrt | frsq | flrp | fmod | frem | ffract => Self::Several,
            _ if is_periodic(op) => Self::Transcendental,
            _ if op.signature().is_per_component() || op.vector_comparison().is_some() => Self::Once,
            _ => Self::Several,
        }
    }

    /// The most by which it moves a result of about `number`.
    pub(super) fn error(self, bits: u8, number: f64) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Once => ulp(bits, number),
            Self::Several => 2.0 * ulp(bits, number),
            Self::Transcendental => 2.0 * ulp(bits.min(32), number),
        }
    }
}

/// Whether two sources far apart may give the same result, so that probing them tells nothing.
pub(super) fn is_periodic(op: AluOp) -> bool {
    matches!(op, ffract | fmod | frem | fsin | fsin_amd | fsin_agx | fsin_mdg | fsin_normalized_2_pi)
        || matches!(op, fcos | fcos_amd | fcos_mdg | fcos_normalized_2_pi)
}

/// Whether it gives a NaN where two of its own products overflow.
pub(super) fn sums_products(op: AluOp) -> bool {
    op == flrp || !op.signature().is_per_component()
}

/// Whether it adds up floats, in an order that is the driver's choice.
pub(super) fn is_float_reduction(op: AluOp) -> bool {
    Rounding::of(op) == Rounding::Several
        && op.signature().inputs.iter().all(|it| it.ty.kind == Kind::Float && it.components > 1)
}

/// Whether it gives the bits of narrower floats. Their rounding is the driver's choice, and hidden in an integer.
pub(super) fn narrows_to_bits(op: AluOp) -> bool {
    matches!(op, f2bf | pack_half_2x16 | pack_half_2x16_split)
}

/// Whether a driver may keep more than the 16 bits of its result.
pub(super) fn is_medium_precision(op: AluOp) -> bool {
    matches!(op, f2fmp | f2imp | f2ump | i2imp | i2fmp | u2fmp)
}

/// Sums, products and fused multiply-adds of such floats are exact, even with 16 bits.
pub(super) fn is_short(number: f64) -> bool {
    number.abs() <= 8.0 && (number * 4.0).fract() == 0.0
}

/// The bits of a float's fraction, and the exponent of the smallest normal one.
pub(super) fn format(bits: u8) -> (i32, i32) {
    match bits {
        16 => (10, -14),
        32 => (23, -126),
        _ => (52, -1022),
    }
}

/// At least the distance from `number` to the next float of that size, and less than twice that.
pub(super) fn ulp(bits: u8, number: f64) -> f64 {
    let (fraction, lowest) = format(bits);
    number.abs().max(2_f64.powi(lowest)) * 2_f64.powi(-fraction)
}
