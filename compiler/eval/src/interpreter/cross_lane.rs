//! Subgroup operations and derivatives. Reading a lane that is not active gives an undefined value.

use nir_ir::ops::AluOp;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Op, Shape, float};

use super::step::{Lanes, Step};
use super::{Outcome, Problem};

/// Whether the result can depend on which threads share a subgroup.
pub(crate) fn crosses_lanes(op: &Op) -> bool {
    const MARKS: &str = "ballot vote _invocation_amd read_ first_invocation last_invocation subgroup shuffle quad_ \
        reduce _scan rotate elect mbcnt swizzle lane_ ddx ddy as_uniform";
    match op {
        Op::Alu(op, _) => op.is_derivative(),
        Op::Intrinsic(intrinsic, _) => MARKS.split_whitespace().any(|mark| intrinsic.name().contains(mark)),
        _ => false,
    }
}

impl Step<'_, '_> {
    /// `None` if it is not a subgroup operation.
    pub(super) fn cross_lane(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Option<Outcome> {
        let size = u64::from(self.machine.launch.lanes);
        let cluster = indices.int("cluster_size").filter(|&cluster| cluster > 0).map_or(size, |cluster| cluster as u64);
        let first = u64::from(self.lanes.0.trailing_zeros());
        let uniform_argument = self.get(1, 0, first as usize);
        Some(match intrinsic {
            read_first_invocation | as_uniform => self.permute(|_, _| first),
            read_invocation => self.permute(|_, _| uniform_argument),
            shuffle => self.permute(|_, index| index),
            shuffle_xor => self.permute(|lane, mask| lane ^ mask),
            shuffle_up => self.permute(u64::wrapping_sub),
            shuffle_down => self.permute(u64::saturating_add),
            rotate => self.permute(|lane, delta| lane - lane % cluster + lane.wrapping_add(delta) % cluster),
            quad_broadcast => self.permute(|lane, index| lane & !3 | index & 3),
            quad_swap_horizontal => self.permute(|lane, _| lane ^ 1),
            quad_swap_vertical => self.permute(|lane, _| lane ^ 2),
            quad_swap_diagonal => self.permute(|lane, _| lane ^ 3),
            reduce | inclusive_scan | exclusive_scan => self.scan(intrinsic, indices, cluster),
            ddx | ddx_fine | ddx_coarse | ddy | ddy_fine | ddy_coarse => {
                self.derivative(intrinsic.name(), |step, component, lane| step.get(0, component, lane))
            }
            write_invocation_amd => self.define(|step, component, lane| {
                Ok(step.get((step.get(2, 0, lane) == lane as u64).into(), component, lane))
            }),
            _ => {
                let votes = self.lanes.those(|lane| self.get(0, 0, lane) != 0);
                let masks: Option<Vec<u64>> = self.lanes.map(|lane| self.mask(intrinsic, votes, lane)).collect();
                let (masks, lanes, bits) = (masks?, self.lanes, self.shape().bits);
                self.define(|_, component, lane| {
                    let rank = (lanes.0 & Lanes::below(lane as u64).0).count_ones() as usize;
                    Ok(masks[rank].unbounded_shr(component as u32 * u32::from(bits)))
                })
            }
        })
    }

    /// The result of an operation on masks of lanes. A wide one is spread over the components.
    fn mask(&self, intrinsic: Intrinsic, votes: Lanes, lane: usize) -> Option<u64> {
        let (active, number) = (self.lanes, lane as u64);
        let all = Lanes::below(self.machine.launch.lanes.into()).0;
        let (lower, up_to, quad) = (Lanes::below(number).0, Lanes::below(number + 1).0, 0xf << (lane & !3));
        let given = || {
            let bits = u32::from(self.source_shape(0).bits);
            (0..).zip(self.vector(0, lane)).fold(0, |mask, (index, part)| mask | part.unbounded_shl(index * bits)) & all
        };
        let first = active.0.trailing_zeros() as usize;
        Some(match intrinsic {
            ballot | ballot_relaxed => votes.0,
            vote_any => (votes.0 != 0).into(),
            vote_all => (votes.0 == active.0).into(),
            quad_vote_any => (votes.0 & quad != 0).into(),
            quad_vote_all => (votes.0 & quad == active.0 & quad).into(),
            vote_ieq => active.into_iter().all(|other| self.vector(0, other) == self.vector(0, first)).into(),
            vote_feq => {
                let bits = self.source_shape(0).bits;
                let floats = |lane| self.vector(0, lane).into_iter().map(move |part| float::to_f64(bits, part));
                active.into_iter().all(|other| floats(other).eq(floats(first))).into()
            }
            elect => (lane == first).into(),
            first_invocation => first as u64,
            last_invocation => active.0.ilog2().into(),
            inverse_ballot => given() >> lane & 1,
            ballot_bitfield_extract => Lanes(given()).has(self.get(1, 0, lane)).into(),
            ballot_bit_count_reduce => given().count_ones().into(),
            ballot_bit_count_inclusive => (given() & up_to).count_ones().into(),
            ballot_bit_count_exclusive => (given() & lower).count_ones().into(),
            ballot_find_lsb => Lanes(given()).next().map_or(u64::MAX, |lowest| lowest as u64),
            ballot_find_msb => given().checked_ilog2().map_or(u64::MAX, u64::from),
            mbcnt_amd => self.get(1, 0, lane).wrapping_add((given() & lower).count_ones().into()),
            load_subgroup_eq_mask => 1 << lane,
            load_subgroup_lt_mask => lower,
            load_subgroup_le_mask => up_to,
            load_subgroup_gt_mask => all & !up_to,
            load_subgroup_ge_mask => all & !lower,
            _ => return None,
        })
    }

    /// Gives each lane source 0 of the lane `from(lane, source 1)`.
    fn permute(&mut self, from: impl Fn(u64, u64) -> u64) -> Outcome {
        self.define(|step, component, lane| {
            let other = from(lane as u64, step.get(1, 0, lane));
            Ok(if step.lanes.has(other) {
                step.get(0, component, other as usize)
            } else {
                step.machine.world.undefined()
            })
        })
    }

    fn scan(&mut self, intrinsic: Intrinsic, indices: &Indices, cluster: u64) -> Outcome {
        let Shape { bits, components } = self.shape();
        let op = indices.get("reduction_op").and_then(AluOp::from_name);
        let known = op.and_then(|op| Some((op, neutral_element(op, bits)?)));
        let (op, neutral) = known.ok_or_else(|| Problem::cannot("this `reduction_op` is not known"))?;
        let active: Vec<usize> = self.lanes.collect();
        for lanes in active.chunk_by(|&a, &b| a as u64 / cluster == b as u64 / cluster) {
            for component in 0..components.into() {
                let mut total = None;
                for &lane in lanes {
                    let (before, own) = (total.unwrap_or(neutral), self.get(0, component, lane));
                    let after = total.map_or(Ok(own), |total| self.apply(op, bits, &[total, own]))?;
                    self.set(component, lane, if intrinsic == exclusive_scan { before } else { after });
                    total = Some(after);
                }
                if let (reduce, Some(total)) = (intrinsic, total) {
                    lanes.iter().for_each(|&lane| self.set(component, lane, total));
                }
            }
        }
        Ok(())
    }

    /// The difference across a quad, which is four lanes in a row. It is coarse only if `name` says so.
    pub(super) fn derivative(&mut self, name: &str, read: impl Fn(&Self, usize, usize) -> u64) -> Outcome {
        let across = if name.contains("ddx") { 1 } else { 2 };
        let cleared = if name.ends_with("coarse") { 3 } else { across };
        self.define(|step, component, lane| {
            let (near, far) = (lane & !cleared, lane & !cleared | across);
            if !step.lanes.has(near as u64) || !step.lanes.has(far as u64) {
                return Ok(step.machine.world.undefined());
            }
            step.apply(AluOp::fsub, step.shape().bits, &[read(step, component, far), read(step, component, near)])
        })
    }
}

fn neutral_element(op: AluOp, bits: u8) -> Option<u64> {
    let ones = Shape::scalar(bits).mask();
    Some(match op {
        AluOp::iadd | AluOp::ior | AluOp::ixor | AluOp::umax | AluOp::fadd => 0,
        AluOp::imul => 1,
        AluOp::iand | AluOp::umin => ones,
        AluOp::imin => ones >> 1,
        AluOp::imax => ones ^ ones >> 1,
        AluOp::fmul => float::from_f64(bits, 1.0),
        AluOp::fmin => float::from_f64(bits, f64::INFINITY),
        AluOp::fmax => float::from_f64(bits, f64::NEG_INFINITY),
        _ => return None,
    })
}
