//! A run in which two shaders differ, and doing it again on other versions of them.

use nir_eval::equiv::{self, Counterexample, Origin, Replay, Trace, Verdict, Write};
use nir_ir::{Shader, Source};

use super::scalar::Scalar;
use super::shaders;
use crate::{Error, Options};

pub(super) struct Witness {
    pub(super) example: Box<Counterexample>,
    pub(super) origin: Option<Origin>,
    replay: Replay,
    allows_shortcuts: bool,
}

impl Witness {
    /// The search of a log lets Mesa's own shortcuts pass, so one of those is the reason only if there is no other.
    pub(super) fn find(sources: &[Source; 2], options: Options<'_>) -> Result<Self, Error> {
        match Self::find_allowing(true, shaders(sources), options) {
            Err(Error::NoDifference) => Self::find_allowing(false, shaders(sources), options),
            found => found,
        }
    }

    fn find_allowing(allows_shortcuts: bool, pair: [&Shader; 2], options: Options<'_>) -> Result<Self, Error> {
        let mut comparing = comparing(allows_shortcuts, options);
        comparing.finds_origin = true;
        let report = equiv::examine(pair[0], pair[1], comparing);
        let example = match report.verdict {
            Verdict::Different(example) => example,
            Verdict::Undecided(doubt) => return Err(Error::Undecided(doubt.reason)),
            Verdict::NoDifference { .. } => return Err(Error::NoDifference),
        };
        // A misplaced descriptor differs on any inputs.
        let replay = report.replay.unwrap_or(Replay::of_run(1));
        Ok(Self { example, origin: report.origin, replay, allows_shortcuts })
    }

    pub(super) fn writes(&self, pair: [&Shader; 2], options: Options<'_>) -> Option<Vec<Write>> {
        equiv::writes(pair, &self.replay, comparing(self.allows_shortcuts, options)).ok()
    }

    /// What the example's lines leave unlike in its thread. `pair` is the one that it was found in.
    pub(super) fn wrong_writes(&self, pair: [&Shader; 2], options: Options<'_>) -> Vec<Write> {
        let written_by = (self.example.thread, self.example.observations.each_ref().map(|it| it.line));
        let writes = self.writes(pair, options).into_iter().flatten();
        writes.filter(|write| (write.thread, write.lines) == written_by && !Scalar::are_alike(write)).collect()
    }

    pub(super) fn traces(&self, pair: [&Shader; 2], thread: u64, options: Options<'_>) -> Option<[Trace; 2]> {
        equiv::trace_both(pair, &self.replay, thread, comparing(self.allows_shortcuts, options)).ok()
    }

    /// The verdict of this run alone.
    pub(super) fn retry(&self, [first, second]: [&Shader; 2], options: Options<'_>) -> Verdict {
        let mut comparing = comparing(self.allows_shortcuts, options);
        comparing.replay = Some(&self.replay);
        equiv::examine(first, second, comparing).verdict
    }

    /// Whether `equiv` finds a difference without being told where to look.
    pub(super) fn is_found_anew(&self, [first, second]: [&Shader; 2], options: Options<'_>) -> bool {
        let report = equiv::examine(first, second, comparing(self.allows_shortcuts, options));
        matches!(report.verdict, Verdict::Different(_))
    }
}

fn comparing(allows_shortcuts: bool, options: Options<'_>) -> equiv::Options<'_> {
    let mut comparing = equiv::Options::default();
    (comparing.allows_shortcuts, comparing.is_cancelled) = (allows_shortcuts, options.is_cancelled);
    comparing
}
