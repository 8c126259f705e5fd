//! Integer arithmetic.

use nir_ir::ops::AluOp::{self, *};

use super::lane::{Lane, sign_extend, truncate};

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    let (a, b, c) = (|| lane.unsigned(0), || lane.unsigned(1), || lane.unsigned(2));
    // At 128 bits no sum, difference or quotient overflows.
    let signed = |source| i128::from(lane.signed(source));
    let unsigned = |source| i128::from(lane.unsigned(source));
    let signed_product = |bits| sign_extend(a(), bits).wrapping_mul(sign_extend(b(), bits)) as u64;
    let unsigned_product = |bits| truncate(a(), bits).wrapping_mul(truncate(b(), bits));
    // AGX allows no shift above 4. Beyond that this follows Mesa's folding, which never shifts less than 32 bits.
    let shifted_c = || c() << (lane.unsigned(3) % u64::from(lane.bits.max(32)));
    Some(match op {
        ineg => a().wrapping_neg(),
        iabs => lane.signed(0).unsigned_abs(),
        isign => lane.signed(0).signum() as u64,
        imin => signed(0).min(signed(1)) as u64,
        imax => signed(0).max(signed(1)) as u64,
        umin => a().min(b()),
        umax => a().max(b()),

        iadd => a().wrapping_add(b()),
        iadd3 => a().wrapping_add(b()).wrapping_add(c()),
        isub => a().wrapping_sub(b()),
        iadd_sat => lane.saturate_signed(signed(0) + signed(1)),
        isub_sat => lane.saturate_signed(signed(0) - signed(1)),
        uadd_sat => lane.saturate_unsigned(unsigned(0) + unsigned(1)),
        usub_sat => a().saturating_sub(b()),
        uadd_carry => ((unsigned(0) + unsigned(1)) >> lane.bits) as u64,
        usub_borrow => (a() < b()).into(),
        uabs_isub => lane.signed(0).abs_diff(lane.signed(1)),
        uabs_usub => a().abs_diff(b()),
        ihadd => ((signed(0) + signed(1)) >> 1) as u64,
        uhadd => a().midpoint(b()),
        irhadd => ((signed(0) + signed(1) + 1) >> 1) as u64,
        urhadd => ((unsigned(0) + unsigned(1) + 1) >> 1) as u64,

        imul | amul | imul24_relaxed | umul24_relaxed | umul_2x32_64 => a().wrapping_mul(b()),
        imul_2x32_64 => signed_product(32),
        imul_high => ((signed(0) * signed(1)) >> lane.bits) as u64,
        umul_high => ((u128::from(a()) * u128::from(b())) >> lane.bits) as u64,
        imul24 => signed_product(24),
        umul24 => unsigned_product(24),
        umul_low | umul_16x16 => unsigned_product(16),
        imul_32x16 => a().wrapping_mul(sign_extend(b(), 16) as u64),
        umul_32x16 => a() * truncate(b(), 16),

        imad | umad24_relaxed => a().wrapping_mul(b()).wrapping_add(c()),
        imad24_ir3 => signed_product(24).wrapping_add(c()),
        umad24 => unsigned_product(24) + c(),
        imadsh_mix16 => ((truncate(a(), 16) * (b() >> 16)) << 16) + c(),
        imadshl_agx => a().wrapping_mul(b()).wrapping_add(shifted_c()),
        imsubshl_agx => a().wrapping_mul(b()).wrapping_sub(shifted_c()),
        ilea_agx => a().wrapping_add((lane.signed(1) as u64) << lane.shift(2)),
        ulea_agx | lea_nv => a().wrapping_add(b() << lane.shift(2)),

        idiv => signed(0).checked_div(signed(1)).unwrap_or(0) as u64,
        udiv => a().checked_div(b()).unwrap_or(0),
        udiv_aligned_4 => a() / 4,
        irem => lane.signed(0).checked_rem(lane.signed(1)).unwrap_or(0) as u64,
        imod => floored_remainder(lane.signed(0), lane.signed(1)) as u64,
        umod => a().checked_rem(b()).unwrap_or(0),
        _ => return None,
    })
}

/// The remainder that has the sign of the divisor.
fn floored_remainder(dividend: i64, divisor: i64) -> i64 {
    let remainder = dividend.checked_rem(divisor).unwrap_or(0);
    if remainder != 0 && (remainder < 0) != (divisor < 0) { remainder + divisor } else { remainder }
}
