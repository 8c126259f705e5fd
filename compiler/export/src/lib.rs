//! Hands a shader to Mesa, which cannot read NIR text. See `docs/reference/mesa.md`.
//!
//! - `headers` reads what a Mesa's C headers declare
//! - `translate` gives each part of a shader in Mesa's terms: enumerators, and fields of its structs
//! - `gtest` prints those as a unit test, after `fragment` has made a fragment whole
//! - [`runner`] prints them as data, for a small C program that builds the shader and calls a pass

mod c;
mod fragment;
mod gtest;
mod headers;
pub mod runner;
mod steps;
mod translate;

pub use gtest::{Test, gtest};
pub use headers::Headers;
use nir_ir::ops::Release;

/// The Mesa that a shader is handed to.
#[derive(Clone, Copy)]
pub enum Mesa<'a> {
    /// One that has been built, so that its headers say what it has.
    Built(Release, &'a Headers),
    /// One of which only the release is known. It is taken to have every name that the shader needs.
    Release(Release),
}

impl<'a> Mesa<'a> {
    fn release(self) -> Release {
        let (Self::Built(release, _) | Self::Release(release)) = self;
        release
    }

    fn headers(self) -> Option<&'a Headers> {
        if let Self::Built(_, headers) = self { Some(headers) } else { None }
    }

    /// Whether it has something that came with the release `since`.
    fn has(self, since: Release, is_declared: impl FnOnce(&Headers) -> bool) -> bool {
        self.headers().map_or(self.release() >= since, is_declared)
    }
}
