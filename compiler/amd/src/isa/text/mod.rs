//! Instructions as LLVM's assembler spells them.

mod memory;
mod scalar;
mod vector;

use std::borrow::Cow;
use std::fmt::{Display, Formatter, Result};

use super::{Field, Form, Format, Instruction, Operand};

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.name())?;
        f.write_str(self.form_suffix())?;
        match self.opcode.format() {
            format if format.is_vector_alu() => self.vector_alu(f),
            Format::Sopk | Format::Sopp => self.scalar_immediate(f),
            Format::Sop1 if self.is_returning_message() => self.scalar_immediate(f),
            Format::Smem => self.scalar_load(f),
            Format::Vintrp | Format::Ldsdir => self.interpolation(f),
            Format::Ds => self.data_share(f),
            Format::Mimg => self.image(f),
            format if format.is_vector_memory() => self.vector_memory(f),
            Format::Exp => self.export(f),
            _ => list(f, self.operands()),
        }
    }
}

fn list(f: &mut Formatter, items: impl IntoIterator<Item = impl Display>) -> Result {
    items
        .into_iter()
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { " " } else { ", " }))
}

impl Instruction {
    /// The first word of the text, without the suffix of its form.
    pub(super) fn name(&self) -> Cow<'static, str> {
        let spelling = self.opcode.spelling(self.generation);
        match self.modifiers.form {
            Form::DualX | Form::DualY => spelling.replacen("v_", "v_dual_", 1).into(),
            _ if self.modifiers.has(Field::WritesExec) => spelling.replacen("v_cmp", "v_cmpx", 1).into(),
            _ => spelling.into(),
        }
    }

    fn operands(&self) -> impl Iterator<Item = Operand> {
        self.results.iter().chain(&self.sources).copied().filter(|&operand| operand != Operand::Off)
    }

    fn flags(&self, f: &mut Formatter, flags: &[(Field, &str)]) -> Result {
        flags.iter().filter(|(field, _)| self.modifiers.has(*field)).try_for_each(|(_, name)| write!(f, " {name}"))
    }
}
