//! `nir-lsp pressure`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use super::input::{Input, Pick};
use super::{Format, Outcome, output, print};
use crate::features::pressure;

/// Say where a shader needs the most registers, and which values are live there
#[derive(clap::Args)]
pub(super) struct Pressure {
    /// List what is live after this line of the file, in place of the peak
    #[arg(long, value_name = "LINE")]
    line: Option<NonZeroUsize>,
    /// Also print the shader, with a bar beside each line
    #[arg(long)]
    bars: bool,
    #[command(flatten)]
    pick: Pick,
    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// A dump or a log; `-` is standard input
    file: PathBuf,
}

impl Pressure {
    pub(super) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let shader = match self.line {
            Some(line) => input.shader_with_line(self.pick, line)?,
            None => input.shader(self.pick)?,
        };
        let line = self.line.map(|line| line.get() - 1);
        let (levels, live) = pressure::explain(&shader, line).map_err(|problem| input.refuse_for(problem))?;
        if self.format == Format::Json {
            let mut answer = json!(live);
            (answer["peak"], answer["scalarPeak"]) = (json!(levels.peak()), json!(levels.scalar_peak()));
            if self.bars {
                answer["lines"] = json!(levels.bars());
            }
            return print(output::json_line(&output::with_lines_from_one(answer)));
        }
        let bars = if self.bars { levels.beside(&shader) + "\n" } else { String::new() };
        print(bars + &levels.report(&input.name, &live))
    }
}
