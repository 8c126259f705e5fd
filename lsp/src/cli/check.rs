//! `nir-lsp check`

use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::adapter::strip_str;
use nir_ir::{Code, Diagnostic, Severity, count};
use rayon::prelude::*;
use ropey::Rope;
use serde::Serialize;

use super::input::{Input, Pick};
use super::output::{inert, json_line, print_to};
use super::{Failure, Format, Outcome, Status, call, progress, worst_of};
use crate::batches::in_batches;
use crate::features::diagnostics;
use crate::features::real::{Complaint, Runner, USUAL_TIME_LIMIT};
use crate::mesa::{Call, Checkout, Program};

/// Validate shaders
#[derive(clap::Args)]
pub(super) struct Check {
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show hints, such as unused values, and not just their count. JSON always has them
    #[arg(long)]
    hints: bool,
    /// Ask nir_validate, in the build that --mesa names, in place of our own checks
    #[arg(long)]
    real: bool,
    #[command(flatten)]
    pick: Pick,
    /// Dumps or logs; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct JsonFile<'a> {
    file: &'a str,
    shaders: usize,
    diagnostics: Vec<JsonDiagnostic<'a>>,
    /// With `--real`, why Mesa could not be asked about a shader.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    undecided: &'a [String],
}

#[derive(Serialize)]
struct JsonDiagnostic<'a> {
    severity: &'static str,
    code: &'static str,
    line: usize,
    column: usize,
    message: &'a str,
}

impl Check {
    pub(super) fn run(self, mesa: Option<&Checkout>) -> Outcome {
        let library = self.real.then(|| call::open_library(mesa, "--real")).transpose()?;
        if library.as_ref().is_some_and(|library| !library.validates()) {
            return Err(Failure::BadCall("--real needs a build with assertions".into()));
        }
        let validator = library.as_ref().map(|library| library.program(&Call::default(), &|| false));
        let validator = validator.transpose().map_err(Failure::BadCall)?;
        let reports = in_batches(&self.files, |path| self.report(&Input::read(path)?, validator.as_ref()));
        worst_of(reports.map(|report| {
            let (text, status) = report?;
            print_to(anstream::stdout(), text.as_bytes()).and(Ok(status))
        }))
    }

    /// What to print for a file, and its status.
    fn report(&self, input: &Input, validator: Option<&Program>) -> Result<(String, Status), Failure> {
        let document = &input.document;
        let picked = if document.entries().is_empty() { 0..0 } else { input.picked(self.pick)? };
        progress::expect(picked.len());
        let (found, undecided) = match validator.filter(|_| !picked.is_empty()) {
            Some(validator) => ask_mesa(input, picked.clone(), validator),
            None => (diagnostics::all(document, picked.clone(), progress::advance), Vec::new()),
        };
        let text = match self.format {
            Format::Json => json(input, picked.len(), &found, &undecided),
            Format::Text => {
                let shown = found.iter().filter(|found| self.hints || found.code.severity() != Severity::Hint);
                let doubts = undecided.iter().map(|doubt| format!("{}\n", inert(doubt)));
                let summary = summary(input, picked.len() - undecided.len(), &found);
                shown.map(|found| annotate(input, found)).chain(doubts).chain([summary]).collect()
            }
        };
        let unless_faulty = if undecided.is_empty() { Status::Fine } else { Status::Undecided };
        Ok((text, if found.iter().any(Diagnostic::is_error) { Status::Faulty } else { unless_faulty }))
    }
}

/// What `nir_validate` finds, and why it could not be asked about some shaders. Those get our own errors.
fn ask_mesa(input: &Input, picked: Range<usize>, program: &Program) -> (Vec<Diagnostic>, Vec<String>) {
    let answers: Vec<_> = picked
        .into_par_iter()
        .filter_map(|index| input.document.shader(index))
        .map(|shader| {
            let answer = Runner { program, limit: USUAL_TIME_LIMIT, is_needless: &|| false }.validate(&shader.source);
            progress::advance();
            let error = |Complaint { message, line }| {
                let range = shader.source.line(line.unwrap_or(0)).map_or(0..0, |line| line.code_range());
                Diagnostic::new(Code::MesaError, shader.in_document(range), message)
            };
            match answer {
                Ok(complaints) => (complaints.into_iter().map(error).collect(), None),
                Err(refusal) => {
                    let mut own = diagnostics::all(&input.document, shader.index..shader.index + 1, || {});
                    own.retain(Diagnostic::is_error);
                    let place = input.place(&shader, refusal.line);
                    (own, Some(format!("{place}: Mesa could not be asked: {}", refusal.reason)))
                }
            }
        })
        .collect();
    let (found, undecided): (Vec<Vec<_>>, Vec<_>) = answers.into_iter().unzip();
    (found.concat(), undecided.into_iter().flatten().collect())
}

fn json(input: &Input, shaders: usize, found: &[Diagnostic], undecided: &[String]) -> String {
    let text = input.document.text();
    let diagnostics = found.iter().map(|found| {
        let line = text.byte_to_line(found.range.start);
        let column = text.byte_to_char(found.range.start) - text.line_to_char(line);
        JsonDiagnostic {
            severity: found.code.severity().name(),
            code: found.code.name(),
            line: line + 1,
            column: column + 1,
            message: &found.message,
        }
    });
    json_line(&JsonFile { file: &input.name, shaders, diagnostics: diagnostics.collect(), undecided })
}

fn summary(input: &Input, shaders: usize, found: &[Diagnostic]) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].into_iter().filter_map(|severity| {
        let number = found.iter().filter(|found| found.code.severity() == severity).count();
        (number > 0 || severity == Severity::Error).then(|| count(number, severity.name()))
    });
    format!("{}: {}, {}\n", inert(&input.name), count(shaders, "shader"), counts.collect::<Vec<_>>().join(", "))
}

fn annotate(input: &Input, found: &Diagnostic) -> String {
    let level = match found.code.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info | Severity::Hint => Level::NOTE.with_name(found.code.severity().name()),
    };
    let mut group = Group::with_title(level.primary_title(inert(&found.message)).id(found.code.name()));
    if !input.document.entries().is_empty() {
        let related = found.related.iter().map(|(range, note)| (range, AnnotationKind::Context, Some(inert(note))));
        for (range, kind, note) in std::iter::once((&found.range, AnnotationKind::Primary, None)).chain(related) {
            let (line, source, span) = excerpt(input.document.text(), range);
            group = group.element(
                Snippet::source(source)
                    .path(inert(&input.name))
                    .line_start(line + 1)
                    .annotation(kind.span(span).label(note)),
            );
        }
    }
    Renderer::styled().render(&[group]) + "\n\n"
}

/// The line that `range` starts on: its number, its text without colour codes, and the range within that.
fn excerpt(text: &Rope, range: &Range<usize>) -> (usize, String, Range<usize>) {
    let line = text.byte_to_line(range.start);
    let (start, end) = (text.line_to_byte(line), text.line_to_byte(line + 1));
    let up_to = |offset: usize| {
        let written = text.byte_slice(start..offset.min(end)).to_string();
        inert(&strip_str(written.trim_end_matches(['\r', '\n'])).to_string()).into_owned()
    };
    (line, up_to(end), up_to(range.start).len()..up_to(range.end).len())
}
