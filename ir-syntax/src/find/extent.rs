//! Decides where a shader ends.
//!
//! A line that is not NIR is either a typo or the start of other output, and only what follows tells which. So such
//! lines form a *gap*, which becomes part of the shader if NIR goes on after it. How long a gap may be depends on how
//! sure it is that more must come: an open `impl` bridges a long one, and a finished shader almost none.

use std::iter::successors;
use std::ops::Range;

use super::class::{Class, classify, may_hold_interruption, resembles_code};
use crate::Prefix;
use crate::lines::{Lines, line_above, line_start, trim_end};
use crate::prefix::raw_string_end;

pub(super) struct Extent {
    pub end: usize,
    /// Where the next shader can start: the end, or past a line in the middle of which the log stops.
    pub resume: usize,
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
    let (mut end, mut resume, mut next_brace) = (start, start, start);
    let mut stops_within_line = false;
    while let Some(range) = lines.next() {
        let is_first = range.start == start;
        let line = Line::new(text, &range, prefix, is_first);
        if !is_first && range.end == text.len() && scan.is_cut_within(&line) {
            (resume, stops_within_line) = (range.end, true);
            break;
        }
        match if is_first { Verdict::Inside } else { scan.judge(&line) } {
            Verdict::Inside => {
                scan.accept(line);
                end = lines.position;
                if line.ends_raw_string {
                    break;
                }
                if scan.phase == Phase::Body && line.class == Class::Instruction && end > next_brace {
                    next_brace = memchr::memchr2(b'{', b'}', &text[end..]).map_or(text.len(), |offset| end + offset);
                    lines.position = last_of_run(text, end..next_brace, prefix).unwrap_or(end);
                }
            }
            Verdict::Undecided => scan.gap.add(&line),
            Verdict::Outside => break,
        }
    }
    let cut_off = match scan.phase {
        Phase::Preface => has_header,
        Phase::Body => !scan.awaits_last_brace,
        Phase::Closed | Phase::Fragment => stops_within_line,
    };
    Extent { end, resume: resume.max(end), elided: scan.elided, cut_off }
}

/// Most lines stand between two instructions with no brace in between, and need no look. This gives the start of the
/// last instruction in such a stretch.
fn last_of_run(text: &[u8], stretch: Range<usize>, prefix: &Prefix) -> Option<usize> {
    let lines = successors(line_above(text, line_start(text, stretch.end)), |line| line_above(text, line.start));
    let is_instruction = |line: &Range<usize>| Line::new(text, line, prefix, false).class == Class::Instruction;
    let last = lines.take(3).take_while(|line| line.start > stretch.start).find(is_instruction)?;
    (!may_hold_interruption(&text[stretch.start..last.start])).then_some(last.start)
}

/// The indentation of an instruction's line, if [`measure`] can tell it from another by nothing else.
pub(super) fn plain_indentation(text: &[u8], prefix: &Prefix) -> Option<usize> {
    let line = Line::new(text, &Lines::new(text, 0).next()?, prefix, false);
    let is_marked = memchr::memchr2(b'{', b'}', text).is_some() || may_hold_interruption(text) || line.ends_raw_string;
    (line.class == Class::Instruction && !line.is_unfinished() && !is_marked).then_some(line.indentation)
}

#[derive(Clone, Copy, Default)]
struct Line<'a> {
    content: &'a [u8],
    class: Class,
    indentation: usize,
    ends_raw_string: bool,
}

