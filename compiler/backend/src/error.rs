//! Why a shader cannot be compiled or run.

use nir_ir::{Body, Instr};

/// The line of the NIR instruction that something came from, as the IR counts lines.
pub type Line = Option<u32>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub line: Line,
}

impl Error {
    pub fn new(line: Line, message: impl Into<String>) -> Self {
        Self { message: message.into(), line }
    }

    /// On the line of `instr`. `predicate` goes on from its name, as in "has no `base`".
    pub fn at(body: &Body, instr: Instr, predicate: impl std::fmt::Display) -> Self {
        Self::new(body[instr].line, format!("`{}` {predicate}", body.op(instr).name()))
    }

    /// The target has no code for `instruction`.
    pub fn unsupported(line: Line, instruction: impl std::fmt::Display) -> Self {
        Self::new(line, format!("`{instruction}` is not supported on this target"))
    }

    /// The fault is the compiler's and not the shader's.
    pub fn internal(line: Line, message: impl std::fmt::Display) -> Self {
        Self::new(line, format!("internal compiler error: {message}"))
    }
}
