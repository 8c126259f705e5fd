//! The commands of `docs/reference/protocol.md`, lenses, and `nir-lsp log`.

use expect_test::expect;
use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI, actions_in};
use crate::command_line::run;

const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 1, 1, 1
decl_function main (0 params)

impl main {
    block b0:
    32    %0 = load_const (0x00000000)
    32    %1 = @load_ubo (%0 (0x0), %0 (0x0)) (align_mul=4, align_offset=0, range_base=0, range=4)
    32    %2 = iabs %1
    32    %3 = ineg %1
               @store_ssbo (%3, %0 (0x0), %0 (0x0)) (wrmask=x, access=none, align_mul=4, align_offset=0)
    block b1:
}
";

/// `nir_opt_dce` is right and renumbers, and `nir_opt_wrong` is not.
fn log() -> String {
    let cleaned = SHADER.replace("    32    %2 = iabs %1\n", "").replace("%3", "%2");
    format!("nir_lower_io\n{SHADER}\nnir_opt_dce\n{cleaned}\nnir_opt_wrong\n{}", cleaned.replace("ineg", "inot"))
}

impl Client {
    pub(crate) fn try_command(&mut self, command: &str, mut argument: Value) -> Value {
        argument.as_object_mut().unwrap().entry("uri").or_insert(URI.into());
        self.attempt("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }))
    }

    #[track_caller]
    pub(crate) fn command(&mut self, command: &str, argument: Value) -> Value {
        let mut response = self.try_command(command, argument);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    pub(crate) fn params_of(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)["params"].take()
    }

    /// With the lazy ones resolved.
    fn lens_commands(&mut self) -> Vec<Value> {
        let lenses = self.request("textDocument/codeLens", json!({ "textDocument": { "uri": URI } }));
        items(&lenses).map(|lens| self.request("codeLens/resolve", lens.clone())["command"].take()).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn a_pass_is_listed_shown_and_applied_to_the_version_that_was_shown() {
    let mut client = Client::usual(json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } }));
    client.open(SHADER);
    let passes = client.command("nir.passes", json!({}));
    let pass = |name: &str| items(&passes["passes"]).find(|pass| pass["name"] == name).unwrap();
    assert_eq!(pass("opt_dce")["effect"], "1 fewer instruction");
    assert_eq!([&pass("opt_cse")["effect"], &pass("opt_cse")["refusal"]], [&Value::Null; 2]);

    let diff = client.command("nir.passDiff", json!({ "pass": "nir_opt_dce" }));
    assert_eq!((&diff["version"], &diff["before"], &diff["endLine"]), (&json!(1), &json!(SHADER), &json!(13)));
    assert!(diff["unified"].as_str().unwrap().contains("\n-    32    %2 = iabs %1\n"));
    assert_eq!(client.command("nir.applyPass", json!({ "pass": "opt_dce", "version": 1 }))["applied"], true);
    let edit = client.params_of("workspace/applyEdit")["edit"].take();
    assert_eq!(edit["documentChanges"][0]["textDocument"]["version"], 1);
    assert_eq!(Positions::utf16(SHADER).apply(&edit), diff["after"]);
    assert_eq!(client.command("nir.applyPass", json!({ "pass": "opt_cse" }))["applied"], false);

    client.edit(Positions::utf16(SHADER).of("iabs %1"), "iabs %9");
    assert_eq!(
        client.try_command("nir.applyPass", json!({ "pass": "opt_dce", "version": 1 }))["error"]["code"],
        -32801
    );
    assert_eq!(client.command("nir.passes", json!({}))["passes"][0]["refusal"]["line"], 8);
}

#[test]
fn each_target_has_a_preview_that_follows_edits_and_a_hover() {
    let mut client = Client::opening(SUM);
    let line_of = |needle: &str| Positions::utf16(SUM).of(needle)["start"]["line"].take();
    let commands = client.lens_commands();
    let targets: Vec<_> = commands.iter().filter_map(|command| command["arguments"][0].get("target")).collect();
    assert!(!targets.is_empty());
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "hover": { "machineCode": targets } } }));
    let hover = client.request("textDocument/hover", Positions::utf16(SUM).at("@load_ssbo"));
    for target in &targets {
        let preview = client.command("nir.preview", json!({ "target": target }));
        let load = items(&preview["lines"]).find(|line| line["line"] == line_of("@load_ssbo")).unwrap();
        assert_eq!(items(&load["live"]).count(), items(&preview["registers"]).count());
        assert!(hover["contents"]["value"].as_str().unwrap().contains(load["text"].as_str().unwrap().trim()));
    }

    client.edit(Positions::utf16(SUM).of("imul %10"), "imul %99");
    let preview = client.command("nir.preview", json!({ "target": targets[0] }));
    assert_eq!((&preview["version"], &preview["error"]["line"]), (&json!(2), &line_of("imul")));
}

