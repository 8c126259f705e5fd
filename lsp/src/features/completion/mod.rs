//! What can stand at the cursor, in either syntax. This file decides what kind of thing that is; the others list them.
//!
//! ```text
//! 32 %7 = fa▏                      `fadd`, with a tab stop for each source
//! 32 %7 = fadd %6, ▏               the values that dominate this line, 32-bit scalars first
//! 32 %7 = @load_ubo (%0, %1) (▏    `access=`, `align_mul=`, ...
//! ```

mod header;
mod indices;
mod names;
mod opcodes;
#[cfg(test)]
mod tests;
pub(super) mod values;

use std::ops::Range;

use nir_ir::{Body, Shape};
use nir_syntax::{Instruction, Operation};

use self::values::Wanted;
use super::typed::{Caret, Form, Typed, is_in_word, items, open_lists};
use crate::document::{Document, Function};

#[derive(Debug)]
pub(crate) struct Completions {
    /// The word that an item replaces.
    pub(crate) range: Range<usize>,
    /// Best first.
    pub(crate) items: Vec<Item>,
    /// Typing on may bring up items that are not here.
    pub(crate) is_incomplete: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) label: String,
    pub(crate) kind: ItemKind,
    pub(crate) detail: String,
    /// One line of Markdown.
    pub(crate) description: Option<&'static str>,
    /// What to insert, if that is not the label.
    pub(crate) text: Option<String>,
    /// The same with tab stops, for an editor that has them.
    pub(crate) snippet: Option<String>,
    /// False for a value whose size or class doesn't suit the operand as it is.
    pub(crate) fits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Opcode,
    Keyword,
    Index,
    Word,
    Value,
    Constant,
    Block,
    Variable,
    Function,
}

impl Item {
    fn new(kind: ItemKind, label: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            kind,
            detail: detail.into(),
            description: None,
            text: None,
            snippet: None,
            fits: true,
        }
    }
}

/// What the lists are made from.
struct Context<'a> {
    document: &'a Document,
    offset: usize,
    caret: &'a Caret,
    typed: Typed<'a>,
    function: Function<'a>,
    body: &'a Body,
}

pub(crate) fn complete(document: &Document, offset: usize) -> Option<Completions> {
    if let Some(found) = header::complete(document, offset) {
        return Some(found);
    }
    let caret = Caret::at(document, offset)?;
    let function = caret.function()?;
    let context = Context { document, offset, caret: &caret, typed: caret.typed(), function, body: function.body };
    context.complete().filter(|found| !found.items.is_empty())
}

/// Whether a space that was just typed should open the list: after a def's size, its `=`, or a header's key.
pub(crate) fn opens_after_space(document: &Document, offset: usize) -> bool {
    let is_in_def =
        |caret: Caret| is_after_size(&caret.before) || caret.before.ends_with("= ") && caret.typed().opcode.is_empty();
    header::complete(document, offset).is_some() || Caret::at(document, offset).is_some_and(is_in_def)
}

/// Whether a line is so far a def's size, and at most the start of its name.
fn is_after_size(before: &str) -> bool {
    let Some((size, _)) = before.rsplit_once(' ') else { return false };
    let is_size = |word: &str| word.trim_start_matches("vec").starts_with(|first: char| first.is_ascii_digit());
    let words = size.split_whitespace().filter(|word| !matches!(*word, "con" | "div"));
    let expected = if size.contains("vec") { 2 } else { 1 };
    words.clone().count() == expected && words.into_iter().all(is_size)
}

