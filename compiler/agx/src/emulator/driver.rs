//! A dispatch on given buffers, with what Asahi sets up for it: the root table, descriptor set 0, and their uniforms.
//!
//! Only what the dispatch gives is mapped. So a shader that reads any other driver state stops, and is told what it read.

use nir_backend::{Binary, Memory};
use nir_eval::Dispatch;

use super::device::{Device, Host};
use super::fault::{Fault, MissingData, STEP_LIMIT};
use super::place::{GARBAGE, Place, Space};
use super::programs::{Programs, Stop};
use crate::abi;
use crate::isa::Span;

// The driver's tables lie below every buffer.
const GROUP_COUNTS_ADDRESS: u64 = 0x1_0000;
const DESCRIPTOR_SET_ADDRESS: u64 = 0x2000_0000;
const ROOT_TABLE_ADDRESS: u64 = 0x1000_0000;
const PUSH_CONSTANTS_ADDRESS: u64 = ROOT_TABLE_ADDRESS + abi::ROOT_PUSH_CONSTANTS as u64;

const MAX_BINDING: u32 = 0x7ff_ffff;
/// Past it are the elements of arrays, which lie far apart.
const LAST_DENSE_BINDING: u32 = 0xffff;
/// More than Asahi's root table has.
const ROOT_TABLE_BYTES: u64 = 0x1000;
const MAX_PUSH_CONSTANT_BYTES: u64 = 256;

const UNIFORMS: [(Span, u64); 2] =
    [(abi::ROOT_TABLE, ROOT_TABLE_ADDRESS), (abi::DESCRIPTOR_SET, DESCRIPTOR_SET_ADDRESS)];

