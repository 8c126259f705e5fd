//! Checks machine code against the NIR that it was made of.
//!
//! The code is the second subject of an ordinary comparison. Its emulator implements [`Code`], and reaches all that is
//! outside the shader through [`World`], behind which are the very inputs and effects of the NIR's runs. So the search,
//! the freedoms, the coverage and the steering are those of [`equiv`](super).
//!
//! The NIR is launched as the hardware would launch it (`hardware`), and its stand-ins in a `trial` make the same calls of the world
//! as the emulator does.

mod links;
mod origin;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::comparison::Comparison;
use super::coverage::Coverage;
pub use super::hardware::{
    Argument, Attribute, Call, Code, Fault, Key, Launch, Lookup, LookupKind, Part, RESIDENCY, Texel, World,
};
use super::hardware::{Hardware, prepare};
use super::interface::Interface;
use super::options::Options;
use super::search;
use super::verdict::{Doubt, Side, Verdict};
pub use crate::interpreter::{Address, Memory};
pub use origin::Culprit;

/// Code for a size that the dispatch chooses must work with any.
const OPEN_WORKGROUP_THREADS: u32 = 64;

/// A verdict, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The NIR is its [first](Side::First) side. The "lines" of the second are offsets in the code.
    pub verdict: Verdict,
    /// Of a difference, if it can be told.
    pub culprit: Option<Culprit>,
    /// Each completes "assuming that …".
    pub assumptions: Vec<String>,
    /// Of the NIR.
    pub coverage: Coverage,
}

/// Looks for inputs on which `code` does something that its NIR may not do. The `parts` are one valid shader, or two
/// merged stages in the order in which they run. `is_cancelled` is asked before each run.
pub fn verify(parts: &[Part<'_>], code: &dyn Code, is_cancelled: &dyn Fn() -> bool) -> Report {
    let outcome = with_comparison(parts, code, is_cancelled, |comparison| {
        let report = search::search(comparison);
        let culprit = origin::find(comparison, &report);
        let [coverage, _] = report.coverage;
        (report.verdict, culprit, coverage)
    });
    let (mut verdict, culprit, coverage) =
        outcome.unwrap_or_else(|doubt| (Verdict::Undecided(doubt), None, Coverage::default()));
    if let Verdict::Undecided(Doubt { reason, .. }) = &mut verdict {
        for (side, name) in Side::BOTH.into_iter().zip(["the NIR", "the code"]) {
            *reason = reason.replace(&format!("the {} shader", side.ordinal()), name);
        }
    }
    let mut assumptions = code.assumptions();
    if parts.iter().any(|part| crate::interpreter::Launch::has_open_size(part.shader)) {
        assumptions
            .push(format!("a workgroup has {OPEN_WORKGROUP_THREADS} threads in a row, as the header fixes no size"));
    }
    Report { verdict, culprit, assumptions, coverage }
}

/// For the offsets of `code` whose instructions can be told to stand for one line of the NIR, that line.
pub fn link(parts: &[Part<'_>], code: &dyn Code, is_cancelled: &dyn Fn() -> bool) -> Result<BTreeMap<u32, u32>, Doubt> {
    with_comparison(parts, code, is_cancelled, links::find)?
}

fn with_comparison<T>(
    parts: &[Part<'_>],
    code: &dyn Code,
    is_cancelled: &dyn Fn() -> bool,
    job: impl FnOnce(&Comparison<'_>) -> T,
) -> Result<T, Doubt> {
    let shader = prepare(parts, code)?;
    let hardware = Hardware::new(&shader, code, parts.len() > 1);
    let interface = Interface::unchanged(&shader);
    let mut comparison = Comparison::new(
        &interface,
        None,
        Options { is_cancelled, ..Options::default() },
        Some([OPEN_WORKGROUP_THREADS, 1, 1]),
    )?;
    for (side, subject) in Side::BOTH.into_iter().zip(&mut comparison.subjects) {
        subject.launch_on(&hardware, side == Side::Second);
    }
    Ok(job(&comparison))
}
