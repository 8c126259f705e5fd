//! Tells a long loop from an endless one, by whether its counter is closing in on a bound.

use nir_ir::ops::Kind;
use nir_ir::{Func, Instr, Op, float};
use rustc_hash::FxHashMap;

use crate::alu;
use crate::interpreter::{Executed, Observer};

/// A loop that took less than this share of the run is not what made it long. Each subgroup has a share of its own.
const LEAST_SHARE: f64 = 1.0 / 64.0;
/// How much the steps of a float counter may differ.
const STRIDE_TOLERANCE: f64 = 0.25;

/// The latest executions of a comparison in which its operands came nearer by the same amount each time.
struct Approach {
    gap: f64,
    stride: f64,
    iterations: f64,
    /// By the count of instructions that ran.
    began: f64,
    seen: f64,
}

#[derive(Default)]
pub(super) struct Pace {
    clock: f64,
    /// By the first thread that ran the comparison.
    approaches: FxHashMap<(Func, Instr, u64), Approach>,
}

impl Pace {
    /// For a run that was stopped: how many times as long it needs to be, at least, if a bound is in sight.
    pub(super) fn remaining_factor(&self) -> Option<f64> {
        let factor = |&Approach { gap, stride, iterations, began, seen }: &Approach| {
            let period = (seen - began) / iterations;
            let is_under_way = iterations >= 2.0 && self.clock - seen <= 2.0 * period;
            let matters = seen - began >= LEAST_SHARE * self.clock;
            (is_under_way && matters).then(|| 1.0 + (gap / stride).abs() * period / self.clock)
        };
        self.approaches.values().filter_map(factor).reduce(f64::max)
    }
}

impl Observer for Pace {
    fn executed(&mut self, at: &Executed<'_>) {
        self.clock += 1.0;
        let Some((thread, gap)) = at.threads().next().and_then(|thread| Some((thread, gap(at, thread)?))) else {
            return;
        };
        let fresh = Approach { gap, stride: 0.0, iterations: 0.0, began: self.clock, seen: self.clock };
        let approach = self.approaches.entry((at.func, at.instr, thread)).or_insert(Approach { ..fresh });
        let stride = gap - approach.gap;
        let is_steady = approach.iterations == 0.0 || (stride / approach.stride - 1.0).abs() <= STRIDE_TOLERANCE;
        *approach = if is_steady && gap.abs() < approach.gap.abs() {
            Approach { stride, iterations: approach.iterations + 1.0, began: approach.began, ..fresh }
        } else {
            fresh
        };
    }
}

/// The difference between the operands, if the instruction compares two numbers.
fn gap(at: &Executed<'_>, thread: u64) -> Option<f64> {
    let Op::Alu(op, _) = at.body.op(at.instr) else { return None };
    let ([input, _], Kind::Bool) = (op.signature().inputs, op.signature().output.ty.kind) else { return None };
    let mut numbers = at.body.operands(at.instr).map(|operand| {
        let (bits, value) = (at.body.shape(operand.value).bits, at.get(operand.value, operand.swizzle.get(0), thread));
        match input.ty.kind {
            Kind::Float => float::to_f64(bits, value),
            Kind::Int => alu::sign_extend(value, bits) as f64,
            Kind::Uint | Kind::Bool => value as f64,
        }
    });
    Some(numbers.next()? - numbers.next()?)
}
