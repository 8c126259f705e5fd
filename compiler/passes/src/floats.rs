//! What a shader's header demands of its float arithmetic.

use nir_eval::alu::FloatControls;
use nir_ir::{AluFlags, Header};

#[derive(Clone, Copy, Default)]
pub(crate) struct FloatMode(u64);

impl FloatMode {
    pub(crate) const PRESERVE_ALL: AluFlags =
        AluFlags::PRESERVE_SIGNED_ZERO.union(AluFlags::PRESERVE_INF).union(AluFlags::PRESERVE_NAN);

    pub(crate) fn of(header: &Header) -> Self {
        Self(header.number("float_controls_execution_mode").unwrap_or(0))
    }

    pub(crate) fn controls(self) -> FloatControls {
        FloatControls::from_execution_mode(self.0)
    }

    /// What holds for every instruction on floats of that size. Releases differ in whether signed zero, infinity and
    /// NaN have one flag or three, so any of the three flags stands for all.
    pub(crate) fn demands(self, bits: u8) -> AluFlags {
        const PRESERVE_FP16: u64 = 1 << 6 | 1 << 9 | 1 << 12;
        if self.0 & PRESERVE_FP16 << (bits / 32) != 0 { Self::PRESERVE_ALL } else { AluFlags::empty() }
    }
}
