//! The emulator on bytes written by hand: what it computes, and what it refuses.

use expect_test::expect;
use nir_backend::{Binary, Target};

use super::{compile, dispatch, kernel};
use crate::G13;

const LOAD_DESCRIPTOR: &str = "0501040d00c0f200"; // device_load 0, i32, xyzw, r0_r1_r2_r3, u2_u3, 0
const WAIT: &str = "3800";
const STOP: &str = "8800";

fn run(instructions: &[&str], threads: u32) -> Result<Vec<u8>, String> {
    let hex = instructions.concat();
    let binary = Binary { code: super::asahi::from_hex(&hex), local_size: [threads, 1, 1], ..Binary::default() };
    let mut dispatch = dispatch(vec![0; 16]);
    G13.emulate(&binary, &mut dispatch).map(|()| dispatch.buffers[&0].clone()).map_err(|error| error.message)
}

#[test]
fn a_partial_simd_group_has_only_its_threads() {
    let code = [
        LOAD_DESCRIPTOR,
        WAIT,
        "72093b00",         // get_sr r2, active_threads_in_simdgroup
        "1500008500500400", // atomic 0, add, r2, r0_r1, 0
        STOP,
    ];
    assert_eq!(run(&code, 35).unwrap()[..4], (32 * 32 + 3 * 3_u32).to_le_bytes());
}

#[test]
fn faults_name_the_instruction_and_its_offset() {
    let store = "4511000500c01200"; // device_store 0, i32, x, r2, r0_r1, 0
    let programs: [&[&str]; 8] = [
        &[LOAD_DESCRIPTOR, "7e11400a8000", STOP],
        &[LOAD_DESCRIPTOR, "3801", "620500000000", STOP],
        &[&[LOAD_DESCRIPTOR, WAIT][..], &[store; 9]].concat(),
        &["7e2d9e098000", STOP],
        &[LOAD_DESCRIPTOR, WAIT, "0509400500c01200", STOP],
        &["3522c00506c01200", STOP],
        &[WAIT, "ffff"],
        &[WAIT],
    ];
    expect![[r#"
        main, offset 0x8: `mov r4, r0` uses r0 before `wait 0`
        main, offset 0xa: `mov_imm r1, 0` uses r1 before `wait 0`
        main, offset 0x4a: `device_store 0, i32, x, r2, r0_r1, 0, signed` is one access too many for scoreboard slot 0
        main, offset 0x0: `mov r11, u15` reads u15, which no preamble wrote. The driver uploads such uniforms, and the text doesn't give them
        main, offset 0xa: `device_load 0, i32, x, r1, r0_r1, 4, signed` reaches outside every buffer, at address 0x100000010
        main, offset 0x0: `stack_load 0, i32, x, r4, 108` reaches outside the stack, at address 0x6c
        main, offset 0x2: unknown instruction
        main, offset 0x2: the code ends without a `stop`
    "#]].assert_eq(&programs.map(|program| run(program, 1).unwrap_err() + "\n").concat());
}

#[test]
fn a_workgroup_has_a_size_that_the_hardware_can_run() {
    assert_eq!([0, 1, 1024, 1025].map(|threads| run(&[STOP], threads).is_ok()), [false, true, true, false]);
}

#[test]
fn an_endless_loop_ends() {
    assert!(run(&["00c000000000"], 32).unwrap_err().contains("`jmp_exec_any pc+0` is still running"));
}

/// Under test a workgroup may take 8 million steps, and these take 10 million between them.
#[test]
fn each_workgroup_has_its_own_steps() {
    let code = super::asahi::from_hex(&(WAIT.repeat(99) + STOP));
    let mut dispatch = nir_eval::Dispatch { groups: [2500, 1, 1], ..dispatch(vec![0; 16]) };
    G13.emulate(&Binary { code, local_size: [32, 1, 1], ..Binary::default() }, &mut dispatch).unwrap();
}

#[test]
fn random_bytes_never_crash_it() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut decodable = || loop {
        let bytes = (random.u128(..) & random.u128(..) & random.u128(..) | random.u128(..128)).to_le_bytes();
        if let Some((_, length)) = crate::isa::decode(&bytes).filter(|_| bytes[1] != 0xc0) {
            return bytes[..length].to_vec();
        }
    };
    for _ in 0..300 {
        let code = (0..4).flat_map(|_| decodable()).collect();
        let outcome =
            G13.emulate(&Binary { code, local_size: [33, 1, 1], ..Binary::default() }, &mut dispatch(Vec::new()));
        assert!(outcome.is_ok() || outcome.is_err_and(|error| error.message.starts_with("main, offset")));
    }
}

#[test]
fn data_that_the_text_lacks_is_named() {
    let refusal = |load: &str| {
        let store = "@store_ssbo (%11, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)";
        let binary = compile(&kernel(&format!("{load}\n{store}"))).binary;
        let mut dispatch = dispatch(vec![0; 16]);
        dispatch.buffers.insert(3, vec![0; 16]);
        let message = G13.emulate(&binary, &mut dispatch).unwrap_err().message;
        format!("{}\n", message.split_once("` ").unwrap().1)
    };
    let from_buffer = |binding| {
        format!(
            "32 %10 = load_const ({binding:#x})\n32 %11 = @load_ssbo (%10, %0) (access=none, align_mul=4, align_offset=0)"
        )
    };
    let loads = [
        "32 %11 = @load_push_constant (%0) (base=12, range=4, align_mul=4, align_offset=0)",
        "32 %11 = @load_preamble (base=8)",
        "64 %10 = @load_preamble (base=0)
         32 %11 = @load_constant_agx (%10, %4) (access=none, base=0, format=r32_uint, sign_extend=0)",
        &from_buffer(2),
        &from_buffer(9),
    ];
    expect![[r#"
        reads byte 12 of the push constants, which the text doesn't give: pass them as the buffer `push`
        reads u4, which no preamble wrote. The driver uploads such uniforms, and the text doesn't give them
        reads byte 256 of the root table, which is driver state that the text doesn't give
        needs a buffer at binding 2, and none was passed
        needs a buffer at binding 9, and none was passed
    "#]]
    .assert_eq(&loads.map(refusal).concat());
}

#[test]
fn the_constants_travel_with_the_preamble() {
    let body = "32 %10 = load_const (0x12345678)\n32 %11 = ixor %2, %10
                @store_ssbo (%11, %1, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)";
    let mut binary = super::check(&super::kernel(body), super::random_dispatch(1)).binary;
    let (code, table) = crate::constant_table::ConstantTable::split_off(&binary.preamble).unwrap();
    assert_eq!(table.uniforms().map(|(_, bits)| bits).collect::<Vec<_>>(), [0x5678, 0x1234]);

    binary.preamble = code.to_vec();
    let error = nir_backend::Target::emulate(&crate::G13, &binary, &mut super::random_dispatch(1)).unwrap_err();
    assert!(error.message.contains("which no preamble wrote"), "{error}");
}
