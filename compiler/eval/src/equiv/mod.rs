//! Compares two shaders by running both on made-up inputs.
//!
//! The question is whether the second may stand in for the first. NIR leaves some things open: how inexact floats
//! round, what undefined values are, and which of two racing threads wins. So a difference only counts if it is still
//! there after the runs are repeated with other choices (`freedom`). It also doesn't count if the shaders reach the
//! outside in different ways (`interface`), for then they were not given the same inputs.

mod effects;
mod freedom;
mod inputs;
mod interface;
mod models;
mod subject;
#[cfg(test)]
mod tests;
mod trial;
mod usage;
mod verdict;

use nir_ir::Shader;

use effects::{Effects, Suspect};
use freedom::{Choice, Freedom};
use inputs::Inputs;
use subject::{Run, Subject};
pub use verdict::{Counterexample, Doubt, Observation, Report, Side, Verdict};

const MAX_RUNS: u32 = 40;
/// No run starts once the first shader has taken this many steps in all. Each of the first runs may take so many.
const ENOUGH_STEPS: u64 = 2_000_000;
/// One run for each way of drawing integers.
const FIRST_RUNS: u32 = 4;
/// For one workgroup of the first shader, with the smallest inputs. Larger inputs get [`ENOUGH_STEPS`].
const MAX_STEPS: u64 = 50_000_000;
/// The second shader counts as endless if it takes this many times the first one's steps, and [`ENOUGH_STEPS`] more.
const MAX_SLOWDOWN: u64 = 30;

/// How to [`examine`] two shaders.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Is asked before each run.
    pub is_cancelled: &'a dyn Fn() -> bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { is_cancelled: &|| false }
    }
}

/// The verdict of [`examine`]. `is_cancelled` is asked before each run.
pub fn compare(first: &Shader, second: &Shader, is_cancelled: &dyn Fn() -> bool) -> Verdict {
    examine(first, second, Options { is_cancelled }).verdict
}

/// Looks for inputs on which `second` does something that `first` may not do. Both must be valid.
pub fn examine(first: &Shader, second: &Shader, options: Options<'_>) -> Report {
    let verdict = Comparison::new([first, second], options).and_then(|comparison| comparison.search());
    Report { verdict: verdict.unwrap_or_else(Verdict::Undecided), assumptions: Vec::new() }
}

struct Comparison<'a> {
    subjects: [Subject<'a>; 2],
    options: Options<'a>,
}

/// What came of one set of inputs.
enum Finding {
    /// How many values were compared, and how many of those differed in ways that NIR leaves open.
    Agreed {
        values: usize,
        excused: usize,
    },
    Differed(Box<Counterexample>),
    /// The first shader doesn't work on these inputs.
    Unfit(Doubt),
}

