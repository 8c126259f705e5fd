//! Ifs: a scalar branch where the condition is uniform, and otherwise both arms in turn under exec masks.

use nir_backend::{BlockId, Error, Flow, Source};
use nir_ir::attribute::SelectionControl;
use nir_ir::ops::AluOp;
use nir_ir::{Block, Construct, Instr, Op, Region};

use super::Selector;
use super::jumps::DivergentJumps;
use super::phis::Merge;
use super::walk::Task;
use crate::builder::Lanes;
use crate::isa::Opcode::*;
use crate::machine::as_constant;

/// An `if` that is being selected. Its arms may have been swapped, so that the `else` is the empty one.
#[derive(Clone, Copy)]
pub(super) struct If {
    construct: Construct,
    after: Block,
    condition: Source,
    then: Region,
    otherwise: Region,
    /// The only block of the `else`, if that needs no code but for a jump. Its lanes then go on from before the `if`.
    empty_else: Option<Block>,
    /// The rest is the state from before the `if`.
    outer_lanes: Lanes,
    had_waiting_lanes: bool,
    /// A jump in an empty `else` counts among these.
    jumps_before: DivergentJumps,
}

pub(super) struct UniformIf {
    common: If,
    else_start: BlockId,
    end: BlockId,
}

pub(super) struct DivergentIf {
    common: If,
    /// The lanes that entered the `then`.
    then_lanes: Lanes,
    /// Where the wave goes from the current arm, and at once if that has no lane.
    next: BlockId,
    /// Once the `then` has ended: the lanes that reached its end, and those of the `else`.
    then_survivors: Source,
    else_lanes: Source,
}

