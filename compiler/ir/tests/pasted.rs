//! NIR as people trim, edit and paste it. `UPDATE_EXPECT=1 cargo test` rewrites the expectations.

use expect_test::expect;
use nir_ir::{Code, Diagnostic, Severity, Shape, Source};

const START: &str = "32 %0 = @load_local_invocation_index\n32x2 %1 = undefined\n64 %2 = undefined\n";
const END: &str = "32 %8 = ineg %0\n";

/// Lines that Mesa never prints, to stand between [`START`] and [`END`].
const INFORMAL: [&str; 26] = [
    "%3 = iadd %0, %0",
    "con %3 = flt %1, %1.yx",
    "%3 = @load_workgroup_id",
    "%3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)",
    "%3 = load_const (0x0000000000000001, 0x0000000000000002)",
    "32 %3 = iand %0, 0x3f",
    "32x2 %3 = ffma %1, 2, -0.5",
    "1 %3 = ult 7, %2",
    "32 %3 = bcsel true, %0, -1",
    "@store_shared (%0, 16) (base=0, wrmask=x, align_mul=4, align_offset=0)",
    "32 %3 = iadd %0, offset",
    "32 %3 = (any instruction)",
    "32 %3 = phi %0, %0",
    "%3 = undef",
    "32 %3 = @load_shared (%0) (0, 4, 0)",
    "32 %3 = ineg %0   ; minus %0",
    "32 %3 = ineg %0 <-- wrong",
    "32 %3 = @load_subgroup_id  # which wave",
    "32 %3 = ineg %0 (never used)",
    "32 %3 = ineg %0;",
    "32 %3 = @load_shared (%0) (base=0,\nalign_mul=4,\nalign_offset=0)",
    "32 %3 = @load_shared (%0)\n(base=0, align_mul=4, align_offset=0)",
    "32 %3 = iadd %0, %0Segmentation fault (core dumped)",
    "and then, much later,",
    "if the index is odd",
    "warning: this driver is experimental",
];

fn complaints(source: &Source) -> Vec<Diagnostic> {
    source.diagnostics().into_iter().filter(|found| found.code.severity() <= Severity::Warning).collect()
}

fn in_function(code: &str) -> String {
    format!("impl main {{\nblock b0:\n{START}{code}\n{END}block b1:\n}}\n")
}

fn read_clean(text: &str) -> Source {
    let source = Source::parse(text).unwrap_or_else(|| panic!("no shader in\n{text}"));
    assert_eq!(complaints(&source), [], "{text}");
    assert_eq!(source.print(source.shader()), source.text());
    source
}

#[test]
fn a_fragment_accepts_informal_lines_and_keeps_them() {
    let margin = |line: &str| format!(" *   {line}\n");
    for code in INFORMAL {
        let text: String = format!("{START}{code}\n{END}").lines().map(margin).collect();
        assert_eq!(read_clean(&text).text(), text);
        let squeeze = |text: &str| text.replace(' ', "");
        assert_eq!(squeeze(&nir_syntax::format(&text, &Default::default()).unwrap()), squeeze(&text));
    }
}

#[test]
fn in_a_complete_function_each_is_one_error_that_its_fix_mends() {
    let mut mended = String::new();
    for code in INFORMAL {
        let mut text = in_function(code);
        let errors = complaints(&Source::parse(&text).unwrap());
        let [Diagnostic { code: Code::Syntax, fix: Some(fix), .. }] = &errors[..] else { panic!("{code}: {errors:?}") };
        text.replace_range(fix.range.clone(), &fix.text);
        read_clean(&text);
        mended += text.split(START).nth(1).and_then(|rest| rest.split(END).next()).unwrap();
    }
    expect![[r#"
        32 %3 = iadd %0, %0
        con 1x2 %3 = flt %1, %1.yx
        32x3 %3 = @load_workgroup_id
        32 %3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)
        64x2 %3 = load_const (0x0000000000000001, 0x0000000000000002)
        32 %9 = load_const (0x0000003f)
        32 %3 = iand %0, %9
        32 %9 = load_const (0x40000000)
        32 %10 = load_const (0xbf000000)
        32x2 %3 = ffma %1, %9.xx, %10.xx
        64 %9 = load_const (0x0000000000000007)
        1 %3 = ult %9, %2
        1 %9 = load_const (true)
        32 %10 = load_const (0xffffffff)
        32 %3 = bcsel %9, %0, %10
        32 %9 = load_const (0x00000010)
        @store_shared (%0, %9) (base=0, wrmask=x, align_mul=4, align_offset=0)
        // 32 %3 = iadd %0, offset
        // 32 %3 = (any instruction)
        // 32 %3 = phi %0, %0
        // %3 = undef
        // 32 %3 = @load_shared (%0) (0, 4, 0)
        32 %3 = ineg %0   // minus %0
        32 %3 = ineg %0 // <-- wrong
        32 %3 = @load_subgroup_id  // which wave
        32 %3 = ineg %0 // (never used)
        32 %3 = ineg %0
        32 %3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)
        32 %3 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)
        // 32 %3 = iadd %0, %0Segmentation fault (core dumped)
        // and then, much later,
        // if the index is odd
        // warning: this driver is experimental
    "#]]
    .assert_eq(&mended);
}

#[test]
fn dots_within_a_line_make_a_fragment() {
    let lines =
        ["32 %3 = ...", "32 %3 = iadd %0...", "@store_shared (%0, …)", "32 %3 = phi b1: %0, ...", "if ... {\n}"];
    for code in lines {
        assert!(read_clean(&in_function(code)).shader().is_fragment(), "{code}");
    }
}

