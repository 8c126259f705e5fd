//! Whether one copy in a log is invalid, or does something else than the copy before it.

use std::sync::OnceLock;

use nir_eval::equiv::{self, Counterexample, Report, Verdict};
use nir_ir::{Code, Diagnostic};

use super::pipeline::{self, Link, Span};
use super::search::{self, Evidence, Lines};
use super::{pass_of, state_passes};
use crate::cancel::Cancel;
use crate::document::Document;
use crate::features::origin;

#[derive(Clone)]
pub(super) enum Judgement {
    /// With what that assumes.
    Fine(Vec<String>),
    Faulty {
        message: String,
        line: usize,
        evidence: Evidence,
    },
    Undecided(String),
}

/// What comparing two copies gave.
#[derive(Clone)]
struct Compared {
    judgement: Judgement,
    changes_varyings: bool,
}

/// Shaders are named by their place among [`Document::entries`], and pairs by their later copies.
pub(super) struct Judge<'a> {
    document: &'a Document,
    lines: Lines,
    cancel: &'a Cancel,
    /// Each pair by itself, without the other stages.
    alone: Vec<OnceLock<Compared>>,
}

impl From<Judgement> for Compared {
    fn from(judgement: Judgement) -> Self {
        Self { judgement, changes_varyings: false }
    }
}

impl Compared {
    /// Whether linking may have done it.
    fn shows_link(&self) -> bool {
        self.changes_varyings || matches!(self.judgement, Judgement::Faulty { .. })
    }
}

