//! What each vector ALU opcode computes for one lane, before the result is rounded or cut to size.

use std::cmp::Ordering;
use std::f64::consts::TAU;

use super::float::{Mode, exact, flushed, mantissa_bits, maximum, minimum, saturated};
use super::packed;
use crate::isa::Opcode::{self, *};
use crate::isa::{EQ, GT, LT, NAN, Role, Type};

/// The sources of one lane, each read both ways. Integers are extended as their type says.
pub(super) struct Sources {
    pub integers: [i128; 3],
    pub floats: [f64; 3],
    pub lane: usize,
    /// For the dot products that take this as a modifier.
    pub signed: [bool; 2],
    pub mode: Mode,
}

pub(super) fn accepts(outcomes: u8, ordering: Option<Ordering>) -> bool {
    outcomes & ordering.map_or(NAN, |ordering| [LT, EQ, GT][(ordering as isize + 1) as usize]) != 0
}

pub(super) fn bit_field(value: i128, offset: u32, width: u32, signed: bool) -> i128 {
    let field = value >> offset & ((1 << width.min(64)) - 1);
    if signed && width > 0 && field >> (width.min(64) - 1) != 0 { field - (1 << width.min(64)) } else { field }
}

pub(super) fn trailing_zeros(value: i128) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}

/// For a negative value, the leading ones.
pub(super) fn leading_zeros(value: i128, width: u32) -> i128 {
    let value = if value < 0 { !value } else { value };
    if value == 0 { -1 } else { (value.leading_zeros() + width - 128).into() }
}

