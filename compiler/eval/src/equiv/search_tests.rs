//! Tests of which inputs are tried, what they reach, and what is left open on them.

use expect_test::expect;
use nir_ir::Source;

use super::{Given, Number, Options, Report, Verdict, examine};

/// A kernel in which each thread has the four words `%1` of buffer 0, and all have the push constants `%2`. `STORE`
/// writes `%9` to buffer 1.
fn kernel(code: &str) -> String {
    let code = code.replace("STORE", "@store_ssbo (%9, %91, %94) (wrmask=x)");
    format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 8, 1, 1\nimpl main {{\n32 %0 = load_const (0x00000000)\n\
         32 %91 = load_const (0x00000001)\n32 %92 = load_const (0x00000004)\n32x3 %93 = @load_global_invocation_id\n\
         32 %94 = ishl %93.x, %92\n32x4 %1 = @load_ssbo (%0, %94)\n32x4 %2 = @load_push_constant (%0) (base=0)\n{code}\n}}\n"
    )
}

fn report_with(texts: [&str; 2], options: Options<'_>) -> Report {
    let [first, second] = texts.map(|text| Source::parse(text).unwrap());
    examine(first.shader(), second.shader(), options)
}

fn report(first: &str, second: &str) -> Report {
    report_with([&kernel(first), &kernel(second)], Options::default())
}

fn is_same(report: Report) -> bool {
    match report.verdict {
        Verdict::Undecided(doubt) => panic!("{doubt:?}"),
        verdict => matches!(verdict, Verdict::NoDifference { .. }),
    }
}

/// Both compute `%9`, with `;` between lines.
fn agree(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(|code| format!("{}\nSTORE", code.replace("; ", "\n")));
    is_same(report(&first, &second))
}

/// `code` with `STORE` inside it, where `%9` is a sum in the first shader and a difference in the second.
fn with_fault(code: &str) -> Report {
    let [first, second] = ["iadd", "isub"].map(|op| code.replace("STORE", &format!("32 %9 = {op} %94, %91\nSTORE")));
    report(&first.replace("; ", "\n"), &second.replace("; ", "\n"))
}

/// Rewrites that are wrong only if the instructions are exact. `X` and `Y` are inputs.
const WRONG_AT_EDGES: [[&str; 2]; 6] = [
    ["1 %3 = flt! X, Y; 1 %4 = inot %3; 32 %9 = b2i32 %4", "1 %4 = fge! X, Y; 32 %9 = b2i32 %4"],
    ["32 %9 = fadd! X, %0", "32 %9 = mov X"],
    ["32 %9 = fmul! X, %0", "32 %9 = mov %0"],
    ["32 %9 = fsub! X, X", "32 %9 = mov %0"],
    ["1 %3 = flt! X, Y; 32 %9 = bcsel %3, X, Y", "32 %9 = fmin! X, Y"],
    ["1 %3 = feq! X, X; 32 %9 = b2i32 %3", "32 %9 = mov %91"],
];

#[test]
fn edges_of_floats_count_only_where_the_code_is_exact() {
    for (pair, input) in WRONG_AT_EDGES.iter().flat_map(|pair| ["%1", "%2"].map(|input| (pair, input))) {
        let [first, second] =
            pair.map(|code| code.replace('X', &format!("{input}.x")).replace('Y', &format!("{input}.y")));
        assert!(!agree(&first, &second), "{first}");
        assert!(agree(&first.replace('!', ""), &second.replace('!', "")), "{first}");
    }
}

#[test]
fn each_preserved_class_counts_by_itself() {
    let keeps_sum = |kept| agree(&format!("32 %9 = fadd %1.x, %0 // {kept}"), "32 %9 = mov %1.x");
    let keeps_difference = |kept| agree(&format!("32 %9 = fsub %1.x, %1.x // {kept}"), "32 %9 = mov %0");
    let comments = ["preserve:sz", "preserve:inf,nan", "exact, preserve:inf,nan"];
    assert_eq!(comments.map(keeps_sum), [false, true, true]);
    assert_eq!(comments.map(keeps_difference), [true, false, false]);
}

