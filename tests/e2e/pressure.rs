//! `pressure`, `log --pressure`, and the commands behind an editor's bars.

use expect_test::expect;
use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions};
use crate::command_line::run;

/// Counting from 0.
fn line_of(text: &str) -> usize {
    SUM.lines().position(|line| line.contains(text)).expect(text)
}

fn names(live: &Value) -> Vec<&str> {
    live["values"].as_array().unwrap().iter().map(|value| value["name"].as_str().unwrap()).collect()
}

#[test]
fn the_command_line_counts_lines_from_one() {
    let line = line_of("%15 = ") + 1;
    let ended = run(&["pressure", "--format", "json", "--line", &line.to_string(), "-"], SUM);
    let live: Value = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
    assert_eq!((names(&live), &live["line"], &live["vector"]), (vec!["%7", "%15"], &json!(line), &json!(2)));
    let sum = &live["values"][0];
    assert_eq!([&sum["def"]["line"], &sum["lastUse"]["line"]], [&json!(line_of("%7 = ") + 1), &json!(line + 1)]);
}

#[test]
fn a_log_has_the_peak_after_each_pass() {
    let uniform = SUM.replace("@load_local_invocation_id", "@load_workgroup_id");
    let ended = run(&["log", "--pressure", "-"], format!("nir_first\n{SUM}\nnir_second\n{uniform}"));
    expect![[r#"
        compute shader sum of squares
          shader      line  instructions  change  vector  scalar  pass
               1         2            18               2       3  nir_first
               2        47            18               0       4  nir_second
    "#]]
    .assert_eq(&ended.stdout);
}

#[test]
fn an_editors_bars_follow_an_edit() {
    let mut client = Client::opening(SUM);
    let at = json!({ "line": line_of("%15 = ") });
    assert_eq!(names(&client.command("nir.liveValues", at.clone())), ["%7", "%15"]);
    assert_eq!(client.command("nir.pressure", at.clone())["peak"]["vector"], 2);
    client.edit(Positions::utf16(SUM).of("local_invocation"), "workgroup");
    assert_eq!(client.command("nir.pressure", at)["peak"]["vector"], 0);
}
