//! Conversions between types, and the small float formats that NIR keeps in integers.

use nir_ir::ops::AluOp::{self, *};

use super::format::{Exact, Format};
use super::lane::Lane;
use super::rounding::{Rounding, round};

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    let a = || lane.float(0);
    let to_half = |rounding| lane.controls.flush(16, round(16, a(), rounding));
    let to_float =
        |integer| Format::of_size(lane.bits).round(Exact::integer(integer), lane.controls.rounding(lane.bits));
    let to_small = |format: Format, value| format.encode(value, Rounding::NearestEven);
    let saturated = |format: Format| {
        let limit = format.decode(format.largest);
        to_small(format, a().clamp(-limit, limit))
    };
    let bfloat = |source| Format::BFLOAT.decode(lane.unsigned(source)) as f32;
    let to_bfloat = |value: f32| to_small(Format::BFLOAT, value.into());
    Some(match op {
        u2u1 | u2u8 | u2u16 | u2u32 | u2u64 => lane.unsigned(0),
        i2i1 | i2i8 | i2i16 | i2i32 | i2i64 | i2imp => lane.signed(0) as u64,
        b2i1 | b2i8 | b2i16 | b2i32 | b2i64 => (lane.unsigned(0) != 0).into(),
        b2f16 | b2f32 | b2f64 => lane.encode((lane.unsigned(0) != 0).into()),
        u2f16 | u2f32 | u2f64 | u2fmp => to_float(lane.unsigned(0).into()),
        i2f16 | i2f32 | i2f64 | i2fmp => to_float(lane.signed(0).into()),

        f2f16 | f2f32 | f2f64 | f2fmp => lane.encode(a()),
        f2f16_rtne => to_half(Rounding::NearestEven),
        f2f16_rtz => to_half(Rounding::TowardZero),
        f2f16_ru => to_half(Rounding::Up),
        f2f16_rd => to_half(Rounding::Down),

        // Out of range, only the `_sat` forms are defined. The others saturate here too, as most GPUs do.
        f2i8 | f2i16 | f2i32 | f2i64 | f2imp | f2i8_sat | f2i16_sat | f2i32_sat => lane.saturate_signed(a() as i128),
        f2u8 | f2u16 | f2u32 | f2u64 | f2ump | f2u8_sat | f2u16_sat | f2u32_sat => lane.saturate_unsigned(a() as i128),
        f2i32_rtne => lane.saturate_signed(a().round_ties_even() as i128),
        f2u32_rtne => lane.saturate_unsigned(a().round_ties_even() as i128),
        f2i1 | f2u1 => a() as i64 as u64,

        bf2f => lane.encode(bfloat(0).into()),
        f2bf => to_small(Format::BFLOAT, a()),
        bfmul => to_bfloat(bfloat(0) * bfloat(1)),
        bfmul_mixed_intel => to_bfloat(bfloat(0) * lane.float(1) as f32),
        bffma => to_bfloat(bfloat(0).mul_add(bfloat(1), bfloat(2))),
        bffma_mixed_intel => to_bfloat((a() as f32).mul_add(bfloat(1), bfloat(2))),

        e5m22f => lane.encode(Format::E5M2.decode(lane.unsigned(0))),
        e4m3fn2f => lane.encode(Format::E4M3FN.decode(lane.unsigned(0))),
        f2e5m2 => to_small(Format::E5M2, a()),
        f2e5m2_sat => saturated(Format::E5M2),
        f2e4m3fn => to_small(Format::E4M3FN, a()),
        f2e4m3fn_satfn if a().is_infinite() => Format::E4M3FN.nan(),
        f2e4m3fn_sat | f2e4m3fn_satfn => saturated(Format::E4M3FN),
        _ => return None,
    })
}
