//! Rules for the scalar ALU, lane masks and exec.

use super::{Combiner, Expression};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Format};
use crate::machine::{Hardware, as_constant};

/// An opcode, then the one with its result negated, then the one with its second source negated.
const NEGATIONS: [(Opcode, Opcode, Opcode); 6] = [
    (s_and_b32, s_nand_b32, s_andn2_b32),
    (s_and_b64, s_nand_b64, s_andn2_b64),
    (s_or_b32, s_nor_b32, s_orn2_b32),
    (s_or_b64, s_nor_b64, s_orn2_b64),
    (s_xor_b32, s_xnor_b32, s_xnor_b32),
    (s_xor_b64, s_xnor_b64, s_xnor_b64),
];

fn is_not(expression: &Expression) -> bool {
    matches!(expression.operation.opcode, s_not_b32 | s_not_b64)
}

pub(super) fn negated_result(combiner: &Combiner, not: &Expression) -> Option<Expression> {
    let inner = combiner.absorbable(Some(not).filter(|not| is_not(not))?.operands[0].source)?;
    let opcode = match inner.operation.opcode {
        // A comparison leaves inactive lanes zero, so only a lane mask may have those change, and not a ballot.
        compare if compare.format() == Format::Vopc && !not.operation.exact => compare.inverted()?,
        logic => NEGATIONS.iter().find(|negation| negation.0 == logic)?.1,
    };
    Some(Expression { operation: Hardware { opcode, ..inner.operation }, ..inner })
}

pub(super) fn negated_operand(combiner: &Combiner, logic: &Expression) -> Option<Expression> {
    let &(.., opcode) = NEGATIONS.iter().find(|negation| negation.0 == logic.operation.opcode)?;
    (0..2).find_map(|slot| {
        let not = combiner.definition(logic.operands[slot].source).filter(is_not)?;
        combiner.if_legal(Expression::new(
            Hardware { opcode, ..logic.operation },
            [logic.operands[1 - slot], not.operands[0]],
        ))
    })
}

pub(super) fn shift_add(combiner: &Combiner, sum: &Expression) -> Option<Expression> {
    if sum.operation.opcode != s_add_u32 || combiner.uses[combiner.results()[1].value] > 0 {
        return None;
    }
    (0..2).find_map(|slot| {
        let shift =
            combiner.absorbable(sum.operands[slot].source).filter(|shift| shift.operation.opcode == s_lshl_b32)?;
        let count = usize::try_from(as_constant(shift.operands[1].source)?).ok()?;
        let &opcode =
            [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32].get(count.checked_sub(1)?)?;
        combiner.if_legal(Expression::new(opcode, [shift.operands[0], sum.operands[1 - slot]]))
    })
}

/// A mask that only goes to exec can be computed there.
pub(super) fn straight_to_exec(combiner: &Combiner, copy: &Expression) -> Option<Expression> {
    if !copy.operation.writes_exec() || !matches!(copy.operation.opcode, s_mov_b32 | s_mov_b64) {
        return None;
    }
    let inner = combiner.absorbable(copy.operands[0].source)?;
    let opcode = inner.operation.opcode;
    let reads_scc = inner.operands.len() > opcode.sources().len();
    let can_write_exec = opcode.format() == Format::Vopc || opcode.format().is_scalar_alu() && !reads_scc;
    can_write_exec.then(|| Expression { operation: inner.operation.with(Field::WritesExec, 1), ..inner })
}
