use expect_test::expect;

use super::print::Style;
use super::report::Verdict;
use super::*;
use crate::document::Document;

const BIAS: &str = include_str!("../../../../tests/e2e/fixtures/bias.navi31.log");

/// A shader that stores its thread's number after each of `opcodes`.
fn shader(name: &str, opcodes: &[&str]) -> String {
    let mut text = format!(
        "shader: MESA_SHADER_COMPUTE\nname: {name}\nworkgroup_size: 64, 1, 1\ndecl_function main () (entrypoint)\n\n\
         impl main {{\n    block b0:\n    32 %0 = @load_local_invocation_index\n"
    );
    for (source, opcode) in opcodes.iter().enumerate() {
        text += &format!("    32 %{} = {opcode} %{source}\n", source + 1);
    }
    let last = opcodes.len();
    text + &format!(
        "    @store_shared (%{last}, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)\n    block b1:\n}}\n"
    )
}

/// `BIAS` with RADV's figures.
fn with_figures(instructions: u32, waves: u32) -> String {
    format!(
        "{BIAS}\nPixel Shader:\n*** SHADER STATS ***\nCode size: 324\nSubgroups per SIMD: {waves}\n\
         Instructions: {instructions}\n********************\n"
    )
}

fn compare_by(by: Option<&str>, texts: [&str; 2]) -> Result<Report, String> {
    let [a, b] = [0, 1].map(|side| Run::File(Dump::new(Path::new(["a", "b"][side]), Document::new(texts[side]))));
    let (tables, cancel) = (Tables::default(), &Cancel::default());
    runs([&a, &b], Options { by, most_listed: 2, tables, cancel, on_progress: &|_, _| {} })
}

fn compare(before: &str, after: &str) -> Report {
    compare_by(None, [before, after]).unwrap()
}

