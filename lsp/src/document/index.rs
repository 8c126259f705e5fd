//! Where a document's shaders are. After an edit, only the text around it is scanned again, and none if one
//! instruction has become another.

use std::ops::Range;
use std::sync::Arc;

use nir_syntax::LOOKAHEAD_LINES;
use ropey::Rope;

use super::helper::with_helper;
use super::{Entry, MAX_BYTES};

#[derive(Clone, Default)]
pub(super) struct Index {
    pub(super) entries: Vec<Entry>,
    pub(super) text: Rope,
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
        let scan = || if text.len() > MAX_BYTES { Vec::new() } else { scan(text, 0) };
        let (entries, rope) = with_helper(text.len(), scan, || Rope::from_str(text));
        Self { entries, text: rope.unwrap_or_else(|| Rope::from_str(text)) }
    }
}

impl Basis {
    pub(super) fn new(index: Arc<Index>) -> Self {
        Self { same_head: index.text.len_bytes(), same_tail: index.text.len_bytes(), index }
    }

    pub(super) fn after_edit(self, same_head: usize, same_tail: usize) -> Self {
        Self { same_head: self.same_head.min(same_head), same_tail: self.same_tail.min(same_tail), ..self }
    }

    /// The index of `text`. Unless a request still holds the earlier version, its list is updated in place.
    pub(super) fn update(self, text: &Rope) -> Index {
        if text.len_bytes() > MAX_BYTES {
            return Index { entries: Vec::new(), text: text.clone() };
        }
        let (outlasting, earlier_bytes) = (self.outlasting_entry(text), self.index.text.len_bytes());
        let growth = text.len_bytes() as isize - earlier_bytes as isize;
        let mut entries = Arc::unwrap_or_clone(self.index).entries;
        if let Some(index) = outlasting {
            entries[index] = entries[index].grown_by(growth);
            entries[index + 1..].iter_mut().for_each(|entry| entry.shift(growth));
            return Index { entries, text: text.clone() };
        }

        let settled = text.line_to_byte(text.byte_to_line(self.same_head).saturating_sub(LOOKAHEAD_LINES));
        let above = entries.partition_point(|entry| entry.range.start < settled);
        let untouched_above = entries.partition_point(|entry| entry.range.end <= self.same_head);
        let untouched_below = entries.partition_point(|entry| entry.range.start <= earlier_bytes - self.same_tail);
        entries[untouched_below..].iter_mut().for_each(|entry| entry.shift(growth));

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
        Index { entries, text: text.clone() }
    }

    /// The shader with the only line that differs in `text`, if a scan would make nothing of that difference.
    fn outlasting_entry(&self, text: &Rope) -> Option<usize> {
        let Index { entries, text: earlier } = &*self.index;
        let index = entries.partition_point(|entry| entry.range.start <= self.same_head).checked_sub(1)?;
        let (entry, line) = (&entries[index], earlier.byte_to_line(self.same_head));
        let (end, new_end) = (earlier.line_to_byte(line + 1), text.try_line_to_byte(line + 1).ok()?);
        let rest = earlier.len_bytes() - end;
        let is_one_line = rest <= self.same_tail && rest == text.len_bytes() - new_end;
        let is_inside = line >= earlier.byte_to_line(entry.range.start) + LOOKAHEAD_LINES && end < entry.range.end;
        if !is_one_line || !is_inside {
            return None;
        }
        let [above, old, new] = [earlier.line(line - 1), earlier.line(line), text.line(line)].map(String::from);
        entry.found().outlasts_edit(&above, &old, &new).then_some(index)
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

    fn describe(document: &Document) -> Vec<nir_syntax::Shader> {
        let describe = |entry: &Entry| nir_syntax::Shader {
            range: entry.range.clone(),
            title: entry.title.clone(),
            first_line: 0,
            ..entry.found().clone()
        };
        document.entries().iter().map(describe).collect()
    }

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
    fn an_edit_that_needs_no_scan_gives_what_a_fresh_open_does() {
        const PLAIN: [&str; 3] = ["    32 %2 = iadd %0, %1\n", "    32 %3 = mov %2\r\n", "    @barrier ()\r"];
        const OTHER: [&str; 9] =
            ["}\n", "loop {\n", "\n", "prose\n", "prose)\n", "// a\n", "block b1:\n", "    }\n", "32 %4 = mov %0\n"];
        const TYPED: [&str; 16] = [
            "",
            "7",
            "x",
            " ",
            ",",
            "(",
            ")",
            "{",
            "}",
            "...",
            "snip",
            ")\"",
            "\n",
            "\r",
            "`",
            " shader: MESA_SHADER_VERTEX",
        ];
        let mut unscanned = 0;
        for seed in 0..600 {
            let mut random = fastrand::Rng::with_seed(seed);
            let prefix = random.choice(["", "", "> ", "[12] "]).unwrap();
            let mut text = String::new();
            for _ in 0..2 {
                let first = random.choice([0, 0, 0, SHADER.find("impl").unwrap()]).unwrap();
                let mut lines: Vec<&str> =
                    SHADER[first..SHADER.find("    loop").unwrap()].split_inclusive('\n').collect();
                lines.extend(
                    (0..20).map(|_| {
                        *random.choice([&PLAIN[..], &PLAIN, &OTHER]).and_then(|it| random.choice(it)).unwrap()
                    }),
                );
                text.extend(lines.into_iter().flat_map(|line| [prefix, line]));
            }
            let mut document = Document::new(&text);
            for _ in 0..20 {
                let line_end = document.text().line_to_byte(random.usize(1..=document.text().len_lines()));
                let start = line_end.saturating_sub(random.choice([0, 1, 1, 2, 5, 12, 22]).unwrap());
                let (range, typed) = (start..text.len().min(start + random.usize(..2)), random.choice(TYPED).unwrap());
                text.replace_range(range.clone(), typed);
                document = document.edited(range, typed);
                let is_unscanned = crate::lock(&document.basis).outlasting_entry(document.text()).is_some();
                // Several edits may come before anything looks.
                if !is_unscanned && random.u8(..4) == 0 {
                    continue;
                }
                let fresh = Document::new(&text);
                assert_eq!(describe(&document), describe(&fresh), "seed {seed}: {text:?}");
                // Reading takes far longer than scanning.
                for index in (0..fresh.entries().len()).filter(|_| seed % 20 == 0) {
                    let [edited, fresh] = [&document, &fresh].map(|it| it.shader(index).unwrap());
                    assert_eq!(edited.diagnostics(), fresh.diagnostics(), "seed {seed}: {text:?}");
                }
                unscanned += usize::from(is_unscanned);
            }
        }
        assert!(unscanned > 200, "{unscanned}");
    }

    #[test]
    fn an_edit_leaves_the_other_shaders_read() {
        let document = Document::new(&SHADER.repeat(3));
        document.entries().iter().for_each(|entry| _ = document.summary(entry));
        let edited = document.edited(SHADER.len() + 35..SHADER.len() + 35, "yz");
        assert_eq!(edited.entries().iter().map(Entry::has_summary).collect::<Vec<_>>(), [true, false, true]);
    }
}
