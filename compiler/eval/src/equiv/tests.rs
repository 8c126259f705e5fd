use expect_test::expect;
use nir_ir::Source;

use super::{Verdict, compare};

/// A fragment shader that writes `%9`. `%1` and `%2` are float inputs, and `%0` is zero.
fn shader(code: &str) -> Source {
    let input = |number| format!("32 %{number} = @load_input (%0) (component={number}, io location=VARYING_SLOT_VAR0)");
    let output = "@store_output (%9, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DATA0)";
    let head = "shader: MESA_SHADER_FRAGMENT\nimpl main {\n32 %0 = load_const (0x00000000)";
    Source::parse(&format!("{head}\n{}\n{}\n{code}\n{output}\n}}\n", input(1), input(2))).unwrap()
}

fn verdict(first: &str, second: &str) -> Verdict {
    compare(shader(first).shader(), shader(second).shader(), &|| false)
}

fn agree(first: &str, second: &str) -> bool {
    match verdict(first, second) {
        Verdict::Undecided(doubt) => panic!("{doubt:?}"),
        verdict => matches!(verdict, Verdict::NoDifference { .. }),
    }
}

#[test]
fn rounding_may_change_unless_it_is_exact() {
    let (divide, multiply) = ("32 %9 = fdiv %1, %2", "32 %3 = frcp %2\n32 %9 = fmul %1, %3");
    assert!(agree(divide, multiply));
    let (left, right) = ("32 %3 = fmul %1, %1\n32 %9 = fmul %3, %2", "32 %3 = fmul %1, %2\n32 %9 = fmul %3, %1");
    assert!(agree(left, right) && !agree(&left.replace("fmul", "fmul!"), &right.replace("fmul", "fmul!")));
    assert!(agree(
        "32 %3 = fadd %1, %2\n32 %4 = fsub %3, %2\n1 %5 = feq %4, %1\n32 %9 = b2f32 %5",
        "32 %9 = load_const (0x3f800000)"
    ));
    assert!(!agree(divide, "32 %3 = fdiv %1, %2\n32 %4 = load_const (0x3f802000)\n32 %9 = fmul %3, %4"));
}

#[test]
fn the_header_can_preserve_the_sign_of_zero() {
    let agree_under = |mode: u32| {
        let header = format!("FRAGMENT\nfloat_controls_execution_mode: {mode:#010x}");
        let [first, second] = ["32 %3 = fneg %1\n32 %9 = fmul %3, %0", "32 %9 = mov %0"]
            .map(|code| Source::parse(&shader(code).text().replace("FRAGMENT", &header)).unwrap());
        matches!(compare(first.shader(), second.shader(), &|| false), Verdict::NoDifference { .. })
    };
    assert!(agree_under(0) && !agree_under(0x80));
}

#[test]
fn only_the_first_shader_may_leave_a_value_undefined() {
    let open = "32 %3 = undefined\n1 %4 = flt %1, %2\n32 %9 = bcsel %4, %1, %3";
    assert!(agree(open, "32 %9 = mov %1"));
    assert!(!agree("32 %9 = mov %1", open));
    assert!(!agree("32 %9 = mov %0", "32 %9 = undefined"));
}

#[test]
fn textures_and_discards_count() {
    let sample = "32x4 %3 = (float32)tex %1 (coord), 0 (texture), 0 (sampler)\n32 %9 = mov %3.x";
    assert!(agree(sample, sample));
    for (old, new) in [("%1", "%2"), ("0 (texture)", "1 (texture)"), (".x", ".y")] {
        assert!(!agree(sample, &sample.replace(old, new)), "{new}");
    }
    let discard = "1 %3 = flt %1, %2\n@terminate_if (%3)\n32 %9 = mov %1";
    assert!(!agree(discard, &discard.replace("flt", "fge")));
}

#[test]
fn answers_say_where_and_why() {
    let answers = [
        verdict("32 %9 = fadd %1, %2", "32 %9 = fmul %1, %2"),
        verdict("32 %9 = mov %1", "loop {\n32 %9 = mov %1\n}"),
        verdict("32 %9 = @load_layer_id", "32 %9 = @load_scalar_arg_amd (base=3)"),
        compare(shader("32 %9 = mov %1").shader(), shader("32 %9 = mov %1").shader(), &|| true),
    ];
    expect![[r#"
        Different(Counterexample { run: 1, thread: 0, place: "component 0 of location FRAG_RESULT_DATA0", observations: [Observation { action: "writes 0x3fb9b8de (1.4509542)", line: Some(6) }, Observation { action: "writes 0x3efd2618 (0.49443126)", line: Some(6) }], others: 15, inputs: [("component 1 of location VARYING_SLOT_VAR0", "0x3f676f59 (0.9040428)"), ("component 2 of location VARYING_SLOT_VAR0", "0x3f0c0262 (0.54691136)")] })
        Different(Counterexample { run: 1, thread: 0, place: "the end of the shader", observations: [Observation { action: "gets there in 169 steps", line: None }, Observation { action: "doesn't get there: a workgroup is still running after 2005070 steps; is this loop endless?", line: Some(5) }], others: 0, inputs: [("component 1 of location VARYING_SLOT_VAR0", "0x3f676f59 (0.9040428)"), ("component 2 of location VARYING_SLOT_VAR0", "0x3f0c0262 (0.54691136)")] })
        Undecided(Doubt { reason: "they agree only if the second shader's new code stands for `@load_layer_id`", line: None })
        Undecided(Doubt { reason: "the comparison was cancelled", line: None })
    "#]].assert_eq(&answers.map(|answer| format!("{answer:?}\n")).concat());
}

#[test]
fn a_race_between_workgroups_hides_no_fault() {
    let update = |op| {
        let code =
            format!("32 %0 = load_const (0x0)\n32 %1 = @load_ssbo (%0, %0)\n32 %2 = {op} %1\n@store_ssbo (%2, %0, %0)");
        Source::parse(&format!("shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nimpl main {{\n{code}\n}}\n"))
            .unwrap()
    };
    assert!(matches!(compare(update("ineg").shader(), update("inot").shader(), &|| false), Verdict::Different(_)));
}
