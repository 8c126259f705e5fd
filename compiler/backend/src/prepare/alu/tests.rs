//! Every opcode that has a rule, at every size, must compute what the evaluator says that it does.

use fastrand::Rng;
use nir_eval::alu::{Components, FloatControls, Source, evaluate, is_undefined};
use nir_ir::float::{from_f64, to_f64};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{AluOperand, Intrinsic, Kind};
use nir_ir::{Body, Builder, Cursor, Instr, Op, Shape};

use super::{STRICT, widest_signature};

/// All that a frugal target has: these at 32 bits, and a few conversions.
const FRUGAL: [AluOp; 35] = [
    iadd,
    isub,
    imul,
    umul_high,
    iand,
    ior,
    ixor,
    ishl,
    ishr,
    ushr,
    ieq,
    ilt,
    ult,
    bcsel,
    bit_count,
    ufind_msb,
    bitfield_reverse,
    fadd,
    fmul,
    ffma,
    fmin,
    fmax,
    feq,
    flt,
    fge,
    ffloor,
    fround_even,
    frcp,
    frsq,
    fexp2,
    flog2,
    fsin_agx,
    f2u32,
    f2i32,
    u2f32,
];

pub(crate) fn frugal_lacks(op: AluOp, bits: u8) -> bool {
    match op {
        iand | ior | ixor if bits == 1 => false,
        u2u32 | f2f32 if bits < 32 => false,
        u2u8 | u2u16 | f2f16 | i2f32 if bits == 32 => false,
        pack_64_2x32_split | unpack_64_2x32_split_x | unpack_64_2x32_split_y => false,
        _ => bits != 32 || !FRUGAL.contains(&op),
    }
}

/// These divide, take a root, a power or a sine, or leave a NaN open, so they get tame inputs. Every other rule must be exact.
fn is_approximate(op: AluOp) -> bool {
    let divides = matches!(op, fdiv | fmod | frem)
        || matches!(op, unpack_unorm_4x8 | unpack_unorm_2x16 | unpack_snorm_4x8 | unpack_snorm_2x16);
    let is_sine = matches!(op, fsin | fsin_amd | fsin_agx | fsin_mdg | fsin_normalized_2_pi);
    let is_cosine = matches!(op, fcos | fcos_amd | fcos_mdg | fcos_normalized_2_pi);
    let normalizes = matches!(op, pack_unorm_4x8 | pack_unorm_2x16 | pack_snorm_4x8 | pack_snorm_2x16);
    divides || normalizes || is_sine || is_cosine || matches!(op, fsqrt | frsq | fpow)
}

#[test]
fn each_rule_alone_keeps_the_meaning() {
    let lowered = cases().filter(|&(op, bits)| check(op, bits, |other, size| (other, size) == (op, bits)).is_some());
    assert!(lowered.count() > 600);
}

#[test]
fn the_rules_together_come_down_to_a_frugal_target() {
    let mut stranded = Vec::new();
    for (op, bits) in cases() {
        let Some(body) = check(op, bits, frugal_lacks) else { continue };
        let is_double = |operand: &AluOperand| operand.ty.kind == Kind::Float && size(operand, bits) == 64;
        let is_lacking = |instr| {
            let operands: Vec<_> = body.operands(instr).collect();
            let op = body.op(instr).alu().filter(|&op| op != mov && !op.is_vec());
            op.is_some_and(|op| frugal_lacks(op, super::Operation::new(&body, op, &operands, 0).bits))
        };
        let has_doubles = widest_signature(op).inputs.iter().chain([&widest_signature(op).output]).any(is_double);
        // What has no rule at 32 bits cannot have one at 16.
        let has_rule = bits != 16 || !frugal_lacks(op, 32) || check(op, 32, frugal_lacks).is_some();
        // An exact one would round twice at 32 bits.
        let is_fused_half = bits == 16 && op == ffma_weak;
        if !has_doubles && body.instrs().any(is_lacking) && has_rule && !is_fused_half {
            stranded.push((op, bits));
        }
    }
    assert_eq!(stranded, []);
}

