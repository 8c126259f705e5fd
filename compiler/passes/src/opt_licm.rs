//! Afterwards nothing that a loop computes in every iteration from the same sources can safely run before the loop.
//! What is inside an `if` stays, as it may never be needed.
//!
//! ```text
//! loop {                             %2 = fmul %0, %1
//!     %2 = fmul %0, %1       =>      loop {
//!     %4 = fadd %3, %2                   %4 = fadd %3, %2
//! }                                  }
//! ```

use nir_ir::{Body, Cursor, Node};

use crate::control_flow::{Loop, block_positions, inner_first};
use crate::motion::{can_move, can_speculate};
use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let positions = block_positions(body);
    let mut progress = false;
    for construct in inner_first(body) {
        let Some(Loop { region, header, .. }) = Loop::new(body, construct) else { continue };
        let before = body[construct].before();
        let blocks =
            body.nodes(region).filter_map(|node| if let Node::Block(block) = node { Some(block) } else { None });
        // Whatever comes before the first branch or side effect runs as soon as the loop is entered.
        let mut is_sure_to_run = true;
        for instr in blocks.flat_map(|block| body.instrs_of(block)).collect::<Vec<_>>() {
            is_sure_to_run &= body.block_of(instr) == Some(header) && body.op(instr).can_eliminate();
            let is_outside = |value| body.block_of(value).is_none_or(|block| positions[block] <= positions[before]);
            let is_safe = if is_sure_to_run { can_move(body, instr) } else { can_speculate(body, instr) };
            if is_safe && body.sources(instr).all(is_outside) {
                body.place(instr, Cursor::End(before));
                progress = true;
            }
        }
    }
    Ok(progress)
}
