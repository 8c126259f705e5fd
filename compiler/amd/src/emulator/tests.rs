//! Small programs that show what the emulator checks, and its calibration on ACO's code.

use expect_test::{Expect, expect};
use nir_backend::Binary;
use nir_eval::Dispatch;

use crate::corpus;
use crate::isa::Opcode::{self, *};
use crate::isa::Operand::{self, *};
use crate::isa::{Counter, EXEC, Field, Generation, Instruction, Modifiers, NULL, Type, Wait};

fn constant(value: u64) -> Operand {
    Operand::constant(value, Type::U32).unwrap()
}

fn control(opcode: Opcode, immediate: i32) -> Instruction {
    Instruction::new(opcode, &[], &[]).with(Modifiers::immediate(immediate))
}

fn wait_for(vm: i32, lgkm: i32) -> Instruction {
    control(s_waitcnt, Wait::NONE.with(Counter::Vm, vm).with(Counter::Lgkm, lgkm).immediate(Generation::Rdna2))
}

fn buffer(opcode: Opcode, results: &[Operand], data: &[Operand]) -> Instruction {
    let sources = [&[Vector(1, 1), Scalar(4, 4), constant(0)], data].concat();
    Instruction::new(opcode, results, &sources).with(Modifiers::default().with(Field::Offen, 1))
}

/// Runs `body` with buffer 0's descriptor in `s[4:7]` and the invocation's offset in `v1`.
fn run(threads: u32, words: &[u32], body: &[Instruction]) -> Result<Vec<u32>, String> {
    let prologue = [
        Instruction::new(s_mov_b32, &[Scalar(3, 1)], &[constant(0xffff_8000)]),
        Instruction::new(s_load_dwordx4, &[Scalar(4, 4)], &[Scalar(2, 2), Scalar(NULL, 1)]),
        Instruction::new(v_lshlrev_b32, &[Vector(1, 1)], &[constant(2), Vector(0, 1)]),
        wait_for(63, 0),
    ];
    let mut binary = Binary { local_size: [threads, 1, 1], ..Binary::default() };
    prologue.iter().chain(body).chain(&[control(s_endpgm, 0)]).for_each(|step| step.encode(&mut binary.code));
    let mut dispatch = Dispatch { groups: [1; 3], ..Dispatch::default() };
    dispatch.buffers.insert(0, words.iter().flat_map(|word| word.to_le_bytes()).collect());
    super::run(Generation::Rdna2, &binary, &mut dispatch, 1000).map_err(|error| error.message)?;
    Ok(dispatch.buffers[&0].chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect())
}

fn check_error(body: &[Instruction], expected: Expect) {
    expected.assert_eq(&run(1, &[0], body).unwrap_err());
}

#[test]
fn a_load_must_be_waited_for() {
    let load = |register| buffer(buffer_load_dword, &[Vector(register, 1)], &[]);
    let store = |register| buffer(buffer_store_dword, &[], &[Vector(register, 1)]);
    assert_eq!(run(1, &[7], &[load(2), load(3), wait_for(1, 63), store(2)]), Ok(vec![7]));
    check_error(
        &[load(2), load(3), wait_for(1, 63), store(3)],
        expect![
            "`buffer_store_dword v3, v1, s[4:7], 0 offen` at offset 0x2c: a load into v3 has not been waited for, which takes vmcnt(0)"
        ],
    );
}

#[test]
fn scalar_loads_return_in_any_order() {
    let load = |first| Instruction::new(s_buffer_load_dword, &[Scalar(first, 1)], &[Scalar(4, 4), Scalar(NULL, 1)]);
    let read = Instruction::new(v_mov_b32, &[Vector(2, 1)], &[Scalar(8, 1)]);
    check_error(
        &[load(8), load(9), wait_for(63, 1), read],
        expect![
            "`v_mov_b32_e32 v2, s8` at offset 0x2c: a load into s8 has not been waited for, which takes lgkmcnt(0)"
        ],
    );
}

