//! Control flow for one subgroup: branches, calls and barriers.
//!
//! Structured and `goto` functions run alike. Lanes leave a block along edges, and wait there for their
//! [turn](super::program::Edge::turn). All the lanes that wait for the same block then run it together.

use std::collections::BTreeMap;

use nir_ir::{Block, Func, Instr, Jump, Op, Value};

use super::program::{Edge, Plan};
use super::step::{Lanes, Step};
use super::variables::Cells;
use super::{Entered, Executed, MAX_CALL_DEPTH, Machine, Outcome, Problem, Replacement, RunError};

/// What an instruction costs besides a step for each lane.
const OVERHEAD_STEPS: u64 = 8;
/// A wider result takes a step for each so many components.
const COMPONENTS_A_STEP: u8 = 4;

pub(super) struct Subgroup<'a> {
    /// The place of lane 0 in the workgroup.
    pub first: u32,
    pub width: usize,
    /// The lanes that have not halted or been terminated.
    pub alive: Lanes,
    /// The lanes that were demoted.
    pub helpers: Lanes,
    pub frame: Frame<'a>,
    pub callers: Vec<Frame<'a>>,
}

/// One call of a function.
pub(super) struct Frame<'a> {
    pub func: Func,
    pub plan: &'a Plan<'a>,
    /// For each slot, a row with an entry for each lane.
    pub values: Vec<u64>,
    /// The caller's values.
    pub arguments: Vec<Value>,
    pub locals: Cells,
    /// The bytes that count against the limit.
    pub bytes: u64,
    running: Option<Position>,
    waiting: BTreeMap<(usize, Block), Lanes>,
}

#[derive(Clone, Copy)]
struct Position {
    block: Block,
    next: Option<Instr>,
    lanes: Lanes,
}

/// What a subgroup does after an instruction.
pub(super) enum Next {
    Go,
    Wait,
    Call(Func),
}

impl<'a> Frame<'a> {
    fn new(machine: &mut Machine<'a>, func: Func, width: usize, lanes: Lanes) -> Outcome<Self> {
        let plan = machine.program.plan(func)?;
        let entries = plan.size.saturating_mul(width as u64);
        let bytes = entries.saturating_mul(size_of::<u64>() as u64);
        machine.group.frame_bytes = machine.group.frame_bytes.saturating_add(bytes);
        machine.spend(entries / 64)?;
        let (values, waiting) = (vec![0; entries as usize], BTreeMap::from([((0, plan.body.entry()), lanes)]));
        Ok(Self { func, plan, values, arguments: Vec::new(), locals: Cells::default(), bytes, running: None, waiting })
    }
}

impl<'a> Subgroup<'a> {
    pub(super) fn new(machine: &mut Machine<'a>, func: Func, first: u32, width: u32) -> Outcome<Self> {
        let (alive, width) = (Lanes::below(width.into()), width as usize);
        let frame = Frame::new(machine, func, width, alive)?;
        Ok(Self { first, width, alive, helpers: Lanes(machine.launch.helpers), frame, callers: Vec::new() })
    }

    /// Returns whether it stopped at a barrier, rather than at the end.
    pub(super) fn run_to_barrier(&mut self, machine: &mut Machine<'a>) -> Result<bool, RunError> {
        loop {
            let body = self.frame.plan.body;
            let position = self.frame.running.take().or_else(|| self.next_turn(machine));
            let Some(Position { block, next, lanes }) = position else {
                machine.group.frame_bytes -= self.frame.bytes;
                let Some(caller) = self.callers.pop() else { return Ok(false) };
                self.frame = caller;
                continue;
            };
            let lanes = Lanes(lanes.0 & self.alive.0);
            if lanes.0 == 0 {
                continue;
            }
            let line = next.map_or(body[block].line, |instr| body[instr].line);
            let steps_a_lane = next.map_or(1, |instr| body.shape(instr).components.div_ceil(COMPONENTS_A_STEP).max(1));
            machine.spend(OVERHEAD_STEPS + u64::from(lanes.0.count_ones()) * u64::from(steps_a_lane)).map_err(
                |problem| {
                    let looping = body.innermost_loop(block).filter(|_| matches!(problem, Problem::Endless(_)));
                    problem.at(looping.and_then(|of| body[of].lines[0]).or(line))
                },
            )?;
            match next.filter(|&instr| !body.op(instr).ends_block()) {
                Some(instr) => {
                    self.frame.running = Some(Position { block, next: body.next_instr(instr), lanes });
                    if self.step(machine, instr, lanes).map_err(|problem| problem.at(line))? {
                        return Ok(true);
                    }
                }
                None => {
                    next.inspect(|&last| self.show(machine, last, lanes));
                    self.leave(block, next, lanes);
                }
            }
        }
    }

