//! `break`, `continue` and `halt`.
//!
//! A jump that the whole wave takes is a branch. A lane that jumps while others go on is masked off instead, and
//! rejoins at the loop's end or start.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Error, Flow, Source, Value};
use nir_ir::ops::Intrinsic;
use nir_ir::{Block, Body, Construct, Instr, Jump, Op, Stage};

use super::Selector;
use super::refusal::Refusal;
use crate::builder::Builder;
use crate::isa::Opcode::s_branch;
use crate::machine::SGPR;

/// How many jumps that mask lanes off have been selected so far. Comparing two counts tells whether the code between
/// them has one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct DivergentJumps {
    pub breaks: u32,
    pub continues: u32,
    pub terminations: u32,
}

/// Where the jumps of a loop lead.
#[derive(Clone, Copy)]
pub(super) struct LoopTargets {
    pub header: Block,
    pub after: Block,
    /// Where the wave goes once no lane is left.
    pub exit: BlockId,
    /// The variable for the lanes that have taken a `continue` in this iteration.
    pub continued: Value,
}

pub(super) struct Jumps {
    /// The variable for the lanes that have not terminated.
    pub running: Value,
    /// Where the threads go that halt, if they have more to do at the end.
    pub halted: Option<BlockId>,
    pub innermost_loop: Option<LoopTargets>,
    /// Whether lanes of the innermost loop's current iteration may be masked off, to come back later.
    pub has_waiting_lanes: bool,
    pub divergent: DivergentJumps,
    /// The constructs in which a lane may terminate.
    pub may_terminate: SecondaryMap<Construct, bool>,
}

fn may_terminate(op: &Op) -> bool {
    use Intrinsic::*;
    matches!(op.intrinsic(), Some(demote | demote_if | terminate | terminate_if | discard | discard_if))
        || op.intrinsic() == Some(launch_mesh_workgroups)
        || matches!(op, Op::Jump(Jump::Halt | Jump::Return | Jump::Abort))
}

impl Jumps {
    pub(super) fn new(body: &Body, code: &mut Builder) -> Self {
        let mut marked = SecondaryMap::new();
        for block in body.blocks() {
            if !body.instrs_of(block).any(|instr| may_terminate(body.op(instr))) {
                continue;
            }
            for construct in body.enclosing(block) {
                // Those around a marked construct are marked already.
                if marked[construct] {
                    break;
                }
                marked[construct] = true;
            }
        }
        Self {
            running: code.new_value(SGPR, code.wave.mask_size()),
            halted: None,
            innermost_loop: None,
            has_waiting_lanes: false,
            divergent: DivergentJumps::default(),
            may_terminate: marked,
        }
    }
}

impl Selector<'_> {
    /// The jump that ends `block`, which all active lanes take.
    pub(super) fn jump(&mut self, block: Block, instr: Instr, jump: Jump) -> Result<(), Error> {
        let lanes = self.code.active.mask;
        match (jump, self.jumps.innermost_loop) {
            (Jump::Break, Some(LoopTargets { after, exit, .. })) if !self.jumps.has_waiting_lanes => {
                self.add_edge(block, after, lanes);
                self.code.branch(s_branch, exit, None);
            }
            (Jump::Continue, Some(LoopTargets { header, .. })) if !self.jumps.has_waiting_lanes => {
                let target = self.add_edge(block, header, lanes);
                self.code.branch(s_branch, target, None);
            }
            _ => {
                self.divergent_jump(block, instr, jump, lanes)?;
                self.code.leave_with(self.code.boolean(false));
                self.code.reached[Flow::Thread as usize] = false;
            }
        }
        Ok(())
    }

    /// Records that `lanes` take the jump that ends `block`. The caller masks them off.
    pub(super) fn divergent_jump(
        &mut self,
        block: Block,
        instr: Instr,
        jump: Jump,
        lanes: Source,
    ) -> Result<(), Error> {
        match (jump, self.jumps.innermost_loop) {
            (Jump::Break, Some(LoopTargets { after, .. })) => {
                self.jumps.divergent.breaks += 1;
                self.add_edge(block, after, lanes);
            }
            (Jump::Continue, Some(LoopTargets { header, continued, .. })) => {
                self.jumps.divergent.continues += 1;
                self.code.update(continued, |code, others| code.or(others, lanes));
                self.add_edge(block, header, lanes);
            }
            (Jump::Halt | Jump::Return, _) => {
                // A vertex still has to hand on its outputs.
                if matches!(self.stage, Stage::Vertex | Stage::TessEvaluation) {
                    let end = *self.jumps.halted.get_or_insert_with(|| self.code.program.new_block());
                    self.code.edge(Flow::Thread, end);
                }
                self.record_termination(lanes);
            }
            _ => return Err(Refusal::Opcode.at(self.body, instr)),
        }
        Ok(())
    }

    pub(super) fn record_termination(&mut self, lanes: Source) {
        self.jumps.divergent.terminations += 1;
        self.code.update(self.jumps.running, |code, running| code.and_not(running, lanes));
        self.make_helpers(lanes);
    }
}
