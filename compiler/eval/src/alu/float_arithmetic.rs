//! Float arithmetic.
//!
//! Sums, products and fused multiply-adds round once. GPUs only approximate the other functions, so those take the
//! steps that Mesa's constant folding takes, at its precision.

use std::f64::consts::PI;

use nir_ir::float;
use nir_ir::ops::AluOp::{self, *};

use super::format::{Exact, Format};
use super::lane::Lane;
use super::rounding::{Rounding, fused_multiply_add};

/// A full turn, to the digits with which NIR defines its scaled sines.
#[expect(clippy::approx_constant)]
const TURN: f64 = 6.283_185_3;

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    exactly_rounded(op, lane).or_else(|| Some(lane.encode(function(op, lane)?)))
}

fn exactly_rounded(op: AluOp, lane: &Lane) -> Option<u64> {
    let (a, b, c) = (|| lane.float(0), || lane.float(1), || lane.float(2));
    let format = || Format::of_size(lane.bits);
    let has_zero = || a() == 0.0 || b() == 0.0;
    let rescale = |change: &dyn Fn(Exact) -> Exact| match Exact::of(a()) {
        Some(number) => {
            lane.controls.flush(lane.bits, format().round(change(number), lane.controls.rounding(lane.bits)))
        }
        None => lane.encode(a()),
    };
    Some(match op {
        // These touch only the sign, even of a NaN.
        fneg => lane.flushed(0) ^ format().sign_bit(),
        fabs => lane.flushed(0) & !format().sign_bit(),
        fcopysign_pco => lane.flushed(0) & !format().sign_bit() | lane.flushed(1) & format().sign_bit(),

        fmulz if has_zero() => 0,
        ffmaz | fmadz if has_zero() => add(lane, 0.0, c()),
        fadd => add(lane, a(), b()),
        fsub => add(lane, a(), -b()),
        fmul | fmulz => multiply(lane, a(), b()),
        fmul_rtz => multiply(&Lane { controls: lane.controls.rounding_toward_zero(32), ..*lane }, a(), b()),
        ffma | ffmaz | ffma_weak => fuse(lane, a(), b(), c()),
        fmad | fmadz => add(lane, float::to_f64(lane.bits, multiply(lane, a(), b())), c()),

        ldexp | ldexp16_pan => rescale(&|number| number.scaled(lane.signed(1))),
        frexp_sig => rescale(&|number| number.split().0),
        frexp_exp => Exact::of(a()).map_or(0, |number| number.split().1 as u64),
        _ => return None,
    })
}

fn function(op: AluOp, lane: &Lane) -> Option<f64> {
    let (a, b, c) = (|| lane.float(0), || lane.float(1), || lane.float(2));
    let step = |value| lane.step(value);
    let single = |function: fn(f32) -> f32, value: f64| f64::from(function(value as f32));
    let double = lane.bits == 64;
    Some(match op {
        fcanonicalize => a(),
        fsign if a().is_nan() => 0.0,
        fsign if a() == 0.0 => a(),
        fsign => a().signum(),
        fmin => minimum(a(), b()),
        fmax => maximum(a(), b()),
        fsat => minimum(maximum(a(), 0.0), 1.0),
        fsat_signed | fsat_signed_mali => minimum(maximum(a(), -1.0), 1.0),
        fclamp_pos | fclamp_pos_mali => maximum(a(), 0.0),

        ftrunc => a().trunc(),
        fceil => a().ceil(),
        ffloor => a().floor(),
        fround_even => a().round_ties_even(),
        ffract => a() - a().floor(),
        fquantize2f16 if a().abs() < half::f16::MIN_POSITIVE.to_f64() => 0_f64.copysign(a()),
        fquantize2f16 => float::to_f64(16, float::from_f64(16, a())),

        fdiv => step(a() / b()),
        frcp => step(a().recip()),
        fsqrt => step(a().sqrt()),
        frsq => step(step(a().sqrt()).recip()),
        fmod => step(a() - step(b() * step(a() / b()).floor())),
        frem => step(a() - step(b() * step(a() / b()).trunc())),
        flrp => step(step(a() * step(1.0 - c())) + step(b() * c())),

        fpow if double => a().powf(b()),
        fsin if double => a().sin(),
        fcos if double => a().cos(),
        fpow => (a() as f32).powf(b() as f32).into(),
        fsin => single(f32::sin, a()),
        fcos => single(f32::cos, a()),
        fexp2 => single(f32::exp2, a()),
        flog2 => single(f32::log2, a()),
        fsin_amd | fsin_normalized_2_pi => single(f32::sin, a() * TURN),
        fcos_amd | fcos_normalized_2_pi => single(f32::cos, a() * TURN),
        fsin_agx => single(f32::sin, a() * (TURN / 4.0)),
        fsin_mdg => single(f32::sin, a() * PI),
        fcos_mdg => single(f32::cos, a() * PI),

        _ if op.is_derivative() && a().is_finite() => 0.0,
        _ if op.is_derivative() => f64::NAN,
        _ => return None,
    })
}

// A double has more than twice the digits of the smaller formats, so rounding its sum or product to nearest again
// gives what rounding once would. Rounding toward zero has no such guarantee.
fn add(lane: &Lane, a: f64, b: f64) -> u64 {
    if rounds_to_nearest(lane) { lane.encode(a + b) } else { fuse(lane, a, 1.0, b) }
}

fn multiply(lane: &Lane, a: f64, b: f64) -> u64 {
    if rounds_to_nearest(lane) { lane.encode(a * b) } else { fuse(lane, a, b, -0.0) }
}

fn fuse(lane: &Lane, a: f64, b: f64, c: f64) -> u64 {
    lane.controls.flush(lane.bits, fused_multiply_add(lane.bits, a, b, c, lane.controls.rounding(lane.bits)))
}

fn rounds_to_nearest(lane: &Lane) -> bool {
    lane.controls.rounding(lane.bits) == Rounding::NearestEven
}

/// IEEE 754's `minimumNumber`: a number wins over a NaN, and -0 is less than +0.
fn minimum(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
}

fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}
