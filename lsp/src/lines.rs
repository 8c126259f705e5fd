//! Lines as an editor counts them. `str::lines` does not end one at a lone CR, such as a progress bar leaves in a log.

/// The lines of `text`, each with its line break.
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

#[test]
fn each_kind_of_line_break_ends_one_line() {
    const TEXT: &str = "é\rb\r\n\n\r\rlast";
    assert_eq!(with_breaks(TEXT).collect::<Vec<_>>(), ["é\r", "b\r\n", "\n", "\r", "\r", "last"]);
    assert_eq!(with_line_feeds(TEXT.into()), "é\nb\r\n\n\n\nlast");
}
