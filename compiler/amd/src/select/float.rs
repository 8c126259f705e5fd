//! NIR's float ALU opcodes and conversions. Whatever has no rule here is lowered before selection.

use nir_backend::Source;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::Derivative;

use super::alu::Scalar;
use crate::abi::FloatMode;
use crate::builder::Builder;
use crate::isa::Opcode::{self, *};
use crate::isa::{EQ, Field, GT, Generation, LT, Modifiers, NAN, Type, dpp};
use crate::machine::{Hardware, constant};

/// The opcodes that are one instruction, at the size of its first source.
const DIRECT: [(&[AluOp], &[Opcode]); 28] = [
    (&[fadd], &[v_add_f16, v_add_f32, v_add_f64]),
    (&[fsub], &[v_sub_f16, v_sub_f32]),
    (&[fmul], &[v_mul_f16, v_mul_f32, v_mul_f64]),
    (&[fmulz], &[v_mul_legacy_f32]),
    (&[ffma, ffma_weak], &[v_fma_f16, v_fma_f32, v_fma_f64]),
    (&[ffmaz], &[v_fma_legacy_f32]),
    (&[fmin], &[v_min_f16, v_min_f32, v_min_f64]),
    (&[fmax], &[v_max_f16, v_max_f32, v_max_f64]),
    (&[ftrunc], &[v_trunc_f16, v_trunc_f32, v_trunc_f64]),
    (&[fceil], &[v_ceil_f16, v_ceil_f32, v_ceil_f64]),
    (&[ffloor], &[v_floor_f16, v_floor_f32, v_floor_f64]),
    (&[fround_even], &[v_rndne_f16, v_rndne_f32, v_rndne_f64]),
    (&[ffract], &[v_fract_f16, v_fract_f32, v_fract_f64]),
    (&[frcp], &[v_rcp_f16, v_rcp_f32, v_rcp_f64]),
    (&[frsq], &[v_rsq_f16, v_rsq_f32, v_rsq_f64]),
    (&[fsqrt], &[v_sqrt_f16, v_sqrt_f32, v_sqrt_f64]),
    (&[fexp2], &[v_exp_f16, v_exp_f32]),
    (&[flog2], &[v_log_f16, v_log_f32]),
    (&[fsin_amd, fsin_normalized_2_pi], &[v_sin_f16, v_sin_f32]),
    (&[fcos_amd, fcos_normalized_2_pi], &[v_cos_f16, v_cos_f32]),
    (&[ldexp], &[v_ldexp_f32, v_ldexp_f64]),
    (&[frexp_sig], &[v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64]),
    (&[frexp_exp], &[v_frexp_exp_i32_f32, v_frexp_exp_i32_f64]),
    (&[f2f32], &[v_cvt_f32_f16, v_cvt_f32_f64]),
    (&[f2f64], &[v_cvt_f64_f32]),
    (&[f2i32, f2i32_sat], &[v_cvt_i32_f32, v_cvt_i32_f64]),
    (&[f2u32, f2u32_sat], &[v_cvt_u32_f32, v_cvt_u32_f64]),
    (&[pack_half_2x16_rtz_split], &[v_cvt_pkrtz_f16_f32]),
];

const COMPARISONS: [(AluOp, u8); 10] = [
    (flt, LT),
    (fge, GT | EQ),
    (feq, EQ),
    (fneu, LT | GT | NAN),
    (fltu, LT | NAN),
    (fgeu, GT | EQ | NAN),
    (fequ, EQ | NAN),
    (fneo, LT | GT),
    (ford, LT | EQ | GT),
    (funord, NAN),
];

/// The bits of `v_cmp_class` for the two kinds of denormal.
const DENORMAL_CLASSES: u32 = 1 << 4 | 1 << 7;

pub(super) fn float_constant(bits: u8, value: f64) -> Source {
    Source::Constant { bits: nir_ir::float::from_f64(bits, value), size: bits.div_ceil(32) }
}

fn direct(op: AluOp, bits: u8) -> Option<Opcode> {
    let (_, opcodes) = DIRECT.iter().find(|(ops, _)| ops.contains(&op))?;
    opcodes.iter().copied().find(|opcode| opcode.sources()[0].bits() == bits.into())
}

