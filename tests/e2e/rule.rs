//! `rule`

use expect_test::expect;

use crate::command_line::run;

#[test]
fn the_exit_status_is_the_verdict() {
    let status = |rule: &str| run(&["rule", "-"], format!("\u{feff}{rule},\r\n")).status;
    let rules = ["(('iadd', 'a@8', 0), a)", "(('iadd', a, 1), a)", "(('iadd', a), a)", "(('iadd', 'a(is_new)', 1), a)"];
    assert_eq!(rules.map(status), [0, 1, 2, 3]);
}

#[test]
fn a_malformed_rule_is_shown_with_its_fault() {
    let ended = run(&["rule", "(('iadd', a, 0), # \u{1b}[2J\n ('ineg', b))"], "");
    expect![[r#"
        error: the pattern has no such variable
          |
        2 |  ('ineg', b))
          |           ^
    "#]]
    .assert_eq(&ended.stderr);
}

#[test]
fn matches_are_listed_with_their_lines() {
    let dump = "32x2 %1 = @load_input (%0)\n32 %2 = fneg %1.y\n32 %3 = fabs %2\n";
    let ended = run(&["rule", "(('fabs@32', ('fneg', 'a(is_not_negative)')), a)", "--find", "-"], dump);
    assert_eq!(ended.status, 0);
    expect![[r#"
        right
          a@32  holds for 65680 edge and random inputs
        note: it fails on the other zero, which Mesa's matcher takes for the same:
          a           = 0x80000000 (-0.0)
          pattern     = 0x00000000 (0.0)
          replacement = 0x80000000 (-0.0)
        note: it fails in a shader that flushes denormals:
          a           = 0x00000001 (1e-45)
          pattern     = 0x00000000 (0.0)
          replacement = 0x00000001 (1e-45)
        -:3: %3 with a = %1.y, if is_not_negative(%1.y)
        -: 1 match, in 1 of 1 shader
    "#]]
    .assert_eq(&ended.stdout);
}
