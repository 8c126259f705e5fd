//! Keeping each document's diagnostics current.
//!
//! One task a document works on its newest version, so a run of edits costs one analysis and versions are published in
//! order. Once the user pauses, it finds the passes that apply, so that asking for code actions finds them known.

use std::sync::Arc;
use std::time::Duration;

use lsp_types::{Diagnostic, Range, Url};
use tokio::sync::Notify;
use tower_lsp::jsonrpc::{ErrorCode, Result};

use super::progress::Progress;
use super::session::{Session, Snapshot};
use super::work::Lane;
use crate::cancel::{Cancel, CancelOnDrop};
use crate::features::{code_actions, diagnostics};

const PAUSE: Duration = Duration::from_millis(300);

/// The handle on a document's task.
#[derive(Default)]
pub(super) struct Publishing {
    /// Wakes the task. `None` until there is one.
    changed: Option<Arc<Notify>>,
    /// Stops the work on the version before.
    outdated: CancelOnDrop,
}

impl Drop for Publishing {
    fn drop(&mut self) {
        self.changed.iter().for_each(|changed| changed.notify_one());
    }
}

impl Session {
    pub(super) fn publish_soon(self: &Arc<Self>, uri: &Url) {
        if let Some(open) = self.documents().get_mut(uri) {
            open.publishing.outdated = CancelOnDrop::default();
            let start = || {
                let changed = Arc::new(Notify::new());
                tokio::spawn(self.clone().keep_publishing(uri.clone(), changed.clone()));
                changed
            };
            open.publishing.changed.get_or_insert_with(start).notify_one();
        }
    }

    pub(super) fn clear_diagnostics(self: &Arc<Self>, uri: Url) {
        let session = self.clone();
        tokio::spawn(async move {
            if session.snapshot(&uri).is_err() && !session.abilities().pulls_diagnostics {
                session.client.publish_diagnostics(uri, Vec::new(), None).await;
            }
        });
    }

    /// Notes where the user is, which in a large log decides which shader has hints.
    pub(super) fn move_focus(self: &Arc<Self>, snapshot: &Snapshot, offset: usize) {
        let Some(before) =
            self.documents().get_mut(&snapshot.uri).map(|open| std::mem::replace(&mut open.focus, offset))
        else {
            return;
        };
        let document = &snapshot.document;
        if diagnostics::has_hints_only_in_focus(document)
            && document.is_indexed()
            && document.index_at(before) != document.index_at(offset)
        {
            self.publish_soon(&snapshot.uri);
            self.refresh_diagnostics();
        }
    }

    async fn keep_publishing(self: Arc<Self>, uri: Url, changed: Arc<Notify>) {
        changed.notified().await;
        while let Some((focus, outdated)) = self.task_state(&uri, &changed) {
            let Ok(snapshot) = self.snapshot(&uri) else { break };
            if !snapshot.abilities.pulls_diagnostics {
                self.publish(snapshot, focus, outdated.clone()).await;
            }
            if tokio::time::timeout(PAUSE, changed.notified()).await.is_err() {
                self.prepare_actions(&uri, focus, outdated);
                changed.notified().await;
            }
        }
    }

    /// The focus, and the flag that the next change sets. `None` once the document that the task is for has closed.
    fn task_state(&self, uri: &Url, changed: &Arc<Notify>) -> Option<(usize, Cancel)> {
        let documents = self.documents();
        let open = documents
            .get(uri)
            .filter(|open| open.publishing.changed.as_ref().is_some_and(|own| Arc::ptr_eq(own, changed)))?;
        Some((open.focus, open.publishing.outdated.0.clone()))
    }

    async fn publish(&self, snapshot: Snapshot, focus: usize, outdated: Cancel) {
        let (uri, version) = (snapshot.uri.clone(), snapshot.version);
        let found = match self.diagnostics(snapshot, focus, Some(outdated)).await {
            Ok(found) => found,
            Err(error) if error.code == ErrorCode::RequestCancelled => return,
            // Those of an earlier version would be wrong, and none would say that all is well.
            Err(error) => vec![Diagnostic::new_simple(Range::default(), error.message.into())],
        };
        if self.snapshot(&uri).is_ok() {
            self.client.publish_diagnostics(uri, found, Some(version)).await;
        }
    }

    /// The work stops when it is `outdated` or, without that flag, when its request is cancelled.
    pub(super) async fn diagnostics(
        &self,
        snapshot: Snapshot,
        focus: usize,
        outdated: Option<Cancel>,
    ) -> Result<Vec<Diagnostic>> {
        let progress = Progress::new(self, "Checking shaders", None);
        let work = Lane::Diagnostics.run(move |request| {
            let (cancel, report) = (outdated.as_ref().unwrap_or(request), |done, total| progress.report(done, total));
            let found = diagnostics::for_editor(&snapshot.document, focus, cancel, report)?;
            Ok(found.iter().map(|found| snapshot.diagnostic(found)).collect())
        });
        work.await
    }

    fn prepare_actions(&self, uri: &Url, focus: usize, outdated: Cancel) {
        let Some(snapshot) = self.snapshot(uri).ok().filter(|snapshot| snapshot.abilities.code_actions) else { return };
        tokio::spawn(Lane::Long.run(move |_| {
            outdated.check()?;
            if let Some(shader) = snapshot.document.shader_at(focus) {
                _ = code_actions::pass_actions(&shader, 0..0, &snapshot.settings.pass_options, &outdated)?;
            }
            Ok(())
        }));
    }
}
