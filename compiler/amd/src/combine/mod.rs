//! Folds instructions into their users. A rule rewrites the user, and leaves the rest to dead-code elimination.
//!
//! No rule makes an instruction that would need a further copy to be legal.

mod fuse;
mod mixed;
mod modifiers;
mod packed;
mod scalar;
mod unused;

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Definition, Kind, Operand, Source, Value, is_dead};
use smallvec::SmallVec;

use crate::abi::Launch;
use crate::isa::{Form, Format, Generation, Modifiers, Role, Wave};
use crate::legalize::is_legal;
use crate::machine::{Hardware, Instruction, Op, Program, WHOLE_WAVE, definitions, hardware};

/// What an instruction computes, apart from where it puts the result.
#[derive(Clone)]
struct Expression {
    operation: Hardware,
    operands: SmallVec<[Operand; 3]>,
}

impl Expression {
    fn new(operation: impl Into<Hardware>, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { operation: operation.into(), operands: operands.into_iter().collect() }
    }

    /// Whether it has no modifiers, on itself or on an operand.
    fn is_plain(&self) -> bool {
        self.operation.modifiers == Modifiers::default() && self.operands.iter().all(is_unmodified)
    }
}

fn is_unmodified(operand: &Operand) -> bool {
    operand.modifiers == nir_backend::Modifiers::default()
}

type Rule = fn(&Combiner, &Expression) -> Option<Expression>;

/// Each list is tried on every instruction before the next: sub-dword and DPP forms would stand in the way of fusing.
const ROUNDS: [&[Rule]; 3] = [
    &[
        unused::unexported_channels,
        modifiers::sign_of_input,
        fuse::multiply_add,
        fuse::scalar_multiply_add,
        fuse::three_operands,
        fuse::carry_in,
        fuse::inverted_operand,
        modifiers::scale_of_output,
        modifiers::clamp_of_output,
        packed::multiply_add,
        packed::clamp_of_output,
        scalar::negated_result,
        scalar::negated_operand,
        scalar::shift_add,
        scalar::straight_to_exec,
    ],
    &[
        mixed::narrow_result,
        mixed::narrow_sources,
        modifiers::other_lane,
        modifiers::part_of_input,
        modifiers::part_of_output,
    ],
    &[unused::atomic_result],
];

/// `may_scale` tells whether the shader's float controls allow output scaling.
pub(crate) fn combine(program: &mut Program, launch: &Launch, may_scale: bool) {
    let mut combiner = Combiner::new(program, launch, may_scale);
    for rules in ROUNDS {
        for block in combiner.program.layout.clone() {
            combiner.same_exec_from = 0;
            for index in 0..combiner.program.blocks[block].instructions.len() {
                combiner.place = (block, index);
                combiner.apply(rules);
            }
        }
    }
}

struct Combiner<'a> {
    program: &'a mut Program,
    generation: Generation,
    wave: Wave,
    may_scale: bool,
    truncates_halves: bool,
    uses: SecondaryMap<Value, u32>,
    /// How many of the uses are by an addition that may take in a multiplication.
    additions: SecondaryMap<Value, u32>,
    /// Where the values are that a hardware operation defines. A variable is only ever defined by a copy.
    definitions: SecondaryMap<Value, Option<(BlockId, usize)>>,
    /// The instruction being rewritten.
    place: (BlockId, usize),
    /// The first instruction of its block that runs on the same lanes as it does.
    same_exec_from: usize,
}

impl<'a> Combiner<'a> {
    fn new(
        program: &'a mut Program,
        &Launch { generation, wave, truncates_halves, .. }: &Launch,
        may_scale: bool,
    ) -> Self {
        let (mut definitions, mut additions) = (SecondaryMap::new(), SecondaryMap::new());
        for (block, contents) in &program.blocks {
            for (index, instruction) in contents.instructions.iter().enumerate() {
                let Some(operation) = hardware(instruction) else { continue };
                instruction.results.iter().for_each(|result| definitions[result.value] = Some((block, index)));
                instruction.uses().filter(|_| fuse::is_addition(operation)).for_each(|value| additions[value] += 1);
            }
        }
        let (uses, place) = (program.use_counts(), (program.layout[0], 0));
        Self {
            program,
            generation,
            wave,
            may_scale,
            truncates_halves,
            uses,
            additions,
            definitions,
            place,
            same_exec_from: 0,
        }
    }

