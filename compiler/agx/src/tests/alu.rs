//! Every scalar ALU opcode at every size against the interpreter, with its operands in registers and as constants.

use fastrand::Rng;
use nir_eval::alu::{Source, is_undefined};
use nir_ir::float::{from_f64, to_f64};
use nir_ir::ops::{AluOp, AluType, Kind};

use super::{BYTES_PER_THREAD, THREADS, Writer, dispatch, edgy_integer, errors, kernel, run_both, try_compile};
use crate::select::is_native;

struct Case {
    op: AluOp,
    bits: u8,
}

impl Case {
    fn all() -> impl Iterator<Item = Case> {
        let cases = AluOp::ALL.iter().flat_map(|&op| [1, 8, 16, 32, 64].map(|bits| Case { op, bits }));
        cases.filter(|case| {
            let signature = case.op.signature();
            let is_scalar = signature.inputs.iter().chain([&signature.output]).all(|operand| operand.components <= 1);
            let has_size = match signature.inputs.iter().find(|input| input.ty.bits == 0).map(|input| input.ty.kind) {
                None => case.bits == signature.output.ty.bits,
                Some(Kind::Float) => case.bits >= 16,
                Some(Kind::Bool) => case.bits == 1,
                Some(_) => case.bits > 1 || is_native(case.op, 1),
            };
            // Derivatives cross lanes.
            is_scalar && has_size && !case.op.is_derivative() && errors(&case.shader(None)).1.is_empty()
        })
    }

    fn size(&self, ty: AluType) -> u8 {
        if ty.bits == 0 { self.bits } else { ty.bits }
    }

    fn inputs(&self) -> impl Iterator<Item = (Kind, u8)> {
        // NIR types these as integers, to keep them from being flushed.
        let kind = |kind| if matches!(self.op, AluOp::fmin_agx | AluOp::fmax_agx) { Kind::Float } else { kind };
        self.op.signature().inputs.iter().map(move |input| (kind(input.ty.kind), self.size(input.ty)))
    }

    fn result_bits(&self) -> u8 {
        self.size(self.op.signature().output.ty)
    }

    /// The hardware or the lowering of these is only as exact as Vulkan asks.
    fn is_inexact(&self) -> bool {
        use AluOp::*;
        let is_sine = matches!(self.op, fsin | fsin_amd | fsin_agx | fsin_mdg | fsin_normalized_2_pi);
        let is_cosine = matches!(self.op, fcos | fcos_amd | fcos_mdg | fcos_normalized_2_pi);
        let divides = matches!(self.op, fdiv | fmod | frem | frcp);
        is_sine || is_cosine || divides || matches!(self.op, fsqrt | frsq | fpow | flog2 | fexp2 | ffma_weak)
    }

    fn operand(&self, random: &mut Rng, (kind, bits): (Kind, u8)) -> u64 {
        match (kind, random.u32(..4)) {
            (Kind::Float, _) if self.is_inexact() => from_f64(bits, random.f64() + 0.5),
            (Kind::Float, 0) => {
                from_f64(bits, [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, f64::INFINITY, f64::NAN][random.usize(..8)])
            }
            (Kind::Float, _) => from_f64(bits, (random.f64() - 0.5) * 2_f64.powi(random.i32(-12..18))),
            (Kind::Bool, _) => nir_ir::Shape::scalar(bits).mask() * random.u64(..2),
            // Only for these do NIR and Asahi agree.
            _ if self.op == AluOp::bounds_agx => edgy_integer(random, bits) >> 1,
            _ => edgy_integer(random, bits),
        }
    }

    /// With the operand at `constant.0`, if any, as a constant.
    fn shader(&self, constant: Option<(usize, u64)>) -> String {
        let mut nir = Writer::new();
        let operand = |(index, (_, bits))| match constant {
            Some((constant, value)) if constant == index => nir.constant(bits, value),
            _ => nir.load(bits, index),
        };
        let operands: Vec<_> = self.inputs().enumerate().map(operand).collect();
        let result = nir
            .value(self.result_bits(), &format!("{} {} // exact, preserve:sz,inf,nan", self.op, operands.join(", ")));
        nir.store(self.result_bits(), &result, 0);
        kernel(&nir.text)
    }

