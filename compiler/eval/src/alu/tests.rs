//! Edge cases of each family, and properties that hold for every opcode.

use nir_ir::float;
use nir_ir::ops::AluOp::{self, *};

use super::format::Format;
use super::rounding::{Rounding, fused_multiply_add, round};
use super::*;

/// Calls `ask` with scalar sources of `(bits, value)`.
fn with_scalars<T>(scalars: &[(u8, u64)], ask: impl FnOnce(&[Source]) -> T) -> T {
    let sources = scalars.iter().map(|(bits, value)| Source { bits: *bits, components: std::slice::from_ref(value) });
    ask(&sources.collect::<Vec<_>>())
}

fn mixed(controls: FloatControls, op: AluOp, bits: u8, scalars: &[(u8, u64)]) -> u64 {
    with_scalars(scalars, |sources| evaluate_with(controls, op, (bits, 1), sources)).unwrap()[0]
}

fn convert(op: AluOp, from: u8, value: u64) -> u64 {
    mixed(FloatControls::default(), op, op.signature().output.ty.bits, &[(from, value)])
}

fn under(controls: FloatControls, op: AluOp, bits: u8, values: &[u64]) -> u64 {
    mixed(controls, op, bits, &values.iter().map(|&value| (bits, value)).collect::<Vec<_>>())
}

