//! Mesa's layout, as edits that touch only the lines that lack it.
//!
//! ```text
//! 32 %9 = iadd %1, %2          32     %9 = iadd %1, %2
//! 32x4 %10 = mov %3            32x4  %10 = mov %3
//! ```

use std::ops::Range;

use nir_syntax::BrokenLine;

use super::edits::Edit;
use super::view;
use crate::cancel::{Cancel, Cancelled};
use crate::document::{Document, SHAPES};

/// The edits for the lines that `range` touches. A shader with a line that cannot be read is left alone, and if that is
/// why there is nothing to do, the line is the error.
pub(crate) fn format(
    document: &Document,
    range: Range<usize>,
    cancel: &Cancel,
) -> Result<Result<Vec<Edit>, BrokenLine>, Cancelled> {
    let (mut edits, mut first_broken) = (Vec::new(), None);
    for index in view::entries_in(document, &range) {
        cancel.check()?;
        match of_lines(document, index, &range) {
            Ok(of_shader) => edits.extend(of_shader),
            Err(broken) => first_broken = first_broken.or(Some(broken)),
        }
    }
    Ok(first_broken.filter(|_| edits.is_empty()).map_or(Ok(edits), Err))
}

/// The edits for the shader at that place among [`Document::entries`].
pub(crate) fn of_shader(document: &Document, index: usize) -> Result<Vec<Edit>, BrokenLine> {
    of_lines(document, index, &view::whole(document))
}

fn of_lines(document: &Document, index: usize, range: &Range<usize>) -> Result<Vec<Edit>, BrokenLine> {
    let entry = &document.entries()[index];
    // The line break above tells the formatter that the shader is set into other text, and keeps its indentation.
    let mut start = entry.range.start.saturating_sub(1);
    let before = String::from(document.text().byte_slice(start..entry.range.end));
    let after = nir_syntax::format(&before, &SHAPES)
        .map_err(|broken| BrokenLine { line: document.text().byte_to_line(start) + broken.line, ..broken })?;

    let mut edits = Vec::new();
    for (old, new) in before.split(['\n', '\r']).zip(after.split(['\n', '\r'])) {
        let is_selected = range.start <= start + old.len() && start < range.end.max(range.start + 1);
        edits.extend((is_selected && old != new).then(|| difference(old, new, start)));
        start += old.len() + 1;
    }
    Ok(edits)
}

/// Leaves out what the two lines start and end with.
fn difference(old: &str, new: &str, start: usize) -> Edit {
    let same = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
    let head: usize = old.chars().zip(new.chars()).map_while(same).sum();
    let tail: usize = old[head..].chars().rev().zip(new[head..].chars().rev()).map_while(same).sum();
    Edit { range: start + head..start + old.len() - tail, text: new[head..new.len() - tail].into() }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::{BRANCHING, apply, with_cursor};

    fn edits(document: &Document, range: Range<usize>) -> Result<Vec<Edit>, BrokenLine> {
        format(document, range, &Cancel::default()).unwrap()
    }

    #[test]
    fn a_shader_at_a_time_gives_the_layout_of_the_whole_text() {
        let indented: String = BRANCHING.lines().map(|line| format!("  {line}\r\n")).collect();
        for text in [BRANCHING.into(), format!("prose é\r\n{indented}\r\nmore\r\n{indented}")] {
            let document = Document::new(&text);
            let formatted = apply(&document, &edits(&document, view::whole(&document)).unwrap());
            assert_eq!(formatted, nir_syntax::format(&text, &SHAPES).unwrap());
            assert_eq!(edits(&Document::new(&formatted), 0..formatted.len()), Ok(vec![]));
        }
    }

    #[test]
    fn a_range_changes_only_its_lines() {
        let (document, offset) = with_cursor("32 %9 = iadd %1, %2\n32x4 %10 = m$0ov %3\n32 %11 = mov %9\n");
        expect![[r#"
            32 %9 = iadd %1, %2
                32x4  %10 = mov %3
            32 %11 = mov %9
        "#]]
        .assert_eq(&apply(&document, &edits(&document, offset..offset).unwrap()));
    }

    #[test]
    fn a_broken_shader_is_left_alone() {
        let document = Document::new("title\nimpl main {\nblock b0:\n32 %1 = iadd %0,, %0\n}\n");
        assert_eq!(edits(&document, view::whole(&document)).unwrap_err().line, 3);
    }
}
