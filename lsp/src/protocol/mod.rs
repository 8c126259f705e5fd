//! The Language Server Protocol: the only part that names `tower_lsp` or `lsp_types`.
//!
//! `framing` and `transport` move messages, `server` routes them, `session` holds the open documents and runs work off
//! the reading thread, `publish` keeps diagnostics current, and `convert` turns offsets into positions and back. Each
//! other file adapts one group of features.

mod actions;
mod capabilities;
mod commands;
mod completion;
mod convert;
mod decorations;
mod editing;
mod framing;
mod lenses;
mod navigation;
mod progress;
mod publish;
mod pull;
mod server;
mod session;
mod structure;
mod transport;

pub(crate) use transport::serve;
