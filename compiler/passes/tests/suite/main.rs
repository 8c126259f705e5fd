//! Tests of whole passes, on text.

mod files;
mod limits;
mod manual;
mod newer_mesa;
mod sequences;
mod sweep;
mod tangle;

use std::path::{Path, PathBuf};

use nir_eval::equiv::{self, Verdict};
use nir_ir::Source;
use nir_passes::Pass;

/// The `.nir` files under `folder`, at any depth, sorted.
fn nir_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { nir_files(&path) } else { vec![path] }).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "nir"));
    files.sort();
    files
}

/// The shader of `text`, unless it has an error or a warning that a pass could have caused.
fn read(text: &str) -> Result<Source, String> {
    let source = Source::parse(text).ok_or("there is no shader")?;
    let is_fault = |found: &nir_ir::Diagnostic| found.is_error() || found.code.name().starts_with("stale");
    match source.diagnostics().into_iter().find(is_fault) {
        None => Ok(source),
        Some(fault) => {
            let line = source.text()[..fault.range.start].lines().count().saturating_sub(1);
            Err(format!("{} in `{}`", fault.message, source.text().lines().nth(line).unwrap_or_default().trim()))
        }
    }
}

fn is_bug(refusal: &nir_passes::Refusal) -> bool {
    refusal.reason.contains("bug in nir-lsp")
}

/// Whether `equiv` could confirm that `pass` kept the effects. A difference is an error.
fn confirm(pass: &Pass, before: &Source, after: &Source) -> Result<bool, String> {
    // The arguments that it loads are not the inputs that the original was given.
    if pass.name == "radv_lower_abi" {
        return Ok(false);
    }
    match equiv::compare(before.shader(), after.shader(), &|| false) {
        Verdict::Different(counterexample) => Err(format!("the effects differ: {counterexample:?}")),
        Verdict::Undecided(_) => Ok(false),
        _ => Ok(true),
    }
}
