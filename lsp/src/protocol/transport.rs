//! Messages on standard input and output.
//!
//! tower-lsp's own loop interleaves handlers, stops at the first bad JSON, and outlives `exit`. This one starts each
//! handler in the order of arrival and runs it up to its first `await`, so edits apply in order and a quick request is
//! answered without a change of thread.

use std::io::{self, BufRead, Read, Write};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, LspService};
use tower_service::Service;

use super::server::Server;
use crate::document::MAX_BYTES;
use crate::features::diagnostics;

/// With this many requests unanswered, reading waits, so that a flood cannot fill the memory.
const MOST_PENDING: usize = 512;

/// A document at the limit, with room for JSON's escapes.
const LONGEST_MESSAGE: u64 = MAX_BYTES as u64 * 9 / 8;

pub(crate) fn serve() -> ExitCode {
    let workers = std::thread::available_parallelism().map_or(2, usize::from) + 2;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().max_blocking_threads(workers).build();
    let runtime = runtime.expect("a runtime without I/O needs no resources");
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    let _inside_runtime = handle.enter();

    let (service, socket) = LspService::new(Server::new);
    // The protocol asks for 1 unless `shutdown` came first.
    if read_messages(service, socket, &handle) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Serves until `exit` or the end of the input. Returns whether there was a `shutdown`.
fn read_messages(mut service: LspService<Server>, socket: ClientSocket, runtime: &Handle) -> bool {
    let (outgoing, mut replies) = socket.split();
    runtime.spawn(outgoing.for_each(async |request| send(&request)));
    let pending = Arc::new(Semaphore::new(MOST_PENDING));
    let mut input = io::stdin().lock();
    let mut is_shut_down = false;
    while let Ok(Some(message)) = read_message(&mut input) {
        let request = match message {
            Message::Request(request) if request.method() == "exit" => break,
            Message::Request(request) => request,
            Message::Reply(reply) => {
                // A reply whose request was cancelled makes tower-lsp panic.
                _ = std::panic::catch_unwind(AssertUnwindSafe(|| replies.send(reply).now_or_never()));
                continue;
            }
            Message::Refused => continue,
            Message::Bad(id, error) => {
                send(&Response::from_error(id, error));
                continue;
            }
        };
        is_shut_down |= request.method() == "shutdown";
        let id = request.id().cloned();
        let mut answer = Box::pin(AssertUnwindSafe(service.call(request)).catch_unwind().map(move |outcome| {
            let response = match outcome {
                Ok(Ok(Some(response))) => Some(response),
                // tower-lsp leaves an unknown `$/` request unanswered, which only a notification may be.
                Ok(_) => id.map(|id| Response::from_error(id, Error::method_not_found())),
                Err(_) => id.map(|id| Response::from_error(id, super::session::internal_error())),
            };
            response.inspect(send);
        }));
        if (&mut answer).now_or_never().is_none() {
            let permit = runtime.block_on(pending.clone().acquire_owned());
            runtime.spawn(answer.map(move |()| drop(permit)));
        }
    }
    is_shut_down
}

enum Message {
    /// A request or a notification.
    Request(Request),
    Reply(Response),
    Bad(Id, Error),
    /// It was too long, and has been answered.
    Refused,
}

/// `None` at the end of the input.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (mut length, mut header) = (None, Vec::new());
    loop {
        header.clear();
        if input.take(1024).read_until(b'\n', &mut header)? == 0 {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(&header).to_ascii_lowercase();
        // Looking past the line's start finds the next message after one whose length was wrong.
        match text.rsplit_once("content-length:") {
            Some((_, value)) => length = value.trim().parse::<u64>().ok(),
            None if text.trim().is_empty() => break,
            None => {}
        }
    }
    let Some(length) = length else { return Ok(Some(Message::Bad(Id::Null, Error::parse_error()))) };
    if length > LONGEST_MESSAGE {
        send(&Response::from_error(
            Id::Null,
            Error { message: diagnostics::too_large().into(), ..Error::invalid_request() },
        ));
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Ok(Some(Message::Refused));
    }
    let mut body = Vec::with_capacity(length as usize);
    input.take(length).read_to_end(&mut body)?;
    let json = serde_json::from_slice(&body);
    drop(body);
    Ok(Some(json.map_or(Message::Bad(Id::Null, Error::parse_error()), classify)))
}

fn classify(mut json: Value) -> Message {
    super::capabilities::mend_names(&mut json);
    let id: Option<Id> = json.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    match json.get("method").cloned() {
        Some(Value::String(method)) if json["jsonrpc"] == "2.0" && id.is_some() == json.get("id").is_some() => {
            // Some clients send `null` or `{}` for no parameters, which tower-lsp refuses.
            let params =
                json.get_mut("params").map(Value::take).filter(|params| !params.is_null() && method != "shutdown");
            let request = params.into_iter().fold(Request::build(method), |request, params| request.params(params));
            Message::Request(id.into_iter().fold(request, |request, id| request.id(id)).finish())
        }
        _ => serde_json::from_value(json)
            .map_or(Message::Bad(id.unwrap_or(Id::Null), Error::invalid_request()), Message::Reply),
    }
}

fn send(message: &impl Serialize) {
    let body = serde_json::to_string(message).expect("a message is JSON");
    let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let mut output = io::stdout().lock();
    if output.write_all(message.as_bytes()).and_then(|()| output.flush()).is_err() {
        // The client is gone.
        std::process::exit(1);
    }
}
