//! Compares two shaders by running both on made-up inputs.
//!
//! The question is whether the second may stand in for the first. NIR leaves some things open: how inexact floats
//! round, what undefined values are, and which of two racing threads wins. So a difference only counts if it is still
//! there after the runs are repeated with other choices (`freedom`). It also doesn't count if the shaders reach the
//! outside in different ways that `interface` cannot follow, for then they were not given the same inputs.
//!
//! Agreement only counts if the runs reached every effect that may have changed (`coverage`). To that end the inputs
//! are turned toward the branches that were not taken (`steering`).
//!
//! Each group of modules below uses only itself and those above it, and no two files use each other.

// What is asked and answered, and what a run is given.
mod computation;
mod edges;
mod freedom;
mod given;
mod inputs;
mod options;
mod replay;
mod verdict;

// What can be told of the shaders without running them.
mod coverage;
mod fragment;
mod hardware;
mod instructions;
mod interface;
mod usage;
mod varyings;

// One run of one shader, and what it leaves behind.
mod effects;
mod latitude;
mod location;
mod pace;
mod pipeline;
mod recording;
mod subject;
mod trial;

// Runs of both shaders on the same inputs.
mod comparison;
mod judgement;
mod report;
mod stability;

// The jobs that are built on those.
mod census;
#[doc(hidden)]
pub mod machine;
mod origin;
mod search;
mod steering;
mod trace;
mod writes;

#[cfg(test)]
mod search_tests;
#[cfg(test)]
mod tests;

use nir_ir::Shader;

use comparison::with_comparison;
pub use coverage::Coverage;
pub use given::{Asked, Given, Number};
pub use options::Options;
pub use pipeline::position_in_pipeline;
pub use replay::{NotAReplay, Replay};
pub use report::{Origin, Report, Sighting};
pub use trace::{Iteration, Step, Trace, trace, trace_both};
pub use verdict::{Counterexample, Doubt, Observation, Side, Verdict};
pub use writes::{Write, writes};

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
