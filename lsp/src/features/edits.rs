//! The smallest edits that turn one text into another.

use std::ops::Range;

use imara_diff::{Algorithm, BasicLineDiffPrinter, InternedInput, UnifiedDiffConfig};
use ropey::Rope;

use crate::lines;

/// `text` in place of `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub(crate) range: Range<usize>,
    pub(crate) text: String,
}

/// Two texts for an editor's own diff view, and their unified diff, which is empty if they are equal.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Diff {
    pub(crate) before: String,
    pub(crate) after: String,
    pub(crate) unified: String,
}

impl Diff {
    pub(crate) fn new(before: String, after: String, [old_name, new_name]: [String; 2]) -> Self {
        let hunks = unified(&before, &after);
        let unified = if hunks.is_empty() { hunks } else { format!("--- {old_name}\n+++ {new_name}\n{hunks}") };
        Self { before, after, unified }
    }
}

/// The edits from `before`, which starts at `start` in its document, to `after`. They are in order and don't overlap.
pub(crate) fn between(before: &str, after: &str, start: usize) -> Vec<Edit> {
    let (input, diff) = diff_lines(before, after);
    let line_starts = |lines: &[imara_diff::Token]| -> Vec<usize> {
        let mut starts = vec![0];
        for &line in lines {
            starts.push(starts[starts.len() - 1] + input.interner[line].len());
        }
        starts
    };
    let (old_starts, new_starts) = (line_starts(&input.before), line_starts(&input.after));
    let bytes = |starts: &[usize], lines: Range<u32>| starts[lines.start as usize]..starts[lines.end as usize];
    let edits = diff.hunks().map(|hunk| {
        let (old, new) = (bytes(&old_starts, hunk.before), bytes(&new_starts, hunk.after));
        within_lines(&before[old.clone()], &after[new], start + old.start)
    });
    edits.collect()
}

/// Where one line changes into one line, leaves out the words that they start and end with.
fn within_lines(old: &str, new: &str, start: usize) -> Edit {
    let is_one_line = |text: &str| lines::with_breaks(text).count() == 1;
    let (mut old, mut new, mut start) = (old, new, start);
    if is_one_line(old) && is_one_line(new) {
        let same_words = |a: &str, b: &str| (a == b).then_some(a.len());
        let head: usize =
            old.split_inclusive(' ').zip(new.split_inclusive(' ')).map_while(|(a, b)| same_words(a, b)).sum();
        (old, new, start) = (&old[head..], &new[head..], start + head);
        let tail: usize = old
            .split_inclusive(' ')
            .rev()
            .zip(new.split_inclusive(' ').rev())
            .map_while(|(a, b)| same_words(a, b))
            .sum();
        (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    }
    Edit { range: start..start + old.len(), text: new.into() }
}

/// That range of `text` after `edits`, which are within it and in order.
pub(crate) fn apply(text: &Rope, range: Range<usize>, edits: &[Edit]) -> String {
    let (mut edited, mut position) = (String::with_capacity(range.len()), range.start);
    for edit in edits {
        edited.extend(text.byte_slice(position..edit.range.start).chunks());
        edited += &edit.text;
        position = edit.range.end;
    }
    edited.extend(text.byte_slice(position..range.end).chunks());
    edited
}

/// The hunks of a unified diff, without the two lines that name the files.
pub(super) fn unified(before: &str, after: &str) -> String {
    const CONTEXT: u32 = 3;
    let [before, after] = [before, after].map(|text| lines::with_line_feeds(text.into()));
    let (input, diff) = diff_lines(&before, &after);
    let printer = BasicLineDiffPrinter(&input.interner);
    let hunks = diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input).to_string();
    // Before a change within twice the context of the top, imara-diff 0.2 prints every line but numbers them as if it didn't.
    match diff.hunks().next().map(|hunk| hunk.before.start).filter(|start| (CONTEXT + 1..=2 * CONTEXT).contains(start))
    {
        Some(start) => {
            let wrong = start - CONTEXT + 1;
            hunks.replacen(&format!("-{wrong},"), "-1,", 1).replacen(&format!("+{wrong},"), "+1,", 1)
        }
        None => hunks,
    }
}

