//! Which runs to do, and what they add up to.
//!
//! First come runs on generated inputs, then runs that are steered toward what those missed.

use std::ops::ControlFlow::{self, Break, Continue};

use super::comparison::{Comparison, ENOUGH_STEPS, MAX_STEPS};
use super::coverage::Ledger;
use super::given::Asked;
use super::inputs::FIRST_WITH_EDGES;
use super::judgement::Finding;
use super::replay::{Replay, Scale};
use super::report::Report;
use super::steering::Steering;
use super::verdict::{Doubt, Side, Verdict};

/// Enough for each input to meet each kind of edge.
const MAX_RUNS: u32 = 41;
/// Machine code runs in whole waves, whose threads meet in a few runs what a draw's meet in many.
const MAX_RUNS_OF_CODE: u32 = FIRST_RUNS + 1;
/// One run for each way of drawing integers, and one with edges. Each may take [`ENOUGH_STEPS`], and all later ones
/// share as many.
const FIRST_RUNS: u32 = FIRST_WITH_EDGES + 1;
/// For each [`Stake`](super::steering::Stake), how many goals are tried at most, and for how many steps of the first
/// shader.
const STEERING_BUDGETS: [(u32, u64); 3] = [(8, ENOUGH_STEPS / 4), (24, 2 * ENOUGH_STEPS), (96, MAX_STEPS)];
/// The first few steered runs are repeated with these seeds, so that what they reach sees other values too.
const MAX_REPEATED: usize = 2;
const REPEAT_SEEDS: [u32; 3] = [1, FIRST_WITH_EDGES, 2];
/// How much more is tried before an effect is given up.
const PERSISTENT_RUNS: u32 = 200;
const PERSISTENT_STEPS: u64 = 10_000_000;

struct Search<'a> {
    comparison: &'a Comparison<'a>,
    ledger: Ledger<'a>,
    /// The runs in which the shaders agreed, with the values that were compared and excused in them.
    runs: Vec<Replay>,
    values: usize,
    excused: usize,
    /// Those of the first shader, in all runs.
    steps: u64,
    /// Whether the loops have proved long on any input.
    is_long: bool,
    /// Why the last run that counted for nothing did so.
    doubt: Option<Doubt>,
    counterexample: Option<Replay>,
    asked: Option<Asked>,
}

pub(super) fn search(comparison: &Comparison<'_>) -> Report {
    let (runs, values, excused, steps, is_long, doubt, counterexample, asked) = Default::default();
    let shaders = comparison.shaders();
    let ledger = if comparison.has_code() { Ledger::of_first(shaders[0]) } else { Ledger::new(shaders) };
    let mut search = Search { comparison, ledger, runs, values, excused, steps, is_long, doubt, counterexample, asked };
    let outcome = match comparison.options.replay {
        Some(replay) => search.attempt(replay.clone()),
        None => search.explore(),
    };
    let mut report = Report::new(outcome.break_value().unwrap_or_else(|| search.conclude()));
    report.assumptions.extend(comparison.fragments.iter().flat_map(|fragments| &fragments.assumptions).cloned());
    report.assumptions.extend_from_slice(&comparison.interface.assumptions);
    report.changes_varyings = comparison.interface.changes_varyings(&report.verdict);
    report.coverage = Side::BOTH.map(|side| search.ledger.coverage(side));
    Report { replay: search.counterexample, asked: search.asked, ..report }
}

