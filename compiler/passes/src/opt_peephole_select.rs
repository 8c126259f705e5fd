//! Afterwards no `if` holds only a few instructions that are safe to run on both paths, and no `if` holds only those
//! and another `if` without an `else`. `select_limit` says how few, unless the `if` says `flatten` or `don't flatten`.
//!
//! ```text
//! if %0 {                            %2 = fneg %1
//!     %2 = fneg %1           =>      %3 = bcsel %0, %2, %1
//! }
//! %3 = phi b1: %2, b2: %1
//! ```

use nir_ir::attribute::SelectionControl;
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Block, Body, Builder, Cursor, Instr, Op, Operand, Shape, Swizzle, Value};

use crate::control_flow::{If, ends_region, inner_first, is_empty};
use crate::motion::can_speculate;
use crate::pass::{Context, Outcome};
use crate::rewrite::{redefine, replace};
use crate::ssa::repair;

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let limit = context.options.select_limit as usize;
    let (mut has_collapsed, mut has_flattened) = (false, false);
    for construct in inner_first(body) {
        let Some(branch) = If::new(body, construct) else { continue };
        if collapse_into_outer(body, branch, limit).is_some() {
            has_collapsed = true;
        } else {
            has_flattened |= flatten(body, branch, limit).is_some();
        }
    }
    if has_collapsed {
        repair(body);
    }
    Ok(has_collapsed || has_flattened)
}

fn flatten(body: &mut Body, branch: If, limit: usize) -> Option<()> {
    let [then, otherwise] = [branch.then, branch.otherwise].map(|arm| body.first_block(arm));
    if [then, otherwise].iter().any(|&block| body.construct_after(block).is_some()) {
        return None;
    }
    let choices = choices(body, branch)?;
    hoist(body, branch, &[then, otherwise], limit)?;
    select(body, branch, choices);
    body.dissolve(branch.construct, None);
    Some(())
}

/// `if a { if b { … } }` becomes `if a && b { … }`.
fn collapse_into_outer(body: &mut Body, inner: If, limit: usize) -> Option<()> {
    let (first, last) = (body[inner.construct].before(), body[inner.construct].after());
    let outer = If::new(body, body.enclosing(first).next()?)?;
    let is_alone = first == body.first_block(outer.then) && ends_region(body, inner.construct);
    let has_only_then = |branch: If| !is_empty(body, branch.then) && is_empty(body, branch.otherwise);
    let has_hint = [inner, outer]
        .iter()
        .any(|branch| body[branch.construct].control() == Some(SelectionControl::DivergentAlwaysTaken));
    if !is_alone
        || !has_only_then(inner)
        || !has_only_then(outer)
        || has_hint
        || body.shape(inner.condition) != Shape::BOOL
    {
        return None;
    }
    // The two ways past the inner arm become one edge. A phi that passes on nothing from that arm needs no edge.
    let (passed_on, others): (Vec<Choice>, _) =
        choices(body, outer)?.into_iter().partition(|(_, [then, _])| body.block_of(*then) == Some(last));
    let skipped = body.first_block(inner.otherwise);
    if passed_on.iter().any(|&(_, [then, otherwise])| body.incoming_from(then, skipped) != Some(otherwise)) {
        return None;
    }
    hoist(body, outer, &[first], limit)?;
    select(body, outer, others);
    let mut builder = Builder::at(Cursor::End(body[outer.construct].before()), body);
    let both = builder.alu(AluOp::iand, [outer.condition, inner.condition]);
    outer.set_condition(body, both);
    inner.fold(body, true);
    Some(())
}

/// A phi after an `if`, with its value from each arm.
type Choice = (Instr, [Value; 2]);

fn select(body: &mut Body, branch: If, choices: Vec<Choice>) {
    for (phi, [then, otherwise]) in choices.into_iter().rev() {
        if then == otherwise {
            replace(body, phi, then);
        } else {
            let swizzle = Swizzle::splat(0, body.shape(phi).components);
            let operands = [Operand { value: branch.condition, swizzle }, body.whole(then), body.whole(otherwise)];
            redefine(body, phi, Op::Alu(AluOp::bcsel, AluFlags::empty()), operands.map(Into::into));
        }
    }
}

/// `None` if a `bcsel` cannot stand for some phi.
fn choices(body: &Body, branch: If) -> Option<Vec<Choice>> {
    let choice = |phi| {
        let value = |arm| body.incoming_from(phi, body.last_block(arm)).filter(|&it| body.op(it).deref().is_none());
        Some((phi, [value(branch.then)?, value(branch.otherwise)?]))
    };
    body.phis(body[branch.construct].after()).map(choice).collect()
}

/// Moves the instructions of `blocks` before the `if`, or does nothing if that is unsafe or costs too much.
fn hoist(body: &mut Body, branch: If, blocks: &[Block], limit: usize) -> Option<()> {
    let limit = match body[branch.construct].control() {
        Some(SelectionControl::Flatten) => usize::MAX,
        Some(SelectionControl::DontFlatten) => return None,
        _ => limit,
    };
    let instrs = blocks.iter().flat_map(|&block| body.instrs_of(block)).filter(|&instr| *body.op(instr) != Op::If);
    let instrs: Vec<Instr> = instrs.map(|instr| can_speculate(body, instr).then_some(instr)).collect::<Option<_>>()?;
    let cost = instrs.iter().filter(|&&instr| body.op(instr).alu().is_some_and(|op| !is_free(op))).count();
    if cost > limit || body.shape(branch.condition) != Shape::BOOL {
        return None;
    }
    let before = Cursor::End(body[branch.construct].before());
    instrs.into_iter().for_each(|instr| body.place(instr, before));
    Some(())
}

/// Whether it is likely to become a copy or a modifier of another instruction.
fn is_free(op: AluOp) -> bool {
    use AluOp::*;
    op.is_vec() || matches!(op, mov | fneg | ineg | fabs | iabs | fsat)
}
