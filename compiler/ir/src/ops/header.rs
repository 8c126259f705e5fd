//! The keys of a shader's header.

use super::IndexValue;
use crate::Stage;
use crate::attribute::{Attribute, Primitive};

include!(concat!(env!("OUT_DIR"), "/header.rs"));

/// What kind of value a key has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderForm {
    Text,
    Flag,
    Count,
    /// A set of small numbers: `0x60`, `0x00000840'00000000` or `15-16,18`.
    Bits,
    Stage,
    Primitive,
    Interpolation,
    /// `64, 1, 1`, perhaps with `(variable)`.
    Size,
    /// `{4, 0, 0, 0}`
    List,
    /// `{0xfd6b4751, 0xd104bb0c}`
    Hash,
}

/// What the bits of a mask stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeaderBits {
    /// The slots of the stage's inputs.
    Inputs,
    Outputs,
    PatchSlots,
    /// The slots of 16-bit varyings.
    HalfSlots,
    SystemValues,
    FloatControls,
    /// Each is a bit size, by its value.
    Sizes,
}

struct HeaderFacts {
    form: HeaderForm,
    bits: Option<HeaderBits>,
}

impl HeaderKey {
    /// Some releases write `-` or a space where others write `_`.
    pub fn from_spelling(written: &str) -> Option<Self> {
        Self::from_name(&written.replace(['-', ' '], "_"))
    }

    pub(crate) fn form(self) -> HeaderForm {
        FACTS[self as usize].form
    }

    /// `None` if the value is no mask, or one of plain indices.
    pub fn bits(self) -> Option<HeaderBits> {
        FACTS[self as usize].bits
    }

    /// The words that the value may be, for completion.
    pub fn values(self) -> Vec<String> {
        let names = |words: &[IndexValue]| words.iter().map(|word| word.name.into()).collect();
        match self.form() {
            HeaderForm::Stage => Stage::all().map(|stage| stage.spell()).collect(),
            HeaderForm::Flag => names(bool::WORDS),
            HeaderForm::Primitive => names(Primitive::WORDS),
            _ => Vec::new(),
        }
    }
}
