//! What instruction-local passes share: the walk, and ways to replace an instruction.

use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Body, Builder, Cursor, Instr, Op, Operand, Role, Src, SrcData, Value};

use crate::pass::{Context, Outcome};

/// Calls `rewrite` once on each selected instruction, in the order of the text, with a builder just before it. There is
/// no separate filter: the callback says whether it changed anything. What it adds is not visited.
///
/// The callback may add, change and remove instructions, but no blocks or jumps. So the analyses of control flow,
/// `Cfg` and `Dominance`, survive the walk. Those of values, such as divergence, do not.
pub(crate) fn each_instruction(
    body: &mut Body,
    context: &Context,
    mut rewrite: impl FnMut(&mut Builder, Instr) -> Outcome,
) -> Outcome {
    let block_capacity = body.block_capacity();
    let selected: Vec<Instr> = body.instrs().filter(|&instr| context.selects(body, instr)).collect();
    let mut progress = false;
    for instr in selected {
        if body.block_of(instr).is_some() {
            progress |= rewrite(&mut Builder::at(Cursor::Before(instr), body), instr)?;
        }
    }
    debug_assert_eq!(body.block_capacity(), block_capacity, "a local pass added blocks");
    Ok(progress)
}

/// Makes `instr` compute the same value another way. It keeps its number and its uses.
pub(crate) fn redefine(body: &mut Body, instr: Instr, op: Op, srcs: impl IntoIterator<Item = SrcData>) {
    if let Some(block) = body.block_of(instr).filter(|_| body.op(instr).is_phi()) {
        // Placing a phi makes it the last of its block's phis, where any other instruction may stand.
        body.place(instr, Cursor::Start(block));
    }
    if matches!(op, Op::Const(_) | Op::Undef) {
        body[instr].divergent = None;
    }
    body[instr].op = op;
    body.set_srcs(instr, srcs);
}

/// Makes the uses of `old` read `new`, which is equal to it and dominates it. `old` goes, or stays as a `mov` if the
/// rest of a fragment may use it.
pub(crate) fn replace(body: &mut Body, old: Value, new: Value) {
    body.replace_uses(old, new);
    if body.may_be_used_later(old) {
        let whole = Operand { value: new, ..body.whole(old) };
        redefine(body, old, Op::Alu(AluOp::mov, AluFlags::empty()), [whole.into()]);
    } else {
        body.remove(old);
    }
}

/// Whether `src` has a swizzle, and so can read any components of a value.
pub(crate) fn has_swizzle(body: &Body, src: Src) -> bool {
    matches!(body[src].role, Role::Alu(_))
}

/// Makes `instr` a copy of `operand`: a `mov`, unless that is all of a value.
pub(crate) fn forward(body: &mut Body, instr: Instr, operand: Operand) {
    if operand == body.whole(operand.value) {
        replace(body, instr, operand.value);
    } else {
        redefine(body, instr, Op::Alu(AluOp::mov, AluFlags::empty()), [operand.into()]);
    }
}

/// Removes those of `values` that nothing needs, and then what only they needed.
pub(crate) fn remove_unused(body: &mut Body, context: &Context, mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        if body.block_of(value).is_some() && body.is_dead(value) && context.selects(body, value) {
            values.extend(body.sources(value));
            body.remove(value);
        }
    }
}

/// Makes `instr` do what `last` does, a new instruction that nothing uses yet, and removes `last`. So the result of a
/// lowering keeps the original's number, and no other line changes.
pub(crate) fn take_over(body: &mut Body, instr: Instr, last: Instr) {
    let srcs: Vec<SrcData> = body.srcs(last).map(|src| body[src]).collect();
    redefine(body, instr, body.op(last).clone(), srcs);
    body.remove(last);
}

/// Removes `value` if it is a deref that nothing uses, and so on up its path.
pub(crate) fn remove_unused_path(body: &mut Body, value: Value) {
    let mut next = Some(value);
    while let Some(deref) =
        next.filter(|&value| body.op(value).deref().is_some() && body.block_of(value).is_some() && body.is_dead(value))
    {
        next = body.sources(deref).next();
        body.remove(deref);
    }
}
