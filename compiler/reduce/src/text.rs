//! From an edited shader to text that reads back as valid NIR.

use nir_ir::{Shader, Source};
use nir_passes::surgery::fill_in_marks;
use nir_syntax::Kind;

use crate::Error;
use crate::edit::gotos;

/// A copy of `source` to start from, in today's syntax.
pub(crate) fn start_from(source: &Source) -> Result<Source, Error> {
    if has_errors(source) {
        return Err(Error::Invalid);
    }
    let is_old = source.shader().bodies().any(|(_, body)| body.is_old_syntax());
    let text = if is_old { source.print_afresh(source.shader()) } else { source.text().into() };
    Source::parse_with(&text, source.shader().tables()).filter(|copy| !has_errors(copy)).ok_or(Error::InvalidResult)
}

pub(crate) fn has_errors(source: &Source) -> bool {
    source.diagnostics().iter().any(|found| found.is_error())
}

/// Prints an edited clone of `source`'s shader and reads it back, if it is valid both in the IR and as text.
pub(crate) fn reprint(source: &Source, mut edited: Shader) -> Option<Source> {
    let original = source.shader();
    // A fragment may have problems that the missing text would explain.
    let problems = nir_ir::validate(&edited).len();
    if problems > 0 && problems > nir_ir::validate(original).len() {
        return None;
    }
    fill_in_marks(original, &mut edited);
    let mut printed = Source::parse_with(&source.print(&edited), original.tables())?;
    let leftovers = leftovers(&printed, original, &edited);
    if !leftovers.is_empty() {
        printed = Source::parse_with(&without_lines(&printed, leftovers), original.tables())?;
    }
    let is_whole = original.is_fragment() || !printed.shader().is_fragment();
    (is_whole && !has_errors(&printed)).then_some(printed)
}

/// The lines of what the IR can empty but not delete: removed functions, and the abandoned blocks of `goto` functions.
fn leftovers(printed: &Source, original: &Shader, edited: &Shader) -> Vec<u32> {
    let was_removed = |name: &str| {
        let mut both = original.functions.values().zip(edited.functions.values());
        both.any(|(old, new)| old.name == name && old.line.is_some() && new.line.is_none())
    };
    let shader = printed.shader();
    let mut lines: Vec<u32> =
        shader.functions.values().filter(|it| was_removed(&it.name)).flat_map(|it| it.line).collect();
    for (func, body) in shader.bodies() {
        let Some(extent) = printed.lines_of(func) else { continue };
        if body.preamble.is_some_and(|preamble| shader.functions[preamble].body.is_none()) {
            let names_preamble = |&line: &u32| {
                printed.line(line).is_some_and(|line| matches!(line.statement.kind, Kind::Preamble { .. }))
            };
            lines.extend(
                extent.clone().find(names_preamble).filter(|_| edited.bodies().all(|it| it.1.preamble.is_none())),
            );
        }
        for block in gotos::abandoned(body) {
            let next = body.next_block(block).unwrap_or(body.end_block());
            let end = body[next].line.unwrap_or(extent.end - 1);
            lines.extend(body[block].line.unwrap_or(end)..end);
        }
    }
    lines
}

/// Also without the blank lines that would follow another, or end the text.
fn without_lines(source: &Source, mut dropped: Vec<u32>) -> String {
    dropped.sort_unstable();
    let (whole, lines) = (source.text(), &source.syntax().lines);
    let start_of = |line: u32| lines.get(line as usize).map_or(whole.len(), |line| line.start as usize);
    let (mut text, mut blank) = (String::new(), "");
    for line in source.lines().filter(|line| dropped.binary_search(&line.index).is_err()) {
        let written = &whole[start_of(line.index)..start_of(line.index + 1)];
        if line.content.is_empty() {
            blank = written;
        } else {
            text.extend([std::mem::take(&mut blank), written]);
        }
    }
    text
}
