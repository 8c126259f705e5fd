//! What NIR leaves open, and making those choices in other ways.

use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, float};

use super::computation::{Computation, Precision, packs_halves};
use super::verdict::Side;
use crate::alu::{self, FloatControls, Source};
use crate::fingerprint;
use crate::interpreter::{Launch, Site};

/// How often each freedom is varied. A tie between floats survives each round on each side with a chance of a half.
const ROUNDS: u32 = 12;
/// And how often rounding is, before machine code is accused.
const ROUNDS_FOR_CODE: u32 = 40;
/// Then an undefined value is also at or near each end of the signed integers, whatever its size.
const EXTREMES: [u64; 4] = [0x7fff_7fff_7fff_7fff, 0x8000_8000_8000_8000, 0x7f7f_7f7f_7f7f_7f7f, 0x8080_8080_8080_8080];
/// There are fewer orders to try.
const ORDER_ROUNDS: u32 = 2;
/// How near two floats must be, as a share of their size or of 1, for rounding to be all that parts them.
const CLOSE: f64 = 1.0 / 4096.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Freedom {
    /// The last bits of a float that had to be rounded, and the sign of a zero, as far as the instruction leaves them open.
    Rounding,
    /// Undefined values and results, and arithmetic on infinities and NaNs that are not to be preserved.
    Undefined,
    /// Which thread runs first.
    Order,
}

/// How one run makes its choices.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    /// What it varies.
    pub freedom: Option<Freedom>,
    pub took_liberty: bool,
    /// Whether the other side is machine code. That takes liberties, such as flushing denormals, where two NIR shaders
    /// are interpreted alike.
    pub faces_code: bool,
    side: Side,
    allows_shortcuts: bool,
    run: u32,
    round: u32,
    draws: u64,
}

impl Choice {
    pub(super) fn usual(run: u32) -> Self {
        let (freedom, took_liberty, faces_code, allows_shortcuts, round, draws) = Default::default();
        Self { freedom, took_liberty, faces_code, side: Side::First, allows_shortcuts, run, round, draws }
    }

    /// Only rounding is varied in the second shader: it may not add undefined values or races of its own.
    pub(super) fn variations(run: u32, allows_shortcuts: bool) -> impl Iterator<Item = (Side, Self)> {
        use {Freedom::*, Side::*};
        let round = move |round| {
            let kinds = [(First, Rounding), (Second, Rounding), (First, Undefined), (First, Order)].into_iter();
            let kinds = kinds.filter(move |&(_, freedom)| freedom != Order || (1..=ORDER_ROUNDS).contains(&round));
            kinds.map(move |(side, freedom)| {
                (
                    side,
                    Self {
                        freedom: Some(freedom),
                        took_liberty: freedom == Order,
                        side,
                        allows_shortcuts,
                        round,
                        ..Self::usual(run)
                    },
                )
            })
        };
        (0..ROUNDS).flat_map(round)
    }

    /// Against machine code nearly all differences are of rounding, so its rounds come sooner than the others'.
    pub(super) fn rank_for_code(&self) -> u32 {
        if self.freedom == Some(Freedom::Rounding) { self.round } else { self.round * ROUNDS / 3 }
    }

    /// Those that follow the [`Self::variations`], if the second side is machine code.
    pub(super) fn further_variations(run: u32) -> impl Iterator<Item = Self> {
        let vary = move |freedom| move |round| Self { freedom: Some(freedom), round, ..Self::usual(run) };
        let extremes = (ROUNDS..).take(EXTREMES.len()).map(vary(Freedom::Undefined));
        extremes.chain((ROUNDS..ROUNDS_FOR_CODE).map(vary(Freedom::Rounding)))
    }

    /// Small subgroups in every other run show up a missing barrier, and subgroups of one show up races.
    pub(super) fn schedule(&self, launch: &mut Launch, has_fixed_subgroups: bool) {
        let is_reordered = self.freedom == Some(Freedom::Order);
        launch.is_reversed = is_reordered && self.round == 1;
        if !has_fixed_subgroups && is_reordered {
            launch.lanes = 1;
        } else if !has_fixed_subgroups && self.run % 2 == 1 {
            launch.lanes = launch.lanes.min(32);
        }
    }

    fn uses(&mut self, freedom: Freedom) -> bool {
        self.took_liberty |= self.freedom == Some(freedom);
        self.freedom == Some(freedom)
    }

    fn draw(&mut self) -> u64 {
        self.draws += 1;
        fingerprint::of((self.run, self.round, self.draws))
    }

    /// A number whose size is between a half and one, of either sign.
    fn jitter(&mut self) -> f64 {
        let draw = self.draw();
        (0.5 + f64::from(draw as u16) / f64::from(1 << 17)).copysign(draw as i64 as f64)
    }

    /// Usually the same in both shaders, so that they agree at once. It is not always zero, which would hide a lost zero.
    pub(super) fn undefined(&mut self) -> u64 {
        if !self.uses(Freedom::Undefined) {
            return if self.run.is_multiple_of(2) { 0 } else { 0x3f5a_3c5b_3f5a_3c5b };
        }
        match self.round {
            0 => 0x4049_4249_4049_4249,
            1 => 0,
            2 => u64::MAX,
            3 => 1,
            4 => float::from_f64(32, -0.375),
            round @ ROUNDS.. => EXTREMES[round as usize % EXTREMES.len()],
            _ => self.draw() >> (self.draw() % 64),
        }
    }

    pub(super) fn printed_float(&mut self, value: f64) -> f64 {
        let is_short = (value * 64.0).fract() == 0.0;
        if !is_short && self.uses(Freedom::Rounding) { value + 2e-6 * self.jitter() } else { value }
    }

