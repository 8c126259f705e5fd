//! Makes shaders smaller, and keeps them valid. See `docs/reference/reduce.md`.
//!
//! - [`reduce`] shrinks a shader while a test holds
//! - [`slice()`] leaves what feeds one line
//! - [`reduce_pair`] shrinks two shaders that differ
//!
//! `search` tries edits on ever smaller chunks of a shader, `edit` has the edits, and `text` checks each result.

mod by_test;
mod cost;
mod edit;
mod pair;
mod search;
mod slice;
mod text;

pub use by_test::{Candidate, Reduction, reduce};
pub use pair::{Pair, reduce_pair};
pub use slice::{Slice, can_slice, slice};

/// How to search.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// How many candidates are tested at once. The result doesn't depend on it.
    pub jobs: usize,
    /// Once it says so, the search ends with the best that it has.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Follows each test.
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { jobs: 1, is_cancelled: &|| false, on_progress: &|_| {} }
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub tests: usize,
    /// In the best result so far.
    pub instructions: usize,
    /// The instructions at the start.
    pub original: usize,
}

/// Why nothing can be reduced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the shader has errors to mend first")]
    Invalid,
    #[error("the test fails on the original shader")]
    TestFails,
    #[error("the test passes on the original shader, but not in today's syntax, which every candidate has")]
    TestNeedsOldSyntax,
    #[error("the line has no instruction and no `if`")]
    NoInstruction,
    #[error("the shaders don't differ on any input that was tried")]
    NoDifference,
    #[error("whether the shaders differ is undecided: {0}")]
    Undecided(String),
    #[error("the result would not be valid NIR")]
    InvalidResult,
}
