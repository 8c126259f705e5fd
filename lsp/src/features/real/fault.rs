//! What Mesa said when it stopped.

use std::fmt;

use nir_ir::{Code, Source};

use crate::mesa::process::Ending;

/// One error of `nir_validate`, or why the shader could not be built.
#[derive(Clone, Debug, Default)]
pub(crate) struct Complaint {
    pub(crate) message: String,
    /// Of the user's shader.
    pub(crate) line: Option<u32>,
}

/// What went wrong in a call.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    /// Tells it from other faults of its kind: the assertion, the signal, or the check that failed.
    cause: String,
    /// More of what Mesa printed.
    details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    Crash,
    Hang,
    Invalid,
}

impl Fault {
    pub(super) fn in_call(ending: Ending, printed: String) -> Self {
        let kind = if matches!(ending, Ending::TimedOut(_)) { FaultKind::Hang } else { FaultKind::Crash };
        let cause = last_words(ending, &printed);
        Self { kind, details: printed.strip_suffix(&cause).unwrap_or(&printed).trim().into(), cause }
    }

    /// `report` is what the validator printed.
    pub(super) fn after_call(source: &Source, report: &str, ending: Ending) -> Self {
        let annotated = super::read_like(source, report);
        let (cause, subject) = match annotated.as_ref().and_then(|it| annotations(it).into_iter().next()) {
            Some((message, line)) => (message, annotated.as_ref().and_then(|it| it.line(line)).map(|it| it.content)),
            None => (unattached(report, ending), None),
        };
        Self { kind: FaultKind::Invalid, cause, details: subject.map_or(String::new(), |line| format!("  at {line}")) }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.kind == FaultKind::Hang || self.cause == other.cause)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            FaultKind::Crash => "the call crashed",
            FaultKind::Hang => "the call hangs",
            FaultKind::Invalid => "the call left the shader invalid",
        };
        write!(f, "{what}: {}{}{}", self.cause, if self.details.is_empty() { "" } else { "\n" }, self.details)
    }
}

/// The failed assertion that a program printed last, or else how it ended.
pub(super) fn last_words(ending: Ending, printed: &str) -> String {
    let last_line = printed.lines().next_back().unwrap_or_default();
    match ending {
        Ending::TimedOut(limit) => format!("it was stopped after {} seconds", limit.as_secs_f64()),
        // The C library puts the name of our program in front.
        _ if last_line.contains("Assertion") => last_line.split_once(": ").map_or(last_line, |(_, rest)| rest).into(),
        Ending::Exited(status) if status.code().is_some() && !last_line.is_empty() => last_line.into(),
        Ending::Exited(status) => status.to_string(),
        Ending::Stopped => "cancelled".into(),
    }
}

/// The errors in the `report` of the validator on `source`. There is at least one.
pub(super) fn complaints(source: &Source, report: &str, ending: Ending) -> Vec<Complaint> {
    let complaint = |message: String, line| Complaint { message: format!("Mesa's validator failed: {message}"), line };
    let mut complaints = Vec::new();
    if let Some(annotated) = super::read_like(source, report) {
        for (message, line) in annotations(&annotated) {
            complaints.push(complaint(message, counterpart(&annotated, line, source)));
        }
    }
    if complaints.is_empty() {
        complaints.push(complaint(unattached(report, ending), None));
    }
    complaints
}

/// Each error that the validator printed within the shader, and the line that it is about.
fn annotations(annotated: &Source) -> Vec<(String, u32)> {
    let mut found = Vec::new();
    for error in annotated.diagnostics().into_iter().filter(|found| found.code == Code::MesaError) {
        let message = error.message.split_once(": ").map_or(&*error.message, |(_, annotation)| annotation);
        found.extend(annotated.line_at(error.range.start).map(|line| (message.to_owned(), line.index)));
    }
    found
}

/// An error that is about no line, or else why the validator itself stopped.
fn unattached(report: &str, ending: Ending) -> String {
    let error = report.lines().find_map(|line| line.strip_prefix("error: "));
    error.map_or_else(|| last_words(ending, report.trim_end()), String::from)
}

/// The line of `source` with the instruction or the variable that Mesa printed on `line`. The two are in the same order.
fn counterpart(printed: &Source, line: u32, source: &Source) -> Option<u32> {
    let Some((func, instr)) = printed.instr_at(line) else {
        let name = &printed.shader().variables.values().find(|variable| variable.line == Some(line))?.name;
        return source.shader().variables.values().find(|variable| variable.name == *name)?.line;
    };
    let function = &printed.shader().functions[func];
    let position = function.body.as_ref()?.instrs().position(|it| it == instr)?;
    let body = source.shader().functions.values().find(|own| own.name == function.name)?.body.as_ref()?;
    body[body.instrs().nth(position)?].line
}
