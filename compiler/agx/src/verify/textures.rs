//! NIR's texture and image instructions, as the accesses that the hardware has for them.
//!
//! So a level has 16 bits and a layer is a whole number, also where generic NIR has more.

use nir_backend::ImageShape;
use nir_eval::alu::Components;
use nir_eval::machine::{Call, LookupKind};
use nir_ir::attribute::{SamplerDim, TexFlags};
use nir_ir::ops::Intrinsic::{self, bindless_image_agx, image_load, image_sparse_load, image_store};
use nir_ir::ops::{SourceRole, TexOp, TexSource};
use nir_ir::{DerefKind, Op, Role, Shape, Tex, Value, Var, float};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::emulator::{Level, Pipeline, Texture, TextureAccess, float_bits, unpack_offset};
use crate::isa::settings::Dimension;

const RESIDENCY: u8 = 4;
/// The result of a gather that is the very texel which its offset names.
const GATHERED_AT_OFFSET: u8 = 3;

type Bindings = FxHashMap<Var, u32>;
type Words = SmallVec<[u32; 8]>;

pub(super) fn is_access(op: &Op) -> bool {
    let action = op.intrinsic().map(Intrinsic::on_indexed_image);
    matches!(op, Op::Tex(_)) || matches!(action, Some(image_load | image_sparse_load | image_store))
}

/// `None` if the hardware has no such access.
pub(super) fn stand_in(call: &Call<'_>, bindings: &Bindings, pipeline: &mut Pipeline) -> Option<Components> {
    let (access, is_sparse) = match call.op() {
        Op::Tex(tex) => {
            let sources = Sources { call, bindings };
            (
                sources.access(tex, pipeline.interface.first_sampler)?,
                tex.decode().ok()?.flags.contains(TexFlags::SPARSE),
            )
        }
        op => (image_access(call)?, op.intrinsic()?.on_indexed_image() == image_sparse_load),
    };
    if let Some(data) = call.op().intrinsic().and_then(|intrinsic| intrinsic.source_with(SourceRole::Data)) {
        let bits = call.body.shape(call.body.source(call.instr, data)).bits;
        for (component, &value) in (0..).zip(call.arguments.get(data)?) {
            pipeline.access_texture(&access, component, bits, Some(value));
        }
        return Some(Components::new());
    }
    let Shape { components, bits, .. } = call.body.shape(call.instr);
    if let Op::Tex(tex) = call.op()
        && let Some(offsets) = tex.decode().ok()?.gather_offsets
    {
        let gather = |[x, y]: [i8; 2]| {
            let access = TextureAccess { offset: [x.into(), y.into(), 0], ..access.clone() };
            pipeline.access_texture(&access, GATHERED_AT_OFFSET, bits, None)
        };
        return (!is_sparse).then(|| offsets.into_iter().map(gather).collect());
    }
    let in_hardware = |component| if is_sparse && component + 1 == components { RESIDENCY } else { component };
    Some(
        (0..components).map(|component| pipeline.access_texture(&access, in_hardware(component), bits, None)).collect(),
    )
}

fn bindless(call: &Call<'_>, handle: Value, offset: u64) -> Option<Texture> {
    let Op::Intrinsic(bindless_image_agx, indices) = call.body.op(handle) else { return None };
    Some(Texture::Bindless { heap: indices.desc_set().known()?.try_into().ok()?, offset: offset as u32 })
}

/// The sample and the layer share the word after the axes.
fn last_coordinate(sample: Option<u32>, layer: Option<u32>) -> Option<u32> {
    sample.zip(layer).map(|(sample, layer)| sample & 0xffff | layer << 16).or(sample).or(layer)
}

fn image_access(call: &Call<'_>) -> Option<TextureAccess> {
    let intrinsic = call.op().intrinsic()?;
    let source = |role| intrinsic.source_with(role).map(|index| call.scalar(index) as u32);
    let texture = match intrinsic.source_roles().first()? {
        SourceRole::Image => Texture::State((call.scalar(0) as u16).into()),
        SourceRole::Handle => bindless(call, call.body.source(call.instr, 0), call.scalar(0))?,
        _ => return None,
    };
    let (dim, is_array) = match ImageShape::of(call.body, call.instr).ok()? {
        ImageShape { dim: SamplerDim::Cube, .. } => (SamplerDim::D2, true),
        ImageShape { dim, is_array, .. } => (dim, is_array),
    };
    let dimension = Dimension::of(dim, is_array)?;
    let mut given = call.arguments.get(intrinsic.source_with(SourceRole::Coord)?)?.iter().map(|&it| it as u32);
    let mut coordinates: Words = given.by_ref().take(dimension.axes().into()).collect();
    let sample = source(SourceRole::Sample).filter(|_| dim.is_multisampled());
    coordinates.extend(last_coordinate(sample, given.next().filter(|_| is_array)));
    let explicit = source(SourceRole::Lod).filter(|_| !dim.is_multisampled()).map(|level| level as u16);
    Some(TextureAccess {
        level: Level { explicit, ..Level::default() },
        ..TextureAccess::of_texel(call.thread, dimension, texture, coordinates)
    })
}

