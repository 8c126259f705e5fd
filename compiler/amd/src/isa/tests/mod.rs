//! The text, the encoder and the decoder against each other, against ACO's bytes and against LLVM's assembler.

mod llvm;
mod samples;

use expect_test::{Expect, expect};

use super::Generation::{self, *};
use super::{Instruction, Opcode, Register, Wave, decode, explain};

fn bytes_of(instruction: &Instruction) -> Vec<u8> {
    let mut bytes = Vec::new();
    instruction.encode(&mut bytes);
    bytes
}

fn code_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn disassemble(mut code: &[u8], generation: Generation) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    while !code.is_empty() {
        let (instruction, length) = decode(code, generation, Wave::W64).unwrap();
        assert_eq!(bytes_of(&instruction), code[..length]);
        instructions.push(instruction);
        code = &code[length..];
    }
    instructions
}

fn check_text(generation: Generation, words: &[&[u32]], expected: Expect) {
    let instructions = disassemble(&code_of(&words.concat()), generation);
    expected.assert_eq(&instructions.iter().map(|instruction| format!("{instruction}\n")).collect::<String>());
}

#[test]
fn every_opcode_decodes_to_what_was_encoded() {
    for generation in Generation::ALL {
        for instruction in samples::all(generation) {
            assert_eq!(disassemble(&bytes_of(&instruction), generation), [instruction]);
        }
    }
}

#[test]
fn every_opcode_is_described() {
    for opcode in Generation::ALL.into_iter().flat_map(Opcode::all) {
        let is_told_by_role =
            !matches!(opcode.role(), super::Role::Plain | super::Role::Commutes | super::Role::Control);
        assert!(is_told_by_role || super::phrases::phrase(opcode).is_some(), "{}", opcode.name());
        assert!(!Instruction::new(opcode, &[], &[]).description().contains('{'));
    }
}

#[test]
fn whatever_decodes_encodes_to_the_same_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    for generation in Generation::ALL {
        let samples: Vec<_> = samples::all(generation).iter().map(bytes_of).collect();
        for _ in 0..10_000 {
            let mut code = [&samples[random.usize(..samples.len())][..], &[7; 12]].concat();
            (0..3).for_each(|_| code[random.usize(..12)] ^= 1 << random.u8(..8));
            let Ok((instruction, length)) = decode(&code, generation, Wave::W32) else { continue };
            assert_eq!(bytes_of(&instruction), code[..length], "{instruction}");
            assert_eq!(explain(&code, generation, 32).unwrap().length, length);
        }
    }
}

