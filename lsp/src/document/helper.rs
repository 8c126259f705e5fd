//! Using a second core for one large text.

/// With less text, a second thread saves too little to pay for its start, its stack and its heap.
pub(super) const WORTH_A_THREAD_BYTES: usize = 1 << 20;

/// Does `work` on a text of so many `bytes`. If that is large, another thread does `help` meanwhile.
pub(super) fn with_helper<W, H: Send>(
    bytes: usize,
    work: impl FnOnce() -> W,
    help: impl FnOnce() -> H + Send,
) -> (W, Option<H>) {
    if bytes < WORTH_A_THREAD_BYTES {
        return (work(), None);
    }
    // Not on rayon's threads, where it could wait behind a whole log.
    std::thread::scope(|scope| {
        let helper = scope.spawn(help);
        (work(), helper.join().ok())
    })
}
