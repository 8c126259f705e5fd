//! Why a job cannot be done for a shader.

use std::fmt;

use serde::Serialize;

use crate::document::Shader;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Problem {
    pub(crate) message: String,
    /// Of the document.
    pub(crate) line: Option<usize>,
}

impl Problem {
    /// `line` counts from the start of `shader`.
    pub(crate) fn new(shader: &Shader, message: impl Into<String>, line: Option<u32>) -> Self {
        Self { message: message.into(), line: line.map(|line| shader.first_line + line as usize) }
    }

    pub(crate) fn refused(shader: &Shader, refusal: &nir_passes::Refusal) -> Self {
        Self::new(shader, &refusal.reason, refusal.line)
    }

    pub(crate) fn doubted(shader: &Shader, doubt: &nir_eval::equiv::Doubt) -> Self {
        Self::new(shader, &doubt.reason, doubt.line.map(|(_, line)| line))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.line.map_or(Ok(()), |line| write!(formatter, " (line {})", line + 1))
    }
}
