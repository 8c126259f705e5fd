//! Definitions and references of values, registers, blocks, variables and functions.
//!
//! ```text
//! 32 %3 = iadd %1, %2      definition
//! 32 %4 = imul %3, %3      two references
//! ```

use std::ops::Range;

use nir_ir::ops::Intrinsic;
use nir_ir::{Mention, Symbol};
use nir_syntax::Role;

use crate::document::{Document, Shader};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) range: Range<usize>,
    pub(crate) access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Definition,
    Read,
    /// A store to a register.
    Write,
    /// In a comment that Mesa derives.
    Comment,
}

/// Where the name at `offset` is defined. For a function that is its `impl`, if the text has it.
pub(crate) fn definition(document: &Document, offset: usize) -> Option<Range<usize>> {
    let shader = document.shader_at(offset)?;
    let symbol = shader.source.mention_at(offset - shader.start)?.symbol;
    let mut definitions = shader.source.mentions_of(symbol).filter(|mention| mention.role == Role::Definition);
    let definition = if let Symbol::Function(_) = symbol { definitions.last() } else { definitions.next() };
    Some(shader.in_document(definition?.range))
}

/// Every mention of the name at `offset`, its definition included.
pub(crate) fn references(document: &Document, offset: usize) -> Option<Vec<Reference>> {
    let shader = document.shader_at(offset)?;
    let symbol = shader.source.mention_at(offset - shader.start)?.symbol;
    let reference =
        |mention: Mention| Reference { access: access(&shader, &mention), range: shader.in_document(mention.range) };
    Some(shader.source.mentions_of(symbol).map(reference).collect())
}

fn access(shader: &Shader, mention: &Mention) -> Access {
    let writes_register = || {
        let Symbol::Value(func, register) = mention.symbol else { return None };
        let line = shader.source.line_at(mention.range.start)?;
        let body = shader.function(func)?.body;
        let (_, instr) = shader.source.instr_at(line.index)?;
        let is_store = matches!(body.op(instr).intrinsic(), Some(Intrinsic::store_reg | Intrinsic::store_reg_indirect));
        // In the `ssa_5` syntax a register is written by standing first.
        Some(is_store && body.sources(instr).nth(1) == Some(register) || mention.range.start == line.offset)
    };
    match mention.role {
        Role::Definition => Access::Definition,
        Role::Comment => Access::Comment,
        Role::Use if writes_register() == Some(true) => Access::Write,
        Role::Use => Access::Read,
    }
}
