//! Puts off Ctrl-C, and other requests to end, until the tests are killed and the best result so far is printed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(unix)]
use signal_hook::consts::{SIGHUP, SIGQUIT};
use signal_hook::consts::{SIGINT, SIGTERM};

/// The signal that has come, or 0.
pub(super) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    pub(super) fn catch() -> Self {
        let caught = Arc::default();
        #[cfg(unix)]
        let signals = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
        #[cfg(not(unix))]
        let signals = [SIGINT, SIGTERM];
        for signal in signals {
            // If it cannot be caught, it ends the process as usual.
            _ = signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize);
        }
        Self(caught)
    }

    pub(super) fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Ends the process as the signal would have, so that a shell's loop stops too.
    pub(super) fn deliver(&self) {
        if self.has_come() {
            _ = signal_hook::low_level::emulate_default_handler(self.0.load(Ordering::Relaxed) as i32);
        }
    }
}
