//! What helps with editing, over the protocol: each answer's encoding, and what it depends on in the client.

use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI};

fn document() -> Value {
    json!({ "textDocument": { "uri": URI } })
}

fn with(mut params: Value, key: &str, value: impl Into<Value>) -> Value {
    params[key] = value.into();
    params
}

fn opening(text: &str, capabilities: Value) -> Client {
    let mut client = Client::with(capabilities);
    client.open(text);
    client
}

/// The parameters of a request at the first `needle`, with no context.
fn at(text: &str, needle: &str) -> Value {
    with(document(), "position", Positions::utf16(text).of(needle)["start"].take())
}

#[test]
fn snippets_go_only_to_a_client_that_has_them() {
    let text = SUM.replace("imul %10, %10", "im");
    for (has_snippets, inserted) in [(true, "imul ${1:a}, ${2:b}"), (false, "imul")] {
        let completion = json!({ "completionItem": { "snippetSupport": has_snippets } });
        let mut client = opening(&text, json!({ "textDocument": { "completion": completion } }));
        let list = client.request("textDocument/completion", at(&text, "\n        32    %12"));
        let item = list["items"].as_array().unwrap().iter().find(|item| item["label"] == "imul").unwrap();
        assert_eq!(item["textEdit"]["newText"], inserted);
        assert_eq!(item["insertTextFormat"] == 2, has_snippets);
        assert_eq!(item["textEdit"]["range"]["start"], at(&text, "im\n")["position"]);
    }
}

#[test]
fn a_space_opens_completion_only_after_a_size_or_an_equals_sign() {
    let mut client = opening(SUM, json!({}));
    let mut opens_before = |needle| {
        let context = json!({ "triggerKind": 2, "triggerCharacter": " " });
        !client.request("textDocument/completion", with(at(SUM, needle), "context", context)).is_null()
    };
    assert_eq!(["%11 = imul", "imul %10", "%10, %10"].map(&mut opens_before), [true, true, false]);
}

#[test]
fn signature_help_marks_the_source() {
    let information = json!({ "parameterInformation": { "labelOffsetSupport": true } });
    let mut client =
        opening(SUM, json!({ "textDocument": { "signatureHelp": { "signatureInformation": information } } }));
    let help = client.request("textDocument/signatureHelp", at(SUM, "%11\n"));
    assert_eq!(help["signatures"][0]["label"], "iadd(a: int, b: int) -> int");
    assert_eq!(
        (&help["activeParameter"], &help["signatures"][0]["parameters"][1]["label"]),
        (&json!(1), &json!([13, 19]))
    );
}

#[test]
fn rename_and_formatting_give_edits_or_a_reason() {
    let (mut client, positions) = (Client::opening(SUM), Positions::utf16(SUM));
    assert_eq!(client.request("textDocument/prepareRename", at(SUM, "%10")), positions.of("%10"));
    let renamed = client.request("textDocument/rename", with(at(SUM, "%10"), "newName", "99"));
    assert_eq!(positions.apply(&renamed), SUM.replace("%10", "%99"));
    let refused = client.attempt("textDocument/rename", with(at(SUM, "%10"), "newName", "%11"));
    assert_eq!(refused["error"]["message"], "`%11` is taken: see line 32");

    let crooked = SUM.replace("    32     %1 =", "32 %1 =");
    client.open(&crooked);
    let options = with(document(), "options", json!({ "tabSize": 2, "insertSpaces": false }));
    let edits = client.request("textDocument/formatting", options.clone());
    assert_eq!(Positions::utf16(&crooked).apply(&json!({ "changes": { URI: edits } })), SUM);
    let elsewhere = with(options, "range", Positions::utf16(&crooked).of("ishl"));
    assert_eq!(client.request("textDocument/rangeFormatting", elsewhere), json!([]));
}

#[test]
fn symbols_nest_and_folds_are_limited_as_the_client_says() {
    let abilities =
        json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true }, "foldingRange": { "rangeLimit": 1 } });
    let mut client = opening(SUM, json!({ "textDocument": abilities }));
    assert_eq!(client.request("textDocument/documentSymbol", document())[0]["children"][0]["name"], "main");
    let last_line = SUM.lines().count() - 1;
    assert_eq!(
        client.request("textDocument/foldingRange", document()),
        json!([{ "startLine": 0, "endLine": last_line }])
    );

    let mut client = Client::opening(SUM);
    assert_eq!(client.request("textDocument/documentSymbol", document())[1]["containerName"], "compute shader");
    assert_eq!(client.request("workspace/symbol", json!({ "query": "mai" }))[0]["location"]["uri"], URI);
}

#[test]
fn semantic_tokens_count_in_the_clients_units() {
    let mut client = Client::opening("32 %1 = deref_var &é😀 (shared uint)\n32 %2 = load_const (0x00000001)\n");
    let legend = &client.capabilities["semanticTokensProvider"]["legend"];
    assert_eq!(legend["tokenModifiers"], json!(["declaration", "readonly", "constant", "divergent", "unused"]));
    let tokens = client.request("textDocument/semanticTokens/full", document());
    assert_eq!(tokens["data"], json!([0, 3, 2, 0, 1, 0, 16, 3, 2, 0, 1, 3, 2, 0, 7]));
}

#[test]
fn a_setting_brings_hints_without_a_restart() {
    let mut client = opening(SUM, json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }));
    let params = with(document(), "range", Positions::utf16(SUM).of("%10 ="));
    assert_eq!(client.request("textDocument/inlayHint", params.clone()), json!([]));
    let settings = json!({ "settings": { "nir": { "inlayHints": { "useCounts": true } } } });
    client.notify("workspace/didChangeConfiguration", settings);
    client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(client.request("textDocument/inlayHint", params)[0]["label"], "2 uses");
    assert!(!client.unread.iter().any(|message| message["method"] == "workspace/codeLens/refresh"));
}

fn pulling(text: &str) -> Client {
    opening(
        text,
        json!({ "textDocument": { "diagnostic": {} }, "workspace": { "diagnostics": { "refreshSupport": true } } }),
    )
}

#[test]
fn a_client_that_pulls_diagnostics_is_sent_none() {
    let mut client = pulling(SUM);
    let first = client.request("textDocument/diagnostic", document());
    assert_eq!((&first["kind"], &first["items"][0]["code"]), (&json!("full"), &json!("unused")));
    let again = with(document(), "previousResultId", first["resultId"].clone());
    assert_eq!(client.request("textDocument/diagnostic", again.clone())["kind"], "unchanged");
    client.edit(Positions::utf16(SUM).of("%7, %11"), "%7, %8");
    assert_eq!(client.request("textDocument/diagnostic", again)["kind"], "full");
    assert_eq!(client.unread, [Value::Null; 0]);
}

#[test]
fn moving_in_a_large_log_asks_for_another_pull() {
    let log = format!("{SUM}{}{SUM}", format!("{}\n", "other output ".repeat(80)).repeat(4200));
    let mut client = pulling(&log);
    let hinted_line = |client: &mut Client| {
        client.request("textDocument/diagnostic", document())["items"][0]["range"]["start"]["line"].as_u64().unwrap()
    };
    assert!(hinted_line(&mut client) < 4200);
    let position = json!({ "line": log.lines().count() - 2, "character": 0 });
    client.request("textDocument/hover", with(document(), "position", position));
    client.wait_for(|message| message["method"] == "workspace/diagnostic/refresh");
    assert!(hinted_line(&mut client) > 4200);
}
