//! A verification's world, as the emulator's host.
//!
//! Asahi's NIR spells out its addresses, so they are made up like any other input. For generic NIR our code finds the
//! buffers through the driver's tables. Those give addresses of a form that no made-up pointer has, which lead back to
//! the memory that the NIR names.

use nir_eval::machine::{self, Address, Key, Memory, World};
use nir_ir::ops::Intrinsic::load_constant_base_ptr;

use super::{Loaded, primitives};
use crate::abi;
use crate::emulator::{Fault, Host, MissingData, Pipeline, Place, Space};
use crate::records::Buffer;

/// The top byte of such an address. The number of a table or a buffer follows, and then room for offsets of either sign.
const TAG: u64 = 0xa5;
const TAG_SHIFT: u32 = 56;
const NUMBER_SHIFT: u32 = 38;
const NUMBERS: u64 = 1 << (TAG_SHIFT - NUMBER_SHIFT);
const MIDDLE: u64 = 1 << (NUMBER_SHIFT - 1);

const ROOT_TABLE: u64 = NUMBERS - 1;
const DESCRIPTOR_SET: u64 = NUMBERS - 2;
const GROUP_COUNTS: u64 = NUMBERS - 3;
const TEXTURE_TABLE: u64 = NUMBERS - 4;
const CONSTANT_DATA: u64 = NUMBERS - 5;

fn address_of(number: u64) -> u64 {
    TAG << TAG_SHIFT | (number % NUMBERS) << NUMBER_SHIFT | MIDDLE
}

pub(super) struct Verification<'a> {
    pub world: &'a mut dyn World,
    pub code: &'a Loaded,
    /// The binding of each buffer whose address has been read, by its number.
    pub buffers: Vec<u64>,
}

pub(super) fn buffer_size(world: &mut dyn World, binding: u64) -> u64 {
    world.input(Key("the size of buffer", binding), None, 32)
}

impl Verification<'_> {
    /// Whether the uniforms that point to the driver's tables are ours to fill.
    fn has_tables(&self) -> bool {
        let halves = abi::ROOT_TABLE.range().start..abi::DESCRIPTOR_SET.range().end;
        self.code.constants.is_none() && !self.code.named_uniforms.contains_any_in_range(halves)
    }

    fn buffer_address(&mut self, binding: u64) -> u64 {
        let number = self.buffers.iter().position(|&known| known == binding).unwrap_or_else(|| {
            self.buffers.push(binding);
            self.buffers.len() - 1
        });
        address_of(number as u64)
    }

    fn read_table(&mut self, table: u64, address: u64, thread: u64) -> Option<u64> {
        let word_of = |pointer: u64| pointer >> (8 * (address % 8));
        let (offset, descriptor_bytes) = (address as u32, u64::from(abi::BUFFER_DESCRIPTOR_BYTES));
        let binding = address % MIDDLE / descriptor_bytes;
        Some(match table {
            GROUP_COUNTS => (*self.world.launch().groups.get(offset as usize / 4)?).into(),
            TEXTURE_TABLE => self.pipeline()?.texture_table_word(offset).into(),
            DESCRIPTOR_SET if address % descriptor_bytes < abi::BUFFER_SIZE_OFFSET.into() => {
                word_of(self.buffer_address(binding))
            }
            DESCRIPTOR_SET => buffer_size(self.world, binding),
            _ if offset >= abi::ROOT_RECORDS => {
                word_of(primitives::address_of(Buffer::ALL.into_iter().find(|it| it.root_offset() == offset & !7)?))
            }
            _ => match offset & !7 {
                abi::ROOT_GROUP_COUNTS => word_of(address_of(GROUP_COUNTS)),
                abi::ROOT_CONSTANT_DATA if self.code.interface.has_constant_pointer => {
                    word_of(self.world.system_value(load_constant_base_ptr, 0, thread))
                }
                abi::ROOT_CONSTANT_DATA => word_of(address_of(CONSTANT_DATA)),
                _ => self.world.system_value(abi::ROOT_VALUES.iter().find(|value| value.1 == offset)?.0, 0, 0),
            },
        })
    }
}

impl Host for Verification<'_> {
    fn step(&mut self, offset: usize, _lanes: u32) -> Result<(), Fault> {
        self.world.step(offset as u32).map_err(Fault::World)
    }

    fn uniform(&mut self, half: usize) -> Result<u16, Fault> {
        if self.code.named_uniforms.contains(half) {
            return Ok(self.world.uniform(half as u32));
        }
        if let Some(constants) = &self.code.constants {
            return constants.get(&(half as u16)).copied().ok_or(Fault::Missing(MissingData::Constant(half / 2)));
        }
        let tables =
            [(abi::ROOT_TABLE, ROOT_TABLE), (abi::DESCRIPTOR_SET, DESCRIPTOR_SET), (abi::TEXTURE_TABLE, TEXTURE_TABLE)];
        match tables.into_iter().find(|(span, _)| span.range().contains(&half)) {
            Some((span, table)) if self.has_tables() => {
                Ok((address_of(table) >> (16 * (half - span.range().start))) as u16)
            }
            Some(_) => Err(Fault::Unsupported),
            None => Err(Fault::Missing(MissingData::Uniform(half / 2))),
        }
    }

    fn exchange(&mut self, thread: u64, Place { space, address, size }: Place, new: Option<u32>) -> Result<u32, Fault> {
        let emitted =
            self.code.interface.records.as_ref().and_then(|records| primitives::emitted_word(records, address));
        if let (Some(key), Some(value)) = (emitted, new) {
            self.world.output(key, thread, 32, value.into());
            return Ok(value);
        }
        let (number, offset) = ((address >> NUMBER_SHIFT) % NUMBERS, address as u32);
        let (memory, offset) = match number {
            // An address in threadgroup memory has 16 bits.
            _ if space == Space::Threadgroup => (Memory::Shared, (address as u16).into()),
            _ if address >> TAG_SHIFT != TAG || !self.has_tables() => (Memory::Global, address),
            ROOT_TABLE if !(..abi::ROOT_PUSH_CONSTANTS).contains(&offset) => {
                (Memory::PushConstants, (offset - abi::ROOT_PUSH_CONSTANTS).into())
            }
            CONSTANT_DATA => (Memory::ConstantData, offset.into()),
            ROOT_TABLE | DESCRIPTOR_SET | GROUP_COUNTS | TEXTURE_TABLE => {
                let reason = || machine::Fault::unsupported(None, "the code reads driver state that is not made up");
                return self
                    .read_table(number, address, thread)
                    .map(|it| it as u32)
                    .ok_or_else(|| Fault::World(reason()));
            }
            _ => match self.buffers.get(number as usize) {
                Some(&binding) => (Memory::Storage(binding), offset.into()),
                None => (Memory::Global, address),
            },
        };
        let address = Address { memory, offset };
        let Some(value) = new else { return Ok(self.world.read(thread, address, size) as u32) };
        self.world.write(thread, address, size, u64::from(value) & (u64::MAX >> (64 - 8 * size)));
        Ok(value)
    }

    fn pipeline(&mut self) -> Option<Pipeline<'_>> {
        Some(Pipeline { world: self.world, interface: &self.code.interface })
    }
}
