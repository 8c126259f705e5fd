//! Each kind of edit, on a shader that needs it.

use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use expect_test::{Expect, expect};
use nir_ir::{Op, Source};
use nir_reduce::{Error, Options, reduce};

use crate::{code, shader, valid};

fn has_all(source: &Source, needles: &[&str]) -> bool {
    let code = code(source.text());
    needles.iter().all(|needle| code.contains(needle))
}

fn check_with(source: &Source, test: impl Fn(&Source) -> bool + Sync, expected: Expect) {
    let reduced = reduce(source, &|candidate| test(candidate.source), Options::default()).unwrap();
    assert!(test(&valid(&reduced.text)));
    expected.assert_eq(&code(&reduced.text));
}

fn check(source: &Source, needles: &[&str], expected: Expect) {
    check_with(source, |source| has_all(source, needles), expected);
}

/// Whether some instruction with that opcode has only sources that pass `is_fit`.
fn has_fed(source: &Source, opcode: &str, is_fit: fn(&Op) -> bool) -> bool {
    source.shader().bodies().any(|(_, body)| {
        body.instrs().any(|it| body.op(it).name() == opcode && body.sources(it).all(|source| is_fit(body.op(source))))
    })
}

const LOOP: &str = "block b0:
    32 %0 = load_const (0x00000001)
    32 %1 = @load_local_invocation_index
    loop {
        block b1:
        32 %2 = phi b0: %1, b4: %5
        1 %3 = ult %0, %2
        if %3 {
            block b2:
            break
        } else {
            block b3:
            32 %4 = imul %2, %1
        }
        block b4:
        32 %5 = iadd %4, %0
    }
    block b5:
    @store_ssbo (%2, %0, %1) (wrmask=x, access=none, align_mul=4, align_offset=0)";