#[test]
fn division_by_constants_is_exact() {
    let mut random = Rng::with_seed(2);
    for bits in [32, 64] {
        let divisors: Vec<_> =
            (-20..=20).map(|small: i64| small as u64).chain((0..60).map(|_| integer(&mut random, bits))).collect();
        for (op, divisor) in
            [udiv, idiv, imod].into_iter().flat_map(|op| divisors.iter().map(move |&divisor| (op, divisor)))
        {
            let mut body = sample(op, bits, Some(divisor));
            assert!(super::lower(&mut body, FloatControls::default(), |op, _| matches!(
                op,
                udiv | idiv | umod | irem | imod
            )));
            let divisor = divisor & Shape::scalar(bits).mask();
            for _ in 0..12 {
                // The errors of a poor reciprocal show first just short of a large multiple.
                let multiple = integer(&mut random, bits).checked_div(divisor).unwrap_or(0) * divisor;
                let dividend = multiple.wrapping_sub(random.u64(..2)) & Shape::scalar(bits).mask();
                compare(&body, op, bits, &[[dividend].into_iter().collect(), [divisor].into_iter().collect()]);
            }
        }
    }
}

#[test]
fn nothing_is_rounded_twice() {
    let check = |op, bits, inputs: &[u64]| {
        let mut body = sample(op, bits, None);
        assert!(super::lower(&mut body, FloatControls::default(), |other, _| other == op));
        compare(&body, op, bits, &inputs.iter().map(|&input| [input].into_iter().collect()).collect::<Vec<_>>());
    };
    // Just above the middle between two 16-bit floats.
    check(fquantize2f16, 64, &[(1.0 + 0.5_f64.powi(11) + 0.5_f64.powi(40)).to_bits()]);
    // Just above half of the smallest denormal.
    check(ldexp, 32, &[(0.5_f32.powi(23) * 1.25).to_bits().into(), (-127_i32 as u32).into()]);
}

fn size(operand: &AluOperand, bits: u8) -> u8 {
    if operand.ty.bits == 0 { bits } else { operand.ty.bits }
}

fn shape(operand: &AluOperand, bits: u8) -> Shape {
    Shape::new(size(operand, bits), operand.components.max(1))
}

/// Each opcode at each size that it can have.
fn cases() -> impl Iterator<Item = (AluOp, u8)> {
    let has_width = |op: &&AluOp| {
        widest_signature(**op).output.components != 0
            || widest_signature(**op).inputs.iter().any(|input| input.components == 0)
    };
    let all = AluOp::ALL.iter().filter(has_width).flat_map(|&op| [1, 8, 16, 32, 64].map(|bits| (op, bits)));
    all.filter(|&(op, bits)| {
        let signature = widest_signature(op);
        match signature.inputs.iter().find(|input| input.ty.bits == 0).map(|input| input.ty.kind) {
            None => bits == signature.output.ty.bits,
            Some(Kind::Float) => bits >= 16,
            Some(Kind::Bool) => bits != 64,
            Some(_) => bits > 1 || matches!(op, ieq | ine | inot | bcsel),
        }
    })
}

/// `op` on undefined values, which stand for its inputs, and a store of its result.
fn sample(op: AluOp, bits: u8, second: Option<u64>) -> Body {
    let mut body = Body::default();
    let mut builder = Builder::at(Cursor::End(body.entry()), &mut body);
    let mut inputs: Vec<_> =
        widest_signature(op).inputs.iter().map(|input| builder.undef(shape(input, bits))).collect();
    if let Some(constant) = second {
        inputs[1] = builder.constant(size(&widest_signature(op).inputs[1], bits), [constant]);
    }
    builder.flags = STRICT;
    let result = builder.alu(op, inputs);
    builder.body[result].def = Some(shape(&widest_signature(op).output, bits));
    builder.push_intrinsic(Intrinsic::store_output, None, &[result], []);
    body
}

