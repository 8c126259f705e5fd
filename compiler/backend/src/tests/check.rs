//! The checker must find planted faults.

use super::{SCALAR, Toy, VECTOR, program};
use crate::{Action, Allocation, Flow, Program, Source, allocate, check};

/// The checker's verdict when `damage` is done to a right allocation.
fn verdict(program: &Program<Toy>, damage: impl FnOnce(&mut Allocation<Toy>)) -> String {
    let mut allocation = allocate(program).unwrap();
    damage(&mut allocation);
    check::allocation(program, &allocation).unwrap_err().message
}

#[test]
fn a_value_overwritten_late_in_a_loop() {
    let mut program = program(8);
    let (entry, invariant) = (program.current_block(), program.compute("load", VECTOR, 1, &[]));
    let body = program.block_after(&[entry], &[entry]);
    program.consume("store", &[invariant]);
    program.compute("load", VECTOR, 1, &[]);
    program.add_edge(Flow::Thread, body, body);
    assert!(
        verdict(&program, |allocation| allocation.blocks[1].1[1].results[0].first = 0).ends_with("%0 is not in v0")
    );
}

#[test]
fn a_scalar_overwritten_on_the_other_side_of_an_if() {
    let mut program = program(8);
    let (entry, scalar) = (program.current_block(), program.compute("load", SCALAR, 1, &[]));
    let then = program.block_after(&[entry], &[entry]);
    program.compute("load", SCALAR, 1, &[]);
    program.block_after(&[entry], &[then]);
    program.consume("store", &[scalar]);
    assert!(
        verdict(&program, |allocation| allocation.blocks[1].1[0].results[0].first = 0).ends_with("%0 is not in s0")
    );
}

#[test]
fn a_move_for_a_phi_that_is_lost_or_late() {
    let mut program = program(8);
    let entry = program.current_block();
    program.consume("mask", &[]);
    let (next, merged) = (program.block_after(&[entry], &[entry]), program.value(VECTOR, 1));
    program.add_phi(next, merged, [(entry, Source::Constant { bits: 1, size: 1 })]);
    program.consume("store", &[merged]);
    let lose = |allocation: &mut Allocation<Toy>| allocation.blocks[0].1.retain(|code| code.action != Action::Move);
    assert!(verdict(&program, lose).ends_with("%0 is not in v0"));
    assert!(verdict(&program, |allocation| allocation.blocks[0].1.reverse()).contains("misplaced in b0"));
}

#[test]
fn a_misaligned_or_reserved_register() {
    let mut program = program(8);
    program.compute("load", VECTOR, 2, &[]);
    for first in [1, 8] {
        assert!(
            verdict(&program, |allocation| allocation.blocks[0].1[0].results[0].first = first).contains("misplaced")
        );
    }
}

#[test]
fn a_forgotten_edge() {
    let mut program = program(8);
    let (entry, value) = (program.current_block(), program.compute("load", VECTOR, 1, &[]));
    program.block_after(&[], &[entry]);
    program.consume("store", &[value]);
    assert!(allocate(&program).unwrap_err().message.contains("no path of its flow"));
}
