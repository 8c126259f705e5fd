//! The first wrong value of a shader that differs from another, as a sentence and a piece of their diff.
//!
//! ```text
//! `%579 = fabs %435` gives 0.82, where `fsat` gave 0.0
//! -32 %579 = fsat %435
//! +32 %579 = fabs %435
//! ```

use nir_eval::equiv::Report;
use nir_ir::Source;
use serde::Serialize;

use super::{brief, edits, log};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Origin {
    /// Of the second shader's document.
    pub(crate) line: usize,
    pub(crate) message: String,
    pub(crate) hunk: String,
}

/// `report` is of the two `sources`. The second starts at `first_line` of its document.
pub(crate) fn of(report: &Report, [before, after]: [&Source; 2], first_line: usize) -> Option<Origin> {
    let origin = report.origin.as_ref()?;
    let line = after.line(origin.wrong.line?)?;
    Some(Origin {
        line: first_line + line.index as usize,
        message: format!("`{}` {}", brief::instruction(line), origin.description),
        hunk: edits::hunk_around(&log::diff::renumbered(before, after), after.text(), line.index),
    })
}