#[test]
fn what_is_open_even_in_exact_code_is_no_difference() {
    let one = "32 %3 = load_const (0x3f800000)";
    // The sign of a NaN.
    assert!(agree("32 %3 = fneg! %1.x; 32 %9 = fmul! %3, %1.y", "32 %3 = fmul! %1.x, %1.y; 32 %9 = fneg! %3"));
    assert!(agree(&format!("{one}; 32 %9 = fmul! %1.x, %3"), "32 %9 = mov %1.x"));
    assert!(agree("32 %9 = fdiv! %1.x, %1.y", "32 %3 = frcp! %1.y; 32 %9 = fmul! %1.x, %3"));
    assert!(agree("32 %9 = fpow! %1.x, %1.y", "32 %3 = flog2! %1.x; 32 %4 = fmul! %3, %1.y; 32 %9 = fexp2! %4"));
    let turns = "32 %3 = load_const (0x3e22f983); 32 %4 = fmul! %1.x, %3; 32 %9 = fsin_amd! %4";
    assert!(agree("32 %9 = fsin! %1.x", turns));
    let (unstated, toward_zero) =
        ("32 %9 = pack_half_2x16_split %1.x, %1.y", "32 %9 = pack_half_2x16_rtz_split %1.x, %1.y");
    assert!(agree(unstated, toward_zero) && !agree(unstated, "32 %9 = pack_half_2x16_rtz_split %1.y, %1.x"));
    // Mesa does these to exact instructions whose results only feed arithmetic.
    assert!(agree("32 %3 = fadd! %1.x, %0; 32 %9 = fmul! %3, %1.y", "32 %9 = fmul! %1.x, %1.y"));
    assert!(agree("32 %3 = fmul! %1.x, %0; 32 %9 = fadd! %3, %1.y", "32 %9 = fadd! %0, %1.y"));
}

#[test]
fn exact_steps_may_be_split_and_not_fused() {
    let (fused, split) = ("32 %9 = ffma! %1.x, %1.y, %1.z", "32 %3 = fmul! %1.x, %1.y; 32 %9 = fadd! %3, %1.z");
    assert!(agree(fused, split));
    assert!(!agree(split, fused) && !agree(split, &fused.replace('!', "")));
}

#[test]
fn denormals_count_if_the_header_says_what_becomes_of_them() {
    let texts =
        ["32 %3 = load_const (0x3f800000)\n32 %9 = fmul! %1.x, %3\nSTORE", "32 %9 = mov %1.x\nSTORE"].map(kernel);
    let flushing = texts.map(|text| text.replace("impl", "float_controls_execution_mode: 0x00000010\nimpl"));
    assert!(!is_same(report_with([&flushing[0], &flushing[1]], Options::default())));
}

#[test]
fn integers_reach_their_ends_and_the_shaders_constants() {
    for (bits, offset) in [8, 16, 32, 64].into_iter().flat_map(|bits| ["%94", "%0"].map(|offset| (bits, offset))) {
        let size = format!("{bits} %3 = @load_ssbo (%92, {offset}); {bits} %4 = iabs %3; {bits} %5 = isub %3, %3");
        assert!(!agree(&format!("{size}; 1 %6 = ige %4, %5; 32 %9 = b2i32 %6"), "32 %9 = mov %91"), "{size}");
    }
    for input in ["%1.x", "%2.x"] {
        let below = |test| format!("32 %3 = load_const (0x00123456); 1 %4 = {test}; 32 %9 = bcsel %4, %91, %92");
        assert!(!agree(&below(format!("ult {input}, %3")), &below(format!("uge %3, {input}"))));
    }
}

