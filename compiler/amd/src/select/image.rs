//! Storage images, and the ray intersection that the same unit does.

use nir_backend::{ImageShape, Source};
use nir_ir::ops::{Intrinsic, Kind, SourceRole};
use nir_ir::{Indices, Instr};
use smallvec::smallvec;

use super::Selector;
use super::address::{access_flags, position};
use super::atomics::atomic_opcode;
use super::memory::visibility;
use super::refusal::Refusal;
use super::texel::{Descriptor, Dimension, ImageAccess};
use crate::builder::{Address, Sources, Visibility};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Modifiers};
use crate::machine::{OFF, VGPR, constant};

/// The texel that an intrinsic names.
struct Texel {
    dimension: Dimension,
    image: Source,
    /// The coordinates, then the sample or the level if there is one.
    address: Sources,
    has_level: bool,
    /// Whether the address is packed, at 16 bits.
    has_halves: bool,
}

impl Texel {
    /// Its address, if the image is a buffer.
    fn element(&self) -> Option<Address> {
        (self.dimension == Dimension::Buffer).then(|| Address::of_element(self.image, self.address[0]))
    }

    fn load(self) -> ImageAccess {
        let opcode = if self.has_level { image_load_mip } else { image_load };
        self.access(opcode)
    }

    fn access(self, opcode: Opcode) -> ImageAccess {
        // A storage image's cube is an array of faces.
        let dimension = if self.dimension == Dimension::Cube { Dimension::D2Array } else { self.dimension };
        let operation =
            opcode.with(dimension.modifiers().with(Field::Unnormalized, 1).with(Field::A16, self.has_halves));
        ImageAccess { operation, image: self.image, sampler: OFF, address: self.address }
    }
}

