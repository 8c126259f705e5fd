//! Quick fixes. Most are worked out only when the user asks, and each is tried before it is offered.
//!
//! ```text
//! 32 %2 = iadd %1, %0                  32 %2 = iadd %1.x, %0
//! 32 %5 = phi b1: %3                   32 %5 = phi b1: %3, b2: %4
//! ```

mod sizes;
#[cfg(test)]
mod tests;
mod trial;

use std::ops::Range;

use nir_ir::{Block, Code, Diagnostic, Fix, Instr, Line, Swizzle};
use nir_syntax::{Instruction, Kind, Operation, Prefix};

use self::trial::Trial;
use super::completion::values::{dominating, stored_source};
use super::view::lines_of;
use super::{completion, diagnostics, skeleton};
use crate::document::{Document, Function, SHAPES, Shader};

/// The most alternatives for one diagnostic.
const MOST_OFFERED: usize = 4;

/// The diagnostics that can be mended on the lines of `range`, each with its fixes, likeliest first.
pub(crate) fn quick_fixes(document: &Document, range: Range<usize>) -> Vec<(Diagnostic, Vec<Fix>)> {
    /// For a selection of thousands of lines.
    const MOST_TRIED: usize = 100;
    let Some(shader) = document.shader_at(range.start) else { return Vec::from_iter(skeleton::offer(document)) };
    let lines = lines_of(&shader, &range);
    let is_there =
        |range: &Range<usize>| shader.source.line_at(range.start).is_some_and(|line| lines.contains(&line.index));
    // A wrong size is reported where the value is used, and is mended where the user changed it.
    let may_be_mended_there =
        |found: &&Diagnostic| is_there(&found.range) || found.related.iter().any(|(range, _)| is_there(range));
    let (mut trial, mut offered) = (Trial::new(document, &shader), Vec::<(Diagnostic, Vec<Fix>)>::new());
    for found in shader.diagnostics().iter().filter(may_be_mended_there).take(MOST_TRIED) {
        let mut fixes = Vec::new();
        for fix in candidates(document, &shader, found) {
            let placed = Fix { range: shader.in_document(fix.range.clone()), ..fix.clone() };
            let is_new = !offered
                .iter()
                .flat_map(|(_, fixes)| fixes)
                .chain(&fixes)
                .any(|other| (&other.range, &other.text) == (&placed.range, &placed.text));
            let is_near = is_there(&found.range) || is_there(&fix.range);
            if is_new && is_near && fixes.len() < MOST_OFFERED {
                fixes.extend(trial.mends(found, &fix).then_some(placed));
            }
        }
        offered.extend((!fixes.is_empty()).then(|| (diagnostics::shifted(found, shader.start), fixes)));
    }
    offered
}

/// What might mend `found`, likeliest first. Ranges are the shader's.
fn candidates(document: &Document, shader: &Shader, found: &Diagnostic) -> Vec<Fix> {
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
            Code::UndefinedValue | Code::Dominance => faulty.other_values(document),
            Code::BitSize | Code::Constant | Code::Register => Some(faulty.other_sizes(found.code)),
            Code::Components | Code::Swizzle => {
                Some([faulty.swizzles().unwrap_or_default(), faulty.other_sizes(found.code)].concat())
            }
            Code::WriteMask => Some([Vec::from_iter(faulty.write_mask()), faulty.other_sizes(found.code)].concat()),
            _ => None,
        }
    };
    found.fix.iter().cloned().chain(worked_out().unwrap_or_default()).collect()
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

    /// The values that completion would offer in place of an operand: those of fitting size, nearest first.
    fn other_values(&self, document: &Document) -> Option<Vec<Fix>> {
        const MOST_TRIED: usize = 3 * MOST_OFFERED;
        let (line, start) = (self.line, self.range.start);
        let operand = line.operands().into_iter().find(|operand| line.range(operand.span).contains(&start))?;
        let name = line.range(operand.value.name);
        // The constant that is repeated after the name is that of the old value.
        let rest = &self.shader.source.text()[name.end..line.range(operand.span).end];
        let end = name.end + rest.strip_prefix(" (").and_then(|rest| rest.find(')')).map_or(0, |at| at + " ()".len());
        let offered = completion::complete(document, self.shader.start + name.start)?.items;
        // A swizzle that stays may suit a value with other components.
        let fitting = offered.into_iter().filter(|value| value.fits || operand.suffix.is_some());
        Some(fitting.take(MOST_TRIED).map(|value| change(name.start..end, value.label)).collect())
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
        let input = body.op(self.instr).alu_signatures().first()?.inputs.get(position)?;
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
        let stored = body
            .sources(self.instr)
            .nth(stored_source(self.shader.ir().tables().intrinsic(body.op(self.instr).name())?)?)?;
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
