//! What a shader's header says about its float arithmetic.

use nir_ir::attribute::{AttributeError, BitSizes, FloatMode};
use nir_ir::{AluFlags, Header};

use super::format::Format;
use super::rounding::Rounding;

/// How a shader treats floats of each size. By default it keeps denormals, rounds to nearest even, and doesn't care
/// about signed zeros, infinities and NaNs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    flushing_sizes: BitSizes,
    truncating_sizes: BitSizes,
    preserving_sizes: BitSizes,
    pub(crate) mode: FloatMode,
}

impl From<FloatMode> for FloatControls {
    fn from(mode: FloatMode) -> Self {
        Self {
            flushing_sizes: mode.flushes_denormals,
            truncating_sizes: mode.rounds_toward_zero,
            preserving_sizes: mode.preserves_signed_zero | mode.preserves_infinity | mode.preserves_nan,
            mode,
        }
    }
}

impl FloatControls {
    /// From `float_controls_execution_mode`.
    pub fn decode(header: &Header) -> Result<Self, AttributeError> {
        header.float_mode().map(Self::from)
    }

    /// Likewise, but a mode that is not understood counts as none. `clippy.toml` keeps this out of our own code.
    pub fn of(header: &Header) -> Self {
        Self::decode(header).unwrap_or_default()
    }

    pub fn flushes_denormals(self, bits: u8) -> bool {
        self.flushing_sizes.has(bits)
    }

    pub fn rounds_toward_zero(self, bits: u8) -> bool {
        self.truncating_sizes.has(bits)
    }

    /// The flags that every instruction on floats of that size has without saying. Preserving any of signed zero,
    /// infinity and NaN counts as preserving all.
    pub fn demands(self, bits: u8) -> AluFlags {
        let all = AluFlags::PRESERVE_SIGNED_ZERO | AluFlags::PRESERVE_INF | AluFlags::PRESERVE_NAN;
        if self.preserving_sizes.has(bits) { all } else { AluFlags::empty() }
    }

    /// Also flushes denormal sources and results of this size to zero.
    pub(super) fn flushing_denormals(self, bits: u8) -> Self {
        Self { flushing_sizes: self.flushing_sizes | BitSizes::from_bits_truncate(bits), ..self }
    }

    /// Also rounds results of this size toward zero.
    pub(super) fn rounding_toward_zero(self, bits: u8) -> Self {
        Self { truncating_sizes: self.truncating_sizes | BitSizes::from_bits_truncate(bits), ..self }
    }

    pub(super) fn rounding(self, bits: u8) -> Rounding {
        if self.rounds_toward_zero(bits) { Rounding::TowardZero } else { Rounding::NearestEven }
    }

    /// The zero of the same sign in place of a denormal, if this size flushes.
    pub(super) fn flush(self, bits: u8, encoding: u64) -> u64 {
        let format = Format::of_size(bits);
        if self.flushes_denormals(bits) && format.is_tiny(encoding) { encoding & format.sign_bit() } else { encoding }
    }
}
