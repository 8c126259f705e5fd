//! Drops operands and results that turn out to go nowhere.

use super::{Combiner, Expression};
use crate::isa::{Field, Format, Opcode, Role};
use crate::machine::{Hardware, OFF};

/// An export reads only its enabled channels, and a null export none.
pub(super) fn unexported_channels(_: &Combiner, export: &Expression) -> Option<Expression> {
    let modifiers = (export.operation.opcode == Opcode::exp).then_some(export.operation.modifiers)?;
    let is_read = |index: usize| {
        index >= Opcode::exp.sources().len() || modifiers.bit(Field::Channels, index << modifiers[Field::Compressed])
    };
    let operands =
        export.operands.iter().enumerate().map(|(index, &operand)| if is_read(index) { operand } else { OFF.into() });
    Some(Expression::new(export.operation, operands))
}

/// An atomic whose result is not read stays, but need not return anything.
pub(super) fn atomic_result(combiner: &Combiner, atomic: &Expression) -> Option<Expression> {
    let opcode = atomic.operation.opcode;
    if !matches!(opcode.role(), Role::Atomic(_)) || combiner.uses[combiner.results().first()?.value] > 0 {
        return None;
    }
    let operation = match opcode.format() {
        Format::Ds => Hardware { opcode: Opcode::named(&opcode.name().replace("_rtn", ""))?, ..atomic.operation },
        _ => atomic.operation.with(Field::Glc, 0),
    };
    Some(Expression { operation, ..atomic.clone() })
}

pub(super) fn returns_value(operation: Hardware) -> bool {
    let opcode = operation.opcode;
    let is_optional = matches!(opcode.role(), Role::Atomic(_)) && opcode.format() != Format::Ds;
    !opcode.results().is_empty() && (!is_optional || operation.modifiers.has(Field::Glc))
}
