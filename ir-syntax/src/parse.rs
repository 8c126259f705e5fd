//! Gives each line of a shader its statement.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::lines::Lines;
use crate::shape::mask;
use crate::{Cache, Prefix, Statement};

/// A parsed shader.
#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// Every line, blank ones too.
    pub lines: Vec<Line>,
    /// One for each shape of line.
    pub statements: Vec<Arc<Statement>>,
}

impl Syntax {
    #[inline]
    pub fn statement(&self, line: &Line) -> &Statement {
        &self.statements[line.shape as usize]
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
    /// The line without its prefix, indentation and trailing white space. Empty for another program's output.
    #[inline]
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        &text[self.content_start as usize..self.content_end as usize]
    }
}

/// Text is masked in pieces of about this size, which stay in the processor's cache.
const PIECE: usize = 16 << 10;

/// Parses the text of one shader, which must be shorter than 4 GiB.
pub fn parse(text: &str, prefix: &Prefix, cache: &Cache) -> Syntax {
    let text = text.as_bytes();
    let line_count = memchr::memchr_iter(b'\n', text).count() + 1;
    let mut syntax = Syntax { lines: Vec::with_capacity(line_count), statements: Vec::new() };
    let mut indices = FxHashMap::<Box<[u8]>, u32>::default();
    let (mut piece, mut piece_start) = (Vec::new(), 0);
    for line in Lines::new(text, 0) {
        if line.end > piece_start + piece.len() {
            piece_start = line.start;
            mask(&text[piece_start..(line.end + PIECE).min(text.len())], &mut piece);
        }
        let content = prefix.content(text, line.clone(), line.start == 0).unwrap_or(line.end..line.end);
        let shape = &piece[content.start - piece_start..content.end - piece_start];
        let shape = indices.get(shape).copied().unwrap_or_else(|| {
            let index = syntax.statements.len() as u32;
            syntax.statements.push(cache.statement_of_shape(shape));
            indices.insert(shape.into(), index);
            index
        });
        let [start, content_start, content_end] = [line.start, content.start, content.end].map(|offset| offset as u32);
        syntax.lines.push(Line { start, content_start, content_end, shape });
    }
    syntax
}
