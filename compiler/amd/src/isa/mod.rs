//! The RDNA2 instruction set: opcodes, instructions on real registers, and their text and bytes.

mod decode;
mod encode;
mod hazard;
mod instruction;
mod layout;
mod modifiers;
mod opcode;
mod operand;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod wait;

pub(crate) use decode::decode;
pub(crate) use instruction::{Instruction, Wave};
pub(crate) use modifiers::{Field, Form, Modifiers, Part, dpp};
pub(crate) use opcode::{Atomic, EQ, Format, GT, LT, NAN, Role, Type};
pub(crate) use operand::{EXEC, M0, NULL, Operand, SCC, VCC};
pub(crate) use table::Opcode;
pub(crate) use wait::{Counter, Wait};
