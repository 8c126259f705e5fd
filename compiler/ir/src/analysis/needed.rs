//! The instructions that a function cannot do without.

use cranelift_entity::EntitySet;

use crate::{Body, Instr};

/// Those that have a side effect or for which `is_kept` holds, and all that feed them. Any edit makes it stale.
pub fn needed(body: &Body, is_kept: impl Fn(Instr) -> bool) -> EntitySet<Instr> {
    let is_root = |&instr: &Instr| !body.op(instr).can_eliminate() || is_kept(instr);
    let mut pending: Vec<Instr> = body.instrs().filter(is_root).collect();
    let mut needed = EntitySet::with_capacity(body.instr_capacity());
    while let Some(instr) = pending.pop() {
        if needed.insert(instr) {
            pending.extend(body.sources(instr));
        }
    }
    needed
}
