//! Storage images. The descriptor has the format.
//!
//! The hardware has no image atomics and cannot write one sample. For those the shader finds the texel's place itself.

use nir_backend::{ImageShape, Source};
use nir_ir::Indices;
use nir_ir::attribute::{self, SamplerDim};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::SourceRole;
use smallvec::smallvec;

use super::attributes::COHERENT;
use super::descriptors::{Query, Texture};
use super::memory::{Address, with_caching};
use super::textures::{AUTOMATIC_LEVEL, Access};
use super::{Result, Selector, halves_for};
use crate::builder::Parts;
use crate::descriptor::*;
use crate::isa::settings::Dimension;
use crate::isa::settings::truth_table::{A, B, not};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, ZERO, constant, immediate};

/// The texel that an instruction names.
struct Texel {
    image: Texture,
    /// Never `Cube`, which is an array of faces.
    dim: SamplerDim,
    axes: Parts,
    layer: Option<Source>,
    sample: Option<Source>,
}

impl Selector<'_> {
    pub(super) fn image_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let mut image = match (intrinsic.source_roles().first(), self.source(0)) {
            // Asahi names a state register in 16 bits.
            (Some(SourceRole::Image), _) if self.source_bits(0) == 16 => Texture::Placed(ABSENT, self.scalar(0)),
            (Some(SourceRole::Image), _) => self.numbered_texture(self.scalar(0)),
            (Some(SourceRole::Handle), Some(handle)) => self.texture_of_handle(handle)?,
            _ => return Ok(self.residency(intrinsic)),
        };
        // The texture unit doesn't see a write until it is fenced. Asahi's NIR has its fences already.
        let needs_fence =
            matches!(image, Texture::Numbered { .. }) && !self.access(indices)?.contains(attribute::Access::WRITEONLY);
        let (result, fence) = match intrinsic.on_indexed_image() {
            image_size => (self.query(Query::Size(self.scalar(1)), &mut image, true)?, None),
            image_levels => (self.query(Query::Levels, &mut image, true)?, None),
            image_samples => (self.query(Query::Samples, &mut image, true)?, None),
            action @ (image_load | image_sparse_load) => {
                (self.load_image(image, action == image_sparse_load, indices)?, None)
            }
            image_store => (self.store_image(image, indices)?, Some(fence_pbe_to_tex_agx)),
            image_atomic | image_atomic_swap => {
                let address = self.texel_address(image)?;
                (smallvec![self.atomic(address, intrinsic, indices)?], Some(fence_mem_to_tex_agx))
            }
            _ => return Ok(None),
        };
        if let Some(fence) = fence.filter(|_| needs_fence) {
            self.barrier_intrinsic(fence, indices)?;
        }
        Ok(Some(result))
    }

    /// The lowest bit of a code is set if a texel is missing.
    fn residency(&mut self, intrinsic: Intrinsic) -> Option<Parts> {
        Some(smallvec![match intrinsic {
            sparse_residency_code_and => self.code.bitwise(A | B, self.scalar(0), self.scalar(1)),
            is_sparse_texels_resident if self.result().bits == 1 => {
                let is_missing = self.code.mask(self.scalar(0), 1);
                self.code.equals(is_missing, ZERO)
            }
            _ => return None,
        }])
    }

    fn texel(&mut self, image: Texture) -> Result<Texel> {
        let (dim, is_array) = match ImageShape::of(self.body, self.instr.ok_or_else(|| self.unsupported())?)? {
            ImageShape { dim: SamplerDim::Cube, .. } => (SamplerDim::D2, true),
            ImageShape { dim, is_array, .. } => (dim, is_array),
        };
        let (count, bits) = (usize::from(dim.coordinates()), self.source_bits(1));
        let mut axes: Parts = self.vector(1).into_iter().map(|axis| self.sign_extend(axis, bits, 2)).collect();
        if axes.len() < count + usize::from(is_array) {
            return Err(self.error("has too few coordinates"));
        }
        let layer = is_array.then(|| axes[count]);
        axes.truncate(count);
        Ok(Texel { image, dim, axes, layer, sample: dim.is_multisampled().then(|| self.scalar(2)) })
    }

    /// `start` is the field with the first texel, should it be a buffer.
    fn image_coordinates(&mut self, texel: &mut Texel, start: Field) -> Result<(Dimension, Source)> {
        if texel.dim == SamplerDim::Buffer {
            return Ok((Dimension::Plane, self.buffer_coordinates(&mut texel.image, start, texel.axes[0])?));
        }
        let dimension = self.dimension(texel.dim, texel.layer.is_some())?;
        Ok((dimension, self.pack_coordinates(dimension, texel.axes.clone(), texel.sample, texel.layer)?))
    }

    fn load_image(&mut self, image: Texture, is_sparse: bool, indices: &Indices) -> Result<Parts> {
        let mut texel = self.texel(image)?;
        let (dimension, coordinates) = self.image_coordinates(&mut texel, BUFFER_START)?;
        let operation = Operation::from(Opcode::TextureLoad)
            .with(Setting::Dimension, dimension)
            .with(Setting::ReadWrite, true)
            .with(Setting::CoherentTexel, self.access(indices)?.intersects(COHERENT))
            .with(Setting::Sparse, is_sparse);
        let level = if texel.sample.is_some() { AUTOMATIC_LEVEL } else { self.fetch_level(self.scalar(3)) };
        let texture = self.texture_operands(&texel.image, 0);
        self.read_texels(Access {
            operation,
            texture,
            sampler: ZERO,
            coordinates,
            level,
            comparator_and_offset: ABSENT,
        })
    }

    fn store_image(&mut self, image: Texture, indices: &Indices) -> Result<Parts> {
        self.require_bits(self.source_bits(3), &[16, 32])?;
        let mut texel = self.texel(image)?;
        let ((dimension, coordinates), level) = if texel.sample.is_some() {
            let index = self.texel_index(&mut texel)?;
            ((Dimension::Plane, self.in_rows(index)), ZERO)
        } else {
            (self.image_coordinates(&mut texel, PBE_BUFFER_START)?, self.sized(4, 1))
        };
        let (mut data, size) = (self.vector(3), halves_for(self.source_bits(3)));
        data.resize(4, Source::Undefined { size });
        let (data, (heap, place)) = (self.code.collect(&data), self.texture_operands(&texel.image, PBE_OFFSET));
        let operation = with_caching(Opcode::ImageWrite.into(), self.access(indices)?)
            .with(Setting::Dimension, dimension)
            .with(Setting::Wide, size == 2);
        Ok(self.perform(operation, &[data, coordinates, level, heap, place]))
    }

    /// Of a texel of one word.
    fn texel_address(&mut self, image: Texture) -> Result<Address> {
        let mut texel = self.texel(image)?;
        let mut index = self.texel_index(&mut texel)?;
        if texel.dim != SamplerDim::Buffer && texel.sample.is_none() {
            let lines = self.field(&mut texel.image, LEVEL_START)?;
            let start = self.code.shift_left(lines, immediate(LINE_WORDS_LOG2));
            index = self.code.add(index, start);
        }
        let base = self.address_field(&mut texel.image, PBE_ADDRESS)?;
        Ok(Address::Indexed { base, index, shift: 0, is_signed: false })
    }

    /// How many samples of one word lie before it in its level.
    fn texel_index(&mut self, texel: &mut Texel) -> Result<Source> {
        let mut index = match texel.axes[..] {
            [x] if texel.dim == SamplerDim::Buffer => {
                let start = self.field(&mut texel.image, PBE_BUFFER_START)?;
                self.code.add(x, start)
            }
            [x, y, ..] => self.index_in_tiles(texel, [x, y])?,
            _ => texel.axes[0],
        };
        if let Some(sample) = texel.sample {
            let (samples_log2, sample) = (self.field(&mut texel.image, SAMPLES_LOG2)?, self.code.resize(sample, 2));
            let first = self.code.shift_left(index, samples_log2);
            index = self.code.add(first, sample);
        }
        let Some(layer) = texel.layer.or(texel.axes.get(2).copied()) else { return Ok(index) };
        let lines = self.field(&mut texel.image, LAYER_STRIDE)?;
        let stride = self.code.shift_left(lines, immediate(LINE_WORDS_LOG2));
        Ok(self.code.compute(Opcode::MultiplyAdd, 2, [layer, stride, index]))
    }

    fn index_in_tiles(&mut self, texel: &mut Texel, position: [Source; 2]) -> Result<Source> {
        let (mut sizes, mut masks, mut within, mut corner) = ([ZERO; 2], [ZERO; 2], [ZERO; 2], [ZERO; 2]);
        for axis in 0..2 {
            let log2 = self.field(&mut texel.image, TILE_LOG2[axis])?;
            sizes[axis] = self.code.shift_left(constant(1, 2), log2);
            masks[axis] = self.code.compute(Opcode::Subtract, 2, [sizes[axis], immediate(1)]);
            within[axis] = self.code.bitwise(A & B, position[axis], masks[axis]);
            corner[axis] = self.code.bitwise(A & not(B), position[axis], masks[axis]);
        }
        let padded_width = if texel.sample.is_some() {
            self.field(&mut texel.image, PADDED_WIDTH)?
        } else {
            let level = self.field(&mut texel.image, PBE_LEVEL)?;
            let width = self.extent(&mut texel.image, PBE_WIDTH, level)?;
            let beyond = self.code.add(width, masks[0]);
            self.code.bitwise(A & not(B), beyond, masks[0])
        };
        let in_tile = self.code.compute(Opcode::Interleave, 2, within);
        let in_row = self.code.compute(Opcode::MultiplyAdd, 2, [corner[0], sizes[1], in_tile]);
        Ok(self.code.compute(Opcode::MultiplyAdd, 2, [corner[1], padded_width, in_row]))
    }
}