fn plain(op: AluOp, bits: u8, values: &[u64]) -> u64 {
    under(FloatControls::default(), op, bits, values)
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

#[test]
fn integers_saturate_and_carry_at_every_size() {
    for bits in [8, 16, 32, 64] {
        let (all, lowest) = (truncate(u64::MAX, bits), 1 << (bits - 1));
        assert_eq!(plain(iadd_sat, bits, &[lowest - 1, 1]), lowest - 1);
        assert_eq!(plain(iadd_sat, bits, &[lowest, all]), lowest);
        assert_eq!(plain(isub_sat, bits, &[0, lowest]), lowest - 1);
        assert_eq!(plain(uadd_sat, bits, &[all, 1]), all);
        assert_eq!(plain(uadd_carry, bits, &[all, 1]), 1);
        assert_eq!(plain(idiv, bits, &[lowest, all]), lowest);
        assert_eq!(plain(imod, bits, &[all, 3]), 2);
        assert_eq!(plain(udiv, bits, &[5, 0]), 0);
        assert_eq!(convert(ufind_msb_rev, bits, 1), u64::from(bits) - 1);
    }
    assert_eq!(plain(udot_4x8_uadd_sat, 32, &[2, 3, 0x8000_0000]), 0x8000_0006);
}

#[test]
fn bit_fields() {
    assert_eq!(plain(ishl, 32, &[1, 33]), 2);
    assert_eq!(plain(ubfe, 32, &[0xffff_ffff, 0, 32]), 0);
    assert_eq!(plain(ubitfield_extract, 32, &[0xffff_ffff, 0, 32]), 0xffff_ffff);
    assert_eq!(plain(ibfe, 32, &[0x8000_0000, 28, 8]), 0xffff_fff8);
    assert_eq!(plain(bitfield_insert, 32, &[7, 1, 99, 0]), 7);
    assert_eq!(plain(bitfield_reverse, 16, &[1]), 0x8000);
    assert_eq!(plain(shfr, 32, &[1, 0x10, 4]), 0x1000_0001);
}

#[test]
fn vendor_opcodes() {
    assert_eq!(plain(byte_perm_amd, 32, &[0x4433_2211, 0x0000_8055, 0x0c08_0700]), 0x00ff_4455);
    assert_eq!(plain(prmt_nv, 32, &[0x9740, 0x8055, 0x4433_2211]), 0xff44_1155);
    assert_eq!(plain(imadsh_mix16, 32, &[0x0002_0003, 0x0005_0007, 1]), 0x000f_0001);
    assert_eq!(plain(msad_4x8, 32, &[0x0500, 0x0709, 10]), 12);
    assert_eq!(plain(pack_uint_32_to_r10g10b10a2_v3d, 32, &[0x0002_0001, 0x0007_0003]), 0xc030_0801);
    assert_eq!(mixed(FloatControls::default(), ilea_agx, 64, &[(64, 100), (32, 0xffff_ffff), (32, 2)]), 96);
}

#[test]
fn unpacking_reads_both_halves() {
    let unpack = |op, word| with_scalars(&[(32, word)], |sources| evaluate(op, (32, 2), sources)).unwrap().to_vec();
    assert_eq!(unpack(unpack_half_2x16, 0xc000_3c00), [single(1.0), single(-2.0)]);
    assert_eq!(unpack(unpack_half_2x16_flush_to_zero, 0x3c00_8001), [single(-0.0), single(1.0)]);
    assert_eq!(unpack(unpack_unorm_2x16, 0xffff_0000), [0, single(1.0)]);
    assert_eq!(unpack(unpack_snorm_2x16, 0x8000_7fff), [single(1.0), single(-1.0)]);
}

#[test]
fn halves_round_once() {
    let just_over_a_tie = (1.0 + 2_f64.powi(-11) + 2_f64.powi(-40)).to_bits();
    assert_eq!(convert(f2f16, 64, just_over_a_tie), 0x3c01);
    assert_eq!(convert(f2f16_rtz, 64, just_over_a_tie), 0x3c00);
    assert_eq!(convert(f2f16, 32, single(65520.0)), 0x7c00);
    assert_eq!(convert(f2f16_rtz, 32, single(1e9)), 0x7bff);
    assert_eq!(convert(f2f16_ru, 32, single(1e-30)), 1);
    assert_eq!(convert(f2f16_rd, 32, single(1e-30)), 0);
    assert_eq!(convert(f2f16_rd, 32, single(-1e9)), 0xfc00);
    // 3 × 683 is the tie 2049, which the smallest denormal tips upward.
    assert_eq!(plain(ffma, 16, &[0x4200, 0x6156, 1]), 0x6801);
    assert_eq!(plain(fmad, 16, &[0x4200, 0x6156, 1]), 0x6800);
    assert_eq!(convert(u2f32, 64, (1 << 60) + (1 << 36) + 1), 0x5d80_0001);
}

#[test]
fn small_float_formats() {
    assert_eq!(convert(f2bf, 32, 0x3f81_8000), 0x3f82);
    assert_eq!(convert(e4m3fn2f, 8, 0x7e), single(448.0));
    assert_eq!(convert(f2e4m3fn, 32, single(464.0)), 0x7e);
    assert_eq!(convert(f2e4m3fn, 32, single(465.0)), 0x7f);
    assert_eq!(convert(f2e4m3fn_sat, 32, single(f32::NEG_INFINITY)), 0xfe);
    assert_eq!(convert(f2e5m2, 32, single(1e6)), 0x7c);
    assert_eq!(convert(f2e5m2_sat, 32, single(1e6)), 0x7b);
}

#[test]
fn zeros_and_nans() {
    let (nan, minus_zero, infinity) = (0x7fc0_0000, single(-0.0), single(f32::INFINITY));
    assert_eq!(plain(fmin, 32, &[0, minus_zero]), minus_zero);
    assert_eq!(plain(fmax, 32, &[0, minus_zero]), 0);
    assert_eq!(plain(fmax, 32, &[nan, single(-1.0)]), single(-1.0));
    assert_eq!(plain(fsat, 32, &[nan]), 0);
    assert_eq!(plain(fsat, 32, &[minus_zero]), 0);
    assert_eq!(plain(fneg, 32, &[0x7f80_0001]), 0xff80_0001);
    assert_eq!(plain(fmul, 32, &[0, infinity]), nan);
    assert_eq!(plain(fmulz, 32, &[minus_zero, infinity]), 0);
    assert_eq!(plain(fltu32, 32, &[nan, 0]), 0xffff_ffff);
    assert_eq!(plain(fneo32, 32, &[nan, 0]), 0);
    assert_eq!(convert(fisnormal, 16, 1), 0);
    assert_eq!(convert(frexp_exp, 64, 1) as i32, -1073);
}

#[test]
fn float_controls() {
    let truncating = FloatControls::default().rounding_toward_zero(16 | 32 | 64);
    assert_eq!(under(truncating, fsub, 32, &[single(1.0), single(1e-30)]), 0x3f7f_ffff);
    assert_eq!(under(truncating, fsub, 64, &[1_f64.to_bits(), 1]), 1_f64.to_bits() - 1);
    assert_eq!(under(truncating, fmul, 64, &[f64::MAX.to_bits(); 2]), f64::MAX.to_bits());
    assert_eq!(under(truncating, fmul, 16, &[0x8000, 0x3c00]), 0x8000);
    assert_eq!(under(truncating, fsub, 16, &[0xbc00, 0xbc00]), 0);

    let flushing = FloatControls::default().flushing_denormals(32);
    assert_eq!(under(flushing, fmul, 32, &[0x8080_0000, single(0.5)]), single(-0.0));
    assert_eq!(under(flushing, fmul, 32, &[1, single(1e30)]), 0);
    assert_eq!(under(flushing, fadd, 16, &[1, 1]), 2);
}

#[test]
fn undefined_results() {
    let undefined = |op, values: &[u64]| {
        let scalars: Vec<_> = values.iter().map(|&value| (32, value)).collect();
        with_scalars(&scalars, |sources| is_undefined(op, (32, 1), sources))
    };
    assert!(undefined(f2i32, &[single(2_147_483_648.0)]) && !undefined(f2i32, &[single(-2_147_483_648.0)]));
    assert!(undefined(f2u32, &[single(f32::NAN)]) && !undefined(f2u32_sat, &[single(f32::NAN)]));
    assert!(undefined(idiv, &[0x8000_0000, 0xffff_ffff]) && !undefined(idiv, &[4, 0xffff_ffff]));
    assert!(undefined(ubitfield_extract, &[0, 30, 3]) && !undefined(ubitfield_extract, &[0, 30, 2]));
    assert!(undefined(ldexp, &[single(1.0), 128]) && !undefined(ldexp, &[single(1.0), 127]));
}

#[test]
fn sources_that_do_not_fit_have_no_value() {
    let fits =
        |op, result, scalars: &[(u8, u64)]| with_scalars(scalars, |sources| evaluate(op, result, sources)).is_some();
    assert!(fits(iadd, (8, 1), &[(8, 1), (8, 1)]));
    assert!(!fits(fadd, (8, 1), &[(8, 1), (8, 1)]));
    assert!(!fits(iadd, (7, 1), &[(7, 1), (7, 1)]));
    assert!(!fits(iadd, (32, 1), &[(32, 1), (16, 1)]));
    assert!(!fits(iadd, (32, 2), &[(32, 1), (32, 1)]));
    assert!(!fits(iadd, (32, 1), &[(32, 1)]));
    assert!(!fits(vec2, (32, 1), &[(32, 1), (32, 1)]));
}

#[test]
fn the_reader_rounds_halves_as_the_evaluator_does() {
    for below in 0..0x7c00 {
        // Where the next half would be, if the largest had one.
        let above = float::to_f64(16, below + 1).min(65536.0);
        let tie = float::to_f64(16, below).midpoint(above);
        for value in [tie.next_down(), tie, tie.next_up(), -tie.next_up(), tie * 1e300, tie * 1e-300] {
            assert_eq!(float::from_f64(16, value), round(16, value, Rounding::NearestEven), "{value:e}");
        }
    }
}

#[test]
fn exact_rounding_agrees_with_the_processor() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let [a, b, c] = [(); 3].map(|()| f64::from_bits(random.u64(..) >> random.u32(..3)));
        // An addend near the product cancels most of it.
        for c in [c, -a * b, f64::from_bits((a * b).to_bits() ^ random.u64(..) >> 8)] {
            let fused = fused_multiply_add(64, a, b, c, Rounding::NearestEven);
            assert_eq!(fused, round(64, a.mul_add(b, c), Rounding::NearestEven), "{a:e} * {b:e} + {c:e}");
        }
        let value = (random.f64() - 0.5) * 2_f64.powi(random.i32(-160..140));
        assert_eq!(Format::of_size(32).encode(value, Rounding::NearestEven), single(value as f32));
        let encoding = random.u64(..0x7c01);
        assert_eq!(Format::HALF.decode(encoding), float::to_f64(16, encoding));
    }
}

