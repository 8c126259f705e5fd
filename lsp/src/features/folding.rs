//! What an editor can fold: shaders, headers, runs of declarations, functions, the arms of ifs and loops, blocks,
//! and what a driver prints between shaders.
//!
//! ```text
//! if %3 {                  if %3 { …
//!     block b1:            } else { …
//! } else {                 }
//!     block b2:
//! }
//! ```

use std::ops::RangeInclusive;

use nir_syntax::Kind;

use super::scopes::scopes;
use super::{driver_code, view};
use crate::document::{Document, Entry, Shader};

const SHORTEST_LISTING: usize = 4;

/// Runs of lines of the document. Shaders come first, so that a client's limit costs only details.
pub(crate) fn folds(document: &Document) -> Vec<RangeInclusive<usize>> {
    let line = |offset| document.text().byte_to_line(offset);
    let mut folds: Vec<_> = document
        .entries()
        .iter()
        .map(|entry| line(entry.title.as_ref().unwrap_or(&entry.range).start)..=line(end_of(document, entry)))
        .collect();
    // A driver's listings, whichever it is.
    for lines in (0..document.entries().len()).map(|index| driver_code::lines_after(document, index)) {
        let has_text = |&line: &usize| !document.text().line(line).chars().all(char::is_whitespace);
        if let Some((first, last)) = lines.clone().find(has_text).zip(lines.rev().find(has_text)) {
            folds.extend((last - first >= SHORTEST_LISTING).then_some(first..=last));
        }
    }
    for shader in view::shaders_in(document, &view::whole(document)) {
        let in_document = |line: u32| shader.first_line + line as usize;
        let (of_shader, within) = (folds[shader.index].clone(), within(&shader).into_iter());
        // A line can start only one fold.
        let within = within.map(|(first, last)| in_document(first)..=in_document(last));
        folds.extend(within.filter(|fold| fold.start() != of_shader.start()));
    }
    folds.retain(|fold| fold.start() < fold.end());
    folds
}

/// Where the last line of a shader ends, before its line break.
pub(super) fn end_of(document: &Document, entry: &Entry) -> usize {
    let is_line_break = |&offset: &usize| matches!(document.text().byte(offset), b'\n' | b'\r');
    entry.range.end - entry.range.clone().rev().take_while(is_line_break).count()
}

fn within(shader: &Shader) -> Vec<(u32, u32)> {
    let mut folds = Vec::new();
    let lines: Vec<_> = shader.source.lines().map(|line| &line.statement.kind).collect();
    let mut first = 0;
    for run in lines.chunk_by(|a, b| std::mem::discriminant(*a) == std::mem::discriminant(*b)) {
        let last = first + run.len() as u32 - 1;
        match run[0] {
            // The line with the stage stays in view.
            Kind::Header { .. } => folds.push((first.max(1), last)),
            Kind::Variable(_) | Kind::Register { .. } => folds.push((first, last)),
            _ => {}
        }
        first = last + 1;
    }
    for scope in scopes(&shader.source) {
        let last = scope.last - u32::from(scope.last > scope.first && lines[scope.last as usize].closes());
        match scope.divider {
            Some(divider) => folds.extend([(scope.first, divider - 1), (divider, last)]),
            None => folds.push((scope.first, last)),
        }
    }
    folds
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::BRANCHING;

    fn show(text: &str) -> String {
        let line = |index: &usize| text.lines().nth(*index).unwrap().split("//").next().unwrap().trim();
        let folds = folds(&Document::new(text));
        folds.iter().map(|fold| format!("{fold:?}  {} … {}\n", line(fold.start()), line(fold.end()))).collect()
    }

    #[test]
    fn closing_braces_stay_in_view() {
        expect![[r#"
            0..=27  nir_opt_dce … }
            2..=3  name: example … workgroup_size: 64, 1, 1
            7..=26  impl main { … block b4:
            8..=11  block b0: … 1 %2 = ieq %1.x, %0
            12..=15  if %2 { … 
            16..=19  } else { … 
            13..=15  block b1: … 
            17..=19  block b2: … 
            21..=25  block b3: … 16 %7 = u2u16 %5
        "#]]
        .assert_eq(&show(&format!("nir_opt_dce\n{BRANCHING}")));
    }

    #[test]
    fn unmatched_braces_fold_as_far_as_the_text_goes() {
        expect![[r#"
            0..=5  32 %1 = mov %0 … 32 %3 = mov %0
            1..=2  } else { … 32 %2 = mov %0
            4..=5  loop { … 32 %3 = mov %0
        "#]]
        .assert_eq(&show("32 %1 = mov %0\n} else {\n32 %2 = mov %0\n}\nloop {\n32 %3 = mov %0\n"));
        assert_eq!(show("32 %1 = iadd %0, %0\n"), "");
    }
}
