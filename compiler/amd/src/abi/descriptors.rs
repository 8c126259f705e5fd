//! Where generic NIR finds its descriptors, push constants and constant data.

use nir_backend::Source;

use super::{
    ADDRESS_HIGH, Abi, BUFFER_DESCRIPTOR_BYTES, Given, IMAGE_BINDING_BYTES, IMAGE_SET, RING_SET, SAMPLER_OFFSET,
    VERTEX_BUFFER_SET, table,
};
use crate::builder::{Address, Builder, Space};
use crate::isa::Generation;
use crate::machine::{SGPR, VGPR, constant};

/// The buffers that link the stages of generic NIR, in the order of their descriptors. Each is an array of records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ring {
    VertexInputs,
    /// A patch is a primitive too.
    PrimitiveInputs,
    VertexOutputs,
    PrimitiveOutputs,
    TaskPayload,
    /// Of vertices and primitives, or of mesh workgroups.
    Counts,
    /// What the queries of a draw add up.
    Statistics,
}

impl Ring {
    pub(super) fn name(self) -> &'static str {
        [
            "vertex inputs",
            "patch inputs",
            "vertex outputs",
            "primitive outputs",
            "task payloads",
            "counts",
            "statistics",
        ][self as usize]
    }
}

impl Abi {
    pub(super) fn driver_table(&mut self, code: &mut Builder) -> Source {
        let table = if code.generation == Generation::Rdna2 { Given::Numbered(0) } else { Given::DriverTable };
        let halves = self.argument(code, SGPR, table, 2);
        code.tuple(&halves)
    }

    /// The low half of a descriptor set's address.
    fn descriptor_set(&mut self, code: &mut Builder, set: u32) -> Source {
        self.launch.interface.reads_sets = true;
        if set == 0 {
            let first = if code.generation == Generation::Rdna2 { Given::Numbered(1) } else { Given::DescriptorSet };
            return self.word_argument(code, SGPR, first);
        }
        let driver_table = self.driver_table(code);
        code.scalar_words(driver_table, constant(table::DESCRIPTOR_SETS + 4 * set), 1)[0]
    }

    /// The descriptor of `words` words at an offset from a 32-bit address.
    pub(crate) fn descriptor_at(&self, code: &mut Builder, set: Source, offset: Source, words: u32) -> Source {
        let base = code.tuple(&[set, constant(ADDRESS_HIGH)]);
        let words = code.scalar_words(base, offset, words);
        code.tuple(&words)
    }

    /// The descriptor of a UBO or an SSBO.
    pub(crate) fn buffer_descriptor(&mut self, code: &mut Builder, binding: Source) -> Source {
        let set = self.descriptor_set(code, 0);
        let offset = code.multiply(binding, constant(BUFFER_DESCRIPTOR_BYTES));
        self.descriptor_at(code, set, offset, 4)
    }

    pub(crate) fn vertex_buffer_descriptor(&mut self, code: &mut Builder, attribute: u32) -> Source {
        let set = self.descriptor_set(code, VERTEX_BUFFER_SET);
        self.descriptor_at(code, set, constant(attribute * BUFFER_DESCRIPTOR_BYTES), 4)
    }

    /// The descriptor of an image or a texture, which has `words` words.
    pub(crate) fn image_descriptor(&mut self, code: &mut Builder, binding: Source, words: u32) -> Source {
        self.within_image_binding(code, binding, 0, words)
    }

    pub(crate) fn sampler_descriptor(&mut self, code: &mut Builder, binding: Source) -> Source {
        self.within_image_binding(code, binding, SAMPLER_OFFSET, 4)
    }

    fn within_image_binding(&mut self, code: &mut Builder, binding: Source, offset: u32, words: u32) -> Source {
        let set = self.descriptor_set(code, IMAGE_SET);
        let start = code.multiply(binding, constant(IMAGE_BINDING_BYTES));
        let place = code.add(start, constant(offset));
        self.descriptor_at(code, set, place, words)
    }

    /// Where each lane's vertex has its first parameter.
    pub(crate) fn attribute_ring(&mut self, code: &mut Builder) -> Address {
        let driver_table = self.driver_table(code);
        let words = code.scalar_words(driver_table, constant(table::ATTRIBUTE_RING), 4);
        let (descriptor, index) = (code.tuple(&words), Some(code.lane_index()));
        let scalar_offset = self.word_argument(code, SGPR, Given::AttributeOffset);
        Address::start_of(Space::Buffer { descriptor, index, scalar_offset, is_swizzled: true })
    }

    /// A record of a ring, counted from the first that is the invocation's.
    pub(crate) fn ring_record(&mut self, code: &mut Builder, ring: Ring, record: Source) -> Address {
        self.launch.interface.incomparable = Some("what goes through a ring between the stages");
        let (set, first) =
            (self.descriptor_set(code, RING_SET), self.word_argument(code, VGPR, Given::FirstRecord(ring)));
        let descriptor = self.descriptor_at(code, set, constant(ring as u32 * BUFFER_DESCRIPTOR_BYTES), 4);
        Address::of_element(descriptor, code.add(first, record))
    }

    /// The 64-bit address of the table of sample positions.
    pub(crate) fn sample_positions(&mut self, code: &mut Builder) -> Source {
        let halves = self.argument(code, SGPR, Given::SamplePositions, 2);
        code.tuple(&halves)
    }

    /// A 64-bit address, and the offset of the push constants from it.
    pub(crate) fn push_constants(&mut self, code: &mut Builder) -> (Source, u32) {
        (self.driver_table(code), table::PUSH_CONSTANTS)
    }

    /// The 64-bit address of what `load_constant` reads.
    pub(crate) fn constant_data(&mut self, code: &mut Builder) -> Source {
        let driver_table = self.driver_table(code);
        let halves = code.scalar_words(driver_table, constant(table::CONSTANT_DATA), 2);
        code.tuple(&halves)
    }
}
