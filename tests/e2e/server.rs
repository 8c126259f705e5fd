//! The main job, over the protocol: diagnostics, hover, navigation and code actions.

use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, actions_in};

fn sum() -> Positions<'static> {
    Positions::utf16(SUM)
}

fn lazy_client(text: &str) -> Client {
    let actions = json!({ "dataSupport": true, "disabledSupport": true, "resolveSupport": { "properties": ["edit"] } });
    let mut client = Client::usual(
        json!({ "textDocument": { "codeAction": actions }, "workspace": { "workspaceEdit": { "documentChanges": true } } }),
    );
    client.open(text);
    client
}

fn action(actions: &Value, title: &str) -> Value {
    let found = actions.as_array().unwrap().iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
    found.unwrap_or_else(|| panic!("no `{title}` in {actions:#}")).clone()
}

#[test]
fn diagnostics_follow_edits() {
    let mut client = Client::opening(SUM);
    let [unused] = &client.diagnostics()[..] else { panic!("expected one hint") };
    assert_eq!((&unused["code"], &unused["severity"], &unused["tags"]), (&json!("unused"), &json!(4), &json!([1])));

    client.edit(sum().of("%7, %11"), "%7, %8");
    let error = client.diagnostics().into_iter().find(|found| found["severity"] == 1).unwrap();
    assert_eq!(error["message"], "`iadd` needs sources of one size: %7 is 32-bit, %8 is 1-bit");
    assert_eq!(error["relatedInformation"][0]["location"]["range"]["start"], sum().of("%8 =")["start"]);
}

#[test]
fn hover_definition_references_and_highlights() {
    let mut client = Client::opening(SUM);
    let hover = client.request("textDocument/hover", sum().at("%10, %10"));
    assert!(hover["contents"]["value"].as_str().unwrap().contains("32 %10 = @load_ssbo"), "{hover}");
    assert_eq!(client.request("textDocument/definition", sum().at("%10, %10"))["range"], sum().of("%10"));
    assert_eq!(client.request("textDocument/references", sum().at("%10")).as_array().unwrap().len(), 3);
    let highlights = client.request("textDocument/documentHighlight", sum().at("%10"));
    assert_eq!(highlights.as_array().unwrap().iter().map(|found| found["kind"].clone()).collect::<Vec<_>>(), [3, 2, 2]);
    assert_eq!(client.request("textDocument/hover", sum().at("decl_function")), Value::Null);
}

#[test]
fn a_pass_is_offered_with_its_effect_and_resolved_for_its_version() {
    let mut client = lazy_client(SUM);
    let offered = action(&client.request("textDocument/codeAction", actions_in(sum().range(0..0))), "opt_dce");
    assert_eq!((&offered["title"], offered.get("edit")), (&json!("opt_dce: 1 fewer instruction"), None));

    let resolved = client.request("codeAction/resolve", offered.clone());
    let line = "    32     %5 = iadd %3 (0x1), %4 (0x2)\n";
    let edits = json!({ "textDocument": { "uri": crate::client::URI, "version": 1 }, "edits": [{ "range": sum().of(line), "newText": "" }] });
    assert_eq!(resolved["edit"]["documentChanges"], json!([edits]));

    client.edit(sum().of(line), "");
    assert_eq!(client.attempt("codeAction/resolve", offered)["error"]["code"], -32801);
    assert!(!client.request("textDocument/codeAction", actions_in(sum().range(0..0))).to_string().contains("opt_dce"));
}

#[test]
fn with_errors_there_are_fixes_and_a_reason_but_no_passes() {
    let text = SUM.replace("1      %8", "32     %8");
    let (mut client, positions) = (lazy_client(&text), Positions::utf16(&text));
    let actions = client.request("textDocument/codeAction", actions_in(positions.of("ult")));
    assert_eq!(positions.apply(&action(&actions, "Make the result")["edit"]), SUM.replace("1      %8", "1     %8"));
    assert!(action(&actions, "Passes don't run")["disabled"]["reason"].as_str().unwrap().contains("`ult` gives 1 bit"));
    assert!(!actions.to_string().contains("opt_dce"));
}

#[test]
fn settings_apply_at_once_and_a_mistake_is_told() {
    let text = "32 %3 = fmul %0, %1\n32 %4 = fadd %3, %2\n@store_shared (%4, %0)\n";
    let text = format!(
        "impl main {{\n32 %0 = @load_subgroup_id\n32 %1 = @load_num_subgroups\n32 %2 = @load_subgroup_size\n{text}}}\n"
    );
    let mut client = Client::opening(&text);
    let offers_ffma = |client: &mut Client| {
        client.request("textDocument/codeAction", actions_in(sum().range(0..0))).to_string().contains("ffma")
    };
    assert!(!offers_ffma(&mut client));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "nir": { "passOptions": { "fuse_ffma": true } } } }),
    );
    assert!(offers_ffma(&mut client));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "nir": { "passOptions": { "fuse": true } } } }),
    );
    let told = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("no option `fuse`"));
    assert!(offers_ffma(&mut client));
}

#[test]
fn a_large_log_has_errors_everywhere_and_hints_where_the_user_is() {
    let filler = format!("{}\n", "x".repeat(5 << 20));
    let text = format!("{SUM}{filler}{}{SUM}", SUM.replace("imul %10,", "imul %99,"));
    let mut client = Client::opening(&text);
    let lines = SUM.lines().count() as u64;
    let shaders_with = |found: &[Value], severity: u8| -> Vec<u64> {
        found
            .iter()
            .filter(|found| found["severity"] == severity)
            .map(|found| found["range"]["start"]["line"].as_u64().unwrap() / lines)
            .collect()
    };
    let found = client.diagnostics();
    assert_eq!((shaders_with(&found, 1), shaders_with(&found, 4)), (vec![1], vec![0]));
    client.request(
        "textDocument/hover",
        json!({ "textDocument": { "uri": crate::client::URI }, "position": { "line": 2 * lines + 9, "character": 0 } }),
    );
    let found = client.diagnostics();
    assert_eq!((shaders_with(&found, 1), shaders_with(&found, 4)), (vec![1], vec![2]));
}