impl<'a> Comparison<'a> {
    fn new(shaders: [&'a Shader; 2], options: Options<'a>) -> Result<Self, Doubt> {
        if let [Some(first), Some(second)] = shaders.map(|shader| shader.header.stage())
            && first != second
        {
            return Err(Doubt::new(format!("the stages differ: {} and {}", first.name(), second.name())));
        }
        let subject = |side: Side| {
            Subject::new(shaders[side as usize], shaders).map_err(|problem| Doubt::of(side, &problem.into()))
        };
        Ok(Self { subjects: [subject(Side::First)?, subject(Side::Second)?], options })
    }

    fn shaders(&self) -> [&'a Shader; 2] {
        self.subjects.each_ref().map(|subject| subject.program.shader)
    }

    fn search(&self) -> Result<Verdict, Doubt> {
        let constants = inputs::constants(self.shaders());
        let (mut runs, mut values, mut excused, mut steps, mut doubt) = (0, 0, 0, 0, None);
        for seed in 0..MAX_RUNS {
            let budget = if seed < FIRST_RUNS { ENOUGH_STEPS * u64::from(FIRST_RUNS) } else { ENOUGH_STEPS };
            if seed > 1 && steps > budget {
                break;
            }
            let mut inputs = Inputs::new(seed, &constants);
            // Large numbers make long loops, so once the runs have been long the rest get small ones.
            inputs.is_tame = seed == 0 || steps > ENOUGH_STEPS * u64::from(seed);
            match self.try_inputs(&mut inputs, &mut steps)? {
                Finding::Agreed { values: compared, excused: open } => {
                    (runs, values, excused) = (runs + 1, values + compared, excused + open);
                }
                Finding::Differed(counterexample) => {
                    return match interface::change(self.shaders(), &counterexample) {
                        Some(change) => Err(change),
                        None => Ok(Verdict::Different(counterexample)),
                    };
                }
                Finding::Unfit(reason) if steps >= MAX_STEPS && runs == 0 => return Err(reason),
                Finding::Unfit(reason) => doubt = Some(reason),
            }
        }
        match doubt {
            Some(doubt) if runs == 0 => Err(doubt),
            _ if values > 0 && excused == values => {
                Err(Doubt::new("every result differs, but each depends on undefined values or on a race"))
            }
            _ => Ok(Verdict::NoDifference { runs, values, excused }),
        }
    }

    fn try_inputs(&self, inputs: &mut Inputs<'_>, steps: &mut u64) -> Result<Finding, Doubt> {
        let allowed = if inputs.is_tame { MAX_STEPS } else { ENOUGH_STEPS };
        let first = self.run(Side::First, inputs, Choice::usual(inputs.seed), allowed, None)?;
        if let Some(endless) = &first.endless {
            *steps += allowed;
            return Ok(Finding::Unfit(Doubt::of(Side::First, endless)));
        }
        *steps += first.steps;
        let max_steps = (MAX_SLOWDOWN * first.steps + ENOUGH_STEPS).min(4 * MAX_STEPS);
        let second = self.run(Side::Second, inputs, Choice::usual(inputs.seed), max_steps, None)?;
        let mut suspects = first.differences(&second);
        if let Some(stray) = first.stray_store.clone().filter(|_| !suspects.is_empty()) {
            return Ok(Finding::Unfit(Doubt::of(Side::First, &stray)));
        }
        let (values, mut excused) = (first.len().max(suspects.len()), 0);
        let mut idle = Vec::new();
        for (side, choice) in Choice::variations(inputs.seed) {
            if suspects.is_empty() {
                break;
            }
            if idle.contains(&(side, choice.freedom)) || (side == Side::Second && second.endless.is_some()) {
                continue;
            }
            let varied = self.run(side, inputs, choice, max_steps, None)?;
            if let Some(failure) =
                varied.endless.as_ref().or(varied.stray_store.as_ref()).filter(|_| side == Side::First)
            {
                return Ok(Finding::Unfit(Doubt::of(side, failure)));
            }
            idle.extend((!varied.took_liberty).then_some((side, choice.freedom)));
            let before = suspects.len();
            suspects.retain_mut(|suspect| !suspect.is_excused_by(&varied, side, choice.freedom));
            excused += if choice.freedom == Some(Freedom::Rounding) { 0 } else { before - suspects.len() };
        }
        match suspects.iter().min_by_key(|suspect| suspect.order) {
            None => Ok(Finding::Agreed { values, excused }),
            Some(suspect) => self.explain(suspect, suspects.len(), inputs, &second).map(Finding::Differed),
        }
    }

    fn explain(
        &self,
        suspect: &Suspect,
        count: usize,
        inputs: &mut Inputs<'_>,
        second: &Effects,
    ) -> Result<Box<Counterexample>, Doubt> {
        let first = self.run(Side::First, inputs, Choice::usual(inputs.seed), MAX_STEPS, Some(suspect.thread))?;
        let (place, observations) = suspect.describe([&first, second]);
        let (run, thread, inputs) = (inputs.seed + 1, suspect.thread, first.watched_inputs);
        Ok(Box::new(Counterexample { run, thread, place, observations, others: count - 1, inputs }))
    }

    fn run(
        &self,
        side: Side,
        inputs: &mut Inputs<'_>,
        choice: Choice,
        max_steps: u64,
        watched: Option<u64>,
    ) -> Result<Effects, Doubt> {
        if (self.options.is_cancelled)() {
            return Err(Doubt::new("the comparison was cancelled"));
        }
        let run = Run { choice, max_steps, watched };
        self.subjects[side as usize].run(inputs, run, &mut []).map_err(|error| Doubt::of(side, &error))
    }
}
