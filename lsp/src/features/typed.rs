//! What has been typed of the line before the cursor. The grammar can only call a half-typed line broken, so this takes
//! it apart by its `=`, parentheses and commas.

use nir_ir::{Block, Instr, Shape};

use crate::document::{Document, Function, Shader};

/// The cursor on a line of a shader, or on one of the few below, which is not yet part of it.
pub(super) struct Caret {
    pub(super) shader: Shader,
    /// The line of the shader. It may be past the last.
    pub(super) line: u32,
    /// The content of the line on either side.
    pub(super) before: String,
    pub(super) after: String,
}

/// An instruction, as far as it goes.
#[derive(Clone, Copy)]
pub(super) struct Typed<'a> {
    /// The size before the `=`, if there is one.
    pub(super) def: Option<Shape>,
    pub(super) form: Form,
    pub(super) opcode: &'a str,
    /// What follows the opcode. Empty while the cursor is still in that.
    pub(super) arguments: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// After `@` or `intrinsic`.
    Intrinsic,
    /// After a result type such as `(float32)`.
    Texture,
}

impl Caret {
    /// `None` away from shaders, and in a comment.
    pub(super) fn at(document: &Document, offset: usize) -> Option<Self> {
        const LINES_BELOW: usize = 3;
        const LONGEST_LINE: usize = 1 << 20;
        let text = document.text();
        let line_in_document = text.byte_to_line(offset);
        let index = document.entries().partition_point(|entry| entry.range.start <= offset).checked_sub(1)?;
        let last_line = text.byte_to_line(document.entries()[index].range.end.saturating_sub(1));
        let whole = text.line(line_in_document);
        if line_in_document > last_line + LINES_BELOW || whole.len_bytes() > LONGEST_LINE {
            return None;
        }
        let shader = document.shader(index)?;
        let (line, line_start) = ((line_in_document - shader.first_line) as u32, text.line_to_byte(line_in_document));
        let content_start = shader.source.line(line).map_or(line_start, |line| shader.start + line.offset).min(offset);
        let before = text.byte_slice(content_start..offset).to_string().trim_start().to_string();
        let after = whole.byte_slice(offset - line_start..).to_string().trim_end().to_string();
        let is_in_comment = before.contains("//") || before.rfind("/*") > before.rfind("*/");
        (!is_in_comment).then_some(Self { shader, line, before, after })
    }

    /// The function that the line is in, or would lengthen.
    pub(super) fn function(&self) -> Option<Function<'_>> {
        let source = &self.shader.source;
        let above = || (0..self.line).rev().find_map(|line| source.function_at(line));
        let within = source.function_at(self.line).and_then(|func| self.shader.function(func));
        within.or_else(|| self.shader.function(above()?).filter(|function| function.body.is_fragment()))
    }

    /// The block of the line, and the last instruction above the line in that block.
    pub(super) fn place(&self, function: Function) -> Option<(Block, Option<Instr>)> {
        let body = function.body;
        let own = self.shader.source.instr_at(self.line).and_then(|(_, instr)| body.block_of(instr));
        let is_above = |line: Option<u32>| line.is_some_and(|line| line < self.line);
        let starts_above = |&block: &Block| is_above(body[block].line.or_else(|| body[body.first_instr(block)?].line));
        let block = own.or_else(|| body.blocks().filter(starts_above).last())?;
        Some((block, body.instrs_backward(block).find(|&instr| is_above(body[instr].line))))
    }

    pub(super) fn typed(&self) -> Typed<'_> {
        let (def, code) = match self.before.split_once('=').filter(|(left, _)| !left.contains('(')) {
            Some((left, right)) => (Some(shape_in(left)), right.trim_start()),
            None => (None, self.before.as_str()),
        };
        let intrinsic = code.strip_prefix('@').or_else(|| code.strip_prefix("intrinsic "));
        let texture = code.strip_prefix('(').and_then(|code| Some(code.split_once(')')?.1));
        let (form, code) = match (intrinsic, texture) {
            (Some(rest), _) => (Form::Intrinsic, rest.trim_start()),
            (_, Some(rest)) => (Form::Texture, rest),
            _ => (Form::Plain, code),
        };
        let (opcode, arguments) = code.split_at(code.find(|character| !is_in_word(character)).unwrap_or(code.len()));
        Typed { def, form, opcode, arguments }
    }
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The `32x4` or `vec4 32` among the words of a def.
fn shape_in(def: &str) -> Shape {
    let number = |digits: &str| digits.parse().unwrap_or(0);
    let mut words = def.split_whitespace().filter(|word| !matches!(*word, "con" | "div"));
    let first = words.next().unwrap_or_default();
    match (first.strip_prefix("vec"), first.split_once('x')) {
        (Some(components), _) => Shape::new(words.next().map_or(0, number), number(components)),
        (_, Some((bits, components))) => Shape::new(number(bits), number(components)),
        _ => Shape::new(number(first), u8::from(number(first) != 0)),
    }
}

/// The items between the commas that no parenthesis hides. The cursor is in the last, which always exists.
pub(super) fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(matches!(character, '(' | '{')) - i32::from(matches!(character, ')' | '}'));
        character == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim_start).collect()
}

/// The inside of each outermost pair of parentheses, if the cursor is in the last.
pub(super) fn open_lists(arguments: &str) -> Option<Vec<&str>> {
    let (mut lists, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, character) in arguments.char_indices() {
        match (character, depth) {
            ('(', 0) => start = position + 1,
            (')', 1) => lists.push(&arguments[start..position]),
            _ => {}
        }
        depth += i32::from(character == '(') - i32::from(character == ')');
    }
    lists.push(&arguments[start..]);
    (depth > 0).then_some(lists)
}
