//! Code actions.

use std::ops::Range;

use lsp_types::{
    CodeAction, CodeActionDisabled, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command, Url, WorkspaceEdit,
};
use nir_passes::Pass;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};

use super::commands::{ask, parse};
use super::session::{Session, Snapshot, request_failed};
use super::work::Lane;
use super::{lenses, slice};
use crate::cancel::Cancel;
use crate::document::Shader;
use crate::features::code_actions;
use crate::features::edits::Edit;
use crate::features::problem::Problem;

pub(super) const KINDS: [CodeActionKind; 3] =
    [CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE, lenses::VIEW_ACTION];

/// The command that stands for an action with an edit, in a client whose actions can only be commands.
pub(super) const APPLY_EDIT: &str = "nir.applyEdit";

/// The argument of [`APPLY_EDIT`].
#[derive(Serialize, Deserialize)]
struct EditData {
    uri: Url,
    version: i32,
    label: String,
    edit: WorkspaceEdit,
}

/// What a pass's action carries, to work out its edits from.
#[derive(Serialize, Deserialize)]
struct PassData {
    uri: Url,
    version: i32,
    shader: usize,
    pass: String,
    selection: Option<Range<u32>>,
}

pub(super) fn code_actions(
    snapshot: &Snapshot,
    params: &CodeActionParams,
    cancel: &Cancel,
) -> Result<Vec<CodeActionOrCommand>> {
    let range = snapshot.byte_range(params.range);
    let is_wanted = |kind: CodeActionKind| {
        params.context.only.as_ref().is_none_or(|only| only.iter().any(|wanted| is_within(&kind, wanted.as_str())))
    };
    let mut actions = Vec::new();
    if is_wanted(CodeActionKind::QUICKFIX) {
        actions.extend(quick_fixes(snapshot, range.clone()));
    }
    let (shader, line) = (|| snapshot.document.shader_at(range.start), params.range.start.line as usize);
    if let Some(shader) = is_wanted(CodeActionKind::REFACTOR_REWRITE).then(shader).flatten() {
        actions.extend(passes(snapshot, &shader, range.clone(), cancel)?);
        actions.extend(slice::keep(snapshot, &shader, line));
    }
    if is_wanted(lenses::VIEW_ACTION) && !snapshot.document.entries().is_empty() {
        actions.extend(lenses::actions(snapshot, range.start));
        actions.extend(shader().into_iter().flat_map(|shader| lenses::highlights(snapshot, &shader, line)));
    }
    Ok(actions.into_iter().filter_map(|action| for_client(snapshot, action)).collect())
}

/// Whether `kind` is `general`, or a kind of it.
pub(super) fn is_within(kind: &CodeActionKind, general: &str) -> bool {
    general.is_empty()
        || kind.as_str().strip_prefix(general).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// `action` in a form that the client can carry out, if there is one.
fn for_client(snapshot: &Snapshot, mut action: CodeAction) -> Option<CodeActionOrCommand> {
    let abilities = snapshot.abilities;
    if abilities.action_literals {
        action
            .kind
            .take_if(|kind| KINDS.iter().zip(abilities.action_kinds).any(|(ours, known)| ours == kind && !known));
        action.is_preferred.take_if(|_| !abilities.preferred_actions);
        return Some(action.into());
    }
    let Some(edit) = action.edit.filter(|_| abilities.applies_edits) else { return action.command.map(Into::into) };
    let data = EditData { uri: snapshot.uri.clone(), version: snapshot.version, label: action.title.clone(), edit };
    Some(Command::new(action.title, APPLY_EDIT.into(), Some(vec![json!(data)])).into())
}

/// Runs [`APPLY_EDIT`].
pub(super) async fn apply_offered(session: &Session, argument: serde_json::Value) -> Result<serde_json::Value> {
    let EditData { uri, version, label, edit } = parse(&argument)?;
    if session.snapshot(&uri)?.version != version {
        return Err(Error {
            message: "the document has changed since that was offered".into(),
            ..Error::content_modified()
        });
    }
    apply(session, label, edit).await?;
    Ok(json!({ "version": version }))
}

/// Has the client make an edit.
pub(super) async fn apply(session: &Session, label: String, edit: WorkspaceEdit) -> Result<()> {
    if !session.abilities().applies_edits {
        return Err(request_failed(format!("cannot apply {label}: this editor takes no edits from a command")));
    }
    let params = lsp_types::ApplyWorkspaceEditParams { label: Some(label.clone()), edit };
    let answer = ask::<lsp_types::request::ApplyWorkspaceEdit>(session, params).await?;
    let reason = answer.failure_reason.unwrap_or_else(|| "the document may have changed".into());
    if answer.applied { Ok(()) } else { Err(request_failed(format!("the editor did not apply {label}: {reason}"))) }
}

fn quick_fixes(snapshot: &Snapshot, range: Range<usize>) -> impl Iterator<Item = CodeAction> {
    code_actions::quick_fixes(&snapshot.document, range).into_iter().flat_map(move |(found, fixes)| {
        // An editor applies a preferred fix without asking, so none of several guesses is.
        let is_preferred = Some(fixes.len() == 1);
        fixes.into_iter().map(move |fix| CodeAction {
            title: fix.title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![snapshot.diagnostic(&found)]),
            edit: Some(snapshot.workspace_edit([Edit { range: fix.range, text: fix.text }])),
            is_preferred,
            ..Default::default()
        })
    })
}

