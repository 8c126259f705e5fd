//! What all commands share: finding the document and the shader that they are about, and saying so in the result.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lsp_types::Url;
use nir_ir::count;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::{Files, merged, parse};
use crate::cancel::Cancel;
use crate::document::{Document, Shader};
use crate::features::diagnostics;
use crate::protocol::progress::Progress;
use crate::protocol::session::{Session, Snapshot, request_failed};
use crate::settings::Settings;

pub(super) struct Call {
    pub(super) document: Arc<Document>,
    /// `None` for a file that was read from disk.
    pub(super) snapshot: Option<Snapshot>,
    pub(super) settings: Arc<Settings>,
    pub(super) files: Arc<Files>,
    pub(super) cancel: Cancel,
    pub(super) progress: Progress,
    pub(super) subject: Subject,
    argument: Value,
}

#[derive(Deserialize)]
pub(super) struct Subject {
    pub(super) uri: Url,
    shader: Option<NonZeroUsize>,
    line: Option<usize>,
}

impl Call {
    /// Takes what the session has now. The function that this returns does the rest, and may read a file.
    pub(super) fn prepare(
        session: &Session,
        progress: Progress,
        argument: Value,
    ) -> Result<impl FnOnce(&Cancel) -> Result<Self> + use<>> {
        let subject: Subject = parse(&argument)?;
        let snapshot = session.snapshot(&subject.uri).ok();
        let (settings, files) = (session.settings().clone(), session.files.clone());
        if snapshot.is_none() {
            files.postpone_expiry();
        }
        Ok(move |cancel: &Cancel| {
            let document =
                snapshot.as_ref().map_or_else(|| files.read(&subject.uri), |open| Ok(open.document.clone()))?;
            Ok(Self { document, snapshot, settings, files, cancel: cancel.clone(), progress, subject, argument })
        })
    }

    /// The command's own arguments.
    pub(super) fn arguments<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(&self.argument)
    }

    /// The place among [`Document::entries`] of the shader that was named, if one was.
    pub(super) fn named_index(&self) -> Result<Option<usize>> {
        if let Some(none) = diagnostics::without_shaders(&self.document) {
            return Err(request_failed(none.message));
        }
        let (entries, text) = (self.document.entries(), self.document.text());
        match (self.subject.shader.map(NonZeroUsize::get), self.subject.line) {
            (Some(number), _) if number > entries.len() => Err(Error::invalid_params(format!(
                "the document has {}, so there is no shader {number}",
                count(entries.len(), "shader")
            ))),
            (Some(number), _) => Ok(Some(number - 1)),
            (None, line) => Ok(line.map(|line| {
                let offset = text.line_to_byte(line.min(text.len_lines()));
                entries.partition_point(|entry| entry.range.end <= offset).min(entries.len() - 1)
            })),
        }
    }

    pub(super) fn index(&self) -> Result<usize> {
        Ok(self.named_index()?.unwrap_or(0))
    }

    pub(super) fn shader(&self) -> Result<Shader> {
        self.document.shader(self.index()?).ok_or_else(Error::internal_error)
    }

    pub(super) fn result(&self, fields: impl Serialize) -> Value {
        merged(json!(fields), json!({ "version": self.snapshot.as_ref().map(|open| open.version) }))
    }

    pub(super) fn shader_result(&self, fields: impl Serialize) -> Result<Value> {
        let (index, text) = (self.index()?, self.document.text());
        let range = &self.document.entries()[index].range;
        let (start, end) = (text.byte_to_line(range.start), text.byte_to_line(range.end.saturating_sub(1)) + 1);
        Ok(merged(self.result(fields), json!({ "shader": index + 1, "startLine": start, "endLine": end })))
    }
}
