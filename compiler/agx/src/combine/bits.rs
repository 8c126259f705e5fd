//! Rules for truth tables and bit fields, and which bits of a value can be set.

use nir_backend::{Operand, Source};

use super::{Expression, Facts};
use crate::isa::settings::SpecialRegister;
use crate::isa::settings::truth_table::{self, A, B, not};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ZERO, constant_of, immediate, ones};

impl Facts<'_> {
    /// The bits of `operand`, extended as it says, that can be set.
    fn possible_ones(&self, operand: Operand) -> u64 {
        let all = ones(self.halves(operand));
        let bits = constant_of(operand).or(self.definition(operand).map(|known| known.possible_ones)).unwrap_or(all);
        if operand.modifiers.sign_extend && bits > all / 2 { u64::MAX } else { bits }
    }
}

impl Expression {
    fn has_table(&self, table: u8) -> bool {
        self.operation == Operation::bitwise(table)
    }

    /// The bits of its field, before they are moved.
    fn field(&self) -> u64 {
        (1 << self.field_width()) - 1
    }

    fn field_width(&self) -> u8 {
        if self.operation.is(Setting::FieldWidth) { self.operation.get(Setting::FieldWidth) } else { 32 }
    }

    /// Whether it is this bit-field instruction with nothing to insert into: a shift with a mask.
    fn shifts_field(&self, opcode: Opcode) -> bool {
        self.is(opcode) && self.constant(0) == Some(0)
    }

    /// `x` and `n` of `x & (2ⁿ - 1)`.
    fn low_bits(&self) -> Option<(Operand, u8)> {
        if !self.has_table(A & B) {
            return None;
        }
        [0, 1].into_iter().find_map(|index| {
            let mask = self.constant(index).filter(|&mask| mask != 0 && mask & (mask + 1) == 0)?;
            Some((self.operands[1 - index], mask.count_ones() as u8))
        })
    }

    /// `x` and `n` of `x << n`.
    fn shift_left(&self) -> Option<(Operand, u64)> {
        let shift = self.operation.get(Setting::Shift);
        if self.operation == Operation::from(Opcode::Add).with(Setting::Shift, shift) && self.constant(0) == Some(0) {
            return (!self.operands[1].modifiers.sign_extend).then_some((self.operands[1], shift.into()));
        }
        if !self.shifts_field(Opcode::InsertField) || self.field_width() != 32 {
            return None;
        }
        Some((self.operands[1], self.constant(2)?))
    }
}

/// All the bits up to the highest that a number of at most `bound` can have.
fn up_to(bound: u128) -> u64 {
    u128::MAX.unbounded_shr(bound.leading_zeros()).min(u64::MAX.into()) as u64
}

pub(super) fn possible_ones(facts: &Facts, expression: &Expression) -> u64 {
    use SpecialRegister::{Lane, LocalIndex, LocalX, LocalY, LocalZ};
    let operand = |index: usize| facts.possible_ones(expression.operands[index]);
    let shifted = |index: usize| u128::from(operand(index)) << expression.operation.get(Setting::Shift);
    let distance = || expression.constant(2).map(|distance| distance as u32 & 0x7f);
    let bits = match expression.operation.opcode {
        Opcode::Bitwise if expression.has_table(A & B) => operand(0) & operand(1),
        Opcode::Bitwise if expression.operation.get(Setting::TruthTable) & 1 == 0 => operand(0) | operand(1),
        Opcode::IntegerSelect | Opcode::FloatSelect => operand(2) | operand(3),
        Opcode::ExtractField => {
            let moved = distance().map_or(up_to(operand(1).into()), |distance| operand(1).unbounded_shr(distance));
            operand(0) | moved & expression.field()
        }
        Opcode::InsertField => {
            operand(0)
                | distance().map_or(u64::MAX, |distance| (operand(1) & expression.field()).unbounded_shl(distance))
        }
        Opcode::Add => up_to(u128::from(operand(0)) + shifted(1)),
        Opcode::MultiplyAdd => up_to((u128::from(operand(0)) * u128::from(operand(1))).saturating_add(shifted(2))),
        Opcode::CountBits => 63,
        Opcode::GetSpecial => match SpecialRegister::from_bits(expression.operation.get(Setting::SpecialRegister)) {
            Some(Lane) => 31,
            Some(LocalIndex | LocalX | LocalY | LocalZ) => u64::from(crate::abi::MAX_THREADS_PER_GROUP) - 1,
            _ => u64::MAX,
        },
        _ => u64::MAX,
    };
    bits & ones(expression.halves)
}