impl<'a> Line<'a> {
    #[inline]
    fn new(text: &'a [u8], range: &Range<usize>, prefix: &Prefix, is_first: bool) -> Line<'a> {
        let Some(content) = prefix.content(text, range.clone(), is_first) else {
            return Line { class: Class::Unprefixed, ..Line::default() };
        };
        let margin = &text[range.start..content.start];
        let ends_raw_string = raw_string_end(trim_end(&text[content.end..range.end])).is_some();
        let (content, indentation) = (&text[content], margin.len() - margin.trim_ascii_end().len());
        Line { content, class: classify(content), indentation, ends_raw_string }
    }

    /// Whether this could be the rest of `above`, which was wrapped.
    fn continues(&self, above: &Line) -> bool {
        let closes_list = self.count(b')') > self.count(b'(');
        let is_list = self.content.starts_with(b"(") && self.content.contains(&b'=');
        matches!(above.class, Class::Instruction | Class::Plausible | Class::Other)
            && (above.is_unfinished() || closes_list || is_list)
            && raw_string_end(self.content).is_none()
    }

    fn is_unfinished(&self) -> bool {
        self.content.ends_with(b",") || self.count(b'(') > self.count(b')')
    }

    fn count(&self, mark: u8) -> usize {
        self.content.iter().filter(|&&byte| byte == mark).count()
    }

    fn opens(&self) -> bool {
        self.content.ends_with(b"{")
    }

    /// Since the `ssa_5` syntax, Mesa gives only a function's end block no comment.
    fn is_bare_label(&self) -> bool {
        self.class == Class::Label && !self.content.contains(&b'/')
    }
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

/// Counts the lines since the last one that is surely the shader's.
#[derive(Default)]
struct Gap {
    blank: usize,
    unprefixed: usize,
    other: usize,
    /// Those of the others that open a brace.
    opened: usize,
}

impl Gap {
    fn add(&mut self, line: &Line) {
        match line.class {
            Class::Blank => self.blank += 1,
            Class::Unprefixed => self.unprefixed += 1,
            _ => self.other += 1,
        }
        self.opened += usize::from(line.opens());
    }

    fn is_empty(&self) -> bool {
        self.blank + self.unprefixed + self.other == 0
    }

    /// Other output is usually set off by a blank line, and typos are not.
    fn could_be_typos(&self) -> bool {
        self.other == 0 || self.other <= TYPOS && self.blank == 0
    }
}

#[derive(Default)]
struct Scan<'a> {
    has_header: bool,
    phase: Phase,
    /// The last line that is surely the shader's.
    last: Line<'a>,
    gap: Gap,
    /// The open braces, with the `impl`'s.
    depth: usize,
    /// The last line seems to be the end block's label. If nothing follows, a brace was lost, not the rest of a log.
    awaits_last_brace: bool,
    first_impl: &'a [u8],
    impl_indentation: usize,
    elided: bool,
}

impl<'a> Scan<'a> {
    /// Whether the log stopped in the middle of this line, which has no line break.
    fn is_cut_within(&self, line: &Line) -> bool {
        match self.phase {
            _ if !self.has_header || line.class == Class::Close || self.gap.other > 0 => false,
            Phase::Body => !self.awaits_last_brace,
            Phase::Closed if line.class != Class::Declaration && line.class != Class::Impl => false,
            Phase::Preface | Phase::Closed => !line.content.ends_with(b")") && !line.opens(),
            Phase::Fragment => false,
        }
    }

    #[inline]
    fn judge(&self, line: &Line) -> Verdict {
        match (line.class, self.phase) {
            _ if self.gap.other + self.gap.unprefixed > LONGEST_GAP => Verdict::Outside,
            (Class::Fence, _) => Verdict::Outside,
            (Class::Blank, _) => Verdict::Undecided,
            (Class::Unprefixed, phase) if self.has_header || phase == Phase::Body => Verdict::Undecided,
            (Class::Unprefixed, _) => Verdict::Outside,
            // The same function again, as after a pass.
            (Class::Impl, _) if line.content == self.first_impl && self.last.class != Class::Declaration => {
                Verdict::Outside
            }
            (Class::Other, Phase::Body | Phase::Fragment) if self.gap.is_empty() && line.continues(&self.last) => {
                Verdict::Inside
            }
            (_, Phase::Preface) => self.judge_in_preface(line),
            (_, Phase::Body) => self.judge_in_body(line),
            (_, Phase::Closed) => self.judge_after_body(line),
            (_, Phase::Fragment) => self.judge_in_fragment(line),
        }
    }

    fn judge_in_preface(&self, line: &Line) -> Verdict {
        match line.class {
            _ if self.gap.other > TYPOS && !self.has_header && self.depth == 0 => Verdict::Outside,
            Class::Declaration | Class::Impl | Class::Label | Class::Instruction => Verdict::Inside,
            // A struct's members look like anything. Its brace brings in those that lack their `;`.
            Class::Close if self.depth > 0 => Verdict::Inside,
            Class::Other if self.depth > 0 && self.gap.is_empty() && line.content.ends_with(b";") => Verdict::Inside,
            Class::Other => Verdict::Undecided,
            _ if self.gap.could_be_typos() => Verdict::Inside,
            _ => Verdict::Undecided,
        }
    }

    #[inline]
    fn judge_in_body(&self, line: &Line) -> Verdict {
        let is_mistyped_brace = self.awaits_last_brace && line.content.len() <= 2;
        match line.class {
            Class::Label | Class::Instruction => Verdict::Inside,
            Class::Other if self.gap.is_empty() && (is_mistyped_brace || resembles_code(line.content)) => {
                Verdict::Inside
            }
            Class::Other | Class::Header => Verdict::Undecided,
            _ if self.gap.other == 0 => Verdict::Inside,
            Class::Impl | Class::Declaration if self.has_header && self.gap.other <= TYPOS => Verdict::Inside,
            Class::Impl => Verdict::Outside,
            // Back ends have comments and braces too.
            Class::Comment => Verdict::Undecided,
            _ if self.gap.could_be_typos() && self.gap.opened == 0 => Verdict::Inside,
            _ => Verdict::Undecided,
        }
    }

