//! The memory and the registers that a compute shader starts with.

use nir_backend::{Error, Memory};
use nir_eval::Dispatch;

use super::wavefront::Wavefront;
use crate::abi::{self, compute};
use crate::isa::{EXEC, Generation, Wave};

// These lie above the buffer with a driver's own tables, which starts where 32-bit addresses do.
const DRIVER_TABLE: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7000_0000;
const PUSH_CONSTANTS: u64 = DRIVER_TABLE + abi::table::PUSH_CONSTANTS as u64;
const DESCRIPTOR_SETS: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7100_0000;
const CONSTANT_DATA: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7200_0000;
/// A descriptor's address has 48 bits.
const BINDINGS: u32 = 0xffff;
/// The most that a scalar load reads, and so more than it can have been widened by.
const WIDEST_LOAD: usize = 64;
/// The wave's index once more, where ACO's code finds its first local index.
const ORDERED_ID_SHIFT: u32 = 6;

fn put(bytes: &mut [u8], offset: u32, words: &[u32]) {
    let words = words.iter().flat_map(|word| word.to_le_bytes());
    bytes[offset as usize..].iter_mut().zip(words).for_each(|(byte, value)| *byte = value);
}

/// Moves the buffers into a device's memory, with the tables that lead to them.
pub(super) fn map_memory(dispatch: &mut Dispatch) -> Result<Memory, Error> {
    if let Some((binding, _)) = dispatch.buffers.range(BINDINGS..Dispatch::DRIVER_TABLES).next() {
        return Err(Error::new(None, format!("binding {binding} is past the last one, {}", BINDINGS - 1)));
    }
    let mut memory = Memory::default();
    memory.map(DESCRIPTOR_SETS, descriptors(dispatch));
    for (&binding, bytes) in dispatch.buffers.range_mut(..BINDINGS) {
        memory.map(Dispatch::address_of(binding), std::mem::take(bytes));
    }
    for (number, address) in [
        (Dispatch::DRIVER_TABLES, Dispatch::address_of(Dispatch::DRIVER_TABLES)),
        (Dispatch::PUSH_CONSTANTS, PUSH_CONSTANTS),
        (Dispatch::CONSTANT_DATA, CONSTANT_DATA),
    ] {
        if let Some(bytes) = dispatch.buffers.get(&number) {
            memory.map(address, [bytes, &[0; WIDEST_LOAD][..]].concat());
        }
    }

    let mut table = vec![0; abi::table::PUSH_CONSTANTS as usize];
    put(&mut table, abi::table::CONSTANT_DATA, &[CONSTANT_DATA as u32, abi::ADDRESS_HIGH]);
    put(&mut table, abi::table::WORKGROUP_COUNT, &dispatch.groups);
    for set in 0..abi::DESCRIPTOR_SET_COUNT {
        let address = DESCRIPTOR_SETS as u32 + set * Dispatch::BUFFERS_PER_SET * abi::BUFFER_DESCRIPTOR_BYTES;
        put(&mut table, abi::table::DESCRIPTOR_SETS + 4 * set, &[address]);
    }
    memory.map(DRIVER_TABLE, table);
    Ok(memory)
}

/// A descriptor for each buffer number. That of a missing buffer leads to where it would be, so that using it faults.
fn descriptors(dispatch: &Dispatch) -> Vec<u8> {
    let last = dispatch.buffers.range(..BINDINGS).next_back().map_or(0, |(&binding, _)| binding);
    let mut descriptors = Vec::new();
    for binding in 0..BINDINGS.min(last + WIDEST_LOAD as u32 / abi::BUFFER_DESCRIPTOR_BYTES) {
        let size = dispatch.buffers.get(&binding).and_then(|bytes| u32::try_from(bytes.len()).ok());
        descriptors.extend(Dispatch::address_of(binding).to_le_bytes());
        descriptors.extend([size.unwrap_or(u32::MAX), abi::RAW_BUFFER].map(u32::to_le_bytes).concat());
    }
    descriptors
}

/// The buffer that the dispatch lacks, if that is why there is no memory at `address`.
pub(super) fn missing_at(memory: &mut Memory, address: u64) -> Option<u32> {
    let descriptor_bytes = u64::from(abi::BUFFER_DESCRIPTOR_BYTES);
    let (number, start) = match address {
        PUSH_CONSTANTS..DESCRIPTOR_SETS => (Dispatch::PUSH_CONSTANTS, PUSH_CONSTANTS),
        DESCRIPTOR_SETS..CONSTANT_DATA => return Some(((address - DESCRIPTOR_SETS) / descriptor_bytes) as u32),
        CONSTANT_DATA.. => (Dispatch::CONSTANT_DATA, CONSTANT_DATA),
        _ => {
            let (binding, _) = Dispatch::locate(address).filter(|&(binding, _)| binding < BINDINGS)?;
            (binding, Dispatch::address_of(binding))
        }
    };
    memory.bytes(start, 1).is_none().then_some(number)
}

pub(super) fn take_buffers(mut memory: Memory, dispatch: &mut Dispatch) {
    for (&binding, bytes) in dispatch.buffers.range_mut(..BINDINGS) {
        *bytes = memory.unmap(Dispatch::address_of(binding)).unwrap_or_default();
    }
}

pub(super) fn start_waves(group: [u32; 3], local_size: [u32; 3], size: Wave) -> Result<Vec<Wavefront>, Error> {
    let (threads, [width, height, _]) = (abi::workgroup_size(local_size)?, local_size);
    let count = threads.div_ceil(size.lanes());
    let start = |index: u32| {
        let mut wave = Wavefront::new(Generation::Rdna2, size);
        let first = index * size.lanes();
        let lanes = (threads - first).min(size.lanes());
        wave.set_scalars(EXEC, 2, u64::MAX >> (64 - lanes));
        wave.set_scalars(abi::DRIVER_TABLE, 2, DRIVER_TABLE);
        wave.set_scalars(abi::DESCRIPTOR_SET, 1, DESCRIPTOR_SETS);
        wave.scalars[compute::WORKGROUP_ID.into()..][..3].copy_from_slice(&group);
        wave.set_scalars(
            compute::WAVE_INFO,
            1,
            (count | index << ORDERED_ID_SHIFT | index << compute::WAVE_INDEX_SHIFT).into(),
        );
        wave.set_scalars(compute::SCRATCH_OFFSET, 1, 0);
        for (lane, thread) in (first..first + lanes).enumerate() {
            for (axis, id) in [thread % width, thread / width % height, thread / width / height].into_iter().enumerate()
            {
                wave.vectors[axis][lane] = id;
            }
        }
        wave
    };
    Ok((0..count).map(start).collect())
}
