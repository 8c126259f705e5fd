//! A function's whole body, pasted without its `impl` line.
//!
//! It is read as a fragment. It counts as complete only if nothing speaks against that, so that a paste which merely
//! starts at `b0` and stops at a label gets no error for what it leaves out.

use super::Source;
use crate::{Body, Code, Func, Op};

impl Source {
    pub(super) fn complete_bare_bodies(&mut self) {
        let bare = self.map.bodies.iter().filter(|map| map.is_bare).map(|map| map.func);
        let whole: Vec<Func> =
            bare.filter(|&func| self.shader.functions[func].body.as_ref().is_some_and(lacks_nothing)).collect();
        if whole.is_empty() {
            return;
        }
        self.mark_as_fragments(&whole, false);
        if self.diagnostics().iter().any(|found| found.is_error() || found.code == Code::StaleEdges) {
            self.mark_as_fragments(&whole, true);
        }
    }

    fn mark_as_fragments(&mut self, functions: &[Func], is_fragment: bool) {
        for &func in functions {
            if let Some(body) = &mut self.shader.functions[func].body {
                body.is_fragment = is_fragment;
            }
        }
    }
}

/// Whether every value and block that the body names is there, with an `if` or a loop between each two blocks.
fn lacks_nothing(body: &Body) -> bool {
    let leads_on = |block| body.construct_after(block).is_some() || body.last_block(body.region_of(block)) == block;
    body[body.end_block()].line.is_some()
        && body.ambiguity.is_none()
        && body.inputs().next().is_none()
        && body.first_unknown_line().is_none()
        && body.instrs().all(|instr| !matches!(body.op(instr), Op::If) || body.srcs(instr).len() == 1)
        && body.all_blocks().all(|block| body[block].number.is_none() || body[block].line.is_some())
        && (!body.is_structured() || body.blocks().all(leads_on))
}
