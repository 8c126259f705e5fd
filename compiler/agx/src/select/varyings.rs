//! The inputs of vertex and fragment shaders. Between stages every value takes a word, so one of 16 bits is converted.

use nir_backend::Source;
use nir_ir::attribute::{IoFlags, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::coefficients::{Input, Shading, W, Z, is_varying, kind_of, semantics};
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::{IntegerCondition, Interpolation};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, constant, constant_of};

fn reading(opcode: Opcode, channels: u8, halves: u8) -> Operation {
    Operation::from(opcode).with(Setting::Channels, channels % 4).with(Setting::Wide, halves == 2)
}

impl Selector<'_> {
    pub(super) fn varying_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let components = match intrinsic {
            load_input if self.stage == Stage::Vertex => return self.attribute(indices).map(Some),
            load_primitive_id if self.stage != Stage::Fragment => return Ok(None),
            load_barycentric_pixel
            | load_barycentric_centroid
            | load_barycentric_sample
            | load_barycentric_at_sample
            | load_barycentric_at_offset => {
                self.only_names_something(|user| user.intrinsic() == Some(load_interpolated_input))?
            }
            load_frag_coord_z => smallvec![self.depth_coordinate(false)],
            load_frag_coord_w => smallvec![self.depth_coordinate(true)],
            _ if is_varying(intrinsic) => self.varying(intrinsic, indices)?,
            _ => return Ok(None),
        };
        self.require_stage(Stage::Fragment).map(|()| Some(components))
    }

    /// The prolog places an attribute by its `base`. Preparation has added a constant offset to that.
    fn attribute(&mut self, indices: &Indices) -> Result<Parts> {
        self.require_bits(self.result().bits, &[16, 32])?;
        let io = self.checked(semantics(indices, Location::Var(0)))?;
        if io.flags.contains(IoFlags::HIGH_16_BITS) {
            return Err(self.error("is not supported with `high_16bits` in a vertex shader"));
        }
        let (base, component) = (self.byte("base", indices.base())?, self.byte("component", indices.component())?);
        let (offset, slots) = (self.scalar(0), if constant_of(self.scalar(0)).is_some() { 1 } else { io.slots });
        let mut components = Parts::new();
        for position in 0..self.result().components {
            let first = abi::ATTRIBUTES + 8 * u16::from(base) + 2 * (u16::from(component) + u16::from(position));
            let mut word = self.argument(first, 2)?;
            for slot in 1..u16::from(slots) {
                let other = self.argument(first + 8 * slot, 2)?;
                word = self.code.choose(IntegerCondition::Equal, [offset, constant(slot.into(), 2)], [other, word]);
            }
            components.push(self.converted(word, kind_of(indices), self.result_halves()));
        }
        Ok(components)
    }

    fn varying(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Parts> {
        self.require_stage(Stage::Fragment)?;
        self.require_bits(self.result().bits, if intrinsic == load_coefficients_agx { &[32] } else { &[16, 32] })?;
        let input = Input::of(self.body, self.instr.ok_or_else(|| self.unsupported())?, indices)?;
        match intrinsic {
            load_interpolated_input => self.interpolate(&input),
            load_point_coord => Ok(self.iterate(&input, Interpolation::Center, ABSENT)),
            load_coefficients_agx => {
                let register = self.coefficient_register(&input, 0);
                Ok(self.plane(register))
            }
            // A flat component is a plane with only a constant term.
            _ => {
                let component = |position| {
                    let register = self.coefficient_register(&input, position);
                    let word = self.plane(register)[2];
                    self.converted(word, kind_of(indices), self.result_halves())
                };
                Ok((0..input.components).map(component).collect())
            }
        }
    }

    /// The coefficient register of the component at `position` of `input`.
    pub(super) fn coefficient_register(&mut self, input: &Input, position: u8) -> Source {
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

    /// The slopes along x and y, and the constant term.
    pub(super) fn plane(&mut self, register: Source) -> Parts {
        let plane = self.code.compute(reading(Opcode::LoadCoefficients, 1, 2), 6, [register]);
        self.code.split(plane, 2)
    }

    fn interpolate(&mut self, input: &Input) -> Result<Parts> {
        let barycentric = self.source(0).ok_or_else(|| self.unsupported())?;
        let argument = self.body.sources(barycentric).next().map(|it| self.vector_of(it)).unwrap_or_default();
        let (interpolation, sample) = match (self.body.op(barycentric).intrinsic(), &argument[..]) {
            (Some(load_barycentric_pixel), _) => (Interpolation::Center, ABSENT),
            (Some(load_barycentric_centroid), _) => (Interpolation::Centroid, ABSENT),
            (Some(load_barycentric_sample), _) => (Interpolation::Sample, self.sample_id(1)?),
            (Some(load_barycentric_at_sample), &[sample]) => {
                let sample = self.code.resize(sample, 1);
                let is_small = constant_of(sample).is_some_and(|sample| sample <= 0xff);
                (if is_small { Interpolation::ConstantSample } else { Interpolation::Sample }, sample)
            }
            (Some(load_barycentric_at_offset), [_, _]) => return Ok(self.interpolate_at_offset(input, &argument)),
            _ => return Err(self.error("needs its barycentric coordinates straight from a `load_barycentric`")),
        };
        Ok(self.iterate(input, interpolation, sample))
    }

    fn iterate(&mut self, input: &Input, interpolation: Interpolation, sample: Source) -> Parts {
        let (halves, count) = (self.result_halves(), input.components);
        let mut operands = vec![self.coefficient_register(input, 0), sample];
        let opcode = if input.shading == Shading::Perspective {
            operands.insert(1, self.coefficients.register(W));
            Opcode::InterpolatePerspective
        } else {
            Opcode::Interpolate
        };
        let operation = reading(opcode, count, halves).with(Setting::Interpolation, interpolation);
        let vector = self.code.compute(operation, count * halves, operands);
        self.code.split(vector, halves)
    }

    /// The fragment's Z, or its W.
    pub(super) fn depth_coordinate(&mut self, is_w: bool) -> Source {
        let register = self.coefficients.register(if is_w { W } else { Z });
        self.code.compute(reading(Opcode::Interpolate, 1, 2), 2, [register, ABSENT])
    }
}
