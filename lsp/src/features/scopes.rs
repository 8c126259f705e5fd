//! How the lines of a shader nest. It looks at braces and labels alone, so it works on broken and cut-off text.

use std::ops::Range;

use nir_ir::Source;
use nir_syntax::{Broken, Kind, Salvage};

/// A struct, an `impl`, an `if`, a loop or a block.
pub(super) struct Scope {
    pub(super) first: u32,
    pub(super) last: u32,
    /// The line of `} else {` or `} continue {`.
    pub(super) divider: Option<u32>,
    /// How many scopes are around it.
    pub(super) depth: usize,
    is_block: bool,
}

/// The scopes of a shader, in the order of their first lines.
pub(super) fn scopes(source: &Source) -> Vec<Scope> {
    let mut scopes: Vec<Scope> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut last_written = 0;
    for line in source.lines().filter(|line| !line.content.is_empty()) {
        let kind = &line.statement.kind;
        let is_block = matches!(kind, Kind::Block { .. } | Kind::Broken(Broken { salvage: Salvage::Block(_), .. }));
        let is_outermost = matches!(kind, Kind::Impl { .. } | Kind::Function(_) | Kind::Struct { .. });
        let ends_block = is_block || kind.opens() || kind.closes();
        while let Some(ended) = open.pop_if(|&mut inner| is_outermost || ends_block && scopes[inner].is_block) {
            scopes[ended].last = last_written;
        }
        match (kind.closes(), kind.opens() || is_block, open.last()) {
            (true, true, Some(&inner)) => scopes[inner].divider = Some(line.index),
            (true, false, Some(&inner)) => {
                scopes[inner].last = line.index;
                open.pop();
            }
            (_, true, _) => {
                scopes.push(Scope { first: line.index, last: line.index, divider: None, depth: open.len(), is_block });
                open.push(scopes.len() - 1);
            }
            _ => {}
        }
        last_written = line.index;
    }
    open.into_iter().for_each(|unclosed| scopes[unclosed].last = last_written);
    scopes
}

/// From the content of line `first` to the end of that of line `last`.
pub(super) fn bytes_of(source: &Source, first: u32, last: u32) -> Range<usize> {
    let lines = &source.syntax().lines;
    lines[first as usize].content_start as usize..lines[last as usize].content_end as usize
}
