//! Control dependence in a function with `goto`: a block depends on a branch that has one way on which the block is
//! sure to run, and one on which it is not.

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::Cfg;
use nir_ir::{Block, Body, Instr};

use crate::edit::control::nearness_to_end;
use crate::edit::gotos;

/// The branches that decide whether each block runs.
pub(super) fn deciding(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, Vec<Instr>> {
    let mut deciding = SecondaryMap::<Block, Vec<Instr>>::new();
    if body.is_structured() {
        return deciding;
    }
    let ranks = nearness_to_end(body, cfg);
    let parents = post_dominators(body, cfg, &ranks);
    for (branch, ways) in gotos::branches(body) {
        // Where a way never ends, as in a fragment, nothing is sure to run. Then the branch is always needed.
        if ways.iter().any(|&way| ranks[way].is_none()) {
            deciding[body.entry()].push(branch);
            continue;
        }
        let join = body.block_of(branch).and_then(|block| parents[block]);
        for way in ways {
            let sure_to_run = std::iter::successors(Some(way), |&block| parents[block]);
            sure_to_run.take_while(|&block| Some(block) != join).for_each(|block| deciding[block].push(branch));
        }
    }
    deciding
}

/// The nearest block that every way from each block to the end passes.
fn post_dominators(
    body: &Body,
    cfg: &Cfg,
    ranks: &SecondaryMap<Block, Option<usize>>,
) -> SecondaryMap<Block, Option<Block>> {
    let mut blocks: Vec<Block> = body.blocks().filter(|&block| ranks[block].is_some()).collect();
    blocks.sort_by_key(|&block| ranks[block]);
    let (mut parents, mut has_changed) = (SecondaryMap::<Block, Option<Block>>::new(), true);
    while std::mem::take(&mut has_changed) {
        for &block in &blocks {
            let meet = |mut a: Block, mut b: Block| {
                while a != b {
                    let farther = if ranks[a] > ranks[b] { &mut a } else { &mut b };
                    *farther = parents[*farther].unwrap_or(body.end_block());
                }
                a
            };
            let known =
                cfg.successors(block).iter().filter(|&&next| next == body.end_block() || parents[next].is_some());
            let parent = known.copied().reduce(meet);
            has_changed |= std::mem::replace(&mut parents[block], parent) != parent;
        }
    }
    parents
}
