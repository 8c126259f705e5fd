//! The opcodes of a rule: those of NIR, and conversions that leave the size of their result open.

use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::AluSignature;

#[derive(Clone, Copy)]
pub(crate) enum Opcode {
    Fixed(AluOp),
    Conversion(&'static Conversion),
}

/// A name such as `b2f`, and its opcode for each size.
type Conversion = (&'static str, &'static [AluOp]);

static CONVERSIONS: [Conversion; 11] = [
    ("i2f", &[i2f16, i2f32, i2f64]),
    ("u2f", &[u2f16, u2f32, u2f64]),
    ("f2f", &[f2f16, f2f32, f2f64]),
    ("b2f", &[b2f16, b2f32, b2f64]),
    ("f2i", &[f2i8, f2i16, f2i32, f2i64]),
    ("f2u", &[f2u8, f2u16, f2u32, f2u64]),
    ("i2i", &[i2i8, i2i16, i2i32, i2i64]),
    ("u2u", &[u2u8, u2u16, u2u32, u2u64]),
    ("b2i", &[b2i8, b2i16, b2i32, b2i64]),
    ("i2b", &[i2b1, i2b8, i2b16, i2b32]),
    ("f2b", &[f2b1, f2b8, f2b16, f2b32]),
];

impl Opcode {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let conversion = || CONVERSIONS.iter().find(|conversion| conversion.0 == name).map(Self::Conversion);
        AluOp::from_name(name).map(Self::Fixed).or_else(conversion)
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        AluOp::ALL.iter().map(|op| op.name()).chain(CONVERSIONS.iter().map(|conversion| conversion.0))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fixed(op) => op.name(),
            Self::Conversion((name, _)) => name,
        }
    }

    /// The opcodes that it stands for. There is at least one.
    pub(crate) fn members(&self) -> &[AluOp] {
        match self {
            Self::Fixed(op) => std::slice::from_ref(op),
            Self::Conversion((_, members)) => members,
        }
    }

    /// That of the first member. The others differ only in the size of the result.
    pub(crate) fn signature(self) -> &'static AluSignature {
        self.members()[0].signature()
    }

    /// The member for a result of that size, which size inference has allowed.
    pub(crate) fn at(self, bits: u8) -> AluOp {
        let members = self.members();
        *members.iter().find(|op| op.signature().output.ty.bits == bits).unwrap_or(&members[0])
    }
}

/// Whether `op` gives its second or its third source, as a boolean says.
pub(crate) fn selects(op: AluOp) -> bool {
    matches!(op, bcsel | b8csel | b16csel | b32csel)
}

/// Whether `op` makes a boolean of booleans, of any size.
pub(crate) fn is_logic(op: AluOp) -> bool {
    matches!(op, iand | ior | ixor | inot)
}

/// Whether `op` passes values on without reading them as numbers.
pub(crate) fn moves(op: AluOp) -> bool {
    op == mov || op.is_vec() || selects(op)
}
