//! Reads AMD's exports back as the outputs that they carry, to compare them with a shader that still has outputs.
//!
//! The formats are the pipeline's, and not in the text. So the instruction that packs a word says what is in it.

use std::collections::BTreeMap;

use nir_ir::attribute::{FragResult, IoFlags, IoSemantics, Location, Mode, Varying};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{Effect, Intrinsic, Memory};
use nir_ir::{Body, Builder, Cursor, Index, Instr, Op, Shader, Stage};

use super::scalars::{Scalar, resolve};
use crate::equiv::varyings::Slot;

const DEPTH_TARGET: i32 = 8;
const NULL_TARGET: i32 = 9;
const FIRST_POSITION_TARGET: i32 = 12;
const PRIMITIVE_TARGET: i32 = 20;
const FIRST_PARAMETER_TARGET: i32 = 32;
/// Of a parameter in the attribute ring.
const PARAMETER_BYTES: i32 = 16;
const PACKINGS: [AluOp; 8] = [
    pack_half_2x16,
    pack_half_2x16_split,
    pack_half_2x16_rtz_split,
    pack_32_2x16,
    pack_uint_2x16,
    pack_sint_2x16,
    pack_unorm_2x16,
    pack_snorm_2x16,
];

/// Added to a component, for the high half of its word.
const HIGH_HALF: u8 = 4;

/// One component of an output.
type Output = (Location, u8);
/// The size in bits of each.
type Outputs = BTreeMap<Output, u8>;
/// What each channel of one export holds.
type Channels = [Option<Output>; 4];

/// If only `second` has exports: both with outputs, and what that assumes. The first loses those that aren't exported.
pub(super) fn raise(first: &Shader, second: &Shader) -> Option<([Shader; 2], String)> {
    let (stage, entries) = (first.header.stage()?, [first.entry_point()?, second.entry_point()?]);
    let before = first.functions[entries[0]].body.as_ref()?;
    let exports = exports_of(second.functions[entries[1]].body.as_ref()?);
    if exports.is_empty() || !exports_of(before).is_empty() {
        return None;
    }
    let mut outputs = outputs_of(before, stage)?;
    let plan = match stage {
        Stage::Fragment => fragment_channels(&outputs),
        Stage::Vertex | Stage::TessEvaluation => vertex_channels(&outputs)?,
        _ => return None,
    };
    let is_data = |target: &i32| ![NULL_TARGET, PRIMITIVE_TARGET].contains(target);
    if !exports.keys().copied().filter(is_data).eq(plan.keys().copied()) {
        return None;
    }
    let mut shaders = [first.clone(), second.clone()];
    let body = shaders[1].functions[entries[1]].body.as_mut()?;
    for (target, export) in exports {
        let channels = plan.get(&target).copied().unwrap_or_default();
        for (output, scalar) in contents(before, body, export, channels, &outputs)? {
            let scalar = unconverted(before, body, scalar, outputs.remove(&output)?)?;
            store(body, export, output, scalar);
        }
        body.remove(export);
    }
    if stage != Stage::Fragment {
        give_each_thread_a_vertex(body);
    }
    let mut assumption = "the exports hold the outputs in order, in the formats that their packing shows".to_owned();
    if let Some((location, component)) = outputs.keys().next() {
        if stage != Stage::Fragment {
            return None;
        }
        assumption +=
            &format!(", and the pipeline has no use for the others, such as component {component} of {location}");
        drop_stores(shaders[0].functions[entries[0]].body.as_mut()?, &outputs);
    }
    Some((shaders, assumption))
}

/// By target. A store to the attribute ring counts as the export of a parameter.
fn exports_of(body: &Body) -> BTreeMap<i32, Instr> {
    let mut exports = BTreeMap::new();
    for instr in body.instrs() {
        let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { continue };
        let target = match intrinsic {
            // Since 26.2 the target and the mask have names of their own.
            Intrinsic::export_amd => indices.base().known().or(indices.target().known().map(u32::cast_signed)),
            Intrinsic::store_buffer_amd if indices.mem_modes().known() == Some(Mode::SHADER_OUT) => {
                indices.base().known().map(|offset| FIRST_PARAMETER_TARGET + offset / PARAMETER_BYTES)
            }
            _ => None,
        };
        exports.extend(target.map(|target| (target, instr)));
    }
    exports
}

