//! Picks the shortest encoding that an instruction's registers allow.

use crate::isa::Opcode::*;
use crate::isa::{EXEC, Field, Form, Format, Generation, Instruction, Modifiers, Operand, Type, VCC};

pub(super) fn shorten(mut instruction: Instruction) -> Instruction {
    let Instruction { opcode, generation, .. } = instruction;
    let format = opcode.encoding(generation).map_or(opcode.format(), |(format, _)| format);
    match (opcode, format, instruction.source(0)) {
        (s_mov_b32, _, Operand::Literal(word)) if i16::try_from(word as i32).is_ok() => {
            return Instruction::new(s_movk_i32, &instruction.results, &[])
                .on(generation)
                .with(Modifiers::immediate(word as i32 & 0xffff));
        }
        (v_fma_f32 | v_fma_f16, ..) => return multiply_add(&instruction).unwrap_or(instruction),
        (_, Format::Vop1 | Format::Vop2 | Format::Vopc, _) if instruction.modifiers.form == Form::Native => {
            match short_form(&instruction) {
                Some(short) => return short,
                None => instruction.modifiers.form = Form::Long,
            }
        }
        (_, Format::Vop1 | Format::Vop2 | Format::Vopc, _) if has_far_half(&instruction) => {
            instruction.modifiers.form = Form::LongDpp;
        }
        (_, Format::Mimg, _) if generation < Generation::Rdna4 => join_addresses(&mut instruction),
        _ => {}
    }
    instruction
}

fn has_long_modifiers(modifiers: &Modifiers) -> bool {
    [Field::Negate, Field::Absolute, Field::OpSel, Field::Clamp, Field::Scale].iter().any(|&field| modifiers.has(field))
}

/// After RDNA2, the top bit of a 16-bit operand's VGPR picks a half in the short formats.
fn has_far_half(instruction: &Instruction) -> bool {
    let results = instruction.results.iter().zip(instruction.opcode.results());
    let mut operands = results.chain(instruction.sources.iter().zip(instruction.opcode.sources()));
    instruction.generation > Generation::Rdna2
        && operands.any(|(operand, declared)| declared.bits() == 16 && matches!(operand, Operand::Vector(128.., _)))
}

/// The short formats have no modifiers, a VGPR as their second source, and `vcc` for any mask.
fn short_form(instruction: &Instruction) -> Option<Instruction> {
    let opcode = instruction.opcode;
    let operands =
        instruction.results.iter().zip(opcode.results()).chain(instruction.sources.iter().zip(opcode.sources()));
    let mut masks = operands.filter(|(_, declared)| **declared == Type::Mask);
    let is_implied = |mask: &Operand| match *mask {
        Operand::Scalar(EXEC, _) => instruction.modifiers.has(Field::WritesExec),
        other => matches!(other, Operand::Scalar(VCC, _)),
    };
    if has_long_modifiers(&instruction.modifiers)
        || has_far_half(instruction)
        || !masks.all(|(mask, _)| is_implied(mask))
    {
        return None;
    }
    let mut short = instruction.clone();
    if short.sources.get(1).is_some_and(|second| !second.is_vector()) {
        short.opcode = opcode.commuted().filter(|_| short.sources[0].is_vector())?;
        short.sources.swap(0, 1);
    }
    Some(short)
}

fn multiply_add(fma: &Instruction) -> Option<Instruction> {
    let [mut a, mut b, addend] = fma.sources[..].try_into().ok().filter(|_| !has_long_modifiers(&fma.modifiers))?;
    let is_literal = |operand| matches!(operand, Operand::Literal(_));
    if !b.is_vector() {
        (a, b) = (b, a);
    }
    let (opcode, sources) = match fma.opcode {
        _ if !b.is_vector() || has_far_half(fma) => return None,
        v_fma_f16 if addend == fma.results[0] => (v_fmac_f16, &[a, b][..]),
        v_fma_f32 if addend == fma.results[0] => (v_fmac_f32, &[a, b][..]),
        v_fma_f32 if is_literal(addend) => (v_fmaak_f32, &[a, b, addend][..]),
        v_fma_f32 if is_literal(a) && addend.is_vector() => (v_fmamk_f32, &[b, a, addend][..]),
        _ => return None,
    };
    Some(Instruction::new(opcode, &fma.results, sources).on(fma.generation))
}

/// Addresses that happen to be in a row need no further words.
fn join_addresses(image: &mut Instruction) {
    let addresses = &image.sources[Instruction::IMAGE_ADDRESS..];
    let in_a_row = addresses.windows(2).all(|pair| pair[0].registers().end == pair[1].registers().start);
    if let (true, Operand::Vector(first, _)) = (in_a_row, addresses[0]) {
        let tuple = Operand::Vector(first, image.addresses().count() as u8);
        image.sources.truncate(Instruction::IMAGE_ADDRESS);
        image.sources.push(tuple);
    }
}
