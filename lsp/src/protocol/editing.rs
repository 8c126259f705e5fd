//! Renaming and formatting.

use lsp_types::{PrepareRenameResponse, Range, TextEdit, WorkspaceEdit};
use tower_lsp::jsonrpc::Result;

use super::session::{Snapshot, request_failed};
use crate::cancel::Cancel;
use crate::features::{formatting, rename};

pub(super) fn prepare_rename(snapshot: &Snapshot, offset: usize) -> Option<PrepareRenameResponse> {
    Some(PrepareRenameResponse::Range(snapshot.range(rename::prepare(&snapshot.document, offset)?)))
}

pub(super) fn rename(snapshot: &Snapshot, offset: usize, name: &str) -> Result<Option<WorkspaceEdit>> {
    Ok(Some(snapshot.workspace_edit(rename::rename(&snapshot.document, offset, name).map_err(request_failed)?)))
}

/// The whole document, unless there is a `range`. The layout is Mesa's, whatever the client's options say.
pub(super) fn format(snapshot: &Snapshot, range: Option<Range>, cancel: &Cancel) -> Result<Option<Vec<TextEdit>>> {
    let range = range.map_or(0..snapshot.document.text().len_bytes(), |range| snapshot.byte_range(range));
    let edits = formatting::format(&snapshot.document, range, cancel)?
        .map_err(|broken| request_failed(format!("line {} cannot be read: {}", broken.line + 1, broken.message)))?;
    Ok(Some(snapshot.text_edits(edits)))
}
