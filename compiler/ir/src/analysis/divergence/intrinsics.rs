//! When intrinsics and kinds of memory are uniform: as the table says, unless that depends on an index or the stage.

use crate::attribute::{Access, Mode, ReductionOp};
use crate::ops::{Intrinsic, Uniformity};
use crate::{Indices, Modes, Stage};

impl Uniformity {
    /// Whether the result is divergent if the source at this position is.
    pub(super) fn follows(self, source: usize) -> bool {
        self == Self::WithSources || self == Self::WithFirstSource && source == 0
    }

    fn with_sources_if(condition: bool) -> Self {
        if condition { Self::WithSources } else { Self::Never }
    }
}

pub(super) fn uniformity(intrinsic: Intrinsic, indices: &Indices, stage: Option<Stage>) -> Uniformity {
    use Intrinsic::*;
    match intrinsic {
        reduce if indices.cluster_size().or_if_absent(0) == Ok(0) => Uniformity::Always,
        reduce | inclusive_scan => {
            Uniformity::with_sources_if(indices.reduction_op().known().is_some_and(ReductionOp::is_idempotent))
        }
        load_output | load_per_vertex_output | load_per_primitive_output => {
            Uniformity::with_sources_if(shares_outputs(stage))
        }
        load_patch_vertices_in => Uniformity::with_sources_if(stage == Some(Stage::TessControl)),
        // A swizzled buffer adds the thread's number to the address.
        load_buffer_amd | load_typed_buffer_amd => {
            let may_swizzle = Access::IS_SWIZZLED_AMD | Access::UNPRINTED;
            let is_linear = indices.access().or_if_absent(Access::empty()).is_ok_and(|it| !it.intersects(may_swizzle));
            Uniformity::with_sources_if(is_linear && indices.is_swizzled().or_if_absent(false) == Ok(false))
        }
        _ => intrinsic.uniformity(),
    }
}

/// A pointer counts as divergent if it leads each thread to memory of its own.
pub(super) fn uniformity_of_memory(modes: &Modes, stage: Option<Stage>) -> Uniformity {
    let buffers = Mode::UBO | Mode::SSBO | Mode::GLOBAL | Mode::CONSTANT | Mode::PUSH_CONST | Mode::IMAGE;
    let mut common = buffers | Mode::UNIFORM | Mode::SHARED | Mode::TASK_PAYLOAD;
    common.set(Mode::SHADER_OUT, shares_outputs(stage));
    Uniformity::with_sources_if(modes.is(common))
}

fn shares_outputs(stage: Option<Stage>) -> bool {
    matches!(stage, Some(Stage::Task | Stage::Mesh))
}
