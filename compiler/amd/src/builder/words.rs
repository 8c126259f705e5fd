//! Integer arithmetic on whole registers, on the scalar ALU whenever the operands allow.
//!
//! A value of 8 or 16 bits has a register to itself, and the rest of that register is arbitrary.

use nir_backend::Source;

use super::{Builder, Sources};
use crate::isa::Opcode::{self, *};
use crate::isa::Role;
use crate::machine::{Hardware, SCALAR_TWINS, as_constant, constant, is_reversed_shift};

impl Builder {
    /// How many of a word's top bits are known to be zero.
    pub(crate) fn leading_zeros(&self, word: Source) -> u32 {
        match word {
            Source::Constant { bits, .. } => (bits as u32).leading_zeros(),
            Source::Register(value) => self.facts[value].leading_zeros.into(),
            _ => 0,
        }
    }

    pub(crate) fn with_leading_zeros(&mut self, word: Source, count: u32) -> Source {
        if let Some(value) = word.register() {
            self.facts[value].leading_zeros = count.min(32) as u8;
        }
        word
    }

    /// A vector opcode, or its scalar twin if it has one and no operand is a vector. A constant is put first.
    pub(crate) fn int(&mut self, opcode: Opcode, operands: &[Source]) -> Source {
        let mut operands = Sources::from_slice(operands);
        if opcode.role() == Role::Commutes && as_constant(operands[1]).is_some() {
            operands.swap(0, 1);
        }
        if let Some(simpler) = simplified(opcode, &operands) {
            return simpler;
        }
        let zeros = self.leading_zeros_of(opcode, &operands);
        let twin = SCALAR_TWINS.iter().find(|twin| twin.0 == opcode).filter(|_| self.are_scalar(&operands));
        if twin.is_some() && is_reversed_shift(opcode) {
            operands.swap(0, 1);
        }
        let operation = twin.map_or(opcode.into(), |twin| Hardware { exact: true, ..twin.1.into() });
        let result = self.pure(operation, &operands);
        self.with_leading_zeros(result, zeros)
    }

    fn leading_zeros_of(&self, opcode: Opcode, operands: &[Source]) -> u32 {
        let [a, b] = [0, 1].map(|index| operands.get(index).map_or(0, |&operand| self.leading_zeros(operand)));
        let count = as_constant(operands[0]).map(|count| count as u32 & 31);
        match opcode {
            v_and_b32 | v_min_u32 => a.max(b),
            v_or_b32 | v_xor_b32 | v_max_u32 => a.min(b),
            v_add_nc_u32 => a.min(b).saturating_sub(1),
            v_mul_lo_u32 | v_mul_u32_u24 => (a + b).saturating_sub(32),
            v_lshlrev_b32 => b.saturating_sub(count.unwrap_or(31)),
            v_lshrrev_b32 => b + count.unwrap_or(0),
            v_bcnt_u32_b32 | v_mbcnt_lo_u32_b32 | v_mbcnt_hi_u32_b32 => b.min(26).saturating_sub((b < 32).into()),
            _ => 0,
        }
    }

    pub(crate) fn add(&mut self, a: Source, b: Source) -> Source {
        self.int(v_add_nc_u32, &[a, b])
    }

    pub(crate) fn shift_left(&mut self, word: Source, count: u32) -> Source {
        self.int(v_lshlrev_b32, &[constant(count), word])
    }

    pub(crate) fn multiply(&mut self, a: Source, b: Source) -> Source {
        let (a, b) = if as_constant(b).is_some() { (b, a) } else { (a, b) };
        let is_scalar = self.are_scalar(&[a, b]);
        match as_constant(a).map(|factor| factor as u32) {
            Some(factor) if factor == 0 || as_constant(b).is_some() => {
                constant(factor.wrapping_mul(as_constant(b).unwrap_or(0) as u32))
            }
            Some(factor) if factor.is_power_of_two() => self.shift_left(b, factor.ilog2()),
            _ if self.leading_zeros(a) >= 8 && self.leading_zeros(b) >= 8 => self.int(v_mul_u32_u24, &[a, b]),
            // A full multiplication takes four times as long as either of these.
            Some(factor @ 3..) if !is_scalar && (factor - 1).is_power_of_two() => {
                self.pure(v_lshl_add_u32, &[b, constant((factor - 1).ilog2()), b])
            }
            Some(0xff80_0000..) if !is_scalar && self.leading_zeros(b) >= 9 => self.int(v_mul_i32_i24, &[a, b]),
            _ => self.int(v_mul_lo_u32, &[a, b]),
        }
    }

    /// The `width` bits of `word` from `offset` up, extended to a word.
    pub(crate) fn bit_field(&mut self, word: Source, offset: u32, width: u32, signed: bool) -> Source {
        let width = width.min(32 - offset);
        let mask = u32::MAX.checked_shr(32 - width).unwrap_or(0);
        let zeros = self.leading_zeros(word) + offset + width;
        match as_constant(word) {
            _ if width == 0 => constant(0),
            Some(bits) if signed => constant(((bits as i32) << (32 - offset - width) >> (32 - width)) as u32),
            _ if offset + width == 32 && signed => self.int(v_ashrrev_i32, &[constant(offset), word]),
            _ if zeros >= 32 + u32::from(signed) => self.int(v_lshrrev_b32, &[constant(offset), word]),
            Some(bits) => constant(bits as u32 >> offset & mask),
            _ if offset == 0 && !signed => self.int(v_and_b32, &[constant(mask), word]),
            _ => {
                let field = if self.is_vector(word) {
                    self.pure(if signed { v_bfe_i32 } else { v_bfe_u32 }, &[word, constant(offset), constant(width)])
                } else {
                    self.pure(if signed { s_bfe_i32 } else { s_bfe_u32 }, &[word, constant(width << 16 | offset)])
                };
                self.with_leading_zeros(field, if signed { 0 } else { 32 - width })
            }
        }
    }

