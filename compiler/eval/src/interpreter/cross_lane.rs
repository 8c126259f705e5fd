//! Subgroup operations and derivatives. Reading a lane that is not active gives an undefined value.

use nir_ir::attribute::{ReductionOp, Scope, SwizzleMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, Derivative, IntrinsicIndex as Key, TexOp};
use nir_ir::{Handled, Index, Op, Shape, float};

use super::Outcome;
use super::action::{Call, Decoding, unsupported};
use super::step::{Lanes, Step};
use crate::alu::Source;

/// The lanes that `lane_permute_16_amd` permutes among.
const ROW: u64 = 16;

/// Whether the result can depend on which threads share a subgroup.
pub(crate) fn crosses_lanes(op: &Op) -> bool {
    matches!(op, Op::Alu(..) | Op::Intrinsic(..)) && op.lanes() != nir_ir::ops::Lanes::Own
}

/// Whether it is a texture instruction whose level follows from the coordinates in its quad.
pub(crate) fn takes_derivatives(op: &Op) -> bool {
    matches!(op, Op::Tex(tex) if matches!(tex.op, TexOp::tex | TexOp::txb | TexOp::lod))
}

#[derive(Clone, Copy)]
pub(super) enum CrossLane {
    /// Source 0 of the lane that this gives for the own lane and source 1.
    Permute(fn(u64, u64) -> u64),
    ReadFirst,
    Rotate(Cluster),
    Swizzle {
        mask: SwizzleMask,
        fetches_inactive: bool,
    },
    PermuteRow,
    /// Source 0 of the lane that is so far on in its row.
    ShiftRow(i32),
    WriteLane,
    Scan(Intrinsic, ReductionOp, Cluster),
    Derivative(Derivative),
    /// One that works on masks of lanes, if it has a model.
    Mask(Intrinsic),
}

/// How many lanes work together. With no number, all do.
type Cluster = Option<u32>;

impl CrossLane {
    /// `None` if it is not a subgroup operation.
    pub(super) fn decode(call: Call<'_>) -> Decoding<Option<Self>> {
        let Call { intrinsic, indices, .. } = call;
        let cluster = || match indices.cluster_size().or_if_absent(0)? {
            0 => Ok(None),
            size if size.is_power_of_two() => Ok(Some(size)),
            size => Err(unsupported(Index::cluster_size(size))),
        };
        let (operation, obeyed): (Self, &'static [Key]) = match intrinsic {
            read_first_invocation | as_uniform => (Self::ReadFirst, &[]),
            // Asahi gives `read_invocation` an index that differs from quad to quad.
            shuffle | read_invocation => (Self::Permute(|_, index| index), &[]),
            shuffle_xor => (Self::Permute(|lane, mask| lane ^ mask), &[]),
            shuffle_up => (Self::Permute(u64::wrapping_sub), &[]),
            shuffle_down => (Self::Permute(u64::saturating_add), &[]),
            quad_broadcast => (Self::Permute(|lane, index| lane & !3 | index & 3), &[]),
            quad_swap_horizontal => (Self::Permute(|lane, _| lane ^ 1), &[]),
            quad_swap_vertical => (Self::Permute(|lane, _| lane ^ 2), &[]),
            quad_swap_diagonal => (Self::Permute(|lane, _| lane ^ 3), &[]),
            rotate => match indices.execution_scope().or_if_absent(Scope::Subgroup)? {
                Scope::Subgroup => (Self::Rotate(cluster()?), &[Key::cluster_size, Key::execution_scope]),
                scope => return Err(unsupported(Index::execution_scope(scope))),
            },
            quad_swizzle_amd | masked_swizzle_amd => {
                let mask = indices.swizzle_mask().required()?;
                let fetches_inactive = indices.fetch_inactive().or_if_absent(false)?;
                (Self::Swizzle { mask, fetches_inactive }, &[Key::swizzle_mask, Key::fetch_inactive])
            }
            lane_permute_16_amd => (Self::PermuteRow, &[]),
            dpp16_shift_amd => (Self::ShiftRow(indices.base().required()?), &[Key::base]),
            write_invocation_amd => (Self::WriteLane, &[]),
            reduce | inclusive_scan | exclusive_scan => {
                let scan = Self::Scan(intrinsic, indices.reduction_op().required()?, cluster()?);
                (scan, &[Key::reduction_op, Key::cluster_size])
            }
            _ => match intrinsic.derivative() {
                Some(derivative) => (Self::Derivative(derivative), &[]),
                None if intrinsic.lanes() != nir_ir::ops::Lanes::Own && indices.decoded().next().is_none() => {
                    (Self::Mask(intrinsic), &[])
                }
                None => return Ok(None),
            },
        };
        call.account(Handled::new(obeyed))?;
        Ok(Some(operation))
    }
}

