//! The inputs and outputs of tessellation, geometry, task and mesh shaders that no driver has lowered yet.
//!
//! They are records of the [rings](Ring) of our own ABI. A record has 16 bytes for each slot, by Mesa's number for it.

use nir_backend::{Source, Value};
use nir_ir::attribute::{Access, Location, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Memory, SourceRole};
use nir_ir::{Index, Indices, Instr, Shape, Stage};

use super::Selector;
use super::address::position;
use super::memory::Alignment;
use super::refusal::{Refusal, below};
use super::slots::{Channels, Part};
use crate::abi::{PARAMETER_BYTES, Ring};
use crate::builder::{Address, Sources, Visibility};
use crate::isa::Opcode::{buffer_atomic_add, v_and_b32, v_or_b32};
use crate::machine::{VGPR, constant};

const SLOT_COUNT: u32 = 112;
const STREAM_COUNT: u32 = 4;
/// After its slots, an emitted vertex has a word with its stream. Above that is a bit for each stream whose strip has ended.
const VERTEX_FLAGS: u32 = SLOT_COUNT * PARAMETER_BYTES;
const STREAM_BITS: u32 = 2;
/// The counts are a pair of vertices and primitives for each stream, and then the number of emitted records.
const STREAM_COUNTS_BYTES: u32 = 8;
const RECORD_COUNT: u32 = STREAM_COUNT * STREAM_COUNTS_BYTES;

/// The variables of a geometry shader.
#[derive(Clone, Copy)]
pub(super) struct Emitter {
    emitted: Value,
    ended_strips: Value,
}

fn stream_of(indices: &Indices) -> Result<u32, Refusal> {
    below(STREAM_COUNT, Index::stream_id, indices.stream_id().or_if_absent(0)?)
}