/// The operand that `expression` gives back as it is, as when a mask clears only bits that are zero.
pub(super) fn unchanged_operand(facts: &Facts, expression: &Expression) -> Option<Source> {
    let (operand, kept) = if expression.has_table(A & B) {
        [0, 1].into_iter().find_map(|index| Some((expression.operands[1 - index], expression.constant(index)?)))?
    } else if expression.shifts_field(Opcode::ExtractField) && expression.constant(2) == Some(0) {
        (expression.operands[1], expression.field())
    } else if expression.operation == Opcode::Add.into() {
        let zero = (0..2).find(|&index| expression.constant(index) == Some(0))?;
        (expression.operands[1 - zero], u64::MAX)
    } else {
        return None;
    };
    // A constant would not do for every user, some of which need a register.
    let source = Source::Register(operand.register()?);
    (facts.halves(operand) == expression.halves && facts.possible_ones(operand) & !kept == 0).then_some(source)
}

/// `and (not a), b` and `not (and a, b)` are one truth table each.
pub(super) fn fold_not(facts: &Facts, user: &Expression) -> Option<Expression> {
    if !user.is(Opcode::Bitwise) {
        return None;
    }
    let is_like_user = |inner: &&Expression| inner.is(Opcode::Bitwise) && inner.halves == user.halves;
    if user.has_table(not(A))
        && let Some(inner) = facts.movable(user.operands[0]).filter(is_like_user)
    {
        return Some(user.instead(Operation::bitwise(not(inner.operation.get(Setting::TruthTable))), &inner.operands));
    }
    (0..2).find_map(|index| {
        let inner =
            facts.expression(user.operands[index]).filter(is_like_user).filter(|inner| inner.has_table(not(A)))?;
        let table = truth_table::with_source_inverted(user.operation.get(Setting::TruthTable), index);
        Some(Expression { operation: Operation::bitwise(table), ..user.with_operand(index, inner.operands[0]) })
    })
}

/// `(x >> k) & mask` and `(x & mask) << k` are one bit-field instruction each.
pub(super) fn fold_mask(facts: &Facts, user: &Expression) -> Option<Expression> {
    let narrowed = |shift: &Expression, operand, width: u8| {
        let operation = Operation::bit_field(shift.operation.opcode, width.min(shift.field_width()));
        user.instead(operation, &[ZERO.into(), operand, shift.operands[2]])
    };
    if let Some((operand, width)) = user.low_bits() {
        let shift = facts.movable(operand).filter(|shift| shift.shifts_field(Opcode::ExtractField))?;
        return (shift.halves == user.halves).then(|| narrowed(shift, shift.operands[1], width));
    }
    if !user.shifts_field(Opcode::InsertField) {
        return None;
    }
    let (operand, width) = facts.expression(user.operands[1])?.low_bits()?;
    Some(narrowed(user, operand, width))
}

/// `(x << j) >> k` is a field of `x`, moved one way or the other.
pub(super) fn fold_shift_pair(facts: &Facts, user: &Expression) -> Option<Expression> {
    if !user.shifts_field(Opcode::ExtractField) {
        return None;
    }
    let inner = facts.expression(user.operands[1])?;
    let ((operand, left), right) = (inner.shift_left()?, user.constant(2)?);
    let kept = (16 * u64::from(inner.halves)).checked_sub(left.max(right))?;
    let width = kept.min(u64::from(user.field_width()).checked_sub(left.saturating_sub(right))?);
    let operation =
        Operation::bit_field(if left <= right { Opcode::ExtractField } else { Opcode::InsertField }, width as u8);
    (width > 0).then(|| user.instead(operation, &[ZERO.into(), operand, immediate(left.abs_diff(right) as u16).into()]))
}
