//! The pass list as a document's outline.
//!
//! ```text
//! vertex shader ae86c524       2 passes
//!     nir_opt_cse              120 instructions
//!     nir_opt_dce (-12)        108 instructions
//! ```

use super::{History, Order, ShaderCopy};
use crate::cancel::{Cancel, Cancelled};
use crate::document::Document;
use crate::features::symbols::{self, Symbol};

/// `None` unless some shader has several copies.
pub(crate) fn outline(document: &Document, cancel: &Cancel) -> Result<Option<Vec<Symbol>>, Cancelled> {
    if document.lineage().histories.len() == document.entries().len() {
        return Ok(None);
    }
    let of_copy = |copy: &ShaderCopy| Symbol {
        name: format!("{}{}", copy.pass, copy.change_note()),
        detail: copy.length() + &copy.error_note(),
        ..symbols::of_entry(document, &document.entries()[copy.shader - 1])
    };
    let of_history = |History { name, copies }| {
        let children: Vec<Symbol> = copies.iter().map(of_copy).collect();
        let (first, last) = (children.first()?.clone(), children.last()?);
        let detail = format!("{} {}", children.len(), if children.len() == 1 { "pass" } else { "passes" });
        Some(Symbol { name, detail, range: first.range.start..last.range.end, children, ..first })
    };
    Ok(Some(super::histories(document, Order::Log, cancel, &|_, _| {})?.into_iter().filter_map(of_history).collect()))
}