impl Selector<'_> {
    pub(super) fn image(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        match intrinsic.on_indexed_image() {
            Intrinsic::image_size => {
                let (dimension, image) = self.storage_image(instr, intrinsic)?;
                let level = self.integers(instr, intrinsic, SourceRole::Lod)?[0];
                self.image_size(instr, dimension, image, level)
            }
            Intrinsic::image_levels => {
                let (dimension, image) = self.storage_image(instr, intrinsic)?;
                self.image_levels(instr, dimension, image)
            }
            Intrinsic::image_descriptor_amd => {
                self.storage_image(instr, intrinsic).map(|(_, image)| self.code.words(image))
            }
            Intrinsic::image_samples => {
                let (dimension, image) = self.storage_image(instr, intrinsic)?;
                Ok(smallvec![self.image_samples(dimension, image)])
            }
            // Only an FMASK could tell, and it is right to say that they may differ.
            Intrinsic::image_samples_identical => Ok(smallvec![self.code.boolean(false)]),
            Intrinsic::image_fragment_mask_load_amd => self.load_fragment_mask(instr, intrinsic),
            Intrinsic::image_load | Intrinsic::image_sparse_load => self.load_texel(instr, intrinsic, indices),
            Intrinsic::image_store => self.store_texel(instr, intrinsic, indices).map(|()| smallvec![]),
            Intrinsic::image_atomic | Intrinsic::image_atomic_swap => self.image_atomic(instr, intrinsic, indices),
            _ => Err(Refusal::Opcode),
        }
    }

    /// The dimension and the descriptor of the image that the first source names.
    fn storage_image(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<(Dimension, Source), Refusal> {
        let (dimension, handle) = (Dimension::of(ImageShape::of(self.body, instr)?)?, self.body.source(instr, 0));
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

    fn texel(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Texel, Refusal> {
        let (dimension, image) = self.storage_image(instr, intrinsic)?;
        let last = match intrinsic.source_with(SourceRole::Lod) {
            _ if dimension.is_multisampled() => intrinsic.source_with(SourceRole::Sample),
            level => level.filter(|&index| dimension.has_levels() && self.source(instr, index) != constant(0)),
        };
        let sources = [Some(position(intrinsic, SourceRole::Coord)?), last].into_iter().flatten();
        let has_halves =
            sources.clone().all(|index| self.source_bits(instr, index) == 16) && dimension != Dimension::Buffer;
        let mut address = Sources::new();
        for (index, count) in sources.zip([dimension.coordinates(), 1]) {
            let value = self.body.source(instr, index);
            let parts = if has_halves { self.components(value) } else { self.widened(value, Some(Kind::Int))? };
            address.extend(parts.into_iter().take(count));
        }
        let address = self.packed_address(&address, has_halves);
        Ok(Texel { dimension, image, address, has_level: last.is_some() && dimension.has_levels(), has_halves })
    }

    fn load_texel(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (texel, visibility) = (self.texel(instr, intrinsic)?, visibility(access_flags(indices)?));
        let kind = indices.dest_type().optional()?.and_then(|written| written.kind);
        let is_sparse = intrinsic.on_indexed_image() == Intrinsic::image_sparse_load;
        if self.body.shape(instr).bits == 64 && !is_sparse {
            return Ok(self.load_wide_texel(instr, texel, visibility));
        } else if let Some(element) = texel.element() {
            return self.load_element(instr, element, is_sparse, visibility);
        }
        let mut load = texel.load();
        load.operation = self.code.visible(load.operation, visibility).with(Field::Tfe, is_sparse);
        self.read_texel(instr, &load, self.channels_read(instr, is_sparse), kind)
    }

    /// A 64-bit format has one channel. Its descriptor gives that in the first two words, and the alpha in the others.
    fn load_wide_texel(&mut self, instr: Instr, texel: Texel, visibility: Visibility) -> Sources {
        let words = match texel.element() {
            Some(element) => self.code.formatted_load(element, 4, 32, visibility),
            None => {
                let (load, loaded) = (texel.load(), self.code.new_value(VGPR, 4));
                let operation = self.code.visible(load.operation, visibility).with(Field::Channels, 0xf);
                self.code.emit(operation, Some(loaded), &load.operands(OFF));
                self.code.words(loaded.into())
            }
        };
        let (ends, zero) = (self.code.repack(&words, 32, 64), Source::Constant { bits: 0, size: 2 });
        [ends[0], zero, zero, ends[1]].into_iter().take(self.body.shape(instr).components.into()).collect()
    }

    fn load_fragment_mask(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Refusal> {
        let mut texel = self.texel(instr, intrinsic)?;
        texel.dimension = match texel.dimension {
            Dimension::Multisampled => Dimension::D2,
            Dimension::MultisampledArray => Dimension::D2Array,
            _ => return Err(Refusal::form("of an image that is not multisampled")),
        };
        let load = texel.load();
        let loaded = self.read_texel(instr, &load, 1, Some(Kind::Uint))?;
        Ok(smallvec![self.fragment_mask_or_identity(load.image, loaded[0])])
    }

    fn store_texel(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let (texel, visibility) = (self.texel(instr, intrinsic)?, visibility(access_flags(indices)?));
        let index = position(intrinsic, SourceRole::Data)?;
        let (channels, bits) = match self.source_bits(instr, index) {
            64 => (self.code.words(self.source(instr, index)), 32),
            bits => (self.source_components(instr, index), bits),
        };
        if let Some(element) = texel.element() {
            return self.store_element(element, (&channels, bits), visibility);
        } else if !matches!(bits, 16 | 32) || channels.len() > 4 {
            return Err(Refusal::form("of such a texel"));
        }
        let (opcode, words) =
            (if texel.has_level { image_store_mip } else { image_store }, self.code.repack(&channels, bits, 32));
        let (access, data) = (texel.access(opcode), self.code.data(&words));
        let store = access.operation.with(Field::Channels, (1u8 << channels.len()) - 1).with(Field::D16, bits == 16);
        self.emit_effect(self.code.visible(store, visibility), None, &access.operands(data));
        Ok(())
    }

    fn image_atomic(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (texel, bits) = (self.texel(instr, intrinsic)?, self.body.shape(instr).bits);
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