    /// Gives the upper bits of a narrow value their proper contents.
    pub(crate) fn extend(&mut self, value: Source, bits: u8, signed: bool) -> Source {
        if bits >= 32 { value } else { self.bit_field(value, 0, bits.into(), signed) }
    }

    pub(crate) fn resize(&mut self, value: Source, from: u8, to: u8, signed: bool) -> Source {
        match (from, to) {
            (64, ..64) => self.halves(value)[0],
            _ if to <= from => value,
            (_, ..64) => self.extend(value, from, signed),
            _ => {
                let low = self.extend(value, from, signed);
                let high = if signed { self.int(v_ashrrev_i32, &[constant(31), low]) } else { constant(0) };
                self.tuple(&[low, high])
            }
        }
    }

    /// Applies `operation` to the low halves and to the high halves of 64-bit values.
    pub(crate) fn by_halves<const N: usize>(
        &mut self,
        values: [Source; N],
        mut operation: impl FnMut(&mut Self, [Source; N]) -> Source,
    ) -> Source {
        let halves = values.map(|value| self.halves(value));
        let results = [0, 1].map(|half| operation(self, halves.map(|halves| halves[half])));
        self.tuple(&results)
    }

    pub(crate) fn add_wide(&mut self, a: Source, b: Source, subtract: bool) -> Source {
        if as_constant(b) == Some(0) {
            return a;
        }
        let (low, high) = match (self.are_scalar(&[a, b]), subtract) {
            (true, false) => (s_add_u32, s_addc_u32),
            (true, true) => (s_sub_u32, s_subb_u32),
            (false, false) => (v_add_co_u32, v_add_co_ci_u32),
            (false, true) => (v_sub_co_u32, v_sub_co_ci_u32),
        };
        let (a, b, result) = (self.halves(a), self.halves(b), self.result_for(low));
        let carry = self.emit(low, Some(result), &[a[0], b[0]])[1];
        let high = self.fresh(high, &[a[1], b[1], carry]);
        self.tuple(&[result.into(), high])
    }

    /// The same bits as `parts`, which have `from` bits each, in parts of `to` bits.
    pub(crate) fn repack(&mut self, parts: &[Source], from: u8, to: u8) -> Sources {
        match (from, to) {
            _ if from == to => Sources::from_slice(parts),
            (64, _) => {
                let words: Sources = parts.iter().flat_map(|&part| self.words(part)).collect();
                self.repack(&words, 32, to)
            }
            (_, 64) => self.repack(parts, from, 32).chunks(2).map(|halves| self.tuple(halves)).collect(),
            _ if from > to => {
                let offsets =
                    parts.iter().flat_map(|&part| (0..from).step_by(to.into()).map(move |offset| (part, offset)));
                offsets.map(|(part, offset)| self.int(v_lshrrev_b32, &[constant(offset.into()), part])).collect()
            }
            _ => parts.chunks((to / from).into()).map(|parts| self.concatenate(parts, from)).collect(),
        }
    }

    /// The word whose high half `half` is, if it was taken from there.
    pub(crate) fn shifted_down(&self, half: Source) -> Option<Source> {
        self.shifted_down_by(half, 16)
    }

    fn shifted_down_by(&self, part: Source, bits: u32) -> Option<Source> {
        let (shift, operands) = self.definition(part)?;
        match (shift.opcode, &operands[..]) {
            (v_lshrrev_b32, &[count, word]) | (s_lshr_b32, &[word, count]) if count == constant(bits) => Some(word),
            _ => None,
        }
    }

    fn concatenate(&mut self, parts: &[Source], bits: u8) -> Source {
        match (parts, bits) {
            (&[low] | &[low, Source::Undefined { .. }], _) => low,
            (&[low, ref rest @ ..], _)
                if (1..)
                    .zip(rest)
                    .all(|(index, &part)| self.shifted_down_by(part, index * u32::from(bits)) == Some(low)) =>
            {
                low
            }
            (&[low, high], 16) if self.are_scalar(parts) && as_constant(low).and(as_constant(high)).is_none() => {
                self.pure(s_pack_ll_b32_b16, parts)
            }
            (&[low, high], 16) if self.leading_zeros(low) < 16 => {
                self.pure(v_perm_b32, &[high, low, constant(0x0504_0100)])
            }
            _ => {
                let (low, high) = (self.extend(parts[0], bits, false), self.concatenate(&parts[1..], bits));
                let high = self.shift_left(high, bits.into());
                self.int(v_or_b32, &[low, high])
            }
        }
    }
}

/// What address arithmetic and extension leave to fold. NIR's own constants have been folded already.
fn simplified(opcode: Opcode, operands: &[Source]) -> Option<Source> {
    let (a, other) = (as_constant(operands[0])? as u32, *operands.get(1)?);
    match (opcode, a, as_constant(other).map(|b| b as u32)) {
        (v_add_nc_u32 | v_or_b32 | v_lshlrev_b32 | v_lshrrev_b32 | v_ashrrev_i32, 0, _) => Some(other),
        (v_add_nc_u32, _, Some(b)) => Some(constant(a.wrapping_add(b))),
        (v_and_b32, _, Some(b)) => Some(constant(a & b)),
        (v_or_b32, _, Some(b)) => Some(constant(a | b)),
        (v_lshlrev_b32, _, Some(b)) => Some(constant(b.wrapping_shl(a))),
        (v_lshrrev_b32, _, Some(b)) => Some(constant(b.wrapping_shr(a))),
        (v_ashrrev_i32, _, Some(b)) => Some(constant((b as i32).wrapping_shr(a) as u32)),
        _ => None,
    }
}
