//! Both sides of a rule at one choice of bit sizes, as a list of scalar steps.

use nir_eval::alu::{self, FloatControls, Source};
use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Shape};
use smallvec::SmallVec;

use crate::conditions::{Number, Predicate};
use crate::rule::{Literal, Precision};

/// A step's place in its program. Each step reads only earlier ones.
pub(super) type Slot = usize;

/// An undefined result of the replacement is its folded value with these bits flipped, so that relying on it shows.
const JUNK: u64 = 0xd5a5_d5a5_d5a5_d5a5;

pub(super) struct Program {
    pub(super) reading: Reading,
    pub(super) steps: Vec<Step>,
    pub(super) inputs: Vec<Input>,
    /// What the inputs must meet for the rule to apply, beyond their own filters.
    pub(super) guards: Vec<Guard>,
    /// The components of the pattern and of the replacement.
    pub(super) results: [Vec<Slot>; 2],
    /// The bits of a result that its users read.
    pub(super) used_bits: u64,
    pub(super) is_used_as_float: bool,
    pub(super) literals: Vec<Literal>,
}

/// What a check takes the rule to mean.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) precision: Precision,
    pub(super) controls: FloatControls,
    /// What every instruction may ignore, besides what its own marks say.
    pub(super) ignores: AluFlags,
    /// As in Mesa, `0.0` also matches -0.0, and a float that is not negative may be -0.0.
    pub(super) mixes_zeros: bool,
}

pub(super) struct Step {
    pub(super) bits: u8,
    pub(super) is_float: bool,
    pub(super) action: Action,
}

pub(super) enum Action {
    Input,
    Constant(u64),
    Apply(Operation),
}

/// One component of an instruction's result.
pub(super) struct Operation {
    pub(super) op: AluOp,
    /// The components of each source.
    pub(super) sources: Vec<Vec<Slot>>,
    pub(super) shape: Shape,
    pub(super) component: u8,
    /// Which of signed zeros, infinities and NaNs it need not preserve.
    pub(super) ignores: AluFlags,
    pub(super) is_in_pattern: bool,
}

/// One component of a variable.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) slot: Slot,
    pub(super) bits: u8,
    /// How it is read, which decides the values that are worth trying.
    pub(super) kind: Kind,
    pub(super) filters: Vec<(Predicate, Kind)>,
    /// Its only two values, if it is a boolean or a zero.
    pub(super) pair: Option<[u64; 2]>,
}

pub(super) enum Guard {
    /// One of the slots passes.
    Any(Vec<Slot>, Predicate, Kind),
    /// The operation in the slot doesn't overflow, read as that kind.
    NoWrap(Slot, Kind),
}

impl Input {
    pub(super) fn admits(&self, value: u64) -> bool {
        self.filters.iter().all(|&(passes, kind)| passes(Number { kind, bits: self.bits, value }))
    }
}

impl Operation {
    /// The components of all sources, one after another.
    pub(super) fn operands(&self) -> impl Iterator<Item = Slot> {
        self.sources.iter().flatten().copied()
    }
}

impl Program {
    pub(super) fn operations(&self) -> impl Iterator<Item = (Slot, &Operation)> {
        self.steps.iter().enumerate().filter_map(|(slot, step)| match &step.action {
            Action::Apply(operation) => Some((slot, operation)),
            _ => None,
        })
    }

    /// Parts the values of its operands into the sources of `operation`.
    fn sources<'v>(&self, operation: &Operation, mut operands: &'v [u64]) -> SmallVec<[Source<'v>; 4]> {
        let source = |slots: &Vec<Slot>| {
            let components = operands.split_off(..slots.len()).unwrap_or_default();
            Source { bits: self.steps[slots[0]].bits, components }
        };
        operation.sources.iter().map(source).collect()
    }

    /// Whether an operation of the pattern is undefined where the steps have these values.
    pub(super) fn has_undefined(&self, value_of: impl Fn(Slot) -> u64) -> bool {
        self.operations().take_while(|(_, operation)| operation.is_in_pattern).any(|(_, operation)| {
            let operands: SmallVec<[u64; 4]> = operation.operands().map(&value_of).collect();
            let shape = (operation.shape.bits, operation.shape.components);
            alu::is_undefined(operation.op, shape, &self.sources(operation, &operands))
        })
    }

    /// The result of `operation` on values for its operands, and whether it is undefined. `None` if the meaning of
    /// the opcode is not known.
    pub(super) fn evaluate(&self, operation: &Operation, operands: &[u64]) -> Option<(u64, bool)> {
        let sources = self.sources(operation, operands);
        let (op, shape) = (operation.op, (operation.shape.bits, operation.shape.components));
        let folded = alu::evaluate_with(self.reading.controls, op, shape, &sources)?[usize::from(operation.component)];
        let is_undefined = alu::is_undefined(op, shape, &sources);
        let junk = if is_undefined && !operation.is_in_pattern { JUNK & operation.shape.mask() } else { 0 };
        Some((folded ^ junk, is_undefined))
    }

    /// Whether the rule applies where the steps have these values.
    pub(super) fn admits(&self, value_of: impl Fn(Slot) -> u64) -> bool {
        let number = |slot: Slot, kind| Number { kind, bits: self.steps[slot].bits, value: value_of(slot) };
        self.guards.iter().all(|guard| match *guard {
            Guard::Any(ref slots, passes, kind) => slots.iter().any(|&slot| passes(number(slot, kind))),
            Guard::NoWrap(slot, kind) => {
                let Action::Apply(operation) = &self.steps[slot].action else { return true };
                let wide =
                    |slot| if kind == Kind::Int { number(slot, kind).signed().into() } else { value_of(slot).into() };
                let operands: SmallVec<[i128; 2]> = operation.operands().map(wide).collect();
                let unwrapped = match (operation.op, &operands[..]) {
                    (AluOp::iadd, &[a, b]) => Some(a + b),
                    (AluOp::isub, &[a, b]) => Some(a - b),
                    (AluOp::ineg, &[a]) => Some(-a),
                    (AluOp::imul | AluOp::amul, &[a, b]) => a.checked_mul(b),
                    (AluOp::ishl, &[a, b]) => Some(a << b.rem_euclid(operation.shape.bits.into())),
                    _ => return true,
                };
                unwrapped == Some(wide(slot))
            }
        })
    }
}
