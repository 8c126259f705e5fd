//! What NIR leaves open, and making those choices in other ways.

use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Op, float};

use super::Side;
use crate::alu::{self, FloatControls, Source};
use crate::fingerprint;
use crate::interpreter::{Launch, Site};

/// How often each freedom is varied. A tie between floats survives each round on each side with a chance of a half.
const ROUNDS: u32 = 12;
/// There are fewer orders to try.
const ORDER_ROUNDS: u32 = 2;
/// How near two floats must be, as a share of their size or of 1, for rounding to be all that parts them.
const CLOSE: f64 = 1.0 / 4096.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Freedom {
    /// The last bits of a float that had to be rounded, and the sign of a zero, unless the instruction is exact.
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
    run: u32,
    round: u32,
    draws: u64,
}

impl Choice {
    pub(super) fn usual(run: u32) -> Self {
        Self { freedom: None, took_liberty: false, run, round: 0, draws: 0 }
    }

    /// Only rounding is varied in the second shader: it may not add undefined values or races of its own.
    pub(super) fn variations(run: u32) -> impl Iterator<Item = (Side, Self)> {
        use {Freedom::*, Side::*};
        let round = move |round| {
            let kinds = [(First, Rounding), (Second, Rounding), (First, Undefined), (First, Order)].into_iter();
            let kinds = kinds.filter(move |&(_, freedom)| freedom != Order || (1..=ORDER_ROUNDS).contains(&round));
            kinds.map(move |(side, freedom)| {
                (side, Self { freedom: Some(freedom), took_liberty: freedom == Order, round, ..Self::usual(run) })
            })
        };
        (0..ROUNDS).flat_map(round)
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

    pub(super) fn vary(
        &mut self,
        site: Site<'_>,
        controls: FloatControls,
        sources: &[Source<'_>],
        results: &mut [u64],
    ) {
        let Op::Alu(op, flags) = *site.body.op(site.instr) else { return };
        let flags = sources.iter().fold(flags, |flags, source| flags | controls.demands(source.bits));
        let computation = Computation { op, flags, bits: site.body.shape(site.instr).bits, sources };
        match self.freedom {
            Some(Freedom::Rounding) if computation.gives_float() && !flags.contains(AluFlags::EXACT) => {
                self.round_otherwise(&computation, results);
            }
            Some(Freedom::Rounding) if matches!(op, AluOp::feq | AluOp::fneu) && !flags.contains(AluFlags::EXACT) => {
                self.make_ties(sources, results);
            }
            Some(Freedom::Undefined) => self.replace_undefined(&computation, results),
            _ => {}
        }
    }

    fn round_otherwise(&mut self, computation: &Computation<'_>, results: &mut [u64]) {
        let (bits, precise) = (computation.bits, computation.at_double_precision(results.len()));
        let error = match bits {
            16 => 2_f64.powi(-8),
            32 => 2_f64.powi(-20 + 2 * (self.round % 3) as i32),
            _ => 2_f64.powi(-46),
        };
        for (index, result) in results.iter_mut().enumerate() {
            let value = float::to_f64(bits, *result);
            // With nothing to check it against, a float counts as rounded unless its last bits are clear.
            let is_exact =
                precise.as_ref().map_or(result.trailing_zeros() >= u32::from(bits / 4), |it| it[index] == value);
            let has_open_sign = value == 0.0 && !computation.flags.contains(AluFlags::PRESERVE_SIGNED_ZERO);
            if value.is_finite() && (!is_exact || has_open_sign) && self.uses(Freedom::Rounding) {
                let jitter = self.jitter();
                *result =
                    float::from_f64(bits, if value == 0.0 { 0.0 * jitter } else { value * (1.0 + error * jitter) });
            }
        }
    }

    /// Other roundings could make floats that are close equal, which random ones never do.
    fn make_ties(&mut self, sources: &[Source<'_>], results: &mut [u64]) {
        let [a, b] = sources else { return };
        for ((&left, &right), result) in a.components.iter().zip(b.components).zip(results) {
            let (left, right) = (float::to_f64(a.bits, left), float::to_f64(b.bits, right));
            let is_close = left != right && (left - right).abs() < CLOSE * left.abs().max(1.0);
            if is_close && self.uses(Freedom::Rounding) {
                *result ^= self.draw() & 1;
            }
        }
    }

    fn replace_undefined(&mut self, computation: &Computation<'_>, results: &mut [u64]) {
        let Computation { op, bits, flags, .. } = *computation;
        let count = results.len();
        for (index, result) in results.iter_mut().enumerate() {
            let sources = computation.sources_of(index);
            let floats = op.signature().inputs.iter().zip(&sources).filter(|(input, _)| input.ty.kind == Kind::Float);
            let floats = floats.flat_map(|(_, it)| it.components.iter().map(|&part| float::to_f64(it.bits, part)));
            let mut floats = floats.chain(computation.gives_float().then(|| float::to_f64(bits, *result))).peekable();
            let is_negative_power = op == AluOp::fpow && floats.peek().is_some_and(|&base| base <= 0.0);
            let keeps = |flag| flags.contains(AluFlags::EXACT) || flags.contains(flag);
            let is_unkept = |it: f64| {
                !it.is_finite() && !keeps(if it.is_nan() { AluFlags::PRESERVE_NAN } else { AluFlags::PRESERVE_INF })
            };
            let width = if computation.is_per_component() { 1 } else { count as u8 };
            if is_negative_power || floats.any(is_unkept) || alu::is_undefined(op, (bits, width), &sources) {
                *result = alu::truncate(self.undefined(), bits);
            } else if computation.gives_float() && float::to_f64(bits, *result).is_nan() {
                // One NaN is as good as another.
                *result ^= self.undefined() & 1;
            }
        }
    }
}

/// An ALU instruction with its sources. If it works per component, they hold those of many lanes.
struct Computation<'a> {
    op: AluOp,
    flags: AluFlags,
    bits: u8,
    sources: &'a [Source<'a>],
}

impl Computation<'_> {
    fn gives_float(&self) -> bool {
        self.op.signature().output.ty.kind == Kind::Float && self.bits >= 16
    }

