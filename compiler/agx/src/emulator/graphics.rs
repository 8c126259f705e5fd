//! What a SIMD group exchanges with the fixed functions: its first and last registers, varyings, coverage and pixels.

use nir_ir::ops::Intrinsic::{load_barycentric_centroid, load_barycentric_pixel};
use smallvec::SmallVec;

use super::datum::{Datum, Sources};
use super::device::Device;
use super::fault::Fault;
use super::pipeline::{Pipeline, Pixel, State};
use super::simd_group::{SimdGroup, lanes};
use crate::isa::settings::Interpolation;
use crate::isa::{Instruction, LANES, NESTING_COUNTER, Opcode, Operand, Operation, Register, Setting, Span};
use crate::select::coefficients::W;

/// The elements of a result.
type Elements = SmallVec<[u64; 12]>;

impl SimdGroup {
    pub(super) fn take_inputs(&mut self, device: &mut Device) {
        let Some(mut pipeline) = device.host.pipeline() else { return };
        for lane in lanes(self.present) {
            self.helpers |= u32::from(pipeline.world.is_helper(self.thread(lane))) << lane;
            if pipeline.interface.is_in_sample_loop {
                self.write(NESTING_COUNTER, lane, 0);
            }
            for &(span, content) in &pipeline.interface.inputs {
                self.write(span, lane, pipeline.input(span, content, self.thread(lane)));
            }
        }
    }

    /// Leaves the exported registers to the shader part that follows.
    pub(super) fn hand_over(&self, offset: usize, device: &mut Device) -> Result<(), Fault> {
        let Some(mut pipeline) = device.host.pipeline() else { return Ok(()) };
        for &(span, content) in &pipeline.interface.outputs {
            self.require_loaded(span)?;
            // The export counts as a step of its own, so that its value leads back to the instruction that made it.
            pipeline.world.step(offset as u32).map_err(Fault::World)?;
            self.record_read(Operand::Register(span), &mut pipeline);
            for lane in lanes(self.present) {
                pipeline.output(span, content, self.thread(lane), self.read(span, lane));
            }
        }
        Ok(())
    }

    pub(super) fn use_pipeline(
        &mut self,
        instruction: &Instruction,
        sources: &Sources,
        device: &mut Device,
    ) -> Result<(), Fault> {
        let mut pipeline = device.host.pipeline().ok_or(Fault::NoPipeline)?;
        let operation = &instruction.operation;
        for lane in lanes(self.active) {
            let (thread, [a, b, c, _]) = (self.thread(lane), sources[lane].map(|source| source.bits));
            let mut elements = Elements::new();
            match (operation.opcode, &instruction.sources[..]) {
                (Opcode::TextureStateStore, [_, Operand::Uniform(heap), _]) => {
                    pipeline.set_state(State::Texture(a as u32), heap.first, c as u32);
                }
                (Opcode::SamplerStateStore, [_, Operand::Uniform(heap), _]) => {
                    pipeline.set_state(State::Sampler(a as u32), heap.first, c as u32);
                }
                (Opcode::Interpolate | Opcode::InterpolatePerspective | Opcode::LoadCoefficients, _) => {
                    elements = read_varyings(operation, &sources[lane], thread, &mut pipeline)?;
                }
                (Opcode::StoreVarying | Opcode::StoreLastVarying, _) => pipeline.store_varying(b as u16, thread, a),
                (Opcode::SampleMask, _) => {
                    self.helpers |= u32::from(pipeline.set_coverage(a as u32, b as u32, thread)) << lane;
                }
                (Opcode::EmitDepthStencil, _) => {
                    let which = operation.get(Setting::DepthStencil);
                    let depth = (which & 1 != 0).then_some((b as u32).into());
                    let stencil = (which & 2 != 0).then_some(if depth.is_some() { b >> 32 & 0xffff } else { b });
                    pipeline.emit_depth_stencil(a as u32, [depth, stencil], thread);
                }
                (Opcode::TileLoad, _) => elements = self.access_tile(operation, None, [a, b], lane, &mut pipeline),
                (Opcode::TileStore, _) if self.helpers >> lane & 1 == 1 => {}
                (Opcode::TileStore, &[Operand::Register(data), ..]) => {
                    self.access_tile(operation, Some(data), [b, c], lane, &mut pipeline);
                }
                _ => return Err(Fault::Unsupported),
            }
            self.write_elements(instruction, lane, &elements);
        }
        Ok(())
    }

