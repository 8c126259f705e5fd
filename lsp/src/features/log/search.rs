//! The first pass of a log that broke a shader, or changed what it does.

use nir_eval::equiv::{self, Verdict};
use nir_ir::{Code, Diagnostic, count};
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

/// Where the lines in a search's sentences count from, which depends on what the user will have open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lines {
    OfLog,
    OfShader,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Search {
    pub(crate) found: Option<Found>,
    pub(crate) checked: usize,
    pub(crate) undecided: Vec<Undecided>,
    pub(crate) summary: String,
    /// The summary without the details, to fit one line.
    pub(crate) headline: String,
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

/// Shaders are named by their place among [`Document::entries`].
struct Judge<'a> {
    document: &'a Document,
    lines: Lines,
    cancel: &'a Cancel,
}

/// Searches the whole log, or only the history of the shader at the place `within` among [`Document::entries`].
pub(crate) fn first(
    fault: Fault,
    document: &Document,
    within: Option<usize>,
    lines: Lines,
    cancel: &Cancel,
    on_progress: OnProgress,
) -> Result<Search, Cancelled> {
    let lineage = document.lineage();
    let mut copies =
        within.map_or_else(|| (0..document.entries().len()).collect(), |it| lineage.history_of(it).to_vec());
    copies.retain(|&index| fault == Fault::Invalid || lineage.previous(index).is_some());
    let judge = Judge { document, lines, cancel };
    let judge = |&index: &usize| match lineage.previous(index).filter(|_| fault == Fault::BehaviourChange) {
        Some(previous) => judge.compare([previous, index]),
        None => judge.validate(index),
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
    (search.summary, search.headline) = (summarize(fault, &search), headline(fault, &search));
    Ok(search)
}

impl Judge<'_> {
    fn validate(&self, index: usize) -> Judgement {
        let (text, entry) = (self.document.text(), &self.document.entries()[index]);
        let errors = || self.document.summary(entry).findings.iter().filter(|found| found.is_error());
        let line_of = |error: &Diagnostic| text.byte_to_line(entry.range.start + error.range.start);
        // Mesa prints even an invalid shader in good syntax, so a broken line is the fault of another thread's output.
        let is_mesas_verdict = errors().any(|error| error.code == Code::MesaError);
        if let Some(line) = errors().find(|error| error.code == Code::Syntax && !is_mesas_verdict).map(line_of) {
            return Judgement::Undecided(format!("the text is garbled at {}", self.name_line(index, line)));
        }
        match errors().next() {
            Some(error) => Judgement::Faulty { message: error.message.clone(), line: line_of(error) },
            None if entry.is_cut_off() => Judgement::Undecided("it is cut off".into()),
            None => Judgement::Fine,
        }
    }

    fn compare(&self, pair: [usize; 2]) -> Judgement {
        let (text, entries) = (self.document.text(), pair.map(|index| &self.document.entries()[index]));
        if text.byte_slice(entries[0].range.clone()) == text.byte_slice(entries[1].range.clone()) {
            return Judgement::Fine;
        }
        let shaders = entries.map(|entry| entry.read(text));
        for ((shader, entry), index) in shaders.iter().zip(entries).zip(pair) {
            if shader.errors().next().is_some() {
                return Judgement::Undecided(format!("shader {} has errors", index + 1));
            }
            if entry.is_cut_off() {
                return Judgement::Undecided(format!("shader {} is cut off", index + 1));
            }
        }
        match equiv::compare(shaders[0].ir(), shaders[1].ir(), &|| self.cancel.check().is_err()) {
            Verdict::NoDifference { .. } => Judgement::Fine,
            Verdict::Undecided(doubt) => Judgement::Undecided(doubt.reason),
            Verdict::Different(example) => {
                let [before, after] = [0, 1].map(|side| {
                    let (equiv::Observation { action, line }, index) = (&example.observations[side], pair[side]);
                    let place = line.map(|line| self.name_line(index, self.first_line(index) + line as usize));
                    place.map_or_else(|| action.clone(), |place| format!("{action} ({place})"))
                });
                let inputs: Vec<_> = example.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                let given = if inputs.is_empty() { String::new() } else { format!(", given {}", inputs.join("; ")) };
                let (place, thread) = (&example.place, example.thread);
                Judgement::Faulty {
                    message: format!(
                        "at {place}, thread {thread} {before} before the pass and {after} after it{given}"
                    ),
                    line: self.first_line(pair[1]) + example.observations[1].line.unwrap_or(0) as usize,
                }
            }
        }
    }

    fn first_line(&self, index: usize) -> usize {
        self.document.text().byte_to_line(self.document.entries()[index].range.start)
    }

    /// `line` is of the document.
    fn name_line(&self, index: usize, line: usize) -> String {
        match self.lines {
            Lines::OfLog => format!("line {}", line + 1),
            Lines::OfShader => format!("line {} of shader {}", line - self.first_line(index) + 1, index + 1),
        }
    }
}

fn summarize(fault: Fault, search: &Search) -> String {
    let details = search.found.as_ref().map(|found| format!(": {}", found.message)).unwrap_or_default();
    let outcome = outcome(fault, search);
    match search.undecided.len() {
        0 => format!("{outcome}{details}."),
        skipped => format!("{outcome}{details}. Skipped {} that could not be decided.", count(skipped, fault.unit())),
    }
}

fn headline(fault: Fault, search: &Search) -> String {
    match search.undecided.len() {
        0 => format!("{}.", outcome(fault, search)),
        skipped => format!("{}; {skipped} skipped.", outcome(fault, search)),
    }
}

fn outcome(fault: Fault, Search { found, checked, undecided, .. }: &Search) -> String {
    match (fault, found) {
        (Fault::Invalid, Some(Found { copy, .. })) => format!("First invalid after {copy}"),
        (Fault::BehaviourChange, Some(Found { copy, .. })) => format!("{copy} changed behaviour"),
        _ if *checked == 0 && undecided.is_empty() => "No shader has two copies to compare".into(),
        _ if *checked == 0 => "Nothing could be decided".into(),
        (Fault::Invalid, None) => format!("No error in {}", count(*checked, fault.unit())),
        (Fault::BehaviourChange, None) => format!("No change of behaviour found in {}", count(*checked, fault.unit())),
    }
}

impl Fault {
    /// What a search for it looks at.
    fn unit(self) -> &'static str {
        if self == Fault::Invalid { "shader" } else { "pair" }
    }
}