/// The outputs that a store writes, each with the component of its value. `None` if it is indirect.
fn stored_by(body: &Body, store: Instr, stage: Stage) -> Option<Vec<(Output, u8)>> {
    let Op::Intrinsic(intrinsic @ Intrinsic::store_output, indices) = body.op(store) else { return None };
    let flags = indices.io_semantics().known().map(|io| io.flags).filter(|it| !it.contains(IoFlags::DUAL_SOURCE))?;
    let half = if flags.contains(IoFlags::HIGH_16_BITS) { HIGH_HALF } else { 0 };
    let offset = *body.constant(body.sources(store).nth(1)?)?.first()?;
    let first = Slot::of_intrinsic(*intrinsic, indices, Some(stage))?.plus_slots(offset);
    let (shape, mask) = (body.shape(body.source(store, 0)), indices.wrmask().known()?);
    let mut stored = Vec::new();
    for component in (0..shape.components).filter(|&component| mask.contains(component)) {
        let (location, channel) = first.plus_scalars(component.into(), shape.bits).place();
        stored.push(((location?, channel + half), component));
    }
    Some(stored)
}

fn output_stores(body: &Body) -> Vec<Instr> {
    let is_store =
        |&instr: &Instr| body.op(instr).intrinsic().map(Intrinsic::effect) == Some(Effect::Store(Memory::Output));
    body.instrs().filter(is_store).collect()
}

fn outputs_of(body: &Body, stage: Stage) -> Option<Outputs> {
    let mut outputs = Outputs::new();
    for store in output_stores(body) {
        for (output, _) in stored_by(body, store, stage)? {
            outputs.insert(output, body.shape(body.source(store, 0)).bits);
        }
    }
    Some(outputs)
}

/// The locations that pass `test`, each as one export, with targets from `first` on.
fn in_order(outputs: &Outputs, first: i32, test: impl Fn(Location) -> bool) -> BTreeMap<i32, Channels> {
    let mut locations: Vec<_> = outputs.keys().map(|&(location, _)| location).filter(|&it| test(it)).collect();
    locations.dedup();
    let whole = |location| [0, 1, 2, 3].map(|component| Some((location, component)));
    (first..).zip(locations.into_iter().map(whole)).collect()
}

/// The first component of each of `locations` that is written. `None` if none is.
fn first_components(outputs: &Outputs, locations: [Option<Location>; 4]) -> Option<Channels> {
    let channels = locations.map(|location| Some((location?, 0)).filter(|output| outputs.contains_key(output)));
    channels.iter().any(Option::is_some).then_some(channels)
}

fn fragment_channels(outputs: &Outputs) -> BTreeMap<i32, Channels> {
    let mut plan = in_order(outputs, 0, |location| matches!(location, Location::RenderTarget(_)));
    let [depth, stencil, mask] =
        [FragResult::Depth, FragResult::Stencil, FragResult::SampleMask].map(|it| Some(Location::Result(it)));
    plan.extend(first_components(outputs, [depth, stencil, mask, None]).map(|channels| (DEPTH_TARGET, channels)));
    plan
}

fn vertex_channels(outputs: &Outputs) -> Option<BTreeMap<i32, Channels>> {
    let [position, size, layer] = [Varying::Position, Varying::PointSize, Varying::Layer].map(Location::Varying);
    let mut positions: Vec<_> = in_order(outputs, 0, |location| location == position).into_values().collect();
    if positions.is_empty() {
        return None;
    }
    positions.extend(first_components(outputs, [Some(size), None, Some(layer), None]));
    let is_distance = |(location, _): &Output| location.in_family().0 == Location::Varying(Varying::ClipDistance0);
    let distances: Vec<_> = outputs.keys().copied().filter(is_distance).collect();
    positions.extend(distances.chunks(4).map(|four| std::array::from_fn(|channel| four.get(channel).copied())));
    let mut plan = in_order(outputs, FIRST_PARAMETER_TARGET, |location| matches!(location, Location::Var(_)));
    plan.extend((FIRST_POSITION_TARGET..).zip(positions));
    Some(plan)
}

/// Whether the second body has more of `op` than the first, so that it is the driver's doing.
fn was_added(before: &Body, body: &Body, op: AluOp) -> bool {
    let count = |body: &Body| body.instrs().filter(|&instr| body.op(instr).alu() == Some(op)).count();
    count(body) > count(before)
}

