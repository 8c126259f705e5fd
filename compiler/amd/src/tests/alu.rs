//! Each scalar ALU opcode that compiles, at each size, against the interpreter: on VGPRs, on SGPRs and on constants.

use fastrand::Rng;
use nir_backend::{Capabilities, Target};
use nir_eval::alu::{Source, is_undefined};
use nir_ir::Shape;
use nir_ir::float::{from_f64, to_f64};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{AluType, Kind};

use super::{Kernel, STRIDE, compile, compile_source, edge_case, emulated, interpreted, seeds, shader, try_parse};
use crate::Generation;
use crate::isa::Wave;
use crate::select::Rdna;

const THREADS: usize = 16;
/// How many times a kernel does the opcode, each time with its operands from other places.
const VARIANTS: usize = 4;

fn lacks(op: AluOp, bits: u8) -> bool {
    Rdna { wave: Wave::W64 }.lacks_alu(op, bits)
}

struct Sized {
    op: AluOp,
    bits: u8,
    inputs: Vec<AluType>,
    result: AluType,
}

impl Sized {
    fn new(op: AluOp, bits: u8) -> Option<Self> {
        let signature = op.signature();
        let operands = || signature.inputs.iter().chain([&signature.output]);
        let is_possible = match operands().find(|operand| operand.ty.bits == 0).map(|operand| operand.ty.kind) {
            None => bits == 32,
            Some(Kind::Float) => bits >= 16,
            Some(kind) => (bits == 1) == (kind == Kind::Bool) || !lacks(op, bits),
        };
        let sized = |ty: AluType| AluType { bits: if ty.bits == 0 { bits } else { ty.bits }, ..ty };
        let (inputs, result): (_, AluType) =
            (signature.inputs.iter().map(|input| sized(input.ty)).collect(), sized(signature.output.ty));
        let is_lane_wise = operands().all(|operand| operand.components <= 1) && !op.is_derivative();
        (is_possible && is_lane_wise && signature.inputs.len() <= 4).then_some(Self {
            op,
            bits: if signature.inputs.iter().any(|input| input.ty.bits == 0) { bits } else { result.bits },
            inputs,
            result,
        })
    }

    /// Whether Vulkan lets it be a little off.
    fn is_approximate(&self) -> bool {
        matches!(self.op, fdiv | fmod | frem | frcp | fsqrt | frsq | fpow | fexp2 | flog2)
            || matches!(self.op, fsin | fsin_agx | fsin_amd | fsin_mdg | fsin_normalized_2_pi)
            || matches!(self.op, fcos | fcos_amd | fcos_mdg | fcos_normalized_2_pi)
            || matches!(self.op, flrp | fmad | fmadz | ffma_weak)
    }

    fn random_input(&self, random: &mut Rng, AluType { kind, bits }: AluType) -> u64 {
        let takes_part_number =
            matches!(self.op, extract_u8 | extract_i8 | extract_u16 | extract_i16 | insert_u8 | insert_u16);
        let special = [0.0, -0.0, 1.0, -0.5, 1.5, f64::NEG_INFINITY, f64::NAN][random.usize(..7)];
        Shape::scalar(bits).mask()
            & match kind {
                Kind::Float if self.is_approximate() => from_f64(bits, 0.6 + random.f64()),
                Kind::Float if random.u8(..4) == 0 => from_f64(bits, special),
                Kind::Float => from_f64(bits, (random.f64() - 0.4) * f64::from(1 << random.u8(..20)) / 64.0),
                Kind::Bool => random.i64(-1..1) as u64,
                _ if takes_part_number => [edge_case(random), random.u64(..2)][random.usize(..2)],
                _ => edge_case(random),
            }
    }

    fn accepts(&self, ours: u64, right: u64) -> bool {
        let bits = self.result.bits;
        if ours == right || self.result.kind != Kind::Float {
            return ours == right;
        }
        let (ours, right) = (to_f64(bits, ours), to_f64(bits, right));
        let slack = if self.is_approximate() { [0.02, 1e-5, 1e-13][usize::from(bits / 32)] } else { 0.0 };
        let is_flushed = bits == 32 && ours == 0.0 && (right as f32).is_subnormal();
        (ours - right).abs() < slack || ours.is_nan() && right.is_nan() || is_flushed
    }

