//! One thread's values, beside the lines that compute them.
//!
//! ```text
//! loop {                        iteration 2 of 5
//!     32 %7 = fmul %5, %6       = 0.82
//!     if %9 {                   false
//! ```

mod decorations;
pub(crate) mod listing;
mod marks;
mod moment;
pub(crate) mod offers;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nir_eval::equiv::{self, Options, Replay, Trace};

use super::problem::Problem;
use crate::cancel::Cancel;
use crate::document::Shader;
use crate::lock;
pub(crate) use decorations::{add_to_hover, hints};
pub(crate) use marks::Marks;
pub(crate) use moment::{Loop, Moment, loop_around};

/// What the user has chosen to see. It outlasts edits, so it names nothing by its line or its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) replay: Replay,
    pub(crate) thread: u64,
    /// By the loop's place in the text, from 0.
    pub(crate) iterations: BTreeMap<usize, u32>,
}

type Outcome = Result<Arc<Trace>, Problem>;

/// The latest trace, with its inputs and its thread. Whoever wants the same waits for it.
#[derive(Default)]
struct Memo(Mutex<Option<((Replay, u64), Outcome)>>);

/// The trace of what was chosen, which is run once for each version of the shader.
pub(crate) fn of(shader: &Shader, choice: &Choice) -> Outcome {
    let (memo, key) = (shader.memo::<Memo>(), (choice.replay.clone(), choice.thread));
    let mut latest = lock(&memo.0);
    latest.take_if(|(known, _)| *known != key);
    let run = || run(shader, Some(&choice.replay), Some(choice.thread), &Cancel::default());
    latest.get_or_insert_with(|| (key, run())).1.clone()
}

/// The inputs on which a thread does the most, and that thread unless one is given.
pub(crate) fn first_choice(shader: &Shader, thread: Option<u64>, cancel: &Cancel) -> Result<Choice, Problem> {
    let trace = run(shader, None, thread, cancel)?;
    Ok(Choice { replay: trace.replay.clone(), thread: trace.thread, iterations: BTreeMap::new() })
}

fn run(shader: &Shader, replay: Option<&Replay>, thread: Option<u64>, cancel: &Cancel) -> Outcome {
    super::passes::require_valid(shader).map_err(|refusal| Problem::refused(shader, &refusal))?;
    let (is_cancelled, mut options) = (|| cancel.check().is_err(), Options::default());
    (options.is_cancelled, options.replay) = (&is_cancelled, replay);
    equiv::trace(shader.ir(), thread, options).map(Arc::new).map_err(|doubt| Problem::doubted(shader, &doubt))
}

/// "thread 3 of 128, on generated inputs", and what the trace lacks.
pub(crate) fn summary(shader: &Shader, trace: &Trace) -> String {
    let mut summary = format!("thread {} of {}, on generated inputs", trace.thread, trace.threads);
    if trace.thinned_from.is_some() {
        summary += &format!("; {}", listing::thinning());
    }
    if let Some(stop) = &trace.stop {
        summary += &format!("; {}", Problem::doubted(shader, stop));
    }
    summary
}
