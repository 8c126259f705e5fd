//! The walk over a function's tree of ifs and loops. What is left to do waits on a work list, so deep nesting costs no
//! stack.
//!
//! Whenever exec may have become empty, the rest of the region is skipped, so scalar code never runs on behalf of no
//! lane.

use nir_backend::{BlockId, Error, ReuseScope};
use nir_ir::{Block, Construct, ConstructKind, Region};

use super::Selector;
use super::conditional::{DivergentIf, If, UniformIf};
use super::jumps::DivergentJumps;
use super::loops::Loop;
use super::whole_quad::Point;
use crate::isa::Opcode::s_cbranch_execz;

pub(super) enum Task {
    /// Select a block, and go on to the construct after it.
    Block(Block),
    EndRegion(OpenRegion),
    UniformElse(UniformIf),
    EndUniformIf(If),
    DivergentElse(DivergentIf),
    EndDivergentIf(DivergentIf),
    EndLoop(Loop),
    /// Go on to the block after a construct. The jumps are those from before it.
    After(Construct, DivergentJumps),
}

/// An arm of an `if` or the body of a loop, while it is being selected.
pub(super) struct OpenRegion {
    region: Region,
    /// Where the lanes go that reach its end.
    successor: Block,
    /// The [`Walk::region_end`] of the region around it.
    outer_end: Option<BlockId>,
    reuse: ReuseScope,
}

#[derive(Default)]
pub(super) struct Walk {
    /// The next task is last.
    tasks: Vec<Task>,
    /// Where to go when the current region has no lane left, if anything does so.
    pub region_end: Option<BlockId>,
}

impl Selector<'_> {
    pub(super) fn walk(&mut self) -> Result<(), Error> {
        self.walk.tasks.push(Task::Block(self.body.entry()));
        while let Some(task) = self.walk.tasks.pop() {
            match task {
                Task::Block(block) => self.block(block)?,
                Task::EndRegion(region) => self.end_region(region),
                Task::UniformElse(branch) => self.uniform_else(branch),
                Task::EndUniformIf(branch) => self.end_uniform_if(branch),
                Task::DivergentElse(branch) => self.divergent_else(branch),
                Task::EndDivergentIf(branch) => self.end_divergent_if(branch),
                Task::EndLoop(ended) => self.end_loop(ended),
                Task::After(construct, before) => self.after_construct(construct, before),
            }
        }
        Ok(())
    }

    /// Has `region` selected next, with its lanes going on to `successor`, and then `afterwards` done.
    pub(super) fn begin_region(&mut self, region: Region, successor: Block, afterwards: Task) {
        let (outer_end, reuse) = (self.walk.region_end.take(), self.code.open_reuse_scope());
        self.walk.tasks.push(afterwards);
        self.walk.tasks.push(Task::EndRegion(OpenRegion { region, successor, outer_end, reuse }));
        self.walk.tasks.push(Task::Block(self.body.first_block(region)));
    }

    fn end_region(&mut self, OpenRegion { region, successor, outer_end, reuse }: OpenRegion) {
        if let Some(end) = std::mem::replace(&mut self.walk.region_end, outer_end) {
            self.code.continue_in(end);
            self.code.read_active();
        }
        self.add_edge(self.body.last_block(region), successor, self.code.active.mask);
        self.code.close_reuse_scope(reuse);
    }

    fn block(&mut self, block: Block) -> Result<(), Error> {
        if !self.code.has_threads() {
            return Ok(());
        }
        for instr in self.body.instrs_of(block) {
            self.instruction(instr)?;
            self.leave_whole_quad_mode_after(Point::Instr(instr));
        }
        if let Some((instr, jump)) = self.body.jump(block) {
            return self.jump(block, instr, jump);
        }
        match self.body.construct_after(block) {
            Some(construct) => self.begin_construct(construct),
            None => Ok(()),
        }
    }

    fn begin_construct(&mut self, construct: Construct) -> Result<(), Error> {
        let data = &self.body[construct];
        self.code.program.line = data.lines[0];
        self.walk.tasks.push(Task::After(construct, self.jumps.divergent));
        match (data.kind(), self.body.branch(construct)) {
            (ConstructKind::If { then, otherwise }, Some(branch)) => {
                self.begin_if(construct, branch, [then, otherwise])
            }
            (ConstructKind::Loop { body, continuing: None }, _) => {
                self.begin_loop(construct, body);
                Ok(())
            }
            _ => Err(Error::unsupported(data.lines[1], "continue {")),
        }
    }

    fn after_construct(&mut self, construct: Construct, before: DivergentJumps) {
        self.jumps.has_waiting_lanes |= self.jumps.divergent.continues != before.continues;
        if self.jumps.divergent != before && self.code.has_threads() {
            self.skip_rest_if_no_lanes();
        }
        self.leave_whole_quad_mode_after(Point::Construct(construct));
        self.walk.tasks.push(Task::Block(self.body[construct].after()));
    }

    pub(super) fn skip_rest_if_no_lanes(&mut self) {
        let end = *self.walk.region_end.get_or_insert_with(|| self.code.program.new_block());
        self.code.branch(s_cbranch_execz, end, None);
        self.code.continue_in_new_block();
    }
}
