//! One instruction of a listing, explained to those who read it.

use std::fmt;

use super::layout::Field;
use super::{Instruction, NESTING_COUNTER, Opcode, Operand, REGISTER_HALVES, UNIFORM_HALVES, decode};

/// One 16-bit half of a register or of a uniform. It displays as a listing names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u16);

impl Register {
    /// Every [index](Self::index) is less than this.
    pub const COUNT: usize = REGISTER_HALVES + UNIFORM_HALVES;

    /// A number for dense tables.
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Whether each thread has a value of its own in it. If not, it is a uniform.
    pub fn is_vector(self) -> bool {
        self.index() < REGISTER_HALVES
    }

    pub(crate) fn all_of(operand: Operand) -> impl Iterator<Item = Self> {
        let (halves, first) = match operand {
            Operand::Register(span) => (span.range(), 0),
            Operand::Uniform(span) => (span.range(), REGISTER_HALVES),
            Operand::Absent | Operand::Immediate(_) => (0..0, 0),
        };
        halves.map(move |half| Self((first + half) as u16))
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (file, half) = if self.is_vector() { ('r', self.index()) } else { ('u', self.index() - REGISTER_HALVES) };
        write!(out, "{file}{}{}", half / 2, ["l", "h"][half % 2])
    }
}

/// What an instruction is and does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// As our own listings have it.
    pub text: String,
    pub description: String,
    /// Also the nesting counter, if the instruction moves it.
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
    /// For a jump, how many bytes from its own start its target lies.
    pub jump: Option<i64>,
    /// Whether the next instruction may run after it.
    pub falls_through: bool,
    /// In bytes.
    pub length: usize,
}

/// Explains the instruction at the start of `bytes`. `None` if it is not known.
pub fn explain(bytes: &[u8]) -> Option<Explanation> {
    let (instruction, length) = decode(bytes)?;
    let Instruction { operation, result, sources, .. } = &instruction;
    let opcode = operation.opcode;
    let moves_counter = opcode.layout().fields.iter().any(|field| matches!(field, Field::NestingCounter));
    let counter = moves_counter.then_some(Operand::Register(NESTING_COUNTER));
    let mut reads: Vec<_> = sources.iter().copied().chain(counter).flat_map(Register::all_of).collect();
    reads.sort_unstable();
    reads.dedup();
    let jump = match (opcode, sources.first()) {
        (Opcode::JumpIfAny | Opcode::JumpIfNone, Some(&Operand::Immediate(bits))) => Some(bits.cast_signed().into()),
        _ => None,
    };
    Some(Explanation {
        text: instruction.to_string(),
        description: opcode.description().into(),
        reads,
        writes: Register::all_of(counter.unwrap_or(*result)).collect(),
        jump,
        falls_through: opcode != Opcode::Stop,
        length,
    })
}
