//! The loop that takes messages in and gives them to the server.
//!
//! tower-lsp's own loop interleaves handlers, stops at the first bad JSON, and outlives `exit`. This one starts each
//! handler in the order of arrival and runs it up to its first `await`, so edits apply in order and a quick request is
//! answered without a change of thread.

use std::io::{self, BufRead, Read};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use lsp_types::MessageType;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tower_lsp::jsonrpc::{Error, Request, Response};
use tower_lsp::{LspService, LspServiceBuilder};
use tower_service::Service;

use super::framing::{Message, Output, read_message};
use super::server::Server;
use super::session::internal_error;
use crate::features::diagnostics;

/// With this many requests unanswered, reading slows down, so that a flood cannot fill the memory.
const MOST_PENDING: usize = 512;
/// It does not stop, since those requests may all be waiting for a reply that is yet to be read.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

pub(crate) fn serve(mesa_flag: Option<PathBuf>) -> ExitCode {
    run(Server::builder(mesa_flag), io::stdin().lock(), Output(Arc::new(Mutex::new(io::stdout()))))
}

/// Serves until `exit` or the end of the input.
fn run(server: LspServiceBuilder<Server>, mut input: impl BufRead, output: Output) -> ExitCode {
    let runtime = start_runtime();
    let _inside_runtime = runtime.enter();
    let (mut service, socket) = server.finish();
    let ((outgoing, mut replies), to_client) = (socket.split(), output.clone());
    runtime.spawn(outgoing.map(move |request| to_client.send(&request)).count());

    let pending = Arc::new(Semaphore::new(MOST_PENDING));
    let mut is_shut_down = false;
    while let Ok(Some(message)) = read_message(&mut input) {
        match message {
            Message::Request(request) if request.method() == "exit" => break,
            Message::Request(request) => {
                is_shut_down |= request.method() == "shutdown";
                let mut answering = Box::pin(answer(&mut service, request, output.clone()));
                if (&mut answering).now_or_never().is_none() {
                    let permit = runtime.block_on(tokio::time::timeout(LONGEST_PAUSE, pending.clone().acquire_owned()));
                    runtime.spawn(answering.map(move |()| drop(permit)));
                }
            }
            // A reply whose request was cancelled makes tower-lsp panic.
            Message::Reply(reply) => {
                _ = std::panic::catch_unwind(AssertUnwindSafe(|| replies.send(reply).now_or_never()))
            }
            Message::Bad(id, error) => output.send(&Response::from_error(id, error)),
            Message::TooLong(bytes) => {
                let params =
                    json!({ "type": MessageType::ERROR, "message": format!("nir-lsp: {}", diagnostics::too_large()) });
                output.send(&Request::build("window/showMessage").params(params).finish());
                _ = io::copy(&mut (&mut input).take(bytes), &mut io::sink());
            }
        }
    }
    service.inner().clean_up();
    // The protocol asks for 1 unless `shutdown` came first.
    if is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// One thread for timers and waiting handlers. The [lanes](super::work::Lane) limit those for the work.
fn start_runtime() -> Handle {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.expect("a runtime without I/O needs no resources");
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle
}

/// Handles one message. Each request gets exactly one response, even if its handler panics.
fn answer(service: &mut LspService<Server>, request: Request, output: Output) -> impl Future<Output = ()> + use<> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(move |outcome| {
        let response = match outcome {
            Ok(Ok(Some(response))) => Some(response),
            // tower-lsp leaves an unknown `$/` request unanswered, which only a notification may be.
            Ok(_) => id.map(|id| Response::from_error(id, Error::method_not_found())),
            Err(_) => id.map(|id| Response::from_error(id, internal_error())),
        };
        response.inspect(|response| output.send(response));
    })
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use serde_json::Value;
    use tower_lsp::jsonrpc::{ErrorCode, Result};

    use super::*;
    use crate::protocol::work::Lane;

    async fn fail_at_once(_: &Server) -> Result<()> {
        panic!("a planted fault")
    }

    async fn fail_in_the_background(_: &Server) -> Result<()> {
        Lane::Quick.run(|_| panic!("a planted fault")).await
    }

    #[test]
    fn a_panic_costs_one_request() {
        let ((input, requests), (responses, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let server = Server::builder(None)
            .custom_method("fail", fail_at_once)
            .custom_method("failLater", fail_in_the_background);
        std::thread::spawn(move || run(server, BufReader::new(input), Output(Arc::new(Mutex::new(output)))));
        let (requests, mut responses) = (Output(Arc::new(Mutex::new(requests))), BufReader::new(responses));
        let mut ids = 1..;
        let mut ask = |method: &str, params: Value| {
            requests.send(&json!({ "jsonrpc": "2.0", "id": ids.next(), "method": method, "params": params }));
            loop {
                if let Message::Reply(reply) = read_message(&mut responses).unwrap().unwrap() {
                    break reply.into_parts().1.map_err(|error| error.code);
                }
            }
        };

        ask("initialize", json!({ "capabilities": {} })).unwrap();
        let document = json!({ "uri": "untitled:1", "languageId": "nir", "version": 1, "text": "32 %1 = mov %0" });
        requests.send(&Request::build("textDocument/didOpen").params(json!({ "textDocument": document })).finish());
        for method in ["fail", "failLater"] {
            assert_eq!(ask(method, Value::Null), Err(ErrorCode::InternalError));
            let at = json!({ "textDocument": { "uri": "untitled:1" }, "position": { "line": 0, "character": 9 } });
            assert!(ask("textDocument/hover", at).unwrap().to_string().contains("mov"));
        }
    }
}
