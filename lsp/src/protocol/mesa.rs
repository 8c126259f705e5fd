//! Following the checkout that the flag, the settings or the environment name.
//!
//! One thread looks at its files each second, since few clients watch files outside the workspace.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use futures::channel::oneshot;
use lsp_types::MessageType;
use nir_ir::ops::Tables;

use super::session::Session;
use crate::lock;
use crate::mesa::{Checkout, Stamp};

const INTERVAL: Duration = Duration::from_secs(1);
/// How long `initialize` waits for the tables, so that the first diagnostics call none of their opcodes unknown.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Mesa {
    /// What `--mesa` names.
    flag: Option<PathBuf>,
    /// What a relative setting starts from.
    workspace: OnceLock<PathBuf>,
    loaded: Mutex<(Option<Arc<Checkout>>, Tables)>,
    /// Makes the thread look at once. Each message is dropped when it has.
    wake: OnceLock<Sender<oneshot::Sender<()>>>,
}

/// What a look at the named folder found.
type Sight = Option<Result<(Checkout, Stamp), String>>;

impl Mesa {
    pub(super) fn new(flag: Option<PathBuf>) -> Self {
        Self { flag, ..Self::default() }
    }

    pub(super) fn checkout(&self) -> Option<Arc<Checkout>> {
        lock(&self.loaded).0.clone()
    }

    pub(super) fn tables(&self) -> Tables {
        lock(&self.loaded).1
    }

    pub(super) fn note_workspace(&self, initialize: &serde_json::Value) {
        let uris = [&initialize["workspaceFolders"][0]["uri"], &initialize["rootUri"]];
        let uri = uris.into_iter().find_map(|uri| lsp_types::Url::parse(uri.as_str()?).ok());
        if let Some(folder) = uri.and_then(|uri| uri.to_file_path().ok()) {
            _ = self.workspace.set(folder);
        }
    }
}

impl Session {
    /// The flag comes first, then the setting, then the environment.
    fn mesa_folder(&self) -> Option<PathBuf> {
        let setting =
            || Some(self.mesa.workspace.get().cloned().unwrap_or_default().join(self.settings().mesa.as_ref()?));
        self.mesa.flag.clone().or_else(setting).or_else(Checkout::named_by_environment)
    }

    /// The future ends when the tables are loaded, or that has taken too long. It need not be awaited.
    pub(super) fn follow_checkout(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        let (done, loaded) = oneshot::channel();
        let start = || {
            let (session, runtime, (sender, wakes)) =
                (Arc::downgrade(self), tokio::runtime::Handle::current(), mpsc::channel());
            std::thread::spawn(move || {
                let _inside_runtime = runtime.enter();
                watch(&session, &wakes);
            });
            sender
        };
        if self.mesa.wake.get().is_some() || self.mesa_folder().is_some() {
            _ = self.mesa.wake.get_or_init(start).send(done);
        }
        async move { _ = tokio::time::timeout(LONGEST_WAIT, loaded).await }
    }

    fn look(&self) -> Sight {
        let with_stamp = |checkout: Checkout| {
            let stamp = checkout.stamp();
            (checkout, stamp)
        };
        Some(Checkout::open(&self.mesa_folder()?).map(with_stamp))
    }

    /// A file that is saved halfway through a change leaves the tables as they were.
    fn load(self: &Arc<Self>, sight: &Sight) {
        let (earlier, earlier_tables) = lock(&self.mesa.loaded).clone();
        let warn = |what: &str, why: &str| self.tell(MessageType::WARNING, format!("nir-lsp {what}: {why}"));
        let (checkout, tables) = match sight {
            None => (None, Tables::default()),
            Some(Err(mistake)) => {
                warn("goes on without your Mesa", mistake);
                (None, Tables::default())
            }
            Some(Ok((checkout, _))) => {
                let is_same = earlier.is_some_and(|earlier| earlier.source == checkout.source);
                let kept = Some(earlier_tables).filter(|&tables| is_same && tables != Tables::default());
                let tables = checkout.tables().unwrap_or_else(|mistake| {
                    warn(kept.map_or("has only its own opcodes", |_| "keeps the opcodes that it last read"), &mistake);
                    kept.unwrap_or_default()
                });
                (Some(Arc::new(checkout.clone())), tables)
            }
        };
        *lock(&self.mesa.loaded) = (checkout, tables);
        if tables != earlier_tables {
            self.read_documents_again();
        }
    }
}

fn watch(session: &Weak<Session>, wakes: &Receiver<oneshot::Sender<()>>) {
    let mut seen = None;
    loop {
        let waiting = wakes.recv_timeout(INTERVAL);
        let Some(session) = session.upgrade().filter(|_| !matches!(waiting, Err(RecvTimeoutError::Disconnected)))
        else {
            return;
        };
        let sight = session.look();
        if sight != seen {
            session.load(&sight);
            seen = sight;
        }
    }
}
