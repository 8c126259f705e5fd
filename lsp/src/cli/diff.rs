//! `nir-lsp diff`

use std::path::{Path, PathBuf};

use super::input::{self, Input, PickPair};
use super::{Failure, Outcome, Status, output, print, progress};
use crate::cancel::Cancel;
use crate::features::compare::print::Style;
use crate::features::compare::report::Verdict;
use crate::features::compare::{self, Dump, Options, Run};

/// Say which shaders a change helped and hurt, from the dumps of two runs
#[derive(clap::Args)]
pub(super) struct Diff {
    /// The run before the change: a dump, a log or a folder of them; `-` is standard input
    a: PathBuf,
    /// The run after it
    b: PathBuf,
    #[command(flatten)]
    pick: PickPair,
    /// The statistic by which a shader is helped or hurt [default: its instructions]
    #[arg(long, value_name = "STATISTIC")]
    by: Option<String>,
    /// How many shaders to list of the hurt, of the helped, and of the others that changed
    #[arg(long, value_name = "N", default_value = "10")]
    top: usize,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// For a merge request
    Markdown,
    /// A line of JSON
    Json,
}

impl Diff {
    pub(super) fn run(self) -> Outcome {
        let (by, tables, cancel) = (self.by.as_deref(), input::tables(), &Cancel::default());
        let options = Options { by, most_listed: self.top, tables, cancel, on_progress: &progress::set };
        let first = open(&self.a)?;
        let second = (self.b != self.a).then(|| open(&self.b)).transpose()?;
        let runs = [&first, second.as_ref().unwrap_or(&first)];
        let report = match (self.pick.sides()?.map(|pick| pick.shader), runs) {
            ([Some(a), Some(b)], [Run::File(first), Run::File(second)]) => {
                let a = input::index_of(&self.a.display().to_string(), &first.document, a)?;
                let b = input::index_of(&self.b.display().to_string(), &second.document, b)?;
                compare::shaders_of([(first, a), (second, b)], options)
            }
            ([Some(_), _], _) => Err("--shader picks from two files, not from a folder".into()),
            _ => compare::runs(runs, options),
        };
        // Status 1 would say that the runs differ.
        let report = report.map_err(Failure::BadCall)?;
        print(match self.format {
            Format::Text => compare::print::report(&report, Style::Text),
            Format::Markdown => compare::print::report(&report, Style::Markdown),
            Format::Json => output::json_line(&report),
        })?;
        Ok(match report.verdict {
            Verdict::Same => Status::Fine,
            Verdict::Different => Status::Faulty,
            Verdict::Undecided => Status::Undecided,
        })
    }
}

fn open(path: &Path) -> Result<Run, Failure> {
    Ok(if path.is_dir() { Run::Folder(path.into()) } else { Run::File(Dump::new(path, Input::read(path)?.document)) })
}
