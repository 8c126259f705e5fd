//! The pass list of a log from `NIR_DEBUG=print`.
//!
//! ```text
//! nir_opt_cse                       compute shader 492de52a
//! shader: MESA_SHADER_COMPUTE           nir_opt_cse    120
//! ...                                   nir_opt_dce    108    -12
//! nir_opt_dce
//! shader: MESA_SHADER_COMPUTE
//! ```

mod align;
pub(crate) mod diff;
mod outline;
pub(crate) mod search;
mod skeleton;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};

use nir_ir::count;
use rayon::prelude::*;
use serde::Serialize;

use crate::cancel::{Cancel, Cancelled};
use crate::document::Document;
pub(crate) use outline::outline;

/// The copies of one shader.
#[derive(Debug, Serialize)]
pub(crate) struct History {
    pub(crate) name: String,
    pub(crate) copies: Vec<ShaderCopy>,
}

/// A shader as one pass left it. Shaders count from 1, as users count them.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ShaderCopy {
    pub(crate) shader: usize,
    pub(crate) pass: String,
    pub(crate) line: usize,
    pub(crate) previous: Option<usize>,
    pub(crate) instructions: usize,
    pub(crate) change: Option<isize>,
    pub(crate) errors: usize,
}

/// Gets the steps that are done, and that there are to do.
pub(crate) type OnProgress<'a> = &'a (dyn Fn(usize, usize) + Sync);

pub(crate) fn histories(
    document: &Document,
    cancel: &Cancel,
    on_progress: OnProgress,
) -> Result<Vec<History>, Cancelled> {
    let (entries, done) = (document.entries(), AtomicUsize::new(0));
    entries.par_iter().try_for_each(|entry| {
        cancel.check()?;
        document.summary(entry);
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, entries.len());
        Ok(())
    })?;
    let history = |indices: &Vec<usize>| History {
        name: name_of(document, indices[indices.len() - 1]),
        copies: indices.iter().map(|&index| ShaderCopy::new(document, index)).collect(),
    };
    Ok(document.lineage().histories.iter().map(history).collect())
}

impl ShaderCopy {
    /// The shader at that place among [`Document::entries`].
    pub(crate) fn new(document: &Document, index: usize) -> Self {
        let summary = |index: usize| document.summary(&document.entries()[index]);
        let (previous, instructions) = (document.lineage().previous(index), summary(index).instructions);
        Self {
            shader: index + 1,
            pass: pass_of(document, index).unwrap_or_else(|| format!("shader {}", index + 1)),
            line: document.text().byte_to_line(document.entries()[index].range.start),
            previous: previous.map(|previous| previous + 1),
            instructions,
            change: previous.map(|previous| instructions as isize - summary(previous).instructions as isize),
            errors: summary(index).findings.iter().filter(|found| found.is_error()).count(),
        }
    }

    /// "108 instructions (-12)"
    pub(crate) fn size(&self) -> String {
        count(self.instructions, "instruction") + &self.change_note()
    }

    /// " (-12)", or nothing.
    fn change_note(&self) -> String {
        self.change.filter(|&change| change != 0).map(|change| format!(" ({change:+})")).unwrap_or_default()
    }

    /// ", 2 errors", or nothing.
    pub(crate) fn error_note(&self) -> String {
        if self.errors == 0 { String::new() } else { format!(", {}", count(self.errors, "error")) }
    }
}

/// "nir_opt_dce (shader 7)"
impl std::fmt::Display for ShaderCopy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let number = format!("shader {}", self.shader);
        if self.pass == number { formatter.write_str(&number) } else { write!(formatter, "{} ({number})", self.pass) }
    }
}

/// The shader's title. Above a failed validation that only counts the errors, and the line before names the pass.
fn pass_of(document: &Document, index: usize) -> Option<String> {
    const LONGEST: usize = 120;
    let (text, title) = (document.text(), document.entries()[index].title.clone()?);
    let shorten = |text: ropey::RopeSlice| text.chars().take(2 * LONGEST).collect::<String>();
    let above = text.byte_to_line(title.start).checked_sub(1).map(|line| shorten(text.line(line))).unwrap_or_default();
    let title = shorten(text.byte_slice(title));
    let failed = above.split_once("NIR validation failed after ").filter(|_| title.ends_with("errors:"));
    let pass = failed.map_or(title.as_str(), |(_, pass)| pass.split(" in ").next().unwrap_or(pass));
    // Mesa names a pass again above its shader if other passes ran inside it.
    let pass = pass.strip_suffix(" (finished)").unwrap_or(pass);
    (!pass.trim().is_empty()).then(|| pass.trim().chars().take(LONGEST).collect())
}

/// "fragment shader GLSL1 7054ea46"
fn name_of(document: &Document, index: usize) -> String {
    let entry = &document.entries()[index];
    let (stage, identity) = (document.summary(entry).stage, document.identity(entry));
    let hash = identity.source_hash.map(|hash| format!("{hash:08x}")).unwrap_or_default();
    let words = [stage.map_or("", |stage| stage.name()), "shader", &identity.name, &identity.label, &hash];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