#[test]
fn errors_say_why() {
    let mut client = Client::opening(&log());
    let calls = [
        ("nir.unheardOf", json!({})),
        ("nir.graph", json!({ "shader": 4 })),
        ("nir.graph", json!({ "shader": 0 })),
        ("nir.graph", json!({ "uri": "untitled:closed" })),
        ("nir.passDiff", json!({})),
        ("nir.passDiff", json!({ "pass": "opt_nothing" })),
        ("nir.logDiff", json!({ "line": 0 })),
    ];
    let errors = calls.map(|(command, argument)| {
        let error = client.try_command(command, argument)["error"].take();
        format!("{} {}\n", error["code"], error["message"].as_str().unwrap())
    });
    expect![[r#"
        -32602 there is no command `nir.unheardOf`
        -32602 test.nir has 3 shaders, so there is no shader 4
        -32602 invalid value: integer `0`, expected a nonzero usize
        -32602 untitled:closed is not open, and not a file
        -32602 missing field `pass`
        -32602 there is no pass `opt_nothing`
        -32803 test.nir: nir_lower_io (shader 1) is the first copy of its shader, so there is none to compare it with
    "#]]
    .assert_eq(&errors.concat());
}

#[test]
fn a_log_that_is_not_open_is_read_from_disk_until_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("passes.log");
    let uri = lsp_types::Url::from_file_path(&path).unwrap();
    let mut client = Client::with(json!({}));
    assert_eq!(client.try_command("nir.log", json!({ "uri": uri }))["error"]["code"], -32803);

    std::fs::write(&path, log()).unwrap();
    let list = client.command("nir.log", json!({ "uri": uri }));
    let copy = json!({
        "shader": 2, "pass": "nir_opt_dce", "line": 16, "previous": 1, "instructions": 4, "change": -1, "errors": 0,
        "cutOff": false, "fingerprint": list["histories"][0]["copies"][1]["fingerprint"].as_str().unwrap(),
    });
    assert_eq!((&list["version"], &list["histories"][0]["copies"][1]), (&Value::Null, &copy));
    assert_eq!(client.command("nir.logDiff", json!({ "uri": uri, "line": 15 }))["copy"], copy);
    assert_eq!(client.command("nir.shaderText", json!({ "uri": uri, "line": 999 }))["title"], "nir_opt_wrong");
    assert_eq!(client.command("nir.firstBehaviourChange", json!({ "uri": uri }))["found"]["copy"]["shader"], 3);
    assert_eq!(client.command("nir.firstInvalid", json!({ "uri": uri }))["checked"], 3);

    std::fs::write(&path, SUM).unwrap();
    let graph = client.command("nir.graph", json!({ "uri": uri }));
    assert!(items(&graph["functions"][0]["edges"]).any(|edge| edge["kind"] == "back"));
}

#[test]
fn a_fingerprint_outlives_reopening_and_appending_but_not_a_new_dump() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my passes.log");
    let uri = lsp_types::Url::from_file_path(&path).unwrap();
    let open = |text: &str| json!({ "textDocument": { "uri": uri, "languageId": "nir", "version": 1, "text": text } });
    let mut client = Client::with(json!({}));
    client.notify("textDocument/didOpen", open(&log()));
    let list = client.command("nir.log", json!({ "uri": uri }));
    assert_eq!(client.command("nir.firstInvalid", json!({ "uri": uri }))["fingerprint"], list["fingerprint"]);
    let row = json!({ "uri": uri, "shader": 2, "fingerprint": list["histories"][0]["copies"][1]["fingerprint"] });

    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    std::fs::write(&path, format!("{}nir_opt_if\n{SHADER}", log())).unwrap();
    assert_eq!(client.command("nir.logDiff", row.clone())["name"], "nir_opt_dce (shader 2) of my passes.log");
    assert_ne!(client.command("nir.log", json!({ "uri": uri }))["fingerprint"], list["fingerprint"]);

    std::fs::write(&path, "").unwrap();
    assert_eq!(client.command("nir.log", json!({ "uri": uri }))["note"], "my passes.log is empty");
    std::fs::remove_file(&path).unwrap();
    let missing = client.try_command("nir.logDiff", row.clone());
    assert_eq!(missing["error"]["message"], "my passes.log does not exist any more");

    for dump in [log().replace("iabs", "isign"), SHADER.into()] {
        client.notify("textDocument/didOpen", open(&dump));
        assert_eq!(client.try_command("nir.logDiff", row.clone())["error"]["code"], -32801);
    }
}