/// The lowered code, if there is a rule.
fn check(op: AluOp, bits: u8, lacks: impl Fn(AluOp, u8) -> bool) -> Option<Body> {
    let mut random = Rng::with_seed(1);
    let mut body = sample(op, bits, None);
    super::lower(&mut body, FloatControls::default(), &lacks).then_some(())?;
    for round in 0..(4000 / body.instruction_count()).clamp(20, 100) {
        let mut inputs: Vec<Components> = Vec::new();
        for input in widest_signature(op).inputs {
            let component = |_| match (input.ty.kind, size(input, bits)) {
                (Kind::Float, size) => float(&mut random, size, is_approximate(op)),
                (Kind::Bool, size) => Shape::scalar(size).mask() * random.u64(..2),
                (_, size) => integer(&mut random, size),
            };
            inputs.push((0..input.components.max(1)).map(component).collect());
        }
        compare(&body, op, bits, &inputs);
        if round < 8 && bits == 64 && matches!(op, ishl | ishr | ushr) {
            let mut by_constant = sample(op, bits, Some(inputs[1][0]));
            super::lower(&mut by_constant, FloatControls::default(), &lacks);
            compare(&by_constant, op, bits, &inputs);
        }
    }
    Some(body)
}

fn integer(random: &mut Rng, bits: u8) -> u64 {
    let number = match random.u32(..5) {
        0 => random.u64(..3),
        1 => random.u64(..=32),
        2 => (1_u64 << random.u8(..bits)).wrapping_sub(random.u64(..2)),
        3 => (random.i64(..) >> random.u32(..64)) as u64,
        _ => random.u64(..),
    };
    number & Shape::scalar(bits).mask()
}

fn float(random: &mut Rng, bits: u8, is_tame: bool) -> u64 {
    match random.u32(..4) {
        _ if is_tame => from_f64(bits, random.f64() + 0.5),
        0 => from_f64(bits, [0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NAN][random.usize(..7)]),
        1 => from_f64(bits, (random.f64() - 0.5) * 2_f64.powi(random.i32(0..66))),
        _ => integer(random, bits),
    }
}

fn compare(body: &Body, op: AluOp, bits: u8, inputs: &[Components]) {
    let signature = widest_signature(op);
    let sources =
        signature.inputs.iter().zip(inputs).map(|(input, components)| Source { bits: size(input, bits), components });
    let (sources, result): (Vec<_>, _) = (sources.collect(), shape(&signature.output, bits));
    let result = (result.bits, result.components);
    let Some(expected) = evaluate(op, result, &sources).filter(|_| !is_undefined(op, result, &sources)) else { return };
    let agrees = |(&expected, &got): (&u64, &u64)| {
        let [wanted, close] = [expected, got].map(|float| to_f64(result.0, float));
        let tolerance = if result.0 == 16 { 2e-2 } else { 1e-5 };
        let is_close = is_approximate(op) && (wanted - close).abs() < tolerance;
        expected == got
            || (signature.output.ty.kind == Kind::Float && (is_close || (wanted.is_nan() && close.is_nan())))
    };
    let got = run(body, inputs);
    assert!(expected.iter().zip(&got).all(agrees), "{op} at {bits} of {inputs:x?} is {expected:x?}, not {got:x?}");
}

/// What `body` stores.
fn run(body: &Body, inputs: &[Components]) -> Components {
    let mut values = cranelift_entity::SecondaryMap::<Instr, Components>::new();
    let mut inputs = inputs.iter().cloned();
    for instr in body.instrs() {
        let read = |operand: nir_ir::Operand| {
            operand.swizzle.iter().map(|lane| values[operand.value][usize::from(lane)]).collect()
        };
        let operands: Vec<Components> = body.operands(instr).map(read).collect();
        values[instr] = match body.op(instr) {
            Op::Undef => inputs.next().unwrap(),
            Op::Const(components) => components.iter().copied().collect(),
            Op::Alu(op, _) => {
                let sources = body.sources(instr).zip(&operands);
                let sources: Vec<_> =
                    sources.map(|(value, components)| Source { bits: body.shape(value).bits, components }).collect();
                let shape = body.shape(instr);
                evaluate(*op, (shape.bits, shape.components), &sources).unwrap_or_else(|| panic!("{op} of {sources:?}"))
            }
            _ => return operands[0].clone(),
        };
    }
    unreachable!("the sample ends with a store")
}
