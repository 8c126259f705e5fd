//! What a caller can ask of a comparison.

use nir_ir::Shader;

use super::given::Given;
use super::replay::Replay;

/// How to [`examine`] two shaders.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Is asked before each run.
    pub is_cancelled: &'a dyn Fn() -> bool,
    pub given: &'a Given,
    /// The only run to do. Then the verdict speaks of that run alone, whatever it reaches.
    pub replay: Option<&'a Replay>,
    /// The first and the second version of each other stage of a graphics pipeline. Then the pipelines are compared.
    pub linked: &'a [[&'a Shader; 2]],
    /// Whether to look for [`Report::origin`], which takes a few more runs.
    pub finds_origin: bool,
    /// Whether to allow what Mesa's own rules do although it changes the bits: an integer keeps its low bits on a round
    /// trip through a float, and exact arithmetic loses a NaN or the sign of a zero unless it says that it preserves them.
    pub allows_shortcuts: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            is_cancelled: &|| false,
            given: Given::NONE,
            replay: None,
            linked: &[],
            finds_origin: false,
            allows_shortcuts: false,
        }
    }
}
