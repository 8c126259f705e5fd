//! The code that the allocator gives for small programs. The checker proves each of them as well.

use expect_test::{Expect, expect};

use super::{SCALAR, SLOTS, Toy, VECTOR, program};
use crate::{Class, Constraint, Flow, Program, Shape, Source, allocate};

fn check(program: &Program<Toy>, expected: Expect) {
    expected.assert_eq(&allocate(program).unwrap().to_string());
}

#[test]
fn tuples_are_taken_apart_and_put_together_for_free() {
    let mut program = program(8);
    let loaded = program.compute("load", VECTOR, 4, &[]);
    let parts = [(); 4].map(|()| program.value(VECTOR, 1));
    program.split(parts, loaded);
    let sum = program.compute("add", VECTOR, 1, &[parts[1], parts[3]]);
    let stored = program.value(VECTOR, 4);
    program.collect(stored, [parts[0].into(), sum.into(), parts[2].into(), Source::Undefined { size: 1 }]);
    program.consume("store", &[stored]);
    program.consume("store", &[parts[0]]);
    check(
        &program,
        expect![[r#"
        b0:
            v[0:3] = load
            v1 = add v1, v3
            store v[0:3]
            store v0
    "#]],
    );
}

#[test]
fn constants_scalars_and_repeats_are_moved_into_a_tuple() {
    let mut program = program(8);
    let (vector, scalar) = (program.compute("load", VECTOR, 1, &[]), program.compute("load", SCALAR, 1, &[]));
    let tuple = program.value(VECTOR, 5);
    program.collect(tuple, [Source::Constant { bits: 7 << 32, size: 2 }, vector.into(), vector.into(), scalar.into()]);
    program.consume("store", &[tuple]);
    check(
        &program,
        expect![[r#"
        b0:
            v2 = load
            s0 = load
            v[0:1] = move 0x700000000
            v3 = move v2
            v4 = move s0
            store v[0:4]
    "#]],
    );
}

#[test]
fn a_tied_operand_is_copied_only_if_it_is_needed_later() {
    let mut program = program(8);
    let addend = program.compute("load", VECTOR, 1, &[]);
    let sums = [(); 2].map(|()| program.value(VECTOR, 1));
    for sum in sums {
        program.emit(Toy("accumulate"), [sum.constrained(Constraint::Tied(0))], [addend.into()]);
    }
    program.consume("store", &sums);
    check(
        &program,
        expect![[r#"
        b0:
            v0 = load
            v1 = move v0
            v1 = accumulate v1
            v0 = accumulate v0
            store v1, v0
    "#]],
    );
}

#[test]
fn hints_are_followed() {
    let mut program = program(8);
    let (first, second) = (program.compute("load", VECTOR, 1, &[]), program.compute("load", VECTOR, 1, &[]));
    let (sum, mask) = (program.value(VECTOR, 1), program.value(SCALAR, 2));
    program.emit(Toy("add"), [sum.constrained(Constraint::PreferOperand(1))], [first.into(), second.into()]);

    program.emit(Toy("compare"), [mask.constrained(Constraint::Prefer(106))], [sum.into()]);
    check(
        &program,
        expect![[r#"
        b0:
            v0 = load
            v1 = load
            v1 = add v0, v1
            s[106:107] = compare v1
    "#]],
    );
}

fn exchange(class: Class) -> Program<Toy> {
    let mut program = program(8);
    let (a, b) = (program.value(class, 1), program.value(class, 1));
    program.emit(Toy("arguments"), [a.constrained(Constraint::Fixed(0)), b.constrained(Constraint::Fixed(1))], []);
    program.emit(Toy("export"), [], [a.fixed(1), b.fixed(0)]);
    program
}

#[test]
fn a_cycle_is_broken_as_the_class_prefers() {
    check(
        &exchange(VECTOR),
        expect![[r#"
        b0:
            v0, v1 = arguments
            swap v1, v0
            export v1, v0
    "#]],
    );
    check(
        &exchange(SCALAR),
        expect![[r#"
        b0:
            s0, s1 = arguments
            s2 = move s0
            s0 = move s1
            s1 = move s2
            export s1, s0
    "#]],
    );
}

#[test]
fn vectors_follow_the_thread_and_scalars_the_wave() {
    let mut program = program(8);
    let entry = program.current_block();
    let for_else = [program.compute("load", VECTOR, 1, &[]), program.compute("load", SCALAR, 1, &[])];
    let then = program.block_after(&[entry], &[entry]);
    let locals = [program.compute("load", VECTOR, 1, &[]), program.compute("load", SCALAR, 1, &[])];
    program.consume("store", &locals);
    program.consume("mask", &[]);
    let otherwise = program.block_after(&[entry], &[then]);
    let sum = program.compute("add", VECTOR, 1, &for_else);
    let (join, merged) = (program.block_after(&[then, otherwise], &[otherwise]), program.value(VECTOR, 1));
    program.add_phi(join, merged, [(then, locals[1].into()), (otherwise, sum.into())]);
    program.consume("store", &[merged]);
    check(
        &program,
        expect![[r#"
        b0:
            v0 = load
            s0 = load
        b1:
            v0 = load
            s1 = load
            store v0, s1
            v0 = move s1
            mask
        b2:
            v0 = add v0, s0
        b3:
            store v0
    "#]],
    );
}

#[test]
fn a_loop_counter_stays_in_one_register() {
    let mut program = program(8);
    let entry = program.current_block();
    let (body, counter) = (program.block_after(&[entry], &[entry]), program.value(VECTOR, 1));
    let next = program.compute("add", VECTOR, 1, &[counter]);
    program.add_phi(body, counter, [(entry, Source::Constant { bits: 0, size: 1 }), (body, next.into())]);
    program.consume("jump", &[next]);
    program.add_edge(Flow::Thread, body, body);
    program.block_after(&[body], &[body]);
    program.consume("store", &[next]);
    check(
        &program,
        expect![[r#"
        b0:
            v0 = move 0x0
        b1:
            v0 = add v0
            jump v0
        b2:
            store v0
    "#]],
    );
}

fn crowded(registers: u16, values: u32) -> Program<Toy> {
    let mut program = program(registers);
    let load = |line| {
        program.line = Some(line);
        program.compute("load", VECTOR, 1, &[])
    };
    let values: Vec<_> = (0..values).map(load).collect();
    values.into_iter().rev().for_each(|value| program.consume("store", &[value]));
    program
}

#[test]
fn an_overflow_names_the_pressure_and_its_peak() {
    let error = allocate(&crowded(4, 6)).unwrap_err();
    assert_eq!(
        (error.message.as_str(), error.line),
        ("6 vector registers are live here, and there are only 4", Some(5))
    );
    let allocation = allocate(&crowded(4, 4)).unwrap();
    let live: Vec<_> = allocation.blocks[0].1.iter().map(|instruction| instruction.live[0]).collect();
    assert_eq!((live, allocation.registers_used[0]), (vec![1, 2, 3, 4, 4, 3, 2, 1], 4));
}

#[test]
fn what_the_spill_slots_cannot_hold_is_refused() {
    let mut program = crowded(6, 600);
    program.classes[VECTOR.index()].spills_to = Some(SLOTS);
    let message = allocate(&program).unwrap_err().message;
    assert_eq!(message, "600 vector registers are live here, and there are only 6, with 512 spill slots");
}

#[test]
fn what_waits_longest_is_spilled() {
    let mut program = crowded(6, 7);
    program.classes[VECTOR.index()].spills_to = Some(SLOTS);
    check(
        &program,
        expect![[r#"
        b0:
            v0 = load
            slot0 = move v0
            v0 = load
            slot1 = move v0
            v0 = load
            slot2 = move v0
            v0 = load
            v1 = load
            v2 = load
            v3 = load
            store v3
            store v2
            store v1
            store v0
            v0 = move slot2
            store v0
            v0 = move slot1
            store v0
            v0 = move slot0
            store v0
    "#]],
    );
}

/// Coalesced with its tuple, each first part could only be in every `size`-th register.
#[test]
fn the_first_parts_of_many_tuples_fit_without_spilling() {
    for size in [2, 4] {
        let mut program = program(16);
        let mut first_parts = Vec::new();
        for _ in 0..12 {
            let tuple = program.compute("load", VECTOR, size, &[]);
            let parts: Vec<_> = (0..size).map(|_| program.value(VECTOR, 1)).collect();
            program.split(parts.iter().copied(), tuple);
            first_parts.push(parts[0]);
        }
        program.consume("store", &first_parts);
        assert!(allocate(&program).unwrap().registers_used[VECTOR.index()] <= 16);
    }
}

/// Each of these wastes five registers, which no coalescing can change.
#[test]
fn what_alignment_leaves_no_room_for_is_spilled() {
    let mut program = program(256);
    program.classes[VECTOR.index()].spills_to = Some(SLOTS);
    let values: Vec<_> = (0..40).map(|_| program.new_value(Shape { class: VECTOR, size: 3, alignment: 8 })).collect();
    values.iter().for_each(|&value| program.emit(Toy("load"), [value.into()], []));
    values.iter().for_each(|&value| program.consume("store", &[value]));
    assert!(allocate(&program).unwrap().registers_used[SLOTS.index()] > 0);
}