#[test]
fn shaders_pair_by_name_in_any_order_and_the_worst_come_first() {
    let run = |shaders: &[(&str, usize)]| -> String {
        shaders.iter().map(|&(name, length)| shader(name, &vec!["ineg"; length])).collect()
    };
    let before = run(&[("slightly", 8), ("badly", 2), ("somewhat", 4), ("better", 6), ("same", 1), ("gone", 1)]);
    let after = run(&[("new", 1), ("same", 1), ("better", 2), ("somewhat", 6), ("badly", 6), ("slightly", 9)]);
    expect![[r#"
        5 pairs: 3 hurt, 1 helped, 1 the same. 1 shader only in A. 1 shader only in B.
        Judged by NIR counts, for lack of the driver's figures: 5 pairs.

        Totals that changed:
          statistic         in all pairs       in those affected  helped  hurt
          NIR instructions  31 → 34 (+9.68%)   28 → 31 (+10.71%)       1     3
          NIR ALU           21 → 24 (+14.29%)  20 → 23 (+15.00%)       1     3

        The worst of each:
          statistic         change            shader
          NIR instructions  4 → 8 (+100.00%)  compute shader badly
          NIR ALU           2 → 6 (+200.00%)  compute shader badly

        Hurt, the first 2 of 3:
          change                             numbers  shader
          NIR instructions 4 → 8 (+100.00%)      2,5  compute shader badly
          NIR instructions 6 → 8 (+33.33%)       3,4  compute shader somewhat

        Helped:
          change                            numbers  shader
          NIR instructions 8 → 4 (-50.00%)      4,3  compute shader better

        Only in A:
          number  shader
               6  compute shader gone

        Only in B:
          number  shader
               1  compute shader new

        Totals with the unpaired shaders:
          statistic          A   B
          NIR ALU           22  25
          NIR instructions  34  37
    "#]]
    .assert_eq(&print::report(&compare(&before, &after), Style::Text));
}

#[test]
fn numbering_is_no_difference_but_an_opcode_is() {
    let before = shader("one", &["ineg", "inot"]);
    assert_eq!(compare(&before, &before.replace("%1", "%7")).verdict, Verdict::Same);
    expect![[r#"
        1 pair: 1 otherwise changed.
        Judged by NIR counts, for lack of the driver's figures: 1 pair.

        **NIR**

        | opcode | A | B | change |
        | --- | --: | --: | --: |
        | `iabs` | 0 | 1 | +1 |
        | `inot` | 1 | 0 | -1 |

        ```diff
        --- shader 1 of a
        +++ shader 1 of b
        @@ -7,7 +7,7 @@
             block b0:
             32 %0 = @load_local_invocation_index
             32 %1 = ineg %0
        -    32 %2 = inot %1
        +    32 %2 = iabs %1
             @store_shared (%2, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)
             block b1:
         }
        ```
    "#]]
    .assert_eq(&print::report(&compare(&before, &before.replace("inot", "iabs")), Style::Markdown));
}

#[test]
fn the_drivers_figures_judge_and_more_waves_are_better() {
    let (before, after) = (with_figures(60, 16), with_figures(66, 20));
    let report = compare(&before, &after);
    assert_eq!(report.notes, ["Judged by the driver's own figures: 1 pair."]);
    assert_eq!(report.hurt.shaders[0].summary, "Instructions 60 → 66 (+10.00%)");
    let by_waves = compare_by(Some("subgroups per simd"), [&before, &after]).unwrap();
    assert_eq!((by_waves.hurt.count, by_waves.helped.count), (0, 1));
    assert!(compare_by(Some("speed"), [&before, &after]).unwrap_err().starts_with("there is no statistic `speed`"));
}

#[test]
fn a_figure_of_the_drivers_sums_up_a_change_before_any_of_ours() {
    let one_more_load = "32 %55 = @load_shared (%4) (base=0, align_mul=4, align_offset=0)\n    32    %53 =";
    let report = compare(&with_figures(60, 16), &with_figures(60, 15).replace("32    %53 =", one_more_load));
    assert_eq!(report.changed.shaders[0].summary, "Subgroups per SIMD 16 → 15 (-6.25%)");
}

#[test]
fn other_registers_are_a_difference_that_the_listings_diff_leaves_out() {
    let moved = BIAS.replace("v20", "v21").replace("cd000114", "cd000115").replace("0452030a", "0456030a");
    let report = compare(BIAS, &moved);
    assert_eq!(report.changed.shaders[0].summary, "other code, the same NIR and figures");
    let code = report.pair.unwrap().code.unwrap();
    assert_eq!((code.diff.unified.as_str(), code.note), ("", Some("The bytes differ, as when only registers do.")));
}

#[test]
fn a_source_that_changed_in_the_listing_shows() {
    let rewired = BIAS.replace("v_fmac_f32_e32 v16, s8, v7", "v_fmac_f32_e32 v16, s8, v8").replace("200e08", "201008");
    let unified = compare(BIAS, &rewired).pair.unwrap().code.unwrap().diff.unified;
    let changed: Vec<_> = unified.lines().skip(2).filter(|line| line.starts_with(['-', '+'])).collect();
    assert_eq!(changed, ["-    v_fmac_f32_e32 v16, s8, v7", "+    v_fmac_f32_e32 v16, s8, v8"]);
}

#[test]
fn a_dump_that_is_cut_off_is_neither_helped_nor_the_same() {
    for end in ["    32    %35", "After RA", "\texp mrt0"] {
        let report = compare(BIAS, &BIAS[..BIAS.find(end).unwrap()]);
        assert_eq!((report.verdict, report.helped.count), (Verdict::Undecided, 0), "{end}");
    }
}

#[test]
fn a_listing_that_is_not_read_is_the_same_only_to_the_letter() {
    let log = |code: &str| format!("{}\nNative code for unnamed CL shader:\n{code}\nend\n", shader("one", &[]));
    assert_eq!(compare(&log("add.f r0.x"), &log("add.f r0.x")).verdict, Verdict::Same);
    assert_eq!(compare(&log("add.f r0.x"), &log("mul.f r0.x")).verdict, Verdict::Undecided);
}

#[test]
fn logs_part_at_the_first_copy_that_differs() {
    let log = |copies: &[(&str, &[&str])]| -> String {
        copies.iter().map(|(pass, opcodes)| format!("{pass}\n{}\n", shader("one", opcodes))).collect()
    };
    let first: (&str, &[&str]) = ("nir_lower_io", &["ineg", "ineg", "inot"]);
    let last: (&str, &[&str]) = ("nir_opt_dce", &["inot"]);
    let parting = |middles: [&[(&str, &[&str])]; 2]| {
        let [before, after] = middles.map(|middle| log(&[&[first], middle, &[last]].concat()));
        compare(&before, &after).changed.shaders.pop().map(|change| change.parting.unwrap().message)
    };
    let (right, wrong) = (("nir_opt_algebraic", &["mov", "inot"][..]), ("nir_opt_algebraic", &["iabs", "inot"][..]));
    assert_eq!(parting([&[right], &[wrong]]).unwrap(), "they part at nir_opt_algebraic");
    let skipped = "they part after nir_lower_io: next, A has nir_opt_algebraic and B has nir_opt_dce";
    assert_eq!(parting([&[right], &[]]).unwrap(), skipped);
    // A pass may report progress and change nothing.
    assert_eq!(parting([&[right], &[("nir_opt_cse", first.1), right]]), None);
}

#[test]
fn a_shaders_name_stays_text_in_markdown() {
    let run = |opcodes| shader("a|b `c` <img>", opcodes) + &shader("other", &[]);
    let markdown = print::report(&compare(&run(&[]), &run(&["ineg"])), Style::Markdown);
    assert!(markdown.contains(r"a\|b `c` <img>") && markdown.contains("| ``"), "{markdown}");
}
