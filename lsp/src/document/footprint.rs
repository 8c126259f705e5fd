//! Giving a large document's memory back to the system.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::BUDGET_BYTES;

/// The most text that a document has had. Its versions share this, so it is dropped with the last of them.
#[derive(Default)]
pub(super) struct Footprint(AtomicUsize);

impl Footprint {
    pub(super) fn grow_to(&self, bytes: usize) {
        self.0.fetch_max(bytes, Ordering::Relaxed);
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        if *self.0.get_mut() > BUDGET_BYTES {
            return_free_pages();
        }
    }
}

/// A rope is many small blocks, and glibc keeps the pages of those once they are freed.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator is C")]
fn return_free_pages() {
    // SAFETY: this is its signature in malloc.h, and it may be called from any thread at any time.
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

/// The other allocators do it unasked.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn return_free_pages() {}
