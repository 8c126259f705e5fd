//! From two counterparts that differ, back to the earliest such pair that explains them.

use nir_ir::Op;
use nir_ir::ops::{AluOp, Lanes};

use super::history::Id;
use super::pairs::{Pair, Surveys};
use super::repair::Repair;
use super::row;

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
    /// Either the first pair uses the wrong value, or that value, in the second pair, was computed wrongly.
    Fork(Pair, Pair),
    Lost,
}

/// Earlier counterparts that differ, or else where the way ends.
pub(super) type Next = Result<Pair, Lead>;

impl Surveys<'_> {
    pub(super) fn descend(&self, mut next: Next) -> Vec<Lead> {
        let mut leads = Vec::new();
        loop {
            next = match next {
                Ok(pair) => self.step(pair),
                Err(Lead::Fork(misuse, roots)) => {
                    leads.push(Lead::Found(misuse));
                    Ok(roots)
                }
                Err(lead) => {
                    leads.push(lead);
                    return leads;
                }
            }
        }
    }

    /// Where to start from, if the two `lines` with the differing effect ran equally often.
    pub(super) fn differing_effects(&self, lines: [Option<u32>; 2]) -> Next {
        let [ours, theirs]: [Vec<Id>; 2] = [0, 1].map(|side| {
            let (history, line) = (self.0[side].history, lines[side]);
            (0..history.nodes.len())
                .filter(|&id| line.is_some() && history.body(id)[history[id].instr].line == line)
                .collect()
        });
        let is_comparable = ours.len() == theirs.len() && !self.0.iter().any(|survey| survey.history.is_cut_off);
        let pairs = || ours.iter().zip(&theirs).map(|(&ours, &theirs)| [ours, theirs]);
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

    fn step(&self, pair: Pair) -> Next {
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
        let is_tainted = |&operands: &Pair| {
            let roots = self.roots(operands);
            self.have_same_support(roots)
                || self.are_other_loads(roots)
                || self.have_same_opcode(roots) && !self.facts(roots)[1].is_unchanged
        };
        if wrong.iter().all(|&operands| self.roots(operands) == self.roots(wrong[0])) {
            return self.step_to(wrong[0], pair);
        }
        // One fault may reach several operands. If none looks the part, they may only have been put in another order.
        match wrong.iter().find(|operands| is_tainted(operands)) {
            Some(&operands) if wrong.iter().all(|it| self.have_same_opcode(self.roots(*it)) || is_tainted(it)) => {
                self.step_to(operands, pair)
            }
            _ => self.step_across(pair),
        }
    }

    /// `operands` are all that differs in `users`. Either the second was computed wrongly, or it is the wrong one to use.
    pub(super) fn step_to(&self, mut operands: Pair, mut users: Pair) -> Next {
        while let Some(choice) = self.wrong_choice(operands) {
            (operands, users) = choice?;
        }
        let (roots, second) = (self.roots(operands), &self.0[1]);
        let [ours, theirs] = self.facts(roots);
        let (is_like, misuse) = (self.have_same_opcode(roots), || self.wrong_copy(operands).unwrap_or(users));
        // In `isub %1, (ineg %2)`, where `isub %1, %2` was, either could be at fault. The `ineg` is likelier meant.
        let is_negated = self.rows(roots)[0].is_negation_of(self.rows(roots)[1]);
        let is_right = match second.history.op(roots[1]) {
            _ if is_negated && matches!(self.ops(users)[1].alu(), Some(AluOp::isub | AluOp::fsub)) => true,
            Op::Const(_) => theirs.is_shared && (ours.is_shared || !is_like),
            _ if self.is_beside(roots) && theirs.has_twin && self.rows(roots)[0].is_telling() => true,
            // A wrong swizzle makes one line the same as its neighbour, and a wrong opcode the same as a dead one.
            _ if theirs.is_unchanged => {
                !(is_like && theirs.is_repeated || !ours.is_unchanged && self.have_same_operands(roots))
            }
            _ if !theirs.is_settled => false,
            _ => theirs.has_twin && !is_like && !self.have_same_operands(roots) && self.rows(roots)[1].is_telling(),
        };
        match is_right {
            true => Err(Lead::Found(misuse())),
            false if theirs.is_settled => Err(Lead::Fork(misuse(), roots)),
            false => Ok(roots),
        }
    }

    /// Whether another component of the second's vector has the first's value. Then a swizzle may have missed it.
    fn is_beside(&self, [ours, theirs]: Pair) -> bool {
        let second = self.0[1].history;
        let first = theirs - usize::from(second[theirs].component);
        let components = if second.has_result(theirs) { second.shape(theirs).components } else { 0 };
        (first..first + usize::from(components)).any(|other| self.agree([ours, other]))
    }

    /// Of the copies that bring a value to the wrong place, the earliest that the first shader doesn't make.
    fn wrong_copy(&self, operands: Pair) -> Option<Pair> {
        let ([first, second], mut wrong) = (&self.0, None);
        for copy in second.history.copies(operands[1]).take_while(|&id| second.history[id].source.is_some()) {
            let like = first.history.copies(operands[0]).find(|&id| self.have_same_opcode([id, copy]));
            let is_elsewhere = like.is_none_or(|like| first.history[like].component != second.history[copy].component);
            let has_right_one = is_elsewhere && self.is_beside([operands[0], copy]);
            if second.facts[copy].has_twin && like.is_none_or(|like| first.facts[like].has_twin) || has_right_one {
                break;
            }
            wrong = second.history.has_result(copy).then_some([like.unwrap_or(operands[0]), copy]).or(wrong);
        }
        wrong
    }

    /// A condition or an address by which the copies of the second value fetched the wrong one, and those copies.
    fn wrong_choice(&self, operands: Pair) -> Option<Result<(Pair, Pair), Lead>> {
        let [first, second] = self.0.each_ref().map(|survey| survey.history);
        let passes_over = |id: Id| second.selection(id).is_some_and(|(_, other)| self.agree([operands[0], other]));
        if let Some(select) = second.copies(operands[1]).find(|&id| passes_over(id)) {
            let (condition, _) = second.selection(select)?;
            // The first shader chose by a select too, or by the branch before a phi.
            let choices = first.copies(operands[0]).filter_map(|id| {
                let chooser =
                    if first.op(id).is_phi() { first[id].branch? } else { first.selection(id).map(|_| id)? };
                Some(([*first[chooser].operands.first()?, condition], [id, select]))
            });
            let is_related = |pair| self.have_same_support(pair) || self.have_same_operands(self.roots(pair));
            let mut choices =
                choices.filter(|&(conditions, _)| is_related(conditions) || self.may_correspond(conditions));
            return Some(match choices.next() {
                Some((conditions, choosers)) if self.differ(conditions) => Ok((conditions, choosers)),
                Some((_, choosers)) => Err(Lead::Found(choosers)),
                None => Err(Lead::Lost),
            });
        }
        let copies = first.copies(operands[0]).zip(second.copies(operands[1])).map(|(ours, theirs)| [ours, theirs]);
        // A load is a root if it finds nothing that the thread stored.
        let is_copy = |pair: Pair| self.nodes(pair).iter().any(|node| node.source.is_some());
        copies.take_while(|&pair| is_copy(pair) && self.have_same_opcode(pair)).find_map(|copies| {
            let mut choices = self.operand_pairs(copies);
            if second.selection(copies[1]).is_some() {
                let arms_correspond = choices.drain(1..).all(|arms| self.may_correspond(arms));
                choices.retain(|_| arms_correspond);
            }
            choices.into_iter().find(|&choice| self.differ(choice)).map(|choice| Ok((choice, copies)))
        })
    }

    /// For counterparts that are computed in different ways.
    fn step_across(&self, pair: Pair) -> Next {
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
