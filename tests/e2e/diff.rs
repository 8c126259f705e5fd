//! `diff` on folders, and the commands with which an editor compares two runs.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::SUM;
use crate::client::Client;
use crate::command_line::run;

const BIAS: &str = include_str!("fixtures/bias.navi31.log");
const CONTENT_MODIFIED: i32 = -32801;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn diff(runs: [&TempDir; 2]) -> (i32, Value) {
    let [a, b] = runs.map(|folder| folder.path().to_str().unwrap());
    let ended = run(&["diff", "--format", "json", a, b], "");
    (ended.status, serde_json::from_str(&ended.stdout).unwrap_or_else(|_| ended.stderr.into()))
}

fn longer_sum() -> String {
    SUM.replace("%11 = imul %10, %10", "%16 = iabs %10\n        32    %11 = imul %16, %16")
}

#[test]
fn a_run_is_the_same_however_its_files_were_named_and_saved() {
    let before = folder(&[("game/sum.nir", SUM), ("1.log", BIAS), ("notes.txt", "no shader"), (".hidden/x", SUM)]);
    let prefixed: String = BIAS.lines().flat_map(|line| ["E MESA: ", line, "\r\n"]).collect();
    let after = folder(&[("game/sum.nir", &format!("\u{feff}{SUM}")), ("renamed.log", &prefixed)]);
    let with_returns = folder(&[("game/sum.nir", &SUM.replace('\n', "\r")), ("1.log", &BIAS.replace('\n', "\r"))]);
    let highlighted = SUM.replace("imul", "\x1b[31mimul\x1b[0m");
    let decorated = folder(&[("game/sum.nir", &highlighted), ("1.log", &BIAS.replace("  ", "\u{a0} "))]);
    for other in [&after, &with_returns, &decorated] {
        let (status, report) = diff([&before, other]);
        assert_eq!((status, &report["headline"]), (0, &json!("2 pairs: 2 the same.")), "{report}");
    }
}

#[test]
fn a_shader_without_a_hash_pairs_only_within_its_file() {
    let (status, report) = diff([&folder(&[("a.nir", SUM)]), &folder(&[("b.nir", SUM)])]);
    let unpaired = [0, 1].map(|side| report["unpaired"][side].as_array().unwrap().len());
    assert_eq!((status, unpaired), (1, [1, 1]), "{report}");
}

#[test]
fn only_a_difference_exits_with_1() {
    let before = folder(&[("sum.nir", SUM)]);
    let (status, report) = diff([&before, &folder(&[("sum.nir", &longer_sum())])]);
    let [old, new] = [0, 1].map(|side| report["totals"]["NIR instructions"][side].as_u64().unwrap());
    assert_eq!((status, &report["hurt"]["count"], new - old), (1, &json!(1), 1), "{report}");
    assert_eq!(diff([&before, &folder(&[("sum.nir", &SUM[..SUM.find("block b4").unwrap()])])]).0, 3);
    let (status, message) = diff([&before, &folder(&[])]);
    assert!(status == 2 && message.to_string().contains("has no NIR shader"), "{message}");
}

#[test]
fn an_editor_opens_a_pair_unless_its_file_has_changed() {
    let (before, after) = (folder(&[("sum.nir", SUM)]), folder(&[("sum.nir", &longer_sum())]));
    let [uri, other] = [&before, &after].map(|folder| format!("file://{}", folder.path().display()));
    let mut client = Client::opening(SUM);
    let report = client.command("nir.compare", json!({ "uri": uri, "other": other }));
    let pair = json!({ "places": report["hurt"]["shaders"][0]["places"] });
    let texts = client.command("nir.comparePair", pair.clone());
    let has_it = ["before", "after"].map(|side| texts[side].as_str().unwrap().contains("= iabs"));
    assert_eq!(has_it, [false, true], "{texts}");
    fs::write(after.path().join("sum.nir"), SUM).unwrap();
    assert_eq!(client.try_command("nir.comparePair", pair)["error"]["code"], CONTENT_MODIFIED);
}
