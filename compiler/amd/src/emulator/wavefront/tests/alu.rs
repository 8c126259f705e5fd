use super::{control, op, s, start, step, v};
use crate::emulator::atomic::Update;
use crate::emulator::lanes::shared_vectors;
use crate::isa::Generation::{self, *};
use crate::isa::Opcode::{self, *};
use crate::isa::Operand::{Literal, Scalar, Vector};
use crate::isa::{Atomic, EXEC, Field, Form, Instruction, Modifiers, Type, Wave, decode, dpp};

const ONE: u32 = 0x3f80_0000;
const OLD: u32 = 0x1111_2222;

/// What `v4` holds afterwards, if it held [`OLD`] and the sources were `values`.
fn result(opcode: Opcode, values: &[u32], fields: &[(Field, u8)], rounding: i32) -> u32 {
    let mut wave = start(Rdna4, Wave::W32);
    values.iter().zip(1..).chain([(&OLD, 4)]).for_each(|(&value, register)| wave.vectors[register] = [value; 64]);
    let plain = op(opcode, v(4), &[v(1), v(2), v(3)][..values.len()]);
    step(&mut wave, &control(s_round_mode, rounding)).unwrap();
    step(&mut wave, &fields.iter().fold(plain, |it, &(field, value)| it.set(field, value))).unwrap();
    wave.vectors[4][7]
}

#[test]
fn halves_of_registers() {
    let (one_two, three_four) = (0x4000_3c00, 0x4400_4200);
    assert_eq!(result(v_add_f16, &[one_two, three_four], &[], 0), 0x1111_4400);
    assert_eq!(result(v_add_f16, &[one_two, three_four], &[(Field::OpSel, 0b1001)], 0), 0x4500_2222);
    assert_eq!(
        result(v_pk_mul_f16, &[one_two, three_four], &[(Field::OpSelHi, 3), (Field::Absolute, 1)], 0),
        0xc800_4200
    );
    assert_eq!(result(v_pk_fmac_f16, &[one_two, 0], &[], 0), OLD);
    assert_eq!(
        result(v_fma_mixhi_f16, &[one_two, ONE, ONE], &[(Field::OpSel, 1), (Field::OpSelHi, 1)], 0),
        0x4200_2222
    );
    assert_eq!(result(v_swap_b16, &[one_two], &[(Field::OpSel, 1)], 0), 0x1111_4000);
    assert_eq!(result(v_cvt_i32_i16, &[0x8000_0001], &[(Field::OpSel, 1)], 0), 0xffff_8000);
}

#[test]
fn each_rounding_mode() {
    let in_each_mode =
        |opcode, values: &[u32]| [0b0000, 0b0101, 0b1010, 0b1111].map(|it| result(opcode, values, &[], it));
    let (tiny, minus) = (0x0d00_0000, 0x8000_0000);
    assert_eq!(in_each_mode(v_add_f32, &[ONE, tiny]), [ONE, ONE + 1, ONE, ONE]);
    assert_eq!(in_each_mode(v_sub_f32, &[tiny, ONE]), [ONE, ONE - 1, ONE, ONE - 1].map(|it| it | minus));
    assert_eq!(in_each_mode(v_fma_f32, &[tiny | minus, tiny, ONE]), [ONE, ONE, ONE - 1, ONE - 1]);
    assert_eq!(in_each_mode(v_cvt_f16_f32, &[0x4f00_0000]).map(|it| it as u16), [0x7c00, 0x7c00, 0x7bff, 0x7bff]);
}

#[test]
fn words_as_small_vectors() {
    assert_eq!(result(v_dot4_i32_iu8, &[0xff02, 0xff03, 10], &[(Field::Negate, 1)], 0) as i32, 6 - 255 + 10);
    assert_eq!(result(v_dot4_u32_u8, &[0xff, 0xff, u32::MAX], &[(Field::Clamp, 1)], 0), u32::MAX);
    assert_eq!(result(v_dot2_f32_f16, &[0x4000_3c00, 0x4400_4200, ONE], &[(Field::OpSelHi, 7)], 0), 12f32.to_bits());
    assert_eq!(result(v_msad_u8, &[0x0509, 0x0002, 1], &[], 0), 8);
    assert_eq!(result(v_cvt_pk_fp8_f32, &[448f32.to_bits(), (-1.0625f32).to_bits()], &[], 0), 0x1111_b87e);
    assert_eq!(result(v_cvt_f32_bf8, &[0x7c00], &[(Field::OpSel, 2)], 0), f32::INFINITY.to_bits());
    assert_eq!(result(v_maxmin_i32, &[1, 5, 3], &[], 0), 3);
}

#[test]
fn an_atomic_adds_a_pair_of_halves() {
    let update = Update::packed(&start(Rdna4, Wave::W32), Atomic::AddHalves, Type::U32, Literal(0x4000_3c00), 0);
    assert_eq!(update.apply(0x4400_4200), 0x4600_4400);
}

#[test]
fn a_dual_instruction_reads_before_it_writes() {
    let mut wave = start(Rdna3, Wave::W32);
    let mut exchange = op(v_mov_b32, v(0), &[v(1)]);
    exchange.partner = Some(Box::new(op(v_mov_b32, v(1), &[v(0)])));
    wave.vectors[1][5] = 77;
    step(&mut wave, &exchange).unwrap();
    assert_eq!([wave.vectors[0][5], wave.vectors[1][5]], [77, 5]);
}

