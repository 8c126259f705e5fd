//! The three answers of a comparison. Lines count from 0 within their shader.

use crate::RunError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// In so many runs, so many values agreed to within rounding, but for those `excused` since the first shader leaves
    /// them undefined or to a race.
    NoDifference {
        runs: u32,
        values: usize,
        excused: usize,
    },
    Different(Box<Counterexample>),
    Undecided(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    pub(crate) fn ordinal(self) -> &'static str {
        if self == Self::First { "first" } else { "second" }
    }
}

/// The earliest effect that differs in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// Counting from 1.
    pub run: u32,
    /// Counted through all workgroups.
    pub thread: u64,
    /// As in "byte 8 of buffer 1" or "`color[0]`".
    pub place: String,
    /// What the first and the second shader did there.
    pub observations: [Observation; 2],
    /// How many more effects differ in this run.
    pub others: usize,
    /// The first inputs that the thread read in the first shader, and their values.
    pub inputs: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    /// As in "writes 0x00000005" or "doesn't write it".
    pub action: String,
    pub line: Option<u32>,
}

/// Why a comparison is undecided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub reason: String,
    pub line: Option<(Side, u32)>,
}

impl Doubt {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), line: None }
    }

    /// For a shader that runs alone, and so is not the first of two.
    pub(super) fn of_only_shader(self) -> Self {
        let reason = self.reason.strip_prefix("the first ").map(|rest| format!("the {rest}"));
        Self { reason: reason.unwrap_or(self.reason), line: self.line }
    }

    pub(super) fn of(side: Side, error: &RunError) -> Self {
        let which = side.ordinal();
        Self { reason: format!("the {which} shader cannot be run: {error}"), line: error.line.map(|line| (side, line)) }
    }
}
