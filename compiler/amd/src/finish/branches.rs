//! Removes the branches that are not worth having, and the labels and code that nothing reaches.

use cranelift_entity::SecondaryMap;
use nir_backend::BlockId;

use super::{Code, Item, Step};
use crate::isa::Opcode::{self, *};
use crate::isa::{EXEC, Format, Instruction, Operand, Role};

/// Code that takes no more cycles than this is run even when no lane is active, rather than skipped.
const COST_OF_A_BRANCH: u32 = 16;

pub(super) fn opposite(branch: Opcode) -> Option<Opcode> {
    let pairs = [(s_cbranch_scc0, s_cbranch_scc1), (s_cbranch_execz, s_cbranch_execnz)];
    pairs.iter().find_map(|&(a, b)| (branch == a).then_some(b).or((branch == b).then_some(a)))
}

pub(super) fn writes_exec(instruction: &Instruction) -> bool {
    matches!(instruction.results[0], Operand::Scalar(EXEC, _))
}

pub(super) fn simplify(code: &mut Code) {
    remove_unreached(code);
    // Backwards, so that a branch sees what has become of those that it jumps over.
    let mut later = Vec::with_capacity(code.0.len());
    let mut places = SecondaryMap::<BlockId, Option<usize>>::new();
    while let Some(mut item) = code.0.pop() {
        match &mut item {
            Item::Label(block) => places[*block] = Some(later.len()),
            Item::Step(step) => {
                if let Some(place) = step.target.and_then(|target| places[target]) {
                    if is_needless(step, &later[place + 1..]) {
                        continue;
                    }
                    absorb_jump(step, &mut later, place);
                }
            }
        }
        later.push(item);
    }
    later.reverse();
    code.0 = later;
    remove_unreached(code);
}

/// Whether falling into `passed`, the code that `branch` jumps over, is as good.
fn is_needless(branch: &Step, passed: &[Item]) -> bool {
    let budget = if branch.instruction.opcode == s_cbranch_execz { COST_OF_A_BRANCH } else { 0 };
    let mut steps = passed.iter().rev().filter_map(Item::step);
    let left = steps.try_fold(budget, |left, step| left.checked_sub(cost_without_lanes(&step.instruction)?));
    left.is_some()
}

/// `None` if the instruction must not run without an active lane, or goes to memory even then.
fn cost_without_lanes(instruction: &Instruction) -> Option<u32> {
    const SCALAR: u32 = 2;
    let (opcode, format) = (instruction.opcode, instruction.opcode.format());
    match format {
        _ if writes_exec(instruction) || opcode.role() == Role::Control => None,
        _ if format.is_scalar_alu() => Some(SCALAR),
        _ if format.is_vector_alu() || format == Format::Vintrp => {
            Some(1 + SCALAR * instruction.results.iter().filter(|it| matches!(it, Operand::Scalar(..))).count() as u32)
        }
        _ => None,
    }
}

/// A conditional branch over a lone jump becomes the opposite branch. `later` is the code after it, in reverse.
fn absorb_jump(branch: &mut Step, later: &mut Vec<Item>, target_place: usize) {
    let Some((Item::Step(jump), between)) = later[target_place + 1..].split_last() else { return };
    let Some(opposite) = opposite(branch.instruction.opcode) else { return };
    let leads_on = jump.instruction.opcode == s_branch || jump.instruction.opcode == opposite;
    if leads_on && between.iter().rev().all(|item| item.step().is_none()) {
        (branch.instruction.opcode, branch.target) = (opposite, jump.target);
        later.pop();
    }
}

fn remove_unreached(code: &mut Code) {
    let mut is_target = SecondaryMap::<BlockId, bool>::new();
    code.0.iter().filter_map(|item| item.step()?.target).for_each(|target| is_target[target] = true);
    let mut is_reached = true;
    code.0.retain(|item| match item {
        Item::Label(block) => {
            is_reached |= is_target[*block];
            is_target[*block]
        }
        Item::Step(step) => {
            let keep = is_reached;
            is_reached &= step.instruction.falls_through();
            keep
        }
    });
}
