//! Showing how far long work has come, with a button that cancels it. Work that ends quickly shows nothing.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::AbortHandle;
use lsp_types::notification::Progress as Notification;
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};
use tokio::sync::watch;
use tower_lsp::Client;

use super::session::Session;
use crate::lock;

const QUIET_START: Duration = Duration::from_millis(400);
const INTERVAL: Duration = Duration::from_millis(200);

/// The indicator goes away when this is dropped.
pub(super) struct Progress(watch::Sender<State>);

/// How much is done, of how much, and what to say in place of those numbers.
type State = (usize, usize, Option<String>);

/// What each indicator's button stops.
#[derive(Default)]
pub(super) struct Indicators {
    next_token: AtomicI32,
    buttons: Mutex<HashMap<ProgressToken, AbortHandle>>,
}

impl Progress {
    /// With `work`, the user can cancel it.
    pub(super) fn new(session: &Session, title: &'static str, work: Option<AbortHandle>) -> Self {
        let (sender, receiver) = watch::channel(State::default());
        if session.abilities().progress {
            tokio::spawn(session.indicators.clone().show(session.client.clone(), title, work, receiver));
        }
        Self(sender)
    }

    pub(super) fn report(&self, done: usize, total: usize) {
        self.0.send_replace((done, total, None));
    }

    pub(super) fn describe(&self, done: usize, total: usize, message: String) {
        self.0.send_replace((done, total, Some(message)));
    }
}

impl Indicators {
    pub(super) fn cancel(&self, token: &ProgressToken) {
        lock(&self.buttons).get(token).inspect(|work| work.abort());
    }

    async fn show(
        self: Arc<Self>,
        client: Client,
        title: &'static str,
        work: Option<AbortHandle>,
        state: watch::Receiver<State>,
    ) {
        let is_running = || state.has_changed().is_ok();
        tokio::time::sleep(QUIET_START).await;
        let token = ProgressToken::Number(self.next_token.fetch_add(1, Ordering::Relaxed));
        let creation = WorkDoneProgressCreateParams { token: token.clone() };
        if !is_running() || client.send_request::<WorkDoneProgressCreate>(creation).await.is_err() {
            return;
        }
        let send = |value| {
            let value = ProgressParamsValue::WorkDone(value);
            client.send_notification::<Notification>(ProgressParams { token: token.clone(), value })
        };
        let cancellable = Some(work.is_some());
        lock(&self.buttons).extend(work.map(|work| (token.clone(), work)));
        let begin = WorkDoneProgressBegin { title: title.into(), cancellable, message: None, percentage: Some(0) };
        send(WorkDoneProgress::Begin(begin)).await;
        while is_running() {
            let (done, total, message) = state.borrow().clone();
            if let Some(percentage) = (100 * done).checked_div(total) {
                let (message, percentage) =
                    (message.or_else(|| Some(format!("{done} of {total}"))), Some(percentage as u32));
                send(WorkDoneProgress::Report(WorkDoneProgressReport { message, percentage, cancellable })).await;
            }
            tokio::time::sleep(INTERVAL).await;
        }
        lock(&self.buttons).remove(&token);
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
    }
}
