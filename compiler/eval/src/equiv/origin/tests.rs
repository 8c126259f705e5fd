use expect_test::{Expect, expect};
use nir_ir::Source;

use crate::equiv::{Options, Verdict, examine};

/// `%90` is a word of input, `%91` four floats, and `%92` where the thread stores. The `%9` of each body is stored.
fn shader(body: &str) -> Source {
    let text = format!(
        "shader: MESA_SHADER_COMPUTE
workgroup_size: 16, 1, 1
decl_var shared INTERP_MODE_NONE none uint[16] passed
decl_var shader_temp INTERP_MODE_NONE none uint kept
decl_function main () (entrypoint)
impl main {{
block b0:
32 %80 = load_const (0x00000000)
32 %81 = load_const (0x00000001)
32 %84 = load_const (0x00000004)
32 %85 = @load_local_invocation_index
32x3 %86 = @load_global_invocation_id
32 %92 = ishl %86.x, %84
32 %90 = @load_ssbo (%80, %92) (access=readonly, align_mul=4, align_offset=0)
32 %87 = iadd %81, %81
32x4 %91 = @load_ssbo (%87, %92) (access=readonly, align_mul=4, align_offset=0)
{body}
@store_ssbo (%9, %81, %92) (wrmask=x, access=none, align_mul=4, align_offset=0)
block b99:
}}
"
    );
    let source = Source::parse(&text).unwrap();
    assert_eq!(source.diagnostics().iter().find(|found| found.is_error()), None);
    source
}

/// `after` is right until `fault` replaces a part of it.
#[track_caller]
fn check(before: &str, after: &str, fault: [&str; 2], expected: Expect) {
    let (before, right, wrong) = (shader(before), shader(after), shader(&after.replace(fault[0], fault[1])));
    let options = Options { finds_origin: true, ..Options::default() };
    let [innocent, report] = [&right, &wrong].map(|after| examine(before.shader(), after.shader(), options));
    assert!(matches!(innocent.verdict, Verdict::NoDifference { .. }) && innocent.origin.is_none(), "{innocent:?}");
    assert!(matches!(report.verdict, Verdict::Different(_)), "{report:?}");
    // The values depend on how inputs are drawn.
    let named = report.origin.map(|origin| {
        let is_value = |word: &str| word.parse::<f64>().is_ok() || word.parse::<bool>().is_ok();
        let words =
            origin.description.split(' ').map(|word| if is_value(word.trim_end_matches(',')) { "_" } else { word });
        let line = wrong.line(origin.wrong.line.unwrap()).unwrap().content;
        format!("{line}: {}", words.collect::<Vec<_>>().join(" "))
    });
    expected.assert_eq(named.as_deref().unwrap_or("none"));
}

#[track_caller]
fn check_edit(body: &str, fault: [&str; 2], expected: Expect) {
    check(body, body, fault, expected);
}

#[test]
fn a_changed_line_is_named_and_not_its_consequences() {
    let body = "32 %0 = load_const (0x3fc00000)
        32 %1 = fsub %91.x, %91.y
        32 %2 = fsat %1
        32 %3 = fmul %2, %0
        32x2 %4 = vec2 %3, %91.z
        32 %9 = fdot2 %4, %91.zw";
    check_edit(body, ["fsat", "fabs"], expect!["32 %2 = fabs %1: gives _ where `fsat` gave _"]);
    check_edit(
        body,
        ["%91.x, %91.y", "%91.y, %91.x"],
        expect!["32 %1 = fsub %91.y, %91.x: gives _ where `fsub` gave _"],
    );
    check_edit(body, ["%91.x,", "%91.w,"], expect!["32 %1 = fsub %91.w, %91.y: gives _ where `fsub` gave _"]);
    check_edit(
        body,
        ["%3, %91.z", "%3, %91.y"],
        expect!["32x2 %4 = vec2 %3, %91.y: gives _ in .y, where `vec2` gave _"],
    );
    check_edit(
        body,
        ["0x3fc00000", "0x3fd00000"],
        expect!["32 %0 = load_const (0x3fd00000): gives _ where `load_const` gave _"],
    );
}

#[test]
fn a_step_without_a_counterpart_is_named_if_only_it_can_be_repaired() {
    let lowered = "32 %1 = fmul %91.x, %91.z\n32 %2 = fmul %91.y, %91.w\n32 %3 = fadd %1, %2\n32 %9 = fsin %3";
    check(
        "32 %3 = fdot2 %91.xy, %91.zw\n32 %9 = fsin %3",
        lowered,
        ["fmul %91.y", "fadd %91.y"],
        expect!["32 %2 = fadd %91.y, %91.w: gives _ where `fmul` would give _ and so match `fdot2`"],
    );
}

#[test]
fn steps_that_are_only_new_are_not_blamed() {
    let before = "32 %1 = fadd %91.x, %91.y\n32 %2 = fadd %1, %91.z\n32 %3 = fmul %91.w, %91.w\n32 %9 = fsub %2, %3";
    let after = "32 %1 = fadd %91.z, %91.x
        32 %3 = fmul %91.w, %91.w
        32 %4 = fneg %3
        32 %5 = fadd %1, %4
        32 %9 = fadd %5, %91.y";
    check(
        before,
        after,
        ["fmul", "fadd"],
        expect!["32 %3 = fadd %91.w, %91.w: gives _ where `fmul` would give _ and so match `fsub`"],
    );
}

