//! Settles what a shader from early in the pipeline leaves open: layouts, locations and the places of descriptors.
//!
//! Afterwards there are no calls, and only temporary, shared and payload variables still have derefs.

mod buffers;
mod built_in_inputs;
mod input_attachments;
mod output_reads;
#[cfg(test)]
mod tests;
mod textures;

use nir_ir::attribute::Mode;
use nir_ir::ops::AluOp;
use nir_ir::{Jump, Op, Shader, Value};
use nir_passes::{Pass, lowering};

use super::rewriter::Rewriter;
use super::{Prepared, has_unreachable_code, intrinsics, storage};
use crate::Error;
pub use buffers::BufferArray;

/// A shader that means one thing, where the text allowed several. It compiles to the same code, except that an index into
/// an array of descriptors is clamped.
#[non_exhaustive]
pub struct Settled {
    pub shader: Shader,
    /// Each completes "assuming that …".
    pub assumptions: Vec<String>,
    pub buffer_arrays: Vec<BufferArray>,
    /// Whether it reaches the outside in other terms than the original. If not, the code can be checked against that.
    pub was_needed: bool,
}

/// The first steps of every compilation. Its code is checked against the result, and launched as that says.
pub fn settle(shader: &Shader) -> Result<Settled, Error> {
    let mut nir = Prepared::accept(shader)?;
    let has_interface_derefs = nir.has(is_interface_deref);
    let buffer_arrays = nir.settle(Indexing::Bounded)?;
    let was_needed = has_interface_derefs || !nir.assumptions.is_empty();
    Ok(Settled { shader: nir.shader, assumptions: nir.assumptions, buffer_arrays, was_needed })
}

/// What becomes of an index into an array of descriptors that is not constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Indexing {
    AsWritten,
    /// It is clamped. Made-up inputs would take it past the array, where NIR defines nothing and code may do anything.
    Bounded,
}

impl Indexing {
    fn apply(self, rewriter: &mut Rewriter, index: Value, length: u32) -> Value {
        if self == Self::AsWritten || rewriter.body().constant(index).is_some() {
            return index;
        }
        rewriter.alu_immediate(AluOp::umin, index, length.saturating_sub(1).into())
    }

    fn note(self, nir: &mut Prepared) {
        const NOTE: &str =
            "an index into an array of descriptors stays within it: the checked code clamps any that is not constant";
        if self == Self::Bounded && !nir.assumptions.iter().any(|assumption| assumption == NOTE) {
            nir.assume(NOTE);
        }
    }
}

/// Whether it points to something that others see too.
fn is_interface_deref(op: &Op) -> bool {
    op.deref().is_some_and(|deref| !deref.modes.is(Mode::TEMPORARY | Mode::SHARED))
}

impl Prepared {
    pub(super) fn settle(&mut self, indexing: Indexing) -> Result<Vec<BufferArray>, Error> {
        // A layout goes by every member that the text names, so it comes before any code goes.
        lowering::lay_out_blocks(&mut self.shader, &mut self.assumptions)?;
        self.run(&[Pass::LOWER_VARIABLE_INITIALIZERS, Pass::LOWER_CONTINUE_CONSTRUCTS])?;
        let has_calls = self.has(|op| matches!(op, Op::Call { .. }));
        if has_calls || self.has(|op| matches!(op, Op::Jump(Jump::Return))) {
            self.run(&[Pass::LOWER_RETURNS, Pass::INLINE_FUNCTIONS])?;
        }
        self.keep_only_entry_point();
        if self.shader.bodies().any(|(_, body)| has_unreachable_code(body)) {
            self.run(&[Pass::OPT_DEAD_CF, Pass::OPT_REMOVE_PHIS])?;
        }
        self.run(&[Pass::OPT_DCE])?;
        self.check_understood()?;
        // A driver leaves no calls and no variables.
        self.is_from_driver = !has_calls && !self.has(|op| op.deref().is_some() && storage::is_storage(op));
        intrinsics::modernize(&mut self.shader)?;

        if lowering::has_clashing_io_bases(&self.shader) {
            self.run(&[Pass::RECOMPUTE_IO_BASES])?;
            self.assume("the inputs and the outputs get their `base` in the order of their locations");
        }
        self.run(&[Pass::LOWER_VAR_COPIES])?;
        if self.has(is_interface_deref) {
            self.lower_interface_derefs(indexing)?;
        }
        input_attachments::lower(self)?;
        buffers::number(self, indexing)
    }

    fn lower_interface_derefs(&mut self, indexing: Indexing) -> Result<(), Error> {
        // A pointer to a texture may have gone through a vector or a variable.
        self.run(&[Pass::COPY_PROP, Pass::LOWER_VARS_TO_SSA, Pass::COPY_PROP, Pass::OPT_DCE])?;
        self.run(&[Pass::LOWER_SYSTEM_VALUES])?;
        if self.run(&[Pass::LOWER_IO])? {
            built_in_inputs::lower(&mut self.shader)?;
            output_reads::lower(&mut self.shader);
            if lowering::has_clashing_io_bases(&self.shader) {
                self.run(&[Pass::RECOMPUTE_IO_BASES])?;
            }
        }
        textures::number(self, indexing)?;
        self.run(&[Pass::OPT_DCE]).map(drop)
    }
}
