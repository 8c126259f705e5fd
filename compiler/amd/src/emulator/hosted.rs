//! The world of a verification, as a wave sees it.
//!
//! A driver's NIR has the same addresses and descriptors as its code, so those pass through. Generic NIR has bindings and
//! locations instead, and the tables of our ABI, which lead our code to them, are made up here.

use std::collections::BTreeMap;

use nir_eval::Dispatch;
use nir_eval::machine::{Address, Attribute, Memory, Texel, World};
use nir_ir::attribute::Location;
use nir_ir::ops::Intrinsic;
use smallvec::SmallVec;

use super::device::Place;
use super::launch::{DESCRIPTOR_SETS, descriptor_set};
use super::{Fault, follows_code};
use crate::abi::{self, Output, table};
use crate::isa::export::{DUAL_SOURCES, FIRST_PARAMETER};

/// How far each of the made-up tables reaches.
const TABLE_BYTES: u64 = 1 << 24;
/// Where the images are among the sets. They come last, since an array of them may be long.
const IMAGES: u32 = 1 << 22;
/// The last word of a made-up descriptor, by which it is known. The first is its own address.
const DESCRIPTOR_MARK: u32 = 0x6e69_722d;
const ATTRIBUTE_RING: [u32; 4] = [DESCRIPTOR_MARK; 4];

// No pointer that is made up for the NIR is likely to lead here, as it may well among the 32-bit addresses.
pub(super) const DRIVER_TABLE: u64 = 0x7c0d_7ab1_0000_0000;
const CONSTANT_DATA: u64 = DRIVER_TABLE + 2 * TABLE_BYTES;
pub(super) const SAMPLE_POSITIONS: u64 = CONSTANT_DATA + TABLE_BYTES;

/// Each sample has a row and a column of its pixel to itself.
pub(super) fn sample_position(sample: u32) -> [f32; 2] {
    [5, 11].map(|step| ((sample % abi::MOST_SAMPLES * step + 3) % abi::MOST_SAMPLES) as f32 / abi::MOST_SAMPLES as f32)
}

/// What our own ABI has made of the NIR's bindings and locations.
#[derive(Default)]
pub(super) struct Bindings {
    /// The location of each vertex attribute, and of each of a fragment shader's if the NIR has them as variables.
    pub inputs: BTreeMap<u32, Location>,
    /// What each target's channel stands for.
    pub outputs: BTreeMap<(u32, u8), Vec<Output>>,
    /// Otherwise their addresses are ordinary memory.
    pub has_sets: bool,
}

impl Bindings {
    /// The arguments that lead to the tables, where the NIR doesn't read those for a purpose of its own.
    pub(super) const ARGUMENTS: [u64; 2] = [DRIVER_TABLE, DESCRIPTOR_SETS];
}

pub(super) struct Hosted<'a> {
    pub world: &'a mut dyn World,
    /// Only our own code has these, and the address at which it looks for the driver's table.
    pub bindings: Option<(&'a Bindings, u64)>,
    /// The arguments of which one tells interpolation where the primitives' attributes are.
    pub primitive_masks: Vec<u32>,
    /// Of the wave that is running.
    pub first_thread: u64,
}

pub(super) type Words = SmallVec<[u32; 8]>;

