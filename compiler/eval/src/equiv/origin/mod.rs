//! The first wrong value: the earliest def of the second shader that differs from its counterpart, and leads to the
//! difference.
//!
//! Both shaders are run again, to record one thread's [`history`]. A [`survey`] finds the values that only one of them
//! computes. The earliest two of those that are [`counterparts`], or else the two effects that differ, are followed
//! back as far as they stay counterparts ([`descent`]). Where that ends in doubt, nothing is named.

mod counterparts;
mod descent;
mod history;
mod repair;
mod row;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use nir_ir::{Func, Instr, Op, Shader, Swizzle};

use super::comparison::Comparison;
use super::{Report, Side, Verdict};
use crate::number;
use counterparts::Suspicion;
use descent::{Lead, Next};
pub(super) use history::{History, Recorder};
use history::{Id, Node};
use repair::Repair;
pub(super) use row::Row;
use survey::{Facts, Survey};

/// How many threads a wrong value is followed through.
const MAX_THREADS: usize = 8;
/// How many pairs of one thread are followed back. All but the first are likely its consequences.
const MAX_PAIRS: usize = 8;

/// Where the second shader first goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// It may have passed the value to the thread in which the difference shows.
    pub thread: u64,
    /// In the second shader: a def, or a branch that goes the other way.
    pub wrong: Sighting,
    /// In the first. If the wrong value is a step within something that it computes in one go, it is that.
    /// `None` if no instruction there stands for it.
    pub counterpart: Option<Sighting>,
    /// In the second: what should equal the counterpart. It is the wrong value itself, unless that is such a step.
    pub compared: Option<Sighting>,
    /// What to say after the wrong instruction, as in "gives 0.82, where `fsat` gave 0.0".
    pub description: String,
}

/// One component of one execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    pub func: Func,
    pub instr: Instr,
    pub line: Option<u32>,
    pub component: u8,
    /// How often the thread had run the instruction before.
    pub occurrence: u32,
}

/// `shaders` are those of the comparison as they were given.
pub(super) fn find(shaders: [&Shader; 2], comparison: &Comparison<'_>, report: &Report) -> Option<Origin> {
    let (true, Verdict::Different(example), Some(replay)) =
        (comparison.options.finds_origin, &report.verdict, &report.replay)
    else {
        return None;
    };
    // If an address is wrong, the thread that the difference shows in may only be the one that was overwritten.
    let mut threads = VecDeque::from([0, 1, 6].map(|lane| example.thread ^ lane));
    let (mut tried, mut fallback) = (Vec::new(), None);
    while let Some(thread) = threads.pop_front().filter(|_| tried.len() < MAX_THREADS) {
        tried.push(thread);
        let [mut first, mut second] = comparison.shaders().map(|shader| Recorder::new(shader, thread));
        let mut inputs = comparison.inputs(replay);
        comparison.observe(Side::First, &mut inputs, &mut [&mut first]).ok()?;
        comparison.observe(Side::Second, &mut inputs, &mut [&mut second]).ok()?;
        let histories = [&first.history, &second.history];
        let lines = (thread == example.thread).then(|| example.observations.each_ref().map(|it| it.line));
        let effects = [0, 1].map(|side| effects(histories[side], lines.map(|lines| lines[side])));
        let surveys =
            Surveys([0, 1].map(|side| Survey::new(histories[side], histories[1 - side], effects[side].clone())));
        let suspects = |suspicion| surveys.suspect_pairs(suspicion).take(MAX_PAIRS);
        let of_effects =
            std::iter::once_with(|| lines.map_or(Err(Lead::Lost), |_| surveys.differing_effects(&effects)));
        for start in suspects(Suspicion::Strong).chain(of_effects).chain(suspects(Suspicion::Weak)) {
            match surveys.descend(start) {
                Lead::Found(pair) => return surveys.origin(shaders, pair, None),
                Lead::Within(pair, repair) => return surveys.origin(shaders, pair, Some(repair)),
                Lead::Elsewhere(others, pair) => {
                    fallback = fallback.or_else(|| surveys.origin(shaders, pair?, None));
                    others.into_iter().rev().for_each(|other| threads.push_front(other));
                    break;
                }
                Lead::Lost => {}
            }
        }
        threads.retain(|thread| !tried.contains(thread));
    }
    fallback
}

