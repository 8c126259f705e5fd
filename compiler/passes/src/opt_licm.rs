//! Afterwards nothing that a loop computes in every iteration from the same sources can safely run before the loop.
//! What is inside an `if` stays, as it may never be needed.
//!
//! ```text
//! loop {                             %2 = fmul %0, %1
//!     %2 = fmul %0, %1       =>      loop {
//!     %4 = fadd %3, %2                   %4 = fadd %3, %2
//! }                                  }
//! ```

use nir_ir::{Block, Body, Cursor};

use crate::control_flow::{Loop, block_positions};
use crate::motion::{can_move, can_speculate};
use crate::pass::{Context, Outcome};

/// An `if` or a loop around the current block. Its level is how many others are around it.
struct Enclosing {
    before: Block,
    /// The lowest level that an instruction inside can rise to without leaving an `if`.
    ceiling: usize,
}

/// One walk, in which each instruction leaves all the loops that it can at once.
pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let positions = block_positions(body);
    let mut enclosing: Vec<Enclosing> = Vec::new();
    // From this level in, there has been no branch or side effect: the next instruction runs whenever that level does.
    let mut certain_from = 0;
    let mut progress = false;
    for block in body.blocks().collect::<Vec<_>>() {
        if body.construct_before(block).is_some() {
            enclosing.pop();
            certain_from = enclosing.len();
        }
        let (level, ceiling) = (enclosing.len(), enclosing.last().map_or(0, |inner| inner.ceiling));
        for instr in body.instrs_of(block).collect::<Vec<_>>() {
            if !body.op(instr).can_eliminate() {
                certain_from = level;
            }
            if ceiling == level || !can_move(body, instr) {
                continue;
            }
            let last_source = body.sources(instr).filter_map(|value| Some(positions[body.block_of(value)?])).max();
            let available_from = enclosing.partition_point(|outer| Some(positions[outer.before]) < last_source);
            let safe_from = if can_speculate(body, instr) { ceiling } else { ceiling.max(certain_from) };
            if let Some(outermost) = enclosing.get(available_from.max(safe_from)) {
                body.place(instr, Cursor::End(outermost.before));
                progress = true;
            }
        }
        if let Some(construct) = body.construct_after(block) {
            let can_be_left = Loop::new(body, construct).is_some();
            enclosing.push(Enclosing { before: block, ceiling: if can_be_left { ceiling } else { level + 1 } });
        }
    }
    Ok(progress)
}