#[test]
fn a_pass_applies_only_to_the_text_that_was_shown() {
    let mut client = Client::opening(SHADER);
    let seen = client.command("nir.passDiff", json!({ "pass": "opt_dce" }))["fingerprint"].take();
    let apply = json!({ "pass": "opt_dce", "fingerprint": seen });
    client.open(&SHADER.replace("iabs", "isign"));
    assert_eq!(client.try_command("nir.applyPass", apply.clone())["error"]["code"], -32801);
    client.open(SHADER);
    assert_eq!(client.command("nir.applyPass", apply)["applied"], true);
}

#[test]
fn the_disassembly_below_a_shader_is_that_shaders() {
    let mut client = Client::opening(&format!("chatter\n{SHADER}\ndisasm:\n  s_endpgm\n\nnir_opt_dce\n{SHADER}done\n"));
    let shaders = [0, 14, 16, 17, 18, 19, 32].map(|line| client.command("nir.graph", json!({ "line": line })));
    assert_eq!(shaders.map(|mut graph| graph["shader"].take()), [1, 1, 1, 1, 2, 2, 2]);
}

#[test]
fn a_search_counts_lines_as_the_editor_that_opens_does() {
    let mut client = Client::opening(&log());
    let search = client.command("nir.firstBehaviourChange", json!({ "shaderLines": true }));
    let file = search["file"].as_str().unwrap();
    assert_eq!(search["headline"], format!("{file}: nir_opt_wrong (shader 3) changed behaviour."));
    assert!(search["summary"].as_str().unwrap().contains("(line 10 of shader 3) after it"), "{search}");
    assert_eq!(search["found"]["line"], 38);
}

#[test]
fn log_says_that_a_shader_is_cut_off() {
    let log = log();
    expect![[r#"
        compute shader
          shader      line  instructions  change  pass
               2        17             4      -1  nir_opt_dce
               1         2             5          nir_lower_io
               3        31       cut off          nir_opt_wrong
    "#]]
    .assert_eq(&run(&["log", "--order", "change", "-"], &log[..log.rfind("@store_ssbo").unwrap()]).stdout);
}

#[test]
fn without_a_plugin_a_lens_opens_a_file_that_lasts_until_shutdown() {
    let mut client = Client::with(json!({ "window": { "showDocument": { "support": true } } }));
    client.open(&log());
    let commands = client.lens_commands();
    assert_eq!(commands[0], json!({ "title": "5 instructions", "command": "" }));
    let diff = commands.iter().find(|command| command["title"] == "4 instructions (-1): show the diff").unwrap();
    client.request("workspace/executeCommand", diff.clone());
    let uri: lsp_types::Url = serde_json::from_value(client.params_of("window/showDocument")["uri"].take()).unwrap();
    let path = uri.to_file_path().unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), run(&["log", "--diff", "2", "-"], log()).stdout);
    client.request("shutdown", Value::Null);
    assert!(!path.parent().unwrap().exists());
}

#[test]
fn an_editor_that_cannot_be_asked_to_open_a_place_is_told_it() {
    let log = log();
    let mut client = Client::opening(&log);
    let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(&log).of("iabs")));
    let search =
        items(&actions).find(|action| action["title"] == "Find the first pass that changed behaviour").unwrap();
    client.request("workspace/executeCommand", search["command"].clone());
    let message = client.params_of("window/showMessage")["message"].as_str().unwrap().to_owned();
    assert!(
        message.contains(".nir: nir_opt_wrong (shader 3) changed behaviour") && message.ends_with(":39"),
        "{message}"
    );
}

#[test]
fn helix_is_asked_to_open_a_view_although_it_does_not_offer_to() {
    let mut client = Client::spawn();
    client.request("initialize", json!({ "capabilities": {}, "clientInfo": { "name": "helix" } }));
    client.notify("initialized", json!({}));
    client.open(SHADER);
    client.command("nir.show", json!({ "view": "graph" }));
    assert!(client.params_of("window/showDocument")["uri"].as_str().unwrap().ends_with("graph.txt"));
    client.request("shutdown", Value::Null);
}

