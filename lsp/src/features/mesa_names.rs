//! The names at the cursor that a Mesa checkout defines.
//!
//! ```text
//! nir_opt_dce                          a pass, above its shader
//! 32 %3 = @load_foo (%1) (base=4)      an intrinsic, and an index
//! ```

use nir_syntax::{Kind, Operation, Span};

use super::typed::is_in_word;
use crate::document::Document;

/// No title is longer.
const LONGEST_LINE: usize = 1_000;

/// A line is that of the checkout's Python file, counting from 1.
#[derive(Debug, PartialEq)]
pub(crate) enum Named {
    Alu { line: u32 },
    IntrinsicOrIndex { line: u32 },
    Pass(String),
}

pub(crate) fn named_at(document: &Document, offset: usize) -> Option<Named> {
    let Some(shader) = document.shader_at(offset) else { return pass_at(document, offset) };
    let (offset, tables) = (offset - shader.start, document.tables());
    let line = shader.source.line_at(offset)?;
    let is_at = |span: Span| (line.range(span).start..=line.range(span).end).contains(&offset);
    let Kind::Instruction(instruction) = &line.statement.kind else { return None };
    let (opcode, name) = (instruction.opcode, line.text(instruction.opcode));
    match &instruction.operation {
        Operation::Alu(_) if is_at(opcode) => Some(Named::Alu { line: tables.alu(name)?.line? }),
        Operation::Intrinsic { .. } if is_at(Span { start: opcode.start.saturating_sub(1), ..opcode }) => {
            Some(Named::IntrinsicOrIndex { line: tables.intrinsic(name)?.line? })
        }
        Operation::Intrinsic { indices, .. } => {
            let index = indices.iter().find(|index| is_at(index.key))?;
            Some(Named::IntrinsicOrIndex { line: tables.index(line.text(index.key))?.line })
        }
        _ => None,
    }
}

/// Any C name with an underscore between the shaders may be one: a pass that made no progress has no shader below it,
/// and a failed validation names its pass in a sentence.
fn pass_at(document: &Document, offset: usize) -> Option<Named> {
    let (text, number) = (document.text(), document.text().byte_to_line(offset));
    let line = String::from(Some(text.line(number)).filter(|line| line.len_bytes() <= LONGEST_LINE)?);
    let (before, after) = line.split_at_checked(offset - text.line_to_byte(number))?;
    let is_separator = |character| !is_in_word(character);
    let word = [before.rsplit(is_separator).next()?, after.split(is_separator).next()?].concat();
    let may_name_pass = line.contains("NIR validation failed") || nir_syntax::pass_name(&line).is_some();
    let is_title = document
        .entries()
        .get(document.index_near(offset))?
        .title
        .as_ref()
        .is_some_and(|title| text.byte_to_line(title.start) == number);
    ((may_name_pass || is_title) && word.contains('_')).then_some(Named::Pass(word))
}

#[test]
fn a_pass_is_named_between_the_shaders() {
    let named = |above: &str| {
        let (document, offset) = super::testing::with_cursor(&format!("{above}\n{}", super::testing::BRANCHING));
        named_at(&document, offset)
    };
    for above in
        ["nir_opt$0_dce", "$0nir_opt_dce\nnir_opt_cse", "NIR validation failed after nir_opt_dce$0 in a.c:1\nx"]
    {
        assert_eq!(named(above), Some(Named::Pass("nir_opt_dce".into())), "{above}");
    }
    assert_eq!(named("aft$0er linking"), None);
    assert_eq!(named("v_mov$0_b32 v0, v1\nnir_opt_dce"), None);
}
