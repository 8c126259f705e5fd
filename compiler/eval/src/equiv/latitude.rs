//! Follows through a run of the first shader how closely each effect is prescribed.
//!
//! Repeating a run with other choices can only sample what is open. That will not do for inputs that are NaN, infinite
//! or huge, after which nearly anything may happen. So here whatever depends on such a result is marked, in one run.

use cranelift_entity::SecondaryMap;
use nir_ir::attribute::FloatMode;
use nir_ir::ops::{Effect, Kind, Lanes, SourceRole};
use nir_ir::{AluFlags, Func, Op, Operand, Shader, Value, float};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::computation::{Computation, Precision};
use super::effects::Effects;
use super::freedom::are_close;
use super::instructions::is_decision;
use super::location::Location;
use crate::alu::{Components, Source};
use crate::interpreter::{Executed, Observer};

/// The floats that a texture or another lane can be asked about. A larger one has lost its fraction.
const MODERATE: f64 = 65536.0;

/// How far a value may differ in the second shader. It has the widest latitude of all that it depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Latitude {
    /// No float arithmetic went into it.
    #[default]
    Plain,
    /// Only exact float arithmetic did.
    Exact,
    Rounded,
    Open,
}

/// Of each thread. It only ever widens, so that it holds for every iteration of a loop.
#[derive(Clone, Default)]
struct ByThread(Vec<Latitude>);

impl ByThread {
    fn get(&self, thread: u64) -> Latitude {
        self.0.get(thread as usize).copied().unwrap_or_default()
    }

    fn widen(&mut self, thread: u64, latitude: Latitude) {
        if latitude > self.get(thread) {
            self.0.resize(self.0.len().max(thread as usize + 1), Latitude::Plain);
            self.0[thread as usize] = latitude;
        }
    }
}

#[derive(Default)]
pub(super) struct Latitudes {
    mode: FloatMode,
    allows_shortcuts: bool,
    /// Whether anything counts as [`Latitude::Open`].
    has_edges: bool,
    values: SecondaryMap<Func, SecondaryMap<Value, ByThread>>,
    cells: FxHashMap<u64, Latitude>,
    /// Of the memory that has no cells: outputs and images.
    other_memory: Latitude,
    /// Of which instructions a thread runs and which addresses it writes, and the widest of all threads.
    paths: ByThread,
    widest_path: Latitude,
    /// Of the effects on each line.
    lines: FxHashMap<Option<u32>, ByThread>,
}

impl Latitudes {
    pub(super) fn new(mode: FloatMode, allows_shortcuts: bool, has_edges: bool) -> Self {
        Self { mode, allows_shortcuts, has_edges, ..Self::default() }
    }

    pub(super) fn at(&self, location: Location, runs: [&Effects; 2]) -> Latitude {
        match runs.map(|run| run.written.get(&location)) {
            [None, None] => self.widest_path,
            [first, second] => {
                let value = first.and_then(|effect| Some(self.lines.get(&effect.line)?.get(effect.thread)));
                let paths = first.into_iter().chain(second).map(|effect| self.paths.get(effect.thread));
                paths.chain(value).max().unwrap_or_default()
            }
        }
    }

    fn widen_path(&mut self, thread: u64, latitude: Latitude) {
        self.paths.widen(thread, latitude);
        self.widest_path = self.widest_path.max(latitude);
    }

    /// Of the sources whose numbers pass `counts`.
    fn of_sources(&self, at: &Executed<'_>, thread: u64, counts: impl Fn(usize) -> bool) -> Latitude {
        let sources = at.body.sources(at.instr).enumerate().filter(|&(index, _)| counts(index));
        sources.map(|(_, source)| self.values[at.func][source].get(thread)).max().unwrap_or_default()
    }

    fn compute(&mut self, at: &Executed<'_>, computation: Computation<'_>) {
        let signature = computation.op.signature();
        let is_exact = computation.precision() == Precision::Exact;
        let own = match signature.inputs.iter().any(|input| input.ty.kind == Kind::Float) {
            false if !computation.gives_float() => Latitude::Plain,
            _ if is_exact => Latitude::Exact,
            _ => Latitude::Rounded,
        };
        for thread in at.threads() {
            let inherited = self.of_sources(at, thread, |_| true);
            let is_open = self.has_edges && inherited < Latitude::Open && is_open(at, thread, computation, inherited);
            self.values[at.func][at.instr].widen(thread, if is_open { Latitude::Open } else { inherited.max(own) });
        }
    }

    /// What any instruction but an ALU one takes in from others than its thread's sources.
    fn of_surroundings(&self, at: &Executed<'_>) -> Latitude {
        let op = at.body.op(at.instr);
        match op.intrinsic().map(|intrinsic| intrinsic.effect()) {
            Some(Effect::Atomic(_)) if at.accesses.is_empty() => self.widest_path.max(self.other_memory),
            Some(Effect::Atomic(_) | Effect::Barrier) => self.widest_path,
            Some(Effect::Load(_)) if at.accesses.is_empty() && !at.body.can_reorder(at.instr) => self.other_memory,
            Some(_) if matches!(op.lanes(), Lanes::Quad | Lanes::Active) => {
                let lanes = at.threads().map(|thread| self.of_sources(at, thread, |_| true));
                lanes.fold(self.widest_path, Ord::max)
            }
            _ => Latitude::Plain,
        }
    }

