//! The first pass of a log that broke a shader, or changed what it does.

use nir_ir::count;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::judge::{Judge, Judgement};
use super::{OnProgress, ShaderCopy};
use crate::cancel::{Cancel, Cancelled};
use crate::document::Document;
use crate::features::origin::Origin;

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
    pub(crate) assumed: Vec<Assumed>,
    pub(crate) summary: String,
    /// The summary without the details, to fit one line.
    pub(crate) headline: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Found {
    pub(crate) copy: ShaderCopy,
    pub(crate) message: String,
    pub(crate) line: usize,
    #[serde(flatten)]
    pub(crate) evidence: Evidence,
}

/// What a change of behaviour comes with.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Evidence {
    pub(crate) origin: Option<Origin>,
    pub(crate) counterexample: Option<Counterexample>,
    /// If linking is at fault: each stage's copies before and after it, counting from 1. The first is the one with the line.
    pub(crate) linked: Vec<[usize; 2]>,
}

/// What an editor hands back to see the values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Counterexample {
    pub(crate) replay: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Undecided {
    pub(crate) copy: ShaderCopy,
    pub(crate) reason: String,
}

/// A pair in which no difference was found, given something that the text doesn't say.
#[derive(Debug, Serialize)]
pub(crate) struct Assumed {
    pub(crate) copy: ShaderCopy,
    pub(crate) assumptions: Vec<String>,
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
    let judge = Judge::new(document, lines, cancel);
    let judge = |&index: &usize| match fault {
        Fault::BehaviourChange => judge.compare_with_previous(index),
        Fault::Invalid => judge.validate(index),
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
                Judgement::Fine(assumptions) => {
                    search.checked += 1;
                    search.assumed.extend((!assumptions.is_empty()).then(|| Assumed { copy: copy(), assumptions }));
                }
                Judgement::Undecided(reason) => search.undecided.push(Undecided { copy: copy(), reason }),
                Judgement::Faulty { message, line, evidence } => {
                    let copy = ShaderCopy::new(document, evidence.linked.first().map_or(index, |[_, after]| after - 1));
                    search.found = Some(Found { copy, message, line, evidence });
                    search.checked += 1;
                    break 'log;
                }
            }
        }
    }
    (search.summary, search.headline) = (summarize(fault, &search), headline(fault, &search));
    Ok(search)
}

fn summarize(fault: Fault, search: &Search) -> String {
    let details = search.found.as_ref().map_or_else(String::new, |found| match &found.evidence.origin {
        Some(origin) => format!(": {}. So {}", origin.message, found.message),
        None => format!(": {}", found.message),
    });
    let mut summary = format!("{}{details}.", outcome(fault, search));
    if !search.assumed.is_empty() {
        summary += &format!(" Assumed what a lowering means in {}.", count(search.assumed.len(), fault.unit()));
    }
    if !search.undecided.is_empty() {
        summary += &format!(" Skipped {} that could not be decided.", count(search.undecided.len(), fault.unit()));
    }
    summary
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
        (Fault::BehaviourChange, Some(Found { copy, evidence, .. })) => {
            let linked = evidence.linked.iter().filter(|[before, after]| before != after).flatten();
            match linked.clone().min().zip(linked.max()) {
                Some((first, last)) => format!("Linking changed behaviour, between shaders {first} and {last}"),
                None => format!("{copy} changed behaviour"),
            }
        }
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
