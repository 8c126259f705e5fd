//! One version of a text, and the shaders in it.
//!
//! A document never changes: an edit makes a new one, which shares the text and every shader that the edit missed.
//! Nothing is scanned again, read or analysed until something asks, so an edit itself takes next to no time.

mod analysis;
mod decorated;
mod entry;
mod footprint;
mod helper;
mod index;
mod likeness;
mod lineage;
mod recent;
mod registers;
mod variants;

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock};

use nir_ir::ops::Tables;
use ropey::Rope;

pub(crate) use analysis::{Analysis, Function, Summary};
pub(crate) use entry::{Entry, SHAPES};
use footprint::Footprint;
use index::{Basis, Index};
pub(crate) use likeness::Identity;
use lineage::Lineage;
pub(crate) use recent::BUDGET_BYTES;
use variants::Variants;

use crate::{lines, lock};

/// The most text that a document may have. Offsets within a shader have 32 bits.
pub(crate) const MAX_BYTES: usize = 512 << 20;

pub(crate) struct Document {
    text: Rope,
    tables: Tables,
    /// What this version's index is made from, and after that the next one's.
    basis: Mutex<Basis>,
    index: OnceLock<Arc<Index>>,
    lineage: OnceLock<Lineage>,
    variants: OnceLock<Variants>,
    /// Last, so that all else is freed before it is dropped.
    footprint: Arc<Footprint>,
}

/// A shader of a document, read. Its offsets and lines count from its own start.
#[derive(Clone)]
pub(crate) struct Shader {
    /// Its place among the document's shaders, from 0.
    pub(crate) index: usize,
    pub(crate) start: usize,
    pub(crate) first_line: usize,
    analysis: Arc<Analysis>,
}

impl Document {
    pub(crate) fn new(text: &str) -> Self {
        let index = Arc::new(Index::new(text));
        let text = index.text.clone();
        let footprint = Arc::<Footprint>::default();
        footprint.grow_to(text.len_bytes());
        let (basis, lineage, variants) = (Basis::new(index.clone()).into(), OnceLock::new(), OnceLock::new());
        Self { text, tables: Tables::default(), basis, index: index.into(), lineage, variants, footprint }
    }

    /// The same text, to be read with a checkout's opcodes. It must not have been read yet.
    pub(crate) fn with_tables(self, tables: Tables) -> Self {
        Self { tables, ..self }
    }

    pub(crate) fn tables(&self) -> Tables {
        self.tables
    }

    /// The version with `text` in place of the bytes of `range`.
    pub(crate) fn edited(&self, range: Range<usize>, text: &str) -> Self {
        let mut edited = self.text.clone();
        let characters = edited.byte_to_char(range.start)..edited.byte_to_char(range.end);
        edited.remove(characters.clone());
        edited.insert(characters.start, text);
        let basis = lock(&self.basis).clone().after_edit(range.start, self.text.len_bytes() - range.end);
        let footprint = self.footprint.clone();
        footprint.grow_to(edited.len_bytes());
        let (index, lineage, variants) = Default::default();
        Self { text: edited, tables: self.tables, basis: basis.into(), index, lineage, variants, footprint }
    }

    /// A copy that shares the text, and keeps nothing in memory that was worked out about it.
    pub(crate) fn unread_copy(&self) -> Self {
        let (basis, index, lineage, variants, footprint): (_, _, _, _, Arc<Footprint>) = Default::default();
        footprint.grow_to(self.text.len_bytes());
        Self { text: self.text.clone(), tables: self.tables, basis, index, lineage, variants, footprint }
    }

    pub(crate) fn text(&self) -> &Rope {
        &self.text
    }

    /// Where the shaders are, in order. A document past [`MAX_BYTES`] has none.
    pub(crate) fn entries(&self) -> &[Entry] {
        let update = || {
            let mut basis = lock(&self.basis);
            let index = Arc::new(std::mem::take(&mut *basis).update(&self.text));
            *basis = Basis::new(index.clone());
            index
        };
        &self.index.get_or_init(update).entries
    }

    /// The shader at that place among [`Document::entries`].
    pub(crate) fn shader(&self, index: usize) -> Option<Shader> {
        let entry = self.entries().get(index)?;
        let analysis = entry.analysis(self);
        Some(Shader {
            index,
            start: entry.range.start,
            first_line: self.text.byte_to_line(entry.range.start),
            analysis,
        })
    }

    /// The place among [`Document::entries`] of the shader that holds `offset`, or ends the text there.
    pub(crate) fn index_at(&self, offset: usize) -> Option<usize> {
        let entries = self.entries();
        let index = entries.partition_point(|entry| entry.range.start <= offset).checked_sub(1)?;
        let end = entries[index].range.end;
        (offset < end || offset == end && end == self.text.len_bytes()).then_some(index)
    }

    /// Likewise, but what follows a shader, such as its disassembly, is its own too, down to the next one's title.
    /// What precedes the first shader is the first's.
    pub(crate) fn index_near(&self, offset: usize) -> usize {
        let line = self.text.byte_to_line(offset);
        let top = |entry: &Entry| self.text.byte_to_line(entry.title.as_ref().unwrap_or(&entry.range).start);
        self.entries().partition_point(|entry| top(entry) <= line).saturating_sub(1)
    }

    pub(crate) fn shader_at(&self, offset: usize) -> Option<Shader> {
        self.shader(self.index_at(offset)?)
    }

    /// What stays known of a shader after the memory of its [`Analysis`] is given back.
    pub(crate) fn summary<'a>(&self, entry: &'a Entry) -> &'a Summary {
        entry.summary(self)
    }

    /// A hash of a shader's text.
    pub(crate) fn fingerprint(&self, entry: &Entry) -> u64 {
        entry.fingerprint(&self.text)
    }

    /// Which shaders are copies of which.
    pub(crate) fn lineage(&self) -> &Lineage {
        self.lineage.get_or_init(|| Lineage::new(self))
    }

    /// Where radeonsi's listings are.
    pub(crate) fn variants(&self) -> &Variants {
        self.variants.get_or_init(|| Variants::new(self))
    }

    /// What the log has after the shader at `index` up to the next one, and the line on which that starts.
    pub(crate) fn text_after(&self, index: usize) -> Option<(String, usize)> {
        let start = self.entries().get(index)?.range.end;
        let end = self.entries().get(index + 1).map_or(self.text.len_bytes(), |next| next.range.start);
        Some((self.log_text(start..end), self.text.byte_to_line(start)))
    }

    /// Those bytes as a driver would have printed them, on the same lines.
    pub(crate) fn log_text(&self, range: Range<usize>) -> String {
        let text = lines::with_line_feeds(self.text.byte_slice(range).into());
        match lines::undecorated(&text) {
            Cow::Borrowed(_) => text,
            Cow::Owned(plain) => plain,
        }
    }

    pub(crate) fn identity<'a>(&self, entry: &'a Entry) -> &'a Identity {
        &entry.likeness(&self.text).identity
    }

    /// Whether [`Document::entries`] needs no scanning.
    pub(crate) fn is_indexed(&self) -> bool {
        self.index.get().is_some()
    }

    /// Whether a question about `offset` is quick, since it needs no scanning, reading or validation first.
    pub(crate) fn is_ready_at(&self, offset: usize) -> bool {
        self.is_indexed() && self.index_at(offset).is_none_or(|index| self.entries()[index].is_ready())
    }
}

impl Shader {
    /// Where a range of the shader is in the document.
    pub(crate) fn in_document(&self, range: Range<usize>) -> Range<usize> {
        self.start + range.start..self.start + range.end
    }
}

impl Deref for Shader {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}
