//! What a rule is, whichever notation it came in.

use std::ops::Range;

use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Shape, Swizzle, float};
use smol_str::SmolStr;

use crate::conditions::Condition;
use crate::opcode::Opcode;
use crate::sizes::{self, Classes};

/// Like Mesa, the matcher tries both orders of only so many commutative operations, since each doubles its work.
const MOST_SWAPS: usize = 8;

pub(crate) const PRESERVE_ALL: AluFlags =
    AluFlags::PRESERVE_SIGNED_ZERO.union(AluFlags::PRESERVE_INF).union(AluFlags::PRESERVE_NAN);

/// A pattern, and what may replace it.
pub struct Rule {
    pub(crate) text: String,
    pub(crate) notation: Notation,
    pub(crate) pattern: Expr,
    pub(crate) replacement: Expr,
    pub(crate) variables: Vec<SmolStr>,
    pub(crate) precision: Precision,
    pub(crate) switch: Switch,
    pub(crate) classes: Classes,
}

/// Why a text is not a rule.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    Mesa,
    Table,
}

/// How far the rule says that it may move a float.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    Exact,
    /// It may round differently.
    Contracted,
    /// It may also ignore infinities, NaNs and the sign of zero.
    Inexact,
}

/// What turns a rule on: the third element of Mesa's tuple.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Switch {
    Always,
    /// The driver's options, which change no opcode's meaning.
    Options,
    /// The shader's float controls, which do.
    FloatControls,
}

/// One side of a rule, or a part of it.
pub struct Expr {
    pub(crate) term: Term,
    /// The size that the text gives it.
    pub(crate) bits: Option<u8>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) swizzle: Option<Swizzle>,
    /// The flags of an instruction that keep it from matching.
    pub(crate) forbids: AluFlags,
    /// It doesn't match floats whose denormals the shader flushes.
    pub(crate) needs_denormals: bool,
    /// It also matches with its first two sources swapped.
    pub(crate) swaps: bool,
    /// Its place among the rule's [`Classes`].
    pub(crate) class: usize,
    pub(crate) span: Range<usize>,
}

pub(crate) enum Term {
    Variable(usize),
    Literal(Literal),
    Apply(Opcode, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Literal {
    Int(i64),
    Float(f64),
}

impl Error {
    pub(crate) fn new(span: &Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), span: span.clone() }
    }
}

impl Rule {
    /// An exact rule that always applies. Fails if its bit sizes don't work out.
    pub(crate) fn new(
        text: &str,
        notation: Notation,
        [mut pattern, mut replacement]: [Expr; 2],
        variables: Vec<SmolStr>,
    ) -> Result<Self, Error> {
        let classes = sizes::infer(&mut pattern, &mut replacement, variables.len())?;
        let mut swaps = 0;
        pattern.visit_mut(&mut |part| {
            part.swaps = swaps < MOST_SWAPS && part.has_two_orders();
            swaps += usize::from(part.swaps);
        });
        let (precision, switch) = (Precision::Exact, Switch::Always);
        Ok(Self { text: text.into(), notation, pattern, replacement, variables, precision, switch, classes })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The pattern and the replacement.
    pub fn sides(&self) -> [&Expr; 2] {
        [&self.pattern, &self.replacement]
    }

    /// Every part of both sides.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.sides().into_iter().flat_map(Expr::parts)
    }

    /// What a message calls `part`.
    pub(crate) fn name_of(&self, part: &Expr) -> &str {
        match part.term {
            Term::Variable(variable) => &self.variables[variable],
            Term::Literal(_) => "constant",
            Term::Apply(opcode, _) => opcode.name(),
        }
    }
}

impl Expr {
    pub(crate) fn new(term: Term, span: Range<usize>) -> Self {
        let (conditions, forbids) = (Vec::new(), AluFlags::empty());
        Self {
            term,
            bits: None,
            conditions,
            swizzle: None,
            forbids,
            needs_denormals: false,
            swaps: false,
            class: 0,
            span,
        }
    }

    /// Itself and all that is in it, in the order of the text.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|part| pending.extend(part.arguments().iter().rev())))
    }

    /// Its opcode, unless it is a variable, a constant, or a conversion without a size.
    pub fn op(&self) -> Option<AluOp> {
        match self.term {
            Term::Apply(Opcode::Fixed(op), _) => Some(op),
            _ => None,
        }
    }

    pub(crate) fn arguments(&self) -> &[Self] {
        match &self.term {
            Term::Apply(_, arguments) => arguments,
            _ => &[],
        }
    }

    pub(crate) fn variable(&self) -> Option<usize> {
        match self.term {
            Term::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub(crate) fn literal(&self) -> Option<Literal> {
        match self.term {
            Term::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    pub(crate) fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        if let Term::Apply(_, arguments) = &mut self.term {
            arguments.iter_mut().for_each(|argument| argument.visit_mut(visit));
        }
    }

    fn has_two_orders(&self) -> bool {
        let [first, second, ..] = self.arguments() else { return false };
        let is_same = first.variable().is_some() && first.variable() == second.variable();
        !is_same && self.op().is_some_and(AluOp::is_commutative)
    }
}

impl Literal {
    pub(crate) fn encode(self, bits: u8) -> u64 {
        match self {
            Self::Int(value) => value as u64 & Shape::scalar(bits).mask(),
            Self::Float(value) => float::from_f64(bits, value),
        }
    }

    /// Whether Mesa takes a constant for this. It compares floats as doubles, so the two zeros are alike.
    pub(crate) fn equals(self, bits: u8, constant: u64) -> bool {
        match self {
            Self::Int(_) => constant == self.encode(bits),
            Self::Float(value) => bits >= 16 && float::to_f64(bits, constant) == value,
        }
    }
}
