//! An input attachment is read as an array of 2D images, at the fragment's own pixel and layer.
//!
//! ```text
//! %2 = @image_load (%0, (0, 0), …) (image_dim=Subpass)    =>    %2 = @image_load (%0, (x, y, layer), …) (image_dim=2D, …)
//! %3 = @load_input_attachment_coord (%1)                        %3 = vec3 x, y, layer
//! ```

use nir_ir::attribute::SamplerDim;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, SourceRole};
use nir_ir::{Body, Index, Indices, Op, Operand, Shape, Value};

use crate::Error;
use crate::prepare::Prepared;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, rewrite_intrinsics};

/// The dimension of the images in the array.
fn layer_dimension(indices: &Indices) -> Option<SamplerDim> {
    match indices.image_dim().known()? {
        SamplerDim::Subpass => Some(SamplerDim::D2),
        SamplerDim::SubpassMultisampled => Some(SamplerDim::Multisampled),
        _ => None,
    }
}

pub(super) fn lower(nir: &mut Prepared) -> Result<(), Error> {
    let is_wanted = |op: &Op| match op {
        Op::Intrinsic(image_load, indices) => layer_dimension(indices).is_some(),
        _ => op.intrinsic() == Some(load_input_attachment_coord),
    };
    if nir.has(is_wanted) && rewrite_intrinsics(&mut nir.shader, lower_intrinsic)? {
        nir.assume("an input attachment is read at the fragment's pixel and layer");
    }
    Ok(())
}

fn lower_intrinsic(rewriter: &mut Rewriter, intrinsic: Intrinsic, indices: &Indices) -> Outcome {
    if intrinsic == load_input_attachment_coord {
        let position = position(rewriter);
        let position = rewriter.builder.vec(&position);
        return rewriter.replace_plain(position);
    }
    let (image_load, Some(dim), Some(index)) =
        (intrinsic, layer_dimension(indices), intrinsic.source_with(SourceRole::Coord))
    else {
        return Ok(Rewrite::Keep);
    };
    let coordinates = rewriter.source(index);
    if is_offset(rewriter.body(), coordinates) {
        let [x, y, layer] = position(rewriter);
        let [x, y] = [(x, 0), (y, 1)].map(|(pixel, axis)| {
            rewriter.builder.alu(AluOp::iadd, [Operand::component(pixel, 0), Operand::component(coordinates, axis)])
        });
        let unused = rewriter.builder.undef(Shape::scalar(32));
        let (texel, src) = (rewriter.builder.vec(&[x, y, layer, unused]), rewriter.body().src(rewriter.instr, index));
        rewriter.builder.body.set_value(src, texel);
    }
    let indices = indices.replacing(Index::image_dim(dim)).replacing(Index::image_array(true));
    Ok(Rewrite::Change(Op::Intrinsic(intrinsic, indices)))
}

/// SPIR-V gives a constant offset from the fragment. Any other coordinates have had its position added by the driver.
fn is_offset(body: &Body, coordinates: Value) -> bool {
    let is_constant = |value| body.constant(value).is_some();
    let is_vector = body.op(coordinates).alu().is_some_and(AluOp::is_vec);
    body.shape(coordinates).bits == 32
        && (is_constant(coordinates) || is_vector && body.sources(coordinates).take(2).all(is_constant))
}

fn position(rewriter: &mut Rewriter) -> [Value; 3] {
    let centre = rewriter.intrinsic(load_frag_coord, Shape::new(32, 4), &[]);
    let [x, y] = [0, 1].map(|axis| rewriter.builder.alu(AluOp::f2i32, [Operand::component(centre, axis)]));
    [x, y, rewriter.intrinsic(load_layer_id, Shape::scalar(32), &[])]
}
