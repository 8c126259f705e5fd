//! What is wrong with a document.
//!
//! ```text
//! 32 %3 = fadd %1, %2      error: `fadd` needs sources of one size: %1 is 32-bit, %2 is 16-bit
//! ```

use std::sync::atomic::{AtomicUsize, Ordering};

use nir_ir::{Code, Diagnostic, Severity};
use rayon::prelude::*;

use super::skeleton;
use crate::cancel::{Cancel, Cancelled};
use crate::document::{BUDGET_BYTES, Document, Entry, MAX_BYTES, Shader};

/// The most errors and warnings, and the most hints, that an editor gets. More would only slow down each keystroke.
const MOST_SHOWN: usize = 2000;

/// Every diagnostic of `shaders`, in the order of the text. `on_shader` is called as each shader is done.
pub(crate) fn all(
    document: &Document,
    shaders: std::ops::Range<usize>,
    on_shader: impl Fn() + Sync,
) -> Vec<Diagnostic> {
    let of_shaders = document.entries()[shaders].par_iter().flat_map_iter(|entry| {
        let found: Vec<_> =
            entry.read(document).diagnostics().iter().map(|found| shifted(found, entry.range.start)).collect();
        on_shader();
        found
    });
    of_shaders.chain(without_shaders(document)).collect()
}

/// The diagnostics for an editor whose user is at `focus`. In a large log, only the shader there has hints.
/// `on_progress` gets the shaders that are done and that there are to do.
pub(crate) fn for_editor(
    document: &Document,
    focus: usize,
    cancel: &Cancel,
    on_progress: impl Fn(usize, usize) + Sync,
) -> Result<Vec<Diagnostic>, Cancelled> {
    // Validating it here keeps an edit to one thread.
    let focused = document.shader_at(focus);
    if let Some(shader) = &focused {
        document.summary(&document.entries()[shader.index]);
    }

    let mut shown = errors_and_warnings(document, cancel, on_progress)?;
    shown.extend(hints(document, focused));
    shown.extend(skeleton::offer(document).map(|(offer, _)| offer).or_else(|| without_shaders(document)));
    shown.sort_by_key(|found| found.range.start);
    Ok(shown)
}

fn errors_and_warnings(
    document: &Document,
    cancel: &Cancel,
    on_progress: impl Fn(usize, usize) + Sync,
) -> Result<Vec<Diagnostic>, Cancelled> {
    let suspects: Vec<_> =
        document.entries().iter().enumerate().filter(|(_, entry)| !entry.is_known_to_be_clean()).collect();
    let unchecked: Vec<_> = suspects.iter().filter(|(_, entry)| !entry.has_summary()).collect();
    let done = AtomicUsize::new(0);
    let check = |&&(index, entry): &&(usize, &Entry)| {
        cancel.check()?;
        // A shader whose hints are wanted too is read to be kept.
        let _kept = (!has_hints_only_in_focus(document)).then(|| document.shader(index));
        document.summary(entry);
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, unchecked.len());
        Ok(())
    };
    // On threads of its own, since rayon's shared ones may all be busy with a search.
    let own_threads = || rayon::ThreadPoolBuilder::new().num_threads(unchecked.len().min(rayon::current_num_threads()));
    match (unchecked.len() > 1).then(|| own_threads().build()) {
        Some(Ok(pool)) => pool.install(|| unchecked.par_iter().try_for_each(check))?,
        _ => unchecked.iter().try_for_each(check)?,
    }

    let findings = suspects
        .iter()
        .flat_map(|(_, entry)| document.summary(entry).findings.iter().map(|found| (found, entry.range.start)));
    let (errors, warnings) =
        (findings.clone().filter(|(found, _)| found.is_error()), findings.filter(|(found, _)| !found.is_error()));
    Ok(errors.chain(warnings).take(MOST_SHOWN).map(|(found, start)| shifted(found, start)).collect())
}

/// Those of the shaders nearest to the `focused` one.
fn hints(document: &Document, focused: Option<Shader>) -> Vec<Diagnostic> {
    let centre = focused.as_ref().map(|shader| shader.index);
    let mut others = Vec::new();
    if !has_hints_only_in_focus(document) {
        others.extend((0..document.entries().len()).filter(|&index| Some(index) != centre));
        others.sort_by_key(|index| index.abs_diff(centre.unwrap_or(0)));
    }
    let mut shown = Vec::new();
    for shader in focused.into_iter().chain(others.into_iter().filter_map(|index| document.shader(index))) {
        let hints = shader.diagnostics().iter().filter(|found| found.code.severity() > Severity::Warning);
        shown.extend(hints.take(MOST_SHOWN - shown.len()).map(|hint| shifted(hint, shader.start)));
    }
    shown
}

/// Whether moving to another shader changes the diagnostics.
pub(crate) fn has_hints_only_in_focus(document: &Document) -> bool {
    document.text().len_bytes() > BUDGET_BYTES / 2
}

/// A diagnostic of the shader that starts at `start`, with the document's offsets.
pub(crate) fn shifted(diagnostic: &Diagnostic, start: usize) -> Diagnostic {
    let mut moved = diagnostic.clone();
    let related = moved.related.iter_mut().map(|(range, _)| range);
    for range in related.chain(moved.fix.as_mut().map(|fix| &mut fix.range)).chain([&mut moved.range]) {
        *range = start + range.start..start + range.end;
    }
    moved
}

/// Why a document has no shader, if it has none.
pub(crate) fn without_shaders(document: &Document) -> Option<Diagnostic> {
    let text = document.text();
    let (code, message) = if !document.entries().is_empty() {
        return None;
    } else if text.len_bytes() > MAX_BYTES {
        (Code::Limit, too_large())
    } else if text.chars().take(4096).any(|character| character == '\0') {
        (Code::NoShader, "this is a binary file, not the text that Mesa's `nir_print` writes. Unpack it if it is compressed, or save it as UTF-8".into())
    } else {
        (Code::NoShader, "no NIR here: expected what Mesa's `nir_print` writes, such as `shader: MESA_SHADER_COMPUTE`, `impl main {` or `32 %1 = iadd %0, %0`".into())
    };
    Some(Diagnostic::new(code, 0..0, message))
}

pub(crate) fn too_large() -> String {
    format!("the text is larger than the limit of {} MiB", MAX_BYTES >> 20)
}
