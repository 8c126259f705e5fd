//! Finds the shaders in a text, with a byte scan.
//!
//! A shader starts at `shader: MESA_SHADER_`, or without a header at the first line that can only be NIR. Whatever
//! stands before that on the line is the prefix. [`extent`] decides where it ends.

mod class;
mod extent;

use std::ops::Range;

use crate::Prefix;
use crate::lines::{Lines, line_above, line_start, trim_end, trim_start};
pub(crate) use class::is_code;
use class::{Class, classify, contains, resembles_code};

/// Where one shader stands in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    /// Whole lines, with the last one's line break. A line in the middle of which a log ends is left out.
    pub range: Range<usize>,
    /// The number of the first line, from 0.
    pub first_line: usize,
    /// The content of the line above, unless that is blank, a Markdown fence or part of another shader.
    /// [`pass_name`](crate::pass_name) tells whether it is about this shader.
    pub title: Option<Range<usize>>,
    pub prefix: Prefix,
    /// Has `...` in it.
    pub elided: bool,
    /// Stops inside an `impl`, and not because a `}` was lost; or has a header, and stops before its first `impl` or
    /// within a declaration.
    pub cut_off: bool,
    /// Starts with `shader: MESA_SHADER_`. See [`find_shaders`].
    pub is_boundary: bool,
}

impl Shader {
    /// Whether the text is sure to have the same shaders once the line of this one after `above` is `new` and not `old`.
    /// That line must be neither its last nor among its first [`LOOKAHEAD_LINES`].
    pub fn outlasts_edit(&self, above: &str, old: &str, new: &str) -> bool {
        // Whether one in a sentence starts a shader depends on the next line.
        let has_header = [above, old, new].iter().any(|line| line.contains(HEADER));
        let [old, new] = [old, new].map(|line| extent::plain_indentation(line.as_bytes(), &self.prefix));
        self.is_boundary && !has_header && old.is_some() && old == new
    }
}

const HEADER: &str = "shader: MESA_SHADER_";

/// How many lines from its start it takes to settle a header and its prefix.
pub const LOOKAHEAD_LINES: usize = 10;

/// The shaders of `text`, in order.
///
/// The scan starts anew at each [boundary](Shader::is_boundary). Nothing above one depends on more than its first
/// [`LOOKAHEAD_LINES`], and below it only its own title depends on what is above. So an edit needs a scan only from one
/// boundary to the next.
pub fn find_shaders(text: &str) -> impl Iterator<Item = Shader> {
    let text = text.as_bytes();
    Finder { text, position: 0, counted: (0, 0), next_header: find_header(text, 0) }
}

struct Finder<'a> {
    text: &'a [u8],
    /// Where the last shader ended.
    position: usize,
    /// The start of a line, and its number.
    counted: (usize, usize),
    next_header: Option<Start>,
}

/// The line that shows a shader to be there.
#[derive(Clone, Copy)]
struct Start {
    line: usize,
    content: usize,
}

/// A prefix longer than this is taken for prose.
const LONGEST_PREFIX: usize = 200;

impl Iterator for Finder<'_> {
    type Item = Shader;

    fn next(&mut self) -> Option<Shader> {
        let headerless = self.headerless_start();
        let is_boundary = headerless.is_none();
        let (start, prefix, has_header) = headerless.or_else(|| self.header_start())?;
        let extent = extent::measure(self.up_to_next_header(), start, &prefix, has_header);
        let above = line_above(self.text, start).filter(|line| line.start >= self.position);
        let title = above.and_then(|line| {
            prefix.content(self.text, line.clone(), false).or_else(|| Prefix::default().content(self.text, line, false))
        });
        self.position = extent.resume;
        self.counted = (start, self.counted.1 + count_lines(&self.text[self.counted.0..start]));
        Some(Shader {
            range: start..extent.end,
            first_line: self.counted.1,
            title: title.filter(|title| !matches!(classify(&self.text[title.clone()]), Class::Blank | Class::Fence)),
            prefix,
            elided: extent.elided,
            cut_off: extent.cut_off,
            is_boundary,
        })
    }
}

