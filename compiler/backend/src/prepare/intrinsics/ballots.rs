//! A set of lanes is one integer with a bit for each lane of the subgroup, and questions about it are arithmetic.
//!
//! ```text
//! 32x4 %1 = @ballot (%0)                     =>    32 %1 = @ballot (%0)
//! 32   %2 = @ballot_bit_count_reduce (%1)          32 %2 = bit_count %1
//! ```
//!
//! A target that keeps `ballot_bit_count_exclusive` or `ballot_bit_count_inclusive` gets its source as it was.

use nir_ir::ops::AluOp::*;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Shape, Value};

use crate::Capabilities;
use crate::prepare::rewriter::{Outcome, Refusal, Rewrite, Rewriter, refuse};

pub(super) fn lower(r: &mut Rewriter, intrinsic: Intrinsic, _: &Indices, target: &dyn Capabilities) -> Outcome {
    let size = target.subgroup_size();
    let lacks = |intrinsic| target.lacks_intrinsic(intrinsic);
    let new = match intrinsic {
        ballot if r.result() == Shape::scalar(size) => return Ok(Rewrite::Keep),
        ballot | ballot_relaxed => {
            let lanes = r.intrinsic(ballot, Shape::scalar(size), &[r.source(0)]);
            as_result(r, lanes)?
        }
        load_subgroup_eq_mask
        | load_subgroup_ge_mask
        | load_subgroup_gt_mask
        | load_subgroup_le_mask
        | load_subgroup_lt_mask => {
            let lanes = lane_mask(r, intrinsic, size);
            as_result(r, lanes)?
        }
        inverse_ballot if lacks(inverse_ballot) => {
            let (lanes, lane) = (source_lanes(r, size)?, r.lane());
            has_lane(r, lanes, lane)
        }
        inverse_ballot if r.body().shape(r.source(0)) != Shape::scalar(size) => {
            let lanes = source_lanes(r, size)?;
            r.intrinsic(inverse_ballot, Shape::BOOL, &[lanes])
        }
        ballot_bitfield_extract => {
            let (lanes, lane) = (source_lanes(r, size)?, r.resize(r.source(1), 32));
            has_lane(r, lanes, lane)
        }
        ballot_bit_count_reduce => count(r, size, None)?,
        ballot_bit_count_exclusive if lacks(intrinsic) => count(r, size, Some(load_subgroup_lt_mask))?,
        ballot_bit_count_inclusive if lacks(intrinsic) && lacks(ballot_bit_count_exclusive) => {
            count(r, size, Some(load_subgroup_le_mask))?
        }
        ballot_bit_count_inclusive if lacks(intrinsic) => {
            let below = r.intrinsic(ballot_bit_count_exclusive, Shape::scalar(32), &[r.source(0)]);
            let (lanes, lane) = (source_lanes(r, size)?, r.lane());
            let has_own = has_lane(r, lanes, lane);
            let own = r.alu(b2i32, [has_own]);
            let total = r.alu(iadd, [below, own]);
            r.resize(total, r.result().bits)
        }
        ballot_find_lsb | ballot_find_msb => {
            let lanes = source_lanes(r, size)?;
            let lane = r.alu(if intrinsic == ballot_find_lsb { find_lsb } else { ufind_msb }, [lanes]);
            r.resize_signed(lane, r.result().bits)
        }
        _ => return Ok(Rewrite::Keep),
    };
    r.replace_plain(new)
}

/// The lanes that are running.
pub(super) fn active_lanes(r: &mut Rewriter, size: u8) -> Value {
    let always = r.builder.bool(true);
    r.intrinsic(ballot, Shape::scalar(size), &[always])
}

/// What a `load_subgroup_*_mask` gives, as one integer.
pub(super) fn lane_mask(r: &mut Rewriter, mask: Intrinsic, size: u8) -> Value {
    let in_first_lane = match mask {
        load_subgroup_eq_mask => 1,
        load_subgroup_ge_mask | load_subgroup_lt_mask => !0,
        _ => !1,
    };
    let (pattern, lane) = (r.builder.int(size, in_first_lane), r.lane());
    let shifted = r.alu(ishl, [pattern, lane]);
    if matches!(mask, load_subgroup_lt_mask | load_subgroup_le_mask) { r.alu(inot, [shifted]) } else { shifted }
}

fn has_lane(r: &mut Rewriter, lanes: Value, lane: Value) -> Value {
    let shifted = r.alu(ushr, [lanes, lane]);
    let word = r.resize(shifted, 32);
    let bit = r.alu_immediate(iand, word, 1);
    r.alu_immediate(ine, bit, 0)
}

/// How many lanes the source has, or how many of those in a `load_subgroup_*_mask`.
fn count(r: &mut Rewriter, size: u8, within: Option<Intrinsic>) -> Result<Value, Refusal> {
    let mut lanes = source_lanes(r, size)?;
    if let Some(mask) = within {
        let mask = lane_mask(r, mask, size);
        lanes = r.alu(iand, [lanes, mask]);
    }
    let count = r.alu(bit_count, [lanes]);
    Ok(r.resize(count, r.result().bits))
}

/// The first source as one integer. It may have room for 128 lanes.
fn source_lanes(r: &mut Rewriter, size: u8) -> Result<Value, Refusal> {
    match (r.bits_of(r.source(0)), &r.components(r.source(0))[..]) {
        (32, &[low, high, ..]) if size == 64 => Ok(r.alu(pack_64_2x32_split, [low, high])),
        (32 | 64, &[first, ..]) => Ok(r.resize(first, size)),
        (bits, _) => refuse(format!("is not supported on {bits}-bit values")),
    }
}

/// `lanes` in the shape of the result, with zeros for the lanes that the subgroup doesn't have.
fn as_result(r: &mut Rewriter, lanes: Value) -> Result<Value, Refusal> {
    let Shape { bits, components } = r.result();
    let mut parts = match (r.bits_of(lanes), bits) {
        (64, 32) => vec![r.alu(unpack_64_2x32_split_x, [lanes]), r.alu(unpack_64_2x32_split_y, [lanes])],
        (_, 32 | 64) => vec![r.resize(lanes, bits)],
        (_, 8 | 16) if components == 1 => vec![r.resize(lanes, bits)],
        _ => return refuse(format!("is not supported on {bits}-bit values")),
    };
    parts.resize(components.into(), r.builder.int(bits, 0));
    Ok(r.builder.vec(&parts))
}
