//! Makes one shader of the NIR that the code was made of, and settles what NIR leaves to the hardware.

use nir_ir::attribute::Access;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, IntrinsicIndex};
use nir_ir::{Builder, Cursor, Index, Indices, Instr, Jump, Op, Shader, Shape, Stage, Value};

use super::arguments::{MERGED_WAVE_INFO, SECOND_STAGE_SHIFT};
use super::code::Code;
use crate::alu::FloatControls;
use crate::equiv::verdict::Doubt;

/// One of the shaders that the code was made of.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub shader: &'a Shader,
    /// Is added to each of its lines in the report, which tells those of two merged stages apart.
    pub first_line: u32,
}

/// The one shader that stands for `parts`.
pub(in crate::equiv) fn prepare(parts: &[Part<'_>], code: &dyn Code) -> Result<Shader, Doubt> {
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
    let entry = first.entry_point().filter(|_| !first.ops().any(needs_its_shader));
    let entry = entry.ok_or_else(|| Doubt::new("the first of the merged stages still has variables or calls"))?;
    if FloatControls::decode(&first.header).ok() != FloatControls::decode(&second.header).ok() {
        return Err(Doubt::new("the merged stages have different float controls"));
    }
    // With NGG, a geometry shader picks its threads by itself.
    let is_legacy_geometry =
        second.header.stage() == Some(Stage::Geometry) && !second.ops().any(|op| op.intrinsic() == Some(export_amd));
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
