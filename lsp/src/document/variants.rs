//! Which shader each of radeonsi's listings belongs to. They come long after their NIR, and name only its source.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use nir_driver::Variant;

use super::Document;

/// No variant is shorter, and what stands between the copies of an every-pass log is.
const LEAST_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Variants {
    /// The lines of each, in order.
    lines: Vec<Range<usize>>,
    /// For a shader's place among the entries, the place in `lines` of its first variant.
    first_of_shader: BTreeMap<usize, usize>,
}

impl Variants {
    pub(super) fn new(document: &Document) -> Self {
        let (mut variants, mut found) = (Self::default(), Vec::new());
        for (index, entry) in document.entries().iter().enumerate() {
            if document.entries().get(index + 1).is_some_and(|next| next.range.start < entry.range.end + LEAST_BYTES) {
                continue;
            }
            let (text, first_line) = document.text_after(index).unwrap_or_default();
            for Variant { source_hash, is_monolithic, lines, .. } in Variant::all_in(&text) {
                found.push((is_monolithic, (source_hash, index), variants.lines.len()));
                variants.lines.push(first_line + lines.start..first_line + lines.end);
            }
        }
        if found.is_empty() {
            return variants;
        }
        let hashes = document.entries().iter().map(|entry| document.identity(entry).source_hash);
        let mut shaders: BTreeSet<(u32, usize)> = hashes.zip(0..).filter_map(|(hash, it)| Some((hash?, it))).collect();
        // Each is of the last copy of its source above it. But a monolithic variant has its copy to itself, even if another
        // thread has printed in between.
        found.sort_by_key(|&(is_monolithic, ..)| !is_monolithic);
        for (is_monolithic, (hash, above), variant) in found {
            let Some(&(_, owner)) = shaders.range((hash, 0)..=(hash, above)).next_back() else { continue };
            variants.first_of_shader.entry(owner).or_insert(variant);
            if is_monolithic {
                shaders.remove(&(hash, owner));
            }
        }
        variants
    }

    /// The lines of the variant that is shown for the shader at that place among the entries.
    pub(crate) fn of_shader(&self, index: usize) -> Option<Range<usize>> {
        Some(self.lines[*self.first_of_shader.get(&index)?].clone())
    }

    pub(crate) fn around(&self, line: usize) -> Option<Range<usize>> {
        let place = self.lines.partition_point(|lines| lines.end <= line);
        self.lines.get(place).filter(|lines| lines.contains(&line)).cloned()
    }
}
