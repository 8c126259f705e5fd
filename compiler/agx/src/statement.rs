//! Code on real registers, between allocation and encoding.

use std::fmt;

use nir_backend::Line;

use crate::isa::{Instruction, Opcode};

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Instruction(Instruction),
    Jump(Opcode, Label),
    Label(Label),
}

/// Labels count up from 0 within a program.
pub(crate) type Label = usize;

#[derive(Default)]
pub(crate) struct Labels(Label);

impl Labels {
    pub(crate) fn make(&mut self) -> Label {
        self.0 += 1;
        self.0 - 1
    }
}

/// What a listing says beside an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub line: Line,
    pub live_halves: u32,
}

impl Statement {
    pub(crate) fn new(instruction: Instruction, origin: Origin) -> Self {
        Statement { kind: StatementKind::Instruction(instruction), origin }
    }

    pub(crate) fn opcode(&self) -> Option<Opcode> {
        match &self.kind {
            StatementKind::Instruction(instruction) if instruction.is_gap() => None,
            StatementKind::Instruction(instruction) => Some(instruction.operation.opcode),
            StatementKind::Jump(opcode, _) => Some(*opcode),
            StatementKind::Label(_) => None,
        }
    }

    pub(crate) fn instruction(&self) -> Option<&Instruction> {
        if let StatementKind::Instruction(instruction) = &self.kind { Some(instruction) } else { None }
    }
}

/// Statements as text, with `prefix` before the number of each label.
pub(crate) struct Text<'a> {
    pub statements: &'a [Statement],
    pub prefix: &'a str,
}

impl Text<'_> {
    pub(crate) fn of(&self, statement: &Statement) -> String {
        match &statement.kind {
            StatementKind::Instruction(instruction) if instruction.is_gap() => instruction.gap_text(),
            StatementKind::Instruction(instruction) => instruction.to_string(),
            StatementKind::Jump(opcode, label) => format!("{} {}_{label}", opcode.name(), self.prefix),
            StatementKind::Label(label) => format!("{}_{label}:", self.prefix),
        }
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.statements.iter().try_for_each(|statement| {
            let indent = if matches!(statement.kind, StatementKind::Label(_)) { "" } else { "    " };
            writeln!(out, "{indent}{}", self.of(statement))
        })
    }
}
