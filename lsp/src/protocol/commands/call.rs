//! What all commands share: finding the document and the shader that they are about, and saying so in the result.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::SystemTime;

use lsp_types::Url;
use nir_ir::count;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::{Files, merged, parse};
use crate::cancel::Cancel;
use crate::document::{Document, Shader};
use crate::features::choice::Choice;
use crate::features::fingerprint::Fingerprint;
use crate::features::originals::Originals;
use crate::features::{diagnostics, log};
use crate::mesa::Checkout;
use crate::protocol::progress::Progress;
use crate::protocol::session::{Session, Snapshot, request_failed};
use crate::settings::Settings;

pub(super) struct Call {
    pub(super) document: Arc<Document>,
    /// `None` for a file that was read from disk.
    pub(super) snapshot: Option<Snapshot>,
    pub(super) settings: Arc<Settings>,
    pub(super) checkout: Option<Arc<Checkout>>,
    pub(super) files: Arc<Files>,
    pub(super) cancel: Cancel,
    pub(super) progress: Progress,
    pub(super) subject: Subject,
    argument: Value,
    originals: Originals,
    /// When the editor opened the document.
    opened: Option<SystemTime>,
}

#[derive(Deserialize)]
pub(super) struct Subject {
    pub(super) uri: Url,
    shader: Option<NonZeroUsize>,
    line: Option<usize>,
    /// What the user saw of the shader.
    fingerprint: Option<Fingerprint>,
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
        let (settings, files, tables) = (session.settings().clone(), session.files.clone(), session.mesa.tables());
        let checkout = session.mesa.checkout();
        let (originals, opened) = session.originals(&subject.uri);
        if snapshot.is_none() {
            files.postpone_expiry();
        }
        Ok(move |cancel: &Cancel| {
            let document =
                snapshot.as_ref().map_or_else(|| files.read(&subject.uri, tables), |open| Ok(open.document.clone()))?;
            let cancel = cancel.clone();
            Ok(Self {
                document,
                snapshot,
                settings,
                checkout,
                files,
                cancel,
                progress,
                subject,
                argument,
                originals,
                opened,
            })
        })
    }

    /// The command's own arguments.
    pub(super) fn arguments<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(&self.argument)
    }

    /// "passes.log"
    pub(super) fn file(&self) -> String {
        file_name(&self.subject.uri)
    }

    /// A sentence about the document, which says which one.
    pub(super) fn about_file(&self, sentence: &str) -> String {
        format!("{}: {sentence}", self.file())
    }

    /// Why the document has no shader, if it has none.
    pub(super) fn lack_of_shaders(&self) -> Option<String> {
        if self.document.text().chars().all(char::is_whitespace) {
            return Some(format!("{} is empty", self.file()));
        }
        diagnostics::without_shaders(&self.document).map(|none| self.about_file(&none.message))
    }

    /// The place among [`Document::entries`] of the shader that was named, if one was.
    pub(super) fn named_index(&self) -> Result<Option<usize>> {
        if let Some(lack) = self.lack_of_shaders() {
            return Err(request_failed(lack));
        }
        let (document, Subject { shader, line, fingerprint, .. }) = (&self.document, &self.subject);
        let (text, shaders) = (document.text(), document.entries().len());
        let by_line = || line.map(|line| document.index_near(text.line_to_byte(line.min(text.len_lines()))));
        let named = shader.map(|number| number.get() - 1).or_else(by_line);
        let (index, file) = (named.unwrap_or(0), self.file());
        if fingerprint.as_ref().is_some_and(|seen| !seen.matches(document, index)) {
            let message = format!("{file} has changed since, and no longer has that shader");
            return Err(Error { message: message.into(), ..Error::content_modified() });
        }
        if index >= shaders {
            let shaders = count(shaders, "shader");
            return Err(Error::invalid_params(format!("{file} has {shaders}, so there is no shader {}", index + 1)));
        }
        Ok(named)
    }

    pub(super) fn index(&self) -> Result<usize> {
        Ok(self.named_index()?.unwrap_or(0))
    }

    pub(super) fn shader(&self) -> Result<Shader> {
        self.document.shader(self.index()?).ok_or_else(Error::internal_error)
    }

    pub(super) fn choose_target(&self, shader: &Shader, name: &str) -> Result<Choice> {
        Choice::named(&self.document, shader, name, self.settings.amd_target()).map_err(Error::invalid_params)
    }

    /// A document may have been opened with unsaved edits, as after a restart. Then the file is older.
    pub(super) fn originals(&self) -> Originals {
        let mut originals = self.originals.clone();
        let file =
            self.opened.and_then(|opened| self.files.read_if_older(&self.subject.uri, opened, self.document.tables()));
        let latest = self.originals.latest.as_ref().unwrap_or(&self.document);
        originals.earlier.extend(file.filter(|file| file.text() != latest.text()));
        originals
    }

    pub(super) fn result(&self, fields: impl Serialize) -> Value {
        let version = self.snapshot.as_ref().map(|open| open.version);
        merged(json!(fields), json!({ "version": version, "file": self.file() }))
    }

    pub(super) fn log_result(&self, fields: impl Serialize) -> Value {
        merged(self.result(fields), json!({ "fingerprint": Fingerprint::of_log(&self.document) }))
    }

    pub(super) fn shader_result(&self, fields: impl Serialize) -> Result<Value> {
        Ok(self.result_about(self.index()?, fields))
    }

    /// For the shader at that place among [`Document::entries`].
    pub(super) fn result_about(&self, index: usize, fields: impl Serialize) -> Value {
        let text = self.document.text();
        let range = &self.document.entries()[index].range;
        let name = match self.document.entries().len() {
            1 => self.file(),
            _ => format!("{} of {}", log::name_of_copy(&self.document, index), self.file()),
        };
        let shader = json!({
            "shader": index + 1,
            "name": name,
            "fingerprint": Fingerprint::of_shader(&self.document, index),
            "startLine": text.byte_to_line(range.start),
            "endLine": text.byte_to_line(range.end.saturating_sub(1)) + 1,
        });
        merged(self.result(fields), shader)
    }
}

pub(super) fn file_name(uri: &Url) -> String {
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    path.rsplit(['/', '\\']).next().unwrap_or_default().into()
}
