//! Runs G13 machine code. What lies outside the shader cores is the [`Host`]'s: given buffers, or a verification's world.
//!
//! It works from the bytes alone, and shares only the opcode table with the compiler. It is stricter than the
//! hardware, so that code that would only work by luck fails here:
//!
//! - Naming a register that a load has yet to be waited for is an error, as is overfilling a scoreboard slot.
//! - So are reading a uniform that nothing wrote, and in a dispatch an access that is out of bounds or misaligned.
//! - Registers, the stack and threadgroup memory start out as garbage.

mod arithmetic;
mod control;
mod cross_lane;
mod driver;
mod graphics;
mod memory;
mod pipeline;
mod simd_group;
mod textures;

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use nir_eval::machine;

use crate::constant_table::ConstantTable;
use crate::isa::{self, Instruction, LANES, Span, UNIFORM_HALVES};
pub(crate) use arithmetic::float_bits;
use driver::STEP_LIMIT;
pub(crate) use driver::{MissingData, emulate};
pub(crate) use pipeline::{Pipeline, Pixel, State, narrowed};
use simd_group::Pause;
pub(crate) use simd_group::{SimdGroup, lanes};
pub(crate) use textures::{Level, Texture, TextureAccess, unpack_offset};

/// What memory holds before it is written.
const GARBAGE: u8 = 0xa5;

/// Why an instruction cannot run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("unknown instruction")]
    Undecodable,
    #[error("the code ends without a `stop`")]
    NoStop,
    #[error("uses r{} before `wait {slot}`", half / 2)]
    NotWaitedFor { half: usize, slot: usize },
    #[error("is one access too many for scoreboard slot {0}")]
    SlotOverflow(usize),
    #[error("divides by a coefficient register that is not that of W")]
    NotW,
    #[error("sign-extends an index that the NIR may take as unsigned, which matters only 8 GiB or more into a buffer")]
    SignedIndex,
    #[error(transparent)]
    Missing(MissingData),
    #[error("reaches outside {}, at address {:#x}", .0.space, .0.address)]
    OutOfBounds(Place),
    #[error("is misaligned, at address {0:#x}")]
    Misaligned(u64),
    #[error("is not emulated")]
    Unsupported,
    #[error("needs a texture or a draw, which only `verify` makes up")]
    NoPipeline,
    #[error("is still running after {STEP_LIMIT} instructions")]
    StepLimit,
    #[error("{}", .0.reason)]
    World(machine::Fault),
}

/// Where the code stopped.
pub(crate) struct Stop {
    /// The preamble's follow those of the main program.
    pub offset: usize,
    pub is_in_preamble: bool,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    Threadgroup,
    Stack,
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Device => "every buffer",
            Self::Threadgroup => "threadgroup memory",
            Self::Stack => "the stack",
        })
    }
}

/// Up to four bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub space: Space,
    pub address: u64,
    pub size: u8,
}

pub(crate) trait Host {
    /// Precedes each instruction.
    fn step(&mut self, offset: usize) -> Result<(), Fault>;

    /// What the driver has put in a uniform.
    fn uniform(&mut self, half: usize) -> Result<u16, Fault>;

    /// Reads device or threadgroup memory, or writes `new` there.
    fn exchange(&mut self, thread: u64, place: Place, new: Option<u32>) -> Result<u32, Fault>;

    fn start_workgroup(&mut self) {}

    /// The fixed functions, if there are any.
    fn pipeline(&mut self) -> Option<Pipeline<'_>> {
        None
    }
}

/// What all threads share.
pub(crate) struct Device<'a> {
    host: &'a mut dyn Host,
    /// Those that the preamble has stored, or the host has given.
    uniforms: [Option<u16>; UNIFORM_HALVES],
    group: [u32; 3],
    local_size: [u32; 3],
}

impl<'a> Device<'a> {
    pub(crate) fn new(host: &'a mut dyn Host, local_size: [u32; 3]) -> Self {
        Device { host, uniforms: [None; UNIFORM_HALVES], group: [0; 3], local_size }
    }

    fn threads(&self) -> u32 {
        self.local_size.iter().product()
    }

    fn uniform(&mut self, span: Span) -> Result<u64, Fault> {
        span.range().rev().try_fold(0, |bits, half| {
            let value = self.uniforms[half].map_or_else(|| self.host.uniform(half), Ok)?;
            Ok(bits << 16 | u64::from(*self.uniforms[half].insert(value)))
        })
    }

    fn set_uniform(&mut self, span: Span, value: u64) {
        for (index, half) in span.range().enumerate() {
            self.uniforms[half] = Some((value >> (16 * index)) as u16);
        }
    }
}

/// With its length.
type Decoded = (Instruction, usize);

