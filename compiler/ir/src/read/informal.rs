//! Lines that Mesa never prints, but that people write or paste.
//!
//! A fragment may have them, and what they leave open is unknown. In a complete function each is an error with a fix.

use nir_syntax::{Broken, Cause, Def, Entity, Instruction, Kind, Salvage};

use super::Reader;
use super::body::BodyReader;
use crate::source::{Item, Line, SHAPES, Text};
use crate::{Code, Diagnostic, Fix};

impl Reader<'_> {
    /// Whether the line is broken in a way that is no error here.
    pub(super) fn accepts(&self, line: Line) -> bool {
        !self.is_strict && line.statement.kind.cause().is_some_and(Cause::is_informal)
    }

    pub(super) fn report_if_broken(&mut self, line: Line) {
        self.report_broken(line, None);
    }

    /// `fix` is one that takes more than the line to work out.
    pub(super) fn report_broken(&mut self, line: Line, fix: Option<Fix>) {
        let Kind::Broken(broken) = &line.statement.kind else { return };
        let (range, message) = (line.range(broken.error.span), broken.error.message(line.content));
        let finding = match line.statement.kind.cause() {
            Some(Cause::TooLong) => Diagnostic::new(Code::Limit, range, message),
            _ if !self.accepts(line) => Diagnostic {
                fix: fix.or_else(|| comment_out(line, broken)),
                ..Diagnostic::new(Code::Syntax, range, message)
            },
            Some(Cause::Ellipsis) => return,
            Some(Cause::Prose) => Diagnostic::new(Code::Informal, range, "this is not NIR, so it counts as `...`"),
            _ => Diagnostic { fix, ..Diagnostic::new(Code::Informal, range, format!("{message}; {IS_UNKNOWN}")) },
        };
        self.findings.push(finding);
    }

    pub(super) fn report_note(&mut self, line: Line) {
        let Some(note) = line.statement.note(line.content).filter(|_| self.is_strict) else { return };
        let (title, text) = match line.text(note.text) {
            "" => ("Remove it", String::new()),
            text => ("Make it a comment", format!("// {text}")),
        };
        let range = line.range(note.span);
        let fix = Fix { title: title.into(), range: range.clone(), text };
        let error = Diagnostic::new(Code::Syntax, range, "only a `//` comment can follow a statement");
        self.findings.push(Diagnostic { fix: Some(fix), ..error });
    }
}

pub(super) const IS_UNKNOWN: &str = "the line is taken to do anything";

/// Makes a comment of an informal line, or of what interrupts a brace or a label.
fn comment_out(line: Line, broken: &Broken) -> Option<Fix> {
    let cause = line.statement.kind.cause().filter(|cause| cause.is_informal())?;
    let start = broken.error.span.start as usize;
    match broken.salvage {
        Salvage::Nothing | Salvage::Instruction(_) => Some(comment_line(line)),
        _ if cause == Cause::Interrupted
            && SHAPES.statement(line.content[..start].trim_end()).kind.cause().is_none() =>
        {
            let range = line.offset + start..line.offset + start;
            Some(Fix { title: "Make the rest a comment".into(), range, text: " // ".into() })
        }
        _ => None,
    }
}

pub(super) fn comment_line(line: Line) -> Fix {
    Fix { title: "Make the line a comment".into(), range: line.offset..line.offset, text: "// ".into() }
}

impl<'a> BodyReader<'a, '_> {
    /// Reads the lines of a body in a shader that may have informal ones.
    #[inline(never)]
    pub(super) fn read_informal_lines(&mut self) {
        let (text, mut index) = (self.reader.text, self.map.lines.start);
        while index < self.map.lines.end {
            let line = text.line(index);
            let wrapped = text.syntax.rejoin(&text.string, index as usize, &SHAPES);
            match wrapped.filter(|&(count, _)| index + count as u32 <= self.map.lines.end) {
                Some((count, joined)) => {
                    index += count as u32;
                    self.read_wrapped(line, index, joined);
                }
                None => {
                    self.read_line(line);
                    self.reader.report_note(line);
                    self.settle_size(line);
                    index += 1;
                }
            }
            let is_unread = self.reader.accepts(line) || index > line.index + 1;
            if is_unread && line.statement.mentions.iter().any(|mention| mention.entity == Entity::Register) {
                // A pass would rename the register on every other line.
                self.note_ambiguity(line, || "this line has a register, but could not be read".into());
            }
        }
    }

    /// Reads an instruction that goes on until the line before `end`. Its parts are not on one line, so it is opaque.
    fn read_wrapped(&mut self, first: Line<'a>, end: u32, joined: String) {
        let text = self.reader.text;
        let instr = self.read_broken_instruction(first, def_of(first), true);
        for line in text.lines(first.index + 1..end) {
            self.claim(line, Item::Continuation);
            for mention in line.statement.mentions.iter().filter(|mention| mention.entity == Entity::Value) {
                let value = self.use_name(line, mention.span);
                self.body.edit_srcs(instr, |srcs| srcs.push(value.into()));
            }
        }
        let last = text.line(end - 1);
        let range = first.offset..last.offset + last.content.len();
        let fix = Fix { title: "Join the lines".into(), range, text: joined };
        let finding = match self.reader.is_strict {
            true => Diagnostic::new(Code::Syntax, first.code_range(), "an instruction must be on one line"),
            false => Diagnostic::new(Code::Informal, first.code_range(), format!("this is wrapped, so {IS_UNKNOWN}")),
        };
        self.report(Diagnostic { fix: Some(fix), ..finding });
    }

    /// Records the first reason why no pass can change this function.
    pub(super) fn note_ambiguity(&mut self, line: Line, reason: impl FnOnce() -> String) {
        self.body.ambiguity.get_or_insert_with(|| (line.index, reason().into()));
    }
}

fn def_of<'a>(line: Line<'a>) -> Option<&'a Def> {
    match &line.statement.kind {
        Kind::Instruction(Instruction { def, .. })
        | Kind::Broken(Broken { salvage: Salvage::Instruction(def), .. }) => def.as_ref(),
        _ => None,
    }
}

/// Whether some line is broken, has a note or lacks a size. No dump has one, so it is spared the search for them.
pub(super) fn has_informal_lines(of_each_shape: &[Line]) -> bool {
    of_each_shape.iter().any(|&line| {
        line.statement.kind.cause().is_some()
            || line.statement.note(line.content).is_some()
            || def_of(line).is_some_and(|def| def.size.is_none() && !def.value.is_register)
    })
}

/// Whether the line's prefix is a message such as `Unhandled intrinsic:`, which a driver prints for any shader.
pub(super) fn is_in_message(text: &Text, line: Line) -> bool {
    let margin = &text.string[text.syntax.lines[line.index as usize].start as usize..line.offset];
    let phrase = margin.trim_end().strip_suffix(':').and_then(|before| before.rsplit(':').next());
    phrase.is_some_and(|phrase| phrase.split(' ').filter(|word| word.contains(char::is_lowercase)).count() > 1)
}
