//! Machine instructions before register allocation.

use std::fmt::{Debug, Display};

use smallvec::SmallVec;

use crate::{BlockId, Flow, Line, Value};

/// A target's operations: an opcode, and whichever of its fields are not operands.
pub trait Operation: Clone + Debug + Display {
    /// Whether it must run even when nothing reads its results: stores, branches, barriers and every atomic.
    fn has_side_effects(&self) -> bool;

    /// Whether it starts to pass control on along `flow`. The copies for the phis of that flow go before the first
    /// such operation of a block, or else at its end. A jump leaves both flows; masking threads off leaves theirs.
    fn leaves(&self, flow: Flow) -> bool;
}

#[derive(Clone, Debug)]
pub struct Instruction<O> {
    pub kind: Kind<O>,
    pub results: SmallVec<[Definition; 2]>,
    pub operands: SmallVec<[Operand; 3]>,
    pub line: Line,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<O> {
    Target(O),
    /// The results, laid end to end, get the operands, laid end to end, all at once. So this also collects a tuple,
    /// splits one, and makes a value undefined. It takes no modifiers and no constraints.
    Copy,
    /// Operand `i` arrives from block `i` of the list, along the flow of the result's class. Phis come first in a block.
    Phi(Vec<BlockId>),
}

impl<O> Instruction<O> {
    pub fn new(
        kind: Kind<O>,
        results: impl IntoIterator<Item = Definition>,
        operands: impl IntoIterator<Item = Operand>,
        line: Line,
    ) -> Self {
        Self { kind, results: results.into_iter().collect(), operands: operands.into_iter().collect(), line }
    }

    /// The target's operation, unless this is a copy or a phi.
    pub fn operation(&self) -> Option<&O> {
        match &self.kind {
            Kind::Target(operation) => Some(operation),
            Kind::Copy | Kind::Phi(_) => None,
        }
    }

    pub(crate) fn operand_value(&self, index: u8) -> Option<Value> {
        self.operands.get(usize::from(index))?.register()
    }

    /// The values that it reads.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands.iter().filter_map(Operand::register)
    }
}

/// A value that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub value: Value,
    pub constraint: Constraint,
}

/// Where a result may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Any,
    /// It starts at this register.
    Fixed(u16),
    /// It overwrites this operand, which is first copied if it is needed later, or is not a value of the same class.
    Tied(u8),

    /// It starts at this register if that costs nothing.
    Prefer(u16),
    /// It takes this operand's place if that costs nothing.
    PreferOperand(u8),
}

impl From<Value> for Definition {
    fn from(value: Value) -> Self {
        value.constrained(Constraint::Any)
    }
}

impl Value {
    /// This value as a result under `constraint`.
    pub fn constrained(self, constraint: Constraint) -> Definition {
        Definition { value: self, constraint }
    }

    /// This value as an operand that must start at `register`.
    pub fn fixed(self, register: u16) -> Operand {
        Operand { fixed: Some(register), ..self.into() }
    }
}

/// What an instruction reads. `R` is a [`Value`] before allocation and [`Registers`](crate::Registers) after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand<R = Value> {
    pub source: Source<R>,
    pub modifiers: Modifiers,
    /// The register at which the value must start.
    pub fixed: Option<u16>,
}

impl<R: Copy> Operand<R> {
    /// The value or registers that it reads, if it is allocated.
    pub fn register(&self) -> Option<R> {
        self.source.register()
    }
}

impl<R> From<Source<R>> for Operand<R> {
    fn from(source: Source<R>) -> Self {
        Self { source, modifiers: Modifiers::default(), fixed: None }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Source::Register(value).into()
    }
}

/// Where an operand's bits come from. A `size` counts registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source<R = Value> {
    Register(R),
    Constant {
        bits: u64,
        size: u8,
    },
    /// Registers that are not allocated, such as uniforms or `exec`, in the target's own numbering.
    Special {
        first: u16,
        size: u8,
    },
    Undefined {
        size: u8,
    },
}

impl<R> Source<R> {
    pub fn register(self) -> Option<R> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }

    /// The same source, with `place` applied to its register.
    pub(crate) fn map<S>(self, place: impl FnOnce(R) -> S) -> Source<S> {
        match self {
            Self::Register(register) => Source::Register(place(register)),
            Self::Constant { bits, size } => Source::Constant { bits, size },
            Self::Special { first, size } => Source::Special { first, size },
            Self::Undefined { size } => Source::Undefined { size },
        }
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Register(value)
    }
}

/// What the hardware does to an operand as it reads it. The allocator only carries these along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Applied before `negate`.
    pub absolute: bool,
    pub negate: bool,
    /// Without it, a narrow integer is extended with zeros.
    pub sign_extend: bool,
}
