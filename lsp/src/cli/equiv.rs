//! `nir-lsp equiv`

use std::fmt::Write;
use std::path::PathBuf;

use nir_eval::equiv::{self, Counterexample, Coverage, Doubt, Options, Report, Side, Verdict};
use nir_ir::count;
use serde_json::{Value, json};

use super::given::{self, GivenInputs};
use super::input::{Input, Inputs, PickPair};
use super::output::json_line;
use super::{Format, Outcome, Status, print};
use crate::document::Shader;
use crate::features::origin::{self, Origin};

/// Run two shaders on generated inputs, and compare their effects
#[derive(clap::Args)]
pub(super) struct Equiv {
    /// The original; `-` is standard input
    a: PathBuf,
    /// The shader that is to stand in for it. It may be in the same log
    b: PathBuf,
    #[command(flatten)]
    pick: PickPair,
    #[command(flatten)]
    given: GivenInputs,
    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

/// A report, with the files that its lines are in.
struct Answer<'a> {
    report: Report,
    inputs: [&'a Input; 2],
    shaders: [Shader; 2],
}

impl Equiv {
    pub(super) fn run(self) -> Outcome {
        let files = Inputs::read(&self.a, &self.b)?;
        let (inputs, shaders) = (files.sides(), files.valid_shaders(&self.pick)?);
        let (given, mut options) = (self.given.read()?, Options::default());
        (options.given, options.finds_origin) = (&given, true);
        let report = equiv::examine(shaders[0].ir(), shaders[1].ir(), options);
        if let Some(asked) = &report.asked {
            given::require_used(&given, asked)?;
        }
        let answer = Answer { report, inputs, shaders };
        let text = if self.format == Format::Json { json_line(&answer.json()) } else { answer.text() };
        print(text).and(Ok(outcome(&answer.report.verdict).1))
    }
}

/// What `equiv` prints for a report on these shaders.
pub(super) fn describe(report: Report, inputs: [&Input; 2], shaders: [Shader; 2]) -> String {
    Answer { report, inputs, shaders }.text()
}

impl Answer<'_> {
    /// `file:line`
    fn place(&self, side: Side, line: Option<u32>) -> String {
        self.inputs[side as usize].place(&self.shaders[side as usize], line)
    }

    /// A shader's line as one of its file, counting from 1.
    fn line(&self, side: Side, line: u32) -> usize {
        self.shaders[side as usize].first_line + line as usize + 1
    }

    fn headline(&self) -> String {
        match &self.report.verdict {
            Verdict::NoDifference { runs, values, excused } => describe_agreement(*runs, *values, *excused),
            Verdict::Different(example) => {
                format!("different: {}, in thread {} of run {}", example.place, example.thread, example.run)
            }
            Verdict::Undecided(Doubt { reason, line }) => {
                let at = line.map_or(String::new(), |(side, line)| format!(" ({})", self.place(side, Some(line))));
                format!("undecided: {reason}{at}")
            }
        }
    }

    fn text(&self) -> String {
        let mut text = self.headline() + "\n";
        if let Verdict::Different(counterexample) = &self.report.verdict {
            text += &self.describe_difference(counterexample);
        }
        text += &self.describe_coverage();
        for assumption in &self.report.assumptions {
            _ = writeln!(text, "assuming that {assumption}");
        }
        text
    }

    fn describe_difference(&self, example: &Counterexample) -> String {
        let mut text = String::new();
        for (side, observation) in Side::BOTH.into_iter().zip(&example.observations) {
            _ = writeln!(text, "  {}: {}", self.place(side, observation.line), observation.action);
        }
        text += &self.describe_origin().unwrap_or_default();
        write_inputs(&mut text, example);
        text
    }

    fn origin(&self) -> Option<Origin> {
        origin::of(&self.report, self.shaders.each_ref().map(|it| &it.source), self.shaders[1].first_line)
    }

    fn describe_origin(&self) -> Option<String> {
        let (found, Origin { message, hunk, .. }) = (self.report.origin.as_ref()?, self.origin()?);
        let (wrong, right) = (
            self.place(Side::Second, found.wrong.line),
            self.place(Side::First, found.counterpart.and_then(|it| it.line)),
        );
        Some(format!("the first wrong value, in thread {}:\n  {wrong}: {message} ({right})\n{hunk}", found.thread))
    }

