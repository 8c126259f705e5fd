//! Follows what some instructions need, and what that needs in turn.

use cranelift_entity::{EntitySet, SecondaryMap};
use nir_ir::analysis::Cfg;
use nir_ir::{Block, Body, Construct, Func, Instr, Op, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches;
use super::places::{Accesses, Place, Summaries};
use crate::edit::control::{ends_in_gap, own_jumps, removable};

/// What is needed of one function.
#[derive(Clone, Default)]
pub(super) struct Needed {
    pub(super) is_used: bool,
    pub(super) instrs: EntitySet<Instr>,
    pub(super) constructs: EntitySet<Construct>,
    /// Those for which it matters whether they run.
    blocks: EntitySet<Block>,
    /// A call needs all that it does.
    is_whole: bool,
}

/// What is known of one function.
struct Facts<'a> {
    body: &'a Body,
    predecessors: SecondaryMap<Block, Vec<Block>>,
    deciding_branches: SecondaryMap<Block, Vec<Instr>>,
    /// From 1.
    positions: SecondaryMap<Instr, usize>,
    /// Of each block, in order. Those that write [`Place::RUNNING`] are listed once more by themselves, since every
    /// instruction looks for them.
    writers: SecondaryMap<Block, Vec<Writer>>,
    enders: SecondaryMap<Block, Vec<Writer>>,
}

#[derive(Clone)]
struct Writer {
    instr: Instr,
    position: usize,
    accesses: Accesses,
}

impl<'a> Facts<'a> {
    fn new(body: &'a Body, summaries: &Summaries) -> Self {
        let cfg = Cfg::new(body);
        let (predecessors, positions, writers, enders) = Default::default();
        let deciding_branches = branches::deciding(body, &cfg);
        let mut facts = Self { body, predecessors, deciding_branches, positions, writers, enders };
        let mut position = 0;
        for block in body.blocks().chain([body.end_block()]) {
            facts.predecessors[block].extend(cfg.predecessors(block));
            if let Some(next) = body.next_block(block).filter(|_| ends_in_gap(body, block)) {
                facts.predecessors[next].push(block);
            }
            for instr in body.instrs_of(block) {
                position += 1;
                facts.positions[instr] = position;
                facts.add_writer(block, Writer { instr, position, accesses: summaries.accesses(body, instr) });
            }
        }
        facts
    }

    fn add_writer(&mut self, block: Block, writer: Writer) {
        let body = self.body;
        if writer.accesses.writes.contains(&Place::RUNNING) {
            if !body.op(writer.instr).ends_block() {
                self.enders[block].push(writer.clone());
            } else if let Some(construct) = body.owner(body.region_of(block)) {
                // No edge leads from a `return` to the code that it skips.
                let start = body.first_block(body[construct].first_arm());
                let skipped = if body[construct].is_loop() { start } else { body[construct].after() };
                self.enders[skipped].insert(0, Writer { position: 0, ..writer.clone() });
            }
        }
        if !writer.accesses.writes.is_empty() {
            self.writers[block].push(writer);
        }
    }
}

enum Need {
    Instr(Instr),
    Block(Block),
    Construct(Construct),
    /// The calls that lead to the function.
    Calls,
    Whole,
}

pub(super) struct Needs<'a> {
    shader: &'a Shader,
    summaries: &'a Summaries,
    facts: &'a FxHashMap<Func, Facts<'a>>,
    needed: SecondaryMap<Func, Needed>,
    pending: Vec<(Func, Need)>,
    /// For each place, the blocks that have been searched for its writers from their end.
    searched: FxHashMap<(Func, Place), FxHashSet<Block>>,
}

