//! `nir-lsp emulate`

use std::path::PathBuf;

use nir_backend::{Binary, Target};

use super::dispatch::{Launch, extent};
use super::input::read_bytes;
use super::{Failure, Outcome};
use crate::targets;

/// Run a compute shader's machine code, ours or the driver's, on buffers
#[derive(clap::Args)]
pub(super) struct Emulate {
    /// gfx1030 (AMD RDNA2) or g13 (Apple M1)
    #[arg(long, value_parser = targets::find)]
    target: &'static dyn Target,
    /// Machine code to run once, first
    #[arg(long, value_name = "CODE")]
    preamble: Option<PathBuf>,
    /// How many threads a workgroup has
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extent)]
    local_size: [u32; 3],
    /// How many threads a wave has, if not the target's default
    #[arg(long, value_name = "N")]
    wave_size: Option<u32>,
    #[command(flatten)]
    launch: Launch,
    /// The encoded instructions, as `compile --emit bin` writes them
    code: PathBuf,
}

impl Emulate {
    pub(super) fn run(self) -> Outcome {
        let preamble = self.preamble.as_deref().map(read_bytes).transpose()?.unwrap_or_default();
        let binary =
            Binary { code: read_bytes(&self.code)?, preamble, local_size: self.local_size, wave_size: self.wave_size };
        self.launch.run(|dispatch| {
            let outcome = self.target.emulate(&binary, dispatch);
            outcome.map_err(|error| Failure::Refused(format!("{}: {error}", self.code.display())))
        })
    }
}
