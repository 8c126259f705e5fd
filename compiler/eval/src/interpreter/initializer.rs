//! Reads what follows `=` in a `decl_var`: `null`, or nested braces such as `{ { 0x00000001 }, { 0x00000002 } }`.

use nir_ir::float;
use nir_ir::ops::{AluType, Kind};
use smol_str::SmolStr;

/// The scalars of an initializer, in order. None at all stands for zeros.
#[derive(Clone, Debug)]
pub(super) struct Initializer(Option<Vec<SmolStr>>);

impl Initializer {
    pub(super) fn parse(text: &str) -> Self {
        let scalars = text.split(['{', '}', ',', ' ']).filter(|scalar| !scalar.is_empty());
        // Zeros need no position, so they serve in a struct too, whose order of fields the text doesn't give.
        let is_zero = |scalar: &str| matches!(scalar.trim_matches('0'), "" | "x" | "." | "false" | "null");
        Self((!scalars.clone().all(is_zero)).then(|| scalars.map(SmolStr::new).collect()))
    }

    /// The scalar at `position`, if that is known. `adjust` sees a float that was printed as a decimal.
    pub(super) fn get(&self, position: Option<u64>, ty: AluType, adjust: impl FnOnce(f64) -> f64) -> Option<u64> {
        let Some(scalars) = &self.0 else { return Some(0) };
        let text = scalars.get(usize::try_from(position?).ok()?)?;
        match (text.strip_prefix("0x"), ty.kind) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
            (None, Kind::Float) => Some(float::from_f64(ty.bits, adjust(text.parse().ok()?))),
            (None, Kind::Bool) => text.parse::<bool>().ok().map(u64::from),
            (None, _) => text.parse::<i64>().ok().map(|value| value as u64),
        }
    }
}