impl Search<'_> {
    fn explore(&mut self) -> ControlFlow<Verdict> {
        // Where nothing has changed, the runs only check that proof, and that the shaders can be run.
        let is_proved = self.comparison.options.linked.is_empty() && self.ledger.is_all_unchanged();
        let most = if self.comparison.has_code() { MAX_RUNS_OF_CODE } else { MAX_RUNS };
        for seed in 0..if is_proved { FIRST_RUNS } else { most } {
            let budget = if seed < FIRST_RUNS { ENOUGH_STEPS * u64::from(FIRST_RUNS) } else { ENOUGH_STEPS };
            if seed > 1 && self.steps > budget {
                break;
            }
            let mut replay = Replay::of_run(seed + 1);
            // Large numbers make long loops, so once the runs have been long the rest get small ones.
            if self.steps > ENOUGH_STEPS * u64::from(seed) {
                replay.scale = Scale::Tame;
            }
            self.attempt(replay)?;
        }
        if is_proved {
            return Continue(());
        }
        let (mut steering, generated) = (Steering::new(self.comparison), self.runs.len());
        self.steer(&mut steering)?;
        self.repeat(generated)?;
        self.persist(generated)?;
        if self.ledger.doubt().is_some() { self.steer(&mut steering) } else { Continue(()) }
    }

    fn steer(&mut self, steering: &mut Steering<'_>) -> ControlFlow<Verdict> {
        let base = self.steps;
        let mut tried = [0; STEERING_BUDGETS.len()];
        while let Some(goal) = steering.next_goal(&self.ledger) {
            let (max_goals, max_steps) = STEERING_BUDGETS[goal.stake as usize];
            tried[goal.stake as usize] += 1;
            if tried[goal.stake as usize] > max_goals || self.steps > base + max_steps {
                break;
            }
            match steering.propose(goal, &self.ledger, &self.runs, &mut self.steps) {
                Ok(Some(replay)) => self.attempt(replay)?,
                Ok(None) => {}
                Err(doubt) => return Break(Verdict::Undecided(doubt)),
            }
        }
        Continue(())
    }

    /// Does the first few steered runs, which follow the `generated` ones, with other seeds.
    fn repeat(&mut self, generated: usize) -> ControlFlow<Verdict> {
        let steered: Vec<_> = self.runs[generated..].iter().take(MAX_REPEATED).cloned().collect();
        let limit = self.steps + ENOUGH_STEPS;
        for (seed, replay) in REPEAT_SEEDS.into_iter().flat_map(|seed| steered.iter().map(move |it| (seed, it))) {
            if self.steps <= limit && seed != replay.seed {
                self.attempt(Replay { seed, scale: Scale::Free, ..replay.clone() })?;
            }
        }
        Continue(())
    }

    /// Tries the steered runs with more seeds while an effect is missed. Steering follows one thread, so where it takes several that meet in
    /// memory, chance does better.
    fn persist(&mut self, generated: usize) -> ControlFlow<Verdict> {
        let limit = self.steps + PERSISTENT_STEPS;
        let starts = self.runs[generated.saturating_sub(1)..].to_vec();
        for (seed, start) in (MAX_RUNS..MAX_RUNS + PERSISTENT_RUNS).zip(starts.iter().rev().cycle()) {
            if self.steps > limit || self.ledger.doubt().is_none() {
                break;
            }
            let scale = if seed % 5 == 0 { Scale::Free } else { Scale::Tame };
            self.attempt(Replay { seed, scale, ..start.clone() })?;
        }
        Continue(())
    }

    /// Breaks if this run settles the matter.
    fn attempt(&mut self, mut replay: Replay) -> ControlFlow<Verdict> {
        if self.is_long {
            replay.scale = Scale::Sparse;
        }
        let mut inputs = self.comparison.inputs(&replay);
        let finding = self.comparison.try_inputs(&mut inputs, &mut self.ledger.reach, &mut self.steps);
        let number = matches!(finding, Ok(Finding::Agreed { .. })).then_some(self.runs.len());
        self.ledger.reach.iter_mut().for_each(|reach| reach.settle(number));
        if finding.is_ok() {
            self.asked.get_or_insert_default().extend(inputs.asked);
        }
        match finding {
            Ok(Finding::Agreed { values, excused }) => {
                (self.values, self.excused) = (self.values + values, self.excused + excused);
                self.runs.push(replay);
            }
            Ok(Finding::Differed(example, replay)) => {
                let of_fragments = self.comparison.fragments.and_then(|fragments| fragments.doubt(&example));
                if let Some(doubt) = of_fragments.or_else(|| self.comparison.interface.excuse(&example)) {
                    return Break(Verdict::Undecided(doubt));
                }
                self.counterexample = Some(replay);
                return Break(Verdict::Different(example));
            }
            Ok(Finding::Long) => {
                self.is_long = true;
                return self.attempt(replay);
            }
            Ok(Finding::Unfit(doubt)) if self.steps < MAX_STEPS || !self.runs.is_empty() => self.doubt = Some(doubt),
            Ok(Finding::Unfit(doubt)) | Err(doubt) => return Break(Verdict::Undecided(doubt)),
        }
        Continue(())
    }

    /// The verdict when no run has settled it.
    fn conclude(&mut self) -> Verdict {
        let (runs, values, excused) = (self.runs.len() as u32, self.values, self.excused);
        let missed = || self.comparison.options.replay.is_none().then(|| self.ledger.doubt()).flatten();
        let doubt = match self.doubt.take().filter(|_| runs == 0).or_else(missed) {
            Some(doubt) => doubt,
            None if values > 0 && excused == values => {
                Doubt::new("every result differs, but each depends on undefined values or on a race")
            }
            None if values == 0 && self.comparison.fragments.is_some() => {
                Doubt::new("the fragments have no effect, and no result in common")
            }
            None => return Verdict::NoDifference { runs, values, excused },
        };
        Verdict::Undecided(doubt)
    }
}
