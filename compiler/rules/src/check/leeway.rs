//! Whether a rule may give what it gives for one input, where its two sides differ in their bits.
//!
//! Each step is run again, with what is uncertain about its result: how far rounding may have moved it, and whether
//! the sign of a zero or the bits of a NaN are free. To carry that through an opcode, it is probed with other values
//! that its sources might have. A result that could be anything is *open*, and agrees with all.

use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, float};
use smallvec::SmallVec;

use super::program::{Action, Operation, Program, Slot};
use super::rounding::{Rounding, is_periodic, is_short, sums_products, ulp};
use crate::opcode;
use crate::rule::Precision;

/// By how many times their estimated errors two results may differ. The estimates are of first order only.
const MARGIN: f64 = 2.0;
/// The relative error of a constant such as 0.454545, which is meant to be 1 / 2.2.
const SIX_DIGITS: f64 = 2e-6;
/// No periodic opcode has a greater slope, between its jumps.
const STEEPEST: f64 = 8.0;
/// Floats of every size hold the integers up to this.
const EXACT_INTEGERS: f64 = 1024.0;

#[derive(Clone, Copy, Default)]
struct Value {
    bits: u64,
    is_open: bool,
    error: f64,
    /// It is a zero that may have either sign, or a NaN that may have any bits.
    is_loose: bool,
}

type Operands = SmallVec<[u64; 4]>;

/// The run of a program on one input.
pub(super) struct Run<'a> {
    program: &'a Program,
    values: Vec<Value>,
    /// The first opcode of the replacement whose result is undefined.
    pub(super) undefined: Option<AluOp>,
}

impl<'a> Run<'a> {
    /// `None` if the meaning of an opcode is not known.
    pub(super) fn new(program: &'a Program, inputs: &[u64]) -> Option<Self> {
        let mut run = Self { program, values: Vec::with_capacity(program.steps.len()), undefined: None };
        let mut inputs = inputs.iter().copied();
        for (slot, step) in program.steps.iter().enumerate() {
            let value = match &step.action {
                Action::Input => Value { bits: inputs.next()?, ..Value::default() },
                &Action::Constant(bits) => run.constant(slot, bits),
                Action::Apply(operation) => run.apply(slot, operation)?,
            };
            run.values.push(value);
        }
        Some(run)
    }

    pub(super) fn bits(&self, slot: Slot) -> u64 {
        self.values[slot].bits
    }

    /// Whether the rule applies to the input, and changes the result by more than it may.
    pub(super) fn is_counterexample(&self) -> bool {
        let [pattern, replacement] = &self.program.results;
        self.program.admits(|slot| self.bits(slot)) && pattern.iter().zip(replacement).any(|(&a, &b)| !self.agree(a, b))
    }

    /// Whether nothing is known of the pattern's result, or of the replacement's.
    pub(super) fn is_open(&self) -> bool {
        self.program.results.iter().any(|slots| slots.iter().all(|&slot| self.values[slot].is_open))
    }

    fn agree(&self, pattern: Slot, replacement: Slot) -> bool {
        let (program, step) = (self.program, &self.program.steps[pattern]);
        let (old, new) = (self.values[pattern], self.values[replacement]);
        if old.is_open || new.is_open || (old.bits ^ new.bits) & program.used_bits == 0 {
            return true;
        }
        let (a, b) = (self.float(pattern, old.bits), self.float(pattern, new.bits));
        let flushes = program.is_used_as_float && program.reading.controls.flushes_denormals(step.bits);
        let is_flushed = |number: f64| flushes && ulp(step.bits, number) == ulp(step.bits, 0.0);
        let error = MARGIN * (old.error + new.error);
        let is_close = (a - b).abs() <= error && (error > 0.0 || old.is_loose);
        (step.is_float || program.is_used_as_float)
            && (is_close || a.is_nan() && b.is_nan() || is_flushed(a) && is_flushed(b))
    }

    fn may_round(&self) -> bool {
        self.program.reading.precision != Precision::Exact
    }

    fn float(&self, slot: Slot, bits: u64) -> f64 {
        float::to_f64(self.program.steps[slot].bits, bits)
    }

    fn constant(&self, slot: Slot, bits: u64) -> Value {
        let (step, number) = (&self.program.steps[slot], self.float(slot, bits));
        let is_meant_exactly = !number.is_finite() || (number * 64.0).fract() == 0.0;
        if is_meant_exactly || !step.is_float || !self.may_round() {
            return Value { bits, ..Value::default() };
        }
        Value { bits, error: (number.abs() * SIX_DIGITS).max(ulp(step.bits, number)), ..Value::default() }
    }

