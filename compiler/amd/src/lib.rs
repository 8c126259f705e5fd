//! The AMD targets from RDNA2 to RDNA4, with their instruction set and their emulator.
//!
//! `compile` has the pipeline, and `docs/reference/amd.md` the ABIs and limits.

mod abi;
mod builder;
mod chip;
mod combine;
mod compile;
#[cfg(test)]
mod corpus;
mod emulator;
mod finish;
mod isa;
mod legalize;
mod literals;
mod lowered_for;
mod machine;
mod schedule;
mod select;
#[cfg(test)]
mod tests;

use nir_backend::{Binary, Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_eval::machine::Code;
use nir_ir::Shader;

pub use chip::Chip;
pub use emulator::{Listing, ListingLine, emulate_listing, load_listing};
pub use isa::{Explanation, Generation, Register, Undecoded, explain};

/// The GPU of the Radeon RX 6800 and 6900: the [`Chip`] of RDNA2.
pub struct Gfx1030;

const RDNA2: Chip = Chip::new(Generation::Rdna2);

impl Target for Gfx1030 {
    fn name(&self) -> &'static str {
        RDNA2.name()
    }

    fn compile(&self, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
        RDNA2.compile(shader, stages)
    }

    fn emulate(&self, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
        RDNA2.emulate(binary, dispatch)
    }

    fn load(&self, shader: &Shader, compilation: &Compilation) -> Result<Box<dyn Code>, Error> {
        RDNA2.load(shader, compilation)
    }
}
