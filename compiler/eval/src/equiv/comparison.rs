//! Running both shaders on one set of inputs, and judging what differs.

use nir_ir::Shader;

use super::effects::{Effects, Suspect};
use super::freedom::{Choice, Freedom};
use super::inputs::{self, Inputs};
use super::interface::Interface;
use super::replay::{Replay, Scale};
use super::subject::{Run, Subject};
use super::{Counterexample, Doubt, Options, Side};
use crate::interpreter::Observer;

/// For one workgroup of the first shader, with integers of any size.
pub(super) const ENOUGH_STEPS: u64 = 2_000_000;
/// Likewise, with tiny ones.
pub(super) const MAX_STEPS: u64 = 50_000_000;
/// The second shader counts as endless if it takes this many times the first one's steps, and [`ENOUGH_STEPS`] more.
const MAX_SLOWDOWN: u64 = 30;

pub(super) struct Comparison<'a> {
    pub subjects: [Subject<'a>; 2],
    pub interface: &'a Interface<'a>,
    pub options: Options<'a>,
    constants: Vec<u64>,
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
}

impl<'a> Comparison<'a> {
    pub(super) fn new(interface: &'a Interface<'a>, options: Options<'a>) -> Result<Self, Doubt> {
        let shaders = interface.shaders();
        if let [Some(first), Some(second)] = shaders.map(|shader| shader.header.stage())
            && first != second
        {
            return Err(Doubt::new(format!("the stages differ: {} and {}", first.name(), second.name())));
        }
        let subject = |side: Side| {
            let version = |both: &[&'a Shader; 2]| {
                Subject::new(both[side as usize], *both).map_err(|problem| Doubt::of(side, &problem.into()))
            };
            let mut subject = version(&shaders)?;
            subject.marks = Some(&interface.marks[side as usize]);
            subject.linked = options.linked.iter().map(version).collect::<Result<_, _>>()?;
            Ok(subject)
        };
        let subjects = [subject(Side::First)?, subject(Side::Second)?];
        Ok(Self { subjects, interface, options, constants: inputs::constants(shaders) })
    }

    pub(super) fn shaders(&self) -> [&'a Shader; 2] {
        self.subjects.each_ref().map(|subject| subject.program.shader)
    }

    pub(super) fn inputs(&self, replay: &Replay) -> Inputs<'_> {
        Inputs::new(replay, &self.constants, self.options.given)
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

    /// Adds the first shader's steps to `steps`.
    pub(super) fn try_inputs(&self, inputs: &mut Inputs<'_>, steps: &mut u64) -> Result<Finding, Doubt> {
        let first = self.observe(Side::First, inputs, &mut [])?;
        if let Some(endless) = &first.endless {
            *steps += usual(inputs).max_steps;
            return Ok(Finding::Unfit(Doubt::of(Side::First, endless)));
        }
        *steps += first.steps;
        let run = Run { max_steps: (MAX_SLOWDOWN * first.steps + ENOUGH_STEPS).min(4 * MAX_STEPS), ..usual(inputs) };
        let second = self.run(Side::Second, inputs, run, &mut [])?;
        if let Some(fault) = self.interface.misplaced([&first.visits, &second.visits]) {
            let example = Counterexample { run: inputs.seed.saturating_add(1), ..fault };
            return Ok(Finding::Differed(Box::new(example), inputs.replay(&[])));
        }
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
            let varied = self.run(side, inputs, Run { choice, ..run }, &mut [])?;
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
            Some(suspect) => self.explain(suspect, suspects.len(), inputs, &second),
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

/// A run that makes the usual choices, and watches no thread.
pub(super) fn usual(inputs: &Inputs<'_>) -> Run {
    let max_steps = if inputs.scale == Scale::Free { ENOUGH_STEPS } else { MAX_STEPS };
    Run { choice: Choice::usual(inputs.seed), max_steps, watched: None }
}
