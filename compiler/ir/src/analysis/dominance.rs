//! Which blocks every path must go through, by the iteration of Cooper, Harvey and Kennedy.
//! Stale whenever the [`Cfg`] is.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Cfg;
use crate::Block;

#[derive(Clone, Debug)]
pub struct Dominance {
    nodes: SecondaryMap<Block, TreeNode>,
    preorder: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
struct TreeNode {
    parent: Option<Block>,
    /// The places in `preorder` of the block and all that it dominates. Empty if it is unreachable.
    subtree: std::ops::Range<u32>,
}

impl Dominance {
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.reverse_postorder();
        let parents = immediate_dominators(cfg, &order);
        let mut sizes = vec![1; parents.len()];
        for rank in (1..parents.len()).rev() {
            sizes[parents[rank]] += sizes[rank];
        }
        // A parent has a lower rank than its children, so it has its place before they take theirs after it.
        let mut next_free = vec![0; parents.len()];
        let mut dominance = Self { nodes: SecondaryMap::new(), preorder: order.clone() };
        for (rank, &block) in (1..).zip(&order) {
            let start: u32 = next_free[parents[rank]];
            next_free[parents[rank]] += sizes[rank];
            next_free[rank] = start + 1;
            let parent = parents[rank].checked_sub(1).map(|index| order[index]);
            dominance.nodes[block] = TreeNode { parent, subtree: start..start + sizes[rank] };
            dominance.preorder[start as usize] = block;
        }
        dominance
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        !self.nodes[block].subtree.is_empty()
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        !self.is_reachable(block) || self.nodes[dominator].subtree.contains(&self.nodes[block].subtree.start)
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The reachable blocks, each followed at once by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The places in [`Dominance::preorder`] of `block` and all that it dominates.
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.nodes[block].subtree.clone()
    }

    /// For each block, the joins where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for &join in &self.preorder {
            for &predecessor in cfg.predecessors(join).iter().filter(|&&block| self.is_reachable(block)) {
                let mut walker = Some(predecessor);
                while let Some(block) = walker.filter(|&block| Some(block) != self.parent(join)) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                    walker = self.parent(block);
                }
            }
        }
        frontiers
    }
}

/// Works on ranks: 0 is an imaginary block above the roots, and `order` has the ranks from 1.
fn immediate_dominators(cfg: &Cfg, order: &[Block]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut ranks = SecondaryMap::<Block, usize>::with_default(UNKNOWN);
    (1..).zip(order).for_each(|(rank, &block)| ranks[block] = rank);
    let mut parents = vec![UNKNOWN; order.len() + 1];
    parents[0] = 0;
    cfg.roots().iter().for_each(|&root| parents[ranks[root]] = 0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (rank, &block) in (1..).zip(order) {
            // The last predecessor first: of a loop's many breaks it is the deepest, so the walks add up to one.
            let known = cfg.predecessors(block).iter().rev().map(|&predecessor| ranks[predecessor]);
            let known = known.filter(|&rank| parents.get(rank).is_some_and(|&parent| parent != UNKNOWN));
            let parent = known.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            if let Some(parent) = parent.filter(|&parent| parents[rank] != 0 && parents[rank] != parent) {
                parents[rank] = parent;
                changed = true;
            }
        }
    }
    parents
}