#[test]
fn mesas_shortcuts_are_differences_unless_they_are_allowed() {
    let is_same_if = |codes: [&str; 2], allows_shortcuts| {
        let texts = codes.map(|code| kernel(&format!("{code}\nSTORE")));
        is_same(report_with([&texts[0], &texts[1]], Options { allows_shortcuts, ..Options::default() }))
    };
    let round_trip = ["32 %3 = i2f32 %1.x\n32 %9 = f2i32 %3", "32 %9 = mov %1.x"];
    for shortcut in [round_trip, ["32 %9 = fmul! %1.x, %0", "32 %9 = mov %0"]] {
        assert!(is_same_if(shortcut, true) && !is_same_if(shortcut, false));
    }
    assert!(!is_same_if(["32 %9 = fadd! %1.x, %0", "32 %9 = mov %1.x"], true));
}

#[test]
fn inputs_are_steered_past_guards() {
    let guards = [
        "32 %4 = imul %2.x, %2.y; 1 %5 = ieq %4, %3",
        "32 %6 = load_const (0xaaaaaaab); 32 %7 = umul_high %2.x, %6; 32 %4 = ushr %7, %92; 1 %5 = ieq %4, %92",
        "32 %4 = ubfe %2.x, %92, %92; 32 %6 = iadd %4, %1.y; 1 %5 = ieq %6, %3",
        "32 %4 = ixor %2.x, %3; 32 %6 = ushr %4, %92; 32 %7 = iadd %6, %92; 1 %5 = ieq %7, %3",
        "32 %4 = ffma %1.x, %1.y, %2.x; 32 %6 = f2i32 %4; 32 %7 = ishl %91, %92; 32 %8 = imul %7, %7; 1 %5 = ieq %6, %8",
        "32 %4 = isub %2.x, %92; 1 %6 = ieq %4, %3; 32 %7 = iadd %2.y, %2.x; 1 %8 = ieq %7, %91; 1 %5 = iand %6, %8",
    ];
    for guard in guards {
        let code = format!("32 %3 = load_const (0x00038001); {guard}; if %5 {{; STORE; }}");
        assert!(!is_same(with_fault(&code)), "{guard}");
    }
}

#[test]
fn steering_keeps_the_guards_before() {
    let guard = |number: u32, word| {
        let (sum, test) = (10 * number, 10 * number + 1);
        format!("32 %{sum} = iadd %2.{word}, %2.x; 1 %{test} = ieq %{sum}, %4; if %{test} {{")
    };
    let guards = [guard(1, 'y'), guard(2, 'z'), guard(3, 'w')].join("; ");
    let code = format!("32 %3 = load_const (0x00000777); 32 %4 = imul %3, %3; {guards}; STORE; }}; }}; }}");
    assert!(!is_same(with_fault(&code)));
}

#[test]
fn steering_turns_to_where_the_shaders_part() {
    let arm = |case: u32| {
        let [constant, test, value, phi] = [100, 200, 300, 400].map(|first| first + case);
        let earlier = if case == 1 { 0 } else { phi - 1 };
        format!(
            "32 %{constant} = load_const ({:#010x})\n1 %{test} = ieq %3, %{constant}\nif %{test} {{\nblock b{case}1:\n\
             32 %{value} = iadd %94, %{constant}\n}} else {{\nblock b{case}2:\n}}\n\
             32 %{phi} = phi b{case}1: %{value}, b{case}2: %{earlier}\n",
            1000 * case
        )
    };
    let code = format!("32 %3 = iadd %2.x, %92\n{}32 %9 = mov %460\nSTORE", (1..=60).map(arm).collect::<String>());
    assert!(!is_same(report(&code, &code.replace("%350 = iadd", "%350 = isub"))));
}

#[test]
fn rounding_is_no_excuse_for_a_lost_output() {
    let value = "32 %3 = load_const (0x3dcccccd)\n32 %9 = fsin %3";
    let store = "@store_output (%9, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DATA0)";
    let texts = [store, ""].map(|store| {
        format!("shader: MESA_SHADER_FRAGMENT\nimpl main {{\n32 %0 = load_const (0x00000000)\n{value}\n{store}\n}}\n")
    });
    assert!(!is_same(report_with([&texts[0], &texts[1]], Options::default())));
}

