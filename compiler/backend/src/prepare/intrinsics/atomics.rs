//! Every atomic has today's opcode, an `atomic_op` that fits its sources, and data of its result's size.
//!
//! ```text
//! %2 = @shared_atomic_add (%0, %1) (base=0)    =>    %2 = @shared_atomic (%0, %1) (base=0, atomic_op=iadd)
//! ```

use nir_ir::ops::{Effect, Intrinsic, SourceRole};
use nir_ir::{Index, Indices, Op};

use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, refuse};

pub(super) fn lower(rewriter: &mut Rewriter, intrinsic: Intrinsic, indices: &Indices) -> Outcome {
    // One whose sources the table doesn't explain is for its own target to judge.
    let (Effect::Atomic(_), Some(data)) = (intrinsic.effect(), intrinsic.source_with(SourceRole::Data)) else {
        return Ok(Rewrite::Keep);
    };
    let op = indices.operation_of(intrinsic).required()?;
    let expected = intrinsic.source_with(SourceRole::Expected);
    let written = indices.atomic_op().or_if_absent(op)?;
    if written != op || op.compares() != expected.is_some() {
        return refuse(format!("cannot have `atomic_op={written}`"));
    }
    for index in expected.into_iter().chain([data]) {
        if rewriter.body().shape(rewriter.source(index)) != rewriter.result() {
            return refuse("has data of another size than its result");
        }
    }
    Ok(match intrinsic.successor() {
        Some(successor) => Rewrite::Change(Op::Intrinsic(successor, indices.replacing(Index::atomic_op(op)))),
        None => Rewrite::Keep,
    })
}
