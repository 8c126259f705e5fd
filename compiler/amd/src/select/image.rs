//! Storage images, and the ray intersection that the same unit does.

use nir_backend::{ImageShape, Source};
use nir_ir::ops::{Intrinsic, Kind, SourceRole};
use nir_ir::{Indices, Instr};
use smallvec::smallvec;

use super::Selector;
use super::address::{access_flags, position};
use super::atomics::atomic_opcode;
use super::handled::MAY_BE_NON_UNIFORM;
use super::memory::visibility;
use super::refusal::Refusal;
use super::texel::{Descriptor, Dimension, ImageAccess};
use crate::builder::{Address, Sources};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Modifiers};
use crate::machine::{OFF, constant};

/// The texel that an intrinsic names.
struct Texel {
    dimension: Dimension,
    image: Source,
    /// The coordinates, then the sample or the level if there is one.
    address: Sources,
    has_level: bool,
}

impl Texel {
    /// Its address, if the image is a buffer.
    fn element(&self) -> Option<Address> {
        (self.dimension == Dimension::Buffer).then(|| Address::of_element(self.image, self.address[0]))
    }

    fn access(self, opcode: Opcode) -> ImageAccess {
        // A storage image's cube is an array of faces.
        let dimension = if self.dimension == Dimension::Cube { Dimension::D2Array } else { self.dimension };
        let operation = opcode.with(dimension.modifiers().with(Field::Unnormalized, 1));
        ImageAccess { operation, image: self.image, sampler: OFF, address: self.address }
    }
}

impl Selector<'_> {
    pub(super) fn image(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        match intrinsic.on_indexed_image() {
            Intrinsic::image_size => {
                let (dimension, image) = self.storage_image(instr, intrinsic, indices)?;
                let level = self.integers(instr, intrinsic, SourceRole::Lod)?[0];
                self.image_size(instr, dimension, image, level)
            }
            Intrinsic::image_load | Intrinsic::image_sparse_load => self.load_texel(instr, intrinsic, indices),
            Intrinsic::image_store => self.store_texel(instr, intrinsic, indices).map(|()| smallvec![]),
            Intrinsic::image_atomic | Intrinsic::image_atomic_swap => self.image_atomic(instr, intrinsic, indices),
            _ => Err(Refusal::Opcode),
        }
    }

    /// The dimension and the descriptor of the image that the first source names.
    fn storage_image(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<(Dimension, Source), Refusal> {
        let (dimension, handle) = (Dimension::of(ImageShape::of(self.body, instr)?)?, self.body.source(instr, 0));
        self.require_uniform(handle, access_flags(indices)?.intersects(MAY_BE_NON_UNIFORM))?;
        let descriptor = Descriptor::Image(dimension);
        let image = match intrinsic.source_roles().first() {
            Some(SourceRole::Handle) => self.bindless_descriptor(handle, descriptor)?,
            Some(SourceRole::Deref | SourceRole::Image) => {
                self.binding(handle).map(|binding| self.bound_descriptor(binding, descriptor))?
            }
            _ => return Err(Refusal::Opcode),
        };
        Ok((dimension, image))
    }

    fn integers(&mut self, instr: Instr, intrinsic: Intrinsic, role: SourceRole) -> Result<Sources, Refusal> {
        self.widened(self.body.source(instr, position(intrinsic, role)?), Some(Kind::Int))
    }

    fn texel(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Texel, Refusal> {
        let (dimension, image) = self.storage_image(instr, intrinsic, indices)?;
        let mut address = self.integers(instr, intrinsic, SourceRole::Coord)?;
        address.truncate(dimension.coordinates());
        if dimension.is_multisampled() {
            address.push(self.integers(instr, intrinsic, SourceRole::Sample)?[0]);
        }
        let mut level = None;
        if dimension.has_levels() && intrinsic.source_with(SourceRole::Lod).is_some() {
            level = Some(self.integers(instr, intrinsic, SourceRole::Lod)?[0]).filter(|&level| level != constant(0));
        }
        address.extend(level);
        Ok(Texel { dimension, image, address, has_level: level.is_some() })
    }

    fn load_texel(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (texel, visibility) = (self.texel(instr, intrinsic, indices)?, visibility(access_flags(indices)?));
        let kind = indices.dest_type().optional()?.and_then(|written| written.kind);
        let is_sparse = intrinsic.on_indexed_image() == Intrinsic::image_sparse_load;
        if let Some(element) = texel.element() {
            if is_sparse {
                return Err(Refusal::form("of a buffer"));
            }
            let words = self.code.formatted_load(element, self.body.shape(instr).components, visibility);
            return self.narrowed(instr, words, kind);
        }
        let opcode = if texel.has_level { image_load_mip } else { image_load };
        let mut load = texel.access(opcode);
        load.operation = self.code.visible(load.operation, visibility).with(Field::Tfe, is_sparse);
        self.read_texel(instr, &load, self.channels_read(instr, is_sparse), kind)
    }

    fn store_texel(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let (texel, visibility) = (self.texel(instr, intrinsic, indices)?, visibility(access_flags(indices)?));
        let kind = indices.src_type().optional()?.and_then(|written| written.kind);
        let words = self.widened(self.body.source(instr, position(intrinsic, SourceRole::Data)?), kind)?;
        if words.len() > 4 {
            return Err(Refusal::form("of such a wide texel"));
        }
        let data = self.code.data(&words);
        let (store, operands) = if let Some(element) = texel.element() {
            let opcodes =
                [buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz, buffer_store_format_xyzw];
            let (modifiers, mut operands) = self.code.vector_operands(element);
            operands.push(data);
            (opcodes[words.len() - 1].with(modifiers), operands)
        } else {
            let opcode = if texel.has_level { image_store_mip } else { image_store };
            let access = texel.access(opcode);
            (access.operation.with(Field::Channels, (1u8 << words.len()) - 1), access.operands(data))
        };
        self.emit_effect(self.code.visible(store, visibility), None, &operands);
        Ok(())
    }

    fn image_atomic(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (texel, bits) = (self.texel(instr, intrinsic, indices)?, self.body.shape(instr).bits);
        if let Some(element) = texel.element() {
            return self.atomic_at(instr, intrinsic, indices, element);
        }
        let opcode = atomic_opcode(self.code.generation, indices, "image", bits)?;
        let words = bits / 32 * (1 + u8::from(opcode == image_atomic_cmpswap));
        let ImageAccess { operation, image, sampler, address } = texel.access(opcode);
        let atomic = operation.with(Field::Channels, (1u8 << words) - 1).with(Field::Glc, 1);
        let atomic = self.code.visible(atomic, visibility(access_flags(indices)?));
        Ok(self.perform_atomic(instr, intrinsic, atomic, [image, sampler].into_iter().chain(address).collect(), 2))
    }

    pub(super) fn intersect_ray(&mut self, instr: Instr) -> Result<Sources, Refusal> {
        let (descriptor, mut address) = (self.words(instr, 0)?, Sources::new());
        for index in 1..self.body.sources(instr).len() {
            address.extend(self.words(instr, index)?);
        }
        if address.len() != 12 {
            return Err(Refusal::form("with sources of these sizes"));
        }
        let operation =
            image_bvh64_intersect_ray.with(Modifiers::default().with(Field::Unnormalized, 1).with(Field::R128, 1));
        let access = ImageAccess { operation, image: self.code.scalar_tuple(&descriptor), sampler: OFF, address };
        self.read_texel(instr, &access, 0xf, Some(Kind::Uint))
    }
}