    fn judge_after_body(&self, line: &Line) -> Verdict {
        // After an extra brace, the code goes straight on.
        let goes_on = self.gap.is_empty() || self.gap.other == 0 && self.last.indentation > self.impl_indentation;
        let is_indented = line.indentation > self.impl_indentation;
        match line.class {
            _ if self.gap.other > TYPOS || line.content.starts_with(b"struct") => Verdict::Outside,
            Class::Declaration | Class::Impl if self.gap.other <= usize::from(self.has_header) => Verdict::Inside,
            // The `impl` is mistyped.
            Class::Label | Class::Declaration if self.has_header && self.last.class == Class::Declaration => {
                Verdict::Inside
            }
            Class::Label | Class::Instruction | Class::Open | Class::Else | Class::Close if goes_on => Verdict::Inside,
            Class::Label | Class::Instruction if is_indented && self.gap.blank + self.gap.unprefixed == 0 => {
                Verdict::Inside
            }
            Class::Elision if self.gap.other == 0 => Verdict::Inside,
            Class::Comment | Class::Plausible if goes_on => Verdict::Inside,
            Class::Comment | Class::Plausible | Class::Other => Verdict::Undecided,
            _ => Verdict::Outside,
        }
    }

    fn judge_in_fragment(&self, line: &Line) -> Verdict {
        let is_outdented = line.indentation < self.last.indentation;
        let is_caption = is_outdented && line.indentation == 0 && !line.opens()
            || line.content.ends_with(b":") && !line.content.iter().any(u8::is_ascii_digit);
        match line.class {
            _ if !self.gap.could_be_typos() => Verdict::Outside,
            Class::Other if self.gap.is_empty() && resembles_code(line.content) => Verdict::Inside,
            Class::Other | Class::Header if is_caption => Verdict::Outside,
            Class::Other | Class::Header => Verdict::Undecided,
            Class::Plausible | Class::Close if self.gap.blank > 0 && is_outdented => Verdict::Outside,
            Class::Comment if self.gap.other > 0 => Verdict::Undecided,
            Class::Close if self.gap.other > 0 && line.indentation == 0 => Verdict::Outside,
            Class::Impl | Class::Declaration if self.gap.other > 0 => Verdict::Outside,
            _ => Verdict::Inside,
        }
    }

    #[inline]
    fn accept(&mut self, line: Line<'a>) {
        let mistyped_openers = std::mem::take(&mut self.gap).opened;
        let is_code = matches!(line.class, Class::Label | Class::Instruction | Class::Open | Class::Else);
        self.depth += mistyped_openers;
        match (line.class, self.phase) {
            (Class::Impl, _) => self.enter_impl(&line),
            (Class::Close, _) => self.close(&line),
            (Class::Elision, _) => self.elided = true,
            (_, Phase::Preface) if is_code && self.depth == 0 => self.phase = Phase::Fragment,
            (_, Phase::Preface | Phase::Closed) if is_code => {
                (self.phase, self.depth) = (Phase::Body, self.depth.max(1))
            }
            _ => {}
        }
        self.depth += usize::from(line.opens() && !matches!(line.class, Class::Impl | Class::Else | Class::Comment));
        let is_one_step_in = (1..=4).contains(&line.indentation.saturating_sub(self.impl_indentation));
        let follows_brace = matches!(self.last.class, Class::Impl | Class::Open | Class::Else | Class::Close);
        self.awaits_last_brace = match line.class {
            Class::Declaration => self.awaits_last_brace,
            Class::Other | Class::Comment => self.awaits_last_brace && line.indentation <= self.impl_indentation,
            _ => line.is_bare_label() && !follows_brace && (self.depth == 1 || is_one_step_in),
        };
        self.last = line;
    }

    fn enter_impl(&mut self, line: &Line<'a>) {
        (self.phase, self.depth, self.impl_indentation) = (Phase::Body, 1, line.indentation);
        if self.first_impl.is_empty() {
            self.first_impl = line.content;
        }
    }

    /// Braces may be lost or elided, so one that stands under the `impl` ends it whatever their count.
    fn close(&mut self, line: &Line) {
        let ends_body = self.last.indentation > line.indentation || self.last.is_bare_label();
        let is_under_impl = line.indentation <= self.impl_indentation && ends_body;
        self.depth = if is_under_impl { 0 } else { self.depth.saturating_sub(1) };
        if self.phase == Phase::Body && self.depth == 0 {
            self.phase = Phase::Closed;
        }
    }
}
