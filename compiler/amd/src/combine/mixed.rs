//! `v_fma_mix*`, which computes in 32 bits and converts from or to 16 on the side.

use nir_backend::{Operand, Source};

use super::{Combiner, Expression, is_unmodified};
use crate::isa::Opcode::*;
use crate::isa::{self, Field, Modifiers, Type};
use crate::machine::{Hardware, as_constant, constant};

/// A sum, a product or an `fma` as the last of these, with the very same result.
fn as_mixed(expression: &Expression) -> Option<Expression> {
    let negated = |mut operand: Operand| {
        operand.modifiers.negate ^= true;
        operand
    };
    let one = constant(1f32.to_bits()).into();
    let operands = match (expression.operation.opcode, &expression.operands[..]) {
        (v_fma_f32, &[a, b, c]) => [a, b, c],
        (v_mul_f32, &[a, b]) => [a, b, negated(constant(0).into())],
        (v_add_f32, &[a, b]) => [one, a, b],
        (v_sub_f32, &[a, b]) => [one, a, negated(b)],
        _ => return None,
    };
    // LLVM's assembler takes a literal here for 16 bits.
    let is_inline = |bits| matches!(isa::Operand::constant(bits, Type::F32), Some(isa::Operand::Inline(_)));
    let has_literal = operands.iter().any(|operand| as_constant(operand.source).is_some_and(|bits| !is_inline(bits)));
    let fits = expression.operation.modifiers.with(Field::Clamp, 0) == Modifiers::default() && !has_literal;
    fits.then(|| Expression::new(Hardware { opcode: v_fma_mix_f32, ..expression.operation }, operands))
}

/// Takes in the conversions that only `mixed` reads.
fn with_halves(combiner: &Combiner, mut mixed: Expression) -> Expression {
    for (index, operand) in mixed.operands.iter_mut().enumerate() {
        let conversion = combiner.absorbable(operand.source).filter(Expression::is_plain);
        let Some(conversion) = conversion.filter(|it| it.operation.opcode == v_cvt_f32_f16) else { continue };
        if let half @ Source::Register(_) = conversion.operands[0].source {
            operand.source = half;
            mixed.operation.modifiers.set_bit(Field::OpSelHi, index, true);
        }
    }
    mixed
}

pub(super) fn narrow_sources(combiner: &Combiner, user: &Expression) -> Option<Expression> {
    let mixed = with_halves(combiner, as_mixed(user)?);
    combiner.if_legal(mixed).filter(|mixed| mixed.operation.modifiers.has(Field::OpSelHi))
}

/// This rounds once where the two instructions round twice.
pub(super) fn narrow_result(combiner: &Combiner, conversion: &Expression) -> Option<Expression> {
    if conversion.operation != v_cvt_f16_f32.into() || !is_unmodified(&conversion.operands[0]) || !combiner.may_scale {
        return None;
    }
    let inner = combiner.absorbable(conversion.operands[0].source).filter(|inner| !inner.operation.exact)?;
    let mixed = if inner.operation.opcode == v_fma_mix_f32 { inner } else { as_mixed(&inner)? };
    combiner.if_legal(Expression { operation: Hardware { opcode: v_fma_mixlo_f16, ..mixed.operation }, ..mixed })
}

/// Where halves round toward zero, two results that are only packed can each go straight to their half.
pub(super) fn pack_in_place(combiner: &mut Combiner, pack: &Expression) -> Option<()> {
    if pack.operation.opcode != v_cvt_pkrtz_f16_f32 || !pack.is_plain() {
        return None;
    }
    let half = |index: usize, opcode| {
        let inner = combiner.absorbable(pack.operands[index].source).filter(|inner| !inner.operation.exact)?;
        let mixed = as_mixed(&inner)?;
        combiner.if_legal(Expression { operation: Hardware { opcode, ..mixed.operation }, ..mixed })
    };
    let (low, mut high) = (half(0, v_fma_mixlo_f16)?, half(1, v_fma_mixhi_f16)?);
    high.operands.push(pack.operands[0]);
    let own_place = combiner.place;
    combiner.place = combiner.definitions[pack.operands[0].register()?]?;
    combiner.replace(&low);
    combiner.place = own_place;
    combiner.replace(&high);
    Some(())
}
