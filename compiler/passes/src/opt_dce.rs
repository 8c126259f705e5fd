//! Afterwards each instruction has a side effect, or feeds one. Cycles through phis that feed nothing go too.
//!
//! ```text
//! %1 = fneg %0                       @store_output (%0, …)
//! %2 = fabs %1               =>
//! @store_output (%0, …)
//! ```

use nir_ir::analysis::needed;
use nir_ir::{Body, Instr};

use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let live = needed(body, |instr| body.may_be_used_later(instr));
    let dead: Vec<Instr> = body.instrs().filter(|&instr| !live.contains(instr)).collect();
    dead.iter().for_each(|&instr| body.remove(instr));
    Ok(!dead.is_empty())
}