#[test]
fn an_instruction_leaves_its_branch_and_its_loop() {
    check(
        &shader(LOOP),
        &["imul"],
        expect![[r#"
        impl main {
        32 %0 = load_const (0x00000000)
        32 %4 = imul %0, %0
        }
    "#]],
    );
}

#[test]
fn no_candidate_has_a_loop_without_a_way_out() {
    let test = |source: &Source| {
        assert_eq!(has_all(source, &["loop {"]), has_all(source, &["break"]), "{}", source.text());
        has_all(source, &["loop {"])
    };
    check_with(
        &shader(LOOP),
        test,
        expect![[r#"
        impl main {
        loop {
        break
        }
        }
    "#]],
    );
}

#[test]
fn functions_and_variables_go() {
    let source = valid(
        "shader: MESA_SHADER_COMPUTE
        decl_var shared INTERP_MODE_NONE none uint kept
        decl_var shared INTERP_MODE_NONE none uint dropped
        decl_function main () (entrypoint)

        impl main {
            call used
            call other
        }

        decl_function other ()

        impl other {
            32 %0 = deref_var &dropped (shared uint)
            32 %1 = @load_deref (%0) (access=none)
        }

        decl_function used ()

        impl used {
            decl_var INTERP_MODE_NONE none uint local
            32 %0 = deref_var &kept (shared uint)
            32 %1 = @load_deref (%0) (access=none)
        }",
    );
    check(
        &source,
        &["&kept"],
        expect![[r#"
        decl_var shared INTERP_MODE_NONE none uint kept
        decl_function main () (entrypoint)
        impl main {
        }
        decl_function used ()
        impl used {
        32 %0 = deref_var &kept (shared uint)
        }
    "#]],
    );
}

#[test]
fn a_value_that_must_not_be_constant_becomes_an_input() {
    let source = shader(
        "32 %0 = @load_local_invocation_index
        16 %1 = u2f16 %0
        16 %2 = fsin %1
        16 %3 = fsqrt %2
        64 %4 = f2f64 %3
        64 %5 = frcp %4",
    );
    let is_variable = |op: &Op| !matches!(op, Op::Const(_));
    check_with(
        &source,
        |it| has_fed(it, "fsqrt", is_variable) && has_fed(it, "frcp", is_variable),
        expect![[r#"
        impl main {
        32 %6 = load_const (0x00000000 = 0.000000)
        16 %7 = @load_push_constant (%6 (0x0)) (base=0, range=2)
        16 %3 = fsqrt %7
        64 %9 = @load_push_constant (%6 (0x0)) (base=16, range=8)
        64 %5 = frcp %9
        }
    "#]],
    );
}

#[test]
fn a_value_that_must_not_be_zero_becomes_one() {
    let source = shader("32 %0 = @load_local_invocation_index\n32 %1 = u2f32 %0\n32 %2 = frcp %1");
    let is_not_zero = |op: &Op| *op != Op::Const([0].into_iter().collect());
    check_with(
        &source,
        |source| has_fed(source, "frcp", is_not_zero),
        expect![[r#"
        impl main {
        32 %0 = load_const (0x3f800000 = 1.000000)
        32 %2 = frcp %0 (1.000000)
        }
    "#]],
    );
}

#[test]
fn vectors_are_narrowed_through_phis_loads_and_stores() {
    let source = shader(
        "block b0:
        32 %0 = load_const (0x00000000)
        32x4 %1 = @load_ssbo (%0, %0) (access=none, align_mul=16, align_offset=0)
        1 %2 = ieq %1.x, %1.w
        if %2 {
            block b1:
            32x4 %3 = fmul %1, %1.wzyx
        } else {
            block b2:
        }
        block b3:
        32x4 %4 = phi b1: %3, b2: %1
        @store_ssbo (%4, %0, %0) (wrmask=xyzw, access=none, align_mul=16, align_offset=0)",
    );
    check(
        &source,
        &["fmul %1", "load_ssbo", "phi b1: %3", "store_ssbo (%4"],
        expect![[r#"
        impl main {
        32 %0 = load_const (0x00000000)
        32 %1 = @load_ssbo (%0 (0x0), %0 (0x0)) (access=none, align_mul=16, align_offset=0)
        1 %2 = load_const (false)
        if %2 (false) {
        32 %3 = fmul %1, %1
        } else {
        }
        32 %4 = phi b1: %3, b2: %1
        @store_ssbo (%4, %0 (0x0), %0 (0x0)) (wrmask=x, access=none, align_mul=16, align_offset=0)
        }
    "#]],
    );
}

#[test]
fn registers_go_with_their_accesses() {
    let source = shader(
        "32 %0 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
        32 %1 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
        32 %2 = @load_local_invocation_index
        @store_reg (%2, %0) (base=0, wrmask=x, legacy_fsat=0)
        32 %3 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
        @store_reg (%3, %1) (base=0, wrmask=x, legacy_fsat=0)",
    );
    check(
        &source,
        &["load_reg"],
        expect![[r#"
        impl main {
        32 %0 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
        32 %3 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
        }
    "#]],
    );
}

#[test]
fn the_blocks_of_a_function_with_goto_go() {
    let source = shader(crate::slices::GOTOS);
    let reduced = reduce(&source, &|it| has_all(it.source, &["imul"]), Options::default()).unwrap();
    assert_eq!(reduced.text.matches("block ").count(), 2);
    expect![[r#"
        impl main {
        32 %0 = load_const (0x00000000)
        32 %4 = imul %0 (0x0), %0 (0x0)
        goto b5
        }
    "#]]
    .assert_eq(&code(&reduced.text));
}

#[test]
fn a_fragment_stays_one() {
    let source = valid("32 %7 = iadd %5, %6\n32 %8 = imul %7, %5\n...\n32 %20 = ineg %8\n32 %21 = iabs %20\n");
    check(
        &source,
        &["ineg"],
        expect![[r#"
        ...
        32 %20 = ineg %5
    "#]],
    );
}

#[test]
fn the_old_syntax_is_reduced_in_todays() {
    let source = shader(
        "block block_0:
        vec1 32 ssa_0 = intrinsic load_local_invocation_index () ()
        vec1 32 ssa_1 = iadd ssa_0, ssa_0
        vec1 32 ssa_2 = imul ssa_1, ssa_0
        block block_1:",
    );
    check(
        &source,
        &["imul"],
        expect![[r#"
        impl main {
        32 %0 = load_const (0x00000000)
        32 %2 = imul %0 (0x0), %0 (0x0)
        }
    "#]],
    );
    let needs_old = reduce(&source, &|it| has_all(it.source, &["ssa_2"]), Options::default());
    assert_eq!(needs_old.unwrap_err(), Error::TestNeedsOldSyntax);
}

#[test]
fn the_original_must_be_valid_and_pass() {
    assert_eq!(reduce(&shader(LOOP), &|_| false, Options::default()).unwrap_err(), Error::TestFails);
    let broken = Source::parse(&shader(LOOP).text().replace("imul %2, %1", "imul %2, %3")).unwrap();
    assert_eq!(reduce(&broken, &|_| true, Options::default()).unwrap_err(), Error::Invalid);
}

#[test]
fn a_cancelled_search_gives_its_best_so_far() {
    let (source, passed) = (valid(&nir_generator::shader(1)), Mutex::new(Vec::new()));
    let is_cancelled = || passed.lock().unwrap().len() == 3;
    let mut options = Options::default();
    options.is_cancelled = &is_cancelled;
    let test = |candidate: &nir_reduce::Candidate<'_>| {
        let passes = has_all(candidate.source, &["store_ssbo"]);
        passed.lock().unwrap().extend(passes.then(|| candidate.source.text().to_owned()));
        passes
    };
    let reduced = reduce(&source, &test, options).unwrap();
    assert_eq!(Some(&reduced.text), passed.lock().unwrap().get(2));
}

#[test]
fn a_long_chain_takes_few_tests() {
    let mut main = String::from("32 %0 = @load_local_invocation_index\n");
    for value in 1..2_000 {
        let opcode = if value % 700 == 300 { "imul" } else { "iadd" };
        _ = writeln!(main, "32 %{value} = {opcode} %{}, %0", value - 1);
    }
    let tests = AtomicUsize::new(0);
    let test = |candidate: &nir_reduce::Candidate<'_>| {
        tests.fetch_add(1, Relaxed);
        candidate.source.text().matches("imul").count() == 3
    };
    let progress = reduce(&shader(&main), &test, Options::default()).unwrap().progress;
    assert_eq!((progress.instructions, progress.tests), (4, tests.load(Relaxed)));
    assert!(progress.tests <= 500, "{progress:?}");
}
