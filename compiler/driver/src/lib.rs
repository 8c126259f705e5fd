//! Runs a compute shader as its driver would have launched it.
//!
//! A driver's final NIR reads registers and tables that only the driver knows. Each such read is worked out and
//! rewritten to an ordinary system value or a constant address, and the tables become one more buffer. What results
//! runs alike in the interpreter and on a target.
//!
//! ```text
//! %0 = @load_scalar_arg_amd (base=2)    =>    %0 = mov %9.x, where %9 = @load_workgroup_id
//! %1 = @load_scalar_arg_amd (base=1)    =>    %1 = load_const (0x00000040), which is where the tables have set 0
//! ```

mod asahi;
mod constants;
mod early;
mod foreign;
mod listing;
mod log;
mod radv;
mod statistics;
mod tables;

use nir_backend::{Error, Stages, Target};
use nir_eval::Dispatch;
use nir_ir::attribute::{AttributeError, Decoded};
use nir_ir::ops::{HeaderKey, Vendor};
use nir_ir::{Body, Instr, Shader, Stage};

pub use foreign::foreign_listing;
pub use listing::radeonsi::Variant;
pub use listing::{ListedInstruction, Listing};
pub use radv::Arguments;
pub use statistics::{Figures, foreign_statistics, radv_statistics};
use tables::Tables;

/// How to run a shader, and what is known of it besides its NIR.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Compile for this target and emulate the code, instead of interpreting the NIR.
    pub target: Option<&'a dyn Target>,
    /// What the log has after the shader, up to the next one.
    pub log: &'a str,
    /// The byte offsets of the words of the push constants that RADV passes in registers, in ascending order.
    pub inlined_push_constants: Option<&'a [u32]>,
}

/// Runs a valid shader on the buffers of `dispatch`. Adds to `assumptions` a sentence for each thing that the result
/// rests on and the text doesn't settle.
pub fn run(
    shader: &Shader,
    options: Options<'_>,
    dispatch: &mut Dispatch,
    assumptions: &mut Vec<String>,
) -> Result<(), Error> {
    let mut shader = shader.clone();
    let mut tables = Tables::new(dispatch, assumptions);
    match shader.header.stage() {
        None | Some(Stage::Compute | Stage::Kernel) => {
            radv::bind(&mut shader, options, &mut tables)?;
            asahi::bind(&mut shader, options, &mut tables)?;
        }
        Some(stage) if options.target.is_some() => {
            let reason = format!("the emulators run compute shaders, and this is a {} shader", stage.name());
            return Err(Error::new(None, reason));
        }
        Some(_) => {}
    }
    early::bind(&mut shader, options.target.is_some(), &mut tables)?;
    constants::supply(&shader, options.log, &mut tables)?;
    tables.lend(|dispatch| match options.target {
        Some(target) => target.emulate(&target.compile(&shader, &mut Stages::default())?.binary, dispatch),
        None => nir_eval::run(&shader, dispatch).map_err(|error| Error::new(error.line, error.to_string())),
    })
}

/// Sets `dispatch` up as RADV would for a valid compute shader, and lets `execute` run the driver's own code on it.
pub fn launch_aco(
    shader: &Shader,
    options: Options<'_>,
    dispatch: &mut Dispatch,
    assumptions: &mut Vec<String>,
    execute: impl FnOnce(&mut Dispatch, &Arguments) -> Result<(), Error>,
) -> Result<(), Error> {
    if let Some(stage) = shader.header.stage().filter(|stage| !matches!(stage, Stage::Compute | Stage::Kernel)) {
        return Err(Error::new(
            None,
            format!("only a compute shader runs on buffers, and this is a {} shader", stage.name()),
        ));
    }
    let mut tables = Tables::new(dispatch, assumptions);
    let arguments = Arguments::new(shader, options, &mut tables)?;
    constants::supply(shader, options.log, &mut tables)?;
    tables.lend(|dispatch| execute(dispatch, &arguments))
}

fn instructions(shader: &Shader) -> impl Iterator<Item = (&Body, Instr)> {
    shader.bodies().flat_map(|(_, body)| body.instrs().map(move |instr| (body, instr)))
}

fn in_header<T>(value: Decoded<T>) -> Result<Option<T>, Error> {
    value.optional().map_err(|error: AttributeError| Error::new(None, format!("the header {error}")))
}

/// The OpenGL drivers have the same opcodes as the Vulkan ones, and other ABIs.
fn require_vulkan(shader: &Shader, vendor: Vendor) -> Result<(), Error> {
    if in_header(shader.header.flag(HeaderKey::first_ubo_is_default_ubo))? == Some(true) {
        let known = if vendor == Vendor::Amd { "RADV" } else { "Asahi's Vulkan driver" };
        return Err(Error::new(None, format!("this is an OpenGL driver's NIR, and only the ABI of {known} is known")));
    }
    Ok(())
}
