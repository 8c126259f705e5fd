//! The state of 32 threads that run together, and one step of theirs.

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

    fn fetch(&self, instruction: &Instruction, device: &mut Device) -> Result<Sources, Fault> {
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
                    let bits = device.uniform(span)?;
                    set(&|_| bits, span.halves);
                }
            }
        }
        Ok(sources)
    }

    pub(crate) fn require_loaded(&self, span: Span) -> Result<(), Fault> {
        let awaited = span.range().find_map(|half| Some((half, self.awaited[half]?)));
        awaited.map_or(Ok(()), |(half, slot)| Err(Fault::NotWaitedFor { half, slot: slot.into() }))
    }

    fn update_scoreboard(&mut self, instruction: &Instruction) -> Result<(), Fault> {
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
            Wait | MemoryBarrier | WaitForPixel | NoVaryings => {}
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
            TextureSample | TextureLoad | ImageWrite => self.access_texture(instruction, &sources, device)?,
            TextureStateStore
            | SamplerStateStore
            | Interpolate
            | InterpolatePerspective
            | LoadCoefficients
            | StoreVarying
            | StoreLastVarying
            | SampleMask
            | EmitDepthStencil
            | TileLoad
            | TileStore => {
                self.use_pipeline(instruction, &sources, device)?;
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

    fn special_register(&self, number: u8, lane: usize, device: &mut Device) -> Option<u64> {
        use SpecialRegister::*;
        let register = SpecialRegister::from_bits(number)?;
        if let Some(value) = device.host.pipeline().and_then(|mut it| it.special_register(register, self.thread(lane)))
        {
            return Some(value);
        }
        let size = device.local_size;
        let thread = (self.thread(lane) % u64::from(device.threads())) as u32;
        let local = [thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]];
        let axis = usize::from(number % 4);
        let value = match register {
            GroupX | GroupY | GroupZ => device.group[axis],
            GroupSizeX | GroupSizeY | GroupSizeZ => size[axis],
            LocalX | LocalY | LocalZ => local[axis],
            GlobalX | GlobalY | GlobalZ => device.group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]),
            LocalIndex => thread,
            Lane => lane as u32,
            SimdGroup => thread / LANES as u32,
            ActiveLanesBelow => (self.active & ((1 << lane) - 1)).count_ones(),
            ActiveLanes => self.active.count_ones(),
            IsNotHelper => !self.helpers >> lane & 1,
            SamplesLog2 | Coverage | InputCoverage | BackFacing => return None,
        };
        Some(value.into())
    }
}
