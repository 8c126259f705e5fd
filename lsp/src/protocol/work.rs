//! Running work on other threads, so that what is quick never waits behind what is long.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{LazyLock, Mutex};

use futures::channel::oneshot;
use futures::future::{Either, select};
use tokio::sync::Semaphore;
use tower_lsp::jsonrpc::{Error, Result};

use super::session::internal_error;
use crate::cancel::{Cancel, CancelOnDrop};
use crate::lock;

/// Work waits only for other work of its own lane.
#[derive(Clone, Copy)]
pub(super) enum Lane {
    /// What needs one shader read, or one screen: hover, completion, highlighting.
    Quick,
    Diagnostics,
    Preview,
    /// What runs passes, or goes through a whole log.
    Long,
}

impl Lane {
    /// A permit for each piece of work that may run at once.
    fn permits(self) -> &'static Semaphore {
        static QUICK: LazyLock<Semaphore> =
            LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from) + 2));
        static DIAGNOSTICS: Semaphore = Semaphore::const_new(8);
        // Compiling cannot be stopped halfway, so previews are better off waiting, where a later one drops them.
        static PREVIEW: Semaphore = Semaphore::const_new(2);
        // These share rayon's threads, so more of them take no more of the machine.
        static LONG: Semaphore = Semaphore::const_new(16);
        match self {
            Self::Quick => &QUICK,
            Self::Diagnostics => &DIAGNOSTICS,
            Self::Preview => &PREVIEW,
            Self::Long => &LONG,
        }
    }

    /// Dropping the future, as cancelling its request does, sets the flag that `work` is given.
    pub(super) async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.permits().acquire().await;
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        let (sender, result) = oneshot::channel();
        spawn_blocking(move || {
            let _held_to_the_end = permit;
            _ = sender.send(cancel.check().map_err(Error::from).and_then(|()| work(&cancel)));
        });
        result.await.unwrap_or_else(|_panic| Err(internal_error()))
    }
}

/// Runs `work` on another thread. It is boxed since tokio's code for a task is compiled anew for each type.
pub(super) fn spawn_blocking(work: impl FnOnce() + Send + 'static) {
    tokio::task::spawn_blocking(Box::new(work) as Box<dyn FnOnce() + Send>);
}

/// Requests of which only the latest for each key is worth an answer.
pub(super) struct Latest<K>(Mutex<HashMap<K, oneshot::Sender<()>>>);

impl<K> Default for Latest<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash> Latest<K> {
    /// The result of `request`, unless another with the same key comes first.
    pub(super) async fn run<T>(&self, key: K, request: impl Future<Output = Result<T>>) -> Result<T> {
        let (sender, superseded) = oneshot::channel();
        {
            let mut unanswered = lock(&self.0);
            unanswered.retain(|_, sender| !sender.is_canceled());
            // That drops the earlier sender, which its receiver notices.
            unanswered.insert(key, sender);
        }
        match select(superseded, std::pin::pin!(request)).await {
            Either::Left(_) => {
                Err(Error { message: "a later request took its place".into(), ..Error::request_cancelled() })
            }
            Either::Right((result, _)) => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::{pending, ready};
    use tower_lsp::jsonrpc::ErrorCode;

    use super::*;

    #[test]
    fn only_a_request_with_the_same_key_supersedes() {
        let latest = Latest::default();
        let mut first = Box::pin(latest.run("amd", pending::<Result<u8>>()));
        assert_eq!((&mut first).now_or_never(), None);
        assert_eq!(latest.run("agx", ready(Ok(2))).now_or_never(), Some(Ok(2)));
        assert_eq!((&mut first).now_or_never(), None);
        assert_eq!(latest.run("amd", ready(Ok(3))).now_or_never(), Some(Ok(3)));
        assert_eq!(first.now_or_never().unwrap().unwrap_err().code, ErrorCode::RequestCancelled);
    }
}
