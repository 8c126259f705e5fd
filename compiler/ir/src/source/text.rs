//! The lines of a shader, each with its syntax.

use std::ops::Range;

use nir_syntax::{
    Alu, DerefStep, Instruction, Kind, Operand, Operation, Parameters, Span, Statement, Subscript, Syntax,
};
use smallvec::{SmallVec, smallvec};

/// The text of a shader with its syntax.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) string: String,
    pub(crate) syntax: Syntax,
}

/// One line of a shader.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// From 0.
    pub index: u32,
    /// Without prefix and indentation. The statement's spans count from its start.
    pub content: &'a str,
    pub statement: &'a Statement,
    /// Where `content` starts in the shader's text.
    pub offset: usize,
}

impl Text {
    pub(crate) fn line_count(&self) -> u32 {
        self.syntax.lines.len() as u32
    }

    #[inline]
    pub(crate) fn statement(&self, index: u32) -> &Statement {
        self.syntax.statement(&self.syntax.lines[index as usize])
    }

    #[inline]
    pub(crate) fn line(&self, index: u32) -> Line<'_> {
        let line = &self.syntax.lines[index as usize];
        let (content, statement) = (line.content(&self.string), self.syntax.statement(line));
        Line { index, content, statement, offset: line.content_start as usize }
    }

    pub(crate) fn lines(&self, range: Range<u32>) -> impl DoubleEndedIterator<Item = Line<'_>> {
        range.map(|index| self.line(index))
    }

    /// The one that new lines get.
    pub(crate) fn line_break(&self) -> &'static str {
        let end = self.string.find(['\n', '\r']).unwrap_or(0);
        ["\r\n", "\r"].into_iter().find(|line_break| self.string[end..].starts_with(line_break)).unwrap_or("\n")
    }

    /// The first line of each shape, for questions that digits don't bear on.
    pub(crate) fn line_of_each_shape(&self) -> Vec<Line<'_>> {
        let (mut is_seen, mut firsts) = (vec![false; self.syntax.statements.len()], Vec::new());
        for (line, index) in self.syntax.lines.iter().zip(0..) {
            if !is_seen[line.shape as usize] {
                is_seen[line.shape as usize] = true;
                firsts.push(self.line(index));
            }
        }
        firsts
    }
}

impl<'a> Line<'a> {
    pub fn text(&self, span: Span) -> &'a str {
        &self.content[span]
    }

    /// Where `span` is in the shader's text.
    pub fn range(&self, span: Span) -> Range<usize> {
        self.offset + span.start as usize..self.offset + span.end as usize
    }

    /// Where the content is, without its comment unless that is all.
    pub fn code_range(&self) -> Range<usize> {
        let comment = self.statement.comment.map(|comment| comment.span.start as usize).filter(|&start| start > 0);
        self.offset..self.offset + self.content[..comment.unwrap_or(self.content.len())].trim_end().len()
    }

    pub(crate) fn comment(&self) -> Option<&'a str> {
        self.statement.comment.map(|comment| self.text(comment.text))
    }

    /// The ` (pass_flags: 0x1)` that `NIR_DEBUG=print_pass_flags` appends.
    pub(crate) fn pass_flags(&self) -> Option<&'a str> {
        let flags = &self.content[self.content.find(" (pass_flags: ")?..];
        Some(&flags[..=flags.find(')')?])
    }

    pub(crate) fn instruction(&self) -> Option<&'a Instruction> {
        if let Kind::Instruction(instruction) = &self.statement.kind { Some(instruction) } else { None }
    }

    /// The bare numbers that Mesa printed as indices before 22.3, and the rest of the line, whose comments name them.
    pub(crate) fn positional_indices(&self) -> Option<&'a str> {
        let Operation::Intrinsic { indices, .. } = &self.instruction()?.operation else { return None };
        let first = indices.first().filter(|index| index.key.range().is_empty())?;
        Some(&self.content[first.span.start as usize..])
    }

    /// Of a `decl_function`, each parameter's name. A result with no name has `return`.
    pub fn parameter_names(&self) -> Vec<Option<&'a str>> {
        let Kind::Function(nir_syntax::Function { parameters: Parameters::List(list), .. }) = &self.statement.kind
        else {
            return Vec::new();
        };
        list.iter().map(|parameter| parameter.name.map(|name| self.text(name))).collect()
    }

    /// Whether it has an array deref that is marked `(in bounds)`.
    pub fn is_in_bounds(&self) -> bool {
        let Some(Operation::Deref(deref)) = self.instruction().map(|it| &it.operation) else { return false };
        matches!(deref.step, DerefStep::Array { .. } | DerefStep::PointerAsArray { .. }) && !deref.indices.is_empty()
    }

    /// The operands, in the order of the instruction's sources. A literal array index, which is last, is not one.
    pub fn operands(&self) -> SmallVec<[&'a Operand; 4]> {
        let operation = match &self.statement.kind {
            Kind::If { condition } => return smallvec![condition],
            Kind::Instruction(instruction) => &instruction.operation,
            _ => return smallvec![],
        };
        match operation {
            Operation::Alu(Alu { sources, .. }) | Operation::Intrinsic { sources, .. } => sources.iter().collect(),
            Operation::Texture(texture) => texture.sources.iter().map(|source| &source.operand).collect(),
            Operation::Phi { sources } => sources.iter().map(|source| &source.operand).collect(),
            Operation::Call { indirect, arguments, .. } => {
                indirect.as_deref().into_iter().chain(arguments.iter().map(|argument| &argument.operand)).collect()
            }
            Operation::GotoIf { condition, .. } => smallvec![condition],
            Operation::Deref(deref) => match &deref.step {
                DerefStep::Variable { .. } => smallvec![],
                DerefStep::Array { parent, index: Subscript::Operand(index) }
                | DerefStep::PointerAsArray { parent, index: Subscript::Operand(index) } => smallvec![parent, index],
                DerefStep::Member { parent, .. }
                | DerefStep::Array { parent, .. }
                | DerefStep::Wildcard { parent }
                | DerefStep::PointerAsArray { parent, .. }
                | DerefStep::Cast { parent, .. } => smallvec![parent],
            },
            Operation::Constant { .. }
            | Operation::Undefined
            | Operation::Jump
            | Operation::Goto { .. }
            | Operation::ParallelCopy(_) => smallvec![],
        }
    }
}
