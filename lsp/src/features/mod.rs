//! What an editor or the command line can ask of a document, one file a feature.
//!
//! Each is a function from a [`Document`](crate::document::Document) to plain data. Ranges are bytes of the document.

pub(crate) mod code_actions;
pub(crate) mod diagnostics;
pub(crate) mod edits;
pub(crate) mod hover;
mod markdown;
pub(crate) mod navigation;
pub(crate) mod passes;
#[cfg(test)]
mod testing;
