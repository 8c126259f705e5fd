//! The open documents and the settings, and running a feature on a snapshot of them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::SystemTime;

use lsp_types::{MessageType, TextDocumentContentChangeEvent, TextDocumentPositionParams, Url};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};

use super::capabilities::Abilities;
use super::commands::Files;
use super::mesa::Mesa;
use super::progress::Indicators;
use super::publish::Publishing;
use super::work::{Lane, Latest, spawn_blocking};
use crate::cancel::{Cancel, Cancelled};
use crate::document::Document;
use crate::features::originals::{self, Dump, EarlierDumps, Originals};
use crate::features::trace::Marks;
use crate::lock;
use crate::mesa::Checkout;
use crate::settings::Settings;

pub(super) struct Session {
    pub(super) client: Client,
    pub(super) abilities: OnceLock<Abilities>,
    /// The `initializationOptions`, which hold while the client has no other settings.
    pub(super) initial_settings: OnceLock<serde_json::Value>,
    /// By the document, the target and the shader's number that they were asked for with.
    pub(super) previews: Latest<[String; 3]>,
    pub(super) files: Arc<Files>,
    pub(super) indicators: Arc<Indicators>,
    pub(super) mesa: Mesa,
    settings: Mutex<Arc<Settings>>,
    documents: Mutex<HashMap<Url, OpenDocument>>,
    earlier_dumps: Mutex<EarlierDumps>,
}

pub(super) struct OpenDocument {
    pub(super) document: Arc<Document>,
    pub(super) traces: Marks,
    version: i32,
    dump: Dump,
    opened: SystemTime,
    /// Where the user last edited or asked something.
    pub(super) focus: usize,
    pub(super) publishing: Publishing,
}

/// One version of a document, with all that a feature needs besides.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub(super) uri: Url,
    pub(super) version: i32,
    pub(super) document: Arc<Document>,
    pub(super) traces: Marks,
    pub(super) settings: Arc<Settings>,
    pub(super) checkout: Option<Arc<Checkout>>,
    pub(super) abilities: Abilities,
}

impl Session {
    pub(super) fn new(client: Client, mesa_flag: Option<PathBuf>) -> Self {
        Self {
            client,
            abilities: OnceLock::new(),
            initial_settings: OnceLock::new(),
            previews: Latest::default(),
            files: Arc::default(),
            indicators: Arc::default(),
            mesa: Mesa::new(mesa_flag),
            settings: Mutex::default(),
            documents: Mutex::default(),
            earlier_dumps: Mutex::default(),
        }
    }

