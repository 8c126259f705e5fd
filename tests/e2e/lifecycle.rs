//! Starting and stopping, and what the specification says of clients that misbehave.

use std::io::Write;

use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI, actions_in};

fn code(response: &Value) -> i64 {
    response["error"]["code"].as_i64().unwrap_or_else(|| panic!("not an error: {response}"))
}

#[test]
fn exit_ends_the_process_while_its_input_is_open() {
    let mut client = Client::opening(SUM);
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    assert_eq!(code(&client.attempt("textDocument/hover", Positions::utf16(SUM).at("%1"))), -32600);
    client.notify("exit", Value::Null);
    assert_eq!(client.process.wait().unwrap().code(), Some(0));
}

#[test]
fn exit_without_shutdown_fails() {
    let mut client = Client::opening(SUM);
    client.send(json!({ "method": "exit" }));
    assert_eq!(client.process.wait().unwrap().code(), Some(1));
}

#[test]
fn the_end_of_the_input_ends_the_process_even_within_a_message() {
    let mut client = Client::opening(SUM);
    client.input.take().unwrap().write_all(b"Content-Length: 100\r\n\r\n{").unwrap();
    assert_eq!(client.process.wait().unwrap().code(), Some(1));
}

#[test]
fn a_closed_output_ends_the_process_without_a_panic() {
    use std::process::{Command, Stdio};
    let mut server = Command::new(env!("CARGO_BIN_EXE_nir-lsp"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(server.stdout.take());
    let mut input = server.stdin.take().unwrap();
    input.write_all(b"Content-Length: 1\r\n\r\n{").unwrap();
    let ended = server.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(1), Vec::new()));
}

#[test]
fn nothing_happens_before_initialize() {
    let mut client = Client::spawn();
    client.open(SUM);
    assert_eq!(code(&client.attempt("textDocument/hover", Positions::utf16(SUM).at("%1"))), -32002);
    client.request("initialize", json!({ "capabilities": {} }));
    assert_eq!(code(&client.attempt("textDocument/hover", Positions::utf16(SUM).at("%1"))), -32602);
    assert_eq!(code(&client.attempt("initialize", json!({ "capabilities": {} }))), -32600);
}

#[test]
fn a_bad_message_costs_only_itself() {
    let mut client = Client::opening(SUM);
    for (body, expected) in
        [(&b"{\"jsonrpc\": "[..], -32700), (b"\xff\xfe", -32700), (b"[]", -32600), (b"{\"method\": 1}", -32600)]
    {
        client.send_bytes(body);
        assert_eq!(code(&client.response(Value::Null)), expected);
    }
    assert_eq!(code(&client.attempt("textDocument/nothing", json!({}))), -32601);
    assert_eq!(code(&client.attempt("$/nothing", json!({}))), -32601);
    assert_eq!(code(&client.attempt("textDocument/hover", json!({ "position": 3 }))), -32602);
    client.notify("$/nothing", json!({}));
    client.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": "file:///other", "version": 2 }, "contentChanges": [{ "text": "" }] }),
    );
    client.send(json!({ "id": 999, "result": null }));
    assert!(client.request("textDocument/hover", Positions::utf16(SUM).at("%1")).is_object());
}

#[test]
fn a_position_past_the_end_is_the_end() {
    let mut client = Client::opening("32 %1 = mov %0\r\n32 %2 = mov %1");
    let at = |line: u32, character: u32| json!({ "line": line, "character": character });
    client.edit(json!({ "start": at(0, 500), "end": at(0, 900) }), ", %0");
    client.edit(json!({ "start": at(70, 0), "end": at(u32::MAX, u32::MAX) }), ", %0, %0");
    assert_eq!(client.errors(), ["`mov` takes 1 source, not 2", "`mov` takes 1 source, not 3"]);
}

#[test]
fn only_line_feeds_and_carriage_returns_break_lines() {
    let mut client = Client::opening("32 %1 = mov %0 // \u{2028}\u{c}\u{85}😀\r32 %2 = mov %1, %1\n");
    assert_eq!(client.diagnostics()[0]["range"]["start"], json!({ "line": 1, "character": 8 }));
}