    fn apply(&mut self, slot: Slot, operation: &Operation) -> Option<Value> {
        let operands: Operands = operation.operands().map(|source| self.bits(source)).collect();
        let (bits, is_undefined) = self.program.evaluate(operation, &operands)?;
        if is_undefined && !operation.is_in_pattern {
            self.undefined.get_or_insert(operation.op);
        }
        let value = if opcode::selects(operation.op) {
            let chosen = self.values[operation.sources[if operands[0] != 0 { 1 } else { 2 }][0]];
            Some(chosen).filter(|_| !self.values[operation.sources[0][0]].is_open)
        } else if operation.is_in_pattern && (is_undefined || self.promises_nothing(operation, &operands)) {
            None
        } else {
            self.carry(slot, operation, &operands, bits)
        };
        let value = value.and_then(|value| self.mark(slot, operation, value));
        Some(value.unwrap_or(Value { bits, is_open: true, ..Value::default() }))
    }

    /// The operands that the opcode reads as floats.
    fn float_operands(&self, operation: &'a Operation) -> impl Iterator<Item = Slot> {
        let typed = operation.op.signature().inputs.iter().zip(&operation.sources);
        typed.filter(|(input, _)| input.ty.kind == Kind::Float).flat_map(|(_, slots)| slots).copied()
    }

    /// Whether an instruction of the pattern may give anything, although its opcode has a value to fold to.
    fn promises_nothing(&self, operation: &Operation, operands: &[u64]) -> bool {
        let source = |index| operation.operands().nth(index).map_or(0.0, |slot| self.float(slot, operands[index]));
        let is_assumed_away = |slot: Slot| {
            let is_literal = matches!(self.program.steps[slot].action, Action::Constant(_));
            !is_literal && is_ignored(operation.ignores, self.float(slot, self.bits(slot)))
        };
        self.float_operands(operation).any(is_assumed_away)
            || match operation.op {
                AluOp::fpow => source(0) < 0.0 || source(0) == 0.0 && source(1) <= 0.0,
                // Only OpenCL says what the sign of a NaN is.
                AluOp::fsign => source(0).is_nan(),
                // A driver may keep more than 16 bits of it.
                AluOp::i2imp => operands[0] > i16::MAX as u64,
                // The bits of a packed NaN are as free as those of any other.
                op => packs_floats(op) && (0..operands.len()).any(|index| source(index).is_nan()),
            }
    }

    /// What the marks of its instruction leave of a result. `None` if it is open.
    fn mark(&self, slot: Slot, operation: &Operation, mut value: Value) -> Option<Value> {
        if !self.program.steps[slot].is_float {
            return Some(value);
        }
        let number = self.float(slot, value.bits);
        let is_computed = !opcode::moves(operation.op);
        value.is_loose |= number == 0.0 && operation.ignores.contains(AluFlags::PRESERVE_SIGNED_ZERO);
        value.is_loose |= number == 0.0 && operation.op == AluOp::fsign && operation.is_in_pattern;
        value.is_loose |= number.is_nan() && is_computed && operation.is_in_pattern;
        // Another rounding, or another order, overflows elsewhere.
        let are_finite = self.float_operands(operation).all(|source| self.float(source, self.bits(source)).is_finite());
        let has_overflowed = number.is_infinite() || number.is_nan() && sums_products(operation.op);
        let overflows = self.may_round() && is_computed && has_overflowed && are_finite;
        (!overflows && !is_ignored(operation.ignores, number)).then_some(value)
    }

