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
mod judge;
#[cfg(test)]
mod linking_tests;
mod outline;
mod pipeline;
pub(crate) mod reduce;
pub(crate) mod search;
mod skeleton;
mod state_passes;
#[cfg(test)]
mod tests;
pub(crate) mod values;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use nir_ir::{Stage, count};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::pressure::Levels;
use crate::cancel::{Cancel, Cancelled};
use crate::document::{Document, Identity};
pub(crate) use outline::outline;

/// The copies of one shader.
#[derive(Debug, Serialize)]
pub(crate) struct History {
    pub(crate) name: String,
    pub(crate) copies: Vec<ShaderCopy>,
}

/// A shader as one pass left it. Shaders count from 1, as users count them.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShaderCopy {
    pub(crate) shader: usize,
    pub(crate) pass: String,
    pub(crate) line: usize,
    pub(crate) previous: Option<usize>,
    pub(crate) instructions: usize,
    /// Unknown if this copy or the previous one is cut off.
    pub(crate) change: Option<isize>,
    pub(crate) errors: usize,
    /// Then `instructions` counts only those that were printed.
    pub(crate) cut_off: bool,
    pub(crate) fingerprint: Fingerprint,
    /// After [`add_peaks`], if the copy is whole and valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) peak: Option<Peak>,
}

/// The most registers of each file that are live at once.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Peak {
    pub(crate) vector: usize,
    pub(crate) scalar: usize,
}

/// Of the copies of one shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Order {
    /// As the passes ran
    #[default]
    Log,
    /// The largest change first, of either sign
    Change,
}

pub(crate) const CUT_OFF: &str = "cut off";

/// Gets the steps that are done, and that there are to do.
pub(crate) type OnProgress<'a> = &'a (dyn Fn(usize, usize) + Sync);

pub(crate) fn histories(
    document: &Document,
    order: Order,
    cancel: &Cancel,
    on_progress: OnProgress,
) -> Result<Vec<History>, Cancelled> {
    let (entries, done) = (document.entries(), AtomicUsize::new(0));
    entries.par_iter().try_for_each(|entry| {
        cancel.check()?;
        document.summary(entry);
        document.fingerprint(entry);
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, entries.len());
        Ok(())
    })?;
    let history = |indices: &Vec<usize>| {
        let mut copies: Vec<_> = indices.iter().map(|&index| ShaderCopy::new(document, index)).collect();
        if order == Order::Change {
            copies.sort_by_key(|copy| Reverse(copy.change.map(isize::unsigned_abs)));
        }
        History { name: name_of(document, indices[indices.len() - 1]), copies }
    };
    Ok(document.lineage().histories.iter().map(history).collect())
}

pub(crate) fn add_peaks(document: &Document, histories: &mut [History], on_progress: OnProgress) {
    let copies: Vec<_> = histories.iter_mut().flat_map(|history| &mut history.copies).collect();
    let (total, done) = (copies.len(), AtomicUsize::new(0));
    copies.into_par_iter().for_each(|copy| {
        let levels = document.shader(copy.shader - 1).and_then(|shader| Levels::new(&shader).ok());
        copy.peak = levels.map(|levels| Peak { vector: levels.peak().vector, scalar: levels.scalar_peak().scalar });
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
    });
}

impl ShaderCopy {
    /// The shader at that place among [`Document::entries`].
    pub(crate) fn new(document: &Document, index: usize) -> Self {
        let summary = |index: usize| document.summary(&document.entries()[index]);
        let (previous, instructions) = (document.lineage().previous(index), summary(index).instructions);
        let is_cut_off = |index: usize| document.entries()[index].is_cut_off();
        let comparable = previous.filter(|&previous| !is_cut_off(previous) && !is_cut_off(index));
        Self {
            shader: index + 1,
            pass: pass_of(document, index).unwrap_or_else(|| format!("shader {}", index + 1)),
            line: document.text().byte_to_line(document.entries()[index].range.start),
            previous: previous.map(|previous| previous + 1),
            instructions,
            change: comparable.map(|previous| instructions as isize - summary(previous).instructions as isize),
            errors: summary(index).findings.iter().filter(|found| found.is_error()).count(),
            cut_off: is_cut_off(index),
            fingerprint: Fingerprint::of_copy(document, index),
            peak: None,
        }
    }

    /// "108 instructions (-12)"
    pub(crate) fn size(&self) -> String {
        self.length() + &self.change_note()
    }

    /// "108 instructions", or "cut off".
    fn length(&self) -> String {
        if self.cut_off { CUT_OFF.into() } else { count(self.instructions, "instruction") }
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
        formatter.write_str(&numbered(Some(&self.pass), self.shader))
    }
}

/// As a [`ShaderCopy`] displays, but without reading the log.
pub(crate) fn name_of_copy(document: &Document, index: usize) -> String {
    numbered(pass_of(document, index).as_deref(), index + 1)
}

fn numbered(pass: Option<&str>, shader: usize) -> String {
    let number = format!("shader {shader}");
    pass.filter(|&pass| pass != number).map(|pass| format!("{pass} ({number})")).unwrap_or(number)
}

/// The shader's title. Above a failed validation that only counts the errors, and the line before names the pass.
pub(in crate::features) fn pass_of(document: &Document, index: usize) -> Option<String> {
    const LONGEST: usize = 120;
    let (text, title) = (document.text(), document.entries()[index].title.clone()?);
    let shorten = |text: ropey::RopeSlice| {
        crate::lines::undecorated(&text.chars().take(2 * LONGEST).collect::<String>()).into_owned()
    };
    let above = text.byte_to_line(title.start).checked_sub(1).map(|line| shorten(text.line(line))).unwrap_or_default();
    let title = shorten(text.byte_slice(title));
    let failed = above.split_once("NIR validation failed after ").filter(|_| title.ends_with("errors:"));
    let pass = match failed {
        Some((_, rest)) => rest.split(" in ").next()?.trim(),
        None => nir_syntax::pass_name(&title)?,
    };
    Some(pass.chars().take(LONGEST).collect())
}

fn name_of(document: &Document, index: usize) -> String {
    let entry = &document.entries()[index];
    name_of_shader(document.summary(entry).stage, document.identity(entry))
}

/// "fragment shader GLSL1 7054ea46"
pub(in crate::features) fn name_of_shader(stage: Option<Stage>, identity: &Identity) -> String {
    let hash = identity.source_hash.map(|hash| format!("{hash:08x}")).unwrap_or_default();
    let words = [stage.map_or("", |stage| stage.name()), "shader", &identity.name, &identity.label, &hash];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
