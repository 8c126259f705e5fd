//! `nir-lsp equiv`

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use nir_eval::equiv::{self, Counterexample, Doubt, Side, Verdict};
use nir_ir::count;

use super::input::{Input, Pick};
use super::{Failure, Outcome, Status, print};

/// Run two shaders on generated inputs, and compare their effects
#[derive(clap::Args)]
pub(super) struct Equiv {
    /// The original; `-` is standard input
    a: PathBuf,
    /// The shader that is to stand in for it. It may be in the same log
    b: PathBuf,
    /// The shader of a log to work on, counting from 1. Give two numbers to pick another in B than in A
    #[arg(long, value_name = "N[,M]", value_delimiter = ',')]
    shader: Vec<NonZeroUsize>,
}

impl Equiv {
    pub(super) fn run(self) -> Outcome {
        if self.shader.len() > 2 {
            return Err(Failure::BadCall("--shader takes one or two numbers".into()));
        }
        let first = Input::read(&self.a)?;
        let second = (self.b != self.a).then(|| Input::read(&self.b)).transpose()?;
        let inputs = [&first, second.as_ref().unwrap_or(&first)];
        let shaders = [
            inputs[0].valid_shader(Pick { shader: self.shader.first().copied() })?,
            inputs[1].valid_shader(Pick { shader: self.shader.last().copied() })?,
        ];
        let place = |side: Side, line| inputs[side as usize].place(&shaders[side as usize], line);
        let (text, status) = match equiv::compare(shaders[0].ir(), shaders[1].ir(), &|| false) {
            Verdict::NoDifference { runs, values, excused } => {
                (describe_agreement(runs, values, excused), Status::Fine)
            }
            Verdict::Different(counterexample) => (describe_difference(&counterexample, place), Status::Faulty),
            Verdict::Undecided(Doubt { reason, line }) => {
                let at = line.map_or(String::new(), |(side, line)| format!(" ({})", place(side, Some(line))));
                (format!("undecided: {reason}{at}\n"), Status::Undecided)
            }
        };
        print(text).and(Ok(status))
    }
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
    format!("no difference in {}: {compared}\n", count(runs as usize, "run"))
}

fn describe_difference(counterexample: &Counterexample, place: impl Fn(Side, Option<u32>) -> String) -> String {
    let Counterexample { run, thread, observations, others, inputs, .. } = counterexample;
    let mut text = format!("different: {}, in thread {thread} of run {run}\n", counterexample.place);
    for (side, observation) in [Side::First, Side::Second].into_iter().zip(observations) {
        _ = writeln!(text, "  {}: {}", place(side, observation.line), observation.action);
    }
    if !inputs.is_empty() {
        text += "the thread's first inputs:\n";
        inputs.iter().for_each(|(name, value)| _ = writeln!(text, "  {name} = {value}"));
    }
    if *others > 0 {
        _ = writeln!(text, "that run has {}", count(*others, "other difference"));
    }
    text
}
