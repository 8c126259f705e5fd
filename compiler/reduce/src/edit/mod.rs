//! Edits that make a shader smaller, and need not keep its meaning. One that leaves it invalid is dropped untested.

pub(crate) mod control;
pub(crate) mod declarations;
pub(crate) mod gotos;
pub(crate) mod values;
pub(crate) mod vectors;

use nir_ir::{Body, Shader};
use nir_passes::{Options, Pass};

use crate::search::Chunk;

/// Each offers its targets to a chunk, and edits those that the chunk picks.
pub(crate) enum Edit {
    Shader(fn(&mut Shader, &mut Chunk)),
    Body(fn(&mut Body, &mut Chunk)),
    Pass(&'static Pass),
}

impl Edit {
    pub(crate) fn apply(&self, shader: &mut Shader, chunk: &mut Chunk) {
        match self {
            Self::Shader(edit) => edit(shader, chunk),
            Self::Body(edit) => shader.bodies_mut().for_each(|body| edit(body, chunk)),
            Self::Pass(pass) if chunk.pick_whole() => apply_pass(shader, pass),
            Self::Pass(_) => {}
        }
    }
}

/// A pass that refuses changes nothing.
pub(crate) fn apply_pass(shader: &mut Shader, pass: &Pass) {
    if let Ok(Some(changed)) = pass.apply(shader, &Options::default(), None) {
        *shader = changed;
    }
}
