//! Encodes statements, and points the jumps at their labels.

use nir_backend::Error;

use crate::isa::{self, Instruction, Operand};
use crate::statement::{Statement, StatementKind};

pub(crate) fn assemble(statements: &[Statement]) -> Result<Vec<u8>, Error> {
    let (mut code, mut labels, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
    let encode = |instruction: &Instruction, statement: &Statement, code: &mut Vec<u8>| {
        let misfit = || Error::new(statement.origin.line, format!("an operand of `{instruction}` is out of range"));
        isa::encode(instruction, code).ok_or_else(misfit)
    };
    let jump =
        |opcode, distance: usize| Instruction::new(opcode, Operand::Absent, &[Operand::Immediate(distance as u32)]);
    for statement in statements {
        match statement.kind {
            StatementKind::Instruction(ref instruction) if instruction.is_gap() => {}
            StatementKind::Instruction(ref instruction) => encode(instruction, statement, &mut code)?,
            StatementKind::Label(label) => {
                labels.resize(labels.len().max(label + 1), 0);
                labels[label] = code.len();
            }
            StatementKind::Jump(opcode, label) => {
                jumps.push((code.len(), opcode, label, statement));
                encode(&jump(opcode, 0), statement, &mut code)?;
            }
        }
    }
    for (offset, opcode, label, statement) in jumps {
        let mut bytes = Vec::new();
        encode(&jump(opcode, labels[label].wrapping_sub(offset)), statement, &mut bytes)?;
        code[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(code)
}