/// The nodes of the `line` that has the differing effect. In another thread, all that may reach this one.
fn effects(history: &History<'_>, line: Option<Option<u32>>) -> Vec<Id> {
    let is_effect = |&id: &Id| match line {
        // The effect is past the end of what was recorded, or the shader never got to it.
        _ if history.is_cut_off => true,
        Some(line) => line.is_some() && history.body(id)[history[id].instr].line == line,
        None => !history.has_result(id) || history.op(id).intrinsic().is_some() && !history[id].operands.is_empty(),
    };
    let mut effects: Vec<Id> = (0..history.nodes.len()).filter(is_effect).collect();
    if effects.is_empty() {
        effects.extend((0..history.nodes.len()).rev().find(|&id| history.is_branch(id)));
    }
    effects
}

/// A node of the first shader's history, and one of the second's.
type Pair = [Id; 2];

struct Surveys<'a>([Survey<'a>; 2]);

impl<'a> Surveys<'a> {
    fn nodes(&self, pair: Pair) -> [&'a Node; 2] {
        [0, 1].map(|side| &self.0[side].history[pair[side]])
    }

    fn ops(&self, pair: Pair) -> [&'a Op; 2] {
        [0, 1].map(|side| self.0[side].history.op(pair[side]))
    }

    fn roots(&self, pair: Pair) -> Pair {
        [0, 1].map(|side| self.0[side].history.root(pair[side]))
    }

    fn rows(&self, pair: Pair) -> [&'a Row; 2] {
        self.nodes(self.roots(pair)).map(|node| &node.row)
    }

    fn facts(&self, pair: Pair) -> [&Facts; 2] {
        [0, 1].map(|side| self.0[side].of(pair[side]))
    }

    /// In the thread that is followed, and by more than rounding.
    fn differ(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.rows(pair);
        !ours.agrees_at(theirs, 0)
    }

    /// In its neighbours too.
    fn agree(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.rows(pair);
        ours.agrees(theirs)
    }

    fn have_same_opcode(&self, pair: Pair) -> bool {
        let ([ours, theirs], nodes) = (self.ops(pair), self.nodes(pair));
        let is_same = match (ours, theirs) {
            (Op::Alu(ours, _), Op::Alu(theirs, _)) => ours == theirs,
            (Op::Intrinsic(ours, _), Op::Intrinsic(theirs, _)) => ours == theirs,
            (Op::Tex(ours), Op::Tex(theirs)) => ours.op == theirs.op,
            _ => std::mem::discriminant(ours) == std::mem::discriminant(theirs),
        };
        is_same && nodes[0].operands.len() == nodes[1].operands.len()
    }

    /// In any order.
    fn have_same_operands(&self, pair: Pair) -> bool {
        let [ours, mut theirs] = self.nodes(pair).map(|node| node.operands.clone());
        let mut take = |&ours: &Id| theirs.iter().position(|&it| self.agree([ours, it])).map(|at| theirs.remove(at));
        ours.iter().all(|operand| take(operand).is_some()) && theirs.is_empty()
    }

    fn have_same_support(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.facts(pair).map(|facts| &facts.support);
        ours == theirs && ours.as_ref().is_some_and(|support| !support.is_empty())
    }

    /// Whether they are equal, or both may be what a fault has made of equal values.
    fn may_correspond(&self, pair: Pair) -> bool {
        !self.differ(pair)
            || self.have_same_support(pair)
            || self.facts(pair).iter().all(|it| !it.is_settled && !it.is_constant)
                && self.have_same_opcode(self.roots(pair))
    }