#[test]
fn a_condition_may_be_in_words() {
    let text =
        format!("{START}if %0 > 3 {{\n32 %3 = mov %0\n}}\nelse {{\n32 %4 = mov %0\n}}\nif ready {{\n...\n}}\n{END}");
    let source = read_clean(&text);
    assert_eq!((source.text(), source.shader().bodies().next().unwrap().1.constructs().count()), (&*text, 3));
}

#[test]
fn a_typing_mistake_is_an_error_in_a_fragment_too() {
    for code in
        ["32 %3 = iadd %0 %0", "32 %3 = iadd %0,", "32 %3 = @load_shared (%0", "3x %3 = mov %0", "%3 = iadd %0, %2"]
    {
        let errors = complaints(&Source::parse(&format!("{START}{code}\n{END}")).unwrap());
        assert!(errors.len() == 1 && errors[0].is_error(), "{code}: {errors:?}");
    }
}

#[test]
fn a_size_is_derived_or_unknown() {
    let source = read_clean("32x2 %0 = undefined\n%1 = flt %0, %0\n%2 = @load_shared (%9)\n%3 = u2u64 %2\n");
    let (_, body) = source.shader().bodies().next().unwrap();
    let shapes: Vec<Shape> = body.instrs().skip(1).map(|instr| body.shape(instr)).collect();
    assert_eq!(shapes, [Shape::new(1, 2), Shape::UNKNOWN, Shape::new(64, 0)]);
    assert_eq!(body.ambiguity(), Some((2, "the size of %2, the result of `@load_shared`, is unknown")));
}

#[test]
fn what_surrounds_a_paste_is_no_part_of_it() {
    for (text, instructions) in [
        ("We get:\n * `32 %1 = ineg %0`\n * `32 %2 = iabs %1`, which is wrong\n", 2),
        ("Then `32 %1 = ineg %0` fails.\n", 1),
        ("`32 %1 = ineg %0\n32 %2 = iabs %1`\n", 2),
        ("check(R\"nir(\nimpl main {\nblock b0:\n32 %0 = undefined\nblock b1:\n})nir\");\n}\n", 1),
        ("/* %1 = ineg %0\n", 1),
        ("32 %1 = @load_shared (%0) (base=0,\nalign_mul=4)\n\nSo it goes.\n", 1),
        ("Unknown ALU op: 16 %4 = ineg %7\nUnknown ALU op: 64 %7 = iabs %4\n", 2),
        ("32 %4 = ineg %3\n16x2 %4 = undefined\n32 %5 = iabs %4\n", 3),
    ] {
        assert_eq!(read_clean(text).shader().instruction_count(), instructions, "{text}");
    }
    assert!(Source::parse("%5 = add i32 %3, %4\n%6 = OpLoad %uint %5\nv1: %7 = v_mov_b32 %6\n").is_none());
}

#[test]
fn a_body_with_no_impl_is_complete_only_if_it_lacks_nothing() {
    let whole = "decl_var  INTERP_MODE_NONE none uint x\nblock b0:  // preds:\n32 %0 = deref_var &x (function_temp uint)\n\
                 32 %1 = @load_deref (%0) (access=none)\n// succs: b1\nblock b1:\n";
    for text in [whole, &format!("{whole}}}\n")] {
        let source = read_clean(text);
        assert!(!source.shader().is_fragment() && source.shader().globals.is_empty(), "{text}");
    }
    for (part, changed) in
        [("(%0)", "(%7)"), ("succs: b1", "succs: b1 b2"), ("block b0", "block b4"), ("block b1:\n", "")]
    {
        assert!(read_clean(&whole.replace(part, changed)).shader().is_fragment(), "{changed}");
    }
}

#[test]
fn dots_in_one_function_hide_no_error_of_another() {
    let text = "shader: MESA_SHADER_COMPUTE\nimpl cut {\n...\n}\nimpl main {\n32 %0 = deref_var &x (shared uint)\n}\n";
    let codes: Vec<Code> = complaints(&Source::parse(text).unwrap()).iter().map(|found| found.code).collect();
    assert_eq!(codes, [Code::UndefinedVariable]);
}

#[test]
fn positional_indices_are_kept_and_not_understood() {
    let line = "intrinsic load_shared (ssa_0) (8, 4, 0) /* base=8 */ /* align_mul=4 */ /* align_offset=0 */";
    let source = read_clean(&format!("impl main {{\nvec1 32 ssa_0 = undefined\nvec1 32 ssa_1 = {line}\n}}\n"));
    let (_, body) = source.shader().bodies().next().unwrap();
    assert!(body.op(body.instrs().last().unwrap()).indices().unwrap().check_understood().is_err());
    let afresh = source.print_afresh(source.shader());
    assert!(read_clean(&afresh).text().contains(&line.replace("ssa_", "%")), "{afresh}");
}

#[test]
fn a_coordinate_must_suit_its_texture() {
    let warnings = |ty: &str| {
        let texture = format!("32x2 %0 = undefined\n32 %1 = deref_var &t (uniform {ty})\n");
        complaints(&Source::parse(&(texture + "32x4 %2 = (float32)tex %1 (texture_deref), %0 (coord)\n")).unwrap())
            .len()
    };
    assert_eq!(["sampler1D", "sampler1DArray", "sampler2D", "sampler3D"].map(warnings), [1, 0, 0, 1]);
}

#[test]
fn a_line_past_the_limit_is_one_error() {
    let line = format!("32 %3 = iadd %0{}\n32 %4 = ineg %3", ", %0".repeat(100_000));
    let codes: Vec<Code> = complaints(&Source::parse(&in_function(&line)).unwrap()).iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::Limit]);
    read_clean(&format!(
        "decl_var  INTERP_MODE_NONE none uint[50001] t = {{ {}{{ 0x1 }} }}\n",
        "{ 0x1 }, ".repeat(50_000)
    ));
}
