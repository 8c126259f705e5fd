//! The nesting counter: which loops push, and how deep a break or a continue goes.

use expect_test::{Expect, expect};

use super::{Writer, check, kernel, random_dispatch};

/// Writes the shader that `outline` sketches, checks its result, and gives the instructions that steer it.
///
/// `if` tests a divergent condition and `uniform` a uniform one. `work` counts, and a `loop` ends at a count of 9.
fn steering(outline: &str) -> String {
    let mut nir = Writer::new();
    let mut closers = Vec::new();
    let load = |nir: &mut Writer, buffer, offset| {
        nir.value(32, &format!("@load_ssbo ({buffer}, {offset}) (access=none, align_mul=4, align_offset=0)"))
    };
    nir.skip_optimizer();
    for (position, word) in (0..).zip(outline.split_whitespace()) {
        match word {
            "if" | "uniform" => {
                let bit = nir.constant(32, 1 << (position % 3));
                let bits = if word == "if" { "%2".to_owned() } else { load(&mut nir, "%0", "%0") };
                let masked = nir.value(32, &format!("iand {bits}, {bit}"));
                let condition = nir.value(1, &format!("ine {masked}, %0"));
                nir.control(&format!("if {condition} {{"));
                closers.push(&["} else {", "}"][..]);
            }
            "loop" => {
                nir.control("loop {");
                closers.push(&["}"]);
                let (count, limit) =
                    (nir.value(32, "@ssbo_atomic (%1, %3, %1) (access=none, atomic_op=iadd)"), nir.constant(32, 9));
                let is_done = nir.value(1, &format!("uge {count}, {limit}"));
                nir.control(&format!("if {is_done} {{"));
                ["break\n} else {", "}"].iter().for_each(|line| nir.control(line));
            }
            "else" => {
                nir.control("} else {");
                *closers.last_mut().unwrap() = &["}"];
            }
            "end" => closers.pop().unwrap().iter().for_each(|line| nir.control(line)),
            "work" => drop(nir.value(32, "@ssbo_atomic (%1, %3, %1) (access=none, atomic_op=iadd)")),
            jump => nir.line(jump),
        }
    }
    let listing = check(&kernel(&nir.text), random_dispatch(0)).listing.lines.into_iter().map(|line| line.text);
    let steers = |text: &String| text.contains("r0l") || text.contains("main_");
    listing.take_while(|text| text != "stop").filter(steers).map(|text| text + "\n").collect()
}

fn check_outline(outline: &str, expected: Expect) {
    expected.assert_eq(&steering(outline));
}

#[test]
fn a_top_level_loop_does_not_push() {
    check_outline(
        "loop work end",
        expect![[r#"
        mov_imm r0l, 0
        main_0:
        while_icmp r0l, ult, r3, 9, 1
        jmp_exec_any main_0
        pop_exec r0l, 1
    "#]],
    );
}

#[test]
fn a_loop_in_a_divergent_if_pushes() {
    check_outline(
        "if loop work end end",
        expect![[r#"
        mov_imm r0l, 0
        if_icmp r0l, nueq, r1, 0, 1
        jmp_exec_none main_0
        push_exec r0l, 1
        main_1:
        while_icmp r0l, ult, r3, 9, 1
        jmp_exec_any main_1
        pop_exec r0l, 1
        main_0:
        pop_exec r0l, 1
    "#]],
    );
}

#[test]
fn a_loop_in_a_divergent_loop_pushes() {
    check_outline(
        "loop loop work end end",
        expect![[r#"
        mov_imm r0l, 0
        main_0:
        while_icmp r0l, ult, r3, 9, 1
        push_exec r0l, 1
        main_1:
        while_icmp r0l, ult, r3, 9, 1
        jmp_exec_any main_1
        pop_exec r0l, 1
        jmp_exec_any main_0
        pop_exec r0l, 1
    "#]],
    );
}

#[test]
fn a_loop_in_a_uniform_if_does_not_push_but_is_jumped_over() {
    check_outline(
        "uniform loop work end else loop work end end",
        expect![[r#"
            mov_imm r0l, 0
            if_icmp r0l, nueq, r1, 0, 1
            jmp_exec_none main_0
            main_1:
            while_icmp r0l, ult, r3, 9, 1
            jmp_exec_any main_1
            pop_exec r0l, 1
            main_0:
            else_fcmp r0l, eq, 0.0, 0.0, 1
            jmp_exec_none main_2
            main_3:
            while_icmp r0l, ult, r3, 9, 1
            jmp_exec_any main_3
            pop_exec r0l, 1
            main_2:
            pop_exec r0l, 1
        "#]],
    );
}

#[test]
fn a_break_goes_as_deep_as_its_ifs() {
    check_outline(
        "loop if work if work break end if break end end end",
        expect![[r#"
        mov_imm r0l, 0
        main_0:
        while_icmp r0l, ult, r4, 9, 1
        if_icmp r0l, nueq, r4, 0, 1
        if_icmp r0l, nueq, r5, 0, 1
        mov_imm r0l, 3
        pop_exec r0l, 1
        icmpsel ueq, r0l, r4, 0, 0, 2
        pop_exec r0l, 1
        jmp_exec_any main_0
        pop_exec r0l, 1
    "#]],
    );
}

#[test]
fn a_continue_takes_a_second_level() {
    check_outline(
        "if loop if continue end if if work continue else break end end work end end",
        expect![[r#"
        mov_imm r0l, 0
        if_icmp r0l, nueq, r3, 0, 1
        jmp_exec_none main_0
        push_exec r0l, 2
        main_1:
        while_icmp r0l, ult, r5, 9, 2
        while_icmp r0l, ueq, r5, 0, 1
        if_icmp r0l, nueq, r5, 0, 1
        icmpsel ueq, r0l, r3, 0, 3, 0
        pop_exec r0l, 0
        mov_imm r0l, 2
        pop_exec r0l, 1
        while_icmp r0l, ueq, 0, 0, 2
        jmp_exec_any main_1
        pop_exec r0l, 2
        main_0:
        pop_exec r0l, 1
    "#]],
    );
}

#[test]
fn a_thread_that_halts_stays_off() {
    check_outline(
        "if halt end loop work end work",
        expect![[r#"
            mov_imm r0l, 0
            if_icmp r0l, nueq, r1, 0, 1
            mov_imm r0l, 16384
            pop_exec r0l, 1
            main_0:
            while_icmp r0l, ult, r3, 9, 1
            jmp_exec_any main_0
            pop_exec r0l, 1
        "#]],
    );
}

#[test]
fn deep_nesting_outgrows_an_immediate() {
    let outline = format!("loop {} work if break end {} end", "if ".repeat(1000), "end ".repeat(1000));
    let deepest = steering(&outline);
    assert!(deepest.contains("mov_imm r0l, 1002"));
}
