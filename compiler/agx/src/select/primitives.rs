//! Tessellation and geometry shaders that Asahi has not lowered, on their [records](crate::records).
//!
//! A control shader has a workgroup for each patch. A geometry shader has a grid of primitives by invocations.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, SourceRole};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::coefficients::kind_of;
use super::memory::moving;
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::{Format, IntegerCondition, SpecialRegister};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::constant;
use crate::records::{Access, Buffer, Records, STARTS_STRIP, STREAM_PLUS_ONE};

impl Selector<'_> {
    pub(super) fn primitive_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let (Some(records), Some(instr)) = (self.records, self.instr) else { return Ok(None) };
        if let Some(access) = Access::of(records.stage, self.body, instr)? {
            return self.access_record(records, access, intrinsic, indices).map(Some);
        }
        match (intrinsic, records.stage) {
            (load_primitive_id, _) => return Ok(Some(smallvec![self.primitive(records)?])),
            (load_invocation_id, Stage::TessControl) => return Ok(Some(self.specials(&[SpecialRegister::LocalX]))),
            (load_invocation_id, Stage::Geometry) => return Ok(Some(self.specials(&[SpecialRegister::GlobalY]))),
            (emit_vertex | emit_vertex_with_counter, Stage::Geometry) => {
                let stream = self.byte("stream_id", indices.stream_id())?;
                self.mark_vertex(records, STREAM_PLUS_ONE, u64::from(stream) + 1)?;
                self.count_vertex(records);
            }
            // Only points can go to several streams, so a strip is of the one stream that there is.
            (end_primitive | end_primitive_with_counter, Stage::Geometry) => {
                self.mark_vertex(records, STARTS_STRIP, 1)?
            }
            // The marks tell the same.
            (set_vertex_and_primitive_count, Stage::Geometry) => {}
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }

    fn primitive(&mut self, records: &Records) -> Result<Source> {
        Ok(match records.stage {
            Stage::TessControl => self.code.special(SpecialRegister::GroupX, 2),
            Stage::Geometry => self.code.special(SpecialRegister::GlobalX, 2),
            _ => self.argument(abi::VERTEX_ID, 2)?,
        })
    }

    fn emitted_vertices(&mut self) -> nir_backend::Value {
        *self.emitted_vertices.get_or_insert_with(|| self.code.new_variable(constant(0, 2)))
    }

    /// A thread that emits too many keeps writing to a spare record.
    fn count_vertex(&mut self, records: &Records) {
        let variable = self.emitted_vertices();
        let count = self.code.read_variable(variable);
        let both = [self.code.add_constant(count, 1), constant(records.vertices_out.into(), 2)];
        let next = self.code.choose(IntegerCondition::UnsignedLess, both, both);
        self.code.program.copy(variable, next);
    }

    /// A count from the header, which must have it.
    fn header_count(&self, count: u32, key: &str) -> Result<Source> {
        if count == 0 {
            Err(self.error(format_args!("needs `{key}` in the header")))
        } else {
            Ok(constant(count.into(), 2))
        }
    }

    /// The first word of the record that the instruction at hand names.
    fn record(&mut self, records: &Records, buffer: Buffer, vertex: Option<usize>) -> Result<Source> {
        let mut owner = self.primitive(records)?;
        let mut vertex = vertex.map_or(constant(0, 2), |source| self.sized(source, 2));
        let vertices = match (buffer, records.stage) {
            (Buffer::Patches, _) => return Ok(self.code.multiply_add(owner, records.stride(buffer), 0)),
            (Buffer::Inputs, Stage::Geometry) => self.header_count(records.vertices_in, "vertices_in")?,
            (Buffer::Inputs, _) => self.root_entry(abi::ROOT_PATCH_VERTICES, 1),
            (Buffer::Outputs, Stage::TessControl) => self.header_count(records.invocations, "tcs_vertices_out")?,
            (Buffer::Outputs, _) => {
                let (invocation, variable) = (self.code.special(SpecialRegister::GlobalY, 2), self.emitted_vertices());
                let invocations = constant(records.invocations.max(1).into(), 2);
                owner = self.code.compute(Opcode::MultiplyAdd, 2, [owner, invocations, invocation]);
                vertex = self.code.read_variable(variable);
                let most = self.header_count(records.vertices_out, "vertices_out")?;
                self.code.add_constant(most, 1)
            }
        };
        let record = self.code.compute(Opcode::MultiplyAdd, 2, [owner, vertices, vertex]);
        Ok(self.code.multiply_add(record, records.stride(buffer), 0))
    }

    fn mark_vertex(&mut self, records: &Records, word: u32, mark: u64) -> Result {
        let record = self.record(records, Buffer::Outputs, None)?;
        self.store_words(Buffer::Outputs, record, word, &[constant(mark, 2)]);
        Ok(())
    }

    fn store_words(&mut self, buffer: Buffer, record: Source, word: u32, data: &[Source]) {
        let (base, index) = (self.root_entry(buffer.root_offset(), 2), self.code.add_constant(record, word.into()));
        let (store, data) = (on_words(Opcode::DeviceStore, data.len()), self.code.collect(data));
        self.code.perform(store, &[data, base, index]);
    }

    fn access_record(
        &mut self,
        records: &Records,
        access: Access,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Parts> {
        let is_store = matches!(intrinsic.effect(), Effect::Store(_));
        let shape = self.source(0).filter(|_| is_store).map_or(self.result(), |data| self.body.shape(data));
        self.require_bits(shape.bits, &[16, 32])?;
        let first = records.word(access).filter(|_| access.component + u32::from(shape.components) <= 4);
        let first = first.ok_or_else(|| self.error("has too many components"))?;
        let mut record = self.record(records, access.buffer, intrinsic.source_with(SourceRole::Vertex))?;
        if let Some(source) = access.offset {
            let slots = self.sized(source, 2);
            record = self.code.compute(Operation::from(Opcode::Add).with(Setting::Shift, 2), 2, [record, slots]);
        }
        if is_store {
            let written = self.write_mask(indices)?;
            let words: Vec<_> = (0..).zip(self.vector(0)).filter(|&(position, _)| written.contains(position)).collect();
            for run in words.chunk_by(|a, b| a.0 + 1 == b.0) {
                let data: Parts = run.iter().map(|&(_, value)| self.converted(value, kind_of(indices), 2)).collect();
                self.store_words(access.buffer, record, first + u32::from(run[0].0), &data);
            }
            return Ok(Parts::new());
        }
        let (base, index) =
            (self.root_entry(access.buffer.root_offset(), 2), self.code.add_constant(record, first.into()));
        let load = on_words(Opcode::DeviceLoad, shape.components.into());
        let words = self.code.compute(load, 2 * shape.components, [base, index]);
        let words = self.code.split(words, 2).into_iter();
        Ok(words.map(|word| self.converted(word, kind_of(indices), self.result_halves())).collect())
    }
}

fn on_words(opcode: Opcode, count: usize) -> Operation {
    moving(opcode, Format::I32, count, 2).with(Setting::UnsignedIndex, true)
}
