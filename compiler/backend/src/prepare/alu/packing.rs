//! Opcodes that pack several fields into a word, unpack them, or compute on them.

use nir_ir::Operand;
use nir_ir::ops::AluOp::{self, *};

use super::{Emitter, Operation};

pub(super) fn lower(e: &mut Emitter, operation: Operation) -> Option<Operand> {
    pack(e, operation).or_else(|| unpack(e, operation)).or_else(|| integer_dot(e, operation))
}

/// The largest field of a normalized format.
fn full_scale(op: AluOp) -> i64 {
    match op {
        pack_unorm_4x8 | unpack_unorm_4x8 => 0xff,
        pack_snorm_4x8 | unpack_snorm_4x8 => 0x7f,
        pack_unorm_2x16 | unpack_unorm_2x16 => 0xffff,
        _ => 0x7fff,
    }
}

/// A word of equal fields, one for each lane of `vector`. `field` leaves the bits above its own clear.
fn join(e: &mut Emitter, vector: Operand, field: impl Fn(&mut Emitter, Operand) -> Operand) -> Operand {
    let lanes = vector.swizzle.lanes();
    let first = field(e, vector.lane(0));
    (1..lanes).fold(first, |word, lane| {
        let next = field(e, vector.lane(lane));
        emit!(e, ior(word, ishl(next, i64::from(32 / lanes * lane))))
    })
}

fn pack(e: &mut Emitter, Operation { op, operands: [a, b, c, d], .. }: Operation) -> Option<Operand> {
    let ([x, y, z, w], scale) = ([0, 1, 2, 3].map(|lane| a.lane(lane)), full_scale(op));
    Some(match op {
        pack_64_2x32 => emit!(e, pack_64_2x32_split(x, y)),
        pack_64_4x16 => emit!(e, pack_64_2x32_split(pack_32_2x16_split(x, y), pack_32_2x16_split(z, w))),
        pack_32_2x16 => emit!(e, pack_32_2x16_split(x, y)),
        pack_32_2x16_split => emit!(e, ior(u2u32(a), ishl(u2u32(b), 16))),
        pack_32_4x8 => emit!(e, pack_32_4x8_split(x, y, z, w)),
        pack_32_4x8_split => {
            emit!(e, ior(ior(u2u32(a), ishl(u2u32(b), 8)), ior(ishl(u2u32(c), 16), ishl(u2u32(d), 24))))
        }
        pack_half_2x16 => emit!(e, pack_32_2x16_split(f2f16_rtne(x), f2f16_rtne(y))),
        pack_half_2x16_split => emit!(e, pack_32_2x16_split(f2f16_rtne(a), f2f16_rtne(b))),
        pack_half_2x16_rtz_split => emit!(e, pack_32_2x16_split(f2f16_rtz(a), f2f16_rtz(b))),
        pack_uvec2_to_uint => join(e, a, |e, part| emit!(e, iand(part, 0xffff))),
        pack_uvec4_to_uint => join(e, a, |e, part| emit!(e, iand(part, 0xff))),
        pack_uint_2x16 => join(e, a, |e, part| emit!(e, umin(part, 0xffff))),
        pack_sint_2x16 => join(e, a, |e, part| emit!(e, iand(imin(imax(part, -0x8000), 0x7fff), 0xffff))),
        pack_unorm_2x16 | pack_unorm_4x8 => {
            join(e, a, |e, part| emit!(e, f2u32(fround_even(fmul(fsat(f2f32(part)), scale)))))
        }
        pack_snorm_2x16 | pack_snorm_4x8 => join(e, a, |e, part| {
            emit!(e, iand(f2i32(fround_even(fmul(fsat_signed(f2f32(part)), scale))), 2 * scale + 1))
        }),
        _ => return None,
    })
}

fn unpack(e: &mut Emitter, Operation { op, result_bits, lane, operands: [a, ..], .. }: Operation) -> Option<Operand> {
    let (index, scale) = (i64::from(lane), full_scale(op) as f64);
    let half = |lane: u8| [unpack_32_2x16_split_x, unpack_32_2x16_split_y][usize::from(lane % 2)];
    let this_half = half(lane);
    Some(match op {
        unpack_64_2x32 => e.halves(a)[usize::from(lane)],
        unpack_64_4x16 => {
            let word = e.halves(a)[usize::from(lane / 2)];
            emit!(e, this_half(word))
        }
        unpack_32_2x16 => emit!(e, this_half(a)),
        unpack_32_2x16_split_x => emit!(e, u2u16(a)),
        unpack_32_2x16_split_y => emit!(e, u2u16(ushr(a, 16))),
        unpack_32_4x8 => emit!(e, u2u8(ushr(a, 8 * index))),
        unpack_half_2x16 => emit!(e, f2f32(this_half(a))),
        unpack_half_2x16_split_x => emit!(e, f2f32(unpack_32_2x16_split_x(a))),
        unpack_half_2x16_split_y => emit!(e, f2f32(unpack_32_2x16_split_y(a))),
        _ if result_bits != 32 => return None,
        unpack_unorm_4x8 => emit!(e, fdiv(u2f32(extract_u8(a, index)), scale)),
        unpack_unorm_2x16 => emit!(e, fdiv(u2f32(extract_u16(a, index)), scale)),
        unpack_snorm_4x8 => emit!(e, fmax(fdiv(i2f32(extract_i8(a, index)), scale), -1)),
        unpack_snorm_2x16 => emit!(e, fmax(fdiv(i2f32(extract_i16(a, index)), scale), -1)),
        _ => return None,
    })
}

fn integer_dot(e: &mut Emitter, Operation { op, operands: [a, b, c, _], .. }: Operation) -> Option<Operand> {
    let (parts, from_a, from_b, add) = match op {
        udot_4x8_uadd => (4, extract_u8, extract_u8, iadd),
        udot_4x8_uadd_sat => (4, extract_u8, extract_u8, uadd_sat),
        sdot_4x8_iadd => (4, extract_i8, extract_i8, iadd),
        sdot_4x8_iadd_sat => (4, extract_i8, extract_i8, iadd_sat),
        sudot_4x8_iadd => (4, extract_i8, extract_u8, iadd),
        sudot_4x8_iadd_sat => (4, extract_i8, extract_u8, iadd_sat),
        udot_2x16_uadd => (2, extract_u16, extract_u16, iadd),
        sdot_2x16_iadd => (2, extract_i16, extract_i16, iadd),
        _ => return None,
    };
    let products: Vec<_> = (0..parts).map(|part| emit!(e, imul(from_a(a, part), from_b(b, part)))).collect();
    let total = products.into_iter().reduce(|total, product| emit!(e, iadd(total, product)))?;
    Some(emit!(e, add(total, c)))
}
