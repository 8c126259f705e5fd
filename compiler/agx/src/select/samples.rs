//! Shading for each sample, and interpolation at any point of the pixel.

use nir_backend::Source;
use nir_ir::Body;
use nir_ir::ops::Intrinsic::*;

use super::coefficients::{Input, Shading, W};
use super::fragment::ALL_SAMPLES;
use super::{Result, Selector};
use crate::abi;
use crate::builder::{Parts, float};
use crate::isa::settings::{IntegerCondition, SpecialRegister};
use crate::isa::{Opcode, Operation};
use crate::op::{ZERO, constant};

/// A plane's origin is at the corner of a tile of so many pixels each way.
pub(crate) const TILE_PIXELS: u64 = 32;
/// The exponent and the lowest bit of a float. A slope that has only that bit marks a plane that is just its constant.
pub(crate) const FLAT_PLANE_MASK: u32 = 0x7f80_0001;
/// Each coordinate of a sample's position is a fraction of so many bits.
pub(crate) const POSITION_BITS: u8 = 4;

/// Whether generic NIR needs the prolog that runs it once for each sample.
pub(crate) fn shades_each_sample(body: &Body) -> bool {
    let mut intrinsics = body.instrs().filter_map(|instr| body.op(instr).intrinsic());
    intrinsics.any(|intrinsic| matches!(intrinsic, load_sample_id | load_sample_pos | load_barycentric_sample))
}

impl Selector<'_> {
    /// A bit for each sample that this run of the shader is for.
    pub(super) fn active_samples(&mut self) -> Result<Source> {
        if self.shades_each_sample { self.argument(abi::SAMPLE_MASK, 1) } else { Ok(ALL_SAMPLES) }
    }

    pub(super) fn sample_id(&mut self, halves: u8) -> Result<Source> {
        let bit = self.argument(abi::SAMPLE_MASK, 1)?;
        let id = self.code.compute(Opcode::FindHighestBit, halves.min(2), [bit]);
        Ok(self.code.resize(id, halves))
    }

    /// Within the pixel.
    pub(super) fn sample_position(&mut self) -> Result<Parts> {
        let halves = self.result_halves();
        if !self.shades_each_sample {
            return Ok([float(0.5, halves); 2].into());
        }
        let (positions, id) = (self.root_entry(abi::ROOT_SAMPLE_POSITIONS, 1), self.sample_id(2)?);
        let coordinate = |axis: u32| {
            let first = self.code.multiply_add(id, 2 * u32::from(POSITION_BITS), axis * u32::from(POSITION_BITS));
            let field = Operation::bit_field(Opcode::ExtractField, POSITION_BITS);
            let steps = self.code.compute(field, 2, [ZERO, positions, first]);
            let steps = self.integer_to_float(steps, 32, false, 2);
            self.code.compute(Opcode::FloatMultiply, halves, [steps, float(0.5f64.powi(POSITION_BITS.into()), 2)])
        };
        Ok([0, 1].map(coordinate).into())
    }

    /// The hardware has no mode for it, so the shader evaluates the planes. `offset` is from the pixel's centre.
    pub(super) fn interpolate_at_offset(&mut self, input: &Input, offset: &[Source]) -> Parts {
        let mut point = [ZERO; 2];
        for (axis, register) in [SpecialRegister::GlobalX, SpecialRegister::GlobalY].into_iter().enumerate() {
            let pixel = self.code.special(register, 1);
            let in_tile = self.code.mask(pixel, TILE_PIXELS - 1);
            let center = self.pixel_center(in_tile);
            point[axis] = self.code.compute(Opcode::FloatAdd, 2, [center, offset[axis]]);
        }
        let scale = (input.shading == Shading::Perspective).then(|| {
            let inverse = self.plane_at(self.coefficients.register(W), point, None);
            self.code.compute(Opcode::Reciprocal, 2, [inverse])
        });
        let component = |position| {
            let register = self.coefficient_register(input, position);
            let value = self.plane_at(register, point, scale);
            self.float_of_size(value, self.result_halves())
        };
        (0..input.components).map(component).collect()
    }

    fn plane_at(&mut self, register: Source, [x, y]: [Source; 2], scale: Option<Source>) -> Source {
        let plane = self.plane(register);
        let in_row = self.code.compute(Opcode::FloatMultiplyAdd, 2, [y, plane[1], plane[2]]);
        let value = self.code.compute(Opcode::FloatMultiplyAdd, 2, [x, plane[0], in_row]);
        let value = scale.map_or(value, |scale| self.code.compute(Opcode::FloatMultiply, 2, [value, scale]));
        let mark = self.code.mask(plane[0], FLAT_PLANE_MASK.into());
        self.code.choose(IntegerCondition::Equal, [mark, constant(1, 2)], [plane[2], value])
    }
}
