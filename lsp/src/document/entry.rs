//! One shader's place in a document, and what is known of it so far.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use nir_ir::ops::Tables;
use nir_ir::{Source, Spare};
use ropey::{Rope, RopeSlice};
use rustc_hash::FxBuildHasher;

use super::helper::with_helper;
use super::likeness::Likeness;
use super::recent::Slot;
use super::{Analysis, Document, Summary};
use crate::lock;

/// The parsed shapes of lines, which all documents share.
pub(crate) static SHAPES: LazyLock<nir_syntax::Cache> = LazyLock::new(nir_syntax::Cache::default);

/// Without it the first keystroke would move a shader's text, and leave a hole of that size in the heap.
const ROOM_TO_TYPE_BYTES: usize = 1 << 10;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) range: Range<usize>,
    /// The line above, which in an every-pass log is the pass.
    pub(crate) title: Option<Range<usize>>,
    /// Not behind the pointer, because each edit of a log looks at every summary.
    summary: OnceLock<Summary>,
    content: Arc<Content>,
}

/// What depends only on a shader's own text, and so outlives edits elsewhere.
struct Content {
    found: nir_syntax::Shader,
    analysis: Arc<Slot>,
    likeness: OnceLock<Likeness>,
    fingerprint: OnceLock<u64>,
    /// The shader before an edit, until this one is read. It is edited in place.
    unedited: Mutex<Option<Arc<Analysis>>>,
}

impl Entry {
    /// For a shader that was found in a text which is at `start` in the document.
    pub(super) fn new(found: nir_syntax::Shader, start: usize) -> Self {
        let (range, title) = (found.range.clone(), found.title.clone());
        let content = Arc::new(Content {
            found,
            analysis: Arc::default(),
            likeness: OnceLock::new(),
            fingerprint: OnceLock::new(),
            unedited: Mutex::default(),
        });
        let mut entry = Self { range, title, summary: OnceLock::new(), content };
        entry.shift(start as isize);
        entry
    }

    pub(super) fn shift(&mut self, bytes: isize) {
        for range in self.title.iter_mut().chain([&mut self.range]) {
            *range = range.start.saturating_add_signed(bytes)..range.end.saturating_add_signed(bytes);
        }
    }

    /// The entry after an edit that changed nothing about the shader but its text and length.
    pub(super) fn grown_by(&self, bytes: isize) -> Self {
        let range = self.range.start..self.range.end.saturating_add_signed(bytes);
        let mut entry = Self { range, title: self.title.clone(), ..Self::new(self.found().clone(), 0) };
        entry.inherit_from(self, false);
        entry
    }

    /// Takes over what still holds of an entry of the version before, whose text may be `untouched` by edits.
    pub(super) fn inherit_from(&mut self, earlier: &Entry, untouched: bool) {
        let (now, then) = (self.found(), earlier.found());
        if self.range.start != earlier.range.start || now.prefix != then.prefix {
            return;
        }
        if untouched
            && self.range == earlier.range
            && (now.cut_off, now.is_boundary) == (then.cut_off, then.is_boundary)
        {
            *self = Self { title: self.title.take(), ..earlier.clone() };
        } else {
            *lock(&self.content.unedited) =
                earlier.content.analysis.get().or_else(|| lock(&earlier.content.unedited).take());
        }
    }

    /// Its offsets are those of the text that was scanned, not the document's.
    pub(super) fn found(&self) -> &nir_syntax::Shader {
        &self.content.found
    }

    pub(super) fn is_boundary(&self) -> bool {
        self.found().is_boundary
    }

    /// Whether the text stops inside the shader.
    pub(crate) fn is_cut_off(&self) -> bool {
        self.found().cut_off
    }

    /// Reads the shader without keeping it.
    pub(crate) fn read(&self, document: &Document) -> Analysis {
        let (text, found) = (document.text.byte_slice(self.range.clone()), self.found());
        // After a large deletion, the earlier version's memory would mostly lie idle.
        let unedited =
            lock(&self.content.unedited).take().filter(|old| old.source.text().len() <= 2 * text.len_bytes());
        // A request that is still at work on the earlier version keeps it.
        let source = match unedited.and_then(Arc::into_inner) {
            Some(old) => {
                let (replaced, replacement) = difference(old.source.text(), text);
                old.into_source().edited(replaced, &replacement, found, &SHAPES)
            }
            None => read_afresh(text, found, document.tables),
        };
        Analysis::new(source)
    }