#[test]
fn a_mistake_in_two_places_is_named_at_the_first() {
    let body = "32 %1 = fmin %91.x, %91.y\n32 %2 = fmin %91.z, %91.w\n32 %9 = fadd %1, %2";
    check_edit(body, ["fmin", "fmul"], expect!["32 %1 = fmul %91.x, %91.y: gives _ where `fmin` gave _"]);
    let chain = "32 %1 = iadd %92, %84\n32 %2 = imul %1, %85\n32 %3 = iadd %2, %92\n32 %9 = imul %3, %3";
    check_edit(chain, ["iadd", "isub"], expect!["32 %1 = isub %92, %84: gives _ where `iadd` gave _"]);
}

const BRANCH: &str = "1 %1 = flt %91.x, %91.y
    if %1 {
    block b1:
    32 %2 = fadd %91.z, %91.w
    } else {
    block b2:
    32 %3 = fmul %91.z, %91.w
    }
    block b3:
    32 %9 = phi b1: %2, b2: %3";

#[test]
fn a_wrong_condition_is_named_before_what_it_runs() {
    check_edit(BRANCH, ["flt", "fge"], expect!["1 %1 = fge %91.x, %91.y: gives _ where `flt` gave _"]);
    let select =
        "1 %1 = flt %91.x, %91.y\n32 %2 = fadd %91.z, %91.w\n32 %3 = fmul %91.z, %91.w\n32 %9 = bcsel %1, %2, %3";
    check(BRANCH, select, ["flt", "fge"], expect!["1 %1 = fge %91.x, %91.y: gives _ where `flt` gave _"]);
    check(BRANCH, select, ["%2, %3", "%3, %2"], expect!["32 %9 = bcsel %1, %3, %2: gives _ where `phi` gave _"]);
}

#[test]
fn a_condition_that_is_inverted_with_its_arms_is_right() {
    let before = BRANCH.replace("flt %91.x, %91.y", "ult %85, %84");
    let after = before.replace("ult", "uge").replace("fadd", "was").replace("fmul", "fadd").replace("was", "fmul");
    check(&before, &after, ["fadd", "fsub"], expect!["32 %3 = fsub %91.z, %91.w: gives _ where `fadd` gave _"]);
    let inverted = before.replace("if %1", "1 %4 = inot %1\nif %4");
    check(&inverted, &inverted, ["if %4", "if %1"], expect!["if %1 {: takes the wrong branch"]);
}

#[test]
fn a_loop_is_followed_into_its_unrolled_form() {
    let looping = "32 %0 = mov %91.x
        loop {
        block b1:
        32 %1 = phi b0: %80, b4: %5
        32 %9 = phi b0: %0, b4: %4
        1 %3 = uge %1, %87
        if %3 {
        block b2:
        break
        } else {
        block b3:
        }
        block b4:
        32 %4 = fmul %9, %91.y
        32 %5 = iadd %1, %81
        }
        block b5:";
    check_edit(looping, ["iadd", "isub"], expect!["32 %5 = isub %1, %81: gives _ where `iadd` gave _"]);
    check(
        looping,
        "32 %1 = fmul %91.x, %91.y\n32 %9 = fmul %1, %91.y",
        ["fmul %1", "fadd %1"],
        expect!["32 %9 = fadd %1, %91.y: gives _ where `fmul` gave _"],
    );
}

#[test]
fn a_value_is_followed_through_variables_and_between_threads() {
    let body = "32 %0 = imul %90, %92
        32 %1 = deref_var &passed (shared uint[16])
        32 %2 = deref_array &(*%1)[%85] (shared uint)
        1 %10 = ult %85, %84
        32 %11 = bcsel %10, %90, %0
        @store_deref (%2, %11) (wrmask=x, access=none)
        @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)
        32 %3 = ior %85, %84
        32 %4 = deref_array &(*%1)[%3] (shared uint)
        32 %5 = @load_deref (%4) (access=none)
        32 %6 = deref_var &kept (shader_temp uint)
        @store_deref (%6, %90) (wrmask=x, access=none)
        @store_deref (%6, %5) (wrmask=x, access=none)
        32 %7 = @load_deref (%6) (access=none)
        32 %9 = iadd %7, %85";
    check_edit(body, ["imul", "iadd"], expect!["32 %0 = iadd %90, %92: gives _ where `imul` gave _"]);
    check_edit(body, ["ior", "ixor"], expect!["32 %3 = ixor %85, %84: gives _ where `ior` gave _"]);
    check_edit(
        body,
        ["@store_deref (%6, %5) (wrmask=x, access=none)", ""],
        expect!["32 %7 = @load_deref (%6) (access=none): gives _ where `@load_deref` gave _"],
    );
}

#[test]
fn a_wrong_address_is_named() {
    let body = "32 %1 = iadd %92, %84
        @store_ssbo (%90, %81, %1) (wrmask=x, access=none, align_mul=4, align_offset=0)
        32 %9 = ineg %90";
    check_edit(body, ["iadd %92, %84", "ior %92, %87"], expect!["32 %1 = ior %92, %87: gives _ where `iadd` gave _"]);
}

#[test]
fn nothing_is_named_if_every_value_is_right() {
    let store = "@store_ssbo (%90, %84, %92) (wrmask=x, access=none, align_mul=4, align_offset=0)";
    check_edit(&format!("{store}\n32 %9 = ineg %90"), [store, ""], expect!["none"]);
}
