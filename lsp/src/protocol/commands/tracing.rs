//! Starting, changing and ending the trace of a shader.

use std::sync::Arc;

use nir_eval::equiv::Trace;
use nir_ir::count;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::call::Call;
use super::run;
use crate::document::Shader;
use crate::features::offers::TraceChange;
use crate::features::problem::Problem;
use crate::features::trace::{self, Choice, Loop, Marks, Moment};
use crate::protocol::session::{Session, Snapshot, request_failed};
use crate::protocol::work::Lane;

#[derive(Deserialize)]
struct Cursor {
    line: Option<usize>,
}

pub(super) async fn start(session: &Session, argument: Value) -> Result<Value> {
    // An edit in the meantime may have moved the shader.
    loop {
        let (snapshot, index, choice, result) = run(session, Lane::Long, "Tracing", argument.clone(), choose).await?;
        if change_marks(session, &snapshot, |marks| marks.set(&snapshot.document, index, choice)).is_some() {
            return Ok(result);
        }
    }
}

pub(super) async fn stop(session: &Session, argument: Value) -> Result<Value> {
    let job = |call: &Call| {
        let index = if call.lack_of_shaders().is_some() { None } else { call.named_index()? };
        Ok((open(call)?.clone(), index, call.result(json!({}))))
    };
    loop {
        let (snapshot, index, result) = run(session, Lane::Long, "Ending the trace", argument.clone(), job).await?;
        if let Some(stopped) = change_marks(session, &snapshot, |marks| marks.remove(&snapshot.document, index)) {
            return Ok(super::merged(result, json!({ "stopped": stopped })));
        }
    }
}

/// Does nothing if the document is no longer that of `snapshot`.
fn change_marks<T>(session: &Session, snapshot: &Snapshot, change: impl FnOnce(&mut Marks) -> T) -> Option<T> {
    let mut documents = session.documents();
    let open = documents.get_mut(&snapshot.uri).filter(|open| Arc::ptr_eq(&open.document, &snapshot.document))?;
    let (before, outcome) = (open.traces.clone(), change(&mut open.traces));
    let has_changed = before != open.traces;
    drop(documents);
    if has_changed {
        session.refresh_decorations();
    }
    Some(outcome)
}

fn open(call: &Call) -> Result<&Snapshot> {
    call.snapshot.as_ref().ok_or_else(|| request_failed("open the document to trace a shader of it"))
}

fn choose(call: &Call) -> Result<(Snapshot, usize, Choice, Value)> {
    let (snapshot, shader, arguments) = (open(call)?, call.shader()?, call.arguments::<TraceChange>()?);
    let Cursor { line } = call.arguments()?;
    let failed = |problem: Problem| request_failed(call.about_file(&format!("cannot trace: {problem}")));
    let mut choice = match snapshot.traces.get(&call.document, shader.index) {
        Some(choice) => Choice { thread: arguments.thread.unwrap_or(choice.thread), ..choice.clone() },
        None => trace::first_choice(&shader, arguments.thread, &call.cancel).map_err(failed)?,
    };
    let trace = trace::of(&shader, &choice).map_err(failed)?;
    let around = || trace::loop_around(&shader.source, line?.checked_sub(shader.first_line)?);
    let chosen = arguments.r#loop.map(|number| number.get() - 1).or_else(around).unwrap_or(0);
    choice.iterations.extend(arguments.iteration.map(|iteration| (chosen, iteration.get())));
    let loops = Moment::new(&shader.source, &trace, &choice.iterations).loops;
    if arguments.iteration.is_some() && chosen >= loops.len() {
        let message = format!("the shader has {}, so there is no loop {}", count(loops.len(), "loop"), chosen + 1);
        return Err(Error::invalid_params(message));
    }
    let result = describe(call, &shader, &trace, loops);
    Ok((snapshot.clone(), shader.index, choice, result))
}

/// Those of the document that have values now.
pub(super) fn list(call: &Call) -> Result<Value> {
    let traced = |index| {
        let choice = call.snapshot.as_ref()?.traces.get(&call.document, index)?;
        let shader = call.document.shader(index)?;
        let trace = trace::of(&shader, choice).ok()?;
        Some(describe(call, &shader, &trace, Moment::new(&shader.source, &trace, &choice.iterations).loops))
    };
    let traces: Vec<_> = (0..call.document.entries().len()).filter_map(traced).collect();
    Ok(call.result(json!({ "traces": traces })))
}

fn describe(call: &Call, shader: &Shader, trace: &Trace, loops: Vec<Loop>) -> Value {
    let in_document =
        |it: Loop| Loop { line: shader.first_line + it.line, end_line: shader.first_line + it.end_line, ..it };
    let fields = json!({
        "thread": trace.thread,
        "threads": trace.threads,
        "loops": loops.into_iter().map(in_document).collect::<Vec<_>>(),
        "summary": call.about_file(&format!("{}.", trace::summary(shader, trace))),
    });
    call.result_about(shader.index, fields)
}
