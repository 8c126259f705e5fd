//! Fewer jumps, and less code nested beside them.

use nir_ir::{Block, Body, Builder, Cursor, Jump};

use crate::control_flow::{If, Loop, MAX_BREAKS, children, final_jump, forward_phis, is_empty, jump_of, remove_jump};

/// Each `continue` that goes nests the rest of the loop one level deeper, so a loop with very many keeps them.
const MAX_LATCHES: usize = 16;

/// Two arms that break share one `break`. If only one breaks, the code of the other moves after the `if`.
pub(super) fn simplify_breaks(body: &mut Body, branch: If) -> bool {
    let Some(side) = branch.side_ending_in(body, Jump::Break) else { return false };
    let (other, after) = (branch.arm(!side), body[branch.construct].after());
    let first = body.first_block(other);
    match final_jump(body, other) {
        Some(Jump::Break) => {
            let has_small_phis = |&exit: &Block| body.phis(exit).all(|phi| body.srcs(phi).len() <= MAX_BREAKS);
            let exit = body.innermost_loop(after).map(|looped| body[looped].after());
            let Some(exit) = exit.filter(has_small_phis) else { return false };
            branch.postpone_jump(body, Jump::Break, exit);
        }
        None if !is_empty(body, other) => {
            forward_phis(body, first, body[branch.construct].before());
            forward_phis(body, after, body.last_block(other));
            let piece = body.cut(Cursor::Start(first), None);
            body.paste(piece, Cursor::Start(after));
        }
        _ => return false,
    }
    true
}

/// `if a { A continue } B` becomes `if a { A } else { B }`, for the ifs that are directly in the loop.
pub(super) fn remove_continues(body: &mut Body, looped: &Loop) -> bool {
    let had_final_continue = final_jump(body, looped.region) == Some(Jump::Continue);
    let branches = children(body, looped.region).into_iter().filter_map(|child| If::new(body, child));
    let mut branches: Vec<If> = branches.filter(|it| it.side_ending_in(body, Jump::Continue).is_some()).collect();
    if looped.latches.len() > MAX_LATCHES {
        branches.clear();
    }
    if final_jump(body, looped.region).is_none() && !branches.is_empty() {
        Builder::at(Cursor::End(body.last_block(looped.region)), body).jump(Jump::Continue);
    }
    for &branch in branches.iter().rev() {
        branch.postpone_jump(body, Jump::Continue, looped.header);
        simplify_breaks(body, branch);
    }
    let last = body.last_block(looped.region);
    if jump_of(body, last) == Some(Jump::Continue) {
        remove_jump(body, last);
    }
    had_final_continue || !branches.is_empty()
}
