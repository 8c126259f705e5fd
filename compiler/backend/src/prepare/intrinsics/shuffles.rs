//! A lane reads another by `shuffle`, by `read_invocation`, or in a fixed pattern within its quad.
//!
//! ```text
//! %2 = @shuffle_up (%0, %1)    =>    %2 = @shuffle (%0, isub @load_subgroup_invocation, %1)
//! ```

use nir_ir::attribute::Scope;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::IntrinsicIndex;
use nir_ir::{Handled, Indices, Value};

use super::scans::cluster_size;
use crate::Capabilities;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, refuse};

const QUAD: i64 = 4;

pub(super) fn lower(r: &mut Rewriter, intrinsic: Intrinsic, indices: &Indices, target: &dyn Capabilities) -> Outcome {
    if !matches!(intrinsic, shuffle_xor | shuffle_up | shuffle_down | rotate | quad_broadcast) {
        return Ok(Rewrite::Keep);
    }
    let value = r.source(0);
    let new = match (intrinsic, r.body().constant(r.source(1))) {
        (rotate, _) => return rotation(r, indices, target),
        (quad_broadcast, Some(_)) => return Ok(Rewrite::Keep),
        (quad_broadcast, None) => choose_in_quad(r, value),
        (shuffle_xor, Some([1])) => r.exchange(quad_swap_horizontal, &[value]),
        (shuffle_xor, Some([2])) => r.exchange(quad_swap_vertical, &[value]),
        (shuffle_xor, Some([3])) => r.exchange(quad_swap_diagonal, &[value]),
        (shuffle_xor, _) => shuffle_relative(r, ixor),
        (shuffle_up, _) => shuffle_relative(r, isub),
        _ => shuffle_relative(r, iadd),
    };
    r.replace_plain(new)
}

/// Reads the lane that `op` makes of its own and the second source.
fn shuffle_relative(r: &mut Rewriter, op: AluOp) -> Value {
    let (own, distance) = (r.lane(), r.resize(r.source(1), 32));
    let lane = r.alu(op, [own, distance]);
    r.exchange(shuffle, &[r.source(0), lane])
}

fn rotation(r: &mut Rewriter, indices: &Indices, target: &dyn Capabilities) -> Outcome {
    r.account(Handled::new(&[IntrinsicIndex::cluster_size, IntrinsicIndex::execution_scope]))?;
    let scope = indices.execution_scope().or_if_absent(Scope::Subgroup)?;
    if scope != Scope::Subgroup {
        return refuse(format!("is not supported with `execution_scope={scope}`"));
    }
    let within_cluster = i64::from(cluster_size(indices, target)?) - 1;
    let (own, distance) = (r.lane(), r.resize(r.source(1), 32));
    let ahead = r.alu(iadd, [own, distance]);
    let parts = [r.alu_immediate(iand, own, !within_cluster), r.alu_immediate(iand, ahead, within_cluster)];
    let lane = r.alu(ior, parts);
    Ok(Rewrite::Replace(r.exchange(shuffle, &[r.source(0), lane])))
}

/// Reads all four positions, and keeps one. A `shuffle` would not keep the quad's helper invocations running.
fn choose_in_quad(r: &mut Rewriter, vector: Value) -> Value {
    let wanted = r.alu_immediate(iand, r.source(1), QUAD - 1);
    let mut components = r.components(vector);
    for component in &mut components {
        let value = *component;
        for position in 0..QUAD {
            let (lane, is_wanted) = (r.builder.int(32, position), r.alu_immediate(ieq, wanted, position));
            let read = r.exchange(quad_broadcast, &[value, lane]);
            *component = if position == 0 { read } else { r.alu(bcsel, [is_wanted, read, *component]) };
        }
    }
    r.builder.vec(&components)
}
