//! Removes ifs, loops and jumps.

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Construct, ConstructKind, Cursor, Instr, Jump, Op, Src, Value};
use nir_passes::surgery::{erase_unreachable, forward_phis, repair, replace_by_arm};

use super::values::set_splat;
use crate::search::Chunk;

/// Removes ifs and loops with all that is in them.
pub(crate) fn remove_constructs(body: &mut Body, chunk: &mut Chunk) {
    let picked = chunk.pick(removable(body));
    edit_each(body, picked, remove_construct);
}

pub(crate) fn remove_construct(body: &mut Body, construct: Construct) {
    body.phis(body[construct].after()).collect::<Vec<_>>().into_iter().for_each(|phi| body.discard(phi));
    body.dissolve(construct, None);
}

/// Replaces ifs by the arm that runs if their condition has that value.
pub(crate) fn keep_arms(body: &mut Body, chunk: &mut Chunk, condition: bool) {
    let arm = |construct: Construct| match body[construct].kind() {
        ConstructKind::If { then, otherwise } => Some((construct, if condition { then } else { otherwise })),
        ConstructKind::Loop { .. } => None,
    };
    let picked = chunk.pick(removable(body).filter_map(arm));
    edit_each(body, picked, |body, (construct, arm)| replace_by_arm(body, construct, arm));
}

/// Replaces loops by their code, which then runs once and to its end.
pub(crate) fn unloop(body: &mut Body, chunk: &mut Chunk) {
    let picked = chunk.pick(removable(body).filter(|&construct| body[construct].is_loop()));
    edit_each(body, picked, |body, construct| {
        for jump in own_jumps(body, construct) {
            body.remove(jump);
        }
        for phi in body.phis(body[construct].after()).collect::<Vec<_>>() {
            let last = body.sources(phi).next_back();
            body.replace_uses(phi, last.unwrap_or(phi));
            body.discard(phi);
        }
        append_continue_construct(body, construct);
        hand_on_results(body, construct);
        replace_by_arm(body, construct, body[construct].first_arm());
    });
}

/// Moves the continue construct to the end of a loop that has lost its jumps.
fn append_continue_construct(body: &mut Body, of: Construct) {
    let last = body.last_block(body[of].first_arm());
    if body.jump(last).is_none()
        && let Some(piece) = body.cut_continue_construct(of)
    {
        forward_phis(body, body.first_block(piece), last);
        body.paste(piece, Cursor::End(last));
    }
}

/// Makes what reads a loop's phis after it read what the first iteration leaves for the second.
fn hand_on_results(body: &mut Body, of: Construct) {
    for phi in body.phis(body.first_block(body[of].first_arm())).collect::<Vec<_>>() {
        let Some((_, next)) = body.incoming(phi).filter(|&(from, _)| from != body[of].before()).last() else {
            continue;
        };
        let is_outside = |&src: &Src| body.use_block(src).is_some_and(|block| body.enclosing(block).all(|it| it != of));
        body.uses(phi).filter(is_outside).collect::<Vec<_>>().into_iter().for_each(|src| body.set_value(src, next));
    }
}

pub(crate) fn remove_jumps(body: &mut Body, chunk: &mut Chunk) {
    let jumps = body.blocks().filter(|_| body.is_structured()).filter_map(|block| body.jump(block));
    let picked = chunk.pick(jumps);
    edit_each(body, picked, |body, (jump, _)| body.remove(jump));
}

fn edit_each<T>(body: &mut Body, targets: Vec<T>, edit: impl Fn(&mut Body, T)) {
    if !targets.is_empty() {
        targets.into_iter().for_each(|target| edit(body, target));
        mend(body);
    }
}

/// Makes a function valid again after edges have come and gone. A value that went with its block is now zero.
pub(crate) fn mend(body: &mut Body) {
    // The text that a fragment leaves out may have edges of its own.
    let is_complete = !body.is_fragment();
    if is_complete && body.is_structured() {
        erase_unreachable(body);
    }
    let srcs = body.instrs().flat_map(|instr| body.srcs(instr));
    let read = srcs.filter(|&src| body[src].predecessor() != Some(body.end_block())).map(|src| body[src].value);
    for value in read.collect::<Vec<Value>>() {
        if body.block_of(value).is_none() && *body.op(value) == Op::Undef {
            set_splat(body, value, 0);
        }
    }
    if is_complete {
        repair(body);
    }
}

/// The constructs that control can enter, and that the text has all of.
pub(crate) fn removable(body: &Body) -> impl Iterator<Item = Construct> {
    body.constructs().filter(|&construct| {
        let has_gap = || blocks_within(body, construct).any(|block| ends_in_gap(body, block));
        let is_cut = body.is_fragment() && (body[construct].lines[2].is_none() || has_gap());
        !is_cut && body.jump(body[construct].before()).is_none()
    })
}

pub(crate) fn ends_in_gap(body: &Body, block: Block) -> bool {
    body.last_instr(block).is_some_and(|last| *body.op(last) == Op::Gap)
}

fn blocks_within(body: &Body, construct: Construct) -> impl Iterator<Item = Block> {
    body[construct].arms().flat_map(|arm| body.blocks_in(arm))
}

/// Each `break` and `continue` of a loop.
pub(crate) fn own_jumps(body: &Body, of: Construct) -> Vec<Instr> {
    let own = |block| match body.jump(block)? {
        (jump, Jump::Break | Jump::Continue) if body.innermost_loop(block) == Some(of) => Some(jump),
        _ => None,
    };
    blocks_within(body, of).filter_map(own).collect()
}

/// Whether control can get to a block from which no way leads to the end.
pub(crate) fn can_be_stuck(body: &Body) -> bool {
    let cfg = Cfg::new(body);
    let (dominance, ranks) = (Dominance::new(&cfg), nearness_to_end(body, &cfg));
    body.blocks().any(|block| dominance.is_reachable(block) && ranks[block].is_none())
}

/// The place of each block in a breadth-first search back from the end block, if that finds it.
pub(crate) fn nearness_to_end(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, Option<usize>> {
    let (mut ranks, mut found, mut next) = (SecondaryMap::new(), vec![body.end_block()], 0);
    ranks[body.end_block()] = Some(0);
    while let Some(&block) = found.get(next) {
        for &predecessor in cfg.predecessors(block) {
            if ranks[predecessor].is_none() {
                ranks[predecessor] = Some(found.len());
                found.push(predecessor);
            }
        }
        next += 1;
    }
    ranks
}
