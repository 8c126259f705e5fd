//! The lens and the code actions that start, steer and end a trace. They need no plugin.

use std::num::{NonZeroU32, NonZeroUsize};

use super::{Choice, Loop, Marks, Moment, loop_around};
use crate::document::{Document, Shader};
use crate::features::offers::{Offer, TraceChange, View};

/// For the shader at that place among [`Document::entries`].
pub(crate) fn switch(document: &Document, index: usize, marks: &Marks) -> Offer {
    match marks.get(document, index) {
        Some(choice) => Offer::new(format!("Stop tracing thread {}", choice.thread), View::StopTrace),
        None => Offer::new("Trace this shader", View::Trace(TraceChange::default())),
    }
}

/// For the shader that `offset` is in or near.
pub(crate) fn actions(document: &Document, offset: usize, marks: &Marks) -> Vec<Offer> {
    let index = document.index_near(offset);
    let traced = marks.get(document, index).and_then(|choice| Some((document.shader(index)?, choice)));
    let steps = traced.and_then(|(shader, choice)| steps(&shader, choice, document.text().byte_to_line(offset)));
    steps.into_iter().flatten().chain([switch(document, index, marks)]).collect()
}

/// To the next and the previous iteration of the loop around `line`, and likewise thread.
fn steps(shader: &Shader, choice: &Choice, line: usize) -> Option<Vec<Offer>> {
    let (trace, mut offers) = (super::of(shader, choice).ok()?, Vec::new());
    if let Some(place) = line.checked_sub(shader.first_line).and_then(|line| loop_around(&shader.source, line)) {
        let Loop { iteration, iterations, .. } = Moment::new(&shader.source, &trace, &choice.iterations).loops[place];
        for other in [iteration + 1, iteration.saturating_sub(1)].into_iter().filter(|it| (1..=iterations).contains(it))
        {
            let change =
                TraceChange { thread: None, iteration: NonZeroU32::new(other), r#loop: NonZeroUsize::new(place + 1) };
            offers.push(Offer::new(format!("Show iteration {other} of this loop"), View::Trace(change)));
        }
    }
    for other in [trace.thread + 1, trace.thread.wrapping_sub(1)].into_iter().filter(|&other| other < trace.threads) {
        let change = TraceChange { thread: Some(other), ..TraceChange::default() };
        offers.push(Offer::new(format!("Trace thread {other}"), View::Trace(change)));
    }
    Some(offers)
}
