//! Choosing among the candidates, by what each cures.

use super::candidates::Candidate;
use super::pairs::{Pair, Surveys};
use super::proof::Rerun;
use crate::equiv::effects::Effects;

/// How many of one thread's candidates are tested.
const MAX_CANDIDATES: usize = 200;
/// How many of those that cure too little are tested for what they mend on the way.
const MAX_RECORDED: usize = 24;
/// A candidate must explain this share of the differences, and this share of as many as the best one does. A faulty
/// pass may have made its mistake in several places.
const LEAST_CURE: f64 = 0.2;
const LEAST_SHARE_OF_BEST: f64 = 0.5;

impl Surveys<'_> {
    /// A repair that cures everything, or else the earliest that cures enough. One that cures too little must plainly
    /// be what the pass changed and feed the effect, or else put right what is computed from it.
    pub(super) fn choose(
        &self,
        candidates: &[Candidate],
        rerun: &mut Rerun<'_>,
        before: &[Effects; 2],
    ) -> Option<Candidate> {
        let mut cures = Vec::new();
        for candidate in candidates.iter().take(MAX_CANDIDATES) {
            cures.push(rerun.cure(self, candidate, before).unwrap_or(f64::NEG_INFINITY));
            match cures.last() {
                Some(1.0) if candidate.repair.is_some() => return Some(*candidate),
                Some(1.0) => break,
                _ => {}
            }
        }
        let enough = cures.iter().fold(LEAST_CURE, |enough, cure| enough.max(LEAST_SHARE_OF_BEST * cure));
        let passes = |(candidate, cure): &(&Candidate, f64)| match candidate.counterpart {
            None => *cure == 1.0,
            Some(counterpart) if candidate.feeds_effect && self.is_plain_edit([counterpart, candidate.compared]) => {
                *cure >= 0.0
            }
            Some(_) => *cure >= enough,
        };
        let tested = || candidates.iter().zip(cures.iter().copied());
        let harmless = tested().filter(|(it, cure)| {
            *cure >= 0.0 && it.counterpart.is_some() && self.0[1].history.row(it.wrong()).bits > 1
        });
        let chosen =
            tested().find(passes).or_else(|| harmless.take(MAX_RECORDED).find(|(it, _)| rerun.mends_users(self, it)));
        chosen.map(|(candidate, _)| *candidate)
    }

    /// Whether they are made from the same values or both loaded, and neither has a twin.
    fn is_plain_edit(&self, pair: Pair) -> bool {
        let is_own = self.facts(pair).iter().all(|facts| !facts.has_twin);
        is_own
            && (self.have_same_support(pair) || self.are_other_loads(pair))
            && self.rows(pair).iter().any(|row| row.is_telling())
    }
}