impl Selector<'_> {
    /// The only block of an arm that needs no code but for a jump.
    fn empty_block(&self, arm: Region) -> Option<Block> {
        let needs_no_code = |instr| match self.body.op(instr) {
            Op::Alu(op, _) => *op == AluOp::mov || op.is_vec(),
            op => matches!(op, Op::Const(_) | Op::Undef | Op::Jump(_)),
        };
        let block = self.body.first_block(arm);
        (block == self.body.last_block(arm) && self.body.instrs_of(block).all(needs_no_code)).then_some(block)
    }

    pub(super) fn begin_if(&mut self, construct: Construct, branch: Instr, mut arms: [Region; 2]) -> Result<(), Error> {
        let is_divergent = self.divergence.is_divergent(branch);
        let mut condition = self.condition(branch).map_err(|refusal| refusal.at(self.body, branch))?;
        // A uniform jump is a branch of its own, so its arm is not empty.
        let mut empty =
            arms.map(|arm| self.empty_block(arm).filter(|&block| is_divergent || self.body.jump(block).is_none()));
        let swaps = empty[0].is_some_and(|block| empty[1].is_none() || self.body.jump(block).is_some());
        if swaps {
            arms.reverse();
            empty.reverse();
            condition = self.code.not(condition);
        }
        if let Some(block) = empty[1] {
            for instr in self.body.instrs_of(block) {
                self.instruction(instr)?;
            }
        }
        let data = &self.body[construct];
        self.code.program.line = data.lines[0];
        let this = If {
            construct,
            after: data.after(),
            condition,
            then: arms[0],
            otherwise: arms[1],
            empty_else: empty[1],
            outer_lanes: self.code.active,
            had_waiting_lanes: self.jumps.has_waiting_lanes,
            jumps_before: self.jumps.divergent,
        };
        if is_divergent {
            return self
                .begin_divergent_if(this, !swaps && data.control() == Some(SelectionControl::DivergentAlwaysTaken));
        }
        self.begin_uniform_if(this);
        Ok(())
    }

    fn begin_uniform_if(&mut self, this: If) {
        let end = self.declare_merge(this.after, Merge::Uniform);
        let else_start = match this.empty_else {
            Some(block) => self.add_edge(block, this.after, this.outer_lanes.mask),
            None => self.code.program.new_block(),
        };
        let condition = self.code.any(this.condition);
        let scc = self.code.scc(condition);
        self.code.edge(Flow::Thread, else_start);
        self.code.branch(if condition.inverted { s_cbranch_scc1 } else { s_cbranch_scc0 }, else_start, Some(scc));
        self.code.continue_in_new_block();
        let afterwards = match this.empty_else {
            Some(_) => Task::EndUniformIf(this),
            None => Task::UniformElse(UniformIf { common: this, else_start, end }),
        };
        self.begin_region(this.then, this.after, afterwards);
    }

    pub(super) fn uniform_else(&mut self, UniformIf { common: this, else_start, end }: UniformIf) {
        self.code.program.line = self.body[this.construct].lines[1];
        self.code.branch(s_branch, end, None);
        self.code.start(else_start);
        self.code.active = this.outer_lanes;
        self.jumps.has_waiting_lanes = this.had_waiting_lanes;
        self.begin_region(this.otherwise, this.after, Task::EndUniformIf(this));
    }

    pub(super) fn end_uniform_if(&mut self, this: If) {
        self.code.active = this.outer_lanes;
        self.start_merge(this.after);
        if self.jumps.divergent != this.jumps_before {
            self.code.read_active();
        }
    }

    fn begin_divergent_if(&mut self, mut this: If, is_always_taken: bool) -> Result<(), Error> {
        let If { after, condition, outer_lanes, .. } = this;
        self.declare_merge(after, Merge::DivergentIf { condition, then_block: self.body.last_block(this.then) });
        self.jumps.has_waiting_lanes = true;
        let (lanes, else_start) = (self.code.only_active(condition), self.code.program.new_block());
        match this.empty_else.map(|block| (block, self.body.jump(block))) {
            Some((block, Some((instr, jump)))) => {
                let others = self.code.and_not(outer_lanes.mask, lanes);
                self.divergent_jump(block, instr, jump, others)?;
                this.jumps_before = self.jumps.divergent;
            }
            Some((block, None)) => _ = self.add_edge(block, after, outer_lanes.mask),
            None => self.code.edge(Flow::Thread, else_start),
        }
        self.code.leave_with(lanes);
        if !is_always_taken && lanes != outer_lanes.mask && as_constant(lanes).is_none_or(|lanes| lanes == 0) {
            self.code.branch(s_cbranch_execz, else_start, None);
        }
        self.code.continue_in_new_block();
        let (then_lanes, none) = (self.code.active, self.code.boolean(false));
        let open = DivergentIf { common: this, then_lanes, next: else_start, then_survivors: none, else_lanes: none };
        self.begin_region(this.then, after, Task::DivergentElse(open));
        Ok(())
    }

    pub(super) fn divergent_else(&mut self, mut open: DivergentIf) {
        let (this, code) = (open.common, &mut self.code);
        code.program.line = self.body[this.construct].lines[1];
        let has_survivors = code.has_threads();
        // While exec is unchanged it stands for the mask, which then needs no register.
        let taken = if code.exec_writes == open.then_lanes.id { code.exec() } else { open.then_lanes.mask };
        code.start(open.next);
        if has_survivors {
            open.then_survivors = code.read(code.exec());
        }
        open.else_lanes = code.and_not(this.outer_lanes.mask, taken);
        open.next = code.program.new_block();
        if this.empty_else.is_some() {
            return self.end_divergent_if(open);
        }
        code.activate(open.else_lanes);
        code.branch(s_cbranch_execz, open.next, None);
        code.continue_in_new_block();
        self.begin_region(this.otherwise, this.after, Task::EndDivergentIf(open));
    }

    pub(super) fn end_divergent_if(&mut self, open: DivergentIf) {
        let (this, code) = (open.common, &mut self.code);
        code.program.line = self.body[this.construct].lines[2];
        code.start(open.next);
        self.jumps.has_waiting_lanes = this.had_waiting_lanes;
        let else_only_jumps = this.empty_else.is_some_and(|block| self.body.jump(block).is_some());
        let has_lost_lanes = self.jumps.divergent != this.jumps_before;
        match (else_only_jumps, has_lost_lanes) {
            (true, false) => code.assume_active(open.then_lanes.mask),
            (true, true) => code.read_active(),
            (false, false) => code.reactivate(this.outer_lanes),
            (false, true) => {
                let else_survivors = if this.empty_else.is_some() { open.else_lanes } else { code.read(code.exec()) };
                let lanes = code.or(open.then_survivors, else_survivors);
                code.activate(lanes);
            }
        }
        self.start_merge(this.after);
    }
}
