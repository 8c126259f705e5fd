//! Removes the branches and blocks of a function with `goto`.
//!
//! The IR cannot delete such a block. So one that is done with is abandoned: it only jumps to itself, which no other
//! block's text shows, and its lines are dropped after printing.

use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Builder, Cursor, Instr, Jump, Op};
use nir_passes::surgery::forward_phis;

use super::control::mend;
use crate::search::Chunk;

/// Makes branches go the way of a condition with that value.
pub(crate) fn keep_ways(body: &mut Body, chunk: &mut Chunk, condition: bool) {
    let way = |(branch, ways): (Instr, [Block; 2])| (branch, ways[usize::from(!condition)]);
    let picked = chunk.pick(branches(body).map(way));
    redirect(body, picked);
}

/// Each conditional `goto`, with where it goes if true and if false.
pub(crate) fn branches(body: &Body) -> impl Iterator<Item = (Instr, [Block; 2])> {
    body.blocks().filter_map(|block| match body.jump(block)? {
        (branch, Jump::GotoIf(then, otherwise)) => Some((branch, [then, otherwise])),
        _ => None,
    })
}

/// Makes each branch go to its block, and removes the blocks that are then of no use.
pub(crate) fn redirect(body: &mut Body, ways: Vec<(Instr, Block)>) {
    if ways.is_empty() {
        return;
    }
    for (branch, target) in ways {
        body.set_srcs(branch, []);
        body[branch].op = Op::Jump(Jump::Goto(target));
    }
    if body.is_fragment() {
        return;
    }
    let dominance = Dominance::new(&Cfg::new(body));
    for block in body.blocks().filter(|&block| !dominance.is_reachable(block)).collect::<Vec<_>>() {
        abandon(body, block);
    }
    mend(body);
    join_straight_runs(body);
}

/// Appends each block that has one way in to its predecessor, if that has one way out.
fn join_straight_runs(body: &mut Body) {
    let cfg = Cfg::new(body);
    for block in body.blocks().collect::<Vec<_>>() {
        while let Some((jump, Jump::Goto(next))) = body.jump(block)
            && ![block, body.end_block()].contains(&next)
            && cfg.predecessors(next).len() == 1
        {
            forward_phis(body, next, block);
            body.remove(jump);
            while let Some(instr) = body.first_instr(next) {
                body.place(instr, Cursor::End(block));
            }
            body.retarget_phis(next, block);
            abandon(body, next);
        }
    }
}

fn abandon(body: &mut Body, block: Block) {
    body.clear(block);
    Builder::at(Cursor::End(block), body).jump(Jump::Goto(block));
}

pub(crate) fn abandoned(body: &Body) -> Vec<Block> {
    if body.is_structured() || body.is_fragment() {
        return Vec::new();
    }
    let cfg = Cfg::new(body);
    body.blocks().filter(|&block| cfg.predecessors(block) == [block] && cfg.successors(block) == [block]).collect()
}
