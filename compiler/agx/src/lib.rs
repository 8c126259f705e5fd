//! The Apple AGX (G13) target and its emulator.
//!
//! `compile` has the pipeline, and `docs/reference/agx.md` the ABI and the limits.

mod abi;
mod assemble;
mod builder;
mod combine;
mod compile;
mod constant_table;
mod descriptor;
mod emulator;
mod expand;
mod gap;
mod insert_waits;
mod interface;
mod isa;
mod legalize;
mod lower_control_flow;
mod op;
mod records;
mod report;
mod schedule;
mod select;
mod statement;
mod structure;
#[cfg(test)]
mod tests;
mod uniforms;
mod verify;

use nir_backend::{Binary, Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_eval::machine::Code;
use nir_ir::Shader;

pub use isa::{Explanation, Register, explain};
pub use verify::{Listing, load_listing};

/// The GPU of the Apple M1.
pub struct G13;

impl Target for G13 {
    fn name(&self) -> &'static str {
        "g13"
    }

    fn compile(&self, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
        compile::compile(shader, stages)
    }

    fn emulate(&self, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
        emulator::emulate(binary, dispatch).map_err(|error| Error::new(None, error.to_string()))
    }

    fn load(&self, shader: &Shader, compilation: &Compilation) -> Result<Box<dyn Code>, Error> {
        verify::load(shader, &compilation.binary)
    }
}
