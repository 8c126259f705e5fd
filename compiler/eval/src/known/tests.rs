use expect_test::expect;
use fastrand::Rng;
use nir_ir::ops::AluOp;
use nir_ir::{Source, float};

use super::{Knowledge, Known, transfer};
use crate::alu::{self, FloatControls, sign_extend, truncate};

#[test]
fn hover_text() {
    let source = Source::parse(
        "shader: MESA_SHADER_COMPUTE
        workgroup_size: 64, 1, 1
        impl main {
            block b0:
            32x3 %0 = @load_local_invocation_id
            32 %1 = load_const (0x00000002)
            32 %2 = ishl %0.x, %1
            32 %3 = isub %2, %1
            32 %4 = u2f32 %0.x
            1 %5 = ult %0.y, %1
            32 %6 = @load_ssbo (%1, %2) (access=none, align_mul=4, align_offset=0)
            32 %7 = ishl %6, %1
            32 %8 = udiv %1, %6
            1 %9 = ult %6, %1
            32 %10 = load_const (0x00000006)
            32 %11 = bcsel %9, %1, %10
            block b1:
        }",
    );
    let shader = source.as_ref().unwrap().shader();
    let (_, body) = shader.bodies().next().unwrap();
    let known = |value| Knowledge::around(&shader.header, body, value).of(body, value, 0);
    let lines: Vec<_> = body.instrs().map(|value| format!("{}: [{}]\n", body.op(value).name(), known(value))).collect();
    expect![[r#"
        load_local_invocation_id: [0 to 63, bits 0…0??????]
        load_const: [always 0x2]
        ishl: [0 to 252, bits 0…0??????00]
        isub: [-2 to 250, bits ?…?10]
        u2f32: [0.0 to 63.0 as a float]
        ult: [always true]
        load_ssbo: []
        ishl: [0 to 4294967292, bits ?…?00]
        udiv: []
        ult: []
        load_const: [always 0x6]
        bcsel: [2 to 6, bits 0…0?10]
    "#]]
    .assert_eq(&lines.concat());
}

fn assert_holds(known: Known, value: u64, context: &dyn Fn() -> String) {
    let (signed, as_float) = (sign_extend(value, known.bits), float::to_f64(known.bits, value));
    let holds = value & known.zeros == 0
        && !value & known.ones == 0
        && (known.unsigned.0..=known.unsigned.1).contains(&value)
        && (known.signed.0..=known.signed.1).contains(&signed)
        && known.float.is_none_or(|(low, high)| (low..=high).contains(&as_float));
    assert!(holds, "{value:#x} is outside {known:x?} for {}", context());
}

/// A few values that are alike in some way, and what is known of them.
fn sample(rng: &mut Rng, bits: u8) -> (Known, Vec<u64>) {
    let base =
        [0, 0, u64::MAX, 1 << (bits - 1), rng.u64(..), float::from_f64(bits, rng.f64() * 9.0 - 4.0)][rng.usize(..6)];
    let (spread, step) = (u64::MAX >> rng.u32(..64).max(rng.u32(..64)).max(64 - u32::from(bits)), rng.u32(..4));
    let value = |_| {
        truncate(base.wrapping_add((rng.u64(..) & spread).wrapping_sub(spread / 4 * u64::from(step % 2)) << step), bits)
    };
    let values: Vec<u64> = (0..1 + step).map(value).collect();
    (values.iter().map(|&value| Known::constant(bits, value)).reduce(Known::either).unwrap(), values)
}

#[test]
fn every_result_of_the_evaluator_is_within_what_is_known() {
    let (mut rng, mut informative) = (Rng::with_seed(1), 0);
    for &op in AluOp::ALL.iter().filter(|op| op.signature().is_per_component()) {
        for _ in 0..600 {
            let (signature, free) = (op.signature(), [1, 8, 8, 16, 32, 64][rng.usize(..6)]);
            let size = |stated| if stated == 0 { free } else { stated };
            let bits = size(signature.output.ty.bits);
            let (sources, values): (Vec<_>, Vec<_>) =
                signature.inputs.iter().map(|it| sample(&mut rng, size(it.ty.bits))).unzip();
            let Some(known) = transfer::alu(FloatControls::default(), op, bits, &sources) else { continue };
            informative += usize::from(known != Known::any(bits) && known.as_constant().is_none());
            for _ in 0..8 {
                let picked = sources.iter().zip(&values).map(|(it, values)| alu::Source {
                    bits: it.bits,
                    components: &values[rng.usize(..values.len())..][..1],
                });
                let picked: Vec<_> = picked.collect();
                if let Some(result) = alu::evaluate(op, (bits, 1), &picked) {
                    assert_holds(known, result[0], &|| format!("{op} {picked:x?} of {sources:x?}"));
                }
            }
        }
    }
    assert!(informative > 10_000, "{informative}");
}
