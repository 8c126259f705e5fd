//! Byte ranges within one line.

use std::ops::{Index, Range};

/// A byte range, counted from the start of a line's content. `&content[span]` is its text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// The decimal number of a name: 12 for `12`, `%12`, `ssa_12`, `r12`, `b12` and `block_12`.
    /// `None` if there is none or it is too large.
    #[inline]
    pub fn number(self, content: &str) -> Option<u32> {
        let digits = match content.as_bytes().get(self.range())? {
            [b'%', digits @ ..] => digits,
            name => &name[name.iter().position(u8::is_ascii_digit)?..],
        };
        if !(1..=10).contains(&digits.len()) {
            return None;
        }
        let mut number = 0;
        for digit in digits.iter().map(|byte| byte.wrapping_sub(b'0')) {
            if digit > 9 {
                return None;
            }
            number = 10 * number + u64::from(digit);
        }
        number.try_into().ok()
    }
}

/// For taking tokens apart.
impl Span {
    /// Without so many bytes at either end.
    pub(crate) fn shrink(self, front: usize, back: usize) -> Span {
        Span { start: self.start + front as u32, end: self.end - back as u32 }
    }

    pub(crate) fn trim(self, content: &str) -> Span {
        // The start comes first: a span of blanks alone may start within a no-break space, but not end in one.
        let text = content[self].trim_ascii_start();
        self.shrink(self.range().len() - text.len(), text.len() - text.trim_ascii_end().len())
    }

    pub(crate) fn split_once(self, content: &str, separator: &str) -> Option<(Span, Span)> {
        let (before, after) = content[self].split_once(separator)?;
        Some((self.shrink(0, separator.len() + after.len()), self.shrink(before.len() + separator.len(), 0)))
    }

    /// The non-empty pieces between separators.
    pub(crate) fn split(self, content: &str, separator: impl Fn(char) -> bool) -> impl Iterator<Item = Span> {
        content[self].split(separator).filter(|piece| !piece.is_empty()).map(move |piece| {
            let start = piece.as_ptr().addr() - content.as_ptr().addr();
            Span::from(start..start + piece.len())
        })
    }

    pub(crate) fn first_word(self, content: &str) -> Span {
        self.split(content, |c| c.is_ascii_whitespace() || c == ',').next().unwrap_or(self)
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

impl Index<Span> for str {
    type Output = str;

    #[inline]
    fn index(&self, span: Span) -> &str {
        &self[span.range()]
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}..{}", self.start, self.end)
    }
}
