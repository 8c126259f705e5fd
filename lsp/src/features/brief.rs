//! What several features tell of a line or a block, so that they tell it alike.

use nir_ir::{Block, Body, Line, Op};

/// `text`, or its first so many characters and `…`.
pub(crate) fn shortened(text: &str, longest: usize) -> String {
    text.char_indices().nth(longest).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// An instruction's line without its size, its comment and Mesa's alignment: "%5 = fabs %4".
pub(super) fn instruction(line: Line<'_>) -> String {
    const LONGEST: usize = 120;
    let code = line.content.split_once("//").map_or(line.content, |(code, _)| code);
    let words: Vec<_> = code.split_whitespace().collect();
    let name = words.iter().position(|&word| word == "=").map_or(0, |equals| equals.saturating_sub(1));
    shortened(words[name..].join(" ").trim_end_matches(" {"), LONGEST)
}

/// A title, and under it the items in rows that fit half a window. Each line starts with the `mark` of a comment.
pub(super) fn paragraph(mark: &str, title: &str, items: impl IntoIterator<Item = String>) -> Vec<String> {
    const WIDTH: usize = 64;
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.chars().count() + item.chars().count() <= WIDTH) {
            Some(line) => *line += &format!(" · {item}"),
            None => lines.push(format!("{mark}   {item}")),
        }
    }
    [vec![format!("{mark} {title}")], lines].concat()
}

/// As Mesa counts them: an `if` is no instruction, nor is the `...` of a fragment.
pub(super) fn instructions_in(body: &Body, block: Block) -> usize {
    body.instrs_of(block).filter(|&instr| !matches!(body.op(instr), Op::If | Op::Gap)).count()
}
