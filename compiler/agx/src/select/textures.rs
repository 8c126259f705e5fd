//! Texture instructions.
//!
//! Asahi's NIR has the coordinates packed as `backend1` and the texel offset as `backend2`. Generic NIR is packed here.

use nir_backend::{ImageShape, Source};
use nir_ir::attribute::{SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{TexOp, TexSource};
use nir_ir::{Instr, Tex};

use super::descriptors::{Query, Texture};
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::descriptor::BUFFER_START;
use crate::isa::settings::{Dimension, Gather, LodMode};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, ZERO, constant_of};

/// The operands of `texture_sample` and `texture_load`.
pub(super) struct Access {
    pub operation: Operation,
    /// The heap, and the state register or the offset in the heap.
    pub texture: (Source, Source),
    pub sampler: Source,
    pub coordinates: Source,
    pub level: (LodMode, Source),
    pub comparator_and_offset: Source,
}

pub(super) const AUTOMATIC_LEVEL: (LodMode, Source) = (LodMode::Automatic, ABSENT);

/// Asahi's only `backend_flags`: it has not clamped the layer, and nor does selection.
const NO_CLAMP: u32 = 1;

impl Selector<'_> {
    pub(super) fn role(&self, role: TexSource) -> Option<Parts> {
        Some(self.vector_of(self.body.tex_source(self.instr?, role)?))
    }

    pub(super) fn scalar_role(&self, role: TexSource) -> Option<Source> {
        self.role(role)?.first().copied()
    }

    pub(super) fn texture(&mut self, instr: Instr, tex: &Tex) -> Result<Parts> {
        let is_fetch = match tex.op {
            TexOp::txf | TexOp::txf_ms => true,
            TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd | TexOp::tg4 | TexOp::lod => false,
            TexOp::txs | TexOp::query_levels | TexOp::texture_samples => false,
            _ => return Err(self.unsupported()),
        };
        self.require_known_sources(instr)?;
        let TexAttributes {
            // `ImageShape` reads it.
            dim: _,
            gather_component,
            gather_offsets,
            texture_index,
            // It only bounds `texture_offset`.
            texture_array_size: _,
            sampler_index,
            second_sampler_index,
            backend_flags,
            flags,
        } = self.checked(tex.decode())?;
        // Each thread may name its own texture and sampler.
        self.checked(flags.account(TexFlags::SPARSE | TexFlags::NON_UNIFORM))?;
        let unsupported = [
            (gather_offsets.is_some(), "offsets"),
            (second_sampler_index.is_some(), "sampler_2"),
            (backend_flags & !NO_CLAMP != 0, "backend_flags"),
            (gather_component.is_some() && tex.op != TexOp::tg4, "gather_component"),
        ];
        if let Some((_, name)) = unsupported.into_iter().find(|&(is_present, _)| is_present) {
            return Err(self.error(format_args!("is not supported with `{name}`")));
        }
        let gather = match gather_component {
            Some(component) => [Gather::Red, Gather::Green, Gather::Blue, Gather::Alpha][usize::from(component)],
            // As in the shading languages.
            None if tex.op == TexOp::tg4 => Gather::Red,
            None => Gather::None,
        };
        let mut texture = self.texture_of(instr, texture_index)?;
        match tex.op {
            TexOp::txs => {
                return self.query(Query::Size(self.scalar_role(TexSource::lod).unwrap_or(ZERO)), &mut texture, false);
            }
            TexOp::query_levels => return self.query(Query::Levels, &mut texture, false),
            TexOp::texture_samples => return self.query(Query::Samples, &mut texture, false),
            _ => {}
        }
        let shape = ImageShape::of(self.body, instr)?;
        let element = self.scalar_role(TexSource::coord).filter(|_| is_fetch && shape.dim == SamplerDim::Buffer);
        let (dimension, coordinates) = match element {
            Some(element) => (Dimension::Plane, self.buffer_coordinates(&mut texture, BUFFER_START, element)?),
            None => {
                let dimension = self.dimension(shape.dim, self.has_layer(shape))?;
                (dimension, self.texture_coordinates(&mut texture, dimension, is_fetch)?)
            }
        };
        let comparator = self.scalar_role(TexSource::comparator).map(|comparator| self.projected(comparator));
        let offset = self.texel_offset()?;
        let extras: Parts = comparator.into_iter().chain(offset).collect();
        let operation = Operation::from(if is_fetch { Opcode::TextureLoad } else { Opcode::TextureSample })
            .with(Setting::Dimension, dimension)
            .with(Setting::NarrowCoordinates, self.has_narrow_coordinates(dimension, is_fetch))
            .with(Setting::Shadow, comparator.is_some())
            .with(Setting::Offset, offset.is_some())
            .with(Setting::Gather, gather)
            .with(Setting::QueryLod, tex.op == TexOp::lod)
            .with(Setting::Sparse, flags.contains(TexFlags::SPARSE));
        let access = Access {
            operation,
            texture: self.texture_operands(&texture, 0),
            sampler: if is_fetch { ZERO } else { self.sampler(sampler_index)? },
            coordinates,
            level: self.level_of_detail(dimension, is_fetch)?,
            comparator_and_offset: if extras.is_empty() { ABSENT } else { self.code.collect(&extras) },
        };
        let mut texel = self.read_texels(access)?;
        if let Some(element) = element {
            let components = texel.len() - usize::from(flags.contains(TexFlags::SPARSE));
            self.mend_rgb32(&mut texture, element, tex.result.kind, &mut texel[..components])?;
        }
        Ok(texel)
    }

    pub(super) fn dimension(&self, dim: SamplerDim, is_array: bool) -> Result<Dimension> {
        Dimension::of(dim, is_array).ok_or_else(|| self.error(format_args!("is not supported with `{dim}`")))
    }

    fn has_layer(&self, shape: ImageShape) -> bool {
        match self.role(TexSource::backend1).and_then(|packed| packed.last().copied()) {
            // Asahi packs the layer with the sample, as its high half.
            Some(last) if shape.dim.is_multisampled() => self.code.has_high_half(last),
            _ => shape.is_array,
        }
    }

    fn require_known_sources(&self, instr: Instr) -> Result {
        use TexSource::*;
        const KNOWN: &[TexSource] = &[
            backend1,
            backend2,
            coord,
            projector,
            comparator,
            offset,
            bias,
            lod,
            min_lod,
            lod_bias_min_agx,
            ms_index,
            ddx,
            ddy,
            texture_offset,
            sampler_offset,
            texture_handle,
            sampler_handle,
        ];
        let unknown =
            TexSource::ALL.iter().find(|&&role| self.body.tex_source(instr, role).is_some() && !KNOWN.contains(&role));
        match unknown {
            Some(role) => Err(self.error(format_args!("is not supported with `{role}`"))),
            None => Ok(()),
        }
    }

    /// The instruction's index, plus the offset that has that role.
    fn number(&mut self, index: Option<u32>, role: TexSource, halves: u8) -> Result<Source> {
        let index = index.ok_or_else(|| self.error("needs a texture and a sampler with an index"))?;
        let offset = self.scalar_role(role).unwrap_or(ZERO);
        let offset = self.code.resize(offset, halves);
        Ok(self.code.add_constant(offset, index.into()))
    }

    fn texture_of(&mut self, instr: Instr, index: Option<u32>) -> Result<Texture> {
        match self.body.tex_source(instr, TexSource::texture_handle) {
            Some(handle) => self.texture_of_handle(handle),
            None if self.role(TexSource::backend1).is_some() => {
                Ok(Texture::Placed(ABSENT, self.number(index, TexSource::texture_offset, 1)?))
            }
            None => self.number(index, TexSource::texture_offset, 2).map(|number| self.numbered_texture(number)),
        }
    }

    fn sampler(&mut self, index: Option<u32>) -> Result<Source> {
        match self.role(TexSource::sampler_handle).as_deref() {
            None => {}
            Some(&[handle]) => return Ok(self.code.resize(handle, 1)),
            Some(_) => return Err(self.error("needs a handle, not another GPU's descriptor")),
        }
        let first = if self.role(TexSource::backend1).is_some() { 0 } else { abi::FIRST_SAMPLER_STATE };
        let number = self.number(index, TexSource::sampler_offset, 1)?;
        Ok(self.code.add_constant(number, first.into()))
    }

    fn level_of_detail(&mut self, dimension: Dimension, is_fetch: bool) -> Result<(LodMode, Source)> {
        if is_fetch {
            return Ok(self.scalar_role(TexSource::lod).map_or(AUTOMATIC_LEVEL, |level| self.fetch_level(level)));
        }
        let [level, bias, minimum] = [TexSource::lod, TexSource::bias, TexSource::min_lod]
            .map(|role| self.scalar_role(role).map(|source| self.float_of_size(source, 1)));
        if let (Some(along_x), Some(along_y)) = (self.role(TexSource::ddx), self.role(TexSource::ddy)) {
            let pairs = along_x.into_iter().zip(along_y).take(dimension.axes().into());
            let mut gradients: Parts =
                pairs.flat_map(<[Source; 2]>::from).map(|slope| self.float_of_size(slope, 2)).collect();
            gradients.extend(minimum.into_iter().flat_map(|minimum| [minimum, Source::Undefined { size: 1 }]));
            return Ok((
                if minimum.is_some() { LodMode::GradientsAndMinimum } else { LodMode::Gradients },
                self.code.collect(&gradients),
            ));
        }
        Ok(match (self.scalar_role(TexSource::lod_bias_min_agx), level, bias, minimum) {
            (Some(both), ..) => (LodMode::BiasAndMinimum, self.code.resize(both, 2)),
            (_, Some(_), _, Some(_)) => return Err(self.error("is not supported with both `lod` and `min_lod`")),
            (_, Some(level), ..) => level_from([LodMode::Level, LodMode::UniformLevel], level),
            (.., Some(minimum)) => (LodMode::BiasAndMinimum, self.code.collect(&[bias.unwrap_or(ZERO), minimum])),
            (_, _, Some(bias), _) => level_from([LodMode::Bias, LodMode::UniformBias], bias),
            _ => AUTOMATIC_LEVEL,
        })
    }

    pub(super) fn fetch_level(&mut self, level: Source) -> (LodMode, Source) {
        match constant_of(level) {
            Some(0) => AUTOMATIC_LEVEL,
            _ => level_from([LodMode::Level, LodMode::UniformLevel], self.code.resize(level, 1)),
        }
    }

    pub(super) fn read_texels(&mut self, access: Access) -> Result<Parts> {
        self.require_bits(self.result().bits, &[16, 32])?;
        let Access { operation, texture, sampler, coordinates, level, comparator_and_offset } = access;
        let (halves, count, is_sparse) =
            (self.result_halves(), self.result().components, operation.is(Setting::Sparse));
        if count > 4 + u8::from(is_sparse) {
            return Err(self.error("has too many components"));
        }
        // A mask is not known to work on these.
        let mask = if is_sparse || operation.is(Setting::Gather) { 0xf } else { (self.components_read() as u8).max(1) };
        let operation =
            operation.with(Setting::Mask, mask).with(Setting::Wide, halves == 2).with(Setting::LodMode, level.0);
        let room = if is_sparse { 8 } else { 4 } * halves;
        let texels = self.code.compute(
            operation,
            room,
            [texture.0, texture.1, sampler, coordinates, level.1, comparator_and_offset],
        );
        let packed = self.code.split(texels, halves);
        let position = |component: u8| {
            if is_sparse && component + 1 == count { 4 } else { (mask & ((1 << component) - 1)).count_ones() }
        };
        Ok((0..count).map(|component| packed[position(component) as usize]).collect())
    }
}

/// The first of `modes` reads a register, and the second one of the first 256 halves of the uniform file.
fn level_from(modes: [LodMode; 2], source: Source) -> (LodMode, Source) {
    (modes[usize::from(matches!(source, Source::Special { first: ..256, .. }))], source)
}
