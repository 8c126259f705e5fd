//! The effects that no input can reach: behind a condition that is known, after a jump, or in a function without a caller.

use cranelift_entity::SecondaryMap;
use nir_ir::{Block, Func, Instr, Op, Shader};

use super::reach::Reach;
use crate::Knowledge;
use crate::equiv::instructions::is_decision;

/// The instructions that are not provably dead.
pub(super) struct Feasible(SecondaryMap<Func, SecondaryMap<Instr, bool>>);

impl Feasible {
    /// A way that a run has gone needs no proof.
    pub(super) fn of(shader: &Shader, reach: &Reach) -> Self {
        let mut feasible = Self(SecondaryMap::new());
        let mut is_seen = SecondaryMap::<Func, SecondaryMap<Block, bool>>::new();
        let entry_of = |func: Func| Some((func, shader.functions[func].body.as_ref()?.entry()));
        let mut pending: Vec<_> = shader.entry_point().and_then(entry_of).into_iter().collect();
        while let Some((func, block)) = pending.pop() {
            let Some(body) = &shader.functions[func].body else { continue };
            if std::mem::replace(&mut is_seen[func][block], true) {
                continue;
            }
            let can_go = |instr: Instr, way: bool| {
                let known = |condition| Knowledge::around(&shader.header, body, condition).of(body, condition, 0);
                let condition = body.sources(instr).next().filter(|_| is_decision(body.op(instr)));
                reach.has_gone(func, instr, way)
                    || condition.and_then(|it| known(it).as_constant()).is_none_or(|value| (value != 0) == way)
            };
            pending.extend(body.preamble.and_then(entry_of));
            for instr in body.instrs_of(block) {
                feasible.0[func][instr] = body.op(instr).ends_block() || can_go(instr, true);
                if let Op::Call { callee, .. } = body.op(instr) {
                    pending.extend(entry_of(*callee));
                }
            }
            let ways = body.successors(block).into_iter().zip([true, false]);
            let open = ways.filter(|&(_, way)| {
                body.last_instr(block).is_none_or(|it| !body.op(it).ends_block() || can_go(it, way))
            });
            pending.extend(open.map(|(successor, _)| (func, successor)));
        }
        feasible
    }

    pub(super) fn has(&self, func: Func, instr: Instr) -> bool {
        self.0[func][instr]
    }
}
