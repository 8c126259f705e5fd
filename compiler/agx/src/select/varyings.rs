//! The inputs of vertex and fragment shaders.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::coefficients::{Input, Shading, W, Z};
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::Interpolation;
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, constant_of};

fn reading(opcode: Opcode, channels: u8, halves: u8) -> Operation {
    Operation::from(opcode).with(Setting::Channels, channels % 4).with(Setting::Wide, halves == 2)
}

impl Selector<'_> {
    pub(super) fn varying_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        if intrinsic == load_input && self.stage == Stage::Vertex {
            return self.attribute(indices).map(Some);
        }
        let components = match intrinsic {
            load_barycentric_pixel | load_barycentric_centroid | load_barycentric_at_sample => {
                self.only_names_something(|user| user.intrinsic() == Some(load_interpolated_input))?
            }
            load_interpolated_input => self.interpolate(&self.input(indices)?)?,
            load_coefficients_agx => self.load_coefficients(&self.input(indices)?, 0)?,
            load_input => self.flat_varying(&self.input(indices)?)?,
            load_frag_coord_z => smallvec![self.depth_coordinate(false)],
            load_frag_coord_w => smallvec![self.depth_coordinate(true)],
            _ => return Ok(None),
        };
        self.require_stage(Stage::Fragment).map(|()| Some(components))
    }

    /// The prolog places an attribute by its `base`. Preparation has added a constant offset to that.
    fn attribute(&mut self, indices: &Indices) -> Result<Parts> {
        self.require_bits(self.result().bits, &[32])?;
        self.constant(0)?;
        let (slot, component) = (self.byte("base", indices.base())?, self.byte("component", indices.component())?);
        let first = abi::ATTRIBUTES + 8 * u16::from(slot) + 2 * u16::from(component);
        (0..u16::from(self.result().components)).map(|position| self.argument(first + 2 * position, 2)).collect()
    }

    fn input(&self, indices: &Indices) -> Result<Input> {
        self.require_stage(Stage::Fragment)?;
        Input::of(self.body, self.instr.ok_or_else(|| self.unsupported())?, indices)
    }

    /// The coefficient register of the component at `position` of `input`.
    fn coefficient_register(&mut self, input: &Input, position: u8) -> Source {
        let (slot, component) = input.first;
        let register = self.coefficients.register((slot, component + position));
        let Some(offset) = input.offset else { return register };
        let slots = self.code.resize(self.component(offset, 0), 1);
        self.code.compute(
            Operation::from(Opcode::Add).with(Setting::Shift, input.stride().ilog2() as u8),
            1,
            [register, slots],
        )
    }

    fn load_coefficients(&mut self, input: &Input, position: u8) -> Result<Parts> {
        self.require_bits(self.result().bits, &[32])?;
        let register = self.coefficient_register(input, position);
        let plane = self.code.compute(reading(Opcode::LoadCoefficients, 1, 2), 6, [register]);
        Ok(self.code.split(plane, 2))
    }

    /// Each component is a plane with only a constant term.
    fn flat_varying(&mut self, input: &Input) -> Result<Parts> {
        (0..self.result().components).map(|position| Ok(self.load_coefficients(input, position)?[2])).collect()
    }

    fn interpolate(&mut self, input: &Input) -> Result<Parts> {
        self.require_bits(self.result().bits, &[16, 32])?;
        let barycentric = self.source(0).ok_or_else(|| self.unsupported())?;
        let (interpolation, sample) = match self.body.op(barycentric).intrinsic() {
            Some(load_barycentric_pixel) => (Interpolation::Center, ABSENT),
            Some(load_barycentric_centroid) => (Interpolation::Centroid, ABSENT),
            Some(load_barycentric_at_sample) => {
                let sample = self.code.resize(self.component(self.body.source(barycentric, 0), 0), 1);
                let is_small = constant_of(sample).is_some_and(|sample| sample <= 0xff);
                (if is_small { Interpolation::ConstantSample } else { Interpolation::Sample }, sample)
            }
            _ => return Err(self.error("needs its barycentric coordinates straight from a `load_barycentric`")),
        };
        let (halves, count) = (self.result_halves(), self.result().components.min(4));
        let mut operands = vec![self.coefficient_register(input, 0), sample];
        let opcode = if input.shading == Shading::Perspective {
            operands.insert(1, self.coefficients.register(W));
            Opcode::InterpolatePerspective
        } else {
            Opcode::Interpolate
        };
        let vector = self.code.compute(
            reading(opcode, count, halves).with(Setting::Interpolation, interpolation),
            count * halves,
            operands,
        );
        Ok(self.code.split(vector, halves))
    }

    /// The fragment's Z, or its W.
    pub(super) fn depth_coordinate(&mut self, is_w: bool) -> Source {
        let register = self.coefficients.register(if is_w { W } else { Z });
        self.code.compute(reading(Opcode::Interpolate, 1, 2), 2, [register, ABSENT])
    }
}
