//! The preamble, which runs once to fill the uniforms and the texture and sampler states, and the reads of its results.

use nir_backend::{Prepared, Source};
use nir_ir::attribute::PreambleClass;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Indices, Instr, Shader, Stage};
use smallvec::smallvec;

use super::{Result, Selector, halves_for};
use crate::abi;
use crate::builder::Parts;
use crate::isa::{Opcode, UNIFORM_HALVES};
use crate::op::{Op, Program, constant, immediate};
use crate::uniforms::Uniforms;

/// The halves of the uniform file that `instr` reads or writes. Preparation has refused what is not understood.
pub(crate) fn uniform_range(body: &Body, instr: Instr) -> Option<std::ops::Range<i64>> {
    let indices = body.op(instr).indices()?;
    let (first, shape) = match body.op(instr).intrinsic()? {
        load_preamble => (indices.base().or_if_absent(0).ok()?.into(), body.shape(instr)),
        store_preamble if indices.class().known().is_none() => {
            (indices.base().or_if_absent(0).ok()?.into(), body.shape(body.sources(instr).next()?))
        }
        bindless_image_agx | bindless_sampler_agx => {
            (indices.desc_set().or_if_absent(0).ok()?.into(), nir_ir::Shape::scalar(64))
        }
        _ => return None,
    };
    Some(first..first + i64::from(halves_for(shape.bits) * shape.components))
}

/// The uniform file, with all that the shader names taken.
pub(crate) fn driver_uniforms(shader: &Shader) -> Uniforms {
    let mut end = i64::from(abi::DRIVER_UNIFORM_HALVES);
    for (_, body) in shader.bodies() {
        for range in body.instrs().filter_map(|instr| uniform_range(body, instr)) {
            end = end.max(range.end);
        }
    }
    Uniforms::after(end.min(UNIFORM_HALVES as i64) as u16)
}

/// The shader's own preamble, if it has one, then the stores of the uniforms that the compiler added.
pub(crate) fn select_preamble(nir: &Prepared, uniforms: &mut Uniforms) -> Result<Program> {
    let empty = Body::default();
    let mut selector = Selector::new(nir, nir.preamble().unwrap_or(&empty), Stage::Compute, uniforms)?;
    selector.is_preamble = true;
    selector.function()?;

    selector.code.program.line = None;
    for (span, entry) in selector.uniforms.entries.clone() {
        let value = selector.table_entry(entry.table, constant(entry.offset.into(), 2), entry.words);
        selector.code.perform(Op::StoreUniform(span.first), &[value]);
    }
    Ok(selector.finish())
}

impl Selector<'_> {
    pub(super) fn preamble_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        Ok(Some(match intrinsic {
            load_preamble => {
                let (size, span) = (self.result_halves(), self.uniform_span()?);
                if span.range().any(|half| self.stored_uniforms.contains(half)) {
                    return Err(self.error("reads a uniform that the preamble itself stores"));
                }
                span.range().step_by(size.into()).map(|first| Source::Special { first: first as u16, size }).collect()
            }
            store_preamble => match self.checked(indices.class().optional())? {
                None => self.store_uniforms()?,
                Some(class) => self.store_state(class, self.byte("base", indices.base())?)?,
            },
            bindless_image_agx => smallvec![self.scalar(0)],
            bindless_sampler_agx => smallvec![self.scalar(1)],
            _ => return Ok(None),
        }))
    }

    fn store_uniforms(&mut self) -> Result<Parts> {
        let (span, components) = (self.uniform_span()?, self.vector(0));
        self.stored_uniforms.insert_range(span.range());
        let per_store = 4 / usize::from(halves_for(self.source_bits(0)));
        for (first, components) in (span.first..).step_by(4).zip(components.chunks(per_store)) {
            let data = self.code.collect(components);
            self.code.perform(Op::StoreUniform(first), &[data]);
        }
        Ok(Parts::new())
    }

    fn store_state(&mut self, class: PreambleClass, base: u8) -> Result<Parts> {
        // The base counts halves, of which a texture state takes two.
        let (opcode, state) = match class {
            PreambleClass::Image if !base.is_multiple_of(2) => return Err(self.error("has a base that is misaligned")),
            PreambleClass::Image => (Opcode::TextureStateStore, base / 2),
            PreambleClass::Sampler => (Opcode::SamplerStateStore, base),
        };
        let (heap, offset) = self.descriptor(self.source(0))?;
        Ok(self.perform(opcode, &[immediate(state.into()), heap, offset]))
    }

    fn uniform_span(&self) -> Result<crate::isa::Span> {
        let range = self.instr.and_then(|instr| uniform_range(self.body, instr)).ok_or_else(|| self.unsupported())?;
        let is_wide = self.result().bits.max(self.source_bits(0)) > 16;
        if range.start < 0 || range.end > UNIFORM_HALVES as i64 || (is_wide && range.start % 2 != 0) {
            return Err(self.error("has a base that is misaligned or past the last uniform"));
        }
        Ok(crate::isa::Span { first: range.start as u16, halves: (range.end - range.start) as u16 })
    }

    /// The uniform with the address of the heap that the descriptor `handle` is in, and its offset there.
    pub(super) fn descriptor(&mut self, handle: Option<nir_ir::Value>) -> Result<(Source, Source)> {
        let is_bindless = |&handle: &_| {
            self.is_intrinsic(handle, bindless_image_agx) || self.is_intrinsic(handle, bindless_sampler_agx)
        };
        let handle =
            handle.filter(is_bindless).ok_or_else(|| self.error("needs a handle from `bindless_image_agx`"))?;
        let first = uniform_range(self.body, handle).map(|range| range.start);
        let Some(first) = first.filter(|first| (0..128).contains(first) && first % 4 == 0) else {
            return Err(self.error("has a handle whose `desc_set` is not one of the first 32 pairs of uniforms"));
        };
        let offset = self.code.resize(self.component(self.body.source(handle, 0), 0), 2);
        Ok((Source::Special { first: first as u16, size: 4 }, offset))
    }
}
