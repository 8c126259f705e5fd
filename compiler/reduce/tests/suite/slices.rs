//! What feeds the line that is marked `$0`.

use expect_test::{Expect, expect};
use nir_reduce::{Error, slice};

use crate::{code, shader, valid};

fn check(main: &str, expected: Expect) {
    let line = shader("").lines().count() - 2 + main.lines().position(|line| line.contains("$0")).unwrap();
    let sliced = slice(&shader(&main.replace("$0", "")), line as u32).unwrap();
    valid(&sliced.text);
    assert!(sliced.lines.contains(&(line as u32)));
    expected.assert_eq(&code(&sliced.text));
}

#[test]
fn only_the_branches_around_it_and_the_jumps_before_it_stay() {
    check(
        "32 %0 = @load_local_invocation_index
        1 %1 = ieq %0, %0
        1 %2 = ine %0, %0
        1 %3 = ult %0, %0
        1 %4 = ilt %0, %0
        if %1 {
            return
        }
        if %2 {
            32 %5 = iabs %0
        }
        loop {
            if %3 {
                32 %6 = ineg %0$0
            }
            32 %7 = inot %0
            if %4 {
                break
            }
        }
        if %2 {
            return
        }",
        expect![[r#"
            impl main {
            32 %0 = @load_local_invocation_index
            1 %1 = ieq %0, %0
            1 %3 = ult %0, %0
            1 %4 = ilt %0, %0
            if %1 {
            return
            }
            loop {
            if %3 {
            32 %6 = ineg %0
            }
            if %4 {
            break
            }
            }
            }
        "#]],
    );
}

#[test]
fn a_phi_needs_the_branch_that_chooses() {
    check(
        "block b0:
        32 %0 = @load_local_invocation_index
        32 %1 = ineg %0
        1 %2 = ieq %0, %1
        if %2 {
            block b1:
            32 %3 = iabs %0
        } else {
            block b2:
        }
        block b3:
        32 %4 = phi b1: %0, b2: %1$0",
        expect![[r#"
            impl main {
            32 %0 = @load_local_invocation_index
            32 %1 = ineg %0
            1 %2 = ieq %0, %1
            if %2 {
            } else {
            }
            32 %4 = phi b1: %0, b2: %1
            }
        "#]],
    );
}

#[test]
fn a_load_needs_the_stores_that_it_may_read() {
    check(
        "decl_var INTERP_MODE_NONE none uint[2] pair
        decl_var INTERP_MODE_NONE none uint other
        32 %0 = load_const (0x00000000)
        32 %1 = load_const (0x00000001)
        32 %2 = @load_local_invocation_index
        32 %3 = deref_var &pair (function_temp uint[2])
        32 %4 = deref_array &(*%3)[0] (function_temp uint)
        32 %5 = deref_array &(*%3)[1] (function_temp uint)
        32 %6 = deref_array &(*%3)[%2] (function_temp uint)
        32 %7 = deref_var &other (function_temp uint)
        @store_deref (%4, %0) (wrmask=x, access=none)
        @store_deref (%4, %1) (wrmask=x, access=none)
        @store_deref (%5, %0) (wrmask=x, access=none)
        @store_deref (%6, %2) (wrmask=x, access=none)
        @store_deref (%7, %0) (wrmask=x, access=none)
        32 %8 = @load_deref (%4) (access=none)$0
        @store_deref (%4, %2) (wrmask=x, access=none)",
        expect![[r#"
            impl main {
            decl_var INTERP_MODE_NONE none uint[2] pair
            32 %0 = load_const (0x00000000)
            32 %1 = load_const (0x00000001)
            32 %2 = @load_local_invocation_index
            32 %3 = deref_var &pair (function_temp uint[2])
            32 %4 = deref_array &(*%3)[0] (function_temp uint)
            32 %6 = deref_array &(*%3)[%2] (function_temp uint)
            @store_deref (%4, %1) (wrmask=x, access=none)
            @store_deref (%6, %2) (wrmask=x, access=none)
            32 %8 = @load_deref (%4) (access=none)
            }
        "#]],
    );
}

#[test]
fn shared_memory_needs_its_barrier_and_the_stores_of_earlier_iterations() {
    check(
        "32 %0 = load_const (0x00000000)
        32 %1 = load_const (0x00000004)
        32 %2 = @load_local_invocation_index
        loop {
            32 %3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)$0
            @store_shared (%2, %1) (base=0, wrmask=x, align_mul=4, align_offset=0)
            @store_shared (%1, %2) (base=0, wrmask=x, align_mul=4, align_offset=0)
            @store_ssbo (%2, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)
            @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)
            1 %4 = ieq %3, %1
            if %4 {
                break
            }
        }",
        expect![[r#"
            impl main {
            32 %0 = load_const (0x00000000)
            32 %1 = load_const (0x00000004)
            32 %2 = @load_local_invocation_index
            loop {
            32 %3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)
            @store_shared (%1, %2) (base=0, wrmask=x, align_mul=4, align_offset=0)
            @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)
            1 %4 = ieq %3, %1
            if %4 {
            break
            }
            }
            }
        "#]],
    );
}

#[test]
fn a_line_in_a_function_needs_its_calls() {
    check(
        "32 %0 = @load_local_invocation_index
        32 %1 = ineg %0
        32 %2 = iabs %0
        call helper %1
        call other
        }
        impl other {
        32 %0 = load_const (0x00000000)
        }
        impl helper {
        32 %0 = @load_param (param_idx=0)
        32 %1 = inot %0$0
        32 %2 = iadd %1, %1",
        expect![[r#"
            impl main {
            32 %0 = @load_local_invocation_index
            32 %1 = ineg %0
            call helper %1
            }
            impl helper {
            32 %0 = @load_param (param_idx=0)
            32 %1 = inot %0
            }
        "#]],
    );
}

pub(crate) const GOTOS: &str = "block b0:
    32 %0 = @load_local_invocation_index
    1 %1 = ieq %0, %0
    1 %2 = ult %0, %0
    goto b1 if %1 else b2
    block b1:
    32 %3 = iabs %0
    goto b2
    block b2:
    goto b3 if %2 else b4
    block b3:
    32 %4 = imul %0, %0
    goto b4
    block b4:
    32 %5 = ineg %0
    goto b5
    block b5:";

#[test]
fn only_a_goto_that_decides_whether_it_runs_stays() {
    check(
        &GOTOS.replace("imul", "$0imul"),
        expect![[r#"
        impl main {
        32 %0 = @load_local_invocation_index
        1 %2 = ult %0, %0
        goto b3 if %2 else b4
        32 %4 = imul %0, %0
        goto b4
        goto b5
        }
    "#]],
    );
    check(
        &GOTOS.replace("ineg", "$0ineg"),
        expect![[r#"
        impl main {
        32 %0 = @load_local_invocation_index
        32 %5 = ineg %0
        goto b5
        }
    "#]],
    );
}

#[test]
fn a_fragment_keeps_its_gaps_and_the_braces_that_it_leaves_open() {
    let source = valid("32 %7 = iadd %5, %6\n32 %8 = imul %5, %5\n...\nif %9 {\n32 %20 = ineg %7\n32 %21 = iabs %20\n");
    expect![[r#"
        32 %7 = iadd %5, %6
        ...
        if %9 {
        32 %20 = ineg %7
    "#]]
    .assert_eq(&slice(&source, 4).unwrap().text);
}

#[test]
fn a_line_without_an_instruction_is_refused() {
    let source = shader(GOTOS);
    for line in [0, 4, 1_000] {
        assert_eq!(slice(&source, line).unwrap_err(), Error::NoInstruction);
    }
}
