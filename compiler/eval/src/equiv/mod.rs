//! Compares two shaders by running both on made-up inputs.
//!
//! The question is whether the second may stand in for the first. NIR leaves some things open: how inexact floats
//! round, what undefined values are, and which of two racing threads wins. So a difference only counts if it is still
//! there after the runs are repeated with other choices (`freedom`). It also doesn't count if the shaders reach the
//! outside in different ways that `interface` cannot follow, for then they were not given the same inputs.

mod comparison;
mod effects;
mod freedom;
mod given;
mod inputs;
mod interface;
mod models;
mod pipeline;
mod replay;
mod search;
mod stage_io;
mod subject;
mod system_values;
#[cfg(test)]
mod tests;
mod textures;
mod trial;
mod usage;
mod varyings;
mod verdict;

use nir_ir::Shader;

use comparison::Comparison;
pub use given::{Asked, Given, Number};
use interface::Interface;
pub use pipeline::position_in_pipeline;
pub use replay::{NotAReplay, Replay};
pub use verdict::{Counterexample, Doubt, Observation, Report, Side, Verdict};

/// How to [`examine`] two shaders.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Is asked before each run.
    pub is_cancelled: &'a dyn Fn() -> bool,
    pub given: &'a Given,
    /// The only run to do. Then the verdict speaks of that run alone, whatever it reaches.
    pub replay: Option<&'a Replay>,
    /// The first and the second version of each other stage of a graphics pipeline. Then the pipelines are compared.
    pub linked: &'a [[&'a Shader; 2]],
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { is_cancelled: &|| false, given: Given::NONE, replay: None, linked: &[] }
    }
}

/// The verdict of [`examine`]. `is_cancelled` is asked before each run.
pub fn compare(first: &Shader, second: &Shader, is_cancelled: &dyn Fn() -> bool) -> Verdict {
    examine(first, second, Options { is_cancelled, ..Options::default() }).verdict
}

/// Looks for inputs on which `second` does something that `first` may not do. Both must be valid.
pub fn examine(first: &Shader, second: &Shader, options: Options<'_>) -> Report {
    let interface = Interface::new([first, second], options.linked);
    match Comparison::new(&interface, options) {
        Ok(comparison) => search::search(&comparison),
        Err(doubt) => Report::new(Verdict::Undecided(doubt)),
    }
}
