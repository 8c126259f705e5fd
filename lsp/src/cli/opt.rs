//! `nir-lsp opt`

use std::fmt::Write;
use std::path::PathBuf;

use nir_passes::{Options, PASSES, Pass};
use rayon::prelude::*;

use super::input::{Input, Pick};
use super::{Failure, Outcome, print, progress_bar};
use crate::features::{edits, passes};

/// Apply passes, and print the result
#[derive(clap::Args)]
pub(super) struct Opt {
    /// Passes to apply in turn, by Mesa's names with or without `nir_`
    #[arg(short, long, value_name = "PASS,PASS", value_delimiter = ',', value_parser = find_pass)]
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

fn find_pass(name: &str) -> Result<&'static Pass, String> {
    Pass::find(name.trim()).ok_or_else(|| "there is no such pass; `nir-lsp opt --list` names them".into())
}

impl Opt {
    pub(super) fn run(self) -> Outcome {
        let Some(path) = &self.file else { return print(list()) };
        let mut options = Options::default();
        for option in &self.options {
            let (name, value) = option
                .split_once('=')
                .ok_or_else(|| Failure::BadCall(format!("--option takes K=V, not `{option}`")))?;
            options
                .set(name, value)
                .map_err(|error| Failure::BadCall(format!("{error}; `nir-lsp opt --list` names the options")))?;
        }

        let input = Input::read(path)?;
        let (text, picked) = (input.document.text(), input.picked(self.pick)?);
        let entries = &input.document.entries()[picked.clone()];
        let bar = progress_bar(entries.len(), &input.name);
        let results = picked.into_par_iter().filter_map(|index| input.document.shader(index)).map(|shader| {
            bar.inc(1);
            passes::apply(&shader, &self.passes, &options, None)
                .map_err(|refusal| input.refuse(&shader, refusal.line, refusal.reason))
        });
        let results = results.collect::<Vec<_>>().into_iter().collect::<Result<Vec<String>, Failure>>()?;
        if self.pick.shader.is_some() && !self.diff {
            return print(results.concat());
        }

        let (mut after, mut copied) = (String::new(), 0);
        for (entry, result) in entries.iter().zip(results) {
            after.extend(text.byte_slice(copied..entry.range.start).chunks().chain([result.as_str()]));
            copied = entry.range.end;
        }
        after.extend(text.byte_slice(copied..).chunks());
        let names = [input.name.clone(), input.name.clone()];
        print(if self.diff { edits::Diff::new(text.to_string(), after, names).unified } else { after })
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
