//! The state of 32 threads that run together, and one step of theirs.

use super::driver::MissingData;
use super::{Device, Fault, GARBAGE};
use crate::isa::settings::SpecialRegister;
use crate::isa::{Instruction, LANES, Opcode, Operand, REGISTER_HALVES, SLOT_CAPACITY, Setting, Span};

/// Why a SIMD group stops stepping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    Barrier,
    Finished,
}

/// What an operand holds for one thread.
#[derive(Clone, Copy, Default)]
pub(super) struct Datum {
    pub bits: u64,
    /// Its size, or 0 for an immediate.
    pub halves: u16,
}

/// The sources of an instruction, by lane. Vectors are cut to their first 64 bits.
pub(super) type Sources = [[Datum; 4]; LANES];

pub(super) struct SimdGroup {
    /// Of the next instruction.
    pub offset: usize,
    /// The lanes that have a thread.
    pub present: u32,
    /// The lanes that run.
    pub active: u32,
    /// By lane.
    pub stacks: Vec<Vec<u8>>,
    /// The index of lane 0 in its workgroup.
    first_thread: usize,
    registers: Vec<[u16; LANES]>,
    /// By register half: the scoreboard slot of the load that is on its way there.
    awaited: [Option<u8>; REGISTER_HALVES],
    in_flight: [u8; 2],
}

/// The lanes whose bits are set in `mask`.
pub(super) fn lanes(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl SimdGroup {
    pub(super) fn new(first_thread: usize, threads: usize) -> Self {
        let present = u32::MAX >> LANES.saturating_sub(threads);
        let garbage = std::array::from_fn(|lane| if lane < threads { u16::from_le_bytes([GARBAGE; 2]) | 3 } else { 0 });
        SimdGroup {
            offset: 0,
            present,
            active: present,
            stacks: vec![Vec::new(); LANES],
            first_thread,
            registers: vec![garbage; REGISTER_HALVES],
            awaited: [None; REGISTER_HALVES],
            in_flight: [0; 2],
        }
    }

    pub(super) fn read(&self, span: Span, lane: usize) -> u64 {
        span.range().take(4).rev().fold(0, |bits, half| bits << 16 | u64::from(self.registers[half][lane]))
    }

    pub(super) fn write(&mut self, span: Span, lane: usize, bits: u64) {
        for (index, half) in span.range().take(4).enumerate() {
            self.registers[half][lane] = (bits >> (16 * index)) as u16;
        }
    }

    fn fetch(&self, instruction: &Instruction, device: &Device) -> Result<Sources, Fault> {
        let mut sources = Sources::default();
        for (index, &operand) in instruction.sources.iter().enumerate().take(4) {
            let mut set = |value: &dyn Fn(usize) -> u64, halves| {
                for (lane, data) in sources.iter_mut().enumerate() {
                    data[index] = Datum { bits: value(lane), halves };
                }
            };
            match operand {
                Operand::Absent => {}
                Operand::Immediate(bits) => set(&|_| bits.into(), 0),
                Operand::Register(span) => set(&|lane| self.read(span, lane), span.halves),
                // With no thread to see it, an unset uniform does no harm.
                Operand::Uniform(_) if self.active == 0 => {}
                Operand::Uniform(span) => {
                    let bits = span.range().rev().try_fold(0, |bits, half| {
                        let uniform = device.uniforms[half].ok_or(Fault::Missing(MissingData::Uniform(half / 2)))?;
                        Ok(bits << 16 | u64::from(uniform))
                    })?;
                    set(&|_| bits, span.halves);
                }
            }
        }
        Ok(sources)
    }

    fn update_scoreboard(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        for half in instruction.registers().flat_map(Span::range) {
            if let Some(slot) = self.awaited[half] {
                return Err(Fault::NotWaitedFor { half, slot: slot.into() });
            }
        }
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

    /// Runs `instruction`, of `length` bytes.
    pub(super) fn step(
        &mut self,
        instruction: &Instruction,
        length: usize,
        device: &mut Device,
    ) -> Result<Option<Pause>, Fault> {
        use Opcode::*;
        self.update_scoreboard(instruction)?;
        let sources = self.fetch(instruction, device)?;
        let operation = &instruction.operation;
        let here = self.offset;
        self.offset += length;
        match operation.opcode {
            Stop => return Ok(Some(Pause::Finished)),
            ThreadgroupBarrier => return Ok(Some(Pause::Barrier)),
            Wait | MemoryBarrier => {}
            JumpIfAny | JumpIfNone => {
                if (self.active != 0) == (operation.opcode == JumpIfAny) {
                    self.offset = here.wrapping_add_signed(sources[0][0].bits as i32 as isize);
                }
            }
            PushExec | PopExec | IfInteger | IfFloat | ElseInteger | ElseFloat | WhileInteger | WhileFloat => {
                self.change_nesting(operation, &sources);
            }
            DeviceLoad | DeviceStore | DeviceAtomic | ThreadgroupLoad | ThreadgroupStore | ThreadgroupAtomic
            | StackLoad | StackStore => self.access_memory(instruction, &sources, device)?,
            StackAdjust => self.adjust_stack(sources[0][0].bits as i16),
            UniformStore => {
                if let (Operand::Uniform(span), Some(lane)) = (instruction.result, lanes(self.active).next()) {
                    device.set_uniform(span, sources[lane][0].bits);
                }
            }
            _ => {
                let Operand::Register(result) = instruction.result else { return Err(Fault::Unsupported) };
                for lane in lanes(self.active) {
                    let bits = match operation.opcode {
                        GetSpecial => self.special_register(operation.get(Setting::SpecialRegister), lane, device),
                        _ => super::arithmetic::evaluate(operation, &sources[lane], result.halves).or_else(|| {
                            super::cross_lane::evaluate(operation, &sources, self.active, lane, result.halves)
                        }),
                    };
                    self.write(result, lane, bits.ok_or(Fault::Unsupported)?);
                }
            }
        }
        Ok(None)
    }

    fn special_register(&self, number: u8, lane: usize, device: &Device) -> Option<u64> {
        use SpecialRegister::*;
        let (thread, size) = ((self.first_thread + lane) as u32, device.local_size);
        let local = [thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]];
        let axis = usize::from(number % 4);
        let value = match SpecialRegister::from_bits(number)? {
            GroupX | GroupY | GroupZ => device.group[axis],
            GroupSizeX | GroupSizeY | GroupSizeZ => size[axis],
            LocalX | LocalY | LocalZ => local[axis],
            GlobalX | GlobalY | GlobalZ => device.group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]),
            LocalIndex => thread,
            Lane => lane as u32,
            SimdGroup => thread / LANES as u32,
            ActiveLanesBelow => (self.active & ((1 << lane) - 1)).count_ones(),
            ActiveLanes => self.active.count_ones(),
            IsNotHelper => 1,
            SamplesLog2 | Coverage | InputCoverage | BackFacing => return None,
        };
        Some(value.into())
    }
}
