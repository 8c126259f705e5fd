//! Where each block of a function with `goto` belongs in a tree of ifs and loops.

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body};

use crate::Error;

/// A loop goes by its header. Lists of blocks are in an order in which only the edges to a header go backwards.
#[derive(Default)]
pub(super) struct Nesting {
    innermost_loop: SecondaryMap<Block, Option<Block>>,
    outer_loop: SecondaryMap<Block, Option<Block>>,
    /// Whether a block goes in the place of the one edge that leads to it.
    pub(super) is_inline: SecondaryMap<Block, bool>,
    /// The other blocks that each dominates directly, and that follow it.
    pub(super) followers: SecondaryMap<Block, Vec<Block>>,
    /// Those that follow a loop instead, since they are outside it and their dominator is not.
    pub(super) exits: SecondaryMap<Block, Vec<Block>>,
    /// For each loop, the targets of the edges that leave the loop around it too.
    pub(super) far_targets: SecondaryMap<Block, Vec<Block>>,
}

impl Nesting {
    pub(super) fn new(body: &Body) -> Result<Self, Error> {
        let cfg = Cfg::new(body);
        let order: Vec<_> = cfg.reverse_postorder().into_iter().filter(|&block| block != body.end_block()).collect();
        let (dominance, mut nesting) = (Dominance::new(&cfg), Self::default());
        let mut is_passed = SecondaryMap::<Block, bool>::new();
        let predecessors = |block| cfg.predecessors(block).iter().copied().filter(|&it| dominance.is_reachable(it));
        for &block in &order {
            let (forward, back): (Vec<_>, Vec<_>) = predecessors(block).partition(|&it| is_passed[it]);
            is_passed[block] = true;
            if let Some(&from) = back.iter().find(|&&from| !dominance.dominates(block, from)) {
                let line = body.last_instr(from).and_then(|jump| body[jump].line);
                return Err(Error::new(line, "this `goto` closes a loop that has two ways in"));
            }
            let is_header = !back.is_empty();
            let around = nesting.innermost_loop[block];
            if let Some(dominator) = dominance.parent(block).filter(|_| block != body.entry()) {
                let left = nesting.loops_of(dominator).take_while(|&it| Some(it) != around).last();
                let is_only_way = matches!(forward[..], [_]) && body.successors(dominator)[..] != [block, block];
                match left {
                    Some(left) => nesting.exits[left].push(block),
                    None if is_only_way => nesting.is_inline[block] = true,
                    None => nesting.followers[dominator].push(block),
                }
            }
            if is_header {
                (nesting.outer_loop[block], nesting.innermost_loop[block]) = (around, Some(block));
            }
            let mut pending = back;
            while let Some(member) = pending.pop() {
                if nesting.innermost_loop[member].replace(block) != Some(block) {
                    pending.extend(predecessors(member));
                }
            }
        }
        for &block in &order {
            for target in body.successors(block) {
                let left: Vec<_> = nesting.loops_of(block).take_while(|&it| !nesting.contains(it, target)).collect();
                for &inner in left.iter().rev().skip(1) {
                    if !nesting.far_targets[inner].contains(&target) {
                        nesting.far_targets[inner].push(target);
                    }
                }
            }
        }
        Ok(nesting)
    }

    /// Innermost first.
    fn loops_of(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost_loop[block], |&inner| self.outer_loop[inner])
    }

    fn contains(&self, header: Block, block: Block) -> bool {
        self.loops_of(block).any(|it| it == header)
    }

    pub(super) fn is_header(&self, block: Block) -> bool {
        self.innermost_loop[block] == Some(block)
    }

    pub(super) fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.contains(to, from)
    }

    /// Whether `to` is outside the innermost loop of `from`.
    pub(super) fn leaves_loop(&self, from: Block, to: Block) -> bool {
        self.innermost_loop[from].is_some_and(|header| !self.contains(header, to))
    }
}
