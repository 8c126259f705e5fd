//! The rules of a checkout's `nir_opt_algebraic.py`.

use std::path::PathBuf;

use super::{Checkout, python};

#[derive(Clone, PartialEq, Eq, Hash, serde::Deserialize)]
pub(crate) struct ImportedRule {
    /// Counting from 1. For a rule that a function makes, that of the call.
    pub(crate) line: u32,
    /// With all that loops and helpers fill in written out.
    pub(crate) text: String,
}

impl Checkout {
    /// The file, and the rules of each of its passes.
    pub(crate) fn rules(&self) -> Result<(PathBuf, Vec<ImportedRule>), String> {
        Ok((self.nir().join("nir_opt_algebraic.py"), python::import(self, "rules")?))
    }
}
