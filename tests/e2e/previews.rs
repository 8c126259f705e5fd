//! What a preview is for, what it leaves out, and whose figures stand beside it.

use std::fs;

use lsp_types::Url;
use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI};
use crate::command_line::run;

const DUMP: &str = include_str!("../../examples/driver.log");
const LOGS: [(&str, &str); 3] = [
    ("gfx1030", include_str!("aco/gfx1030.log")),
    ("gfx1100", include_str!("aco/gfx1100.log")),
    ("gfx1201", include_str!("aco/gfx1201.log")),
];

fn preview_of(client: &mut Client, uri: &str, target: &str, shader: usize) -> Value {
    let arguments = json!([{ "uri": uri, "target": target, "shader": shader }]);
    client.request("workspace/executeCommand", json!({ "command": "nir.preview", "arguments": arguments }))
}

fn preview(client: &mut Client, target: &str) -> Value {
    preview_of(client, URI, target, 1)
}

fn figure(figures: &Value, name: &str) -> Option<u64> {
    figures.as_array()?.iter().find(|figure| figure["name"] == name)?["value"].as_u64()
}

/// The driver's count of instructions, and ours before an edit.
fn compared(preview: &Value) -> (Option<u64>, Option<u64>) {
    assert_eq!(preview["error"], Value::Null);
    (figure(&preview["driverStatistics"], "Instructions"), figure(&preview["statisticsBefore"], "instructions"))
}

fn edited() -> String {
    DUMP.replacen("= frcp", "= mov", 1)
}

/// With other code, and other figures for it.
fn dumped_again() -> String {
    let mut text = edited().replace("Instructions: 57", "Instructions: 56");
    let start = text.find("\tv_rcp_f32").unwrap();
    text.replace_range(start..start + text[start..].find('\n').unwrap(), "\ts_nop 0 ; bf800000");
    text
}

fn reopen(client: &mut Client, text: &str) {
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    client.open(text);
}

#[test]
fn amd_code_is_for_the_listing_then_the_nir_then_the_setting() {
    let mut client = Client::opening(SUM);
    assert_eq!(preview(&mut client, "amd")["target"], "gfx1030");
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "nir": { "amdTarget": "gfx1201" } } }));
    assert_eq!(preview(&mut client, "amd")["target"], "gfx1201");
    assert_eq!(preview(&mut client, "gfx1030")["target"], "gfx1030");
    for (target, log) in LOGS {
        reopen(&mut client, log);
        let shown = preview(&mut client, "amd");
        assert_eq!(
            shown["lines"][0]["text"],
            format!("; The GPU is {target}, as in the driver's listing of this shader.")
        );
        // An earlier copy of a pass log has no listing of its own.
        reopen(&mut client, &format!("{SUM}\n{log}"));
        assert_eq!(preview(&mut client, "amd")["target"], target);
    }
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "nir": { "amdTarget": "gfx1030" } } }));
    reopen(
        &mut client,
        &SUM.replacen("    block b0:", "    block b0:\n32 %900 = @load_ttmp_register_amd (base=9)\n", 1),
    );
    assert_eq!(preview(&mut client, "amd")["target"], "gfx1201");
}

#[test]
fn the_drivers_figures_are_only_beside_the_text_and_the_gpu_that_they_are_of() {
    let mut client = Client::opening(DUMP);
    let first = preview(&mut client, "amd");
    let ours = figure(&first["statistics"], "instructions");
    assert_eq!(compared(&first), (Some(57), None));
    for other in ["gfx1030", "gfx1100", "gfx1201", "g13"].into_iter().filter(|&other| first["target"] != other) {
        assert_eq!(compared(&preview(&mut client, other)), (None, None), "{other}");
    }

    client.edit(Positions::utf16(DUMP).of("frcp"), "mov");
    assert_eq!(compared(&preview(&mut client, "amd")), (None, ours));
    assert_eq!(compared(&preview_of(&mut client, URI, "amd", 2)), (Some(68), None));
    // Undone, and then done again by a client that sends everything.
    client.edit(Value::Null, DUMP);
    assert_eq!(compared(&preview(&mut client, "amd")), (Some(57), None));
    client.edit(Value::Null, &edited());
    assert_eq!(compared(&preview(&mut client, "amd")), (None, ours));
    // Saved and reopened, and then the log grows.
    reopen(&mut client, &edited());
    assert_eq!(compared(&preview(&mut client, "amd")), (None, ours));
    client.edit(Value::Null, &format!("{}\n{SUM}", edited()));
    assert_eq!(compared(&preview(&mut client, "amd")), (None, ours));

    // Saved under another name.
    let document = json!({ "uri": "untitled:copy", "languageId": "nir", "version": 1, "text": edited() });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(compared(&preview_of(&mut client, "untitled:copy", "amd", 1)), (None, ours));

    client.edit(Value::Null, &dumped_again());
    assert_eq!(compared(&preview(&mut client, "amd")), (Some(56), None));
}

