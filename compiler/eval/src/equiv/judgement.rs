//! Running both shaders on one set of inputs, and judging what differs.

use super::comparison::{Comparison, ENOUGH_STEPS, LONGEST_STEPS, MAX_STEPS, usual};
use super::coverage::Reach;
use super::effects::{Effects, Suspect};
use super::freedom::{Choice, Freedom};
use super::inputs::Inputs;
use super::latitude::{Latitude, Latitudes};
use super::location::Location;
use super::pace::Pace;
use super::replay::{Replay, Scale};
use super::stability::excuse_unstable;
use super::subject::Run;
use super::verdict::{Counterexample, Doubt, Observation, Side};
use crate::RunError;

/// How long a run is watched to see whether its loops have a bound.
const FORECAST_STEPS: u64 = 10_000_000;
/// The second shader counts as endless if it takes this many times the first one's steps, and [`ENOUGH_STEPS`] more.
const MAX_SLOWDOWN: u64 = 30;

/// What came of one set of inputs.
pub(super) enum Finding {
    /// How many values were compared, and how many of those differed in ways that NIR leaves open.
    Agreed {
        values: usize,
        excused: usize,
    },
    Differed(Box<Counterexample>, Replay),
    /// The first shader doesn't work on these inputs.
    Unfit(Doubt),
    /// A shader's loops are too long for so many threads, but they end.
    Long,
}

