//! What an instruction does, apart from its sources and its place.

use std::fmt;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::attribute::{Access, AttributeError, TexAttributes, TexFlags};
use crate::ops::{AluInfo, AluOp, AluSignature, AluType, Derivative, Intrinsic, IntrinsicInfo, Lanes, TexOp, Vendor};
use crate::{AluFlags, Block, Func, Indices, Modes, Type, Var};

/// An instruction of a [`Body`](crate::Body). It keeps this id through every edit, and ids are never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instr(u32);
entity_impl!(Instr, "instr");

/// An instruction defines at most one value, so the value goes by the instruction's id.
pub type Value = Instr;

/// The size of a value. A zero means that the text doesn't say, as for the inputs of a fragment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub bits: u8,
    pub components: u8,
}

impl Shape {
    pub const UNKNOWN: Self = Self::new(0, 0);
    pub const BOOL: Self = Self::scalar(1);

    pub const fn new(bits: u8, components: u8) -> Self {
        Self { bits, components }
    }

    pub const fn scalar(bits: u8) -> Self {
        Self::new(bits, 1)
    }

    pub fn is_known(self) -> bool {
        self.bits != 0 && self.components != 0
    }

    /// This size, with what it leaves unknown taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        let either = |known, other| if known == 0 { other } else { known };
        Self::new(either(self.bits, other.bits), either(self.components, other.components))
    }

    /// The bits that one component can have set.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64u32.saturating_sub(self.bits.into())).unwrap_or(0)
    }

    /// One component as a signed number.
    pub fn signed(self, component: u64) -> i64 {
        let unused = 64 - u32::from(self.bits.clamp(1, 64));
        (component << unused) as i64 >> unused
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.bits),
            components => write!(f, "{}x{components}", self.bits),
        }
    }
}

/// The editable facts of an instruction: `body[instr]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstrData {
    pub op: Op,
    /// The size of the result, if there is one.
    pub def: Option<Shape>,
    /// The `5` of `%5`. The printer numbers the values that have none.
    pub number: Option<u32>,
    /// The `div` or `con` mark. Analyses don't depend on it being there.
    pub divergent: Option<bool>,
    /// The line of the shader that this was read from or stands for, counting from 0.
    pub line: Option<u32>,
}

impl InstrData {
    pub(crate) fn new(op: Op, def: Option<Shape>) -> Self {
        Self { op, def, number: None, divergent: None, line: None }
    }
}

/// The components of a constant, zero-extended.
pub type Constant = SmallVec<[u64; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Each source has a swizzle.
    Alu(AluOp, AluFlags),
    Const(Constant),
    Undef,
    Intrinsic(Intrinsic, Indices),
    /// Each source has a [`TexSource`](crate::ops::TexSource) role.
    Tex(Box<Tex>),
    Deref(Box<Deref>),
    /// Each source has a predecessor.
    Phi,
    /// The sources are the arguments, after the function pointer if the call is indirect.
    Call {
        callee: Func,
        indirect: bool,
    },
    Jump(Jump),
    /// Holds the condition of the `if` that follows its block, and is the block's last instruction.
    If,
    /// An opcode that the tables lack, or a line that couldn't be read. It may do anything, unless it is
    /// [imported](Op::imported).
    Opaque(Box<Opaque>),
    /// Where a fragment leaves text out: `...`, or a brace whose partner was cut off. It may do anything, control
    /// flow included, so it ends its block and no edge leads on from it.
    Gap,
    /// A value that is used but not defined. It is in no block, and dominates everything.
    Input,
}

impl Op {
    /// The opcode as Mesa prints it, without `@`.
    pub fn name(&self) -> &str {
        match self {
            Op::Alu(op, _) => op.name(),
            Op::Const(_) => "load_const",
            Op::Undef => "undefined",
            Op::Intrinsic(intrinsic, _) => intrinsic.name(),
            Op::Tex(tex) => tex.op.name(),
            Op::Deref(deref) => deref.kind.name(),
            Op::Phi => "phi",
            Op::Call { .. } => "call",
            Op::Jump(jump) => jump.name(),
            Op::If => "if",
            Op::Opaque(opaque) => &opaque.name,
            Op::Gap => "...",
            Op::Input => "input",
        }
    }

    /// The opcode as a line has it, with an intrinsic's `@`.
    pub fn written_name(&self) -> String {
        let is_intrinsic = self.intrinsic().is_some() || matches!(self.imported(), Some(Imported::Intrinsic(..)));
        format!("{}{}", if is_intrinsic { "@" } else { "" }, self.name())
    }

    pub fn alu(&self) -> Option<AluOp> {
        if let Op::Alu(op, _) = self { Some(*op) } else { None }
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Op::Intrinsic(intrinsic, _) = self { Some(*intrinsic) } else { None }
    }

