//! The sources for which an opcode promises no particular result.

use nir_ir::ops::AluOp::{self, *};

use super::bitwise::span;
use super::format::Format;
use super::lane::{Lane, field, sign_extend};

pub(super) fn is_undefined(op: AluOp, lane: &Lane) -> bool {
    let (a, b) = (|| lane.unsigned(0), || lane.unsigned(1));
    let range = || 2_f64.powi(lane.bits.into());
    let outside_signed = |value| !(-range() / 2.0..range() / 2.0).contains(&value);
    let outside_unsigned = |value| !(0.0..range()).contains(&value);
    let part_is_outside = |bits| b().saturating_mul(bits) >= lane.bits.into();
    match op {
        // Mesa folds these to zero, but its lowerings and the GPUs give other values.
        udiv | umod => b() == 0,
        // The only negative number with one bit set is the lowest, whose negation overflows.
        idiv | irem | imod => b() == 0 || (lane.signed(1) == -1 && a().is_power_of_two() && lane.signed(0) < 0),
        udiv_aligned_4 => a() % 4 != 0,

        f2i1 | f2i8 | f2i16 | f2i32 | f2i64 | f2imp => outside_signed(lane.float(0).trunc()),
        f2u1 | f2u8 | f2u16 | f2u32 | f2u64 | f2ump => outside_unsigned(lane.float(0)),
        f2i32_rtne => outside_signed(lane.float(0).round_ties_even()),
        f2u32_rtne => outside_unsigned(lane.float(0).round_ties_even()),
        frexp_exp | frexp_sig => !lane.float(0).is_finite(),
        // Mesa folds every result but a normal one to zero, where GPUs keep it.
        ldexp | ldexp16_pan => {
            let format = Format::of_size(lane.bits);
            let is_normal = |result: u64| !format.is_tiny(result) && result & !format.sign_bit() <= format.largest;
            lane.float(0) != 0.0 && !super::float_arithmetic::evaluate(op, lane).is_some_and(is_normal)
        }

        ubitfield_extract | ibitfield_extract => span(lane, 1).is_none(),
        bitfield_insert => span(lane, 2).is_none(),
        extract_u8 | extract_i8 | insert_u8 => part_is_outside(8),
        extract_u16 | extract_i16 | insert_u16 => part_is_outside(16),
        extr_agx => lane.unsigned(3) > 32,
        imadshl_agx | imsubshl_agx => lane.unsigned(3) > 4,

        imul24_relaxed => (0..2).any(|source| sign_extend(lane.unsigned(source), 24) != lane.signed(source)),
        umul24_relaxed | umad24_relaxed => (a() | b()) >> 24 != 0,
        udot_2x16_uadd_sat => (0..2).map(|part| field(a(), 16, part) * field(b(), 16, part)).sum::<u64>() >> 32 != 0,
        _ => false,
    }
}
