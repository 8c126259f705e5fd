//! The mends that are worked out only when the user asks, for diagnostics that don't carry one.
//!
//! ```text
//! 32 %2 = iadd %1, %0                  32 %2 = iadd %1.x, %0
//! 32 %5 = phi b1: %3                   32 %5 = phi b1: %3, b2: %4
//! ```

use std::ops::Range;

use nir_ir::{Block, Code, Diagnostic, Fix, Instr, Line, Swizzle};
use nir_syntax::{Instruction, Kind, Operation, Prefix};

use super::completion::values::{dominating, stored_source};
use crate::document::{Function, SHAPES, Shader};

/// The most alternatives for one diagnostic.
const MOST_OFFERED: usize = 4;

/// The likeliest first. Ranges are the shader's.
pub(super) fn fixes(shader: &Shader, found: &Diagnostic) -> Vec<Fix> {
    let worked_out = || {
        let line = shader.source.line_at(found.range.start)?;
        if found.code == Code::Syntax {
            return Some(vec![missing_punctuation(line, found)?]);
        }
        let (func, instr) = shader.source.instr_at(line.index)?;
        let faulty = Faulty { shader, function: shader.function(func)?, instr, line, range: found.range.clone() };
        match found.code {
            Code::Unused => Some(vec![faulty.removal()?]),
            Code::PhiSources => faulty.phi_sources(),
            Code::Components | Code::Swizzle => faulty.swizzles(),
            Code::WriteMask => Some(vec![faulty.write_mask()?]),
            _ => None,
        }
    };
    found.fix.clone().map(|fix| vec![fix]).or_else(worked_out).unwrap_or_default()
}

/// Tries the mark that the error asks for at the end of each word, nearest first, until the line reads.
fn missing_punctuation(line: Line, found: &Diagnostic) -> Option<Fix> {
    const MOST_TRIED: usize = 16;
    let (content, error) = (line.content, found.range.end.checked_sub(line.offset)?);
    let marks =
        [")", "]", ",", ":", " {"].into_iter().filter(|mark| found.message.contains(&format!("`{}`", mark.trim())));
    let code = content[..content.find("//").unwrap_or(content.len())].trim_end();
    let ends_word = |&end: &usize| !code[..end].ends_with(' ');
    let mut ends: Vec<usize> = code.match_indices([' ', '[']).map(|(end, _)| end).filter(ends_word).collect();
    ends.push(code.len());
    ends.sort_by_key(|end| end.abs_diff(error));
    let mut tries = marks.flat_map(|mark| ends.iter().take(MOST_TRIED).map(move |&end| (mark, end)));
    let (mark, end) = tries.find(|&(mark, end)| {
        let mended = nir_syntax::parse(&[&content[..end], mark, &content[end..]].concat(), &Prefix::default(), &SHAPES);
        mended.statements.iter().all(|statement| !matches!(statement.kind, Kind::Broken(_)))
    })?;
    let position = line.offset + end;
    Some(Fix { title: format!("Insert `{}`", mark.trim()), range: position..position, text: mark.into() })
}

/// An instruction, and the part of its line that a diagnostic is about.
struct Faulty<'a> {
    shader: &'a Shader,
    function: Function<'a>,
    instr: Instr,
    line: Line<'a>,
    range: Range<usize>,
}