    fn agrees(&self, got: u64, wanted: u64) -> bool {
        let bits = self.result_bits();
        if got == wanted || self.op.signature().output.ty.kind != Kind::Float {
            return got == wanted;
        }
        let (got, wanted) = (to_f64(bits, got), to_f64(bits, wanted));
        let is_flushed = bits == 32 && got == 0.0 && (wanted as f32).is_subnormal();
        let is_close = self.is_inexact() && (got - wanted).abs() < if bits == 16 { 2e-2 } else { 1e-5 };
        is_flushed || is_close || (got.is_nan() && wanted.is_nan())
    }

    /// Says whether the target can compile it.
    fn check(&self, random: &mut Rng, constant: Option<(usize, u64)>) -> bool {
        let text = self.shader(constant);
        let Ok(compilation) = try_compile(&text) else { return false };
        let mut operands = || -> Vec<u64> {
            let pick = |(index, input)| {
                constant
                    .filter(|constant| constant.0 == index)
                    .map_or(self.operand(random, input), |constant| constant.1)
            };
            self.inputs().enumerate().map(pick).collect()
        };
        let threads: Vec<Vec<u64>> = (0..THREADS).map(|_| operands()).collect();
        let slots =
            threads.iter().flat_map(|operands| operands.iter().copied().chain([0; 8]).take(BYTES_PER_THREAD / 8));
        let results = run_both(&text, &compilation, dispatch(slots.flat_map(u64::to_le_bytes).collect()));
        for (thread, operands) in threads.iter().enumerate() {
            let result = |run: &nir_eval::Dispatch| {
                u64::from_le_bytes(run.buffers[&1][thread * BYTES_PER_THREAD..][..8].try_into().unwrap())
            };
            let (got, wanted) = (result(&results[0]), result(&results[1]));
            let sources = self
                .inputs()
                .zip(operands)
                .map(|((_, bits), value)| Source { bits, components: std::slice::from_ref(value) });
            let is_open = is_undefined(self.op, (self.result_bits(), 1), &sources.collect::<Vec<_>>());
            let (op, bits, listing) = (self.op, self.bits, &compilation.listing);
            assert!(
                is_open || self.agrees(got, wanted),
                "{op} at {bits} of {operands:x?} is {wanted:#x}, not {got:#x}\n{listing}"
            );
        }
        true
    }
}

#[test]
fn opcodes_on_registers() {
    let mut random = Rng::with_seed(1);
    let compiled = Case::all().filter(|case| {
        let compiles = case.check(&mut random, None);
        // The width of `extr_agx` is a constant.
        assert!(
            compiles || !is_native(case.op, case.bits) || case.op == AluOp::extr_agx,
            "{} at {}",
            case.op,
            case.bits
        );
        compiles
    });
    assert!(compiled.count() > 550);
}

#[test]
fn native_opcodes_on_constants() {
    let mut random = Rng::with_seed(2);
    for case in Case::all().filter(|case| is_native(case.op, case.bits)) {
        for (index, input) in case.inputs().enumerate().flat_map(|input| [input; 2]) {
            let value = case.operand(&mut random, input);
            assert!(
                case.check(&mut random, Some((index, value))) || case.op == AluOp::extr_agx,
                "{} at {}",
                case.op,
                case.bits
            );
        }
    }
}

/// Older releases allow it at any size.
#[test]
fn quantizing_a_half_flushes_only_its_denormals() {
    let mut nir = Writer::new();
    let half = nir.load(16, 0);
    let quantized = nir.value(16, &format!("fquantize2f16 {half}"));
    nir.store(16, &quantized, 0);
    let (halves, expected) = ([0x0001, 0x83ff, 0x0400, 0x3c01, 0xfc00_u16], [0, 0x8000, 0x0400, 0x3c01, 0xfc00]);
    let mut input = vec![0; THREADS * BYTES_PER_THREAD];
    for (bytes, half) in input.chunks_mut(BYTES_PER_THREAD).zip(halves) {
        bytes[..2].copy_from_slice(&half.to_le_bytes());
    }
    let text = kernel(&nir.text);
    let [emulated, _] = run_both(&text, &try_compile(&text).unwrap(), dispatch(input));
    let results = emulated.buffers[&1].chunks(BYTES_PER_THREAD).map(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]));
    assert_eq!(results.take(halves.len()).collect::<Vec<_>>(), expected);
}
