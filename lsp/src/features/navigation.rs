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
    let Some(shader) = document.shader_at(offset) else { return super::driver_code::references(document, offset) };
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::testing::with_cursor;

    /// Each reference as "line:access", with `*` on the one that is the definition.
    fn check(snippet: &str, expected: &str) {
        let (document, offset) = with_cursor(snippet);
        let describe = |found: &Reference| {
            let star = if definition(&document, offset).as_ref() == Some(&found.range) { "*" } else { "" };
            format!("{}:{:?}{star}", document.text().byte_to_line(found.range.start), found.access)
        };
        assert_eq!(
            references(&document, offset).unwrap_or_default().iter().map(describe).collect::<Vec<_>>().join(" "),
            expected
        );
    }

    #[test]
    fn values_belong_to_their_function() {
        check(
            "impl f {\n32 %1 = undefined\n}\nimpl g {\n32 %1 = undefined\n32 %2 = iadd %$01, %1\n}\n",
            "4:Definition* 5:Read 5:Read",
        );
    }

    #[test]
    fn a_literal_index_is_a_use_of_its_constant() {
        check("32 %$01 = load_const (0x3)\n32 %2 = deref_array &(*%9)[3] (shared uint)\n", "0:Definition* 1:Read");
    }

    #[test]
    fn registers_in_both_syntaxes() {
        check(
            "32 %$01 = @decl_reg (num_components=1, bit_size=32)\n32 %2 = @load_reg (%1)\n@store_reg (%2, %1)\n",
            "0:Definition* 1:Read 2:Write",
        );
        check("impl f {\ndecl_reg vec1 32 r0\nblock block_0:\nr0 = mov r$00\n}\n", "1:Definition* 3:Write 3:Read");
    }

    #[test]
    fn blocks() {
        check("impl f {\nblock b0:\ngoto b$01\n// succs: b1\nblock b1:\nreturn\n}\n", "2:Read 3:Comment 4:Definition*");
    }

    #[test]
    fn variables_and_functions() {
        let shader = "shader: MESA_SHADER_COMPUTE\ndecl_var shared uint x\ndecl_function f(u1; (0 params)\nimpl f(u1; {\n32 %0 = deref_var &x (shared uint)\ncall f(u1;\n}\n";
        check(&shader.replace("&x", "&$0x"), "1:Definition* 4:Read");
        check(&shader.replace("call f", "call f$0"), "2:Definition 3:Definition* 5:Read");
    }

    #[test]
    fn an_input_has_uses_and_no_definition() {
        check("32 %2 = iadd %$01, %1\n", "0:Read 0:Read");
        check("32 %2 = ia$0dd %1, %1\n", "");
    }
}
