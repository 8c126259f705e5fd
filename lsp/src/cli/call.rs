//! What the commands share that run Mesa's own code.

use std::time::Duration;

use super::Failure;
use super::output::{inert, print_to};
use crate::mesa::{Call, Checkout, Library};

#[derive(clap::Args)]
pub(super) struct CallFlags {
    /// Mesa's own pass, as C on the shader `nir`: 'nir_opt_loop(nir)'. Several are made in turn
    #[arg(long, value_name = "C")]
    call: Vec<String>,
    /// Set a field of nir_shader_compiler_options for the call
    #[arg(long, value_name = "FIELD=VALUE", requires = "call", value_parser = assignment)]
    compiler_option: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(field, value)| (field.into(), value.into())).ok_or("expected FIELD=VALUE")
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

impl CallFlags {
    pub(super) fn read(&self) -> Option<Call> {
        (!self.call.is_empty()).then(|| Call { code: self.call.join("; "), options: self.compiler_option.clone() })
    }
}

/// The library that `flag` needs.
pub(super) fn open_library(mesa: Option<&Checkout>, flag: &str) -> Result<Library, Failure> {
    let unnamed = || Failure::BadCall(format!("{flag} runs your own Mesa. Name its build folder with --mesa DIR"));
    let library = Library::open(mesa.ok_or_else(unnamed)?, &|| false).map_err(Failure::BadCall)?;
    for warning in &library.warnings {
        note(&format!("warning: {warning}"));
    }
    Ok(library)
}

/// Standard output has only the shader.
pub(super) fn note(sentences: &str) {
    _ = print_to(std::io::stderr(), format!("{}\n", inert(sentences.trim_end())).as_bytes());
}
