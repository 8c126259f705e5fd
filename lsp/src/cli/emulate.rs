//! `nir-lsp emulate`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nir_amd::Generation;
use nir_backend::{Binary, Error};
use nir_driver::Listing;
use nir_eval::Dispatch;
use nir_ir::ops::Vendor;

use super::dispatch::{Launch, extent};
use super::input::{Input, Pick, read_bytes};
use super::run::{note_assumptions, offsets};
use super::{Failure, Outcome};
use crate::features::driver_code;
use crate::targets::{self, TARGETS};

/// Run a compute shader's machine code, ours or the driver's, on buffers
#[derive(clap::Args)]
pub(super) struct Emulate {
    /// The GPU that the code is for. A log shows that by itself
    #[arg(long, value_parser = target_names())]
    target: Option<String>,
    /// Machine code to run once, first
    #[arg(long, value_name = "CODE")]
    preamble: Option<PathBuf>,
    /// How many threads a workgroup has. A log shows that by itself
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extent)]
    local_size: Option<[u32; 3]>,
    /// How many threads an AMD wave has, if not 64
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|size| size.parse::<u32>()))]
    wave_size: Option<u32>,
    #[command(flatten)]
    launch: Launch,
    /// For RADV's log: the byte offsets of the words of the push constants that the driver passes in registers
    #[arg(long, value_name = "OFFSET,...|none", value_parser = offsets)]
    inlined_push: Option<Box<[u32]>>,
    #[command(flatten)]
    pick: Pick,
    /// The encoded instructions, as `compile --emit bin` writes them, or RADV's log
    code: PathBuf,
}

fn target_names() -> PossibleValuesParser {
    let mut names = [&TARGETS.map(|(_, target)| target.name())[..], &Generation::ALL.map(Generation::name)].concat();
    names.sort_unstable();
    names.dedup();
    PossibleValuesParser::new(names)
}

impl Emulate {
    pub(super) fn run(self) -> Outcome {
        self.preamble.iter().chain([&self.code]).try_for_each(|code| self.launch.protect(code))?;
        let code = read_bytes(&self.code)?;
        let input = Input::decode(&self.code, &code);
        if (0..input.document.entries().len()).any(|index| driver_code::find(&input.document, index).is_some()) {
            return self.run_log(&input);
        }
        let (Some(target), Some(local_size)) = (&self.target, self.local_size) else {
            let reason = "is no log with a shader and its code, so it needs --target and --local-size";
            return Err(Failure::BadCall(format!("{} {reason}", input.name)));
        };
        let target = targets::find(target).map_err(|known| Failure::BadCall(format!("for bare code, {known}")))?;
        let preamble = self.preamble.as_deref().map(read_bytes).transpose()?.unwrap_or_default();
        let binary = Binary { code, preamble, local_size, wave_size: self.wave_size };
        self.launch.run(|dispatch| {
            target.emulate(&binary, dispatch).map_err(|error| Failure::Refused(format!("{}: {error}", input.name)))
        })
    }

    fn run_log(&self, input: &Input) -> Outcome {
        let shader = input.valid_shader(self.pick)?;
        let (log, _) = input.document.text_after(shader.index).unwrap_or_default();
        let listing = self.listing(shader.ir(), &log).map_err(|error| input.refuse(&shader, None, error))?;
        let mut options = nir_driver::Options::default();
        (options.log, options.inlined_push_constants) = (&log, self.inlined_push.as_deref());
        self.launch.run(|dispatch| {
            let (mut assumptions, mut of_code) = (Vec::new(), Vec::new());
            let execute = |dispatch: &mut Dispatch, arguments: &nir_driver::Arguments| {
                let word = |read, index, group, thread, lanes| arguments.word(read, index, group, thread, lanes);
                of_code = nir_amd::emulate_listing(shader.ir(), &listing, dispatch, &word)?;
                Ok(())
            };
            let outcome = nir_driver::launch_aco(shader.ir(), options, dispatch, &mut assumptions, execute);
            note_assumptions(input, &[assumptions, of_code].concat())?;
            outcome.map_err(|error| input.refuse(&shader, error.line, error))
        })
    }

    /// The code in what the log has after `shader`, if it is whole and the flags agree with it.
    fn listing(&self, shader: &nir_ir::Shader, log: &str) -> Result<nir_amd::Listing, Error> {
        let refuse = |reason: &str| Err(Error::new(None, reason));
        let listing = match Listing::read(log) {
            None => return refuse("no listing of RADV's with its bytes follows the shader"),
            Some(listing) if listing.vendor != Vendor::Amd => return refuse("only RADV's logs can be emulated"),
            Some(listing) if listing.broken_line.is_some() => {
                return refuse("the listing is cut off, or an instruction lacks its bytes");
            }
            Some(listing) => driver_code::for_amd(&listing)?,
        };
        let lines: Vec<_> = listing.lines.iter().map(|line| (&line.bytes[..], &line.text[..])).collect();
        let generation = Generation::of(&lines);
        let lanes = generation.and_then(|generation| generation.wave_size(&lines));
        match (self.target.as_deref(), generation.map(Generation::name)) {
            (Some(given), Some(own)) if given != own => refuse(&format!("the code is for {own}, not for {given}")),
            _ if self.local_size.is_some_and(|size| Some(size) != shader.header.workgroup_size()) => {
                refuse("--local-size is not the shader's `workgroup_size`")
            }
            _ if self.wave_size.zip(lanes).is_some_and(|(given, own)| given != own) => {
                refuse("the code is for another --wave-size")
            }
            _ if self.preamble.is_some() => refuse("AMD code has no preamble"),
            _ => Ok(listing),
        }
    }
}
