//! Runs RDNA2 compute code from its bytes, lane by lane.
//!
//! It is stricter than the hardware, to catch what would only sometimes go wrong there: registers and the data share
//! start as junk, and touching a register before its load has been waited for is an error.

mod arithmetic;
mod computation;
mod float;
mod hazards;
mod lanes;
mod launch;
mod memory;
mod packed;
mod registers;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;
mod waits;
mod wavefront;

use nir_backend::{Binary, Error, Memory};
use nir_eval::Dispatch;

use crate::abi;
use crate::isa::{Format, Generation, Instruction, Wave, decode};
use wavefront::{Status, Wavefront};

/// The instructions that one workgroup may run before it is taken for an endless loop.
const STEP_LIMIT: u32 = 1 << 22;
/// The instructions that a wave runs before the next has its turn.
const TIME_SLICE: u32 = 4096;

/// What went wrong, as the end of a sentence about the instruction.
type Fault = String;

/// The memory that the waves of a workgroup have in common.
struct Shared<'a> {
    memory: &'a mut Memory,
    data_share: Vec<u8>,
}

/// Runs `binary` over `dispatch`, under the compute ABI of `docs/amd.md`.
pub(crate) fn emulate(binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
    run(binary, dispatch, STEP_LIMIT)
}

fn run(binary: &Binary, dispatch: &mut Dispatch, step_limit: u32) -> Result<(), Error> {
    let wave = if binary.wave_size == Some(32) { Wave::W32 } else { Wave::W64 };
    let mut code = Code { bytes: &binary.code, wave, decoded: vec![None; binary.code.len() / 4] };
    let [columns, rows, layers] = dispatch.groups;
    let mut groups = (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
    let mut memory = launch::map_memory(dispatch)?;
    let outcome = groups.try_for_each(|group| {
        let waves = launch::start_waves(group, binary.local_size, wave)?;
        let shared = Shared { memory: &mut memory, data_share: vec![0xcd; abi::DATA_SHARE_BYTES as usize] };
        run_workgroup(&mut code, waves, shared, step_limit)
    });
    launch::take_buffers(memory, dispatch);
    outcome
}

fn run_workgroup(code: &mut Code, mut waves: Vec<Wavefront>, mut shared: Shared, limit: u32) -> Result<(), Error> {
    let mut steps = 0;
    while !waves.is_empty() {
        for wave in &mut waves {
            let slice_end = steps + TIME_SLICE;
            while wave.status == Status::Running && steps < slice_end {
                steps += 1;
                let offset = wave.pc;
                let (instruction, length) = code.at(offset)?;
                wave.pc += length;
                let outcome = if steps > limit {
                    Err(format!("the workgroup is still running after {limit} instructions"))
                } else {
                    wave.execute(instruction, &mut shared)
                };
                outcome.map_err(|fault| Error::new(None, format!("`{instruction}` at offset {offset:#x}: {fault}")))?;
            }
        }
        waves.retain(|wave| wave.status != Status::Ended);
        if waves.iter().all(|wave| wave.status == Status::AtBarrier) {
            waves.iter_mut().for_each(|wave| wave.status = Status::Running);
        }
    }
    Ok(())
}

/// A program, decoded as it is reached.
struct Code<'a> {
    bytes: &'a [u8],
    wave: Wave,
    decoded: Vec<Option<(Instruction, u64)>>,
}

impl Code<'_> {
    fn at(&mut self, offset: u64) -> Result<&(Instruction, u64), Error> {
        let index = usize::try_from(offset / 4).unwrap_or(usize::MAX);
        let Some(entry) = self.decoded.get_mut(index) else {
            return Err(Error::new(None, format!("the code ends before offset {offset:#x}, without `s_endpgm`")));
        };
        if entry.is_none() {
            *entry = decode(&self.bytes[4 * index..], Generation::Rdna2, self.wave)
                .ok()
                .map(|(found, length)| (found, length as u64));
        }
        entry.as_ref().ok_or_else(|| {
            let word = self.bytes[4 * index..][..4].iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            Error::new(None, format!("{word:#010x} at offset {offset:#x} does not start a known instruction"))
        })
    }
}

impl Wavefront {
    fn execute(&mut self, instruction: &Instruction, shared: &mut Shared) -> Result<(), Fault> {
        self.admit(instruction)?;
        match instruction.opcode.format() {
            Format::Sopp => self.control(instruction),
            Format::Smem => self.scalar_load(instruction, shared),
            Format::Ds | Format::Mubuf | Format::Global | Format::Scratch => self.vector_access(instruction, shared),
            Format::Vintrp | Format::Ldsdir | Format::Mtbuf | Format::Mimg | Format::Exp => {
                Err("images and graphics are not emulated".into())
            }
            format if format.is_scalar_alu() => self.scalar_alu(instruction),
            _ => self.vector_alu(instruction),
        }
    }
}

const NOT_EMULATED: &str = "this instruction is not emulated";
