//! A direction into a cube map, as the face and the place on it that the hardware wants.

use nir_backend::Source;

use super::Selector;
use super::float::float_constant;
use crate::builder::Sources;
use crate::isa::Opcode::*;
use crate::isa::{EQ, GT, Type};
use crate::machine::constant;

const SIGN: u32 = 1 << 31;
/// The first of the two faces along y, and along z.
const Y_FACE: f64 = 2.0;
const Z_FACE: f64 = 4.0;
const FACES_PER_LAYER: f64 = 8.0;

impl Selector<'_> {
    /// Gives the coordinates. `slopes` has the direction's two gradients, if any, and gets those on the face.
    pub(super) fn project_onto_cube(
        &mut self,
        direction: &[Source],
        layer: Option<Source>,
        slopes: &mut Sources,
    ) -> Sources {
        let [t, s, major, mut face] = self.code.cube(direction);
        let magnitude = self.code.int(v_and_b32, &[constant(!SIGN), major]);
        let scale = self.code.pure(v_rcp_f32, &[magnitude]);
        let mut projected = Sources::new();
        for slope in slopes.chunks_exact(3) {
            // The quotient rule, where `major` is twice the longest coordinate.
            let [along_s, along_t, outward] = self.along_face(slope, face, major);
            let [shrink, minus_two] = [self.code.pure(v_mul_f32, &[outward, scale]), float_constant(32, -2.0)];
            let shrink = self.code.pure(v_mul_f32, &[minus_two, shrink]);
            for (place, along) in [(s, along_s), (t, along_t)] {
                let sum = self.code.pure(v_fma_f32, &[place, shrink, along]);
                projected.push(self.code.pure(v_mul_f32, &[sum, scale]));
            }
        }
        *slopes = projected;
        // Each face's coordinates lie between 1 and 2.
        let [s, t] = [s, t].map(|along| self.code.pure(v_fma_f32, &[along, scale, float_constant(32, 1.5)]));
        if let Some(layer) = layer {
            let layer = self.code.pure(v_max_f32, &[constant(0), layer]);
            face = self.code.pure(v_fma_f32, &[layer, float_constant(32, FACES_PER_LAYER), face]);
        }
        Sources::from_slice(&[s, t, face])
    }

    /// The parts of a vector along a face's two axes and out of it.
    fn along_face(&mut self, vector: &[Source], face: Source, major: Source) -> [Source; 3] {
        let code = &mut self.code;
        let [is_past_x, is_z] = [Y_FACE, Z_FACE]
            .map(|first| code.compare(Type::F32, GT | EQ, face, float_constant(32, first)).expect("floats compare"));
        let sign = code.int(v_and_b32, &[constant(SIGN), major]);
        let [x, y, z] = [vector[0], vector[1], vector[2]];
        let [signed_x, signed_y, signed_z] = [x, y, z].map(|part| code.int(v_xor_b32, &[part, sign]));
        let [minus_y, minus_signed_z] = [y, signed_z].map(|part| code.int(v_xor_b32, &[constant(SIGN), part]));
        let by_face = [[minus_signed_z, x, signed_x], [minus_y, signed_z, minus_y], [signed_x, signed_y, signed_z]];
        by_face.map(|[on_x, on_y, on_z]| {
            let past_x = code.select(is_z, on_z, on_y);
            code.select(is_past_x, past_x, on_x)
        })
    }
}
