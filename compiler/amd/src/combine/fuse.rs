//! Two vector instructions that one can do.

use nir_backend::Operand;

use super::{Combiner, Expression, is_native_vector_alu, is_unmodified};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Modifiers, Role};
use crate::machine::{Hardware, SCALAR_TWINS, as_constant, constant, is_reversed_shift};

/// The outer opcode, the inner one, and the fused one with the order of its operands: 0 and 1 are the inner's, 2 is
/// the outer's other one.
const FUSIONS: [(Opcode, Opcode, Opcode, [usize; 3]); 26] = [
    (v_add_nc_u32, v_lshlrev_b32, v_lshl_add_u32, [1, 0, 2]),
    (v_add_nc_u32, v_mul_u32_u24, v_mad_u32_u24, [0, 1, 2]),
    (v_add_nc_u32, v_mul_i32_i24, v_mad_i32_i24, [0, 1, 2]),
    (v_add_nc_u32, v_xor_b32, v_xad_u32, [0, 1, 2]),
    (v_add_nc_u32, v_add_nc_u32, v_add3_u32, [0, 1, 2]),
    (v_lshlrev_b32, v_add_nc_u32, v_add_lshl_u32, [0, 1, 2]),
    (v_or_b32, v_lshlrev_b32, v_lshl_or_b32, [1, 0, 2]),
    (v_or_b32, v_and_b32, v_and_or_b32, [0, 1, 2]),
    (v_or_b32, v_or_b32, v_or3_b32, [0, 1, 2]),
    (v_xor_b32, v_xor_b32, v_xor3_b32, [0, 1, 2]),
    (v_min_f32, v_min_f32, v_min3_f32, [0, 1, 2]),
    (v_max_f32, v_max_f32, v_max3_f32, [0, 1, 2]),
    (v_min_f16, v_min_f16, v_min3_f16, [0, 1, 2]),
    (v_max_f16, v_max_f16, v_max3_f16, [0, 1, 2]),
    (v_min_i32, v_min_i32, v_min3_i32, [0, 1, 2]),
    (v_max_i32, v_max_i32, v_max3_i32, [0, 1, 2]),
    (v_min_u32, v_min_u32, v_min3_u32, [0, 1, 2]),
    (v_max_u32, v_max_u32, v_max3_u32, [0, 1, 2]),
    (v_min_f32, v_max_f32, v_maxmin_f32, [0, 1, 2]),
    (v_max_f32, v_min_f32, v_minmax_f32, [0, 1, 2]),
    (v_min_f16, v_max_f16, v_maxmin_f16, [0, 1, 2]),
    (v_max_f16, v_min_f16, v_minmax_f16, [0, 1, 2]),
    (v_min_i32, v_max_i32, v_maxmin_i32, [0, 1, 2]),
    (v_max_i32, v_min_i32, v_minmax_i32, [0, 1, 2]),
    (v_min_u32, v_max_u32, v_maxmin_u32, [0, 1, 2]),
    (v_max_u32, v_min_u32, v_minmax_u32, [0, 1, 2]),
];

const MULTIPLY_ADDS: [(Opcode, Opcode); 4] =
    [(v_mul_f32, v_fma_f32), (v_mul_legacy_f32, v_fma_legacy_f32), (v_mul_f16, v_fma_f16), (v_mul_f64, v_fma_f64)];

pub(super) fn is_addition(operation: Hardware) -> bool {
    let adds = matches!(operation.opcode, v_add_f16 | v_add_f32 | v_add_f64 | v_sub_f16 | v_sub_f32);
    adds && is_native_vector_alu(operation) && !operation.exact
}

/// `a * b + c`, unless either step is exact. A product with several users is fused only if all of them can take it.
pub(super) fn multiply_add(combiner: &Combiner, sum: &Expression) -> Option<Expression> {
    if !is_addition(sum.operation) {
        return None;
    }
    let mut terms = [sum.operands[0], sum.operands[1]];
    terms[1].modifiers.negate ^= matches!(sum.operation.opcode, v_sub_f16 | v_sub_f32);
    let fused = |(term, addend): (Operand, Operand)| {
        let value = term.register().filter(|&value| combiner.uses[value] <= combiner.additions[value].max(1))?;
        let product = as_vector(combiner.nearby_definition(term.source)?);
        let &(_, opcode) = MULTIPLY_ADDS.iter().find(|(multiply, _)| *multiply == product.operation.opcode)?;
        let is_free = !product.operation.exact && product.operation.modifiers == Modifiers::default();
        if !is_free || opcode.results() != sum.operation.opcode.results() {
            return None;
        }
        let mut factors = [product.operands[0], product.operands[1]];
        for factor in factors.iter_mut().filter(|_| term.modifiers.absolute) {
            factor.modifiers = nir_backend::Modifiers { absolute: true, ..Default::default() };
        }
        factors[0].modifiers.negate ^= term.modifiers.negate;
        let fused = Expression::new(Hardware { opcode, ..sum.operation }, [factors[0], factors[1], addend]);
        Some((combiner.uses[value], combiner.if_legal(fused)?))
    };
    let candidates = [(terms[0], terms[1]), (terms[1], terms[0])].into_iter().filter_map(fused);
    candidates.min_by_key(|(uses, _)| *uses).map(|(_, fused)| fused)
}

