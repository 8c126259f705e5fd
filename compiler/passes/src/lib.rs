//! Mesa's passes, and their registry.
//!
//! Each pass is one file with a function `run`, and one entry of [`PASSES`]. See `docs/passes.md`.

#![allow(dead_code)] // Until the passes that use all of the framework are in.

mod options;
mod pass;
mod registry;
mod rewrite;

mod copy_prop;
mod opt_cse;
mod opt_dce;

pub use options::{OptionError, OptionInfo, Options};
pub use pass::{Pass, Refusal};
pub use registry::PASSES;
