//! One instruction of a listing, explained to those who read it.

use super::{Generation, Operand, Undecoded, Wave, decode};

/// One 32-bit register, or SCC. It displays as an assembler names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u16);

impl Register {
    /// Every [index](Self::index) is less than this.
    pub const COUNT: usize = 512;

    /// A number for dense tables.
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Whether each lane has a value of its own in it.
    pub fn is_vector(self) -> bool {
        self.operand().is_vector()
    }

    /// Whether it is a numbered register, and so counts towards a program's needs.
    pub fn is_general(self) -> bool {
        self.is_vector() || self.0 < super::VCC.into()
    }

    fn operand(self) -> Operand {
        Operand::with_code(self.0).unwrap_or_default()
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.0 == super::SCC.into() { f.write_str("scc") } else { self.operand().fmt(f) }
    }
}

/// What an instruction is and does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// As LLVM's assembler spells it.
    pub text: String,
    /// One sentence.
    pub description: String,
    /// Also those that the text does not name, such as `exec`.
    pub reads: Vec<Register>,
    /// Also those that the text does not name, such as `scc`.
    pub writes: Vec<Register>,
    /// Those of `writes` that keep a part of their old value, such as their other half.
    pub merges: Vec<Register>,
    /// For a branch, how many bytes from its own start its target lies.
    pub jump: Option<i64>,
    /// Whether the next instruction may run after it.
    pub falls_through: bool,
    pub is_export: bool,
    /// In bytes.
    pub length: usize,
}

/// Explains the instruction at the start of `bytes`, in a wave of 32 or 64 lanes.
pub fn explain(bytes: &[u8], generation: Generation, wave_size: u32) -> Result<Explanation, Undecoded> {
    let wave = if wave_size == 32 { Wave::W32 } else { Wave::W64 };
    let (instruction, length) = decode(bytes, generation, wave)?;
    let merged = if instruction.merges() { &instruction.results[..1] } else { &[] };
    Ok(Explanation {
        text: instruction.to_string(),
        description: instruction.description(),
        reads: registers(&instruction.reads(wave)),
        writes: registers(&instruction.writes()),
        merges: registers(merged),
        jump: instruction.branch_target(0),
        falls_through: instruction.falls_through(),
        is_export: instruction.opcode.format() == super::Format::Exp,
        length,
    })
}

fn registers(operands: &[Operand]) -> Vec<Register> {
    let mut registers = Vec::new();
    for register in operands.iter().flat_map(|operand| operand.registers()).map(Register) {
        if !registers.contains(&register) {
            registers.push(register);
        }
    }
    registers
}
