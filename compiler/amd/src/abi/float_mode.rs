//! The MODE register's float controls.

use nir_eval::alu::FloatControls;
use nir_ir::Header;

/// The float modes, as `s_denorm_mode` and `s_round_mode` take them: two bits for 32-bit floats, then two for the rest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FloatMode {
    pub denormals: u8,
    pub rounding: u8,
}

impl FloatMode {
    /// RADV's: round to nearest, and flush only 32-bit denormals.
    pub(crate) const DEFAULT: Self = Self { denormals: 0b1100, rounding: 0 };

    pub(crate) fn new(header: &Header) -> Self {
        let flags = header.number("float_controls_execution_mode").unwrap_or(0);
        // Each control is three flags in a row, for 16, 32 and 64 bits.
        let fields =
            |first: u32| 3 * u8::from(flags >> first & 0b010 != 0) + 12 * u8::from(flags >> first & 0b101 != 0);
        let (preserved, flushed) = (fields(0), fields(3));
        let truncates = |bits| FloatControls::of(header).rounds_toward_zero(bits);
        let truncated = 3 * u8::from(truncates(32)) + 12 * u8::from(truncates(16) || truncates(64));
        Self { denormals: Self::DEFAULT.denormals & !flushed | preserved, rounding: truncated }
    }

    pub(crate) fn keeps_single_denormals(self) -> bool {
        self.denormals & 3 != 0
    }

    pub(crate) fn truncates_halves(self) -> bool {
        self.rounding & 12 != 0
    }
}