impl<'a> Finder<'a> {
    fn up_to_next_header(&self) -> &'a [u8] {
        &self.text[..self.next_header.map_or(self.text.len(), |header| header.line)]
    }

    fn header_start(&mut self) -> Option<(usize, Prefix, bool)> {
        let header = self.next_header?;
        let mut lines = Lines::new(self.text, header.line);
        lines.next();
        self.next_header = find_header(self.text, lines.position);
        let mut prefix = Prefix::like(&self.text[header.line..header.content]);
        if lines.next().is_some_and(|second| prefix.strip(&self.text[second]).is_none())
            && !lines.take(LOOKAHEAD_LINES - 2).any(|line| prefix.strip(&self.text[line]).is_some())
        {
            prefix = Prefix::opening(header.content - header.line);
        }
        Some((header.line, prefix, true))
    }

    fn headerless_start(&self) -> Option<(usize, Prefix, bool)> {
        let text = self.up_to_next_header();
        let mut lines = Lines::new(text, self.position);
        loop {
            let line = lines.next()?;
            if let Some(prefix) = evidence(&text[line.clone()], lines.clone().map(|line| &text[line])) {
                let (start, has_header) = self.extend_upwards(line.start, &prefix);
                return Some((start, prefix, has_header));
            }
        }
    }

    /// Takes in the lines just above that are NIR only by their neighbour, among them a mistyped first line.
    fn extend_upwards(&self, mut start: usize, prefix: &Prefix) -> (usize, bool) {
        let content_of = |line| prefix.content(self.text, line, false).map(|content| &self.text[content]);
        let first = Lines::new(self.text, start).next().and_then(content_of);
        let mut below = first.filter(|_| prefix.opening == 0).map_or(Class::Blank, classify);
        while let Some(line) = line_above(self.text, start).filter(|line| line.start >= self.position)
            && let Some(content) = content_of(line.clone())
        {
            use Class::*;
            let above = line_above(self.text, line.start).filter(|line| line.start >= self.position);
            let follows_impl = above.and_then(content_of).is_some_and(|above| classify(above) == Impl);
            let is_mistyped_impl = content.ends_with(b"{") || b"impl".starts_with(content);
            below = match (classify(content), below) {
                (Header, Header | Declaration) => Header,
                (Other, Header) if is_mistyped_header(content) => return (line.start, true),
                (Impl, Label | Declaration | Instruction | Open | Plausible) => Impl,
                (Other, Label | Declaration) if is_mistyped_impl && !follows_impl => Impl,
                (Other, Label | Instruction | Open) if follows_impl || resembles_code(content) => Plausible,
                (Comment | Plausible | Open | Else | Close | Elision, Label | Instruction | Open | Plausible) => {
                    Plausible
                }
                _ => break,
            };
            start = line.start;
        }
        (start, below == Class::Header)
    }
}

fn find_header(text: &[u8], from: usize) -> Option<Start> {
    memchr::memmem::find_iter(&text[from..], HEADER).find_map(|offset| {
        let content = from + offset;
        // Searching only so far back keeps one long line of these from taking quadratic time.
        let window = content.saturating_sub(LONGEST_PREFIX);
        let line = window + line_start(&text[window..], content - window);
        let is_near = line > window || window == 0;
        (is_near && !is_in_sentence(text, Start { line, content })).then_some(Start { line, content })
    })
}

/// As in "NIR for shader: MESA_SHADER_VERTEX".
fn is_in_sentence(text: &[u8], start: Start) -> bool {
    let before = &text[start.line..start.content];
    let is_repeated = |next: Range<usize>| Prefix::like(before).strip(&text[next]).is_some();
    matches!(before, [.., b'a'..=b'z', b' ']) && !Lines::new(text, start.line).nth(1).is_some_and(is_repeated)
}

