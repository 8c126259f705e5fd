//! The value that a variable starts with.

use nir_ir::attribute::Decoded;
use nir_ir::ops::{AluType, Kind};
use nir_ir::{Literal, Variable, float};

#[derive(Clone, Debug)]
pub(super) enum Initializer {
    /// These need no position, so they serve in a struct too, whose order of fields the text may not give.
    Zeros,
    Scalars(Vec<Literal>),
    /// A pointer, a sampler, or text that is not understood.
    Unknown,
}

impl Initializer {
    pub(super) fn of(variable: &Variable) -> Option<Self> {
        Some(match variable.initial_value() {
            Decoded::Absent(_) => return None,
            Decoded::Known(nir_ir::Initializer::Null) => Self::Zeros,
            Decoded::Known(nir_ir::Initializer::Value(value)) => match value.scalars() {
                scalars if scalars.iter().all(|scalar| scalar.is_zero()) => Self::Zeros,
                scalars => Self::Scalars(scalars),
            },
            _ => Self::Unknown,
        })
    }

    /// The scalar at `position`, if that is known. `adjust` sees a float that was printed as a decimal.
    pub(super) fn get(&self, position: Option<u64>, ty: AluType, adjust: impl FnOnce(f64) -> f64) -> Option<u64> {
        match self {
            Self::Zeros => Some(0),
            Self::Unknown => None,
            Self::Scalars(scalars) => match *scalars.get(usize::try_from(position?).ok()?)? {
                Literal::Float(value) if ty.kind == Kind::Float => Some(float::from_f64(ty.bits, adjust(value))),
                literal => literal.bits(ty),
            },
        }
    }
}