/// Whether the scalar ALU is likely to do this float opcode, given uniform operands.
pub(super) fn is_scalar_work(op: AluOp, bits: u8, generation: Generation) -> bool {
    let is_converted = matches!(op, fneg | fabs | fsat | i2f32 | u2f32 | f2f16 | f2f16_rtne | ffma | ffma_weak);
    let has_twin = direct(op, bits).and_then(Opcode::scalar_twin).is_some();
    let compares = COMPARISONS.iter().any(|comparison| comparison.0 == op);
    generation == Generation::Rdna4 && bits <= 32 && (is_converted || has_twin || compares)
}

impl Builder {
    pub(super) fn float_alu(&mut self, scalar: Scalar) -> Option<Source> {
        let Scalar { op, bits, inputs, mode, .. } = scalar;
        let [a, b, _] = inputs;
        if let Some(opcode) = direct(op, bits) {
            return Some(match opcode {
                v_rcp_f64 | v_rsq_f64 | v_sqrt_f64 => self.refined(opcode, a),
                v_rcp_f32 | v_rsq_f32 | v_sqrt_f32 | v_log_f32 if mode.keeps_single_denormals() => {
                    self.of_denormal(opcode, a)
                }
                _ => self.float(opcode, &inputs[..opcode.sources().len()]),
            });
        }
        if let Some(&(_, outcomes)) = COMPARISONS.iter().find(|comparison| comparison.0 == op) {
            let compared = [Type::F16, Type::F32, Type::F64].into_iter().find(|float| float.bits() == bits.into())?;
            return self.compare(compared, outcomes, a, b);
        }
        Some(match (op, bits) {
            (fneg, _) => self.change_sign(v_xor_b32, a, bits),
            (fabs, _) => self.change_sign(v_and_b32, a, bits),
            (fsat, _) if self.has_scalar_float(direct(fmax, bits)?, &[a]) => {
                let positive = self.float(direct(fmax, bits)?, &[a, float_constant(bits, 0.0)]);
                self.float(direct(fmin, bits)?, &[positive, float_constant(bits, 1.0)])
            }
            (fsat, _) => {
                self.pure(Hardware::from(direct(fmax, bits)?).with(Field::Clamp, 1), &[float_constant(bits, 0.0), a])
            }
            (fcanonicalize, _) => {
                self.pure(Hardware { exact: true, ..direct(fmul, bits)?.into() }, &[float_constant(bits, 1.0), a])
            }
            (fddx | fddx_coarse | fddx_fine | fddy | fddy_coarse | fddy_fine, _) => {
                self.derivative(op.derivative()?, a, bits)?
            }
            (i2f32 | u2f32 | i2f64 | u2f64, 8..=32) => {
                let opcodes =
                    [(i2f32, v_cvt_f32_i32), (u2f32, v_cvt_f32_u32), (i2f64, v_cvt_f64_i32), (u2f64, v_cvt_f64_u32)];
                let word = self.extend(a, bits, matches!(op, i2f32 | i2f64));
                self.float(opcodes.iter().find(|conversion| conversion.0 == op)?.1, &[word])
            }
            (f2f16 | f2f16_rtne | f2f16_rtz, 32) => self.convert_to_half(op, a, mode),
            (f2f16 | f2f16_rtne | f2f16_rtz, 64) => {
                let single = self.rounded_to_odd(a);
                self.convert_to_half(op, single, mode)
            }
            (f2f64 | f2i32 | f2u32 | f2i32_sat | f2u32_sat | frexp_exp, 16) => {
                let single = self.float(v_cvt_f32_f16, &[a]);
                self.float(direct(op, 32)?, &[single])
            }
            _ => return None,
        })
    }

    fn change_sign(&mut self, opcode: Opcode, value: Source, bits: u8) -> Source {
        let sign = 1 << (bits.min(32) - 1);
        let mut words = self.words(value);
        let top = words.len() - 1;
        words[top] = self.int(opcode, &[constant(if opcode == v_xor_b32 { sign } else { sign - 1 }), words[top]]);
        self.tuple(&words)
    }

    fn convert_to_half(&mut self, op: AluOp, single: Source, mode: FloatMode) -> Source {
        match (op, mode.truncates_halves()) {
            (f2f16_rtz, _) | (f2f16, true) => self.pure(v_cvt_pkrtz_f16_f32, &[single, constant(0)]),
            (_, false) => self.float(v_cvt_f16_f32, &[single]),
            (_, true) => {
                self.emit(s_round_mode.immediate(0), None, &[]);
                let half = self.fresh(v_cvt_f16_f32, &[single]);
                self.emit(s_round_mode.immediate(mode.rounding.into()), None, &[]);
                half
            }
        }
    }

