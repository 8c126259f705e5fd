//! What feeds one line: its sources, the branches that decide whether it runs, and the stores that its loads may read.
//!
//! ```text
//! %2 = iadd %0, %1                       %2 = iadd %0, %1
//! %3 = imul %0, %0                       @store_deref (%9, %2)
//! @store_deref (%9, %2)          =>      %4 = @load_deref (%9)
//! @store_output (%3, …)
//! %4 = @load_deref (%9)  <- kept
//! ```
//!
//! `needs` finds those, with `places` for what may alias and `branches` for functions with `goto`.

mod branches;
mod needs;
mod places;

use nir_ir::analysis::Cfg;
use nir_ir::{Body, Func, Instr, Op, Shader, Source};

use self::needs::{Needed, Needs};
use crate::edit::{control, declarations, gotos};
use crate::search::Chunk;
use crate::{Error, text};

#[derive(Debug)]
#[non_exhaustive]
pub struct Slice {
    /// The lines of the source that are in it, in order and counting from 0: instructions, their braces and variables.
    pub lines: Vec<u32>,
    pub instructions: usize,
    /// A valid shader in which the line computes what it did.
    pub text: String,
}

/// What feeds the instruction or the `if` on `line`, which counts from 0.
pub fn slice(source: &Source, line: u32) -> Result<Slice, Error> {
    if text::has_errors(source) {
        return Err(Error::Invalid);
    }
    let roots = roots(source, line);
    if roots.is_empty() {
        return Err(Error::NoInstruction);
    }
    let (sliced, lines) = keep_only(source.shader(), roots);
    let printed = text::reprint(source, sliced).ok_or(Error::InvalidResult)?;
    Ok(Slice { lines, instructions: printed.shader().instruction_count(), text: printed.text().into() })
}

/// Whether [`slice`] takes that line.
pub fn can_slice(source: &Source, line: u32) -> bool {
    !roots(source, line).is_empty()
}

/// A line of the `ssa_5` syntax, or a parallel copy, is several instructions.
fn roots(source: &Source, line: u32) -> Vec<(Func, Instr)> {
    let Some(func) = source.function_at(line) else { return Vec::new() };
    let Some(body) = &source.shader().functions[func].body else { return Vec::new() };
    let is_on_line = |&instr: &Instr| body[instr].line == Some(line) && *body.op(instr) != Op::Gap;
    body.instrs().filter(is_on_line).map(|instr| (func, instr)).collect()
}

/// The shader with only what feeds `roots`, and the lines of that.
pub(crate) fn keep_only(original: &Shader, roots: Vec<(Func, Instr)>) -> (Shader, Vec<u32>) {
    let needed = Needs::of(original, roots);
    let (mut shader, mut lines, mut unneeded) = (original.clone(), Vec::new(), Vec::new());
    for (func, function) in &mut shader.functions {
        let needed = &needed[func];
        if !needed.is_used && Some(func) != original.entry_point() {
            unneeded.push(func);
        } else if let Some(body) = &mut function.body {
            lines.extend(lines_of(original, body, needed));
            prune(body, needed);
        }
    }
    declarations::remove_these_functions(&mut shader, &unneeded);
    declarations::remove_unused_variables(&mut shader, &mut Chunk::all());
    lines.sort_unstable();
    lines.dedup();
    (shader, lines)
}

fn lines_of(shader: &Shader, body: &Body, needed: &Needed) -> Vec<u32> {
    let mut lines = Vec::new();
    for instr in body.instrs().filter(|&instr| needed.instrs.contains(instr) && *body.op(instr) != Op::Gap) {
        lines.extend(body[instr].line);
        lines.extend(declarations::variable_of(body, instr).and_then(|var| shader.variables[var].line));
    }
    let constructs = body.constructs().filter(|&construct| needed.constructs.contains(construct));
    lines.extend(constructs.flat_map(|construct| body[construct].lines).flatten());
    lines
}

fn prune(body: &mut Body, needed: &Needed) {
    let is_structured = body.is_structured();
    let can_go = |op: &Op| !matches!(op, Op::If | Op::Gap) && (is_structured || !op.ends_block());
    let unneeded = body.instrs().filter(|&instr| !needed.instrs.contains(instr) && can_go(body.op(instr)));
    unneeded.collect::<Vec<_>>().into_iter().for_each(|instr| body.discard(instr));

    // Inner ones first, which merges blocks forward.
    let constructs = body.blocks().filter_map(|block| body.construct_before(block));
    let constructs: Vec<_> = constructs.filter(|&construct| !needed.constructs.contains(construct)).collect();
    constructs.into_iter().for_each(|construct| control::remove_construct(body, construct));

    // Both ways of such a branch lead to the same needed code, and the one nearer the end leaves any loop.
    let ranks = control::nearness_to_end(body, &Cfg::new(body));
    let branches = gotos::branches(body).filter(|&(branch, _)| !needed.instrs.contains(branch));
    let ways = branches.map(|(branch, [then, otherwise])| {
        (branch, std::cmp::min_by_key(then, otherwise, |&way| ranks[way].unwrap_or(usize::MAX)))
    });
    gotos::redirect(body, ways.collect());
    control::mend(body);
}
