//! No gather has an offset for each of its four results. It becomes four gathers with one offset each.
//!
//! ```text
//! %1 = tg4 %0 (coord), { (1, 0), … } (offsets)    =>    %2 = tg4 %0 (coord), (1, 0) (offset)
//!                                                       …
//!                                                       %1 = vec4 %2.w, %3.w, %4.w, %5.w
//! ```

use nir_ir::attribute::{TexAttributes, TexFlags};
use nir_ir::ops::{Intrinsic, TexOp, TexSource};
use nir_ir::{Op, Operand, Role, Shader, Shape, SrcData, Tex};

use crate::Error;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, refuse, rewrite};

/// The result that is the texel at the offset itself. The other three are its neighbours.
const TEXEL_AT_OFFSET: u8 = 3;
const RESIDENCY_CODE: u8 = 4;

pub(super) fn lower(shader: &mut Shader) -> Result<bool, Error> {
    rewrite(shader, |op| matches!(op, Op::Tex(_)), split)
}

fn split(rewriter: &mut Rewriter) -> Outcome {
    let Op::Tex(tex) = rewriter.op() else { return Ok(Rewrite::Keep) };
    let attributes = tex.decode()?;
    let Some(offsets) = attributes.gather_offsets else { return Ok(Rewrite::Keep) };
    let (body, shape, is_sparse) = (rewriter.body(), rewriter.result(), attributes.flags.contains(TexFlags::SPARSE));
    let has = |role| body.tex_source(rewriter.instr, role).is_some();
    if tex.op != TexOp::tg4 || shape.components != 4 + u8::from(is_sparse) {
        return refuse("has `offsets`, which only a gather of four texels can have");
    }
    if has(TexSource::offset) || has(TexSource::backend2) {
        return refuse("has both `offsets` and an offset source");
    }
    let single = Op::Tex(Tex::new(tex.op, tex.result, &TexAttributes { gather_offsets: None, ..attributes }).into());
    let sources: Vec<SrcData> = body.srcs(rewriter.instr).map(|src| body[src]).collect();

    let builder = &mut rewriter.builder;
    let gathers = offsets.map(|offset| {
        let offset = builder.constant(32, offset.map(|texels| texels as u64));
        let offset = SrcData { value: offset, role: Role::Tex(TexSource::offset) };
        builder.push(single.clone(), Some(shape), sources.iter().copied().chain([offset]))
    });
    let mut results = gathers.map(|gather| Operand::component(gather, TEXEL_AT_OFFSET)).to_vec();
    if is_sparse {
        let [mut all, others @ ..] = gathers.map(|gather| builder.value_of(Operand::component(gather, RESIDENCY_CODE)));
        for code in others {
            let shape = Some(Shape::scalar(shape.bits));
            all = builder.push_intrinsic(Intrinsic::sparse_residency_code_and, shape, &[all, code], []);
        }
        results.push(Operand::component(all, 0));
    }
    Ok(Rewrite::Replace(builder.vec(&results)))
}