#[test]
fn a_fault_shows_in_halves_that_share_a_word() {
    let packed = |op| {
        format!("32 %3 = {op} %1.x, %1.y; 16 %4 = f2f16 %3; 16 %5 = f2f16 %1.z; 32 %9 = pack_32_2x16_split %5, %4")
    };
    assert!(!agree(&packed("fmul"), &packed("fadd")));
}

#[test]
fn threads_that_get_their_ids_as_arguments_can_share_memory() {
    let exchange = |op| {
        format!(
            "32 %3 = @load_vector_arg_amd (base=4, arg_upper_bound_u32_amd=7); 32 %4 = ishl %3, %92; 32 %5 = mov %1.x; \
             @store_shared (%5, %4) (base=0, wrmask=x); @barrier (execution_scope=WORKGROUP); 32 %6 = load_const (0x00000070); \
             32 %7 = ixor %4, %6; 32 %8 = @load_shared (%7) (base=0); 32 %9 = {op} %8, %91"
        )
    };
    assert!(!agree(&exchange("iadd"), &exchange("isub")));
}

/// No search will find an input with this hash.
const UNLIKELY: &str = "32 %3 = load_const (0x9e3779b9); 32 %4 = umul_high %2.x, %3; 32 %5 = bitfield_reverse %4; \
                        32 %6 = imul %5, %5; 32 %7 = ixor %6, %2.x; 32 %8 = imul %7, %7; 1 %10 = ieq %8, %92; \
                        1 %11 = ieq %6, %3; 1 %12 = iand %10, %11";

