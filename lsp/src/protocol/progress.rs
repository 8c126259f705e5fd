//! Showing how far long work has come. Work that ends quickly shows nothing.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use lsp_types::notification::Progress as Notification;
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    NumberOrString, ProgressParams, ProgressParamsValue, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};
use tokio::sync::watch;
use tower_lsp::Client;

use super::session::Session;

const QUIET_START: Duration = Duration::from_millis(400);
const INTERVAL: Duration = Duration::from_millis(200);

/// The indicator goes away when this is dropped.
pub(super) struct Progress(watch::Sender<(usize, usize)>);

impl Progress {
    pub(super) fn new(session: &Session, title: &'static str) -> Self {
        let (sender, receiver) = watch::channel((0, 0));
        if session.abilities().progress {
            tokio::spawn(show(session.client.clone(), title, receiver));
        }
        Self(sender)
    }

    pub(super) fn report(&self, done: usize, total: usize) {
        self.0.send_replace((done, total));
    }
}

async fn show(client: Client, title: &'static str, state: watch::Receiver<(usize, usize)>) {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    let is_running = || state.has_changed().is_ok();
    tokio::time::sleep(QUIET_START).await;
    let token = NumberOrString::Number(NEXT_TOKEN.fetch_add(1, Ordering::Relaxed));
    if !is_running()
        || client
            .send_request::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams { token: token.clone() })
            .await
            .is_err()
    {
        return;
    }
    let send = |value| {
        client.send_notification::<Notification>(ProgressParams {
            token: token.clone(),
            value: ProgressParamsValue::WorkDone(value),
        })
    };
    send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
        title: title.into(),
        percentage: Some(0),
        ..Default::default()
    }))
    .await;
    while is_running() {
        let (done, total) = *state.borrow();
        if let Some(percentage) = (100 * done).checked_div(total) {
            let (message, percentage) = (Some(format!("{done} of {total}")), Some(percentage as u32));
            send(WorkDoneProgress::Report(WorkDoneProgressReport { message, percentage, cancellable: None })).await;
        }
        tokio::time::sleep(INTERVAL).await;
    }
    send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
}
