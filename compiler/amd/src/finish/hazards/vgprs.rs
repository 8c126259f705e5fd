//! The hazards on VGPRs after RDNA2. Ages count vector ALU instructions.

use super::ages::Ages;
use crate::isa::{
    Access, Counter, Field, Finished, Format, Generation, Instruction, Registers, Trait, Wait, Wave, depctr,
};

/// The most that an attribute load can let be in flight, which is all that can be.
const PIPELINE: usize = 15;
/// A transcendental's result is ready after so many instructions, or after two more transcendentals.
const TRANSCENDENTAL_LATENCY: usize = 6;
/// Two results cannot both be forwarded across a write of exec if the newer is younger than the first of these, and
/// the other is older than it by no more than the second.
const FORWARDED_AGE: usize = 5;
const FORWARDED_SPREAD: usize = 3;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Vgprs {
    used: Ages<PIPELINE>,
    written: Ages<{ FORWARDED_AGE + FORWARDED_SPREAD }>,
    transcendental_results: Ages<TRANSCENDENTAL_LATENCY>,
    /// The same, but aged by transcendentals alone.
    last_transcendental_results: Ages<2>,
    /// A bit for each age: that instruction or a younger one is a transcendental.
    transcendentals: u16,
    /// A bit for each age: the scalar ALU wrote exec right after that instruction.
    exec_writes: u8,
    /// By [`Counter`]: what memory instructions may still be reading or writing.
    used_by_memory: [Registers; Counter::ALL.len()],
}

impl Vgprs {
    pub(super) fn anything() -> Self {
        Self {
            used: Ages::anything(),
            written: Ages::anything(),
            transcendental_results: Ages::anything(),
            last_transcendental_results: Ages::anything(),
            transcendentals: u16::MAX,
            exec_writes: u8::MAX,
            used_by_memory: [!Registers::NONE; Counter::ALL.len()],
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.used.merge_youngest(&other.used);
        self.written.merge(&other.written);
        self.transcendental_results.merge_youngest(&other.transcendental_results);
        self.last_transcendental_results.merge_youngest(&other.last_transcendental_results);
        self.transcendentals |= other.transcendentals;
        self.exec_writes |= other.exec_writes;
        self.used_by_memory.iter_mut().zip(other.used_by_memory).for_each(|(own, other)| *own |= other);
    }

    pub(super) fn finish(&mut self, finished: &Finished, instruction: &Instruction) {
        if finished.vector_results {
            *self = Self { used_by_memory: self.used_by_memory, ..Self::default() };
        }
        if finished.memory_sources {
            self.used_by_memory = Default::default();
        }
        for (counter, _) in Wait::of(instruction).limits().filter(|&(_, limit)| limit == 0) {
            self.used_by_memory[counter as usize] = Registers::NONE;
        }
    }

    /// Sets the fields by which an attribute load waits for those who still use its register.
    pub(super) fn delay_attribute_load(&self, load: &mut Instruction) {
        let register = Registers::of(&load.results);
        load.modifiers[Field::WaitResults] = match self.used.of(register).next() {
            None => PIPELINE as u8,
            // Transcendentals finish out of turn, so that a count says nothing.
            Some(age) if self.transcendentals >> age & 1 != 0 => 0,
            Some(age) => age as u8,
        };
        let may_go_ahead = load.generation == Generation::Rdna4 && !self.is_used_by_memory(register);
        load.modifiers[Field::WaitSources] = may_go_ahead.into();
    }

    fn is_used_by_memory(&self, registers: Registers) -> bool {
        self.used_by_memory.iter().any(|used| used.meets(registers))
    }

    /// The [`depctr`] fields that an instruction must wait for.
    pub(super) fn needs(&self, &Access { instruction, reads, writes }: &Access, wave: Wave) -> i32 {
        let (format, reads) = (instruction.opcode.format(), reads & Registers::VECTORS);
        if format == Format::Ldsdir && self.is_used_by_memory(writes) {
            return depctr::VM_VSRC;
        }
        if !format.is_vector_alu() || instruction.generation != Generation::Rdna3 {
            return 0;
        }
        let is_unready = reads.meets(self.transcendental_results.all() & self.last_transcendental_results.all());
        if is_unready || wave == Wave::W64 && self.is_forwarded_across_exec_write(reads) { depctr::VA_VDST } else { 0 }
    }

    fn is_forwarded_across_exec_write(&self, reads: Registers) -> bool {
        let is_split = |newer: usize, older: usize| {
            (newer + 1..=newer + FORWARDED_SPREAD).contains(&older)
                && (newer + 1..=older).any(|age| self.exec_writes >> age & 1 != 0)
        };
        let mut fresh = self.written.of(reads).take_while(|&age| age < FORWARDED_AGE);
        self.exec_writes != 0 && fresh.any(|newer| self.written.of(reads).any(|older| is_split(newer, older)))
    }

    pub(super) fn issue(&mut self, &Access { instruction, reads, writes }: &Access) {
        let (opcode, format) = (instruction.opcode, instruction.opcode.format());
        let (used, written) = ((reads | writes) & Registers::VECTORS, writes & Registers::VECTORS);
        if format.is_vector_memory() || format == Format::Ds {
            self.used_by_memory[instruction.counter() as usize] |= used;
        }
        self.exec_writes |= u8::from(instruction.is_scalar_write_of_exec());
        if !format.is_vector_alu() {
            return;
        }
        let is_transcendental = opcode.has(Trait::Transcendental);
        self.used.push(used);
        self.transcendentals = if is_transcendental { u16::MAX } else { self.transcendentals << 1 };
        self.exec_writes <<= 1;
        if instruction.generation == Generation::Rdna3 {
            self.written.forget(written);
            self.written.push(written);
            self.transcendental_results.push(if is_transcendental { written } else { Registers::NONE });
            if is_transcendental {
                self.last_transcendental_results.push(written);
            }
        }
    }
}
