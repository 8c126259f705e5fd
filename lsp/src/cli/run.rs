//! `nir-lsp run`

use std::path::PathBuf;

use nir_backend::{Stages, Target};
use nir_ir::Stage;

use super::dispatch::Launch;
use super::input::{Input, Pick};
use super::{Outcome, choices};

/// Run a compute shader on buffers
#[derive(clap::Args)]
pub(super) struct Run {
    /// Compile for this GPU and emulate the machine code, instead of interpreting the NIR
    #[arg(long, value_parser = choices::target())]
    target: Option<&'static dyn Target>,
    #[command(flatten)]
    launch: Launch,
    #[command(flatten)]
    pick: Pick,
    /// A dump or a log; `-` is standard input
    file: PathBuf,
}

impl Run {
    pub(super) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let shader = input.valid_shader(self.pick)?;
        self.launch.run(|dispatch| {
            let Some(target) = self.target else {
                return nir_eval::run(shader.ir(), dispatch).map_err(|error| input.refuse(&shader, error.line, error));
            };
            if let Some(stage) =
                shader.ir().header.stage().filter(|stage| !matches!(stage, Stage::Compute | Stage::Kernel))
            {
                let reason = format!("the emulators run compute shaders, and this is a {} shader", stage.name());
                return Err(input.refuse(&shader, None, reason));
            }
            let compilation = target.compile(shader.ir(), &mut Stages::default());
            let outcome = compilation.and_then(|compilation| target.emulate(&compilation.binary, dispatch));
            outcome.map_err(|error| input.refuse(&shader, error.line, error))
        })
    }
}
