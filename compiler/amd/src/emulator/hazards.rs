//! The dependencies that the hardware does not resolve by itself, and that a compiler has to space out.
//!
//! | generation | what goes wrong |
//! |---|---|
//! | RDNA2 | an image instruction of four words right after a scalar write of exec; `s_denorm_mode` after a float atomic |
//! | RDNA3, RDNA4 | `v_permlane*` after `v_cmpx*`; an attribute load into a register in use; freeing VGPRs without `s_nop` |
//! | RDNA3 | an early use of a transcendental; in wave64, partial forwarding, and a rewritten lane mask |
//! | RDNA4 | an early use of an SGPR that was rewritten after the vector ALU had read it |

use std::collections::VecDeque;

use crate::isa::Opcode::*;
use crate::isa::{
    Access, Counter, DEALLOCATE_VGPRS, EXEC, Field, Finished, Format, Generation, Instruction, M0, Registers, Role,
    Trait, Type, Wait, Wave,
};

/// The most vector ALU instructions that can be in flight.
const PIPELINE: usize = 15;
/// So many scalar instructions later, RDNA4's scalar ALU sees a scalar result. The vector ALU takes one more.
const SCALAR_LATENCY: usize = 10;
const CYCLES_AFTER_FLOAT_ATOMIC: i32 = 3;

/// A vector ALU instruction that may still be in flight.
struct Recent {
    reads: Registers,
    writes: Registers,
    is_transcendental: bool,
    /// The scalar ALU wrote exec between this one and the next.
    precedes_exec_write: bool,
}

#[derive(Default)]
pub(super) struct Hazards {
    follows_exec_write: bool,
    follows_nop: bool,
    /// The last vector ALU instruction was a comparison that wrote exec.
    follows_cmpx: bool,
    /// The cycles that `s_denorm_mode` has still to wait for a float atomic.
    float_atomic_cycles: i32,
    /// Newest first.
    recent: VecDeque<Recent>,
    /// By [`Counter`]: what memory instructions may still be reading or writing.
    used_by_memory: [Registers; Counter::ALL.len()],
    /// The SGPRs that the vector ALU has read in a way that lets it miss a later write.
    watched: Registers,
    /// Such writes by the scalar ALU, newest first, and by the vector ALU.
    scalar_rewrites: VecDeque<Registers>,
    vector_rewrites: Registers,
}