impl Selector<'_> {
    pub(super) fn start_emitting(&mut self) {
        let [emitted, ended_strips] = [(); 2].map(|()| self.code.copy_to(VGPR, constant(0)));
        self.emitter = Some(Emitter { emitted, ended_strips });
    }

    pub(super) fn ring_record(&mut self, ring: Ring, record: Source) -> Address {
        self.note("What the driver has yet to lower goes through the rings of docs/reference/amd-stages.md, and not the way that it will choose.".into());
        self.abi.ring_record(&mut self.code, ring, record)
    }

    /// The record of the vertex that a geometry shader will emit next.
    fn next_vertex(&mut self, emitter: Emitter) -> Address {
        let emitted = self.code.copy_to(VGPR, emitter.emitted.into());
        self.ring_record(Ring::VertexOutputs, emitted.into())
    }

    /// Where an access has its first channel.
    fn ring_address(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
        channels: Channels,
    ) -> Result<Address, Refusal> {
        let is_output = intrinsic.effect().memory() == Some(Memory::Output);
        let index =
            [SourceRole::Vertex, SourceRole::Primitive].into_iter().find_map(|role| intrinsic.source_with(role));
        let record = index.map_or(Ok(constant(0)), |index| self.word(instr, index))?;
        let record = match (is_output, intrinsic.source_with(SourceRole::Vertex), self.emitter) {
            (false, Some(_), _) => self.ring_record(Ring::VertexInputs, record),
            (false, None, _) => self.ring_record(Ring::PrimitiveInputs, record),
            (true, Some(_), _) => self.ring_record(Ring::VertexOutputs, record),
            (true, None, Some(emitter)) => self.next_vertex(emitter),
            (true, None, None) => self.ring_record(Ring::PrimitiveOutputs, record),
        };
        let location = indices.io_semantics().required()?.location;
        let slot = (0..SLOT_COUNT).find(|&slot| Location::Number(slot).named(self.stage, is_output) == location);
        let slot = slot.ok_or_else(|| Refusal::form(format_args!("of `{location}`")))?;
        let further = self.word(instr, position(intrinsic, SourceRole::Slot)?)?;
        let offset = self.code.multiply(further, constant(PARAMETER_BYTES));
        let within = 4 * u32::from(channels.first) + u32::from(channels.part.shift() / 8);
        Ok(Address { offset, ..record.plus((slot * PARAMETER_BYTES + within).into()) })
    }

    pub(super) fn load_from_ring(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let channels = Channels::of(indices, self.body.shape(instr))?;
        let (address, bits) = (self.ring_address(instr, intrinsic, indices, channels)?, channels.part.bits());
        // Halves are not next to each other.
        let run = if channels.part == Part::Whole { channels.count } else { 1 };
        let mut values = Sources::new();
        for first in (0..channels.count).step_by(run.into()) {
            let (place, shape) = (address.plus(4 * i64::from(first)), Shape { bits, components: run });
            values.extend(self.vector_load(place, Alignment::natural(bits), shape, Access::empty())?);
        }
        Ok(self.loaded_channels(instr, values))
    }

    pub(super) fn store_to_ring(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<(), Refusal> {
        let shape = self.body.shape(self.body.source(instr, 0));
        let (channels, values) = (Channels::of(indices, shape)?, self.stored_channels(instr));
        let written = indices.wrmask().or_if_absent(WriteMask::all(shape.components))?;
        let (address, bits) = (self.ring_address(instr, intrinsic, indices, channels)?, channels.part.bits());
        let run = if channels.part == Part::Whole { channels.count } else { 1 };
        for (first, values) in (0..).step_by(run.into()).zip(values.chunks(run.into())) {
            let is_written = |index| written.contains(channels.component_of(first + index));
            let place = address.plus(4 * i64::from(first));
            self.vector_store(place, Alignment::natural(bits), (values, bits), is_written, Access::empty())?;
        }
        Ok(())
    }

    fn store_words(&mut self, address: Address, words: &[Source]) -> Result<(), Refusal> {
        self.vector_store(address, Alignment::natural(32), (words, 32), |_| true, Access::empty())
    }

    /// The running counts that some forms have as sources are those that we keep anyway.
    pub(super) fn emit_or_end(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let emitter = self.emitter.ok_or_else(|| Refusal::form("outside a geometry shader"))?;
        let (stream, ended) = (stream_of(indices)?, self.code.copy_to(VGPR, emitter.ended_strips.into()).into());
        let own_strip = 1 << (STREAM_BITS + stream);
        if matches!(intrinsic, end_primitive | end_primitive_with_counter) {
            let ended = self.code.int(v_or_b32, &[constant(own_strip), ended]);
            self.code.program.copy(emitter.ended_strips, ended);
            return Ok(());
        }
        let (vertex, flags) = (self.next_vertex(emitter), self.code.int(v_or_b32, &[constant(stream), ended]));
        self.store_words(vertex.plus(VERTEX_FLAGS.into()), &[flags])?;
        let ended = self.code.int(v_and_b32, &[constant(!own_strip), ended]);
        self.code.program.copy(emitter.ended_strips, ended);

        let emitted = self.code.copy_to(VGPR, emitter.emitted.into());
        let emitted = self.code.add(emitted.into(), constant(1));
        self.code.program.copy(emitter.emitted, emitted);
        let counts = self.ring_record(Ring::Counts, constant(0));
        self.store_words(counts.plus(RECORD_COUNT.into()), &[emitted])
    }

    pub(super) fn set_counts(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        let counts =
            self.ring_record(Ring::Counts, constant(0)).plus((STREAM_COUNTS_BYTES * stream_of(indices)?).into());
        self.store_words(counts, &[self.word(instr, 0)?, self.word(instr, 1)?])
    }

    /// The statistics are the emitted primitives, the invocations, and for each stream the generated and the captured ones.
    pub(super) fn add_to_statistic(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<(), Refusal> {
        let word = match intrinsic {
            atomic_add_gs_emit_prim_count_amd => 0,
            atomic_add_shader_invocation_count_amd => 1,
            atomic_add_gen_prim_count_amd => 2 + stream_of(indices)?,
            _ => 2 + STREAM_COUNT + stream_of(indices)?,
        };
        let counter = self.ring_record(Ring::Statistics, constant(0)).plus((4 * word).into());
        let (modifiers, mut operands) = self.code.vector_operands(counter);
        operands.push(self.word(instr, 0)?);
        self.emit_effect(self.code.visible(buffer_atomic_add.with(modifiers), Visibility::Device), None, &operands);
        Ok(())
    }

    /// The payload is in its ring already, and the mesh shader reads it from `base` on.
    pub(super) fn launch_meshes(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        if self.stage != Stage::Task {
            return Err(Refusal::form("outside a task shader"));
        }
        let mut words = self.words(instr, 0)?;
        words.push(constant(indices.base().or_if_absent(0)?.cast_unsigned()));
        let counts = self.ring_record(Ring::Counts, constant(0));
        self.store_words(counts, &words)?;
        if self.body.instrs().last() != Some(instr) || self.is_within_construct(instr) {
            self.terminate(self.code.boolean(true));
        }
        Ok(())
    }
}