fn passes(snapshot: &Snapshot, shader: &Shader, range: Range<usize>, cancel: &Cancel) -> Result<Vec<CodeAction>> {
    let rewrite = |title| CodeAction { title, kind: Some(CodeActionKind::REFACTOR_REWRITE), ..Default::default() };
    let found = match code_actions::pass_actions(shader, range, &snapshot.settings.pass_options, cancel)? {
        Ok(found) => found,
        Err(refusal) => {
            let disabled = Some(CodeActionDisabled { reason: Problem::refused(shader, &refusal).to_string() });
            let explanation = CodeAction { disabled, ..rewrite("Passes don't run on a shader with errors".into()) };
            return Ok(snapshot.abilities.disabled_actions.then_some(explanation).into_iter().collect());
        }
    };
    let mut actions = Vec::new();
    for found in found {
        cancel.check()?;
        let action = rewrite(found.title());
        let data = PassData {
            uri: snapshot.uri.clone(),
            version: snapshot.version,
            shader: shader.index,
            pass: found.pass.name.into(),
            selection: found.selection,
        };
        if snapshot.abilities.lazy_edits {
            actions.push(CodeAction { data: serde_json::to_value(data).ok(), ..action });
        } else if let Ok(edit) = edit_of(snapshot, data) {
            actions.push(CodeAction { edit: Some(edit), ..action });
        }
    }
    Ok(actions)
}

pub(super) async fn resolve(session: &Session, action: CodeAction) -> Result<CodeAction> {
    let Some(data) = action.data.clone() else { return Ok(action) };
    let edit = if let Ok(data) = parse::<slice::KeepData>(&data) {
        session.compute(Lane::Long, &data.uri.clone(), |snapshot, _| slice::edit_of(snapshot, data)).await?
    } else {
        let data: PassData = parse(&data)?;
        session.compute(Lane::Long, &data.uri.clone(), |snapshot, _| edit_of(snapshot, data)).await?
    };
    Ok(CodeAction { edit: Some(edit), ..action })
}

fn edit_of(snapshot: &Snapshot, data: PassData) -> Result<WorkspaceEdit> {
    let shader = snapshot
        .document
        .shader(data.shader)
        .filter(|_| snapshot.version == data.version)
        .ok_or_else(Error::content_modified)?;
    let pass =
        Pass::find(&data.pass).ok_or_else(|| Error::invalid_params(format!("there is no pass `{}`", data.pass)))?;
    let edits = code_actions::edits_of_pass(&shader, pass, &snapshot.settings.pass_options, data.selection);
    Ok(snapshot
        .workspace_edit(edits.map_err(|refusal| request_failed(Problem::refused(&shader, &refusal).to_string()))?))
}
