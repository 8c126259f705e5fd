//! Running both shaders on one set of inputs, and judging what differs.

use nir_ir::Shader;

use super::coverage::Reach;
use super::effects::{Effects, Location, Suspect};
use super::fragment::Completed;
use super::freedom::{Choice, Freedom};
use super::inputs::{self, Inputs};
use super::interface::Interface;
use super::latitude::{self, Latitude, Latitudes};
use super::pace::Pace;
use super::replay::{Replay, Scale};
use super::subject::{Run, Subject};
use super::{Counterexample, Doubt, Observation, Options, Side, machine};
use crate::RunError;
use crate::interpreter::Observer;

/// For one workgroup of the first shader, with integers of any size.
pub(super) const ENOUGH_STEPS: u64 = 2_000_000;
/// Likewise, with tiny ones.
pub(super) const MAX_STEPS: u64 = 50_000_000;
/// Likewise, for a shader whose loops are long but were seen to have a bound.
const LONGEST_STEPS: u64 = 500_000_000;
/// How long a run is watched to see that.
const FORECAST_STEPS: u64 = 10_000_000;
/// The second shader counts as endless if it takes this many times the first one's steps, and [`ENOUGH_STEPS`] more.
const MAX_SLOWDOWN: u64 = 30;

pub(super) struct Comparison<'a> {
    pub subjects: [Subject<'a>; 2],
    pub interface: &'a Interface<'a>,
    pub fragments: Option<&'a Completed>,
    pub options: Options<'a>,
    constants: Vec<u64>,
    has_exact_arithmetic: bool,
}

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

impl<'a> Comparison<'a> {
    /// `open_size` is that of a workgroup, if the shaders leave it to the dispatch.
    pub(super) fn new(
        interface: &'a Interface<'a>,
        fragments: Option<&'a Completed>,
        options: Options<'a>,
        open_size: Option<[u32; 3]>,
    ) -> Result<Self, Doubt> {
        let shaders = interface.shaders();
        if let [Some(first), Some(second)] = shaders.map(|shader| shader.header.stage())
            && first != second
        {
            return Err(Doubt::new(format!("the stages differ: {} and {}", first.name(), second.name())));
        }
        let subject = |side: Side| {
            let version = |both: &[&'a Shader; 2]| {
                Subject::new(both[side as usize], *both, open_size).map_err(|problem| Doubt::of(side, &problem.into()))
            };
            let mut subject = version(&shaders)?;
            subject.marks = Some(&interface.marks[side as usize]);
            subject.linked = options.linked.iter().map(version).collect::<Result<_, _>>()?;
            Ok(subject)
        };
        let subjects = [subject(Side::First)?, subject(Side::Second)?];
        let (constants, has_exact_arithmetic) =
            (inputs::constants(shaders), latitude::has_exact_arithmetic(shaders[0]));
        Ok(Self { subjects, interface, fragments, options, constants, has_exact_arithmetic })
    }

    pub(super) fn shaders(&self) -> [&'a Shader; 2] {
        self.subjects.each_ref().map(|subject| subject.program.shader)
    }

    /// Whether the second subject is machine code.
    pub(super) fn has_code(&self) -> bool {
        self.subjects[1].is_code
    }

    pub(super) fn inputs(&self, replay: &Replay) -> Inputs<'_> {
        let mut inputs = Inputs::new(replay, &self.constants, self.options.given);
        // What a NaN leaves open is not followed from stage to stage.
        inputs.is_ordinary = !self.options.linked.is_empty();
        inputs
    }

    /// Runs one shader as the comparison does. The first to ask for an input decides it, so the first shader goes first.
    pub(super) fn observe(
        &self,
        side: Side,
        inputs: &mut Inputs<'_>,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, Doubt> {
        self.run(side, inputs, usual(inputs), observers)
    }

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
            machine::excuse_unstable(self, (inputs, run), &mut suspects, values)?;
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

    pub(super) fn run(
        &self,
        side: Side,
        inputs: &mut Inputs<'_>,
        run: Run,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, Doubt> {
        if (self.options.is_cancelled)() {
            return Err(Doubt::new("the comparison was cancelled"));
        }
        self.subjects[side as usize].run(inputs, run, observers).map_err(|error| Doubt::of(side, &error))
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

/// A run that makes the usual choices, and watches no thread.
pub(super) fn usual(inputs: &Inputs<'_>) -> Run {
    let max_steps = match inputs.scale {
        Scale::Free => ENOUGH_STEPS,
        Scale::Tame => MAX_STEPS,
        Scale::Sparse => LONGEST_STEPS,
    };
    Run { choice: Choice::usual(inputs.seed), max_steps, watched: None }
}
