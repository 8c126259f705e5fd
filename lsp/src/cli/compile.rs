//! `nir-lsp compile`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nir_backend::{Binary, Compilation, Error, Incomplete, Partial, Stages, Target, compile_partially};
use nir_ir::{Shader, count};

use super::input::{Input, Pick};
use super::output::{inert, protect};
use super::{Failure, Outcome, choices, is_standard_stream, write_file};
use crate::features::choice::Choice;
use crate::features::driver_code;

/// Compile a shader to machine code
#[derive(clap::Args)]
pub(super) struct Compile {
    /// The GPU to compile for
    #[arg(long, value_parser = choices::target_or_driver())]
    // The path keeps clap from taking the flag for optional.
    target: std::option::Option<&'static dyn Target>,
    /// What to give
    #[arg(long, default_value = "asm")]
    emit: Emit,
    /// Leave a marked gap for each instruction that has no code, and show the rest
    #[arg(long)]
    partial: bool,
    /// Where to write; `-` is standard output. A preamble's bytes go to OUT.preamble
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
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
        protect(&self.file, &self.output)?;
        let input = Input::read(&self.file)?;
        let Some(target) = self.target else { return self.show_drivers_code(&input) };
        let shader = input.valid_shader(self.pick)?;
        let choice = Choice::new(&input.document, shader.index, target);
        let target = choice.target();
        let mut stages = if self.emit == Emit::Ir { Stages::recording() } else { Stages::default() };
        let compiled = if self.partial {
            compile_partially(target, shader.ir(), &mut stages)
        } else {
            compile_or_advise(target, shader.ir(), &mut stages).map(Partial::Complete)
        };
        let compiled = compiled.map_err(|error| input.refuse(&shader, error.line, error));
        if self.emit == Emit::Ir {
            let heading =
                if let Ok(Partial::Incomplete(_)) = compiled { "; INCOMPLETE: there are gaps.\n" } else { "" };
            let text = format!("{heading}{}", stages.print(&shader.source));
            return self.write(text).and_then(|status| compiled.map(|_| status));
        }
        match (self.emit, compiled?) {
            (Emit::Bin, Partial::Complete(code)) => self.write_binary(&code.binary),
            (Emit::Bin, Partial::Incomplete(Incomplete { gaps, .. })) => {
                let reason = format!("an incomplete listing has no bytes: {}", gaps[0]);
                Err(input.refuse(&shader, gaps[0].line, reason))
            }
            (Emit::Stats, Partial::Complete(code)) => self.write(figures(&code.statistics)),
            (Emit::Stats, Partial::Incomplete(code)) => {
                self.write(format!("incomplete: the figures count nothing for a gap\n{}", figures(&code.statistics)))
            }
            (_, code) => self.write(code.listing().clone().starting_at(shader.first_line as u32).to_string()),
        }
    }

    fn show_drivers_code(&self, input: &Input) -> Outcome {
        let shader = input.shader(self.pick)?;
        let refuse = |reason| input.refuse(&shader, None, reason);
        let (document, index) = (&input.document, shader.index);
        let code = || driver_code::find(document, index).ok_or_else(|| refuse(driver_code::NO_CODE));
        match self.emit {
            Emit::Asm => self.write(driver_code::view(document, index, &|| false).map_err(refuse)?.listing.to_string()),
            Emit::Bin => {
                self.write_binary(&code()?.binary().ok_or_else(|| refuse("the listing lacks some of its bytes"))?)
            }
            Emit::Stats => match &code()?.statistics(document)[..] {
                [] => Err(refuse("the log has no statistics that fit this shader's code")),
                statistics => self.write(figures(statistics)),
            },
            Emit::Ir => Err(Failure::BadCall("only our own targets have stages to show".into())),
        }
    }

    fn write(&self, text: String) -> Outcome {
        write_file(&self.output, inert(&text).as_bytes())
    }

    fn write_binary(&self, Binary { code, preamble, .. }: &Binary) -> Outcome {
        let needs_file = |reason| Err(Failure::BadCall(format!("{reason}, so give a file with -o")));
        if is_standard_stream(&self.output) && !preamble.is_empty() {
            return needs_file("this shader has a preamble too");
        }
        if is_standard_stream(&self.output) && io::stdout().is_terminal() {
            return needs_file("machine code is not for a terminal");
        }
        if !preamble.is_empty() {
            let mut name = self.output.as_os_str().to_owned();
            name.push(".preamble");
            protect(&self.file, Path::new(&name))?;
            write_file(Path::new(&name), preamble)?;
        }
        write_file(&self.output, code)
    }
}

/// A refusal mentions `--partial` only if that would help.
fn compile_or_advise(target: &dyn Target, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
    target.compile(shader, stages).map_err(|error| match compile_partially(target, shader, &mut Stages::default()) {
        Ok(Partial::Incomplete(Incomplete { gaps, .. })) => {
            Error::new(error.line, format!("{error}. --partial shows the rest, with {}", count(gaps.len(), "gap")))
        }
        _ => error,
    })
}

fn figures(statistics: &[(impl std::fmt::Display, u32)]) -> String {
    statistics.iter().map(|(name, value)| format!("{name}: {value}\n")).collect()
}
