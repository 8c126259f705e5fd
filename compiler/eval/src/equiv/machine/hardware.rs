//! Launches the NIR as the hardware launches its code: in whole waves, with helpers, and merged stages as one program.

use nir_ir::analysis::Divergence;
use nir_ir::attribute::Access;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, HeaderKey, IntrinsicIndex, Lanes};
use nir_ir::{Body, Builder, Cursor, Index, Indices, Instr, Jump, Op, Shader, Shape, Stage, Value};
use rustc_hash::FxHashSet;

use super::arguments::{Arguments, MERGED_WAVE_INFO, SECOND_STAGE_SHIFT};
use super::pointers::Pointers;
use super::uniformity::Uniformity;
use super::{Code, Part};
use crate::alu::FloatControls;
use crate::equiv::Doubt;
use crate::equiv::computation::packs_halves;
use crate::equiv::inputs::Inputs;
use crate::fingerprint;
use crate::interpreter::{self, Launch};

pub(super) const QUAD: u64 = 4;
/// More than that go out in rows, from the same threads.
const MAX_MESH_OUTPUTS: u32 = 256;

/// What is worked out once for a verification.
pub(in crate::equiv) struct Hardware<'a> {
    pub code: &'a dyn Code,
    pub(super) arguments: Arguments,
    pub(super) pointers: Pointers,
    pub(super) uniformity: Uniformity,
    /// The targets and channels that hold two halves. As one float, the rounding of the high half would hide the low one.
    pub(super) packed_exports: FxHashSet<(u32, u8)>,
    pub(super) is_merged: bool,
    /// Whether each implicit level is taken while whole quads run, so that the result can depend on the neighbours.
    pub has_whole_quads: bool,
    /// Whether it drops primitives and moves the vertices that are left to other threads, as NGG's culling does.
    pub(super) culls: bool,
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
                && [ballot, load_shared].into_iter().all(|it| any_op(shader, |op| op.intrinsic() == Some(it))),
            has_helpers: is_fragment && !any_op(shader, counts_lanes),
        }
    }

    pub(in crate::equiv) fn adjust(&self, launch: &mut Launch, inputs: &Inputs<'_>) {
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

pub(super) fn any_op(shader: &Shader, test: impl Fn(&Op) -> bool) -> bool {
    shader.bodies().any(|(_, body)| body.instrs().any(|instr| test(body.op(instr))))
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
    !any_op(shader, ends_threads) && shader.bodies().all(samples_together)
}

/// The one shader that stands for `parts`.
pub(super) fn prepare(parts: &[Part<'_>], code: &dyn Code) -> Result<Shader, Doubt> {
    if parts.iter().any(|part| part.shader.is_fragment()) {
        return Err(Doubt::new("the NIR is not a complete shader"));
    }
    let mut shader = match parts {
        [only] => settle(only, code),
        [first, second] => merge(&settle(first, code), settle(second, code))?,
        _ => return Err(Doubt::new("code is made of one shader, or of two merged stages")),
    };
    // The code acts in the place of this instruction.
    entry_builder(&mut shader)?.int(32, 0);
    Ok(shader)
}

/// A copy with the lines of the report, in which what NIR leaves to the hardware is settled.
fn settle(part: &Part<'_>, code: &dyn Code) -> Shader {
    let mut shader = part.shader.clone();
    for body in shader.bodies_mut() {
        for instr in body.instrs().collect::<Vec<_>>() {
            let data = &mut body[instr];
            data.line = data.line.map(|line| line.saturating_add(part.first_line));
            match &mut data.op {
                Op::Intrinsic(intrinsic, indices) => {
                    *intrinsic = with_grain(*intrinsic, code.has_only_fine_derivatives());
                    forget_swizzle(indices);
                }
                Op::Alu(op, _) => *op = alu_with_grain(*op, code.has_only_fine_derivatives()),
                _ => {}
            }
        }
    }
    shader
}

fn with_grain(intrinsic: Intrinsic, is_fine: bool) -> Intrinsic {
    match (intrinsic, is_fine) {
        (ddx, false) => ddx_coarse,
        (ddy, false) => ddy_coarse,
        (ddx_coarse, true) => ddx_fine,
        (ddy_coarse, true) => ddy_fine,
        _ => intrinsic,
    }
}

fn alu_with_grain(op: AluOp, is_fine: bool) -> AluOp {
    match (op, is_fine) {
        (AluOp::fddx, false) => AluOp::fddx_coarse,
        (AluOp::fddy, false) => AluOp::fddy_coarse,
        (AluOp::fddx_coarse, true) => AluOp::fddx_fine,
        (AluOp::fddy_coarse, true) => AluOp::fddy_fine,
        _ => op,
    }
}

/// In the code, only the descriptor says that a buffer is swizzled.
fn forget_swizzle(indices: &mut Indices) {
    let Some(access) = indices.access().known().filter(|it| it.contains(Access::IS_SWIZZLED_AMD)) else { return };
    if indices.check_understood().is_ok() {
        let others = indices.without(IntrinsicIndex::access);
        *indices =
            Indices::of(others.decoded().flatten().cloned().chain([Index::access(access - Access::IS_SWIZZLED_AMD)]));
    }
}

/// `second` starts with a call of `first`, by the threads that the wave has for that. There is one wave, so no barrier.
fn merge(first: &Shader, mut second: Shader) -> Result<Shader, Doubt> {
    let needs_its_shader = |op: &Op| matches!(op, Op::Deref(_) | Op::Call { .. });
    let entry = first.entry_point().filter(|_| !any_op(first, needs_its_shader));
    let entry = entry.ok_or_else(|| Doubt::new("the first of the merged stages still has variables or calls"))?;
    if FloatControls::decode(&first.header).ok() != FloatControls::decode(&second.header).ok() {
        return Err(Doubt::new("the merged stages have different float controls"));
    }
    // With NGG, a geometry shader picks its threads by itself.
    let is_legacy_geometry =
        second.header.stage() == Some(Stage::Geometry) && !any_op(&second, |op| op.intrinsic() == Some(export_amd));
    let callee = second.functions.push(first.functions[entry].clone());
    let mut builder = entry_builder(&mut second)?;
    let has_first = has_thread(&mut builder, 0);
    builder.if_else(has_first, |builder, is_taken| {
        is_taken.then(|| builder.push(Op::Call { callee, indirect: false }, None, []))
    });
    if is_legacy_geometry {
        let has_second = has_thread(&mut builder, SECOND_STAGE_SHIFT);
        builder.if_else(has_second, |builder, is_taken| (!is_taken).then(|| builder.jump(Jump::Return)));
    }
    Ok(second)
}

fn has_thread(builder: &mut Builder<'_>, shift: u32) -> Value {
    let base = |base: u32| [Index::base(base.cast_signed())];
    let info: Instr = builder.push_intrinsic(load_scalar_arg_amd, Some(Shape::scalar(32)), &[], base(MERGED_WAVE_INFO));
    builder.push_intrinsic(is_subgroup_invocation_lt_amd, Some(Shape::scalar(1)), &[info], base(shift))
}

fn entry_builder(shader: &mut Shader) -> Result<Builder<'_>, Doubt> {
    let body = shader.entry_point().and_then(|entry| shader.functions[entry].body.as_mut());
    let body = body.ok_or_else(|| Doubt::new("the NIR has no function to start in"))?;
    Ok(Builder::at(Cursor::Start(body.entry()), body))
}
