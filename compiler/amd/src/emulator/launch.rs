//! The memory and the registers that a compute shader starts with.

use nir_backend::{Error, Memory};
use nir_eval::Dispatch;

use super::wavefront::{Wavefront, lanes_of};
use crate::abi::{self, Given, compute};
use crate::isa::{Generation, Operand, TTMP, Wave};

// These lie above the buffer with a driver's own tables, which starts where 32-bit addresses do.
const DRIVER_TABLE: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7000_0000;
const PUSH_CONSTANTS: u64 = DRIVER_TABLE + abi::table::PUSH_CONSTANTS as u64;
pub(super) const DESCRIPTOR_SETS: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7100_0000;
pub(super) const CONSTANT_DATA: u64 = (abi::ADDRESS_HIGH as u64) << 32 | 0x7200_0000;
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

/// The low half of a set's address.
pub(super) fn descriptor_set(set: u32) -> u32 {
    DESCRIPTOR_SETS as u32 + set * Dispatch::BUFFERS_PER_SET * abi::BUFFER_DESCRIPTOR_BYTES
}

/// Moves the buffers into a device's memory, with the tables that lead to them.
pub(super) fn map_memory(dispatch: &mut Dispatch, local_size: [u32; 3]) -> Result<Memory, Error> {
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
    put(&mut table, abi::table::DIMENSIONS, &[dispatch.dimensions(local_size)]);
    for set in 0..abi::DESCRIPTOR_SET_COUNT {
        put(&mut table, abi::table::DESCRIPTOR_SETS + 4 * set, &[descriptor_set(set)]);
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

/// Fills in the arguments of the wave of a workgroup that starts with thread `first`.
pub(super) fn start_wave(
    wave: &mut Wavefront,
    generation: Generation,
    group: [u32; 3],
    first: u32,
    local_size: [u32; 3],
) {
    let (start, [x, y, z]) = (Position { local_size, size: wave.size, thread: first }, group);
    let scalars = [
        (Given::DriverTable, 2, DRIVER_TABLE),
        (Given::DescriptorSet, 1, DESCRIPTOR_SETS),
        (Given::WorkgroupId(0), 1, x.into()),
        (Given::WorkgroupId(1), 1, y.into()),
        (Given::WorkgroupId(2), 1, z.into()),
        (Given::WaveInfo, 1, start.wave_info().into()),
    ];
    let count = if generation == Generation::Rdna4 { 2 } else { scalars.len() };
    for &(given, size, value) in &scalars[..count] {
        given.usual_register(generation).into_iter().for_each(|register| wave.set_scalars(register, size, value));
    }
    match generation {
        Generation::Rdna2 => wave.set_scalars(compute::SCRATCH_OFFSET, 1, 0),
        Generation::Rdna3 => {}
        Generation::Rdna4 => {
            wave.set_scalars(TTMP + compute::TRAP_X, 1, x.into());
            wave.set_scalars(TTMP + compute::TRAP_Y_AND_Z, 1, (y | z << compute::TRAP_Z_SHIFT).into());
            let index = start.wave_index() << compute::TRAP_WAVE_INDEX_SHIFT;
            wave.set_scalars(TTMP + compute::TRAP_WAVE_INDEX, 1, index.into());
        }
    }
    for lane in lanes_of(wave.exec()) {
        let position = Position { thread: first + lane as u32, ..start };
        let ids = if generation == Generation::Rdna2 { &position.local_id()[..] } else { &[position.packed_id()] };
        (0..).zip(ids).for_each(|(register, &id)| wave.set_word(Operand::Vector(register, 1), 0, lane, id));
    }
}

/// Where a thread is in its workgroup.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub local_size: [u32; 3],
    pub size: Wave,
    pub thread: u32,
}

impl Position {
    pub(super) fn local_id(self) -> [u32; 3] {
        let Self { local_size: [width, height, _], thread, .. } = self;
        [thread % width, thread / width % height, thread / width / height]
    }

    pub(super) fn packed_id(self) -> u32 {
        self.local_id().into_iter().rfold(0, |packed, id| packed << compute::PACKED_ID_BITS | id)
    }

    pub(super) fn wave_index(self) -> u32 {
        self.thread / self.size.lanes()
    }

    /// `tg_size`.
    pub(super) fn wave_info(self) -> u32 {
        let count = self.local_size.iter().product::<u32>().div_ceil(self.size.lanes());
        count | self.wave_index() << ORDERED_ID_SHIFT | self.wave_index() << compute::WAVE_INDEX_SHIFT
    }
}
