//! Machine programs as text, for `--emit ir` and for tests.

use std::fmt::{self, Display};

use crate::{
    Action, Allocation, Constraint, Definition, Flow, Instruction, Kind, Modifiers, Operand, Operation, Program,
    Registers, Source,
};

impl<O: Operation> Display for Program<O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &id in &self.layout {
            write!(f, "{id}:")?;
            for (flow, name) in [(Flow::Thread, "thread"), (Flow::Wave, "wave")] {
                let successors = self.blocks[id].successors(flow);
                if !successors.is_empty() {
                    write!(f, "  {name} -> {}", list(successors))?;
                }
            }
            writeln!(f)?;
            self.blocks[id].instructions.iter().try_for_each(|instruction| self.write_instruction(f, instruction))?;
        }
        Ok(())
    }
}

impl<O: Operation> Program<O> {
    fn write_instruction(&self, f: &mut fmt::Formatter, instruction: &Instruction<O>) -> fmt::Result {
        let results = list(instruction.results.iter().map(|result| self.definition(result)));
        let operands = instruction.operands.iter().map(|source| operand(source, |value| value.to_string()));
        match &instruction.kind {
            Kind::Target(operation) => write_line(f, &results, operation, &list(operands)),
            Kind::Copy => write_line(f, &results, "copy", &list(operands)),
            Kind::Phi(blocks) => {
                let incoming = blocks.iter().zip(operands).map(|(block, operand)| format!("{block}: {operand}"));
                write_line(f, &results, "phi", &list(incoming))
            }
        }
    }

    fn definition(&self, &Definition { value, constraint }: &Definition) -> String {
        let constraint = match constraint {
            Constraint::Any => String::new(),
            Constraint::Fixed(register) => format!("@{register}"),
            Constraint::Tied(operand) => format!("(tied {operand})"),

            Constraint::Prefer(register) => format!("@{register}?"),
            Constraint::PreferOperand(operand) => format!("(tied {operand}?)"),
        };
        format!("{value}:{}{}{constraint}", self.class_of(value).prefix, self.values[value].size)
    }
}

impl<O: Operation> Display for Allocation<O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (id, instructions) in &self.blocks {
            writeln!(f, "{id}:")?;
            for instruction in instructions {
                let results = list(instruction.results.iter().map(|&result| self.name(result)));
                let sources = instruction.operands.iter().map(|&source| Operand { fixed: None, ..source });
                let operands = list(sources.map(|source| operand(&source, |registers| self.name(registers))));
                match &instruction.action {
                    Action::Target(operation) => write_line(f, &results, operation, &operands),
                    Action::Move => write_line(f, &results, "move", &operands),
                    Action::Swap => write_line(f, "", "swap", &results),
                }?;
            }
        }
        Ok(())
    }
}

impl<O> Allocation<O> {
    pub(crate) fn name(&self, registers: Registers) -> String {
        let prefix = self.classes[registers.class.index()].prefix;
        match registers.size {
            1 => format!("{prefix}{}", registers.first),
            _ => format!("{prefix}[{}:{}]", registers.first, registers.range().end - 1),
        }
    }
}

impl Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let suffixes = [(self.absolute, ".abs"), (self.negate, ".neg"), (self.sign_extend, ".sx")];
        suffixes.iter().filter(|(applies, _)| *applies).try_for_each(|(_, suffix)| f.write_str(suffix))
    }
}

fn write_line(f: &mut fmt::Formatter, results: &str, name: impl Display, operands: &str) -> fmt::Result {
    let equals = if results.is_empty() { "" } else { " = " };
    writeln!(f, "{}", format!("    {results}{equals}{name} {operands}").trim_end())
}

fn operand<R: Copy>(operand: &Operand<R>, name: impl Fn(R) -> String) -> String {
    let mut text = match operand.source {
        Source::Register(register) => name(register),
        Source::Constant { bits, .. } => format!("{bits:#x}"),
        Source::Special { first, .. } => format!("special{first}"),
        Source::Undefined { .. } => "undefined".into(),
    };
    text += &operand.modifiers.to_string();
    text.extend(operand.fixed.map(|register| format!("@{register}")));
    text
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
