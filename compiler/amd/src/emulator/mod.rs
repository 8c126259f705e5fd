//! Runs RDNA2, RDNA3 and RDNA4 code from its bytes, lane by lane, on real buffers or in the world of a verification.
//!
//! It is stricter than the hardware, to catch what would only sometimes go wrong there: registers and the data share
//! start as junk, and touching a register before its load has been waited for is an error.

mod arithmetic;
mod atomic;
mod buffers;
mod computation;
mod device;
mod float;
mod graphics;
mod hazards;
mod hosted;
mod image;
mod lanes;
mod launch;
mod load;
mod memory;
mod packed;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;
mod waits;
mod wavefront;

use std::cell::OnceCell;

use nir_backend::{Binary, Error};
use nir_eval::Dispatch;
use nir_eval::machine::Fault as Stop;

use crate::isa::{Format, Generation, Instruction, Opcode, Role, Undecoded, Wave, decode};
use device::Device;
use float::Mode;
use hosted::{Bindings, Hosted};
pub use load::{Listing, ListingLine, emulate_listing, load_listing};
pub(crate) use load::{load_merged, load_own};
#[cfg(test)]
pub(crate) use wavefront::tests::check_paths;
use wavefront::{Status, Wavefront};

/// The instructions that one workgroup may run on real buffers before it is taken for an endless loop.
const STEP_LIMIT: u32 = 1 << 22;
/// The instructions that a wave runs before the next has its turn.
const TIME_SLICE: u32 = 4096;
/// Where the code lies. No made-up descriptor is likely to point there.
const CODE_ADDRESS: u64 = 0x7c0d_c000_0000;
const MAX_CODE_BYTES: u64 = 1 << 28;

/// Whether a buffer at `address` is the constant data, which ACO puts after the code.
fn follows_code(address: u64) -> bool {
    address.wrapping_sub(CODE_ADDRESS) < MAX_CODE_BYTES
}

const NOT_EMULATED: &str = "this instruction is not emulated";

/// What went wrong, as the end of a sentence about the instruction.
type Fault = String;

/// Whose fault it is.
enum Blame {
    /// It breaks a rule of the hardware.
    Code(Fault),
    /// What the instruction does cannot be told.
    Emulator(Fault),
}

impl<Reason: Into<Fault>> From<Reason> for Blame {
    fn from(reason: Reason) -> Self {
        Self::Emulator(reason.into())
    }
}

/// Runs code over `dispatch`, under the compute ABI of `docs/reference/amd.md`.
pub(crate) fn emulate(generation: Generation, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
    run(generation, binary, dispatch, STEP_LIMIT)
}

fn run(generation: Generation, binary: &Binary, dispatch: &mut Dispatch, step_limit: u32) -> Result<(), Error> {
    let wave = if binary.wave_size == Some(32) { Wave::W32 } else { Wave::W64 };
    let program = Program::new(binary.code.clone(), generation, wave);
    if binary.local_size == [0; 3] {
        return Err(Error::new(None, "the header gives no fixed workgroup size; write the one to use there"));
    }
    let start =
        |wave: &mut Wavefront, group, first| launch::start_wave(wave, generation, group, first, binary.local_size);
    program.run_on_buffers(dispatch, binary.local_size, step_limit, start)
}

/// Machine code, decoded as it is reached.
struct Program {
    bytes: Vec<u8>,
    generation: Generation,
    wave: Wave,
    /// The float mode that each wave starts in.
    mode: Mode,
    first_shared_vector: Option<u8>,
    /// By word.
    decoded: Vec<OnceCell<Result<(Instruction, usize), Undecoded>>>,
}

impl Program {
    fn new(bytes: Vec<u8>, generation: Generation, wave: Wave) -> Self {
        let decoded = vec![OnceCell::new(); bytes.len() / 4];
        let may_share = (generation, wave) == (Generation::Rdna2, Wave::W64);
        let first_shared_vector = may_share.then(|| lanes::shared_vectors(&bytes)).flatten();
        Self { bytes, generation, wave, mode: Mode::default(), first_shared_vector, decoded }
    }

    fn at(&self, offset: u32) -> Option<&Result<(Instruction, usize), Undecoded>> {
        let entry = self.decoded.get(offset as usize / 4)?;
        Some(entry.get_or_init(|| decode(&self.bytes[offset as usize & !3..], self.generation, self.wave)))
    }

