//! Ifs, loops and jumps: scalar branches where all lanes agree, and exec masks where they may not.
//!
//! A lane that jumps while others go on is masked off, and rejoins at the loop's end or start. Whenever exec may have
//! become empty, the rest of the region is skipped, so scalar code never runs on behalf of no lane.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Error, Flow, Source, Value};
use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Block, Body, Construct, ConstructKind, Instr, Jump, Node, Region};

use super::Selector;
use super::builder::Builder;
use super::helpers::Point;
use super::phis::Meeting;
use crate::isa::Opcode::*;
use crate::machine::{Op, SGPR, as_constant};

/// How many jumps have masked lanes off so far.
#[derive(Clone, Copy, Default, PartialEq)]
struct Departures {
    breaks: u32,
    continues: u32,
    terminations: u32,
}

#[derive(Clone, Copy)]
struct Loop {
    header: Block,
    after: Block,
    /// Where the wave goes once no lane is left.
    exit: BlockId,
    /// The variable for the lanes that have taken a `continue` in this iteration.
    continued: Value,
}

pub(super) struct State {
    /// The variable for the lanes that have not terminated.
    pub running: Value,
    /// Where to go when the current region has no lane left, if anything does so.
    pub region_end: Option<BlockId>,
    innermost_loop: Option<Loop>,
    /// Whether lanes of the innermost loop's current iteration may be masked off, to come back later.
    is_split: bool,
    departures: Departures,
    may_terminate: SecondaryMap<Construct, bool>,
}

fn may_terminate(op: &nir_ir::Op) -> bool {
    use Intrinsic::*;
    matches!(op.intrinsic(), Some(demote | demote_if | terminate | terminate_if | discard | discard_if))
        || matches!(op, nir_ir::Op::Jump(Jump::Halt | Jump::Return | Jump::Abort))
}

impl State {
    pub(super) fn new(body: &Body, code: &mut Builder) -> Self {
        let mut marks = SecondaryMap::new();
        for block in
            body.instrs().filter(|&instr| may_terminate(body.op(instr))).filter_map(|instr| body.block_of(instr))
        {
            body.enclosing(block).take_while(|&construct| !std::mem::replace(&mut marks[construct], true)).count();
        }
        let running = code.new_value(SGPR, code.wave.mask_size());
        Self {
            running,
            region_end: None,
            innermost_loop: None,
            is_split: false,
            departures: Departures::default(),
            may_terminate: marks,
        }
    }
}

