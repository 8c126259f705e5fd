//! Each step of finishing, on a few instructions.

use expect_test::expect;

use super::*;
use crate::isa::Generation::*;
use crate::isa::Opcode::{self, *};
use crate::isa::Operand::{self, Literal, Off, Scalar, Vector};
use crate::isa::{NULL, Wait, Wave};

fn v(register: u8) -> Operand {
    Vector(register, 1)
}

fn s(register: u8) -> Operand {
    Scalar(register, 1)
}

fn step(instruction: Instruction, target: Option<BlockId>) -> Item {
    Item::Step(Step { instruction, target, line: None, live: RegisterCounts::default() })
}

fn op(opcode: Opcode, result: Operand, sources: &[Operand]) -> Item {
    step(Instruction::new(opcode, &[result], sources), None)
}

fn copy(to: u8, from: u8) -> Item {
    op(v_mov_b32, v(to), &[v(from)])
}

fn load(register: u8, descriptor: u8) -> Item {
    op(buffer_load_dword, v(register), &[Off, Scalar(descriptor, 4), s(0)])
}

fn store(register: u8) -> Item {
    op(buffer_store_dword, Off, &[Off, Scalar(4, 4), s(0), v(register)])
}

fn in_loop(body: impl IntoIterator<Item = Item>) -> impl Iterator<Item = Item> {
    let header = BlockId::from_u32(1);
    let back = step(Instruction::new(s_cbranch_execnz, &[], &[]), Some(header));
    [Item::Label(header)].into_iter().chain(body).chain([back, op(s_endpgm, Off, &[])])
}

fn after(generation: Generation, pass: impl Fn(&mut Code), items: impl IntoIterator<Item = Item>) -> String {
    let mut code = Code(items.into_iter().collect());
    for item in &mut code.0 {
        if let Item::Step(step) = item {
            step.instruction.generation = generation;
        }
    }
    pass(&mut code);
    code.to_string().replace("    ", "")
}