    pub fn indices(&self) -> Option<&Indices> {
        if let Op::Intrinsic(_, indices) = self { Some(indices) } else { None }
    }

    /// What a checkout says of an opaque instruction.
    pub fn imported(&self) -> Option<&Imported> {
        if let Op::Opaque(opaque) = self { opaque.imported.as_ref() } else { None }
    }

    /// Empty unless it is an ALU opcode, built in or imported.
    pub fn alu_signatures(&self) -> &'static [AluSignature] {
        match (self, self.imported()) {
            (Op::Alu(op, _), _) => op.signatures(),
            (_, Some(Imported::Alu(info, _))) => info.signatures,
            _ => &[],
        }
    }

    /// The flags of an ALU instruction, built in or imported.
    pub fn alu_flags(&self) -> Option<AluFlags> {
        match (self, self.imported()) {
            (Op::Alu(_, flags), _) | (_, Some(Imported::Alu(_, flags))) => Some(*flags),
            _ => None,
        }
    }

    pub fn alu_flags_mut(&mut self) -> Option<&mut AluFlags> {
        match self {
            Op::Alu(_, flags) => Some(flags),
            Op::Opaque(opaque) => match &mut opaque.imported {
                Some(Imported::Alu(_, flags)) => Some(flags),
                _ => None,
            },
            _ => None,
        }
    }

    /// The indices of an intrinsic, built in or imported.
    pub fn any_indices(&self) -> Option<&Indices> {
        if let Some(Imported::Intrinsic(_, indices)) = self.imported() { Some(indices) } else { self.indices() }
    }

    pub fn deref(&self) -> Option<&Deref> {
        if let Op::Deref(deref) = self { Some(deref) } else { None }
    }

    /// Whose drivers alone have the opcode.
    pub fn vendor(&self) -> Option<Vendor> {
        match self {
            Op::Alu(op, _) => op.vendor(),
            Op::Intrinsic(intrinsic, _) => intrinsic.vendor(),
            Op::Tex(tex) => tex.op.vendor(),
            _ => None,
        }
    }

    /// Before 24.3 a derivative is an ALU opcode, and since then an intrinsic.
    pub fn derivative(&self) -> Option<Derivative> {
        match self {
            Op::Alu(op, _) => op.derivative(),
            Op::Intrinsic(intrinsic, _) => intrinsic.derivative(),
            _ => None,
        }
    }

    /// Which other invocations the result may depend on.
    pub fn lanes(&self) -> Lanes {
        match self {
            Op::Alu(op, _) if op.is_derivative() => Lanes::Quad,
            Op::Intrinsic(intrinsic, _) => intrinsic.lanes(),
            Op::Tex(tex) => match tex.decode() {
                Ok(attributes) if !attributes.flags.contains(TexFlags::IMPLICIT_LOD) => tex.op.lanes(),
                _ => Lanes::Quad,
            },
            _ if self.imported().is_some_and(Imported::is_function_of_sources) => Lanes::Own,
            Op::Call { .. } | Op::Opaque(_) | Op::Gap => Lanes::Active,
            _ => Lanes::Own,
        }
    }

    pub fn is_phi(&self) -> bool {
        matches!(self, Op::Phi)
    }

    /// Whether the text hides what the value is.
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Op::Input)
            || matches!(self, Op::Opaque(opaque) if opaque.name.is_empty() || opaque.name == "load_const")
    }

    /// Whether it stands for a line that could not be read.
    pub(crate) fn is_unread(&self) -> bool {
        matches!(self, Op::Opaque(opaque) if opaque.name.is_empty())
    }

    /// Whether it belongs at the very end of a block.
    pub fn ends_block(&self) -> bool {
        matches!(self, Op::Jump(_) | Op::If | Op::Gap)
    }

    /// Whether it can go when nothing uses its result. Stores, barriers, atomics and volatile loads cannot.
    pub fn can_eliminate(&self) -> bool {
        match self {
            Op::Alu(..) | Op::Const(_) | Op::Undef | Op::Tex(_) | Op::Deref(_) | Op::Phi => true,
            Op::Intrinsic(intrinsic, indices) => {
                let info = indices.info_of(*intrinsic);
                info.map_or_else(|| intrinsic.can_eliminate(), IntrinsicInfo::can_eliminate)
                    && !indices.may_be_volatile()
            }
            Op::Opaque(_) => self.imported().is_some_and(Imported::can_eliminate),
            Op::Call { .. } | Op::Jump(_) | Op::If | Op::Gap | Op::Input => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::disallowed_fields)]
pub struct Tex {
    pub op: TexOp,
    pub result: AluType,
    /// What follows the sources, as written: `0 (texture)`, `2D`, `sparse`. Only for printing: see [`Tex::decode`].
    pub attributes: Vec<SmolStr>,
}