#[test]
fn a_listing_is_not_taken_for_that_of_an_earlier_copy() {
    let log = format!("nir_opt_dce\n{}\nnir_opt_cse\n{DUMP}", edited().split_inclusive("\n}\n").next().unwrap());
    let mut client = Client::opening(&log);
    let start = log.find("nir_opt_cse").unwrap();
    client.edit(Positions::utf16(&log).range(start..start + log[start..].find("\n}\n").unwrap() + 3), "");
    assert_eq!(compared(&preview(&mut client, "amd")), (None, None));
}

#[test]
fn edits_that_were_unsaved_at_opening_count() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dump.log");
    fs::write(&path, DUMP).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let (uri, mut client) = (Url::from_file_path(&path).unwrap(), Client::opening(SUM));
    let ours = figure(&preview_of(&mut client, uri.as_str(), "amd", 1)["statistics"], "instructions");
    let document = json!({ "uri": uri, "languageId": "nir", "version": 1, "text": edited() });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(compared(&preview_of(&mut client, uri.as_str(), "amd", 1)), (None, ours));
}

#[test]
fn a_shader_without_a_listing_is_compared_with_what_was_opened() {
    let mut client = Client::opening(SUM);
    let first = preview(&mut client, "g13");
    assert_eq!(compared(&first), (None, None));
    client.edit(Positions::utf16(SUM).of("imul"), "udiv");
    assert_eq!(compared(&preview(&mut client, "g13")), (None, figure(&first["statistics"], "instructions")));
    reopen(&mut client, &SUM.replacen("imul", "udiv", 1));
    assert_eq!(compared(&preview(&mut client, "g13")), (None, None));
}

#[test]
fn an_incomplete_listing_says_so_and_has_no_bytes() {
    let shader = format!("some output\n{}", SUM.replacen("imul", "inew", 1));
    let line = shader.lines().position(|line| line.contains("inew")).unwrap();
    let mut client = Client::opening(&shader);
    for target in ["gfx1030", "gfx1100", "gfx1201", "g13"] {
        let shown = preview(&mut client, target);
        assert_eq!(shown["gaps"], json!([{ "message": "`inew` is not supported on this target", "line": line }]));
        assert!(shown["headline"].as_str().unwrap().starts_with(&format!("{target}: INCOMPLETE, 1 gap, ")));

        let compile = |more: &[&str]| run(&[&["compile", "--target", target, "-"], more].concat(), &shader);
        let (plain, listing) = (compile(&[]), compile(&["--partial"]));
        assert_eq!((plain.status, plain.stdout.as_str(), listing.status), (1, "", 0));
        assert!(plain.stderr.ends_with("--partial shows the rest, with 1 gap\n"), "{}", plain.stderr);
        assert!(listing.stdout.starts_with("; INCOMPLETE: 1 gap."));
        let is_gap = |text: &str| text.starts_with(".gap `inew`") && text.contains(&format!("; line {}, ", line + 1));
        assert!(listing.stdout.lines().any(is_gap), "{}", listing.stdout);

        let (bytes, statistics) =
            (compile(&["--partial", "--emit", "bin"]), compile(&["--partial", "--emit", "stats"]));
        assert_eq!((bytes.status, bytes.stdout.as_str()), (1, ""));
        assert!(statistics.stdout.starts_with("incomplete") && !statistics.stdout.contains("code bytes"));
        let instructions = listing.stdout.lines().filter(|text| text.starts_with(' ')).count();
        assert!(statistics.stdout.contains(&format!("\ngaps: 1\ninstructions: {instructions}\n")));
        assert_eq!(run(&["verify", "--target", target, "-"], &shader).status, 3);

        let whole = |more: &[&str]| run(&[&["compile", "--target", target, "-"], more].concat(), SUM).stdout;
        assert_eq!(whole(&["--partial"]), whole(&[]));
    }
}
