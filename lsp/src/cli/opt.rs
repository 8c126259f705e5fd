//! `nir-lsp opt`

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use nir_passes::{Options, PASSES, Pass};

use super::choices::PassName;
use super::input::{Input, Pick};
use super::output::print_source;
use super::run::note_assumptions;
use super::{Failure, Outcome, print};
use crate::features::edits::{Diff, Edit};
use crate::features::passes;

/// Apply passes, and print the result
#[derive(clap::Args)]
pub(super) struct Opt {
    /// Passes to apply in turn, by Mesa's names with or without `nir_`
    #[arg(short, long, value_name = "PASS,PASS", value_delimiter = ',', value_parser = PassName, hide_possible_values = true)]
    passes: Vec<&'static Pass>,
    /// Set a limit, or a part of the driver's state
    #[arg(long = "option", value_name = "K=V")]
    options: Vec<String>,
    /// Print a unified diff instead
    #[arg(long)]
    diff: bool,
    /// Name the passes and the options
    #[arg(long, exclusive = true)]
    list: bool,
    #[command(flatten)]
    pick: Pick,
    /// A dump, or a log whose shaders all get the passes; `-` is standard input
    #[arg(required_unless_present = "list")]
    file: Option<PathBuf>,
}

impl Opt {
    pub(super) fn run(self) -> Outcome {
        let Some(path) = &self.file else { return print(list()) };
        let (options, input) = (self.options()?, Input::read(path)?);
        let results = input.for_each_shader(self.pick, |index| {
            let shader = input.document.shader(index).expect("a picked shader exists");
            let mut assumptions = Vec::new();
            let text = passes::apply(&shader, &self.passes, &options, None, &mut assumptions);
            let text = text.map_err(|refusal| input.refuse(&shader, refusal.line, refusal.reason))?;
            Ok((Edit { range: shader.in_document(0..shader.source.text().len()), text }, assumptions))
        })?;
        let (edits, assumptions): (Vec<Edit>, Vec<_>) = results.into_iter().unzip();
        let mut seen = HashSet::new();
        let assumptions: Vec<String> = assumptions.into_iter().flatten().filter(|it| seen.insert(it.clone())).collect();
        note_assumptions(&input, &assumptions)?;
        if !self.diff {
            return print_source(&input.edited(self.pick, &edits)?);
        }
        let (before, after) = (input.document.text().to_string(), input.edited(Pick::ALL, &edits)?);
        print_source(&Diff::new(before, after, [input.name.clone(), input.name]).unified)
    }

    fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        for option in &self.options {
            let Some((name, value)) = option.split_once('=') else {
                return Err(Failure::BadCall(format!("--option takes K=V, not `{option}`")));
            };
            let unknown = |error| Failure::BadCall(format!("{error}; `nir-lsp opt --list` names the options"));
            options.set(name, value).map_err(unknown)?;
        }
        Ok(options)
    }
}

fn list() -> String {
    let width = PASSES.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let mut text = String::from("Passes:\n");
    for pass in PASSES {
        _ = writeln!(text, "  {:width$}  {}", pass.name, pass.summary);
    }
    text += "\nOptions, with their defaults:\n";
    for option in Options::ALL {
        _ = writeln!(text, "  {:width$}  {}", format!("{}={}", option.name, option.default), option.description);
    }
    text
}
