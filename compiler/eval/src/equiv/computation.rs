//! What an ALU instruction promises about its result, by its opcode, its flags and the shader's float controls.

use nir_ir::attribute::FloatMode;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{AluOperand, Kind};
use nir_ir::{AluFlags, Body, Instr, Op, Src, float};
use smallvec::SmallVec;

use crate::alu::{self, Source};

const PRESERVED: AluFlags = AluFlags::PRESERVE_SIGNED_ZERO.union(AluFlags::PRESERVE_INF).union(AluFlags::PRESERVE_NAN);
/// How much larger than its operands a step within one instruction is taken to be, at most.
const MAX_STEP_GROWTH: f64 = 16.0;

/// How closely a result is prescribed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Exact,
    /// It is exact, but of several steps, which a driver may take one by one.
    Stepwise,
    /// It is not exact, or is a function that GPUs only approximate.
    Approximate,
}

/// An ALU instruction with its sources. If it works per component, they may hold those of many lanes.
#[derive(Clone, Copy)]
pub(super) struct Computation<'a> {
    pub op: AluOp,
    /// With what the header and exactness imply.
    pub flags: AluFlags,
    pub bits: u8,
    pub sources: &'a [Source<'a>],
    mode: FloatMode,
    /// Whether a product with zero may be taken for zero, though the instruction is exact.
    may_drop_products: bool,
}

impl<'a> Computation<'a> {
    /// It has no sources yet. See [`Options::allows_shortcuts`](super::Options::allows_shortcuts).
    pub(super) fn of(body: &Body, instr: Instr, mode: FloatMode, allows_shortcuts: bool) -> Option<Self> {
        let Op::Alu(op, mut flags) = *body.op(instr) else { return None };
        // These are floats, though their type says otherwise.
        let op = match op {
            fmin_agx => fmin,
            fmax_agx => fmax,
            _ => op,
        };
        for source in body.sources(instr) {
            let bits = body.shape(source).bits;
            flags |= flag_if(AluFlags::PRESERVE_SIGNED_ZERO, mode.preserves_signed_zero.has(bits));
            flags |= flag_if(AluFlags::PRESERVE_INF, mode.preserves_infinity.has(bits));
            flags |= flag_if(AluFlags::PRESERVE_NAN, mode.preserves_nan.has(bits));
        }
        // An exact instruction that doesn't list what it preserves preserves all. But Mesa simplifies `a + 0` and
        // `a * 0` even then, so those hold only where the bits themselves are used.
        let mut may_drop_products = false;
        if flags.contains(AluFlags::EXACT) && !flags.intersects(PRESERVED) {
            let shows_bits = body.uses(instr).any(|src| !is_float_operand(body, src));
            let is_loose = allows_shortcuts && op.signature().output.ty.kind == Kind::Float;
            let keeps_sign = shows_bits && !picks_a_source(op) && (!is_loose || matches!(op, fadd | fsub));
            flags |= flag_if(AluFlags::PRESERVE_INF | AluFlags::PRESERVE_NAN, !is_loose);
            flags |= flag_if(AluFlags::PRESERVE_SIGNED_ZERO, keeps_sign);
            may_drop_products = !shows_bits && matches!(op, fmul | ffma | ffma_weak | fmad);
        }
        if op == fsign {
            // NIR only prefers that a zero keeps its sign, and that a NaN gives zero.
            flags -= AluFlags::PRESERVE_SIGNED_ZERO | AluFlags::PRESERVE_NAN;
        }
        Some(Self { op, flags, bits: body.shape(instr).bits, sources: &[], mode, may_drop_products })
    }

    /// The subtraction within a derivative, which preserves nothing.
    pub(super) fn of_derivative(bits: u8, mode: FloatMode) -> Self {
        Self { op: fsub, flags: AluFlags::empty(), bits, sources: &[], mode, may_drop_products: false }
    }

