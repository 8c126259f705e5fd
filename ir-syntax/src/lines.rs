//! Splits text into lines, and says what is blank in them.

use std::ops::Range;

pub(crate) const ESCAPE: u8 = 0x1b;

/// The lines of a text, without their line breaks: LF, CRLF or CR, as in LSP. Nothing follows the last line break.
#[derive(Clone)]
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    /// Where the next line starts.
    pub position: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a [u8], position: usize) -> Lines<'a> {
        Lines { text, position }
    }
}

impl Iterator for Lines<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let start = self.position;
        let rest = self.text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line_break = if rest[length..].starts_with(b"\r\n") { 2 } else { usize::from(length < rest.len()) };
        self.position += length + line_break;
        Some(start..start + length)
    }
}

/// Where the line that holds `position` starts.
pub(crate) fn line_start(text: &[u8], position: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text[..position]).map_or(0, |line_break| line_break + 1)
}

/// The line above the one that starts at `start`.
pub(crate) fn line_above(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = start.checked_sub(if text[..start].ends_with(b"\r\n") { 2 } else { 1 })?;
    Some(line_start(text, end)..end)
}

/// The length of the colour code, byte-order mark or no-break space that `text` starts with. These count as blank.
#[inline]
pub(crate) fn invisible_length(text: &[u8]) -> Option<usize> {
    match text {
        [ESCAPE, b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b';').count();
            matches!(rest.get(parameters), Some(b'm' | b'K')).then_some(parameters + 3)
        }
        [0xef, 0xbb, 0xbf, ..] => Some(3),
        [0xc2, 0xa0, ..] => Some(2),
        _ => None,
    }
}

#[inline]
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    loop {
        while let [b' ', b' ', b' ', b' ', rest @ ..] = text {
            text = rest;
        }
        text = text.trim_ascii_start();
        match invisible_length(text) {
            Some(length) => text = &text[length..],
            None => return text,
        }
    }
}

#[inline]
pub(crate) fn trim_end(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_end();
        let start = match text {
            [.., 0xc2, 0xa0] => Some(text.len() - 2),
            [code @ .., b'm' | b'K'] => code.iter().rposition(|byte| !b"0123456789;[".contains(byte)),
            _ => None,
        };
        match start.filter(|&start| invisible_length(&text[start..]) == Some(text.len() - start)) {
            Some(start) => text = &text[..start],
            None => return text,
        }
    }
}
