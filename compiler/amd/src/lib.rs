//! The AMD RDNA2 (gfx1030) target, and the instruction set and the emulator of RDNA2 to RDNA4.
//!
//! `compile` has the pipeline, and `docs/amd.md` the ABIs and limits.

mod abi;
mod builder;
mod combine;
mod compile;
#[cfg(test)]
mod corpus;
mod emulator;
mod finish;
mod isa;
mod legalize;
mod machine;
mod schedule;
mod select;
#[cfg(test)]
mod tests;

use nir_backend::{Binary, Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_eval::machine::Code;
use nir_ir::Shader;

pub use emulator::{Listing, ListingLine, emulate_listing, load_listing};
pub use isa::{Explanation, Generation, Register, Undecoded, explain};

/// The GPU of the Radeon RX 6800 and 6900.
pub struct Gfx1030;

impl Target for Gfx1030 {
    fn name(&self) -> &'static str {
        "gfx1030"
    }

    fn compile(&self, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
        compile::compile(shader, stages)
    }

    fn emulate(&self, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
        emulator::emulate(binary, dispatch)
    }

    fn load(&self, shader: &Shader, compilation: &Compilation) -> Result<Box<dyn Code>, Error> {
        emulator::load_own(shader, &compilation.binary)
    }
}