    fn at(&self, (block, index): (BlockId, usize)) -> &Instruction {
        &self.program.blocks[block].instructions[index]
    }

    fn results(&self) -> &[Definition] {
        &self.at(self.place).results
    }

    fn apply(&mut self, rules: &[Rule]) {
        let instruction = self.at(self.place);
        let Some(operation) = hardware(instruction).filter(|_| !is_dead(instruction, &self.uses)) else { return };
        let mut current = Expression::new(operation, instruction.operands.iter().copied());
        for rule in rules {
            if let Some(better) = rule(self, &current) {
                self.replace(&better);
                current = better;
            }
        }
        if self.truncates_halves {
            mixed::pack_in_place(self, &current);
        }
        if operation.writes_exec() {
            self.same_exec_from = self.place.1 + 1;
        }
    }

    fn replace(&mut self, expression: &Expression) {
        let results = self.results_for(expression.operation);
        let instruction = &mut self.program.blocks[self.place.0].instructions[self.place.1];
        let mut released: SmallVec<[Value; 8]> = instruction.uses().collect();
        instruction.kind = Kind::Target(Op::Hardware(expression.operation));
        instruction.operands.clone_from(&expression.operands);
        instruction.results = results;
        instruction.uses().for_each(|value| self.uses[value] += 1);
        while let Some(value) = released.pop() {
            self.uses[value] -= 1;
            let Some(place) = self.definitions[value].filter(|_| self.uses[value] == 0) else { continue };
            if is_dead(self.at(place), &self.uses) {
                released.extend(self.at(place).uses());
            }
        }
    }

    /// The first result stays, if the operation still has it. A rule changes an opcode only if no other is read.
    fn results_for(&mut self, operation: Hardware) -> SmallVec<[Definition; 2]> {
        let old = self.at(self.place);
        let has_result = !operation.writes_exec() && unused::returns_value(operation);
        if has_result && hardware(old).is_some_and(|old| old.opcode == operation.opcode) {
            return old.results.clone();
        }
        let first = old.results.first().map(|result| result.value).filter(|_| has_result);
        definitions(self.program, operation, first, self.wave)
    }

    /// What computes `source`, wherever that is.
    fn definition(&self, source: Source) -> Option<Expression> {
        let value = source.register().filter(|&value| self.program.values[value].class != WHOLE_WAVE)?;
        let instruction = self.at(self.definitions[value]?);
        let reads_exec = instruction.operands.iter().any(|operand| matches!(operand.source, Source::Special { .. }));
        let operation = hardware(instruction).filter(|_| instruction.results[0].value == value && !reads_exec)?;
        Some(Expression::new(operation, instruction.operands.iter().copied()))
    }

    /// What computes `source`, if that could as well be done here.
    fn nearby_definition(&self, source: Source) -> Option<Expression> {
        let (block, index) = self.definitions[source.register()?]?;
        let instruction = self.at((block, index));
        let is_near = block == self.place.0 && index >= self.same_exec_from;
        let has_one_result = instruction.results[1..].iter().all(|result| self.uses[result.value] == 0);
        let operation = hardware(instruction).filter(|_| is_near && has_one_result)?;
        Some(Expression::new(operation, instruction.operands.iter().copied()))
    }

    /// What computes `source`, if doing that here lets it go.
    fn absorbable(&self, source: Source) -> Option<Expression> {
        self.nearby_definition(source).filter(|_| source.register().is_some_and(|value| self.uses[value] == 1))
    }

    /// The same, for a rule that cannot take over a DPP or sub-dword form, or output modifiers.
    fn absorbable_native(&self, source: Source) -> Option<Expression> {
        self.absorbable(source).filter(|inner| inner.operation.modifiers == Modifiers::default())
    }

    fn if_legal(&self, expression: Expression) -> Option<Expression> {
        is_legal(self.program, self.generation, expression.operation, &expression.operands).then_some(expression)
    }
}

/// Whether it takes the usual modifiers.
fn is_native_vector_alu(operation: Hardware) -> bool {
    let format = operation.opcode.format();
    let is_packed = matches!(operation.opcode.role(), Role::Packed(_));
    format.is_vector_alu() && format != Format::Vinterp && !is_packed && operation.modifiers.form == Form::Native
}