/// The result of an opcode whose result type is a float.
pub(super) fn float_result(opcode: Opcode, sources: &Sources) -> Option<f64> {
    let ([a, b, c], [i, j, _]) = (sources.floats, sources.integers);
    let result = opcode.results()[0];
    let legacy_zero = a == 0.0 || b == 0.0;
    let mode = sources.mode;
    let fused = |a, b, c| mode.fused(a, b, c, result);
    // A sum that is rounded to nearest twice is still right.
    let sum = |a, b| if mode.rounding == 0 { a + b } else { fused(a, 1.0, b) };
    let unless_nan = |value| if a.is_nan() || b.is_nan() || c.is_nan() { f64::NAN } else { value };
    Some(match opcode {
        v_add_f16 | v_add_f32 | v_add_f64 => sum(a, b),
        v_sub_f16 | v_sub_f32 => sum(a, -b),
        v_subrev_f16 | v_subrev_f32 => sum(b, -a),
        v_mul_legacy_f32 if legacy_zero => 0.0,
        v_fma_legacy_f32 | v_fmac_legacy_f32 if legacy_zero => 0.0 + c,
        v_mul_f16 | v_mul_f32 | v_mul_legacy_f32 => a * b,
        v_mul_f64 => fused(a, b, -0.0),
        v_fma_f16 | v_fma_f32 | v_fma_f64 | v_fmac_f16 | v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 => fused(a, b, c),
        v_fmaak_f16 | v_fmamk_f16 | v_fma_legacy_f32 | v_fmac_legacy_f32 | v_fma_mix_f32 => fused(a, b, c),
        v_interp_p10_f32 | v_interp_p2_f32_inreg | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32 => fused(a, b, c),
        // These compute at 32 bits, and then convert.
        v_fma_mixlo_f16 | v_fma_mixhi_f16 | v_interp_p2_f16_f32 | v_interp_p2_rtz_f16_f32 => {
            exact(mode.round(fused(a, b, c), Type::F32), Type::F32)
        }
        v_min_f16 | v_min_f32 | v_min_f64 => minimum(a, b),
        v_max_f16 | v_max_f32 | v_max_f64 => maximum(a, b),
        v_med3_f16 | v_med3_f32 if !(a.is_nan() || b.is_nan() || c.is_nan()) => {
            maximum(minimum(a, b), minimum(maximum(a, b), c))
        }
        v_min3_f16 | v_min3_f32 | v_med3_f16 | v_med3_f32 => minimum(minimum(a, b), c),
        v_max3_f16 | v_max3_f32 => maximum(maximum(a, b), c),
        v_minmax_f16 | v_minmax_f32 => maximum(minimum(a, b), c),
        v_maxmin_f16 | v_maxmin_f32 => minimum(maximum(a, b), c),
        v_minimum_f16 | v_minimum_f32 | v_minimum_f64 => unless_nan(minimum(a, b)),
        v_maximum_f16 | v_maximum_f32 | v_maximum_f64 => unless_nan(maximum(a, b)),
        v_minimum3_f16 | v_minimum3_f32 => unless_nan(minimum(minimum(a, b), c)),
        v_maximum3_f16 | v_maximum3_f32 => unless_nan(maximum(maximum(a, b), c)),
        v_minimummaximum_f16 | v_minimummaximum_f32 => unless_nan(maximum(minimum(a, b), c)),
        v_maximumminimum_f16 | v_maximumminimum_f32 => unless_nan(minimum(maximum(a, b), c)),
        v_trunc_f16 | v_trunc_f32 | v_trunc_f64 => a.trunc(),
        v_ceil_f16 | v_ceil_f32 | v_ceil_f64 => a.ceil(),
        v_floor_f16 | v_floor_f32 | v_floor_f64 => a.floor(),
        v_rndne_f16 | v_rndne_f32 | v_rndne_f64 => a.round_ties_even(),
        v_fract_f16 | v_fract_f32 | v_fract_f64 => {
            (a - a.floor()).clamp(0.0, 1.0 - 0.5f64.powi(mantissa_bits(result) as i32 + 1))
        }
        v_ldexp_f16 | v_ldexp_f32 | v_ldexp_f64 => scaled(a, j.clamp(-3000, 3000) as i32),
        v_frexp_mant_f16 | v_frexp_mant_f32 | v_frexp_mant_f64 => scaled(a, -exponent(a)),
        v_cvt_f16_f32 | v_cvt_f32_f16 | v_cvt_f32_f64 | v_cvt_f64_f32 => a,
        v_cvt_f16_i16 | v_cvt_f16_u16 | v_cvt_f32_i32 | v_cvt_f32_u32 | v_cvt_f64_i32 | v_cvt_f64_u32 => i as f64,
        v_cvt_f32_ubyte0 => (i as u8).into(),
        v_cvt_f32_ubyte1 => ((i >> 8) as u8).into(),
        v_cvt_f32_ubyte2 => ((i >> 16) as u8).into(),
        v_cvt_f32_ubyte3 => ((i >> 24) as u8).into(),
        v_cvt_off_f32_i4 => bit_field(i, 0, 4, true) as f64 / 16.0,
        v_cubeid_f32 => cube_face(a, b, c)[0],
        v_cubesc_f32 => cube_face(a, b, c)[1],
        v_cubetc_f32 => cube_face(a, b, c)[2],
        v_cubema_f32 => 2.0 * cube_face(a, b, c)[3],
        v_sin_f16 | v_sin_f32 => (a % 1.0 * TAU).sin(),
        v_cos_f16 | v_cos_f32 => (a % 1.0 * TAU).cos(),
        _ => return transcendental(opcode, a, result).or_else(|| packed::float_result(opcode, sources)),
    })
}

/// At 32 bits these know no denormals, whatever the mode.
fn transcendental(opcode: Opcode, a: f64, float: Type) -> Option<f64> {
    let flush = |x: f64| if float == Type::F32 { exact(flushed((x as f32).to_bits().into(), float), float) } else { x };
    let a = flush(a);
    Some(flush(match opcode {
        v_rcp_f16 | v_rcp_f32 | v_rcp_f64 | v_rcp_iflag_f32 => a.recip(),
        v_rsq_f16 | v_rsq_f32 | v_rsq_f64 => a.sqrt().recip(),
        v_sqrt_f16 | v_sqrt_f32 | v_sqrt_f64 => a.sqrt(),
        v_exp_f16 | v_exp_f32 => a.exp2(),
        v_log_f16 | v_log_f32 => a.log2(),
        _ => return None,
    }))
}

/// `a` times 2 to the `power`, in steps that are each a finite number.
fn scaled(a: f64, power: i32) -> f64 {
    a * 2f64.powi(power % 1000) * 2f64.powi(power.clamp(-1999, 1999) / 1000 * 1000) * 2f64.powi(power / 2000 * 1000)
}

