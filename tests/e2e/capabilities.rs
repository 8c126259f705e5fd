//! Clients that can do less than most, or that know more than we do.

use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI, actions_in};

fn opening(text: &str, capabilities: Value) -> Client {
    let mut client = Client::with(capabilities);
    client.open(text);
    client
}

fn at(needle: &str) -> Value {
    json!({ "textDocument": { "uri": URI }, "position": Positions::utf16(SUM).of(needle)["start"] })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn initialize_takes_values_of_a_later_protocol() {
    let mut client = Client::spawn();
    let capabilities = json!({
        "general": { "positionEncodings": ["utf-7", "utf-8"] },
        "workspace": { "workspaceEdit": { "resourceOperations": ["copy"], "failureHandling": "retry" } },
        "textDocument": {
            "foldingRange": { "foldingRangeKind": { "valueSet": ["comment", "shader"] } },
            "hover": { "contentFormat": ["asciidoc", "markdown"] },
            "completion": { "completionItemKind": { "valueSet": [1, 64, 1_u64 << 40, -1, "snippet"] } },
            "signatureHelp": { "signatureInformation": { "documentationFormat": ["html"] } },
            "rename": null,
        },
    });
    let params = json!({ "capabilities": capabilities, "trace": "compact", "rootUri": "no URI", "processId": -1 });
    assert_eq!(client.request("initialize", params)["capabilities"]["positionEncoding"], "utf-8");
    client.notify("initialized", json!({}));
    client.notify("$/setTrace", json!({ "value": "compact" }));
    client.open(SUM);
    assert_eq!(client.request("textDocument/hover", at("%10"))["contents"]["kind"], "markdown");
}

#[test]
fn so_do_the_other_requests() {
    let mut client = Client::opening(SUM);
    let (range, html) = (Positions::utf16(SUM).of("%11\n"), json!({ "kind": "html", "value": "" }));
    let diagnostic = json!({ "range": range, "severity": 9, "tags": [9], "message": html });
    let help = json!({ "signatures": [{ "label": "iadd", "documentation": html }] });
    for (method, key, value) in [
        ("completion", "context", json!({ "triggerKind": 9 })),
        ("signatureHelp", "context", json!({ "triggerKind": 9, "isRetrigger": true, "activeSignatureHelp": help })),
        ("codeAction", "context", json!({ "triggerKind": 9, "diagnostics": [diagnostic], "only": ["notebook"] })),
        ("formatting", "options", json!({ "tabSize": 4, "insertSpaces": true, "rulers": [80] })),
    ] {
        let mut params = at("%11\n");
        (params["range"], params[key]) = (range.clone(), value);
        assert!(!client.request(&format!("textDocument/{method}"), params).is_null(), "{method}");
    }
}

fn has_hints(client: &mut Client) -> bool {
    let params = json!({ "textDocument": { "uri": URI }, "range": Positions::utf16(SUM).of("%10 =") });
    client.request("textDocument/inlayHint", params) != json!([])
}

fn empty_changes() -> [Value; 6] {
    let holding = |settings| json!({ "settings": settings });
    [
        Value::Null,
        json!({}),
        holding(Value::Null),
        holding(json!({})),
        holding(json!({ "nir": null })),
        holding(json!({ "python": {} })),
    ]
}

#[test]
fn changes_of_settings_are_registered_for_and_an_empty_one_pulls_them() {
    let workspace = json!({
        "configuration": true,
        "didChangeConfiguration": { "dynamicRegistration": true },
        "inlayHint": { "refreshSupport": true },
    });
    let mut client = opening(SUM, json!({ "workspace": workspace }));
    let asked = client.wait_for(|message| message["method"] == "client/registerCapability");
    assert_eq!(asked["params"]["registrations"][0]["method"], "workspace/didChangeConfiguration");
    client.wait_for(|message| message["method"] == "workspace/configuration");
    for (change, is_on) in empty_changes().into_iter().zip([true, false].into_iter().cycle()) {
        client.settings = if is_on { json!({ "inlayHints": { "useCounts": true } }) } else { json!({}) };
        client.notify("workspace/didChangeConfiguration", change);
        client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
        assert_eq!(has_hints(&mut client), is_on);
    }
}

#[test]
fn an_empty_change_keeps_the_settings_of_a_client_that_cannot_be_asked() {
    let mut client = Client::spawn();
    let options = json!({ "inlayHints": { "useCounts": true } });
    client.request("initialize", json!({ "capabilities": {}, "initializationOptions": options }));
    client.notify("initialized", json!({}));
    client.open(SUM);
    for change in empty_changes() {
        client.notify("workspace/didChangeConfiguration", change);
        assert!(has_hints(&mut client));
    }
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "nir": {} } }));
    assert!(!has_hints(&mut client));
    assert!(client.unread.iter().all(|message| message.get("id").is_none()), "it was asked: {:?}", client.unread);
}

#[test]
fn options_go_only_to_a_client_that_has_them() {
    let bare = Client::with(json!({}));
    assert_eq!([&bare.capabilities["renameProvider"], &bare.capabilities["codeActionProvider"]], [true, true]);
    let usual = Client::usual(json!({ "textDocument": { "rename": { "prepareSupport": true } } }));
    assert_eq!(usual.capabilities["renameProvider"]["prepareProvider"], true);
    assert_eq!(usual.capabilities["codeActionProvider"]["resolveProvider"], true);
}

