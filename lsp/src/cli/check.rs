//! `nir-lsp check`

use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::adapter::strip_str;
use nir_ir::{Diagnostic, Severity, count};
use rayon::prelude::*;
use ropey::Rope;
use serde::Serialize;

use super::input::{Input, Pick};
use super::output::{inert, print_to};
use super::{Failure, Format, Outcome, Status, progress, worst_of};
use crate::features::diagnostics;

/// Validate shaders
#[derive(clap::Args)]
pub(super) struct Check {
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show hints, such as unused values, and not just their count. JSON always has them
    #[arg(long)]
    hints: bool,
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
    pub(super) fn run(self) -> Outcome {
        // A batch at a time, so that many small files use all cores and many large ones don't fill the memory.
        let batches = self.files.chunks(4 * rayon::current_num_threads());
        let reports =
            batches.flat_map(|batch| batch.par_iter().map(|path| self.report(&Input::read(path)?)).collect::<Vec<_>>());
        worst_of(reports.map(|report| {
            let (text, status) = report?;
            print_to(anstream::stdout(), text.as_bytes()).and(Ok(status))
        }))
    }

    /// What to print for a file, and its status.
    fn report(&self, input: &Input) -> Result<(String, Status), Failure> {
        let document = &input.document;
        let picked = if document.entries().is_empty() { 0..0 } else { input.picked(self.pick)? };
        progress::expect(picked.len());
        let found = diagnostics::all(document, picked.clone(), progress::advance);
        let text = match self.format {
            Format::Json => json(input, picked.len(), &found),
            Format::Text => {
                let shown = found.iter().filter(|found| self.hints || found.code.severity() != Severity::Hint);
                shown.map(|found| annotate(input, found)).chain([summary(input, picked.len(), &found)]).collect()
            }
        };
        Ok((text, if found.iter().any(Diagnostic::is_error) { Status::Faulty } else { Status::Fine }))
    }
}

fn json(input: &Input, shaders: usize, found: &[Diagnostic]) -> String {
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
    let file = JsonFile { file: &input.name, shaders, diagnostics: diagnostics.collect() };
    inert(&serde_json::to_string(&file).expect("strings and numbers serialize")).into_owned() + "\n"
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
