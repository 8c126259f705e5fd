//! The Language Server Protocol: the only part that names `tower_lsp` or `lsp_types`.
//!
//! `framing` and `transport` move messages, `server` routes them, `session` holds the open documents, `work` runs
//! features off the reading thread, `publish` keeps diagnostics current, and `convert` turns offsets into positions and
//! back. Most other files adapt one group of features.

mod actions;
mod capabilities;
mod commands;
mod completion;
mod configuration;
mod convert;
mod decorations;
mod editing;
mod framing;
mod lenient;
mod lenses;
mod markup;
mod mesa;
mod navigation;
mod progress;
mod publish;
mod pull;
mod server;
mod session;
mod slice;
mod structure;
mod transport;
mod work;

pub(crate) use transport::serve;
