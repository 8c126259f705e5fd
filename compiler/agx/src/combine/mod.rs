//! Fuses instructions into their users, and reuses those computed before.
//!
//! It goes forward, so the definition of every operand is already in its best form. A rule only rewrites the instruction
//! at hand. What it makes unused is left to dead-code elimination, so use counts here only steer and never decide.

mod bits;
mod floats;
mod sums;

use cranelift_entity::SecondaryMap;
use nir_backend::{Available, BlockId, Kind, Operand, ReuseScope, Source, Value};
use smallvec::SmallVec;

use crate::isa::settings::IntegerCondition;
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{Instruction, Op, Program, constant_of, machine_operation};

/// Each gives a better form of an expression, or `None`.
const RULES: &[fn(&Facts, &Expression) -> Option<Expression>] = &[
    fuse_condition,
    floats::fold_source_modifiers,
    floats::fold_into_result,
    sums::fold_extension,
    sums::fold_shift,
    sums::fold_product,
    bits::fold_not,
    bits::fold_mask,
    bits::fold_shift_pair,
];

/// What a machine instruction computes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    operation: Operation,
    operands: SmallVec<[Operand; 3]>,
    /// The size of the result, or 0 without one.
    halves: u8,
}

impl Expression {
    fn is(&self, opcode: Opcode) -> bool {
        self.operation.opcode == opcode
    }

    fn constant(&self, index: usize) -> Option<u64> {
        constant_of(*self.operands.get(index)?)
    }

    /// Another way to compute the same result.
    fn instead(&self, operation: Operation, operands: &[Operand]) -> Self {
        Expression { operation, operands: operands.into(), halves: self.halves }
    }

    fn with_operand(&self, index: usize, operand: Operand) -> Self {
        let mut changed = self.clone();
        changed.operands[index] = operand;
        changed
    }
}

#[derive(Clone)]
struct Definition {
    expression: Expression,
    block: BlockId,
    /// The bits of the value that can be set.
    possible_ones: u64,
}

/// What is known at the instruction at hand.
struct Facts<'a> {
    program: &'a Program,
    block: BlockId,
    /// Of the values that are plain arithmetic.
    definitions: SecondaryMap<Value, Option<Box<Definition>>>,
    uses: SecondaryMap<Value, u32>,
}

impl Facts<'_> {
    fn definition(&self, operand: Operand) -> Option<&Definition> {
        self.definitions[operand.register()?].as_deref()
    }

    fn expression(&self, operand: Operand) -> Option<&Expression> {
        self.definition(operand).map(|definition| &definition.expression)
    }

    /// The expression of `operand`, if computing it here instead costs nothing.
    fn movable(&self, operand: Operand) -> Option<&Expression> {
        let is_movable = self.uses[operand.register()?] == 1 && self.definition(operand)?.block == self.block;
        self.expression(operand).filter(|_| is_movable)
    }

    fn halves(&self, operand: Operand) -> u8 {
        self.program.size_of(operand.source)
    }
}

struct Combiner<'a> {
    facts: Facts<'a>,
    available: Available<Expression>,
    /// The arms and loop bodies that are still open.
    scopes: Vec<ReuseScope>,
    replacements: SecondaryMap<Value, Option<Source>>,
}

pub(crate) fn combine(program: &mut Program) {
    let uses = program.use_counts();
    let mut blocks = std::mem::take(&mut program.blocks);
    let facts = Facts { program, block: program.layout[0], definitions: SecondaryMap::new(), uses };
    let mut combiner =
        Combiner { facts, available: Available::default(), scopes: Vec::new(), replacements: SecondaryMap::new() };
    for &block in &program.layout {
        combiner.facts.block = block;
        for instruction in &mut blocks[block].instructions {
            combiner.visit(instruction);
        }
    }
    let instructions = blocks.values_mut().flat_map(|block| &mut block.instructions);
    for phi in instructions.filter(|phi| matches!(phi.kind, Kind::Phi(_))) {
        combiner.replace_operands(phi);
    }
    program.blocks = blocks;
}

impl Combiner<'_> {
    fn replace_operands(&self, instruction: &mut Instruction) {
        for operand in &mut instruction.operands {
            operand.source = operand.register().and_then(|value| self.replacements[value]).unwrap_or(operand.source);
        }
    }

    fn visit(&mut self, instruction: &mut Instruction) {
        self.replace_operands(instruction);
        if let Some(operation) = machine_operation(instruction) {
            let result = instruction.results.first().map(|result| result.value);
            let halves = result.map_or(0, |value| self.facts.program.values[value].size);
            let mut expression = Expression { operation, operands: instruction.operands.clone(), halves };
            while let Some(better) = RULES.iter().find_map(|rule| rule(&self.facts, &expression)) {
                expression = better;
            }
            instruction.kind = Kind::Target(expression.operation.into());
            instruction.operands.clone_from(&expression.operands);
            if let Some(value) = result.filter(|_| expression.operation.is_arithmetic()) {
                self.define(value, expression);
            }
        }
        if let Some(&op) = instruction.operation() {
            self.follow_control_flow(op);
        }
    }

    fn follow_control_flow(&mut self, op: Op) {
        if matches!(op, Op::Else | Op::EndIf | Op::EndLoop)
            && let Some(scope) = self.scopes.pop()
        {
            self.available.close_scope(scope);
        }
        if op.is_if() || matches!(op, Op::Else | Op::Loop { .. }) {
            self.scopes.push(self.available.open_scope());
        }
    }

    fn define(&mut self, value: Value, expression: Expression) {
        let facts = &mut self.facts;
        let same = bits::unchanged_operand(facts, &expression).or_else(|| self.available.get(&expression));
        if same.is_none() {
            self.available.insert(expression.clone(), value.into());
        }
        if let Some(earlier) = same.and_then(Source::register) {
            facts.uses[earlier] += facts.uses[value].saturating_sub(1).max(1);
        }
        self.replacements[value] = same;
        let possible_ones = bits::possible_ones(facts, &expression);
        facts.definitions[value] = Some(Box::new(Definition { expression, block: facts.block, possible_ones }));
    }
}

/// A test of a boolean becomes the comparison that made it: `if (a < b ? 1 : 0) != 0` is `if a < b`.
fn fuse_condition(facts: &Facts, user: &Expression) -> Option<Expression> {
    let tests_equality = user.operation.get(Setting::IntegerCondition) == IntegerCondition::Equal as u8;
    if user.constant(1) != Some(0) || !tests_equality || !user.operation.opcode.has(Setting::IntegerCondition) {
        return None;
    }
    let select = facts
        .expression(user.operands[0])
        .filter(|def| def.is(Opcode::IntegerSelect) || def.is(Opcode::FloatSelect))?;
    let (is_zero_if_true, is_zero_if_false) = (select.constant(2)? == 0, select.constant(3)? == 0);
    if is_zero_if_true == is_zero_if_false {
        return None;
    }

    let mut fused = user.clone();
    fused.operation.opcode = user.operation.opcode.comparing_like(select.operation.opcode);
    for setting in [Setting::IntegerCondition, Setting::FloatCondition] {
        fused.operation = fused.operation.with(setting, select.operation.get(setting));
    }
    fused.operands[..2].copy_from_slice(&select.operands[..2]);
    match (is_zero_if_true, user.is(Opcode::IntegerSelect)) {
        (true, _) => {}
        (false, true) => fused.operands.swap(2, 3),
        (false, false) => fused.operation = fused.operation.inverted(),
    }
    Some(fused)
}