#[test]
fn a_plugin_takes_over_the_views() {
    let offers_show = |options: Value| {
        let params = json!({ "capabilities": {}, "initializationOptions": options });
        let result = Client::spawn().request("initialize", params);
        items(&result["capabilities"]["executeCommandProvider"]["commands"]).any(|name| name == "nir.show")
    };
    assert!(offers_show(Value::Null) && !offers_show(json!({ "clientViews": true })));
}

#[test]
fn a_strict_search_does_not_pass_what_it_skipped() {
    let innocent = log().replace("inot", "ineg");
    let cut_off = format!("{innocent}nir_opt_cse\nshader: MESA_SHADER_COMPUTE\nimpl main {{\n    block b0:\n");
    let status =
        |log: &str, strict: &[&str]| run(&[&["log", "--first-behaviour-change", "-"], strict].concat(), log).status;
    assert_eq!([&innocent, &cut_off, &log()].map(|log| status(log, &[])), [0, 0, 1]);
    assert_eq!([&innocent, &cut_off, &log()].map(|log| status(log, &["--strict"])), [0, 3, 1]);
}

#[test]
fn log_lists_compares_and_searches() {
    let calls: [&[&str]; 6] = [
        &[],
        &["--diff", "2"],
        &["--diff", "1"],
        &["--first-invalid"],
        &["--first-behaviour-change"],
        &["--format", "json", "--shader", "2"],
    ];
    let transcript = calls.map(|flags| {
        let ended = run(&[&["log", "-"], flags].concat(), log());
        format!("$ {flags:?} exits with {}\n{}{}", ended.status, ended.stdout, ended.stderr)
    });
    expect![[r#"
        $ [] exits with 0
        compute shader
          shader      line  instructions  change  pass
               1         2             5          nir_lower_io
               2        17             4      -1  nir_opt_dce
               3        31             4          nir_opt_wrong
        $ ["--diff", "2"] exits with 0
        --- nir_lower_io (shader 1)
        +++ nir_opt_dce (shader 2)
        @@ -6,7 +6,6 @@
             block b0:
             32    %0 = load_const (0x00000000)
             32    %1 = @load_ubo (%0 (0x0), %0 (0x0)) (align_mul=4, align_offset=0, range_base=0, range=4)
        -    32    %4 = iabs %1
             32    %2 = ineg %1
                        @store_ssbo (%2, %0 (0x0), %0 (0x0)) (wrmask=x, access=none, align_mul=4, align_offset=0)
             block b1:
        $ ["--diff", "1"] exits with 1
        error: nir_lower_io (shader 1) is the first copy of its shader, so there is none to compare it with
        $ ["--first-invalid"] exits with 0
        No error in 3 shaders.
        $ ["--first-behaviour-change"] exits with 1
        -:39: nir_opt_wrong (shader 3) changed behaviour: `%2 = inot %1` gives -3, where `ineg` gave -2. So at byte 0 of buffer 0, thread 1 writes 0xfffffffe (-2) (line 26) before the pass and writes 0xfffffffd (-3) (line 40) after it, given byte 0 of uniform buffer 0 = 0x00000002 (2).
        @@ -6,7 +6,7 @@
             block b0:
             32    %0 = load_const (0x00000000)
             32    %1 = @load_ubo (%0 (0x0), %0 (0x0)) (align_mul=4, align_offset=0, range_base=0, range=4)
        -    32    %2 = ineg %1
        +    32    %2 = inot %1
                        @store_ssbo (%2, %0 (0x0), %0 (0x0)) (wrmask=x, access=none, align_mul=4, align_offset=0)
             block b1:
         }
        To shrink the pair: nir-lsp reduce --shader 2,3 -
        $ ["--format", "json", "--shader", "2"] exits with 0
        {"histories":[{"copies":[{"change":null,"cutOff":false,"errors":0,"fingerprint":"3b898e3b716948ab","instructions":5,"line":2,"pass":"nir_lower_io","previous":null,"shader":1},{"change":-1,"cutOff":false,"errors":0,"fingerprint":"49d952cb22a82b25","instructions":4,"line":17,"pass":"nir_opt_dce","previous":1,"shader":2},{"change":0,"cutOff":false,"errors":0,"fingerprint":"85dec11dd7ee4726","instructions":4,"line":31,"pass":"nir_opt_wrong","previous":2,"shader":3}],"name":"compute shader"}]}
    "#]].assert_eq(&transcript.concat());
}
