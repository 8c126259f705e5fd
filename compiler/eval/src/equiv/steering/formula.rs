//! How one thread's conditions follow from its inputs, and a search for inputs that make them come out as wanted.
//!
//! Each move takes a condition that is wrong, and walks down to an input. At each operation it picks an operand, and a
//! value for that which gives the wanted result or comes nearest to it.

use std::collections::BTreeMap;

use nir_ir::ops::{AluOp, AluType, Lanes};
use nir_ir::{Func, Instr, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::guesses::Step;
use crate::alu::{self, Source};
use crate::equiv::inputs::{Inputs, Read};
use crate::equiv::instructions::is_decision;
use crate::equiv::origin::History;
use crate::fingerprint;

/// What is further back is taken as fixed.
const MAX_TERMS: usize = 2048;
/// How many earlier decisions are kept as they were, if possible.
const MAX_KEPT: usize = 48;
const MAX_MOVES: u64 = 64;
/// After so many moves the search starts afresh.
const RESTART: u64 = 16;

type Operands = SmallVec<[usize; 3]>;

#[derive(Clone)]
struct Term {
    origin: Origin,
    bits: u8,
    value: u64,
}

#[derive(Clone)]
enum Origin {
    Fixed,
    /// From this bit of the input on.
    Input(u64, u8),
    /// One component of an operation. The operands are the scalars of all its sources.
    Alu {
        op: AluOp,
        component: u8,
        operands: Operands,
    },
}

#[derive(Clone)]
pub(super) struct Formula {
    /// Each comes after its operands.
    terms: Vec<Term>,
    /// Terms with the truth that they should have. The first is the goal.
    conditions: Vec<(usize, bool)>,
    inputs: BTreeMap<u64, u64>,
}

impl Formula {
    /// For making the condition of the node `goal` go `way`. `None` if no input feeds it.
    pub(super) fn new(
        history: &History<'_>,
        goal: usize,
        way: bool,
        reads: &[Read],
        inputs: &Inputs<'_>,
    ) -> Option<Self> {
        // Later iterations of a loop mostly repeat the first ones.
        let earlier = (0..goal).rev().filter(|&id| is_decision(history.op(id)) && history[id].occurrence < 2);
        let earlier = earlier.filter_map(|id| history[id].operands.first().copied()).take(MAX_KEPT);
        let mut conditions = vec![(*history[goal].operands.first()?, way)];
        conditions.extend(earlier.map(|condition| (condition, history[condition].row.own() != 0)));

        let mut by_site = FxHashMap::<(Func, Instr, u8), Vec<Read>>::default();
        reads.iter().for_each(|&read| by_site.entry((read.func, read.instr, read.component)).or_default().push(read));
        let mut formula = Self { terms: Vec::new(), conditions: Vec::new(), inputs: BTreeMap::new() };
        let mut terms = FxHashMap::<usize, usize>::default();
        for (id, feeders) in cone(history, conditions.iter().map(|&(id, _)| id)) {
            let (node, operands) = (&history[id], feeders.iter().map(|id| terms[id]).collect::<Operands>());
            let read = by_site.get(&(node.func, node.instr, node.component));
            let origin = match (history.op(id), &operands[..]) {
                (&Op::Alu(op, _), _) if !is_copy(op) && operands.iter().any(|&it| formula.is_free(it)) => {
                    Origin::Alu { op, component: node.component, operands }
                }
                (op, &[source]) if op.alu().is_none_or(is_copy) => {
                    terms.insert(id, source);
                    continue;
                }
                _ => match read.and_then(|reads| reads.get(node.occurrence as usize)) {
                    Some(&read) => formula.input(read, inputs),
                    None => Origin::Fixed,
                },
            };
            terms.insert(id, formula.terms.len());
            formula.terms.push(Term { origin, bits: node.row.bits, value: node.row.own() });
        }
        let conditions: Vec<_> = conditions.iter().map(|&(id, truth)| (terms[&id], truth)).collect();
        formula.conditions = conditions.iter().copied().filter(|&(term, _)| formula.is_free(term)).collect();
        formula.is_free(conditions[0].0).then_some(formula)
    }

    fn input(&mut self, Read { input, shift, .. }: Read, inputs: &Inputs<'_>) -> Origin {
        let Some(value) = inputs.generated(input) else { return Origin::Fixed };
        self.inputs.insert(input, value);
        Origin::Input(input, shift)
    }

    fn is_free(&self, term: usize) -> bool {
        !matches!(self.terms[term].origin, Origin::Fixed)
    }

    /// Values for all the inputs that reach the goal, and overturn as few earlier decisions as the search can manage.
    pub(super) fn solve(&self, seed: u64) -> Option<BTreeMap<u64, u64>> {
        let (mut state, mut best) = (self.clone(), None);
        let mut draws = (0_u64..).map(|draw| fingerprint::of((seed, draw)));
        let mut random = || draws.next().unwrap_or_default();
        for step in 1..=MAX_MOVES {
            let is_wrong = |&(term, truth): &(usize, bool)| (state.terms[term].value != 0) != truth;
            let wrong: Vec<_> = state.conditions.iter().copied().filter(is_wrong).collect();
            if !is_wrong(&state.conditions[0]) && best.as_ref().is_none_or(|(fewest, _)| wrong.len() < *fewest) {
                best = Some((wrong.len(), state.inputs.clone()));
            }
            if wrong.is_empty() {
                break;
            }
            if step % RESTART == 0 {
                state = self.clone();
                continue;
            }
            let (term, truth) = wrong[if is_wrong(&state.conditions[0]) { 0 } else { random() as usize % wrong.len() }];
            state.push(term, if truth { alu::truncate(u64::MAX, state.terms[term].bits) } else { 0 }, &mut random);
        }
        best.map(|(_, inputs)| inputs)
    }

    /// Changes one input so that `term` gets nearer to `target`.
    fn push(&mut self, mut term: usize, mut target: u64, random: &mut dyn FnMut() -> u64) {
        loop {
            let Term { origin, bits, value } = &self.terms[term];
            match *origin {
                Origin::Fixed => return,
                Origin::Input(input, shift) => return self.flip(input, (target ^ value) << shift),
                Origin::Alu { op, ref operands, .. } => {
                    let inputs = op.signature().inputs;
                    let width = (operands.len() / inputs.len()).max(1);
                    let typed = operands.iter().enumerate().map(|(index, &operand)| {
                        let kind = inputs[(index / width).min(inputs.len() - 1)].ty.kind;
                        (AluType { kind, bits: self.terms[operand].bits }, self.terms[operand].value)
                    });
                    let step = Step {
                        operands: &typed.collect::<SmallVec<[_; 4]>>(),
                        result: (AluType { bits: *bits, ..op.signature().output.ty }, *value),
                        target,
                        evaluate: &|index, value| self.evaluate(term, Some((index, value))),
                    };
                    let free = (0..operands.len()).filter(|&index| self.is_free(operands[index]));
                    let Some((index, value)) = step.best_change(free, random) else { return };
                    (term, target) = (operands[index], value);
                }
            }
        }
    }

    /// Inverts these bits of an input, and brings the terms up to date.
    fn flip(&mut self, input: u64, bits: u64) {
        self.inputs.entry(input).and_modify(|value| *value ^= bits);
        let mut has_changed = vec![false; self.terms.len()];
        for term in 0..self.terms.len() {
            let old = &self.terms[term];
            let value = match old.origin {
                Origin::Input(own, shift) if own == input => alu::truncate(old.value ^ bits >> shift, old.bits),
                Origin::Alu { ref operands, .. } if operands.iter().any(|&operand| has_changed[operand]) => {
                    self.evaluate(term, None).unwrap_or(old.value)
                }
                _ => continue,
            };
            has_changed[term] = std::mem::replace(&mut self.terms[term].value, value) != value;
        }
    }

    /// An operation's value, perhaps with another value for one operand.
    fn evaluate(&self, term: usize, change: Option<(usize, u64)>) -> Option<u64> {
        let Term { origin: Origin::Alu { op, component, operands }, bits, .. } = &self.terms[term] else { return None };
        let mut values: SmallVec<[u64; 4]> = operands.iter().map(|&operand| self.terms[operand].value).collect();
        change.inspect(|&(index, value)| values[index] = value);
        let (mut sources, mut first) = (SmallVec::<[Source<'_>; 4]>::new(), 0);
        for input in op.signature().inputs {
            let components = values.get(first..first + usize::from(input.components.max(1)))?;
            sources.push(Source { bits: self.terms[operands[first]].bits, components });
            first += components.len();
        }
        let count = op.signature().output.components;
        let results = alu::evaluate(*op, (*bits, count.max(1)), &sources)?;
        results.get(if count == 0 { 0 } else { usize::from(*component) }).copied()
    }
}

fn is_copy(op: AluOp) -> bool {
    op.is_vec() || op == AluOp::mov
}

/// The nodes that `roots` are computed from, in order, each with those that feed it.
fn cone(history: &History<'_>, roots: impl Iterator<Item = usize>) -> BTreeMap<usize, Operands> {
    let (mut cone, mut pending) = (BTreeMap::new(), roots.collect::<std::collections::VecDeque<_>>());
    while let Some(id) = pending.pop_front() {
        if cone.contains_key(&id) {
            continue;
        }
        let node = &history[id];
        let feeders: Operands = match history.op(id) {
            _ if cone.len() >= MAX_TERMS => Operands::new(),
            Op::Alu(op, _) if !is_copy(*op) => node.operands.clone(),
            // What is read from another lane may be the same in all of them.
            op if op.lanes() == Lanes::Active => {
                node.operands.iter().copied().take(1).filter(|&it| history[it].row.own() == node.row.own()).collect()
            }
            _ => node.source.into_iter().collect(),
        };
        pending.extend(feeders.iter().copied());
        cone.insert(id, feeders);
    }
    cone
}
