//! Afterwards no undefined value is selected, merely copied, or stored.
//!
//! ```text
//! %2 = bcsel %0, %1, %undef                  %3 = vec2 %1, %undef
//! %3 = vec2 %2, %undef               =>      @store_deref (%9, %3) (wrmask=x)
//! @store_deref (%9, %3) (wrmask=xy)
//! ```

use nir_ir::ops::{AluOp, Effect, Intrinsic, Memory, SourceRole};
use nir_ir::{Body, Instr, Op, Value};

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, forward, redefine};

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    each_instruction(body, context, |builder, instr| {
        let body = &mut *builder.body;
        Ok(match *body.op(instr) {
            Op::Alu(AluOp::bcsel | AluOp::b32csel | AluOp::fcsel, _) => select_the_defined(body, instr),
            Op::Alu(op, _) if only_moves_bits(op) && body.sources(instr).all(|source| is_undefined(body, source)) => {
                redefine(body, instr, Op::Undef, []);
                true
            }
            Op::Intrinsic(intrinsic, _) => trim_store(body, instr, intrinsic).is_some(),
            _ => false,
        })
    })
}

fn is_undefined(body: &Body, value: Value) -> bool {
    matches!(body.op(value), Op::Undef)
}

fn only_moves_bits(op: AluOp) -> bool {
    use AluOp::*;
    op.is_vec()
        || matches!(op, mov | pack_64_2x32 | pack_64_2x32_split | unpack_64_2x32)
        || matches!(op, unpack_64_2x32_split_x | unpack_64_2x32_split_y)
}

fn select_the_defined(body: &mut Body, select: Instr) -> bool {
    let Some(undefined) = (1..=2).find(|&arm| is_undefined(body, body.source(select, arm))) else { return false };
    forward(body, select, body.operand(select, 3 - undefined));
    true
}

fn trim_store(body: &mut Body, store: Instr, intrinsic: Intrinsic) -> Option<()> {
    use Memory::*;
    let Effect::Store(Deref | Output | Ssbo | Shared | Global | Scratch) = intrinsic.effect() else { return None };
    // A vendor's store may count its mask in its own way.
    let data = intrinsic.source_with(SourceRole::Data).filter(|_| intrinsic.vendor().is_none())?;
    let data = body.source(store, data);
    let indices = body.op(store).indices().filter(|indices| !indices.may_be_volatile())?;
    let written = indices.wrmask().known()?.bits;
    match written & !undefined_components(body, data) {
        kept if kept == written => return None,
        0 => body.remove(store),
        kept => body[store].op = Op::Intrinsic(intrinsic, indices.with_write_mask(kept, body.shape(data).components)),
    }
    Some(())
}

fn undefined_components(body: &Body, value: Value) -> u16 {
    match body.op(value) {
        Op::Undef => u16::MAX,
        Op::Alu(op, _) if op.is_vec() => {
            body.sources(value).rev().fold(0, |mask, component| mask << 1 | u16::from(is_undefined(body, component)))
        }
        _ => 0,
    }
}
