//! What a logger, a mail quote or a C comment puts before each line of a shader.

use std::ops::Range;

use crate::find::is_code;
use crate::lines::{invisible_length, trim_end, trim_start};

/// What stands before each line of a shader. Its numbers and its spacing may vary from line to line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Prefix {
    /// The prefix without blanks, with one `0` for each number.
    pattern: Box<[u8]>,
    /// The length of what only the first line starts with, such as `R"(`.
    pub(crate) opening: usize,
}

impl Prefix {
    /// The prefix of which `example` is one.
    pub(crate) fn like(example: &[u8]) -> Prefix {
        let mut pattern = Vec::new();
        let mut rest = trim_start(example);
        while let Some(&byte) = rest.first() {
            let digits = count_digits(rest);
            pattern.push(if digits > 0 { b'0' } else { byte });
            rest = trim_start(&rest[digits.max(1)..]);
        }
        Prefix { pattern: pattern.into(), opening: 0 }
    }

    /// No prefix, but so many bytes before the first line.
    pub(crate) fn opening(length: usize) -> Prefix {
        Prefix { opening: length, ..Prefix::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pattern.is_empty()
    }

    /// What follows the prefix, if the line has it.
    #[inline]
    pub(crate) fn strip<'a>(&self, mut line: &'a [u8]) -> Option<&'a [u8]> {
        for &expected in &self.pattern {
            if line.first().is_some_and(|&byte| byte <= b' ') || invisible_length(line).is_some() {
                line = trim_start(line);
            }
            let length =
                if expected == b'0' { count_digits(line) } else { usize::from(line.first() == Some(&expected)) };
            line = line.get(length..).filter(|_| length > 0)?;
        }
        Some(line)
    }

    /// Where a line's content is, or `None` if the line is another program's output. Code counts without the prefix
    /// too, since nobody types a timestamp.
    #[inline]
    pub(crate) fn content(&self, text: &[u8], line: Range<usize>, is_first: bool) -> Option<Range<usize>> {
        let whole = &text[line.clone()];
        let rest = match self.opening {
            1.. if is_first => whole.get(self.opening..)?,
            _ => self.strip(whole).or_else(|| is_code(trim_end(trim_start(whole))).then_some(whole))?,
        };
        let rest = trim_start(rest);
        let start = line.end - rest.len();
        let is_quoted = self.pattern.last() == Some(&b'`') || is_first && self.opening > 0;
        let quote = if is_quoted { memchr::memchr(b'`', rest) } else { None };
        Some(start..start + without_closer(trim_end(&rest[..quote.unwrap_or(rest.len())])).len())
    }
}

/// Code without the backtick or the `)";` that ends the text in which it is set.
#[inline]
fn without_closer(content: &[u8]) -> &[u8] {
    let closer = match content {
        [.., b'`'] => content.iter().rposition(|&byte| byte != b'`').map(|last| last + 1),
        [.., b';' | b'"' | b','] | [.., b'"', b')'] => raw_string_end(content),
        _ => None,
    };
    closer.filter(|&start| start > 0).map_or(content, |start| trim_end(&content[..start]))
}

/// Where the `)"` or `)delimiter"` starts, if only punctuation follows it.
pub(crate) fn raw_string_end(line: &[u8]) -> Option<usize> {
    let quote = line.iter().rposition(|byte| !b");, ".contains(byte)).filter(|&quote| line[quote] == b'"')?;
    let start = line[..quote].iter().rposition(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
    (line[start] == b')' && !line[..start].contains(&b'"')).then_some(start)
}

fn count_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}
