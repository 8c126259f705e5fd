//! Texture instructions.
//!
//! Asahi's NIR has the coordinates packed as `backend1` and the texel offset as `backend2`. Generic NIR is packed here.

use nir_backend::{ImageShape, Source};
use nir_ir::attribute::{SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{TexOp, TexSource};
use nir_ir::{DerefKind, Instr, Tex};

use super::conversions::converting;
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::{Conversion, Dimension, Gather, LodMode};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, ZERO, constant, constant_of, immediate};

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

/// Asahi's only `backend_flags`: the layer is not to be clamped. Selection never clamps it.
const NO_CLAMP: u32 = 1;

impl Selector<'_> {
    fn role(&self, role: TexSource) -> Option<Parts> {
        Some(self.vector_of(self.body.tex_source(self.instr?, role)?))
    }

    fn scalar_role(&self, role: TexSource) -> Option<Source> {
        self.role(role)?.first().copied()
    }

    fn float_of_size(&mut self, source: Source, halves: u8) -> Source {
        match source {
            _ if self.code.halves(source) == halves => source,
            Source::Constant { bits, size } => crate::builder::float(nir_ir::float::to_f64(16 * size, bits), halves),
            _ => self.code.float_move(source.into(), halves, false),
        }
    }

    pub(super) fn texture(&mut self, instr: Instr, tex: &Tex) -> Result<Parts> {
        let is_fetch = match tex.op {
            TexOp::txf | TexOp::txf_ms => true,
            TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd | TexOp::tg4 | TexOp::lod => false,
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
        let shape = ImageShape::of(self.body, instr)?;
        let dimension = self.dimension(shape.dim, self.has_layer(shape))?;
        let comparator = self.scalar_role(TexSource::comparator).map(|comparator| self.float_of_size(comparator, 2));
        let offset = self.texel_offset()?;
        let extras: Parts = comparator.into_iter().chain(offset).collect();
        let operation = Operation::from(if is_fetch { Opcode::TextureLoad } else { Opcode::TextureSample })
            .with(Setting::Dimension, dimension)
            .with(Setting::Shadow, comparator.is_some())
            .with(Setting::Offset, offset.is_some())
            .with(Setting::Gather, gather)
            .with(Setting::QueryLod, tex.op == TexOp::lod)
            .with(Setting::Sparse, flags.contains(TexFlags::SPARSE));
        let access = Access {
            operation,
            texture: self.texture_operands(instr, texture_index)?,
            sampler: if is_fetch { ZERO } else { self.sampler(instr, sampler_index)? },
            coordinates: self.texture_coordinates(dimension, is_fetch)?,
            level: self.level_of_detail(dimension, is_fetch)?,
            comparator_and_offset: if extras.is_empty() { ABSENT } else { self.code.collect(&extras) },
        };
        self.read_texels(access)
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
            comparator,
            offset,
            bias,
            lod,
            min_lod,
            lod_bias_min_agx,
            ms_index,
            ddx,
            ddy,
            texture_deref,
            sampler_deref,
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

    /// The state register: the binding of the variable or else the instruction's index, plus any element or offset.
    fn state(
        &mut self,
        instr: Instr,
        index: Option<u32>,
        [deref, added]: [TexSource; 2],
        first: u32,
    ) -> Result<Source> {
        let kind = |value| self.body.op(value).deref().map(|step| &step.kind);
        let (mut path, mut offset) = (self.body.tex_source(instr, deref), self.scalar_role(added).unwrap_or(ZERO));
        if let Some(element) = path.filter(|&value| kind(value) == Some(&DerefKind::Array)) {
            (path, offset) = (Some(self.body.source(element, 0)), self.component(self.body.source(element, 1), 0));
        }
        let index = match path.map(kind) {
            Some(Some(DerefKind::Var(variable))) => {
                self.checked(self.nir.shader.variables[*variable].declaration())?.binding
            }
            Some(_) => None,
            None => index,
        };
        let index = index
            .filter(|&index| index < 0xff)
            .ok_or_else(|| self.error("needs a texture and a sampler with a small index or binding"))?;
        let offset = self.code.resize(offset, 1);
        Ok(self.code.add_constant(offset, (first + index).into()))
    }

    fn texture_operands(&mut self, instr: Instr, index: Option<u32>) -> Result<(Source, Source)> {
        match self.body.tex_source(instr, TexSource::texture_handle) {
            None => Ok((ABSENT, self.state(instr, index, [TexSource::texture_deref, TexSource::texture_offset], 0)?)),
            handle => self.bindless(handle),
        }
    }

    pub(super) fn bindless(&mut self, handle: Option<nir_ir::Value>) -> Result<(Source, Source)> {
        let (heap, offset) = self.descriptor(handle)?;
        // An immediate would name a state register.
        Ok((heap, self.code.in_register(offset).into()))
    }

    fn sampler(&mut self, instr: Instr, index: Option<u32>) -> Result<Source> {
        if let Some(handle) = self.scalar_role(TexSource::sampler_handle) {
            return Ok(self.code.resize(handle, 1));
        }
        let first = if self.role(TexSource::backend1).is_some() { 0 } else { abi::FIRST_SAMPLER_STATE };
        self.state(instr, index, [TexSource::sampler_deref, TexSource::sampler_offset], first)
    }

    fn texture_coordinates(&mut self, dimension: Dimension, is_fetch: bool) -> Result<Source> {
        if let Some(packed) = self.role(TexSource::backend1) {
            return self.fit_coordinates(dimension, packed);
        }
        let mut coordinates = self.role(TexSource::coord).unwrap_or_default();
        for coordinate in &mut coordinates {
            *coordinate = if is_fetch {
                self.sign_extend(*coordinate, 16 * self.code.halves(*coordinate), 2)
            } else {
                self.float_of_size(*coordinate, 2)
            };
        }
        let mut layer = coordinates.get(usize::from(dimension.axes())).copied();
        if let Some(layer) = layer.as_mut().filter(|_| !is_fetch) {
            let rounded = self.code.compute(Opcode::RoundToEven, 2, [*layer]);
            *layer = self.code.compute(converting(Conversion::ToU16), 1, [rounded]);
        }
        self.pack_coordinates(dimension, coordinates, self.scalar_role(TexSource::ms_index), layer)
    }

    /// The sample and the layer share a register after the axes, in that order.
    pub(super) fn pack_coordinates(
        &mut self,
        dimension: Dimension,
        mut axes: Parts,
        sample: Option<Source>,
        layer: Option<Source>,
    ) -> Result<Source> {
        axes.truncate(dimension.axes().into());
        axes.extend(match (sample, layer) {
            (Some(sample), Some(layer)) => {
                let both = [sample, layer].map(|index| self.code.resize(index, 1));
                Some(self.code.collect(&both))
            }
            _ => sample.or(layer).map(|index| self.code.resize(index, 2)),
        });
        self.fit_coordinates(dimension, axes)
    }

    fn fit_coordinates(&mut self, dimension: Dimension, mut words: Parts) -> Result<Source> {
        let count = usize::from(dimension.coordinates());
        if words.len() < count || words.iter().any(|&word| self.code.halves(word) != 2) {
            return Err(self.error(format_args!("needs {count} coordinates of 32 bits")));
        }
        words.truncate(count);
        Ok(self.code.collect(&words))
    }

    /// Four bits for each axis.
    fn texel_offset(&mut self) -> Result<Option<Source>> {
        if let Some(packed) = self.scalar_role(TexSource::backend2) {
            return Ok(Some(self.code.resize(packed, 2)));
        }
        let Some(offsets) = self.role(TexSource::offset) else { return Ok(None) };
        let mut packed = constant(0, 2);
        for (position, offset) in (0..).step_by(4).zip(offsets) {
            let shape = nir_ir::Shape::scalar(16 * self.code.halves(offset));
            if constant_of(offset).is_some_and(|texels| !(-8..8).contains(&shape.signed(texels))) {
                return Err(self.error("has an offset outside the hardware's -8 to 7"));
            }
            let insert = Operation::bit_field(Opcode::InsertField, 4);
            packed = match (constant_of(packed), constant_of(offset)) {
                (Some(packed), Some(offset)) => constant(packed | (offset & 15) << position, 2),
                _ => self.code.compute(insert, 2, [packed, offset, immediate(position)]),
            };
        }
        Ok(Some(packed))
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
