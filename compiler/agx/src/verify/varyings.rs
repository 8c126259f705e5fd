//! The NIR's inputs and outputs, where the hardware's differ: in size, in how they are interpolated, or out of bounds.

use nir_eval::alu::Components;
use nir_eval::machine::Call;
use nir_ir::attribute::{FragResult, IoSemantics, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage, float};

use crate::emulator::{Pipeline, float_bits, narrowed};
use crate::select::coefficients::{Input, Scalar, Shading, Slot, W, is_varying, kind_of};
use crate::select::samples::{FLAT_PLANE_MASK, TILE_PIXELS};

pub(super) fn stand_in(
    call: &Call<'_>,
    intrinsic: Intrinsic,
    indices: &Indices,
    pipeline: &mut Pipeline,
) -> Option<Components> {
    match intrinsic {
        load_barycentric_sample | load_barycentric_at_sample => {
            let sample =
                if intrinsic == load_barycentric_sample { pipeline.sample_id(call.thread) } else { call.scalar(0) };
            let weights =
                pipeline.world.sample_barycentrics((sample as u16).into(), indices.interp_mode().known()?, call.thread);
            Some(weights.into_iter().map(u64::from).collect())
        }
        // Its users evaluate their planes there.
        load_barycentric_at_offset => call.arguments.first().cloned(),
        _ if pipeline.interface.is_fragment && is_varying(intrinsic) => {
            read_varying(call, intrinsic, indices, pipeline)
        }
        load_tess_coord | load_tess_coord_xy => Some(tess_coord(call, pipeline)),
        load_input => read_attribute(call, indices, pipeline),
        store_output => store(call, indices, pipeline),
        _ => None,
    }
}

fn tess_coord(call: &Call<'_>, pipeline: &mut Pipeline) -> Components {
    let [u, v] = [0, 1].map(|axis| pipeline.tess_coord(axis, call.thread));
    let w = if pipeline.interface.has_triangle_domain { 1.0 - v - u } else { 0.0 };
    [u, v, w].into_iter().take(call.body.shape(call.instr).components.into()).map(|it| it.to_bits().into()).collect()
}

/// The location that the slot offset in `source` leads to. `None` out of bounds, where the NIR may do anything.
fn location(call: &Call<'_>, io: IoSemantics, source: usize) -> Option<Location> {
    let (offset, is_constant) =
        (call.scalar(source), call.body.constant(call.body.source(call.instr, source)).is_some());
    io.location.plus(offset.try_into().ok().filter(|_| is_constant || offset < io.slots.into())?)
}

fn read_attribute(call: &Call<'_>, indices: &Indices, pipeline: &mut Pipeline) -> Option<Components> {
    let (mut io, shape) = (indices.io_semantics().known()?, call.body.shape(call.instr));
    io.location = io.location.named(Stage::Vertex, false);
    let (location, first) =
        (location(call, io, 0).unwrap_or(io.location), indices.component().or_if_absent(0).ok()? as u8);
    let read = |component| {
        let word = pipeline.world.read_input(location, component, call.thread);
        if shape.bits == 16 { narrowed(word, kind_of(indices)) } else { word.into() }
    };
    (shape.bits <= 32).then(|| (first..first + shape.components).map(read).collect())
}

fn store(call: &Call<'_>, indices: &Indices, pipeline: &mut Pipeline) -> Option<Components> {
    let (mut io, is_fragment) = (indices.io_semantics().known()?, pipeline.interface.is_fragment);
    io.location = io.location.named(if is_fragment { Stage::Fragment } else { Stage::Vertex }, true);
    if io.slots <= 1 && call.body.constant(call.body.source(call.instr, 1)).is_none() {
        // The only offset that is in bounds is 0.
        return store_at(call, io, indices, pipeline);
    }
    match location(call, io, 1) {
        Some(location) => store_at(call, IoSemantics { location, ..io }, indices, pipeline),
        None => Some(Components::new()),
    }
}

