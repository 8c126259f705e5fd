//! The G13 instruction set: what an instruction is, and its bits and text.
//!
//! One table, in [`opcodes`], lays out every instruction. The encoder, the decoder, the printer and the test of which
//! operands an instruction takes all read it. Registers and uniforms are counted in 16-bit halves throughout.

mod encoding;
mod explanation;
mod fields;
mod layout;
mod opcodes;
mod operands;
pub(crate) mod settings;
mod text;

use nir_backend::Modifiers;
use smallvec::SmallVec;

pub(crate) use encoding::{decode, encode};
pub use explanation::{Explanation, Register, explain};
pub(crate) use opcodes::Opcode;
pub(crate) use settings::Setting;

/// The size of a thread's register file.
pub(crate) const REGISTER_HALVES: usize = 256;
/// The size of the uniform file.
pub(crate) const UNIFORM_HALVES: usize = 512;
/// The threads of a SIMD group.
pub(crate) const LANES: usize = 32;
/// How many accesses may be in flight on one scoreboard slot.
pub(crate) const SLOT_CAPACITY: u8 = 8;
/// How far an integer sum can shift its last source.
pub(crate) const MOST_SUM_SHIFT: u8 = 4;
/// `r0l`. A thread runs while it is zero; otherwise it says how many levels out the thread resumes.
pub(crate) const NESTING_COUNTER: Span = Span { first: 0, halves: 1 };

/// Consecutive halves of the register file or the uniform file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub first: u16,
    pub halves: u16,
}

impl Span {
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.halves)
    }

    /// Element `index`, taking the span as a vector of elements of `halves` each.
    pub(crate) fn element(self, index: u16, halves: u16) -> Span {
        Span { first: self.first + index * halves, halves }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Absent,
    Register(Span),
    Uniform(Span),
    /// The bits of the field. In a float source they are a [`minifloat`].
    Immediate(u32),
}

/// An instruction less its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub opcode: Opcode,
    /// By source. Only the first three sources can have any.
    pub modifiers: [Modifiers; 3],
    settings: [u8; Setting::COUNT],
}

impl Operation {
    pub(crate) fn get(&self, setting: Setting) -> u8 {
        self.settings[setting as usize]
    }

    pub(crate) fn is(&self, setting: Setting) -> bool {
        self.get(setting) != 0
    }

    /// Whether it is a memory access that bypasses the caches.
    pub(crate) fn is_coherent(&self) -> bool {
        self.is(Setting::Caching) || self.is(Setting::CoherentTexel)
    }

    #[must_use]
    pub(crate) fn with(mut self, setting: Setting, value: impl Into<u8>) -> Self {
        self.settings[setting as usize] = value.into();
        self
    }

    pub(crate) fn bitwise(truth_table: u8) -> Self {
        Self::from(Opcode::Bitwise).with(Setting::TruthTable, truth_table)
    }

    /// A bit-field instruction on 1 to 32 bits.
    pub(crate) fn bit_field(opcode: Opcode, width: u8) -> Self {
        Self::from(opcode).with(Setting::FieldWidth, width % 32)
    }

    #[must_use]
    pub(crate) fn inverted(self) -> Self {
        self.with(Setting::Invert, !self.is(Setting::Invert))
    }

    /// Whether a thread's result depends on nothing but its operands and which thread it is.
    pub(crate) fn is_arithmetic(&self) -> bool {
        use settings::SpecialRegister::{self, ActiveLanes, ActiveLanesBelow, Coverage, IsNotHelper};
        let special = SpecialRegister::from_bits(self.get(Setting::SpecialRegister));
        self.opcode <= Opcode::Exp2 && !matches!(special, Some(ActiveLanes | ActiveLanesBelow | Coverage | IsNotHelper))
    }

    /// The size of the elements of a vector that goes to or comes from memory.
    pub(crate) fn element_halves(&self) -> u16 {
        1 + u16::from(self.is(Setting::Wide))
    }

    fn modifiers_of(&self, source: usize) -> Modifiers {
        self.modifiers.get(source).copied().unwrap_or_default()
    }
}

impl From<Opcode> for Operation {
    fn from(opcode: Opcode) -> Self {
        Operation { opcode, modifiers: Default::default(), settings: [0; Setting::COUNT] }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub operation: Operation,
    pub result: Operand,
    pub sources: SmallVec<[Operand; 6]>,
    /// What steers the register cache, with two bits for each field. It has no effect on results, and we ask for nothing.
    cache_hints: u64,
}

impl Instruction {
    pub(crate) fn new(operation: impl Into<Operation>, result: Operand, sources: &[Operand]) -> Self {
        Instruction { operation: operation.into(), result, sources: sources.into(), cache_hints: 0 }
    }

    /// Every register that it names, to read or to write.
    pub(crate) fn registers(&self) -> impl Iterator<Item = Span> {
        self.sources.iter().chain([&self.result]).filter_map(|operand| match operand {
            Operand::Register(span) => Some(*span),
            _ => None,
        })
    }
}

/// The value of an 8-bit float immediate: a sign, 3 bits of exponent and 4 of fraction.
pub(crate) fn minifloat(bits: u8) -> f32 {
    let (exponent, fraction) = (bits >> 4 & 7, u16::from(bits & 15));
    let sixty_fourths = if exponent == 0 { fraction } else { (16 + fraction) << (exponent - 1) };
    let magnitude = f32::from(sixty_fourths) / 64.0;
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}
