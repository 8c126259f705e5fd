//! `nir-lsp run`

use std::path::PathBuf;

use nir_backend::Target;

use super::dispatch::Launch;
use super::given::Values;
use super::input::{Input, Pick};
use super::output::{inert, print_to};
use super::{Failure, Outcome, choices, trace};

/// Run a compute shader on buffers, or trace one thread of any shader
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("of_trace").args(["thread", "values"]).multiple(true).requires("trace"))]
pub(super) struct Run {
    /// Compile for this GPU and emulate the machine code, instead of interpreting the NIR
    #[arg(long, value_parser = choices::target())]
    target: Option<&'static dyn Target>,
    #[command(flatten)]
    launch: Launch,
    /// For RADV's NIR: the byte offsets of the words of the push constants that the driver passes in registers
    #[arg(long, value_name = "OFFSET,...|none", value_parser = offsets)]
    inlined_push: Option<Box<[u32]>>,
    /// Print one thread's values in order. It runs any stage, and generates the inputs that are not given
    #[arg(long, conflicts_with_all = ["target", "groups", "saves", "inlined_push"])]
    trace: bool,
    /// The thread to trace, counting from 0. Without it, one that does the most
    #[arg(long, value_name = "N")]
    thread: Option<u64>,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    pick: Pick,
    /// A dump or a log; `-` is standard input
    file: PathBuf,
}

pub(super) fn offsets(text: &str) -> Result<Box<[u32]>, &'static str> {
    if text == "none" {
        return Ok(Box::default());
    }
    let offset = |text: &str| text.trim().parse().ok().filter(|offset| offset % 4 == 0);
    let offsets: Option<Box<[u32]>> = text.split(',').map(offset).collect();
    offsets.filter(|offsets| offsets.is_sorted_by(|a, b| a < b)).ok_or("give ascending multiples of 4, or `none`")
}

impl Run {
    pub(super) fn run(self) -> Outcome {
        self.launch.protect(&self.file)?;
        let input = Input::read(&self.file)?;
        let shader = input.valid_shader(self.pick)?;
        if self.trace {
            return trace::print_trace(&input, &shader, self.thread, &self.values.with(&self.launch.buffers)?);
        }
        let (log, _) = input.document.text_after(shader.index).unwrap_or_default();
        let mut options = nir_driver::Options::default();
        (options.target, options.log) = (self.target, &log);
        options.inlined_push_constants = self.inlined_push.as_deref();
        self.launch.run(|dispatch| {
            let mut assumptions = Vec::new();
            let outcome = nir_driver::run(shader.ir(), options, dispatch, &mut assumptions);
            note_assumptions(&input, &assumptions)?;
            outcome.map_err(|error| input.refuse(&shader, error.line, error))
        })
    }
}

pub(super) fn note_assumptions(input: &Input, assumptions: &[String]) -> Result<(), Failure> {
    for assumption in assumptions {
        let note = format!("note: {}: assuming that {assumption}\n", input.name);
        print_to(std::io::stderr(), inert(&note).as_bytes())?;
    }
    Ok(())
}
