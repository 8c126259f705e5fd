//! Renaming within one shader. Values, registers and blocks take another number; variables and functions another name.
//!
//! ```text
//! 32 %1 = deref_var &a (shared uint[4])                  32 %1 = deref_var &sums (shared uint[4])
//! 32 %2 = deref_array &(*%1)[0] (shared uint)  // &a[0]  32 %2 = deref_array &(*%1)[0] (shared uint)  // &sums[0]
//! ```

use std::ops::Range;

use nir_ir::{Body, DerefKind, Instr, Line, Mention, Source, Symbol, Var};
use nir_syntax::{Instruction, Kind, Operation};

use super::edits::{self, Edit};
use crate::document::{Document, Shader};

/// The name at `offset`, if it can be renamed.
pub(crate) fn prepare(document: &Document, offset: usize) -> Option<Range<usize>> {
    name_at(document, offset).map(|(shader, mention)| shader.in_document(mention.range))
}

/// The edits in order, or why not.
pub(crate) fn rename(document: &Document, offset: usize, wanted: &str) -> Result<Vec<Edit>, String> {
    let (shader, mention) = name_at(document, offset).ok_or("there is no name here")?;
    let (source, symbol) = (&shader.source, mention.symbol);
    let old = &source.text()[mention.range];
    let new = match symbol {
        Symbol::Value(..) | Symbol::Block(..) => renumbered(old, wanted.trim())?,
        _ if wanted.trim().is_empty() => return Err("the name is empty".into()),
        Symbol::Var(_) | Symbol::Function(_) => wanted.trim().into(),
    };
    if new == old {
        return Ok(Vec::new());
    }
    if let Some(line) = line_with_namesake(source, symbol, &new) {
        return Err(format!("`{new}` is taken: see line {}", shader.first_line + line as usize + 1));
    }

    let mut ranges: Vec<_> = names_of(source, symbol).collect();
    if let Symbol::Var(var) = symbol {
        ranges.extend(source.lines().filter_map(|line| in_comment(&shader, line, var)));
    }
    ranges.sort_by_key(|range| range.start);
    let edit = |range: Range<usize>| {
        // A variable without a name has no space for one after its type.
        let lacks_space = range.is_empty() && !source.text()[..range.start].ends_with([' ', '&']);
        Edit { range: shader.in_document(range), text: format!("{}{new}", if lacks_space { " " } else { "" }) }
    };
    let edits: Vec<Edit> = ranges.into_iter().map(edit).collect();
    let renamed = edits::apply(document.text(), shader.in_document(0..source.text().len()), &edits);
    if !reads_back(&shader, symbol, &new, &renamed) {
        return Err(format!("`{new}` would not read back as this name"));
    }
    Ok(edits)
}

fn name_at(document: &Document, offset: usize) -> Option<(Shader, Mention)> {
    let shader = document.shader_at(offset)?;
    let mention = shader.source.mention_at(offset - shader.start).filter(|mention| !mention.is_literal)?;
    Some((shader, mention))
}

fn names_of(source: &Source, symbol: Symbol) -> impl Iterator<Item = Range<usize>> {
    source.mentions_of(symbol).filter(|mention| !mention.is_literal).map(|mention| mention.range)
}

/// `%7` for the `%5` that the user wants to be `7` or `%7`.
fn renumbered(old: &str, wanted: &str) -> Result<String, String> {
    let sigil = old.trim_end_matches(|character: char| character.is_ascii_digit());
    let number = wanted.strip_prefix(sigil).unwrap_or(wanted).parse::<u32>();
    number.map(|number| format!("{sigil}{number}")).map_err(|_| format!("`{old}` can only take another number"))
}

/// Where something of the same kind has the name `new`, even if it is only used there.
fn line_with_namesake(source: &Source, symbol: Symbol, new: &str) -> Option<u32> {
    let (lines, kind) = match symbol {
        Symbol::Value(func, _) | Symbol::Block(func, _) => (source.lines_of(func)?, None),
        Symbol::Var(_) => (0..u32::MAX, Some(nir_syntax::Entity::Variable)),
        Symbol::Function(_) => (0..u32::MAX, Some(nir_syntax::Entity::Function)),
    };
    let has_namesake = |line: &Line| {
        line.statement.mentions.iter().any(|mention| {
            let is_numbered = !matches!(mention.entity, nir_syntax::Entity::Variable | nir_syntax::Entity::Function);
            line.text(mention.span) == new && kind.map_or(is_numbered, |kind| kind == mention.entity)
        })
    };
    lines.map_while(|index| source.line(index)).find(has_namesake).map(|line| line.index)
}

