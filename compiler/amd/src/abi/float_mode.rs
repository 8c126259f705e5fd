//! The MODE register's float controls.

use nir_backend::Error;
use nir_ir::attribute::{self, BitSizes};

use crate::isa::{Field, Opcode, Trait, Type};
use crate::machine::{Hardware, Program, hardware};

/// The bits of a mode that are for 32-bit floats, and those that 16-bit and 64-bit floats share.
const SINGLE: u8 = 0b0011;
const HALF_AND_DOUBLE: u8 = 0b1100;

fn mode_bits(sizes: BitSizes) -> u8 {
    let single = if sizes.contains(BitSizes::F32) { SINGLE } else { 0 };
    single | if sizes.intersects(BitSizes::F16 | BitSizes::F64) { HALF_AND_DOUBLE } else { 0 }
}

/// The float modes, as `s_denorm_mode` and `s_round_mode` take them: two bits for 32-bit floats, then two for the rest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FloatMode {
    pub denormals: u8,
    pub rounding: u8,
    /// This is no mode of the hardware's: it only restricts the compiler.
    pub preserves_signed_zero: BitSizes,
}

impl FloatMode {
    /// RADV's: round to nearest, and flush only 32-bit denormals.
    pub(crate) const DEFAULT: Self =
        Self { denormals: HALF_AND_DOUBLE, rounding: 0, preserves_signed_zero: BitSizes::empty() };

    pub(crate) fn new(demands: attribute::FloatMode) -> Result<Self, Error> {
        let attribute::FloatMode {
            preserves_denormals,
            flushes_denormals,
            preserves_signed_zero,
            // Nothing after `prepare` loses these.
            preserves_infinity: _,
            preserves_nan: _,
            rounds_to_even,
            rounds_toward_zero,
        } = demands;
        let [preserved, flushed, nearest, truncated] =
            [preserves_denormals, flushes_denormals, rounds_to_even, rounds_toward_zero].map(mode_bits);
        if preserved & flushed != 0 || nearest & truncated != 0 {
            let reason = "the header asks for different float modes at 16 and 64 bits, and the target has one for both";
            return Err(Error::new(None, reason));
        }
        Ok(Self {
            denormals: Self::DEFAULT.denormals & !flushed | preserved,
            rounding: truncated,
            preserves_signed_zero,
        })
    }

    pub(crate) fn keeps_single_denormals(self) -> bool {
        self.denormals & SINGLE != 0
    }

    pub(crate) fn truncates_halves(self) -> bool {
        self.rounding & HALF_AND_DOUBLE != 0
    }

    pub(crate) fn truncating_halves(self) -> Self {
        Self { rounding: self.rounding | HALF_AND_DOUBLE, ..self }
    }

    /// The hardware ignores an output scale where denormals are kept, and the scale loses the sign of a zero.
    pub(crate) fn may_scale_outputs(self) -> bool {
        self == Self::DEFAULT
    }
}

/// Whether `program` packs halves toward zero, and has nothing else that their rounding mode could change.
pub(crate) fn only_truncates_halves(program: &Program) -> bool {
    let operations = || program.blocks.values().flat_map(|block| &block.instructions).filter_map(hardware);
    let may_round = |Hardware { opcode, modifiers, .. }| {
        let has_other_floats = opcode.results().iter().any(|result| matches!(result, Type::F16 | Type::F64));
        has_other_floats
            || opcode.sources().contains(&Type::F64)
            || opcode.has(Trait::Half)
            || modifiers.has(Field::D16)
    };
    operations().any(|it| it.opcode == Opcode::v_cvt_pkrtz_f16_f32) && !operations().any(may_round)
}
