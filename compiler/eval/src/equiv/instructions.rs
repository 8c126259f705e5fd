//! What several parts of a comparison need to know of an instruction.

use nir_ir::attribute::Mode;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, Memory, TexOp, TexSource};
use nir_ir::{Body, Func, Instr, Jump, Op, Shader};

/// Whether source 0 decides what a thread runs next.
pub(super) fn is_decision(op: &Op) -> bool {
    matches!(op, Op::If | Op::Jump(Jump::GotoIf(..)) | Op::Intrinsic(discard_if | terminate_if | demote_if, _))
}

/// Whether other threads or the outside can see it.
pub(super) fn is_effect(body: &Body, instr: Instr) -> bool {
    let is_temporary = |source| body.op(source).deref().is_some_and(|deref| deref.modes.is(Mode::TEMPORARY));
    match body.op(instr) {
        Op::Intrinsic(nop | nop_amd | decl_reg | optimization_barrier_vgpr_amd | optimization_barrier_sgpr_amd, _) => {
            false
        }
        Op::Intrinsic(intrinsic, _) => match intrinsic.effect() {
            Effect::Store(memory) | Effect::Atomic(memory) | Effect::Copy(memory) => match memory {
                Memory::Register | Memory::Scratch | Memory::Preamble => false,
                Memory::Deref => !body.sources(instr).next().is_some_and(is_temporary),
                _ => true,
            },
            Effect::Other => !intrinsic.can_eliminate(),
            _ => false,
        },
        Op::Call { indirect, .. } => *indirect,
        op @ Op::Opaque(_) => !op.can_eliminate(),
        Op::Input => body[instr].def.is_none(),
        _ => false,
    }
}

/// Whether a trial computes this system value from others, or others from it.
pub(super) fn is_related(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, load_vertex_id | load_vertex_id_zero_base | load_first_vertex)
        || matches!(intrinsic, load_frag_coord | load_pixel_coord | load_frag_coord_z | load_frag_coord_w)
}

/// The role that a source has once its deref is lowered.
pub(super) fn as_handle(role: TexSource) -> TexSource {
    match role {
        TexSource::texture_deref => TexSource::texture_handle,
        TexSource::sampler_deref => TexSource::sampler_handle,
        _ => role,
    }
}

pub(super) fn is_float_source(op: TexOp, role: TexSource) -> bool {
    use TexSource::*;
    let samples =
        matches!(op, TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd | TexOp::tg4 | TexOp::lod | TexOp::tex_prefetch);
    samples && matches!(role, coord | projector | comparator | bias | lod | min_lod | ddx | ddy)
}

/// Whether `instr` is of the shader as it was given. The one that runs may have more, which stand for its interface.
pub(super) fn is_written(shader: &Shader, func: Func, instr: Instr) -> bool {
    let body = shader.functions.get(func).and_then(|function| function.body.as_ref());
    body.is_some_and(|body| (instr.as_u32() as usize) < body.instr_capacity())
}
