//! A fragment's position and facing are system values, where OpenGL's front end has them as inputs.
//!
//! ```text
//! %2 = @load_interpolated_input (%0, %1) (io location=VARYING_SLOT_POS)    =>    %2 = @load_frag_coord
//! ```

use nir_ir::attribute::{Location, Varying};
use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::{AluOp, Kind};
use nir_ir::{Operand, Shader, Shape, Stage};

use crate::Error;
use crate::prepare::rewriter::{Rewrite, rewrite_intrinsics};

pub(super) fn lower(shader: &mut Shader) -> Result<bool, Error> {
    if shader.header.stage() != Some(Stage::Fragment) {
        return Ok(false);
    }
    rewrite_intrinsics(shader, |rewriter, intrinsic, indices| {
        if !matches!(intrinsic, load_input | load_interpolated_input) || rewriter.result().bits != 32 {
            return Ok(Rewrite::Keep);
        }
        let (first, count) = (indices.component().or_if_absent(0)?, rewriter.result().components);
        let is_float = indices.dest_type().optional()?.is_some_and(|ty| ty.kind == Some(Kind::Float));
        Ok(match indices.io_semantics().optional()?.map(|io| io.location) {
            Some(Location::Varying(Varying::Position)) if first.saturating_add(count.into()) <= 4 => {
                let value = rewriter.intrinsic(load_frag_coord, Shape::new(32, 4), &[]);
                Rewrite::Replace(
                    rewriter.builder.value_of(Operand { value, swizzle: (first as u8..).take(count.into()).collect() }),
                )
            }
            Some(Location::Varying(Varying::Face)) if count == 1 && !is_float => {
                let is_front = rewriter.intrinsic(load_front_face, Shape::BOOL, &[]);
                Rewrite::Replace(rewriter.alu(AluOp::b2b32, [is_front]))
            }
            _ => Rewrite::Keep,
        })
    })
}