#[test]
fn without_literals_each_action_is_a_command_for_its_version() {
    let broken = SUM.replace("1      %8", "32     %8");
    for (text, title, gone) in [(SUM, "opt_dce", "%5 = iadd"), (&broken, "Make the result", "32     %8")] {
        let (mut client, positions) =
            (opening(text, json!({ "workspace": { "applyEdit": true } })), Positions::utf16(text));
        let actions = client.request("textDocument/codeAction", actions_in(positions.of("ult")));
        let commands = &client.capabilities["executeCommandProvider"]["commands"];
        assert!(items(&actions).all(|action| items(commands).any(|name| *name == action["command"])), "{actions:#}");

        let command = items(&actions).find(|action| action["title"].as_str().unwrap().starts_with(title)).unwrap();
        client.request("workspace/executeCommand", command.clone());
        let asked = client.wait_for(|message| message["method"] == "workspace/applyEdit");
        assert!(text.contains(gone) && !positions.apply(&asked["params"]["edit"]).contains(gone));
        client.edit(positions.range(0..0), "\n");
        assert_eq!(client.attempt("workspace/executeCommand", command.clone())["error"]["code"], -32801);
    }
}

#[test]
fn a_client_that_takes_no_edits_is_sent_none() {
    let mut client = opening(SUM, json!({}));
    let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(SUM).of("ult")));
    assert!(items(&actions).count() > 0 && items(&actions).all(|action| action["command"] == "nir.show"));
    let apply = json!({ "command": "nir.applyPass", "arguments": [{ "uri": URI, "pass": "opt_dce" }] });
    let refusal = client.attempt("workspace/executeCommand", apply);
    assert_eq!(refusal["error"]["message"], "cannot apply opt_dce: this editor takes no edits from a command");
    assert!(client.unread.iter().all(|message| message["method"] != "workspace/applyEdit"));
}

#[test]
fn markdown_goes_only_to_a_client_that_prefers_it() {
    for (formats, is_markdown) in
        [(Value::Null, false), (json!(["plaintext", "markdown"]), false), (json!(["markdown", "plaintext"]), true)]
    {
        let abilities = json!({
            "hover": { "contentFormat": formats },
            "completion": { "completionItem": { "documentationFormat": formats } },
            "signatureHelp": { "signatureInformation": { "documentationFormat": formats } },
        });
        let mut client = opening(SUM, json!({ "textDocument": abilities }));
        let hover = client.request("textDocument/hover", at("%10"))["contents"].take();
        assert_eq!(hover["kind"], if is_markdown { "markdown" } else { "plaintext" });
        let text = hover["value"].as_str().unwrap();
        assert!(text.contains("32 %10 = @load_ssbo") && text.contains(['`', '*']) == is_markdown, "{text}");
        let offered = client.request("textDocument/completion", at("mul %10"));
        let item = items(&offered["items"]).find(|item| item["label"] == "imul").unwrap().clone();
        let signature = client.request("textDocument/signatureHelp", at("%11\n"))["signatures"][0].take();
        for described in [item, signature] {
            let documentation = &described["documentation"];
            assert!(
                if is_markdown { documentation["kind"] == "markdown" } else { documentation.is_string() },
                "{described}"
            );
        }
    }
}

#[test]
fn kinds_are_among_those_that_the_client_knows() {
    let numbers = |range: std::ops::RangeInclusive<u64>| json!(range.collect::<Vec<_>>());
    for (value_set, highest) in [(Value::Null, 18), (numbers(1..=13), 13), (numbers(1..=26), 26)] {
        let kinds = json!({ "valueSet": value_set });
        let abilities =
            json!({ "documentSymbol": { "symbolKind": kinds }, "completion": { "completionItemKind": kinds } });
        let mut client =
            opening(SUM, json!({ "textDocument": abilities, "workspace": { "symbol": { "symbolKind": kinds } } }));
        let highest_in = |list: Value| items(&list).filter_map(|item| item["kind"].as_u64()).max().unwrap();
        let symbols = highest_in(client.request("textDocument/documentSymbol", at("%10")));
        let opcodes = highest_in(client.request("textDocument/completion", at("mul %10"))["items"].take());
        assert!(
            symbols.max(opcodes) <= highest && (symbols.min(opcodes) > 18) == (highest > 18),
            "{symbols}, {opcodes}"
        );
        assert!(highest_in(client.request("workspace/symbol", json!({ "query": "" }))) <= highest);
    }

    let literals = json!({ "codeActionKind": { "valueSet": ["quickfix", "refactor"] } });
    let mut client =
        opening(SUM, json!({ "textDocument": { "codeAction": { "codeActionLiteralSupport": literals } } }));
    let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(SUM).range(0..0)));
    let mut kinds: Vec<_> = items(&actions).map(|action| action["kind"].as_str()).collect();
    kinds.dedup();
    assert_eq!(kinds, [Some("refactor.rewrite"), None]);
}

#[test]
fn tags_and_related_places_go_only_to_a_client_that_has_them() {
    let only_deprecated = json!({ "textDocument": { "publishDiagnostics": { "tagSupport": { "valueSet": [2] } } } });
    let mut client = opening(&format!("{SUM}{}", SUM.replace("%7, %11", "%7, %8")), only_deprecated);
    let found = client.diagnostics();
    assert!(found.iter().any(|found| found["code"] == "unused") && found.iter().any(|found| found["severity"] == 1));
    assert!(found.iter().all(|found| found.get("tags").or(found.get("relatedInformation")).is_none()));
}