impl Comparison<'_> {
    /// Notes in `reach` what each shader gets to, and adds the first one's steps to `steps`.
    pub(super) fn try_inputs(
        &self,
        inputs: &mut Inputs<'_>,
        [first_reach, second_reach]: &mut [Reach; 2],
        steps: &mut u64,
    ) -> Result<Finding, Doubt> {
        let first = self.observe(Side::First, inputs, &mut [first_reach])?;
        if let Some(endless) = &first.endless {
            *steps += usual(inputs).max_steps;
            return self.judge_length(inputs, endless);
        }
        *steps += first.steps;
        let max_steps = (MAX_SLOWDOWN * first.steps + ENOUGH_STEPS).min(4 * MAX_STEPS);
        let run = if inputs.scale == Scale::Sparse { usual(inputs) } else { Run { max_steps, ..usual(inputs) } };
        let second = self.run(Side::Second, inputs, run, &mut [second_reach])?;
        if let Some(fault) = &second.fault {
            return Ok(judge_fault(inputs, &first, fault));
        }
        if second.endless.is_some()
            && !self.has_code()
            && inputs.scale == Scale::Tame
            && self.forecast(Side::Second, inputs, max_steps)?.is_some_and(|needed| needed <= LONGEST_STEPS)
        {
            return Ok(Finding::Long);
        }
        if let Some(fault) = self.interface.misplaced([&first.visits, &second.visits]) {
            let example = Counterexample { run: inputs.seed.saturating_add(1), ..fault };
            return Ok(Finding::Differed(Box::new(example), inputs.replay(&[])));
        }
        self.judge_differences(inputs, run, [&first, &second])
    }

    /// What to make of a run of the first shader that was stopped.
    fn judge_length(&self, inputs: &Inputs<'_>, stop: &RunError) -> Result<Finding, Doubt> {
        let needed = match inputs.scale {
            Scale::Free => None,
            Scale::Tame => self.forecast(Side::First, inputs, FORECAST_STEPS)?,
            Scale::Sparse => Some(u64::MAX),
        };
        let doubt = Doubt::of(Side::First, stop);
        Ok(match needed {
            None => Finding::Unfit(doubt),
            Some(..=LONGEST_STEPS) => Finding::Long,
            Some(_) => {
                let reason = format!("the first shader's loops are bounded, but take more than {LONGEST_STEPS} steps");
                Finding::Unfit(Doubt { reason, ..doubt })
            }
        })
    }

    /// About how many steps a [sparse](Scale::Sparse) run takes, judging by its first `max_steps`. `None` if no end is in
    /// sight.
    fn forecast(&self, side: Side, inputs: &Inputs<'_>, max_steps: u64) -> Result<Option<u64>, Doubt> {
        let (mut inputs, mut pace) =
            (self.inputs(&Replay { scale: Scale::Sparse, ..inputs.replay(&[]) }), Pace::default());
        if side == Side::Second {
            self.observe(Side::First, &mut inputs, &mut [])?;
        }
        let run = Run { max_steps, ..usual(&inputs) };
        let effects = self.run(side, &mut inputs, run, &mut [&mut pace])?;
        let estimate = || pace.remaining_factor().map(|factor| (factor * max_steps as f64) as u64);
        Ok(if effects.endless.is_some() { estimate() } else { Some(effects.steps) })
    }

    /// Sets aside each difference that NIR allows.
    fn judge_differences(&self, inputs: &mut Inputs<'_>, run: Run, runs: [&Effects; 2]) -> Result<Finding, Doubt> {
        let [first, second] = runs;
        let mut suspects = first.differences(second);
        if let Some(stray) = first.stray_store.clone().filter(|_| !suspects.is_empty()) {
            return Ok(Finding::Unfit(Doubt::of(Side::First, &stray)));
        }
        let (values, differing) = (first.len().max(suspects.len()), suspects.len());
        let (mode, allows_shortcuts) = (self.subjects[0].program.float_controls.mode, self.options.allows_shortcuts);
        let mut latitudes = Latitudes::new(mode, allows_shortcuts, inputs.has_edges());
        if differing > 0 && (inputs.has_edges() || self.has_exact_arithmetic && !self.has_code()) {
            self.observe(Side::First, inputs, &mut [&mut latitudes])?;
            suspects.retain(|suspect| latitudes.at(suspect.location, runs) != Latitude::Open);
        }
        let (mut excused, mut idle) = (differing - suspects.len(), Vec::new());
        let can_vary_second = second.endless.is_none() && !self.has_code();
        let mut variations: Vec<_> = Choice::variations(inputs.seed, allows_shortcuts).collect();
        if self.has_code() {
            variations.sort_by_key(|(_, choice)| choice.rank_for_code());
        }
        for (side, choice) in variations {
            if suspects.is_empty() {
                break;
            }
            if idle.contains(&(side, choice.freedom)) || (side == Side::Second && !can_vary_second) {
                continue;
            }
            let varied = self.run(side, inputs, Run { choice, ..run }, &mut [])?;
            if let Some(failure) =
                varied.endless.as_ref().or(varied.stray_store.as_ref()).filter(|_| side == Side::First)
            {
                return Ok(Finding::Unfit(Doubt::of(side, failure)));
            }
            idle.extend((!varied.took_liberty).then_some((side, choice.freedom)));
            let before = suspects.len();
            suspects.retain(|suspect| {
                // That the second shader may round otherwise is no excuse where the first is exact.
                side == Side::Second && latitudes.at(suspect.location, runs) == Latitude::Exact
                    || !suspect.is_excused_by(&varied, side, choice.freedom)
            });
            excused += if choice.freedom == Some(Freedom::Rounding) { 0 } else { before - suspects.len() };
        }
        if self.has_code() && second.endless.is_none() && !suspects.is_empty() {
            excuse_unstable(self, (inputs, run), &mut suspects, values)?;
        }
        match suspects.iter().min_by_key(|suspect| suspect.order) {
            None => Ok(Finding::Agreed { values, excused }),
            Some(suspect) => self.explain(suspect, suspects.len(), inputs, second),
        }
    }

    fn explain(
        &self,
        suspect: &Suspect,
        count: usize,
        inputs: &mut Inputs<'_>,
        second: &Effects,
    ) -> Result<Finding, Doubt> {
        let first = self.run(Side::First, inputs, Run { watched: Some(suspect.thread), ..usual(inputs) }, &mut [])?;
        let (place, observations) = suspect.describe([&first, second]);
        let (run, thread, replay) = (inputs.seed.saturating_add(1), suspect.thread, inputs.replay(&first.reads));
        let example =
            Counterexample { run, thread, place, observations, others: count - 1, inputs: first.watched_inputs };
        Ok(Finding::Differed(Box::new(example), replay))
    }
}

/// Machine code that breaks a rule of the hardware is wrong, unless the NIR broke one of its own first.
fn judge_fault(inputs: &Inputs<'_>, first: &Effects, fault: &RunError) -> Finding {
    if let Some(stray) = &first.stray_store {
        return Finding::Unfit(Doubt::of(Side::First, stray));
    }
    let observations = [
        Observation { action: "gets there".into(), line: None },
        Observation { action: format!("doesn't get there: {fault}"), line: fault.line },
    ];
    let (run, place) = (inputs.seed.saturating_add(1), Location::End.describe(&[]));
    let example = Counterexample { run, thread: 0, place, observations, others: 0, inputs: Vec::new() };
    Finding::Differed(Box::new(example), inputs.replay(&[]))
}
