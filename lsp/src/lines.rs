//! Lines as an editor counts and shows them, however they were saved.

use std::borrow::Cow;

/// The lines of `text`, each with its line break. That may be a lone CR, such as a progress bar leaves in a log.
pub(crate) fn with_breaks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(end) if text[end..].starts_with("\r\n") => end + 2,
            Some(end) => end + 1,
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(length);
        Some(line).filter(|line| !line.is_empty())
    })
}

/// `text` with an LF for each lone CR, so that `str::lines` counts as an editor does. All offsets stay.
pub(crate) fn with_line_feeds(mut text: String) -> String {
    let returns = memchr::memchr_iter(b'\r', text.as_bytes());
    let lone_returns: Vec<usize> = returns.filter(|&offset| !text[offset..].starts_with("\r\n")).collect();
    for offset in lone_returns {
        text.replace_range(offset..=offset, "\n");
    }
    text
}

/// `text` without the colours of a terminal and the no-break spaces of a web page. Its lines stay, but not its offsets.
pub(crate) fn undecorated(text: &str) -> Cow<'_, str> {
    const ESCAPE: u8 = 0x1b;
    const NO_BREAK_SPACE: char = '\u{a0}';
    if memchr::memchr2(ESCAPE, NO_BREAK_SPACE as u8, text.as_bytes()).is_none() {
        return text.into();
    }
    // Line by line, or an escape that never ends would take the line breaks with it.
    let lines: Vec<String> = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string()).collect();
    lines.join("\n").replace(NO_BREAK_SPACE, " ").into()
}

#[test]
fn colours_and_no_break_spaces_go_and_lines_stay() {
    assert_eq!(undecorated("\x1b[32m\ts_nop\u{a0}0\x1b[0m\n\x1b]unended\nà\r\n"), "\ts_nop 0\n\nà\r\n");
}

#[test]
fn each_kind_of_line_break_ends_one_line() {
    const TEXT: &str = "é\rb\r\n\n\r\rlast";
    assert_eq!(with_breaks(TEXT).collect::<Vec<_>>(), ["é\r", "b\r\n", "\n", "\r", "\r", "last"]);
    assert_eq!(with_line_feeds(TEXT.into()), "é\nb\r\n\n\n\nlast");
}
