//! Gives each line of a shader its statement.

use std::ops::Range;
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
    /// Those that the lines have. Lines of one shape mostly share one.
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

/// Parses the text of one shader, which must be shorter than 4 GiB.
pub fn parse(text: &str, prefix: &Prefix, cache: &Cache) -> Syntax {
    let line_count = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    let mut syntax = Syntax { lines: Vec::with_capacity(line_count), statements: Vec::new() };
    syntax.append(text.as_bytes(), 0, prefix, cache);
    syntax
}

impl Syntax {
    /// What [`parse`] gives for `text`, if this is the syntax of `earlier` under the same prefix. Only the lines between
    /// the first and the last difference are looked at.
    pub fn edited(&self, earlier: &str, text: &str, prefix: &Prefix, cache: &Cache) -> Syntax {
        const STEP: usize = 256;
        let (old, new) = (earlier.as_bytes(), text.as_bytes());
        let head = STEP * old.chunks_exact(STEP).zip(new.chunks_exact(STEP)).take_while(|(a, b)| a == b).count();
        let backward = old[head..].rchunks_exact(STEP).zip(new[head..].rchunks_exact(STEP));
        let tail = STEP * backward.take_while(|(a, b)| a == b).count();
        let mut syntax = self.clone();
        syntax.parse_again(new, head..old.len() - tail, new.len() - head - tail, prefix, cache);
        syntax
    }

    /// Puts `replacement` in place of `range` in `text`, of which this is the syntax under `prefix`, and stays that.
    pub fn edit(&mut self, text: &mut String, range: Range<usize>, replacement: &str, prefix: &Prefix, cache: &Cache) {
        text.replace_range(range.clone(), replacement);
        self.parse_again(text.as_bytes(), range, replacement.len(), prefix, cache);
    }

    /// Catches up with `text`, which has so many `inserted` bytes in place of the `replaced` ones.
    fn parse_again(&mut self, text: &[u8], replaced: Range<usize>, inserted: usize, prefix: &Prefix, cache: &Cache) {
        // A line stays only if the bytes on both sides of it do, since a CR and an LF can join.
        let first = self.lines.partition_point(|line| (line.start as usize) < replaced.start).saturating_sub(1);
        let end = self.lines.partition_point(|line| line.start as usize <= replaced.end);
        let growth = inserted.wrapping_sub(replaced.len()) as u32;
        for line in &mut self.lines[end..] {
            for offset in [&mut line.start, &mut line.content_start, &mut line.content_end] {
                *offset = offset.wrapping_add(growth);
            }
        }
        let start = self.lines.get(first).map_or(0, |line| line.start as usize);
        let stop = self.lines.get(end).map_or(text.len(), |line| line.start as usize);
        let mut changed = Syntax { lines: Vec::new(), statements: std::mem::take(&mut self.statements) };
        changed.append(&text[..stop], start, prefix, cache);
        self.lines.splice(first..end, changed.lines);
        self.keep_used(&changed.statements);
    }

    /// Takes those of `statements` that the lines have, each once and in the order of their first lines.
    fn keep_used(&mut self, statements: &[Arc<Statement>]) {
        let (mut by_shape, mut by_address) = (vec![None; statements.len()], FxHashMap::default());
        for line in &mut self.lines {
            line.shape = *by_shape[line.shape as usize].get_or_insert_with(|| {
                let statement = &statements[line.shape as usize];
                *by_address.entry(Arc::as_ptr(statement)).or_insert_with(|| {
                    self.statements.push(statement.clone());
                    self.statements.len() as u32 - 1
                })
            });
        }
    }

    /// Adds the lines of `text` from `start` on.
    fn append(&mut self, text: &[u8], start: usize, prefix: &Prefix, cache: &Cache) {
        // Text is masked in pieces of about this size, which stay in the processor's cache.
        const PIECE: usize = 16 << 10;
        let mut indices = FxHashMap::<Box<[u8]>, u32>::default();
        let (mut piece, mut piece_start) = (Vec::new(), start);
        for line in Lines::new(text, start) {
            if line.end > piece_start + piece.len() {
                piece_start = line.start;
                mask(&text[piece_start..(line.end + PIECE).min(text.len())], &mut piece);
            }
            let content = prefix.content(text, line.clone(), line.start == 0).unwrap_or(line.end..line.end);
            let shape = &piece[content.start - piece_start..content.end - piece_start];
            let shape = indices.get(shape).copied().unwrap_or_else(|| {
                let index = self.statements.len() as u32;
                self.statements.push(cache.statement_of_shape(shape));
                indices.insert(shape.into(), index);
                index
            });
            let [start, content_start, content_end] =
                [line.start, content.start, content.end].map(|offset| offset as u32);
            self.lines.push(Line { start, content_start, content_end, shape });
        }
    }
}

#[test]
fn the_syntax_after_an_edit_is_that_of_a_whole_parse() {
    const TYPED: [&str; 9] = ["", "", "\n", "\r", "\r\n", "7", "(", "32 %1 = mov %0\n", "@barrier\r"];
    let (prefix, cache, mut random) = (Prefix::default(), Cache::default(), fastrand::Rng::with_seed(0));
    let mut text: String = (0..1500).map(|_| random.choice(TYPED).unwrap()).collect();
    let mut syntax = parse(&text, &prefix, &cache);
    for step in 0..3000 {
        let (earlier, start) = (text.clone(), random.usize(..=text.len()));
        let (range, typed) = (start..text.len().min(start + random.usize(..8)), random.choice(TYPED).unwrap());
        let before = syntax.clone();
        syntax.edit(&mut text, range, typed, &prefix, &cache);
        let whole = parse(&text, &prefix, &cache);
        for edited in [&syntax, &before.edited(&earlier, &text, &prefix, &cache)] {
            assert_eq!(edited.lines, whole.lines, "step {step}");
            assert!(edited.statements.iter().map(Arc::as_ptr).eq(whole.statements.iter().map(Arc::as_ptr)));
        }
    }
}
