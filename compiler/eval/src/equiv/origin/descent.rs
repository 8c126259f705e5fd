//! From two counterparts that differ, back to the earliest such pair that explains them.

use nir_ir::Op;
use nir_ir::ops::Lanes;

use super::history::Id;
use super::repair::Repair;
use super::row;
use super::{Pair, Surveys};

/// A value that is computed in another way is only named if it takes at most so many steps from values that are right.
/// In more, the fault could be anywhere.
const MAX_REWRITE: usize = 8;

pub(super) enum Lead {
    /// The second is the first wrong value.
    Found(Pair),
    /// The first wrong value is a step of the second that has no counterpart.
    Within(Pair, Repair),
    /// The wrong value comes from one of these threads. If they show nothing, the pair is the answer, if there is one.
    Elsewhere(Vec<u64>, Option<Pair>),
    Lost,
}

impl Surveys<'_> {
    pub(super) fn descend(&self, mut pair: Pair) -> Lead {
        loop {
            match self.step(pair) {
                Ok(earlier) => pair = earlier,
                Err(lead) => return lead,
            }
        }
    }

    fn step(&self, pair: Pair) -> Result<Pair, Lead> {
        let (ops, writers) = (self.ops(pair), self.nodes(pair).map(|node| node.writer));
        let is_like = self.have_same_opcode(pair);
        let mut wrong = if is_like { self.differing_operands(pair) } else { Vec::new() };
        if wrong.is_empty() && writers.iter().any(Option::is_some) {
            return Err(Lead::Elsewhere(writers.into_iter().rev().flatten().collect(), Some(pair)));
        }
        if is_like && wrong.is_empty() && ops[0] == ops[1] && ops[1].lanes() != Lanes::Own {
            return Err(Lead::Elsewhere(self.other_lanes(pair), None));
        }
        if !is_like {
            return self.step_across(pair);
        }
        if wrong.is_empty() || self.have_same_operands(pair) && wrong.len() > 1 {
            return Err(Lead::Found(pair));
        }
        wrong.sort_by_key(|&operands| self.roots(operands)[1]);
        let roots = self.roots(wrong[0]);
        if wrong.iter().all(|&operands| self.roots(operands) == roots) {
            return self.step_to(wrong[0], pair);
        }
        let is_tainted = |&operands: &Pair| {
            let roots = self.roots(operands);
            self.have_same_support(roots)
                || self.have_same_opcode(roots) && self.facts(roots).iter().all(|it| !it.is_settled)
        };
        match wrong.iter().all(is_tainted) {
            true => Ok(roots),
            false => self.step_across(pair),
        }
    }

    /// `operands` are all that differs in `users`. Either the second was computed wrongly, or it is the wrong one to use.
    pub(super) fn step_to(&self, operands: Pair, users: Pair) -> Result<Pair, Lead> {
        let (roots, second) = (self.roots(operands), self.0[1].history);
        if let Some(choices) = self.differing_choices(operands) {
            return self.step_to(choices.0, choices.1);
        }
        let [ours, theirs] = self.facts(roots);
        let is_new = match second.op(roots[1]) {
            Op::Const(_) => !theirs.is_shared || !ours.is_shared && self.have_same_opcode(roots),
            _ if !theirs.is_settled => true,
            _ => {
                !(ours.has_twin && theirs.has_twin) && (self.have_same_opcode(roots) || self.have_same_operands(roots))
            }
        };
        if is_new {
            return Ok(roots);
        }
        // It was computed rightly, so the fault is with the earliest copy that the first shader doesn't make.
        let copies = std::iter::successors(Some(operands[1]), |&id| second[id].source);
        let strange = copies.take_while(|&id| second[id].source.is_some() && !self.0[1].facts[id].has_twin);
        let copy = strange.filter(|&id| second.has_result(id)).last();
        Err(Lead::Found(copy.map_or(users, |copy| [self.like_copy(operands[0], copy), copy])))
    }

    /// The first shader's copy on the way to `operand` that has the opcode of `copy`, or else `operand`.
    fn like_copy(&self, operand: Id, copy: Id) -> Id {
        let mut copies = std::iter::successors(Some(operand), |&id| self.0[0].history[id].source);
        copies.find(|&id| self.have_same_opcode([id, copy])).unwrap_or(operand)
    }

    /// While two values come through the same copies: a condition or an address in which those differ, and the copies.
    fn differing_choices(&self, mut copies: Pair) -> Option<(Pair, Pair)> {
        while let [Some(ours), Some(theirs)] = self.nodes(copies).map(|node| node.source)
            && self.have_same_opcode(copies)
        {
            let mut choices = self.operand_pairs(copies);
            let is_select = self.ops(copies)[1].alu().is_some();
            if is_select && !choices.iter().skip(1).all(|&arms| self.may_correspond(arms)) {
                return None;
            }
            choices.truncate(if is_select { 1 } else { usize::MAX });
            if let Some(&choice) = choices.iter().find(|&&choice| self.differ(choice)) {
                return Some((choice, copies));
            }
            copies = [ours, theirs];
        }
        None
    }

    /// For counterparts that are computed in different ways.
    fn step_across(&self, pair: Pair) -> Result<Pair, Lead> {
        if self.have_same_operands(pair) {
            return Err(Lead::Found(pair));
        }
        if let Some(repair) = self.repair(pair) {
            return Err(Lead::Within(pair, repair));
        }
        let [Some(ours), Some(theirs)] = [0, 1].map(|side| self.0[side].unsettled_steps(pair[side])) else {
            return Err(Lead::Lost);
        };
        // A rewrite may wrap what was wrong already.
        let mut inner = theirs.iter().flat_map(|&theirs| ours.iter().map(move |&ours| [ours, theirs]));
        let is_cause = |&inner: &Pair| {
            let is_alike =
                self.have_same_operands(inner) || self.have_same_opcode(inner) && self.have_same_support(inner);
            inner[0] != pair[0] && inner[1] != pair[1] && is_alike && self.differ(inner)
        };
        let is_small = theirs.len() <= MAX_REWRITE;
        inner.find(is_cause).ok_or(if is_small { Lead::Found(pair) } else { Lead::Lost })
    }

    /// A difference that is as small as rounding only counts if there is no other, for then something has magnified it.
    fn differing_operands(&self, pair: Pair) -> Vec<Pair> {
        let mut operands = self.operand_pairs(pair);
        if operands.iter().any(|&operands| self.differ(operands)) {
            operands.retain(|&operands| self.differ(operands));
        } else {
            operands.retain(|&operands| matches!(self.rows(operands), [ours, theirs] if ours.own() != theirs.own()));
        }
        operands
    }

    /// Threads that may have given a subgroup operation a wrong operand: those that are seen to, or else some at random.
    fn other_lanes(&self, pair: Pair) -> Vec<u64> {
        const FAR_LANES: [u64; 5] = [3, 4, 16, 32, 51];
        let (thread, mut threads) = (self.0[1].history.thread, Vec::new());
        for [ours, theirs] in
            self.operand_pairs(pair).into_iter().map(|operands| [0, 1].map(|side| self.nodes(operands)[side].row))
        {
            let places = row::places(ours.active & theirs.active).filter(|&place| !ours.agrees_at(&theirs, place));
            threads.extend(places.map(|place| row::thread_at(place, thread)));
        }
        threads.extend(FAR_LANES.map(|lane| thread ^ lane));
        threads
    }
}
