//! What the instruction table says about an opcode.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Format, Generation, Opcode, Type};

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
    /// Adds a pair of 16-bit floats.
    AddHalves,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    /// Adds only if the low words are equal, which puts workgroups in order.
    OrderedAdd,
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
    /// The given vector opcode, once for the whole wave.
    Scalar(Opcode),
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

/// A further fact about an opcode. It may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    /// Converts between a buffer's format and the registers.
    Formatted,
    /// Each value takes half a register, and a load keeps the other half.
    Half,
    /// That half is the high one.
    High,
    /// Takes a sampler.
    Samples,
    /// Gives one channel of four texels or samples.
    Gathers,
    // What an image's address holds besides the coordinates.
    Offset,
    Bias,
    Compares,
    Gradients,
    HalfGradients,
    Lod,
    LodClamp,
    /// Samples the first level.
    LodZero,
    /// Moves a texel's bits as they are.
    Unconverted,
    /// Intersects rays with a node of a bounding volume hierarchy.
    Rays,
    /// Runs on a unit of its own, beside the rest of the vector ALU.
    Transcendental,
    /// Moves values between rows or within them, by selectors.
    PermutesLanes,
    /// A vector opcode that writes a scalar register.
    ScalarResult,
    /// The second source is always the literal.
    LiteralFactor,
    /// The third source is always the literal.
    LiteralAddend,
    /// Each source may be a 32-bit float or either half of a register.
    Mixed,
    /// Reads its result register.
    Updates,
    /// Works on a stack in the data share, and moves the address in its first source.
    Pushes,
    ReadsScc,
    ReadsVcc,
    ReadsM0,
}

pub(super) struct Info {
    pub name: &'static str,
    pub format: Format,
    /// By generation: the code or -1, and the mnemonic if it changes there.
    pub codes: [(i16, &'static str); 3],
    pub results: &'static [Type],
    pub sources: &'static [Type],
    pub role: Role,
    pub traits: u32,
}

macro_rules! opcodes {
    (@role) => { Role::Plain };
    (@role $role:expr) => { $role };
    ($(
        $name:ident = $format:ident [$($code:literal $($spelling:ident)?),*] [$($result:ident)*] [$($source:ident)*]
        $($role:expr)? $(, $($trait:ident)+)?;
    )*) => {
        /// An instruction, by its mnemonic on the first generation that has it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Opcode { $($name),* }
        use Opcode::*;

        pub(super) static OPCODES: &[Opcode] = &[$($name),*];
        pub(super) static INFO: &[Info] = &[$(Info {
            name: stringify!($name),
            format: Format::$format,
            codes: [$(($code, stringify!($($spelling)?))),*],
            results: &[$($result),*],
            sources: &[$($source),*],
            role: opcodes!(@role $($role)?),
            traits: 0 $($(| 1 << Trait::$trait as u32)+)?,
        }),*];
    };
}
pub(super) use opcodes;

/// The opcodes of every generation.
fn index_by<Key: Eq + std::hash::Hash>(key: fn(Opcode) -> Key) -> FxHashMap<Key, Opcode> {
    super::table::OPCODES.iter().map(|&opcode| (key(opcode), opcode)).collect()
}

impl Opcode {
    pub(super) fn all(generation: Generation) -> impl Iterator<Item = Self> {
        super::table::OPCODES.iter().copied().filter(move |opcode| opcode.exists_on(generation))
    }

    pub(crate) fn exists_on(self, generation: Generation) -> bool {
        self.code(generation).is_some()
    }

    fn info(self) -> &'static Info {
        &super::table::INFO[self as usize]
    }

    pub(crate) fn spelling(self, generation: Generation) -> &'static str {
        let changes = self.info().codes[..=generation as usize].iter().map(|&(_, spelling)| spelling);
        changes.rev().find(|spelling| !spelling.is_empty()).unwrap_or(self.name())
    }

    pub(crate) fn has(self, fact: Trait) -> bool {
        self.info().traits >> fact as u32 & 1 != 0
    }

    pub(crate) fn name(self) -> &'static str {
        self.info().name
    }

    pub(crate) fn format(self) -> Format {
        self.info().format
    }

    pub(super) fn code(self, generation: Generation) -> Option<u16> {
        self.info().codes[generation as usize].0.try_into().ok()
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

    /// The access to 1 to 4 converted channels of 16 or 32 bits, among those whose mnemonics start with `prefix`.
    pub(crate) fn formatted(prefix: &str, channels: u8, bits: u8) -> Self {
        let (size, channels) = (if bits == 16 { "_d16" } else { "" }, &"xyzw"[..channels.clamp(1, 4).into()]);
        Self::named(&format!("{prefix}_format{size}_{channels}")).expect("the table has each of these")
    }

    /// The comparison of two values of type `compared` that accepts `outcomes`.
    pub(crate) fn comparison(format: Format, compared: Type, outcomes: u8) -> Option<Self> {
        type Key = (Format, Option<Type>, Role);
        static BY_ROLE: LazyLock<FxHashMap<Key, Opcode>> =
            LazyLock::new(|| index_by(|opcode| (opcode.format(), opcode.sources().first().copied(), opcode.role())));
        BY_ROLE.get(&(format, Some(compared), Role::Compare(outcomes))).copied()
    }

    /// The opcode that does this vector one's work once for the whole wave.
    pub(crate) fn scalar_twin(self) -> Option<Self> {
        static BY_ROLE: LazyLock<FxHashMap<(Role, bool), Opcode>> =
            LazyLock::new(|| index_by(|opcode| (opcode.role(), opcode.has(Trait::High))));
        BY_ROLE.get(&(Role::Scalar(self), false)).copied()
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

    /// Whether the result register is also the addend.
    pub(crate) fn accumulates(self) -> bool {
        match self.role() {
            Role::Packed(inner) | Role::Scalar(inner) => inner.accumulates(),
            role => role == Role::Accumulates,
        }
    }

    /// The channels that a formatted buffer access moves, which the low bits of its code count.
    pub(crate) fn channels(self) -> u8 {
        if self.has(Trait::High) { 1 } else { self.code(Generation::Rdna2).map_or(1, |code| code as u8 % 4 + 1) }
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
