//! From instructions to bytes and back.

use std::sync::LazyLock;

use super::layout::{Field, LONG, Layout};
use super::opcodes::OPCODES;
use super::{Instruction, Opcode, Operand, text};

const HINT_BITS: usize = 2;

/// Appends the bytes of `instruction`. Gives `None` if an operand, modifier or setting does not fit its field.
pub(crate) fn encode(instruction: &Instruction, code: &mut Vec<u8>) -> Option<()> {
    let operation = &instruction.operation;
    let layout = operation.opcode.layout();
    let mut sources = instruction.sources.iter().enumerate();
    let mut word = layout.fixed;
    for (position, field) in layout.fields.iter().enumerate() {
        let hint = (instruction.cache_hints >> (HINT_BITS * position)) as usize % (1 << HINT_BITS);
        word |= match field {
            Field::Result(field) => field.place(operation, instruction.result)?.1,
            Field::Source(field) => {
                let (index, &source) = sources.next()?;
                field.place_with_hint(operation, source, hint)?.1
                    | field.place_modifiers(operation.modifiers_of(index))?
            }
            Field::Setting(setting, bits) => {
                let value = operation.get(*setting).into();
                bits.holds(value).then(|| bits.place(value))?
            }
            Field::Hint(bit) => (hint as u128) << bit,
            Field::NestingCounter => 0,
        };
    }
    let [short, long] = layout.lengths;
    let (word, length) = if word >> (8 * short) == 0 { (word, short) } else { (word | LONG, long) };
    code.extend_from_slice(&word.to_le_bytes()[..length]);
    Some(())
}

/// The instruction that `code` starts with, and its length. Any bit of unknown meaning makes it `None`.
pub(crate) fn decode(code: &[u8]) -> Option<(Instruction, usize)> {
    static MASKS: LazyLock<Vec<u128>> = LazyLock::new(|| OPCODES.iter().map(|(_, layout)| layout.mask()).collect());
    let ahead = code.iter().take(16).rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
    OPCODES.iter().zip(MASKS.iter()).find_map(|((opcode, layout), mask)| {
        let length = layout.lengths[usize::from(ahead & LONG != 0)];
        let word = ahead & ((1 << (8 * length)) - 1);
        if length > code.len() || word & !mask != layout.fixed {
            return None;
        }
        Some((read_fields(*opcode, layout, word)?, length))
    })
}

fn read_fields(opcode: Opcode, layout: &Layout, word: u128) -> Option<Instruction> {
    let mut instruction = Instruction::new(opcode, Operand::Absent, &[]);
    // Settings come first, as they shape some operands.
    for field in layout.fields {
        if let Field::Setting(setting, bits) = *field {
            instruction.operation = instruction.operation.with(setting, bits.read(word) as u8);
            text::setting_text(&instruction.operation, setting)?;
        }
    }
    for (modifiers, field) in instruction.operation.modifiers.iter_mut().zip(layout.sources()) {
        *modifiers = field.read_modifiers(word);
    }
    for (position, field) in layout.fields.iter().enumerate() {
        let mut hint = 0;
        match field {
            Field::Result(field) => instruction.result = field.read(&instruction.operation, word)?,
            Field::Source(field) => {
                instruction.sources.push(field.read(&instruction.operation, word)?);
                hint = field.read_hint(word);
            }
            Field::Hint(bit) => hint = (word >> bit) as usize & 1,
            _ => {}
        }
        instruction.cache_hints |= (hint as u64) << (HINT_BITS * position);
    }
    Some(instruction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_bits_lie_outside_the_fields() {
        for (opcode, layout) in OPCODES {
            assert_eq!(layout.fixed & layout.mask(), 0, "{opcode:?}");
            assert_eq!((layout.fixed | layout.mask()) >> (8 * layout.lengths[1]), 0, "{opcode:?}");
        }
    }

    #[test]
    fn whatever_decodes_encodes_to_the_same_instruction() {
        let mut random = fastrand::Rng::with_seed(13);
        for (opcode, layout) in OPCODES {
            let mut decoded = 0;
            for _ in 0..3000 {
                let word = layout.fixed | random.u128(..) & random.u128(..) & layout.mask();
                let Some((instruction, _)) = decode(&word.to_le_bytes()) else { continue };
                let mut code = Vec::new();
                encode(&instruction, &mut code).unwrap_or_else(|| panic!("{instruction:?} does not encode"));
                assert_eq!(decode(&code), Some((instruction, code.len())));
                decoded += 1;
            }
            assert!(decoded > 0, "no {opcode:?} decoded");
        }
    }

    #[test]
    fn a_cut_instruction_does_not_decode() {
        assert!(decode(&[0x62, 0x09, 1, 0, 0, 0]).is_some());
        assert_eq!(decode(&[0x62, 0x09, 1, 0]), None);
        assert_eq!(decode(&[]), None);
    }
}