#[test]
fn an_effect_that_no_run_reached_leaves_the_answer_open() {
    let report = with_fault(&format!("{UNLIKELY}; if %12 {{; STORE; }}"));
    expect![[r#"
        Undecided(Doubt { reason: "no run reached the second shader's `@store_ssbo`", line: Some((Second, 21)) })
        0 of 1 effect and 1 of 2 branches
    "#]]
    .assert_eq(&format!("{:?}\n{}\n", report.verdict, report.coverage[1]));
}

#[test]
fn so_does_a_change_that_no_run_reached() {
    let [first, second] = ["iadd", "isub"].map(|op| {
        let arms = format!("if %12 {{; block b1:; 32 %13 = {op} %1.x, %91; }} else {{; block b2:; }}");
        format!("{UNLIKELY}; {arms}; 32 %9 = phi b1: %13, b2: %0; STORE").replace("; ", "\n")
    });
    expect![[r#"Undecided(Doubt { reason: "no run reached any of the instructions that changed", line: Some((Second, 21)) })"#]].assert_eq(&format!("{:?}", report(&first, &second).verdict));
}

#[test]
fn an_effect_that_is_dead_or_unchanged_needs_no_run() {
    let dead = with_fault("32 %3 = iand %1.x, %91; 1 %4 = ult %92, %3; if %4 {; STORE; }");
    assert_eq!(dead.coverage[1].to_string(), "0 of 1 effect (1 unreachable) and 1 of 2 branches");
    assert!(is_same(dead));

    let rare = format!("{UNLIKELY}; if %12 {{; 32 %20 = mov %1.y; @store_ssbo (%20, %92, %94) (wrmask=x); }}");
    let [first, second] = ["iadd %1.x, %1.x", "ishl %1.x, %91"].map(|it| format!("{rare}; 32 %9 = {it}; STORE"));
    let unchanged = report(&first.replace("; ", "\n"), &second.replace("; ", "\n"));
    assert_eq!(unchanged.coverage[1].to_string(), "1 of 2 effects (1 unchanged) and 1 of 2 branches");
    assert!(is_same(unchanged));
}

#[test]
fn a_change_to_what_feeds_or_controls_an_effect_is_a_change_of_it() {
    let code = format!(
        "{UNLIKELY}; if %12 {{; block b1:; @store_ssbo (%91, %0, %0) (wrmask=x); loop {{; block b2:; \
         32 %20 = phi b1: %0, b5: %21; 32 %30 = phi b1: %0, b5: %20; 1 %22 = uge %20, %92; if %22 {{; block b3:; break; \
         }} else {{; block b4:; }}; block b5:; 32 %21 = iadd %20, %91; }}; block b6:; 32 %23 = @load_ssbo (%0, %94); \
         32 %9 = iadd %30, %23; STORE; }}"
    )
    .replace("; ", "\n");
    assert_eq!(report(&code, &code).coverage[1].unchanged, 2);
    let changes = [
        ("iadd %20, %91", "iadd %20, %92"),
        ("uge %20", "ige %20"),
        ("b5: %20", "b5: %21"),
        ("(%91, %0,", "(%92, %0,"),
    ];
    for (old, new) in changes {
        let report = report(&code, &code.replace(old, new));
        assert_eq!(report.coverage[1].missed.last(), Some(&(kernel(&code).lines().count() as u32 - 3)), "{new}");
    }
}

#[test]
fn a_long_loop_with_a_bound_is_not_endless() {
    let looping = |bound: u32, step| {
        format!(
            "32 %3 = load_const ({bound:#010x})\nif %true {{\nblock b1:\nloop {{\nblock b2:\n32 %9 = phi b1: %0, b5: %5\n\
             1 %4 = uge %9, %3\nif %4 {{\nblock b3:\nbreak\n}} else {{\nblock b4:\n}}\nblock b5:\n32 %5 = iadd %9, {step}\n}}\n\
             block b6:\nSTORE\n}}"
        )
        .replace("if %true", "1 %6 = load_const (true)\nif %6")
    };
    let closed = "32 %9 = load_const (0x00010000)\nSTORE";
    assert!(is_same(report(closed, &looping(0x10000, "%91"))));
    assert!(!is_same(report(closed, &looping(0x10001, "%91"))));
    assert!(!is_same(report(closed, &looping(0x10000, "%0"))));
}

#[test]
fn a_counterexample_can_be_replayed() {
    let guarded = |op| {
        kernel(&format!("32 %3 = imul %2.x, %2.y\n1 %4 = ieq %3, %95\nif %4 {{\n32 %9 = {op} %94, %91\nSTORE\n}}"))
    };
    let texts = ["iadd", "isub"].map(|op| guarded(op).replace("32 %91", "32 %95 = load_const (0x00038000)\n32 %91"));
    let found = report_with([&texts[0], &texts[1]], Options::default());
    let replay = found.replay.unwrap().to_string().parse().unwrap();
    let again = report_with([&texts[0], &texts[1]], Options { replay: Some(&replay), ..Options::default() });
    assert_eq!(again.verdict, found.verdict);
}

#[test]
fn given_inputs_reach_what_generated_ones_do_not() {
    let key = 0x1234_5678_u32;
    let hash = "32 %3 = bitfield_reverse %2.y\n32 %4 = imul %3, %3\n32 %5 = ixor %4, %2.y\n32 %6 = load_const";
    let hash = format!("{hash} ({:#010x})", key.reverse_bits().wrapping_pow(2) ^ key);
    let texts =
        ["%91", "%92"].map(|it| kernel(&format!("{hash}\n1 %7 = ieq %5, %6\nif %7 {{\n32 %9 = mov {it}\nSTORE\n}}")));
    let by_name =
        Given { values: vec![("byte 4 of the push constants".into(), Number::Bits(key.into()))], ..Given::default() };
    let bytes = [0, key].map(u32::to_le_bytes).concat();
    let by_buffer = Given { buffers: [(crate::Dispatch::PUSH_CONSTANTS, bytes)].into(), ..Given::default() };
    for given in [by_name, by_buffer] {
        let report = report_with([&texts[0], &texts[1]], Options { given: &given, ..Options::default() });
        assert!(matches!(report.verdict, Verdict::Different(example) if example.run == 1));
    }
}

#[test]
fn a_given_number_takes_the_type_of_its_input() {
    let first_input = |load: &str, name: &str| {
        let given = Given { values: vec![(name.into(), Number::Whole(-2))], ..Given::default() };
        let texts = ["%0", "%91"].map(|it| kernel(&format!("{load}\n32 %9 = mov {it}\nSTORE")));
        let Verdict::Different(example) =
            report_with([&texts[0], &texts[1]], Options { given: &given, ..Options::default() }).verdict
        else {
            panic!("{name}");
        };
        example.inputs.into_iter().find(|(listed, _)| listed == name).unwrap().1
    };
    assert_eq!(first_input("32 %3 = fneg %1.y", "byte 4 of buffer 0"), "0xc0000000 (-2.0)");
    assert_eq!(first_input("32 %3 = ineg %1.y", "byte 4 of buffer 0"), "0xfffffffe (-2)");
    assert_eq!(first_input("16x2 %3 = @load_ssbo (%92, %0)", "byte 2 of buffer 4"), "0xc000 (-2.0)");
    assert_eq!(first_input("64 %3 = @load_ssbo (%92, %0)", "byte 0 of buffer 4"), "0xc000000000000000 (-2.0)");
}

#[test]
fn fragments_are_compared_by_their_effects_and_results() {
    let answer = |pair: [&str; 2]| {
        let [first, second] = pair.map(|text| text.replace("; ", "\n") + "\n");
        let report = report_with([&first, &second], Options::default());
        let verdict = match report.verdict {
            Verdict::NoDifference { .. } => "same".into(),
            Verdict::Different(example) => format!("different at {}", example.place),
            Verdict::Undecided(doubt) => doubt.reason,
        };
        format!("{verdict} {:?}\n", report.assumptions)
    };
    let pairs = [
        ["32 %5 = iabs %4; 1 %6 = ult %5, %3; @demote_if (%6)", "1 %6 = ult %4, %3; @demote_if (%6)"],
        ["32 %5 = ineg %4; 32 %6 = iadd %3, %5", "32 %6 = isub %3, %4"],
        ["32 %5 = ineg %4; 32 %6 = iadd %3, %5", "32 %5 = isub %3, %4"],
        ["32 %5 = ineg %4; 32 %6 = iadd %3, %5", "32 %9 = isub %4, %3"],
        ["...; 32x2 %5 = fadd %4.xz, %4.yw; ...", "32x2 %5 = fadd %4.yw, %4.xx"],
        ["32 %5 = ineg %4", "32 %5 = ineg %3"],
        ["@store_shared (%1, %2) (base=0, wrmask=x)", "@store_shared (%1, %2) (base=4, wrmask=x)"],
        ["32 %5 = ineg %4; ...; 32 %6 = ineg %5", "32 %6 = mov %4"],
        ["32 %5 = phi b1: %3, b2: %4", "32 %5 = mov %3"],
        ["32 %5 = ineg %4", "1 %6 = ieq %4, %4"],
    ];
    expect![[r#"
        different at discarding the fragment ["nothing later uses %5, %6"]
        same ["nothing later uses %5"]
        same ["%5 stands for %6", "nothing later uses %5"]
        different at %6 ["%9 stands for %6", "nothing later uses %5"]
        different at %5.y ["what is left out before and after the fragments is the same", "there are 32 bits in %4"]
        they differ at %5, but only the second fragment takes %3 from outside []
        different at byte 8 of shared memory ["there are 32 bits in %1, %2"]
        the first fragment cannot be run: text is left out in the middle of it []
        the first fragment cannot be run: this phi names a block that is left out []
        the fragments have no effect, and no result in common ["nothing later uses %5"]
    "#]]
    .assert_eq(&pairs.map(answer).concat());
}
