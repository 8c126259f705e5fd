use expect_test::{Expect, expect};
use nir_ir::Source;
use nir_passes::{Options, Pass};

use super::search::{self, Fault, Lines, Search};
use super::*;
use crate::features::{edits, passes, symbols};

/// Expects the changed lines.
fn check_diff(before: &str, after: &str, expected: Expect) {
    let [before, after] = [before, after].map(|text| Source::parse(text).unwrap());
    let hunks = edits::unified(&diff::renumbered(&before, &after), after.text());
    expected.assert_eq(&hunks.split_inclusive('\n').filter(|line| line.starts_with(['-', '+'])).collect::<String>());
}

#[test]
fn a_source_that_changed_shows_although_every_number_shifts() {
    check_diff(
        "32 %7 = @load_vertex_id\n32 %8 = mov %7\n32 %9 = ineg %8\n32 %10 = iabs %9\n32 %11 = isub %10, %9\n",
        "32 %0 = @load_vertex_id\n32 %1 = ineg %0\n32 %2 = iabs %1\n32 %3 = isub %2, %1\n",
        expect![[r#"
            -32 %8 = mov %0
            -32 %1 = ineg %8
            +32 %1 = ineg %0
        "#]],
    );
}

#[test]
fn swapped_sources_show_although_the_line_reads_the_same() {
    check_diff(
        "32 %0 = @load_vertex_id\n32 %1 = @load_instance_id\n32 %2 = isub %0, %1\n",
        "32 %1 = @load_vertex_id\n32 %0 = @load_instance_id\n32 %2 = isub %0, %1\n",
        expect![[r#"
            -32 %2 = isub %1, %0
            +32 %2 = isub %0, %1
        "#]],
    );
}

#[test]
fn a_replaced_instruction_does_not_show_at_its_uses() {
    check_diff(
        "32 %0 = @load_vertex_id\n32 %1 = iadd %0, %0\n32 %2 = ineg %1\n32 %3 = iabs %1\n",
        "32 %0 = @load_vertex_id\n32 %4 = load_const (0x00000001)\n32 %5 = ishl %0, %4 (0x1)\n32 %2 = ineg %5\n32 %3 = iabs %5\n",
        expect![[r#"
            -32 %5 = iadd %0, %0
            +32 %4 = load_const (0x00000001)
            +32 %5 = ishl %0, %4 (0x1)
        "#]],
    );
}

#[test]
fn a_line_that_was_rewritten_in_place_keeps_its_name() {
    check_diff(
        "32x3 %0 = @load_workgroup_id\n32x2 %1 = mov %0.yz\n32 %2 = ineg %1.x\n32 %3 = mov %2\n32 %4 = iabs %3\n",
        "32x3 %0 = @load_workgroup_id\n32 %7 = ineg %0.y\n32 %8 = iabs %7\n",
        expect![[r#"
            -32x2 %1 = mov %0.yz
            -32 %7 = ineg %1.x
            -32 %3 = mov %7
            -32 %8 = iabs %3
            +32 %7 = ineg %0.y
            +32 %8 = iabs %7
        "#]],
    );
}

#[test]
fn a_removed_value_gets_a_name_that_is_free() {
    check_diff(
        "32 %0 = load_const (0x00000001)\n32 %1 = load_const (0x00000002)\n32 %2 = ineg %0 (0x1)\n",
        "32 %0 = load_const (0x00000002)\n32 %1 = ineg %0 (0x2)\n",
        expect![[r#"
            -32 %3 = load_const (0x00000001)
            -32 %1 = ineg %3 (0x1)
            +32 %1 = ineg %0 (0x2)
        "#]],
    );
}

#[test]
fn a_label_goes_with_its_instructions() {
    let shader = |arms: [&str; 2]| {
        let head = "impl main {\nblock b0:\n1 %0 = undefined\nif %0 {\nblock b1:\n";
        format!("{head}{}}} else {{\nblock b2:\n{}}}\nblock b3:\nblock b4:\n}}\n", arms[0], arms[1])
    };
    let code = "1 %1 = inot %0\n1 %2 = inot %1\n1 %3 = inot %2\n";
    check_diff(
        &shader(["", code]),
        &shader([code, ""]),
        expect![[r#"
        -block b5:
        -} else {
        +} else {
        +block b2:
    "#]],
    );
}

#[test]
fn respelled_constants_and_renumbered_variables_do_not_show() {
    check_diff(
        "decl_var  INTERP_MODE_NONE none int i#4\n32 %0 = load_const (0x00000000)\n32 %1 = mov %0 (0x0)\n32 %2 = deref_var &i#4 (function_temp int)\n",
        "decl_var  INTERP_MODE_NONE none int i#0\n32 %0 = load_const (0x00000000 = 0.000000)\n32 %1 = mov %0 (0.000000)\n32 %2 = deref_var &i#0 (function_temp int)\n",
        expect![],
    );
}

fn after_pass(text: &str, pass: &str) -> String {
    let shader = Document::new(text).shader(0).unwrap();
    passes::apply(&shader, &[Pass::find(pass).unwrap()], &Options::default(), None, &mut Vec::new()).unwrap()
}

/// Puts a 1 before the number of every value and block.
fn with_other_numbers(text: &str) -> String {
    let is_block = |word: &str| {
        word.trim_end_matches([' ', '\n', ':', ','])
            .strip_prefix('b')
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let words = text.split_inclusive([' ', '\n']);
    words.map(|word| if is_block(word) { word.replace('b', "b1") } else { word.replace('%', "%1") }).collect()
}

const PIPELINE: [&str; 8] = [
    "lower_returns",
    "inline_functions",
    "lower_vars_to_ssa",
    "copy_prop",
    "opt_cse",
    "opt_peephole_select",
    "opt_constant_folding",
    "opt_dce",
];

#[test]
fn renumbering_never_shows_and_the_earlier_side_stays_the_same_program() {
    for seed in 0..2 {
        let mut text = nir_generator::shader(seed);
        for pass in PIPELINE {
            let next = after_pass(&text, pass);
            let texts = [&text, &next, &with_other_numbers(&next)];
            let [before, after, renumbered] = texts.map(|text| Source::parse(text).unwrap());
            assert_eq!(diff::renumbered(&after, &renumbered), renumbered.text(), "seed {seed}, {pass}");

            let shown = Source::parse(&diff::renumbered(&before, &renumbered)).unwrap();
            assert_eq!(shown.diagnostics().into_iter().find(|found| found.is_error()), None, "seed {seed}, {pass}");
            assert_eq!(diff::renumbered(&shown, &before), before.text(), "seed {seed}, {pass}");
            text = next;
        }
    }
}

/// Two shaders that take turns through [`PIPELINE`]. `fault` spoils the second after `opt_cse`, and for good.
fn log_with(fault: impl Fn(&str) -> String) -> Document {
    let named = |seed| nir_generator::shader(seed).replacen('\n', &format!("\nname: kernel{seed}\n"), 1);
    let (mut log, mut shaders) = (String::new(), [named(1), named(2)]);
    for pass in PIPELINE {
        for (index, shader) in shaders.iter_mut().enumerate() {
            if Document::new(shader).shader(0).unwrap().errors().next().is_none() {
                *shader = after_pass(shader, pass);
            }
            if (pass, index) == ("opt_cse", 1) {
                *shader = fault(shader);
            }
            log += &format!("nir_a_pass_without_progress\nnir_{pass}\n{shader}\n");
        }
    }
    Document::new(&log)
}

fn search(fault: Fault, log: &Document, within: Option<usize>) -> Search {
    search::first(fault, log, within, Lines::OfLog, &Cancel::default(), &|_, _| {}).unwrap()
}

#[test]
fn the_list_has_each_copy_against_its_own_predecessor() {
    let histories = histories(&log_with(str::to_owned), Order::Log, &Cancel::default(), &|_, _| {}).unwrap();
    let names: Vec<_> = histories.iter().map(|history| history.name.as_str()).collect();
    assert_eq!(names, ["compute shader kernel1", "compute shader kernel2"]);
    for History { copies, .. } in &histories {
        assert!(copies.iter().map(|copy| &copy.pass[4..]).eq(PIPELINE));
        assert_eq!((copies[0].previous, copies[0].change), (None, None));
        let (before, dce) = (&copies[6], &copies[7]);
        assert_eq!(dce.previous, Some(dce.shader - 2));
        assert_eq!(
            dce.size(),
            format!("{} instructions (-{})", dce.instructions, before.instructions - dce.instructions)
        );
    }
}

#[test]
fn a_pass_that_ran_others_has_its_plain_name() {
    let log = Document::new("outer\ninner\nouter (finished)\nshader: MESA_SHADER_VERTEX\nimpl main {\nblock b0:\n}\n");
    assert_eq!(ShaderCopy::new(&log, 0).pass, "outer");
}

#[test]
fn chatter_above_a_shader_is_no_pass() {
    for chatter in ["```", "WARNING: this driver is not conformant."] {
        let log = Document::new(&format!("{chatter}\nshader: MESA_SHADER_VERTEX\nimpl main {{\nblock b0:\n}}\n"));
        assert_eq!(ShaderCopy::new(&log, 0).pass, "shader 1");
    }
}

#[test]
fn the_outline_of_a_log_is_its_pass_list() {
    let copy = |pass, stage, code| {
        format!("{pass}\nshader: MESA_SHADER_{stage}\nimpl main {{\nblock b0:\n{code}block b1:\n}}\n")
    };
    let (first, other) =
        (copy("nir_opt_if", "VERTEX", "32 %0 = undefined\n"), copy("nir_opt_cse", "FRAGMENT", "32 %1 = mov %0\n"));
    let outline_of = |text: String| outline(&Document::new(&text), &Cancel::default()).unwrap();
    assert_eq!(outline_of(format!("{first}{other}")), None);
    let symbols = symbols::flatten(outline_of(format!("{first}{other}{}", copy("nir_opt_dce", "VERTEX", ""))).unwrap());
    let lines = symbols
        .iter()
        .map(|(it, parent)| format!("{}{}: {}\n", parent.as_ref().map_or("", |_| "  "), it.name, it.detail));
    expect![[r#"
        vertex shader: 2 passes
          nir_opt_if: 1 instruction
          nir_opt_dce (-1): 0 instructions
        fragment shader: 1 pass
          nir_opt_cse: 1 instruction, 1 error
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn a_planted_miscompile_is_found_at_its_pass() {
    let log = log_with(|shader| shader.replace("= iadd", "= isub"));
    let Search { found, checked, undecided, .. } = search(Fault::BehaviourChange, &log, None);
    assert_eq!((found.unwrap().copy.to_string().as_str(), checked, undecided.len()), ("nir_opt_cse (shader 10)", 7, 1));
    // A random shader has stores that no input reaches.
    assert_eq!(undecided[0].reason, "no run reached the second shader's `@store_ssbo`");
    expect!["No change of behaviour found in 5 pairs. Skipped 2 pairs that could not be decided."]
        .assert_eq(&search(Fault::BehaviourChange, &log, Some(0)).summary);
    assert_eq!(search(Fault::Invalid, &log, None).summary, "No error in 16 shaders.");
}

#[test]
fn the_first_invalid_copy_is_found_and_its_pairs_are_skipped() {
    let log = log_with(|shader| shader.replacen("= iadd %", "= iadd %9999", 1));
    let found = search(Fault::Invalid, &log, None).found.unwrap();
    assert_eq!(found.copy.to_string(), "nir_opt_cse (shader 10)");
    assert!(log.text().line(found.line).to_string().contains("%9999"));
    let Search { found, undecided, .. } = search(Fault::BehaviourChange, &log, Some(1));
    assert!(found.is_none());
    assert_eq!(undecided[0].reason, "shader 10 has errors");
}

#[test]
fn garbled_text_is_not_blamed_on_a_pass() {
    let log = log_with(|shader| shader.replacen("= iadd %", "= iadd nir_opt_dce((%", 1));
    let summary = search(Fault::Invalid, &log, None).summary;
    assert_eq!(summary, "No error in 12 shaders. Skipped 4 shaders that could not be decided.");
}

#[test]
fn a_failed_validation_is_named_after_its_pass() {
    let shader = nir_generator::shader(0);
    let log = Document::new(&format!("NIR validation failed after nir_opt_if in ../a.c:12\n1 errors:\n{shader}"));
    assert_eq!(pass_of(&log, 0).unwrap(), "nir_opt_if");
}

#[test]
fn a_search_can_be_cancelled() {
    let (log, cancel) = (log_with(str::to_owned), Cancel::default());
    assert!(search::first(Fault::BehaviourChange, &log, None, Lines::OfLog, &cancel, &|_, _| cancel.cancel()).is_err());
}

/// A log whose passes leave that many instructions.
fn log_of_sizes(sizes: &[usize]) -> String {
    let mut log = String::new();
    for size in sizes {
        let code: String = (0..*size).map(|value| format!("    32 %{value} = undefined\n")).collect();
        let header = "shader: MESA_SHADER_COMPUTE\nsource_sha1: {0x00000007, 0x00000000}\ndecl_function main ()";
        log += &format!("nir_to_{size}\n{header}\nimpl main {{\n    block b0:\n{code}    block b1:\n}}\n");
    }
    log
}

fn copies(log: &str, order: Order) -> Vec<ShaderCopy> {
    histories(&Document::new(log), order, &Cancel::default(), &|_, _| {}).unwrap().remove(0).copies
}

#[test]
fn the_largest_change_of_either_sign_comes_first() {
    let sorted = copies(&log_of_sizes(&[10, 9, 9, 30, 25]), Order::Change);
    assert_eq!(
        sorted.iter().map(|copy| copy.change).collect::<Vec<_>>(),
        [Some(21), Some(-5), Some(-1), Some(0), None]
    );
}

#[test]
fn a_copy_that_is_cut_off_has_no_size_change_or_diff() {
    let whole = log_of_sizes(&[10, 9, 8]);
    for end in ["    32 %3", "= undefined", "    block b0", "impl main", "decl_function"] {
        let text = &whole[..whole.rfind(end).unwrap()];
        let (log, last) = (Document::new(text), copies(text, Order::Change).pop().unwrap());
        assert_eq!((last.shader, last.size().as_str(), last.change), (3, "cut off", None), "{end}");
        let refusal = diff::of_pass(&log, 2).unwrap_err();
        assert_eq!(refusal, "nir_to_8 (shader 3) is cut off, so what nir_to_8 changed is unknown");
        assert_eq!(search(Fault::Invalid, &log, None).headline, "No error in 2 shaders; 1 skipped.");
        assert_eq!(search(Fault::BehaviourChange, &log, None).undecided.pop().unwrap().reason, "shader 3 is cut off");
    }
}

#[test]
fn a_copy_keeps_its_fingerprint_until_its_pass_its_text_or_its_predecessor_changes() {
    let second = |log: String| copies(&log, Order::Log).remove(1).fingerprint;
    let seen = second(log_of_sizes(&[10, 9]));
    assert_eq!(second(format!("chatter\n{}", log_of_sizes(&[10, 9, 8]))), seen);
    assert_ne!(second(log_of_sizes(&[11, 9])), seen);
    assert_ne!(second(log_of_sizes(&[10, 9]).replace("nir_to_9", "nir_other")), seen);
    assert_ne!(second(log_of_sizes(&[10, 8]).replace("nir_to_8", "nir_to_9")), seen);
}
