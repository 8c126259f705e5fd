//! How much may still be read after each instruction. Stale after any edit.
//!
//! A phi reads its source at the end of the predecessor, and its own value is not live into its block.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::value_set::{Path, ValueSet};
use crate::{Block, Body, Instr, Src};

/// What is counted: whole values, or the words of a register file. They are numbered from 0.
pub(super) trait Units {
    fn count(&self) -> usize;
    fn written_by(&self, instr: Instr) -> impl Iterator<Item = u32>;
    fn read_by(&self, src: Src) -> impl Iterator<Item = u32>;
}

struct WholeValues<'a>(&'a Body);

impl Units for WholeValues<'_> {
    fn count(&self) -> usize {
        self.0.instr_capacity()
    }

    fn written_by(&self, instr: Instr) -> impl Iterator<Item = u32> {
        [instr.as_u32()].into_iter()
    }

    fn read_by(&self, src: Src) -> impl Iterator<Item = u32> {
        [self.0[src].value.as_u32()].into_iter()
    }
}

#[derive(Clone, Debug)]
pub struct Liveness {
    counts: SecondaryMap<Instr, u32>,
    pub(super) live_out: SecondaryMap<Block, ValueSet>,
}

impl Liveness {
    /// Counts values.
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        Self::of(&WholeValues(body), body, cfg)
    }

    pub(super) fn of(units: &impl Units, body: &Body, cfg: &Cfg) -> Self {
        let (live_out, mut counts) = (live_out(units, body, cfg), SecondaryMap::new());
        for block in body.blocks() {
            let mut live = live_out[block].clone();
            for instr in body.instrs_backward(block) {
                counts[instr] = live.len() as u32;
                step_back(units, body, instr, &mut live);
            }
        }
        Self { counts, live_out }
    }

    pub fn count_after(&self, instr: Instr) -> usize {
        self.counts[instr] as usize
    }

    /// The units that [`Self::count_after`] counts.
    pub(super) fn after(&self, units: &impl Units, body: &Body, instr: Instr) -> ValueSet {
        let Some(block) = body.block_of(instr) else { return ValueSet::Empty };
        let mut live = self.live_out[block].clone();
        for later in body.instrs_backward(block).take_while(|&later| later != instr) {
            step_back(units, body, later, &mut live);
        }
        live
    }
}

/// What is live at the end of each block. The sets grow until they settle, always at the latest block that has changed.
fn live_out(units: &impl Units, body: &Body, cfg: &Cfg) -> SecondaryMap<Block, ValueSet> {
    let blocks: Vec<Block> = body.blocks().collect();
    let (mut live_out, mut ranks) = (SecondaryMap::<Block, ValueSet>::new(), SecondaryMap::<Block, usize>::new());
    for (rank, &block) in blocks.iter().enumerate() {
        ranks[block] = rank;
        for src in body.phis(block).flat_map(|phi| body.srcs(phi)) {
            if let Some(predecessor) = body[src].predecessor() {
                add_reads(units, src, &mut live_out[predecessor]);
            }
        }
    }
    let mut pending: BTreeSet<usize> = (0..blocks.len()).collect();
    while let Some(block) = pending.pop_last().map(|rank| blocks[rank]) {
        let mut live = live_out[block].clone();
        body.instrs_backward(block).for_each(|instr| step_back(units, body, instr, &mut live));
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
fn step_back(units: &impl Units, body: &Body, instr: Instr, live: &mut ValueSet) {
    for unit in units.written_by(instr) {
        live.set(Path::new(unit, units.count()), false);
    }
    if !body.op(instr).is_phi() {
        body.srcs(instr).for_each(|src| add_reads(units, src, live));
    }
}

fn add_reads(units: &impl Units, src: Src, live: &mut ValueSet) {
    for unit in units.read_by(src) {
        live.set(Path::new(unit, units.count()), true);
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
