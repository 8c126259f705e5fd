//! The formats of instructions and the types of their operands.

/// The encoding family of an opcode, by AMD's first name for it. A vector ALU opcode has its shortest one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// RDNA2's interpolation, which reads the data share itself.
    Vintrp,
    /// Later, one format loads an attribute and another interpolates it in registers.
    Ldsdir,
    Vinterp,
    Ds,
    Mubuf,
    Mtbuf,
    Global,
    Scratch,
    Mimg,
    Exp,
    /// Only an encoding: two vector ALU instructions in one.
    Vopd,
    /// Only an encoding: RDNA4's for the image instructions that sample.
    Vsample,
    /// Only an encoding, whose opcodes Mesa does not use.
    Flat,
}

impl Format {
    pub(crate) fn is_scalar_alu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk)
    }

    pub(super) fn is_short(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }

    pub(crate) fn is_vector_alu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Vinterp)
    }

    pub(crate) fn is_vector_memory(self) -> bool {
        matches!(self, Self::Mubuf | Self::Mtbuf | Self::Global | Self::Scratch | Self::Mimg)
    }
}

/// How an instruction reads a source or writes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    U8,
    I8,
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    B96,
    B128,
    B256,
    B320,
    B512,
    /// A bit for each lane of the wave.
    Mask,
    /// As many registers as the addressing mode needs.
    Address,
    /// A register for each enabled channel.
    Texel,
    /// A 16 by 16 matrix over the whole wave, by its place in a product and the width of its elements.
    Factors8,
    Factors16,
    Sums16,
    Sums32,
    /// The format has room for an operand that this opcode does not take.
    Absent,
}

impl Type {
    /// The width, or 0 if it depends on more than the opcode.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U32 | Self::I32 | Self::F32 => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
            Self::B96 => 96,
            Self::B128 => 128,
            Self::B256 => 256,
            Self::B320 => 320,
            Self::B512 => 512,
            _ => 0,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}
