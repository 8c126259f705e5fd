//! Signatures whose bodies are still to come.
#![allow(unused)]

use crate::Statement;
use std::{ops::Range, sync::Arc};

/// Where one shader stands in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    /// Whole lines, with the last one's line break.
    pub range: Range<usize>,
    /// The number of the first line, from 0.
    pub first_line: usize,
    /// The content of the line above, unless that is blank or part of another shader.
    pub title: Option<Range<usize>>,
    pub prefix: Prefix,
    /// Has `...` in it.
    pub elided: bool,
    /// Stops inside an `impl`, and not because a `}` was lost.
    pub cut_off: bool,
}

/// What stands before each line of a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Prefix {}

/// The shaders of `text`, in order. Scanning `&text[shader.range.start..]` finds the same ones from there on.
pub fn find_shaders(text: &str) -> impl Iterator<Item = Shader> {
    std::iter::empty()
}

/// Statements by shape; share one among threads, shaders and edits.
#[derive(Default)]
pub struct Cache {}

impl Cache {
    /// The statement of one line's content.
    pub fn statement(&self, content: &str) -> Arc<Statement> {
        todo!()
    }
}

/// One line. Offsets count from the start of the shader's text; the statement's spans from `content_start`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub start: u32,
    pub content_start: u32,
    pub content_end: u32,
    /// An index into [`Syntax::statements`].
    pub shape: u32,
}

impl Line {
    /// The line without its prefix, indentation and trailing white space.
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        &text[self.content_start as usize..self.content_end as usize]
    }
}

/// A parsed shader.
#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// Every line, blank ones too.
    pub lines: Vec<Line>,
    /// One for each shape of line.
    pub statements: Vec<Arc<Statement>>,
}

impl Syntax {
    pub fn statement(&self, line: &Line) -> &Statement {
        &self.statements[line.shape as usize]
    }
}

/// Parses the text of one shader.
pub fn parse(text: &str, prefix: &Prefix, cache: &Cache) -> Syntax {
    todo!()
}

/// All that decides the white space of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// The braces around the line: 1 directly in an `impl`.
    pub depth: usize,
    /// The digits of the function's count of values.
    pub number_width: usize,
    /// The function prints `con` and `div`.
    pub divergence: bool,
    /// The block has a def, so that instructions without one are padded.
    pub padded: bool,
    /// The `ssa_5` syntax: tabs, and no columns.
    pub old_syntax: bool,
}

impl Layout {
    /// The layout of each line of a shader.
    pub fn of_lines(text: &str, syntax: &Syntax) -> Vec<Layout> {
        todo!()
    }

    /// Appends a line's indentation and content, with no prefix and no line break.
    pub fn write(&self, content: &str, statement: &Statement, output: &mut String) {
        todo!()
    }
}

/// Why a text was not formatted.
#[derive(Clone, Debug, PartialEq)]
pub struct BrokenLine {
    /// From 0.
    pub line: usize,
    pub message: String,
}

/// `text` with all of its shaders in Mesa's layout.
pub fn format(text: &str, cache: &Cache) -> Result<String, BrokenLine> {
    todo!()
}
