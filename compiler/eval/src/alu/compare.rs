//! Comparisons, and selecting by a condition.

use std::cmp::Ordering::{Equal, Greater, Less};

use nir_ir::float;
use nir_ir::ops::AluOp::{self, *};

use super::format::Format;
use super::lane::{Lane, boolean};

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    test(op, lane).map(boolean).or_else(|| select(op, lane))
}

fn test(op: AluOp, lane: &Lane) -> Option<bool> {
    let (a, b) = (|| lane.unsigned(0), || lane.unsigned(1));
    let order = || lane.float(0).partial_cmp(&lane.float(1));
    let bit = || a() >> (b() % u64::from(lane.source_bits(0))) & 1;
    Some(match op {
        ieq | ieq8 | ieq16 | ieq32 | ieq_pan => a() == b(),
        ine | ine8 | ine16 | ine32 | ine_pan => a() != b(),
        ult | ult8 | ult16 | ult32 | ult_pan => a() < b(),
        uge | uge8 | uge16 | uge32 | uge_pan => a() >= b(),
        ilt | ilt8 | ilt16 | ilt32 | ilt_pan => lane.signed(0) < lane.signed(1),
        ige | ige8 | ige16 | ige32 | ige_pan => lane.signed(0) >= lane.signed(1),
        bitz | bitz8 | bitz16 | bitz32 => bit() == 0,
        bitnz | bitnz8 | bitnz16 | bitnz32 => bit() == 1,
        b2b1 | b2b8 | b2b16 | b2b32 | i2b1 | i2b8 | i2b16 | i2b32 => a() != 0,

        feq | feq8 | feq16 | feq32 | feq_pan => order() == Some(Equal),
        fneu | fneu8 | fneu16 | fneu32 | fneu_pan => order() != Some(Equal),
        flt | flt8 | flt16 | flt32 | flt_pan => order() == Some(Less),
        fgeu | fgeu8 | fgeu16 | fgeu32 | fgeu_pan => order() != Some(Less),
        fge | fge8 | fge16 | fge32 | fge_pan => matches!(order(), Some(Greater | Equal)),
        fltu | fltu8 | fltu16 | fltu32 | fltu_pan => matches!(order(), Some(Less) | None),
        fequ | fequ8 | fequ16 | fequ32 | fequ_pan => matches!(order(), Some(Equal) | None),
        fneo | fneo8 | fneo16 | fneo32 | fneo_pan => matches!(order(), Some(Less | Greater)),
        ford | ford8 | ford16 | ford32 | ford_pan => order().is_some(),
        funord | funord8 | funord16 | funord32 | funord_pan => order().is_none(),
        f2b1 | f2b8 | f2b16 | f2b32 => lane.float(0) != 0.0,
        fisfinite | fisfinite32 => lane.float(0).is_finite(),
        fisnormal => lane.float(0).is_finite() && !Format::of_size(lane.source_bits(0)).is_tiny(a()),
        _ => return None,
    })
}

fn select(op: AluOp, lane: &Lane) -> Option<u64> {
    let pick = |condition| lane.unsigned(if condition { 1 } else { 2 });
    let pick_float = |condition| lane.controls.flush(lane.bits, pick(condition));
    let one_if = |condition: bool| float::from_f64(lane.bits, condition.into());
    let (a, b) = (|| lane.float(0), || lane.float(1));
    Some(match op {
        bcsel | b8csel | b16csel | b32csel | b32fcsel_mdg | bcsel_pan => pick(lane.unsigned(0) != 0),
        icsel_eqz => pick(lane.signed(0) == 0),
        i32csel_gt => pick(lane.signed(0) > 0),
        i32csel_ge => pick(lane.signed(0) >= 0),
        fcsel => pick_float(a() != 0.0),
        fcsel_gt => pick_float(a() > 0.0),
        fcsel_ge => pick_float(a() >= 0.0),
        fmin_agx => lane.unsigned(if a() < b() || b().is_nan() { 0 } else { 1 }),
        fmax_agx => lane.unsigned(if a() > b() || b().is_nan() { 0 } else { 1 }),
        bounds_agx => lane.unsigned(0) & boolean(lane.signed(1) <= lane.signed(2)),
        seq => one_if(a() == b()),
        sne => one_if(a() != b()),
        slt => one_if(a() < b()),
        sge => one_if(a() >= b()),
        _ => return None,
    })
}
