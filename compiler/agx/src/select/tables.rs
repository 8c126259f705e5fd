//! Reads the driver's tables: the root table, the buffers' descriptors and the texture table.

use nir_backend::Source;

use super::memory::moving;
use super::{Result, Selector};
use crate::abi;
use crate::builder::{Builder, Parts};
use crate::isa::settings::Format;
use crate::isa::{Opcode, Setting, Span};
use crate::op::{self, constant, constant_of, immediate};
use crate::uniforms::Entry;

impl Builder {
    /// `count` words as one vector, from `index << shift` words after `base`.
    pub(super) fn load_words(&mut self, base: Source, index: Source, shift: u8, count: u8) -> Source {
        let is_unsigned = constant_of(index).is_none_or(|index| index >> 31 != 0);
        let load = moving(Opcode::DeviceLoad, Format::I32, count.into(), 2);
        self.compute(
            load.with(Setting::Shift, shift).with(Setting::UnsignedIndex, is_unsigned),
            2 * count,
            [base, index],
        )
    }
}

impl Selector<'_> {
    /// The preamble loads it if its `offset` in bytes is a constant and there is a uniform to spare.
    pub(super) fn table_entry(&mut self, table: Span, offset: Source, words: u8) -> Source {
        let entry = constant_of(offset).map(|offset| Entry { table, offset: offset as u32, words });
        if let Some(uniform) = entry.filter(|_| !self.is_preamble).and_then(|entry| self.uniforms.entry(entry)) {
            return uniform;
        }
        let index = self.code.shift_right(offset, immediate(2));
        self.code.load_words(op::uniform(table), index, 0, words)
    }

    pub(super) fn root_entry(&mut self, offset: u32, words: u8) -> Source {
        self.table_entry(abi::ROOT_TABLE, constant(offset.into(), 2), words)
    }

    /// From `offset` bytes into the descriptor of the buffer whose binding is that source.
    pub(super) fn buffer_descriptor(&mut self, source: usize, offset: u32, words: u8) -> Result<Source> {
        if self.vector(source).len() != 1 {
            return Err(self.error("needs a binding number, not a descriptor"));
        }
        let binding = self.sized(source, 2);
        let place = constant_of(binding).map(|binding| binding * u64::from(abi::BUFFER_DESCRIPTOR_BYTES));
        if let Some(place) = place.filter(|&place| place <= u32::MAX.into()) {
            return Ok(self.table_entry(abi::DESCRIPTOR_SET, constant(place + u64::from(offset), 2), words));
        }
        let (shift, skipped) = ((abi::BUFFER_DESCRIPTOR_BYTES / 4).ilog2() as u8, offset as u8 / 4);
        let descriptor = self.code.load_words(op::uniform(abi::DESCRIPTOR_SET), binding, shift, skipped + words);
        let descriptor = self.code.split(descriptor, 2);
        Ok(self.code.collect(&descriptor[skipped.into()..]))
    }

    pub(super) fn group_counts(&mut self) -> Parts {
        let address = self.root_entry(abi::ROOT_GROUP_COUNTS, 2);
        let counts = self.code.load_words(address, constant(0, 2), 0, 3);
        self.code.split(counts, 2)
    }
}