/// A main program and then its preamble, decoded as they are reached.
pub(crate) struct Programs {
    code: Vec<u8>,
    main_length: usize,
    constants: ConstantTable,
    /// Whether the main program may end without a `stop`, as the driver's next shader part follows.
    falls_through: bool,
    decoded: Vec<OnceCell<Option<Box<Decoded>>>>,
}

impl Programs {
    pub(crate) fn new(main: &[u8], preamble: &[u8], falls_through: bool) -> Self {
        let (preamble, constants) = ConstantTable::split_off(preamble).unwrap_or((preamble, ConstantTable::default()));
        let code = [main, preamble].concat();
        Self { decoded: vec![OnceCell::new(); code.len()], code, main_length: main.len(), constants, falls_through }
    }

    fn extent(&self, is_preamble: bool) -> Range<usize> {
        if is_preamble { self.main_length..self.code.len() } else { 0..self.main_length }
    }

    pub(crate) fn instruction(&self, offset: usize) -> Option<&Decoded> {
        let decode = || isa::decode(&self.code[offset..self.extent(offset >= self.main_length).end]).map(Box::new);
        self.decoded.get(offset)?.get_or_init(decode).as_deref()
    }

    /// The offset at which the exported registers are taken. No instruction has it.
    pub(crate) fn hand_over_offset(&self) -> usize {
        self.code.len()
    }

    /// The fault, as a sentence about the instruction at `offset`.
    pub(crate) fn explain(&self, offset: usize, fault: &Fault) -> String {
        match self.instruction(offset).filter(|_| !matches!(fault, Fault::NoStop)) {
            Some((instruction, _)) => format!("`{instruction}` {fault}"),
            None if matches!(fault, Fault::NotWaitedFor { .. }) => format!("the next shader part {fault}"),
            None => fault.to_string(),
        }
    }

    /// Runs the preamble once, and then each workgroup.
    pub(crate) fn run(&self, device: &mut Device, groups: [u32; 3]) -> Result<(), Stop> {
        for (half, bits) in self.constants.uniforms() {
            device.uniforms[half] = Some(bits);
        }
        if !self.extent(true).is_empty() {
            let mut threads = SimdGroup::new(0, 1);
            threads.offset = self.main_length;
            while self.resume(&mut threads, true, device)? == Pause::Barrier {}
        }
        let [width, height, depth] = if groups.contains(&0) { [0; 3] } else { groups };
        let ids = (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        for (index, id) in (0..).zip(ids) {
            device.group = id;
            self.run_workgroup(index * u64::from(device.threads()), device)?;
        }
        Ok(())
    }

    /// Runs a workgroup's SIMD groups in turn, from barrier to barrier.
    fn run_workgroup(&self, first_thread: u64, device: &mut Device) -> Result<(), Stop> {
        device.host.start_workgroup();
        let (count, mut running) = (device.threads() as usize, Vec::new());
        for first in (0..count).step_by(LANES) {
            let mut threads = SimdGroup::new(first_thread + first as u64, count - first);
            threads.take_inputs(device);
            running.push(threads);
        }
        while !running.is_empty() {
            for mut threads in std::mem::take(&mut running) {
                if self.resume(&mut threads, false, device)? == Pause::Barrier {
                    running.push(threads);
                }
            }
        }
        Ok(())
    }

    /// Runs `threads` up to their next barrier or their end.
    fn resume(&self, threads: &mut SimdGroup, is_in_preamble: bool, device: &mut Device) -> Result<Pause, Stop> {
        let extent = self.extent(is_in_preamble);
        loop {
            if threads.offset == extent.end && self.falls_through && !is_in_preamble {
                let offset = self.hand_over_offset();
                let outcome = threads.hand_over(offset, device);
                return outcome.map(|()| Pause::Finished).map_err(|fault| Stop { offset, is_in_preamble, fault });
            }
            if !extent.contains(&threads.offset) {
                return Err(Stop { offset: threads.offset.max(extent.start), is_in_preamble, fault: Fault::NoStop });
            }
            let offset = threads.offset;
            let step = self.step(threads, device).map_err(|fault| Stop { offset, is_in_preamble, fault })?;
            if let Some(pause) = step {
                return Ok(pause);
            }
        }
    }

    fn step(&self, threads: &mut SimdGroup, device: &mut Device) -> Result<Option<Pause>, Fault> {
        let (instruction, length) = self.instruction(threads.offset).ok_or(Fault::Undecodable)?;
        device.host.step(threads.offset)?;
        threads.record_sources(instruction, device);
        let pause = threads.step(instruction, *length, device)?;
        threads.record_result(instruction, device);
        Ok(pause)
    }
}