#[test]
fn faults_name_the_instruction() {
    check_error(
        &[control(s_branch, -1)],
        expect!["`s_branch -1` at offset 0x18: the workgroup is still running after 1000 instructions"],
    );
    check_error(&[control(s_branch, 100)], expect!["the code ends before offset 0x1ac, without `s_endpgm`"]);
    let load = Instruction::new(global_load_dword, &[Vector(2, 1)], &[Vector(0, 2), Scalar(NULL, 1)]);
    check_error(
        &[load],
        expect!["`global_load_dword v2, v[0:1], off` at offset 0x18: there is no global memory at 0x0"],
    );
}

#[test]
fn many_scattered_addresses_after_a_write_of_exec() {
    let write_exec = Instruction::new(s_mov_b64, &[Scalar(EXEC, 2)], &[constant(1)]);
    let addresses = [0, 2, 4, 6, 8, 10].map(|register| Vector(register, 1));
    let sources = [&[Scalar(8, 8), Scalar(4, 4), Off], &addresses[..]].concat();
    let modifiers = Modifiers::default().with(Field::Channels, 1).with(Field::Dimension, 1);
    let sample = Instruction::new(image_sample_d, &[Vector(0, 1)], &sources).with(modifiers);
    let fault = |body: &[Instruction]| run(1, &[0], body).unwrap_err();
    assert!(fault(&[write_exec.clone(), sample.clone()]).ends_with("may hang right after a write of exec"));
    assert!(fault(&[write_exec, control(s_nop, 0), sample]).ends_with("as `verify` has"));
}

#[test]
fn stores_past_a_buffer_are_dropped() {
    assert_eq!(run(64, &[9, 9], &[buffer(buffer_store_dword, &[], &[Vector(0, 1)])]), Ok(vec![0, 1]));
}

#[test]
fn waves_meet_at_a_barrier() {
    let body = [
        Instruction::new(ds_write_b32, &[], &[Vector(1, 1), Vector(0, 1)]),
        Instruction::new(v_xor_b32, &[Vector(2, 1)], &[constant(4 * 64), Vector(1, 1)]),
        wait_for(63, 0),
        control(s_barrier, 0),
        Instruction::new(ds_read_b32, &[Vector(2, 1)], &[Vector(2, 1)]),
        wait_for(63, 0),
        buffer(buffer_store_dword, &[], &[Vector(2, 1)]),
    ];
    assert_eq!(run(128, &[0; 128], &body), Ok((0..128).map(|thread| thread ^ 64).collect()));
}

#[test]
fn random_code_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let code = std::iter::repeat_with(|| random.u8(..)).take(24).collect();
        let binary = Binary { code, local_size: [3, 1, 1], wave_size: Some(random.u32(1..3) * 32), preamble: vec![] };
        let _ = super::run(Generation::Rdna2, &binary, &mut Dispatch { groups: [1; 3], ..Dispatch::default() }, 100);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn acos_kernels_give_the_expected_results() {
    let kernels: Vec<_> = corpus::aco_listings().into_iter().filter(|(name, _)| name.starts_with("kernel-")).collect();
    assert!(!kernels.is_empty());
    for (name, code) in kernels {
        let mut dispatch = Dispatch { groups: [2, 1, 1], ..Dispatch::default() };
        dispatch.buffers = [(0, corpus::read("kernels/input.bin")), (1, vec![0; 4096])].into();
        let binary = Binary { code, local_size: [64, 1, 1], ..Binary::default() };
        super::emulate(Generation::Rdna2, &binary, &mut dispatch).unwrap_or_else(|error| panic!("{name}: {error}"));
        let kernel = name.trim_start_matches("kernel-").trim_end_matches(".compute");
        assert!(dispatch.buffers[&1] == corpus::read(&format!("kernels/{kernel}/expected.bin")), "{name} is wrong");
    }
}
