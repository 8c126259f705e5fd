//! What the thing under the cursor is.
//!
//! ```text
//! 32 %7 = iadd %6, %4      on `%4`: its instruction, type, block, and what is known of its value
//!                          on `%7`: the same, and its uses
//!                          on `iadd`: its signature and what it does
//! ```

mod block;
mod declaration;
mod flags;
mod header;
mod opcode;
#[cfg(test)]
mod tests;
mod value;

use std::ops::Range;

use nir_ir::{Line, Symbol};
use nir_syntax::Role;

use super::{brief, markdown};
use crate::document::{Document, Shader};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Hover {
    pub(crate) range: Range<usize>,
    pub(crate) markdown: String,
}

pub(crate) fn hover(document: &Document, offset: usize) -> Option<Hover> {
    let shader = document.shader_at(offset)?;
    let offset = offset - shader.start;
    let (range, paragraphs) = match shader.source.mention_at(offset) {
        Some(mention) => {
            let paragraphs = match mention.symbol {
                Symbol::Value(func, value) => {
                    value::describe(&shader, shader.function(func)?, value, mention.role == Role::Definition)?
                }
                Symbol::Block(func, block) => block::describe(&shader, shader.function(func)?, block),
                Symbol::Var(var) => declaration::describe_variable(&shader, var),
                Symbol::Function(func) => declaration::describe_function(&shader, func),
            };
            (mention.range, paragraphs)
        }
        None => {
            let line = shader.source.line_at(offset)?;
            opcode::describe(document.tables(), line, offset)
                .or_else(|| flags::describe(&shader, line, offset))
                .or_else(|| header::describe(shader.ir(), line))?
        }
    };
    Some(Hover { range: shader.in_document(range), markdown: paragraphs.join("\n\n") })
}

/// A line of the shader as a block of code, without Mesa's alignment.
fn quote(shader: &Shader, line: Option<u32>) -> Option<String> {
    Some(markdown::block("nir", &tidy(shader.source.line(line?)?)))
}

fn tidy(line: Line) -> String {
    const LONGEST: usize = 400;
    brief::shortened(&line.content.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST)
}

/// How an editor numbers a line of the shader.
fn line_number(shader: &Shader, line: u32) -> usize {
    shader.first_line + line as usize + 1
}

/// A heading that counts `lines`, and the first few of them.
fn list_lines(shader: &Shader, noun: &str, mut lines: Vec<u32>) -> String {
    const MOST_LISTED: usize = 10;
    if lines.is_empty() {
        return format!("No {noun}s.");
    }
    let heading = nir_ir::count(lines.len(), noun);
    lines.sort_unstable();
    lines.dedup();
    let listed = lines.iter().take(MOST_LISTED).filter_map(|&line| shader.source.line(line));
    let mut listed: Vec<String> =
        listed.map(|line| format!("{}  // line {}", tidy(line), line_number(shader, line.index))).collect();
    listed.extend((lines.len() > MOST_LISTED).then(|| "...".into()));
    format!("{heading}:\n{}", markdown::block("nir", &listed.join("\n")))
}
