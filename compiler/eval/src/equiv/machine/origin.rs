//! The first machine instruction whose value is wrong.

use crate::equiv::comparison::Comparison;

/// The first machine instruction whose value is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Culprit {
    pub offset: u32,
    /// Of the NIR instruction whose value it should have.
    pub line: Option<u32>,
    /// What that and the machine instruction give in the counterexample's thread.
    pub values: Option<[String; 2]>,
}

pub(super) fn find(_: &Comparison<'_>, _: &crate::equiv::Report) -> Option<Culprit> {
    None
}
