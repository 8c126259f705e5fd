//! The kinds of memory.

use std::fmt;

use smol_str::SmolStr;

/// Where a variable lives, or where a deref may point: `ssbo`, `shared|global`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modes(SmolStr);

impl Modes {
    pub const FUNCTION_TEMP: Self = Self(SmolStr::new_static("function_temp"));
    pub const SHADER_TEMP: Self = Self(SmolStr::new_static("shader_temp"));

    pub(crate) fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split('|')
    }

    pub(crate) fn is_temporary(&self) -> bool {
        [Self::FUNCTION_TEMP, Self::SHADER_TEMP].contains(self)
    }

    /// Whether nothing can write this memory while the shader runs.
    pub fn is_read_only(&self) -> bool {
        self.iter().all(|mode| matches!(mode, "shader_in" | "uniform" | "system" | "constant" | "ubo" | "push_const"))
    }
}

impl fmt::Display for Modes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
