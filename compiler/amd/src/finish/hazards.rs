//! Puts an `s_nop` between two instructions that must not be neighbours. `isa/hazard.rs` says which.
//!
//! Only falling through makes neighbours, since a branch is itself an instruction between the two.

use super::{Code, Item};
use crate::isa::{Instruction, Opcode};

pub(super) fn separate(code: &mut Code) {
    let mut follows_write_of_exec = false;
    for item in std::mem::take(&mut code.0) {
        if let Item::Step(step) = &item {
            if follows_write_of_exec && step.instruction.may_hang_after_write_of_exec() {
                code.0.push(Item::Step(step.with(Instruction::new(Opcode::s_nop, &[], &[]))));
            }
            follows_write_of_exec = step.instruction.is_scalar_write_of_exec();
        }
        code.0.push(item);
    }
}
