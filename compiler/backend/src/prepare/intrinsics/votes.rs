//! Votes, and the operations on the first or last active lane, come down to a ballot where the target lacks them.
//!
//! ```text
//! %1 = @vote_ieq (%0)    =>    %2 = @read_first_invocation (%0)
//!                              %1 = @vote_all (ieq %0, %2)
//! ```
//!
//! Every answer about the subgroup that is a boolean has one bit.

use nir_ir::ops::AluOp::*;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Shape, Value};

use super::ballots::active_lanes;
use crate::Capabilities;
use crate::prepare::alu::STRICT;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, refuse};

pub(super) fn lower(r: &mut Rewriter, intrinsic: Intrinsic, _: &Indices, target: &dyn Capabilities) -> Outcome {
    let is_vote = matches!(intrinsic, vote_any | vote_all | vote_ieq | vote_feq | quad_vote_any | quad_vote_all);
    if (is_vote || matches!(intrinsic, elect | inverse_ballot | ballot_bitfield_extract)) && r.result().bits != 1 {
        return refuse("is not supported with a wide boolean result");
    }
    let new = match intrinsic {
        vote_ieq | vote_feq => all_equal(r, intrinsic == vote_feq, target),
        vote_any | vote_all if target.lacks_intrinsic(intrinsic) => {
            let condition = r.resize(r.source(0), 1);
            vote(r, intrinsic, condition, target)
        }
        first_invocation if target.lacks_intrinsic(intrinsic) => first_lane(r, target),
        last_invocation if target.lacks_intrinsic(intrinsic) => {
            let active = active_lanes(r, target.subgroup_size());
            r.alu(ufind_msb, [active])
        }
        elect if target.lacks_intrinsic(intrinsic) => {
            let (lane, first) = (r.lane(), first_lane(r, target));
            r.alu(ieq, [lane, first])
        }
        read_first_invocation | as_uniform if target.lacks_intrinsic(intrinsic) => read_first(r, r.source(0), target),
        _ => return Ok(Rewrite::Keep),
    };
    r.replace_plain(new)
}

fn first_lane(r: &mut Rewriter, target: &dyn Capabilities) -> Value {
    if !target.lacks_intrinsic(first_invocation) {
        return r.intrinsic(first_invocation, Shape::scalar(32), &[]);
    }
    let active = active_lanes(r, target.subgroup_size());
    r.alu(find_lsb, [active])
}

fn read_first(r: &mut Rewriter, value: Value, target: &dyn Capabilities) -> Value {
    if !target.lacks_intrinsic(read_first_invocation) {
        return r.exchange(read_first_invocation, &[value]);
    }
    let first = first_lane(r, target);
    r.exchange(read_invocation, &[value, first])
}

/// `vote_any` or `vote_all`.
fn vote(r: &mut Rewriter, kind: Intrinsic, condition: Value, target: &dyn Capabilities) -> Value {
    if !target.lacks_intrinsic(kind) {
        return r.intrinsic(kind, Shape::BOOL, &[condition]);
    }
    // All hold if none fails.
    let (sought, test) = if kind == vote_all { (r.alu(inot, [condition]), ieq) } else { (condition, ine) };
    let lanes = r.intrinsic(ballot, Shape::scalar(target.subgroup_size()), &[sought]);
    r.alu_immediate(test, lanes, 0)
}

fn all_equal(r: &mut Rewriter, as_floats: bool, target: &dyn Capabilities) -> Value {
    if as_floats {
        // A NaN differs even from itself.
        r.builder.flags = STRICT;
    }
    let mut agrees = None;
    for component in r.components(r.source(0)) {
        let first = read_first(r, component, target);
        let is_same = r.alu(if as_floats { feq } else { ieq }, [component, first]);
        agrees = Some(agrees.map_or(is_same, |so_far| r.alu(iand, [so_far, is_same])));
    }
    let agrees = agrees.unwrap_or_else(|| r.builder.bool(true));
    vote(r, vote_all, agrees, target)
}
