//! The code action that keeps only what feeds a line.

use lsp_types::{CodeAction, CodeActionKind, Url, WorkspaceEdit};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};

use super::session::{Snapshot, request_failed};
use crate::document::Shader;
use crate::features::slice;

/// What the action that keeps a slice carries, to work out its edits from.
#[derive(Serialize, Deserialize)]
pub(super) struct KeepData {
    pub(super) uri: Url,
    version: i32,
    shader: usize,
    keep: usize,
}

pub(super) fn keep(snapshot: &Snapshot, shader: &Shader, line: usize) -> Option<CodeAction> {
    let title = slice::is_offered(shader, line).then_some("Keep only what feeds this line")?;
    let action = CodeAction { title: title.into(), kind: Some(CodeActionKind::REFACTOR_REWRITE), ..Default::default() };
    let data = KeepData { uri: snapshot.uri.clone(), version: snapshot.version, shader: shader.index, keep: line };
    Some(if snapshot.abilities.lazy_edits {
        CodeAction { data: Some(json!(data)), ..action }
    } else {
        CodeAction { edit: Some(edit_of(snapshot, data).ok()?), ..action }
    })
}

pub(super) fn edit_of(snapshot: &Snapshot, data: KeepData) -> Result<WorkspaceEdit> {
    let shader = snapshot.document.shader(data.shader).filter(|_| snapshot.version == data.version);
    let shader = shader.ok_or_else(Error::content_modified)?;
    let slice = slice::slice(&shader, data.keep).map_err(|problem| request_failed(problem.to_string()))?;
    Ok(snapshot.workspace_edit(slice.edits(&shader)))
}
