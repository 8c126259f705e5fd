//! Which shaders of a document are traced. A mark is an offset, so it moves with its shader.

use std::ops::Range;

use super::Choice;
use crate::document::Document;

/// Each is where its shader started when it was set.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Marks(Vec<(usize, Choice)>);

/// Shaders are named by their place among [`Document::entries`].
impl Marks {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, document: &Document, index: usize) -> Option<&Choice> {
        self.0.iter().find(|(mark, _)| marked(document, *mark) == index).map(|(_, choice)| choice)
    }

    pub(crate) fn set(&mut self, document: &Document, index: usize, choice: Choice) {
        match self.0.iter_mut().find(|(mark, _)| marked(document, *mark) == index) {
            Some((_, earlier)) => *earlier = choice,
            None => self.0.push((document.entries()[index].range.start, choice)),
        }
    }

    /// Removes that shader's or else all, and counts them.
    pub(crate) fn remove(&mut self, document: &Document, index: Option<usize>) -> usize {
        self.0.extract_if(.., |(mark, _)| index.is_none_or(|index| marked(document, *mark) == index)).count()
    }

    /// `new` is `old` with other text in place of `range`.
    pub(crate) fn follow(&mut self, old: &Document, new: &Document, range: Range<usize>) {
        let end = range.end + new.text().len_bytes() - old.text().len_bytes();
        self.0.retain_mut(|(mark, _)| {
            let moved = match *mark {
                mark if mark < range.start => Some(mark),
                mark if mark >= range.end => Some(mark - range.end + end),
                mark => find_again(old, marked(old, mark), &range, new, end),
            };
            moved.inspect(|&moved| *mark = moved).is_some()
        });
    }
}

/// The shader that holds `mark`, or the next if an edit has left it between two.
fn marked(document: &Document, mark: usize) -> usize {
    document.entries().partition_point(|entry| entry.range.end <= mark)
}

/// Where a shader starts in `new`, if the text of `range` around its start now ends at `end`.
fn find_again(old: &Document, index: usize, range: &Range<usize>, new: &Document, end: usize) -> Option<usize> {
    let entry = old.entries().get(index)?;
    let mut rewritten = new.entries().iter().enumerate().filter(|(_, it)| (range.start..end).contains(&it.range.start));
    let unchanged = rewritten.clone().filter(|(_, it)| new.fingerprint(it) == old.fingerprint(entry));
    let is_count_kept = old.entries().len() == new.entries().len();
    let found = match is_count_kept {
        true => rewritten.find(|(place, _)| *place == index),
        false => unchanged.min_by_key(|(place, _)| place.abs_diff(index)),
    };
    // An edit that ends within the shader leaves the rest of it, which is where the edit ends.
    found.map(|(_, it)| it.range.start).or((range.end < entry.range.end.saturating_sub(1)).then_some(end))
}
