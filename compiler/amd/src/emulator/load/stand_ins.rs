//! The NIR's side of what only AMD's hardware defines.

use std::convert::Infallible;

use nir_backend::ImageShape;
use nir_eval::alu::Components;
use nir_eval::machine::{Address, Call, Fault, World};
use nir_ir::attribute::SamplerDim;
use nir_ir::ops::{Intrinsic, TexOp, TexSource};
use nir_ir::{Indices, Op, Tex, float};

use crate::emulator::graphics::QUAD;
use crate::emulator::hosted::sample_position;
use crate::isa::TypedFormat;

pub(super) fn stand_in(call: &Call<'_>, world: &mut dyn World) -> Result<Option<Components>, Fault> {
    let refuse = |form: &str| Err(Fault::unsupported(None, format!("`{}` {form} is not modelled", call.op().name())));
    match call.op() {
        Op::Intrinsic(Intrinsic::load_typed_buffer_amd, indices) => match load_typed(call, indices, world) {
            None => refuse("of this format"),
            channels => Ok(channels),
        },
        Op::Intrinsic(intrinsic @ Intrinsic::load_frag_coord, _) => {
            let mut position = [0, 1, 2, 3].map(|axis| world.system_value(*intrinsic, axis, call.thread) as u32);
            // The hardware gives w, and the shader wants its reciprocal.
            position[3] = f32::from_bits(position[3]).recip().to_bits();
            Ok(Some(position.into_iter().map(u64::from).collect()))
        }
        Op::Intrinsic(Intrinsic::load_sample_pos_from_id, _) => {
            Ok(Some(sample_position(call.scalar(0) as u32).map(|it| it.to_bits().into()).into_iter().collect()))
        }
        Op::Intrinsic(Intrinsic::load_barycentric_at_sample, indices) => {
            Ok(weights_at(sample_position(call.scalar(0) as u32).map(|position| position - 0.5), call, indices, world))
        }
        Op::Intrinsic(Intrinsic::load_barycentric_at_offset, indices) => {
            let bits = call.body.shape(call.body.source(call.instr, 0)).bits;
            let offset = call.arguments.first().and_then(|offset| offset.first_chunk());
            Ok(offset
                .and_then(|offset| weights_at(offset.map(|it| float::to_f64(bits, it) as f32), call, indices, world)))
        }
        Op::Intrinsic(intrinsic, _) if moves_wide_texels(call, *intrinsic) => refuse("of a 64-bit image"),
        Op::Tex(tex) if needs_lowering(call, tex) => refuse("of a cube or an array that no driver has lowered"),
        _ => Ok(None),
    }
}

/// The hardware gives the weights at the pixel's center, and those at an offset follow from their slopes across the quad.
fn weights_at(offset: [f32; 2], call: &Call<'_>, indices: &Indices, world: &mut dyn World) -> Option<Components> {
    let (mode, first) = (indices.interp_mode().known()?, call.thread - call.thread % QUAD as u64);
    let [own, corner, right, below] = [call.thread, first, first + 1, first + 2]
        .map(|thread| world.barycentrics(Intrinsic::load_barycentric_pixel, mode, thread).map(f32::from_bits));
    let weight = |index: usize| {
        let moved = (right[index] - corner[index]).mul_add(offset[0], own[index]);
        (below[index] - corner[index]).mul_add(offset[1], moved)
    };
    Some([0, 1].into_iter().map(|index| weight(index).to_bits().into()).collect())
}

/// Its sources are the descriptor, two offsets and the index.
fn load_typed(call: &Call<'_>, indices: &Indices, world: &mut dyn World) -> Option<Components> {
    let (format, shape) = (TypedFormat::of(indices.format().known()?)?, call.body.shape(call.instr));
    if !matches!(shape.bits, 16 | 32) || shape.components > 4 {
        return None;
    }
    let descriptor: Vec<u32> = call.arguments.first()?.iter().map(|&word| word as u32).collect();
    let memory = world.buffer(&descriptor, call.scalar(3) as u32);
    let start = ((call.scalar(1) + call.scalar(2)) as u32).wrapping_add_signed(indices.base().known()?);
    let mut read = |offset: u32, size| {
        Ok::<_, Infallible>(world.read(
            call.thread,
            Address { memory, offset: start.wrapping_add(offset).into() },
            size,
        ))
    };
    let channels = (0..shape.components).flat_map(|channel| format.load(channel, shape.bits, &mut read));
    Some(channels.map(|value| u64::from(value) & shape.mask()).collect())
}

/// The code moves such a channel as two, and nothing in it says so.
fn moves_wide_texels(call: &Call<'_>, intrinsic: Intrinsic) -> bool {
    let texel = match intrinsic.on_indexed_image() {
        Intrinsic::image_load | Intrinsic::image_sparse_load => Some(call.instr),
        Intrinsic::image_store => call.body.sources(call.instr).nth(3),
        _ => None,
    };
    texel.is_some_and(|texel| call.body.shape(texel).bits == 64)
}

/// Without a descriptor for a handle, the code projects onto a cube's face and rounds the layer, and the NIR doesn't.
fn needs_lowering(call: &Call<'_>, tex: &Tex) -> bool {
    let is_generic = call.body.tex_source(call.instr, TexSource::texture_handle).is_none();
    let is_layered = |shape: ImageShape| shape.is_array || shape.dim == SamplerDim::Cube;
    is_generic
        && !matches!(tex.op, TexOp::txf | TexOp::txf_ms)
        && ImageShape::of(call.body, call.instr).is_ok_and(is_layered)
}
