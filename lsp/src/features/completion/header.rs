//! The start of a shader: a skeleton in a file that has no NIR yet, and the words of a header's value.

use nir_ir::ops::HeaderKey;

use super::{Completions, Item, ItemKind};
use crate::document::Document;
use crate::features::skeleton::SKELETONS;
use crate::features::typed::is_in_word;

const LONGEST_LINE: usize = 200;

/// This needs no shader, since its first line is not one until it is whole.
pub(super) fn complete(document: &Document, offset: usize) -> Option<Completions> {
    let text = document.text();
    let number = text.byte_to_line(offset);
    let line = Some(text.line(number)).filter(|line| line.len_bytes() <= LONGEST_LINE)?.to_string();
    let (before, after) = line.split_at(offset - text.line_to_byte(number));
    let lead = before.trim_end_matches(is_in_word);
    let items: Vec<Item> = match lead.trim_start().strip_suffix(": ") {
        Some(key) => HeaderKey::from_spelling(key)?
            .values()
            .into_iter()
            .map(|word| Item::new(ItemKind::Word, word, ""))
            .collect(),
        None if lead.is_empty() && is_only_line(document, &line) => SKELETONS.map(skeleton).into(),
        None => return None,
    };
    let range = offset - (before.len() - lead.len())..offset + after.len() - after.trim_start_matches(is_in_word).len();
    (!items.is_empty()).then_some(Completions { range, items, is_incomplete: false })
}

fn is_only_line(document: &Document, line: &str) -> bool {
    let text = document.text();
    document.entries().is_empty() && text.len_bytes() <= LONGEST_LINE && text.to_string().trim() == line.trim()
}

fn skeleton((stage, text): (&str, &str)) -> Item {
    Item { text: Some(text.into()), ..Item::new(ItemKind::Keyword, format!("shader: {stage}"), "a whole small shader") }
}
