//! The instruction set of RDNA2, RDNA3 and RDNA4: opcodes, instructions on real registers, and their text and bytes.
//!
//! Opcodes, formats and register numbers are the same on every generation. Only bytes and text differ.

mod access;
mod decode;
mod describe;
mod dual;
mod encode;
mod explain;
pub(crate) mod export;
mod finished;
mod frame;
mod generation;
mod hazard;
mod image;
mod instruction;
mod layout;
mod modifiers;
mod opcode;
mod operand;
mod phrases;
mod queue;
mod registers;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod timing;
mod typed_format;
mod types;
mod wait;

pub use decode::Undecoded;
pub(crate) use decode::decode;
pub use explain::{Explanation, Register, explain};
pub(crate) use finished::{Finished, depctr};
pub use generation::Generation;
pub(crate) use hazard::DEALLOCATE_VGPRS;
pub(crate) use image::DIMENSIONS;
pub(crate) use instruction::{Instruction, Wave};
pub(crate) use modifiers::{Field, Form, Modifiers, Part, dpp};
pub(crate) use opcode::{Atomic, EQ, GT, LT, NAN, Role, Trait};
pub(crate) use operand::{EXEC, EXITING_WAVE, M0, NULL, Operand, SCC, TRAP_REGISTERS, TTMP, VCC};
pub(crate) use queue::Queue;
pub(crate) use registers::{Access, Registers};
pub(crate) use table::Opcode;
pub(crate) use typed_format::TypedFormat;
pub(crate) use types::{Format, Type};
pub(crate) use wait::{Counter, Wait};
