//! What a check found, in words.

use std::fmt::{self, Write};

use nir_ir::ops::Kind;
use nir_ir::{Shape, count, float};

use super::leeway::Run;
use super::program::{Action, Program, Slot};
use super::search::Outcome;
use crate::rule::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No input that was tried fails.
    Right,
    Wrong,
    Undecided,
}

/// It displays as the verdict, what was tried at each bit size, a counterexample if there is one, and notes.
pub struct Report {
    verdict: Verdict,
    text: String,
}

/// The search at one choice of bit sizes.
pub(super) struct Trial {
    pub(super) label: String,
    pub(super) sizes: Vec<u8>,
    pub(super) program: Program,
    pub(super) outcome: Outcome,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub(super) fn undecided(reason: String) -> Self {
        Self { verdict: Verdict::Undecided, text: format!("undecided: {reason}\n") }
    }

    /// `excuse` is what may be the case, and would make a failing rule right.
    pub(super) fn new(trials: &[Trial], excuse: Option<String>, notes: Vec<String>) -> Self {
        let Self { verdict, mut text } = Self::headline(trials, excuse);
        let width = trials.iter().map(|trial| trial.label.len()).max().unwrap_or(0);
        for trial in trials {
            _ = writeln!(text, "  {:width$}  {}", trial.label, trial.summary());
        }
        if let Some(trial) = telling(trials) {
            _ = write!(text, "counterexample for {}:\n{}", trial.label, trial.counterexample());
        }
        notes.iter().for_each(|note| _ = writeln!(text, "note: {note}"));
        Self { verdict, text }
    }

    fn headline(trials: &[Trial], excuse: Option<String>) -> Self {
        let meaningless = trials.iter().find_map(|trial| match trial.outcome {
            Outcome::Unknown(op) => Some(op),
            _ => None,
        });
        let agreeing = trials.iter().find(|trial| matches!(trial.outcome, Outcome::Agrees { .. }));
        match (telling(trials), excuse, meaningless, agreeing) {
            (Some(_), Some(excuse), ..) => Self::undecided(format!("it fails, unless {excuse}")),
            (Some(_), ..) => Self { verdict: Verdict::Wrong, text: "wrong\n".into() },
            (.., Some(op), _) => Self::undecided(format!("`{op}` cannot be computed from its sources here")),
            (.., None) => Self::undecided("found no input that meets its conditions and has a defined result".into()),
            (.., Some(trial)) => {
                let leeway = match trial.program.reading.precision {
                    _ if !trial.program.steps.iter().any(|step| step.is_float) => "",
                    Precision::Exact => "",
                    Precision::Contracted => ", up to rounding",
                    Precision::Inexact => ", up to rounding, infinities, NaNs and the sign of zero",
                };
                Self { verdict: Verdict::Right, text: format!("right{leeway}\n") }
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Of the trials that found a difference, the one nearest to the usual 32 bits.
pub(super) fn telling(trials: &[Trial]) -> Option<&Trial> {
    let distance = |trial: &&Trial| trial.sizes.iter().map(|&bits| u32::from(bits.abs_diff(32))).sum::<u32>();
    trials.iter().filter(|trial| trial.differs()).min_by_key(distance)
}

impl Trial {
    pub(super) fn differs(&self) -> bool {
        matches!(self.outcome, Outcome::Differs(_))
    }

    fn summary(&self) -> String {
        match self.outcome {
            Outcome::Agrees { inputs: 1, is_exhaustive: true } => "holds for the only input".into(),
            Outcome::Agrees { inputs, is_exhaustive: true } => format!("holds for all {inputs} inputs"),
            Outcome::Agrees { inputs, .. } => format!("holds for {}", count(inputs as usize, "edge and random input")),
            Outcome::Differs(_) => "fails".into(),
            Outcome::Untested => "found no input that it applies to".into(),
            Outcome::Unknown(_) => "not tried".into(),
        }
    }

    /// A line for each input and each side. Empty if the trial found no difference.
    pub(super) fn counterexample(&self) -> String {
        let program = &self.program;
        let Outcome::Differs(row) = &self.outcome else { return String::new() };
        let Some(run) = Run::new(program, row) else { return String::new() };
        let show = |slot: Slot, kind| show(program.steps[slot].bits, run.bits(slot), kind);
        let mut lines: Vec<_> =
            program.inputs.iter().map(|input| (&*input.name, show(input.slot, input.kind))).collect();
        let first = &program.steps[program.results[0][0]];
        let kind = match &first.action {
            _ if first.is_float || program.is_used_as_float => Kind::Float,
            Action::Apply(operation) => operation.op.signature().output.ty.kind,
            _ => Kind::Uint,
        };
        for (side, slots) in ["pattern", "replacement"].into_iter().zip(&program.results) {
            lines.push((side, slots.iter().map(|&slot| show(slot, kind)).collect::<Vec<_>>().join(", ")));
        }
        let mut text: String = lines.iter().map(|(name, value)| format!("  {name:11} = {value}\n")).collect();
        if let Some(op) = run.undefined {
            _ = writeln!(text, "  the replacement's `{op}` is undefined here, and may give anything");
        }
        text
    }
}

fn show(bits: u8, value: u64, kind: Kind) -> String {
    let meaning = match kind {
        _ if bits == 1 => return (value != 0).to_string(),
        Kind::Float if bits == 64 => format!("{:?}", float::to_f64(bits, value)),
        Kind::Float => format!("{:?}", float::to_f64(bits, value) as f32),
        Kind::Int | Kind::Bool => Shape::scalar(bits).signed(value).to_string(),
        Kind::Uint => value.to_string(),
    };
    format!("{value:#0width$x} ({meaning})", width = 2 + usize::from(bits / 4))
}
