//! A trace as text, a line for each value in the order in which they were computed.
//!
//! ```text
//! %7 = 0x3f51eb85 (0.82)  // line 31, iteration 2: fmul %5, %6
//! ```

use std::fmt::Write;

use nir_eval::equiv::{Step, Trace};
use nir_ir::Op;

use crate::document::Shader;
use crate::features::brief;

pub(crate) fn text(shader: &Shader, trace: &Trace) -> String {
    let mut text = String::new();
    for (place, step) in trace.steps.iter().enumerate() {
        if trace.thinned_from == Some(place) {
            _ = writeln!(text, "// {}", thinning());
        }
        text.extend(row(shader, trace, step));
    }
    if trace.thinned_from == Some(trace.steps.len()) {
        _ = writeln!(text, "// {}", thinning());
    }
    text
}

pub(super) fn thinning() -> String {
    format!("after {} values, only the first iteration of each loop is traced", Trace::MAX_STEPS)
}

/// Nothing for an instruction that the text only implies, as the `ssa_5` syntax does.
fn row(shader: &Shader, trace: &Trace, step: &Step) -> Option<String> {
    let body = shader.function(step.func)?.body;
    if *body.op(step.instr) == Op::Input {
        return Some(format!("{} = {}  // an input\n", body.value_name(step.instr), bits_and_numbers(step)));
    }
    let line = body[step.instr].line.filter(|&line| shader.source.instr_at(line) == Some((step.func, step.instr)))?;
    let code = brief::instruction(shader.source.line(line)?);
    let (head, code) = match code.split_once(" = ") {
        Some((name, operation)) => (format!("{name} ="), operation),
        None => (body.op(step.instr).written_name(), &*code),
    };
    let iteration = iteration_of(trace, step).map(|iteration| format!(", {iteration}")).unwrap_or_default();
    let line = shader.first_line + line as usize + 1;
    Some(format!("{head} {}  // line {line}{iteration}: {code}\n", bits_and_numbers(step)))
}

/// "iteration 2", or "iteration 2.5" for the fifth of an inner loop in that.
pub(super) fn iteration_of(trace: &Trace, step: &Step) -> Option<String> {
    let mut numbers: Vec<_> = trace.iterations_of(step).map(|iteration| iteration.number.to_string()).collect();
    numbers.reverse();
    step.iteration.map(|_| format!("iteration {}", numbers.join(".")))
}

/// "0x3f800000 0x40000000 (1.0, 2.0)" or "&lights[2]"
pub(super) fn bits_and_numbers(step: &Step) -> String {
    if let Some(pointee) = &step.pointee {
        return format!("&{pointee}");
    }
    let digits = usize::from(step.bits / 4);
    let bits: Vec<_> = step.components.iter().map(|bits| format!("0x{bits:0digits$x}")).collect();
    let numbers = step.numbers();
    format!("{} ({})", bits.join(" "), numbers.join(", "))
}
