//! Views for an editor with no plugin: a file of text that it is asked to open.

use std::sync::Arc;

use lsp_types::request::ShowDocument;
use lsp_types::{MessageActionItem, MessageType, Position, Range, ShowDocumentParams, Url};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};

use super::call::Call;
use super::{ask, merged, parse, queries, real, run, tracing};
use crate::features::driver_code::{self, DriverView};
use crate::features::log::search::{Evidence, Fault, Found, Lines};
use crate::features::offers::View;
use crate::features::{graph, preview};
use crate::protocol::session::{Session, request_failed};
use crate::protocol::work::Lane;

/// What to do for the user.
#[derive(Default)]
struct Showing {
    /// A document to open, perhaps at a line.
    place: Option<(Url, Option<usize>)>,
    message: Option<String>,
    /// The message's buttons, each with the argument of the view that it opens.
    buttons: Vec<(&'static str, Value)>,
}

pub(super) async fn show(session: &Arc<Session>, argument: Value) -> Result<Value> {
    match parse(&argument) {
        Ok(View::Trace(_)) => return tracing::start(session, argument).await,
        Ok(View::StopTrace) => return tracing::stop(session, argument).await,
        _ => {}
    }
    let job = |call: &Call| Ok((prepare(call)?, call.result(json!({}))));
    let (Showing { place, message, buttons }, result) =
        run(session, Lane::Long, "Preparing the view", argument, job).await?;
    let mut sentences = Vec::from_iter(message);
    if let Some((uri, line)) = place {
        let selection = line.map(|line| Position::new(line as u32, 0)).map(|start| Range::new(start, start));
        let params = ShowDocumentParams { uri: uri.clone(), external: None, take_focus: Some(true), selection };
        let is_shown = session.abilities().show_document
            && ask::<ShowDocument>(session, params).await.is_ok_and(|answer| answer.success);
        if !is_shown {
            let path = uri.to_file_path().map_or_else(|()| uri.to_string(), |path| path.display().to_string());
            sentences.push(format!("See {path}{}", line.map(|line| format!(":{}", line + 1)).unwrap_or_default()));
        }
    }
    if !buttons.is_empty() && session.abilities().message_actions {
        offer(session.clone(), sentences.join(" "), buttons);
    } else if !sentences.is_empty() {
        session.tell(MessageType::INFO, sentences.join(" "));
    }
    Ok(result)
}

/// The user may never answer, so nothing waits for that.
fn offer(session: Arc<Session>, message: String, buttons: Vec<(&'static str, Value)>) {
    let item = |&(title, _): &(&str, _)| MessageActionItem { title: title.into(), properties: Default::default() };
    let items = buttons.iter().map(item).collect();
    tokio::spawn(async move {
        let Ok(Some(pressed)) = session.client.show_message_request(MessageType::INFO, message, Some(items)).await
        else {
            return;
        };
        let Some((_, argument)) = buttons.into_iter().find(|(title, _)| *title == pressed.title) else { return };
        match show(&session, argument).await {
            Err(error) if error.code != ErrorCode::RequestCancelled => {
                session.tell(MessageType::ERROR, error.message.into())
            }
            _ => {}
        }
    });
}

fn prepare(call: &Call) -> Result<Showing> {
    let (index, mut message) = (call.index()?, None);
    let (extension, text) = match call.arguments()? {
        View::Preview { target } if target == driver_code::TARGET => {
            let view = driver_code::view(&call.document, index, &|| call.cancel.check().is_err());
            let DriverView { listing, statistics, .. } =
                view.map_err(|reason| request_failed(call.about_file(reason)))?;
            (format!("{target}.s"), preview::with_statistics(&listing, &statistics))
        }
        View::Verify => {
            let summary = queries::run_verify(call)?;
            let place = summary.line.map(|line| (call.subject.uri.clone(), Some(line as usize)));
            return Ok(Showing { place, message: Some(summary.message), buttons: Vec::new() });
        }
        View::Preview { target } => {
            let shader = call.shader()?;
            let choice = call.choose_target(&shader, &target)?;
            let text = preview::text(&call.document, &call.originals(), &shader, &choice);
            (format!("{}.s", choice.target().name()), text.map_err(|problem| request_failed(problem.to_string()))?)
        }
        View::Graph => {
            let graphs: Vec<_> = graph::graphs(&call.shader()?).iter().map(ToString::to_string).collect();
            ("graph.txt".into(), graphs.join("\n"))
        }
        View::Slice => ("slice.txt".into(), queries::run_slice(call)?.listing(&call.shader()?, &call.file())),
        View::Pressure | View::LiveValues => {
            let (levels, live) = queries::run_live_values(call)?;
            (
                "pressure.txt".into(),
                format!("{}\n{}", levels.report(&call.file(), &live), levels.beside(&call.shader()?)),
            )
        }
        View::Export => ("cpp".into(), real::run_export(call)?),
        View::LogDiff => {
            let found = queries::run_log_diff(call)?;
            if found.diff.unified.is_empty() {
                let message = Some(call.about_file(&format!("{} changed nothing, or only the numbering.", found.copy)));
                return Ok(Showing { message, ..Default::default() });
            }
            ("diff".into(), found.diff.unified)
        }
        View::LogValues => {
            let values = queries::run_log_values(call)?;
            message = Some(call.about_file(&values.summary));
            ("values.diff".into(), values.diff.unified)
        }
        View::LogReduce => {
            let reduced = queries::run_log_reduce(call)?;
            message = Some(call.about_file(&reduced.summary));
            ("reduced.nir".into(), reduced.text)
        }
        View::Trace(_) | View::StopTrace => return Err(Error::internal_error()),
        View::FirstInvalid => return search(call, Fault::Invalid),
        View::FirstBehaviourChange => return search(call, Fault::BehaviourChange),
    };
    let path = call.files.write(&format!("{}-shader-{}.{extension}", call.file(), index + 1), &text);
    let path = path.map_err(|error| request_failed(format!("cannot write the view to a temporary file: {error}")))?;
    let uri = Url::from_file_path(&path).map_err(|()| request_failed(format!("{} has no URI", path.display())))?;
    Ok(Showing { place: Some((uri, None)), message, buttons: Vec::new() })
}

/// The whole log, wherever the cursor is.
fn search(call: &Call, fault: Fault) -> Result<Showing> {
    let search = queries::run_search(call, fault, None, Lines::OfLog)?;
    let (uri, mut buttons) = (&call.subject.uri, Vec::new());
    if let Some(Found { copy, evidence: Evidence { counterexample: Some(counterexample), .. }, .. }) = &search.found {
        let pair = json!({ "uri": uri, "shader": copy.shader, "fingerprint": copy.fingerprint, "counterexample": counterexample });
        let views = [("Show the values", View::LogValues), ("Reduce the pair", View::LogReduce)];
        buttons.extend(views.map(|(title, view)| (title, merged(pair.clone(), json!(view)))));
    }
    let place = search.found.map(|found| (uri.clone(), Some(found.line)));
    Ok(Showing { place, message: Some(call.about_file(&search.summary)), buttons })
}
