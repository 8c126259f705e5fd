//! `workspace/executeCommand`. `docs/reference/protocol.md` states each command's arguments and result.

mod call;
mod compare;
mod files;
mod queries;
mod real;
mod show;
mod tracing;

use std::sync::Arc;

use futures::future::{AbortHandle, Abortable};
use lsp_types::ExecuteCommandParams;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::actions::{self, APPLY_EDIT};
use super::capabilities::Abilities;
use super::progress::Progress;
use super::session::{Session, internal_error};
use super::work::Lane;
use crate::cancel::Cancel;
use crate::features::log::search::Fault;
use call::Call;
pub(super) use files::Files;

pub(super) const SHOW: &str = "nir.show";
const APPLY_PASS: &str = "nir.applyPass";
const TRACE: &str = "nir.trace";
const STOP_TRACE: &str = "nir.stopTrace";
const PREVIEW: &str = "nir.preview";
const COMPARE: &str = "nir.compare";
const COMPARE_PAIR: &str = "nir.comparePair";

type Query = fn(&Call) -> Result<Value>;

/// The commands that only answer, each with the title of its progress.
const QUERIES: [(&str, &str, Query); 17] = [
    ("nir.passes", "Trying the passes", queries::passes),
    ("nir.passDiff", "Running the pass", queries::pass_diff),
    (PREVIEW, "Compiling", queries::preview),
    ("nir.verify", "Running the code and the NIR", queries::verify),
    ("nir.graph", "Reading the shader", queries::graph),
    ("nir.slice", "Following the line's sources", queries::slice),
    ("nir.pressure", "Counting registers", queries::pressure),
    ("nir.liveValues", "Counting registers", queries::live_values),
    ("nir.export", "Writing the test", real::export),
    ("nir.shaderText", "Reading the log", queries::shader_text),
    ("nir.traces", "Tracing", tracing::list),
    ("nir.log", "Listing the passes", queries::log),
    ("nir.logDiff", "Comparing two copies", queries::log_diff),
    ("nir.logValues", "Running both copies", queries::log_values),
    ("nir.logReduce", "Reducing the pair", queries::log_reduce),
    ("nir.firstInvalid", "Validating each pass", |call| queries::search(call, Fault::Invalid)),
    ("nir.firstBehaviourChange", "Running each pass's shader", |call| queries::search(call, Fault::BehaviourChange)),
];

pub(super) fn names(abilities: Abilities) -> Vec<String> {
    let show = (!abilities.client_views).then_some(SHOW);
    let apply_edit = (abilities.applies_edits && !abilities.action_literals).then_some(APPLY_EDIT);
    QUERIES
        .iter()
        .map(|&(name, ..)| name)
        .chain([APPLY_PASS, TRACE, STOP_TRACE, COMPARE, COMPARE_PAIR])
        .chain(show)
        .chain(apply_edit)
        .map(String::from)
        .collect()
}

pub(super) async fn execute(session: &Arc<Session>, params: ExecuteCommandParams) -> Result<Value> {
    let ExecuteCommandParams { command, mut arguments, .. } = params;
    let argument = arguments.pop().filter(|argument| argument.is_object() && arguments.is_empty());
    let argument = argument.ok_or_else(|| Error::invalid_params(format!("`{command}` takes one object, with a `uri`")));
    match (command.as_str(), QUERIES.iter().find(|(name, ..)| *name == command)) {
        (PREVIEW, Some(&(_, title, query))) => {
            let argument = argument?;
            let view = ["uri", "target", "shader"].map(|key| argument[key].to_string());
            session.previews.run(view, run(session, Lane::Preview, title, argument, query)).await
        }
        (APPLY_EDIT, _) => actions::apply_offered(session, argument?).await,
        (_, Some(&(_, title, query))) => run(session, Lane::Long, title, argument?, query).await,
        (APPLY_PASS, _) => apply_pass(session, argument?).await,
        (TRACE, _) => tracing::start(session, argument?).await,
        (STOP_TRACE, _) => tracing::stop(session, argument?).await,
        (COMPARE, _) => compare::runs(session, argument?).await,
        (COMPARE_PAIR, _) => compare::pair(session, argument?).await,
        (SHOW, _) => show::show(session, argument?).await,
        _ => Err(Error::invalid_params(format!("there is no command `{command}`"))),
    }
}

/// Runs `job` on another thread, on the document as it is now.
async fn run<T: Send + 'static>(
    session: &Session,
    lane: Lane,
    title: &'static str,
    argument: Value,
    job: fn(&Call) -> Result<T>,
) -> Result<T> {
    with_progress(session, lane, title, |progress| {
        let start = Call::prepare(session, progress, argument)?;
        Ok(move |cancel: &Cancel| job(&start(cancel)?))
    })
    .await
}

/// Runs the job that `prepare` gives on another thread, under an indicator whose button cancels it.
async fn with_progress<T: Send + 'static, Job: FnOnce(&Cancel) -> Result<T> + Send + 'static>(
    session: &Session,
    lane: Lane,
    title: &'static str,
    prepare: impl FnOnce(Progress) -> Result<Job>,
) -> Result<T> {
    let (button, registration) = AbortHandle::new_pair();
    let work = Abortable::new(lane.run(prepare(Progress::new(session, title, Some(button)))?), registration);
    work.await.map_err(|_| Error::request_cancelled())?
}

async fn apply_pass(session: &Session, argument: Value) -> Result<Value> {
    let (label, edit, result) = run(session, Lane::Long, "Running the pass", argument, queries::pass_edit).await?;
    let Some(edit) = edit else { return Ok(merged(result, json!({ "applied": false }))) };
    actions::apply(session, label, edit).await?;
    Ok(merged(result, json!({ "applied": true })))
}

/// Asks from a task of its own, since `tower_lsp` panics if the one that waits for the answer is cancelled.
pub(super) async fn ask<R>(session: &Session, params: R::Params) -> Result<R::Result>
where
    R: lsp_types::request::Request<Params: Send + 'static, Result: Send + 'static> + 'static,
{
    let client = session.client.clone();
    tokio::spawn(async move { client.send_request::<R>(params).await }).await.map_err(|_| internal_error())?
}

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a Value) -> Result<T> {
    T::deserialize(json).map_err(|error| Error::invalid_params(error.to_string()))
}

/// The fields of two objects.
fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
