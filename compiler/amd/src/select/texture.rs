//! Texture instructions: their attributes and descriptors, queries and fetches.

use nir_backend::{ImageShape, Source};
use nir_ir::attribute::{SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{Kind, TexOp, TexSource};
use nir_ir::{Instr, Role, Tex};
use smallvec::smallvec;

use super::Selector;
use super::refusal::Refusal;
use super::texel::{Descriptor, Dimension, ImageAccess};
use crate::builder::{Address, Sources, Visibility};
use crate::isa::Field;
use crate::isa::Opcode::{image_load, image_load_mip};
use crate::machine::{OFF, constant};

/// The sources that may name a texture or a sampler: a handle, a deref, or what to add to the index.
pub(super) const TEXTURE_SOURCES: [TexSource; 3] =
    [TexSource::texture_handle, TexSource::texture_deref, TexSource::texture_offset];
pub(super) const SAMPLER_SOURCES: [TexSource; 3] =
    [TexSource::sampler_handle, TexSource::sampler_deref, TexSource::sampler_offset];

/// The other sources that an opcode obeys, or `None` if there is no code for it.
fn handled_sources(op: TexOp) -> Option<&'static [TexSource]> {
    use TexSource::*;
    Some(match op {
        TexOp::tex | TexOp::txb | TexOp::txl | TexOp::tg4 => {
            &[coord, backend1, projector, comparator, offset, bias, lod, min_lod]
        }
        TexOp::txd => &[coord, backend1, projector, comparator, offset, ddx, ddy, min_lod],
        TexOp::lod => &[coord, backend1],
        TexOp::txf | TexOp::txf_ms | TexOp::fragment_fetch_amd => &[coord, offset, lod, ms_index],
        TexOp::fragment_mask_fetch_amd | TexOp::samples_identical => &[coord, offset],
        TexOp::texture_samples | TexOp::descriptor_amd => &[],
        TexOp::txs | TexOp::query_levels => &[lod],
        _ => return None,
    })
}

/// A texture instruction with its attributes, and the descriptor of its texture.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub instr: Instr,
    pub op: TexOp,
    pub result: Kind,
    pub dimension: Dimension,
    pub image: Source,
    pub is_rectangle: bool,
    pub gather_component: Option<u8>,
    pub sampler_index: Option<u32>,
    pub flags: TexFlags,
}