    /// A 32-bit float that rounds to 16 bits just as `double` does: it is truncated, and odd if that lost anything.
    fn rounded_to_odd(&mut self, double: Source) -> Source {
        const DROPPED: u32 = (1 << 29) - 1;
        let [low, high] = self.halves(double);
        let lost = self.int(v_and_b32, &[constant(DROPPED), low]);
        // Any lost bit carries into the lowest kept one.
        let sticky = self.add(lost, constant(DROPPED));
        let low = self.int(v_or_b32, &[sticky, low]);
        let low = self.int(v_and_b32, &[constant(!DROPPED), low]);
        let exact = self.tuple(&[low, high]);
        self.pure(v_cvt_f32_f64, &[exact])
    }

    /// The 64-bit approximations are only good to about 24 bits, and each step of Newton's method doubles that.
    fn refined(&mut self, opcode: Opcode, x: Source) -> Source {
        let number = |value| float_constant(64, value);
        let estimate = self.pure(opcode, &[x]);
        let minus_x = self.change_sign(v_xor_b32, x, 64);
        let mut y = if opcode == v_sqrt_f64 { self.pure(v_rsq_f64, &[x]) } else { estimate };
        for _ in 0..2 {
            let (factor, step) = match opcode {
                v_rcp_f64 => (minus_x, y),
                _ => (self.pure(v_mul_f64, &[minus_x, y]), self.pure(v_mul_f64, &[number(0.5), y])),
            };
            let error = self.pure(v_fma_f64, &[factor, y, number(1.0)]);
            y = self.pure(v_fma_f64, &[step, error, y]);
        }
        if opcode == v_sqrt_f64 {
            let (root, step) = (self.pure(v_mul_f64, &[x, y]), self.pure(v_mul_f64, &[number(0.5), y]));
            let minus_root = self.change_sign(v_xor_b32, root, 64);
            let error = self.pure(v_fma_f64, &[minus_root, root, x]);
            y = self.pure(v_fma_f64, &[error, step, root]);
        }
        // Zero and infinity were exact already, and the steps make NaN of them.
        let is_number = self.pure(v_cmp_o_f64, &[y, y]);
        self.select(is_number, y, estimate)
    }

    /// These opcodes take a denormal for zero in any mode, so scale it up by 2^24 and correct the result.
    fn of_denormal(&mut self, opcode: Opcode, x: Source) -> Source {
        let is_denormal = self.pure(v_cmp_class_f32, &[x, constant(DENORMAL_CLASSES)]);
        let scaled = self.pure(v_ldexp_f32, &[x, constant(24)]);
        let scaled = self.pure(opcode, &[scaled]);
        let corrected = match opcode {
            v_log_f32 => self.pure(v_add_f32, &[float_constant(32, -24.0), scaled]),
            v_rcp_f32 => self.pure(v_ldexp_f32, &[scaled, constant(24)]),
            v_rsq_f32 => self.pure(v_ldexp_f32, &[scaled, constant(12)]),
            _ => self.pure(v_ldexp_f32, &[scaled, constant(-12i32 as u32)]),
        };
        let usual = self.pure(opcode, &[x]);
        self.select(is_denormal, corrected, usual)
    }

    pub(super) fn derivative(&mut self, derivative: Derivative, value: Source, bits: u8) -> Option<Source> {
        let ends = match derivative {
            Derivative::XFine => [[1, 1, 3, 3], [0, 0, 2, 2]],
            Derivative::YFine => [[2, 3, 2, 3], [0, 1, 0, 1]],
            Derivative::X | Derivative::XCoarse => [[1; 4], [0; 4]],
            Derivative::Y | Derivative::YCoarse => [[2; 4], [0; 4]],
        };
        let subtract = direct(fsub, bits)?;
        let [far, near] = ends.map(|lanes| v_mov_b32.with(Modifiers::dpp(dpp::quad(lanes))));
        // The coarse derivatives share their first lane. It is read even if inactive, so exec doesn't matter.
        let ends = [self.fresh(far, &[value]), self.pure(near, &[value])];
        Some(self.pure(subtract, &ends))
    }

    /// The two coordinates, twice the major axis, and the face, in the order of `cube_amd`.
    pub(super) fn cube(&mut self, direction: &[Source]) -> [Source; 4] {
        [v_cubetc_f32, v_cubesc_f32, v_cubema_f32, v_cubeid_f32].map(|opcode| self.pure(opcode, direction))
    }
}
