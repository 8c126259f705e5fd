//! Afterwards nothing reads a `mov` or a `vec` where it could read what they copy. Copies that lose their last use go.
//!
//! ```text
//! %2 = vec2 %0.z, %1                 %3 = fneg %0.z
//! %3 = fneg %2.x             =>
//! ```

use nir_ir::ops::AluOp;
use nir_ir::{Body, Instr, Op, Operand, Src, SrcData, Swizzle, Value};
use smallvec::SmallVec;

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, has_swizzle, redefine};

type Lanes = SmallVec<[Operand; 4]>;

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let mut bypassed = Vec::new();
    let mut progress = each_instruction(body, context, |builder, instr| {
        let is_phi = builder.body.op(instr).is_phi();
        Ok(!is_phi && propagate_into(builder.body, instr, &mut bypassed))
    })?;
    // Phis come last, since they read copies that are further down.
    progress |= each_instruction(body, context, |builder, instr| {
        let is_phi = builder.body.op(instr).is_phi();
        Ok(is_phi && propagate_into(builder.body, instr, &mut bypassed))
    })?;
    for copy in bypassed {
        if body.is_dead(copy) && context.selects(body, copy) {
            body.remove(copy);
        }
    }
    Ok(progress)
}

fn propagate_into(body: &mut Body, instr: Instr, bypassed: &mut Vec<Value>) -> bool {
    let already_bypassed = bypassed.len();
    for src in body.srcs(instr) {
        let Some(lanes) = copied_lanes(body, body.read_by(src)) else { continue };
        let copy = body[src].value;
        if read_directly(body, src, &lanes) || gather_directly(body, instr, lanes) {
            bypassed.push(copy);
        }
    }
    bypassed.len() > already_bypassed
}

/// Where each lane of `operand` comes from, if it reads a copy.
fn copied_lanes(body: &Body, operand: Operand) -> Option<Lanes> {
    let op = body.op(operand.value).alu().filter(|&op| op == AluOp::mov || op.is_vec())?;
    let origin = |component: u8| match op {
        AluOp::mov => Some(body.operand(operand.value, 0).lane(component)),
        _ => body.operands(operand.value).nth(component.into()),
    };
    operand.swizzle.iter().map(origin).collect()
}

/// Makes `src` read `lanes`, if they are of one value and `src` can select them.
fn read_directly(body: &mut Body, src: Src, lanes: &[Operand]) -> bool {
    let Some(value) = lanes.first().map(|lane| lane.value) else { return false };
    let swizzle: Swizzle = lanes.iter().map(|lane| lane.swizzle.get(0)).collect();
    if lanes.iter().any(|lane| lane.value != value) || value == body[src].value {
        return false;
    }
    if has_swizzle(body, src) {
        body.set_src(src, Operand { value, swizzle }.into());
    } else if swizzle.is_whole(body.shape(value).components) {
        body.set_value(src, value);
    } else {
        return false;
    }
    true
}

/// Turns a `mov` of several values' components into a `vec` of them.
fn gather_directly(body: &mut Body, instr: Instr, lanes: Lanes) -> bool {
    let &Op::Alu(AluOp::mov, flags) = body.op(instr) else { return false };
    let Some(vec) = AluOp::vec(lanes.len() as u8).filter(|vec| vec.is_vec()) else { return false };
    redefine(body, instr, Op::Alu(vec, flags), lanes.into_iter().map(SrcData::from));
    true
}
