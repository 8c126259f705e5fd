//! What a shader's header says about its float arithmetic.

use nir_ir::{AluFlags, Header};

use super::format::Format;
use super::rounding::Rounding;

/// How a shader treats floats of each size. By default it keeps denormals, rounds to nearest even, and doesn't care
/// about signed zeros, infinities and NaNs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    // Each is a sum of bit sizes. They are powers of two, so that is a set.
    flushing_sizes: u8,
    truncating_sizes: u8,
    preserving_sizes: u8,
}

impl FloatControls {
    /// Reads `float_controls_execution_mode`, whose flags have moved twice. The rest of the header tells where to.
    pub fn of(header: &Header) -> Self {
        const KEY: &str = "float_controls_execution_mode";
        let mode = header.number(KEY).unwrap_or(0);
        // Each control is three flags in a row, for 16, 32 and 64 bits.
        let sizes = |first_flag: u32| (mode >> first_flag & 0b111) as u8 * 16;
        let (preserving_sizes, truncating_sizes) = if header.get("min_subgroup_size").is_some() && mode < 1 << 12 {
            // Mesa 26 leaves preserving to each instruction.
            (0, sizes(9))
        } else if header.get(KEY).is_some_and(|written| written.len() == "0x0000".len()) {
            // Before 23.3 there were only 16 flags.
            (sizes(6), sizes(12))
        } else {
            (sizes(6) | sizes(9) | sizes(12), sizes(18))
        };
        Self { flushing_sizes: sizes(3), truncating_sizes, preserving_sizes }
    }

    pub fn flushes_denormals(self, bits: u8) -> bool {
        self.flushing_sizes & bits != 0
    }

    pub fn rounds_toward_zero(self, bits: u8) -> bool {
        self.truncating_sizes & bits != 0
    }

    /// The flags that every instruction on floats of that size has without saying. Preserving any of signed zero,
    /// infinity and NaN counts as preserving all.
    pub fn demands(self, bits: u8) -> AluFlags {
        let all = AluFlags::PRESERVE_SIGNED_ZERO | AluFlags::PRESERVE_INF | AluFlags::PRESERVE_NAN;
        if self.preserving_sizes & bits != 0 { all } else { AluFlags::empty() }
    }

    /// Also flushes denormal sources and results of this size to zero.
    pub(super) fn flushing_denormals(self, bits: u8) -> Self {
        Self { flushing_sizes: self.flushing_sizes | bits, ..self }
    }

    /// Also rounds results of this size toward zero.
    pub(super) fn rounding_toward_zero(self, bits: u8) -> Self {
        Self { truncating_sizes: self.truncating_sizes | bits, ..self }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_has_its_own_flags() {
        let read = |header: &str| {
            let source = nir_ir::Source::parse(&format!("shader: MESA_SHADER_COMPUTE\n{header}\nimpl main {{\n}}\n"));
            let controls = FloatControls::of(&source.unwrap().shader().header);
            (controls.truncating_sizes, controls.preserving_sizes)
        };
        assert_eq!(read("float_controls_execution_mode: 0x2040"), (32, 16));
        assert_eq!(read("float_controls_execution_mode: 0x00080200"), (32, 16));
        assert_eq!(read("float_controls_execution_mode: 0x00081240\nmin_subgroup_size: 64"), (32, 16));
        assert_eq!(read("float_controls_execution_mode: 0x00000440\nmin_subgroup_size: 64"), (32, 0));
    }
}
