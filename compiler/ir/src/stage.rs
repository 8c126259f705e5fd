//! The stages of a pipeline.

use crate::attribute::Attribute;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    AnyHit,
    ClosestHit,
    Miss,
    Intersection,
    Callable,
    Kernel,
}

/// Each stage with its name in a header and in a sentence, in the order of this enum and of Mesa's.
const STAGES: [(Stage, &str, &str); 15] = [
    (Stage::Vertex, "VERTEX", "vertex"),
    (Stage::TessControl, "TESS_CTRL", "tessellation control"),
    (Stage::TessEvaluation, "TESS_EVAL", "tessellation evaluation"),
    (Stage::Geometry, "GEOMETRY", "geometry"),
    (Stage::Fragment, "FRAGMENT", "fragment"),
    (Stage::Compute, "COMPUTE", "compute"),
    (Stage::Task, "TASK", "task"),
    (Stage::Mesh, "MESH", "mesh"),
    (Stage::RayGeneration, "RAYGEN", "ray generation"),
    (Stage::AnyHit, "ANY_HIT", "any-hit"),
    (Stage::ClosestHit, "CLOSEST_HIT", "closest-hit"),
    (Stage::Miss, "MISS", "miss"),
    (Stage::Intersection, "INTERSECTION", "intersection"),
    (Stage::Callable, "CALLABLE", "callable"),
    (Stage::Kernel, "KERNEL", "kernel"),
];

impl Stage {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        STAGES.iter().map(|&(stage, ..)| stage)
    }

    /// As in "a tessellation control shader".
    pub fn name(self) -> &'static str {
        STAGES[self as usize].2
    }
}

const PREFIX: &str = "MESA_SHADER_";

impl Attribute for Stage {
    const NOUN: &'static str = "a stage such as `MESA_SHADER_COMPUTE`";

    fn decode(text: &str) -> Option<Self> {
        let name = text.strip_prefix(PREFIX)?;
        STAGES.iter().find(|(_, written, _)| *written == name).map(|&(stage, ..)| stage)
    }

    fn spell(&self) -> String {
        format!("{PREFIX}{}", STAGES[*self as usize].1)
    }
}
