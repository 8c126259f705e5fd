//! What an `if` says about its condition.

use cranelift_entity::SecondaryMap;
use nir_ir::attribute::SelectionControl;
use nir_ir::ops::AluOp;
use nir_ir::{Body, Builder, Cursor, Shape, Src, Value};

use crate::control_flow::{If, block_positions, is_empty};
use crate::rewrite::replace;

/// In an arm, the condition is a constant.
pub(super) fn propagate_into_arms(body: &mut Body) -> bool {
    let positions = block_positions(body);
    // For each condition, its value and the position of the last block in which it has that.
    let mut known = SecondaryMap::<Value, Option<(bool, u32)>>::new();
    let mut uses: Vec<(Src, bool)> = Vec::new();
    for block in body.blocks() {
        let region = body.region_of(block);
        if let Some(branch) = body.owner(region).and_then(|construct| If::new(body, construct))
            && body.shape(branch.condition) == Shape::BOOL
            && body.constant(branch.condition).is_none()
            && known[branch.condition].is_none_or(|(_, end)| end < positions[block])
        {
            known[branch.condition] = Some((region == branch.then, positions[body.last_block(region)]));
        }
        for src in body.instrs_of(block).filter(|&instr| !body.op(instr).is_phi()).flat_map(|instr| body.srcs(instr)) {
            let holds_here = known[body[src].value].filter(|&(_, end)| positions[block] <= end);
            uses.extend(holds_here.map(|(value, _)| (src, value)));
        }
    }
    for &(src, value) in &uses {
        let constant = Builder::at(Cursor::Before(body.user(src)), body).bool(value);
        body.set_value(src, constant);
    }
    !uses.is_empty()
}

/// A phi of `true` and `false` is the condition, or its inverse.
pub(super) fn replace_boolean_phis(body: &mut Body, branch: If) -> bool {
    let after = body[branch.construct].after();
    let mut progress = false;
    for phi in body.phis(after).collect::<Vec<_>>() {
        let from = |arm| body.constant(body.incoming_from(phi, body.last_block(arm))?);
        let is_boolean = body.shape(phi) == Shape::BOOL && body.shape(branch.condition) == Shape::BOOL;
        let value = match (from(branch.then), from(branch.otherwise)) {
            (Some([1]), Some([0])) if is_boolean => branch.condition,
            (Some([0]), Some([1])) if is_boolean => {
                Builder::at(Cursor::Start(after), body).alu(AluOp::inot, [branch.condition])
            }
            _ => continue,
        };
        replace(body, phi, value);
        progress = true;
    }
    progress
}

/// Swaps the arms where that drops an `inot`, or fills an empty first arm at no cost.
pub(super) fn invert(body: &mut Body, branch: If) -> bool {
    let is_about_first_arm = body[branch.construct].control() == Some(SelectionControl::DivergentAlwaysTaken);
    if is_empty(body, branch.otherwise) || is_about_first_arm || body.shape(branch.condition) != Shape::BOOL {
        return false;
    }
    let Some(op) = body.op(branch.condition).alu() else { return false };
    let operands: Vec<_> = body.operands(branch.condition).collect();
    let is_replaceable = is_empty(body, branch.then) && body.only_use(branch.condition).is_some();
    let mut builder = Builder::at(Cursor::After(branch.condition), body);
    let inverse = match opposite(op) {
        None if op == AluOp::inot => builder.value_of(operands[0]),
        Some(opposite) if is_replaceable => builder.alu(opposite, operands),
        _ => return false,
    };
    branch.set_condition(body, inverse);
    body.swap_arms(branch.construct);
    if !body.has_uses(branch.condition) {
        body.remove(branch.condition);
    }
    true
}

/// Ordered float comparisons have none, because of NaN.
fn opposite(op: AluOp) -> Option<AluOp> {
    use AluOp::*;
    let pairs = [(ilt, ige), (ult, uge), (ieq, ine), (feq, fneu)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find_map(|(from, to)| (from == op).then_some(to))
}
