//! Decides where a shader ends.
//!
//! A line that is not NIR is either a typo or the start of other output, and only what follows tells which. So such
//! lines form a *gap*, which becomes part of the shader if NIR goes on after it. How long a gap may be depends on how
//! sure it is that more must come: an open `impl` bridges a long one, and a finished shader almost none.

use super::class::{Class, classify};
use crate::Prefix;
use crate::lines::Lines;

pub(super) struct Extent {
    pub end: usize,
    pub elided: bool,
    pub cut_off: bool,
}

/// After so many lines of other output, a shader is over, finished or not.
const LONGEST_GAP: usize = 200;
/// So many lines in a row may be typos.
const TYPOS: usize = 3;

/// Measures the shader whose first line is at `start`. `text` ends before the next header.
pub(super) fn measure(text: &[u8], start: usize, prefix: &Prefix, has_header: bool) -> Extent {
    let mut scan = Scan { has_header, ..Scan::default() };
    let mut lines = Lines::new(text, start);
    let mut end = start;
    while let Some(line) = lines.next() {
        let is_first = line.start == start;
        let Some(content) = prefix.content(text, line.clone(), is_first) else {
            scan.gap.foreign += 1;
            if is_first {
                end = lines.position;
            } else if scan.gap.foreign > if scan.is_unfinished() { LONGEST_GAP } else { 0 } {
                break;
            }
            continue;
        };
        let line = Line {
            content: &text[content.clone()],
            class: classify(&text[content.clone()]),
            indentation: count_indentation(&text[line.start..content.start]),
            is_terminated: line.end < text.len(),
        };
        match if is_first { Verdict::Inside } else { scan.judge(&line) } {
            Verdict::Inside => {
                scan.accept(&line);
                end = lines.position;
            }
            Verdict::Undecided => scan.gap.add(&line),
            Verdict::Outside => break,
        }
    }
    Extent { end, elided: scan.elided, cut_off: scan.depth > 0 && !scan.looks_finished }
}

fn count_indentation(margin: &[u8]) -> usize {
    margin.len() - margin.trim_ascii_end().len()
}

/// Whether a line that is not NIR has a value in it, as a mistyped instruction would.
pub(super) fn resembles_code(content: &[u8]) -> bool {
    let has = |part: &str| memchr::memmem::find(content, part.as_bytes()).is_some();
    (has("%") || has("ssa_")) && (has(" = ") || has("@") || content.ends_with(b"{"))
}

struct Line<'a> {
    content: &'a [u8],
    class: Class,
    indentation: usize,
    is_terminated: bool,
}

enum Verdict {
    Inside,
    /// Part of the gap.
    Undecided,
    Outside,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// The header and the declarations.
    #[default]
    Preface,
    /// In an `impl`.
    Body,
    /// After an `impl`'s last brace.
    Closed,
    /// In code with no `impl` above it.
    Fragment,
}

/// The lines since the last one that is surely the shader's.
#[derive(Default)]
struct Gap {
    blank: usize,
    /// Lines without the prefix.
    foreign: usize,
    other: usize,
    /// Mistyped lines that open a brace.
    opened: usize,
}

impl Gap {
    fn add(&mut self, line: &Line) {
        self.blank += usize::from(line.class == Class::Blank);
        self.other += usize::from(line.class != Class::Blank);
        self.opened += usize::from(line.content.ends_with(b"{"));
    }

    fn is_empty(&self) -> bool {
        self.blank + self.other == 0
    }
}

#[derive(Default)]
struct Scan<'a> {
    has_header: bool,
    phase: Phase,
    gap: Gap,
    /// The open braces, with the `impl`'s.
    depth: usize,
    first_impl: &'a [u8],
    impl_indentation: usize,
    /// That of the last line.
    indentation: usize,
    /// The last line is the end block's label or a brace under the `impl`, so that any open brace was lost.
    looks_finished: bool,
    /// The last line is a brace under the `impl` whose body was indented. Counting braces cannot overrule that.
    surely_finished: bool,
    elided: bool,
}

impl<'a> Scan<'a> {
    fn is_unfinished(&self) -> bool {
        self.phase == Phase::Body && !self.surely_finished || self.phase == Phase::Preface && self.has_header
    }

    #[inline]
    fn judge(&self, line: &Line) -> Verdict {
        let was_cut_in_line = !line.is_terminated && self.has_header && self.phase == Phase::Body;
        match line.class {
            Class::Fence => Verdict::Outside,
            _ if self.gap.other > LONGEST_GAP => Verdict::Outside,
            Class::Blank => Verdict::Undecided,
            _ if was_cut_in_line && !self.looks_finished && line.class != Class::Close => Verdict::Outside,
            Class::Impl if !self.has_header && line.content == self.first_impl => Verdict::Outside,
            _ => match self.phase {
                Phase::Preface => self.judge_in_preface(line),
                Phase::Body if !self.surely_finished => self.judge_in_body(line),
                Phase::Body | Phase::Closed => self.judge_after_body(line),
                Phase::Fragment => self.judge_in_fragment(line),
            },
        }
    }

