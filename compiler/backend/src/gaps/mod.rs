//! Compiling around the instructions that have no code.
//!
//! ```text
//! 32 %1 = @ipa_nv (%0)        .gap `ipa_nv` is not supported on this target (reads v0, writes v1)
//! 32 %2 = frcp %1         =>      v_rcp_f32 v1, v1
//! ```
//!
//! The shader is compiled in rounds. Selection notes all that it refuses and fails at its end, so that the next round
//! has none of the code that a refused instruction had begun. What is refused before selection is made opaque in the
//! shader, and selection then refuses that. No round's bytes leave this module unless there was no gap.

mod opaque;
mod record;
mod stand_in;

use std::fmt::Display;

use nir_ir::{Shader, count};

use crate::{Compilation, Error, Listing, ListingLine, Stages, Target};
pub(crate) use record::Record;

/// No assembler knows it, so a listing with a gap cannot become bytes.
const DIRECTIVE: &str = ".gap";
/// Each refusal before selection costs a round. There may be this many, or as many as read this many instructions.
const FEWEST_ROUNDS: usize = 12;
const MOST_INSTRUCTIONS_READ: usize = 400_000;

/// What [`compile_partially`] gives.
#[derive(Clone, Debug)]
pub enum Partial {
    Complete(Compilation),
    Incomplete(Incomplete),
}

/// The code of a shader, less that of its gaps. It is only for reading, and so has no bytes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Incomplete {
    pub listing: Listing,
    /// They start with `gaps`, and count nothing for those.
    pub statistics: Vec<(&'static str, u32)>,
    /// The reason for each gap, in the order of the listing. There is at least one.
    pub gaps: Vec<Error>,
}

impl Partial {
    pub fn listing(&self) -> &Listing {
        match self {
            Self::Complete(code) => &code.listing,
            Self::Incomplete(code) => &code.listing,
        }
    }

    pub fn statistics(&self) -> &[(&'static str, u32)] {
        match self {
            Self::Complete(code) => &code.statistics,
            Self::Incomplete(code) => &code.statistics,
        }
    }

    pub fn gaps(&self) -> &[Error] {
        if let Self::Incomplete(code) = self { &code.gaps } else { &[] }
    }
}

/// Like [`Target::compile`], but leaves a gap for each instruction that has no code.
pub fn compile_partially(target: &dyn Target, shader: &Shader, stages: &mut Stages) -> Result<Partial, Error> {
    let (record, earlier_stages) = (Record::default(), stages.clone());
    let mut shader = std::borrow::Cow::Borrowed(shader);
    let mut rounds_left = FEWEST_ROUNDS.max(MOST_INSTRUCTIONS_READ / shader.instruction_count().max(1));
    let mut launch_gap = None;
    loop {
        record.start_round();
        *stages = earlier_stages.clone();
        stages.gaps = Some(record.clone());
        let outcome = target.compile(&shader, stages);
        stages.gaps = None;
        let error = match outcome {
            Ok(compilation) => return Ok(label(compilation, &record, launch_gap)),
            Err(error) => error,
        };
        rounds_left -= 1;
        if rounds_left == 0 {
            return Err(Error::new(error.line, format!("{error}, and too many others like it to leave gaps for")));
        }
        if record.has_new_gaps() {
            continue;
        }
        // What fails after selection, such as allocation, is not for want of an instruction's code.
        if record.has_selected() {
            return Err(error);
        }
        match error.line {
            Some(_) => opaque::hide(shader.to_mut(), error, &record)?,
            None => launch_gap = Some(stand_in::launch_as_compute(shader.to_mut(), error)?),
        }
        record.forget_selection();
    }
}

/// What a target lists for a gap, with its NIR line. The reason is added later.
pub fn gap_text<R: Display>(reads: impl IntoIterator<Item = R>, writes: Option<R>) -> String {
    let reads: Vec<_> = reads.into_iter().map(|register| register.to_string()).collect();
    let reads = (!reads.is_empty()).then(|| format!("reads {}", reads.join(", ")));
    let accesses: Vec<_> = reads.into_iter().chain(writes.map(|register| format!("writes {register}"))).collect();
    if accesses.is_empty() { DIRECTIVE.into() } else { format!("{DIRECTIVE} ({})", accesses.join(", ")) }
}

impl ListingLine {
    /// Whether it stands where code is missing.
    pub fn is_gap(&self) -> bool {
        self.text.starts_with(DIRECTIVE)
    }
}

/// Gives each gap its reason, and says at the top that there are gaps.
fn label(mut compilation: Compilation, record: &Record, launch_gap: Option<Error>) -> Partial {
    let mut reasons = record.reasons_by_line();
    if reasons.is_empty() && launch_gap.is_none() {
        return Partial::Complete(compilation);
    }
    let mut gaps = Vec::new();
    for entry in compilation.listing.lines.iter_mut().filter(|entry| entry.is_gap()) {
        let reason = reasons.get(&entry.line).map_or("there is no code for this", String::as_str);
        entry.text.insert_str(DIRECTIVE.len(), &format!(" {reason}"));
        gaps.push(Error::new(entry.line, reason));
    }
    // Those that have no place in the code, such as in a branch that is never taken, come first.
    gaps.iter().for_each(|gap| _ = reasons.remove(&gap.line));
    let unplaced = launch_gap.into_iter().chain(reasons.into_iter().map(|(line, reason)| Error::new(line, reason)));
    let unplaced: Vec<_> = unplaced.collect();
    let total = unplaced.len() + gaps.len();

    let Compilation { mut listing, mut statistics, .. } = compilation;
    let heading = format!("; INCOMPLETE: {}. This listing has no bytes, and cannot run.", count(total, "gap"));
    let unplaced_lines = unplaced.iter().map(|gap| (format!("{DIRECTIVE} {gap}"), gap.line));
    let opening = [(heading, None)].into_iter().chain(unplaced_lines);
    listing.lines.splice(..0, opening.map(|(text, line)| ListingLine { text, line, ..Default::default() }));
    statistics.retain(|&(name, _)| name != "code bytes");
    statistics.insert(0, ("gaps", total as u32));
    Partial::Incomplete(Incomplete { listing, statistics, gaps: [unplaced, gaps].concat() })
}
