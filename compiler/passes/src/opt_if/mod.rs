//! Brings ifs and loops into the plain form that `opt_peephole_select` and `opt_loop_unroll` look for. No rewrite
//! changes which invocations run an instruction together.
//!
//! ```text
//! loop {                             loop {
//!     if %0 {                            if %0 {} else { break }
//!         A                  =>          A
//!         continue                   }
//!     } else { break }
//! }
//! ```

mod conditions;
mod first_iteration;
mod jumps;

use nir_ir::{Body, Cursor};

use crate::control_flow::{If, Loop, final_jump, inner_first};
use crate::pass::{Context, Outcome};
use crate::ssa::repair;

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let mut progress = conditions::propagate_into_arms(body);
    for construct in inner_first(body) {
        if let Some(branch) = If::new(body, construct) {
            progress |= conditions::replace_boolean_phis(body, branch);
            progress |= jumps::simplify_breaks(body, branch);
            progress |= merge_with_previous(body, branch).is_some() || conditions::invert(body, branch);
        } else if let Some(looped) = Loop::new(body, construct) {
            progress |= jumps::remove_continues(body, &looped);
            progress |= Loop::new(body, construct).is_some_and(|looped| first_iteration::peel(body, &looped));
        }
    }
    if progress {
        repair(body);
    }
    Ok(progress)
}

/// `if a { A } if a { B }` becomes `if a { A B }`.
fn merge_with_previous(body: &mut Body, second: If) -> Option<()> {
    let between = body[second.construct].before();
    let first = If::new(body, body.construct_before(between)?)?;
    let is_open = |side| {
        final_jump(body, first.arm(side)).is_none() && body.phis(body.first_block(second.arm(side))).next().is_none()
    };
    let is_adjacent = body.first_instr(between) == body.branch(second.construct);
    let has_same_hint = body[first.construct].control() == body[second.construct].control();
    if first.condition != second.condition || !is_adjacent || !has_same_hint || !is_open(true) || !is_open(false) {
        return None;
    }
    for side in [true, false] {
        let (from, to) = (second.arm(side), first.arm(side));
        let piece = body.cut(Cursor::Start(body.first_block(from)), None);
        body.paste(piece, Cursor::End(body.last_block(to)));
        body.retarget_phis(body.last_block(from), body.last_block(to));
    }
    body.dissolve(second.construct, None);
    Some(())
}