// The spelling is a public field that callers may set, so a decoded copy beside it could be stale.
#[allow(clippy::disallowed_fields)]
impl Tex {
    pub fn new(op: TexOp, result: AluType, attributes: &TexAttributes) -> Self {
        Self { op, result, attributes: attributes.spell() }
    }

    /// The attributes, or the first that is not understood.
    pub fn decode(&self) -> Result<TexAttributes, AttributeError> {
        let mut decoded = TexAttributes::default();
        for text in &self.attributes {
            decoded.add(text).ok_or_else(|| AttributeError::NotUnderstood(text.clone()))?;
        }
        Ok(decoded)
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|written| written == attribute)
    }

    /// The `3` of `3 (sampler)`.
    pub fn number(&self, label: &str) -> Option<u32> {
        self.attributes.iter().find_map(|written| {
            let (number, rest) = written.split_once('(')?;
            (rest.strip_suffix(')') == Some(label)).then(|| number.trim().parse().ok())?
        })
    }
}

/// One step of a path to memory. Source 0 is the parent, except in a `deref_var`. Source 1 is the array index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deref {
    pub kind: DerefKind,
    pub modes: Modes,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DerefKind {
    Var(Var),
    Array,
    Wildcard,
    PtrAsArray,
    /// The field's name. The text has no more than that of a struct's layout.
    Struct(SmolStr),
    /// With `ptr_stride`, `align_mul` and `align_offset`.
    Cast(Indices),
}

impl DerefKind {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            DerefKind::Var(_) => "deref_var",
            DerefKind::Array | DerefKind::Wildcard => "deref_array",
            DerefKind::PtrAsArray => "deref_ptr_as_array",
            DerefKind::Struct(_) => "deref_struct",
            DerefKind::Cast(_) => "deref_cast",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Jump {
    Break,
    Continue,
    Return,
    Halt,
    Abort,
    Goto(Block),
    /// To the first block if source 0 is true, else to the second.
    GotoIf(Block, Block),
}

impl Jump {
    pub fn name(self) -> &'static str {
        match self {
            Jump::Break => "break",
            Jump::Continue => "continue",
            Jump::Return => "return",
            Jump::Halt => "halt",
            Jump::Abort => "abort",
            Jump::Goto(_) | Jump::GotoIf(..) => "goto",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// Empty for a line that couldn't be read.
    pub name: SmolStr,
    /// The text before each source and after the last, so that it can be printed with other sources.
    pub(crate) text_around_sources: Vec<SmolStr>,
    /// Then it is printed from this, and has no text.
    pub(crate) imported: Option<Imported>,
}

/// An opcode that only a checkout has, or has given other operands. Its signature and flags are known, but not its
/// meaning. See [`Tables`](crate::ops::Tables).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Imported {
    /// Each source has a swizzle.
    Alu(&'static AluInfo, AluFlags),
    Intrinsic(&'static IntrinsicInfo, Indices),
}

impl Imported {
    /// Whether its first two sources may be swapped.
    pub fn is_commutative(&self) -> bool {
        matches!(self, Self::Alu(info, _) if info.signature().commutative)
    }

    fn can_eliminate(&self) -> bool {
        match self {
            Self::Alu(..) => true,
            Self::Intrinsic(info, indices) => info.can_eliminate() && !indices.may_be_volatile(),
        }
    }

    pub(crate) fn can_reorder(&self) -> bool {
        match self {
            Self::Alu(..) => true,
            Self::Intrinsic(info, indices) => {
                self.can_eliminate() && (info.can_reorder() || indices.promises(Access::REORDERABLE))
            }
        }
    }

    /// Whether neither memory nor other lanes bear on its result.
    pub fn is_function_of_sources(&self) -> bool {
        self.can_reorder() && !matches!(self, Self::Intrinsic(info, _) if info.is_subgroup_operation)
    }
}

impl From<Imported> for Op {
    fn from(imported: Imported) -> Self {
        let (Imported::Alu(&AluInfo { name, .. }, _) | Imported::Intrinsic(&IntrinsicInfo { name, .. }, _)) = imported;
        let name = SmolStr::new_static(name);
        Op::Opaque(Box::new(Opaque { name, text_around_sources: Vec::new(), imported: Some(imported) }))
    }
}

impl Opaque {
    /// One that prints as an intrinsic with that many sources.
    pub fn new(name: &str, sources: usize) -> Self {
        let mut text_around_sources = vec![SmolStr::from(", "); sources + 1];
        text_around_sources[sources] = ")".into();
        text_around_sources[0] = format!("@{name}{}", if sources == 0 { "" } else { " (" }).into();
        Self { name: name.into(), text_around_sources, imported: None }
    }
}
