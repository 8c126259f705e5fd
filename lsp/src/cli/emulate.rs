//! `nir-lsp emulate`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nir_backend::{Binary, Target};

use super::dispatch::{Launch, extent};
use super::input::read_bytes;
use super::{Failure, Outcome, choices};

/// Run a compute shader's machine code, ours or the driver's, on buffers
#[derive(clap::Args)]
pub(super) struct Emulate {
    /// The GPU that the code is for
    #[arg(long, value_parser = choices::target())]
    target: &'static dyn Target,
    /// Machine code to run once, first
    #[arg(long, value_name = "CODE")]
    preamble: Option<PathBuf>,
    /// How many threads a workgroup has
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extent)]
    local_size: [u32; 3],
    /// How many threads an AMD wave has, if not 64
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|size| size.parse::<u32>()))]
    wave_size: Option<u32>,
    #[command(flatten)]
    launch: Launch,
    /// The encoded instructions, as `compile --emit bin` writes them
    code: PathBuf,
}

impl Emulate {
    pub(super) fn run(self) -> Outcome {
        self.preamble.iter().chain([&self.code]).try_for_each(|code| self.launch.protect(code))?;
        let preamble = self.preamble.as_deref().map(read_bytes).transpose()?.unwrap_or_default();
        let binary =
            Binary { code: read_bytes(&self.code)?, preamble, local_size: self.local_size, wave_size: self.wave_size };
        self.launch.run(|dispatch| {
            let outcome = self.target.emulate(&binary, dispatch);
            outcome.map_err(|error| Failure::Refused(format!("{}: {error}", self.code.display())))
        })
    }
}
