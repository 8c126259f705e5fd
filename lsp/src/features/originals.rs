//! What a shader was before the user changed it. The driver's figures in a dump are of that, and of nothing else.
//!
//! A client doesn't say who made a change, so the text must tell. One that brings a shader's first line, another hash
//! or a driver's instructions is a new dump, and any other an edit.
//! Saving is no change, and undoing brings the same text back.
//!
//! A file may be saved with an edit, and then be reloaded or reopened. So earlier dumps are kept: if one has the very
//! listing that is below a shader now, it has the NIR that this was made of.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use nir_driver::Listing;

use super::driver_code;
use crate::document::{Document, Shader};

const FIRST_LINE: &str = "shader: MESA_SHADER_";
const SOURCE_HASHES: [&str; 2] = ["source_sha1: ", "source_blake3: "];
/// How far into a line to look for those, in characters.
const MOST_PREFIX: usize = 200;
/// How many earlier dumps are kept of all files, and how much text.
const MOST_KEPT: usize = 16;
const MOST_KEPT_BYTES: usize = 64 << 20;
/// A larger one is kept only if it was edited here, and not merely in case another program changes it.
const SMALL_BYTES: usize = 2 << 20;

/// The dumps that a file's shaders may stem from.
#[derive(Clone, Default)]
pub(crate) struct Originals {
    /// Oldest first.
    pub(crate) earlier: Vec<Arc<Document>>,
    /// As it was opened or last dumped. `None` if that is the document itself.
    pub(crate) latest: Option<Arc<Document>>,
}

pub(crate) enum Provenance {
    /// The driver made the listing below it of this very text.
    AsListed,
    /// From this.
    Changed(Shader),
    /// It is unchanged but has no listing of its own, or it cannot be matched with a shader of the dump.
    Other,
}

impl Originals {
    /// Of the shader at that place among [`Document::entries`], whose driver's code is `listing`.
    pub(crate) fn provenance(&self, document: &Document, index: usize, listing: Option<&Listing>) -> Provenance {
        let has_listing = |dump: &Document, other: usize| {
            listing.is_some_and(|now| driver_code::find(dump, other).is_some_and(|then| is_same(&then.listing, now)))
        };
        let listed_earlier = self.earlier.iter().filter(|_| listing.is_some()).find_map(|dump| {
            let found: Vec<_> = namesakes(dump, document, index).filter(|&other| has_listing(dump, other)).collect();
            (!found.is_empty()).then_some((&**dump, found))
        });
        let latest = self.latest.as_deref().unwrap_or(document);
        let (dump, candidates) = listed_earlier.unwrap_or_else(|| (latest, in_same_place(latest, document, index)));

        let text = |other: usize| dump.fingerprint(&dump.entries()[other]);
        let unchanged = candidates.iter().find(|&&it| text(it) == document.fingerprint(&document.entries()[index]));
        match (unchanged, candidates.first()) {
            (Some(&same), _) if has_listing(dump, same) => Provenance::AsListed,
            (None, Some(&first)) if candidates.iter().all(|&other| text(other) == text(first)) => {
                dump.shader(first).map_or(Provenance::Other, Provenance::Changed)
            }
            _ => Provenance::Other,
        }
    }
}

/// The drivers' own IR numbers its values after the NIR's, so it mostly differs even where another NIR gave the same code.
fn is_same(a: &Listing, b: &Listing) -> bool {
    (&a.arguments, &a.backend_ir, a.bytes(0)) == (&b.arguments, &b.backend_ir, b.bytes(0))
}

/// The shaders of `dump` that the one at `index` can be, given that only edits lie between `dump` and `document`.
fn in_same_place(dump: &Document, document: &Document, index: usize) -> Vec<usize> {
    if dump.entries().len() == document.entries().len() {
        let is_namesake = dump.identity(&dump.entries()[index]) == document.identity(&document.entries()[index]);
        return Vec::from_iter(is_namesake.then_some(index));
    }
    // Shaders have been deleted.
    let title = |within: &Document, index: usize| {
        within.entries()[index].title.clone().map(|title| within.text().byte_slice(title).to_string())
    };
    namesakes(dump, document, index).filter(|&other| title(dump, other) == title(document, index)).collect()
}

/// The shaders of `dump` whose headers say that they are the one at `index` of `document`.
fn namesakes<'a>(dump: &'a Document, document: &'a Document, index: usize) -> impl Iterator<Item = usize> + 'a {
    let identity = document.identity(&document.entries()[index]);
    (0..dump.entries().len()).filter(move |&other| dump.identity(&dump.entries()[other]) == identity)
}

/// Whether putting `text` in place of `range` brings a new dump. Only what differs counts, since a client may send
/// whole lines, or everything.
pub(crate) fn is_new_dump(document: &Document, range: Range<usize>, text: &str) -> bool {
    let (rope, old) = (document.text(), document.text().byte_slice(range.clone()));
    let same_start = old.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count();
    let ends = old.bytes_at(old.len_bytes()).reversed().zip(text.bytes().rev());
    let room = old.len_bytes().min(text.len()) - same_start;
    let same_end = ends.take(room).take_while(|(old, new)| old == new).count();
    let new = String::from_utf8_lossy(&text.as_bytes()[same_start..text.len() - same_end]);

    let first_line: String = rope.line(rope.byte_to_line(range.start + same_start)).chars().take(MOST_PREFIX).collect();
    let has_other_source = new.contains("0x") && SOURCE_HASHES.iter().any(|key| first_line.contains(key));
    has_other_source
        || crate::lines::with_breaks(&new).any(|line| line.contains(FIRST_LINE) || Listing::is_instruction(line))
}

/// A document as it was opened or dumped.
#[derive(Clone)]
pub(crate) struct Dump {
    pub(crate) document: Arc<Document>,
    pub(crate) was_edited: bool,
}

impl Dump {
    pub(crate) fn new(document: &Document) -> Self {
        Self { document: document.unread_copy().into(), was_edited: false }
    }
}

/// The dumps that have been replaced or closed, oldest first, each with the name of its file.
#[derive(Default)]
pub(crate) struct EarlierDumps(VecDeque<(String, Dump)>);

impl EarlierDumps {
    /// Its own, and the small ones of other files that may have been saved as this one with their edits.
    pub(crate) fn of(&self, file: &str) -> Vec<Arc<Document>> {
        let may_be_source = |dump: &Dump| dump.was_edited && dump.document.text().len_bytes() <= SMALL_BYTES;
        let related = self.0.iter().filter(|(name, dump)| name == file || may_be_source(dump));
        related.map(|(_, dump)| dump.document.clone()).collect()
    }

    /// Gives back those that there is no room for, which take a while to free.
    pub(crate) fn keep(&mut self, file: &str, dump: Dump) -> Vec<Dump> {
        let bytes = |dump: &Dump| dump.document.text().len_bytes();
        if bytes(&dump) > if dump.was_edited { MOST_KEPT_BYTES } else { SMALL_BYTES } {
            return vec![dump];
        }
        self.0.push_back((file.into(), dump));
        let mut dropped = Vec::new();
        while self.0.len() > MOST_KEPT || self.0.iter().map(|(_, dump)| bytes(dump)).sum::<usize>() > MOST_KEPT_BYTES {
            let least_needed = self.0.iter().position(|(_, dump)| !dump.was_edited).unwrap_or(0);
            dropped.extend(self.0.remove(least_needed).map(|(_, dump)| dump));
        }
        dropped
    }
}
