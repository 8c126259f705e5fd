//! One shader's place in a document, and what is known of it so far.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use nir_ir::Source;
use ropey::Rope;
use rustc_hash::FxBuildHasher;

use super::likeness::Likeness;
use super::recent::Slot;
use super::{Analysis, Document, Summary};
use crate::lock;

/// The parsed shapes of lines, which all documents share.
pub(crate) static SHAPES: LazyLock<nir_syntax::Cache> = LazyLock::new(nir_syntax::Cache::default);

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
    /// The shader before an edit, until this one is read. Most of its lines need no parsing again.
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
        let (text, prefix) = (String::from(document.text.byte_slice(self.range.clone())), &self.found().prefix);
        let unedited = lock(&self.content.unedited).take();
        // It is dropped here, so that reading can reuse its memory.
        let syntax = match unedited {
            Some(old) => old.source.syntax().edited(old.source.text(), &text, prefix, &SHAPES),
            None => nir_syntax::parse(&text, prefix, &SHAPES),
        };
        Analysis::new(Source::from_syntax_with(text, syntax, self.found(), document.tables))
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
