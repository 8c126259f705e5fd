//! Afterwards each instruction has a side effect, or feeds one. Cycles through phis that feed nothing go too.
//!
//! ```text
//! %1 = fneg %0                       @store_output (%0, …)
//! %2 = fabs %1               =>
//! @store_output (%0, …)
//! ```

use cranelift_entity::EntitySet;
use nir_ir::{Body, Instr};

use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let is_root = |&instr: &Instr| !body.op(instr).can_eliminate() || body.may_be_used_later(instr);
    let mut needed: Vec<Instr> = body.instrs().filter(is_root).collect();
    let mut live = EntitySet::with_capacity(body.instr_capacity());
    while let Some(instr) = needed.pop() {
        if live.insert(instr) {
            needed.extend(body.sources(instr));
        }
    }
    let dead: Vec<Instr> = body.instrs().filter(|&instr| !live.contains(instr)).collect();
    dead.iter().for_each(|&instr| body.remove(instr));
    Ok(!dead.is_empty())
}
