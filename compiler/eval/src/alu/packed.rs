//! Words that hold several bytes or halves: joining, splitting, permuting and computing on the parts.

use nir_ir::float;
use nir_ir::ops::AluOp::{self, *};

use super::lane::{Lane, boolean, field, join, sign_extend, truncate};

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    let [a, b, c] = [0, 1, 2].map(|source| lane.unsigned(source));
    let bytewise = |combine: fn(u64, u64) -> u64| join(4, 8, |byte| combine(field(a, 8, byte), field(b, 8, byte)));
    let dot = |bits, read_a: Read, read_b: Read| -> i128 {
        let product = |part| read_a(field(a, bits, part), bits) * read_b(field(b, bits, part), bits);
        (0..u64::from(32 / bits)).map(product).sum()
    };
    let signed_c = i128::from(lane.signed(2));
    let placed = |bits: u8| truncate(a, bits).unbounded_shl(b.min(64) as u32 * u32::from(bits));
    Some(match op {
        extract_u8 => field(a, 8, b),
        extract_u16 => field(a, 16, b),
        extract_i8 => sign_extend(field(a, 8, b), 8) as u64,
        extract_i16 => sign_extend(field(a, 16, b), 16) as u64,
        insert_u8 => placed(8),
        insert_u16 => placed(16),

        pack_64_2x32_split => a | b << 32,
        pack_32_2x16_split => a | b << 16,
        pack_32_4x8_split => join(4, 8, |source| lane.unsigned(source as usize)),
        unpack_64_2x32_split_x | unpack_32_2x16_split_x => a,
        unpack_64_2x32_split_y | unpack_32_2x16_split_y => a >> lane.bits,
        unpack_half_2x16_split_x | unpack_half_x_dxil => half(lane, a, 0),
        unpack_half_2x16_split_y => half(lane, a, 1),
        unpack_half_2x16_split_x_flush_to_zero => flushed_half(lane, a, 0),
        unpack_half_2x16_split_y_flush_to_zero => flushed_half(lane, a, 1),

        byte_perm_amd => join(4, 8, |byte| amd_permuted_byte(a << 32 | b, field(c, 8, byte))),
        prmt_nv => join(4, 8, |byte| nvidia_permuted_byte(c << 32 | b, field(a, 4, byte))),

        sdot_4x8_iadd => (dot(8, signed, signed) + signed_c) as u64,
        sudot_4x8_iadd => (dot(8, signed, unsigned) + signed_c) as u64,
        udot_4x8_uadd => dot(8, unsigned, unsigned) as u64 + c,
        sdot_2x16_iadd => (dot(16, signed, signed) + signed_c) as u64,
        udot_2x16_uadd => dot(16, unsigned, unsigned) as u64 + c,
        sdot_4x8_iadd_sat => lane.saturate_signed(dot(8, signed, signed) + signed_c),
        sudot_4x8_iadd_sat => lane.saturate_signed(dot(8, signed, unsigned) + signed_c),
        udot_4x8_uadd_sat => lane.saturate_unsigned(dot(8, unsigned, unsigned) + i128::from(c)),
        sdot_2x16_iadd_sat => lane.saturate_signed(dot(16, signed, signed) + signed_c),
        udot_2x16_uadd_sat => lane.saturate_unsigned(dot(16, unsigned, unsigned) + i128::from(c)),
        msad_4x8 => masked_differences(a, b) + c,

        usadd_4x8_vc4 => bytewise(|a, b| (a + b).min(255)),
        ussub_4x8_vc4 => bytewise(u64::saturating_sub),
        umin_4x8_vc4 => bytewise(u64::min),
        umax_4x8_vc4 => bytewise(u64::max),
        umul_unorm_4x8_vc4 => bytewise(|a, b| a * b / 255),

        pack_4x16_to_4x8_v3d => join(4, 8, |part| field(b << 32 | a, 16, part)),
        pack_uint_32_to_r10g10b10a2_v3d => join(4, 10, |part| field(b << 32 | a, 16, part)),
        pack_2x16_to_unorm_2x8_v3d => join(2, 16, |part| to_unorm(float::to_f64(16, field(a, 16, part)), 8)),
        f2unorm_16_v3d => to_unorm(lane.float(0), 16),
        _ => return None,
    })
}

/// Reads a part of so many bits as a number.
type Read = fn(u64, u8) -> i128;

fn signed(part: u64, bits: u8) -> i128 {
    sign_extend(part, bits).into()
}

fn unsigned(part: u64, _bits: u8) -> i128 {
    part.into()
}

/// The 16-bit float in one half of `word`, as the lane's result.
pub(super) fn half(lane: &Lane, word: u64, part: u64) -> u64 {
    lane.encode(float::to_f64(16, lane.controls.flush(16, field(word, 16, part))))
}

pub(super) fn flushed_half(lane: &Lane, word: u64, part: u64) -> u64 {
    half(&Lane { controls: lane.controls.flushing_denormals(16), ..*lane }, word, part)
}

pub(super) fn to_unorm(value: f64, bits: u8) -> u64 {
    (value.clamp(0.0, 1.0) as f32 * truncate(u64::MAX, bits) as f32).round_ties_even() as u64
}

pub(super) fn to_snorm(value: f64, bits: u8) -> u64 {
    (value.clamp(-1.0, 1.0) as f32 * truncate(u64::MAX, bits - 1) as f32).round_ties_even() as i64 as u64
}

/// The sum of the absolute differences of four bytes, leaving out those where `reference` has a zero.
pub(super) fn masked_differences(reference: u64, other: u64) -> u64 {
    let pairs = (0..4).map(|byte| (field(reference, 8, byte), field(other, 8, byte)));
    pairs.filter(|&(reference, _)| reference != 0).map(|(reference, other)| reference.abs_diff(other)).sum()
}

fn amd_permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..8 => field(bytes, 8, selector),
        8..12 => boolean(field(bytes, 16, selector - 8) >= 0x8000),
        _ => boolean(selector > 12),
    }
}

fn nvidia_permuted_byte(bytes: u64, selector: u64) -> u64 {
    let byte = field(bytes, 8, selector % 8);
    if selector < 8 { byte } else { boolean(byte >= 0x80) }
}
