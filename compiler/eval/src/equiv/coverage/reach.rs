//! Which effects and edits ran, and which ways each condition went.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::AluOp;
use nir_ir::{Func, Instr, Op, Shader};

use crate::equiv::instructions::{is_decision, is_effect};
use crate::interpreter::{Executed, Observer};

/// A thread that got somewhere, in the run with this number among those that counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::equiv) struct Visit {
    pub run: usize,
    pub thread: u64,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_watched: bool,
    is_effect: bool,
    /// One without a condition always goes the true way.
    has_condition: bool,
    /// The ways that it went in the runs that counted, and in the one under way.
    ways: [bool; 2],
    pending: [bool; 2],
    first: Option<Visit>,
    latest: Option<Visit>,
}

#[derive(Default)]
pub(in crate::equiv) struct Reach {
    marks: SecondaryMap<Func, SecondaryMap<Instr, Mark>>,
    /// The effects and the instructions with a condition, selects too, in the order of the text.
    marked: Vec<(Func, Instr)>,
    /// Each instruction that the run under way got to, with the first thread.
    pending: Vec<(Func, Instr, u64)>,
}

impl Reach {
    pub(super) fn new(shader: &Shader, edits: &[(Func, Instr)]) -> Self {
        let mut reach = Self::default();
        edits.iter().for_each(|&(func, instr)| reach.marks[func][instr].is_watched = true);
        for (func, body) in shader.bodies() {
            for instr in body.instrs() {
                let op = body.op(instr);
                let has_condition = is_decision(op) || matches!(op, Op::Alu(AluOp::bcsel | AluOp::b32csel, _));
                let is_effect = is_effect(body, instr);
                if has_condition || is_effect {
                    reach.marks[func][instr] = Mark { is_watched: true, is_effect, has_condition, ..Mark::default() };
                    reach.marked.push((func, instr));
                }
            }
        }
        reach
    }

    /// Ends a run. What it reached is forgotten unless it has a number, as one that counts.
    pub(in crate::equiv) fn settle(&mut self, run: Option<usize>) {
        for (func, instr, thread) in self.pending.drain(..) {
            let mark = &mut self.marks[func][instr];
            let pending = std::mem::take(&mut mark.pending);
            if let Some(run) = run {
                mark.ways = [0, 1].map(|way| mark.ways[way] || pending[way]);
                mark.latest = Some(Visit { run, thread });
                mark.first = mark.first.or(mark.latest);
            }
        }
    }

    pub(in crate::equiv) fn has_gone(&self, func: Func, instr: Instr, way: bool) -> bool {
        self.marks[func][instr].ways[usize::from(way)]
    }

    pub(super) fn has_run(&self, func: Func, instr: Instr) -> bool {
        self.marks[func][instr].first.is_some()
    }

    /// The first and the latest, while it had a way left to go.
    pub(in crate::equiv) fn visits(&self, func: Func, instr: Instr) -> Option<[Visit; 2]> {
        let Mark { first, latest, .. } = self.marks[func][instr];
        Some([first?, latest?])
    }

    pub(super) fn effects(&self) -> impl Iterator<Item = (Func, Instr)> {
        self.marked.iter().copied().filter(|&(func, instr)| self.marks[func][instr].is_effect)
    }

    pub(in crate::equiv) fn decisions(&self) -> impl Iterator<Item = (Func, Instr)> {
        self.marked.iter().copied().filter(|&(func, instr)| self.marks[func][instr].has_condition)
    }
}

impl Observer for Reach {
    fn executed(&mut self, at: &Executed<'_>) {
        let Mark { is_watched, has_condition, ways, pending, .. } = self.marks[at.func][at.instr];
        let is_new = |way: usize| !ways[way] && !pending[way];
        if !(has_condition && is_new(0) || is_watched && is_new(1)) {
            return;
        }
        let (mark, condition) = (&mut self.marks[at.func][at.instr], at.body.operands(at.instr).next());
        for thread in at.threads() {
            if mark.pending == [false; 2] {
                self.pending.push((at.func, at.instr, thread));
            }
            let condition = condition.filter(|_| has_condition);
            mark.pending[usize::from(condition.is_none_or(|it| at.get(it.value, it.swizzle.get(0), thread) != 0))] =
                true;
        }
    }
}
