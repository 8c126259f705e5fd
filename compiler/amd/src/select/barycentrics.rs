//! The weights that a fragment's inputs are interpolated with.

use nir_backend::Source;
use nir_ir::attribute::InterpMode;
use nir_ir::ops::Derivative;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Index, Indices, Instr, Stage};
use smallvec::smallvec;

use super::Selector;
use super::float::float_constant;
use super::refusal::Refusal;
use crate::abi::{MOST_SAMPLES, SAMPLE_POSITION_BYTES};
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::*;
use crate::machine::constant;

impl Selector<'_> {
    /// Those of the second and the third vertex, or for `load_barycentric_coord_*` of all three.
    pub(super) fn barycentrics(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let point = match intrinsic {
            _ if self.stage != Stage::Fragment => return Err(Refusal::form("outside a fragment shader")),
            load_barycentric_centroid | load_barycentric_coord_centroid => load_barycentric_centroid,
            load_barycentric_sample | load_barycentric_coord_sample => load_barycentric_sample,
            _ => load_barycentric_pixel,
        };
        let mode = match indices.interp_mode().or_if_absent(InterpMode::None)? {
            InterpMode::None | InterpMode::Smooth => InterpMode::Smooth,
            InterpMode::NoPerspective => InterpMode::NoPerspective,
            other => return Err(Refusal::index(Index::interp_mode(other))),
        };
        let offset = match intrinsic {
            load_barycentric_at_offset | load_barycentric_coord_at_offset => {
                self.widened(self.body.source(instr, 0), Some(nir_ir::ops::Kind::Float))?
            }
            load_barycentric_at_sample | load_barycentric_coord_at_sample => {
                let from_center =
                    |selector: &mut Self, it| selector.code.pure(v_add_f32, &[float_constant(32, -0.5), it]);
                self.sample_position(instr)?.into_iter().map(|position| from_center(self, position)).collect()
            }
            _ => Sources::new(),
        };
        let mut weights = self.abi.barycentrics(&mut self.code, point, mode);
        for weight in &mut weights {
            let at_center = *weight;
            for (axis, &distance) in [Derivative::X, Derivative::Y].into_iter().zip(&offset) {
                let slope = self.code.derivative(axis, at_center, 32).ok_or(Refusal::Opcode)?;
                *weight = self.code.pure(v_fma_f32, &[slope, distance, *weight]);
            }
        }
        if self.body.shape(instr).components == 3 {
            weights.insert(0, self.remaining_weight([weights[0], weights[1]]));
        }
        Ok(weights)
    }

    /// The three weights of a point in a triangle add up to 1.
    pub(super) fn remaining_weight(&mut self, others: [Source; 2]) -> Source {
        let sum = self.code.pure(v_add_f32, &others);
        self.code.pure(v_sub_f32, &[float_constant(32, 1.0), sum])
    }

    /// Where the sample that the first source names lies in its pixel.
    pub(super) fn sample_position(&mut self, instr: Instr) -> Result<Sources, Refusal> {
        let sample = self.code.int(v_and_b32, &[constant(MOST_SAMPLES - 1), self.source(instr, 0)]);
        let base = self.abi.sample_positions(&mut self.code);
        let offset = self.code.multiply(sample, constant(SAMPLE_POSITION_BYTES));
        if !self.code.is_vector(offset) {
            return Ok(self.code.scalar_words(base, offset, 2));
        }
        let (modifiers, operands) =
            self.code.vector_operands(Address { offset, ..Address::start_of(Space::Global { base }) });
        let position = self.code.fresh(global_load_dwordx2.with(modifiers), &operands);
        let [x, y] = self.code.halves(position);
        Ok(smallvec![x, y])
    }
}
