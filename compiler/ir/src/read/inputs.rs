//! The sizes of a fragment's inputs, as far as their uses settle them.

use crate::ops::Components;
use crate::{Body, Op, Role, Shape, Src};

pub(super) fn infer_shapes(body: &mut Body) {
    for input in body.inputs().collect::<Vec<_>>() {
        body[input].def =
            Some(body.uses(input).filter_map(|src| implied_shape(body, src)).fold(body.shape(input), Shape::or));
    }
}

/// What `src` requires of its value in every release.
fn implied_shape(body: &Body, src: Src) -> Option<Shape> {
    let (user, position) = (body.user(src), body.src_index(src));
    match (body.op(user), body[src].role) {
        (op, Role::Alu(swizzle)) => {
            let [signature] = op.alu_signatures() else { return None };
            let input = signature.inputs.get(position)?;
            let unsized_sources =
                signature.inputs.iter().zip(body.sources(user)).filter(|(input, _)| input.ty.bits == 0);
            let unsized_result = (signature.output.ty.bits == 0).then_some(user);
            let mut same_size = unsized_result
                .into_iter()
                .chain(unsized_sources.map(|(_, value)| value))
                .map(|value| body.shape(value).bits);
            let bits = if input.ty.bits == 0 { same_size.find(|&bits| bits != 0).unwrap_or(0) } else { input.ty.bits };
            let lanes = if input.components == 0 { body.shape(user).components } else { input.components };
            // Without a swizzle, a source is read whole.
            Some(Shape::new(bits, if swizzle.lanes() == 0 { lanes } else { 0 }))
        }
        (Op::Intrinsic(intrinsic, _), _) => {
            let is_scalar = |signature: &crate::ops::IntrinsicSignature| {
                signature.sources.get(position) == Some(&Components::Fixed(1))
            };
            intrinsic.signatures().iter().all(is_scalar).then_some(Shape::scalar(0))
        }
        (Op::Phi, _) => Some(body.shape(user)),
        (Op::If, _) => Some(Shape::scalar(0)),
        _ => None,
    }
}
