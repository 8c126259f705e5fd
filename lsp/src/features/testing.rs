//! Snippets for the tests of features.

use super::edits::Edit;
use crate::document::Document;

/// The document and the offset of its `$0`.
pub(super) fn with_cursor(snippet: &str) -> (Document, usize) {
    (Document::new(&snippet.replacen("$0", "", 1)), snippet.find("$0").expect("the snippet has a cursor"))
}

/// The text after `edits`, which are in order.
pub(super) fn apply(document: &Document, edits: &[Edit]) -> String {
    let mut text = document.text().to_string();
    edits.iter().rev().for_each(|edit| text.replace_range(edit.range.clone(), &edit.text));
    text
}
