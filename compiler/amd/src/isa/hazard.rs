//! The hazards between two neighbouring instructions.
//!
//! On RDNA2 a wave may hang if the scalar ALU turns lanes on just before an image instruction whose scattered addresses
//! make it four words long or more. Any instruction between the two prevents that.

use super::{EXEC, Format, Instruction, Operand, Role};

/// After RDNA2, the message that frees a wave's VGPRs before its stores are done. An `s_nop` must come right before it.
pub(crate) const DEALLOCATE_VGPRS: i32 = 3;
/// The first address is in the instruction's own two words, and a third word holds four more.
const ADDRESSES_IN_THREE_WORDS: usize = 5;

impl Instruction {
    pub(crate) fn is_scalar_write_of_exec(&self) -> bool {
        let names_exec = matches!(self.results[0], Operand::Scalar(first, _) if first & !1 == EXEC);
        self.opcode.format().is_scalar_alu() && (names_exec || self.opcode.role() == Role::SetsExec)
    }

    pub(crate) fn may_hang_after_write_of_exec(&self) -> bool {
        self.opcode.format() == Format::Mimg && self.sources.len() > Self::IMAGE_ADDRESS + ADDRESSES_IN_THREE_WORDS
    }
}