impl Selector<'_> {
    pub(super) fn nodes(&mut self, region: Region) -> Result<(), Error> {
        for node in self.body.nodes(region) {
            if !self.code.has_threads() {
                break;
            }
            match node {
                Node::Block(block) => self.block(block)?,
                Node::Construct(construct) => self.construct(construct)?,
            }
        }
        Ok(())
    }

    fn region(&mut self, region: Region) -> Result<(), Error> {
        let (outer_end, knowledge) = (self.flow.region_end.take(), self.code.knowledge());
        self.nodes(region)?;
        if let Some(end) = std::mem::replace(&mut self.flow.region_end, outer_end) {
            self.code.continue_in(end);
            self.code.read_active();
        }
        self.code.forget_since(knowledge);
        Ok(())
    }

    pub(super) fn skip_rest_if_no_lanes(&mut self) {
        let end = *self.flow.region_end.get_or_insert_with(|| self.code.program.new_block());
        self.code.branch(s_cbranch_execz, end, None);
        self.code.continue_in_new_block();
    }

    fn block(&mut self, block: Block) -> Result<(), Error> {
        for instr in self.body.instrs_of(block) {
            self.instruction(instr)?;
            self.leave_whole_quad_mode_after(Point::Instr(instr));
        }
        let Some((instr, jump)) = self.body.jump(block) else { return Ok(()) };
        match (jump, self.flow.innermost_loop) {
            (Jump::Break, Some(Loop { after, exit, .. })) if !self.flow.is_split => {
                self.arrive(block, after, self.code.active.mask);
                self.code.branch(s_branch, exit, None);
            }
            (Jump::Continue, Some(Loop { header, .. })) if !self.flow.is_split => {
                let target = self.arrive(block, header, self.code.active.mask);
                self.code.branch(s_branch, target, None);
            }
            _ => {
                self.depart(instr, self.code.active.mask)?;
                self.leave_with(self.code.boolean(false));
                self.code.reached[Flow::Thread as usize] = false;
            }
        }
        Ok(())
    }

    /// Records that `lanes` take a jump. The caller masks them off.
    fn depart(&mut self, jump: Instr, lanes: Source) -> Result<(), Error> {
        let place = self.body.block_of(jump).and_then(|block| Some((block, self.body.jump(block)?.1)));
        match (place, self.flow.innermost_loop) {
            (Some((block, Jump::Break)), Some(Loop { after, .. })) => {
                self.flow.departures.breaks += 1;
                self.arrive(block, after, lanes);
            }
            (Some((block, Jump::Continue)), Some(Loop { header, continued, .. })) => {
                self.flow.departures.continues += 1;
                self.code.update(continued, |code, others| code.or(others, lanes));
                self.arrive(block, header, lanes);
            }
            (Some((_, Jump::Halt | Jump::Return)), _) => self.record_termination(lanes),
            _ => return Err(self.unsupported(jump)),
        }
        Ok(())
    }

    pub(super) fn record_termination(&mut self, lanes: Source) {
        self.flow.departures.terminations += 1;
        self.code.update(self.flow.running, |code, running| code.and_not(running, lanes));
        self.make_helpers(lanes);
    }

    /// Ends the block for the threads, and goes on with `lanes` only.
    fn leave_with(&mut self, lanes: Source) {
        self.code.program.emit(Op::Leave, [], []);
        self.code.activate(lanes);
    }

    fn construct(&mut self, construct: Construct) -> Result<(), Error> {
        let (data, before) = (&self.body[construct], self.flow.departures);
        self.code.program.line = data.lines[0];
        match (data.kind(), self.body.branch(construct)) {
            (ConstructKind::If { then, otherwise }, Some(branch)) => {
                self.conditional(construct, branch, [then, otherwise])?
            }
            (ConstructKind::Loop { body, continuing: None }, _) => self.repeat(construct, body)?,
            _ => return Err(Error::unsupported(data.lines[1], "continue {")),
        }
        self.flow.is_split |= self.flow.departures.continues != before.continues;
        if self.flow.departures != before && self.code.has_threads() {
            self.skip_rest_if_no_lanes();
        }
        self.leave_whole_quad_mode_after(Point::Construct(construct));
        Ok(())
    }

    /// The only block of an arm that needs no code, but for a jump. Its lanes can go on from before the `if`.
    fn bare_block(&self, arm: Region) -> Option<Block> {
        let is_free = |instr| match self.body.op(instr) {
            nir_ir::Op::Alu(op, _) => *op == AluOp::mov || op.is_vec(),
            op => matches!(op, nir_ir::Op::Const(_) | nir_ir::Op::Undef | nir_ir::Op::Jump(_)),
        };
        Some(self.body.first_block(arm))
            .filter(|&block| block == self.body.last_block(arm) && self.body.instrs_of(block).all(is_free))
    }

    fn conditional(&mut self, construct: Construct, branch: Instr, mut arms: [Region; 2]) -> Result<(), Error> {
        let is_divergent = self.divergence.is_divergent(branch);
        let mut condition = self.condition(branch, 0)?;
        // A uniform jump is a branch of its own, so its arm is not bare.
        let mut bare =
            arms.map(|arm| self.bare_block(arm).filter(|&block| is_divergent || self.body.jump(block).is_none()));
        let swaps = bare[0].is_some_and(|block| bare[1].is_none() || self.body.jump(block).is_some());
        if swaps {
            arms.reverse();
            bare.reverse();
            condition = self.code.not(condition);
        }
        for instr in bare[1].into_iter().flat_map(|block| self.body.instrs_of(block)) {
            self.instruction(instr)?;
        }
        self.code.program.line = self.body[construct].lines[0];
        if !is_divergent {
            return self.uniform_if(construct, condition, arms, bare[1]);
        }
        let is_always_taken = !swaps && self.body[construct].hint.contains("always taken");
        let was_split = std::mem::replace(&mut self.flow.is_split, true);
        self.divergent_if(construct, condition, arms, bare[1], is_always_taken)?;
        self.flow.is_split = was_split;
        Ok(())
    }

    /// Selects an arm, and sends the lanes that reach its end to `after`.
    fn arm(&mut self, arm: Region, after: Block) -> Result<(), Error> {
        self.region(arm)?;
        self.arrive(self.body.last_block(arm), after, self.code.active.mask);
        Ok(())
    }

    fn uniform_if(
        &mut self,
        construct: Construct,
        mask: Source,
        arms: [Region; 2],
        bare: Option<Block>,
    ) -> Result<(), Error> {
        let (after, lines) = (self.body[construct].after(), self.body[construct].lines);
        let (outer, before, was_split) = (self.code.active, self.flow.departures, self.flow.is_split);
        let merge = self.open_meeting(after, Meeting::Together);
        let second = match bare {
            Some(block) => self.arrive(block, after, outer.mask),
            None => self.code.program.new_block(),
        };
        let condition = self.code.any(mask);
        let scc = self.code.scc(condition);
        self.code.edge(Flow::Thread, second);
        self.code.branch(if condition.inverted { s_cbranch_scc1 } else { s_cbranch_scc0 }, second, Some(scc));
        self.code.continue_in_new_block();
        self.arm(arms[0], after)?;
        if bare.is_none() {
            self.code.program.line = lines[1];
            self.code.branch(s_branch, merge, None);
            self.code.start(second);
            (self.code.active, self.flow.is_split) = (outer, was_split);
            self.arm(arms[1], after)?;
        }
        self.code.program.line = lines[2];
        self.enter_meeting(after);
        self.code.active = outer;
        if self.flow.departures != before {
            self.code.read_active();
        }
        Ok(())
    }

    fn divergent_if(
        &mut self,
        construct: Construct,
        condition: Source,
        arms: [Region; 2],
        bare: Option<Block>,
        is_always_taken: bool,
    ) -> Result<(), Error> {
        let (after, lines) = (self.body[construct].after(), self.body[construct].lines);
        let outer = self.code.active;
        self.open_meeting(after, Meeting::Choice { condition, first: self.body.last_block(arms[0]) });
        let first_lanes = self.code.only_active(condition);
        let (first, second, end) =
            (self.code.program.new_block(), self.code.program.new_block(), self.code.program.new_block());
        let bare_jump = bare.and_then(|block| self.body.jump(block));
        match (bare, bare_jump) {
            (_, Some((jump, _))) => {
                let lanes = self.code.and_not(outer.mask, first_lanes);
                self.depart(jump, lanes)?;
            }
            (Some(block), None) => drop(self.arrive(block, after, outer.mask)),
            (None, _) => self.code.edge(Flow::Thread, second),
        }

        let before = self.flow.departures;
        self.leave_with(first_lanes);
        if !is_always_taken && as_constant(first_lanes).is_none_or(|lanes| lanes == 0) {
            self.code.branch(s_cbranch_execz, second, None);
        }
        self.code.continue_in(first);
        let exec_writes = self.code.exec_writes;
        self.arm(arms[0], after)?;
        let first_has_survivors = self.code.has_threads();
        self.code.program.line = lines[1];
        self.code.start(second);

        let survivors = if first_has_survivors { self.code.read(self.code.exec()) } else { self.code.boolean(false) };
        let taken = if self.code.exec_writes == exec_writes { self.code.exec() } else { first_lanes };
        let second_lanes = self.code.and_not(outer.mask, taken);
        if bare.is_none() {
            self.code.activate(second_lanes);
            self.code.branch(s_cbranch_execz, end, None);
            self.code.continue_in_new_block();
            self.arm(arms[1], after)?;
        }
        self.code.program.line = lines[2];
        self.code.start(end);
        match (bare_jump, self.flow.departures == before) {
            (Some(_), true) => self.code.assume_active(first_lanes),
            (Some(_), false) => self.code.read_active(),
            (None, true) => self.code.reactivate(outer),
            (None, false) => {
                let second_survivors = if bare.is_none() { self.code.read(self.code.exec()) } else { second_lanes };
                let lanes = self.code.or(survivors, second_survivors);
                self.code.activate(lanes);
            }
        }
        self.enter_meeting(after);
        Ok(())
    }

    fn repeat(&mut self, construct: Construct, body: Region) -> Result<(), Error> {
        let (header, after) = (self.body.first_block(body), self.body[construct].after());
        let has_late_lanes = self.divergence.has_divergent_continue(construct);
        let is_masked =
            has_late_lanes || self.divergence.has_divergent_break(construct) || self.flow.may_terminate[construct];
        let meeting = |is_apart| if is_apart { Meeting::Apart } else { Meeting::Together };
        let (outer, before) = (self.code.active, self.flow.departures);
        let merge = self.open_meeting(after, meeting(is_masked));
        let exit = if is_masked { self.code.program.new_block() } else { merge };
        let start = self.open_meeting(header, meeting(has_late_lanes));
        self.arrive(self.body[construct].before(), header, outer.mask);
        self.enter_header(header);
        if is_masked {
            self.code.read_active();
        }
        let continued = self.code.copy_to(SGPR, self.code.boolean(false));

        let outer_loop = self.flow.innermost_loop.replace(Loop { header, after, exit, continued });
        let was_split = std::mem::replace(&mut self.flow.is_split, false);
        self.arm(body, header)?;
        self.code.program.line = self.body[construct].lines[2];
        let has_continued = self.flow.departures.continues != before.continues;
        if has_continued {
            let lanes = [self.code.read(continued), self.code.read(self.code.exec())];
            let lanes = self.code.or(lanes[0], lanes[1]);
            self.leave_with(lanes);
        }
        if has_continued || self.code.has_threads() {
            self.code.branch(if is_masked { s_cbranch_execnz } else { s_branch }, start, None);
        }
        (self.flow.innermost_loop, self.flow.is_split) = (outer_loop, was_split);
        self.flow.departures = Departures { terminations: self.flow.departures.terminations, ..before };

        self.code.active = outer;
        if is_masked {
            self.code.start(exit);
            if self.flow.departures == before {
                self.code.reactivate(outer);
            } else {
                let running = self.code.read(self.flow.running);
                let lanes = self.code.and(outer.mask, running);
                self.code.activate(lanes);
            }
        }
        self.enter_meeting(after);
        Ok(())
    }
}
