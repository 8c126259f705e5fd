//! Pairs of values that should be equal and are not, earliest first.
//!
//! Two unsettled values are taken for counterparts if they are made from the same things and put to the same use. The
//! use matters: `flt` may become `fge` if the arms of its `if` are swapped too.

use nir_ir::{Body, Instr, Op, Region};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::descent::Next;
use super::history::Id;
use super::survey::{Facts, Survey, operands_key};
use super::{Pair, Surveys};
use crate::fingerprint;

/// How many of the first shader's values that have one key are tried, and how many users of each value.
const MAX_CANDIDATES: usize = 48;
const MAX_USERS: usize = 12;
/// How much of an arm of an `if` is looked at to tell it from the other.
const MAX_ARM_INSTRUCTIONS: usize = 200;

/// Which values are taken to be wrong.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suspicion {
    /// Those that have no twin.
    Strong,
    /// Also those that are written otherwise than before. Small numbers often have a twin by chance.
    Weak,
}

impl Survey<'_> {
    fn is_suspect(&self, id: Id, suspicion: Suspicion) -> bool {
        let (history, Facts { has_twin, is_first_change, .. }) = (self.history, &self.facts[id]);
        let is_computed = history.root(id) == id && !matches!(history.op(id), Op::Const(_) | Op::Undef);
        match suspicion {
            _ if !history.has_result(id) => history.is_branch(id) && suspicion == Suspicion::Strong,
            Suspicion::Strong => is_computed && !has_twin,
            Suspicion::Weak => is_computed && (*is_first_change || !has_twin),
        }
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
    pub(super) fn suspect_pairs(&self, suspicion: Suspicion) -> impl Iterator<Item = Next> {
        let [first, second] = &self.0;
        let mut by_key = FxHashMap::<u64, Vec<Id>>::default();
        for id in (0..first.facts.len()).filter(|&id| first.is_suspect(id, suspicion)) {
            first.keys(id).into_iter().for_each(|key| by_key.entry(key).or_default().push(id));
        }
        (0..second.facts.len()).filter(move |&id| second.is_suspect(id, suspicion)).filter_map(move |suspect| {
            let candidates = second.keys(suspect).into_iter().filter_map(|key| by_key.get(&key));
            let pairs = candidates.flat_map(|ids| ids.iter().take(MAX_CANDIDATES)).map(|&id| [id, suspect]);
            if second.history.is_branch(suspect) {
                return self.parting(pairs.collect()).map(Ok);
            }
            pairs.into_iter().find_map(|pair| self.as_counterparts(pair, suspicion))
        })
    }

    /// Where to start from, if they are counterparts that differ.
    fn as_counterparts(&self, pair: Pair, suspicion: Suspicion) -> Option<Next> {
        let ([ours, theirs], rows, ops) = (self.facts(pair), self.rows(pair), self.ops(pair));
        let is_candidate = rows[0].bits == rows[1].bits && !self.0[0].history.is_branch(pair[0]);
        if !is_candidate || !self.differ(pair) || !(ours.is_relevant || theirs.is_relevant) {
            return None;
        }
        let (is_boolean, are_alu) = (rows[0].bits == 1, ops.iter().all(|op| op.alu().is_some()));
        let needs_no_use =
            ours.is_relevant && theirs.is_relevant && suspicion == Suspicion::Strong && are_alu && !is_boolean;
        // A select on the way to the use may have passed over the right value.
        let by_use = || self.like_uses(pair).map(|(operands, users)| self.step_to(operands, users));
        if self.have_same_operands(pair) {
            return by_use().or((needs_no_use && !ours.is_shared && !theirs.is_shared).then_some(Ok(pair)));
        }
        let may_be_right = match suspicion {
            Suspicion::Strong => theirs.is_settled || theirs.is_shared && !is_boolean,
            Suspicion::Weak => ours.has_twin && theirs.has_twin,
        };
        if may_be_right {
            return None;
        }
        if self.have_same_support(pair) {
            return by_use().or_else(|| (needs_no_use && self.repair(pair).is_some()).then_some(Ok(pair)));
        }
        let differing = || self.operand_pairs(pair).into_iter().filter(|&operands| !self.agree(operands)).count();
        // `x + 1` and `x + 64` may both be right, so this is weak. But only here can a wrong condition be found.
        let is_enough = suspicion == Suspicion::Weak || is_boolean;
        (is_enough && self.have_same_opcode(pair) && differing() == 1).then(by_use)?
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
                _ if second.is_branch(users[1]) => self.crossing(users) <= 0,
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

    /// Of the first shader's branches that are like one of the second's, one at which the thread goes another way.
    fn parting(&self, mut pairs: Vec<Pair>) -> Option<Pair> {
        pairs.retain(|&pair| self.0[0].history.is_branch(pair[0]) && self.have_same_support(pair));
        let parts = |&pair: &Pair| match self.differ(pair) {
            true => self.crossing(pair) <= 0,
            false => self.crossing(pair) > 0,
        };
        // If one of them goes the same way, the others are just other branches on the same values.
        let closest = pairs.iter().map(|&pair| self.distances(pair).into_iter().min()).min()?;
        pairs.retain(|&pair| self.distances(pair).into_iter().min() == closest);
        pairs
            .first()
            .copied()
            .filter(|&pair| pairs.iter().all(parts) && self.facts(pair).iter().any(|it| it.is_relevant))
    }

    /// Above zero if the arms of two branches are more alike crosswise.
    fn crossing(&self, branches: Pair) -> isize {
        let [straight, crossed] = self.distances(branches);
        straight as isize - crossed as isize
    }

    /// In how many opcodes the arms of two branches differ: then from then and else from else, and crosswise.
    fn distances(&self, branches: Pair) -> [usize; 2] {
        let [ours, theirs] = [0, 1].map(|side| {
            let (history, branch) = (self.0[side].history, branches[side]);
            arms(history.body(branch), history[branch].instr)
        });
        [[0, 1], [1, 0]]
            .map(|[then, otherwise]| distance(&ours[0], &theirs[then]) + distance(&ours[1], &theirs[otherwise]))
    }
}

/// The opcodes of each arm, without those that passes move or remove at will. A `goto` has no arms.
fn arms(body: &Body, branch: Instr) -> [Vec<&str>; 2] {
    let is_lasting = |op: &&Op| match op {
        Op::Alu(op, _) => !op.is_vec() && *op != nir_ir::ops::AluOp::mov,
        _ => !matches!(op, Op::Const(_) | Op::Undef | Op::Phi | Op::Deref(_)),
    };
    let opcodes = |arm: Region| {
        let ops = body.blocks_in(arm).flat_map(|block| body.instrs_of(block)).map(|instr| body.op(instr));
        ops.filter(is_lasting).take(MAX_ARM_INSTRUCTIONS).map(Op::name).collect()
    };
    let construct = body.block_of(branch).and_then(|block| body.construct_after(block));
    let mut arms = construct.into_iter().flat_map(|construct| body[construct].arms()).map(opcodes);
    [arms.next().unwrap_or_default(), arms.next().unwrap_or_default()]
}

fn distance(ours: &[&str], theirs: &[&str]) -> usize {
    let mut balances = FxHashMap::<&str, isize>::default();
    ours.iter().for_each(|name| *balances.entry(name).or_default() += 1);
    theirs.iter().for_each(|name| *balances.entry(name).or_default() -= 1);
    balances.values().map(|balance| balance.unsigned_abs()).sum()
}
