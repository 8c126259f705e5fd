//! NIR's integer and boolean ALU opcodes. Whatever has no rule here is lowered before selection.

use nir_backend::Source;
use nir_ir::ops::AluOp::*;

use super::alu::Scalar;
use crate::builder::{Builder, Condition};
use crate::isa::Opcode::{self, *};
use crate::isa::{EQ, Field, GT, LT, Type};
use crate::machine::{Hardware, as_constant, constant};

/// A float of each class that `v_cmp_class_f32` tells apart, but for the denormals.
const CLASS_EXAMPLES: [(u32, u32); 8] = [
    (0, 0x7f80_0001),
    (1, 0x7fc0_0000),
    (2, 0xff80_0000),
    (3, 0xbf80_0000),
    (5, 0x8000_0000),
    (6, 0),
    (8, 0x3f80_0000),
    (9, 0x7f80_0000),
];

impl Builder {
    pub(super) fn boolean_alu(
        &mut self,
        Scalar { op, bits, result_bits, inputs: [a, b, c], .. }: Scalar,
    ) -> Option<Source> {
        let number = |bits: u64| Source::Constant { bits, size: result_bits.div_ceil(32) };
        Some(match op {
            _ if bits != 1 => return None,
            inot => self.not(a),
            iand => self.and(a, b),
            ior => self.or(a, b),
            ixor | ine => self.xor(a, b),
            ieq => {
                let differs = self.xor(a, b);
                self.not(differs)
            }
            bcsel => self.select_mask(a, b, c),
            b2b1 => a,
            b2i8 | b2i16 | b2i32 | b2i64 => self.select(a, number(1), number(0)),
            b2f16 | b2f32 | b2f64 => self.select(a, number(nir_ir::float::from_f64(result_bits, 1.0)), number(0)),
            _ => return None,
        })
    }

    /// The opcodes that work at every size from 8 bits.
    pub(super) fn integer_alu(&mut self, scalar: Scalar) -> Option<Source> {
        let Scalar { op, bits, result_bits, inputs: [a, b, c], .. } = scalar;
        let zero = Source::Constant { bits: 0, size: bits.div_ceil(32) };
        Some(match op {
            _ if bits == 1 => return None,
            bcsel => self.select(a, b, c),
            iand => self.bitwise(v_and_b32, [a, b]),
            ior => self.bitwise(v_or_b32, [a, b]),
            ixor => self.bitwise(v_xor_b32, [a, b]),
            inot => self.bitwise(v_not_b32, [a]),
            ineg => return self.integer_alu(Scalar { op: isub, inputs: [zero, a, c], ..scalar }),
            ieq => self.compare_integers(EQ, false, bits, a, b)?,
            ine => self.compare_integers(LT | GT, false, bits, a, b)?,
            ilt | ult => self.compare_integers(LT, op == ilt, bits, a, b)?,
            ige | uge => self.compare_integers(GT | EQ, op == ige, bits, a, b)?,
            u2u8 | u2u16 | u2u32 | u2u64 => self.resize(a, bits, result_bits, false),
            i2i8 | i2i16 | i2i32 | i2i64 => self.resize(a, bits, result_bits, true),
            _ if bits == 64 => return self.wide_alu(scalar),
            iadd => self.add(a, b),
            isub => self.int(v_sub_nc_u32, &[a, b]),
            imul | amul if bits < 32 => self.int(v_mul_u32_u24, &[a, b]),
            imul | amul => self.multiply(a, b),
            imin | imax | umin | umax | ishr | ushr | ishl if bits == 16 && !self.are_scalar(&[a, b]) => match op {
                imin => self.pure(v_min_i16, &[a, b]),
                imax => self.pure(v_max_i16, &[a, b]),
                umin => self.pure(v_min_u16, &[a, b]),
                umax => self.pure(v_max_u16, &[a, b]),
                ishr => self.pure(v_ashrrev_i16, &[b, a]),
                ushr => self.pure(v_lshrrev_b16, &[b, a]),
                _ => self.pure(v_lshlrev_b16, &[b, a]),
            },
            imin => self.extended(v_min_i32, bits, [a, b]),
            imax => self.extended(v_max_i32, bits, [a, b]),
            umin => self.extended(v_min_u32, bits, [a, b]),
            umax => self.extended(v_max_u32, bits, [a, b]),
            ishl | ishr | ushr => {
                let count = if bits < 32 { self.int(v_and_b32, &[constant((bits - 1).into()), b]) } else { b };
                let value = if op == ishl { a } else { self.extend(a, bits, op == ishr) };
                self.int(shift(op, bits), &[count, value])
            }
            _ if bits == 32 => return self.word_alu(scalar),
            _ => return None,
        })
    }

