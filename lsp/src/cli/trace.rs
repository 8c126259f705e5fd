//! `nir-lsp run --trace`

use nir_eval::equiv::{self, Doubt, Given, Options};

use super::input::Input;
use super::{Outcome, Status, given, print};
use crate::document::Shader;
use crate::features::trace::listing;

pub(super) fn print_trace(input: &Input, shader: &Shader, thread: Option<u64>, given: &Given) -> Outcome {
    let refuse = |Doubt { reason, line }: &Doubt| input.refuse(shader, line.map(|(_, line)| line), reason);
    let mut options = Options::default();
    options.given = given;
    let trace = equiv::trace(shader.ir(), thread, options).map_err(|doubt| refuse(&doubt))?;
    if trace.stop.is_none() {
        given::require_used(given, &trace.asked)?;
    }
    let inputs = if given.buffers.is_empty() && given.values.is_empty() { "generated" } else { "given and generated" };
    print(format!(
        "// thread {} of {}, on {inputs} inputs\n{}",
        trace.thread,
        trace.threads,
        listing::text(shader, &trace)
    ))?;
    trace.stop.as_ref().map_or(Ok(Status::Fine), |stop| Err(refuse(stop)))
}
