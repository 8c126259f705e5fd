//! What the instruction table says about an opcode.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Opcode;

/// The encoding family of an opcode, by AMD's name. A vector ALU opcode has its shortest one.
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
    Vintrp,
    Ds,
    Mubuf,
    Global,
    Scratch,
    Mimg,
    Exp,
}

impl Format {
    pub(crate) fn is_scalar_alu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk)
    }

    pub(crate) fn is_vector_alu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p)
    }

    pub(crate) fn is_vector_memory(self) -> bool {
        matches!(self, Self::Mubuf | Self::Global | Self::Scratch | Self::Mimg)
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
    B512,
    /// A bit for each lane of the wave.
    Mask,
    /// As many registers as the addressing mode needs.
    Address,
    /// A register for each enabled channel.
    Texel,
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
            Self::B512 => 512,
            Self::Mask | Self::Address | Self::Texel | Self::Absent => 0,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

/// The outcomes that a comparison accepts, as bits.
pub(crate) const LT: u8 = 1;
pub(crate) const EQ: u8 = 2;
pub(crate) const GT: u8 = 4;
pub(crate) const NAN: u8 = 8;

/// What an atomic stores, given the old value. The data's type tells signed from unsigned and float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atomic {
    Swap,
    CompareSwap,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
}

/// What sets an opcode apart from a plain function of its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Plain,
    /// The first two sources may trade places.
    Commutes,
    /// The result register is also the addend.
    Accumulates,
    /// The given opcode, on both halves of a register.
    Packed(Opcode),
    Compare(u8),
    SetsScc,
    /// Sets exec, and SCC to whether any lane is left.
    SetsExec,
    Load,
    Store,
    Atomic(Atomic),
    Branch,
    /// Acts on the wave or on other hardware.
    Control,
}

pub(super) struct Info {
    pub name: &'static str,
    pub format: Format,
    pub code: u16,
    pub results: &'static [Type],
    pub sources: &'static [Type],
    pub role: Role,
}

macro_rules! opcodes {
    (@role) => { Role::Plain };
    (@role $role:expr) => { $role };
    ($($name:ident = $format:ident $code:literal [$($result:ident)*] [$($source:ident)*] $($role:expr)?;)*) => {
        /// An RDNA2 instruction, by its mnemonic.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Opcode { $($name),* }
        use Opcode::*;

        pub(super) static OPCODES: &[Opcode] = &[$($name),*];
        pub(super) static INFO: &[Info] = &[$(Info {
            name: stringify!($name),
            format: Format::$format,
            code: $code,
            results: &[$($result),*],
            sources: &[$($source),*],
            role: opcodes!(@role $($role)?),
        }),*];
    };
}
pub(super) use opcodes;

fn index_by<Key: Eq + std::hash::Hash>(key: fn(Opcode) -> Key) -> FxHashMap<Key, Opcode> {
    super::table::OPCODES.iter().map(|&opcode| (key(opcode), opcode)).collect()
}

impl Opcode {
    fn info(self) -> &'static Info {
        &super::table::INFO[self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        self.info().name
    }

    pub(crate) fn format(self) -> Format {
        self.info().format
    }

    pub(super) fn code(self) -> u16 {
        self.info().code
    }

    pub(crate) fn results(self) -> &'static [Type] {
        self.info().results
    }

    pub(crate) fn sources(self) -> &'static [Type] {
        self.info().sources
    }

    pub(crate) fn role(self) -> Role {
        self.info().role
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Opcode>> = LazyLock::new(|| index_by(Opcode::name));
        BY_NAME.get(name).copied()
    }

    pub(super) fn with_code(format: Format, code: u16) -> Option<Self> {
        static BY_CODE: LazyLock<FxHashMap<(Format, u16), Opcode>> =
            LazyLock::new(|| index_by(|opcode| (opcode.format(), opcode.code())));
        BY_CODE.get(&(format, code)).copied()
    }

    /// The comparison of two values of type `compared` that accepts `outcomes`.
    pub(crate) fn comparison(format: Format, compared: Type, outcomes: u8) -> Option<Self> {
        type Key = (Format, Option<Type>, Role);
        static BY_ROLE: LazyLock<FxHashMap<Key, Opcode>> =
            LazyLock::new(|| index_by(|opcode| (opcode.format(), opcode.sources().first().copied(), opcode.role())));
        BY_ROLE.get(&(format, Some(compared), Role::Compare(outcomes))).copied()
    }

    /// The vector ALU opcode that gives the same result with its first two sources exchanged.
    pub(crate) fn commuted(self) -> Option<Self> {
        use Opcode::*;
        const REVERSED: [(Opcode, Opcode); 4] = [
            (v_sub_f32, v_subrev_f32),
            (v_sub_f16, v_subrev_f16),
            (v_sub_nc_u32, v_subrev_nc_u32),
            (v_sub_co_ci_u32, v_subrev_co_ci_u32),
        ];
        match self.role() {
            Role::Commutes | Role::Accumulates => Some(self),
            Role::Compare(outcomes) => {
                let mirrored = outcomes & (EQ | NAN) | (outcomes & LT) << 2 | (outcomes & GT) >> 2;
                Self::comparison(self.format(), self.sources()[0], mirrored)
            }
            _ => REVERSED.iter().find_map(|&(a, b)| (self == a).then_some(b).or((self == b).then_some(a))),
        }
    }

    /// The comparison that is true exactly where this one is false.
    pub(crate) fn inverted(self) -> Option<Self> {
        let Role::Compare(outcomes) = self.role() else { return None };
        let compared = self.sources()[0];
        let all = LT | EQ | GT | if compared.is_float() { NAN } else { 0 };
        Self::comparison(self.format(), compared, outcomes ^ all)
    }

    pub(crate) fn sets_scc(self) -> bool {
        self.format().is_scalar_alu() && matches!(self.role(), Role::SetsScc | Role::SetsExec | Role::Compare(_))
    }

    /// Whether a data share access has two addresses, and if so the bytes that each unit of an offset counts.
    pub(crate) fn pair_stride(self) -> Option<u32> {
        use Opcode::*;
        match self {
            ds_read2_b32 | ds_write2_b32 => Some(4),
            ds_read2_b64 | ds_write2_b64 => Some(8),
            ds_read2st64_b32 | ds_write2st64_b32 => Some(4 * 64),
            ds_read2st64_b64 | ds_write2st64_b64 => Some(8 * 64),
            _ => None,
        }
    }
}
