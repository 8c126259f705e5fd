//! What an editor or the command line can ask of a document, one file a feature.
//!
//! Each is a function from a [`Document`](crate::document::Document) to plain data. Ranges are bytes of the document.

pub(crate) mod brief;
pub(crate) mod choice;
pub(crate) mod code_actions;
pub(crate) mod compare;
pub(crate) mod completion;
pub(crate) mod diagnostics;
pub(crate) mod driver_code;
pub(crate) mod edits;
pub(crate) mod export;
pub(crate) mod fingerprint;
mod fixes;
pub(crate) mod folding;
pub(crate) mod formatting;
pub(crate) mod graph;
pub(crate) mod hover;
pub(crate) mod inlay_hints;
pub(crate) mod log;
pub(crate) mod markdown;
pub(crate) mod mesa_names;
pub(crate) mod navigation;
pub(crate) mod offers;
pub(crate) mod origin;
pub(crate) mod originals;
pub(crate) mod passes;
pub(crate) mod pressure;
pub(crate) mod preview;
pub(crate) mod problem;
pub(crate) mod real;
pub(crate) mod rename;
mod scopes;
pub(crate) mod selection;
pub(crate) mod semantic_tokens;
pub(crate) mod signature;
mod skeleton;
pub(crate) mod slice;
pub(crate) mod symbols;
mod table;
#[cfg(test)]
mod testing;
pub(crate) mod trace;
mod typed;
pub(crate) mod verify;
mod view;