    /// An interpolated input. Its error is in proportion to the largest value at a vertex.
    pub(super) fn interpolated(&mut self, value: f64, largest: f64, bits: u8) -> f64 {
        let error = 2_f64.powi(if bits == 16 { -9 } else { -21 });
        if self.uses(Freedom::Rounding) { value + largest * error * self.jitter() } else { value }
    }

    /// `zero`, or that of the other sign.
    pub(super) fn either_zero(&mut self, zero: f64) -> f64 {
        if !self.uses(Freedom::Rounding) {
            return zero;
        }
        // Chance alone would leave one of many zeros as it is in every round.
        0.0 * [-1.0, 1.0].get(self.round as usize).copied().unwrap_or_else(|| self.jitter())
    }

    pub(super) fn vary(
        &mut self,
        site: Site<'_>,
        controls: FloatControls,
        sources: &[Source<'_>],
        results: &mut [u64],
    ) {
        let computation = self.freedom.and_then(|_| match site.body.op(site.instr).derivative() {
            Some(_) => Some(Computation::of_derivative(site.body.shape(site.instr).bits, controls.mode)),
            None => Computation::of(site.body, site.instr, controls.mode, self.allows_shortcuts),
        });
        let Some(computation) = computation.map(|computation| computation.on(sources)) else { return };
        let can_tie = matches!(computation.op, AluOp::feq | AluOp::fneu) && computation.precision() != Precision::Exact;
        match self.freedom {
            Some(Freedom::Rounding) if computation.converts_integer() && !self.allows_shortcuts => {}
            Some(Freedom::Rounding) if computation.gives_float() => self.round_otherwise(&computation, results),
            Some(Freedom::Rounding) if can_tie => self.make_ties(sources, results),
            Some(Freedom::Rounding) => self.truncate_halves(&computation, results),
            Some(Freedom::Undefined) => self.replace_undefined(&computation, results),
            _ => {}
        }
    }

    fn round_otherwise(&mut self, computation: &Computation<'_>, results: &mut [u64]) {
        let bits = computation.bits;
        let error = match bits {
            16 => 2_f64.powi(-8),
            32 => 2_f64.powi(-20 + 2 * (self.round % 3) as i32),
            _ => 2_f64.powi(-46),
        };
        // The first shader's steps may be taken apart, but the second's may not be put together.
        let scales = computation.error_scales(results, self.side == Side::First, self.faces_code);
        for (result, scale) in results.iter_mut().zip(scales) {
            let value = float::to_f64(bits, *result);
            if value == 0.0 && !computation.flags.contains(AluFlags::PRESERVE_SIGNED_ZERO) {
                *result = float::from_f64(bits, self.either_zero(value));
            } else if value == 1.0 && computation.op == AluOp::ffract && self.uses(Freedom::Rounding) {
                // A GPU may keep the fraction of a tiny negative number just below one.
                *result -= u64::from(self.round.is_multiple_of(2));
            } else if value.is_normal() && scale.is_normal() && self.uses(Freedom::Rounding) {
                *result = float::from_f64(bits, value + scale * error * self.jitter());
            }
        }
    }

    fn truncate_halves(&mut self, computation: &Computation<'_>, results: &mut [u64]) {
        let truncated = computation.packed_toward_zero(results.len()).filter(|truncated| **truncated != *results);
        if let Some(truncated) = truncated.filter(|_| self.uses(Freedom::Rounding) && self.round.is_multiple_of(2)) {
            results.copy_from_slice(&truncated);
        }
    }

    /// Other roundings could make floats that are close equal, which random ones never do.
    fn make_ties(&mut self, sources: &[Source<'_>], results: &mut [u64]) {
        let [a, b] = sources else { return };
        for ((&left, &right), result) in a.components.iter().zip(b.components).zip(results) {
            let (left, right) = (float::to_f64(a.bits, left), float::to_f64(b.bits, right));
            if left != right && are_close(left, right) && self.uses(Freedom::Rounding) {
                *result ^= self.draw() & 1;
            }
        }
    }

    fn replace_undefined(&mut self, computation: &Computation<'_>, results: &mut [u64]) {
        let bits = computation.bits;
        for index in 0..results.len() {
            if computation.is_undefined(results, index) {
                results[index] = alu::truncate(self.undefined(), bits);
            } else if self.faces_code && computation.has_open_denormal(results, index) {
                let anything = alu::truncate(self.undefined(), bits);
                results[index] = computation.flushed(index).unwrap_or(anything);
            } else if self.faces_code && computation.op == AluOp::b2b32 && results[index] != 0 {
                // Only `b2b1` reads it, so a back end may have its own true. ACO's is 1.
                results[index] = alu::truncate(self.undefined(), bits).max(1);
            } else if computation.gives_float() {
                results[index] = self.any_nan(results[index], bits);
            } else if packs_halves(computation.op) {
                let [low, high] = [0, 16].map(|shift| self.any_nan(results[index] >> shift & 0xffff, 16) << shift);
                results[index] = low | high;
            }
        }
    }

    /// One NaN is as good as another. Any other float stays.
    fn any_nan(&mut self, value: u64, bits: u8) -> u64 {
        if float::to_f64(bits, value).is_nan() {
            value ^ ((self.undefined() & 1) * (1 << (bits - 1) | 1))
        } else {
            value
        }
    }
}

/// Whether rounding may be all that parts them.
pub(super) fn are_close(a: f64, b: f64) -> bool {
    (a - b).abs() < CLOSE * a.abs().max(1.0)
}
