//! A reduction or a scan is on one number, with an operation that the target has. `reduce` has a `cluster_size` from 2 up
//! to the subgroup's size.
//!
//! ```text
//! %1 = @inclusive_scan (%0) (reduction_op=iadd)    =>    %2 = @exclusive_scan (%0) (reduction_op=iadd)
//!                                                        %1 = iadd %2, %0
//! ```
//!
//! An exclusive scan starts from [`ReductionOp::identity`], which for `fadd` is +0.

use nir_ir::attribute::ReductionOp;
use nir_ir::ops::AluOp::*;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{IntrinsicIndex, Kind};
use nir_ir::{AluFlags, Handled, Index, Indices, Shape, Value};

use super::ballots::{active_lanes, lane_mask};
use crate::Capabilities;
use crate::prepare::rewriter::{Outcome, Refusal, Rewrite, Rewriter, refuse};

#[derive(Clone, Copy)]
struct Scan {
    kind: Intrinsic,
    op: ReductionOp,
    cluster: u8,
}

pub(super) fn lower(r: &mut Rewriter, kind: Intrinsic, indices: &Indices, target: &dyn Capabilities) -> Outcome {
    let cluster = match kind {
        reduce => {
            r.account(Handled::new(&[IntrinsicIndex::reduction_op, IntrinsicIndex::cluster_size]))?;
            cluster_size(indices, target)?
        }
        inclusive_scan | exclusive_scan => {
            r.account(Handled::new(&[IntrinsicIndex::reduction_op]))?;
            target.subgroup_size()
        }
        _ => return Ok(Rewrite::Keep),
    };
    let (op, bits) = (indices.reduction_op().required()?, r.result().bits);
    if is_float(op) {
        if bits < 16 {
            return refuse(format!("cannot have `reduction_op={op}` on {bits}-bit values"));
        }
        // Every lane must add the same rounded value.
        r.builder.flags = indices.fp_math_ctrl().or_if_absent(AluFlags::empty())? | AluFlags::NO_CONTRACT;
    }
    let scan = Scan { kind, op, cluster };
    let components = r.components(r.source(0));
    let results: Vec<Value> = components.into_iter().map(|component| scan.emit(r, component, target)).collect();
    Ok(Rewrite::Replace(r.builder.vec(&results)))
}

/// A power of two, and at most the subgroup's size.
pub(super) fn cluster_size(indices: &Indices, target: &dyn Capabilities) -> Result<u8, Refusal> {
    let whole = target.subgroup_size();
    match indices.cluster_size().or_if_absent(0)? {
        0 => Ok(whole),
        size if size.is_power_of_two() => Ok(size.min(whole.into()) as u8),
        size => refuse(format!("has `cluster_size={size}`, which is not a power of two")),
    }
}

fn is_float(op: ReductionOp) -> bool {
    op.alu().signature().output.ty.kind == Kind::Float
}

/// The bitwise operation that `op` is on one bit, which as a signed number is 0 or -1.
fn on_one_bit(op: ReductionOp) -> ReductionOp {
    use ReductionOp::*;
    match op {
        Iadd => Ixor,
        Imul | Umin | Imax => Iand,
        Umax | Imin => Ior,
        _ => op,
    }
}

impl Scan {
    fn emit(self, r: &mut Rewriter, value: Value, target: &dyn Capabilities) -> Value {
        let bits = r.bits_of(value);
        if self.cluster == 1 {
            return value;
        }
        if bits == 1 {
            let number = r.alu(b2i32, [value]);
            let total = Scan { op: on_one_bit(self.op), ..self }.emit(r, number, target);
            return r.alu_immediate(ine, total, 0);
        }
        if target.lacks_reduction(self.op, bits) {
            return self.by_shuffles(r, value, target.subgroup_size());
        }
        if self.kind == inclusive_scan && target.lacks_intrinsic(inclusive_scan) {
            let before = Scan { kind: exclusive_scan, ..self }.emit(r, value, target);
            let total = r.alu(self.op.alu(), [before, value]);
            if !is_float(self.op) {
                return total;
            }
            // The identity would change a -0 or a NaN in the first lane.
            let is_first = r.intrinsic(elect, Shape::BOOL, &[]);
            return r.alu(bcsel, [is_first, value, total]);
        }
        let cluster = (self.kind == reduce).then_some(Index::cluster_size(self.cluster.into()));
        let indices = [Index::reduction_op(self.op)].into_iter().chain(cluster);
        r.builder.push_intrinsic(self.kind, Some(Shape::scalar(bits)), &[value], indices)
    }

    /// Pointer jumping. Each lane links to the active lane before it. In each round it takes in the total of that lane
    /// and takes over its link, so it covers twice as many. No inactive lane is read.
    fn by_shuffles(self, r: &mut Rewriter, value: Value, size: u8) -> Value {
        let (own, active, below) = (r.lane(), active_lanes(r, size), lane_mask(r, load_subgroup_lt_mask, size));
        let cluster_start = r.alu_immediate(iand, own, -i64::from(self.cluster));
        // Whether a link stays within the cluster, and the lane to read: the linked one if so, or else its own.
        let follow = |r: &mut Rewriter, link| {
            let is_linked = r.alu(ige, [link, cluster_start]);
            (is_linked, r.alu(bcsel, [is_linked, link, own]))
        };
        let active_below = r.alu(iand, [active, below]);
        let previous = r.alu(ufind_msb, [active_below]);

        let (mut total, mut link) = (value, previous);
        for _ in 0..self.cluster.ilog2() {
            let (is_linked, lane) = follow(r, link);
            let earlier = r.exchange(shuffle, &[total, lane]);
            let combined = r.alu(self.op.alu(), [earlier, total]);
            total = r.alu(bcsel, [is_linked, combined, total]);
            link = r.exchange(shuffle, &[link, lane]);
        }

        match self.kind {
            inclusive_scan => total,
            exclusive_scan => {
                let bits = r.bits_of(value);
                let (is_linked, lane) = follow(r, previous);
                let (before, identity) =
                    (r.exchange(shuffle, &[total, lane]), r.builder.constant(bits, [self.op.identity(bits)]));
                r.alu(bcsel, [is_linked, before, identity])
            }
            _ => {
                // The last active lane of the cluster has its total.
                let first_cluster = r.builder.constant(size, [Shape::scalar(self.cluster).mask()]);
                let own_cluster = r.alu(ishl, [first_cluster, cluster_start]);
                let members = r.alu(iand, [active, own_cluster]);
                let last = r.alu(ufind_msb, [members]);
                r.exchange(shuffle, &[total, last])
            }
        }
    }
}
