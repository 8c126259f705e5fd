//! `equiv`'s answers, and the inputs that it can be given.

use expect_test::expect;
use serde_json::Value;

use crate::command_line::run;

/// Two fragments that differ only if `%1` has a value that no search will find.
fn pair() -> String {
    let fragment = |op| {
        format!(
            "```\n32 %2 = bitfield_reverse %1\n32 %3 = imul %2, %2\n32 %4 = ixor %3, %1\n32 %5 = load_const ({HASH:#010x})\n\
             1 %6 = ieq %4, %5\nif %6 {{\n32 %7 = {op} %0, %1\n@store_ssbo (%7, %5, %5) (wrmask=x)\n}}\n```\n"
        )
    };
    format!("Before:\n\n{}\nAfter:\n\n{}", fragment("iadd"), fragment("isub"))
}

const KEY: u32 = 0x1234_5678;
const HASH: u32 = KEY.reverse_bits().wrapping_pow(2) ^ KEY;

fn equiv(flags: &[&str]) -> crate::command_line::Ended {
    run(&[&["equiv", "--shader", "1,2", "-", "-"], flags].concat(), pair())
}

#[test]
fn a_store_that_no_run_reached_is_named() {
    let ended = equiv(&[]);
    assert_eq!(ended.status, 3);
    expect![[r#"
        undecided: no run reached the second shader's `@store_ssbo` (-:25)
        the runs reached 0 of 1 effect and 1 of 2 branches in each shader
        assuming that nothing later uses %2, %3, %4, %6, %7
    "#]]
    .assert_eq(&ended.stdout);
    let json: Value = serde_json::from_str(&equiv(&["--format", "json"]).stdout).unwrap();
    expect![[r#""undecided" null {"branches":2,"branchesTaken":1,"effects":1,"missed":[25],"reached":0,"unchanged":0,"unreachable":0}"#]].assert_eq(&format!("{} {} {}", json["verdict"], json["origin"], json["coverage"][1]));
}

#[test]
fn a_given_input_reaches_it() {
    let ended = equiv(&["--input", &format!("%1={KEY}"), "--input", "%0=0", "--format", "json"]);
    let json: Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!((ended.status, json["verdict"].as_str()), (1, Some("different")));
    expect![[r#"[{"action":"writes 0x12345678 (305419896)","line":11},{"action":"writes 0xedcba988 (-305419896)","line":25}]"#]].assert_eq(&json["counterexample"]["observations"].to_string());
}

#[test]
fn giving_what_no_run_uses_is_a_bad_call() {
    let ended = [equiv(&["--input", "%9=1"]), equiv(&["--buffer", "push=words:1"])];
    assert!(ended.iter().all(|ended| ended.status == 2));
    expect![[r#"
        error: no run read an input named `%9`. The inputs are:
          %0
          %1
        error: no run used buffer push. None is used by its number, so try --input
    "#]]
    .assert_eq(&ended.map(|ended| ended.stderr).concat());
}
