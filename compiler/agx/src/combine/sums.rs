//! Rules for `a ± (b << s)` and `a * b ± (c << s)`, and for the extensions that integer sources do for free.

use nir_backend::Operand;

use super::{Expression, Facts};
use crate::isa::settings::{Conversion, IntegerCondition, truth_table};
use crate::isa::{MOST_SUM_SHIFT, Opcode, Operation, Setting};

/// Whether it is a sum that wraps around, so that its terms can be regrouped.
fn is_sum(expression: &Expression) -> bool {
    expression.operation.opcode.opposite_sum().is_some() && !expression.operation.is(Setting::Saturate)
}

/// The ways to read the terms of a sum: as they are, and swapped where that changes nothing.
fn orders(sum: &Expression) -> impl Iterator<Item = Expression> {
    let commutes = sum.is(Opcode::Add) && !sum.operation.is(Setting::Shift);
    let swapped = commutes.then(|| sum.instead(sum.operation, &[sum.operands[1], sum.operands[0]]));
    [sum.clone()].into_iter().chain(swapped)
}

/// `a + (0 ± (b << s))` is `a ± (b << s)`.
pub(super) fn fold_shift(facts: &Facts, user: &Expression) -> Option<Expression> {
    if !is_sum(user) {
        return None;
    }
    orders(user).find_map(|sum| {
        let last = sum.operands.len() - 1;
        let term = facts.expression(sum.operands[last]).filter(|term| is_sum(term) && term.halves == sum.halves)?;
        let shift = sum.operation.get(Setting::Shift) + term.operation.get(Setting::Shift);
        if term.operands.len() != 2 || term.constant(0) != Some(0) || shift > MOST_SUM_SHIFT {
            return None;
        }
        let mut fused = sum.with_operand(last, term.operands[1]);
        fused.operation = sum.operation.with(Setting::Shift, shift);
        if term.is(Opcode::Subtract) {
            fused.operation.opcode = sum.operation.opcode.opposite_sum()?;
        }
        Some(fused)
    })
}

/// `(a * b + 0) ± c` is `a * b ± c`.
pub(super) fn fold_product(facts: &Facts, user: &Expression) -> Option<Expression> {
    if !is_sum(user) || user.operands.len() != 2 {
        return None;
    }
    orders(user).find_map(|sum| {
        let product = facts.movable(sum.operands[0]).filter(|term| is_sum(term) && term.halves == sum.halves)?;
        let opcode = if sum.is(Opcode::Add) { Opcode::MultiplyAdd } else { Opcode::MultiplySubtract };
        let operation = Operation::from(opcode).with(Setting::Shift, sum.operation.get(Setting::Shift));
        (product.constant(2) == Some(0))
            .then(|| sum.instead(operation, &[product.operands[0], product.operands[1], sum.operands[1]]))
    })
}

/// The narrow operand that `operand` is an extension of. Its modifier says which kind.
fn extended(facts: &Facts, operand: Operand) -> Option<Operand> {
    let definition = facts.expression(operand)?;
    let is_move = definition.operation == Operation::bitwise(truth_table::A)
        || (definition.operation == Opcode::Add.into() && definition.constant(1) == Some(0));
    is_move.then(|| definition.operands[0]).filter(|&narrow| facts.halves(narrow) < definition.halves)
}

/// Whether source `index` means the same when a narrower value stands in for its zero extension.
fn extends_with_zeros(operation: &Operation, index: usize) -> bool {
    use Opcode::*;
    match operation.opcode {
        Bitwise | InsertField | ExtractField | ExtractFromPair | FindHighestBit | CountBits | ReverseBits => true,
        ShiftRightSigned => index == 1,
        IntegerSelect | IfInteger | IntegerBallot => {
            index < 2 && operation.get(Setting::IntegerCondition) < IntegerCondition::SignedEqual as u8
        }
        _ => false,
    }
}

/// `iadd (extend x), y` is `iadd x, y`.
pub(super) fn fold_extension(facts: &Facts, user: &Expression) -> Option<Expression> {
    user.operands.iter().enumerate().find_map(|(index, &wide)| {
        let narrow = extended(facts, wide)?;
        let (folded, is_signed) = (user.with_operand(index, narrow), narrow.modifiers.sign_extend);
        if user.is(Opcode::Convert) {
            let conversion = match (Conversion::from_bits(user.operation.get(Setting::Conversion))?, is_signed) {
                (Conversion::FromU32 | Conversion::FromS32, false) => Conversion::FromU16,
                (Conversion::FromS32, true) => Conversion::FromS16,
                _ => return None,
            };
            return Some(user.instead(user.operation.with(Setting::Conversion, conversion), &[narrow.source.into()]));
        }
        if is_sum(user) {
            // Zeros on top of a sign extension take two steps.
            let is_extended_again = user.halves > facts.halves(wide) && !wide.modifiers.sign_extend;
            return (!(is_signed && is_extended_again)).then_some(folded);
        }
        (!is_signed && extends_with_zeros(&user.operation, index)).then_some(folded)
    })
}
