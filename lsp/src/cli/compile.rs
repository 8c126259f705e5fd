//! `nir-lsp compile`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nir_backend::{Binary, Stages, Target};

use super::input::{Input, Pick};
use super::{Failure, Outcome, print, write_file};
use crate::targets;

/// Compile a shader to machine code
#[derive(clap::Args)]
pub(super) struct Compile {
    /// gfx1030 (AMD RDNA2) or g13 (Apple M1)
    #[arg(long, value_parser = targets::find)]
    target: &'static dyn Target,
    /// What to give
    #[arg(long, default_value = "asm")]
    emit: Emit,
    /// Write to this file instead. A preamble's bytes go to OUT.preamble
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pick: Pick,
    /// A dump or a log; `-` is standard input
    file: PathBuf,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Emit {
    /// Assembly, with each instruction's NIR line and live registers
    Asm,
    /// The encoded instructions
    Bin,
    /// Instruction counts, sizes and registers
    Stats,
    /// The program after each stage, as far as it gets
    Ir,
}

impl Compile {
    pub(super) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let shader = input.valid_shader(self.pick)?;
        let mut stages = if self.emit == Emit::Ir { Stages::recording() } else { Stages::default() };
        let compilation = self.target.compile(shader.ir(), &mut stages);
        let compilation = compilation.map_err(|error| input.refuse(&shader, error.line, error));
        match self.emit {
            Emit::Asm => self.write(compilation?.listing.starting_at(shader.first_line as u32).to_string()),
            Emit::Bin => self.write_binary(&compilation?.binary),
            Emit::Stats => self.write(
                compilation?.statistics.iter().map(|(name, value)| format!("{name}: {value}\n")).collect::<String>(),
            ),
            Emit::Ir => self.write(stages.print(&shader.source)).and_then(|status| compilation.map(|_| status)),
        }
    }

    fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    fn write(&self, contents: impl AsRef<[u8]>) -> Outcome {
        match self.output_file() {
            Some(path) => write_file(path, contents.as_ref()),
            None => print(contents),
        }
    }

    fn write_binary(&self, binary: &Binary) -> Outcome {
        match self.output_file() {
            Some(path) if !binary.preamble.is_empty() => {
                let mut name = path.as_os_str().to_owned();
                name.push(".preamble");
                write_file(Path::new(&name), &binary.preamble)?;
            }
            None if !binary.preamble.is_empty() => {
                return Err(Failure::BadCall("this shader has a preamble too, so give a file with -o".into()));
            }
            None if io::stdout().is_terminal() => {
                return Err(Failure::BadCall("machine code is not for a terminal, so give a file with -o".into()));
            }
            _ => {}
        }
        self.write(&binary.code)
    }
}
