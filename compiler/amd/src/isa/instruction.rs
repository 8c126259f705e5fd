//! One machine instruction on real registers.

use smallvec::SmallVec;

use super::frame::Words;
use super::{Field, Format, Generation, Modifiers, NULL, Opcode, Operand, Role, Trait, Type};

/// How many lanes run an instruction together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wave {
    W32,
    W64,
}

impl Wave {
    pub(crate) fn lanes(self) -> u32 {
        self.pick(32, 64)
    }

    /// The scalar registers of a lane mask.
    pub(crate) fn mask_size(self) -> u8 {
        self.pick(1, 2)
    }

    pub(crate) fn pick<T>(self, wave32: T, wave64: T) -> T {
        if self == Self::W32 { wave32 } else { wave64 }
    }
}

/// Operands come in the order of the opcode's signature, with those that the encoding implies (`vcc`) spelled out.
/// SCC and exec are not operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub generation: Generation,
    pub opcode: Opcode,
    pub results: [Operand; 2],
    pub sources: SmallVec<[Operand; 4]>,
    pub modifiers: Modifiers,
    /// The second half of a dual instruction. Both halves read before either writes.
    pub partner: Option<Box<Instruction>>,
    /// What an assembler left in slots that the hardware does not read.
    pub(super) filler: Words,
}

impl Instruction {
    /// The index of an image instruction's first address among its sources.
    pub(crate) const IMAGE_ADDRESS: usize = 3;

    pub(crate) fn new(opcode: Opcode, results: &[Operand], sources: &[Operand]) -> Self {
        let results = [0, 1].map(|index| results.get(index).copied().unwrap_or_default());
        Self {
            generation: Generation::Rdna2,
            opcode,
            results,
            sources: sources.into(),
            modifiers: Modifiers::default(),
            partner: None,
            filler: Words::default(),
        }
    }

    pub(crate) fn on(self, generation: Generation) -> Self {
        Self { generation, ..self }
    }

    /// The instruction itself and its partner, if it has one.
    pub(crate) fn halves(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(self.partner.as_deref())
    }

    pub(crate) fn with(self, modifiers: Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    pub(crate) fn source(&self, index: usize) -> Operand {
        self.sources.get(index).copied().unwrap_or_default()
    }

    /// Whether the result that the signature names is written: an atomic's is optional.
    fn has_result(&self) -> bool {
        let optional = matches!(self.opcode.role(), Role::Atomic(_)) && self.opcode.format() != Format::Ds;
        !optional || self.modifiers.has(Field::Glc)
    }

    /// How many registers an operand of this type covers.
    pub(crate) fn size_of(&self, operand: Type, wave: Wave) -> u8 {
        let modifiers = &self.modifiers;
        let has_scalar_base = self.source(1).code() < NULL.into();
        // RDNA3 repeats the factors in every row of 16 lanes, and gives each sum a whole register.
        let spreads_matrices = self.generation == Generation::Rdna4;
        let matrix = |bits: u8| bits / wave.pick(4, 8);
        match (operand, self.opcode.format()) {
            (Type::Mask, _) => wave.mask_size(),
            (Type::Address, Format::Mubuf | Format::Mtbuf) => modifiers[Field::Offen] + modifiers[Field::Idxen],
            (Type::Address, Format::Global) => 2 - u8::from(has_scalar_base),
            (Type::Address, _) if self.generation > Generation::Rdna2 => modifiers[Field::Offen],
            (Type::Address, _) => u8::from(self.source(1).code() == NULL.into()),
            (Type::B256, Format::Mimg) if modifiers.has(Field::R128) => 4,
            (Type::Texel, _) => {
                let gathers = self.opcode.has(Trait::Gathers);
                let channels = if gathers { 4 } else { modifiers[Field::Channels].count_ones().max(1) as u8 };
                channels.div_ceil(1 + modifiers[Field::D16]) + (modifiers[Field::Tfe] | modifiers[Field::Lwe])
            }
            (Type::Factors8, _) => [4, matrix(8)][usize::from(spreads_matrices)],
            (Type::Factors16, _) => [8, matrix(16)][usize::from(spreads_matrices)],
            (Type::Sums16, _) if spreads_matrices => matrix(16),
            (Type::Sums16 | Type::Sums32, _) => matrix(32),
            _ => operand.bits().div_ceil(32) as u8,
        }
    }

    pub(super) fn result_size(&self, index: usize, wave: Wave) -> u8 {
        let reports_residency = self.modifiers.has(Field::Tfe) && self.opcode.format() != Format::Mimg;
        match self.opcode.results().get(index) {
            Some(&result) if self.has_result() => self.size_of(result, wave) + u8::from(reports_residency),
            _ => 0,
        }
    }
}