impl Needs<'_> {
    pub(super) fn of(shader: &Shader, roots: Vec<(Func, Instr)>) -> SecondaryMap<Func, Needed> {
        let summaries = &Summaries::new(shader);
        let facts = &shader.bodies().map(|(func, body)| (func, Facts::new(body, summaries))).collect();
        let (needed, searched) = Default::default();
        let mut needs = Needs { shader, summaries, facts, needed, pending: Vec::new(), searched };
        for (func, instr) in roots {
            needs.pending.extend([(func, Need::Instr(instr)), (func, Need::Calls)]);
        }
        let mut has_calls = EntitySet::new();
        while let Some((func, need)) = needs.pending.pop() {
            let is_first = !std::mem::replace(&mut needs.needed[func].is_used, true);
            let Some(facts) = facts.get(&func) else { continue };
            if is_first {
                needs.keep_what_cannot_go(func, facts.body);
            }
            match need {
                Need::Instr(instr) => needs.follow_instr(func, facts, instr, true),
                Need::Block(block) => needs.follow_block(func, facts, block),
                Need::Construct(construct) => needs.follow_construct(func, facts.body, construct),
                Need::Calls if has_calls.insert(func) => needs.follow_callers(func),
                Need::Calls => {}
                Need::Whole => needs.follow_whole(func, facts.body),
            }
        }
        needs.needed
    }

    fn push(&mut self, func: Func, instrs: impl IntoIterator<Item = Instr>) {
        self.pending.extend(instrs.into_iter().map(|instr| (func, Need::Instr(instr))));
    }

    fn keep_what_cannot_go(&mut self, func: Func, body: &Body) {
        let removable: FxHashSet<Construct> = removable(body).collect();
        let fixed = body.constructs().filter(|construct| body.is_fragment() && !removable.contains(construct));
        self.pending.extend(fixed.map(|construct| (func, Need::Construct(construct))));
        self.pending.push((func, Need::Block(body.entry())));
        // Which loop a fragment's `break` leaves may be cut off.
        let strays = body.blocks().filter(|&block| body.is_fragment() && body.innermost_loop(block).is_none());
        self.push(func, strays.filter_map(|block| Some(body.jump(block)?.0)));
    }

    /// A call that only leads to needed code doesn't `need_callee`'s other work.
    fn follow_instr(&mut self, func: Func, facts: &Facts<'_>, instr: Instr, needs_callee: bool) {
        let body = facts.body;
        if let (Op::Call { callee, .. }, true) = (body.op(instr), needs_callee) {
            self.pending.push((*callee, Need::Whole));
        }
        let Some(block) = body.block_of(instr).filter(|_| self.needed[func].instrs.insert(instr)) else { return };
        self.push(func, body.sources(instr));
        self.pending.push((func, Need::Block(block)));
        for (predecessor, _) in body.incoming(instr) {
            self.pending.push((func, Need::Block(predecessor)));
            self.push(func, body.jump(predecessor).map(|(jump, _)| jump));
        }
        for place in self.summaries.accesses(body, instr).reads.into_iter().chain([Place::RUNNING]) {
            if let Some(preamble) = body.preamble.filter(|_| place.is_left_by_preamble())
                && let Some(facts) = self.facts.get(&preamble)
            {
                self.follow_writers(preamble, facts, place.clone(), facts.body.end_block(), usize::MAX);
            }
            self.follow_writers(func, facts, place, block, facts.positions[instr]);
        }
    }

    /// Walks back from a position in `block`, until `place` is overwritten.
    fn follow_writers(&mut self, func: Func, facts: &Facts<'_>, place: Place, block: Block, position: usize) {
        let writers = if place == Place::RUNNING { &facts.enders } else { &facts.writers };
        let searched = self.searched.entry((func, place.clone())).or_default();
        let mut unsearched = vec![(block, position)];
        'blocks: while let Some((block, position)) = unsearched.pop() {
            let earlier = &writers[block][..writers[block].partition_point(|writer| writer.position < position)];
            for Writer { instr, accesses, .. } in earlier.iter().rev() {
                if accesses.writes.iter().any(|written| written.overlaps(&place)) {
                    self.pending.push((func, Need::Instr(*instr)));
                    // An ender looks for those before it by itself.
                    let is_last = accesses.overwrites && accesses.writes.contains(&place);
                    if is_last || place == Place::RUNNING && !facts.body.op(*instr).ends_block() {
                        continue 'blocks;
                    }
                }
            }
            let new = facts.predecessors[block].iter().filter(|&&predecessor| searched.insert(predecessor));
            unsearched.extend(new.map(|&predecessor| (predecessor, usize::MAX)));
        }
    }

    fn follow_block(&mut self, func: Func, facts: &Facts<'_>, block: Block) {
        if self.needed[func].blocks.insert(block) {
            let around = facts.body.owner(facts.body.region_of(block));
            self.pending.extend(around.map(|construct| (func, Need::Construct(construct))));
            self.push(func, facts.deciding_branches[block].iter().copied());
        }
    }

    fn follow_construct(&mut self, func: Func, body: &Body, construct: Construct) {
        if self.needed[func].constructs.insert(construct) {
            self.pending.push((func, Need::Block(body[construct].before())));
            self.push(func, body.branch(construct));
            if body[construct].is_loop() {
                self.push(func, own_jumps(body, construct));
            }
        }
    }

    fn follow_callers(&mut self, callee: Func) {
        for (func, body) in self.shader.bodies() {
            for call in body.instrs().filter(|&it| matches!(body.op(it), Op::Call { callee: to, .. } if *to == callee))
            {
                self.follow_instr(func, &self.facts[&func], call, false);
                self.pending.push((func, Need::Calls));
            }
        }
    }

    fn follow_whole(&mut self, func: Func, body: &Body) {
        if !std::mem::replace(&mut self.needed[func].is_whole, true) {
            self.push(func, body.instrs().filter(|&instr| !body.op(instr).can_eliminate()));
        }
    }
}