impl Selector<'_> {
    pub(super) fn texture(&mut self, instr: Instr, tex: &Tex) -> Result<Sources, Refusal> {
        let lookup @ Lookup { dimension, image, .. } = self.lookup(instr, tex)?;
        match tex.op {
            TexOp::txs => {
                let level = self.scalar_source(instr, TexSource::lod, Kind::Int)?.unwrap_or(constant(0));
                self.image_size(instr, dimension, image, level)
            }
            TexOp::query_levels => self.image_levels(instr, dimension, image),
            TexOp::texture_samples => Ok(smallvec![self.image_samples(dimension, image)]),
            TexOp::descriptor_amd => Ok(self.code.words(image)),
            // Only an FMASK could tell, and it is right to say that they may differ.
            TexOp::samples_identical => Ok(smallvec![self.code.boolean(false)]),
            TexOp::txf | TexOp::txf_ms | TexOp::fragment_fetch_amd | TexOp::fragment_mask_fetch_amd => {
                self.fetch(lookup)
            }
            _ if dimension.has_levels() => self.sample(lookup),
            _ => Err(Refusal::form("of a buffer or a multisampled texture")),
        }
    }

    /// Accounts for each source and each attribute.
    fn lookup(&mut self, instr: Instr, tex: &Tex) -> Result<Lookup, Refusal> {
        let handled = [handled_sources(tex.op).ok_or(Refusal::Opcode)?, &TEXTURE_SOURCES, &SAMPLER_SOURCES];
        for source in self.body.srcs(instr) {
            if let Role::Tex(role) = self.body[source].role
                && !handled.iter().any(|roles| roles.contains(&role))
            {
                return Err(Refusal::form(format_args!("with a `{role}` source")));
            }
        }
        let TexAttributes {
            // `ImageShape` has it.
            dim: _,
            gather_component,
            gather_offsets,
            texture_index,
            // It only bounds the `texture_offset`.
            texture_array_size: _,
            sampler_index,
            second_sampler_index,
            backend_flags,
            flags,
        } = tex.decode()?;
        let is_gather = tex.op == TexOp::tg4;
        let unhandled = TexAttributes {
            gather_component: gather_component.filter(|_| !is_gather),
            gather_offsets,
            second_sampler_index,
            backend_flags,
            ..TexAttributes::default()
        };
        if let Some(attribute) = unhandled.spell().first() {
            return Err(Refusal::attribute(attribute));
        }
        let mut handled = TexFlags::TEXTURE_NON_UNIFORM | TexFlags::SAMPLER_NON_UNIFORM;
        handled.set(
            TexFlags::SPARSE,
            !matches!(tex.op, TexOp::txs | TexOp::query_levels | TexOp::texture_samples | TexOp::lod),
        );
        handled.set(TexFlags::IMPLICIT_LOD, is_gather);
        flags.account(handled)?;

        let shape = ImageShape::of(self.body, instr)?;
        let (dimension, is_rectangle) = (Dimension::of(shape)?, shape.dim == SamplerDim::Rect);
        let image = self.texture_descriptor(instr, Descriptor::Image(dimension), texture_index)?;
        let (op, result) = (tex.op, tex.result.kind);
        Ok(Lookup { instr, op, result, dimension, image, is_rectangle, gather_component, sampler_index, flags })
    }

    /// The descriptor that a source names, or else that of the binding `index`.
    pub(super) fn texture_descriptor(
        &mut self,
        instr: Instr,
        descriptor: Descriptor,
        index: Option<u32>,
    ) -> Result<Source, Refusal> {
        let (roles, fact) = match descriptor {
            Descriptor::Image(_) => (TEXTURE_SOURCES, "the texture"),
            Descriptor::Sampler => (SAMPLER_SOURCES, "the sampler"),
        };
        let mut sources = roles.map(|role| self.body.tex_source(instr, role));
        if sources == [None; 3] {
            // One variable may be both a texture and its sampler.
            sources[1] = self.body.tex_source(instr, TexSource::texture_deref);
        }
        let binding = match sources {
            [Some(handle), None, None] => return self.bindless_descriptor(handle, descriptor),
            [None, Some(pointer), None] if self.body.op(pointer).deref().is_none() => {
                return self.bindless_descriptor(pointer, descriptor);
            }
            [None, Some(pointer), None] => self.binding(pointer)?,
            [None, None, added] => {
                let added = added.map_or(Ok(constant(0)), |added| self.binding(added))?;
                self.code.add(constant(index.ok_or(Refusal::Missing(fact))?), added)
            }
            _ => return Err(Refusal::form(format_args!("with two sources for {fact}"))),
        };
        Ok(self.bound_descriptor(binding, descriptor))
    }

    /// The components of a source at 32 bits, and none if there is no such source.
    pub(super) fn texture_source(&mut self, instr: Instr, role: TexSource, kind: Kind) -> Result<Sources, Refusal> {
        self.body.tex_source(instr, role).map_or(Ok(Sources::new()), |value| self.widened(value, Some(kind)))
    }

    fn scalar_source(&mut self, instr: Instr, role: TexSource, kind: Kind) -> Result<Option<Source>, Refusal> {
        Ok(self.texture_source(instr, role, kind)?.first().copied())
    }

    /// Whether the hardware can take these sources at 16 bits: it must have them all so, and as the driver has lowered them.
    pub(super) fn are_halves(&self, instr: Instr, roles: &[TexSource]) -> bool {
        let mut sources = roles.iter().filter_map(|&role| self.body.tex_source(instr, role)).peekable();
        self.nir.has_lowered_coordinates(instr)
            && sources.peek().is_some()
            && sources.all(|source| self.body.shape(source).bits == 16)
    }

    /// The components of a source, which are left at 16 bits if the instruction `takes_halves`.
    pub(super) fn address_source(
        &mut self,
        instr: Instr,
        role: TexSource,
        kind: Kind,
        takes_halves: bool,
    ) -> Result<Sources, Refusal> {
        match self.body.tex_source(instr, role) {
            Some(value) if takes_halves => Ok(self.components(value)),
            _ => self.texture_source(instr, role, kind),
        }
    }

    pub(super) fn read_texture(&mut self, lookup: Lookup, mut access: ImageAccess) -> Result<Sources, Refusal> {
        let is_sparse = lookup.flags.contains(TexFlags::SPARSE);
        access.operation = access.operation.with(Field::Tfe, is_sparse);
        let channels = if lookup.op == TexOp::tg4 { 0xf } else { self.channels_read(lookup.instr, is_sparse) };
        self.read_texel(lookup.instr, &access, channels, Some(lookup.result))
    }

    fn fetch(&mut self, lookup: Lookup) -> Result<Sources, Refusal> {
        let Lookup { instr, mut dimension, image, .. } = lookup;
        let has_halves = self.are_halves(instr, &[TexSource::coord, TexSource::lod, TexSource::ms_index])
            && dimension != Dimension::Buffer
            && self.body.tex_source(instr, TexSource::offset).is_none();
        let mut address = self.address_source(instr, TexSource::coord, Kind::Int, has_halves)?;
        if address.len() != dimension.coordinates() {
            return Err(Refusal::form("with such coordinates"));
        }
        for (coordinate, offset) in address.iter_mut().zip(self.texture_source(instr, TexSource::offset, Kind::Int)?) {
            *coordinate = self.code.add(*coordinate, offset);
        }
        let reads_mask = lookup.op == TexOp::fragment_mask_fetch_amd;
        if reads_mask {
            dimension = if address.len() == 3 { Dimension::D2Array } else { Dimension::D2 };
        }
        let mut integer = |role| self.address_source(instr, role, Kind::Int, has_halves).map(|it| it.first().copied());
        let (level, sample) =
            (integer(TexSource::lod)?.filter(|&level| level != constant(0)), integer(TexSource::ms_index)?);
        if sample.is_some() != dimension.is_multisampled() || level.is_some() && !dimension.has_levels() {
            return Err(Refusal::form("with a sample or a level that doesn't suit its dimension"));
        }
        if dimension == Dimension::Buffer {
            let (element, is_sparse) =
                (Address::of_element(image, address[0]), lookup.flags.contains(TexFlags::SPARSE));
            return self.load_element(instr, element, is_sparse, Visibility::ComputeUnit);
        }

        address.extend(sample.or(level));
        let address = self.packed_address(&address, has_halves);
        let opcode = if level.is_some() { image_load_mip } else { image_load };
        let operation = opcode.with(dimension.modifiers().with(Field::Unnormalized, 1).with(Field::A16, has_halves));
        let mut texel = self.read_texture(lookup, ImageAccess { operation, image, sampler: OFF, address })?;
        if reads_mask {
            texel[0] = self.fragment_mask_or_identity(image, texel[0]);
        }
        Ok(texel)
    }
}
