//! The inputs and outputs of generic tessellation and geometry shaders, as words of their [records](crate::records).

use nir_eval::alu::Components;
use nir_eval::machine::{Address, Call, Key, Memory, World};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, Kind, SourceRole};
use nir_ir::{Indices, Stage, float};
use smallvec::smallvec;

use crate::emulator::narrowed;
use crate::records::{Access, Buffer, Records, STARTS_STRIP, STREAM_PLUS_ONE};
use crate::select::coefficients::kind_of;

/// The three buffers lie so far apart in global memory.
const BUFFER_SHIFT: u32 = 44;

pub(super) fn address_of(buffer: Buffer) -> u64 {
    (buffer as u64 + 1) << BUFFER_SHIFT
}

/// What a geometry shader writes at `address` is an output, so that the stand-ins can count its vertices.
pub(super) fn emitted_word(records: &Records, address: u64) -> Option<Key> {
    let offset = address.checked_sub(address_of(Buffer::Outputs)).filter(|offset| offset >> BUFFER_SHIFT == 0)?;
    (records.stage == Stage::Geometry).then_some(Key("word of the emitted vertices", offset / 4))
}

/// One thread's view of the records.
pub(super) struct Thread<'a> {
    pub call: &'a Call<'a>,
    pub records: &'a Records,
    pub world: &'a mut dyn World,
}

impl Thread<'_> {
    pub(super) fn stand_in(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Option<Components> {
        if let Some(access) = Access::of(self.records.stage, self.call.body, self.call.instr).ok()? {
            return self.access(access, intrinsic, indices);
        }
        let (word, mark) = match intrinsic {
            load_primitive_id => return Some(smallvec![self.primitive().into()]),
            set_vertex_and_primitive_count => return Some(Components::new()),
            emit_vertex | emit_vertex_with_counter => (STREAM_PLUS_ONE, indices.stream_id().or_if_absent(0).ok()? + 1),
            end_primitive | end_primitive_with_counter => (STARTS_STRIP, 1),
            _ => return None,
        };
        let record = self.record(Buffer::Outputs, 0);
        self.write(self.address(Buffer::Outputs, record, word), mark.into());
        Some(Components::new())
    }

    fn primitive(&mut self) -> u32 {
        match self.records.stage {
            Stage::TessEvaluation => self.world.system_value(load_primitive_id, 0, self.call.thread) as u32,
            _ => self.call.thread as u32 / self.records.invocations.max(1),
        }
    }

    fn address(&self, buffer: Buffer, record: u32, word: u32) -> Address {
        let index = record.wrapping_mul(self.records.stride(buffer)).wrapping_add(word);
        Address { memory: Memory::Global, offset: address_of(buffer) + 4 * u64::from(index) }
    }

    fn record(&mut self, buffer: Buffer, vertex: u32) -> u32 {
        let vertices = match (buffer, self.records.stage) {
            (Buffer::Patches, _) => 1,
            (Buffer::Inputs, Stage::Geometry) => self.records.vertices_in,
            (Buffer::Inputs, _) => self.world.system_value(load_patch_vertices_in, 0, 0) as u32,
            (Buffer::Outputs, Stage::TessControl) => self.records.invocations,
            (Buffer::Outputs, _) => return self.next_vertex(),
        };
        self.primitive().wrapping_mul(vertices).wrapping_add(vertex)
    }

    /// The thread's first record that is not emitted yet, or else its spare one.
    fn next_vertex(&self) -> u32 {
        let (thread, most) = (self.call.thread, self.records.vertices_out);
        let first = (thread as u32).wrapping_mul(most.wrapping_add(1));
        let is_emitted = |vertex: &u32| {
            let mark = self.address(Buffer::Outputs, first.wrapping_add(*vertex), STREAM_PLUS_ONE);
            emitted_word(self.records, mark.offset).is_some_and(|key| self.world.has_output(key, thread))
        };
        first.wrapping_add((0..most).take_while(is_emitted).count() as u32)
    }

    fn write(&mut self, address: Address, value: u64) {
        match emitted_word(self.records, address.offset) {
            Some(key) => self.world.output(key, self.call.thread, 32, value),
            None => self.world.write(self.call.thread, address, 4, value),
        }
    }

    fn access(&mut self, access: Access, intrinsic: Intrinsic, indices: &Indices) -> Option<Components> {
        let Call { body, instr, thread, .. } = *self.call;
        let slots = access.offset.map_or(0, |source| self.call.scalar(source));
        // The code may know the offset, and then has only the slot that it leads to. A load that is dead has none.
        let known = access.plus(slots).filter(|_| slots < access.io.slots.into()).and_then(|it| self.records.word(it));
        let first = known.unwrap_or_else(|| self.records.word(access).unwrap_or(0).wrapping_add((slots as u32) << 2));
        let vertex = intrinsic.source_with(SourceRole::Vertex).map_or(0, |source| self.call.scalar(source) as u32);
        let (record, kind) = (self.record(access.buffer, vertex), kind_of(indices));
        let is_store = matches!(intrinsic.effect(), Effect::Store(_));
        let shape = body.shape(if is_store { body.source(instr, 0) } else { instr });
        let mut result = Components::new();
        for position in 0..shape.components {
            let address = self.address(access.buffer, record, first.wrapping_add(position.into()));
            if !is_store {
                let word = self.world.read(thread, address, 4);
                result.push(if shape.bits == 16 { narrowed(word as u32, kind) } else { word });
            } else if indices.wrmask().known().is_none_or(|mask| mask.contains(position)) {
                let value = *self.call.arguments.first()?.get(usize::from(position))?;
                let is_half = shape.bits == 16 && kind == Kind::Float;
                self.write(address, if is_half { float::from_f64(32, float::to_f64(16, value)) } else { value });
            }
        }
        Some(result)
    }
}
