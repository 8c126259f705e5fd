//! The values and branches that may be the first wrong one.

use rustc_hash::FxHashSet;

use super::descent::Lead;
use super::history::Id;
use super::pairs::{Pair, Surveys};
use super::repair::Repair;

/// For how many suspects other opcodes are tried.
const MAX_PROPOSED: usize = 2000;

#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// `None` for a branch.
    pub counterpart: Option<Id>,
    /// What should equal the counterpart.
    pub compared: Id,
    /// A change to that or to a step within it, which would make it so.
    pub repair: Option<Repair>,
    /// It may only have been passed on from another thread.
    pub is_relayed: bool,
    /// The way back from the differing effects ends at it.
    pub feeds_effect: bool,
}

impl Candidate {
    fn new([counterpart, compared]: Pair, repair: Option<Repair>) -> Self {
        Self { counterpart: Some(counterpart), compared, repair, ..Self::default() }
    }

    pub(super) fn wrong(&self) -> Id {
        self.repair.map_or(self.compared, |repair| repair.step)
    }
}

impl Surveys<'_> {
    /// Earliest first, and the threads that wrong values came from. `lines` have the effects that differ.
    pub(super) fn candidates(&self, lines: [Option<u32>; 2]) -> (Vec<Candidate>, Vec<u64>) {
        let (mut candidates, mut senders, second) = (Vec::new(), Vec::new(), self.0[1].history);
        for (place, start) in [self.differing_effects(lines)].into_iter().chain(self.suspect_pairs()).enumerate() {
            candidates.extend(self.descend(start).into_iter().filter_map(|lead| match lead {
                Lead::Found(pair) => Some(Candidate { feeds_effect: place == 0, ..Candidate::new(pair, None) }),
                Lead::Within(pair, repair) => {
                    Some(Candidate { feeds_effect: place == 0, ..Candidate::new(pair, Some(repair)) })
                }
                Lead::Elsewhere(threads, pair) => {
                    senders.extend(threads);
                    Some(Candidate { is_relayed: true, ..Candidate::new(pair?, None) })
                }
                Lead::Fork(..) | Lead::Lost => None,
            }));
        }
        let may_be_wrong = |&id: &Id| !(self.0[1].facts[id].has_twin && second.row(id).is_telling());
        for id in self.0[1].suspects().filter(may_be_wrong).take(MAX_PROPOSED) {
            candidates.extend(
                self.proposals(id).map(|(counterpart, repair)| Candidate::new([counterpart, id], Some(repair))),
            );
        }
        // An effect is no def, and the counterexample has it already.
        candidates.retain(|candidate| second.has_result(candidate.compared));
        let branches = (0..second.nodes.len()).filter(|&id| second.is_branch(id) && second[id].occurrence == 0);
        candidates.extend(branches.map(|compared| Candidate { compared, ..Candidate::default() }));
        candidates.sort_by_key(|it| (it.wrong(), !it.feeds_effect, it.repair.is_none()));
        let mut seen = FxHashSet::default();
        candidates.retain(|it| {
            let site = |side: usize, id: Id| (self.0[side].history[id].func, self.0[side].history[id].instr);
            let values =
                it.counterpart.filter(|_| it.repair.is_none()).map(|id| (site(0, id), second[it.compared].component));
            seen.insert((site(1, it.wrong()), it.repair.map(|it| (it.op, it.is_swapped)), values, it.feeds_effect))
        });
        (candidates, senders)
    }
}
