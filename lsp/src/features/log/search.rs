//! The first pass of a log that broke a shader, or changed what it does.

use nir_eval::equiv::{self, Verdict};
use nir_ir::{Code, count};
use rayon::prelude::*;
use serde::Serialize;

use super::{OnProgress, ShaderCopy};
use crate::cancel::{Cancel, Cancelled};
use crate::document::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Invalid,
    BehaviourChange,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Search {
    pub(crate) found: Option<Found>,
    pub(crate) checked: usize,
    pub(crate) undecided: Vec<Undecided>,
    pub(crate) summary: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Found {
    pub(crate) copy: ShaderCopy,
    pub(crate) message: String,
    pub(crate) line: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Undecided {
    pub(crate) copy: ShaderCopy,
    pub(crate) reason: String,
}

enum Judgement {
    Fine,
    Faulty { message: String, line: usize },
    Undecided(String),
}

/// Searches the whole log, or only the history of the shader at the place `within` among [`Document::entries`].
pub(crate) fn first(
    fault: Fault,
    document: &Document,
    within: Option<usize>,
    cancel: &Cancel,
    on_progress: OnProgress,
) -> Result<Search, Cancelled> {
    let lineage = document.lineage();
    let mut copies =
        within.map_or_else(|| (0..document.entries().len()).collect(), |it| lineage.history_of(it).to_vec());
    copies.retain(|&index| fault == Fault::Invalid || lineage.previous(index).is_some());
    let judge = |&index: &usize| match lineage.previous(index).filter(|_| fault == Fault::BehaviourChange) {
        Some(previous) => compare(document, [previous, index], cancel),
        None => validate(document, index),
    };
    let mut search = Search::default();
    // A few at a time, so that all cores work and little is done past the find.
    'log: for batch in copies.chunks(2 * rayon::current_num_threads()) {
        on_progress(search.checked + search.undecided.len(), copies.len());
        let judgements: Vec<_> = batch.par_iter().map(judge).collect();
        cancel.check()?;
        for (&index, judgement) in batch.iter().zip(judgements) {
            let copy = || ShaderCopy::new(document, index);
            match judgement {
                Judgement::Fine => search.checked += 1,
                Judgement::Undecided(reason) => search.undecided.push(Undecided { copy: copy(), reason }),
                Judgement::Faulty { message, line } => {
                    (search.found, search.checked) = (Some(Found { copy: copy(), message, line }), search.checked + 1);
                    break 'log;
                }
            }
        }
    }
    search.summary = summarize(fault, &search);
    Ok(search)
}

fn validate(document: &Document, index: usize) -> Judgement {
    let entry = &document.entries()[index];
    let errors = || document.summary(entry).findings.iter().filter(|found| found.is_error());
    let line = |offset: usize| document.text().byte_to_line(entry.range.start + offset);
    // Mesa prints even an invalid shader in good syntax, so a broken line is the fault of another thread's output.
    let is_mesas_verdict = errors().any(|error| error.code == Code::MesaError);
    if let Some(broken) = errors().find(|error| error.code == Code::Syntax && !is_mesas_verdict) {
        return Judgement::Undecided(format!("the text is garbled at line {}", line(broken.range.start) + 1));
    }
    let faulty = |error: &nir_ir::Diagnostic| Judgement::Faulty {
        message: error.message.clone(),
        line: line(error.range.start),
    };
    errors().next().map_or(Judgement::Fine, faulty)
}

fn compare(document: &Document, pair: [usize; 2], cancel: &Cancel) -> Judgement {
    let (text, entries) = (document.text(), pair.map(|index| &document.entries()[index]));
    if text.byte_slice(entries[0].range.clone()) == text.byte_slice(entries[1].range.clone()) {
        return Judgement::Fine;
    }
    let shaders = entries.map(|entry| entry.read(text));
    if let Some((_, index)) = shaders.iter().zip(pair).find(|(shader, _)| shader.errors().next().is_some()) {
        return Judgement::Undecided(format!("shader {} has errors", index + 1));
    }
    let first_lines = entries.map(|entry| text.byte_to_line(entry.range.start));
    match equiv::compare(shaders[0].ir(), shaders[1].ir(), &|| cancel.check().is_err()) {
        Verdict::NoDifference { .. } => Judgement::Fine,
        Verdict::Undecided(doubt) => Judgement::Undecided(doubt.reason),
        Verdict::Different(example) => {
            let [before, after] = [0, 1].map(|side| {
                let equiv::Observation { action, line } = &example.observations[side];
                let place = line.map(|line| format!(" (line {})", first_lines[side] + line as usize + 1));
                format!("{action}{}", place.unwrap_or_default())
            });
            let inputs: Vec<_> = example.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            let given = if inputs.is_empty() { String::new() } else { format!(", given {}", inputs.join("; ")) };
            let (place, thread) = (&example.place, example.thread);
            Judgement::Faulty {
                message: format!("at {place}, thread {thread} {before} before the pass and {after} after it{given}"),
                line: first_lines[1] + example.observations[1].line.unwrap_or(0) as usize,
            }
        }
    }
}

fn summarize(fault: Fault, Search { found, checked, undecided, .. }: &Search) -> String {
    let unit = if fault == Fault::Invalid { "shader" } else { "pair" };
    let outcome = match (fault, found) {
        (Fault::Invalid, Some(Found { copy, message, .. })) => format!("First invalid after {copy}: {message}."),
        (Fault::BehaviourChange, Some(Found { copy, message, .. })) => format!("{copy} changed behaviour: {message}."),
        _ if *checked == 0 && undecided.is_empty() => "No shader has two copies to compare.".into(),
        _ if *checked == 0 => "Nothing could be decided.".into(),
        (Fault::Invalid, None) => format!("No error in {}.", count(*checked, unit)),
        (Fault::BehaviourChange, None) => format!("No change of behaviour found in {}.", count(*checked, unit)),
    };
    match undecided.len() {
        0 => outcome,
        skipped => format!("{outcome} Skipped {} that could not be decided.", count(skipped, unit)),
    }
}
