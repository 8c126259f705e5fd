//! Where a document's shaders are. After an edit, only the text around it is scanned again.

use std::ops::Range;
use std::sync::Arc;

use nir_syntax::LOOKAHEAD_LINES;
use ropey::Rope;

use super::{Entry, MAX_BYTES};

#[derive(Clone, Default)]
pub(super) struct Index {
    pub(super) entries: Vec<Entry>,
    text_bytes: usize,
}

/// The index of this or an earlier version, with how many bytes at each end of the text are still the same.
#[derive(Clone, Default)]
pub(super) struct Basis {
    index: Arc<Index>,
    same_head: usize,
    same_tail: usize,
}

impl Index {
    pub(super) fn new(text: &str) -> Self {
        Self { entries: if text.len() > MAX_BYTES { Vec::new() } else { scan(text, 0) }, text_bytes: text.len() }
    }
}

impl Basis {
    pub(super) fn new(index: Arc<Index>) -> Self {
        Self { same_head: index.text_bytes, same_tail: index.text_bytes, index }
    }

    pub(super) fn after_edit(self, same_head: usize, same_tail: usize) -> Self {
        Self { same_head: self.same_head.min(same_head), same_tail: self.same_tail.min(same_tail), ..self }
    }

    /// The index of `text`. Unless a request still holds the earlier version, its list is updated in place.
    pub(super) fn update(self, text: &Rope) -> Index {
        let text_bytes = text.len_bytes();
        if text_bytes > MAX_BYTES {
            return Index { entries: Vec::new(), text_bytes };
        }
        let Index { mut entries, text_bytes: earlier_bytes } = Arc::unwrap_or_clone(self.index);
        let settled = text.line_to_byte(text.byte_to_line(self.same_head).saturating_sub(LOOKAHEAD_LINES));
        let above = entries.partition_point(|entry| entry.range.start < settled);
        let untouched_above = entries.partition_point(|entry| entry.range.end <= self.same_head);
        let untouched_below = entries.partition_point(|entry| entry.range.start <= earlier_bytes - self.same_tail);
        entries[untouched_below..]
            .iter_mut()
            .for_each(|entry| entry.shift(text_bytes as isize - earlier_bytes as isize));

        let upper = entries[..above].iter().rposition(Entry::is_boundary);
        let lower = (untouched_below..entries.len()).find(|&index| entries[index].is_boundary());
        let replaced = upper.unwrap_or(0)..lower.unwrap_or(entries.len());
        let mut scanned = scan_between(text, &mut entries, upper, lower);
        for (earlier, index) in entries[replaced.clone()].iter().zip(replaced.start..) {
            let position = scanned.partition_point(|entry| entry.range.start < earlier.range.start);
            if let Some(entry) = scanned.get_mut(position) {
                entry.inherit_from(earlier, !(untouched_above..untouched_below).contains(&index));
            }
        }
        entries.splice(replaced, scanned);
        Index { entries, text_bytes }
    }
}

/// The shaders from the boundary `upper` up to the boundary `lower`, whose title this renews.
fn scan_between(text: &Rope, entries: &mut [Entry], upper: Option<usize>, lower: Option<usize>) -> Vec<Entry> {
    let past_lookahead = |lower: usize| {
        text.line_to_byte((text.byte_to_line(entries[lower].range.start) + LOOKAHEAD_LINES).min(text.len_lines()))
    };
    let range: Range<usize> =
        upper.map_or(0, |upper| entries[upper].range.start)..lower.map_or(text.len_bytes(), past_lookahead);
    let mut scanned = scan(&String::from(text.byte_slice(range.clone())), range.start);
    if let Some(lower) = lower.map(|lower| &mut entries[lower]) {
        let seen_again = scanned.split_off(scanned.partition_point(|entry| entry.range.start < lower.range.start));
        lower.title = seen_again.first().and_then(|entry| entry.title.clone());
    }
    if let (Some(upper), Some(entry)) = (upper, scanned.first_mut()) {
        entry.title = entries[upper].title.clone();
    }
    scanned
}

/// The shaders of `text`, which is at `start` in its document.
fn scan(text: &str, start: usize) -> Vec<Entry> {
    nir_syntax::find_shaders(text).map(|found| Entry::new(found, start)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    const SHADER: &str = "shader: MESA_SHADER_COMPUTE\nname: x\ndecl_function main ()\n\nimpl main {\n    block b0:\n    32 %0 = undefined\n    \
                          32 %1 = mov %0\n    loop {\n        block b1:\n    }\n    block b2:\n}\n";

    #[test]
    fn a_rescan_finds_what_a_whole_scan_does() {
        let body = &SHADER[SHADER.find("impl").unwrap()..];
        let typed = [
            "",
            "",
            "\n",
            "\r",
            "}",
            "> ",
            "...\n",
            "a ",
            "pass\n",
            "shader: MESA_SHADER_VERTEX",
            "32 %2 = mov %1\n",
            SHADER,
            body,
        ];
        let describe = |document: &Document| -> Vec<_> {
            let describe = |entry: &Entry| {
                (entry.range.clone(), entry.title.clone(), entry.found().prefix.clone(), entry.found().cut_off)
            };
            document.entries().iter().map(describe).collect()
        };
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut document = Document::new(&format!("pass\n{SHADER}").repeat(6));
            for _ in 0..40 {
                let (length, reach) = (document.text().len_bytes(), random.choice([1, 5, 150]).unwrap());
                let start = random.usize(..=length);
                document =
                    document.edited(start..length.min(start + random.usize(..reach)), random.choice(typed).unwrap());
                if random.bool() {
                    let text = document.text().to_string();
                    assert_eq!(describe(&document), describe(&Document::new(&text)), "seed {seed}: {text:?}");
                }
            }
        }
    }

    #[test]
    fn an_edit_leaves_the_other_shaders_read() {
        let document = Document::new(&SHADER.repeat(3));
        document.entries().iter().for_each(|entry| _ = document.summary(entry));
        let edited = document.edited(SHADER.len() + 35..SHADER.len() + 35, "yz");
        assert_eq!(edited.entries().iter().map(Entry::has_summary).collect::<Vec<_>>(), [true, false, true]);
    }
}
