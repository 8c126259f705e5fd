//! Which shaders a request about many lines looks into, so that a huge log is never read as a whole.

use std::ops::Range;

use nir_ir::Line;

use crate::document::{BUDGET_BYTES, Document, Shader};

/// How much text one request may have read. It all stays in memory, so the next request finds it there.
pub(super) const MOST_READ: usize = BUDGET_BYTES / 2;

/// The places among the document's entries of the shaders that `range` touches.
pub(super) fn entries_in(document: &Document, range: &Range<usize>) -> Range<usize> {
    let entries = document.entries();
    let first = entries.partition_point(|entry| entry.range.end <= range.start);
    first..entries.partition_point(|entry| entry.range.start < range.end.max(range.start + 1)).max(first)
}

/// The first shader that `range` touches, and as many of the others as [`MOST_READ`] allows.
pub(super) fn shaders_in<'a>(document: &'a Document, range: &Range<usize>) -> impl Iterator<Item = Shader> + use<'a> {
    let (entries, touched) = (document.entries(), entries_in(document, range));
    let (first, mut total) = (touched.start, 0);
    let affordable = touched.take_while(move |&index| {
        total += entries[index].range.len();
        index == first || total <= MOST_READ
    });
    affordable.filter_map(|index| document.shader(index))
}

/// The lines of the shader that `range` touches. A range that ends at the start of a line leaves that line out.
pub(super) fn lines_of(shader: &Shader, range: &Range<usize>) -> Range<u32> {
    let line = |offset: usize| shader.source.line_at(offset.saturating_sub(shader.start)).map_or(0, |line| line.index);
    line(range.start)..line(range.end.saturating_sub(1).max(range.start)) + 1
}

pub(super) fn lines_in<'a>(shader: &'a Shader, range: &Range<usize>) -> impl Iterator<Item = Line<'a>> + use<'a> {
    lines_of(shader, range).filter_map(|index| shader.source.line(index))
}

pub(super) fn whole(document: &Document) -> Range<usize> {
    0..document.text().len_bytes()
}
