//! The opcodes that treat a word as a small vector: dot products, sums of differences and 8-bit floats.

use super::arithmetic::{Sources, bit_field};
use super::float::exact;
use crate::isa::Opcode::{self, *};
use crate::isa::Type;

fn elements(word: i128, width: u32, signed: bool) -> impl Iterator<Item = i128> {
    (0..32 / width).map(move |index| bit_field(word, width * index, width, signed))
}

/// The sum of `term` over the elements of the first two sources.
fn paired(sources: &Sources, width: u32, signed: [bool; 2], term: fn(i128, i128) -> i128) -> i128 {
    let [a, b] = [0, 1].map(|index| elements(sources.integers[index], width, signed[index]));
    a.zip(b).map(|(a, b)| term(a, b)).sum()
}

pub(super) fn integer_result(opcode: Opcode, sources: &Sources) -> Option<i128> {
    let ([a, b, c], [x, y, _]) = (sources.integers, sources.floats);
    let dot = |width, signed| paired(sources, width, signed, |a, b| a * b) + c;
    let distance = |width| paired(sources, width, [false; 2], |a, b| (a - b).abs());
    let bytes = |word| elements(word, 8, false);
    let small = |format: SmallFloat| format.encode(x, sources) | format.encode(y, sources) << 8;
    Some(match opcode {
        v_dot2_u32_u16 => dot(16, [false; 2]),
        v_dot2_i32_i16 => dot(16, [true; 2]),
        v_dot4_u32_u8 => dot(8, [false; 2]),
        v_dot4_i32_i8 | v_dot4c_i32_i8 => dot(8, [true; 2]),
        v_dot4_i32_iu8 => dot(8, sources.signed),
        v_dot8_u32_u4 => dot(4, [false; 2]),
        v_dot8_i32_i4 => dot(4, [true; 2]),
        v_dot8_i32_iu4 => dot(4, sources.signed),
        v_dot2_bf16_bf16 => {
            let sum = (float_dot(sources, 16, [brain_float; 2]) + brain_float(c)) as f32;
            let (bits, is_odd) = (i128::from(sum.to_bits()), i128::from(sum.to_bits() >> 16 & 1));
            if sum.is_nan() { 0x7fc0 } else { (bits + 0x7fff + is_odd) >> 16 }
        }
        v_sad_u8 => distance(8) + c,
        v_sad_hi_u8 => (distance(8) << 16) + c,
        v_sad_u16 => distance(16) + c,
        v_sad_u32 => (a - b).abs() + c,
        v_msad_u8 => masked_distance(a, b) + c,
        v_lerp_u8 => {
            let averages = bytes(a).zip(bytes(b)).zip(bytes(c)).map(|((a, b), c)| (a + b + (c & 1)) >> 1);
            averages.enumerate().map(|(index, average)| average << (8 * index)).sum()
        }
        v_sat_pk_u8_i16 => elements(a, 16, true).enumerate().map(|(index, it)| it.clamp(0, 255) << (8 * index)).sum(),
        v_cvt_pk_u8_f32 => {
            let rounded = if sources.mode.truncates(Type::F32) { x } else { x.round_ties_even() };
            c & !(0xff << (8 * (b & 3))) | i128::from(rounded as u8) << (8 * (b & 3))
        }
        v_cvt_pk_fp8_f32 => small(FP8),
        v_cvt_pk_bf8_f32 => small(BF8),
        v_cvt_pk_f32_fp8 | v_cvt_pk_f32_bf8 => {
            let format = if opcode == v_cvt_pk_f32_fp8 { FP8 } else { BF8 };
            let [low, high] = [a, a >> 8].map(|byte| i128::from((format.decode(byte) as f32).to_bits()));
            low | high << 32
        }
        _ => return None,
    })
}