#[test]
fn scalar_floats_clear_the_high_half() {
    let mut wave = start(Rdna4, Wave::W64);
    wave.scalars[..2].copy_from_slice(&[0x7777_4000, 0x7777_3c00]);
    step(&mut wave, &op(s_fmac_f16, s(1), &[s(0), s(0)])).unwrap();
    step(&mut wave, &Instruction::new(s_cmp_lt_f16, &[], &[s(0), s(1)])).unwrap();
    assert_eq!((wave.scalars[1], wave.scc), (0x4500, true));
}

#[test]
fn interpolation_reads_the_vertices_from_the_quad() {
    let mut wave = start(Rdna3, Wave::W32);
    wave.vectors[1] = std::array::from_fn(|lane| [1.0f32, 10.0, 100.0, 0.0][lane % 4].to_bits());
    wave.vectors[2] = [2f32.to_bits(); 64];
    wave.set_scalars(EXEC, 1, 1 << 3);
    step(&mut wave, &op(v_interp_p10_f32, v(3), &[v(1), v(2), v(1)])).unwrap();
    step(&mut wave, &op(v_interp_p2_f32_inreg, v(3), &[v(1), v(2), v(3)])).unwrap();
    assert_eq!(wave.vectors[3][3], 221f32.to_bits());
}

#[test]
fn values_move_between_lanes() {
    let origins = |generation, instruction: &Instruction| {
        let mut wave = start(generation, Wave::W64);
        wave.vectors[2] = [4 * 40; 64];
        step(&mut wave, instruction).unwrap();
        [1, 30, 50].map(|lane| wave.vectors[1][lane])
    };
    let mut reversed = op(v_mov_b32, v(1), &[v(0)]).with(Modifiers::immediate(0o01234567));
    reversed.modifiers.form = Form::Dpp8;
    assert_eq!(origins(Rdna2, &reversed), [6, 25, 53]);
    assert_eq!(origins(Rdna3, &op(v_permlane64_b32, v(1), &[v(0)])), [33, 62, 18]);
    assert_eq!(origins(Rdna4, &op(v_permlanex16_var_b32, v(1), &[v(0), v(0)])), [17, 14, 34]);
    assert_eq!(origins(Rdna3, &op(ds_bpermute_b32, v(1), &[v(2), v(0)])), [8, 8, 40]);
    assert_eq!(origins(Rdna4, &op(ds_bpermute_b32, v(1), &[v(2), v(0)])), [40, 40, 40]);
    assert_eq!(origins(Rdna2, &op(ds_swizzle_b32, v(1), &[v(0)]).with(Modifiers::immediate(0xc060))), [4, 1, 53]);
}

#[test]
fn shared_vgprs_cross_the_halves_of_a_wave() {
    let copy = |to, from, rows| {
        op(v_mov_b32, v(to), &[v(from)]).with(Modifiers::dpp(dpp::quad([0, 1, 2, 3]))).set(Field::RowMask, rows)
    };
    let exchange = [copy(8, 0, 0x3), copy(9, 0, 0xc), copy(1, 8, 0xc), copy(1, 9, 0x3)];
    let mut code = Vec::new();
    exchange.iter().for_each(|instruction| instruction.encode(&mut code));
    assert_eq!((shared_vectors(&code), shared_vectors(&code[8..24])), (Some(8), None));
    let mut wave = start(Rdna2, Wave::W64);
    wave.share_vectors_from(8);
    exchange.iter().for_each(|instruction| step(&mut wave, instruction).unwrap());
    assert_eq!(wave.vectors[1], std::array::from_fn(|lane| lane as u32 ^ 32));
}

#[test]
fn doubles_round_toward_zero() {
    let mut wave = start(Rdna4, Wave::W32);
    wave.set_scalars(0, 2, (-1e-30f64).to_bits());
    step(&mut wave, &control(s_round_mode, 0xc)).unwrap();
    step(&mut wave, &op(v_add_f64, Vector(2, 2), &[Scalar(0, 2), Literal(0x3ff0_0000)])).unwrap();
    assert_eq!(wave.read(Vector(2, 2), Type::F64, 0), 1f64.next_down().to_bits());
}

#[test]
fn no_instruction_panics_on_any_values() {
    const PREFIXES: [(u32, u32); 5] = [(0, 1), (0x7c00_0000, 6), (0x8000_0000, 2), (0xd400_0000, 6), (0xcc00_0000, 9)];
    let mut random = fastrand::Rng::with_seed(1);
    for generation in Generation::ALL {
        let mut wave = start(generation, Wave::W32);
        for _ in 0..20_000 {
            let (prefix, width) = PREFIXES[random.usize(..PREFIXES.len())];
            let words = [prefix | random.u32(..) >> width, random.u32(..), random.u32(..)];
            let Ok((instruction, _)) = decode(&words.map(u32::to_le_bytes).concat(), generation, Wave::W32) else {
                continue;
            };
            for source in instruction.named_reads() {
                wave.write(source, 31, [0, u64::MAX, 1 << 63 | 1 << 31, random.u64(..)][random.usize(..4)]);
            }
            wave.set_scalars(EXEC, 1, 1 << 31);
            wave.hazards = Default::default();
            let _ = step(&mut wave, &instruction);
        }
    }
}