impl<'a> Judge<'a> {
    pub(super) fn new(document: &'a Document, lines: Lines, cancel: &'a Cancel) -> Self {
        Self { document, lines, cancel, alone: document.entries().iter().map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn validate(&self, index: usize) -> Judgement {
        let (text, entry) = (self.document.text(), &self.document.entries()[index]);
        let errors = || self.document.summary(entry).findings.iter().filter(|found| found.is_error());
        let line_of = |error: &Diagnostic| text.byte_to_line(entry.range.start + error.range.start);
        // Mesa prints even an invalid shader in good syntax, so a broken line is the fault of another thread's output.
        let is_mesas_verdict = errors().any(|error| error.code == Code::MesaError);
        if let Some(line) = errors().find(|error| error.code == Code::Syntax && !is_mesas_verdict).map(line_of) {
            return Judgement::Undecided(format!("the text is garbled at {}", self.name_line(index, line)));
        }
        match errors().next() {
            Some(error) => Judgement::Faulty {
                message: error.message.clone(),
                line: line_of(error),
                evidence: Evidence::default(),
            },
            None if entry.is_cut_off() => Judgement::Undecided("it is cut off".into()),
            None => Judgement::Fine(Vec::new()),
        }
    }

    /// Compares a copy with the one before it, and their whole pipelines if linking may account for a difference.
    pub(super) fn compare_with_previous(&self, index: usize) -> Judgement {
        let alone = self.alone(index);
        if matches!(alone.judgement, Judgement::Fine(_)) || !alone.shows_link() {
            return alone.judgement.clone();
        }
        match pipeline::link_around(self.document, index, |other| self.alone(other).shows_link()) {
            Some(link) if alone.changes_varyings || link.pairs.len() > 1 => self.judge_link(alone, &link),
            None if alone.changes_varyings && matches!(alone.judgement, Judgement::Faulty { .. }) => {
                Judgement::Undecided("it uses other varyings, and the log has no stage that it was linked with".into())
            }
            _ => alone.judgement.clone(),
        }
    }

    fn judge_link(&self, alone: &Compared, link: &Link) -> Judgement {
        let is_plain_fault = |pair: &Compared| pair.shows_link() && !pair.changes_varyings;
        let stages: Vec<_> = link.others.iter().chain([&link.own]).map(|&span| name_span(span)).collect();
        let together = format!("linked as one pipeline ({})", stages.join(", "));
        match self.compare(link.own, &link.others).judgement {
            Judgement::Faulty { .. } if is_plain_fault(alone) => alone.judgement.clone(),
            Judgement::Faulty { .. } if !link.is_complete => {
                Judgement::Undecided("it uses other varyings, and the log ends before each stage shows the link".into())
            }
            Judgement::Faulty { .. } if link.pairs.iter().any(|&pair| is_plain_fault(self.alone(pair))) => {
                Judgement::Undecided(format!("{together} they differ, but another of those passes may be at fault"))
            }
            Judgement::Faulty { message, line, evidence } => {
                let linked =
                    [&link.own].into_iter().chain(&link.others).map(|span| span.map(|index| index + 1)).collect();
                Judgement::Faulty {
                    message: format!("{together}, {message}"),
                    line,
                    evidence: Evidence { linked, ..evidence },
                }
            }
            Judgement::Undecided(reason) => Judgement::Undecided(format!("{together}, {reason}")),
            fine => fine,
        }
    }

    fn alone(&self, index: usize) -> &Compared {
        self.alone[index].get_or_init(|| {
            let previous = self.document.lineage().previous(index).unwrap_or(index);
            self.compare([previous, index], &[])
        })
    }

    /// The first pass within `spans` whose job is to change the results.
    fn state_pass<'s>(&self, mut spans: impl Iterator<Item = &'s Span>) -> Option<String> {
        spans.find_map(|&[from, to]| {
            let copies = self.document.lineage().history_of(from).iter().filter(|&&copy| from < copy && copy <= to);
            copies.filter_map(|&copy| pass_of(self.document, copy)).find(|pass| state_passes::applies_state(pass))
        })
    }

    fn compare(&self, own: Span, others: &[Span]) -> Compared {
        let (text, entries) = (self.document.text(), self.document.entries());
        let [before, after] = own.map(|index| text.byte_slice(entries[index].range.clone()));
        if before == after && others.is_empty() {
            return Judgement::Fine(Vec::new()).into();
        }
        let mut stages = Vec::new();
        for span in [&own].into_iter().chain(others) {
            let shaders = span.map(|index| entries[index].read(self.document));
            for (shader, &index) in shaders.iter().zip(span) {
                if shader.errors().next().is_some() {
                    return Judgement::Undecided(format!("shader {} has errors", index + 1)).into();
                }
                if entries[index].is_cut_off() {
                    return Judgement::Undecided(format!("shader {} is cut off", index + 1)).into();
                }
            }
            stages.push(shaders);
        }
        let sources = stages[0].each_ref().map(|shader| &shader.source);
        let stages: Vec<_> = stages.iter().map(|shaders| shaders.each_ref().map(|shader| shader.ir())).collect();
        let is_cancelled = || self.cancel.check().is_err();
        let mut options = equiv::Options::default();
        (options.is_cancelled, options.linked) = (&is_cancelled, &stages[1..]);
        // In a pipeline the fault may be in another stage, and the inputs mean nothing to this one alone.
        options.finds_origin = others.is_empty();
        options.allows_shortcuts = true;
        let report = equiv::examine(stages[0][0], stages[0][1], options);
        let origin = origin::of(&report, sources, self.first_line(own[1]));
        let Report { verdict, assumptions, changes_varyings, replay, .. } = report;
        let replay = replay.filter(|_| others.is_empty()).map(|replay| replay.to_string());
        let evidence = Evidence {
            origin,
            counterexample: replay.map(|replay| search::Counterexample { replay }),
            linked: Vec::new(),
        };
        let judgement = match verdict {
            Verdict::NoDifference { .. } => Judgement::Fine(assumptions),
            Verdict::Undecided(doubt) => Judgement::Undecided(doubt.reason),
            Verdict::Different(example) => match self.state_pass([&own].into_iter().chain(others)) {
                Some(pass) => Judgement::Undecided(format!(
                    "{pass} is meant to change the results, by state that is not in the text"
                )),
                None => self.describe(own, &example, evidence, if others.is_empty() { "the pass" } else { "linking" }),
            },
        };
        Compared { judgement, changes_varyings }
    }

    fn describe(&self, pair: Span, example: &Counterexample, evidence: Evidence, cause: &str) -> Judgement {
        let [before, after] = [0, 1].map(|side| {
            let (equiv::Observation { action, line }, index) = (&example.observations[side], pair[side]);
            let place = line.map(|line| self.name_line(index, self.first_line(index) + line as usize));
            place.map_or_else(|| action.clone(), |place| format!("{action} ({place})"))
        });
        let inputs: Vec<_> = example.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let given = if inputs.is_empty() { String::new() } else { format!(", given {}", inputs.join("; ")) };
        let effect = self.first_line(pair[1]) + example.observations[1].line.unwrap_or(0) as usize;
        let (place, thread) = (&example.place, example.thread);
        Judgement::Faulty {
            message: format!("at {place}, thread {thread} {before} before {cause} and {after} after it{given}"),
            line: evidence.origin.as_ref().map_or(effect, |origin| origin.line),
            evidence,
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

fn name_span([from, to]: Span) -> String {
    if from == to { format!("shader {}", to + 1) } else { format!("shader {} to {}", from + 1, to + 1) }
}