    pub(super) fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub(super) fn documents(&self) -> MutexGuard<'_, HashMap<Url, OpenDocument>> {
        lock(&self.documents)
    }

    pub(super) fn settings(&self) -> MutexGuard<'_, Arc<Settings>> {
        lock(&self.settings)
    }

    pub(super) fn tell(&self, kind: MessageType, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(kind, message).await });
    }

    pub(super) fn open(self: &Arc<Self>, uri: Url, version: i32, text: &str) {
        let document = Arc::new(Document::new(text).with_tables(self.mesa.tables()));
        let reopened = self.documents().remove(&uri);
        let publishing = reopened.map_or_else(Publishing::default, |reopened| {
            self.retire(&uri, reopened.dump);
            reopened.publishing
        });
        let (dump, opened) = (Dump::new(&document), SystemTime::now());
        let open = OpenDocument { document, traces: Marks::default(), version, dump, opened, focus: 0, publishing };
        self.documents().insert(uri.clone(), open);
        self.catch_up_with_tables(&uri);
        self.publish_soon(&uri);
    }

    pub(super) fn change(self: &Arc<Self>, uri: &Url, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        let Ok(mut snapshot) = self.snapshot(uri) else { return };
        let (mut focus, mut is_dumped) = (None, false);
        for change in changes {
            let range = change.range.map(|range| snapshot.byte_range(range));
            focus = range.as_ref().map(|range| range.start).or(focus);
            let edited = match range.clone() {
                Some(range) => snapshot.document.edited(range, &change.text),
                None => Document::new(&change.text).with_tables(snapshot.document.tables()),
            };
            let range = range.unwrap_or(0..snapshot.document.text().len_bytes());
            is_dumped |= originals::is_new_dump(&snapshot.document, range.clone(), &change.text);
            snapshot.traces.follow(&snapshot.document, &edited, range);
            snapshot.document = Arc::new(edited);
        }
        if let Some(open) = self.documents().get_mut(uri) {
            if is_dumped {
                self.retire(uri, std::mem::replace(&mut open.dump, Dump::new(&snapshot.document)));
            } else {
                open.dump.was_edited = true;
            }
            (open.document, open.version, open.focus) = (snapshot.document, version, focus.unwrap_or(open.focus));
            open.traces = snapshot.traces;
        }
        self.catch_up_with_tables(uri);
        self.publish_soon(uri);
    }

    /// For when the checkout's tables have changed.
    pub(super) fn read_documents_again(self: &Arc<Self>) {
        let uris: Vec<Url> = self.documents().keys().cloned().collect();
        for uri in &uris {
            self.catch_up_with_tables(uri);
            self.publish_soon(uri);
        }
        self.refresh_diagnostics();
        self.refresh_decorations();
    }

    /// They change on another thread, and may do so while a document is opened or edited.
    fn catch_up_with_tables(&self, uri: &Url) {
        let mut documents = self.documents();
        let tables = self.mesa.tables();
        if let Some(open) = documents.get_mut(uri).filter(|open| open.document.tables() != tables) {
            open.document = Arc::new(open.document.unread_copy().with_tables(tables));
        }
    }

    pub(super) fn close(self: &Arc<Self>, uri: &Url) {
        let (closed, files, uri) = (self.documents().remove(uri), self.files.clone(), uri.clone());
        if let Some(closed) = &closed {
            self.retire(&uri, closed.dump.clone());
            self.clear_diagnostics(uri.clone());
        }
        // Freeing a large log takes long enough to be felt.
        spawn_blocking(move || {
            drop(closed);
            files.forget(&uri);
        });
    }

    fn retire(&self, uri: &Url, dump: Dump) {
        let dropped = lock(&self.earlier_dumps).keep(uri.as_str(), dump);
        spawn_blocking(move || drop(dropped));
    }

    /// What the shaders of a file may stem from, and when it was opened if it is open.
    pub(super) fn originals(&self, uri: &Url) -> (Originals, Option<SystemTime>) {
        let (dump, opened) = self.documents().get(uri).map(|open| (open.dump.clone(), open.opened)).unzip();
        let latest = dump.filter(|dump| dump.was_edited).map(|dump| dump.document);
        (Originals { earlier: lock(&self.earlier_dumps).of(uri.as_str()), latest }, opened)
    }

    pub(super) fn snapshot(&self, uri: &Url) -> Result<Snapshot> {
        let documents = self.documents();
        let open = documents.get(uri).ok_or_else(|| Error::invalid_params(format!("{uri} is not open")))?;
        let (document, traces, settings) = (open.document.clone(), open.traces.clone(), self.settings().clone());
        Ok(Snapshot {
            uri: uri.clone(),
            version: open.version,
            document,
            traces,
            settings,
            checkout: self.mesa.checkout(),
            abilities: self.abilities(),
        })
    }

    /// Then its hints and hovers may have to run a shader first.
    pub(super) fn is_traced(&self, uri: &Url) -> bool {
        self.documents().get(uri).is_some_and(|open| !open.traces.is_empty())
    }

    /// Runs `feature` on another thread, on the document as it is now. Cancelling the request sets the flag.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        lane: Lane,
        uri: &Url,
        feature: impl FnOnce(&Snapshot, &Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let snapshot = self.snapshot(uri)?;
        lane.run(move |cancel| feature(&snapshot, cancel)).await
    }

    /// Likewise, for a `feature` that takes the offset of the cursor.
    pub(super) async fn compute_at<T: Send + 'static>(
        self: &Arc<Self>,
        at: TextDocumentPositionParams,
        feature: impl FnOnce(&Snapshot, usize) -> T + Send + 'static,
    ) -> Result<T> {
        let (snapshot, offset) = self.focus_on(&at)?;
        Lane::Quick.run(move |_| Ok(feature(&snapshot, offset))).await
    }

    /// Likewise, for a `feature` that looks only at the cursor's surroundings. It runs at once if it needs no analysis.
    pub(super) async fn glance<T: Send + 'static>(
        self: &Arc<Self>,
        at: TextDocumentPositionParams,
        feature: impl FnOnce(&Snapshot, usize) -> T + Send + 'static,
    ) -> Result<T> {
        let (snapshot, offset) = self.focus_on(&at)?;
        if snapshot.document.is_ready_at(offset) {
            Ok(feature(&snapshot, offset))
        } else {
            self.compute_at(at, feature).await
        }
    }

    fn focus_on(self: &Arc<Self>, at: &TextDocumentPositionParams) -> Result<(Snapshot, usize)> {
        let snapshot = self.snapshot(&at.text_document.uri)?;
        let offset = snapshot.offset(at.position);
        self.move_focus(&snapshot, offset);
        Ok((snapshot, offset))
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::request_cancelled()
    }
}

/// A request that was sound, but cannot be done for this shader.
pub(super) fn request_failed(reason: impl Into<String>) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: reason.into().into(), data: None }
}

pub(super) fn internal_error() -> Error {
    Error {
        message: "nir-lsp failed on this request, which is a bug. Its log has the cause".into(),
        ..Error::internal_error()
    }
}
