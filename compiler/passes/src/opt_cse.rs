//! Afterwards no instruction that can be reordered has a twin that dominates it.
//!
//! ```text
//! %2 = fadd %0, %1                   %2 = fadd! %0, %1
//! %3 = fadd! %1, %0          =>      %4 = fmul %2, %2
//! %4 = fmul %2, %3
//! ```

use std::hash::BuildHasher;

use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Block, Body, Imported, Instr, Op, Role, Shape, SrcData};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::pass::{Context, Outcome};
use crate::rewrite::replace;

/// All that decides an instruction's result.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    shape: Shape,
    srcs: SmallVec<[SrcData; 3]>,
    /// Set where the result depends on the path that led here.
    block: Option<Block>,
}

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let dominance = Dominance::new(&Cfg::new(body));
    // In preorder, an instruction that doesn't dominate the current block dominates no later one, so one entry an
    // expression is enough. Keeping only its hash keeps the table of a large function in the processor's cache.
    let mut latest = FxHashMap::<u64, (Instr, Block)>::default();
    let mut progress = false;
    for &block in dominance.preorder() {
        for instr in body.instrs_of(block).collect::<Vec<_>>() {
            let Some(computed) = expression(body, instr) else { continue };
            let (twin, twin_block) = latest.entry(FxBuildHasher.hash_one(&computed)).or_insert((instr, block));
            if *twin != instr && dominance.dominates(*twin_block, block) && expression(body, *twin) == Some(computed) {
                merge_flags(body, instr, *twin);
                replace(body, instr, *twin);
                progress = true;
            } else {
                (*twin, *twin_block) = (instr, block);
            }
        }
    }
    Ok(progress)
}

fn expression(body: &Body, instr: Instr) -> Option<Expression> {
    let mut op = body.op(instr).clone();
    let is_pure = op.is_phi() || body.can_reorder(instr) && op != Op::Undef;
    // What a fragment may use later can at best become a `mov`, which is no gain for these.
    let is_minimal = matches!(op, Op::Alu(AluOp::mov, _) | Op::Const(_) | Op::Deref(_));
    if !is_pure || is_minimal && body.may_be_used_later(instr) {
        return None;
    }
    let mut srcs: SmallVec<_> = body.srcs(instr).map(|src| body[src]).collect();
    let is_commutative =
        op.alu().is_some_and(AluOp::is_commutative) || op.imported().is_some_and(Imported::is_commutative);
    if let Some(pair) = srcs.get_mut(..2).filter(|_| is_commutative) {
        pair.sort_by_key(|src: &SrcData| (src.value, swizzle_order(src.role)));
    }
    if let Some(flags) = op.alu_flags_mut() {
        *flags = AluFlags::empty();
    }
    if op.is_phi() {
        srcs.sort_by_key(|src| src.predecessor());
    }
    Some(Expression { block: body.block_of(instr).filter(|_| op.is_phi()), op, shape: body[instr].def?, srcs })
}

fn swizzle_order(role: Role) -> u64 {
    let Role::Alu(swizzle) = role else { return 0 };
    swizzle.iter().fold(0, |order, component| order << 4 | u64::from(component))
}

/// The survivor has the demands of either instruction, and the promises of both.
fn merge_flags(body: &mut Body, removed: Instr, survivor: Instr) {
    if let Some(theirs) = body.op(removed).alu_flags()
        && let Some(ours) = body[survivor].op.alu_flags_mut()
    {
        *ours = ((*ours | theirs) - AluFlags::NO_WRAP) | (*ours & theirs);
    }
}
