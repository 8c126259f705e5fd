use expect_test::expect;

use super::*;
use crate::features::testing::{BRANCHING, with_cursor};

const OLD_SYNTAX: &str = "\
impl main {
\tdecl_reg vec2 32 r0
\tblock block_0:
\tvec1 32 ssa_0 = load_const (0x00000001 = 0.000000)
\tvec3 32 ssa_1 = intrinsic load_local_invocation_id () ()
\tHERE
\tblock block_1:
}
";

/// [`BRANCHING`] with `line` in place of the one that holds `replaced`.
fn branching(replaced: &str, line: &str) -> String {
    BRANCHING.lines().map(|old| format!("{}\n", if old.contains(replaced) { line } else { old })).collect()
}

fn at_end(line: &str) -> String {
    branching("u2u16", line)
}

fn offered(snippet: &str) -> Vec<Item> {
    let (document, offset) = with_cursor(snippet);
    complete(&document, offset).map_or_else(Vec::new, |found| found.items)
}

fn labels(snippet: &str) -> String {
    offered(snippet).into_iter().map(|item| item.label).collect::<Vec<_>>().join(" ")
}

/// Each line with what is offered in it.
fn table(place: impl Fn(&str) -> String, lines: &[&str]) -> String {
    lines.iter().map(|line| format!("{line}  =>  {}\n", labels(&place(line)))).collect()
}

/// The line after picking `label`, with snippets and without.
fn picked(snippet: &str, label: &str) -> String {
    let (document, offset) = with_cursor(snippet);
    let found = complete(&document, offset).unwrap();
    let item = found.items.iter().find(|item| item.label == label).unwrap_or_else(|| panic!("no {label}"));
    let plain = item.text.as_ref().unwrap_or(&item.label);
    let line_with = |inserted: &String| {
        let mut text = document.text().to_string();
        text.replace_range(found.range.clone(), inserted);
        format!("{}\n", text.lines().nth(document.text().byte_to_line(offset)).unwrap().trim())
    };
    item.snippet.iter().chain([plain]).map(line_with).collect()
}