/// The part of the unified diff around that line of `after`, as a hunk of its own. Empty if nothing changed there.
pub(super) fn hunk_around(before: &str, after: &str, line: u32) -> String {
    const ABOVE: usize = 8;
    const CONTEXT: usize = 3;
    let (input, diff) = diff_lines(before, after);
    let (mut rows, mut old, mut new) = (Vec::new(), 0, 0);
    while old < input.before.len() || new < input.after.len() {
        let (sign, token) = match (input.before.get(old), input.after.get(new)) {
            (Some(&token), _) if diff.is_removed(old as u32) => ('-', token),
            (_, Some(&token)) if diff.is_added(new as u32) => ('+', token),
            (_, token) => (' ', token.copied().unwrap_or_else(|| input.before[old])),
        };
        rows.push((sign, input.interner[token], [old, new]));
        (old, new) = (old + usize::from(sign != '+'), new + usize::from(sign != '-'));
    }
    let place = rows.iter().position(|&(sign, _, [_, new])| sign != '-' && new == line as usize).unwrap_or(0);
    let near = &rows[place.saturating_sub(ABOVE)..rows.len().min(place + CONTEXT + 1)];
    let Some(first) = near.iter().position(|&(sign, ..)| sign != ' ') else { return String::new() };
    let near = &near[first.min(place.min(ABOVE)).saturating_sub(CONTEXT)..];
    let [old, new] = [(0, '+'), (1, '-')].map(|(side, absent)| {
        format!("{},{}", near[0].2[side] + 1, near.iter().filter(|&&(sign, ..)| sign != absent).count())
    });
    let lines = near.iter().map(|(sign, text, _)| format!("{sign}{}\n", text.trim_end_matches(['\r', '\n'])));
    format!("@@ -{old} +{new} @@\n{}", lines.collect::<String>())
}

/// The places in each sequence of the keys that a diff of the two keeps.
pub(super) fn kept([before, after]: [&Vec<u64>; 2]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut diff = imara_diff::Diff::default();
    diff.compute_with(Algorithm::Myers, &input.before, &input.after, input.interner.num_tokens());
    // Of equal keys in a row, such as those of lines that CSE merges, the first is the one that stays.
    diff.postprocess_no_heuristic(&input);
    let kept_before = (0..before.len()).filter(|&index| !diff.is_removed(index as u32));
    kept_before.zip((0..after.len()).filter(|&index| !diff.is_added(index as u32))).collect()
}

fn diff_lines<'a>(before: &'a str, after: &'a str) -> (InternedInput<&'a str>, imara_diff::Diff) {
    let mut input = InternedInput::default();
    input.update_before(lines::with_breaks(before));
    input.update_after(lines::with_breaks(after));
    let mut diff = imara_diff::Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    (input, diff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_is_numbered_from_the_first_line_that_it_shows() {
        let before: String = (1..20).map(|line| format!("{line}\n")).collect();
        for changed in 2..10 {
            let hunks = unified(&before, &before.replacen(&format!("\n{changed}\n"), "\nnew\n", 1));
            let first = hunks.lines().nth(1).unwrap().trim();
            assert!(hunks.starts_with(&format!("@@ -{first},")) && hunks.contains(&format!(" +{first},")), "{hunks}");
        }
    }

    #[test]
    fn edits_touch_only_what_differs() {
        let expected = [Edit { range: 115..119, text: "%0, ".into() }, Edit { range: 124..126, text: "".into() }];
        for line_break in ["\n", "\r"] {
            let texts = ["a\n32 %2 = iadd %1, %0\nb\nc\n", "a\n32 %2 = iadd %0, %0\nb\n"];
            let [before, after] = texts.map(|text| text.replace('\n', line_break));
            assert_eq!(between(&before, &after, 100), expected);
            let hunk = "@@ -1,4 +1,3 @@\n a\n-32 %2 = iadd %1, %0\n+32 %2 = iadd %0, %0\n b\n-c\n";
            assert_eq!(unified(&before, &after), hunk);
        }
    }
}