impl Faulty<'_> {
    fn operation(&self) -> Option<&Operation> {
        let Kind::Instruction(Instruction { operation, .. }) = &self.line.statement.kind else { return None };
        Some(operation)
    }

    fn removal(&self) -> Option<Fix> {
        let (source, index) = (&self.shader.source, self.line.index as usize);
        let lines = &source.syntax().lines;
        let end = lines.get(index + 1).map_or(source.text().len(), |next| next.start as usize);
        let title = format!("Remove {}", self.function.body.value_name(self.instr));
        // Other values may be defined on the line of a parallel copy.
        (!matches!(self.operation()?, Operation::ParallelCopy(_))).then(|| Fix {
            title,
            range: lines[index].start as usize..end,
            text: String::new(),
        })
    }

    /// A stray source can move to a predecessor that has none, or go. A missing one gets a value that ends there.
    fn phi_sources(&self) -> Option<Vec<Fix>> {
        let Operation::Phi { sources } = self.operation()? else { return None };
        let (body, line) = (self.function.body, self.line);
        let predecessors = self.function.cfg().predecessors(body.block_of(self.instr)?).iter().copied();
        let mut missing = predecessors
            .filter(|&block| body[block].number.is_some() && body.incoming_from(self.instr, block).is_none());
        let Some(stray) = sources.iter().position(|source| line.range(source.block) == self.range) else {
            return Some(self.added_sources(missing.next()?, sources.is_empty()));
        };
        let moves = missing.take(MOST_OFFERED - 1).map(|block| change(self.range.clone(), body.block_name(block)));
        let (start, end) = (self.range.start, line.range(sources[stray].operand.span).end);
        let range = match (stray.checked_sub(1), sources.get(stray + 1)) {
            (Some(previous), _) => line.range(sources[previous].operand.span).end..end,
            (_, Some(next)) => start..line.range(next.block).start,
            _ => start..end,
        };
        let title = format!("Remove `{}`", &self.shader.source.text()[start..end]);
        Some(moves.chain([Fix { title, range, text: String::new() }]).collect())
    }

    fn added_sources(&self, predecessor: Block, is_first: bool) -> Vec<Fix> {
        let (body, end) = (self.function.body, self.line.code_range().end);
        let values = dominating(self.function, predecessor, body.last_instr(predecessor));
        let fitting = values.filter(|&value| body.shape(value) == body.shape(self.instr));
        let add = |value| {
            let source = format!("{}: {}", body.block_name(predecessor), body.value_name(value));
            let text = format!("{} {source}", if is_first { "" } else { "," });
            Fix { title: format!("Add `{source}`"), range: end..end, text }
        };
        fitting.take(MOST_OFFERED).map(add).collect()
    }

    /// Each run of components that is as long as the opcode reads, or one component repeated if the value has too few.
    fn swizzles(&self) -> Option<Vec<Fix>> {
        let Operation::Alu(nir_syntax::Alu { sources, .. }) = self.operation()? else { return None };
        let (body, line) = (self.function.body, self.line);
        let position = sources.iter().position(|source| line.range(source.span) == self.range)?;
        let (written, value) = (&sources[position], body.sources(self.instr).nth(position)?);
        let input = body.op(self.instr).alu()?.signature().inputs.get(position)?;
        let lanes = if input.components == 0 { body.shape(self.instr).components } else { input.components };
        let components = body.shape(value).components;
        if written.abs || written.negate || !(1..=Swizzle::MAX_LANES).contains(&lanes) {
            return None;
        }
        let start = written.swizzle(line.content, debug_name(self.shader, body[value].line));
        let start = start.map_or(self.range.end, |letters| line.range(letters).start - 1);
        let swizzles: Vec<Swizzle> = match components.checked_sub(lanes) {
            Some(last) => (0..=last).map(|first| (first..first + lanes).collect()).collect(),
            None => (0..components).map(|component| Swizzle::splat(component, lanes)).collect(),
        };
        let fix = |swizzle: Swizzle| {
            let text =
                if swizzle.is_whole(components) { "".into() } else { format!(".{}", swizzle.letters(components)) };
            Fix { title: format!("Read `{}{text}`", body.value_name(value)), range: start..self.range.end, text }
        };
        Some(swizzles.into_iter().take(MOST_OFFERED).map(fix).collect())
    }

    /// Keeps the components that the value has. If that leaves none, or changes nothing, it is all of them.
    fn write_mask(&self) -> Option<Fix> {
        let Operation::Intrinsic { indices, .. } = self.operation()? else { return None };
        let (body, line) = (self.function.body, self.line);
        let written = indices.iter().find(|index| line.text(index.key) == "wrmask")?.value;
        let stored = body.sources(self.instr).nth(stored_source(body.op(self.instr).intrinsic()?)?)?;
        let components = body.shape(stored).components;
        let all = Swizzle::identity(components).letters(components);
        let kept: String = all.chars().filter(|&letter| line.text(written).contains(letter)).collect();
        Some(change(line.range(written), if kept.is_empty() || kept == line.text(written) { all } else { kept }))
    }
}

/// The `color` of `%5.color`, which is defined on that line.
fn debug_name(shader: &Shader, line: Option<u32>) -> Option<&str> {
    let line = shader.source.line(line?)?;
    let Kind::Instruction(Instruction { def: Some(def), .. }) = &line.statement.kind else { return None };
    Some(line.text(def.suffix?))
}