/// Where Mesa repeats a variable's name: in a deref's path, and after an intrinsic that accesses its location.
fn in_comment(shader: &Shader, line: Line, var: Var) -> Option<Range<usize>> {
    let Kind::Instruction(Instruction { operation, .. }) = &line.statement.kind else { return None };
    let name = shader.ir().variables[var].name.as_str();
    let start = match operation {
        Operation::Deref(deref) => {
            let (func, instr) = shader.source.instr_at(line.index)?;
            let body = shader.function(func)?.body;
            deref.path.filter(|&path| line.text(path).starts_with(name) && root(body, instr) == Some(var))?
        }
        Operation::Intrinsic { .. } => line.statement.comment.filter(|comment| line.text(comment.text) == name)?.text,
        _ => return None,
    };
    let start = line.range(start).start;
    Some(start..start + name.len())
}

/// The variable that a chain of derefs starts at, unless a cast is in between.
fn root(body: &Body, deref: Instr) -> Option<Var> {
    // In a shader with errors, the chain may be a circle.
    let chain = std::iter::successors(Some(deref), |&deref| body.sources(deref).next()).take(body.instr_capacity());
    let mut steps = chain.map_while(|step| body.op(step).deref());
    match steps.find(|step| matches!(step.kind, DerefKind::Var(_) | DerefKind::Cast(_)))?.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    }
}

