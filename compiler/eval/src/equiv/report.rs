//! A verdict, with all that the comparison found on the way to it.

use nir_ir::{Func, Instr};

use super::coverage::Coverage;
use super::given::Asked;
use super::replay::Replay;
use super::verdict::Verdict;

/// A verdict, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// Of a difference, if it was [asked for](super::Options::finds_origin) and can be told.
    pub origin: Option<Origin>,
    /// What the text doesn't say and was taken as true. Each completes "assuming that …".
    pub assumptions: Vec<String>,
    /// Whether the two use other varyings. After linking that is no fault, and only the whole pipeline can tell.
    pub changes_varyings: bool,
    /// Of the first and the second shader, in the runs in which they agreed.
    pub coverage: [Coverage; 2],
    /// The inputs of the counterexample, if there is one.
    pub replay: Option<Replay>,
    /// `None` if the shaders could not be run.
    pub asked: Option<Asked>,
}

impl Report {
    pub(super) fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            origin: None,
            assumptions: Vec::new(),
            coverage: Default::default(),
            changes_varyings: false,
            replay: None,
            asked: None,
        }
    }
}

/// Where the second shader first goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// It may have passed the value to the thread in which the difference shows.
    pub thread: u64,
    /// In the second shader: a def, or a branch that goes the other way.
    pub wrong: Sighting,
    /// In the first. If the wrong value is a step within something that it computes in one go, it is that.
    /// `None` if no instruction there stands for it.
    pub counterpart: Option<Sighting>,
    /// In the second: what should equal the counterpart. It is the wrong value itself, unless that is such a step.
    pub compared: Option<Sighting>,
    /// What to say after the wrong instruction, as in "gives 0.82, where `fsat` gave 0.0".
    pub description: String,
}

/// One component of one execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    pub func: Func,
    pub instr: Instr,
    pub line: Option<u32>,
    pub component: u8,
    /// How often the thread had run the instruction before.
    pub occurrence: u32,
}
