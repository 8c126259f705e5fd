//! Two small shaders that still differ as a copy does from its predecessor.

use nir_ir::count;
use nir_reduce::{Options, Progress};
use serde::Serialize;

use super::diff::{self, Pair};
use crate::cancel::Cancel;
use crate::document::Document;

#[derive(Debug, Serialize)]
pub(crate) struct Reduced {
    /// A log of the two.
    pub(crate) text: String,
    pub(crate) summary: String,
}

/// Of the shader at that place among [`Document::entries`]. Once cancelled, it is the best so far.
pub(crate) fn of_pass(
    document: &Document,
    index: usize,
    cancel: &Cancel,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Reduced, String> {
    let Pair { copy, shaders, labels } = diff::valid_pair(document, index)?;
    let (is_cancelled, mut options) = (|| cancel.check().is_err(), Options::default());
    (options.jobs, options.is_cancelled, options.on_progress) =
        (rayon::current_num_threads(), &is_cancelled, on_progress);
    let pair = nir_reduce::reduce_pair(shaders.each_ref().map(|shader| &shader.source), options);
    let pair = pair.map_err(|error| format!("cannot reduce {}: {error}", labels[1]))?;
    let (original, left) = (count(pair.progress.original, "instruction"), pair.progress.instructions);
    let summary = format!("Reduced {copy} and its predecessor from {original} to {left}.");
    Ok(Reduced { text: pair.log([&super::ShaderCopy::new(document, shaders[0].index).pass, &copy.pass]), summary })
}
