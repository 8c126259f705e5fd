//! Why a run stopped.

use nir_ir::attribute::AttributeError;

use super::{MAX_CALL_DEPTH, MAX_MEMORY};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct RunError {
    pub(crate) problem: Problem,
    /// The line of the shader, counting from 0.
    pub line: Option<u32>,
}

pub(crate) type Outcome<T = ()> = Result<T, Problem>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("a workgroup is still running after {0} steps; is this loop endless?")]
    Endless(u64),
    #[error("calls nest more than {MAX_CALL_DEPTH} deep")]
    TooDeep,
    #[error("a workgroup needs more than {} MiB for its values and variables", MAX_MEMORY >> 20)]
    OutOfMemory,
    #[error("out of bounds: {0}")]
    OutOfBounds(Box<str>),
    /// A whole sentence.
    #[error("{0}")]
    Cannot(Box<str>),
}

impl Problem {
    pub(crate) fn cannot(sentence: impl Into<Box<str>>) -> Self {
        Self::Cannot(sentence.into())
    }

    pub(super) fn in_header(error: AttributeError) -> Self {
        Self::cannot(format!("the header {error}"))
    }

    pub(super) fn at(self, line: Option<u32>) -> RunError {
        RunError { problem: self, line }
    }
}

impl From<Problem> for RunError {
    fn from(problem: Problem) -> Self {
        problem.at(None)
    }
}