#[test]
fn an_untitled_document_works_and_closing_clears_it() {
    let mut client = Client::with(json!({}));
    let document =
        json!({ "uri": "untitled:Untitled-1", "languageId": "nir", "version": 7, "text": "32 %1 = mov %0, %0" });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    let is_published = |message: &Value| message["params"]["uri"] == "untitled:Untitled-1";
    assert_eq!(client.wait_for(is_published)["params"]["version"], 7);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": "untitled:Untitled-1" } }));
    assert_eq!(client.wait_for(is_published)["params"]["diagnostics"], json!([]));
}

#[test]
fn a_cancelled_request_is_answered_as_cancelled() {
    let code_lines: String =
        (0..20_000).map(|number| format!("32 %{} = iadd %{number}, %{number}\n", number + 1)).collect();
    let mut client = Client::opening(&code_lines);
    let id = client.ask("textDocument/codeAction", actions_in(Positions::utf16(&code_lines).range(0..0)));
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(code(&client.response(id)), -32800);
}

#[test]
fn a_flood_of_edits_and_requests_stays_in_order() {
    let text = |number: usize| format!("32 %1 = load_const ({number})\n32 %2 = mov %1\n");
    let mut client = Client::opening(&text(0));
    let hovers: Vec<i64> = (1..=1500)
        .map(|number| {
            client.edit(Positions::utf16(&text(number - 1)).of(&format!("({})", number - 1)), &format!("({number})"));
            client.ask("textDocument/hover", Positions::utf16(&text(number)).at("%1"))
        })
        .collect();
    for (id, number) in hovers.into_iter().zip(1..) {
        assert!(
            client.response(id)["result"]["contents"]["value"]
                .as_str()
                .unwrap()
                .contains(&format!("integer `{number}`"))
        );
    }
    assert_eq!(client.errors(), [""; 0]);
    let versions = client
        .unread
        .iter()
        .filter(|message| message["params"]["uri"] == URI)
        .map(|message| message["params"]["version"].as_i64());
    assert!(versions.is_sorted());
}

#[test]
fn a_flood_of_handlers_that_wait_for_the_client_is_no_deadlock() {
    let mut client = Client::with(json!({ "workspace": { "configuration": true } }));
    client.open(SUM);
    (0..515).for_each(|_| client.notify("workspace/didChangeConfiguration", json!({ "settings": null })));
    assert!(client.request("textDocument/hover", Positions::utf16(SUM).at("%1")).is_object());
}

#[test]
fn a_progress_indicator_cancels_its_command() {
    let mut client = Client::with(json!({ "window": { "workDoneProgress": true } }));
    client.open(&crate::load::slow_log());
    let command = json!({ "command": "nir.firstBehaviourChange", "arguments": [{ "uri": URI }] });
    let id = client.ask("workspace/executeCommand", command);
    let token = client.wait_for(|message| message["params"]["value"]["cancellable"] == true)["params"]["token"].take();
    client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    assert_eq!(code(&client.response(id)), -32800);
    client.wait_for(|message| message["params"]["token"] == token && message["params"]["value"]["kind"] == "end");
}

#[test]
fn stray_bytes_in_a_document_are_replaced() {
    let mut client = Client::with(json!({}));
    let document = json!({ "uri": URI, "languageId": "nir", "version": 0, "text": "~\n32 %1 = mov %0, %0" });
    let open = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    client.send_bytes(&open.to_string().bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect::<Vec<_>>());
    assert_eq!(client.errors(), ["`mov` takes 1 source, not 2"]);
}

#[test]
fn a_message_past_the_limit_is_refused_at_its_header() {
    let mut client = Client::opening(SUM);
    client.input.as_mut().unwrap().write_all(b"Content-Length: 99999999999\r\n\r\n").unwrap();
    let told = client.wait_for(|message| message["method"] == "window/showMessage");
    assert_eq!(told["params"]["message"], "nir-lsp: the text is larger than the limit of 512 MiB");
}
