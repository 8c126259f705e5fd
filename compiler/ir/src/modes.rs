//! Where a variable lives, or where a deref may point: `ssbo`, `shared|global`.

use std::fmt;

use smol_str::SmolStr;

use crate::attribute::{Attribute, Mode};

/// The kinds of memory, with their spelling, so that a mode of a newer Mesa survives every pass.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modes {
    spelling: SmolStr,
    known: Option<Mode>,
}

impl Modes {
    pub const FUNCTION_TEMP: Self = Self::spelled("function_temp", Mode::FUNCTION_TEMP);
    pub const SHADER_TEMP: Self = Self::spelled("shader_temp", Mode::SHADER_TEMP);

    const fn spelled(spelling: &'static str, mode: Mode) -> Self {
        Self { spelling: SmolStr::new_static(spelling), known: Some(mode) }
    }

    pub(crate) fn new(text: &str) -> Self {
        let known = if text == "generic" { Some(Mode::GENERIC) } else { Mode::decode(text) };
        Self { spelling: text.into(), known: known.filter(|modes| !modes.is_empty()) }
    }

    /// `None` if the text has a mode that is not understood, or has none.
    pub fn known(&self) -> Option<Mode> {
        self.known
    }

    /// Whether it is certain to be one of `modes`.
    pub fn is(&self, modes: Mode) -> bool {
        self.known.is_some_and(|own| modes.contains(own))
    }

    /// The text, for outside callers. `clippy.toml` keeps this out of our own code.
    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    pub(crate) fn is_temporary(&self) -> bool {
        self.is(Mode::FUNCTION_TEMP) || self.is(Mode::SHADER_TEMP)
    }

    /// Whether nothing can write this memory while the shader runs.
    pub fn is_read_only(&self) -> bool {
        self.is(Mode::READ_ONLY)
    }
}

impl From<Mode> for Modes {
    fn from(modes: Mode) -> Self {
        Self::new(&modes.spell())
    }
}

impl fmt::Display for Modes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}
