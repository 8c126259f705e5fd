//! A trace as inlay hints, and in hover.

use std::ops::Range;

use nir_eval::equiv::Step;
use nir_ir::Symbol;

use super::listing::{bits_and_numbers, iteration_of};
use super::{Marks, Moment};
use crate::document::{Document, Shader};
use crate::features::hover::Hover;
use crate::features::inlay_hints::{Hint, MOST_HINTS};
use crate::features::{markdown, view};

/// How many of a value's executions a hover lists.
const MOST_LISTED: usize = 9;

pub(crate) fn hints(document: &Document, range: &Range<usize>, marks: &Marks) -> Vec<Hint> {
    let mut hints = Vec::new();
    for index in view::entries_in(document, range) {
        let Some(choice) = marks.get(document, index) else { continue };
        let Some(shader) = document.shader(index) else { continue };
        let trace = super::of(&shader, choice);
        let moment = trace.as_ref().ok().map(|trace| Moment::new(&shader.source, trace, &choice.iterations));
        let heading = match &trace {
            Ok(trace) => super::summary(&shader, trace),
            Err(problem) => format!("no values: {problem}"),
        };
        let of_lines = view::lines_in(&shader, range).filter_map(|line| {
            let facts =
                [moment.as_ref().and_then(|it| it.label(line.index)), (line.index == 0).then(|| heading.clone())];
            Hint::after(&shader, line, facts.into_iter().flatten())
        });
        hints.extend(of_lines.take(MOST_HINTS - hints.len()));
    }
    hints
}

/// Adds what the value under the cursor is in the traced thread.
pub(crate) fn add_to_hover(hover: Hover, document: &Document, offset: usize, marks: &Marks) -> Hover {
    let addition = || {
        let choice = marks.get(document, document.index_at(offset)?)?;
        describe(&document.shader_at(offset)?, offset, choice)
    };
    let Some(addition) = addition() else { return hover };
    Hover { markdown: format!("{addition}\n\n{}", hover.markdown), ..hover }
}

fn describe(shader: &Shader, offset: usize, choice: &super::Choice) -> Option<String> {
    let Symbol::Value(func, value) = shader.source.mention_at(offset - shader.start)?.symbol else { return None };
    let (trace, body) = (super::of(shader, choice).ok()?, shader.function(func)?.body);
    let (thread, shown) = (trace.thread, Moment::new(&shader.source, &trace, &choice.iterations).step(func, value));
    let steps: Vec<&Step> = trace.steps.iter().filter(|step| (step.func, step.instr) == (func, value)).collect();
    let place = steps.iter().position(|&step| shown.is_some_and(|shown| std::ptr::eq(shown, step)));
    let first = place.unwrap_or(0).saturating_sub(MOST_LISTED / 2).min(steps.len().saturating_sub(MOST_LISTED));
    let row = |(index, step): (usize, &&Step)| {
        let when = iteration_of(&trace, step).unwrap_or_else(|| format!("time {}", index + 1));
        format!("{} {when}: {}", if Some(index) == place { ">" } else { " " }, bits_and_numbers(step))
    };
    match steps[..] {
        [] if body.register_shape(value).is_some() || body.block_of(value).is_none() => None,
        [] if trace.thinned_from.is_some() || trace.stop.is_some() => {
            Some(format!("The trace of thread {thread} doesn't have it."))
        }
        [] => Some(format!("Thread {thread} doesn't compute it.")),
        [step] if shown.is_some() => Some(format!("In thread {thread}: {}", markdown::code(&bits_and_numbers(step)))),
        _ => {
            let rows: Vec<_> = steps.iter().enumerate().skip(first).take(MOST_LISTED).map(row).collect();
            let at_least = if trace.thinned_from.is_some() { "at least " } else { "" };
            let times = nir_ir::count(steps.len(), "time");
            Some(format!(
                "Thread {thread} computes it {at_least}{times}:\n{}",
                markdown::block("text", &rows.join("\n"))
            ))
        }
    }
}