/// The sum of the differences of the bytes, except where the reference's is zero.
pub(super) fn masked_distance(word: i128, reference: i128) -> i128 {
    let pairs = elements(word, 8, false).zip(elements(reference, 8, false));
    pairs.filter(|&(_, reference)| reference != 0).map(|(a, b)| (a - b).abs()).sum()
}

pub(super) fn float_result(opcode: Opcode, sources: &Sources) -> Option<f64> {
    let (a, addend) = (sources.integers[0], sources.floats[2]);
    let half: fn(i128) -> f64 = |bits| exact(bits as u64, Type::F16);
    let [fp8, bf8]: [fn(i128) -> f64; 2] = [|bits| FP8.decode(bits), |bits| BF8.decode(bits)];
    Some(match opcode {
        v_dot2_f32_f16 | v_dot2c_f32_f16 | v_dot2_f16_f16 => float_dot(sources, 16, [half; 2]) + addend,
        v_dot2_f32_bf16 | v_dot2acc_f32_bf16 => float_dot(sources, 16, [brain_float; 2]) + addend,
        v_dot4_f32_fp8_fp8 => float_dot(sources, 8, [fp8, fp8]) + addend,
        v_dot4_f32_fp8_bf8 => float_dot(sources, 8, [fp8, bf8]) + addend,
        v_dot4_f32_bf8_fp8 => float_dot(sources, 8, [bf8, fp8]) + addend,
        v_dot4_f32_bf8_bf8 => float_dot(sources, 8, [bf8, bf8]) + addend,
        v_cvt_f32_fp8 => fp8(a),
        v_cvt_f32_bf8 => bf8(a),
        _ => return None,
    })
}

fn float_dot(sources: &Sources, width: u32, decode: [fn(i128) -> f64; 2]) -> f64 {
    let [a, b] = [0, 1].map(|index| elements(sources.integers[index], width, false).map(decode[index]));
    a.zip(b).map(|(a, b)| a * b).sum()
}

fn brain_float(bits: i128) -> f64 {
    f32::from_bits((bits as u32) << 16).into()
}

#[derive(Clone, Copy)]
struct SmallFloat {
    mantissa_bits: i32,
    /// The bits of the largest number. The next ones are infinity, if there is room for it beside NaN.
    largest: i128,
}

/// E4M3 and E5M2.
const FP8: SmallFloat = SmallFloat { mantissa_bits: 3, largest: 0x7e };
const BF8: SmallFloat = SmallFloat { mantissa_bits: 2, largest: 0x7b };
const SMALL_NAN: i128 = 0x7f;

impl SmallFloat {
    /// As if no bits stood for infinity or NaN.
    fn magnitude(self, bits: i128) -> f64 {
        let (one, bias) = (1 << self.mantissa_bits, (1 << (6 - self.mantissa_bits)) - 1);
        let (exponent, mantissa) = (bits as i32 / one, bits as i32 % one);
        f64::from(mantissa + one * exponent.min(1)) * 2f64.powi(exponent.max(1) - bias - self.mantissa_bits)
    }

    fn decode(self, byte: i128) -> f64 {
        let magnitude = match byte & 0x7f {
            bits if bits <= self.largest => self.magnitude(bits),
            bits if bits == self.largest + 1 && bits != SMALL_NAN => f64::INFINITY,
            _ => f64::NAN,
        };
        if byte & 0x80 == 0 { magnitude } else { -magnitude }
    }

    fn encode(self, value: f64, sources: &Sources) -> i128 {
        let sign = if value.is_sign_negative() { 0x80 } else { 0 };
        let rounds_to = |&bits: &i128| {
            let midpoint = self.magnitude(bits).midpoint(self.magnitude(bits + 1));
            value.abs() < midpoint || value.abs() == midpoint && bits % 2 == 0
        };
        let overflow = self.largest + i128::from(!sources.mode.saturates || value.is_infinite());
        sign | if value.is_nan() { SMALL_NAN } else { (0..=self.largest).find(rounds_to).unwrap_or(overflow) }
    }
}