    fn origin_json(&self) -> Option<Value> {
        let (found, Origin { line, message, hunk }) = (self.report.origin.as_ref()?, self.origin()?);
        let counterpart =
            json!({ "line": found.counterpart.and_then(|it| it.line).map(|line| self.line(Side::First, line)) });
        Some(
            json!({ "line": line + 1, "message": message, "hunk": hunk, "thread": found.thread, "counterpart": counterpart }),
        )
    }

    /// Empty if a difference or a failure cut the runs short.
    fn describe_coverage(&self) -> String {
        let [first, second] = &self.report.coverage;
        let is_shown = match self.report.verdict {
            Verdict::NoDifference { .. } => first.effects + second.effects > 0,
            Verdict::Different(_) => false,
            Verdict::Undecided(_) => first.reached + first.branches_taken > 0,
        };
        match is_shown {
            false => String::new(),
            true if first.to_string() == second.to_string() => format!("the runs reached {first} in each shader\n"),
            true => format!("the runs reached {first} in the first shader, and {second} in the second\n"),
        }
    }

    fn json(&self) -> Value {
        let counterexample = match &self.report.verdict {
            Verdict::Different(counterexample) => self.counterexample_json(counterexample),
            _ => Value::Null,
        };
        json!({
            "verdict": outcome(&self.report.verdict).0,
            "origin": self.origin_json(),
            "message": self.headline(),
            "counterexample": counterexample,
            "coverage": Side::BOTH.map(|side| coverage_json(&self.report.coverage[side as usize], |line| self.line(side, line))),
            "assumptions": self.report.assumptions,
        })
    }

    fn counterexample_json(&self, example: &Counterexample) -> Value {
        let observations = Side::BOTH.map(|side| {
            let observation = &example.observations[side as usize];
            json!({ "action": observation.action, "line": observation.line.map(|line| self.line(side, line)) })
        });
        json!({
            "place": example.place,
            "run": example.run,
            "thread": example.thread,
            "observations": observations,
            "inputs": inputs_json(example),
            "others": example.others,
            "replay": self.report.replay.as_ref().map(ToString::to_string),
        })
    }
}

/// A verdict's name in JSON, and its exit status.
pub(super) fn outcome(verdict: &Verdict) -> (&'static str, Status) {
    match verdict {
        Verdict::NoDifference { .. } => ("same", Status::Fine),
        Verdict::Different(_) => ("different", Status::Faulty),
        Verdict::Undecided(_) => ("undecided", Status::Undecided),
    }
}

/// Ends the description of a difference.
pub(super) fn write_inputs(text: &mut String, Counterexample { inputs, others, .. }: &Counterexample) {
    if !inputs.is_empty() {
        text.push_str("the thread's first inputs:\n");
        inputs.iter().for_each(|(name, value)| _ = writeln!(text, "  {name} = {value}"));
    }
    if *others > 0 {
        _ = writeln!(text, "that run has {}", count(*others, "other difference"));
    }
}

pub(super) fn inputs_json(example: &Counterexample) -> Value {
    example.inputs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

/// `number` turns a line into one of the file, counting from 1.
pub(super) fn coverage_json(coverage: &Coverage, number: impl Fn(u32) -> usize) -> Value {
    json!({
        "effects": coverage.effects,
        "reached": coverage.reached,
        "unreachable": coverage.unreachable,
        "unchanged": coverage.unchanged,
        "missed": coverage.missed.iter().copied().map(number).collect::<Value>(),
        "branches": coverage.branches,
        "branchesTaken": coverage.branches_taken,
    })
}

fn describe_agreement(runs: u32, values: usize, excused: usize) -> String {
    let compared = match (values, excused) {
        (0, _) => "neither shader had any effect".into(),
        (_, 0) => format!("{} compared", count(values, "value")),
        _ => format!(
            "{} compared, of which the first shader leaves {excused} undefined or to a race",
            count(values, "value")
        ),
    };
    format!("no difference in {}: {compared}", count(runs as usize, "run"))
}
