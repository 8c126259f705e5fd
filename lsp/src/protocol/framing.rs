//! Messages as bytes: a `Content-Length` header, then JSON.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};

use crate::document::MAX_BYTES;
use crate::lock;

/// A document at the limit, with room for JSON's escapes.
const LONGEST_MESSAGE: u64 = MAX_BYTES as u64 * 9 / 8;

const LENGTH_KEY: &[u8] = b"Content-Length:";

pub(super) enum Message {
    /// A request or a notification.
    Request(Request),
    Reply(Response),
    Bad(Id, Error),
    /// Only the header has been read. The body of so many bytes is still to be skipped.
    TooLong(u64),
}

/// `None` at the end of the input.
pub(super) fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (mut length, mut header) = (None, Vec::new());
    loop {
        header.clear();
        if input.take(1024).read_until(b'\n', &mut header)? == 0 {
            return Ok(None);
        }
        if header.trim_ascii().is_empty() {
            break;
        }
        // Looking past the line's start finds the next message after one whose length was wrong.
        if let Some(start) = header.windows(LENGTH_KEY.len()).rposition(|key| key.eq_ignore_ascii_case(LENGTH_KEY)) {
            let value = header[start + LENGTH_KEY.len()..].trim_ascii();
            length = str::from_utf8(value).ok().and_then(|value| value.parse::<u64>().ok());
        }
    }
    let Some(length) = length else { return Ok(Some(Message::Bad(Id::Null, Error::parse_error()))) };
    if length > LONGEST_MESSAGE {
        return Ok(Some(Message::TooLong(length)));
    }
    let mut body = Vec::with_capacity(length as usize);
    input.take(length).read_to_end(&mut body)?;
    // Neovim passes on a log's stray bytes as they are.
    let json = serde_json::from_str(&encoding_rs::UTF_8.decode_without_bom_handling(&body).0);
    drop(body);
    Ok(Some(json.map_or(Message::Bad(Id::Null, Error::parse_error()), classify)))
}

fn classify(mut json: Value) -> Message {
    let id: Option<Id> = json.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    match json.get("method").cloned() {
        Some(Value::String(method)) if json["jsonrpc"] == "2.0" && id.is_some() == json.get("id").is_some() => {
            let params = super::lenient::params(&method, json["params"].take());
            let request = params.into_iter().fold(Request::build(method), |request, params| request.params(params));
            Message::Request(id.into_iter().fold(request, |request, id| request.id(id)).finish())
        }
        _ => serde_json::from_value(json)
            .map_or(Message::Bad(id.unwrap_or(Id::Null), Error::invalid_request()), Message::Reply),
    }
}

/// Where messages go, from any thread.
#[derive(Clone)]
pub(super) struct Output(pub(super) Arc<Mutex<dyn Write + Send>>);

impl Output {
    pub(super) fn send(&self, message: &impl Serialize) {
        let body = serde_json::to_string(message).expect("a message is JSON");
        // Standard output holds back what follows the last line break, and would wake the client twice.
        let message = format!("Content-Length: {}\r\n\r\n{body}\n", body.len() + 1);
        let mut output = lock(&self.0);
        if output.write_all(message.as_bytes()).and_then(|()| output.flush()).is_err() {
            // The client is gone.
            std::process::exit(1);
        }
    }
}
