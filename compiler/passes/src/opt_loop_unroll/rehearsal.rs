//! Counts a loop's iterations by running it on its constants alone, with every other value unknown.
//!
//! So there is no pattern for a counter: it may step by any ALU instructions, wrap, or be a float.

use nir_eval::alu::FloatControls;
use nir_ir::{Block, Body, Constant, Instr, Op, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::control_flow::{If, Loop};
use crate::opt_constant_folding::evaluate;

pub(super) struct Rehearsal {
    /// For each time that the loop may be entered at the top: the blocks before the ifs whose conditions are then
    /// known, with those. The last never reaches the latch.
    pub(super) iterations: Vec<Vec<(Block, bool)>>,
    pub(super) rolled_size: usize,
    /// How many instructions of all iterations may run and are not constant.
    pub(super) unrolled_size: usize,
}

impl Rehearsal {
    /// The loop's only latch is its last block.
    pub(super) fn new(
        body: &Body,
        looped: &Loop,
        controls: FloatControls,
        max_iterations: usize,
        max_size: usize,
    ) -> Option<Self> {
        let instrs = body.blocks_in(looped.region).flat_map(|block| body.instrs_of(block));
        let mut rehearsal =
            Self { iterations: Vec::new(), rolled_size: instrs.take(max_size + 1).count(), unrolled_size: 0 };
        let latch = body.last_block(looped.region);
        let (mut previous, mut from) = (Iteration::new(body, controls), body[looped.construct].before());
        // The iteration that only finds the loop finished doesn't count.
        while rehearsal.iterations.len() <= max_iterations && rehearsal.rolled_size <= max_size {
            let mut iteration = Iteration::new(body, controls);
            let carried = |phi| Some((phi, previous.value(body.incoming_from(phi, from)?)?.into()));
            iteration.known.extend(body.phis(looped.header).filter_map(carried));
            iteration.run(looped);
            rehearsal.unrolled_size += iteration.size;
            let goes_round = iteration.reached.contains(&latch);
            if rehearsal.unrolled_size > max_size || goes_round && iteration.decisions.is_empty() {
                break;
            }
            rehearsal.iterations.push(std::mem::take(&mut iteration.decisions));
            if !goes_round {
                return Some(rehearsal);
            }
            (previous, from) = (iteration, latch);
        }
        None
    }

    /// How many instructions unrolling copies.
    pub(super) fn growth(&self) -> usize {
        self.rolled_size.saturating_mul(self.iterations.len() - 1)
    }
}

struct Iteration<'a> {
    body: &'a Body,
    controls: FloatControls,
    known: FxHashMap<Value, Constant>,
    reached: FxHashSet<Block>,
    decisions: Vec<(Block, bool)>,
    size: usize,
}

impl<'a> Iteration<'a> {
    fn new(body: &'a Body, controls: FloatControls) -> Self {
        let (known, reached, decisions, size) = Default::default();
        Self { body, controls, known, reached, decisions, size }
    }

    fn run(&mut self, looped: &Loop) {
        let body = self.body;
        self.reached.insert(looped.header);
        for block in body.blocks_in(looped.region) {
            if !self.reached.contains(&block) {
                continue;
            }
            for instr in body.instrs_of(block) {
                match self.compute(instr, block) {
                    Some(constant) => drop(self.known.insert(instr, constant)),
                    None => self.size += usize::from(block != looped.header || !body.op(instr).is_phi()),
                }
            }
            let decide = |branch: If| Some((branch, *self.value(branch.condition)?.first()? != 0));
            match If::after_block(body, block).and_then(decide) {
                Some((branch, taken)) => {
                    self.decisions.push((block, taken));
                    self.reached.insert(body.first_block(branch.arm(taken)));
                    self.size -= 1;
                }
                None => self.reached.extend(body.successors(block)),
            }
        }
    }

    fn value(&self, value: Value) -> Option<&[u64]> {
        self.body.constant(value).or_else(|| self.known.get(&value).map(|constant| &constant[..]))
    }

    fn compute(&self, instr: Instr, block: Block) -> Option<Constant> {
        let body = self.body;
        match body.op(instr) {
            Op::Const(constant) => Some(constant.clone()),
            Op::Alu(op, _) => {
                let read = |operand: Operand| {
                    let components = self.value(operand.value)?;
                    let lanes = operand.swizzle.iter().map(|component| components.get(usize::from(component)).copied());
                    Some((body.shape(operand.value).bits, lanes.collect::<Option<_>>()?))
                };
                let sources: Vec<_> = body.operands(instr).map(read).collect::<Option<_>>()?;
                evaluate(self.controls, *op, body.shape(instr), &sources)
            }
            // Only after an `if`: at the top of an inner loop, the edges from below have not been reached yet.
            Op::Phi if body.construct_before(block).is_some_and(|construct| !body[construct].is_loop()) => {
                let taken = body.incoming(instr).filter(|(from, _)| self.reached.contains(from));
                let mut values = taken.map(|(_, value)| self.value(value));
                let first = values.next()??;
                values.all(|other| other == Some(first)).then(|| first.into())
            }
            _ => None,
        }
    }
}