    fn word_alu(&mut self, Scalar { op, inputs: [a, b, c], .. }: Scalar) -> Option<Source> {
        let is_scalar = self.are_scalar(&[a, b, c]);
        let clamped = |opcode: Opcode| Hardware::from(opcode).with(Field::Clamp, 1);
        Some(match op {
            umul_high => self.int(v_mul_hi_u32, &[a, b]),
            imul_high => self.int(v_mul_hi_i32, &[a, b]),
            umul24 | umul24_relaxed => self.pure(v_mul_u32_u24, &[a, b]),
            imul24 | imul24_relaxed => self.pure(v_mul_i32_i24, &[a, b]),
            iabs if is_scalar => self.pure(s_abs_i32, &[a]),
            iabs => {
                let negated = self.int(v_sub_nc_u32, &[constant(0), a]);
                self.int(v_max_i32, &[a, negated])
            }
            isign => self.pure(v_med3_i32, &[constant(!0), a, constant(1)]),
            uadd_sat => self.pure(clamped(v_add_nc_u32), &[a, b]),
            usub_sat => self.pure(clamped(v_sub_nc_u32), &[a, b]),
            iadd_sat => self.pure(clamped(v_add_nc_i32), &[a, b]),
            isub_sat => self.pure(clamped(v_sub_nc_i32), &[a, b]),
            bfm => self.int(v_bfm_b32, &[a, b]),
            bitfield_reverse => self.int(v_bfrev_b32, &[a]),
            bitfield_select => self.pure(v_bfi_b32, &[a, b, c]),
            find_lsb => self.int(v_ffbl_b32, &[a]),
            ufind_msb_rev => self.int(v_ffbh_u32, &[a]),
            ifind_msb_rev => self.pure(if is_scalar { s_flbit_i32 } else { v_ffbh_i32 }, &[a]),
            ufind_msb => {
                // 31 - n for n from 0 to 31, and still -1 for -1.
                let from_top = self.int(v_ffbh_u32, &[a]);
                let flipped = self.int(v_xor_b32, &[constant(31), from_top]);
                self.int(v_max_i32, &[constant(!0), flipped])
            }
            bit_count if is_scalar => self.count_bits(s_bcnt1_i32_b32, a),
            bit_count => self.int(v_bcnt_u32_b32, &[a, constant(0)]),
            ubfe | ibfe => self.variable_bit_field(a, b, c, op == ibfe),
            extract_u8 | extract_i8 | extract_u16 | extract_i16 => {
                let width = if matches!(op, extract_u8 | extract_i8) { 8 } else { 16 };
                let offset = self.multiply(b, constant(width));
                self.variable_bit_field(a, offset, constant(width), matches!(op, extract_i8 | extract_i16))
            }
            bitnz => self.test_bit(a, b),
            bitz => {
                let is_set = self.test_bit(a, b);
                self.not(is_set)
            }
            shfr => self.pure(v_alignbit_b32, &[a, b, c]),
            uror => self.pure(v_alignbit_b32, &[a, a, b]),
            alignbyte_amd => self.pure(v_alignbyte_b32, &[a, b, c]),
            byte_perm_amd => self.pure(v_perm_b32, &[a, b, c]),
            sad_u8x4 => self.pure(v_sad_u8, &[a, b, c]),
            udot_4x8_uadd | udot_4x8_uadd_sat | sdot_4x8_iadd | sdot_4x8_iadd_sat => {
                let dot: Hardware = match op {
                    udot_4x8_uadd | udot_4x8_uadd_sat => v_dot4_u32_u8.into(),
                    _ if v_dot4_i32_i8.exists_on(self.generation) => v_dot4_i32_i8.into(),
                    // Here these bits tell which factors are signed.
                    _ => Hardware::from(v_dot4_i32_iu8).with(Field::Negate, 0b11),
                };
                let saturates = matches!(op, udot_4x8_uadd_sat | sdot_4x8_iadd_sat);
                self.pure(dot.with(Field::OpSelHi, 7).with(Field::Clamp, saturates), &[a, b, c])
            }
            pack_64_2x32_split => self.tuple(&[a, b]),
            _ => return None,
        })
    }

