//! `nir-lsp log`

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::input::{Input, Pick};
use super::output::{json_line, with_lines_from_one};
use super::{Failure, Format, Outcome, Status, print, progress, reduce};
use crate::cancel::{Cancel, Cancelled};
use crate::features::log::search::{self, Assumed, Fault, Lines, Search, Undecided};
use crate::features::log::{self, CUT_OFF, History, Order, Peak, diff};

/// List the passes of a log from NIR_DEBUG=print, show what one changed, or find the one at fault
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("job").args(["diff", "first_invalid", "first_behaviour_change"]))]
pub(super) struct Log {
    /// Print what the pass above shader N changed, ignoring the numbering
    #[arg(long, value_name = "N", conflicts_with = "shader")]
    diff: Option<NonZeroUsize>,
    /// Find the first pass that left a shader invalid
    #[arg(long)]
    first_invalid: bool,
    /// Find the first pass that changed what a shader does
    #[arg(long, alias = "first-behavior-change")]
    first_behaviour_change: bool,
    /// Exit with 3 if the search found nothing but skipped something, as `git bisect run` needs
    #[arg(long, requires = "job", conflicts_with = "diff")]
    strict: bool,
    /// List or search only the copies of the same shader as shader N
    #[arg(long, value_name = "N")]
    shader: Option<NonZeroUsize>,
    /// The order in which to list each shader's passes
    #[arg(long, value_enum, default_value = "log", conflicts_with = "job")]
    order: Order,
    /// Also list the peak of register pressure after each pass
    #[arg(long, conflicts_with = "job")]
    pressure: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The log; `-` is standard input
    file: PathBuf,
}

impl From<Cancelled> for Failure {
    fn from(_: Cancelled) -> Self {
        Failure::Refused("cancelled".into())
    }
}

impl Log {
    pub(super) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let shader = self.diff.or(self.shader);
        let picked = input.picked(Pick { shader }).map(|picked| shader.map(|_| picked.start))?;
        if self.first_invalid {
            self.search(Fault::Invalid, &input, picked)
        } else if self.first_behaviour_change {
            self.search(Fault::BehaviourChange, &input, picked)
        } else if let Some(index) = self.diff.and(picked) {
            let found = diff::of_pass(&input.document, index).map_err(Failure::Refused)?;
            self.print(json!(found), found.diff.unified)
        } else {
            let mut histories = log::histories(&input.document, self.order, &Cancel::default(), &progress::set)?;
            histories.retain(|it| picked.is_none_or(|index| it.copies.iter().any(|copy| copy.shader == index + 1)));
            if self.pressure {
                log::add_peaks(&input.document, &mut histories, &progress::set);
            }
            let tables: Vec<_> = histories.iter().map(|history| table(history, self.pressure)).collect();
            self.print(json!({ "histories": histories }), tables.join("\n"))
        }
    }

    fn search(&self, fault: Fault, input: &Input, within: Option<usize>) -> Outcome {
        let search = search::first(fault, &input.document, within, Lines::OfLog, &Cancel::default(), &progress::set)?;
        let offer = search.found.as_ref().and_then(|found| reduce::offer(&self.file, found));
        self.print(json!(search), report(&input.name, &search) + &offer.unwrap_or_default())?;
        Ok(match search {
            Search { found: Some(_), .. } => Status::Faulty,
            Search { checked: 0, .. } => Status::Undecided,
            Search { undecided, .. } if self.strict && !undecided.is_empty() => Status::Undecided,
            Search { .. } => Status::Fine,
        })
    }

    fn print(&self, json: Value, text: String) -> Outcome {
        print(if self.format == Format::Json { json_line(&with_lines_from_one(json)) } else { text })
    }
}

fn table(History { name, copies }: &History, with_peaks: bool) -> String {
    let peaks = if with_peaks { "  vector  scalar" } else { "" };
    let mut text = format!("{name}\n  shader      line  instructions  change{peaks}  pass\n");
    for copy in copies {
        let change = copy.change.filter(|&change| change != 0).map(|change| format!("{change:+}")).unwrap_or_default();
        let errors = copy.error_note();
        let instructions = if copy.cut_off { CUT_OFF.into() } else { copy.instructions.to_string() };
        let (shader, line, pass) = (copy.shader, copy.line + 1, &copy.pass);
        let peaks = match copy.peak {
            Some(Peak { vector, scalar }) => format!("{vector:8}{scalar:8}"),
            None if with_peaks => format!("{0:>8}{0:>8}", "?"),
            None => String::new(),
        };
        _ = writeln!(text, "{shader:8}{line:10}{instructions:>14}{change:>8}{peaks}  {pass}{errors}");
    }
    text
}

fn report(file: &str, search: &Search) -> String {
    let mut text = String::new();
    for Assumed { copy, assumptions } in &search.assumed {
        _ = writeln!(text, "{file}:{}: {copy}: assuming that {}", copy.line + 1, assumptions.join(", and that "));
    }
    for Undecided { copy, reason } in &search.undecided {
        _ = writeln!(text, "{file}:{}: skipped {copy}: {reason}", copy.line + 1);
    }
    let place = search.found.as_ref().map(|found| format!("{file}:{}: ", found.line + 1));
    let hunk = search.found.as_ref().and_then(|found| found.evidence.origin.as_ref()).map_or("", |origin| &origin.hunk);
    format!("{text}{}{}\n{hunk}", place.unwrap_or_default(), search.summary)
}