fn store_at(call: &Call<'_>, io: IoSemantics, indices: &Indices, pipeline: &mut Pipeline) -> Option<Components> {
    let (first, written) = (indices.component().or_if_absent(0).ok()? as u8, indices.wrmask().known());
    let bits = call.body.shape(call.body.source(call.instr, 0)).bits;
    let values = (0..).zip(call.arguments.first()?).filter(|&(it, _)| written.is_none_or(|mask| mask.contains(it)));
    for (position, &value) in values {
        match io.location {
            // The epilog takes 16 bits of these.
            Location::Result(FragResult::Stencil | FragResult::SampleMask) => {
                pipeline.world.write_output(io.location, first + position, call.thread, 16, value & 0xffff);
            }
            _ if pipeline.interface.is_fragment || bits > 32 => return None,
            _ => pipeline.write_varying((Slot::of(io)?, first + position), call.thread, bits, value),
        }
    }
    Some(Components::new())
}

fn read_varying(
    call: &Call<'_>,
    intrinsic: Intrinsic,
    indices: &Indices,
    pipeline: &mut Pipeline,
) -> Option<Components> {
    let (input, shape) = (Input::of(call.body, call.instr, indices).ok()?, call.body.shape(call.instr));
    let (slot, first) = input.first;
    let mut scalars = Vec::<Option<Scalar>>::new();
    for component in first..first + input.components {
        scalars.push(match input.offset {
            None => Some((slot, component)),
            Some(_) => {
                let offset = call.scalar(call.arguments.len() - 1);
                let register = pipeline.interface.coefficients.iter().position(|&it| it == (slot, component));
                let beyond = |register| offset.wrapping_mul(input.stride().into()).wrapping_add(register as u64);
                input.reached(component, offset).or_else(|| pipeline.coefficient_register(beyond(register?)))
            }
        });
    }
    let (thread, halves) = (call.thread, shape.bits.div_ceil(16).into());
    let point = call.body.sources(call.instr).next().and_then(|weights| call.body.op(weights).intrinsic());
    if intrinsic == load_coefficients_agx {
        return Some(pipeline.plane(scalars[0], thread).into_iter().map(u64::from).collect());
    }
    let mut read = |scalar| match input.shading {
        Shading::Flat if shape.bits == 16 => narrowed(pipeline.plane(scalar, thread)[2], kind_of(indices)),
        Shading::Flat => pipeline.plane(scalar, thread)[2].into(),
        _ if intrinsic == load_point_coord => {
            let weights = pipeline.world.barycentrics(load_barycentric_pixel, Pipeline::mode(false), thread);
            pipeline.interpolate(scalar, weights, thread, halves)
        }
        _ if point == Some(load_barycentric_at_offset) => {
            float_bits(at_offset(call, scalar, input.shading, pipeline).into(), halves)
        }
        _ => {
            let weights = [0, 1].map(|axis| call.arguments[0].get(axis).map_or(0, |&weight| weight as u32));
            pipeline.interpolate(scalar, weights, thread, halves)
        }
    };
    Some(scalars.into_iter().map(&mut read).collect())
}

/// The plane of `scalar` at an offset from the pixel's centre, divided by that of W.
fn at_offset(call: &Call<'_>, scalar: Option<Scalar>, shading: Shading, pipeline: &mut Pipeline) -> f32 {
    let bits = call.body.shape(call.body.source(call.body.source(call.instr, 0), 0)).bits;
    let [x, y] = [0, 1].map(|axis| {
        let pixel = pipeline.world.system_value(load_pixel_coord, axis, call.thread) % TILE_PIXELS;
        let offset = call.arguments[0].get(usize::from(axis)).map_or(0.0, |&it| float::to_f64(bits, it));
        pixel as f32 + 0.5 + offset as f32
    });
    let flushed = |value: f32| f32::from_bits(float_bits(value.into(), 2) as u32);
    let mut evaluate = |scalar, scale: f32| {
        let plane = pipeline.plane(scalar, call.thread);
        if plane[0] & FLAT_PLANE_MASK == 1 {
            return f32::from_bits(plane[2]);
        }
        let [along_x, along_y, start] = plane.map(f32::from_bits).map(flushed);
        flushed(x.mul_add(along_x, flushed(y.mul_add(along_y, start)))) * scale
    };
    let scale = if shading == Shading::Perspective { flushed(flushed(evaluate(Some(W), 1.0)).recip()) } else { 1.0 };
    evaluate(scalar, scale)
}
