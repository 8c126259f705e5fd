//! The state of one wave, and checked access to its registers.

#[cfg(test)]
pub(super) mod tests;

use super::Fault;
use super::float::Mode;
use super::hazards::Hazards;
use super::waits::InFlight;
use crate::isa::Access;
use crate::isa::{EXEC, Generation, Instruction, NULL, Opcode, Operand, SCC, Type, VCC, Wave};

const JUNK: u32 = 0xdead_beef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Running,
    AtBarrier,
    Ended,
}

pub(super) struct Wavefront {
    pub generation: Generation,
    pub size: Wave,
    pub status: Status,
    pub pc: u64,
    pub scc: bool,
    pub mode: Mode,
    pub scalars: [u32; 128],
    pub vectors: Vec<[u32; 64]>,
    /// Each lane's private memory, grown as it is touched.
    pub scratch: Vec<Vec<u8>>,
    /// Whether each half of the scratch base has been set.
    pub scratch_base_set: [bool; 2],
    /// From this one on, both halves of the wave use the same 32 lanes of a VGPR.
    first_shared: usize,
    in_flight: InFlight,
    hazards: Hazards,
}

pub(super) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl Wavefront {
    pub(super) fn new(generation: Generation, size: Wave) -> Self {
        Self {
            generation,
            size,
            status: Status::Running,
            pc: 0,
            scc: false,
            mode: Mode::default(),
            scalars: [JUNK; 128],
            vectors: vec![[JUNK; 64]; 256],
            scratch: vec![Vec::new(); 64],
            scratch_base_set: [false; 2],
            first_shared: usize::MAX,
            in_flight: InFlight::default(),
            hazards: Hazards::default(),
        }
    }

    pub(super) fn share_vectors_from(&mut self, first: u8) {
        self.first_shared = first.into();
    }

    pub(super) fn mask(&self, first: u8) -> u64 {
        self.read(Operand::Scalar(first, self.size.mask_size()), Type::Mask, 0)
    }

    pub(super) fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// One 32-bit register of an operand.
    pub(super) fn word(&self, operand: Operand, index: u8, lane: usize) -> u32 {
        match operand {
            Operand::Scalar(NULL, _) | Operand::Off => 0,
            Operand::Scalar(SCC, _) => self.scc.into(),
            Operand::Scalar(status @ 128.., _) => (self.mask(if status == 251 { VCC } else { EXEC }) == 0).into(),
            Operand::Scalar(first, _) => self.scalars[usize::from(first + index)],
            Operand::Vector(first, _) => self.vectors[usize::from(first + index)][lane],
            constant => constant.constant_value(Type::U32).unwrap_or(0) as u32,
        }
    }

    pub(super) fn set_word(&mut self, operand: Operand, index: u8, lane: usize, word: u32) {
        match operand {
            Operand::Scalar(first @ ..128, _) if first != NULL => self.scalars[usize::from(first + index)] = word,
            Operand::Vector(first, _) => {
                let register = usize::from(first + index);
                self.vectors[register][lane] = word;
                if register >= self.first_shared {
                    self.vectors[register][lane ^ 32] = word;
                }
            }
            _ => {}
        }
    }

    /// An operand of at most 64 bits.
    pub(super) fn read(&self, operand: Operand, read_as: Type, lane: usize) -> u64 {
        match operand {
            Operand::Inline(_) | Operand::Literal(_) => operand.constant_value(read_as).unwrap_or(0),
            Operand::Scalar(_, 2..) | Operand::Vector(_, 2..) => {
                u64::from(self.word(operand, 1, lane)) << 32 | u64::from(self.word(operand, 0, lane))
            }
            _ => self.word(operand, 0, lane).into(),
        }
    }

    pub(super) fn write(&mut self, operand: Operand, lane: usize, value: u64) {
        self.set_word(operand, 0, lane, value as u32);
        if matches!(operand, Operand::Scalar(_, 2..) | Operand::Vector(_, 2..)) {
            self.set_word(operand, 1, lane, (value >> 32) as u32);
        }
    }

    pub(super) fn set_scalars(&mut self, first: u8, count: u8, value: u64) {
        self.write(Operand::Scalar(first, count), 0, value);
    }

    /// Checks the waits and the hazards of the instruction that is about to run, and counts what it puts in flight.
    pub(super) fn admit(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let access = Access::of(instruction);
        let is_shared =
            |it: &Operand| matches!(*it, Operand::Vector(first, _) if usize::from(first) >= self.first_shared);
        let lanes = match instruction.opcode {
            Opcode::v_readlane_b32 | Opcode::v_writelane_b32 => 1 << self.chosen_lane(instruction),
            _ if instruction.sources.iter().any(is_shared) => self.exec() | self.exec().rotate_left(32),
            _ => self.exec(),
        };
        self.in_flight.admit(&access, lanes)?;
        self.hazards.admit(&access, self.size)
    }

    /// The lane of `v_readlane_b32` or `v_writelane_b32`.
    pub(super) fn chosen_lane(&self, instruction: &Instruction) -> usize {
        (self.word(instruction.source(1), 0, 0) % self.size.lanes()) as usize
    }
}
