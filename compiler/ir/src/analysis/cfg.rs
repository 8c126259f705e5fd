//! The edges between blocks. Stale once a block or a jump is added or removed.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Body};

#[derive(Clone, Debug)]
pub struct Cfg {
    successors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    roots: Vec<Block>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let mut cfg =
            Self { successors: SecondaryMap::new(), predecessors: SecondaryMap::new(), roots: vec![body.entry()] };
        cfg.successors.resize(body.block_capacity());
        cfg.predecessors.resize(body.block_capacity());
        for block in body.blocks() {
            let successors = body.successors(block);
            for &successor in &successors {
                if cfg.predecessors[successor].last() != Some(&block) {
                    cfg.predecessors[successor].push(block);
                }
            }
            cfg.successors[block] = successors;
            if body.ends_in_gap(block) {
                cfg.roots.extend(body.next_block(block));
            }
        }
        cfg
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// In the order of the text, unreachable ones included.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// Where control comes in: the entry, and in a fragment each block after a gap.
    pub(crate) fn roots(&self) -> &[Block] {
        &self.roots
    }

    /// The reachable blocks, each before its successors except along a back edge.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::new();
        let mut seen = SecondaryMap::<Block, bool>::new();
        for &root in self.roots.iter().rev() {
            let mut path = vec![(root, self.successors(root).iter())];
            if std::mem::replace(&mut seen[root], true) {
                continue;
            }
            while let Some((block, unvisited)) = path.last_mut() {
                // Backward, so that a `then` arm comes out before its `else`.
                match unvisited.rfind(|&&successor| !seen[successor]) {
                    Some(&next) => {
                        seen[next] = true;
                        path.push((next, self.successors(next).iter()));
                    }
                    None => {
                        order.push(*block);
                        path.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }
}
