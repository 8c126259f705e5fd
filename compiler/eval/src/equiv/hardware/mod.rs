//! What an emulator and a verification offer each other, and how the NIR is launched as the hardware launches its code:
//! in whole waves, with helpers, and merged stages as one program.

mod arguments;
mod code;
mod fault;
mod pointers;
mod prepare;
mod uniformity;
mod world;

use nir_ir::analysis::Divergence;
use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::{AluOp, HeaderKey, Lanes};
use nir_ir::{Body, Jump, Op, Shader, Stage};
use rustc_hash::FxHashSet;

use super::computation::packs_halves;
use super::inputs::Inputs;
use crate::{fingerprint, interpreter};
use arguments::Arguments;
pub(super) use arguments::{INVOCATION_SHIFT, Meaning, PACKED_ID_BITS, Promise, SECOND_STAGE_SHIFT, read_by};
pub use code::{Call, Code};
pub use fault::Fault;
pub(super) use fault::FaultKind;
use pointers::Pointers;
pub use prepare::Part;
pub(super) use prepare::prepare;
use uniformity::Uniformity;
pub use world::{Argument, Attribute, Key, Launch, Lookup, LookupKind, RESIDENCY, Texel, World};

pub(super) const QUAD: u64 = 4;
/// More than that go out in rows, from the same threads.
const MAX_MESH_OUTPUTS: u32 = 256;

/// What is worked out once for a verification.
pub(super) struct Hardware<'a> {
    pub code: &'a dyn Code,
    pub arguments: Arguments,
    pub pointers: Pointers,
    pub uniformity: Uniformity,
    /// The targets and channels that hold two halves. As one float, the rounding of the high half would hide the low one.
    pub packed_exports: FxHashSet<(u32, u8)>,
    pub is_merged: bool,
    /// Whether each implicit level is taken while whole quads run, so that the result can depend on the neighbours.
    pub has_whole_quads: bool,
    /// Whether it drops primitives and moves the vertices that are left to other threads, as NGG's culling does.
    pub culls: bool,
    /// It is open whether helpers take part in subgroup operations, so a shader with those gets none.
    has_helpers: bool,
    /// AMD runs a mesh shader in whole waves, with a thread for each of so many vertices or primitives.
    mesh_outputs: Option<u32>,
}

impl<'a> Hardware<'a> {
    pub(super) fn new(shader: &Shader, code: &'a dyn Code, is_merged: bool) -> Self {
        let is_fragment = shader.header.stage() == Some(Stage::Fragment);
        let counts_lanes = |op: &Op| interpreter::crosses_lanes(op) && op.lanes() == Lanes::Active;
        let arguments = Arguments::of(shader, is_merged);
        let is_lowered_mesh = shader.header.stage() == Some(Stage::Mesh) && !arguments.is_empty();
        let [vertices, primitives] = [HeaderKey::max_vertices_out, HeaderKey::max_primitives_out]
            .map(|key| shader.header.count(key).known().unwrap_or(0));
        Self {
            code,
            arguments,
            mesh_outputs: is_lowered_mesh.then(|| vertices.max(primitives).min(MAX_MESH_OUTPUTS)),
            pointers: Pointers::of(shader),
            uniformity: Uniformity::of(shader),
            packed_exports: packed_exports(shader),
            is_merged,
            has_whole_quads: is_fragment && has_whole_quads(shader),
            culls: matches!(shader.header.stage(), Some(Stage::Vertex | Stage::TessEvaluation))
                && [ballot, load_shared].into_iter().all(|it| shader.ops().any(|op| op.intrinsic() == Some(it))),
            has_helpers: is_fragment && !shader.ops().any(counts_lanes),
        }
    }

    pub(super) fn adjust(&self, launch: &mut interpreter::Launch, inputs: &Inputs<'_>) {
        // The id of a workgroup is then one argument among others, and nothing says which.
        if !self.arguments.is_empty() {
            launch.groups = [1; 3];
        }
        if let Some(outputs) = self.mesh_outputs {
            launch.workgroup_size = [launch.threads().max(outputs).next_multiple_of(launch.lanes), 1, 1];
        }
        launch.reverses_lanes = launch.is_reversed;
        if self.has_helpers {
            let quads = 0..u64::from(launch.lanes) / QUAD;
            launch.helpers = quads.fold(0, |mask, quad| mask | helpers_of_quad(inputs.seed, quad) << (QUAD * quad));
        }
    }
}

fn packed_exports(shader: &Shader) -> FxHashSet<(u32, u8)> {
    let mut packed = FxHashSet::default();
    for (_, body) in shader.bodies() {
        for instr in body.instrs() {
            let first_target = match body.op(instr) {
                Op::Intrinsic(export_amd, indices) => indices.target().known(),
                Op::Intrinsic(export_dual_src_blend_amd, _) => Some(0),
                _ => None,
            };
            let Some(first_target) = first_target else { continue };
            let packs =
                |value| body.op(value).alu().is_some_and(|op| packs_halves(op) || op == AluOp::pack_32_2x16_split);
            for (target, data) in (first_target..=u32::MAX).zip(body.sources(instr)) {
                if body.op(data).alu().is_some_and(AluOp::is_vec) {
                    let channels = (0..).zip(body.sources(data)).filter(|&(_, value)| packs(value));
                    packed.extend(channels.map(|(channel, _)| (target, channel)));
                }
            }
        }
    }
    packed
}

/// Half of the quads are whole, and none has only helpers.
fn helpers_of_quad(seed: u32, quad: u64) -> u64 {
    let random = fingerprint::of((seed, quad));
    if random & 1 == 0 { 0 } else { (random >> 1) % ((1 << QUAD) - 1) }
}

fn has_whole_quads(shader: &Shader) -> bool {
    let ends_threads = |op: &Op| {
        matches!(op, Op::Jump(Jump::Halt | Jump::Return) | Op::Call { .. })
            || matches!(op.intrinsic(), Some(discard | discard_if | terminate | terminate_if))
    };
    let samples_together = |(_, body): (_, &Body)| {
        let divergence = std::cell::LazyCell::new(|| Divergence::new(shader, body));
        let mut lookups = body.instrs().filter(|&instr| interpreter::takes_derivatives(body.op(instr)));
        lookups.all(|instr| body.block_of(instr).is_some_and(|block| !divergence.is_divergent_block(block)))
    };
    !shader.ops().any(ends_threads) && shader.bodies().all(samples_together)
}