    /// In the order of their bytes, as far as they decode.
    fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let (instruction, length) = self.at(offset)?.as_ref().ok()?;
            offset += *length as u32;
            Some(instruction)
        })
    }

    /// The waves of a workgroup, each with the index of its first thread and with all of its threads active.
    fn waves(&self, threads: u32) -> impl Iterator<Item = (u32, Wavefront)> {
        let lanes = self.wave.lanes();
        (0..threads).step_by(lanes as usize).map(move |first| {
            let mut wave = Wavefront::new(self.generation, self.wave);
            (wave.pc, wave.mode) = (CODE_ADDRESS, self.mode);
            wave.set_scalars(crate::isa::EXEC, 2, u64::MAX >> (64 - (threads - first).min(lanes)));
            if let Some(first) = self.first_shared_vector {
                wave.share_vectors_from(first);
            }
            (first, wave)
        })
    }

    /// `start` fills in a wave's arguments, given its workgroup and the index of its first thread.
    fn run_on_buffers(
        &self,
        dispatch: &mut Dispatch,
        local_size: [u32; 3],
        step_limit: u32,
        start: impl Fn(&mut Wavefront, [u32; 3], u32),
    ) -> Result<(), Error> {
        let [columns, rows, layers] = dispatch.groups;
        let mut groups = (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
        let threads = crate::abi::workgroup_size(local_size)?;
        let mut memory = launch::map_memory(dispatch, local_size)?;
        let outcome = groups.try_for_each(|group| {
            let mut waves: Vec<_> = self.waves(threads).map(|(first, wave)| (first.into(), wave)).collect();
            waves.iter_mut().for_each(|(first, wave)| start(wave, group, *first as u32));
            self.run_workgroup(&mut waves, &mut Device::Buffers(buffers::Buffers::new(&mut memory, step_limit)))
        });
        launch::take_buffers(memory, dispatch);
        outcome.map_err(|Stop { offset, reason, .. }| {
            match offset.and_then(|offset| Some((offset, self.at(offset)?))) {
                Some((offset, Ok((instruction, _)))) => {
                    Error::new(None, format!("`{instruction}` at offset {offset:#x}: {reason}"))
                }
                _ => Error::new(None, reason),
            }
        })
    }

    /// Each wave comes with its first thread.
    fn run_workgroup(&self, waves: &mut [(u64, Wavefront)], device: &mut Device<'_>) -> Result<(), Stop> {
        while waves.iter().any(|(_, wave)| wave.status != Status::Ended) {
            for (first_thread, wave) in waves.iter_mut() {
                device.switch_to(*first_thread);
                for _ in 0..TIME_SLICE {
                    if wave.status != Status::Running {
                        break;
                    }
                    self.step(wave, device)?;
                }
            }
            if waves.iter().all(|(_, wave)| wave.status != Status::Running) {
                let waiting = waves.iter_mut().filter(|(_, wave)| wave.status == Status::AtBarrier);
                waiting.for_each(|(_, wave)| wave.status = Status::Running);
            }
        }
        Ok(())
    }

    fn step(&self, wave: &mut Wavefront, device: &mut Device<'_>) -> Result<(), Stop> {
        let Ok(offset) = u32::try_from(wave.pc.wrapping_sub(CODE_ADDRESS)) else {
            return Err(Stop::unsupported(None, "the code jumps out of itself, as to an epilog or another shader"));
        };
        let (instruction, length) = match self.at(offset) {
            Some(Ok(decoded)) => decoded,
            Some(Err(_)) => {
                let word =
                    self.bytes[offset as usize & !3..][..4].iter().rfold(0, |it, &byte| it << 8 | u32::from(byte));
                let reason = format!("{word:#010x} at offset {offset:#x} does not start a known instruction");
                return Err(Stop::unsupported(offset, reason));
            }
            None => {
                let reason = format!("the code ends before offset {offset:#x}, without `s_endpgm`");
                return Err(Stop::unsupported(None, reason));
            }
        };
        wave.pc += *length as u64;
        device.step(offset)?;
        let outcome = match device {
            Device::World(hosted) if hosted.world.is_recording() => wave.execute_recorded(instruction, device),
            _ => wave.execute(instruction, device),
        };
        outcome.map_err(|blame| match blame {
            Blame::Code(reason) => Stop::wrong(offset, reason),
            Blame::Emulator(reason) => Stop::unsupported(offset, reason),
        })
    }
}

impl Wavefront {
    fn execute(&mut self, instruction: &Instruction, device: &mut Device<'_>) -> Result<(), Blame> {
        use Opcode::*;
        self.admit(instruction).map_err(Blame::Code)?;
        match (instruction.opcode, instruction.opcode.format()) {
            (s_sendmsg, _) => self.send_message(instruction, device),
            (ds_swizzle_b32 | ds_permute_b32 | ds_bpermute_b32, _) => Ok(self.permute(instruction)?),
            (_, Format::Sopp) => Ok(self.control(instruction)?),
            (_, Format::Exp) => self.export(instruction, device.hosted()?),
            (_, Format::Vintrp) => self.interpolate(instruction, device.hosted()?),
            (lds_param_load, _) => self.load_parameters(instruction, device.hosted()?),
            (_, Format::Mimg) => self.image_access(instruction, device.hosted()?),
            (_, format) if format.is_scalar_alu() => Ok(self.scalar_alu(instruction)?),
            (_, format) if format.is_vector_alu() => Ok(self.vector_alu(instruction)?),
            // What is left of this role works on caches, and there are none.
            (opcode, _) if opcode.role() == Role::Control => Ok(()),
            (_, Format::Smem) => self.scalar_load(instruction, device),
            _ => self.vector_access(instruction, device),
        }
    }

    /// Also tells the world which registers are read and written.
    fn execute_recorded(&mut self, instruction: &Instruction, device: &mut Device<'_>) -> Result<(), Blame> {
        let (hosted, exec) = (device.hosted()?, self.exec());
        let merged = instruction.merges().then_some(instruction.results[0]);
        for register in instruction.reads(self.size).into_iter().chain(merged).flat_map(|it| it.registers()) {
            hosted.world.reads(register.into(), hosted.first_thread);
        }
        self.execute(instruction, device)?;
        let hosted = device.hosted()?;
        let lanes = match instruction.opcode {
            Opcode::lds_param_load => graphics::whole_quads(exec),
            Opcode::v_writelane_b32 => 1 << self.chosen_lane(instruction),
            _ => exec,
        };
        for operand in instruction.writes() {
            let count = if operand.is_vector() { self.size.lanes() as usize } else { 1 };
            for (index, register) in (0..).zip(operand.registers()) {
                let values: Vec<_> = (0..count).map(|lane| self.word(operand, index, lane)).collect();
                hosted.world.writes(register.into(), hosted.first_thread, lanes, &values);
            }
        }
        Ok(())
    }
}
