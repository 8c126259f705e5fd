//! The header's `float_controls_execution_mode`, whose flags have moved three times.

bitflags::bitflags! {
    /// A set of float sizes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct BitSizes: u8 {
        const F16 = 16;
        const F32 = 32;
        const F64 = 64;
    }
}

impl BitSizes {
    pub fn has(self, bits: u8) -> bool {
        self.bits() & bits != 0
    }
}

/// For which float sizes the shader demands each behaviour. Where it demands none, the driver chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub preserves_denormals: BitSizes,
    pub flushes_denormals: BitSizes,
    pub preserves_signed_zero: BitSizes,
    pub preserves_infinity: BitSizes,
    pub preserves_nan: BitSizes,
    pub rounds_to_even: BitSizes,
    pub rounds_toward_zero: BitSizes,
}

/// The order of the controls, by the first release that has it. Each control is three bits, for 16, 32 and 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Before23_3,
    Since23_3,
    Since24_1,
    /// Each instruction says for itself what it preserves.
    Since26_0,
}

impl FloatMode {
    /// `None` if the bits make no sense in that layout.
    pub(crate) fn decode(bits: u64, layout: Layout) -> Option<Self> {
        let mut rest = bits;
        let mut next = || {
            let sizes = BitSizes::from_bits_truncate((rest & 0b111) as u8 * BitSizes::F16.bits());
            rest >>= 3;
            sizes
        };
        let none = BitSizes::empty();
        let ([preserves_denormals, flushes_denormals], special_values) = match layout {
            Layout::Before23_3 => ([next(), next()], [next(); 3]),
            Layout::Since23_3 => ([next(), next()], [next(), next(), next()]),
            Layout::Since24_1 => {
                let special_values = [next(), next(), next()];
                ([next(), next()], special_values)
            }
            Layout::Since26_0 => ([next(), next()], [none; 3]),
        };
        let [preserves_signed_zero, preserves_infinity, preserves_nan] = special_values;
        let (rounds_to_even, rounds_toward_zero) = (next(), next());
        let is_contradictory =
            preserves_denormals.intersects(flushes_denormals) || rounds_to_even.intersects(rounds_toward_zero);
        (rest == 0 && !is_contradictory).then_some(Self {
            preserves_denormals,
            flushes_denormals,
            preserves_signed_zero,
            preserves_infinity,
            preserves_nan,
            rounds_to_even,
            rounds_toward_zero,
        })
    }
}