#[test]
fn waits_name_each_generations_counters() {
    let waited = |generation| {
        let sample = op(image_sample, v(2), &[Scalar(8, 8), Scalar(4, 4), Off, v(0)]);
        let scalar = op(s_load_dword, s(2), &[Scalar(0, 2), s(NULL)]);
        let loads = [load(1, 4), sample, scalar, op(ds_read_b32, v(3), &[v(0)])];
        let uses = [op(v_add_f32, v(1), &[v(3), v(1)]), op(v_add_f32, v(2), &[s(2), v(2)])];
        after(generation, |code| waits::insert(code, false), loads.into_iter().chain(uses))
    };
    let last_lines = |generation| waited(generation).lines().skip(4).collect::<Vec<_>>().join("\n");
    expect![[r#"
        s_waitcnt vmcnt(1) lgkmcnt(0)
        v_add_f32_e32 v1, v3, v1
        s_waitcnt vmcnt(0)
        v_add_f32_e32 v2, s2, v2"#]]
    .assert_eq(&last_lines(Rdna3));
    expect![[r#"
        s_wait_loadcnt_dscnt 0x0
        v_add_f32_e32 v1, v3, v1
        s_wait_samplecnt 0x0
        s_wait_kmcnt 0x0
        v_add_f32_e32 v2, s2, v2"#]]
    .assert_eq(&last_lines(Rdna4));
}

#[test]
fn a_barrier_waits_only_for_what_may_be_in_flight() {
    let barrier = || Wait::MEMORY.instructions(Rdna4).into_iter().map(|wait| step(wait, None));
    let waited = |items: Vec<Item>| after(Rdna4, |code| waits::insert(code, false), items);
    expect![[r#"
        buffer_store_b32 v1, off, s[4:7], s0
        s_wait_storecnt 0x0
    "#]]
    .assert_eq(&waited(barrier().chain([store(1)]).chain(barrier()).collect()));
    expect![[r#"
        BB1:
        s_wait_storecnt 0x0
        buffer_store_b32 v1, off, s[4:7], s0
        s_cbranch_execnz BB1
        s_endpgm
    "#]]
    .assert_eq(&waited(in_loop(barrier().chain([store(1)])).collect()));
}

#[test]
fn attributes_wait_in_their_own_fields() {
    let pass = |code: &mut Code| {
        waits::insert(code, false);
        hazards::separate(code, Rdna4, Wave::W64);
    };
    let attribute = |register| op(lds_param_load, v(register), &[]);
    let interpolate = |register| op(v_interp_p10_f32, v(9), &[v(register), v(0), v(register)]);
    let items = [copy(5, 1), copy(6, 0), attribute(1), attribute(2), interpolate(1), store(3), attribute(3)];
    expect![[r#"
        v_mov_b32_e32 v5, v1
        v_mov_b32_e32 v6, v0
        ds_param_load v1, attr0.x wait_va_vdst:1 wait_vm_vsrc:1
        ds_param_load v2, attr0.x wait_va_vdst:15 wait_vm_vsrc:1
        v_interp_p10_f32 v9, v1, v0, v1 wait_exp:1
        buffer_store_b32 v3, off, s[4:7], s0
        ds_param_load v3, attr0.x wait_va_vdst:15 wait_vm_vsrc:0
    "#]]
    .assert_eq(&after(Rdna4, pass, items));
}

#[test]
fn vgprs_are_freed_while_only_stores_are_left() {
    let pass = |code: &mut Code| {
        waits::insert(code, true);
        hazards::separate(code, Rdna3, Wave::W64);
    };
    let ending = |before: Vec<Item>| after(Rdna3, pass, before.into_iter().chain([op(s_endpgm, Off, &[])]));
    assert!(ending(vec![store(1)]).ends_with("s_nop 0x0\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\ns_endpgm\n"));
    assert!(!ending(vec![store(1), op(exp, Off, &[v(1), Off, Off, Off])]).contains("s_sendmsg"));
    assert!(!ending(vec![copy(1, 0)]).contains("s_sendmsg"));
}

#[test]
fn hazards_come_round_a_loop() {
    let spaced =
        |generation, body| after(generation, |code| hazards::separate(code, generation, Wave::W64), in_loop(body));
    expect![[r#"
        BB1:
        s_waitcnt_depctr 0xfff
        v_mov_b32_e32 v2, v1
        v_rcp_f32_e32 v1, v0
        s_cbranch_execnz BB1
        s_endpgm
    "#]]
    .assert_eq(&spaced(Rdna3, vec![copy(2, 1), op(v_rcp_f32, v(1), &[v(0)])]));
    let rewrite = [op(s_mov_b32, s(2), &[s(0)]), op(v_mov_b32, v(1), &[s(2)])];
    expect![[r#"
        BB1:
        s_mov_b32 s2, s0
        s_wait_alu 0xfffe
        v_mov_b32_e32 v1, s2
        s_cbranch_execnz BB1
        s_endpgm
    "#]]
    .assert_eq(&spaced(Rdna4, rewrite.into()));
}

#[test]
fn delays_are_announced_two_at_a_time() {
    let scalar = [op(s_mov_b32, s(2), &[s(0)]), op(s_mov_b32, s(3), &[s(2)])];
    let items = [copy(1, 0), copy(2, 0), copy(3, 1), op(v_rcp_f32, v(4), &[v(3)]), copy(5, 4), copy(6, 2)];
    expect![[r#"
        v_mov_b32_e32 v1, v0
        v_mov_b32_e32 v2, v0
        s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
        v_mov_b32_e32 v3, v1
        v_rcp_f32_e32 v4, v3
        s_delay_alu instid0(TRANS32_DEP_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
        v_mov_b32_e32 v5, v4
        v_mov_b32_e32 v6, v2
        s_mov_b32 s2, s0
        s_mov_b32 s3, s2
    "#]]
    .assert_eq(&after(Rdna4, |code| delays::announce(code, Wave::W32), items.into_iter().chain(scalar)));
}

#[test]
fn a_clause_has_one_descriptor_and_on_rdna2_no_stores() {
    let lengths = |generation| {
        let items = [load(1, 4), load(2, 4), load(3, 4), load(4, 8), store(1), store(2)];
        let marked = after(generation, clauses::mark, items);
        marked.lines().filter_map(|line| line.strip_prefix("s_clause ")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([Rdna2, Rdna3].map(lengths), ["0x2", "0x2 0x1"]);
}

#[test]
fn loads_come_together_and_dependent_instructions_apart() {
    let items = [load(1, 4), copy(3, 0), copy(4, 3), load(2, 4), copy(5, 0), copy(6, 5), store(4)];
    expect![[r#"
        buffer_load_dword v1, off, s[4:7], s0
        buffer_load_dword v2, off, s[4:7], s0
        v_mov_b32_e32 v3, v0
        v_mov_b32_e32 v5, v0
        v_mov_b32_e32 v4, v3
        v_mov_b32_e32 v6, v5
        buffer_store_dword v4, off, s[4:7], s0
    "#]]
    .assert_eq(&after(Rdna2, |code| reorder::reorder(code, Rdna2, Wave::W64), items));
}

#[test]
fn pairs_keep_to_the_banks() {
    let paired = |generation, wave, second: (Opcode, u8, [Operand; 2])| {
        let items = [op(v_mul_f32, v(8), &[v(1), v(2)]), op(second.0, v(second.1), &second.2)];
        after(generation, |code| reorder::reorder(code, generation, wave), items)
    };
    expect![[r#"
        v_dual_mul_f32 v8, v1, v2 :: v_dual_and_b32 v9, 0xff, v3
    "#]]
    .assert_eq(&paired(Rdna3, Wave::W32, (v_and_b32, 9, [Literal(255), v(3)])));
    expect![[r#"
        v_dual_mul_f32 v8, v2, v1 :: v_dual_sub_f32 v9, v5, v6
    "#]]
    .assert_eq(&paired(Rdna4, Wave::W32, (v_sub_f32, 9, [v(5), v(6)])));
    let apart = [
        (Rdna2, Wave::W32, (v_add_f32, 9, [v(2), v(3)])),
        (Rdna3, Wave::W64, (v_add_f32, 9, [v(2), v(3)])),
        (Rdna3, Wave::W32, (v_add_f32, 10, [v(2), v(3)])),
        (Rdna3, Wave::W32, (v_add_f32, 9, [v(8), v(3)])),
        (Rdna3, Wave::W32, (v_add_f32, 9, [v(5), v(5)])),
    ];
    for (generation, wave, second) in apart {
        assert_eq!(paired(generation, wave, second).lines().count(), 2, "{second:?}");
    }
}

#[test]
fn only_a_loop_of_two_or_three_cache_lines_changes_the_prefetch() {
    let distances = |words: usize| {
        let hinted = after(Rdna2, hints::keep_small_loops_fetched, in_loop((1..words).map(|_| copy(1, 0))));
        hinted.lines().filter_map(|line| line.strip_prefix("s_inst_prefetch ")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([16, 17, 48, 49].map(distances), ["", "0x2 0x3", "0x1 0x3", ""]);
}