#[test]
fn values_dominate_the_cursor_and_the_fitting_ones_come_first() {
    let lines = [
        "32 %7 = iadd $0",
        "32 %7 = fadd!.sat %5, %$0",
        "32 %7 = bcsel $0",
        "32x3 %7 = mov $0",
        "1 %7 = ieq %2, $0",
        "32 %7 = @load_deref ($0",
        "32 %7 = deref_array &(*$0",
        "32 %7 = deref_array &(*%6)[$0",
        "32 %7 = unheard_of %1, $0",
        "32x4 %7 = (float32)tex $0",
        "if $0",
    ];
    expect![[r#"
        32 %7 = iadd $0  =>  %5 %0 %1 %6 %2
        32 %7 = fadd!.sat %5, %$0  =>  %5 %0 %1 %6 %2
        32 %7 = bcsel $0  =>  %2 %6 %5 %1 %0
        32x3 %7 = mov $0  =>  %1 %5 %0 %6 %2
        1 %7 = ieq %2, $0  =>  %2 %6 %5 %1 %0
        32 %7 = @load_deref ($0  =>  %6 %5 %2 %1 %0
        32 %7 = deref_array &(*$0  =>  %6 %5 %2 %1 %0
        32 %7 = deref_array &(*%6)[$0  =>  %5 %0 %1 %6 %2
        32 %7 = unheard_of %1, $0  =>  %5 %2 %1 %0 %6
        32x4 %7 = (float32)tex $0  =>  %5 %2 %1 %0 %6
        if $0  =>  %2 %6 %5 %1 %0
    "#]]
    .assert_eq(&table(at_end, &lines));
    expect!["%0 %1 %2"].assert_eq(&labels(&branching("ineg", "32 %4 = ineg %$0")));
}

#[test]
fn a_phi_gets_its_missing_predecessors_and_what_dominates_each() {
    let lines = ["32 %5 = phi $0", "32 %5 = phi b1: %3, $0", "32 %5 = phi b1: $0", "32 %5 = phi b1: %3, b2: %$0"];
    expect![[r#"
        32 %5 = phi $0  =>  b1 b2
        32 %5 = phi b1: %3, $0  =>  b2
        32 %5 = phi b1: $0  =>  %3 %0 %1 %2
        32 %5 = phi b1: %3, b2: %$0  =>  %4 %0 %1 %2
    "#]]
    .assert_eq(&table(|line| branching("phi", line), &lines));
}

#[test]
fn swizzles_have_the_length_that_is_read() {
    let lines = ["32 %7 = ineg %1.$0", "32x2 %7 = ineg %1.$0", "32x2 %7 = ineg %1.z$0", "32 %7 = ineg %1.w$0"];
    expect![[r#"
        32 %7 = ineg %1.$0  =>  x y z
        32x2 %7 = ineg %1.$0  =>  xy yz xx yy zz xz yx zx zy
        32x2 %7 = ineg %1.z$0  =>  zz zx zy
        32 %7 = ineg %1.w$0  =>  
    "#]]
    .assert_eq(&table(at_end, &lines));
}

#[test]
fn indices_are_the_intrinsics_own() {
    let lines = [
        "32 %7 = @load_ubo (%0, %0 (0x1)) (access=none, $0",
        "32 %7 = @load_ubo (%0, %0) (a$0, range=4)",
        "@store_deref (%6, %1) (wrmask=$0",
        "@barrier (mem_semantics=ACQ|$0",
        "32 %7 = @load_scalar_arg_amd ($0",
    ];
    expect![[r#"
        32 %7 = @load_ubo (%0, %0 (0x1)) (access=none, $0  =>  align_mul align_offset range_base range
        32 %7 = @load_ubo (%0, %0) (a$0, range=4)  =>  access align_mul align_offset range_base
        @store_deref (%6, %1) (wrmask=$0  =>  xyz x y z
        @barrier (mem_semantics=ACQ|$0  =>  NONE REL AVAILABLE VISIBLE ARRIVE WAIT
        32 %7 = @load_scalar_arg_amd ($0  =>  base arg_upper_bound_u32_amd arg_num_lsb_zero
    "#]]
    .assert_eq(&table(at_end, &lines));
}

#[test]
fn indices_are_learnt_from_other_uses_even_in_other_shaders() {
    let other = at_end("32 %7 = @load_input (%0) (base=3, novel=fast, io location=VARYING_SLOT_VAR0 slots=1)");
    let place = |line: &str| format!("{other}{}", at_end(line));
    let lines =
        ["32 %7 = @load_input (%0) ($0", "32 %7 = @load_input (%0) (novel=$0", "32 %7 = @load_input (%0) (io $0"];
    expect![[r#"
        32 %7 = @load_input (%0) ($0  =>  base novel io range component dest_type
        32 %7 = @load_input (%0) (novel=$0  =>  fast
        32 %7 = @load_input (%0) (io $0  =>  location=VARYING_SLOT_VAR0 slots=1 location= slots=
    "#]]
    .assert_eq(&table(place, &lines));
    expect![[r#"
        32 %7 = @load_input (${1:offset}) (base=${2:3}, novel=${3:fast}, io ${4:location=VARYING_SLOT_VAR0 slots=1})
        32 %7 = @load_input
    "#]]
    .assert_eq(&picked(&place("32 %7 = @$0"), "load_input"));
}

#[test]
fn opcodes_bring_their_operands() {
    let picks = [
        ("32 %7 = ff$0", "ffma"),
        ("32 %7 = ia$0dd %5, %5", "imul"),
        ("16x2 %7 = $0", "load_const"),
        ("32 %7 = load$0", "load_ubo"),
        ("32 %7 = @$0", "load_subgroup_invocation"),
        ("sto$0", "store_deref"),
        ("32x4 %7 = $0", "txl"),
        ("32x4 %7 = (float32)txl %1 ($0", "coord"),
        ("32 %7 = deref_var &t$0", "total"),
        ("32x4 %$0", "%7"),
        ("    $0", "%7 ="),
    ];
    expect![[r#"
        32 %7 = ffma ${1:a}, ${2:b}, ${3:c}
        32 %7 = ffma
        32 %7 = imul %5, %5
        16x2 %7 = load_const (${1:0x0000}, ${2:0x0000})
        16x2 %7 = load_const
        32 %7 = @load_ubo (${1:buffer}, ${2:byte offset}) (access=${3}, align_mul=${4}, align_offset=${5}, range_base=${6}, range=${7})
        32 %7 = @load_ubo
        32 %7 = @load_subgroup_invocation
        @store_deref (${1:deref}, ${2:value}) (wrmask=${3:x}, access=${4:none})
        @store_deref
        32x4 %7 = (${1:float32})txl ${2:coord} (coord), ${3:lod} (lod), ${4:0} (texture), ${5:0} (sampler)
        32x4 %7 = (float32)txl
        32x4 %7 = (float32)txl %1 (coord)
        32 %7 = deref_var &total (shared uint)
        32x4 %7 =
        ${1:32} %7 =
        32 %7 =
    "#]].assert_eq(&picks.map(|(line, label)| picked(&at_end(line), label)).concat());
}

#[test]
fn only_what_can_stand_there_is_offered() {
    let has = |line: &str, label: &str| offered(&at_end(line)).iter().any(|item| item.label == label);
    assert!(!has("32 %7 = $0", "store_ssbo") && !has("@$0", "load_ssbo") && !has("32 %7 = @$0", "fadd"));
    assert!(has("$0", "return") && !has("$0", "break") && !has("$0", "goto") && !has("$0", "fadd"));
    for line in
        ["32 %7 = ineg %5, $0", "32 %7 = ineg %5 // %$0", "32 %7 = load_const ($0", "32 %7 = ineg %0 ($0", "3$0"]
    {
        assert_eq!(labels(&at_end(line)), "", "{line}");
    }
    assert_eq!(labels(&BRANCHING.replace("name: e", "name: $0e")), "");
    assert_eq!(labels(&format!("{BRANCHING}$0")), "");
    assert_eq!(labels("prose $0"), "");
}

#[test]
fn the_old_syntax_is_completed_in_its_own_spelling() {
    let place = |line: &str| OLD_SYNTAX.replace("HERE", line);
    let lines =
        ["vec2 32 ssa_2 = fadd $0", "vec1 32 ssa_2 = fadd -abs(r0.$0", "vec1 32 $0", "vec1 32 ssa_2 = mov ssa_1$0"];
    expect![[r#"
        vec2 32 ssa_2 = fadd $0  =>  r0 ssa_1 ssa_0
        vec1 32 ssa_2 = fadd -abs(r0.$0  =>  x y
        vec1 32 $0  =>  ssa_2
        vec1 32 ssa_2 = mov ssa_1$0  =>  ssa_1 r0
    "#]]
    .assert_eq(&table(place, &lines));
    expect![[r#"
        vec1 32 ssa_2 = intrinsic load_subgroup_invocation () ()
        vec1 32 ssa_2 = intrinsic load_subgroup_invocation
    "#]]
    .assert_eq(&picked(&place("vec1 32 ssa_2 = $0"), "load_subgroup_invocation"));
}

#[test]
fn functions_members_and_jump_targets() {
    let place = |line: &str| {
        let head = "decl_function f (32, 1)\nimpl main {\nblock b0:\n1 %0 = undefined\n32 %1 = undefined\n";
        let derefs = "32 %2 = deref_cast (S *)%1 (ssbo S)\n32 %3 = deref_struct &%2->count (ssbo uint)\n";
        format!("{head}{derefs}goto b1\nblock b1:\n{line}\nblock b2:\n}}\n")
    };
    let lines = ["call $0", "call f %1, $0", "goto $0", "goto b1 if $0", "goto b1 if %0 else b$0"];
    expect![[r#"
        call $0  =>  f
        call f %1, $0  =>  %0 %3 %2 %1
        goto $0  =>  b1 b2
        goto b1 if $0  =>  %0 %3 %2 %1
        goto b1 if %0 else b$0  =>  b1 b2
    "#]]
    .assert_eq(&table(place, &lines));
    expect![[r#"
        32 %4 = deref_struct &%2->count (ssbo uint)
    "#]]
    .assert_eq(&picked(&place("32 %4 = deref_struct &%2->$0"), "count"));
}

#[test]
fn the_last_line_of_a_quoted_or_unfinished_fragment() {
    expect!["%5 %3 %4"].assert_eq(&labels("32 %5 = iadd %3, %4\n32 %6 = imul %5, $0"));
    expect!["%5 %3 %4"].assert_eq(&labels("> 32 %5 = iadd %3, %4\n> 32 %6 = imul %5, $0\n> 32 %7 = ineg %6\n"));
    expect!["%6"].assert_eq(&labels("32 %5 = iadd %3, %4\n32 $0"));
}

#[test]
fn a_predecessor_that_was_cut_off_may_bring_a_later_value() {
    assert_eq!(labels("block b2:\n32 %5 = phi b9: $0\n32 %6 = ineg %5\n"), "%5 %6");
}

#[test]
fn a_prefetch_has_sources_like_any_texture() {
    assert_eq!(labels(&at_end("32x4 %7 = (float32)tex (pre-dispatchable) $0")), "%5 %2 %1 %0 %6");
}

#[test]
fn a_huge_function_gives_a_short_list_that_digits_narrow() {
    let chain: String = (1..3000).map(|number| format!("32 %{number} = ineg %{}\n", number - 1)).collect();
    let (document, offset) = with_cursor(&format!("{chain}32x2 %3001 = undefined\n32 %3000 = ineg %$0\n"));
    let found = complete(&document, offset).unwrap();
    assert!(found.is_incomplete && found.items.len() == 101 && found.items[0].label == "%2999");
    assert_eq!(found.items[100].label, "%3001", "scalars don't crowd out a vector");
    assert!(labels(&format!("{chain}32 %3000 = ineg %1$0\n")).starts_with("%1 %1999 %1998"));
}

#[test]
fn every_beginning_of_every_line_gets_an_answer() {
    let lines = BRANCHING.lines().chain(OLD_SYNTAX.lines()).chain(["255x255 %é = vec16 %1.é, ((", "call é )(,"]);
    for line in lines.map(str::trim) {
        for (end, _) in line.char_indices().filter(|(end, _)| !line[..*end].ends_with(char::is_alphabetic)) {
            let (document, offset) = with_cursor(&at_end(&format!("{}$0", &line[..end])));
            crate::features::signature::help(&document, offset);
            let range = complete(&document, offset).map_or(offset..offset, |found| found.range);
            assert!(range.start + end >= offset && range.end == offset, "{}", &line[..end]);
        }
    }
}

#[test]
fn a_header_has_words_and_an_empty_file_has_skeletons() {
    assert!(labels("shader: MESA_$0").starts_with("MESA_SHADER_VERTEX MESA_SHADER_TESS_CTRL"));
    assert_eq!(labels(&branching("name:", "internal: $0")), "false true");
    assert_eq!(labels(&branching("name:", "name: $0")), "");
    for text in ["$0", "\nsh$0\n"] {
        assert_eq!(labels(text), "shader: compute shader: fragment shader: vertex");
    }
    assert_eq!(labels("some notes\n$0"), "");
}

#[test]
fn a_space_opens_the_list_only_in_a_def() {
    let opens = |line| {
        let (document, offset) = with_cursor(&at_end(line));
        opens_after_space(&document, offset)
    };
    assert!(["32 $0", "32x4 $0", "32 %9 = $0"].into_iter().all(opens));
    assert!(
        !["    $0", "32 %9 $0", "32 %9 = iadd $0", "32 %9 = load_const (0x0 = $0", "// 32 $0"].into_iter().any(opens)
    );
}

#[test]
fn a_snippet_names_its_operands() {
    assert!(picked(&at_end("@store_ss$0"), "store_ssbo").contains("(${1:value}, ${2:buffer}, ${3:offset})"));
}
