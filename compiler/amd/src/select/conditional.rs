//! Ifs: a scalar branch where the condition is uniform, and otherwise both arms in turn under exec masks.

use nir_backend::{BlockId, Error, Flow, Source};
use nir_ir::ops::AluOp;
use nir_ir::{Block, Construct, Instr, Op, Region};

use super::Selector;
use super::control_flow::{Arm, Departures};
use super::masks::Lanes;
use super::phis::Meeting;
use crate::isa::Opcode::*;
use crate::machine::as_constant;

/// An `if`, with its arms in the order in which they are selected.
#[derive(Clone, Copy)]
struct If {
    construct: Construct,
    after: Block,
    /// Where the first arm is taken.
    condition: Source,
    arms: [Region; 2],
    /// The second arm's only block, if it needs no code but for a jump. Its lanes then go on from before the `if`.
    bare: Option<Block>,
    outer: Lanes,
    was_split: bool,
}

impl Selector<'_> {
    fn bare_block(&self, arm: Region) -> Option<Block> {
        let is_free = |instr| match self.body.op(instr) {
            Op::Alu(op, _) => *op == AluOp::mov || op.is_vec(),
            op => matches!(op, Op::Const(_) | Op::Undef | Op::Jump(_)),
        };
        let block = self.body.first_block(arm);
        (block == self.body.last_block(arm) && self.body.instrs_of(block).all(is_free)).then_some(block)
    }

    pub(super) fn conditional(
        &mut self,
        construct: Construct,
        branch: Instr,
        mut arms: [Region; 2],
    ) -> Result<Arm, Error> {
        let is_divergent = self.divergence.is_divergent(branch);
        let mut condition = self.condition(branch)?;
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
        let data = &self.body[construct];
        self.code.program.line = data.lines[0];
        let (after, outer, was_split) = (data.after(), self.code.active, self.flow.is_split);
        let this = If { construct, after, condition, arms, bare: bare[1], outer, was_split };
        if is_divergent {
            self.divergent_if(this, !swaps && data.hint.contains("always taken"))
        } else {
            Ok(self.uniform_if(this))
        }
    }

    fn uniform_if(&mut self, If { construct, after, condition, arms, bare, outer, was_split }: If) -> Arm {
        let (before, merge) = (self.flow.departures, self.open_meeting(after, Meeting::Together));
        let second = match bare {
            Some(block) => self.arrive(block, after, outer.mask),
            None => self.code.program.new_block(),
        };
        let condition = self.code.any(condition);
        let scc = self.code.scc(condition);
        self.code.edge(Flow::Thread, second);
        self.code.branch(if condition.inverted { s_cbranch_scc1 } else { s_cbranch_scc0 }, second, Some(scc));
        self.code.continue_in_new_block();

        let end = move |selector: &mut Selector| {
            selector.code.active = outer;
            selector.enter_meeting(after);
            if selector.flow.departures != before {
                selector.code.read_active();
            }
            None
        };
        if bare.is_some() {
            return Arm::new(arms[0], after, end);
        }
        Arm::new(arms[0], after, move |Selector { body, code, flow, .. }| {
            code.program.line = body[construct].lines[1];
            code.branch(s_branch, merge, None);
            code.start(second);
            (code.active, flow.is_split) = (outer, was_split);
            Some(Arm::new(arms[1], after, end))
        })
    }

    fn divergent_if(&mut self, this: If, is_always_taken: bool) -> Result<Arm, Error> {
        let If { after, condition, arms, outer, .. } = this;
        self.open_meeting(after, Meeting::Choice { condition, first: self.body.last_block(arms[0]) });
        self.flow.is_split = true;
        let (lanes, second) = (self.code.only_active(condition), self.code.program.new_block());
        match this.bare.map(|block| (block, self.body.jump(block))) {
            Some((_, Some((jump, _)))) => {
                let others = self.code.and_not(outer.mask, lanes);
                self.depart(jump, others)?;
            }
            Some((block, None)) => _ = self.arrive(block, after, outer.mask),
            None => self.code.edge(Flow::Thread, second),
        }
        self.code.leave_with(lanes);
        if !is_always_taken && lanes != outer.mask && as_constant(lanes).is_none_or(|lanes| lanes == 0) {
            self.code.branch(s_cbranch_execz, second, None);
        }
        self.code.continue_in_new_block();
        let (first, before) = (self.code.active, self.flow.departures);
        Ok(Arm::new(arms[0], after, move |selector| selector.switch_arms(this, first, second, before)))
    }

    /// `first` are the lanes that entered the first arm, and `before` is what had departed by then.
    fn switch_arms(&mut self, this: If, first: Lanes, start: BlockId, before: Departures) -> Option<Arm> {
        let (has_survivors, code) = (self.code.has_threads(), &mut self.code);
        code.program.line = self.body[this.construct].lines[1];
        let taken = if code.exec_writes == first.id { code.exec() } else { first.mask };
        code.start(start);
        let survivors = if has_survivors { code.read(code.exec()) } else { code.boolean(false) };
        let (others, end) = (code.and_not(this.outer.mask, taken), code.program.new_block());
        let rejoin = move |selector: &mut Selector| {
            let Selector { body, code, flow, .. } = selector;
            code.program.line = body[this.construct].lines[2];
            code.start(end);
            flow.is_split = this.was_split;
            match (this.bare.is_some_and(|block| body.jump(block).is_some()), flow.departures == before) {
                (true, true) => code.assume_active(first.mask),
                (true, false) => code.read_active(),
                (false, true) => code.reactivate(this.outer),
                (false, false) => {
                    let others = if this.bare.is_some() { others } else { code.read(code.exec()) };
                    let lanes = code.or(survivors, others);
                    code.activate(lanes);
                }
            }
            selector.enter_meeting(this.after);
            None
        };
        if this.bare.is_some() {
            return rejoin(self);
        }
        code.activate(others);
        code.branch(s_cbranch_execz, end, None);
        code.continue_in_new_block();
        Some(Arm::new(this.arms[1], this.after, rejoin))
    }
}
