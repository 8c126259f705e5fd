//! Folding packed 16-bit instructions into one another.

use super::{Combiner, Expression};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Modifiers, Role};
use crate::machine::{Hardware, as_constant};

/// The addition, the multiplication, and the two in one.
const MULTIPLY_ADDS: [(Opcode, Opcode, Opcode); 2] =
    [(v_pk_add_f16, v_pk_mul_f16, v_pk_fma_f16), (v_pk_add_u16, v_pk_mul_lo_u16, v_pk_mad_u16)];

/// For the low and the high result: the field that picks a source's half, and the one that negates it.
const LANES: [(Field, Field); 2] = [(Field::OpSel, Field::Negate), (Field::OpSelHi, Field::Absolute)];

/// The modifiers by which `inner` would read its sources in place of source `slot` of `outer`. A negation goes to the first.
fn read_through(outer: &Modifiers, slot: usize, inner: &Modifiers) -> Modifiers {
    let mut through = Modifiers::default().with(Field::Clamp, outer[Field::Clamp]);
    for (picks, negates) in LANES {
        let (inner_picks, inner_negates) = LANES[usize::from(outer.bit(picks, slot))];
        through[picks] = inner[inner_picks];
        through[negates] = inner[inner_negates] ^ u8::from(outer.bit(negates, slot));
    }
    through
}

pub(super) fn multiply_add(combiner: &Combiner, sum: &Expression) -> Option<Expression> {
    let Hardware { opcode, modifiers, exact } = sum.operation;
    let &(_, multiply, fused) = MULTIPLY_ADDS.iter().find(|(add, ..)| *add == opcode)?;
    // An integer product wraps before the sum saturates.
    if exact || opcode == v_pk_add_u16 && modifiers.has(Field::Clamp) {
        return None;
    }
    (0..2).find_map(|slot| {
        let product = combiner.absorbable(sum.operands[slot].source)?;
        let inner = product.operation;
        if inner.opcode != multiply || inner.exact || inner.modifiers.has(Field::Clamp) {
            return None;
        }
        let mut all = read_through(&modifiers, slot, &inner.modifiers);
        for field in LANES.into_iter().flat_map(<[Field; 2]>::from) {
            all.set_bit(field, 2, modifiers.bit(field, 1 - slot));
        }
        combiner.if_legal(Expression::new(
            fused.with(all),
            [product.operands[0], product.operands[1], sum.operands[1 - slot]],
        ))
    })
}

/// `fsat`, which is selected as a clamped `max(0, x)`.
pub(super) fn clamp_of_output(combiner: &Combiner, saturate: &Expression) -> Option<Expression> {
    let Hardware { opcode: v_pk_max_f16, modifiers, .. } = saturate.operation else { return None };
    let is_negated = modifiers.has(Field::Negate) || modifiers.has(Field::Absolute);
    if !modifiers.has(Field::Clamp) || is_negated || as_constant(saturate.operands[0].source) != Some(0) {
        return None;
    }
    let mut inner = combiner.absorbable(saturate.operands[1].source)?;
    let opcode = inner.operation.opcode;
    let is_in_place = !modifiers.bit(Field::OpSel, 1) && modifiers.bit(Field::OpSelHi, 1);
    inner.operation.modifiers[Field::Clamp] = 1;
    (matches!(opcode.role(), Role::Packed(_)) && opcode.results()[0].is_float() && is_in_place).then_some(inner)
}