impl Step<'_, '_> {
    pub(super) fn cross_lane(&mut self, operation: CrossLane) -> Outcome {
        let all = self.machine.launch.lanes;
        let size = |cluster: Cluster| u64::from(cluster.map_or(all, |size| size.min(all)));
        match operation {
            CrossLane::Permute(from) => self.permute(from),
            CrossLane::ReadFirst => {
                let first = self.lanes.0.trailing_zeros().into();
                self.permute(|_, _| first)
            }
            CrossLane::Rotate(cluster) => {
                let size = size(cluster);
                self.permute(|lane, delta| lane - lane % size + lane.wrapping_add(delta) % size)
            }
            CrossLane::Swizzle { mask, fetches_inactive } => self.define(|step, component, lane| {
                let other = mask.source_lane(lane as u32);
                let value = step.get(0, component, other as usize);
                Ok(match step.lanes.has(other.into()) {
                    true => value,
                    false if fetches_inactive => step.machine.world.inactive_lane(value),
                    false => 0,
                })
            }),
            CrossLane::PermuteRow => self.define(|step, component, lane| {
                let (selectors, place) = (step.get(1, 0, lane) | step.get(2, 0, lane) << 32, lane as u64 % ROW);
                let other = lane as u64 - place + (selectors >> (4 * place)) % ROW;
                Ok(step.get(0, component, other as usize))
            }),
            CrossLane::ShiftRow(distance) => self.permute(|lane, _| {
                let other = lane.wrapping_add_signed(distance.into());
                if other / ROW == lane / ROW { other } else { u64::MAX }
            }),
            CrossLane::WriteLane => self.define(|step, component, lane| {
                Ok(step.get((step.get(2, 0, lane) == lane as u64).into(), component, lane))
            }),
            CrossLane::Scan(intrinsic, op, cluster) => self.scan(intrinsic, op, size(cluster)),
            CrossLane::Derivative(kind) => self.derivative(kind, |step, component, lane| step.get(0, component, lane)),
            CrossLane::Mask(intrinsic) => {
                let votes = self.lanes.those(|lane| self.get(0, 0, lane) != 0);
                let masks: Option<Vec<u64>> = self.lanes.map(|lane| self.mask(intrinsic, votes, lane)).collect();
                let Some(masks) = masks else { return self.plain_intrinsic(intrinsic) };
                let (lanes, bits) = (self.lanes, self.shape().bits);
                self.define(|_, component, lane| {
                    let rank = (lanes.0 & Lanes::below(lane as u64).0).count_ones() as usize;
                    Ok(masks[rank].unbounded_shr(component as u32 * u32::from(bits)))
                })
            }
        }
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
            quad_ballot_agx => (votes.0 & quad) >> (lane & !3),
            load_active_subgroup_count_agx => active.0.count_ones().into(),
            load_active_subgroup_invocation_agx => (active.0 & lower).count_ones().into(),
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

    fn scan(&mut self, intrinsic: Intrinsic, op: ReductionOp, cluster: u64) -> Outcome {
        let Shape { bits, components } = self.shape();
        let (op, neutral) = (op.alu(), op.identity(bits));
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

    /// The difference across a quad, which is four lanes in a row. It is coarse only if the opcode says so.
    pub(super) fn derivative(&mut self, kind: Derivative, read: impl Fn(&Self, usize, usize) -> u64) -> Outcome {
        let across = if kind.is_horizontal() { 1 } else { 2 };
        let cleared = if kind.is_coarse() { 3 } else { across };
        self.define(|step, component, lane| {
            let (near, far) = (lane & !cleared, lane & !cleared | across);
            if !step.lanes.has(near as u64) || !step.lanes.has(far as u64) {
                return Ok(step.machine.world.undefined());
            }
            let (bits, ends) = (step.shape().bits, [far, near].map(|end| read(step, component, end)));
            let mut difference = [step.apply(AluOp::fsub, bits, &ends)?];
            let sources = [&ends[..1], &ends[1..]].map(|components| Source { bits, components });
            step.machine.world.computed(step.site(lane, component), &sources, &mut difference);
            Ok(difference[0])
        })
    }
}
