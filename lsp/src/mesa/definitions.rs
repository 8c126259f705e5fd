//! Where a checkout defines an opcode, an index or a pass.

use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;
use rayon::prelude::*;

use super::Checkout;
use crate::cancel::{Cancel, Cancelled};
use crate::features::mesa_names::Named;

/// The longest list of parameters that is followed to its end.
const MOST_PARAMETER_BYTES: usize = 4_000;

#[derive(Debug, PartialEq)]
pub(crate) struct Definition {
    pub(crate) path: PathBuf,
    /// Counting from 0.
    pub(crate) line: u32,
}

impl Checkout {
    /// Two drivers may each have a pass of one name.
    pub(crate) fn definitions(&self, named: &Named, cancel: &Cancel) -> Result<Vec<Definition>, Cancelled> {
        let (file, line) = match named {
            Named::Alu { line } => ("nir_opcodes.py", line),
            Named::IntrinsicOrIndex { line } => ("nir_intrinsics.py", line),
            Named::Pass(name) => return self.pass(name, cancel),
        };
        Ok(vec![Definition { path: self.nir().join(file), line: line.saturating_sub(1) }])
    }

    /// All of Mesa is a hundred times NIR's folder, so the likely files come first.
    fn pass(&self, name: &str, cancel: &Cancel) -> Result<Vec<Definition>, Cancelled> {
        let mut found = search(&sources_in(&self.nir()), name, cancel)?;
        if found.is_empty() {
            let is_likely = |path: &PathBuf| path.iter().skip(self.source.iter().count()).any(mentions_nir);
            let (likely, others): (Vec<_>, _) = sources_in(&self.source.join("src")).into_iter().partition(is_likely);
            found = search(&likely, name, cancel)?;
            if found.is_empty() {
                found = search(&others, name, cancel)?;
            }
        }
        Ok(found)
    }
}

fn mentions_nir(part: &std::ffi::OsStr) -> bool {
    part.to_string_lossy().contains("nir")
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files
        .filter(|path| path.extension().is_some_and(|it| ["c", "cpp", "h", "py"].iter().any(|&own| it == own)))
        .collect()
}

fn search(files: &[PathBuf], name: &str, cancel: &Cancel) -> Result<Vec<Definition>, Cancelled> {
    let in_file = |path: &PathBuf| {
        cancel.check().ok()?;
        let text = fs::read(path).ok()?;
        let defines = if path.extension()? == "py" { generates_pass } else { defines_function };
        let start =
            memmem::find_iter(&text, name).find(|&start| defines(&text[..start], &text[start + name.len()..]))?;
        Some(Definition { path: path.clone(), line: memchr::memchr_iter(b'\n', &text[..start]).count() as u32 })
    };
    let found = files.par_iter().filter_map(in_file).collect();
    cancel.check().map(|()| found)
}

/// Whether the name between the two texts is that of an `AlgebraicPass("name", ...)`, which has no C of its own.
fn generates_pass(before: &[u8], after: &[u8]) -> bool {
    let ([call @ .., quote @ (b'"' | b'\'')], [closer, ..]) = (before, after) else { return false };
    quote == closer && call.trim_ascii_end().ends_with(b"AlgebraicPass(")
}

/// Whether the name between the two texts has only a type before it on its line, and parameters and a body after it.
fn defines_function(before: &[u8], after: &[u8]) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let lead = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_type = lead.first().is_none_or(is_in_word)
        && !lead.last().is_some_and(is_in_word)
        && lead.iter().all(|byte| is_in_word(byte) || b" *\":".contains(byte));
    let Some(parameters) = after.trim_ascii_start().strip_prefix(b"(").filter(|_| is_type) else { return false };
    let mut depth = 1;
    for (position, byte) in parameters.iter().enumerate().take(MOST_PARAMETER_BYTES) {
        depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
        if depth == 0 {
            return parameters[position + 1..].trim_ascii_start().starts_with(b"{");
        }
    }
    false
}

#[test]
fn only_a_definition_counts() {
    let counts = |text: &str| {
        let (before, after) = text.split_once("pass").unwrap();
        defines_function(before.as_bytes(), after.as_bytes()) || generates_pass(before.as_bytes(), after.as_bytes())
    };
    for text in [
        "bool\npass(nir_shader *s,\n     bool (*filter)(int))\n{",
        "static inline bool pass (nir_shader *s) {",
        "bool\r\npass(nir_shader *s)\r\n{",
        "print(nir_algebraic.AlgebraicPass(\n    'pass', rules).render())",
    ] {
        assert!(counts(text), "{text}");
    }
    for text in [
        "bool\npass(nir_shader *s);\n{",
        "bool my_pass(nir_shader *s) {",
        "pass_impl(nir_function_impl *impl)\n{",
        "   if (pass(s)) {",
        " * pass(s) {",
        "AlgebraicPass(\"pass_late\", rules)",
        "pass(",
    ] {
        assert!(!counts(text), "{text}");
    }
}
