//! Logic, rotations, searches for a bit, and bit fields.

use nir_ir::Operand;
use nir_ir::ops::AluOp::*;

use super::{Emitter, Operation};

pub(super) fn lower(e: &mut Emitter, Operation { op, bits, operands: [a, b, c, d], .. }: Operation) -> Option<Operand> {
    let (size, top) = (i64::from(bits), i64::from(bits) - 1);
    Some(match op {
        inot => emit!(e, ixor(a, -1)),
        bitfield_select => emit!(e, ixor(c, iand(a, ixor(b, c)))),
        bitz => emit!(e, ieq(iand(ushr(a, b), 1), 0)),
        bitnz => emit!(e, ine(iand(ushr(a, b), 1), 0)),
        urol => emit!(e, ior(ishl(a, b), ushr(a, ineg(b)))),
        uror => emit!(e, ior(ushr(a, b), ishl(a, ineg(b)))),
        shfr => emit!(e, ior(ushr(b, c), ishl(ishl(a, 1), inot(c)))),

        uclz => emit!(e, isub(31, ufind_msb(a))),
        find_lsb => emit!(e, ufind_msb(iand(a, ineg(a)))),
        ufind_msb => emit!(e, bcsel(ieq(a, 0), -1, isub(top, ufind_msb_rev(a)))),
        ufind_msb_rev => emit!(e, bcsel(ieq(a, 0), -1, isub(top, ufind_msb(a)))),
        ifind_msb => emit!(e, ufind_msb(ixor(a, ishr(a, top)))),
        ifind_msb_rev => emit!(e, ufind_msb_rev(ixor(a, ishr(a, top)))),

        bfm => emit!(e, ishl(isub(ishl(1, a), 1), b)),
        bfi => emit!(e, bitfield_select(a, ishl(b, find_lsb(a)), c)),
        ubfe => emit!(e, iand(ushr(a, b), bfm(c, 0))),
        ibfe => {
            // A field that would run past the top stops there.
            let (offset, width) = (emit!(e, iand(b, 31)), emit!(e, iand(c, 31)));
            let above = emit!(e, imax(isub(32, iadd(offset, width)), 0));
            emit!(e, bcsel(ieq(width, 0), 0, ishr(ishl(a, above), iadd(above, offset))))
        }
        ubitfield_extract if bits == 32 => emit!(e, bcsel(ieq(c, 32), a, ubfe(a, b, c))),
        ibitfield_extract if bits == 32 => emit!(e, bcsel(ieq(c, 32), a, ibfe(a, b, c))),
        ubitfield_extract | ibitfield_extract => {
            let right = if op == ubitfield_extract { ushr } else { ishr };
            emit!(e, bcsel(ieq(c, 0), 0, right(ishl(a, ineg(iadd(b, c))), ineg(c))))
        }
        bitfield_insert if bits == 32 => emit!(e, bcsel(ieq(d, 32), b, bitfield_select(bfm(d, c), ishl(b, c), a))),
        bitfield_insert => {
            let ones = e.int(bits, -1);
            emit!(e, bcsel(ieq(d, 0), a, bitfield_select(ishl(ushr(ones, ineg(d)), c), ishl(b, c), a)))
        }
        extract_u8 | extract_i8 | extract_u16 | extract_i16 => {
            let width = if matches!(op, extract_u8 | extract_i8) { 8 } else { 16 };
            let offset = emit!(e, imul(u2u32(b), width));
            match op {
                _ if width >= size => a,
                extract_u8 | extract_u16 if bits == 32 => emit!(e, ubitfield_extract(a, offset, width)),
                _ if bits == 32 => emit!(e, ibitfield_extract(a, offset, width)),
                extract_u8 | extract_u16 => emit!(e, iand(ushr(a, offset), (1 << width) - 1)),
                _ => emit!(e, ishr(ishl(a, isub(size - width, offset)), size - width)),
            }
        }
        insert_u8 => emit!(e, ishl(iand(a, 0xff), imul(u2u32(b), 8))),
        insert_u16 => emit!(e, ishl(iand(a, 0xffff), imul(u2u32(b), 16))),
        _ => return None,
    })
}
