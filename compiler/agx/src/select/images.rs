//! Loads and stores of storage images. The descriptor has the format.

use nir_backend::{ImageShape, Source};
use nir_ir::Indices;
use nir_ir::attribute::SamplerDim;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::SourceRole;

use super::attributes::COHERENT;
use super::memory::with_caching;
use super::textures::{AUTOMATIC_LEVEL, Access};
use super::{Result, Selector, halves_for};
use crate::builder::Parts;
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, ZERO};

impl Selector<'_> {
    pub(super) fn image_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let action = intrinsic.on_indexed_image();
        let (Some(instr), image_load | image_sparse_load | image_store) = (self.instr, action) else { return Ok(None) };
        let texture = match intrinsic.source_roles().first() {
            Some(SourceRole::Image) => (ABSENT, self.sized(0, 1)),
            Some(SourceRole::Handle) => self.bindless(self.source(0))?,
            _ => return Ok(None),
        };
        let (dim, is_array) = match ImageShape::of(self.body, instr)? {
            // A cube image is an array of faces.
            ImageShape { dim: SamplerDim::Cube, .. } => (SamplerDim::D2, true),
            ImageShape { dim, is_array, .. } => (dim, is_array),
        };
        let (dimension, access) = (self.dimension(dim, is_array)?, self.access(indices)?);
        let axes = self.vector(1);
        let layer = axes.get(usize::from(dimension.axes())).copied().filter(|_| is_array);
        let sample = dim.is_multisampled().then(|| self.scalar(2));
        let coordinates = self.pack_coordinates(dimension, axes, sample, layer)?;
        if action == image_store {
            if dim.is_multisampled() {
                return Err(self.error(format_args!("is not supported with `{dim}`")));
            }
            let operation =
                with_caching(Operation::from(Opcode::ImageWrite), access).with(Setting::Dimension, dimension);
            return self.write_image(operation, texture, coordinates).map(Some);
        }
        let operation = Operation::from(Opcode::TextureLoad)
            .with(Setting::Dimension, dimension)
            .with(Setting::ReadWrite, true)
            .with(Setting::CoherentTexel, access.intersects(COHERENT))
            .with(Setting::Sparse, action == image_sparse_load);
        let level = if dim.is_multisampled() { AUTOMATIC_LEVEL } else { self.fetch_level(self.scalar(3)) };
        let access = Access { operation, texture, sampler: ZERO, coordinates, level, comparator_and_offset: ABSENT };
        self.read_texels(access).map(Some)
    }

    fn write_image(&mut self, operation: Operation, texture: (Source, Source), coordinates: Source) -> Result<Parts> {
        self.require_bits(self.source_bits(3), &[16, 32])?;
        let (mut texel, size) = (self.vector(3), halves_for(self.source_bits(3)));
        texel.resize(4, Source::Undefined { size });
        let (texel, level) = (self.code.collect(&texel), self.sized(4, 1));
        let operation = operation.with(Setting::Wide, size == 2);
        Ok(self.perform(operation, &[texel, coordinates, level, texture.0, texture.1]))
    }
}
