//! Which instructions may move across control flow.
//!
//! Derivatives, textures, interpolation at an offset and subgroup operations never may: they depend on which
//! invocations are active.

use nir_ir::attribute::{Access, Mode};
use nir_ir::ops::{Effect, Intrinsic, Lanes};
use nir_ir::{Body, DerefKind, Instr, Op, Value};

/// Whether `instr` gives the same result wherever its sources are available.
pub(crate) fn can_move(body: &Body, instr: Instr) -> bool {
    match body.op(instr) {
        Op::Alu(op, _) => !op.is_derivative(),
        Op::Const(_) | Op::Undef | Op::Deref(_) => true,
        Op::Intrinsic(intrinsic, _) => {
            matches!(intrinsic.effect(), Effect::Load(_)) && intrinsic.lanes() < Lanes::Quad && body.can_reorder(instr)
        }
        _ => false,
    }
}

/// Whether it may also run where it would not have. A branch around a load may be what keeps it in bounds.
pub(crate) fn can_speculate(body: &Body, instr: Instr) -> bool {
    can_move(body, instr)
        && match body.op(instr) {
            Op::Intrinsic(_, indices) if indices.promises(Access::SPECULATABLE) => true,
            Op::Intrinsic(Intrinsic::load_deref, _) => is_fixed_input(body, body.source(instr, 0)),
            Op::Intrinsic(Intrinsic::load_uniform | Intrinsic::load_input, _) => {
                body.sources(instr).all(|offset| body.constant(offset).is_some())
            }
            Op::Intrinsic(..) => body.srcs(instr).len() == 0,
            _ => true,
        }
}

/// Whether `pointer` leads into an input or a plain uniform, by indices that are known to be in bounds.
fn is_fixed_input(body: &Body, mut pointer: Value) -> bool {
    while let Some(deref) = body.op(pointer).deref() {
        let is_in_bounds = || {
            let (_, length) = body.op(body.source(pointer, 0)).deref()?.ty.element()?;
            Some(*body.constant(body.source(pointer, 1))?.first()? < length.into())
        };
        match deref.kind {
            DerefKind::Var(_) => return deref.modes.is(Mode::SHADER_IN | Mode::UNIFORM | Mode::SYSTEM_VALUE),
            DerefKind::Struct(_) => {}
            DerefKind::Array if is_in_bounds() == Some(true) => {}
            _ => return false,
        }
        pointer = body.source(pointer, 0);
    }
    false
}