#[test]
fn each_format_has_llvms_spelling() {
    let words = [
        [0x8201_ff01, 0x7fff_0000],
        [0xf408_0401, 0x0800_0070],
        [0xd54b_0014, 0x2c52_1911],
        [0x3408_00f9, 0x0586_068a],
        [0x0600_02fa, 0xffac_5500],
        [0xd838_0201, 0x0009_0a08],
        [0xe0c4_5000, 0x8003_0401],
        [0xdc30_4ff8, 0x0806_0000],
        [0xf800_1c0f, 0x0000_0403],
        [0xbf8c_3f71, 0xc809_0201u32],
    ];
    let code: Vec<_> = words.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let instructions = disassemble(&code, Rdna2);
    assert_eq!(instructions.iter().flat_map(bytes_of).collect::<Vec<_>>(), code);
    expect![[r#"
        s_addc_u32 s1, s1, 0x7fff0000
        s_load_dwordx4 s[16:19], s[2:3], s4 offset:0x70
        v_fma_f32 v20, -v17, v12, v20 mul:2
        v_lshlrev_b32_sdwa v4, 10, v0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:WORD_1
        v_add_f32_dpp v0, |v0|, |v1| quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1
        ds_write2_b32 v8, v10, v9 offset0:1 offset1:2
        buffer_atomic_cmpswap v[4:5], v1, s[12:15], 0 offen glc
        scratch_load_dword v8, off, s6 offset:-8
        exp mrt0 v3, v3, v4, v4 done compr vm
        s_waitcnt vmcnt(1)
        v_interp_p2_f32_e32 v2, v1, attr0.z
    "#]]
    .assert_eq(&instructions.iter().map(|instruction| format!("{instruction}\n")).collect::<String>());
}

#[test]
fn rdna3_has_llvms_spelling() {
    let words: [&[u32]; 12] = [
        &[0xc840_0300, 0x0006_0415, 0xbf80_0000],
        &[0xd503_0000, 0x1a02_02fa, 0xff0c_aa00],
        &[0x7e0c_02ea, 0x8d11_f503],
        &[0x6512_0f89],
        &[0xcd03_4f08, 0x042a_0304],
        &[0xce03_0103],
        &[0xf070_0f11, 0x0c04_1000, 0x0008_0701],
        &[0xf068_8f81, 0x0005_2428, 0x1310_0d24],
        &[0xdc51_1ffc, 0x19fc_0010],
        &[0xd8c0_0000, 0x0403_0201],
        &[0xbf87_0142],
        &[0xbefd_0002],
    ];
    check_text(
        Rdna3,
        &words,
        expect![[r#"
        v_dual_fmaak_f32 v0, v0, v1, 0xbf800000 :: v_dual_fmac_f32 v7, s21, v2
        v_add_f32_e64_dpp v0, v0, v1 div:2 quad_perm:[2,2,2,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1
        v_mov_b32_dpp v6, v3 dpp8:[5,6,7,0,1,2,3,4] fi:1
        v_add_f16_e32 v9.h, v9.h, v7.l
        v_interp_p2_f16_f32 v8, v4, v1, v10 op_sel:[1,0,0,1] wait_exp:7
        lds_param_load v3, attr0.y wait_vdst:3
        image_sample_d v[16:19], [v0, v1, v7, v8], s[16:23], s[12:15] dmask:0xf dim:SQ_RSRC_IMG_1D_ARRAY
        image_bvh64_intersect_ray v[36:39], [v[40:41], v36, v[13:15], v[16:18], v[19:21]], s[20:23]
        scratch_load_b32 v25, v16, off offset:-4
        ds_cmpstore_rtn_b32 v4, v1, v2, v3
        s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_3) | instid1(VALU_DEP_2)
        s_mov_b32 m0, s2
    "#]],
    );
}

#[test]
fn rdna4_has_llvms_spelling() {
    let words: [&[u32]; 8] = [
        &[0xc410_807c, 0x4090_0804, 0x0000_1801],
        &[0xed08_007c, 0x0002_0049, 0x0000_182a],
        &[0xd3e0_4010, 0x0100_2824, 0x0d0a_2022],
        &[0xf403_4104, 0x0800_0000],
        &[0xf800_0803, 0x8080_1210],
        &[0xa6a0_ff20, 0x0000_3400],
        &[0x9602_0273],
        &[0xbfc8_0704],
    ];
    check_text(
        Rdna4,
        &words,
        expect![[r#"
        buffer_atomic_cmpswap_b64 v[4:7], v1, s[4:7], null offen offset:24 th:TH_ATOMIC_RETURN
        scratch_load_d16_b16 v73, v42, off offset:24
        image_bvh8_intersect_ray v[36:45], [v[34:35], v[32:33], v[10:12], v[13:15], v1], s[20:23]
        s_buffer_load_i16 s4, s[8:11], s4
        export mrt0 v16, v18, off, off done
        s_mul_f16 s32, s32, 0x3400
        s_mul_i32 s2, ttmp7, s2
        s_wait_loadcnt_dscnt 0x704
    "#]],
    );
}

#[test]
fn an_unknown_instruction_has_the_length_of_its_format() {
    let failure = |words: &[u32]| {
        let undecoded = decode(&code_of(words), Rdna3, Wave::W32).unwrap_err();
        (undecoded.length, undecoded.to_string())
    };
    assert_eq!(failure(&[0xdc50_0000, 0x007c_0000]), (Some(8), "0xdc500000 does not start a known instruction".into()));
    assert_eq!(failure(&[0xd7ff_0000, 0x0000_00ff, 1]).0, Some(12));
    assert_eq!(failure(&[0xffff_ffff]).0, None);
    assert_eq!(failure(&[0x7e00_02ff]), (None, "the last instruction is cut off".into()));
}

#[test]
fn a_listing_tells_its_generation_and_wave_size() {
    let generation = |words: &[u32]| {
        let code = code_of(words);
        Generation::of(&code.chunks(4).map(|word| (word, "")).collect::<Vec<_>>())
    };
    assert_eq!(generation(&[0xbf8c_3f70, 0xbf81_0000]), Some(Rdna2));
    assert_eq!(generation(&[0xbf89_0007, 0xbfb0_0000]), Some(Rdna3));
    assert_eq!(generation(&[0xbfc7_0000, 0xbfb0_0000]), Some(Rdna4));
    assert_eq!(generation(&[0xffff_ffff]), None);
    let (export, compare) = (code_of(&[0xf800_0803, 0x8080_1210]), code_of(&[0x7c04_0a80]));
    assert_eq!(Generation::of(&[(&export, "export mrt0 v16, v18, off, off done")]), Some(Rdna4));
    assert_eq!(Rdna4.wave_size(&[(&compare, "v_cmp_eq_f16_e32 vcc, 0, v5.l")]), Some(64));
    assert_eq!(Rdna4.wave_size(&[(&compare, "v_cmp_eq_f16_e32 vcc_lo, 0, v5.l")]), Some(32));
    assert_eq!(Rdna4.wave_size(&[(&compare, "")]), None);
    let [low, high] = [0xbefe_0003, 0xbeff_0003].map(|copy| code_of(&[copy]));
    assert_eq!(Rdna3.wave_size(&[(&low, "")]), Some(32));
    assert_eq!(Rdna3.wave_size(&[(&low, ""), (&high, "")]), Some(64));
}

#[test]
fn an_explanation_has_the_implicit_registers() {
    let words: [&[u32]; 8] = [
        &[0xca52_54c7, 0x3616_2f01],
        &[0xbe82_206a],
        &[0x6c0c_1cf4],
        &[0x7d62_0802],
        &[0xc410_807c, 0x4090_0804, 0x0000_1801],
        &[0xed08_007c, 0x0002_0049, 0x0000_182a],
        &[0xce8f_0003],
        &[0xbfa2_fffd],
    ];
    let names = |registers: &[Register]| registers.iter().map(Register::to_string).collect::<Vec<_>>().join(" ");
    let mut text = String::new();
    for words in words {
        let it = explain(&code_of(words), Rdna4, 32).unwrap();
        let [reads, writes, merges] = [&it.reads, &it.writes, &it.merges].map(|registers| names(registers));
        text += &format!(
            "{}\n  {}\n  [{reads}] -> [{writes}] keeping [{merges}], {:?}\n",
            it.text, it.description, it.jump
        );
    }
    expect![[r#"
        v_dual_cndmask_b32 v54, -7, v42 :: v_dual_cndmask_b32 v23, v1, v23
          Picks the second source in the lanes of a mask, and the first in the others, and at the same time picks the second source in the lanes of a mask, and the first in the others.
          [v42 vcc_lo v1 v23 exec_lo] -> [v54 v23] keeping [], None
        s_and_saveexec_b32 s2, vcc_lo
          Saves exec, and keeps only the lanes of its source active.
          [vcc_lo exec_lo] -> [s2 exec_lo scc] keeping [], None
        v_fmac_f16_e32 v6, 2.0, v14
          Adds the product of two 16-bit floats to its result register, rounding once.
          [v14 v6 exec_lo] -> [v6] keeping [v6], None
        v_cmpx_lt_i16_e32 s2, v4
          Sets each lane's bit of a mask to whether a 16-bit signed integer is less than another, and turns off the lanes where that is false.
          [s2 v4 exec_lo] -> [exec_lo] keeping [], None
        buffer_atomic_cmpswap_b64 v[4:7], v1, s[4:7], null offen offset:24 th:TH_ATOMIC_RETURN
          Atomically replaces a value, if it is the expected one, in a buffer, and may return the old value.
          [v1 s4 s5 s6 s7 v4 v5 v6 v7 exec_lo] -> [v4 v5] keeping [], None
        scratch_load_d16_b16 v73, v42, off offset:24
          Loads a 16-bit value from the lane's scratch memory, using the low half of a register.
          [v42 exec_lo] -> [v73] keeping [v73], None
        ds_param_load v3, attr0.x wait_va_vdst:15 wait_vm_vsrc:1
          Loads an attribute's three vertex values into the lanes of each quad.
          [exec_lo m0] -> [v3] keeping [], None
        s_cbranch_scc1 -3
          Jumps if SCC is set.
          [scc] -> [] keeping [], Some(-8)
    "#]].assert_eq(&text);
}
