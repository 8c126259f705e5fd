//! Algebraic rules: reading, checking, matching and applying them. See `docs/reference/rules.md`.
//!
//! A [`Rule`] is read from the notation of Mesa's `nir_opt_algebraic.py`, or from a line of a [`Table`], which is what
//! our own `opt_algebraic` applies. After that, both are checked and matched by the same code.

mod check;
mod conditions;
mod matcher;
mod mesa;
mod opcode;
mod python;
mod replacement;
mod rule;
mod sizes;
mod table;

pub use check::{Effort, Report, Verdict};
pub use matcher::Occurrence;
pub use replacement::Replacement;
pub use rule::{Error, Expr, Rule};
pub use table::Table;
