//! Mesa's own passes and validator, run in the user's build.
//!
//! ```text
//! 32 %2 = mov %1           nir_opt_copy_prop(nir)
//! 32 %3 = iadd %2, %2      32 %3 = iadd %1, %1
//! ```

#[cfg(test)]
mod corpus_tests;
mod fault;
mod merge;

use std::time::Duration;

use nir_eval::equiv::{self, Report};
use nir_export::runner::{self, Output};
use nir_ir::Source;
use nir_passes::Refusal;

pub(crate) use self::fault::{Complaint, Fault, FaultKind};
use crate::mesa::Program;
use crate::mesa::process::{Ending, Finished};

pub(crate) const USUAL_TIME_LIMIT: Duration = Duration::from_secs(20);
/// How much of the end of what Mesa printed is shown.
const SHOWN_BYTES: usize = 4_000;
/// How many of the facts that a text lacks are named.
const NAMED_FACTS: usize = 3;

/// A program, and how long to wait for it.
#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) limit: Duration,
    pub(crate) is_needless: &'a dyn Fn() -> bool,
}

pub(crate) struct Called {
    /// The user's text, with only the call's changes.
    pub(crate) result: Result<String, Fault>,
    pub(crate) assumptions: Vec<String>,
    /// What the pass itself wrote, such as the user's `printf`.
    pub(crate) printed: String,
}

/// How one run went.
enum Run {
    /// The shader never got to the call.
    Rejected(Vec<Complaint>),
    Faulty(Fault),
    /// In Mesa's own text.
    Done {
        before: String,
        after: String,
        printed: String,
    },
}

impl Runner<'_> {
    /// What `nir_validate` finds. A refusal means that it could not be asked.
    pub(crate) fn validate(self, source: &Source) -> Result<Vec<Complaint>, Refusal> {
        let input = runner::input(source, self.program.library.mesa())?;
        match self.run(source, &input.commands(false))? {
            Run::Rejected(complaints) => Ok(complaints),
            Run::Faulty(fault) => Err(refusal(fault.to_string())),
            // Reading goes on past a fault of the text, such as a swizzle that cannot be, and Mesa got what it made of that.
            Run::Done { .. } if has_errors(source) && nir_ir::validate(source.shader()).is_empty() => {
                Err(refusal("the text has an error that no shader in Mesa can have".into()))
            }
            Run::Done { .. } => Ok(Vec::new()),
        }
    }

    /// A refusal means that the call was not made, or that its result would be a guess.
    pub(crate) fn call(self, source: &Source) -> Result<Called, Refusal> {
        let input = runner::input(source, self.program.library.mesa())?;
        let run = self.run(source, &input.commands(false))?;
        let mut assumptions = input.assumptions.clone();
        if !input.missing.is_empty() && !matches!(run, Run::Rejected(_)) {
            match (&run, self.run(source, &input.commands(true))?) {
                (Run::Done { after, .. }, Run::Done { after: again, .. }) if *after == again => {}
                (Run::Faulty(fault), Run::Faulty(again)) if fault.is_like(&again) => {}
                (_, Run::Rejected(_)) => assumptions.push(format!("the call doesn't need {}", list(&input.missing))),
                _ => return Err(rests_on(&input.missing)),
            }
        }
        match run {
            Run::Rejected(complaints) => {
                let Complaint { message, line } = complaints.into_iter().next().unwrap_or_default();
                Err(Refusal { reason: format!("the call was not made. {message}"), line })
            }
            Run::Faulty(fault) => Ok(Called { result: Err(fault), assumptions, printed: String::new() }),
            Run::Done { before, after, printed } => {
                Ok(Called { result: Ok(merge::merge(source, &before, &after)), assumptions, printed })
            }
        }
    }

    fn run(self, source: &Source, commands: &str) -> Result<Run, Refusal> {
        let Finished { ending, stdout, stderr } =
            self.program.run(commands, self.limit, self.is_needless).map_err(refusal)?;
        let (text, printed) = (String::from_utf8_lossy(&stdout.bytes), stderr.tail(SHOWN_BYTES));
        Ok(match (Output::read(&text), ending) {
            _ if stdout.is_cut => return Err(refusal("the shader that Mesa printed is too large".into())),
            (_, Ending::Stopped) => return Err(refusal("cancelled".into())),
            (Output::NotBuilt | Output::NotValid { .. }, Ending::TimedOut(limit)) => {
                let seconds = limit.as_secs_f64();
                return Err(refusal(format!("Mesa did not build and validate the shader in {seconds} seconds")));
            }
            (Output::NotBuilt, _) => {
                let reason = fault::last_words(ending, &printed);
                Run::Rejected(vec![Complaint {
                    message: format!("Mesa cannot build the shader: {reason}"),
                    line: None,
                }])
            }
            // The printer may be what stopped, and its words are not in the report.
            (Output::NotValid { report }, _) => {
                Run::Rejected(fault::complaints(source, &format!("{report}\n{printed}"), ending))
            }
            (Output::NotReturned, _) => Run::Faulty(Fault::in_call(ending, printed)),
            (Output::MadeInvalid { report }, _) => Run::Faulty(Fault::after_call(source, report, ending)),
            (Output::Done { before, after }, _) => Run::Done { before: before.into(), after: after.into(), printed },
        })
    }
}

/// Whether `after` may stand in for `before`. `None` if it is the same text, and so needs no runs.
pub(crate) fn compare(before: &Source, after: &Source, is_cancelled: &dyn Fn() -> bool) -> Option<Report> {
    if before.text() == after.text() {
        return None;
    }
    let mut options = equiv::Options::default();
    (options.is_cancelled, options.finds_origin, options.allows_shortcuts) = (is_cancelled, true, true);
    Some(equiv::examine(before.shader(), after.shader(), options))
}

/// The result of a call as a shader that can be run, or why it is none.
pub(crate) fn read_result(before: &Source, text: &str) -> Result<Source, String> {
    let after = read_like(before, text).ok_or("the result has no shader")?;
    match after.diagnostics().into_iter().find(|found| found.is_error()) {
        Some(error) => Err(format!("the result has what nir-lsp takes for an error: {}", error.message)),
        None => Ok(after),
    }
}

/// Reads what Mesa made of `source`.
fn read_like(source: &Source, text: &str) -> Option<Source> {
    Source::parse_with(text, source.shader().tables())
}

fn has_errors(source: &Source) -> bool {
    source.diagnostics().iter().any(|found| found.is_error())
}

fn refusal(reason: String) -> Refusal {
    Refusal { reason, line: None }
}

fn rests_on(missing: &[String]) -> Refusal {
    refusal(format!(
        "the result depends on what the text lacks: {}. NIR_DEBUG=print_struct_decls makes Mesa print the members of \
         structs. For layouts and data, take a copy from after the pass that uses them, such as nir_lower_explicit_io",
        list(missing)
    ))
}

fn list(facts: &[String]) -> String {
    let (named, others) = facts.split_at(facts.len().min(NAMED_FACTS));
    named.join(", or ") + if others.is_empty() { "" } else { ", or another such fact" }
}
