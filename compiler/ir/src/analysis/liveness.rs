//! How many values may still be read after each instruction. Stale after any edit.
//!
//! A phi reads its source at the end of the predecessor, and its own value is not live into its block.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::value_set::{Path, ValueSet};
use crate::{Block, Body, Instr};

#[derive(Clone, Debug)]
pub struct Liveness {
    counts: SecondaryMap<Instr, u32>,
}

impl Liveness {
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let (live_out, mut counts) = (live_out(body, cfg), SecondaryMap::new());
        for block in body.blocks() {
            let mut live = live_out[block].clone();
            for instr in body.instrs_backward(block) {
                counts[instr] = live.len() as u32;
                step_back(body, instr, &mut live);
            }
        }
        Self { counts }
    }

    pub fn count_after(&self, instr: Instr) -> usize {
        self.counts[instr] as usize
    }
}

/// What is live at the end of each block. The sets grow until they settle, always at the latest block that has changed.
fn live_out(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, ValueSet> {
    let blocks: Vec<Block> = body.blocks().collect();
    let (mut live_out, mut ranks) = (SecondaryMap::<Block, ValueSet>::new(), SecondaryMap::<Block, usize>::new());
    for (rank, &block) in blocks.iter().enumerate() {
        ranks[block] = rank;
        for (predecessor, value) in body.phis(block).flat_map(|phi| body.incoming(phi)) {
            live_out[predecessor].set(Path::new(value, body.instr_capacity()), true);
        }
    }
    let mut pending: BTreeSet<usize> = (0..blocks.len()).collect();
    while let Some(block) = pending.pop_last().map(|rank| blocks[rank]) {
        let mut live = live_out[block].clone();
        body.instrs_backward(block).for_each(|instr| step_back(body, instr, &mut live));
        for &predecessor in cfg.predecessors(block) {
            let grown = live_out[predecessor].union(&live);
            if grown.len() > live_out[predecessor].len() {
                live_out[predecessor] = grown;
                pending.insert(ranks[predecessor]);
            }
        }
    }
    live_out
}

/// Turns what is live after `instr` into what is live before it.
fn step_back(body: &Body, instr: Instr, live: &mut ValueSet) {
    live.set(Path::new(instr, body.instr_capacity()), false);
    for value in body.sources(instr).filter(|_| !body.op(instr).is_phi()) {
        live.set(Path::new(value, body.instr_capacity()), true);
    }
}

#[test]
fn values_live_round_a_loop_but_not_on_the_way_out() {
    let source = crate::Source::parse(
        "impl main {\nblock b0:\n32 %0 = undefined\n32 %1 = undefined
        loop {
            block b1:\n32 %2 = phi b0: %0, b4: %5\n1 %3 = ieq %2, %1
            if %3 {\nblock b2:\n32 %4 = mov %2\nbreak\n} else {\nblock b3:\n}
            block b4:\n32 %5 = ineg %2
        }
        block b5:\n32 %6 = mov %4\n}\n",
    );
    let (_, body) = source.as_ref().unwrap().shader().bodies().next().unwrap();
    let liveness = Liveness::new(body, &Cfg::new(body));
    let values = body.instrs().filter(|&instr| body[instr].def.is_some());
    assert_eq!(values.map(|value| liveness.count_after(value)).collect::<Vec<_>>(), [1, 2, 2, 3, 1, 2, 0]);
}