/// The power of two that leaves a magnitude from 0.5 up to 1.
fn exponent(a: f64) -> i32 {
    match a.classify() {
        std::num::FpCategory::Normal => (a.to_bits() >> 52 & 0x7ff) as i32 - 1022,
        std::num::FpCategory::Subnormal => exponent(scaled(a, 64)) - 64,
        _ => 0,
    }
}

/// The face, its two coordinates, and the major axis.
fn cube_face(x: f64, y: f64, z: f64) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

/// The result of any other opcode. A lane mask among the sources has been reduced to this lane's bit.
pub(super) fn integer_result(opcode: Opcode, sources: &Sources) -> Option<i128> {
    let ([a, b, c], [x, y, _]) = (sources.integers, sources.floats);
    let (first, result) = (opcode.sources()[0], opcode.results()[0]);
    if let Role::Compare(outcomes) = opcode.role() {
        return Some(accepts(outcomes, if first.is_float() { x.partial_cmp(&y) } else { a.partial_cmp(&b) }).into());
    }
    let reversed_shift = a as u32 % result.bits().max(1);
    let product24 = || bit_field(a, 0, 24, first.is_signed()) * bit_field(b, 0, 24, first.is_signed());
    let truncated = |value| Mode { rounding: Mode::TOWARD_ZERO, ..sources.mode }.round(value, Type::F16).into();
    let half =
        |bits: i128| if sources.mode.keeps_denormals(first, true) { bits } else { flushed(bits as u64, first).into() };
    let pair = |low: i128, high: i128| low & 0xffff | high << 16;
    // The manuals leave open whether the product is rounded first. In NIR it is.
    let normalized =
        |value: f64, lowest: f64, scale: f64| ((value.clamp(lowest, 1.0) * scale) as f32).round_ties_even() as i128;
    Some(match opcode {
        v_mov_b16 | v_mov_b32 | v_cvt_i32_i16 | v_cvt_u32_u16 => a,
        v_cndmask_b16 | v_cndmask_b32 => [a, b][c as usize],
        v_add_nc_u16 | v_add_nc_i16 | v_add_nc_u32 | v_add_nc_i32 | v_add_co_u32 => a + b,
        v_sub_nc_u16 | v_sub_nc_i16 | v_sub_nc_u32 | v_sub_nc_i32 | v_sub_co_u32 => a - b,
        v_subrev_nc_u32 | v_subrev_co_u32 => b - a,
        v_add_co_ci_u32 | v_add3_u32 => a + b + c,
        v_sub_co_ci_u32 => a - b - c,
        v_subrev_co_ci_u32 => b - a - c,
        v_mul_lo_u16 | v_mul_lo_u32 => a * b,
        v_mul_hi_u32 | v_mul_hi_i32 => (a * b) >> 32,
        v_mad_u16 | v_mad_i16 | v_mad_u32_u16 | v_mad_i32_i16 | v_mad_u64_u32 | v_mad_i64_i32 => a * b + c,
        v_mul_u32_u24 | v_mul_i32_i24 => product24(),
        v_mul_hi_u32_u24 | v_mul_hi_i32_i24 => product24() >> 32,
        v_mad_u32_u24 | v_mad_i32_i24 => product24() + c,
        v_min_u16 | v_min_i16 | v_min_u32 | v_min_i32 => a.min(b),
        v_max_u16 | v_max_i16 | v_max_u32 | v_max_i32 => a.max(b),
        v_min3_u16 | v_min3_i16 | v_min3_u32 | v_min3_i32 => a.min(b).min(c),
        v_max3_u16 | v_max3_i16 | v_max3_u32 | v_max3_i32 => a.max(b).max(c),
        v_med3_u16 | v_med3_i16 | v_med3_u32 | v_med3_i32 => a.min(b).max(a.max(b).min(c)),
        v_minmax_u32 | v_minmax_i32 => a.min(b).max(c),
        v_maxmin_u32 | v_maxmin_i32 => a.max(b).min(c),
        v_not_b16 | v_not_b32 => !a,
        v_and_b16 | v_and_b32 => a & b,
        v_or_b16 | v_or_b32 => a | b,
        v_xor_b16 | v_xor_b32 => a ^ b,
        v_xnor_b32 => !(a ^ b),
        v_or3_b32 => a | b | c,
        v_xor3_b32 => a ^ b ^ c,
        v_and_or_b32 => a & b | c,
        v_xad_u32 => (a ^ b) + c,
        v_bfi_b32 => a & b | !a & c,
        v_lshlrev_b16 | v_lshlrev_b32 | v_lshlrev_b64 => b << reversed_shift,
        v_lshrrev_b16 | v_lshrrev_b32 | v_lshrrev_b64 => b >> reversed_shift,
        v_ashrrev_i16 | v_ashrrev_i32 | v_ashrrev_i64 => b >> reversed_shift,
        v_lshl_add_u32 => (a << (b & 31)) + c,
        v_lshl_or_b32 => a << (b & 31) | c,
        v_add_lshl_u32 => (a + b) << (c & 31),
        v_alignbit_b32 => (a << 32 | b) >> (c & 31),
        v_alignbyte_b32 => (a << 32 | b) >> (8 * (c & 3)),
        v_bfe_u32 | v_bfe_i32 => bit_field(a, b as u32 & 31, c as u32 & 31, result.is_signed()),
        v_bfm_b32 => ((1 << (a & 31)) - 1) << (b & 31),
        v_perm_b32 => (0..4).map(|byte| permuted_byte(a << 32 | b, (c >> (8 * byte)) as u8) << (8 * byte)).sum(),
        v_bfrev_b32 => (a as u32).reverse_bits().into(),
        v_bcnt_u32_b32 => i128::from(a.count_ones()) + b,
        v_mbcnt_lo_u32_b32 => i128::from((a & ((1 << sources.lane) - 1)).count_ones()) + b,
        v_mbcnt_hi_u32_b32 => i128::from((a << 32 & ((1 << sources.lane) - 1)).count_ones()) + b,
        v_ffbl_b32 => trailing_zeros(a),
        v_ffbh_u32 | v_ffbh_i32 => leading_zeros(a, 32),
        v_cvt_u16_f16 | v_cvt_i16_f16 | v_cvt_u32_f32 | v_cvt_i32_f32 => saturated(x as i128, result),
        v_cvt_u32_f64 | v_cvt_i32_f64 => saturated(x as i128, result),
        v_cvt_flr_i32_f32 => saturated(x.floor() as i128, result),
        v_cvt_rpi_i32_f32 => saturated((x + 0.5).floor() as i128, result),
        v_cvt_norm_u16_f16 => normalized(x, 0.0, 65535.0),
        v_cvt_norm_i16_f16 => normalized(x, -1.0, 32767.0),
        v_frexp_exp_i16_f16 | v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => exponent(x).into(),
        v_pack_b32_f16 => pair(half(a), half(b)),
        v_cvt_pkrtz_f16_f32 => pair(truncated(x), truncated(y)),
        v_cvt_pknorm_u16_f16 | v_cvt_pknorm_u16_f32 => pair(normalized(x, 0.0, 65535.0), normalized(y, 0.0, 65535.0)),
        v_cvt_pknorm_i16_f16 | v_cvt_pknorm_i16_f32 => pair(normalized(x, -1.0, 32767.0), normalized(y, -1.0, 32767.0)),
        v_cvt_pk_u16_u32 => pair(saturated(a, Type::U16), saturated(b, Type::U16)),
        v_cvt_pk_i16_i32 => pair(saturated(a, Type::I16), saturated(b, Type::I16)),
        v_cvt_pk_u16_f32 => pair((x as u16).into(), (y as u16).into()),
        v_cvt_pk_i16_f32 => pair((x as i16).into(), (y as i16).into()),
        v_cmp_class_f16 | v_cmp_class_f32 | v_cmp_class_f64 => b >> class(a as u64, first) & 1,
        _ => return packed::integer_result(opcode, sources),
    })
}

fn permuted_byte(bytes: i128, pick: u8) -> i128 {
    match pick {
        0..8 => bytes >> (8 * pick) & 0xff,
        8..12 => (bytes >> (16 * (pick - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

/// Signalling and quiet NaN, then the kinds of number from negative to positive infinity.
fn class(bits: u64, float: Type) -> u32 {
    let value = exact(bits, float);
    let from_zero = match value {
        _ if value.is_nan() => return (bits >> (mantissa_bits(float) - 1)) as u32 & 1,
        0.0 => 0,
        _ if flushed(bits, float) != bits => 1,
        _ => 2 + u32::from(value.is_infinite()),
    };
    if value.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}
