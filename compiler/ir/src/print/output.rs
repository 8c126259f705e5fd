//! Laying out printed lines among the source's comments, with its prefix and its line breaks.

use nir_syntax::{Layout, Statement};

use crate::Source;
use crate::source::{Item, SHAPES};

/// One line of output.
#[derive(PartialEq)]
pub(super) struct Piece {
    /// The line of the source that it is or replaces.
    line: Option<u32>,
    /// `None` if the source's content stays.
    content: Option<String>,
    depth: usize,
    /// Its block has a def.
    pub(super) is_padded: bool,
}

impl Piece {
    pub(super) fn kept(line: u32, depth: usize) -> Self {
        Self { line: Some(line), content: None, depth, is_padded: false }
    }

    pub(super) fn new(replaces: Option<u32>, content: String, depth: usize) -> Self {
        Self { line: replaces, content: Some(content), depth, is_padded: false }
    }
}

struct Output<'a> {
    source: &'a Source,
    /// The layout that Mesa would give each line of the source.
    layouts: Vec<Layout>,
    line_break: &'static str,
    text: String,
}

impl Source {
    /// Unless `keep_layout`, every line of a function is laid out anew.
    pub(super) fn lay_out(&self, pieces: &[Piece], keep_layout: bool) -> String {
        let text = &self.text;
        let mut survives = vec![false; text.line_count() as usize];
        pieces.iter().filter_map(|piece| piece.line).for_each(|line| survives[line as usize] = true);
        let line_break = text.line_break();
        let layouts = Layout::of_lines(&text.string, &text.syntax);
        let mut output = Output { source: self, layouts, line_break, text: String::with_capacity(text.string.len()) };

        // A comment or blank line stays above the next line that survives.
        let loose_above = |line: u32| {
            let first =
                survives[..line as usize].iter().rposition(|&survives| survives).map_or(0, |previous| previous + 1);
            (first as u32..line).filter(|&line| self.map.items[line as usize] == Item::None)
        };
        let mut neighbour = pieces.iter().find_map(|piece| piece.line).unwrap_or(0);
        for piece in pieces {
            if let Some(line) = piece.line {
                loose_above(line).for_each(|loose| output.copy(loose));
                neighbour = line;
            }
            let body = self.map.body_at(neighbour).and_then(|map| self.shader.functions[map.func].body.as_ref());
            let mut layout = output.layouts[neighbour as usize];
            // A fragment's braces don't tell its depth, but no pass changes that.
            if !body.is_some_and(|body| body.is_fragment()) {
                (layout.depth, layout.padded) = (piece.depth, piece.is_padded);
            }
            let stays = body.is_none() || keep_layout && layout.depth == output.layouts[neighbour as usize].depth;
            layout.old_syntax &= keep_layout;
            match &piece.content {
                None if stays => output.copy(neighbour),
                None => output.write(text.line(neighbour).content, text.statement(neighbour), layout, neighbour, true),
                Some(content) => {
                    output.write(content, &SHAPES.statement(content), layout, neighbour, piece.line.is_some())
                }
            }
            let below = piece.line.into_iter().flat_map(|line| line + 1..text.line_count());
            below
                .take_while(|&line| self.map.items[line as usize] == Item::Continuation)
                .for_each(|line| output.copy(line));
        }
        loose_above(text.line_count()).for_each(|loose| output.copy(loose));
        if !text.string.ends_with(['\n', '\r']) {
            output.text.truncate(output.text.trim_end_matches(['\n', '\r']).len());
        }
        output.text
    }
}

impl Output<'_> {
    fn copy(&mut self, line: u32) {
        let text = &self.source.text;
        let start_of =
            |line: u32| text.syntax.lines.get(line as usize).map_or(text.string.len(), |line| line.start as usize);
        self.text += &text.string[start_of(line)..start_of(line + 1)];
        if !self.text.ends_with(['\n', '\r']) {
            self.text += self.line_break;
        }
    }

    /// Writes a line with the prefix of `neighbour`. If that is not indented as Mesa would, it has its indentation too.
    fn write(&mut self, content: &str, statement: &Statement, layout: Layout, neighbour: u32, replaces_it: bool) {
        let model = self.source.text.line(neighbour);
        let lead =
            &self.source.text.string[self.source.text.syntax.lines[neighbour as usize].start as usize..model.offset];
        let lead = lead.trim_start_matches('\u{feff}');
        let (mut expected, mut line) = (String::new(), String::new());
        self.layouts[neighbour as usize].write(model.content, model.statement, &mut expected);
        layout.write(content, statement, &mut line);
        match lead.strip_suffix(&expected[..expected.len() - expected.trim_start().len()]) {
            Some(prefix) => self.text.extend([prefix, &line]),
            None => self.text.extend([lead, line.trim_start()]),
        }
        let after = &self.source.text.string[model.offset + model.content.len()..];
        let closer = after.split(['\n', '\r']).next().unwrap_or_default().trim_end();
        if replaces_it && closer.contains(['`', '"']) {
            self.text += closer;
        } else if closer.starts_with('`') && lead.trim_end().ends_with('`') {
            self.text.push('`');
        }
        self.text += self.line_break;
    }
}