    fn next_turn(&mut self, machine: &mut Machine<'a>) -> Option<Position> {
        let ((_, block), lanes) = self.frame.waiting.pop_first()?;
        let body = self.frame.plan.body;
        if !machine.observers.is_empty() {
            let (func, depth, first_thread) = (self.frame.func, self.callers.len(), machine.thread(self.first.into()));
            let entered = Entered { func, body, block, depth, lanes: Lanes(lanes.0 & self.alive.0), first_thread };
            machine.observers.iter_mut().for_each(|observer| observer.entered(&entered));
            body.phis(block).for_each(|phi| self.show(machine, phi, lanes));
        }
        Some(Position { block, next: body.instrs_of(block).find(|&instr| !body.op(instr).is_phi()), lanes })
    }

    fn show(&mut self, machine: &mut Machine<'a>, instr: Instr, lanes: Lanes) {
        let first_thread = machine.thread(self.first.into());
        let (func, body, depth) = (self.frame.func, self.frame.plan.body, self.callers.len());
        let (accesses, paths) = (machine.accesses.as_deref().unwrap_or_default(), &machine.paths);
        for observer in &mut machine.observers {
            let executed = Executed { func, body, instr, depth, accesses, paths, subgroup: self, lanes, first_thread };
            observer.executed(&executed);
            for Replacement { value, component, thread, bits } in observer.replacements(&executed) {
                self.set(value, component.into(), (thread - first_thread) as usize, bits & body.shape(value).mask());
            }
        }
        machine.accesses.iter_mut().for_each(Vec::clear);
    }

    /// Returns whether `instr` is a barrier.
    fn step(&mut self, machine: &mut Machine<'a>, instr: Instr, lanes: Lanes) -> Outcome<bool> {
        let body = self.frame.plan.body;
        let next =
            Step { machine, subgroup: self, body, instr, lanes, sources: body.sources(instr).collect() }.execute()?;
        self.show(machine, instr, lanes);
        if let Next::Call(callee) = next {
            if self.callers.len() == MAX_CALL_DEPTH {
                return Err(Problem::TooDeep);
            }
            let arguments = body.sources(instr).collect();
            let frame = Frame { arguments, ..Frame::new(machine, callee, self.width, lanes)? };
            self.callers.push(std::mem::replace(&mut self.frame, frame));
        }
        Ok(matches!(next, Next::Wait))
    }

    /// Sends `lanes` out of `block`, whose jump or branch is `last`.
    fn leave(&mut self, block: Block, last: Option<Instr>, lanes: Lanes) {
        let plan = self.frame.plan;
        let condition = last.and_then(|last| plan.body.sources(last).next());
        match (&plan.edges[block][..], condition) {
            _ if matches!(last.map(|last| plan.body.op(last)), Some(Op::Jump(Jump::Halt | Jump::Abort))) => {
                self.alive.0 &= !lanes.0;
            }
            ([then, otherwise], Some(condition)) => {
                let taken = lanes.those(|lane| self.get(condition, 0, lane) != 0);
                self.follow(then, taken);
                self.follow(otherwise, Lanes(lanes.0 & !taken.0));
            }
            ([edge, ..], _) => self.follow(edge, lanes),
            ([], _) => {}
        }
    }

    fn follow(&mut self, edge: &Edge, lanes: Lanes) {
        if lanes.0 == 0 {
            return;
        }
        // Phis read all their sources before any is written.
        let slots = &self.frame.plan.slots;
        let rows =
            edge.copies.iter().flat_map(|&(phi, source)| (0..slots[phi].count).map(move |row| (phi, source, row)));
        let mut read = Vec::new();
        rows.clone().for_each(|(_, source, row)| read.extend(lanes.map(|lane| self.get(source, row, lane))));
        for ((phi, _, row), values) in rows.zip(read.chunks(lanes.0.count_ones() as usize)) {
            lanes.zip(values).for_each(|(lane, &value)| self.set(phi, row, lane, value));
        }
        self.frame.waiting.entry((edge.turn, edge.target)).or_default().0 |= lanes.0;
    }

    /// One component of a value. Those that it doesn't have are zero.
    #[inline]
    pub(super) fn get(&self, value: Value, component: usize, lane: usize) -> u64 {
        self.frame.row(value, component, self.width).get(lane).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn set(&mut self, value: Value, component: usize, lane: usize, bits: u64) {
        if let Some(entry) = self.row_mut(value, component).get_mut(lane) {
            *entry = bits;
        }
    }

    #[inline]
    pub(super) fn row_mut(&mut self, value: Value, component: usize) -> &mut [u64] {
        let range = self.frame.range(value, component, self.width);
        &mut self.frame.values[range]
    }
}

impl Frame<'_> {
    /// One component of a value, in each of `width` lanes. Empty if there is no such component.
    #[inline]
    pub(super) fn row(&self, value: Value, component: usize, width: usize) -> &[u64] {
        &self.values[self.range(value, component, width)]
    }

    #[inline]
    fn range(&self, value: Value, component: usize, width: usize) -> std::ops::Range<usize> {
        let slots = self.plan.slots[value];
        if component < slots.count {
            (slots.first + component) * width..(slots.first + component + 1) * width
        } else {
            0..0
        }
    }
}