    fn access_tile(
        &self,
        operation: &Operation,
        data: Option<Span>,
        [offset, samples]: [u64; 2],
        lane: usize,
        pipeline: &mut Pipeline,
    ) -> Elements {
        let (format, halves) = (operation.get(Setting::Format), operation.element_halves());
        let pixel = Pixel { thread: self.thread(lane), samples: samples as u32, offset: offset as u32, format };
        let exchange = |(position, component)| {
            let new = data.map(|data| self.read(data.element(position, halves), lane));
            pipeline.exchange_pixel(pixel, component as u8, 16 * halves as u8, new)
        };
        (0..).zip(lanes(operation.get(Setting::Mask).into())).map(exchange).collect()
    }

    fn record_read(&self, source: Operand, pipeline: &mut Pipeline) {
        for register in Register::all_of(source) {
            pipeline.world.reads(register.index() as u32, if register.is_vector() { self.first_thread } else { 0 });
        }
    }

    pub(super) fn record_sources(&self, instruction: &Instruction, device: &mut Device) {
        if let Some(mut pipeline) = device.host.pipeline().filter(|pipeline| pipeline.world.is_recording()) {
            instruction.sources.iter().for_each(|&source| self.record_read(source, &mut pipeline));
        }
    }

    /// Both halves of a 32-bit element are noted with the whole of it, as that is what the NIR has a value for.
    pub(super) fn record_result(&self, instruction: &Instruction, device: &mut Device) {
        let Some(pipeline) = device.host.pipeline().filter(|pipeline| pipeline.world.is_recording()) else { return };
        let (span, first_thread, lane_count) = match (instruction.result, instruction.sources.first()) {
            (Operand::Register(span), _) => (span, self.first_thread, LANES),
            (Operand::Uniform(_), Some(&Operand::Register(data))) => (data, 0, 1),
            _ => return,
        };
        let operation = &instruction.operation;
        let halves = if operation.opcode.has(Setting::Wide) { operation.element_halves() } else { 2 - span.halves % 2 };
        for (half, register) in (0..).zip(Register::all_of(instruction.result)).filter(|_| self.active != 0) {
            let element = span.element(half / halves, halves);
            let values: SmallVec<[u32; LANES]> = (0..lane_count).map(|lane| self.read(element, lane) as u32).collect();
            pipeline.world.writes(register.index() as u32, first_thread, self.active.into(), &values);
        }
    }
}

fn read_varyings(
    operation: &Operation,
    sources: &[Datum; 4],
    thread: u64,
    pipeline: &mut Pipeline,
) -> Result<Elements, Fault> {
    let channels = if operation.is(Setting::Channels) { operation.get(Setting::Channels).into() } else { 4 };
    let scalars: SmallVec<[_; 4]> =
        (0..channels).map(|it| pipeline.coefficient_register(sources[0].bits + it)).collect();
    if operation.opcode == Opcode::LoadCoefficients {
        return Ok(scalars.into_iter().flat_map(|scalar| pipeline.plane(scalar, thread)).map(u64::from).collect());
    }
    let is_perspective = operation.opcode == Opcode::InterpolatePerspective;
    if is_perspective && pipeline.coefficient_register(sources[1].bits) != Some(W) {
        return Err(Fault::NotW);
    }
    let (mode, sample) = (Pipeline::mode(is_perspective), sources[1 + usize::from(is_perspective)].bits);
    let weights = match Interpolation::from_bits(operation.get(Setting::Interpolation)) {
        Some(Interpolation::Center) => pipeline.world.barycentrics(load_barycentric_pixel, mode, thread),
        Some(Interpolation::Centroid) => pipeline.world.barycentrics(load_barycentric_centroid, mode, thread),
        _ => pipeline.world.sample_barycentrics(sample as u32, mode, thread),
    };
    Ok(scalars
        .into_iter()
        .map(|scalar| pipeline.interpolate(scalar, weights, thread, operation.element_halves()))
        .collect())
}
