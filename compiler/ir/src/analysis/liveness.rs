//! Which values may still be read at each instruction. Stale after any edit.
//!
//! A phi reads its source at the end of the predecessor, and its own value is not live into its block.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::value_set::{Path, ValueSet};
use crate::{Block, Body, Instr, Value};

#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: SecondaryMap<Block, ValueSet>,
    live_out: SecondaryMap<Block, ValueSet>,
    /// Each instruction's place in the text, and how many values are live after it.
    positions: SecondaryMap<Instr, u32>,
    counts: SecondaryMap<Instr, u32>,
    /// For each block in which a value dies, the position of its last use. Sorted.
    deaths: Vec<(Value, Block, u32)>,
    capacity: usize,
}

impl Liveness {
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let (live_in, live_out, positions, counts, deaths) = Default::default();
        let mut liveness = Self { live_in, live_out, positions, counts, deaths, capacity: body.instr_capacity() };
        liveness.solve(body, cfg);
        (0..).zip(body.instrs()).for_each(|(position, instr)| liveness.positions[instr] = position);
        for block in body.blocks() {
            let mut live = liveness.live_out[block].clone();
            for instr in body.instrs_backward(block) {
                liveness.counts[instr] = live.len() as u32;
                let position = liveness.positions[instr];
                step_back(body, instr, &mut live, |value| liveness.deaths.push((value, block, position)));
            }
        }
        liveness.deaths.sort_unstable();
        liveness
    }

    /// Grows the sets until they settle, always at the latest block that has changed.
    fn solve(&mut self, body: &Body, cfg: &Cfg) {
        let blocks: Vec<Block> = body.blocks().collect();
        let mut ranks = SecondaryMap::<Block, usize>::new();
        for (rank, &block) in blocks.iter().enumerate() {
            ranks[block] = rank;
            for (predecessor, value) in body.phis(block).flat_map(|phi| body.incoming(phi)) {
                self.live_out[predecessor].set(Path::new(value, self.capacity), true);
            }
        }
        let mut pending: BTreeSet<usize> = (0..blocks.len()).collect();
        while let Some(block) = pending.pop_last().map(|rank| blocks[rank]) {
            let mut live = self.live_out[block].clone();
            body.instrs_backward(block).for_each(|instr| step_back(body, instr, &mut live, |_| {}));
            for &predecessor in cfg.predecessors(block) {
                let grown = self.live_out[predecessor].union(&live);
                if grown.len() > self.live_out[predecessor].len() {
                    self.live_out[predecessor] = grown;
                    pending.insert(ranks[predecessor]);
                }
            }
            self.live_in[block] = live;
        }
    }

    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        self.live_in[block].contains(Path::new(value, self.capacity))
    }

    pub fn is_live_out(&self, value: Value, block: Block) -> bool {
        self.live_out[block].contains(Path::new(value, self.capacity))
    }

    /// Whether `value` has been made by the end of `instr` and may be read later. Two values interfere if one is live
    /// after the other.
    pub fn is_live_after(&self, body: &Body, value: Value, instr: Instr) -> bool {
        let Some(block) = body.block_of(instr) else { return false };
        let is_made = body.block_of(value) != Some(block) || self.positions[value] <= self.positions[instr];
        let death = self.deaths.binary_search_by_key(&(value, block), |&(value, block, _)| (value, block));
        let dies_later = death.is_ok_and(|index| self.deaths[index].2 > self.positions[instr]);
        is_made && (dies_later || self.is_live_out(value, block))
    }

    /// How many values are live after `instr`.
    pub fn count_after(&self, instr: Instr) -> usize {
        self.counts[instr] as usize
    }

    /// The values that are live after `instr`. It walks the rest of the block.
    pub fn live_after(&self, body: &Body, instr: Instr) -> Vec<Value> {
        let Some(block) = body.block_of(instr) else { return Vec::new() };
        let mut live = self.live_out[block].clone();
        let later = body.instrs_backward(block).take_while(|&later| later != instr);
        later.for_each(|later| step_back(body, later, &mut live, |_| {}));
        live.to_vec()
    }
}

/// Turns what is live after `instr` into what is live before it, and reports the values that it is the last to read.
fn step_back(body: &Body, instr: Instr, live: &mut ValueSet, mut on_last_use: impl FnMut(Value)) {
    live.set(Path::new(instr, body.instr_capacity()), false);
    for value in body.sources(instr).filter(|_| !body.op(instr).is_phi()) {
        if live.set(Path::new(value, body.instr_capacity()), true) {
            on_last_use(value);
        }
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
    let values = || body.instrs().filter(|&instr| body[instr].def.is_some());
    for (instr, expected) in values().zip([&[0][..], &[0, 1], &[1, 2], &[1, 2, 3], &[4], &[1, 5], &[]]) {
        let live: Vec<Value> = values().filter(|&value| liveness.is_live_after(body, value, instr)).collect();
        assert_eq!(live.iter().filter_map(|&value| body[value].number).collect::<Vec<_>>(), expected);
        assert_eq!((liveness.count_after(instr), liveness.live_after(body, instr)), (live.len(), live));
    }
}
