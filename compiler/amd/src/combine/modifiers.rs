//! Instructions that another can do on the side, as it reads a source or writes its result.

use nir_backend::{Operand, Source};

use super::fuse::as_vector;
use super::{Combiner, Expression, is_native_vector_alu, is_unmodified};
use crate::isa::Opcode::*;
use crate::isa::{Field, Form, Format, Modifiers, Part, Trait, Type};
use crate::machine::{Hardware, as_constant, constant, is_vector};

/// Flipping or clearing the sign bit of a float source.
pub(super) fn sign_of_input(combiner: &Combiner, user: &Expression) -> Option<Expression> {
    let opcode = Some(user.operation).filter(|&operation| is_native_vector_alu(operation))?.opcode;
    let mut folded: Option<Expression> = None;
    for (index, &declared) in opcode.sources().iter().enumerate() {
        let sign = match declared {
            Type::F16 => 1 << 15,
            Type::F32 => 1 << 31,
            Type::U32 if opcode == v_cndmask_b32 => 1 << 31,
            _ => continue,
        };
        // Twice, for the negation of an absolute value.
        for _ in 0..2 {
            let mut attempt = folded.clone().unwrap_or_else(|| user.clone());
            let Some(operand) = without_sign_change(combiner, attempt.operands[index], sign) else { break };
            attempt.operands[index] = operand;
            folded = combiner.if_legal(attempt).or(folded);
        }
    }
    folded
}

fn without_sign_change(combiner: &Combiner, mut operand: Operand, sign: u64) -> Option<Operand> {
    let change = as_vector(combiner.definition(operand.source).filter(Expression::is_plain)?);
    let &[bits, value] = &change.operands[..] else { return None };
    match (change.operation.opcode, as_constant(bits.source)?) {
        (v_xor_b32, bits) if bits == sign => operand.modifiers.negate ^= !operand.modifiers.absolute,
        (v_and_b32, bits) if bits == sign - 1 => operand.modifiers.absolute = true,
        _ => return None,
    }
    Some(Operand { source: value.register()?.into(), ..operand })
}

/// The float instruction that computes `operand`, if it can take output modifiers.
fn modifiable(combiner: &Combiner, operand: Operand, result: Type) -> Option<Expression> {
    let inner = combiner.absorbable(operand.source).filter(|_| is_unmodified(&operand))?;
    let opcode = inner.operation.opcode;
    let can_modify =
        is_native_vector_alu(inner.operation) && opcode.results() == [result] && !opcode.has(Trait::ScalarResult);
    (can_modify && !inner.operation.modifiers.has(Field::Clamp)).then_some(inner)
}

/// Multiplying a result by 2, 4 or 0.5.
pub(super) fn scale_of_output(combiner: &Combiner, product: &Expression) -> Option<Expression> {
    let Hardware { opcode: v_mul_f32, modifiers, exact: false } = product.operation else { return None };
    (0..2).filter(|_| combiner.may_scale && modifiers == Modifiers::default()).find_map(|slot| {
        let factor = Some(product.operands[1 - slot]).filter(is_unmodified)?.source;
        let scale = [2f32, 4.0, 0.5].iter().position(|scale| factor == constant(scale.to_bits()))?;
        let inner = modifiable(combiner, product.operands[slot], Type::F32)?;
        let is_free = !inner.operation.exact && !inner.operation.modifiers.has(Field::Scale);
        is_free.then(|| Expression { operation: inner.operation.with(Field::Scale, scale as u8 + 1), ..inner })
    })
}

/// `fsat`, which is selected as a clamped `max(0, x)`.
pub(super) fn clamp_of_output(combiner: &Combiner, saturate: &Expression) -> Option<Expression> {
    let Hardware { opcode: opcode @ (v_max_f16 | v_max_f32 | v_max_f64), modifiers, .. } = saturate.operation else {
        return None;
    };
    if modifiers != Modifiers::default().with(Field::Clamp, 1) || as_constant(saturate.operands[0].source) != Some(0) {
        return None;
    }
    let inner = modifiable(combiner, saturate.operands[1], opcode.results()[0])?;
    Some(Expression { operation: inner.operation.with(Field::Clamp, 1), ..inner })
}

