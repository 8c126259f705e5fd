//! Which contents a view shows. A document's version cannot tell, since it starts anew when the document is reopened,
//! and changes when a log only grows.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::log;
use crate::document::Document;

/// A string, because the numbers of JavaScript and Lua don't hold 64 bits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(String);

/// Shaders are named by their place among [`Document::entries`].
impl Fingerprint {
    pub(crate) fn of_shader(document: &Document, index: usize) -> Self {
        Self::new(document.fingerprint(&document.entries()[index]))
    }

    /// Of all that a pass's row and diff show.
    pub(crate) fn of_copy(document: &Document, index: usize) -> Self {
        let text = |index: usize| document.fingerprint(&document.entries()[index]);
        Self::new((log::name_of_copy(document, index), text(index), document.lineage().previous(index).map(text)))
    }

    /// Of every shader, with its pass and its line.
    pub(crate) fn of_log(document: &Document) -> Self {
        let mut shaders = Vec::new();
        for (index, entry) in document.entries().iter().enumerate() {
            let line = document.text().byte_to_line(entry.range.start);
            shaders.push((log::name_of_copy(document, index), line, document.fingerprint(entry)));
        }
        Self::new(shaders)
    }

    /// Of all of the text.
    pub(crate) fn of_text(document: &Document) -> Self {
        Self::new(document.text())
    }

    /// Whether it is that of the shader, or of the shader as a copy.
    pub(crate) fn matches(&self, document: &Document, index: usize) -> bool {
        index < document.entries().len()
            && (*self == Self::of_shader(document, index) || *self == Self::of_copy(document, index))
    }

    fn new(contents: impl Hash) -> Self {
        Self(format!("{:016x}", FxBuildHasher.hash_one(contents)))
    }
}
