//! Afterwards no small loop is known to end within `unroll_limit` iterations. The loop must have no `continue` but at
//! its end, as `opt_if` leaves it, and its `break`s in the ifs that are directly in it. After a `break` that may or may
//! not be taken, the remaining iterations go into the other arm.
//!
//! ```text
//! loop {
//!     %1 = phi b0: 0, b3: %2             A(0)
//!     if %1 >= 2 { break }       =>      A(1)
//!     A(%1)
//!     %2 = iadd %1, 1
//! }
//! ```

mod rehearsal;

use nir_ir::{Block, Body, Builder, Construct, Copier, Cursor, Instr, Jump, SrcData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::rehearsal::Rehearsal;
use crate::control_flow::{
    If, Loop, MAX_BREAKS, MAX_INSTRUCTIONS, children, final_jump, forward_phis, inner_first, remove_jump,
    replace_by_arm,
};
use crate::convert_to_lcssa;
use crate::pass::{Context, Outcome};
use crate::ssa::repair;

/// An unrolled loop may have this many instructions for each iteration of `unroll_limit`.
const INSTRUCTIONS_PER_ITERATION: usize = 26;

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    unroll_where(body, context, |_| true)
}

/// Unrolls only the loops that are likely to end up no larger.
pub(crate) fn run_for_size(body: &mut Body, context: &Context) -> Outcome {
    unroll_where(body, context, |rehearsal| rehearsal.unrolled_size <= rehearsal.rolled_size)
}

fn unroll_where(body: &mut Body, context: &Context, is_wanted: impl Fn(&Rehearsal) -> bool) -> Outcome {
    let max_iterations = context.options.unroll_limit as usize;
    let max_size = max_iterations.saturating_mul(INSTRUCTIONS_PER_ITERATION).min(MAX_INSTRUCTIONS);
    let controls = context.float_controls()?;
    let (mut size, mut progress) = (body.instruction_count(), false);
    for construct in inner_first(body) {
        let Some(looped) = Loop::new(body, construct).filter(|looped| has_plain_jumps(body, looped)) else { continue };
        if !looped.latches.is_empty() {
            let room = MAX_INSTRUCTIONS.saturating_sub(size);
            let rehearsal = Rehearsal::new(body, &looped, controls, max_iterations, max_size);
            let Some(rehearsal) = rehearsal.filter(|it| is_wanted(it) && it.growth() <= room) else { continue };
            size += rehearsal.growth();
            repeat_body(body, &looped, &rehearsal);
        }
        unwrap(body, &looped);
        progress = true;
    }
    if progress {
        repair(body);
    }
    Ok(progress)
}

fn has_plain_jumps(body: &Body, looped: &Loop) -> bool {
    let last = body.last_block(looped.region);
    let ends_outer_arm = |block: Block| {
        let branch = body.enclosing(block).next().and_then(|construct| If::new(body, construct));
        block == body.last_block(body.region_of(block))
            && branch.is_some_and(|branch| body.region_of(body[branch.construct].before()) == looped.region)
    };
    looped.breaks.len() <= MAX_BREAKS
        && looped.latches.iter().all(|&latch| latch == last)
        && looped.breaks.iter().all(|&block| block == last || ends_outer_arm(block))
}

/// Appends the later iterations to the first, so that the loop never goes round.
fn repeat_body(body: &mut Body, looped: &Loop, rehearsal: &Rehearsal) {
    let (before, after) = (body[looped.construct].before(), body[looped.construct].after());
    let latch = body.last_block(looped.region);
    remove_jump(body, latch);
    let inside: FxHashSet<Block> = body.blocks_in(looped.region).collect();
    let values = body.blocks_in(looped.region).flat_map(|block| body.instrs_of(block)).collect();
    convert_to_lcssa::close(body, values, |block| inside.contains(&block), &looped.breaks, after);

    let code = Copier::new(body, looped.region);
    let carried = |phi| Some((phi, body.incoming_from(phi, latch)?));
    let carried: Vec<(Instr, Value)> = body.phis(looped.header).filter_map(carried).collect();
    let exits: Vec<(Instr, Vec<_>)> = body.phis(after).map(|phi| (phi, body.incoming(phi).collect())).collect();
    let (mut values, mut pieces) = (FxHashMap::default(), Vec::new());
    let mut new_exits = vec![Vec::new(); exits.len()];
    let mut decided = decided_ifs(body, &rehearsal.iterations[0], |block| block);
    for decisions in &rehearsal.iterations[1..] {
        values = carried.iter().map(|&(phi, next)| (phi, *values.get(&next).unwrap_or(&next))).collect();
        let (piece, blocks) = code.copy(body, &mut values);
        for ((_, incoming), srcs) in exits.iter().zip(&mut new_exits) {
            let copy = |&(from, value)| Some(SrcData::phi(*blocks.get(&from)?, *values.get(&value).unwrap_or(&value)));
            srcs.extend(incoming.iter().filter_map(copy));
        }
        decided.extend(decided_ifs(body, decisions, |block| blocks[&block]));
        pieces.push(piece);
    }
    for ((phi, _), more) in exits.into_iter().zip(new_exits) {
        body.edit_srcs(phi, |srcs| srcs.extend(more));
    }
    forward_phis(body, looped.header, before);
    pieces.into_iter().fold(Cursor::End(latch), |cursor, piece| body.paste(piece, cursor));
    for (construct, taken) in decided {
        If::new(body, construct).into_iter().for_each(|branch| branch.fold(body, taken));
    }
}

fn decided_ifs(body: &Body, decisions: &[(Block, bool)], copy_of: impl Fn(Block) -> Block) -> Vec<(Construct, bool)> {
    decisions.iter().filter_map(|&(block, taken)| Some((body.construct_after(copy_of(block))?, taken))).collect()
}

/// Replaces a loop that never goes round by its body.
fn unwrap(body: &mut Body, looped: &Loop) {
    let exit = body[looped.construct].after();
    if final_jump(body, looped.region).is_none() {
        Builder::at(Cursor::End(body.last_block(looped.region)), body).jump(Jump::Break);
    }
    for child in children(body, looped.region).into_iter().rev() {
        if let Some(branch) = If::new(body, child).filter(|it| it.side_ending_in(body, Jump::Break).is_some()) {
            branch.postpone_jump(body, Jump::Break, exit);
        }
    }
    if final_jump(body, looped.region) == Some(Jump::Break) {
        remove_jump(body, body.last_block(looped.region));
    }
    replace_by_arm(body, looped.construct, looped.region);
}
