//! The user's own Mesa: a checkout, and the build made of it.
//!
//! This runs the checkout's code. So only a flag, the environment or a setting may name one, never a dump's text.
//! Nothing here writes into the checkout or its build folder.

pub(crate) mod cache;
mod checkout;
mod definitions;
mod library;
pub(crate) mod process;
mod python;
mod rules;
mod tables;
mod toolchain;

pub(crate) use checkout::Checkout;
pub(crate) use library::{Call, Library, Program};
pub(crate) use rules::ImportedRule;
pub(crate) use tables::Stamp;
