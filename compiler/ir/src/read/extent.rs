//! Where a function's body ends, and whether all of it is there.

use std::ops::Range;

use nir_syntax::{Cause, Edges, Instruction, Kind, Operation, Salvage};

use crate::source::{Line, Text};
use crate::{Code, Diagnostic, Modes};

/// How deep ifs and loops may nest.
pub const MAX_NESTING: usize = 1024;

pub(super) struct Extent {
    pub(super) lines: Range<u32>,
    pub(super) has_impl: bool,
    /// Some line is `...`, or has it inside.
    pub(super) has_elision: bool,
    pub(super) has_goto: bool,
    /// The `impl`'s brace is closed by the last line, and by no earlier one.
    pub(super) is_balanced: bool,
    /// It is never closed.
    pub(super) is_unclosed: bool,
    /// The first line that nests deeper than [`MAX_NESTING`].
    pub(super) too_deep: Option<u32>,
    /// With no `impl`, the line of the end block's label, if the code runs from `b0` to that.
    pub(super) bare_end: Option<u32>,
}

#[derive(PartialEq)]
enum Part {
    Impl,
    Code,
    /// It ends a body.
    Outside,
    /// It may stand on either side.
    Neutral,
}

fn part(kind: &Kind) -> Part {
    match kind {
        Kind::Impl { .. } => Part::Impl,
        Kind::Function(_) | Kind::Struct { .. } => Part::Outside,
        Kind::Blank
        | Kind::Annotation
        | Kind::Header { .. }
        | Kind::Member { .. }
        | Kind::Variable(_)
        | Kind::Elision => Part::Neutral,
        Kind::Broken(broken) => match broken.salvage {
            Salvage::Impl(_) => Part::Impl,
            Salvage::Nothing | Salvage::Declaration(_) => Part::Neutral,
            _ => Part::Code,
        },
        _ => Part::Code,
    }
}

/// Whether `line` is an `impl`, or the first of some code that has none.
pub(super) fn starts_body(text: &Text, line: Line) -> bool {
    match &line.statement.kind {
        // A header line with a typing error can look like a broken instruction.
        Kind::Broken(broken) if !matches!(broken.salvage, Salvage::Impl(_)) => {
            let mut next = (line.index + 1..text.line_count()).map(|index| &text.statement(index).kind).take(8);
            let next = next.find(|kind| part(kind) != Part::Neutral);
            part(&line.statement.kind) == Part::Code && next.is_none_or(|kind| part(kind) == Part::Code)
        }
        Kind::Variable(_) => starts_bare_locals(text, line),
        kind => matches!(part(kind), Part::Impl | Part::Code),
    }
}

/// Whether `line` is the first of the temporaries that stand directly above a whole body with no `impl`.
fn starts_bare_locals(text: &Text, line: Line) -> bool {
    let is_temporary = |line: &Line| match &line.statement.kind {
        Kind::Variable(variable) => variable.qualifiers.iter().all(|&word| {
            let modes = Modes::new(line.text(word));
            modes.known().is_none() || modes == Modes::FUNCTION_TEMP
        }),
        _ => false,
    };
    if line.index > 0 && is_temporary(&text.line(line.index - 1)) {
        return false;
    }
    let code = text.lines(line.index..text.line_count()).find(|line| !is_temporary(line));
    code.is_some_and(|code| matches!(code.statement.kind, Kind::Block { .. } | Kind::Register { .. }))
        && Extent::of(text, line.index).bare_end.is_some()
}

fn find_bare_end(text: &Text, lines: Range<u32>) -> Option<u32> {
    let is_code = |line: &Line| {
        !matches!(line.statement.kind, Kind::Blank | Kind::Variable(_) | Kind::Register { .. } | Kind::Preamble { .. })
    };
    let mut code = text.lines(lines).filter(is_code);
    let first = code.next()?;
    let starts_at_entry =
        matches!(first.statement.kind, Kind::Block { name, .. } if name.number(first.content) == Some(0));
    // The `impl`'s last brace may have been pasted too.
    let mut last = code.next_back()?;
    if last.statement.kind == Kind::Close {
        last = code.next_back()?;
    }
    let is_bare = matches!(&last.statement.kind, Kind::Block { edges, .. } if *edges == Edges::default());
    let follows_brace =
        code.next_back().is_some_and(|line| line.statement.kind.opens() || line.statement.kind.closes());
    (starts_at_entry && is_bare && !follows_brace).then_some(last.index)
}

impl Extent {
    pub(super) fn of(text: &Text, first: u32) -> Self {
        let has_impl = part(&text.statement(first).kind) == Part::Impl;
        let (mut has_elision, mut has_goto, mut closed_early, mut too_deep) = (false, false, false, None);
        let (mut depth, mut end) = (usize::from(has_impl), first + 1);
        for index in first + u32::from(has_impl)..text.line_count() {
            let kind = &text.statement(index).kind;
            if let Kind::Instruction(Instruction { operation, .. }) = kind {
                has_goto |= matches!(operation, Operation::Goto { .. } | Operation::GotoIf { .. });
                (closed_early, end) = (closed_early || depth == 0, index + 1);
                continue;
            }
            match part(kind) {
                Part::Impl | Part::Outside => break,
                // What follows is the end of some other function.
                Part::Neutral if has_impl && depth == 0 && !has_elision && matches!(kind, Kind::Elision) => break,
                Part::Neutral if has_impl && depth == 0 => continue,
                Part::Neutral => has_elision |= matches!(kind, Kind::Elision),
                Part::Code => {
                    closed_early |= depth == 0;
                    depth = depth.saturating_sub(kind.closes().into()) + usize::from(kind.opens());
                    too_deep = too_deep.or((depth > MAX_NESTING + 1).then_some(index));
                }
            }
            has_elision |= kind.cause() == Some(Cause::Ellipsis);
            end = index + 1;
        }
        let (is_balanced, is_unclosed) = (has_impl && depth == 0 && !closed_early, depth > 0 && !closed_early);
        let bare_end = if has_impl || has_elision { None } else { find_bare_end(text, first..end) };
        Self { lines: first..end, has_impl, has_elision, has_goto, is_balanced, is_unclosed, too_deep, bare_end }
    }

    /// The brace to blame in an unbalanced `impl`. Counting alone would blame the last, so indentation decides.
    pub(super) fn unmatched_brace(&self, text: &Text) -> Diagnostic {
        let indentation = |line: Line| line.offset - text.syntax.lines[line.index as usize].start as usize;
        let unclosed = |line: Line| Diagnostic::new(Code::Syntax, line.code_range(), "this `{` is never closed");
        let stray = |line: Line| Diagnostic::new(Code::Syntax, line.code_range(), "this `}` has no `{` to close");
        let mut open: Vec<Line> = Vec::new();
        let mut last_closer = text.line(self.lines.end - 1);
        for line in text.lines(self.lines.clone()) {
            let kind = &line.statement.kind;
            match open.last() {
                None if line.index > self.lines.start && part(kind) == Part::Code => break,
                Some(&opener) if kind.closes() => {
                    if self.is_unclosed && indentation(line) < indentation(opener) {
                        return unclosed(opener);
                    }
                    if !self.is_unclosed && indentation(line) > indentation(opener) {
                        return stray(line);
                    }
                    open.pop();
                    last_closer = line;
                }
                _ => {}
            }
            if kind.opens() {
                open.push(line);
            }
        }
        open.pop().map_or_else(|| stray(last_closer), unclosed)
    }
}
