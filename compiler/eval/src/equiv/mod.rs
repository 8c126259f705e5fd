//! Compares two shaders by running both on made-up inputs.
//!
//! The question is whether the second may stand in for the first. NIR leaves some things open: how inexact floats
//! round, what undefined values are, and which of two racing threads wins. So a difference only counts if it is still
//! there after the runs are repeated with other choices (`freedom`). It also doesn't count if the shaders reach the
//! outside in different ways that `interface` cannot follow, for then they were not given the same inputs.
//!
//! Agreement only counts if the runs reached every effect that may have changed (`coverage`). To that end the inputs
//! are turned toward the branches that were not taken (`steering`).

mod arguments;
mod census;
mod comparison;
mod computation;
mod coverage;
mod edges;
mod effects;
mod fragment;
mod freedom;
mod given;
mod inputs;
mod interface;
mod latitude;
#[doc(hidden)]
pub mod machine;
mod models;
mod origin;
mod pace;
mod pipeline;
mod replay;
mod search;
#[cfg(test)]
mod search_tests;
mod stage_io;
mod steering;
mod subject;
mod system_values;
#[cfg(test)]
mod tests;
mod textures;
mod trace;
mod trial;
mod usage;
mod varyings;
mod verdict;
mod writes;

use nir_ir::{Func, Instr, Shader};

use comparison::Comparison;
pub use coverage::Coverage;
pub use given::{Asked, Given, Number};
use interface::Interface;
pub use origin::{Origin, Sighting};
pub use pipeline::position_in_pipeline;
pub use replay::{NotAReplay, Replay};
pub use trace::{Iteration, Step, Trace, trace, trace_both};
pub use verdict::{Counterexample, Doubt, Observation, Report, Side, Verdict};
pub use writes::{Write, writes};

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
    /// Whether to look for [`Report::origin`], which takes a few more runs.
    pub finds_origin: bool,
    /// Whether to allow what Mesa's own rules do although it changes the bits: an integer keeps its low bits on a round
    /// trip through a float, and exact arithmetic loses a NaN or the sign of a zero unless it says that it preserves them.
    pub allows_shortcuts: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            is_cancelled: &|| false,
            given: Given::NONE,
            replay: None,
            linked: &[],
            finds_origin: false,
            allows_shortcuts: false,
        }
    }
}

/// The verdict of [`examine`], but undecided where that would need an assumption. `is_cancelled` is asked before each run.
pub fn compare(first: &Shader, second: &Shader, is_cancelled: &dyn Fn() -> bool) -> Verdict {
    let Report { verdict, assumptions, .. } = examine(first, second, Options { is_cancelled, ..Options::default() });
    match (verdict, assumptions.first()) {
        (Verdict::NoDifference { .. }, Some(assumption)) => {
            Verdict::Undecided(Doubt::new(format!("they agree only if {assumption}")))
        }
        (verdict, _) => verdict,
    }
}

/// Looks for inputs on which `second` does something that `first` may not do. Both must be valid.
pub fn examine(first: &Shader, second: &Shader, options: Options<'_>) -> Report {
    let report = with_comparison([first, second], options, |comparison| {
        let report = search::search(comparison);
        Ok(Report { origin: origin::find([first, second], comparison, &report), ..report })
    });
    report.unwrap_or_else(|doubt| Report::new(Verdict::Undecided(doubt)))
}

/// Whether `instr` is of the shader as it was given. The one that runs may have more, which stand for its interface.
fn is_written(shader: &Shader, func: Func, instr: Instr) -> bool {
    let body = shader.functions.get(func).and_then(|function| function.body.as_ref());
    body.is_some_and(|body| (instr.as_u32() as usize) < body.instr_capacity())
}

/// Makes the shaders ready to run. Whatever runs them goes through here, so that a [`Replay`] means the same to all.
fn with_comparison<T>(
    shaders: [&Shader; 2],
    options: Options<'_>,
    job: impl FnOnce(&Comparison<'_>) -> Result<T, Doubt>,
) -> Result<T, Doubt> {
    let fragments = fragment::complete(shaders)?;
    let interface = Interface::new(fragments.as_ref().map_or(shaders, |it| it.shaders.each_ref()), options.linked);
    job(&Comparison::new(&interface, fragments.as_ref(), options, None)?)
}
