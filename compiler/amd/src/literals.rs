//! Puts a literal that several vector instructions read into an SGPR, which makes the code shorter.
//!
//! ```text
//! v_mul_f32 0x40400000, v0    =>    s_mov_b32 s0, 0x40400000
//! v_mul_f32 0x40400000, v1          v_mul_f32 s0, v0
//! ...                               ...
//! ```

use nir_backend::{Kind, Source};

use crate::isa::{self, Opcode, Type};
use crate::machine::{Instruction, Program, SGPR, constant, hardware, shape};

/// From so many uses, ACO keeps a constant in a register too.
const LEAST_USES: usize = 4;
/// The uses lie within so many instructions, which bounds the registers that this takes.
const REACH: usize = 64;

/// The literal, the instruction and the operand.
type Use = (u32, usize, usize);

pub(crate) fn share_literals(program: &mut Program) {
    for block in program.layout.clone() {
        let mut instructions = std::mem::take(&mut program.blocks[block].instructions);
        let mut uses: Vec<Use> = instructions.iter().enumerate().flat_map(literals).collect();
        uses.sort_unstable();
        let (mut copies, mut rest) = (Vec::new(), &uses[..]);
        while let [(word, first, _), ..] = *rest {
            let count = rest.iter().take_while(|&&(other, place, _)| other == word && place < first + REACH).count();
            if count < LEAST_USES {
                rest = &rest[1..];
                continue;
            }
            let register = program.new_value(shape(SGPR, 1));
            let copy =
                Instruction::new(Kind::Copy, [register.into()], [constant(word).into()], instructions[first].line);
            copies.push((first, copy));
            for &(_, place, operand) in &rest[..count] {
                instructions[place].operands[operand].source = register.into();
            }
            rest = &rest[count..];
        }
        copies.sort_by_key(|&(place, _)| place);
        let mut copies = copies.into_iter().peekable();
        for (place, instruction) in instructions.into_iter().enumerate() {
            let before = std::iter::from_fn(|| copies.next_if(|(own, _)| *own == place).map(|(_, copy)| copy));
            program.blocks[block].instructions.extend(before.chain([instruction]));
        }
    }
}

fn literals((place, instruction): (usize, &Instruction)) -> impl Iterator<Item = Use> {
    let opcode = hardware(instruction).map(|operation| operation.opcode).filter(|it| it.format().is_vector_alu());
    let declared = opcode.map_or(&[][..], Opcode::sources);
    instruction.operands.iter().zip(declared).enumerate().filter_map(move |(index, (operand, &declared))| {
        let Source::Constant { bits, size: 1 } = operand.source else { return None };
        // `v_fmaak_f32` is as short with its literal as `v_fma_f32` is without.
        let is_free = (opcode, index) == (Some(Opcode::v_fma_f32), 2);
        let is_literal = matches!(isa::Operand::constant(bits, declared), Some(isa::Operand::Literal(_)));
        (is_literal && !is_free && declared != Type::Mask).then_some((bits as u32, place, index))
    })
}
