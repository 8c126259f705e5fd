//! Finding the wrong step of a value that the first shader computes in one go.
//!
//! ```text
//! %3 = fdot2 %1, %2        %3 = fadd %1.x, %2.x      With `fmul` here, %5 is what `fdot2` gave
//!                          %4 = fmul %1.y, %2.y
//!                          %5 = fadd %3, %4
//! ```
//!
//! No step has a counterpart. But if changing just one gives the right result in each thread, that is the wrong one.

use nir_ir::ops::AluOp;
use rustc_hash::FxHashMap;

use super::history::{History, Id};
use super::pairs::{Pair, Surveys};
use super::row::{self, Row};
use super::survey::Survey;
use crate::alu::{self, Source};

const MAX_STEPS: usize = 32;
/// How many other opcodes are proposed for one value.
const MAX_PROPOSALS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Repair {
    pub step: Id,
    pub op: AluOp,
    /// Whether its first two operands change places.
    pub is_swapped: bool,
    /// What the step then gives.
    pub value: u64,
}

impl Repair {
    /// One component of the step's result, from the bit size and the value of each scalar that it reads.
    pub(super) fn apply(self, bits: u8, component: u8, scalars: &[(u8, u64)]) -> Option<u64> {
        let (signature, values) = (self.op.signature(), scalars.iter().map(|&(_, value)| value).collect::<Vec<_>>());
        let (mut sources, mut start) = (Vec::new(), 0);
        for input in signature.inputs {
            let end = start + usize::from(input.components.max(1));
            sources.push(Source { components: values.get(start..end)?, bits: scalars[start].0 });
            start = end;
        }
        if self.is_swapped {
            sources.swap(0, 1);
        }
        let count = signature.output.components.max(1);
        alu::evaluate(self.op, (bits, count), &sources)?.get(usize::from(component % count)).copied()
    }
}

impl Survey<'_> {
    /// The unsettled values that `last` is computed from, in order and ending with itself. `None` if they are many.
    ///
    /// Its own operands need a twin to be left out, since a wrong `fabs` may well give what another value has.
    pub(super) fn unsettled_steps(&self, last: Id) -> Option<Vec<Id>> {
        let (mut steps, mut pending) = (vec![last], vec![(last, 0)]);
        while let Some((id, depth)) = pending.pop() {
            for root in self.history[id].operands.iter().map(|&operand| self.history.root(operand)) {
                let is_step = !self.facts[root].has_twin && !self.history[root].operands.is_empty();
                let is_step = is_step && !(self.facts[root].is_settled && depth > 0);
                if is_step && !steps.contains(&root) {
                    steps.push(root);
                    pending.push((root, depth + 1));
                }
            }
            if steps.len() > MAX_STEPS {
                return None;
            }
        }
        steps.sort_unstable();
        Some(steps)
    }
}

impl Surveys<'_> {
    /// Changes to a value's own instruction by which it would be one that the first shader has, each with that one.
    pub(super) fn proposals(&self, id: Id) -> impl Iterator<Item = (Id, Repair)> {
        let (second, row) = (&self.0[1], *self.0[1].history.row(id));
        let proposals = changes(second.history, id).filter_map(move |repair| {
            let mut changed = row;
            for place in row::places(row.active) {
                changed.values[place] = recompute(second.history, &[id], place, Some(repair))?[&id];
            }
            let counterpart =
                second.likeness(id, repair.op.name(), &changed).filter(|_| !changed.agrees_at(&row, 0))?;
            let is_missed =
                self.0[0].history.op(counterpart).alu() == Some(repair.op) || !self.0[0].facts[counterpart].is_shared;
            is_missed.then_some((counterpart, Repair { value: changed.own(), ..repair }))
        });
        proposals.take(MAX_PROPOSALS)
    }

    /// A change that makes the second value the first: to its last step, or else to the only step that will do.
    pub(super) fn repair(&self, pair: Pair) -> Option<Repair> {
        let (history, [right, wrong]) = (self.0[1].history, self.rows(pair));
        let mut steps = self.0[1].unsettled_steps(pair[1])?;
        steps.retain(|&step| history.op(step).alu().is_some());
        // A neighbour that took another way to these steps has other operands.
        let is_faithful = |&place: &usize| {
            recompute(history, &steps, place, None)
                .is_some_and(|values| values.get(&pair[1]) == Some(&wrong.values[place]))
        };
        let places: Vec<usize> = row::places(right.active & wrong.active).filter(is_faithful).collect();
        let value_if_right = |repair: Repair| {
            let mut own = None;
            for &place in &places {
                let values = recompute(history, &steps, place, Some(repair))?;
                let result = Row { values: [values[&pair[1]]; row::PLACES], ..*wrong };
                result.agrees_at(right, place).then_some(())?;
                own = own.or(Some(values[&repair.step]));
            }
            own
        };
        let mut repairs = steps.iter().rev().filter_map(|&step| {
            changes(history, step).find_map(|repair| Some(Repair { value: value_if_right(repair)?, ..repair }))
        });
        repairs.next().filter(|repair| repair.step == pair[1] || right.is_telling() && repairs.next().is_none())
    }
}

/// Its operands swapped, and then each opcode that every driver has and that takes the same operands.
fn changes(history: &History<'_>, step: Id) -> impl Iterator<Item = Repair> {
    let own = history.op(step).alu();
    let form =
        |op: AluOp| op.signature().inputs.iter().chain([&op.signature().output]).map(|it| (it.ty.bits, it.components));
    let fits = move |op: &AluOp| op.vendor().is_none() && own.is_some_and(|own| form(*op).eq(form(own)));
    // The shortest names are those of the plain opcodes: `fmul` explains more than `fmulz`.
    let mut others: Vec<AluOp> = AluOp::ALL.iter().copied().filter(fits).collect();
    others.sort_by_key(|op| op.name().len());
    let swapped = own.filter(|op| op.signature().inputs.len() > 1).map(|op| (op, true));
    let changes = swapped.into_iter().chain(others.into_iter().map(|op| (op, false)));
    changes.map(move |(op, is_swapped)| Repair { step, op, is_swapped, value: 0 })
}

/// The values of `steps` in the thread at `place`.
fn recompute(history: &History<'_>, steps: &[Id], place: usize, repair: Option<Repair>) -> Option<FxHashMap<Id, u64>> {
    let mut values = FxHashMap::default();
    for &step in steps {
        let as_it_is = Repair { step, op: history.op(step).alu()?, is_swapped: false, value: 0 };
        let scalar = |&id: &Id| {
            (history[id].row.bits, values.get(&history.root(id)).copied().unwrap_or(history[id].row.values[place]))
        };
        let (node, repair) = (&history[step], repair.filter(|repair| repair.step == step).unwrap_or(as_it_is));
        let value =
            repair.apply(node.row.bits, node.component, &node.operands.iter().map(scalar).collect::<Vec<_>>())?;
        values.insert(step, value);
    }
    Some(values)
}
