//! The hazard on SGPRs after RDNA2: one that is rewritten after the vector ALU has read it may be read stale.
//!
//! On RDNA3 that takes a lane mask of wave64, and only a wait helps. On RDNA4 it is any SGPR, and time helps too.

use super::ages::Ages;
use crate::isa::{Access, EXEC, Finished, Generation, M0, Registers, Type, Wave, depctr};

/// So many scalar instructions later, RDNA4's vector ALU sees a scalar result. The scalar ALU takes one less.
const SCALAR_LATENCY: usize = 11;
const ORDINARY: Registers = Registers::scalars(0, M0);

#[derive(Clone, Default, PartialEq)]
pub(super) struct Sgprs {
    watched: Registers,
    /// The writes to those by the scalar ALU, aged by its instructions, and by the vector ALU.
    scalar_rewrites: Ages<SCALAR_LATENCY>,
    vector_rewrites: Registers,
}

impl Sgprs {
    pub(super) fn anything() -> Self {
        Self { watched: ORDINARY, scalar_rewrites: Ages::anything(), vector_rewrites: ORDINARY }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.watched |= other.watched;
        self.scalar_rewrites.merge_youngest(&other.scalar_rewrites);
        self.vector_rewrites |= other.vector_rewrites;
    }

    pub(super) fn finish(&mut self, finished: &Finished, generation: Generation) {
        if finished.scalar_results {
            self.scalar_rewrites.clear();
        }
        let drains_masks = finished.vector_results && generation == Generation::Rdna3;
        self.vector_rewrites = if drains_masks { Registers::NONE } else { self.vector_rewrites & !finished.masks };
    }

    /// The [`depctr`] fields that an instruction must wait for.
    pub(super) fn needs(&self, access: &Access) -> i32 {
        let (format, reads) = (access.instruction.opcode.format(), access.reads & ORDINARY);
        if !format.is_scalar_alu() && !format.is_vector_alu() {
            return 0;
        }
        let latency = SCALAR_LATENCY - usize::from(format.is_scalar_alu());
        let stale = [
            (depctr::SA_SDST, self.scalar_rewrites.of(reads).any(|age| age < latency)),
            (depctr::VA_VCC, self.vector_rewrites.meets(reads & Registers::VCC)),
            (depctr::VA_SDST, self.vector_rewrites.meets(reads & !Registers::VCC)),
        ];
        stale.iter().filter(|(_, is_stale)| *is_stale).map(|(field, _)| field).sum()
    }

    pub(super) fn issue(&mut self, &Access { instruction, reads, writes }: &Access, wave: Wave) {
        let (opcode, format) = (instruction.opcode, instruction.opcode.format());
        match instruction.generation {
            Generation::Rdna4 if format.is_scalar_alu() => self.scalar_rewrites.push(writes & self.watched),
            Generation::Rdna4 if format.is_vector_alu() => {
                self.watched |= (reads & ORDINARY).in_pairs();
                self.vector_rewrites |= writes & self.watched;
            }
            _ if format.is_scalar_alu() => {
                let ageless = self.scalar_rewrites.all() | writes & self.watched;
                self.scalar_rewrites.clear();
                self.scalar_rewrites.push(ageless);
            }
            _ if format.is_vector_alu() && wave == Wave::W64 => {
                // Only the last instruction that read any SGPR counts.
                if reads.meets(Registers::scalars(0, EXEC)) {
                    self.watched = Registers::NONE;
                }
                self.vector_rewrites |= writes & self.watched;
                if opcode.sources().last() == Some(&Type::Mask) {
                    self.watched |= Registers::of(&instruction.sources[2..]) & ORDINARY;
                }
            }
            _ => {}
        }
    }
}
