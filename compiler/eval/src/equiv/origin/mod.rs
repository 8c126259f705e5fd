//! The first wrong value: the earliest def of the second shader that differs from its counterpart, and leads to the
//! difference.
//!
//! Both shaders are run again, to record one thread's [`history`]. A [`survey`] finds the values that only one of them
//! computes. Those that look like [`counterparts`], and the two effects that differ, are followed back as far as they
//! stay counterparts ([`descent`]). The earliest candidate that stands the [`proof`] is named. If none does, nothing is.

mod candidates;
mod choice;
mod counterparts;
mod descent;
mod history;
mod pairs;
mod proof;
mod recorder;
mod repair;
mod row;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use nir_ir::{Shader, Swizzle};

use super::comparison::Comparison;
use super::instructions::is_written;
use super::report::{Origin, Report, Sighting};
use super::verdict::Verdict;
use crate::number;
use candidates::Candidate;
pub(super) use history::History;
use history::{Id, Node};
use pairs::Surveys;
use proof::Rerun;
pub(super) use recorder::Recorder;
use repair::Repair;
pub(super) use row::Row;
use survey::Survey;

/// How many threads a wrong value is followed through.
const MAX_THREADS: usize = 8;

/// `shaders` are those of the comparison as they were given.
pub(super) fn find(shaders: [&Shader; 2], comparison: &Comparison<'_>, report: &Report) -> Option<Origin> {
    let (true, Verdict::Different(example), Some(replay)) =
        (comparison.options.finds_origin, &report.verdict, &report.replay)
    else {
        return None;
    };
    // If an address is wrong, the thread that the difference shows in may only be the one that was overwritten.
    let mut threads = VecDeque::from([0, 1, 6].map(|lane| example.thread ^ lane));
    let (mut tried, mut relayed, mut rerun) = (Vec::new(), None, Rerun::new(comparison, replay));
    while let Some(thread) = threads.pop_front().filter(|_| tried.len() < MAX_THREADS) {
        tried.push(thread);
        let Some((histories, before)) = rerun.record(thread) else { break };
        let lines = example.observations.each_ref().map(|it| it.line);
        let surveys = Surveys([0, 1].map(|side| Survey::new(&histories[side], &histories[1 - side])));
        let (candidates, senders) = surveys.candidates(lines);
        match surveys.choose(&candidates, &mut rerun, &before) {
            Some(candidate) if candidate.is_relayed => relayed = relayed.or(surveys.origin(shaders, candidate)),
            Some(candidate) => return surveys.origin(shaders, candidate),
            None => {}
        }
        senders.into_iter().rev().for_each(|sender| threads.push_front(sender));
        threads.retain(|thread| !tried.contains(thread));
    }
    relayed
}

impl Surveys<'_> {
    fn origin(&self, shaders: [&Shader; 2], candidate: Candidate) -> Option<Origin> {
        let [first, second] = self.0.each_ref().map(|survey| survey.history);
        let counterpart = candidate.counterpart.and_then(|id| sighting(shaders[0], first, id));
        let wrong = self.new_condition(candidate).unwrap_or(candidate.wrong());
        let compared = if candidate.repair.is_some() { candidate.compared } else { wrong };
        let [wrong, compared] = [wrong, compared].map(|id| sighting(shaders[1], second, id));
        let description = self.describe(candidate, counterpart.is_some());
        Some(Origin { thread: second.thread, wrong: wrong?, counterpart, compared, description })
    }

    /// Of a branch that goes the wrong way, unless the first shader computes it too.
    fn new_condition(&self, candidate: Candidate) -> Option<Id> {
        let second = &self.0[1];
        let condition = second.history[candidate.compared].operands.first().filter(|_| candidate.counterpart.is_none());
        condition
            .map(|&id| second.history.root(id))
            .filter(|&id| !second.facts[id].has_twin && second.history.op(id).alu().is_some())
    }

    fn describe(&self, candidate: Candidate, is_counterpart_written: bool) -> String {
        let ([first, second], wrong) = (self.0.each_ref().map(|survey| survey.history), candidate.wrong());
        let spell = |history: &History<'_>, id: Id, value| {
            number::spell(value, history[id].row.bits, number::kind_of(history.body(id), history[id].instr))
        };
        let Some(counterpart) = candidate.counterpart else {
            let given = self.new_condition(candidate).map(|id| spell(second, id, second[id].row.own()));
            return given
                .map_or("takes the wrong branch".into(), |it| format!("gives {it}, and so the wrong branch is taken"));
        };
        let [right, mut given] =
            [(first, counterpart), (second, wrong)].map(|(it, id)| spell(it, id, it[id].row.own()));
        if let count @ 2.. = second.shape(wrong).components {
            given += &format!(" in .{}", Swizzle::splat(second[wrong].component, 1).letters(count));
        }
        let name = if is_counterpart_written {
            format!("`{}`", first.op(counterpart).written_name())
        } else {
            "its counterpart".into()
        };
        let Some(Repair { op, is_swapped, value, .. }) = candidate.repair.filter(|_| wrong != candidate.compared)
        else {
            return format!("gives {given}, where {name} gave {right}");
        };
        let change = if is_swapped { "swapping its operands".into() } else { format!("`{op}`") };
        format!("gives {given}, where {change} would give {} and so match {name}", spell(second, wrong, value))
    }
}

fn sighting(shader: &Shader, history: &History<'_>, id: Id) -> Option<Sighting> {
    let Node { func, instr, component, occurrence, .. } = history[id];
    let line = history.body(id)[instr].line;
    is_written(shader, func, instr).then_some(Sighting { func, instr, line, component, occurrence })
}