    fn wide_alu(&mut self, Scalar { op, inputs: [a, b, _], .. }: Scalar) -> Option<Source> {
        Some(match op {
            iadd | isub => self.add_wide(a, b, op == isub),
            imul | amul => {
                let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
                let mut high = self.int(v_mul_hi_u32, &[a_low, b_low]);
                for (a, b) in [(a_low, b_high), (a_high, b_low)]
                    .into_iter()
                    .filter(|&(a, b)| a != constant(0) && b != constant(0))
                {
                    let product = self.multiply(a, b);
                    high = self.add(high, product);
                }
                let low = self.multiply(a_low, b_low);
                self.tuple(&[low, high])
            }
            imin | imax | umin | umax => {
                let keeps_first = if matches!(op, imin | umin) { LT } else { GT };
                let first_wins = self.compare_integers(keeps_first, matches!(op, imin | imax), 64, a, b)?;
                self.select(first_wins, a, b)
            }
            ishl | ishr | ushr => self.int(shift(op, 64), &[b, a]),
            bit_count if !self.is_vector(a) => self.count_bits(s_bcnt1_i32_b64, a),
            bit_count => {
                self.halves(a).into_iter().fold(constant(0), |count, half| self.int(v_bcnt_u32_b32, &[half, count]))
            }
            unpack_64_2x32_split_x => self.halves(a)[0],
            unpack_64_2x32_split_y => self.halves(a)[1],
            _ => return None,
        })
    }

    fn variable_bit_field(&mut self, word: Source, offset: Source, width: Source, signed: bool) -> Source {
        match as_constant(offset).zip(as_constant(width)) {
            Some((offset, width)) => self.bit_field(word, offset as u32 & 31, width as u32 & 31, signed),
            None => self.pure(if signed { v_bfe_i32 } else { v_bfe_u32 }, &[word, offset, width]),
        }
    }

    fn count_bits(&mut self, opcode: Opcode, value: Source) -> Source {
        let count = self.pure(opcode, &[value]);
        self.with_leading_zeros(count, 25)
    }

    fn bitwise<const N: usize>(&mut self, opcode: Opcode, values: [Source; N]) -> Source {
        match self.program.size_of(values[0]) {
            1 => self.int(opcode, &values),
            _ => self.by_halves(values, |builder, halves| builder.int(opcode, &halves)),
        }
    }

    fn extended(&mut self, opcode: Opcode, bits: u8, values: [Source; 2]) -> Source {
        let values = values.map(|value| self.extend(value, bits, opcode.sources()[0].is_signed()));
        self.int(opcode, &values)
    }

    pub(super) fn compare_integers(
        &mut self,
        outcomes: u8,
        signed: bool,
        bits: u8,
        a: Source,
        b: Source,
    ) -> Option<Source> {
        if bits == 16 && !self.are_scalar(&[a, b]) {
            return self.compare(if signed { Type::I16 } else { Type::U16 }, outcomes, a, b);
        }
        let compared = [[Type::U32, Type::I32], [Type::U64, Type::I64]][usize::from(bits == 64)][usize::from(signed)];
        let [a, b] = [a, b].map(|value| self.extend(value, bits, signed));
        self.compare(compared, outcomes, a, b)
    }

    fn test_bit(&mut self, word: Source, index: Source) -> Source {
        if self.are_scalar(&[word, index]) {
            return self.mask_of(Condition::new(s_bitcmp1_b32, [word, index]));
        }
        // Asking whether a known float is in any of the word's classes tests one bit of it.
        if let Some(&(_, example)) = CLASS_EXAMPLES.iter().find(|(class, _)| index == constant(*class)) {
            return self.pure(v_cmp_class_f32, &[constant(example), word]);
        }
        let bit = self.pure(v_bfe_u32, &[word, index, constant(1)]);
        self.is_not_zero(bit)
    }
}

fn shift(op: nir_ir::ops::AluOp, bits: u8) -> Opcode {
    let opcodes = match op {
        ishl => [v_lshlrev_b32, v_lshlrev_b64],
        ishr => [v_ashrrev_i32, v_ashrrev_i64],
        _ => [v_lshrrev_b32, v_lshrrev_b64],
    };
    opcodes[usize::from(bits == 64)]
}
