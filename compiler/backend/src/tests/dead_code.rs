//! What dead-code elimination removes, and what it must keep.

use expect_test::expect;

use super::{VECTOR, program};
use crate::{Flow, is_dead, remove_dead_code};

#[test]
fn an_atomic_outlives_the_last_use_of_its_result() {
    let mut program = program(8);
    let address = program.compute("address", VECTOR, 1, &[]);
    let old = program.compute("atomic", VECTOR, 1, &[address]);
    let colour = program.compute("convert", VECTOR, 1, &[old]);
    program.consume("export", &[colour]);
    // The export turns out null.
    program.blocks[program.layout[0]].instructions[3].operands.clear();
    remove_dead_code(&mut program);
    assert!(!program.instructions().any(|instruction| is_dead(instruction, &program.use_counts())));
    expect![[r#"
        b0:
            %0:v1 = address
            %1:v1 = atomic %0
            export
    "#]]
    .assert_eq(&program.to_string());
}

#[test]
fn values_that_only_feed_each_other_go() {
    let mut program = program(8);
    let entry = program.current_block();
    let start = program.compute("load", VECTOR, 1, &[]);
    let body = program.block_after(&[entry], &[]);
    let counter = program.value(VECTOR, 1);
    let next = program.compute("add", VECTOR, 1, &[counter]);
    program.add_phi(body, counter, [(entry, start.into()), (body, next.into())]);
    program.add_edge(Flow::Thread, body, body);
    remove_dead_code(&mut program);
    assert_eq!(program.instructions().count(), 0);
}
