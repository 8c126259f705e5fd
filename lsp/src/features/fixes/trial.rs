//! Trying a fix on a copy of the document, so that none is offered that leaves an error behind.

use nir_ir::{Diagnostic, Fix, Severity};

use crate::document::{Document, Shader};

/// Each trial reads the shader again. One request may read this many bytes, and always gets some trials.
const BYTES_TO_READ: usize = 32 << 20;
const FEWEST_TRIALS: usize = 8;

pub(super) struct Trial<'a> {
    document: &'a Document,
    shader: &'a Shader,
    trials_left: usize,
}

impl<'a> Trial<'a> {
    pub(super) fn new(document: &'a Document, shader: &'a Shader) -> Self {
        Self { document, shader, trials_left: FEWEST_TRIALS.max(BYTES_TO_READ / shader.source.text().len().max(1)) }
    }

    /// Whether `fix` leaves no error on its own line or on that of `found`. On another line than that of `found`, it
    /// must also leave fewer findings, or it has only moved the mistake.
    pub(super) fn mends(&mut self, found: &Diagnostic, fix: &Fix) -> bool {
        if found.code.severity() > Severity::Warning {
            return true;
        }
        let Some(left) = self.trials_left.checked_sub(1) else { return false };
        self.trials_left = left;
        let edited = self.document.edited(self.shader.in_document(fix.range.clone()), &fix.text);
        let Some(entry) = edited.entries().get(self.shader.index) else { return false };
        let after = entry.read(&edited);

        let line_of = |document: &Document, offset| document.text().byte_to_line(offset);
        let lines = [&found.range, &fix.range].map(|range| line_of(self.document, self.shader.start + range.start));
        let is_clean =
            after.errors().all(|error| !lines.contains(&line_of(&edited, entry.range.start + error.range.start)));
        let count = |all: &[Diagnostic]| all.iter().filter(|it| it.code.severity() <= Severity::Warning).count();
        is_clean && (lines[0] == lines[1] || count(after.diagnostics()) < count(self.shader.diagnostics()))
    }
}
