//! Shrinks two shaders that differ to two small ones that differ for the same reason.
//!
//! Any edit of one shader alone makes the two differ, so "they still differ" proves nothing. There are two ways that
//! invent no difference, and both rest on one run that shows the fault:
//! - `extract` leaves just the first wrong value and its counterpart, if there is `evidence` that they are the reason
//! - otherwise `alike` searches among edits that do the same to both
//!
//! `agreement` tells both which values the shaders have in common, from the `history` of one thread in each.

mod agreement;
mod alike;
mod constants;
mod emit;
mod evidence;
mod expression;
mod extract;
mod history;
mod scalar;
mod stores;

use nir_eval::equiv::{self, Counterexample, Origin, Replay, Verdict, Write};
use nir_ir::{Shader, Source};

use self::scalar::Scalar;
use crate::{Error, Options, Progress, text};

#[derive(Debug)]
#[non_exhaustive]
pub struct Pair {
    pub texts: [String; 2],
    /// Its instructions are those of both shaders.
    pub progress: Progress,
}

impl Pair {
    /// A log of the two shaders, each below its title.
    pub fn log(&self, titles: [&str; 2]) -> String {
        let copy = |side: usize| format!("{}\n{}\n", titles[side], self.texts[side].trim_end());
        format!("{}\n{}", copy(0), copy(1))
    }
}

/// A run in which two shaders differ.
struct Witness {
    example: Box<Counterexample>,
    replay: Replay,
    origin: Option<Origin>,
    /// What the example's lines leave unlike in its thread.
    wrong_writes: Vec<Write>,
}

impl Witness {
    fn find(sources: &[Source; 2], options: Options<'_>) -> Result<Self, Error> {
        let ([first, second], mut comparing) = (shaders(sources), comparing(options));
        comparing.finds_origin = true;
        let report = equiv::examine(first, second, comparing);
        let example = match report.verdict {
            Verdict::Different(example) => example,
            Verdict::Undecided(doubt) => return Err(Error::Undecided(doubt.reason)),
            Verdict::NoDifference { .. } => return Err(Error::NoDifference),
        };
        // A misplaced descriptor differs on any inputs.
        let replay = report.replay.unwrap_or(Replay::of_run(1));
        let (thread, lines) = (example.thread, example.observations.each_ref().map(|it| it.line));
        let mut witness = Self { example, replay, origin: report.origin, wrong_writes: Vec::new() };
        witness.wrong_writes = witness.writes([first, second], options).unwrap_or_default();
        witness
            .wrong_writes
            .retain(|write| (write.thread, write.lines) == (thread, lines) && !Scalar::are_alike(write));
        witness.wrong_writes.sort_by_key(|write| write.place);
        Ok(witness)
    }

    fn writes(&self, shaders: [&Shader; 2], options: Options<'_>) -> Option<Vec<Write>> {
        equiv::writes(shaders, &self.replay, comparing(options)).ok()
    }

    /// The verdict of this run alone.
    fn retry(&self, [first, second]: [&Shader; 2], options: Options<'_>) -> Verdict {
        let mut comparing = comparing(options);
        comparing.replay = Some(&self.replay);
        equiv::examine(first, second, comparing).verdict
    }
}

fn comparing(options: Options<'_>) -> equiv::Options<'_> {
    let mut comparing = equiv::Options::default();
    comparing.is_cancelled = options.is_cancelled;
    comparing
}

/// Whether `equiv` finds a difference without being told where to look.
fn differ([first, second]: [&Shader; 2], options: Options<'_>) -> bool {
    matches!(equiv::examine(first, second, comparing(options)).verdict, Verdict::Different(_))
}

fn shaders(sources: &[Source; 2]) -> [&Shader; 2] {
    sources.each_ref().map(Source::shader)
}

fn instruction_count(sources: &[Source; 2]) -> usize {
    shaders(sources).into_iter().map(Shader::instruction_count).sum()
}

/// Two shaders that [`equiv::examine`] still tells apart, and for the reason that it tells these apart.
pub fn reduce_pair([first, second]: [&Source; 2], options: Options<'_>) -> Result<Pair, Error> {
    let mut sources = [text::start_from(first)?, text::start_from(second)?];
    let original = instruction_count(&sources);
    let mut progress = Progress { tests: 1, instructions: original, original };
    (options.on_progress)(progress);
    let witness = Witness::find(&sources, options)?;
    let mut extracted = extract::first_wrong_value(&sources, &witness, options);
    if extracted.is_none() {
        (sources, progress) = alike::shrink(sources, &witness, progress, options);
        // With less around it, the first wrong value may be plain.
        extracted = Witness::find(&sources, options).ok().and_then(|witness| {
            extract::first_wrong_value(&sources, &witness, options)
                .or_else(|| extract::stored_value(&sources, &witness, options))
        });
    }
    progress.tests += usize::from(extracted.is_some());
    let smallest = extracted.unwrap_or(sources);
    progress.instructions = instruction_count(&smallest);
    Ok(Pair { texts: smallest.map(|source| source.text().into()), progress })
}
