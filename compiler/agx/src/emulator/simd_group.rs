//! The state of 32 threads that run together.

use super::fault::Fault;
use super::place::GARBAGE;
use crate::isa::{Instruction, LANES, Opcode, Operand, REGISTER_HALVES, SLOT_CAPACITY, Setting, Span};

pub(crate) struct SimdGroup {
    /// Of the next instruction.
    pub offset: usize,
    /// The lanes that have a thread.
    pub present: u32,
    /// The lanes that run.
    pub active: u32,
    /// The lanes that only run for the sake of derivatives. The hardware drops their stores, but not their atomics.
    pub helpers: u32,
    /// By lane.
    pub stacks: Vec<Vec<u8>>,
    /// That of lane 0, counted through all workgroups.
    pub first_thread: u64,
    registers: Vec<[u16; LANES]>,
    /// By register half: the scoreboard slot of the load that is on its way there.
    awaited: [Option<u8>; REGISTER_HALVES],
    in_flight: [u8; 2],
}

/// The lanes whose bits are set in `mask`.
pub(crate) fn lanes(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl SimdGroup {
    pub(super) fn new(first_thread: u64, threads: usize) -> Self {
        let present = u32::MAX >> LANES.saturating_sub(threads);
        let garbage = std::array::from_fn(|lane| if lane < threads { u16::from_le_bytes([GARBAGE; 2]) | 3 } else { 0 });
        SimdGroup {
            offset: 0,
            present,
            active: present,
            helpers: 0,
            stacks: vec![Vec::new(); LANES],
            first_thread,
            registers: vec![garbage; REGISTER_HALVES],
            awaited: [None; REGISTER_HALVES],
            in_flight: [0; 2],
        }
    }

    pub(crate) fn thread(&self, lane: usize) -> u64 {
        self.first_thread + lane as u64
    }

    pub(crate) fn read(&self, span: Span, lane: usize) -> u64 {
        span.range().take(4).rev().fold(0, |bits, half| bits << 16 | u64::from(self.registers[half][lane]))
    }

    pub(crate) fn write(&mut self, span: Span, lane: usize, bits: u64) {
        for (index, half) in span.range().take(4).enumerate() {
            self.registers[half][lane] = (bits >> (16 * index)) as u16;
        }
    }

    pub(super) fn write_elements(&mut self, instruction: &Instruction, lane: usize, elements: &[u64]) {
        let Operand::Register(result) = instruction.result else { return };
        for (position, &element) in (0..).zip(elements) {
            self.write(result.element(position, instruction.operation.element_halves()), lane, element);
        }
    }

    pub(crate) fn require_loaded(&self, span: Span) -> Result<(), Fault> {
        let awaited = span.range().find_map(|half| Some((half, self.awaited[half]?)));
        awaited.map_or(Ok(()), |(half, slot)| Err(Fault::NotWaitedFor { half, slot: slot.into() }))
    }

    pub(super) fn update_scoreboard(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        instruction.registers().try_for_each(|span| self.require_loaded(span))?;
        let (opcode, slot) = (instruction.operation.opcode, instruction.operation.get(Setting::Slot));
        let in_flight = &mut self.in_flight[usize::from(slot)];
        if opcode == Opcode::Wait {
            *in_flight = 0;
            for awaited in self.awaited.iter_mut().filter(|awaited| **awaited == Some(slot)) {
                *awaited = None;
            }
        } else if opcode.is_asynchronous() {
            *in_flight += 1;
            if *in_flight > SLOT_CAPACITY {
                return Err(Fault::SlotOverflow(slot.into()));
            }
            if let Operand::Register(span) = instruction.result {
                self.awaited[span.range()].fill(Some(slot));
            }
        }
        Ok(())
    }
}
