//! Runs G13 machine code as a compute dispatch.
//!
//! It works from the bytes alone, and shares only the opcode table with the compiler. It is stricter than the
//! hardware, so that code that would only work by luck fails here:
//!
//! - Naming a register that a load has yet to be waited for is an error, as is overfilling a scoreboard slot.
//! - So are reading a uniform that nothing wrote, and an access that is out of bounds or misaligned.
//! - Registers, the stack and threadgroup memory start out as garbage.

mod arithmetic;
mod control;
mod cross_lane;
mod driver;
mod memory;
mod simd_group;

use nir_backend::{Binary, Memory};
use nir_eval::Dispatch;

use crate::abi;
use crate::isa::{self, Instruction, LANES, Span, UNIFORM_HALVES};
use driver::{MAX_BINDING, MissingData};
use simd_group::{Pause, SimdGroup};

/// How many instructions all SIMD groups together may run.
const STEP_LIMIT: u64 = if cfg!(test) { 200_000 } else { 20_000_000 };
/// What memory holds before it is written.
const GARBAGE: u8 = 0xa5;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EmulationError {
    #[error("a workgroup has 1 to {} threads", abi::MAX_THREADS_PER_GROUP)]
    LocalSize,
    #[error("binding {0} is past the last one, {MAX_BINDING}")]
    Binding(u32),
    #[error("{program}, offset {offset:#x}: {what}")]
    Decode { program: &'static str, offset: usize, what: &'static str },
    #[error("{program}, offset {offset:#x}: `{instruction}` {fault}")]
    Fault { program: &'static str, offset: usize, instruction: String, fault: String },
}

/// Why an instruction cannot run.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("uses r{} before `wait {slot}`", half / 2)]
    NotWaitedFor { half: usize, slot: usize },
    #[error("is one access too many for scoreboard slot {0}")]
    SlotOverflow(usize),
    #[error(transparent)]
    Missing(MissingData),
    #[error("reaches outside {space}, at address {address:#x}")]
    OutOfBounds { space: &'static str, address: u64 },
    #[error("is misaligned, at address {0:#x}")]
    Misaligned(u64),
    #[error("is not emulated: only compute instructions on integer formats are")]
    Unsupported,
    #[error("is still running after {STEP_LIMIT} instructions")]
    StepLimit,
}

/// What all threads of the dispatch share.
struct Device {
    memory: Memory,
    uniforms: [Option<u16>; UNIFORM_HALVES],
    /// Of the workgroup that is running.
    threadgroup_memory: Vec<u8>,
    group: [u32; 3],
    local_size: [u32; 3],
    steps: u64,
}

/// Machine code, decoded as it is reached.
struct Program<'a> {
    name: &'static str,
    code: &'a [u8],
    decoded: Vec<Option<Box<(Instruction, usize)>>>,
}

impl<'a> Program<'a> {
    fn new(name: &'static str, code: &'a [u8]) -> Self {
        Program { name, code, decoded: vec![None; code.len()] }
    }

    /// Runs `threads` up to its next barrier or its end.
    fn run(&mut self, threads: &mut SimdGroup, device: &mut Device) -> Result<Pause, EmulationError> {
        loop {
            let (program, offset) = (self.name, threads.offset);
            let undecodable = |what| EmulationError::Decode { program, offset, what };
            let known = self.decoded.get_mut(offset).ok_or_else(|| undecodable("the code ends without a `stop`"))?;
            if known.is_none() {
                *known = isa::decode(&self.code[offset..]).map(Box::new);
            }
            let (instruction, length) = known.as_deref().ok_or_else(|| undecodable("unknown instruction"))?;
            device.steps += 1;
            let step = if device.steps > STEP_LIMIT {
                Err(Fault::StepLimit)
            } else {
                threads.step(instruction, *length, device)
            };
            let describe = |fault: Fault| EmulationError::Fault {
                program,
                offset,
                instruction: instruction.to_string(),
                fault: fault.to_string(),
            };
            if let Some(pause) = step.map_err(describe)? {
                return Ok(pause);
            }
        }
    }

    /// Runs a workgroup's SIMD groups in turn, from barrier to barrier.
    fn run_workgroup(&mut self, threads: usize, device: &mut Device) -> Result<(), EmulationError> {
        device.threadgroup_memory.fill(GARBAGE);
        let mut running: Vec<_> =
            (0..threads).step_by(LANES).map(|first| SimdGroup::new(first, threads - first)).collect();
        while !running.is_empty() {
            for mut threads in std::mem::take(&mut running) {
                if self.run(&mut threads, device)? == Pause::Barrier {
                    running.push(threads);
                }
            }
        }
        Ok(())
    }
}

impl Device {
    /// Takes the buffers out of `dispatch`, and sets up the driver's tables.
    fn new(dispatch: &mut Dispatch, local_size: [u32; 3]) -> Self {
        let memory = driver::map_memory(dispatch);
        let threadgroup_memory = vec![0; abi::THREADGROUP_MEMORY_BYTES];
        let uniforms = [None; UNIFORM_HALVES];
        let mut device = Device { memory, uniforms, threadgroup_memory, group: [0; 3], local_size, steps: 0 };
        for (span, address) in driver::UNIFORMS {
            device.set_uniform(span, address);
        }
        device
    }

    fn set_uniform(&mut self, span: Span, value: u64) {
        for (index, half) in span.range().enumerate() {
            self.uniforms[half] = Some((value >> (16 * index)) as u16);
        }
    }

    fn run(&mut self, binary: &Binary, groups: [u32; 3], threads: usize) -> Result<(), EmulationError> {
        if !binary.preamble.is_empty() {
            Program::new("preamble", &binary.preamble).run_workgroup(1, self)?;
        }
        let mut main = Program::new("main", &binary.code);
        let [width, height, depth] = if groups.contains(&0) { [0; 3] } else { groups };
        for group in (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z]))) {
            self.group = group;
            main.run_workgroup(threads, self)?;
        }
        Ok(())
    }
}

/// Runs the preamble once, then the main program for every workgroup of `dispatch`, under Asahi's compute ABI.
pub(crate) fn emulate(binary: &Binary, dispatch: &mut Dispatch) -> Result<(), EmulationError> {
    let threads = binary.local_size.iter().try_fold(1u32, |threads, &size| threads.checked_mul(size));
    let threads = threads.filter(|threads| (1..=abi::MAX_THREADS_PER_GROUP).contains(threads));
    let threads = threads.ok_or(EmulationError::LocalSize)?;
    if let Some(binding) =
        driver::bound_buffers(dispatch).map(|buffer| *buffer.0).find(|&binding| binding > MAX_BINDING)
    {
        return Err(EmulationError::Binding(binding));
    }
    let mut device = Device::new(dispatch, binary.local_size);
    let outcome = device.run(binary, dispatch.groups, threads as usize);
    driver::unmap_buffers(device.memory, dispatch);
    outcome
}
