//! Where a document's shaders are. After an edit, only the text around it is scanned again.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use nir_ir::Source;
use ropey::Rope;

use super::recent::Slot;
use super::{Analysis, MAX_BYTES, Summary};

/// The parsed shapes of lines, which all documents share.
pub(crate) static SHAPES: LazyLock<nir_syntax::Cache> = LazyLock::new(nir_syntax::Cache::default);

pub(super) struct Index {
    pub(super) entries: Vec<Entry>,
    text_bytes: usize,
}

/// One shader's place in a document.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) range: Range<usize>,
    /// The line above, which in an every-pass log is the pass.
    pub(crate) title: Option<Range<usize>>,
    content: Arc<Content>,
}

/// What depends only on a shader's own text, and so outlives edits elsewhere.
struct Content {
    found: nir_syntax::Shader,
    analysis: Arc<Slot>,
    summary: OnceLock<Summary>,
}

/// The index of an earlier version, with how many bytes at each end of the text are still the same.
#[derive(Clone)]
pub(super) struct Outdated {
    index: Arc<Index>,
    same_head: usize,
    same_tail: usize,
}

impl Outdated {
    pub(super) fn new(index: Arc<Index>) -> Self {
        Self { same_head: index.text_bytes, same_tail: index.text_bytes, index }
    }

    pub(super) fn after_edit(self, same_head: usize, same_tail: usize) -> Self {
        Self { same_head: self.same_head.min(same_head), same_tail: self.same_tail.min(same_tail), ..self }
    }
}

impl Index {
    pub(super) fn new(text: &Rope, earlier: Option<&Outdated>) -> Self {
        let text_bytes = text.len_bytes();
        let entries = match earlier.filter(|earlier| earlier.index.text_bytes <= MAX_BYTES) {
            _ if text_bytes > MAX_BYTES => Vec::new(),
            Some(earlier) => rescan(text, earlier),
            None => scan(text, 0..text_bytes),
        };
        Self { entries, text_bytes }
    }
}

fn scan(text: &Rope, range: Range<usize>) -> Vec<Entry> {
    let shift = |part: &Range<usize>| range.start + part.start..range.start + part.end;
    let entry = |found: nir_syntax::Shader| Entry {
        range: shift(&found.range),
        title: found.title.as_ref().map(shift),
        content: Arc::new(Content { found, analysis: Arc::default(), summary: OnceLock::new() }),
    };
    nir_syntax::find_shaders(&String::from(text.byte_slice(range.clone()))).map(entry).collect()
}

/// Scans from a shader above the edit until a shader below it is found where it was.
fn rescan(text: &Rope, Outdated { index, same_head, same_tail }: &Outdated) -> Vec<Entry> {
    let (old, text_bytes) = (&index.entries, text.len_bytes());
    let above = old.partition_point(|entry| entry.range.start < *same_head);
    let below = old.partition_point(|entry| entry.range.start <= index.text_bytes - same_tail);
    let moved = |entry: &Entry| {
        let shift = |part: &Range<usize>| {
            (part.start + text_bytes).wrapping_sub(index.text_bytes)
                ..(part.end + text_bytes).wrapping_sub(index.text_bytes)
        };
        Entry { range: shift(&entry.range), title: entry.title.as_ref().map(shift), content: entry.content.clone() }
    };
    // The edit may have joined its shader to the one before, so that is scanned too.
    let restart = above.checked_sub(2);
    let start = restart.map_or(0, |restart| old[restart].range.start);

    let mut reach = 1;
    let (mut scanned, rest) = loop {
        // The last shader in view may seem shorter than it is, so it is the one before that must agree.
        let Some(last_in_view) = old.get(below + reach) else { break (scan(text, start..text_bytes), old.len()) };
        let mut scanned = scan(text, start..moved(last_in_view).range.end);
        let anchor = moved(&old[below + reach - 1]);
        if let Some(position) = scanned.iter().position(|entry| entry.is_same_as(&anchor)) {
            scanned.truncate(position + 1);
            break (scanned, below + reach);
        }
        reach *= 4;
    };

    let untouched_above =
        old[restart.unwrap_or(0)..above].iter().filter(|entry| entry.range.end <= *same_head).cloned();
    for untouched in untouched_above.chain(old[below..rest].iter().map(moved)) {
        let position = scanned.partition_point(|entry| entry.range.start < untouched.range.start);
        if let Some(entry) = scanned.get_mut(position).filter(|entry| entry.is_same_as(&untouched)) {
            entry.content = untouched.content;
        }
    }
    if let (Some(restart), Some(first)) = (restart, scanned.first_mut()) {
        first.title = old[restart].title.clone();
    }
    old[..restart.unwrap_or(0)].iter().cloned().chain(scanned).chain(old[rest..].iter().map(moved)).collect()
}

impl Entry {
    fn is_same_as(&self, other: &Entry) -> bool {
        let (a, b) = (&self.content.found, &other.content.found);
        self.range == other.range && a.prefix == b.prefix && a.cut_off == b.cut_off
    }

    /// Reads the shader without keeping it.
    pub(crate) fn read(&self, text: &Rope) -> Analysis {
        Analysis::new(Source::read(text.byte_slice(self.range.clone()).into(), &self.content.found, &SHAPES))
    }

    pub(super) fn analysis(&self, text: &Rope) -> Arc<Analysis> {
        self.content.analysis.get_or_read(|| self.read(text))
    }

    pub(super) fn summary(&self, text: &Rope) -> &Summary {
        // A walk over a whole log must not push out the shaders that the user is working on.
        let summarize =
            || self.content.analysis.get().map_or_else(|| self.read(text).summary(), |analysis| analysis.summary());
        self.content.summary.get_or_init(summarize)
    }

    pub(crate) fn has_summary(&self) -> bool {
        self.content.summary.get().is_some()
    }

    pub(super) fn is_ready(&self) -> bool {
        self.content.analysis.get().is_some_and(|analysis| analysis.is_warm())
    }
}