/// The outputs in `export`, with their values. `None` if it may be in either of two formats.
fn contents(
    before: &Body,
    body: &mut Body,
    export: Instr,
    channels: Channels,
    outputs: &Outputs,
) -> Option<Vec<(Output, Scalar)>> {
    let (value, indices) = (body.source(export, 0), body.op(export).indices()?);
    let mask = indices.wrmask().known().map(|mask| mask.bits.into()).or(indices.enabled_channels().known())?;
    let words = [0, 1, 2, 3].map(|component| resolve(body, Scalar { value, component }));
    let is_packed = |word: &Scalar| {
        body.op(word.value).alu().is_some_and(|op| PACKINGS.contains(&op) && was_added(before, body, op))
    };
    let is_unknown_packing = |word: &Scalar| {
        let makes_word = |op: &AluOp| op.signature().output.ty.bits == 32 && !matches!(op, f2f32 | i2i32 | u2u32);
        body.op(word.value).alu().filter(makes_word).is_some_and(|op| was_added(before, body, op))
    };
    let has_alpha = channels[3].is_some_and(|alpha| outputs.contains_key(&alpha));
    let is_color = matches!(channels[0], Some((Location::RenderTarget(_), _)));
    let mut contents = Vec::new();
    if is_color && words[..2].iter().any(is_packed) {
        for (word, channels) in words.iter().zip(channels.chunks(2)).filter(|(word, _)| is_packed(word)) {
            contents.extend(channels.iter().flatten().copied().zip(halves(body, word.value)));
        }
    } else if is_color && (words.iter().any(is_unknown_packing) || mask >> 1 == 1 && has_alpha) {
        // Red and alpha are exported as red and green are.
        return None;
    } else {
        for (channel, word) in words.into_iter().enumerate().filter(|&(channel, _)| mask >> channel & 1 == 1) {
            let Some(low @ (location, component)) = channels[channel] else { continue };
            let high = (location, component + HIGH_HALF);
            let is_parameter = matches!(location, Location::Var(_));
            if is_parameter && (outputs.get(&low) == Some(&16) || outputs.contains_key(&high)) {
                let value = Builder::at(Cursor::Before(export), body).alu(unpack_32_2x16, [word.operand()]);
                contents.extend([(low, Scalar { value, component: 0 }), (high, Scalar { value, component: 1 })]);
            } else {
                contents.push((low, word));
            }
        }
    }
    contents.retain(|(output, _)| outputs.contains_key(output));
    Some(contents)
}

fn halves(body: &Body, packing: Instr) -> Vec<Scalar> {
    let mut halves = Vec::new();
    for operand in body.operands(packing) {
        halves.extend((0..operand.swizzle.lanes()).map(|lane| resolve(body, Scalar::of(operand, lane))));
    }
    halves
}

/// What `scalar` was before the driver widened it, or clamped it to the range of an integer format.
fn unconverted(before: &Body, body: &Body, mut scalar: Scalar, bits: u8) -> Option<Scalar> {
    loop {
        let is_conversion = match body.op(scalar.value).alu() {
            Some(f2f32 | i2i32 | u2u32) => bits < body.shape(scalar.value).bits,
            Some(op @ (umin | imin | imax)) => {
                was_added(before, body, op) && body.constant(body.source(scalar.value, 1)).is_some()
            }
            _ => false,
        };
        if !is_conversion {
            return (body.shape(scalar.value).bits == bits).then_some(scalar);
        }
        scalar = resolve(body, Scalar::of(body.operand(scalar.value, 0), scalar.component));
    }
}

fn store(body: &mut Body, export: Instr, (location, component): Output, scalar: Scalar) {
    let mut builder = Builder::at(Cursor::Before(export), body);
    let sources = [builder.value_of(scalar.operand()), builder.int(32, 0)];
    let flags = if component >= HIGH_HALF { IoFlags::HIGH_16_BITS } else { IoFlags::empty() };
    let io = IoSemantics { flags, ..IoSemantics::new(location, 1) };
    let indices = [Index::component((component % HIGH_HALF).into()), Index::io(io)];
    builder.push_intrinsic(Intrinsic::store_output, None, &sources, indices);
}

/// An NGG shader asks which of its threads have a vertex, and tells the hardware how many do.
fn give_each_thread_a_vertex(body: &mut Body) {
    for instr in body.instrs().collect::<Vec<_>>() {
        match body.op(instr).intrinsic() {
            Some(Intrinsic::is_subgroup_invocation_lt_amd) => {
                let always = Builder::at(Cursor::Before(instr), body).bool(true);
                body.replace_uses(instr, always);
            }
            Some(Intrinsic::sendmsg_amd) => body.remove(instr),
            _ => {}
        }
    }
}

fn drop_stores(body: &mut Body, unused: &Outputs) {
    for store in output_stores(body) {
        let stored = stored_by(body, store, Stage::Fragment).unwrap_or_default();
        let kept = stored.iter().filter(|(output, _)| !unused.contains_key(output));
        let mask = kept.fold(0, |mask, (_, component)| mask | 1 << component);
        let components = body.shape(body.source(store, 0)).components;
        if let Op::Intrinsic(_, indices) = &mut body[store].op {
            *indices = indices.with_write_mask(mask, components);
        }
    }
}
