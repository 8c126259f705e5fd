//! NIR's texture instructions, as the accesses that the hardware has for them.
//!
//! So a level has 16 bits and a layer is a whole number, also where generic NIR has more.

use nir_backend::ImageShape;
use nir_eval::alu::Components;
use nir_eval::machine::{Address, Call, LookupKind};
use nir_ir::attribute::{SamplerDim, TexFlags};
use nir_ir::ops::Intrinsic::bindless_image_agx;
use nir_ir::ops::{Kind, TexOp, TexSource};
use nir_ir::{Op, Role, Shape, Tex, Value, float};

use smallvec::SmallVec;

use super::descriptors::{Descriptor, in_rows};
use crate::abi;
use crate::descriptor::{BUFFER_START, ENTRY_BYTES, LAST_LAYER};
use crate::emulator::{Level, Pipeline, Texture, TextureAccess, float_bits, narrowed, unpack_offset};
use crate::isa::settings::Dimension;

const RESIDENCY: u8 = 4;
/// The result of a gather that is the very texel which its offset names.
const GATHERED_AT_OFFSET: u8 = 3;

type Words = SmallVec<[u32; 8]>;

/// How the NIR names a texture or an image.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Placed(Texture),
    /// In the texture table.
    Numbered(u32),
}

impl Named {
    pub(super) fn by_handle(call: &Call<'_>, handle: Value, value: u64) -> Option<Self> {
        let Op::Intrinsic(bindless_image_agx, indices) = call.body.op(handle) else {
            return Some(Self::Numbered(value as u32));
        };
        Some(Self::Placed(Texture::Bindless {
            heap: indices.desc_set().known()?.try_into().ok()?,
            offset: value as u32,
        }))
    }

    /// `part` is where the descriptor is within an entry of the table.
    pub(super) fn texture(self, part: u32) -> Texture {
        match self {
            Self::Placed(texture) => texture,
            Self::Numbered(number) => Texture::Bindless {
                heap: abi::TEXTURE_TABLE.first,
                offset: number.wrapping_mul(ENTRY_BYTES).wrapping_add(part),
            },
        }
    }

    pub(super) fn descriptor(self, pipeline: &mut Pipeline) -> Option<Descriptor> {
        if let Self::Numbered(number) = self { Some(Descriptor::of(number, pipeline)) } else { None }
    }
}

/// `None` if the hardware has no such access.
pub(super) fn stand_in(call: &Call<'_>, tex: &Tex, pipeline: &mut Pipeline) -> Option<Components> {
    let (sources, attributes) = (Sources { call }, tex.decode().ok()?);
    let (texture, is_sparse) =
        (sources.texture(attributes.texture_index)?, attributes.flags.contains(TexFlags::SPARSE));
    match tex.op {
        TexOp::query_levels => return answer(call, &[texture.descriptor(pipeline)?.levels()]),
        TexOp::texture_samples => return answer(call, &[texture.descriptor(pipeline)?.samples()]),
        _ => {}
    }
    let shape = ImageShape::of(call.body, call.instr).ok()?;
    if tex.op == TexOp::txs {
        return answer(
            call,
            &texture.descriptor(pipeline)?.size(shape, sources.integer(TexSource::lod).unwrap_or(0), false),
        );
    }
    if shape.dim == SamplerDim::Buffer {
        return sources.fetch_from_buffer(texture, tex.result.kind, is_sparse, pipeline);
    }
    let access = sources.access(tex, texture, shape, pipeline)?;
    let Some(offsets) = attributes.gather_offsets else { return Some(read_texel(call, &access, is_sparse, pipeline)) };
    let gather = |[x, y]: [i8; 2]| {
        let access = TextureAccess { offset: [x.into(), y.into(), 0], ..access.clone() };
        pipeline.access_texture(&access, GATHERED_AT_OFFSET, call.body.shape(call.instr).bits, None)
    };
    (!is_sparse).then(|| offsets.into_iter().map(gather).collect())
}

/// The result of a query.
pub(super) fn answer(call: &Call<'_>, words: &[u32]) -> Option<Components> {
    let shape = call.body.shape(call.instr);
    Some(words.get(..shape.components.into())?.iter().map(|&word| u64::from(word) & shape.mask()).collect())
}