/// The same on RDNA4's scalar ALU, which has no modifiers.
pub(super) fn scalar_multiply_add(combiner: &Combiner, sum: &Expression) -> Option<Expression> {
    let (multiply, fused) = match sum.operation {
        Hardware { opcode: s_add_f32, exact: false, .. } => (s_mul_f32, s_fmac_f32),
        Hardware { opcode: s_add_f16, exact: false, .. } => (s_mul_f16, s_fmac_f16),
        _ => return None,
    };
    (0..2).find_map(|slot| {
        let product = combiner.absorbable(sum.operands[slot].source)?;
        let factors = (product.operation == multiply.into()).then_some(product.operands)?;
        combiner.if_legal(Expression::new(fused, [factors[0], factors[1], sum.operands[1 - slot]]))
    })
}

pub(super) fn three_operands(combiner: &Combiner, outer: &Expression) -> Option<Expression> {
    let opcode = outer.operation.opcode;
    if outer.operation.modifiers != Modifiers::default() || !FUSIONS.iter().any(|fusion| fusion.0 == opcode) {
        return None;
    }
    let slots = if opcode.role() == Role::Commutes { 0..2 } else { 1..2 };
    slots.filter(|&slot| is_unmodified(&outer.operands[slot])).find_map(|slot| {
        let inner = as_vector(combiner.absorbable_native(outer.operands[slot].source)?);
        let other = outer.operands[1 - slot];
        // These end in an addend of their own.
        if (opcode, inner.operation.opcode) == (v_add_nc_u32, v_bcnt_u32_b32) && inner.operands[1].source == constant(0)
        {
            return combiner.if_legal(Expression::new(v_bcnt_u32_b32, [inner.operands[0], other]));
        }
        let &(.., fused, order) =
            FUSIONS.iter().find(|fusion| (fusion.0, fusion.1) == (opcode, inner.operation.opcode))?;
        let operands = [inner.operands[0], inner.operands[1], other];
        combiner.if_legal(Expression::new(
            Hardware { opcode: fused, ..outer.operation },
            order.map(|index| operands[index]),
        ))
    })
}

/// A scalar instruction as its vector twin, and any other as it is.
pub(super) fn as_vector(mut expression: Expression) -> Expression {
    if let Some(&(vector, _)) = SCALAR_TWINS.iter().find(|(_, scalar)| *scalar == expression.operation.opcode) {
        expression.operation.opcode = vector;
        if is_reversed_shift(vector) {
            expression.operands.swap(0, 1);
        }
    } else if let Role::Scalar(vector) = expression.operation.opcode.role() {
        expression.operation.opcode = vector;
    }
    expression
}

/// Adding or subtracting a boolean is a carry.
pub(super) fn carry_in(combiner: &Combiner, sum: &Expression) -> Option<Expression> {
    let (opcode, slots) = match sum.operation.opcode {
        v_add_nc_u32 => (v_add_co_ci_u32, 0..2),
        v_sub_nc_u32 => (v_sub_co_ci_u32, 1..2),
        _ => return None,
    };
    slots.filter(|_| !sum.operation.modifiers.has(Field::Clamp)).find_map(|slot| {
        let choice = combiner.absorbable(sum.operands[slot].source).filter(Expression::is_plain)?;
        let [zero, one, mask] =
            choice.operands[..].try_into().ok().filter(|_| choice.operation.opcode == v_cndmask_b32)?;
        let is_boolean = [zero, one].map(|operand: Operand| as_constant(operand.source)) == [Some(0), Some(1)];
        combiner.if_legal(Expression::new(opcode, [sum.operands[1 - slot], zero, mask])).filter(|_| is_boolean)
    })
}

/// Bitwise operations with a `not` before or after them.
pub(super) fn inverted_operand(combiner: &Combiner, outer: &Expression) -> Option<Expression> {
    let opcode = outer.operation.opcode;
    if !matches!(opcode, v_not_b32 | v_and_b32 | v_or_b32 | v_xor_b32) || !outer.is_plain() {
        return None;
    }
    (0..outer.operands.len()).find_map(|slot| {
        let inner = as_vector(combiner.absorbable_native(outer.operands[slot].source)?);
        let (&negated, other) = (inner.operands.first()?, outer.operands[outer.operands.len() - 1 - slot]);
        combiner.if_legal(match (opcode, inner.operation.opcode) {
            (v_not_b32, v_xor_b32) => Expression::new(v_xnor_b32, inner.operands),
            (v_xor_b32, v_not_b32) => Expression::new(v_xnor_b32, [negated, other]),
            (v_and_b32, v_not_b32) => Expression::new(v_bfi_b32, [negated, constant(0).into(), other]),
            (v_or_b32, v_not_b32) => Expression::new(v_bfi_b32, [negated, other, constant(!0).into()]),
            _ => return None,
        })
    })
}