impl Hosted<'_> {
    pub(super) fn thread(&self, lane: usize) -> u64 {
        self.first_thread + lane as u64
    }

    pub(super) fn read(&mut self, lane: usize, place: Place, size: u8) -> Result<u64, Fault> {
        if let Place::Global(address) = place
            && let Some(word) = self.table_word(address)
        {
            return Ok(word.into());
        }
        let address = self.address(place)?;
        Ok(self.world.read(self.thread(lane), address, size))
    }

    pub(super) fn write(&mut self, lane: usize, place: Place, size: u8, value: u64) -> Result<(), Fault> {
        if let (Place::Buffer { descriptor, offset, .. }, Some((bindings, _))) = (place, self.bindings)
            && descriptor == ATTRIBUTE_RING
        {
            let (parameter, channel) = (offset / abi::PARAMETER_BYTES, offset % abi::PARAMETER_BYTES / 4);
            // A channel that the NIR leaves alone is stored too.
            if bindings.outputs.contains_key(&(FIRST_PARAMETER + parameter, channel as u8)) {
                self.export(lane, (FIRST_PARAMETER + parameter, 0), channel as u8, value as u32);
            }
            return Ok(());
        }
        let address = self.address(place)?;
        self.world.write(self.thread(lane), address, size, value);
        Ok(())
    }

    fn address(&mut self, place: Place) -> Result<Address, Fault> {
        let (memory, offset) = match place {
            Place::Global(address) => {
                let within = |start| self.bindings.and(offset_in(start, address));
                match (within(DRIVER_TABLE + u64::from(table::PUSH_CONSTANTS)), within(CONSTANT_DATA)) {
                    (Some(offset), _) => (Memory::PushConstants, offset),
                    (_, Some(offset)) => (Memory::ConstantData, offset),
                    _ => return Ok(Address { memory: Memory::Global, offset: address }),
                }
            }
            Place::Buffer { descriptor, index, offset, scalar_offset } => {
                let base = u64::from(descriptor[1]) << 32 | u64::from(descriptor[0]);
                let memory = match self.offset_in_sets(&descriptor) {
                    Some(offset) => Memory::Storage((offset / abi::BUFFER_DESCRIPTOR_BYTES).into()),
                    None if follows_code(base) => Memory::ConstantData,
                    None => self.world.buffer(&descriptor, index),
                };
                (memory, offset.wrapping_add(scalar_offset))
            }
            Place::DataShare(offset) => (Memory::Shared, offset),
            Place::GlobalDataShare(offset) => (Memory::DataShare, offset),
            Place::Scratch(_) => return Err("scratch memory is a wave's own".into()),
        };
        Ok(Address { memory, offset: offset.into() })
    }

    /// The word at `address`, if that is in the driver's table or a descriptor set of our ABI.
    fn table_word(&mut self, address: u64) -> Option<u32> {
        let (bindings, table_address) = self.bindings?;
        if let Some(offset) = offset_in(DESCRIPTOR_SETS, address).filter(|_| bindings.has_sets) {
            return Some([address as u32, 0, u32::MAX, DESCRIPTOR_MARK][offset as usize / 4 % 4]);
        }
        if let Some(offset) = offset_in(SAMPLE_POSITIONS, address) {
            return Some(sample_position(offset / abi::SAMPLE_POSITION_BYTES)[offset as usize / 4 % 2].to_bits());
        }
        let offset = offset_in(table_address, address)?;
        let word_after = |start: u32| (offset - start) / 4;
        Some(match offset {
            table::CONSTANT_DATA..table::WORKGROUP_COUNT => {
                (CONSTANT_DATA >> (32 * word_after(table::CONSTANT_DATA))) as u32
            }
            // The rest is the driver's own table, if the NIR has one at this address.
            _ if table_address != DRIVER_TABLE => return None,
            table::GLOBAL_OFFSET..table::DESCRIPTOR_SETS => 0,
            table::DIMENSIONS => self.world.system_value(Intrinsic::load_work_dim, 0, self.first_thread) as u32,
            table::ATTRIBUTE_RING..table::GLOBAL_OFFSET => {
                *ATTRIBUTE_RING.get(word_after(table::ATTRIBUTE_RING) as usize)?
            }
            table::WORKGROUP_COUNT..table::ATTRIBUTE_RING => {
                let axis = word_after(table::WORKGROUP_COUNT) as u8;
                self.world.system_value(Intrinsic::load_num_workgroups, axis, self.first_thread) as u32
            }
            table::DESCRIPTOR_SETS..table::PUSH_CONSTANTS => match word_after(table::DESCRIPTOR_SETS) {
                abi::IMAGE_SET => descriptor_set(0) + IMAGES,
                set => descriptor_set(set),
            },
            _ => return None,
        })
    }

    /// How far a made-up descriptor is from the start of set 0.
    fn offset_in_sets(&self, descriptor: &[u32]) -> Option<u32> {
        self.bindings.filter(|_| descriptor.get(3) == Some(&DESCRIPTOR_MARK))?;
        Some(descriptor[0].wrapping_sub(DESCRIPTOR_SETS as u32))
    }

    /// The index of a made-up descriptor in a set whose bindings take `stride` bytes.
    fn binding_in(&self, set: u32, stride: u32, descriptor: &[u32]) -> Option<u32> {
        let set_bytes = Dispatch::BUFFERS_PER_SET * abi::BUFFER_DESCRIPTOR_BYTES;
        let offset = self.offset_in_sets(descriptor)?.checked_sub(set * set_bytes)?;
        (offset < set_bytes).then_some(offset / stride)
    }

    /// An image or a sampler, as the world names it.
    pub(super) fn resource(&self, descriptor: &[u32]) -> Words {
        match self.offset_in_sets(descriptor).and_then(|offset| offset.checked_sub(IMAGES)) {
            Some(offset) => Words::from_slice(&[offset / abi::IMAGE_BINDING_BYTES]),
            None => Words::from_slice(descriptor),
        }
    }

    /// One channel of an element of a buffer whose descriptor has the format.
    pub(super) fn read_element(&mut self, lane: usize, element: &Texel<'_>, channel: u8, bits: u8) -> u64 {
        let attribute = self.binding_in(abi::VERTEX_BUFFER_SET, abi::BUFFER_DESCRIPTOR_BYTES, element.image);
        match attribute.and_then(|attribute| self.input_location(attribute)) {
            Some(location) => self.world.read_input(location, channel, self.thread(lane)).into(),
            None => self.world.read_texel(self.thread(lane), element, channel, bits),
        }
    }

    fn input_location(&self, attribute: u32) -> Option<Location> {
        self.bindings?.0.inputs.get(&attribute).copied()
    }

    /// `P0`, `P10` and `P20` of one channel of a fragment's attribute.
    pub(super) fn parameters(&mut self, lane: usize, attribute: u32, channel: u8) -> [u32; 3] {
        let attribute = self.input_location(attribute).map_or(Attribute::Base(attribute), Attribute::Location);
        self.world.parameters(attribute, channel, self.thread(lane))
    }

    pub(super) fn export(&mut self, lane: usize, (target, row): (u32, u32), channel: u8, value: u32) {
        let thread = self.thread(lane);
        // In a dual-source export, the lane tells the colour and the target the pixel.
        let (owner, own_target) = match DUAL_SOURCES.iter().position(|&dual| dual == target) {
            Some(pixel) => (self.thread(lane & !1 | pixel), lane as u32 & 1),
            None => (thread, target),
        };
        match self.bindings.and_then(|(bindings, _)| bindings.outputs.get(&(own_target, channel))) {
            Some(outputs) => outputs.iter().for_each(|&Output { location, component, shift, bits }| {
                let own = value >> shift & u32::MAX >> (32 - bits);
                self.world.write_output(location, component, owner, bits, own.into());
            }),
            // A channel that only the other colour has.
            None if own_target != target && self.bindings.is_some_and(|(bindings, _)| !bindings.outputs.is_empty()) => {
            }
            None => self.world.export(thread, target, row, channel, value),
        }
    }
}

fn offset_in(start: u64, address: u64) -> Option<u32> {
    address.checked_sub(start).filter(|&offset| offset < TABLE_BYTES).map(|offset| offset as u32)
}