    /// The operands of two nodes with one opcode, side by side. Those that commute are in the order that fits best.
    fn operand_pairs(&self, pair: Pair) -> Vec<Pair> {
        let [ours, theirs] = self.nodes(pair).map(|node| &node.operands);
        let straight: Vec<Pair> = ours.iter().zip(theirs).map(|(&ours, &theirs)| [ours, theirs]).collect();
        let Some(op) = self.ops(pair)[1].alu().filter(|op| op.is_commutative()) else { return straight };
        let (mut crossed, width) = (straight.clone(), usize::from(op.signature().inputs[0].components.max(1)));
        for index in (0..width).filter(|_| straight.len() >= 2 * width) {
            (crossed[index][1], crossed[index + width][1]) = (straight[index + width][1], straight[index][1]);
        }
        let fit = |pair: &Pair| {
            [!self.differ(*pair), self.agree(*pair), self.have_same_support(*pair), self.may_correspond(*pair)]
        };
        let fit = |pairs: &[Pair]| pairs.iter().flat_map(fit).filter(|&fits| fits).count();
        if fit(&crossed) > fit(&straight) { crossed } else { straight }
    }

    /// Where to start from, if the two lines with the differing effect ran equally often.
    fn differing_effects(&self, [ours, theirs]: &[Vec<Id>; 2]) -> Next {
        let is_comparable = ours.len() == theirs.len() && !self.0.iter().any(|survey| survey.history.is_cut_off);
        let pairs = || ours.iter().zip(theirs).map(|(&ours, &theirs)| [ours, theirs]);
        let has_other_bits = |pair| self.rows(pair)[0].own() != self.rows(pair)[1].own();
        let has_other_operands =
            |pair| self.have_same_opcode(pair) && self.operand_pairs(pair).into_iter().any(|it| self.differ(it));
        let pair = pairs()
            .find(|&pair| self.differ(pair) || has_other_operands(pair))
            .or_else(|| pairs().find(|&it| has_other_bits(it)));
        let pair = pair.filter(|pair| is_comparable && !self.0[1].history.is_branch(pair[1])).ok_or(Lead::Lost)?;
        match self.nodes(pair).map(|node| node.source) {
            [Some(ours), Some(theirs)] if has_other_bits(pair) => self.step_to([ours, theirs], pair),
            _ if self.have_same_opcode(pair) => Ok(pair),
            _ => Err(Lead::Lost),
        }
    }

    /// `None` if the second is only an effect, which the counterexample has already.
    fn origin(&self, shaders: [&Shader; 2], pair: Pair, repair: Option<Repair>) -> Option<Origin> {
        let ([first, second], wrong) = (self.0.each_ref().map(|it| it.history), repair.map_or(pair[1], |it| it.step));
        let spell = |history: &History<'_>, id: Id, value| number::spell(history.body(id), history[id].instr, value);
        let [right, given] = [(first, pair[0]), (second, wrong)].map(|(it, id)| spell(it, id, it[id].row.own()));
        let counterpart = sighting(shaders[0], first, pair[0]);
        let name = counterpart.map_or("its counterpart".into(), |_| format!("`{}`", first.op(pair[0]).written_name()));
        let shape = second.body(wrong).shape(second[wrong].instr);
        let part = match shape.components {
            0 | 1 => String::new(),
            count => format!(" in .{}", Swizzle::splat(second[wrong].component, 1).letters(count)),
        };
        let description = match repair.filter(|repair| repair.step != pair[1]) {
            _ if second.is_branch(wrong) => "takes the other branch than before".into(),
            _ if !second.has_result(wrong) => return None,
            None => format!("gives {given}{part}, where {name} gave {right}"),
            Some(Repair { op, is_swapped, value, .. }) => {
                let change = if is_swapped { "swapping its operands".into() } else { format!("`{op}`") };
                format!(
                    "gives {given}{part}, where {change} would give {} and so match {name}",
                    spell(second, wrong, value)
                )
            }
        };
        let [wrong, compared] = [wrong, pair[1]].map(|id| sighting(shaders[1], second, id));
        Some(Origin { thread: second.thread, wrong: wrong?, counterpart, compared, description })
    }
}

fn sighting(shader: &Shader, history: &History<'_>, id: Id) -> Option<Sighting> {
    let Node { func, instr, component, occurrence, .. } = history[id];
    let line = history.body(id)[instr].line;
    super::is_written(shader, func, instr).then_some(Sighting { func, instr, line, component, occurrence })
}