    /// Returns whether the target supports it.
    fn check(&self, generation: Generation, random: &mut Rng) -> bool {
        let mut row = || -> Vec<u64> {
            (0..STRIDE / 8).map(|slot| self.random_input(random, self.inputs[slot % 4 % self.inputs.len()])).collect()
        };
        let rows: Vec<_> = (0..THREADS).map(|_| row()).collect();
        let mut kernel = Kernel::new(32 << random.u8(..2), THREADS);
        // Each operand is the invocation's own, the first invocation's, or that as a constant.
        let mut place = |variant: usize| if variant < 2 { variant } else { random.usize(..3) };
        let places: Vec<Vec<_>> =
            (0..VARIANTS).map(|variant| self.inputs.iter().map(|_| place(variant)).collect()).collect();
        for (variant, places) in places.iter().enumerate() {
            let operand = |(index, &place): (usize, &usize)| match (self.inputs[index].bits, variant % 4 * 4 + index) {
                (bits, slot) if place == 2 => kernel.number(bits, rows[0][slot]),
                (bits, slot) => kernel.input(bits, slot, place == 1),
            };
            let operands = places.iter().enumerate().map(operand).collect::<Vec<_>>().join(", ");
            let value =
                kernel.define(self.result.bits, format!("{} {operands} // exact, preserve:sz,inf,nan", self.op));
            kernel.output(self.result.bits, &value, variant);
        }
        let text = kernel.text();
        let compilation = match try_parse(&text).map(|source| compile_source(generation, &source)) {
            Ok(Ok(compilation)) => compilation,
            Ok(Err(error)) if !error.message.contains("not supported") || !lacks(self.op, self.bits) => {
                panic!("{error} in\n{text}")
            }
            _ => return false,
        };
        let input = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
        let dispatch = kernel.dispatch(input);
        let results = [emulated(generation, &compilation, dispatch.clone()), interpreted(&text, dispatch)];
        for (thread, variant) in (0..THREADS).flat_map(|thread| (0..VARIANTS).map(move |variant| (thread, variant))) {
            let [ours, right] = results
                .each_ref()
                .map(|bytes| u64::from_le_bytes(*bytes[thread * STRIDE + 8 * variant..].first_chunk().unwrap()));
            let value = |index: usize| {
                &rows[if places[variant][index] == 0 { thread } else { 0 }][variant % 4 * 4 + index..][..1]
            };
            let sources: Vec<_> = (0..)
                .zip(&self.inputs)
                .map(|(index, input)| Source { bits: input.bits, components: value(index) })
                .collect();
            let is_free = is_undefined(self.op, (self.result.bits, 1), &sources);
            let inputs: Vec<_> = (0..sources.len()).map(value).collect();
            assert!(
                is_free || self.accepts(ours, right),
                "{} of {inputs:x?} is {ours:x}, not {right:x}\n{}",
                self.op,
                compilation.listing
            );
        }
        true
    }
}

fn check_size(bits: u8, least_count: usize) {
    for (seed, generation) in seeds(1).flat_map(|seed| Generation::ALL.map(|generation| (seed, generation))) {
        let mut random = Rng::with_seed(seed);
        let supported = AluOp::ALL
            .iter()
            .filter_map(|&op| Sized::new(op, bits))
            .filter(|sized| sized.check(generation, &mut random));
        assert!(supported.count() >= least_count);
    }
}

#[test]
fn booleans() {
    check_size(1, 12);
}

#[test]
fn bytes() {
    check_size(8, 50);
}

#[test]
fn halves() {
    check_size(16, 100);
}

#[test]
fn words() {
    check_size(32, 150);
}

#[test]
fn double_words() {
    check_size(64, 80);
}

/// The hardware's `fract` stays below 1, where the subtraction rounds up to it.
#[test]
fn an_exact_fraction_is_a_subtraction() {
    let body = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %2 = @load_ssbo (%0, %0) (access=none)
        32 %3 = ffloor %2 // exact\n32 %4 = fsub %2, %3 // exact\n@store_ssbo (%4, %1, %0) (wrmask=x, access=none)";
    let text = shader("COMPUTE", "workgroup_size: 1, 1, 1", body);
    let dispatch = Kernel::new(64, 1).dispatch((-1e-10f32).to_le_bytes().into());
    assert_eq!(emulated(Generation::Rdna2, &compile(&text), dispatch)[..4], 1f32.to_le_bytes());
}

#[test]
fn quantizing_at_each_size() {
    for bits in [16, 32, 64] {
        let tie = 1.0 + 0.5f64.powi(11);
        let mut cases = vec![(-1.5, -1.5), (-0.5f64.powi(15), -0.0), (tie, 1.0), (1e6, f64::INFINITY)];
        // Rounding to 32 bits first would make a tie of it.
        cases.extend((bits == 64).then_some((tie + 0.5f64.powi(40), 1.0 + 0.5f64.powi(10))));
        let mut kernel = Kernel::new(64, cases.len());
        let value = kernel.input(bits, 0, false);
        let quantized = kernel.define(bits, format!("fquantize2f16 {value}"));
        kernel.output(bits, &quantized, 0);
        let rows = |numbers: Vec<f64>| -> Vec<u8> {
            let row = |number| from_f64(bits, number).to_le_bytes().into_iter().chain([0; STRIDE - 8]);
            numbers.into_iter().flat_map(row).collect()
        };
        let (inputs, expected) = cases.into_iter().unzip();
        let mut dispatch = kernel.dispatch(rows(inputs));
        crate::Gfx1030.emulate(&compile(&kernel.text()).binary, &mut dispatch).unwrap();
        assert_eq!(dispatch.buffers[&1], rows(expected), "at {bits} bits");
    }
}
