//! The memory and the registers that a compute shader starts with.

use nir_backend::{Error, Memory};
use nir_eval::Dispatch;

use super::wavefront::Wavefront;
use crate::abi::{self, compute};
use crate::isa::{EXEC, Wave};

const DRIVER_TABLE: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x1000;
const DESCRIPTOR_SET: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x10_0000;
const BINDINGS: u32 = 4096;
const PUSH_CONSTANT_BYTES: usize = 4096;

fn put(bytes: &mut [u8], offset: u32, words: &[u32]) {
    let words = words.iter().flat_map(|word| word.to_le_bytes());
    bytes[offset as usize..].iter_mut().zip(words).for_each(|(byte, value)| *byte = value);
}

/// Moves the buffers into a device's memory, with the tables that lead to them.
pub(super) fn map_memory(dispatch: &mut Dispatch) -> Result<Memory, Error> {
    if let Some((binding, _)) = dispatch.buffers.range(BINDINGS..Dispatch::PUSH_CONSTANTS).next() {
        return Err(Error::new(None, format!("binding {binding} is past the descriptor set's {BINDINGS}")));
    }
    let mut memory = Memory::default();
    let mut set = vec![0; (BINDINGS * abi::BUFFER_DESCRIPTOR_BYTES) as usize];
    for (&binding, bytes) in dispatch.buffers.range_mut(..BINDINGS) {
        let address = Dispatch::address_of(binding);
        let size = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        let descriptor = [address as u32, (address >> 32) as u32, size, abi::RAW_BUFFER];
        put(&mut set, binding * abi::BUFFER_DESCRIPTOR_BYTES, &descriptor);
        memory.map(address, std::mem::take(bytes));
    }
    memory.map(DESCRIPTOR_SET, set);

    let mut table = vec![0; abi::table::PUSH_CONSTANTS as usize];
    table.extend(dispatch.buffers.get(&Dispatch::PUSH_CONSTANTS).into_iter().flatten());
    table.resize(table.len().max(PUSH_CONSTANT_BYTES), 0);
    put(&mut table, abi::table::WORKGROUP_COUNT, &dispatch.groups);
    put(&mut table, abi::table::DESCRIPTOR_SETS, &[DESCRIPTOR_SET as u32; abi::DESCRIPTOR_SET_COUNT as usize]);
    memory.map(DRIVER_TABLE, table);
    Ok(memory)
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
        let mut wave = Wavefront::new(size);
        let first = index * size.lanes();
        let lanes = (threads - first).min(size.lanes());
        wave.set_scalars(EXEC, 2, u64::MAX >> (64 - lanes));
        wave.set_scalars(abi::DRIVER_TABLE, 2, DRIVER_TABLE);
        wave.set_scalars(abi::DESCRIPTOR_SET, 1, DESCRIPTOR_SET);
        wave.scalars[compute::WORKGROUP_ID.into()..][..3].copy_from_slice(&group);
        wave.set_scalars(compute::WAVE_INFO, 1, (count | index << compute::WAVE_INDEX_SHIFT).into());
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
