//! Rules that remove float moves. A move is an addition of -0.0, and can negate, take the absolute value, saturate and
//! change size.

use nir_backend::{Modifiers, Operand, Source};

use super::{Expression, Facts};
use crate::isa::{Opcode, Setting};

/// What `expression` moves, if it is a move.
fn moved(expression: &Expression) -> Option<Operand> {
    if !expression.is(Opcode::FloatAdd) && !expression.is(Opcode::HalfAdd) {
        return None;
    }
    let Operand { source: Source::Constant { bits, size }, modifiers, .. } = expression.operands[1] else {
        return None;
    };
    (bits == 1 << (16 * size - 1) && modifiers == Modifiers::default()).then_some(expression.operands[0])
}

/// `fmul (mov -x), y` is `fmul -x, y`. A move that narrows stays, since it rounds.
pub(super) fn fold_source_modifiers(facts: &Facts, user: &Expression) -> Option<Expression> {
    user.operands.iter().enumerate().find_map(|(index, &outer)| {
        let definition = facts.expression(outer).filter(|definition| !definition.operation.is(Setting::Saturate))?;
        let mut inner = moved(definition).filter(|&inner| facts.halves(inner) <= definition.halves)?;
        if outer.modifiers.absolute {
            inner.modifiers = outer.modifiers;
        } else {
            inner.modifiers.negate ^= outer.modifiers.negate;
        }
        user.operation.reads_float(index).then(|| user.with_operand(index, inner))
    })
}

/// `mov.sat (fmul x, y)` is `fmul.sat x, y`. A 32-bit operation rounds to 32 bits before it narrows, as the move would.
pub(super) fn fold_into_result(facts: &Facts, user: &Expression) -> Option<Expression> {
    let operand = moved(user).filter(|operand| operand.modifiers == Modifiers::default())?;
    let definition = facts.movable(operand).filter(|definition| definition.halves >= user.halves)?;
    let operation = definition.operation;
    if !operation.reads_float(0) || !operation.opcode.has(Setting::Saturate) {
        return None;
    }
    let saturates = operation.is(Setting::Saturate) || user.operation.is(Setting::Saturate);
    Some(user.instead(operation.with(Setting::Saturate, saturates), &definition.operands))
}