    fn is_per_component(&self) -> bool {
        self.op.signature().is_per_component()
    }

    fn sources_of(&self, index: usize) -> smallvec::SmallVec<[Source<'_>; 4]> {
        let range = |all: &[u64]| if self.is_per_component() { index..index + 1 } else { 0..all.len() };
        self.sources.iter().map(|it| Source { components: &it.components[range(it.components)], ..*it }).collect()
    }

    /// The results with more precision, if there is more to be had.
    fn at_double_precision(&self, count: usize) -> Option<Vec<f64>> {
        let signature = self.op.signature();
        let is_conversion = signature.output.ty.bits != 0 && signature.inputs.len() == 1 && self.is_per_component();
        let op = match signature.inputs.first()?.ty.kind {
            _ if self.bits == 64 => return None,
            _ if !is_conversion => self.op,
            Kind::Float => AluOp::f2f64,
            Kind::Int => AluOp::i2f64,
            Kind::Uint => AluOp::u2f64,
            Kind::Bool => AluOp::b2f64,
        };
        let widen = |(input, source): (&nir_ir::ops::AluOperand, &Source<'_>)| match (input.ty.kind, input.ty.bits) {
            (Kind::Float, 0) => {
                (64, source.components.iter().map(|&it| float::to_f64(source.bits, it).to_bits()).collect())
            }
            _ => (source.bits, source.components.to_vec()),
        };
        let wide: Vec<(u8, Vec<u64>)> = signature.inputs.iter().zip(self.sources).map(widen).collect();
        let sources: Vec<_> = wide.iter().map(|(bits, components)| Source { bits: *bits, components }).collect();
        Some(alu::evaluate(op, (64, count as u8), &sources)?.into_iter().map(f64::from_bits).collect())
    }
}
