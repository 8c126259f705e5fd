//! What an emulator offers for a verification.

use nir_ir::{Body, Instr, Op};

use super::fault::Fault;
use super::world::World;
use crate::alu::Components;

/// Machine code that is ready to run, as often as it is asked to. An offset may be any number that names an instruction.
pub trait Code {
    /// Runs all of [`World::launch`], after the preamble if there is one.
    fn run(&self, world: &mut dyn World) -> Result<(), Fault>;

    /// The text of the instruction at `offset`.
    fn describe(&self, offset: u32) -> Option<String>;

    /// The size of a wave, if it is not for the NIR's header to say.
    fn lanes(&self) -> Option<u32> {
        None
    }

    /// What `load_constant` reads. Without it, that is made up like any other memory.
    fn constant_data(&self) -> Option<&[u8]> {
        None
    }

    /// NIR leaves the grain of a derivative open. Either all are fine, or only those that ask to be.
    fn has_only_fine_derivatives(&self) -> bool {
        false
    }

    /// What the text doesn't say and was taken as true. Each completes "assuming that …".
    fn assumptions(&self) -> Vec<String> {
        Vec::new()
    }

    /// Carries out a NIR instruction that the interpreter leaves to the world, with the calls that [`Self::run`] makes for
    /// it. Gives its result, which is empty if it has none, or `None` to leave it to the common stand-ins.
    fn stand_in(&self, _call: &Call<'_>, _world: &mut dyn World) -> Result<Option<Components>, Fault> {
        Ok(None)
    }
}

/// One thread's execution of a NIR instruction.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    pub body: &'a Body,
    pub instr: Instr,
    pub thread: u64,
    /// The components of each source.
    pub arguments: &'a [Components],
    /// For a texture instruction that takes derivatives: what [`Lookup::neighbours`](super::Lookup::neighbours) asks for.
    pub neighbours: &'a [Components],
}

impl<'a> Call<'a> {
    pub fn op(&self) -> &'a Op {
        self.body.op(self.instr)
    }

    /// The first component of a source. One that isn't there is zero.
    pub fn scalar(&self, source: usize) -> u64 {
        self.arguments.get(source).and_then(|argument| argument.first()).copied().unwrap_or(0)
    }
}
