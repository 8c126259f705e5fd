//! What one thread computes from its own operands.
//!
//! The transcendental functions are rounded correctly here, which the hardware's are not.

use super::datum::{Datum, float_bits};
use crate::isa::settings::{Conversion, FloatCondition, IntegerCondition};
use crate::isa::{Opcode, Operation, Setting};

pub(super) fn float_source(operation: &Operation, sources: &[Datum; 4], index: usize) -> f32 {
    let modifiers = operation.modifiers[index];
    let value = if modifiers.absolute { sources[index].float().abs() } else { sources[index].float() };
    if modifiers.negate { -value } else { value }
}

pub(super) fn float_result(operation: &Operation, value: f64, halves: u16) -> u64 {
    let saturated = if value > 0.0 { value.min(1.0) } else { 0.0 };
    float_bits(if operation.is(Setting::Saturate) { saturated } else { value }, halves)
}

/// Whether the first two sources meet the operation's condition.
pub(super) fn holds(operation: &Operation, sources: &[Datum; 4]) -> bool {
    let met = if operation.reads_float(0) {
        let (a, b) = (float_source(operation, sources, 0), float_source(operation, sources, 1));
        FloatCondition::from_bits(operation.get(Setting::FloatCondition)).is_some_and(|condition| match condition {
            FloatCondition::Equal => a == b,
            FloatCondition::Less => a < b,
            FloatCondition::Greater => a > b,
            FloatCondition::LessOrEqual => a <= b,
            FloatCondition::GreaterOrEqual => a >= b,
            FloatCondition::LessOrNumber => a < b || (b.is_nan() && !a.is_nan()),
            FloatCondition::GreaterOrNumber => a > b || (b.is_nan() && !a.is_nan()),
        })
    } else {
        let [a, b, ..] = *sources;
        IntegerCondition::from_bits(operation.get(Setting::IntegerCondition)).is_some_and(|condition| match condition {
            IntegerCondition::Equal => a.bits == b.bits,
            IntegerCondition::UnsignedLess => a.bits < b.bits,
            IntegerCondition::UnsignedGreater => a.bits > b.bits,
            IntegerCondition::SignedEqual => a.signed() == b.signed(),
            IntegerCondition::SignedLess => a.signed() < b.signed(),
            IntegerCondition::SignedGreater => a.signed() > b.signed(),
        })
    };
    met != operation.is(Setting::Invert)
}

/// The bits of a result of `halves`, or `None` if the operation is no arithmetic.
pub(super) fn evaluate(operation: &Operation, sources: &[Datum; 4], halves: u16) -> Option<u64> {
    let [a, b, c, d] = sources.map(|source| source.bits);
    let field = u64::from(u32::MAX >> ((32 - operation.get(Setting::FieldWidth)) % 32));
    let distance = |source: u64| source as u32 & 0x7f;
    Some(match operation.opcode {
        Opcode::MoveImmediate16 | Opcode::MoveImmediate32 => a,
        Opcode::Add | Opcode::Subtract | Opcode::MultiplyAdd | Opcode::MultiplySubtract => {
            sum(operation, sources, halves)
        }
        Opcode::InsertField => a & !field.unbounded_shl(distance(c)) | (b & field).unbounded_shl(distance(c)),
        Opcode::ExtractField => a & !field | b.unbounded_shr(distance(c)) & field,
        Opcode::ExtractFromPair => (b << 32 | a).unbounded_shr(distance(c)) & field,
        Opcode::ShiftRightSigned => sources[0].signed().unbounded_shr(distance(b)) as u64,
        Opcode::Bitwise => {
            let rows = [!a & !b, a & !b, !a & b, a & b].into_iter().enumerate();
            rows.filter(|(row, _)| operation.get(Setting::TruthTable) >> row & 1 != 0).fold(0, |bits, row| bits | row.1)
        }
        Opcode::Interleave => (0..16).fold(0, |bits, bit| bits | (a >> bit & 1 | (b >> bit & 1) << 1) << (2 * bit)),
        Opcode::ReverseBits => (a as u32).reverse_bits().into(),
        Opcode::CountBits => a.count_ones().into(),
        Opcode::FindHighestBit => a.checked_ilog2().map_or(u64::MAX, u64::from),
        Opcode::IntegerSelect | Opcode::FloatSelect if holds(operation, sources) => c,
        Opcode::IntegerSelect | Opcode::FloatSelect => d,
        Opcode::Convert => convert(operation, sources[0], halves)?,
        _ => float_result(operation, float_arithmetic(operation, sources)?, halves),
    })
}