/// Those of one thread's texture instruction.
struct Sources<'a> {
    call: &'a Call<'a>,
    bindings: &'a Bindings,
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

    /// The number of a texture or a sampler. `None` for an element of an array of variables.
    fn number(&self, [deref, added]: [TexSource; 2], index: Option<u32>) -> Option<u32> {
        let index = match self.call.body.tex_source(self.call.instr, deref) {
            Some(deref) => match &self.call.body.op(deref).deref()?.kind {
                DerefKind::Var(var) => *self.bindings.get(var)?,
                _ => return None,
            },
            None => index.unwrap_or(0),
        };
        Some((index.wrapping_add(self.integer(added).unwrap_or(0)) as u16).into())
    }

    /// `values` are one thread's `backend1` or `coord`.
    fn coordinates(&self, values: &[u64], dimension: Dimension, is_fetch: bool) -> Words {
        let Some((_, shape)) = self.get(TexSource::coord) else {
            return values.iter().take(dimension.coordinates().into()).map(|&word| word as u32).collect();
        };
        let axes = usize::from(dimension.axes());
        let mut words: Words = match is_fetch {
            true => values.iter().map(|&value| shape.signed(value) as u32).collect(),
            false => convert(values, shape.bits, 2),
        };
        let whole = |layer: u32| if is_fetch { layer } else { (f32::from_bits(layer).round_ties_even() as u16).into() };
        let layer = words.get(axes).copied().map(whole);
        words.truncate(axes);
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

    fn access(&self, tex: &Tex, first_sampler: u32) -> Option<TextureAccess> {
        use TexSource::*;
        let (Call { body, instr, .. }, attributes) = (*self.call, tex.decode().ok()?);
        if self.get(projector).is_some() {
            return None;
        }
        let kind = match tex.op {
            TexOp::txf | TexOp::txf_ms => None,
            TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd => Some(LookupKind::Sample),
            TexOp::tg4 => Some(LookupKind::Gather(attributes.gather_component.unwrap_or(0))),
            TexOp::lod => Some(LookupKind::Lod),
            _ => return None,
        };
        let texture = match body.tex_source(instr, texture_handle) {
            Some(handle) => bindless(self.call, handle, self.integer(texture_handle)?.into())?,
            None => Texture::State(self.number([texture_deref, texture_offset], attributes.texture_index)?),
        };
        let sampler = match self.integer(sampler_handle) {
            _ if kind.is_none() => 0,
            Some(handle) => handle & 0xffff,
            None => (first_sampler + self.number([sampler_deref, sampler_offset], attributes.sampler_index)?) & 0xffff,
        };
        let shape = ImageShape::of(body, instr).ok()?;
        let (dimension, is_fetch) = (Dimension::of(shape.dim, shape.is_array)?, kind.is_none());
        let (own, _) = self.get(backend1).or(self.get(coord))?;
        let neighbour =
            |lane| self.call.neighbours.get(lane).map(|it: &Components| self.coordinates(it, dimension, is_fetch));
        Some(TextureAccess {
            kind,
            sampler,
            neighbours: [0, 1, 2].map(|lane| neighbour(lane).unwrap_or_default()),
            level: self.level(is_fetch),
            comparator: self.floats(comparator, 2).first().copied(),
            offset: self.offset(),
            ..TextureAccess::of_texel(self.call.thread, dimension, texture, self.coordinates(own, dimension, is_fetch))
        })
    }
}

fn convert(values: &[u64], bits: u8, halves: u16) -> Words {
    let is_same = u16::from(bits) == 16 * halves;
    values.iter().map(|&it| if is_same { it } else { float_bits(float::to_f64(bits, it), halves) } as u32).collect()
}
