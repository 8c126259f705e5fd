//! Bytes to instructions.

use super::layout::{Content, EXTENSIONS, FRAMES, Frame, PROMOTED, Squeeze, WRITES_EXEC, slots};
use super::operand::LITERAL;
use super::{EXEC, Field, Form, Format, Instruction, Opcode, Operand, Type, VCC, Wave};

/// The instruction at the start of `bytes` and its length, unless it is cut short, unknown or malformed.
pub(crate) fn decode(bytes: &[u8], wave: Wave) -> Option<(Instruction, usize)> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?));
    let first = word(0)?;
    let frame = FRAMES.iter().find(|frame| first & frame.mask == frame.bits)?;
    let mut instruction = without_operands(frame, first)?;
    let mut words = if instruction.modifiers.form == Form::Native { frame.words } else { 2 };
    let bits = u64::from(first) | if words == 2 { u64::from(word(1)?) << 32 } else { 0 };

    for (content, position, width) in slots(instruction.opcode, instruction.modifiers.form) {
        let value = bits >> position & ((1 << width) - 1);
        match content {
            Content::Result(index, squeeze) => instruction.results[index] = operand(value as u16, squeeze, bits)?,
            Content::Source(index, squeeze) => instruction.sources[index] = operand(value as u16, squeeze, bits)?,
            Content::Bits(field, first) => instruction.modifiers[field] |= (value as u8) << first,
            Content::Unsigned => instruction.modifiers.immediate = value as i32,
            Content::Signed => instruction.modifiers.immediate = (value as i32) << (32 - width) >> (32 - width),
        }
    }
    if instruction.sources.contains(&Operand::Literal(0)) {
        let literals = instruction.sources.iter_mut().filter(|source| **source == Operand::Literal(0));
        let literal = Operand::Literal(word(words)?);
        literals.for_each(|source| *source = literal);
        words += 1;
    }
    if frame.format == Format::Mimg {
        words += first as usize >> 1 & 3;
        let addresses = bytes.get(4..5)?.iter().chain(bytes.get(8..4 * words)?);
        instruction.sources.extend(addresses.map(|&register| Operand::Vector(register, 1)));
    }
    size_operands(&mut instruction, wave)?;
    Some((instruction, 4 * words))
}

fn without_operands(frame: &Frame, word: u32) -> Option<Instruction> {
    let (position, width) = frame.opcode;
    let (mut format, mut code) = (frame.format, (word >> position & ((1 << width) - 1)) as u16);
    let mut form = Form::Native;
    match format {
        Format::Mimg => code |= (word as u16 & 1) << width,
        Format::Vop3 if Opcode::with_code(format, code).is_none() => {
            let &(short, start) = PROMOTED.iter().find(|(_, start)| code >= *start)?;
            (format, code, form) = (short, code - start, Form::Long);
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc => {
            form = EXTENSIONS.iter().find(|(_, mark)| *mark == word as u16 & 0x1ff).map_or(form, |(form, _)| *form);
        }
        _ => {}
    }
    let writes_exec = format == Format::Vopc && code & WRITES_EXEC != 0;
    let opcode = Opcode::with_code(format, if writes_exec { code - WRITES_EXEC } else { code })?;
    let mut instruction = Instruction::new(opcode, &[], &[Operand::Off; 4][..opcode.sources().len()]);
    instruction.modifiers.form = form;
    instruction.modifiers[Field::WritesExec] = writes_exec.into();
    Some(instruction)
}

fn operand(value: u16, squeeze: Squeeze, bits: u64) -> Option<Operand> {
    Operand::with_code(match squeeze {
        Squeeze::Any => value,
        Squeeze::Vgpr => 256 + value,
        Squeeze::Aligned(dropped) => value << dropped,
        Squeeze::ScalarAt(position) => value + if bits >> position & 1 == 0 { 256 } else { 0 },
        Squeeze::MaskOrVcc if value >= 0x80 => value - 0x80,
        Squeeze::MaskOrVcc | Squeeze::Vcc => VCC.into(),
        Squeeze::Literal => LITERAL,
    })
}

/// Gives each register operand its count, and turns off those that the modifiers leave unused.
fn size_operands(instruction: &mut Instruction, wave: Wave) -> Option<()> {
    let (opcode, modifiers) = (instruction.opcode, instruction.modifiers);
    if modifiers.has(Field::WritesExec) {
        instruction.results[0] = Operand::Scalar(EXEC, 1);
    }
    for (index, &result) in opcode.results().iter().enumerate() {
        let result = if instruction.has_result() { result } else { Type::Absent };
        instruction.results[index] = sized(instruction.results[index], instruction.size_of(result, wave))?;
        if matches!(instruction.results[index], Operand::Inline(_) | Operand::Literal(_)) {
            return None;
        }
    }
    for (index, &source) in opcode.sources().iter().enumerate() {
        let channel = if modifiers.has(Field::Compressed) { 2 * index } else { index };
        let unused = opcode == Opcode::exp && !modifiers.bit(Field::Channels, channel);
        let size = if unused { 0 } else { instruction.size_of(source, wave) };
        instruction.sources[index] = sized(instruction.sources[index], size)?;
    }
    Some(())
}

/// Fails if the registers would run past the end of their file.
fn sized(operand: Operand, size: u8) -> Option<Operand> {
    match operand {
        _ if size == 0 => Some(Operand::Off),
        Operand::Scalar(special @ (super::NULL | 127..), _) => Some(Operand::Scalar(special, 1)),
        Operand::Scalar(first, _) => (first + size <= 128).then_some(Operand::Scalar(first, size)),
        Operand::Vector(first, _) => first.checked_add(size - 1).map(|_| Operand::Vector(first, size)),
        constant => Some(constant),
    }
}