    pub(super) fn analysis(&self, document: &Document) -> Arc<Analysis> {
        self.content.analysis.get_or_read(|| self.read(document))
    }

    pub(super) fn summary(&self, document: &Document) -> &Summary {
        // A walk over a whole log must not push out the shaders that the user is working on.
        let summarize =
            || self.content.analysis.get().map_or_else(|| self.read(document).summary(), |analysis| analysis.summary());
        self.summary.get_or_init(summarize)
    }

    pub(super) fn likeness(&self, text: &Rope) -> &Likeness {
        self.content.likeness.get_or_init(|| {
            let text = String::from(text.byte_slice(self.range.clone()));
            Likeness::new(&text, &nir_syntax::parse(&text, &self.found().prefix, &SHAPES))
        })
    }

    pub(super) fn fingerprint(&self, text: &Rope) -> u64 {
        *self.content.fingerprint.get_or_init(|| FxBuildHasher.hash_one(text.byte_slice(self.range.clone())))
    }

    pub(crate) fn has_summary(&self) -> bool {
        self.summary.get().is_some()
    }

    /// Whether it has been validated, and had no error or warning.
    pub(crate) fn is_known_to_be_clean(&self) -> bool {
        self.summary.get().is_some_and(|summary| summary.findings.is_empty())
    }

    pub(super) fn is_ready(&self) -> bool {
        // Any analysis that is still missing takes a few milliseconds on this much.
        const SMALL_BYTES: usize = 4 << 20;
        self.range.len() <= SMALL_BYTES && self.content.analysis.get().is_some_and(|analysis| analysis.is_validated())
    }
}

fn read_afresh(text: RopeSlice, found: &nir_syntax::Shader, tables: Tables) -> Source {
    let parse = || {
        let mut copy = String::with_capacity(text.len_bytes() + ROOM_TO_TYPE_BYTES);
        copy.extend(text.chunks());
        (nir_syntax::parse(&copy, &found.prefix, &SHAPES), copy)
    };
    let prepare = || Spare::for_text(text.len_bytes(), text.len_lines());
    let ((syntax, copy), spare) = with_helper(text.len_bytes(), parse, prepare);
    Source::from_syntax_with(copy, syntax, found, tables, spare.unwrap_or_default())
}

/// A range of `old`, and what `new` has in its place. Both may include up to a chunk of the rope at each end.
fn difference(old: &str, new: RopeSlice) -> (Range<usize>, String) {
    let mut rest = old;
    for chunk in new.chunks() {
        let Some(after) = rest.strip_prefix(chunk) else { break };
        rest = after;
    }
    let head = old.len() - rest.len();
    let new = new.byte_slice(head..);
    for chunk in new.chunks_at_byte(new.len_bytes()).0.reversed() {
        let Some(before) = rest.strip_suffix(chunk) else { break };
        rest = before;
    }
    let tail = old.len() - head - rest.len();
    (head..head + rest.len(), new.byte_slice(..new.len_bytes() - tail).into())
}

#[test]
fn the_difference_turns_one_text_into_the_other() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut rope = Rope::from_str(&"é€\n".repeat(2000));
    for _ in 0..500 {
        let (mut text, start) = (rope.to_string(), random.usize(..=rope.len_chars()));
        rope.remove(start..rope.len_chars().min(start + random.choice([0, 1, 1200]).unwrap()));
        rope.insert(start, &random.choice(["", "è", "é€\n"]).unwrap().repeat(random.choice([1, 900]).unwrap()));
        let (replaced, replacement) = difference(&text, rope.slice(..));
        text.replace_range(replaced, &replacement);
        assert!(rope == text);
    }
}

#[test]
fn a_shader_that_is_read_with_a_helper_is_the_same() {
    let comment = format!(" // {}", "x".repeat(super::helper::WORTH_A_THREAD_BYTES / 1000));
    let chain: String =
        (1..=1000).map(|number| format!("    32 %{number} = ineg %{}{comment}\n", number - 1)).collect();
    let text = format!("impl main {{\n    block b0:\n    32 %0 = undefined\n{chain}    block b1:\n}}\n");
    let (helped, alone) = (Document::new(&text).shader(0).unwrap(), Source::parse(&text).unwrap());
    assert_eq!(format!("{:?}", helped.ir()), format!("{:?}", alone.shader()));
    assert_eq!(helped.diagnostics().iter().map(|found| &found.message).collect::<Vec<_>>(), ["%1000 is never used"]);
}
