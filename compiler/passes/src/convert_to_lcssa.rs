//! Afterwards a value leaves its loop only through a phi in the block after the loop, even if it is invariant. A deref
//! is made anew where it is used instead, so that its variable can still be found.
//!
//! ```text
//! loop {                             loop {
//!     %1 = …                             %1 = …
//!     if %2 { break }        =>          if %2 { break }
//! }                                  }
//! %3 = iadd %1, %0                   %4 = phi b2: %1
//!                                    %3 = iadd %4, %0
//! ```

use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Builder, Cursor, Src, Value};

use crate::control_flow::{block_positions, inner_first, own_blocks};
use crate::pass::{Context, Outcome};
use crate::rewrite::remove_unused_path;
use crate::ssa::{rematerialize, repair};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let (cfg, positions) = (Cfg::new(body), block_positions(body));
    let dominance = Dominance::new(&cfg);
    let mut progress = false;
    for construct in inner_first(body) {
        let (before, after) = (body[construct].before(), body[construct].after());
        if !body[construct].is_loop() {
            continue;
        }
        // Inner loops are closed by now, and only unreachable code can use a value that some exit bypasses.
        let blocks = own_blocks(body, construct).filter(|&block| dominance.dominates(block, after));
        let values = blocks.flat_map(|block| body.instrs_of(block)).collect();
        let is_inside = |block| positions[before] < positions[block] && positions[block] < positions[after];
        progress |= close(body, values, is_inside, cfg.predecessors(after), after);
    }
    if progress {
        // An unreachable `break` may come before the value that its phi now names.
        repair(body);
    }
    Ok(progress)
}

/// Closes one loop for some of its `values`, which are in the order of the text.
pub(crate) fn close(
    body: &mut Body,
    values: Vec<Value>,
    is_inside: impl Fn(Block) -> bool,
    breaks: &[Block],
    after: Block,
) -> bool {
    // Without a `break`, no use outside can be reached.
    if breaks.is_empty() {
        return false;
    }
    let escaping = |body: &Body, value: Value| -> Vec<Src> {
        body.uses(value).filter(|&src| !body.use_block(src).is_some_and(&is_inside)).collect()
    };
    let mut progress = false;
    // Backward, so that a whole path is copied from its last deref.
    for &value in values.iter().rev() {
        if body.op(value).deref().is_some() && !escaping(body, value).is_empty() {
            copy_into_use_blocks(body, value);
            progress = true;
        }
    }
    for value in values {
        let (uses, shape) = (escaping(body, value), body.shape(value));
        if !uses.is_empty() {
            let phi = Builder::at(Cursor::Start(after), body).phi(shape, breaks.iter().map(|&block| (block, value)));
            uses.into_iter().for_each(|src| body.set_value(src, phi));
            progress = true;
        }
    }
    progress
}

/// Gives each use of `deref` in another block its own path from the variable.
fn copy_into_use_blocks(body: &mut Body, deref: Value) {
    let is_remote = |body: &Body, src: Src| {
        body.op(body[src].value).deref().is_some() && body.use_block(src) != body.block_of(body[src].value)
    };
    for src in body.uses(deref).collect::<Vec<_>>() {
        let mut next = Some(src);
        while let Some(src) = next.filter(|&src| is_remote(body, src)) {
            let copy = rematerialize(body, src);
            next = body.srcs(copy).next();
        }
    }
    remove_unused_path(body, deref);
}