/// Whether the operation has sub-dword and DPP forms that tie no mask to `vcc`.
fn is_extensible(operation: Hardware) -> bool {
    let opcode = operation.opcode;
    let is_narrow = |operand: &Type| matches!(operand.bits(), 16 | 32);
    let has_narrow_results = opcode.format() == Format::Vopc || opcode.results().iter().all(is_narrow);
    matches!(opcode.format(), Format::Vop1 | Format::Vop2 | Format::Vopc)
        && opcode != v_readfirstlane_b32
        && opcode.sources().iter().all(is_narrow)
        && has_narrow_results
}

/// Reading the first source from another lane.
pub(super) fn other_lane(combiner: &Combiner, user: &Expression) -> Option<Expression> {
    let opcode = user.operation.opcode;
    if opcode.format() != Format::Vop2
        || !is_extensible(user.operation)
        || user.operation.modifiers != Modifiers::default()
    {
        return None;
    }
    (0..2).find_map(|slot| {
        let shuffle = combiner.absorbable(user.operands[slot].source)?;
        // With a second operand, some lanes keep that instead.
        let (Form::Dpp, v_mov_b32, &[shuffled]) =
            (shuffle.operation.modifiers.form, shuffle.operation.opcode, &shuffle.operands[..])
        else {
            return None;
        };
        let opcode = if slot == 0 { opcode } else { opcode.commuted()? };
        let operands = [Operand { source: shuffled.source, ..user.operands[slot] }, user.operands[1 - slot]];
        combiner.if_legal(Expression::new(Hardware { opcode, exact: true, ..shuffle.operation }, operands))
    })
}

/// The value, the part and the signedness, if `expression` extracts a byte or a half.
fn extraction(expression: Expression) -> Option<(Source, Part, bool)> {
    let expression = Some(expression).filter(Expression::is_plain)?;
    let source = |index: usize| expression.operands[index].source;
    let number = |index| Some(as_constant(source(index))? as u32);
    let opcode = expression.operation.opcode;
    let (value, offset, width) = match opcode {
        v_bfe_u32 | v_bfe_i32 => (source(0), number(1)?, number(2)?),
        v_lshrrev_b32 | v_ashrrev_i32 => (source(1), number(0)?, 32u32.checked_sub(number(0)?)?),
        v_and_b32 => (source(1), 0, number(0).filter(|mask| matches!(mask, 0xff | 0xffff))?.count_ones()),
        _ => return None,
    };
    Some((value, Part::of_bits(offset, width)?, opcode.results()[0].is_signed()))
}

pub(super) fn part_of_input(combiner: &Combiner, user: &Expression) -> Option<Expression> {
    if !is_extensible(user.operation) || user.operation.modifiers.form != Form::Native {
        return None;
    }
    let mut folded = user.clone();
    for (index, declared) in user.operation.opcode.sources().iter().enumerate() {
        let Some((value, part, signed)) = combiner.definition(user.operands[index].source).and_then(extraction) else {
            continue;
        };
        if signed && declared.is_float() || !is_vector(combiner.program, value) {
            continue;
        }
        let modifiers = &mut folded.operation.modifiers;
        *modifiers = modifiers.into_sdwa().with([Field::Source0Part, Field::Source1Part][index], part.0);
        modifiers.set_bit(Field::SignExtend, index, signed);
        folded.operands[index].source = value;
    }
    combiner.if_legal(folded).filter(|folded| folded.operation.modifiers.form == Form::Sdwa)
}

/// Keeping only the low byte or half of a result.
pub(super) fn part_of_output(combiner: &Combiner, user: &Expression) -> Option<Expression> {
    let (value, part, signed) = extraction(user.clone()).filter(|(_, part, _)| part.bits().0 == 0)?;
    let mut inner = combiner.absorbable(value).filter(|inner| is_extensible(inner.operation))?;
    let modifiers = &mut inner.operation.modifiers;
    let is_narrowed = modifiers.form == Form::Sdwa && Part(modifiers[Field::ResultPart]) != Part::WHOLE;
    if modifiers.form == Form::Dpp || is_narrowed || inner.operation.opcode.format() == Format::Vopc {
        return None;
    }
    *modifiers = modifiers.into_sdwa().with(Field::ResultPart, part.0).with(Field::ResultRest, signed);
    combiner.if_legal(inner)
}