/// What an instruction costs besides a step for each lane.
const OVERHEAD_STEPS: u64 = 8;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EmulationError {
    #[error("a workgroup has 1 to {} threads", abi::MAX_THREADS_PER_GROUP)]
    LocalSize,
    #[error("binding {0} is past the last one, {MAX_BINDING}")]
    Binding(u32),
    #[error("{program}, offset {offset:#x}: {what}")]
    Stopped { program: &'static str, offset: usize, what: String },
}

struct Buffers {
    memory: Memory,
    /// Of the workgroup that is running.
    threadgroup_memory: Vec<u8>,
    /// Likewise.
    steps: u64,
}

impl Host for Buffers {
    fn step(&mut self, _offset: usize, lanes: u32) -> Result<(), Fault> {
        self.steps += OVERHEAD_STEPS + u64::from(lanes.count_ones());
        if self.steps > STEP_LIMIT { Err(Fault::StepLimit) } else { Ok(()) }
    }

    fn uniform(&mut self, half: usize) -> Result<u16, Fault> {
        let found = UNIFORMS.iter().find(|(span, _)| span.range().contains(&half));
        let (span, address) = found.ok_or(Fault::Missing(MissingData::Uniform(half / 2)))?;
        Ok((address >> (16 * (half - span.range().start))) as u16)
    }

    fn exchange(&mut self, _thread: u64, place: Place, new: Option<u32>) -> Result<u32, Fault> {
        if place.space == Space::Threadgroup {
            return place.exchange_in(&mut self.threadgroup_memory, new);
        }
        match self.memory.bytes(place.address, place.size.into()) {
            Some(bytes) => place.exchange_bytes(bytes, new),
            None => Err(missing_at(&mut self.memory, place.address).map_or(Fault::OutOfBounds(place), Fault::Missing)),
        }
    }

    fn start_workgroup(&mut self) {
        self.threadgroup_memory.fill(GARBAGE);
        self.steps = 0;
    }
}

/// Runs the preamble once, then the main program for every workgroup of `dispatch`, under Asahi's compute ABI.
pub(crate) fn emulate(binary: &Binary, dispatch: &mut Dispatch) -> Result<(), EmulationError> {
    let threads = binary.local_size.iter().try_fold(1u32, |threads, &size| threads.checked_mul(size));
    if !threads.is_some_and(|threads| (1..=abi::MAX_THREADS_PER_GROUP).contains(&threads)) {
        return Err(EmulationError::LocalSize);
    }
    if let Some(binding) = bound_buffers(dispatch).map(|buffer| *buffer.0).find(|&binding| binding > MAX_BINDING) {
        return Err(EmulationError::Binding(binding));
    }
    let threadgroup_memory = vec![GARBAGE; abi::THREADGROUP_MEMORY_BYTES];
    let mut host = Buffers { memory: map_memory(dispatch, binary.local_size), threadgroup_memory, steps: 0 };
    let programs = Programs::new(&binary.code, &binary.preamble, false);
    let outcome = programs.run(&mut Device::new(&mut host, binary.local_size), dispatch.groups);
    unmap_buffers(host.memory, dispatch);
    outcome.map_err(|Stop { offset, is_in_preamble, fault }| {
        let (program, start) = if is_in_preamble { ("preamble", binary.code.len()) } else { ("main", 0) };
        EmulationError::Stopped { program, offset: offset - start, what: programs.explain(offset, &fault) }
    })
}

/// The buffers that have descriptors. They lie where the interpreter has them, so that pointers mean the same.
fn bound_buffers(dispatch: &mut Dispatch) -> impl Iterator<Item = (&u32, &mut Vec<u8>)> {
    dispatch.buffers.range_mut(..Dispatch::DRIVER_TABLES)
}

/// Moves the buffers out of `dispatch`, and adds the driver's tables.
fn map_memory(dispatch: &mut Dispatch, local_size: [u32; 3]) -> Memory {
    let mut memory = Memory::default();
    let sizes: Vec<(u32, usize)> = bound_buffers(dispatch).map(|(&binding, bytes)| (binding, bytes.len())).collect();
    let (dense, sparse) = sizes.split_at(sizes.partition_point(|&(binding, _)| binding <= LAST_DENSE_BINDING));
    memory.map(DESCRIPTOR_SET_ADDRESS, descriptor_set(dense));
    for &(binding, size) in sparse {
        let place = u64::from(binding) * u64::from(abi::BUFFER_DESCRIPTOR_BYTES);
        memory.map(DESCRIPTOR_SET_ADDRESS + place, descriptor((binding, size as u64)));
    }
    for (&binding, bytes) in bound_buffers(dispatch) {
        memory.map(Dispatch::address_of(binding), std::mem::take(bytes));
    }

    for number in [Dispatch::DRIVER_TABLES, Dispatch::CONSTANT_DATA] {
        if let Some(bytes) = dispatch.buffers.get(&number) {
            memory.map(Dispatch::address_of(number), bytes.clone());
        }
    }

    // The root table starts with its own address and those of the sets.
    memory.map(ROOT_TABLE_ADDRESS, [ROOT_TABLE_ADDRESS, DESCRIPTOR_SET_ADDRESS].map(u64::to_le_bytes).concat());
    // The base workgroup, which follows, is zero.
    let compute_state = [GROUP_COUNTS_ADDRESS, 0, 0].map(u64::to_le_bytes).concat();
    memory.map(ROOT_TABLE_ADDRESS + u64::from(abi::ROOT_GROUP_COUNTS), compute_state);
    memory.map(GROUP_COUNTS_ADDRESS, dispatch.groups.map(u32::to_le_bytes).concat());
    let dimensions = dispatch.dimensions(local_size);
    memory.map(ROOT_TABLE_ADDRESS + u64::from(abi::ROOT_WORK_DIMENSIONS), dimensions.to_le_bytes().into());
    let constant_data = Dispatch::address_of(Dispatch::CONSTANT_DATA);
    memory.map(ROOT_TABLE_ADDRESS + u64::from(abi::ROOT_CONSTANT_DATA), constant_data.to_le_bytes().into());
    if let Some(push_constants) = dispatch.buffers.get(&Dispatch::PUSH_CONSTANTS) {
        memory.map(PUSH_CONSTANTS_ADDRESS, push_constants.clone());
    }
    memory
}

/// A binding that is left out is an empty buffer, since a preamble reads descriptors that no thread may need.
fn descriptor_set(sizes: &[(u32, usize)]) -> Vec<u8> {
    let mut descriptors = vec![0; sizes.last().map_or(0, |&(last, _)| last as usize + 1)];
    for &(binding, size) in sizes {
        descriptors[binding as usize] = size as u64;
    }
    (0..).zip(descriptors).flat_map(descriptor).collect()
}

fn descriptor((binding, size): (u32, u64)) -> Vec<u8> {
    [Dispatch::address_of(binding), size].map(u64::to_le_bytes).concat()
}

/// Gives the buffers back to `dispatch`.
fn unmap_buffers(mut memory: Memory, dispatch: &mut Dispatch) {
    for (&binding, bytes) in bound_buffers(dispatch) {
        *bytes = memory.unmap(Dispatch::address_of(binding)).unwrap_or_default();
    }
}

/// What the driver would have put at `address`, which is not mapped. `None` if the address is simply wrong.
fn missing_at(memory: &mut Memory, address: u64) -> Option<MissingData> {
    let offset_in = |start: u64, length: u64| address.checked_sub(start).filter(|&offset| offset < length);
    let descriptor_bytes = u64::from(abi::BUFFER_DESCRIPTOR_BYTES);
    if let Some(offset) = offset_in(PUSH_CONSTANTS_ADDRESS, MAX_PUSH_CONSTANT_BYTES) {
        return Some(MissingData::PushConstant(offset));
    }
    if let Some(offset) = offset_in(ROOT_TABLE_ADDRESS, ROOT_TABLE_BYTES) {
        return Some(MissingData::RootTable(offset));
    }
    if let Some(offset) = offset_in(DESCRIPTOR_SET_ADDRESS, descriptor_bytes * u64::from(MAX_BINDING + 1)) {
        return Some(MissingData::Buffer(offset / descriptor_bytes));
    }
    let (binding, _) = Dispatch::locate(address)?;
    let missing = match binding {
        Dispatch::CONSTANT_DATA => MissingData::ConstantData,
        ..=MAX_BINDING => MissingData::Buffer(binding.into()),
        _ => return None,
    };
    memory.bytes(Dispatch::address_of(binding), 1).is_none().then_some(missing)
}
