//! Reads a constant from a uniform, which the preamble sets, where loading it would take several instructions or one in
//! a loop.

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Source, Value};
use rustc_hash::FxHashMap;

use crate::legalize::accepts;
use crate::op::{self, Instruction, Op, Program};
use crate::uniforms::Uniforms;

/// The instructions that the preamble spends on a constant.
const PREAMBLE_COST: u32 = 2;

/// The value and the constant, if `instruction` loads a scalar one.
fn constant_load(instruction: &Instruction) -> Option<(Value, Source)> {
    match (&instruction.kind, &instruction.results[..], &instruction.operands[..]) {
        (Kind::Copy, [result], [operand]) if matches!(operand.source, Source::Constant { size: 1 | 2, .. }) => {
            Some((result.value, operand.source))
        }
        _ => None,
    }
}

pub(crate) fn promote_constants(program: &mut Program, uniforms: &mut Uniforms) {
    let candidates = candidates(program);
    let mut costs = FxHashMap::<Source, u32>::default();
    for &(_, constant, cost) in &candidates {
        *costs.entry(constant).or_default() += cost;
    }

    let mut homes = FxHashMap::<Source, Option<Source>>::default();
    let mut promoted = SecondaryMap::<Value, Option<Source>>::new();
    for &(value, constant, _) in candidates.iter().filter(|candidate| costs[&candidate.1] >= PREAMBLE_COST) {
        promoted[value] = *homes.entry(constant).or_insert_with(|| uniforms.add_constant(constant).map(op::uniform));
    }
    let instructions = program.blocks.values_mut().flat_map(|block| &mut block.instructions);
    for operand in instructions.flat_map(|instruction| &mut instruction.operands) {
        operand.source = operand.register().and_then(|value| promoted[value]).unwrap_or(operand.source);
    }
}

/// The loaded constants whose users could all read any uniform instead, each with what its load costs.
fn candidates(program: &Program) -> Vec<(Value, Source, u32)> {
    let (mut candidates, mut loop_depth) = (Vec::new(), 0);
    let mut needs_register = SecondaryMap::<Value, bool>::new();
    for instruction in program.instructions() {
        match instruction.operation() {
            Some(Op::Loop { .. }) => loop_depth += 1,
            Some(Op::EndLoop) => loop_depth -= 1,
            _ => {}
        }
        let cost = if loop_depth > 0 { PREAMBLE_COST } else { 1 };
        candidates.extend(constant_load(instruction).map(|(value, constant)| (value, constant, cost)));
        for (index, operand) in instruction.operands.iter().enumerate() {
            let Some(value) = operand.register() else { continue };
            let last =
                Source::Special { first: crate::isa::UNIFORM_HALVES as u16 - 2, size: program.values[value].size };
            needs_register[value] |= op::machine_operation(instruction).is_none() || !accepts(instruction, index, last);
        }
    }
    candidates.retain(|candidate| !needs_register[candidate.0]);
    candidates
}
