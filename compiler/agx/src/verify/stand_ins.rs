//! What Asahi's intrinsics do in the NIR, in terms of the [`Pipeline`] that its code uses too.

use nir_eval::alu::Components;
use nir_eval::machine::Call;
use nir_ir::attribute::PreambleClass;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Op, float};
use smallvec::smallvec;

use super::host::buffer_size;
use super::{primitives, varyings};
use crate::abi;
use crate::emulator::{Pipeline, Pixel, State};
use crate::interface::{Content, spans};
use crate::isa::settings::SpecialRegister;
use crate::select::native_format;
use crate::select::samples::POSITION_BITS;

/// `None` leaves the instruction to the stand-ins that all hardware shares.
pub(super) fn stand_in(call: &Call<'_>, pipeline: &mut Pipeline) -> Option<Components> {
    let Op::Intrinsic(intrinsic, indices) = call.op() else { return None };
    indices.check_understood().ok()?;
    let Call { body, instr, thread, .. } = *call;
    if let Some(records) = &pipeline.interface.records
        && let Some(result) =
            (primitives::Thread { call, records, world: pipeline.world }).stand_in(*intrinsic, indices)
    {
        return Some(result);
    }
    let base = || u16::try_from(indices.base().known()?).ok();
    match intrinsic {
        load_exported_agx => {
            let spans = spans(base()?, body.shape(instr));
            return Some(spans.map(|span| pipeline.input(span, Content::Exported, thread)).collect());
        }
        load_back_face_agx => return Some(smallvec![pipeline.special_register(SpecialRegister::BackFacing, thread)?]),
        load_sample_mask => return Some(smallvec![pipeline.special_register(SpecialRegister::Coverage, thread)?]),
        load_sample_mask_in => {
            let own = if pipeline.interface.shades_each_sample { 1 << pipeline.sample_id(thread) } else { u64::MAX };
            return Some(smallvec![pipeline.special_register(SpecialRegister::InputCoverage, thread)? & own]);
        }
        // The root table has one value for a whole draw.
        _ if abi::root_offset_of(*intrinsic).is_some() => {
            return Some(smallvec![pipeline.world.system_value(*intrinsic, 0, 0) & body.shape(instr).mask()]);
        }
        load_sample_id => return Some(smallvec![pipeline.sample_id(thread)]),
        load_sample_pos | load_sample_pos_or_center => return Some(sample_position(call, pipeline)),
        get_ssbo_size => return Some(smallvec![buffer_size(pipeline.world, call.scalar(0))]),
        is_sparse_texels_resident => return Some(smallvec![!call.scalar(0) & 1]),
        sparse_residency_code_and => return Some(smallvec![call.scalar(0) | call.scalar(1)]),
        load_local_pixel_agx | store_local_pixel_agx => return access_tile(call, *intrinsic, indices, pipeline),
        bindless_image_agx | bindless_sampler_agx => {
            set_states(call, indices, pipeline)?;
            return Some(smallvec![call.scalar(usize::from(*intrinsic == bindless_sampler_agx))]);
        }
        export_agx => {
            for (span, &value) in spans(base()?, body.shape(body.source(instr, 0))).zip(call.arguments.first()?) {
                pipeline.output(span, Content::Exported, thread, value);
            }
        }
        store_uvs_agx => pipeline.store_varying(call.scalar(1) as u16, thread, call.scalar(0)),
        sample_mask_agx => drop(pipeline.set_coverage(call.scalar(0) as u32, call.scalar(1) as u32, thread)),
        store_zs_agx => {
            let which = base()?;
            let values = [1, 2].map(|source| (which & source != 0).then(|| call.scalar(source.into())));
            pipeline.emit_depth_stencil(call.scalar(0) as u32, values, thread);
        }
        // The emulator has no caches, and a pixel has one fragment.
        fence_mem_to_tex_agx | fence_pbe_to_tex_agx | fence_pbe_to_tex_pixel_agx => {}
        begin_invocation_interlock | end_invocation_interlock => {}
        _ => return varyings::stand_in(call, *intrinsic, indices, pipeline),
    }
    Some(Components::new())
}

fn sample_position(call: &Call<'_>, pipeline: &mut Pipeline) -> Components {
    let steps = 1 << POSITION_BITS;
    let mut position = [steps / 2; 2];
    if pipeline.interface.shades_each_sample {
        let all = pipeline.world.system_value(load_sample_positions_agx, 0, call.thread);
        let own = all >> (2 * u64::from(POSITION_BITS) * pipeline.sample_id(call.thread));
        position = [own % steps, own / steps % steps];
    }
    position.into_iter().map(|it| float::from_f64(call.body.shape(call.instr).bits, it as f64 / steps as f64)).collect()
}

fn access_tile(
    call: &Call<'_>,
    intrinsic: Intrinsic,
    indices: &Indices,
    pipeline: &mut Pipeline,
) -> Option<Components> {
    let is_store = intrinsic == store_local_pixel_agx;
    if indices.explicit_coord().known() == Some(true) {
        return None;
    }
    let pixel = Pixel {
        thread: call.thread,
        samples: call.scalar(is_store.into()) as u32,
        offset: indices.base().known()?.cast_unsigned(),
        format: native_format(indices.format().known()?)?.into(),
    };
    if !is_store {
        let shape = call.body.shape(call.instr);
        return Some((0..shape.components).map(|it| pipeline.exchange_pixel(pixel, it, shape.bits, None)).collect());
    }
    let (mask, bits) = (indices.wrmask().known()?, call.body.shape(call.body.source(call.instr, 0)).bits);
    for (component, &value) in (0..).zip(call.arguments.first()?).filter(|(component, _)| mask.contains(*component)) {
        pipeline.exchange_pixel(pixel, component, bits, Some(value));
    }
    Some(Components::new())
}

/// A handle's value lacks its heap, so the state registers that it is stored to are set where it is made.
fn set_states(call: &Call<'_>, indices: &Indices, pipeline: &mut Pipeline) -> Option<()> {
    let (body, heap) = (call.body, u16::try_from(indices.desc_set().known()?).ok()?);
    for user in body.users(call.instr) {
        let Op::Intrinsic(store_preamble, stored) = body.op(user) else { continue };
        let Some(class) = stored.class().known() else { continue };
        if body.block_of(user) != body.block_of(call.instr) {
            return None;
        }
        // The base counts halves, of which a texture state takes two.
        let base = stored.base().known()?.cast_unsigned();
        let state = if class == PreambleClass::Image { State::Texture(base / 2) } else { State::Sampler(base) };
        pipeline.set_state(state, heap, call.scalar(0) as u32);
    }
    Some(())
}
