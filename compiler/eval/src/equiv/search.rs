//! Which runs to do, and what they add up to.

use std::ops::ControlFlow::{self, Break, Continue};

use super::comparison::{Comparison, ENOUGH_STEPS, Finding, MAX_STEPS};
use super::replay::{Replay, Scale};
use super::{Asked, Doubt, Report, Verdict};

const MAX_RUNS: u32 = 40;
/// One run for each way of drawing integers. Each may take [`ENOUGH_STEPS`], and all later ones share as many.
const FIRST_RUNS: u32 = 4;

struct Search<'a> {
    comparison: &'a Comparison<'a>,
    /// The runs in which the shaders agreed, with the values that were compared and excused in them.
    runs: u32,
    values: usize,
    excused: usize,
    /// Those of the first shader, in all runs.
    steps: u64,
    /// Why the last run that counted for nothing did so.
    doubt: Option<Doubt>,
    replay: Option<Replay>,
    asked: Option<Asked>,
}

pub(super) fn search(comparison: &Comparison<'_>) -> Report {
    let (runs, values, excused, steps, doubt, replay, asked) = Default::default();
    let mut search = Search { comparison, runs, values, excused, steps, doubt, replay, asked };
    let outcome = match comparison.options.replay {
        Some(replay) => search.attempt(replay),
        None => search.explore(),
    };
    let verdict = outcome.break_value().unwrap_or_else(|| search.conclude());
    let (assumptions, changes_varyings) =
        (comparison.interface.assumptions.clone(), comparison.interface.changes_varyings(&verdict));
    Report { assumptions, changes_varyings, replay: search.replay, asked: search.asked, ..Report::new(verdict) }
}

impl Search<'_> {
    fn explore(&mut self) -> ControlFlow<Verdict> {
        for seed in 0..MAX_RUNS {
            let budget = if seed < FIRST_RUNS { ENOUGH_STEPS * u64::from(FIRST_RUNS) } else { ENOUGH_STEPS };
            if seed > 1 && self.steps > budget {
                break;
            }
            let mut replay = Replay::of_run(seed + 1);
            // Large numbers make long loops, so once the runs have been long the rest get small ones.
            if self.steps > ENOUGH_STEPS * u64::from(seed) {
                replay.scale = Scale::Tame;
            }
            self.attempt(&replay)?;
        }
        Continue(())
    }

    /// Breaks if this run settles the matter.
    fn attempt(&mut self, replay: &Replay) -> ControlFlow<Verdict> {
        let mut inputs = self.comparison.inputs(replay);
        let finding = self.comparison.try_inputs(&mut inputs, &mut self.steps);
        if finding.is_ok() {
            self.asked.get_or_insert_default().extend(inputs.asked);
        }
        match finding {
            Ok(Finding::Agreed { values, excused }) => {
                (self.runs, self.values, self.excused) = (self.runs + 1, self.values + values, self.excused + excused);
            }
            Ok(Finding::Differed(counterexample, replay)) => {
                if let Some(change) = self.comparison.interface.excuse(&counterexample) {
                    return Break(Verdict::Undecided(change));
                }
                self.replay = Some(replay);
                return Break(Verdict::Different(counterexample));
            }
            Ok(Finding::Unfit(doubt)) if self.steps < MAX_STEPS || self.runs > 0 => self.doubt = Some(doubt),
            Ok(Finding::Unfit(doubt)) | Err(doubt) => return Break(Verdict::Undecided(doubt)),
        }
        Continue(())
    }

    /// The verdict when no run has settled it.
    fn conclude(&mut self) -> Verdict {
        let Self { runs, values, excused, .. } = *self;
        match self.doubt.take() {
            Some(doubt) if runs == 0 => Verdict::Undecided(doubt),
            _ if values > 0 && excused == values => Verdict::Undecided(Doubt::new(
                "every result differs, but each depends on undefined values or on a race",
            )),
            _ => Verdict::NoDifference { runs, values, excused },
        }
    }
}