    /// The result `bits`, with what its sources' uncertainty and its own rounding make of it. `None` if it is open.
    fn carry(&self, slot: Slot, operation: &Operation, operands: &Operands, bits: u64) -> Option<Value> {
        if operation.operands().any(|source| self.values[source].is_open) {
            return None;
        }
        let (step, result) = (&self.program.steps[slot], self.float(slot, bits));
        let rounding = if self.may_round() { Rounding::of(operation.op) } else { Rounding::None };
        let errors = self.errors(operation, rounding);
        let mut value = Value { bits, ..Value::default() };
        let mut probe = |operands: &[u64]| {
            let (other, is_undefined) = self.program.evaluate(operation, operands)?;
            if operation.is_in_pattern && (is_undefined || self.promises_nothing(operation, operands)) {
                return None;
            }
            let number = self.float(slot, other);
            if other == bits || step.is_float && number.is_nan() && result.is_nan() {
                return Some(0.0);
            }
            let distance = (number - result).abs();
            value.is_loose |= distance == 0.0;
            (step.is_float && distance.is_finite() && (distance == 0.0 || self.may_round())).then_some(distance)
        };
        let mut error = 0.0;
        for index in 0..operands.len() {
            let mut farthest: f64 = if is_periodic(operation.op) { STEEPEST * errors[index] } else { 0.0 };
            for alternative in self.alternatives(operation, &errors, index) {
                let mut other = operands.clone();
                other[index] = alternative;
                farthest = farthest.max(probe(&other)?);
            }
            error += farthest;
        }
        // In a product of two zeros, neither error shows by itself.
        if errors.iter().filter(|&&error| error > 0.0).count() > 1 {
            let raised = operation.operands().zip(&errors).map(|(source, &by)| self.moved(source, by));
            error += probe(&raised.collect::<Operands>())?;
        }
        let mut floats = self.float_operands(operation).map(|source| self.float(source, self.bits(source))).peekable();
        let are_short = if floats.peek().is_some() { floats.all(is_short) } else { result.abs() <= EXACT_INTEGERS };
        let is_exact = rounding == Rounding::Once && are_short && errors.iter().all(|&error| error == 0.0);
        if step.is_float && result.is_finite() && !is_exact {
            error += rounding.error(step.bits, result);
        }
        Some(Value { error, ..value })
    }

    /// How far each operand may be off. An opcode that takes several steps acts as if its sources were rounded.
    fn errors(&self, operation: &Operation, rounding: Rounding) -> SmallVec<[f64; 4]> {
        let error = |source: Slot| {
            let is_rounded = rounding > Rounding::Once && self.float_operands(operation).any(|float| float == source);
            let number = self.float(source, self.bits(source));
            let own = is_rounded && number.is_finite() && number != 0.0;
            self.values[source].error + if own { rounding.error(self.program.steps[source].bits, number) } else { 0.0 }
        };
        operation.operands().map(error).collect()
    }

    fn moved(&self, slot: Slot, by: f64) -> u64 {
        let bits = self.bits(slot);
        if by == 0.0 { bits } else { float::from_f64(self.program.steps[slot].bits, self.float(slot, bits) + by) }
    }

    /// Other values that operand `index` might have.
    fn alternatives(&self, operation: &Operation, errors: &[f64], index: usize) -> SmallVec<[u64; 8]> {
        let operands: SmallVec<[Slot; 4]> = operation.operands().collect();
        let (slot, error) = (operands[index], errors[index]);
        let (value, size) = (self.values[slot], self.program.steps[slot].bits);
        let number = self.float(slot, value.bits);
        let mut alternatives = SmallVec::new();
        let ignores_sign = operation.ignores.contains(AluFlags::PRESERVE_SIGNED_ZERO)
            && self.float_operands(operation).any(|float| float == slot);
        if value.is_loose || number == 0.0 && ignores_sign {
            alternatives.push(value.bits ^ 1 << (size - 1) ^ u64::from(number.is_nan()));
        }
        if error == 0.0 {
            return alternatives;
        }
        alternatives.extend([-error, error].map(|by| self.moved(slot, by)));
        // Opcodes jump at zero, and comparisons where their sources meet.
        alternatives.extend((number.abs() <= error).then_some(0));
        if let [a, b] = operands[..]
            && self.program.steps[a].bits == self.program.steps[b].bits
        {
            let other = operands[1 - index];
            let meets = (number - self.float(other, self.bits(other))).abs() <= errors[0] + errors[1];
            alternatives.extend([-error, 0.0, error].into_iter().filter(|_| meets).map(|by| self.moved(other, by)));
        }
        alternatives
    }
}

fn is_ignored(ignores: AluFlags, number: f64) -> bool {
    !number.is_finite()
        && ignores.contains(if number.is_nan() { AluFlags::PRESERVE_NAN } else { AluFlags::PRESERVE_INF })
}

fn packs_floats(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, f2bf | pack_half_2x16 | pack_half_2x16_split | pack_half_2x16_rtz_split)
        || matches!(op, pack_snorm_2x16 | pack_snorm_4x8 | pack_unorm_2x16 | pack_unorm_4x8)
}
