//! One instruction of a SIMD group: fetches its sources, and hands it to the unit that runs it.

use super::datum::{Datum, Sources};
use super::device::Device;
use super::fault::Fault;
use super::simd_group::{SimdGroup, lanes};
use super::{arithmetic, cross_lane};
use crate::isa::settings::SpecialRegister;
use crate::isa::{Instruction, LANES, Opcode, Operand, Setting};

/// Why a SIMD group stops stepping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    Barrier,
    Finished,
}

impl SimdGroup {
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
                        _ => arithmetic::evaluate(operation, &sources[lane], result.halves)
                            .or_else(|| cross_lane::evaluate(operation, &sources, self.active, lane, result.halves)),
                    };
                    self.write(result, lane, bits.ok_or(Fault::Unsupported)?);
                }
            }
        }
        Ok(None)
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
