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

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// The decimal number that the span ends with: 12 for `12`, `%12`, `ssa_12`, `r12`, `b12` and `block_12`.
    /// `None` if there is none or it is too large.
    #[inline]
    pub fn number(self, content: &str) -> Option<u32> {
        let text = content.as_bytes().get(self.range())?;
        let first_digit = text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |other| other + 1);
        let digits = Some(&text[first_digit..]).filter(|digits| !digits.is_empty())?;
        digits.iter().try_fold(0u32, |number, digit| number.checked_mul(10)?.checked_add(u32::from(digit - b'0')))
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
