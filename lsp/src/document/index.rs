//! Where a document's shaders are. After an edit, only the text around it is scanned again.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use nir_ir::Source;
use nir_syntax::LOOKAHEAD_LINES;
use ropey::Rope;

use super::likeness::Likeness;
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
    likeness: OnceLock<Likeness>,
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
        content: Arc::new(Content {
            found,
            analysis: Arc::default(),
            summary: OnceLock::new(),
            likeness: OnceLock::new(),
        }),
    };
    nir_syntax::find_shaders(&String::from(text.byte_slice(range.clone()))).map(entry).collect()
}

/// Scans from the boundary above the edit to the one below it.
fn rescan(text: &Rope, Outdated { index, same_head, same_tail }: &Outdated) -> Vec<Entry> {
    let (old, text_bytes) = (&index.entries, text.len_bytes());
    let moved = |entry: &Entry| {
        let shift = |offset: usize| (offset + text_bytes).saturating_sub(index.text_bytes);
        let shift = |part: &Range<usize>| shift(part.start)..shift(part.end);
        Entry { range: shift(&entry.range), title: entry.title.as_ref().map(shift), content: entry.content.clone() }
    };
    let settled = text.line_to_byte(text.byte_to_line(*same_head).saturating_sub(LOOKAHEAD_LINES));
    let above = old.partition_point(|entry| entry.range.start < settled);
    let below = old.partition_point(|entry| entry.range.start <= index.text_bytes - same_tail);
    let first = old[..above].iter().rposition(Entry::is_boundary);
    let rest = old[below..].iter().position(Entry::is_boundary).map_or(old.len(), |position| below + position);
    let mut following: Vec<Entry> = old[rest..].iter().map(moved).collect();

    let start = first.map_or(0, |first| old[first].range.start);
    let end = following.first().map_or(text_bytes, |boundary| {
        text.line_to_byte((text.byte_to_line(boundary.range.start) + LOOKAHEAD_LINES).min(text.len_lines()))
    });
    let mut scanned = scan(text, start..end);
    if let Some(boundary) = following.first_mut() {
        let seen_again = scanned.split_off(scanned.partition_point(|entry| entry.range.start < boundary.range.start));
        boundary.title = seen_again.first().and_then(|entry| entry.title.clone());
    }
    if let (Some(first), Some(entry)) = (first, scanned.first_mut()) {
        entry.title = old[first].title.clone();
    }

    let (before, between) = old[..rest].split_at(first.unwrap_or(0));
    let untouched_above = between.iter().take_while(|entry| entry.range.end <= *same_head).cloned();
    for untouched in untouched_above.chain(old[below..rest].iter().map(moved)) {
        let position = scanned.partition_point(|entry| entry.range.start < untouched.range.start);
        if let Some(entry) = scanned.get_mut(position).filter(|entry| entry.is_same_as(&untouched)) {
            entry.content = untouched.content;
        }
    }
    before.iter().cloned().chain(scanned).chain(following).collect()
}

impl Entry {
    fn is_boundary(&self) -> bool {
        self.content.found.is_boundary
    }

    fn is_same_as(&self, other: &Entry) -> bool {
        let (a, b) = (&self.content.found, &other.content.found);
        self.range == other.range && a.prefix == b.prefix && a.cut_off == b.cut_off && a.is_boundary == b.is_boundary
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

    pub(super) fn likeness(&self, text: &Rope) -> &Likeness {
        self.content.likeness.get_or_init(|| {
            let text = String::from(text.byte_slice(self.range.clone()));
            Likeness::new(&text, &nir_syntax::parse(&text, &self.content.found.prefix, &SHAPES))
        })
    }

    pub(crate) fn has_summary(&self) -> bool {
        self.content.summary.get().is_some()
    }

    pub(super) fn is_ready(&self) -> bool {
        // Any analysis that is still missing takes a few milliseconds on this much.
        const SMALL_BYTES: usize = 4 << 20;
        self.range.len() <= SMALL_BYTES && self.content.analysis.get().is_some_and(|analysis| analysis.is_validated())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    const SHADER: &str = "shader: MESA_SHADER_COMPUTE\nname: x\ndecl_function main ()\n\nimpl main {\n    block b0:\n    32 %0 = undefined\n    \
                          32 %1 = mov %0\n    loop {\n        block b1:\n    }\n    block b2:\n}\n";

    #[test]
    fn a_rescan_finds_what_a_whole_scan_does() {
        let body = &SHADER[SHADER.find("impl").unwrap()..];
        let typed = [
            "",
            "",
            "\n",
            "\r",
            "}",
            "> ",
            "...\n",
            "a ",
            "pass\n",
            "shader: MESA_SHADER_VERTEX",
            "32 %2 = mov %1\n",
            SHADER,
            body,
        ];
        let describe = |document: &Document| -> Vec<_> {
            let describe = |entry: &Entry| {
                (
                    entry.range.clone(),
                    entry.title.clone(),
                    entry.content.found.prefix.clone(),
                    entry.content.found.cut_off,
                )
            };
            document.entries().iter().map(describe).collect()
        };
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut document = Document::new(&format!("pass\n{SHADER}").repeat(6));
            for _ in 0..40 {
                let (length, reach) = (document.text().len_bytes(), random.choice([1, 5, 150]).unwrap());
                let start = random.usize(..=length);
                document =
                    document.edited(start..length.min(start + random.usize(..reach)), random.choice(typed).unwrap());
                if random.bool() {
                    let text = document.text().to_string();
                    assert_eq!(describe(&document), describe(&Document::new(&text)), "seed {seed}: {text:?}");
                }
            }
        }
    }

    #[test]
    fn an_edit_leaves_the_other_shaders_read() {
        let document = Document::new(&SHADER.repeat(3));
        document.entries().iter().for_each(|entry| _ = document.summary(entry));
        let edited = document.edited(SHADER.len() + 35..SHADER.len() + 35, "yz");
        assert_eq!(edited.entries().iter().map(Entry::has_summary).collect::<Vec<_>>(), [true, false, true]);
    }
}
