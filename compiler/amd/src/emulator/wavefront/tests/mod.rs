//! One wave on its own: what its ALUs compute, and which sequences it refuses.

mod alu;
mod strictness;

use super::Wavefront;
use crate::emulator::Fault;
use crate::isa::{EXEC, Field, Format, Generation, Instruction, Modifiers, Opcode, Operand, Wave};
pub(crate) use strictness::check_paths;

fn v(register: u8) -> Operand {
    Operand::Vector(register, 1)
}

fn s(register: u8) -> Operand {
    Operand::Scalar(register, 1)
}

fn op(opcode: Opcode, result: Operand, sources: &[Operand]) -> Instruction {
    Instruction::new(opcode, &[result], sources)
}

fn control(opcode: Opcode, immediate: i32) -> Instruction {
    Instruction::new(opcode, &[], &[]).with(Modifiers::immediate(immediate))
}

impl Instruction {
    fn set(mut self, field: Field, value: u8) -> Self {
        self.modifiers[field] = value;
        self
    }
}

/// A wave with all lanes on, and each lane's number in `v0`.
fn start(generation: Generation, size: Wave) -> Wavefront {
    let mut wave = Wavefront::new(generation, size);
    wave.set_scalars(EXEC, size.mask_size(), u64::MAX);
    wave.vectors[0] = std::array::from_fn(|lane| lane as u32);
    wave
}

/// Checks an instruction, and runs it unless it needs memory.
fn step(wave: &mut Wavefront, instruction: &Instruction) -> Result<(), Fault> {
    let instruction = &instruction.clone().on(wave.generation);
    wave.admit(instruction)?;
    match instruction.opcode.format() {
        _ if matches!(instruction.opcode, Opcode::ds_swizzle_b32 | Opcode::ds_bpermute_b32) => {
            wave.permute(instruction)
        }
        Format::Sopp if instruction.opcode != Opcode::s_sendmsg => wave.control(instruction),
        format if format.is_scalar_alu() => wave.scalar_alu(instruction),
        format if format.is_vector_alu() => wave.vector_alu(instruction),
        _ => Ok(()),
    }
}
