//! A blocking LSP client for one server process.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// The document that the methods here work on.
pub(crate) const URI: &str = "file:///test.nir";

/// Not a measure of speed: a server that hangs should fail its test, and not stall the run.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Client {
    pub(crate) process: Child,
    pub(crate) input: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// What has come in and no one has asked for yet. Requests from the server have been answered.
    pub(crate) unread: Vec<Value>,
    pub(crate) capabilities: Value,
    /// The answer to `workspace/configuration`.
    pub(crate) settings: Value,
    /// What it answers a message with buttons with.
    pub(crate) button: Value,
    pub(crate) version: i64,
    next_id: i64,
}

impl Client {
    /// A server that has not been initialized.
    pub(crate) fn spawn() -> Self {
        Self::spawn_command(&mut Command::new(env!("CARGO_BIN_EXE_nir-lsp")))
    }

    pub(crate) fn spawn_command(command: &mut Command) -> Self {
        let mut process = command.arg("--stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) = (process.stdin.take(), BufReader::new(process.stdout.take().unwrap()));
        let (sender, messages) = channel();
        std::thread::spawn(
            move || while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {},
        );
        Self {
            process,
            input,
            messages,
            unread: Vec::new(),
            capabilities: Value::Null,
            settings: Value::Null,
            button: Value::Null,
            version: 0,
            next_id: 0,
        }
    }

    pub(crate) fn with(capabilities: Value) -> Self {
        let mut client = Self::spawn();
        client.capabilities =
            client.request("initialize", json!({ "capabilities": capabilities }))["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    /// A client with the capabilities that nearly every editor has, and `more`.
    pub(crate) fn usual(more: Value) -> Self {
        let mut capabilities = json!({
            "workspace": { "applyEdit": true },
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [""] } } },
                "publishDiagnostics": { "relatedInformation": true, "tagSupport": { "valueSet": [1, 2] } },
            },
        });
        merge(&mut capabilities, more);
        Self::with(capabilities)
    }

    /// A usual client with `text` open.
    pub(crate) fn opening(text: &str) -> Self {
        let mut client = Self::usual(json!({}));
        client.open(text);
        client
    }

    pub(crate) fn send_bytes(&mut self, body: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.input.as_mut().unwrap().write_all(&message).unwrap();
    }

    pub(crate) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_bytes(message.to_string().as_bytes());
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request, and returns its id.
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> i64 {
        self.next_id += 1;
        self.send(json!({ "id": self.next_id, "method": method, "params": params }));
        self.next_id
    }

    /// The first message, old or new, that `is_wanted`.
    pub(crate) fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(position) = self.unread.iter().position(&is_wanted) {
            return self.unread.remove(position);
        }
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("the server answers");
            if message.get("method").is_some() && message.get("id").is_some() {
                let result = match message["method"].as_str() {
                    Some("workspace/applyEdit") => json!({ "applied": true }),
                    Some("workspace/configuration") => json!([self.settings]),
                    Some("window/showMessageRequest") => self.button.clone(),
                    _ => Value::Null,
                };
                self.send(json!({ "id": message["id"], "result": result }));
            }
            if is_wanted(&message) {
                return message;
            }
            self.unread.push(message);
        }
    }

    pub(crate) fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.wait_for(|message| message.get("id") == Some(&id) && message.get("method").is_none())
    }

    /// The whole response, which may be an error.
    pub(crate) fn attempt(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.response(id)
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.attempt(method, params);
        assert!(response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    pub(crate) fn open(&mut self, text: &str) {
        self.version += 1;
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": URI, "languageId": "nir", "version": self.version, "text": text } }),
        );
    }

    pub(crate) fn edit(&mut self, range: Value, text: &str) {
        self.version += 1;
        let params = json!({ "textDocument": { "uri": URI, "version": self.version }, "contentChanges": [{ "range": range, "text": text }] });
        self.notify("textDocument/didChange", params);
    }

    /// The diagnostics of the latest version.
    pub(crate) fn diagnostics(&mut self) -> Vec<Value> {
        let version = self.version;
        let published = self.wait_for(|message| {
            message["method"] == "textDocument/publishDiagnostics" && message["params"]["version"] == version
        });
        published["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// The messages of the latest version's errors.
    pub(crate) fn errors(&mut self) -> Vec<String> {
        self.diagnostics()
            .iter()
            .filter(|found| found["severity"] == 1)
            .map(|found| found["message"].as_str().unwrap().into())
            .collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn merge(into: &mut Value, more: Value) {
    match more {
        Value::Object(fields) if into.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut into[key], value))
        }
        other => *into = other,
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let header: Vec<String> = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut body = Vec::new();
    output.take(header.first()?.strip_prefix("Content-Length: ")?.parse().ok()?).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

/// Positions in a text as a client counts them, written apart from the server's own code.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'a> {
    pub(crate) text: &'a str,
    pub(crate) utf8: bool,
}

impl<'a> Positions<'a> {
    pub(crate) fn utf16(text: &'a str) -> Self {
        Self { text, utf8: false }
    }

    /// Each place that a cursor can be, as an offset, a line and a character.
    pub(crate) fn all(self) -> impl Iterator<Item = (usize, u64, u64)> + 'a {
        let (mut line, mut character) = (0, 0);
        self.text.char_indices().chain([(self.text.len(), '\0')]).filter_map(move |(offset, next)| {
            if next == '\n' && self.text[..offset].ends_with('\r') {
                return None;
            }
            let place = (offset, line, character);
            character += if self.utf8 { next.len_utf8() } else { next.len_utf16() } as u64;
            if next == '\n' || next == '\r' {
                (line, character) = (line + 1, 0);
            }
            Some(place)
        })
    }

    pub(crate) fn position(self, offset: usize) -> Value {
        let (_, line, character) = self.all().find(|&(place, ..)| place >= offset).unwrap();
        json!({ "line": line, "character": character })
    }

    pub(crate) fn range(self, range: std::ops::Range<usize>) -> Value {
        json!({ "start": self.position(range.start), "end": self.position(range.end) })
    }

    /// The range of the first `needle`.
    pub(crate) fn of(self, needle: &str) -> Value {
        let start = self.text.find(needle).unwrap();
        self.range(start..start + needle.len())
    }

    /// The parameters of a request at the first `needle`.
    pub(crate) fn at(self, needle: &str) -> Value {
        json!({ "textDocument": { "uri": URI }, "position": self.of(needle)["start"], "context": { "includeDeclaration": true } })
    }

    /// The text after the edits of a `WorkspaceEdit`.
    pub(crate) fn apply(self, edit: &Value) -> String {
        let edits = edit["changes"][URI].as_array().or(edit["documentChanges"][0]["edits"].as_array()).unwrap();
        let places: std::collections::HashMap<_, _> =
            self.all().map(|(offset, line, character)| ((line, character), offset)).collect();
        let offset =
            |position: &Value| places[&(position["line"].as_u64().unwrap(), position["character"].as_u64().unwrap())];
        let mut text = self.text.to_owned();
        for edit in edits.iter().rev() {
            text.replace_range(
                offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
                edit["newText"].as_str().unwrap(),
            );
        }
        text
    }
}

/// The parameters of a request for code actions.
pub(crate) fn actions_in(range: Value) -> Value {
    json!({ "textDocument": { "uri": URI }, "range": range, "context": { "diagnostics": [] } })
}
