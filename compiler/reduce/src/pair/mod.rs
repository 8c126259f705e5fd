//! Shrinks two shaders that differ to two small ones that differ for the same reason.
//!
//! Any edit of one shader alone makes the two differ, so "they still differ" proves nothing. There are two ways that
//! invent no difference, and both rest on one run that shows the fault, the `witness`:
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
mod witness;

use nir_ir::{Shader, Source};

use self::witness::Witness;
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

fn shaders(sources: &[Source; 2]) -> [&Shader; 2] {
    sources.each_ref().map(Source::shader)
}

fn instruction_count(sources: &[Source; 2]) -> usize {
    shaders(sources).into_iter().map(Shader::instruction_count).sum()
}

/// Two shaders that `equiv` still tells apart, and for the reason that it tells these apart.
pub fn reduce_pair([first, second]: [&Source; 2], options: Options<'_>) -> Result<Pair, Error> {
    let sources = [text::start_from(first)?, text::start_from(second)?];
    let original = instruction_count(&sources);
    let mut progress = Progress { tests: 1, instructions: original, original };
    (options.on_progress)(progress);
    let witness = Witness::find(&sources, options)?;
    let extracted = extract::first_wrong_value(&sources, &witness, options);
    let smallest = extracted.unwrap_or_else(|| alike::shrink(sources, &witness, &mut progress, options));
    progress.tests += 1;
    progress.instructions = instruction_count(&smallest);
    Ok(Pair { texts: smallest.map(|source| source.text().into()), progress })
}
