//! A language server and command line for Mesa's NIR.
//!
//! `document` holds text and what is worked out from it, `features` are functions from a document to plain data, and
//! `protocol` and `cli` are the two ways to call them.

mod batches;
mod cancel;
mod cli;
mod document;
mod features;
mod file;
mod lines;
mod mesa;
mod protocol;
mod settings;
mod targets;

use std::sync::{Mutex, MutexGuard, PoisonError};

fn main() -> std::process::ExitCode {
    cli::main()
}

/// Locks even after a panic, which must cost only the request that it came from.
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