fn change(range: Range<usize>, text: String) -> Fix {
    Fix { title: format!("Change to `{text}`"), range, text }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::features::code_actions::quick_fixes;
    use crate::features::edits::Edit;
    use crate::features::testing::{BRANCHING, apply, with_cursor};

    /// Each fix on the line with `new` in place of `old`, and what it makes of that line. None may leave an error.
    fn show((old, new): (&str, &str)) -> String {
        let (document, offset) = with_cursor(&BRANCHING.replacen(old, &format!("$0{new}"), 1));
        let fixes = quick_fixes(&document, offset..offset).into_iter().flat_map(|(_, fixes)| fixes);
        let shown = fixes.map(|fix| {
            let text = apply(&document, &[Edit { range: fix.range, text: fix.text }]);
            let left = nir_ir::Source::parse(&text).unwrap().diagnostics();
            assert!(!left.iter().any(|found| found.is_error()), "{text}{left:?}");
            format!("  {}: {}\n", fix.title, text.lines().nth(document.text().byte_to_line(offset)).unwrap().trim())
        });
        format!("{new}\n{}", shown.collect::<String>())
    }

    #[test]
    fn phi_sources() {
        let changes = ["phi b1: %3", "phi b0: %0, b1: %3, b2: %4", "phi b1: %3, b2: %4, b2: %0"];
        let changes = changes.map(|new| show(("phi b1: %3, b2: %4", new)));
        expect![[r#"
            phi b1: %3
              Add `b2: %4`: 32 %5 = phi b1: %3, b2: %4
              Add `b2: %0`: 32 %5 = phi b1: %3, b2: %0
            phi b0: %0, b1: %3, b2: %4
              Remove `b0: %0`: 32 %5 = phi b1: %3, b2: %4
            phi b1: %3, b2: %4, b2: %0
              Remove `b2: %0`: 32 %5 = phi b1: %3, b2: %4
        "#]]
        .assert_eq(&changes.concat());
        let (document, offset) = with_cursor(&BRANCHING.replace("b2: %4", "$0b0: %4"));
        assert_eq!(quick_fixes(&document, offset..offset)[0].1[0].title, "Change to `b2`");
    }

    #[test]
    fn swizzles_and_write_masks() {
        let changes = [
            ("%1.y", "%1"),
            ("%1.y", "%1.w"),
            ("16 %7 = u2u16 %5", "16x2 %7 = u2u16 %0 (0x1)"),
            ("16 %7 = u2u16 %5", "16x3 %7 = u2u16 %1.xy"),
            ("wrmask=x", "wrmask=xy"),
            ("wrmask=x", "wrmask=z"),
        ];
        expect![[r#"
            %1
              Read `%1.x`: 32 %3 = iadd %1.x, %0
              Read `%1.y`: 32 %3 = iadd %1.y, %0
              Read `%1.z`: 32 %3 = iadd %1.z, %0
            %1.w
              Read `%1.x`: 32 %3 = iadd %1.x, %0
              Read `%1.y`: 32 %3 = iadd %1.y, %0
              Read `%1.z`: 32 %3 = iadd %1.z, %0
            16x2 %7 = u2u16 %0 (0x1)
              Read `%0.xx`: 16x2 %7 = u2u16 %0 (0x1).xx
            16x3 %7 = u2u16 %1.xy
              Read `%1`: 16x3 %7 = u2u16 %1
            wrmask=xy
              Change to `x`: @store_deref (%6, %5) (wrmask=x, access=none)
            wrmask=z
              Change to `x`: @store_deref (%6, %5) (wrmask=x, access=none)
        "#]]
        .assert_eq(&changes.map(show).concat());
    }

    #[test]
    fn punctuation() {
        let changes = [
            ("%5) (wrmask", "%5 (wrmask"),
            ("access=none)", "access=none  // a comment"),
            ("(0x00000001)", "(0x00000001"),
            ("%1.y, %0", "%1.y %0"),
            ("if %2 {", "if %2"),
            ("%1.y, %0", "%1.y,, %0"),
        ];
        expect![[r#"
            %5 (wrmask
              Insert `)`: @store_deref (%6, %5) (wrmask=x, access=none)
            access=none  // a comment
              Insert `)`: @store_deref (%6, %5) (wrmask=x, access=none)  // a comment
            (0x00000001
              Insert `)`: 32 %0 = load_const (0x00000001)
            %1.y %0
              Insert `,`: 32 %3 = iadd %1.y, %0
            if %2
              Insert `{`: if %2 {
            %1.y,, %0
        "#]]
        .assert_eq(&changes.map(show).concat());
    }

    #[test]
    fn an_unused_value_goes_and_a_used_one_stays() {
        expect![[r#"
            u2u16
              Remove %7: block b4:
            ineg
        "#]]
        .assert_eq(&[("u2u16", "u2u16"), ("ineg", "ineg")].map(show).concat());
    }
}