fn is_mistyped_header(content: &[u8]) -> bool {
    content.starts_with(b"sh") || content == b"s" || contains(content, "_SHADER_")
}

/// The prefix of `line`, if it starts a shader.
fn evidence<'a>(line: &[u8], following: impl Iterator<Item = &'a [u8]>) -> Option<Prefix> {
    let line = trim_end(line);
    let (offset, class) = (0..line.len().min(LONGEST_PREFIX))
        .filter(|&at| may_start_evidence(&line[at..]) && follows_prefix(&line[..at]) && !is_backend_def(line, at))
        .map(|at| (at, classify(&line[at..])))
        .find(|&(at, class)| match class {
            Class::Declaration => line[at..].starts_with(b"decl_"),
            Class::Impl | Class::Open => line.ends_with(b"{"),
            _ => matches!(class, Class::Label | Class::Instruction),
        })?;
    let prefix = Prefix::like(&line[..offset]);
    let class_under = |prefix: &Prefix, line| prefix.strip(line).map(|rest| classify(trim_end(trim_start(rest))));
    let next = following.take(4).find(|line| class_under(&prefix, line) != Some(Class::Blank)).unwrap_or(b"```");
    let is_nir = |next: Option<Class>| match next {
        None | Some(Class::Fence | Class::Other) => false,
        Some(Class::Close | Class::Comment) => class != Class::Impl,
        Some(_) => true,
    };
    let is_wordy = line[..offset].iter().any(u8::is_ascii_alphabetic) && !prefix.is_empty();
    // Rust has `impl Name {` too, and prose may quote an instruction.
    let stands_alone = class != Class::Impl && (!is_wordy || matches!(trim_end(&line[..offset]), [.., b':' | b'`']));
    if is_nir(class_under(&prefix, next)) {
        Some(prefix)
    } else if !prefix.is_empty() && is_nir(class_under(&Prefix::default(), next)) && line[offset - 1] != b' ' {
        Some(Prefix::opening(offset))
    } else {
        stands_alone.then_some(prefix)
    }
}

/// A quick test of the first two bytes: a size, a value, `@name`, `block`, `con`, `div`, `decl_`, `if`, `impl`, `intrinsic`, `vec`.
fn may_start_evidence(text: &[u8]) -> bool {
    matches!(
        text,
        [b'1', b' ' | b'\t' | b'x' | b'6', ..]
            | [b'8', b' ' | b'\t' | b'x', ..]
            | [b'3', b'2', ..]
            | [b'6', b'4', ..]
            | [b'@' | b'%', ..]
            | [b's', b's', ..]
            | [b'b', b'l', ..]
            | [b'c', b'o', ..]
            | [b'd', b'i' | b'e', ..]
            | [b'i', b'f' | b'm' | b'n', ..]
            | [b'v', b'e', ..]
    )
}

/// Back ends write `v1: %5 = v_mov_b32 %4`, so a def with no size counts only after a prefix of punctuation.
fn is_backend_def(line: &[u8], at: usize) -> bool {
    let before = &line[..at];
    matches!(line[at], b'%' | b's') && before.last() != Some(&b'`') && before.iter().any(u8::is_ascii_alphanumeric)
}

/// Whether a prefix can end like this.
fn follows_prefix(before: &[u8]) -> bool {
    matches!(before, [] | [.., b' ' | b'\t' | b'>' | b':' | b']' | b'|' | b'`'] | [b'+' | b'-'] | [.., b'"', b'('])
        || matches!(before, [.., b'0'..=b'9' | b'[', b'm' | b'K'] | [0xef, 0xbb, 0xbf] | [.., 0xc2, 0xa0])
}

fn count_lines(text: &[u8]) -> usize {
    let lone_returns = memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', text).count() + lone_returns.count()
}
