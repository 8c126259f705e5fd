//! Logic, shifts, bit counts and bit fields.

use nir_ir::ops::AluOp::{self, *};

use super::lane::{Lane, field, join, sign_extend, truncate};

/// What a search for a bit gives when there is none.
const NOT_FOUND: u64 = u64::MAX;

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    let (a, b, c) = (|| lane.unsigned(0), || lane.unsigned(1), || lane.unsigned(2));
    let left = || a() << lane.shift(1);
    let right = || a() >> lane.shift(1);
    let signed_right = || (lane.signed(0) >> lane.shift(1)) as u64;
    let rest = || u32::from(lane.bits) - lane.shift(1);
    let rotated_left = || left() | a().unbounded_shr(rest());
    let rotated_right = || right() | a().unbounded_shl(rest());
    let unlike_sign = || (lane.signed(0) ^ (lane.signed(0) >> 63)) as u64;
    let from_bottom = |word: u64| word.checked_ilog2().map_or(NOT_FOUND, u64::from);
    let from_top =
        |word: u64| word.checked_ilog2().map_or(NOT_FOUND, |bit| u64::from(lane.source_bits(0)) - 1 - u64::from(bit));
    Some(match op {
        mov => a(),
        inot => !a(),
        iand => a() & b(),
        ior => a() | b(),
        ixor => a() ^ b(),
        andg_ir3 => a() & b() | c(),
        bitfield_select => blend(a(), b(), c()),

        ishl => left(),
        ushr => right(),
        ishr => signed_right(),
        urol => rotated_left(),
        uror => rotated_right(),
        shfr => (a() << 32 | b()) >> lane.shift(2),
        alignbyte_amd => (a() << 32 | b()) >> (c() % 4 * 8),
        lshift_and_pan | shlm_ir3 => left() & c(),
        lshift_or_pan | shlg_ir3 => left() | c(),
        lshift_xor_pan => left() ^ c(),
        rshift_and_pan | shrm_ir3 => right() & c(),
        rshift_or_pan | shrg_ir3 => right() | c(),
        rshift_xor_pan => right() ^ c(),
        arshift_and_pan => signed_right() & c(),
        arshift_or_pan => signed_right() | c(),
        arshift_xor_pan => signed_right() ^ c(),
        lrot_and_pan => rotated_left() & c(),
        lrot_or_pan => rotated_left() | c(),
        lrot_xor_pan => rotated_left() ^ c(),
        rrot_and_pan => rotated_right() & c(),
        rrot_or_pan => rotated_right() | c(),
        rrot_xor_pan => rotated_right() ^ c(),

        bit_count => a().count_ones().into(),
        uclz => (a() as u32).leading_zeros().into(),
        find_lsb => from_bottom(a() & a().wrapping_neg()),
        ufind_msb => from_bottom(a()),
        ifind_msb => from_bottom(unlike_sign()),
        ufind_msb_rev => from_top(a()),
        ifind_msb_rev => from_top(unlike_sign()),
        bitfield_reverse => a().reverse_bits() >> (64 - lane.bits),
        interleave | interleave_agx => join(16, 2, |bit| field(a(), 1, bit) | field(b(), 1, bit) << 1),

        bfm => ones(lane.shift(0) as u8) << lane.shift(1),
        bfi => blend(a(), b().unbounded_shl(a().trailing_zeros()), c()),
        ubfe => truncate(right(), lane.shift(2) as u8),
        ibfe => sign_extend(signed_right(), lane.shift(2) as u8) as u64,
        ubitfield_extract => span(lane, 1).map_or(0, |(offset, width)| truncate(a() >> offset, width)),
        ibitfield_extract => span(lane, 1).map_or(0, |(offset, width)| sign_extend(a() >> offset, width) as u64),
        bitfield_insert => span(lane, 2).map_or(0, |span| insert(a(), b(), span)),
        bitfield_insert_etna => {
            checked_span(lane.at(0).signed(2), lane.at(1).signed(2), lane.bits).map_or(0, |span| insert(a(), b(), span))
        }
        extr_agx => {
            let width = if matches!(lane.unsigned(3), 0 | 32) { 32 } else { lane.shift(3) as u8 };
            truncate((b() << 32 | a()).unbounded_shr(c() as u32 % 128), width)
        }
        _ => return None,
    })
}

/// The `(offset, width)` in source `first` and the next, if that bit field lies within the result.
pub(super) fn span(lane: &Lane, first: usize) -> Option<(u8, u8)> {
    checked_span(lane.signed(first), lane.signed(first + 1), lane.bits)
}

fn checked_span(offset: i64, width: i64, bits: u8) -> Option<(u8, u8)> {
    if width == 0 {
        return Some((0, 0));
    }
    let (offset, width) = (u8::try_from(offset).ok()?, u8::try_from(width).ok()?);
    (offset.checked_add(width)? <= bits).then_some((offset, width))
}

fn insert(base: u64, value: u64, (offset, width): (u8, u8)) -> u64 {
    blend(ones(width) << offset, value << offset, base)
}

fn ones(count: u8) -> u64 {
    truncate(u64::MAX, count)
}

fn blend(mask: u64, where_set: u64, where_clear: u64) -> u64 {
    mask & where_set | !mask & where_clear
}
