//! Pairs of values that may be counterparts, and differ.
//!
//! They are made from the same things, and most must be put to the same use too. Some are still both right: `flt` may
//! become `fge` if the arms of its `if` are swapped. The proof sorts those out.

use nir_ir::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::descent::Next;
use super::history::Id;
use super::pairs::{Pair, Surveys};
use super::survey::{Facts, Survey, operands_key};
use crate::fingerprint;

/// How many of the first shader's values that have one key are tried, and how many users of each value.
const MAX_NAMESAKES: usize = 48;
const MAX_USERS: usize = 12;
/// How many executions of one instruction are suspected, and how many counterparts each may have.
const MAX_EXECUTIONS: usize = 3;
const MAX_COUNTERPARTS: usize = 3;
const MAX_PAIRS: usize = 500;

impl Survey<'_> {
    /// Small numbers often have a twin by chance, so a value is suspect too if it is written otherwise than before.
    pub(super) fn suspects(&self) -> impl Iterator<Item = Id> {
        let (history, mut counts) = (self.history, FxHashMap::<_, usize>::default());
        (0..self.facts.len()).filter(move |&id| {
            let (node, Facts { has_twin, is_first_change, .. }) = (&history[id], &self.facts[id]);
            let is_computed =
                history.root(id) == id && history.has_result(id) && !matches!(history.op(id), Op::Const(_) | Op::Undef);
            let is_suspect = (is_computed || history.is_branch(id)) && (!has_twin || *is_first_change);
            is_suspect
                && *counts
                    .entry((node.func, node.instr, node.component, *has_twin))
                    .and_modify(|it| *it += 1)
                    .or_default()
                    < MAX_EXECUTIONS
        })
    }

    /// A value's counterpart has one of these too: its operands, its support, or its opcode with one operand.
    fn keys(&self, id: Id) -> SmallVec<[u64; 4]> {
        let history = self.history;
        let with_operand = |&operand: &Id| fingerprint::of((history.op(id).name(), history.row(operand).key()));
        let support = self.facts[id].support.as_ref().filter(|support| !support.is_empty()).map(fingerprint::of);
        [operands_key(history, id)]
            .into_iter()
            .chain(support)
            .chain(history[id].operands.iter().map(with_operand))
            .collect()
    }
}

impl Surveys<'_> {
    /// Where to start a descent from each, earliest first.
    pub(super) fn suspect_pairs(&self) -> impl Iterator<Item = Next> {
        let [first, second] = &self.0;
        let mut by_key = FxHashMap::<u64, Vec<Id>>::default();
        for id in first.suspects() {
            first.keys(id).into_iter().for_each(|key| by_key.entry(key).or_default().push(id));
        }
        let starts = second.suspects().flat_map(move |suspect| {
            let namesakes = second.keys(suspect).into_iter().filter_map(|key| by_key.get(&key));
            let mut ids: Vec<Id> = namesakes.flat_map(|ids| ids.iter().copied().take(MAX_NAMESAKES)).collect();
            ids.sort_by_key(|&id| (!self.have_same_operands([id, suspect]), id));
            ids.dedup();
            ids.into_iter().filter_map(move |id| self.as_counterparts([id, suspect])).take(MAX_COUNTERPARTS)
        });
        starts.take(MAX_PAIRS)
    }

    fn as_counterparts(&self, pair: Pair) -> Option<Next> {
        let ([ours, theirs], rows, ops) = (self.facts(pair), self.rows(pair), self.ops(pair));
        let are_branches = [0, 1].map(|side| self.0[side].history.is_branch(pair[side]));
        let is_unexplained = !(ours.has_twin && theirs.has_twin);
        if rows[0].bits != rows[1].bits || are_branches[0] != are_branches[1] || !is_unexplained || !self.differ(pair) {
            return None;
        }
        let are_alu = ops.iter().all(|op| op.alu().is_some());
        // A select on the way to the use may have passed over the right value.
        let by_use = || self.like_uses(pair).map(|(operands, users)| self.step_to(operands, users));
        if self.have_same_operands(pair) {
            return by_use().or(are_alu.then_some(Ok(pair)));
        }
        if self.have_same_support(pair) {
            return by_use().or_else(|| {
                (are_branches[1] || are_alu && !theirs.is_settled && self.repair(pair).is_some()).then_some(Ok(pair))
            });
        }
        let differing = || self.operand_pairs(pair).into_iter().filter(|&operands| !self.agree(operands)).count();
        (!are_branches[1] && self.have_same_opcode(pair) && differing() == 1).then(by_use)?
    }

    /// An instruction of each shader that takes them in the same place and goes wrong by it, after those operands.
    fn like_uses(&self, pair: Pair) -> Option<(Pair, Pair)> {
        let [ours, theirs] = self.facts(pair).map(|facts| facts.users.iter().take(MAX_USERS));
        let users = ours.flat_map(|&ours| theirs.clone().map(move |&theirs| [ours, theirs]));
        users.into_iter().find_map(|users| {
            if !self.have_same_opcode(users) {
                return self.phi_passed_over(users).map(|phi| ([phi, users[1]], users));
            }
            let (mut inputs, second) = (self.operand_pairs(users), self.0[1].history);
            let is_wrong = match self.nodes(users).map(|node| node.source) {
                _ if second.has_result(users[1]) => self.differ(users),
                [ours, theirs] => {
                    inputs.extend(ours.zip(theirs).map(Pair::from));
                    true
                }
            };
            let are_alike = inputs.iter().all(|&input| self.roots(input) == pair || self.may_correspond(input));
            let operands = inputs.into_iter().find(|&input| self.roots(input) == pair)?;
            (is_wrong && are_alike).then_some((operands, users))
        })
    }

    /// Where a branch has become a select: the phi after the branch that has the value which the select passes over.
    fn phi_passed_over(&self, [branch, select]: Pair) -> Option<Id> {
        let (first, (_, other)) = (self.0[0].history, self.0[1].history.selection(select)?);
        let mut after = (branch + 1..first.nodes.len()).take_while(|&id| first[id].branch == Some(branch));
        after.find(|&id| first.op(id).is_phi() && self.agree([id, other]) && self.differ([id, select]))
    }
}