    /// A texture and a derivative do arithmetic of their own, which preserves nothing.
    fn of_sampling(&self, at: &Executed<'_>, thread: u64) -> Latitude {
        let op = at.body.op(at.instr);
        let is_float_scan = op.indices().and_then(|indices| indices.reduction_op().known());
        let is_float_scan = is_float_scan.is_some_and(|it| it.alu().signature().output.ty.kind == Kind::Float);
        if !matches!(op, Op::Tex(_)) && op.derivative().is_none() && !is_float_scan {
            return Latitude::Plain;
        }
        let is_wild = |thread| {
            at.body.sources(at.instr).any(|source| {
                let shape = at.body.shape(source);
                let size = |component| float::to_f64(shape.bits, at.get(source, component, thread)).abs();
                (0..shape.components).any(|component| !(..=MODERATE).contains(&size(component)))
            })
        };
        let is_open =
            self.has_edges && if matches!(op, Op::Tex(_)) { is_wild(thread) } else { at.threads().any(is_wild) };
        if is_open { Latitude::Open } else { Latitude::Rounded }
    }

    fn act(&mut self, at: &Executed<'_>) {
        let (op, surroundings) = (at.body.op(at.instr), self.of_surroundings(at));
        let data = op.intrinsic().and_then(|intrinsic| intrinsic.source_with(SourceRole::Data));
        for access in at.accesses.iter().filter(|access| !access.is_write) {
            let stored = self.cells.get(&access.cell).copied().unwrap_or_default();
            self.values[at.func][at.instr].widen(access.thread, stored);
        }
        for thread in at.threads() {
            let latitude = self.of_sources(at, thread, |_| true).max(surroundings).max(self.of_sampling(at, thread));
            self.values[at.func][at.instr].widen(thread, latitude);
            if op.can_eliminate() {
                continue;
            }
            let steers = is_decision(op) || at.body.sources(at.instr).len() == 0 || matches!(op, Op::Call { .. });
            let place = self.of_sources(at, thread, |index| data.is_some_and(|data| index != data));
            self.widen_path(thread, if steers { latitude } else { place });
            let latitude = self.values[at.func][at.instr].get(thread);
            self.lines.entry(at.body[at.instr].line).or_default().widen(thread, latitude);
            if data.is_some() && at.accesses.is_empty() {
                self.other_memory = self.other_memory.max(latitude);
            }
        }
        for access in at.accesses.iter().filter(|access| access.is_write) {
            let latitude = self.values[at.func][at.instr].get(access.thread).max(self.paths.get(access.thread));
            self.cells.insert(access.cell, latitude);
        }
    }
}

impl Observer for Latitudes {
    fn executed(&mut self, at: &Executed<'_>) {
        match Computation::of(at.body, at.instr, self.mode, self.allows_shortcuts) {
            _ if matches!(at.body.op(at.instr), Op::Const(_)) => {}
            Some(computation) if !computation.op.is_derivative() => self.compute(at, computation),
            _ => self.act(at),
        }
    }

    fn follows_memory(&self) -> bool {
        true
    }
}

/// Whether any value will do for some component that `thread` has just computed.
fn is_open(at: &Executed<'_>, thread: u64, computation: Computation<'_>, inherited: Latitude) -> bool {
    let read = |operand: Operand| -> (u8, Components) {
        let components = operand.swizzle.iter().map(|component| at.get(operand.value, component, thread));
        (at.body.shape(operand.value).bits, components.collect())
    };
    let operands: SmallVec<[_; 4]> = at.body.operands(at.instr).map(read).collect();
    let sources: SmallVec<[_; 4]> =
        operands.iter().map(|(bits, components)| Source { bits: *bits, components }).collect();
    let (computation, (_, results)) = (computation.on(&sources), read(at.body.whole(at.instr)));
    let compares = computation.op.signature().output.ty.kind == Kind::Bool;
    (0..results.len()).any(|index| {
        let is_tie = || matches!(computation.floats(&results, index)[..], [(a, _), (b, _)] if are_close(a, b));
        computation.is_undefined(&results, index)
            || computation.is_out_of_range(&results, index)
            || compares && inherited == Latitude::Rounded && is_tie()
    })
}

/// Whether `shader` has an instruction that asks to be exact.
pub(super) fn has_exact_arithmetic(shader: &Shader) -> bool {
    let is_exact = |op: &Op| matches!(op, Op::Alu(_, flags) if flags.contains(AluFlags::EXACT));
    shader.ops().any(is_exact)
}
