//! Connects each read of a slot to the write that reaches it.
//!
//! Writes meet at their iterated dominance frontier, and a phi is made there only once a read needs it. The cost for
//! a slot depends on its own accesses and joins, not on the size of the function.

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Block, Body, Builder, Cursor, Instr, Op, Operand, Shape, Src, SrcData, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Undefs;
use crate::rewrite::redefine;

/// Something that holds a value, with its accesses. Within a block, record them in the order in which they run.
pub(crate) struct Slot {
    shape: Shape,
    accesses: Vec<(Block, Access)>,
}

enum Access {
    Write(Value),
    Read(Src),
}

impl Slot {
    pub(crate) fn new(shape: Shape) -> Self {
        Self { shape, accesses: Vec::new() }
    }

    /// The slot takes `value` in the block of `at`.
    pub(crate) fn write(&mut self, body: &Body, at: Instr, value: Value) {
        self.accesses.extend(body.block_of(at).map(|block| (block, Access::Write(value))));
    }

    /// `src` is to read what the slot holds.
    pub(crate) fn read(&mut self, body: &Body, src: Src) {
        self.accesses.extend(body.use_block(src).map(|block| (block, Access::Read(src))));
    }

    /// Turns `load` into a `mov` from the slot.
    pub(crate) fn replace_load(&mut self, body: &mut Body, load: Instr) {
        redefine(body, load, Op::Alu(AluOp::mov, AluFlags::empty()), [body.whole(load).into()]);
        self.read(body, body.src(load, 0));
    }

    /// Removes `store`, which writes the components of `value` that are in `mask`.
    pub(crate) fn replace_store(&mut self, body: &mut Body, store: Instr, mut value: Value, mask: u16) {
        let kept: Vec<u8> = (0..self.shape.components).filter(|component| mask >> component & 1 == 0).collect();
        if !kept.is_empty() {
            let components = (0..self.shape.components).map(|component| Operand::component(value, component));
            let gather = AluOp::vec(self.shape.components).expect("a value has a valid component count");
            value = Builder::at(Cursor::Before(store), body).alu(gather, components);
            kept.into_iter().for_each(|component| self.read(body, body.src(value, component.into())));
        }
        self.write(body, store, value);
        body.remove(store);
    }
}

/// Stale once a block or a jump is added or removed.
pub(crate) struct SsaBuilder {
    pub(super) cfg: Cfg,
    pub(super) dominance: Dominance,
    pub(super) undefs: Undefs,
    frontiers: Option<SecondaryMap<Block, SmallVec<[Block; 2]>>>,
}

impl SsaBuilder {
    pub(crate) fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        Self { dominance: Dominance::new(&cfg), cfg, undefs: Undefs::new(body), frontiers: None }
    }

    /// A read that no write reaches gets an `undefined`.
    pub(crate) fn connect(&mut self, body: &mut Body, slot: Slot) {
        let mut last_writes = FxHashMap::default();
        let mut open_reads = Vec::new();
        for (block, access) in slot.accesses {
            match access {
                Access::Write(value) => drop(last_writes.insert(block, value)),
                Access::Read(src) => match last_writes.get(&block) {
                    Some(&value) => body.set_value(src, value),
                    None => open_reads.push((block, src)),
                },
            }
        }
        if open_reads.is_empty() {
            return;
        }
        let joins = self.joins(last_writes.keys().copied().collect());
        let scopes = Scopes::new(&self.dominance, last_writes.keys().chain(&joins).copied().collect());
        let mut phis = FxHashMap::default();
        while let Some((block, src)) = open_reads.pop() {
            let mut phi_in = |body: &mut Body, join: Block| {
                *phis.entry(join).or_insert_with(|| {
                    let phi = Builder::at(Cursor::Start(join), body).phi(slot.shape, []);
                    let predecessors = self.cfg.predecessors(join);
                    let written = |from: Block| SrcData::phi(from, *last_writes.get(&from).unwrap_or(&phi));
                    body.set_srcs(phi, predecessors.iter().copied().map(written));
                    let incoming = predecessors.iter().copied().zip(body.srcs(phi));
                    open_reads.extend(incoming.filter(|(from, _)| !last_writes.contains_key(from)));
                    phi
                })
            };
            let above = self.dominance.parent(block).and_then(|parent| scopes.innermost(&self.dominance, parent));
            let value = match above {
                _ if joins.contains(&block) => phi_in(body, block),
                Some(above) => last_writes.get(&above).copied().unwrap_or_else(|| phi_in(body, above)),
                None => self.undefs.get(body, slot.shape),
            };
            body.set_value(src, value);
        }
    }

    fn joins(&mut self, mut writers: Vec<Block>) -> FxHashSet<Block> {
        let frontiers = self.frontiers.get_or_insert_with(|| self.dominance.frontiers(&self.cfg));
        let mut joins = FxHashSet::default();
        while let Some(writer) = writers.pop() {
            writers.extend(frontiers[writer].iter().filter(|&&join| joins.insert(join)));
        }
        joins
    }
}

/// Which of a few blocks is the nearest dominator, from each place in the dominator tree's preorder to the next.
struct Scopes(Vec<(u32, Option<Block>)>);

impl Scopes {
    fn new(dominance: &Dominance, mut blocks: Vec<Block>) -> Self {
        blocks.retain(|&block| dominance.is_reachable(block));
        blocks.sort_unstable_by_key(|&block| dominance.subtree(block).start);
        let (mut changes, mut open) = (vec![(0, None)], Vec::new());
        for block in blocks.into_iter().map(Some).chain([None]) {
            let start = block.map_or(u32::MAX, |block| dominance.subtree(block).start);
            while let Some(closed) = open.pop_if(|outer| dominance.subtree(*outer).end <= start) {
                changes.push((dominance.subtree(closed).end, open.last().copied()));
            }
            changes.push((start, block));
            open.extend(block);
        }
        Self(changes)
    }

    fn innermost(&self, dominance: &Dominance, block: Block) -> Option<Block> {
        let place = dominance.subtree(block).start;
        self.0[self.0.partition_point(|&(start, _)| start <= place) - 1].1
    }
}