pub(super) fn read_texel(
    call: &Call<'_>,
    access: &TextureAccess,
    is_sparse: bool,
    pipeline: &mut Pipeline,
) -> Components {
    let Shape { components, bits, .. } = call.body.shape(call.instr);
    let in_hardware = |component| if is_sparse && component + 1 == components { RESIDENCY } else { component };
    (0..components).map(|component| pipeline.access_texture(access, in_hardware(component), bits, None)).collect()
}

/// The sample and the layer share the word after the axes.
pub(super) fn last_coordinate(sample: Option<u32>, layer: Option<u32>) -> Option<u32> {
    sample.zip(layer).map(|(sample, layer)| sample & 0xffff | layer << 16).or(sample).or(layer)
}

/// Those of one thread's texture instruction.
struct Sources<'a> {
    call: &'a Call<'a>,
}

impl Sources<'_> {
    fn get(&self, role: TexSource) -> Option<(&[u64], Shape)> {
        let Call { body, instr, arguments, .. } = *self.call;
        let (src, argument) = body.srcs(instr).zip(arguments).find(|&(src, _)| body[src].role == Role::Tex(role))?;
        Some((argument, body.shape(body[src].value)))
    }

    fn integer(&self, role: TexSource) -> Option<u32> {
        Some(*self.get(role)?.0.first()? as u32)
    }

    /// As floats of so many halves.
    fn floats(&self, role: TexSource, halves: u16) -> Words {
        self.get(role).map_or_else(Words::new, |(values, shape)| convert(values, shape.bits, halves))
    }

    fn half(&self, role: TexSource) -> Option<u16> {
        self.floats(role, 1).first().map(|&bits| bits as u16)
    }

    /// That of a texture or a sampler: its index, plus the offset that has that role.
    fn number(&self, role: TexSource, index: Option<u32>) -> u32 {
        index.unwrap_or(0).wrapping_add(self.integer(role).unwrap_or(0))
    }

    fn texture(&self, index: Option<u32>) -> Option<Named> {
        use TexSource::{backend1, texture_deref, texture_handle, texture_offset};
        if let Some(handle) = self.call.body.tex_source(self.call.instr, texture_handle) {
            return Named::by_handle(self.call, handle, self.integer(texture_handle)?.into());
        }
        // A variable has no number until it is lowered.
        let number = self.get(texture_deref).is_none().then(|| self.number(texture_offset, index))?;
        Some(if self.get(backend1).is_some() {
            Named::Placed(Texture::State(number & 0xffff))
        } else {
            Named::Numbered(number)
        })
    }

    fn projected(&self, coordinate: u32) -> u32 {
        let Some(&projector) = self.floats(TexSource::projector, 2).first() else { return coordinate };
        let flushed = |value: f64| f64::from(f32::from_bits(float_bits(value, 2) as u32));
        let [coordinate, projector] = [coordinate, projector].map(|bits| flushed(f32::from_bits(bits).into()));
        float_bits(coordinate * flushed(projector.recip()), 2) as u32
    }

    fn fetch_from_buffer(
        &self,
        texture: Named,
        kind: Kind,
        is_sparse: bool,
        pipeline: &mut Pipeline,
    ) -> Option<Components> {
        let (descriptor, element) = (texture.descriptor(pipeline)?, self.integer(TexSource::coord)?);
        let (thread, Shape { components, bits, .. }) = (self.call.thread, self.call.body.shape(self.call.instr));
        let coordinates = in_rows(descriptor.buffer_texel(BUFFER_START, element).unwrap_or(u32::MAX));
        let access = TextureAccess {
            level: self.level(true),
            offset: self.offset(),
            ..TextureAccess::of_texel(thread, Dimension::Plane, texture.texture(0), coordinates.into_iter().collect())
        };
        let mut texel = read_texel(self.call, &access, is_sparse, pipeline);
        let Some(first) = descriptor.rgb32_address(element) else { return Some(texel) };
        for (component, value) in (0..u64::from(components) - u64::from(is_sparse)).zip(&mut texel) {
            let word = match component {
                ..3 => pipeline.world.read(thread, Address { offset: first.offset + 4 * component, ..first }, 4) as u32,
                _ if kind == Kind::Float => 1f32.to_bits(),
                _ => 1,
            };
            *value = if bits == 16 { narrowed(word, kind) } else { word.into() };
        }
        Some(texel)
    }

    /// `values` are one thread's `backend1` or `coord`.
    fn coordinates(&self, values: &[u64], dimension: Dimension, is_fetch: bool, last_layer: u32) -> Words {
        let Some((_, shape)) = self.get(TexSource::coord) else {
            return values.iter().take(dimension.coordinates().into()).map(|&word| word as u32).collect();
        };
        let axes = usize::from(dimension.axes());
        let mut words: Words = match is_fetch {
            true => values.iter().map(|&value| shape.signed(value) as u32).collect(),
            false => convert(values, shape.bits, 2),
        };
        let whole = |layer: u32| {
            if is_fetch { layer } else { (f32::from_bits(layer).round_ties_even() as u32).min(last_layer) }
        };
        let layer = words.get(axes).copied().map(whole);
        words.truncate(axes);
        words.iter_mut().for_each(|axis| *axis = self.projected(*axis));
        words.extend(last_coordinate(self.integer(TexSource::ms_index), layer));
        words
    }

    fn level(&self, is_fetch: bool) -> Level {
        if is_fetch {
            return Level { explicit: self.integer(TexSource::lod).map(|level| level as u16), ..Level::default() };
        }
        let (along_x, along_y) = (self.floats(TexSource::ddx, 2), self.floats(TexSource::ddy, 2));
        let packed = self.integer(TexSource::lod_bias_min_agx).unwrap_or(0);
        Level {
            explicit: self.half(TexSource::lod),
            bias: self.half(TexSource::bias).unwrap_or(packed as u16),
            minimum: self.half(TexSource::min_lod).unwrap_or((packed >> 16) as u16),
            gradients: along_x.into_iter().zip(along_y).flat_map(<[u32; 2]>::from).collect(),
        }
    }

    /// The hardware has four bits for each axis.
    fn offset(&self) -> [i32; 3] {
        let axes = self.get(TexSource::offset).map_or(&[][..], |(axes, _)| axes);
        let packed = axes.iter().rfold(0, |packed, &offset| packed << 4 | offset as u32 & 0xf);
        unpack_offset(self.integer(TexSource::backend2).unwrap_or(packed))
    }

    fn access(&self, tex: &Tex, texture: Named, shape: ImageShape, pipeline: &mut Pipeline) -> Option<TextureAccess> {
        use TexSource::*;
        let (attributes, first_sampler) = (tex.decode().ok()?, pipeline.interface.first_sampler);
        let kind = match tex.op {
            TexOp::txf | TexOp::txf_ms => None,
            TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd => Some(LookupKind::Sample),
            TexOp::tg4 => Some(LookupKind::Gather(attributes.gather_component.unwrap_or(0))),
            TexOp::lod => Some(LookupKind::Lod),
            _ => return None,
        };

        let sampler = match self.integer(sampler_handle) {
            _ if kind.is_none() => 0,
            Some(handle) => handle & 0xffff,
            None => first_sampler.wrapping_add(self.number(sampler_offset, attributes.sampler_index)) & 0xffff,
        };
        let last_layer =
            shape.is_array.then(|| texture.descriptor(pipeline)).flatten().map_or(0, |it| it.get(LAST_LAYER));
        let (dimension, is_fetch) = (Dimension::of(shape.dim, shape.is_array)?, kind.is_none());
        let (own, _) = self.get(backend1).or(self.get(coord))?;
        let neighbour = |lane| {
            self.call.neighbours.get(lane).map(|it: &Components| self.coordinates(it, dimension, is_fetch, last_layer))
        };
        Some(TextureAccess {
            kind,
            sampler,
            neighbours: [0, 1, 2].map(|lane| neighbour(lane).unwrap_or_default()),
            level: self.level(is_fetch),
            comparator: self.floats(comparator, 2).first().map(|&it| self.projected(it)),
            offset: self.offset(),
            ..TextureAccess::of_texel(
                self.call.thread,
                dimension,
                texture.texture(0),
                self.coordinates(own, dimension, is_fetch, last_layer),
            )
        })
    }
}

fn convert(values: &[u64], bits: u8, halves: u16) -> Words {
    let is_same = u16::from(bits) == 16 * halves;
    values.iter().map(|&it| if is_same { it } else { float_bits(float::to_f64(bits, it), halves) } as u32).collect()
}