/// Whether the text has the new name wherever it had the old one, and no more errors.
fn reads_back(shader: &Shader, symbol: Symbol, new: &str, renamed: &str) -> bool {
    let Some(again) = Source::parse_with(renamed, shader.ir().tables()) else { return false };
    let has_new_name = |range: Range<usize>| {
        let line = shader.source.line_at(range.start).and_then(|line| again.line(line.index));
        line.is_some_and(|line| again.mentions_on(line).any(|mention| again.text()[mention.range] == *new))
    };
    names_of(&shader.source, symbol).all(has_new_name)
        && again.diagnostics().iter().filter(|found| found.is_error()).count() <= shader.errors().count()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::{BRANCHING, changed_lines, with_cursor};

    fn show(snippet: &str, name: &str) -> String {
        let (document, offset) = with_cursor(snippet);
        rename(&document, offset, name).map_or_else(|reason| reason, |edits| changed_lines(&document, &edits))
    }

    const DEREFS: &str = "\
decl_var shared INTERP_MODE_NONE none uint[4] a
decl_var shared INTERP_MODE_NONE none uint[4] ab
decl_var shader_out INTERP_MODE_NONE none uint[4] (VARYING_SLOT_VAR0, 0, 0)
decl_function helper ()
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = deref_var &a (shared uint[4])
    32 %2 = deref_array &(*%1)[0] (shared uint)  // &a[0]
    32 %3 = deref_var &ab (shared uint[4])
    32 %4 = deref_array &(*%3)[%0] (shared uint)  // &ab[%0]
    32 %5 = deref_var & (shader_out uint[4])
    32 %6 = deref_array &(*%5)[0] (shader_out uint)  // &[0]
    call helper
    block b1:
}
";

    #[test]
    fn a_value_is_renumbered_in_comments_too_but_a_literal_index_stays() {
        expect![[r#"
            - 32 %0 = load_const (0x00000000)
            + 32 %70 = load_const (0x00000000)
            - 32 %4 = deref_array &(*%3)[%0] (shared uint)  // &ab[%0]
            + 32 %4 = deref_array &(*%3)[%70] (shared uint)  // &ab[%70]
        "#]]
        .assert_eq(&show(&DEREFS.replace("%0 =", "%$00 ="), "70"));
        let (document, offset) = with_cursor(&DEREFS.replace("(*%1)[0]", "(*%1)[$00]"));
        assert_eq!(prepare(&document, offset), None);
    }

    #[test]
    fn a_block_is_renumbered_in_phis_and_edges() {
        expect![[r#"
            - block b1:  // preds: b0
            + block b9:  // preds: b0
            - block b3:  // preds: b1 b2
            - 32 %5 = phi b1: %3, b2: %4
            + block b3:  // preds: b9 b2
            + 32 %5 = phi b9: %3, b2: %4
        "#]]
        .assert_eq(&show(&BRANCHING.replace("block b1", "block b$01"), "b9"));
    }

    #[test]
    fn the_old_syntax_keeps_its_spelling() {
        let text =
            "impl main {\n\tdecl_reg vec1 32 r0\n\tblock block_0:\n\tvec1 32 ssa_1 = mov r0\n\tr0 = ineg ssa_1\n}\n";
        expect![[r#"
            - decl_reg vec1 32 r0
            + decl_reg vec1 32 r1
            - vec1 32 ssa_1 = mov r0
            - r0 = ineg ssa_1
            + vec1 32 ssa_1 = mov r1
            + r1 = ineg ssa_1
        "#]]
        .assert_eq(&show(&text.replace("mov r0", "mov r$00"), "1"));
        expect![[r#"
            - vec1 32 ssa_1 = mov r0
            - r0 = ineg ssa_1
            + vec1 32 ssa_0 = mov r0
            + r0 = ineg ssa_0
        "#]]
        .assert_eq(&show(&text.replace("ineg ssa_1", "ineg ssa$0_1"), "0"));
    }

    #[test]
    fn variables_are_renamed_in_their_own_paths() {
        expect![[r#"
            - decl_var shared INTERP_MODE_NONE none uint[4] a
            + decl_var shared INTERP_MODE_NONE none uint[4] sums
            - 32 %1 = deref_var &a (shared uint[4])
            - 32 %2 = deref_array &(*%1)[0] (shared uint)  // &a[0]
            + 32 %1 = deref_var &sums (shared uint[4])
            + 32 %2 = deref_array &(*%1)[0] (shared uint)  // &sums[0]
        "#]]
        .assert_eq(&show(&DEREFS.replace("&a (", "&$0a ("), "sums"));
        expect![[r#"
            - decl_var shader_out INTERP_MODE_NONE none uint[4] (VARYING_SLOT_VAR0, 0, 0)
            + decl_var shader_out INTERP_MODE_NONE none uint[4] named (VARYING_SLOT_VAR0, 0, 0)
            - 32 %5 = deref_var & (shader_out uint[4])
            - 32 %6 = deref_array &(*%5)[0] (shader_out uint)  // &[0]
            + 32 %5 = deref_var &named (shader_out uint[4])
            + 32 %6 = deref_array &(*%5)[0] (shader_out uint)  // &named[0]
        "#]]
        .assert_eq(&show(&DEREFS.replace("& (", "&$0 ("), "named"));
    }

    #[test]
    fn functions_are_renamed_in_calls() {
        expect![[r#"
            - decl_function helper ()
            + decl_function conv(f1; ()
            - call helper
            + call conv(f1;
        "#]]
        .assert_eq(&show(&DEREFS.replace("call h", "call $0h"), "conv(f1;"));
    }

    #[test]
    fn clashes_and_unreadable_names_are_refused() {
        let [value, variable, function] =
            [("%0 =", "%$00 ="), ("&a (", "&$0a ("), ("call h", "call $0h")].map(|(a, b)| DEREFS.replace(a, b));
        let refusals = [
            show(&value, "%4"),
            show(&value, "zero"),
            show(&value, "99999999999"),
            show(&variable, "ab"),
            show(&variable, "a = 1"),
            show(&variable, "a\nb"),
            show(&variable, ""),
            show(&function, "main"),
            show(&function, "a // b"),
            show(&DEREFS.replace("load_const", "load$0_const"), "x"),
        ];
        expect![[r#"
            `%4` is taken: see line 11
            `%0` can only take another number
            `%0` can only take another number
            `ab` is taken: see line 2
            `a = 1` would not read back as this name
            `a
            b` would not read back as this name
            the name is empty
            `main` is taken: see line 5
            `a // b` would not read back as this name
            there is no name here"#]]
        .assert_eq(&refusals.join("\n"));
    }
}
