//! Loops. One that lanes may leave at different times is divergent: it repeats until exec is empty.

use nir_backend::BlockId;
use nir_ir::{Construct, Region};

use super::Selector;
use super::jumps::{DivergentJumps, LoopTargets};
use super::phis::Merge;
use super::walk::Task;
use crate::builder::Lanes;
use crate::isa::Opcode::{s_branch, s_cbranch_execnz};
use crate::machine::SGPR;

/// A loop that is being selected.
pub(super) struct Loop {
    construct: Construct,
    targets: LoopTargets,
    start: BlockId,
    is_divergent: bool,
    /// The rest is the state from before the loop.
    outer_lanes: Lanes,
    outer_loop: Option<LoopTargets>,
    jumps_before: DivergentJumps,
    had_waiting_lanes: bool,
}

impl Selector<'_> {
    pub(super) fn begin_loop(&mut self, construct: Construct, body: Region) {
        let (header, after) = (self.body.first_block(body), self.body[construct].after());
        let has_divergent_continue = self.divergence.has_divergent_continue(construct);
        let is_divergent = has_divergent_continue
            || self.divergence.has_divergent_break(construct)
            || self.jumps.may_terminate[construct];
        let merge = |is_divergent| if is_divergent { Merge::DivergentLoop } else { Merge::Uniform };
        let outer_lanes = self.code.active;

        let end = self.declare_merge(after, merge(is_divergent));
        let exit = if is_divergent { self.code.program.new_block() } else { end };
        let start = self.declare_merge(header, merge(has_divergent_continue));
        self.add_edge(self.body[construct].before(), header, outer_lanes.mask);
        self.start_loop_header(header);
        if is_divergent {
            self.code.read_active();
        }
        let continued = self.code.copy_to(SGPR, self.code.boolean(false));
        let targets = LoopTargets { header, after, exit, continued };
        let this = Loop {
            construct,
            targets,
            start,
            is_divergent,
            outer_lanes,
            outer_loop: self.jumps.innermost_loop.replace(targets),
            jumps_before: self.jumps.divergent,
            had_waiting_lanes: std::mem::take(&mut self.jumps.has_waiting_lanes),
        };
        self.begin_region(body, header, Task::EndLoop(this));
    }

    pub(super) fn end_loop(&mut self, this: Loop) {
        let Selector { body, code, jumps, .. } = self;
        code.program.line = body[this.construct].lines[2];
        let has_continued = jumps.divergent.continues != this.jumps_before.continues;
        if has_continued {
            let (continued, active) = (code.read(this.targets.continued), code.read(code.exec()));
            let lanes = code.or(continued, active);
            code.leave_with(lanes);
        }
        if has_continued || code.has_threads() {
            code.branch(if this.is_divergent { s_cbranch_execnz } else { s_branch }, this.start, None);
        }

        // All lanes that entered come back, except those that terminated.
        jumps.innermost_loop = this.outer_loop;
        jumps.has_waiting_lanes = this.had_waiting_lanes;
        jumps.divergent = DivergentJumps { terminations: jumps.divergent.terminations, ..this.jumps_before };
        code.active = this.outer_lanes;
        if this.is_divergent {
            code.start(this.targets.exit);
            code.reactivate(this.outer_lanes);
        }
        if jumps.divergent != this.jumps_before {
            let running = code.read(jumps.running);
            let lanes = code.and(this.outer_lanes.mask, running);
            code.activate(lanes);
        }
        self.start_merge(this.targets.after);
    }
}