fn sum(operation: &Operation, sources: &[Datum; 4], halves: u16) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|index| match operation.modifiers[index].sign_extend {
        true => i128::from(sources[index].signed()),
        false => i128::from(sources[index].bits),
    });
    let (left, right) = if matches!(operation.opcode, Opcode::Add | Opcode::Subtract) { (a, b) } else { (a * b, c) };
    let shift = operation.get(Setting::Shift);
    let right = if shift <= 4 { right << shift } else { 0 };
    let exact = if matches!(operation.opcode, Opcode::Add | Opcode::MultiplyAdd) { left + right } else { left - right };
    if !operation.is(Setting::Saturate) || shift != 0 || halves > 2 {
        return exact as u64;
    }
    let range = 1i128 << (16 * halves);
    let least = if operation.modifiers.iter().any(|modifiers| modifiers.sign_extend) { -range / 2 } else { 0 };
    exact.clamp(least, least + range - 1) as u64
}

fn convert(operation: &Operation, source: Datum, halves: u16) -> Option<u64> {
    let to_nearest = operation.is(Setting::RoundToNearest);
    let whole = if to_nearest { source.float().round_ties_even() } else { source.float() };
    let integer = match Conversion::from_bits(operation.get(Setting::Conversion))? {
        Conversion::ToU16 => return Some((whole as u16).into()),
        Conversion::ToS16 => return Some(whole as i16 as u64),
        Conversion::ToU32 => return Some((whole as u32).into()),
        Conversion::ToS32 => return Some(whole as i32 as u64),
        Conversion::FromU8 => f64::from(source.bits as u8),
        Conversion::FromS8 => f64::from(source.bits as i8),
        Conversion::FromU16 => f64::from(source.bits as u16),
        Conversion::FromS16 => f64::from(source.bits as i16),
        Conversion::FromU32 => f64::from(source.bits as u32),
        Conversion::FromS32 => f64::from(source.bits as i32),
    };
    to_nearest.then(|| float_bits(integer, halves))
}

fn float_arithmetic(operation: &Operation, sources: &[Datum; 4]) -> Option<f64> {
    let [a, b, c] = [0, 1, 2].map(|index| float_source(operation, sources, index));
    let x = f64::from(a);
    let quarter_turn = std::f64::consts::FRAC_PI_2;
    Some(match operation.opcode {
        // These round to 32 bits first, even when the result has 16.
        Opcode::FloatAdd => (a + b).into(),
        Opcode::FloatMultiply => (a * b).into(),
        Opcode::FloatMultiplyAdd => a.mul_add(b, c).into(),
        Opcode::HalfAdd => x + f64::from(b),
        Opcode::HalfMultiply => x * f64::from(b),
        Opcode::HalfMultiplyAdd => x.mul_add(b.into(), c.into()),
        Opcode::Floor => x.floor(),
        Opcode::Ceiling => x.ceil(),
        Opcode::Truncate => x.trunc(),
        Opcode::RoundToEven => x.round_ties_even(),
        Opcode::Reciprocal => x.recip(),
        Opcode::InverseRootForRoot if x == 0.0 || x == f64::INFINITY => 1.0,
        Opcode::InverseRoot | Opcode::InverseRootForRoot => x.sqrt().recip(),
        Opcode::FoldAngle if x >= 3.0 => x - 4.0,
        Opcode::FoldAngle if x >= 1.0 => 2.0 - x,
        Opcode::FoldAngle => x,
        Opcode::SineOverAngle if x == 0.0 => quarter_turn,
        Opcode::SineOverAngle => (x * quarter_turn).sin() / x,
        Opcode::Log2 => x.log2(),
        Opcode::Exp2 => x.exp2(),
        _ => return None,
    })
}