/// Also shows that nothing overflows or panics, whatever the values.
#[test]
fn all_but_a_few_opcodes_have_a_meaning() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut unknown = Vec::new();
    for &op in AluOp::ALL {
        let signature = op.signature();
        let mut known = false;
        for size in [1, 8, 16, 32, 64].repeat(20) {
            let bits = |operand: &AluOperand| if operand.ty.bits == 0 { size } else { operand.ty.bits };
            let values = [(); 32].map(|()| [0, 1, u64::MAX, 1 << (size - 1), random.u64(..)][random.usize(..5)]);
            let source = |(start, input)| Source { bits: bits(input), components: &values[start..] };
            let sources: Vec<_> = signature.inputs.iter().enumerate().map(source).collect();
            let result = (bits(&signature.output), signature.output.components.max(1));
            let controls = FloatControls::default()
                .flushing_denormals(random.u8(..8) * 16)
                .rounding_toward_zero(random.u8(..8) * 16);
            known |= evaluate_with(controls, op, result, &sources).is_some();
            is_undefined(op, result, &sources);
        }
        if !known {
            unknown.push(op);
        }
    }
    let v3d_conversions = [
        f2snorm_16_v3d,
        pack_2x16_to_snorm_2x8_v3d,
        pack_2x16_to_unorm_10_2_v3d,
        pack_2x16_to_unorm_2x10_v3d,
        pack_32_to_r11g11b10_v3d,
        snorm2f_16_v3d,
        unorm2f_16_v3d,
    ];
    assert_eq!(unknown, v3d_conversions);
}
