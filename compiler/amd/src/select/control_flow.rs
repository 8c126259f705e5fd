//! The walk over a function, loops and jumps: scalar branches where all lanes agree, and exec masks where they may not.
//!
//! A lane that jumps while others go on is masked off, and rejoins at the loop's end or start. Whenever exec may have
//! become empty, the rest of the region is skipped, so scalar code never runs on behalf of no lane.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Error, Flow, Source, Value};
use nir_ir::ops::Intrinsic;
use nir_ir::{Block, Body, Construct, ConstructKind, Instr, Jump, Region, Stage};

use super::Selector;
use super::builder::Builder;
use super::helpers::Point;
use super::phis::Meeting;
use crate::isa::Opcode::*;
use crate::machine::SGPR;

/// How many jumps have masked lanes off so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Departures {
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
    pub is_split: bool,
    pub departures: Departures,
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

/// An arm of a construct that is to be selected next. Nesting is too deep for recursion, so what follows the arm is
/// handed back with it.
pub(super) struct Arm {
    region: Region,
    /// Where the lanes go that reach its end.
    successor: Block,
    afterwards: Box<Continuation>,
}

/// Gives the construct's next arm, if it has one.
type Continuation = dyn FnOnce(&mut Selector) -> Option<Arm>;

impl Arm {
    pub(super) fn new(
        region: Region,
        successor: Block,
        afterwards: impl FnOnce(&mut Selector) -> Option<Arm> + 'static,
    ) -> Self {
        Self { region, successor, afterwards: Box::new(afterwards) }
    }
}

/// An arm that is being selected, and the state of the region around it.
struct Open {
    arm: Arm,
    construct: Construct,
    departures: Departures,
    region_end: Option<BlockId>,
    knowledge: usize,
}

impl Selector<'_> {
    pub(super) fn walk(&mut self) -> Result<(), Error> {
        let (mut block, mut stack) = (self.body.entry(), Vec::new());
        loop {
            if self.code.has_threads() {
                self.block(block)?;
            }
            let (construct, departures, next) =
                match self.body.construct_after(block).filter(|_| self.code.has_threads()) {
                    Some(construct) => (construct, self.flow.departures, Some(self.begin(construct)?)),
                    None => {
                        let Some(open): Option<Open> = stack.pop() else { return Ok(()) };
                        (open.construct, open.departures, self.end_arm(open))
                    }
                };
            if let Some(arm) = next {
                block = self.body.first_block(arm.region);
                let (region_end, knowledge) = (self.flow.region_end.take(), self.code.knowledge());
                stack.push(Open { arm, construct, departures, region_end, knowledge });
            } else {
                block = self.body[construct].after();
                self.end(construct, departures);
            }
        }
    }

    fn begin(&mut self, construct: Construct) -> Result<Arm, Error> {
        let data = &self.body[construct];
        self.code.program.line = data.lines[0];
        match (data.kind(), self.body.branch(construct)) {
            (ConstructKind::If { then, otherwise }, Some(branch)) => {
                self.conditional(construct, branch, [then, otherwise])
            }
            (ConstructKind::Loop { body, continuing: None }, _) => Ok(self.repeat(construct, body)),
            _ => Err(Error::unsupported(data.lines[1], "continue {")),
        }
    }

    fn end_arm(&mut self, Open { arm, region_end, knowledge, .. }: Open) -> Option<Arm> {
        if let Some(end) = std::mem::replace(&mut self.flow.region_end, region_end) {
            self.code.continue_in(end);
            self.code.read_active();
        }
        self.arrive(self.body.last_block(arm.region), arm.successor, self.code.active.mask);
        self.code.forget_since(knowledge);
        (arm.afterwards)(self)
    }

    fn end(&mut self, construct: Construct, before: Departures) {
        self.flow.is_split |= self.flow.departures.continues != before.continues;
        if self.flow.departures != before && self.code.has_threads() {
            self.skip_rest_if_no_lanes();
        }
        self.leave_whole_quad_mode_after(Point::Construct(construct));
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
                self.code.leave_with(self.code.boolean(false));
                self.code.reached[Flow::Thread as usize] = false;
            }
        }
        Ok(())
    }

    /// Records that `lanes` take a jump. The caller masks them off.
    pub(super) fn depart(&mut self, jump: Instr, lanes: Source) -> Result<(), Error> {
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
            // A vertex would still have to export its outputs.
            (Some((_, Jump::Halt | Jump::Return)), _) if self.stage != Stage::Vertex => self.record_termination(lanes),
            _ => return Err(self.unsupported(jump)),
        }
        Ok(())
    }

    pub(super) fn record_termination(&mut self, lanes: Source) {
        self.flow.departures.terminations += 1;
        self.code.update(self.flow.running, |code, running| code.and_not(running, lanes));
        self.make_helpers(lanes);
    }

    fn repeat(&mut self, construct: Construct, body: Region) -> Arm {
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

        Arm::new(body, header, move |selector| {
            let Selector { body, code, flow, .. } = selector;
            code.program.line = body[construct].lines[2];
            let has_continued = flow.departures.continues != before.continues;
            if has_continued {
                let lanes = [code.read(continued), code.read(code.exec())];
                let lanes = code.or(lanes[0], lanes[1]);
                code.leave_with(lanes);
            }
            if has_continued || code.has_threads() {
                code.branch(if is_masked { s_cbranch_execnz } else { s_branch }, start, None);
            }
            (flow.innermost_loop, flow.is_split) = (outer_loop, was_split);
            flow.departures = Departures { terminations: flow.departures.terminations, ..before };
            code.active = outer;
            if is_masked {
                code.start(exit);
                code.reactivate(outer);
            }
            if flow.departures != before {
                let running = code.read(flow.running);
                let lanes = code.and(outer.mask, running);
                code.activate(lanes);
            }
            selector.enter_meeting(after);
            None
        })
    }
}