impl Context<'_> {
    fn complete(&self) -> Option<Completions> {
        let Typed { def, form, opcode, arguments } = self.typed;
        let sources = items(arguments);
        match (form, opcode) {
            (Form::Plain, _) if def.is_none() && is_after_size(&self.caret.before) => Some(self.fresh_def()),
            (Form::Plain, _) if opcode.starts_with(|first: char| first.is_ascii_digit()) => None,
            _ if arguments.is_empty() => Some(self.opcodes()),
            (Form::Intrinsic, _) => self.in_intrinsic(),
            (Form::Texture, _) => self.in_texture(sources.last()?),
            (_, "phi") => self.in_phi(&sources),
            (_, "if") => self.operand(arguments, Wanted::sized(Shape::BOOL)),
            (_, "goto") => self.in_goto(),
            (_, "call") => self.in_call(),
            (_, "deref_var") => self.variables(arguments.split_once('&')?.1),
            (_, "deref_struct" | "deref_array" | "deref_ptr_as_array" | "deref_cast") => self.in_deref(),
            (_, "load_const" | "undefined") => None,
            _ if def.is_some() => self.in_alu(),
            _ => None,
        }
    }

    fn in_alu(&self) -> Option<Completions> {
        // Flags such as `!` and `.sat` stand before the first space.
        let sources = items(self.typed.arguments.split_once(' ')?.1);
        let wanted = match self.document.tables().alu(self.typed.opcode) {
            Some(op) => self.wanted_by_alu(op, &sources)?,
            None => Wanted::default(),
        };
        let source = sources.last()?.trim_start_matches('-').trim_start_matches("abs(");
        self.swizzles(source, wanted.shape.components).or_else(|| self.operand(source, wanted))
    }

    fn in_intrinsic(&self) -> Option<Completions> {
        let (intrinsic, lists) =
            (self.document.tables().intrinsic(self.typed.opcode), open_lists(self.typed.arguments)?);
        let has_no_sources = intrinsic.is_some_and(|intrinsic| intrinsic.signature().sources.is_empty());
        let written = items(lists.last()?);
        if lists.len() > 1 || has_no_sources && !self.prints_empty_lists() {
            return self.indices(intrinsic?, &written, lists[0]);
        }
        let wanted = match intrinsic {
            Some(intrinsic) => self.wanted_by_intrinsic(intrinsic, &written)?,
            None => Wanted::default(),
        };
        self.operand(written.last()?, wanted)
    }

    fn in_texture(&self, source: &str) -> Option<Completions> {
        match source.rsplit_once(" (") {
            Some((_, label)) if label.chars().all(is_in_word) => Some(self.texture_labels()),
            _ => self.operand(source.trim_start_matches("(pre-dispatchable)"), Wanted::default()),
        }
    }

    fn in_phi(&self, sources: &[&str]) -> Option<Completions> {
        let (source, earlier) = sources.split_last()?;
        match source.split_once(':') {
            Some((predecessor, value)) => self.phi_values(predecessor, value.trim_start()),
            None => self.predecessors(earlier),
        }
    }

    /// `goto b3 if %7 else b4`
    fn in_goto(&self) -> Option<Completions> {
        let words: Vec<&str> = self.typed.arguments.trim_start().split(' ').collect();
        match words[..] {
            [_] | [.., "else", _] => Some(self.jump_targets()),
            [_, "if", condition] => self.operand(condition, Wanted::sized(Shape::BOOL)),
            _ => None,
        }
    }

    fn in_call(&self) -> Option<Completions> {
        let arguments = self.typed.arguments.trim_start();
        let Some((name, arguments)) = arguments.split_once(' ') else { return Some(self.functions(arguments)) };
        let (callee, written) = (self.caret.shader.ir().functions.values().find(|f| f.name == name), items(arguments));
        let shape = match callee.and_then(|callee| callee.params.as_ref()) {
            Some(parameters) => *parameters.get(written.len() - 1)?,
            None => Shape::UNKNOWN,
        };
        self.operand(written.last()?.rsplit(' ').next()?, Wanted::sized(shape))
    }

    /// `&%4->color`, `&(*%4)[%7]` or `(Data *)%3`
    fn in_deref(&self) -> Option<Completions> {
        let arguments = self.typed.arguments;
        if let Some((parent, member)) = arguments.split_once("->") {
            return self.members(parent.trim_start_matches([' ', '&']), member);
        }
        let (lead, operand) = arguments.split_at(arguments.rfind(['&', '*', ')', '['])? + 1);
        let wanted = match self.typed.opcode {
            "deref_cast" if lead.ends_with("*)") => Wanted::default(),
            "deref_struct" if lead.ends_with('&') => Wanted::deref(),
            _ if lead.ends_with("&(*") => Wanted::deref(),
            _ if lead.ends_with(")[") => Wanted::sized(Shape::scalar(self.typed.def?.bits)),
            _ => return None,
        };
        self.operand(operand, wanted)
    }

    /// Whether intrinsics have both lists even if empty, as up to Mesa 23.3.
    fn prints_empty_lists(&self) -> bool {
        let has_empty_list = |kind: &nir_syntax::Kind| match kind {
            nir_syntax::Kind::Instruction(Instruction {
                operation: Operation::Intrinsic { sources, indices, lists },
                ..
            }) => *lists == 2 && (sources.is_empty() || indices.is_empty()),
            _ => false,
        };
        let statements = &self.caret.shader.source.syntax().statements;
        self.body.is_old_syntax() || statements.iter().any(|statement| has_empty_list(&statement.kind))
    }

    /// The run of such characters that ends at the cursor.
    fn word(&self, is_part: impl Fn(char) -> bool) -> &str {
        &self.caret.before[self.caret.before.trim_end_matches(is_part).len()..]
    }

    /// The line after the word that the cursor is in.
    fn rest_of_line(&self) -> &str {
        self.caret.after.trim_start_matches(is_in_word)
    }

    /// `items` in place of `typed`, which ends at the cursor, and of the rest of the word there.
    fn offer(&self, typed: &str, items: impl IntoIterator<Item = Item>) -> Completions {
        let range = self.offset - typed.len()..self.offset + self.caret.after.len() - self.rest_of_line().len();
        Completions { range, items: items.into_iter().collect(), is_incomplete: false }
    }
}

/// The snippet for `template`, in which each tab stop is a placeholder between `«` and `»`.
fn snippet(template: &str) -> String {
    let (mut snippet, mut stops) = (String::new(), 0);
    for character in template.chars() {
        match character {
            '«' => {
                stops += 1;
                snippet += &format!("${{{stops}:");
            }
            '»' if snippet.ends_with(':') => snippet.replace_range(snippet.len() - 1.., "}"),
            '»' => snippet.push('}'),
            '$' | '}' | '\\' => snippet.extend(['\\', character]),
            _ => snippet.push(character),
        }
    }
    snippet
}

/// A template with a tab stop for each source.
fn stops<'a>(sources: impl Iterator<Item = &'a str>) -> String {
    sources.map(|source| format!("«{source}»")).collect::<Vec<_>>().join(", ")
}
