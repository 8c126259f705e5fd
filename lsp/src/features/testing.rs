//! Snippets for the tests of features.

use super::edits::Edit;
use crate::document::Document;

/// The document and the offset of its `$0`.
pub(super) fn with_cursor(snippet: &str) -> (Document, usize) {
    (Document::new(&snippet.replacen("$0", "", 1)), snippet.find("$0").expect("the snippet has a cursor"))
}

/// The text after `edits`, which are in order.
pub(super) fn apply(document: &Document, edits: &[Edit]) -> String {
    super::edits::apply(document.text(), super::view::whole(document), edits)
}

/// The lines that `edits` take away and add.
pub(super) fn changed_lines(document: &Document, edits: &[Edit]) -> String {
    let diff = super::edits::unified(&document.text().to_string(), &apply(document, edits));
    let changed = diff.lines().filter(|line| line.starts_with(['-', '+']));
    changed.map(|line| format!("{} {}\n", &line[..1], line[1..].trim())).collect()
}

/// A valid shader with a little of everything.
pub(super) const BRANCHING: &str = "\
shader: MESA_SHADER_COMPUTE
name: example
workgroup_size: 64, 1, 1
decl_var shared INTERP_MODE_NONE none uint total
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32 %0 = load_const (0x00000001)
    32x3 %1 = @load_local_invocation_id
    1 %2 = ieq %1.x, %0
    if %2 {
        block b1:  // preds: b0
        32 %3 = iadd %1.y, %0
        // succs: b3
    } else {
        block b2:  // preds: b0
        32 %4 = ineg %0
        // succs: b3
    }
    block b3:  // preds: b1 b2
    32 %5 = phi b1: %3, b2: %4
    32 %6 = deref_var &total (shared uint)
    @store_deref (%6, %5) (wrmask=x, access=none)
    16 %7 = u2u16 %5
    block b4:
}
";
