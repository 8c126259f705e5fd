//! One machine instruction on real registers.

use smallvec::SmallVec;

use super::{Field, Format, Modifiers, NULL, Opcode, Operand, Role, Type};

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
    pub opcode: Opcode,
    pub results: [Operand; 2],
    pub sources: SmallVec<[Operand; 4]>,
    pub modifiers: Modifiers,
}

impl Instruction {
    /// The index of an image instruction's first address among its sources.
    pub(crate) const IMAGE_ADDRESS: usize = 3;

    pub(crate) fn new(opcode: Opcode, results: &[Operand], sources: &[Operand]) -> Self {
        let results = [0, 1].map(|index| results.get(index).copied().unwrap_or_default());
        Self { opcode, results, sources: sources.into(), modifiers: Modifiers::default() }
    }

    pub(crate) fn with(self, modifiers: Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    pub(crate) fn source(&self, index: usize) -> Operand {
        self.sources.get(index).copied().unwrap_or_default()
    }

    /// Whether the result that the signature names is written: an atomic's is optional.
    pub(super) fn has_result(&self) -> bool {
        let optional = matches!(self.opcode.role(), Role::Atomic(_)) && self.opcode.format() != Format::Ds;
        !optional || self.modifiers.has(Field::Glc)
    }

    /// How many registers an operand of this type covers.
    pub(super) fn size_of(&self, operand: Type, wave: Wave) -> u8 {
        let modifiers = &self.modifiers;
        let scalar_base = self.source(1).code() < NULL.into();
        match (operand, self.opcode.format()) {
            (Type::Mask, _) => wave.mask_size(),
            (Type::Address, Format::Mubuf) => modifiers[Field::Offen] + modifiers[Field::Idxen],
            (Type::Address, Format::Global) => 2 - u8::from(scalar_base),
            (Type::Address, _) => u8::from(self.source(1).code() == NULL.into()),
            (Type::Texel, _) => {
                let gathers = self.opcode.name().starts_with("image_gather4");
                let channels = if gathers { 4 } else { modifiers[Field::Channels].count_ones() as u8 };
                channels.div_ceil(1 + modifiers[Field::D16]) + modifiers[Field::Tfe]
            }
            _ => operand.bits().div_ceil(32) as u8,
        }
    }
}