    pub(super) fn on(self, sources: &'a [Source<'a>]) -> Self {
        Self { sources, ..self }
    }

    pub(super) fn gives_float(&self) -> bool {
        self.op.signature().output.ty.kind == Kind::Float && self.bits >= 16
    }

    pub(super) fn converts_integer(&self) -> bool {
        matches!(self.op, i2f32 | u2f32 | i2f64 | u2f64)
    }

    pub(super) fn precision(&self) -> Precision {
        match self.op {
            _ if !self.flags.contains(AluFlags::EXACT) || is_approximated(self.op) => Precision::Approximate,
            ffma | ffmaz | ffma_weak | flrp | fmod | frem => Precision::Stepwise,
            _ if self.gives_float() && !self.is_per_component() => Precision::Stepwise,
            _ => Precision::Exact,
        }
    }

    /// Whether any value will do for this component of the result.
    pub(super) fn is_undefined(&self, results: &[u64], index: usize) -> bool {
        let (sources, floats) = (self.sources_of(index), self.floats(results, index));
        let keeps = |flag| self.flags.contains(flag) && !is_approximated(self.op);
        let is_unkept = |it: f64| {
            !it.is_finite() && !keeps(if it.is_nan() { AluFlags::PRESERVE_NAN } else { AluFlags::PRESERVE_INF })
        };
        let is_unkept = match floats[..] {
            [(base, _), ..] if self.op == fpow && base <= 0.0 => true,
            [(a, _), (b, _), ..] if self.may_drop_products && (a == 0.0 || b == 0.0) && (a * b).is_nan() => true,
            _ => floats.iter().any(|&(value, _)| is_unkept(value)),
        };
        let width = if self.is_per_component() { 1 } else { results.len() as u8 };
        is_unkept || self.breaks_no_wrap(&sources) || alu::is_undefined(self.op, (self.bits, width), &sources)
    }

    /// Whether this component involves a float that a GPU may flush, or that another order of operations could make
    /// overflow or vanish.
    pub(super) fn is_out_of_range(&self, results: &[u64], index: usize) -> bool {
        let is_rounded = self.precision() != Precision::Exact && self.op.signature().output.ty.kind != Kind::Bool;
        self.floats(results, index).into_iter().any(|(value, bits)| {
            let moderate = 2_f64.powi(if bits == 16 { 7 } else { 20 });
            match value.abs() {
                size if size == 0.0 || !size.is_finite() => false,
                size if size < least_normal(bits) => !self.prescribes_denormals(bits) || is_rounded,
                size => is_rounded && !(moderate.recip()..=moderate).contains(&size),
            }
        })
    }

    /// Whether this component involves a denormal that a GPU may flush or keep.
    pub(super) fn has_open_denormal(&self, results: &[u64], index: usize) -> bool {
        let is_denormal = |value: f64, bits| value != 0.0 && value.abs() < least_normal(bits);
        let mut floats = self.floats(results, index).into_iter();
        floats.any(|(value, bits)| is_denormal(value, bits) && !self.prescribes_denormals(bits))
    }

    /// This component as a GPU that flushes denormals computes it. `None` if the opcode works on whole vectors.
    pub(super) fn flushed(&self, index: usize) -> Option<u64> {
        let flush = |value: u64, bits: u8| {
            if float::to_f64(bits, value).abs() < least_normal(bits) { value & 1 << (bits - 1) } else { value }
        };
        let sources = self.is_per_component().then(|| self.sources_of(index))?;
        let read = |(input, source): (&AluOperand, &Source<'_>)| match source.components[0] {
            value if input.ty.kind == Kind::Float => [flush(value, source.bits)],
            value => [value],
        };
        let values: SmallVec<[_; 4]> = self.op.signature().inputs.iter().zip(&sources).map(read).collect();
        let sources: SmallVec<[_; 4]> =
            sources.iter().zip(&values).map(|(source, components)| Source { components, ..*source }).collect();
        let result = alu::evaluate_with(self.mode.into(), self.op, (self.bits, 1), &sources)?[0];
        Some(if self.gives_float() { flush(result, self.bits) } else { result })
    }

    fn prescribes_denormals(&self, bits: u8) -> bool {
        let only_moves = picks_a_source(self.op) || matches!(self.op, fneg | fabs);
        self.mode.preserves_denormals.has(bits) || self.mode.flushes_denormals.has(bits) && !only_moves
    }

    /// The float sources of one component and then the component itself, if it is a float, each with its size.
    pub(super) fn floats(&self, results: &[u64], index: usize) -> SmallVec<[(f64, u8); 4]> {
        let mut floats = SmallVec::new();
        for (input, Source { bits, components }) in self.op.signature().inputs.iter().zip(self.sources_of(index)) {
            if input.ty.kind == Kind::Float {
                floats.extend(components.iter().map(|&part| (float::to_f64(bits, part), bits)));
            }
        }
        floats.extend(self.gives_float().then(|| (float::to_f64(self.bits, results[index]), self.bits)));
        floats
    }

    fn breaks_no_wrap(&self, sources: &[Source<'_>]) -> bool {
        let ([a, b], true) = (sources, self.flags.intersects(AluFlags::NO_WRAP)) else { return false };
        let wraps = |read: &dyn Fn(u64) -> i128| {
            let (a, b) = (read(a.components[0]), read(b.components[0]));
            let whole = match self.op {
                iadd => a + b,
                isub => a - b,
                imul => a.saturating_mul(b),
                _ => 0,
            };
            whole != read(alu::truncate(whole as u64, self.bits))
        };
        self.flags.contains(AluFlags::NO_UNSIGNED_WRAP) && wraps(&i128::from)
            || self.flags.contains(AluFlags::NO_SIGNED_WRAP) && wraps(&|it| alu::sign_extend(it, self.bits).into())
    }

    fn is_per_component(&self) -> bool {
        self.op.signature().is_per_component()
    }

    fn sources_of(&self, index: usize) -> SmallVec<[Source<'a>; 4]> {
        let range = |all: &[u64]| if self.is_per_component() { index..index + 1 } else { 0..all.len() };
        self.sources.iter().map(|it| Source { components: &it.components[range(it.components)], ..*it }).collect()
    }

    /// For each component of the result, what its rounding error is a share of. It is zero if there is no error.
    pub(super) fn error_scales(&self, results: &[u64], may_split: bool, faces_code: bool) -> Vec<f64> {
        // Machine code may miss even a round result, as when it takes a root by way of its reciprocal.
        let may_be_exact = !(faces_code && is_approximated(self.op));
        let precise = (self.precision() == Precision::Approximate).then(|| self.at_double_precision(results.len()));
        let scale = |(index, &result): (usize, &u64)| {
            let value = float::to_f64(self.bits, result);
            let largest = || self.floats(results, index).iter().fold(0.0, |largest, (it, _)| it.abs().max(largest));
            match &precise {
                Some(Some(precise)) if precise[index] == value => 0.0,
                // With nothing to check it against, a float counts as rounded unless its last bits are clear.
                Some(None) if may_be_exact && result.trailing_zeros() >= u32::from(self.bits / 4) => 0.0,
                // An angle is first scaled to turns.
                Some(_) if is_periodic(self.op) => largest(),
                Some(_) => value,
                None if may_split && self.precision() == Precision::Stepwise => {
                    largest() * largest().clamp(1.0, MAX_STEP_GROWTH)
                }
                None => 0.0,
            }
        };
        results.iter().enumerate().map(scale).collect()
    }

    /// The results if it packs halves and rounds them toward zero, as it may.
    pub(super) fn packed_toward_zero(&self, count: usize) -> Option<alu::Components> {
        let halves = match (self.op, self.sources) {
            (pack_half_2x16, [both]) => [0, 1].map(|half| Source { components: &both.components[half..], ..*both }),
            (pack_half_2x16_split, &[low, high]) => [low, high],
            _ => return None,
        };
        alu::evaluate(pack_half_2x16_rtz_split, (self.bits, count as u8), &halves)
    }

    /// The results with more precision, if there is more to be had.
    fn at_double_precision(&self, count: usize) -> Option<Vec<f64>> {
        let signature = self.op.signature();
        let is_conversion = signature.output.ty.bits != 0 && signature.inputs.len() == 1 && self.is_per_component();
        let op = match signature.inputs.first()?.ty.kind {
            _ if self.bits == 64 || is_approximated(self.op) && !is_conversion => return None,
            _ if !is_conversion => self.op,
            Kind::Float => f2f64,
            Kind::Int => i2f64,
            Kind::Uint => u2f64,
            Kind::Bool => b2f64,
        };
        let widen = |(input, source): (&AluOperand, &Source<'_>)| match (input.ty.kind, input.ty.bits) {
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

fn least_normal(bits: u8) -> f64 {
    match bits {
        16 => half::f16::MIN_POSITIVE.to_f64(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

fn flag_if(flag: AluFlags, condition: bool) -> AluFlags {
    if condition { flag } else { AluFlags::empty() }
}

pub(super) fn packs_halves(op: AluOp) -> bool {
    matches!(op, pack_half_2x16 | pack_half_2x16_split | pack_half_2x16_rtz_split)
}

/// Whether no API says how it rounds, so that drivers lower it even where it is exact.
fn is_approximated(op: AluOp) -> bool {
    matches!(op, fdiv | frcp | fsqrt | frsq | fpow | fexp2 | flog2)
        || matches!(op, f2f16 | f2fmp | pack_half_2x16 | pack_half_2x16_split)
        || is_periodic(op)
}

pub(super) fn is_periodic(op: AluOp) -> bool {
    matches!(op, fsin | fcos | fsin_amd | fcos_amd | fsin_agx | fsin_mdg | fcos_mdg)
        || matches!(op, fsin_normalized_2_pi | fcos_normalized_2_pi)
}

/// Whether it may give either of two zeros, and pass a denormal on as it is.
fn picks_a_source(op: AluOp) -> bool {
    matches!(op, fmin | fmax | fsat | fsat_signed | fclamp_pos | fsign | fcsel | fcsel_gt | fcsel_ge)
}

/// A select passes its operand on, most likely to more arithmetic.
fn is_float_operand(body: &Body, src: Src) -> bool {
    match body.op(body.user(src)) {
        Op::Alu(bcsel | b32csel, _) | Op::Tex(_) => true,
        Op::Alu(op, _) => op.signature().inputs.get(body.src_index(src)).is_some_and(|it| it.ty.kind == Kind::Float),
        op => op.derivative().is_some(),
    }
}
