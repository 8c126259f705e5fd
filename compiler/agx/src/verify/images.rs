//! NIR's image instructions, as the accesses that the hardware has for them.

use nir_backend::ImageShape;
use nir_eval::alu::{self, Components};
use nir_eval::machine::Call;
use nir_ir::Indices;
use nir_ir::attribute::{AtomicOp, SamplerDim};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::SourceRole;
use smallvec::smallvec;

use super::descriptors::{Descriptor, Position, in_rows};
use super::textures::{Named, answer, last_coordinate, read_texel};
use crate::descriptor::{BUFFER_START, PBE_BUFFER_START, PBE_OFFSET};
use crate::emulator::{Level, Pipeline, Texture, TextureAccess};
use crate::isa::settings::Dimension;

pub(super) fn is_access(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic.on_indexed_image(),
        image_load
            | image_sparse_load
            | image_store
            | image_atomic
            | image_atomic_swap
            | image_size
            | image_levels
            | image_samples
    )
}

/// `None` if the hardware has no such access.
pub(super) fn stand_in(
    call: &Call<'_>,
    intrinsic: Intrinsic,
    indices: &Indices,
    pipeline: &mut Pipeline,
) -> Option<Components> {
    let (first, shape) = (call.body.source(call.instr, 0), ImageShape::of(call.body, call.instr).ok()?);
    let image = match intrinsic.source_roles().first()? {
        SourceRole::Image if call.body.shape(first).bits == 16 => Named::Placed(Texture::State(call.scalar(0) as u32)),
        SourceRole::Image => Named::Numbered(call.scalar(0) as u32),
        SourceRole::Handle => Named::by_handle(call, first, call.scalar(0))?,
        _ => return None,
    };
    let action = intrinsic.on_indexed_image();
    match action {
        image_size => return answer(call, &image.descriptor(pipeline)?.size(shape, call.scalar(1) as u32, true)),
        image_levels => return answer(call, &[image.descriptor(pipeline)?.levels()]),
        image_samples => return answer(call, &[image.descriptor(pipeline)?.samples()]),
        image_atomic | image_atomic_swap => {
            return update(call, intrinsic, indices, &image.descriptor(pipeline)?, pipeline);
        }
        _ => {}
    }
    let access = access(call, image, action == image_store, pipeline)?;
    let Some(data) = intrinsic.source_with(SourceRole::Data) else {
        return Some(read_texel(call, &access, action == image_sparse_load, pipeline));
    };
    let bits = call.body.shape(call.body.source(call.instr, data)).bits;
    for (component, &value) in (0..).zip(call.arguments.get(data)?) {
        pipeline.access_texture(&access, component, bits, Some(value));
    }
    Some(Components::new())
}

/// With whether it has a layer. A cube is an array of faces.
fn position(call: &Call<'_>) -> Option<(Position, bool)> {
    let (dim, is_array) = match ImageShape::of(call.body, call.instr).ok()? {
        ImageShape { dim: SamplerDim::Cube, .. } => (SamplerDim::D2, true),
        ImageShape { dim, is_array, .. } => (dim, is_array),
    };
    let shape = call.body.shape(call.body.source(call.instr, 1));
    let mut given = call.arguments.get(1)?.iter().map(|&it| shape.signed(it) as u32);
    let mut next_if = |is_present: bool| if is_present { given.next() } else { Some(0) };
    let (x, y, layer) = (next_if(true)?, next_if(dim.coordinates() > 1)?, next_if(is_array || dim == SamplerDim::D3)?);
    Some((
        Position { dim, x, y, layer, sample: if dim.is_multisampled() { call.scalar(2) as u32 } else { 0 } },
        is_array,
    ))
}

fn access(call: &Call<'_>, image: Named, is_store: bool, pipeline: &mut Pipeline) -> Option<TextureAccess> {
    let (position @ Position { dim, x, y, layer, sample }, is_array) = position(call)?;
    let (dimension, coordinates) = match dim {
        SamplerDim::Buffer => {
            let texel =
                image.descriptor(pipeline)?.buffer_texel(if is_store { PBE_BUFFER_START } else { BUFFER_START }, x);
            (Dimension::Plane, in_rows(texel.unwrap_or(u32::MAX)).into_iter().collect())
        }
        SamplerDim::Multisampled if is_store => {
            (Dimension::Plane, in_rows(image.descriptor(pipeline)?.texel_index(&position)).into_iter().collect())
        }
        _ => {
            let last = last_coordinate(dim.is_multisampled().then_some(sample), is_array.then_some(layer));
            (
                Dimension::of(dim, is_array)?,
                [x, y, layer].into_iter().take(dim.coordinates().into()).chain(last).collect(),
            )
        }
    };
    let level = call.op().intrinsic()?.source_with(SourceRole::Lod).filter(|_| !dim.is_multisampled());
    let texture = image.texture(if is_store { PBE_OFFSET } else { 0 });
    Some(TextureAccess {
        level: Level { explicit: level.map(|level| call.scalar(level) as u16), ..Level::default() },
        ..TextureAccess::of_texel(call.thread, dimension, texture, coordinates)
    })
}

fn update(
    call: &Call<'_>,
    intrinsic: Intrinsic,
    indices: &Indices,
    descriptor: &Descriptor,
    pipeline: &mut Pipeline,
) -> Option<Components> {
    let address = descriptor.texel_address(&position(call)?.0);
    let data = call.scalar(intrinsic.source_with(SourceRole::Data)?);
    let expected = intrinsic.source_with(SourceRole::Expected).map_or(data, |source| call.scalar(source));
    let old = pipeline.world.read(call.thread, address, 4);
    let new = match indices.operation_of(intrinsic).known()? {
        AtomicOp::Cmpxchg if old != expected => old,
        AtomicOp::Cmpxchg | AtomicOp::Xchg => data,
        op => {
            let sources = [&old, &data].map(|it| alu::Source { bits: 32, components: std::slice::from_ref(it) });
            *alu::evaluate(op.alu()?, (32, 1), &sources)?.first()?
        }
    };
    pipeline.world.write(call.thread, address, 4, new);
    Some(smallvec![old])
}
