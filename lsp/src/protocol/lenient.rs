//! Taking messages that lsp-types would refuse.
//!
//! The protocol's enumerations are open, but lsp-types fails a whole request for one value that it doesn't know. So it is
//! not shown the parts that we don't use, nor those that we read from the JSON ourselves.

use lsp_types::InitializeParams;
use serde_json::{Value, json};

/// The parameters to give tower-lsp for those that the client sent.
pub(super) fn params(method: &str, mut params: Value) -> Option<Value> {
    let mut replace = |path: &str, plain: Value| {
        if let Some(unused) = params.pointer_mut(path) {
            *unused = plain;
        }
    };
    match method {
        "initialize" => return Some(json!({ "capabilities": { "experimental": params } })),
        "workspace/didChangeConfiguration" => return Some(json!({ "settings": params["settings"] })),
        // Some clients send `{}` for no parameters.
        "shutdown" => return None,
        "textDocument/codeAction" => replace("/context/diagnostics", json!([])),
        "textDocument/signatureHelp" => replace("/context", Value::Null),
        "textDocument/formatting" | "textDocument/rangeFormatting" => {
            replace("/options", json!({ "tabSize": 4, "insertSpaces": true }))
        }
        _ => {}
    }
    (!params.is_null()).then_some(params)
}

/// What the client sent with `initialize`, which [`params`] put in the one field that takes any JSON.
pub(super) fn as_sent(params: InitializeParams) -> Value {
    params.capabilities.experimental.unwrap_or_default()
}