    fn judge_in_preface(&self, line: &Line) -> Verdict {
        match line.class {
            _ if self.gap.other > if self.has_header { LONGEST_GAP } else { TYPOS } => Verdict::Outside,
            Class::Declaration | Class::Impl | Class::Label | Class::Instruction => Verdict::Inside,
            // A struct's members look like anything, and its brace brings them in.
            Class::Close if self.depth > 0 => Verdict::Inside,
            Class::Other => Verdict::Undecided,
            _ if self.gap.other <= TYPOS && self.gap.blank == 0 => Verdict::Inside,
            _ => Verdict::Undecided,
        }
    }

    #[inline]
    fn judge_in_body(&self, line: &Line) -> Verdict {
        match line.class {
            Class::Label | Class::Instruction => Verdict::Inside,
            Class::Impl if self.gap.other > 0 && !self.has_header => Verdict::Outside,
            // A mistyped last brace.
            Class::Other if self.looks_finished && self.gap.is_empty() && line.content.len() <= 2 => Verdict::Inside,
            Class::Other if self.gap.is_empty() && resembles_code(line.content) => Verdict::Inside,
            Class::Other | Class::Header => Verdict::Undecided,
            Class::Close if line.content != b"}" && self.gap.other > 0 => Verdict::Undecided,
            _ if self.gap.other <= TYPOS => Verdict::Inside,
            Class::Close if self.indentation > self.impl_indentation && self.gap.blank == 0 => Verdict::Inside,
            _ => Verdict::Undecided,
        }
    }

    fn judge_after_body(&self, line: &Line) -> Verdict {
        let may_go_on = self.has_header || self.gap.other == 0;
        // After an extra brace, the code goes straight on.
        let is_adjacent = self.gap.is_empty() || self.gap.other == 0 && self.indentation > self.impl_indentation;
        match line.class {
            _ if self.gap.other > 1 => Verdict::Outside,
            Class::Declaration | Class::Impl if may_go_on => Verdict::Inside,
            Class::Label if self.has_header && self.gap.opened > 0 => Verdict::Inside,
            Class::Label | Class::Instruction | Class::Open | Class::Else | Class::Close if is_adjacent => {
                Verdict::Inside
            }
            Class::Plausible if is_adjacent && line.indentation > self.impl_indentation => Verdict::Inside,
            Class::Plausible if is_adjacent && !self.looks_finished => Verdict::Inside,
            Class::Elision if self.gap.other == 0 => Verdict::Inside,
            Class::Other | Class::Plausible => Verdict::Undecided,
            _ => Verdict::Outside,
        }
    }

    fn judge_in_fragment(&self, line: &Line) -> Verdict {
        let is_caption = line.indentation < self.indentation && !line.content.ends_with(b"{")
            || line.content.ends_with(b":") && !line.content.iter().any(u8::is_ascii_digit);
        match line.class {
            _ if self.gap.other > TYPOS || self.gap.other > 0 && self.gap.blank > 0 => Verdict::Outside,
            Class::Other if self.gap.is_empty() && resembles_code(line.content) => Verdict::Inside,
            Class::Other | Class::Header if is_caption => Verdict::Outside,
            Class::Other | Class::Header => Verdict::Undecided,
            Class::Plausible | Class::Close if self.gap.blank > 0 && line.indentation < self.indentation => {
                Verdict::Outside
            }
            Class::Close if self.gap.other > 0 && self.gap.opened == 0 && line.indentation == 0 => Verdict::Outside,
            Class::Impl | Class::Declaration if self.gap.other > 0 => Verdict::Outside,
            _ => Verdict::Inside,
        }
    }

    #[inline]
    fn accept(&mut self, line: &Line<'a>) {
        let gap = std::mem::take(&mut self.gap);
        let is_under_impl = line.class == Class::Close && line.indentation <= self.impl_indentation;
        self.surely_finished = is_under_impl && self.indentation > line.indentation && self.looks_finished;
        self.looks_finished = match line.class {
            Class::Close => is_under_impl && (self.looks_finished || self.indentation > line.indentation),
            Class::Label => line.content.ends_with(b":") && self.depth + gap.opened <= 1 + self.lost_braces(line),
            Class::Other => self.looks_finished,
            _ => false,
        };
        self.indentation = line.indentation;
        self.depth += gap.opened;
        match line.class {
            Class::Impl => {
                (self.phase, self.depth, self.impl_indentation) = (Phase::Body, 1, line.indentation);
                if self.first_impl.is_empty() {
                    self.first_impl = line.content;
                }
            }
            Class::Close => self.depth = self.depth.saturating_sub(1),
            Class::Elision => self.elided = true,
            Class::Open | Class::Declaration | Class::Other => self.depth += usize::from(line.content.ends_with(b"{")),
            _ => {}
        }
        let is_code = matches!(line.class, Class::Label | Class::Instruction | Class::Open | Class::Else);
        self.phase = match self.phase {
            Phase::Preface | Phase::Closed if is_code && self.depth > 0 && line.class != Class::Open => Phase::Body,
            Phase::Closed if is_code => {
                self.depth += 1;
                Phase::Body
            }
            Phase::Preface if is_code => Phase::Fragment,
            Phase::Body if self.depth == 0 => Phase::Closed,
            phase => phase,
        };
        if self.phase == Phase::Fragment {
            self.depth = 0;
        }
    }

    /// How many braces must have been lost, if the line stands one step in from the `impl`.
    fn lost_braces(&self, line: &Line) -> usize {
        if (1..=4).contains(&line.indentation.saturating_sub(self.impl_indentation)) { self.depth } else { 0 }
    }
}