impl Hazards {
    pub(super) fn admit(&mut self, access: &Access, wave: Wave) -> Result<(), String> {
        let instruction = access.instruction;
        if instruction.generation == Generation::Rdna2 {
            return self.admit_rdna2(instruction);
        }
        let (opcode, format) = (instruction.opcode, instruction.opcode.format());
        if opcode == s_sendmsg && instruction.modifiers.immediate == DEALLOCATE_VGPRS && !self.follows_nop {
            return Err("an `s_nop` must come right before it".into());
        }
        self.follows_nop = opcode == s_nop;
        self.finish(&Finished::before(access), instruction);
        match format {
            Format::Ldsdir => self.admit_attribute_load(access),
            _ if format.is_vector_alu() => self.admit_vector_alu(access, wave),
            _ if format.is_scalar_alu() => self.admit_scalar_alu(access),
            _ if format.is_vector_memory() || format == Format::Ds => {
                self.used_by_memory[instruction.counter() as usize] |= access.reads | access.writes;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn admit_rdna2(&mut self, instruction: &Instruction) -> Result<(), String> {
        let opcode = instruction.opcode;
        if self.follows_exec_write && instruction.may_hang_after_write_of_exec() {
            return Err("with so many scattered addresses, it may hang right after a write of exec".into());
        }
        if opcode == s_denorm_mode && self.float_atomic_cycles > 0 {
            return Err("it may change how the float atomic just before it treats denormals".into());
        }
        self.follows_exec_write = instruction.is_scalar_write_of_exec();
        let is_float = || opcode.results().iter().any(|result| result.is_float());
        self.float_atomic_cycles = match opcode.role() {
            Role::Atomic(_) if opcode.format().is_vector_memory() && is_float() => CYCLES_AFTER_FLOAT_ATOMIC,
            _ if self.float_atomic_cycles <= 0 || opcode.format().is_vector_alu() => 0,
            _ if opcode == s_waitcnt || Wait::of(instruction) != Wait::NONE => 0,
            _ => self.float_atomic_cycles - 1 - if opcode == s_nop { instruction.modifiers.immediate } else { 0 },
        };
        Ok(())
    }

    fn finish(&mut self, finished: &Finished, instruction: &Instruction) {
        if finished.vector_results {
            self.recent.clear();
        }
        if finished.scalar_results {
            self.scalar_rewrites.clear();
        }
        let drains_masks = finished.vector_results && instruction.generation == Generation::Rdna3;
        self.vector_rewrites = if drains_masks { Registers::NONE } else { self.vector_rewrites & !finished.masks };
        for (used, limit) in self.used_by_memory.iter_mut().zip(Wait::of(instruction).0) {
            if finished.memory_sources || limit == 0 {
                *used = Registers::NONE;
            }
        }
    }

    fn admit_attribute_load(&mut self, access: &Access) -> Result<(), String> {
        let register = access.instruction.results[0];
        if self.used_by_memory.iter().any(|used| used.meets(access.writes)) {
            return Err(format!("a memory instruction may still be using {register}, which takes a wait on vm_vsrc"));
        }
        let in_flight = access.instruction.modifiers[Field::WaitResults].into();
        // What this load waits for has finished for later ones too. Transcendentals finish out of order.
        for finished in self.recent.iter_mut().filter(|it| !it.is_transcendental).skip(in_flight) {
            (finished.reads, finished.writes) = (Registers::NONE, Registers::NONE);
        }
        let mut unfinished = self.recent.iter().take(in_flight);
        match unfinished.position(|it| (it.reads | it.writes).meets(access.writes)) {
            Some(later) => Err(format!("the vector ALU may still be using {register}, which takes va_vdst({later})")),
            None => Ok(()),
        }
    }

    fn admit_scalar_alu(&mut self, access: &Access) -> Result<(), String> {
        self.check_rewrites(access, SCALAR_LATENCY)?;
        let rewritten = access.writes & self.watched;
        match (access.instruction.generation, self.scalar_rewrites.front_mut()) {
            // On RDNA3, time does not help.
            (Generation::Rdna3, Some(all)) => *all |= rewritten,
            _ => self.scalar_rewrites.push_front(rewritten),
        }
        self.scalar_rewrites.truncate(SCALAR_LATENCY + 1);
        if let Some(last) = self.recent.front_mut() {
            last.precedes_exec_write |= access.writes.meets(Registers::EXEC);
        }
        Ok(())
    }

    fn check_rewrites(&self, access: &Access, latency: usize) -> Result<(), String> {
        let by_scalar = self.scalar_rewrites.iter().take(latency).fold(Registers::NONE, |all, &some| all | some);
        let on_vcc = access.reads.meets(self.vector_rewrites & Registers::VCC);
        let (stale, counter) = match access.reads & by_scalar {
            Registers::NONE => (access.reads & self.vector_rewrites, if on_vcc { "va_vcc" } else { "va_sdst" }),
            stale => (stale, "sa_sdst"),
        };
        let Some(register) = stale.first() else { return Ok(()) };
        Err(format!("{register} was rewritten after the vector ALU read it, which takes a wait on {counter}"))
    }

    fn admit_vector_alu(&mut self, access: &Access, wave: Wave) -> Result<(), String> {
        let Access { instruction, reads, writes } = *access;
        let opcode = instruction.opcode;
        if self.follows_cmpx && opcode.has(Trait::PermutesLanes) {
            return Err("another vector instruction must come between it and a comparison that writes exec".into());
        }
        self.follows_cmpx = opcode.format() == Format::Vopc && writes.meets(Registers::EXEC);
        self.check_rewrites(access, SCALAR_LATENCY + 1)?;
        if instruction.generation == Generation::Rdna4 {
            self.watched |= (reads & Registers::scalars(0, M0)).in_pairs();
            self.vector_rewrites |= writes & self.watched;
        } else {
            self.check_transcendentals(reads & Registers::VECTORS)?;
            if wave == Wave::W64 {
                self.check_forwarding(reads & Registers::VECTORS)?;
                self.watch_lane_mask(access);
            }
        }
        let is_transcendental = opcode.has(Trait::Transcendental);
        self.recent.truncate(PIPELINE - 1);
        self.recent.push_front(Recent { reads, writes, is_transcendental, precedes_exec_write: false });
        Ok(())
    }

    /// RDNA3 only misses a write to the lane mask of the last instruction that read any SGPR.
    fn watch_lane_mask(&mut self, access: &Access) {
        let instruction = access.instruction;
        if access.reads.meets(Registers::scalars(0, EXEC)) {
            self.watched = Registers::NONE;
        }
        self.vector_rewrites |= access.writes & self.watched;
        if instruction.opcode.sources().last() == Some(&Type::Mask) {
            self.watched |= Registers::of(&instruction.sources[2..]) & (Registers::NUMBERED | Registers::VCC);
        }
    }

    /// A transcendental's result is ready after six more vector instructions, or two more transcendentals.
    fn check_transcendentals(&self, reads: Registers) -> Result<(), String> {
        let mut unready = self.recent.iter().take(6).filter(|it| it.is_transcendental).take(2);
        let Some(register) = unready.find_map(|it| (it.writes & reads).first()) else { return Ok(()) };
        Err(format!("on gfx1100, the transcendental result in {register} is not ready, which takes va_vdst(0)"))
    }

    /// Two fresh results cannot both be forwarded if the scalar ALU wrote exec between them.
    fn check_forwarding(&self, mut reads: Registers) -> Result<(), String> {
        let mut newer = None;
        for (age, recent) in self.recent.iter().take(8).enumerate() {
            if let Some((_, is_split)) = &mut newer {
                *is_split |= recent.precedes_exec_write;
            }
            let Some(register) = (recent.writes & reads).first() else { continue };
            if newer.is_some_and(|(newer_age, is_split)| is_split && age - newer_age <= 3) {
                return Err(format!(
                    "exec changed between {register} and another fresh source, which takes va_vdst(0)"
                ));
            }
            reads = reads & !recent.writes;
            if age < 5 {
                newer = Some((age, false));
            }
        }
        Ok(())
    }
}
