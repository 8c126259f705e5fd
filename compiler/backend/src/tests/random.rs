//! Random programs with every kind of constraint and of control flow, for the checker to prove.

use fastrand::Rng;

use super::{SCALAR, SCALAR_SLOTS, SLOTS, Toy, VECTOR, program};
use crate::{BlockId, Class, Constraint, Flow, Operand, Program, Source, Value, allocate, check};

#[test]
fn random_programs_are_allocated_right() {
    for seed in 0..100 {
        prove(seed, &generate(seed, program(128)));
    }
}

#[test]
fn random_programs_are_spilled_right() {
    let mut spilled = 0;
    for seed in 0..60 {
        let mut program = program(24);
        program.classes[VECTOR.index()].spills_to = Some(SLOTS);
        program.classes[SCALAR.index()].spills_to = Some(SCALAR_SLOTS);
        program.classes[SCALAR.index()].general.end = 24;
        spilled += u32::from(prove(seed, &generate(seed, program)) > 0);
    }
    assert!(spilled > 15, "only {spilled} programs spilled");
}

/// Gives the number of spill slots used.
fn prove(seed: u64, program: &Program<Toy>) -> u32 {
    let proof = allocate(program).and_then(|allocation| check::allocation(program, &allocation).map(|()| allocation));
    proof.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{program}")).registers_used[SLOTS.index()]
}

fn generate(seed: u64, program: Program<Toy>) -> Program<Toy> {
    let mut generator = Generator { random: Rng::with_seed(seed), program, scope: Vec::new(), variables: Vec::new() };
    for class in [VECTOR, SCALAR] {
        let variable = generator.program.value(class, 1);
        generator.program.copy(variable, Source::Undefined { size: 1 });
        generator.program.copy(variable, Source::Constant { bits: 1, size: 1 });
        generator.variables.push(variable);
        generator.scope.push(variable);
    }
    generator.statements(3);
    generator.statements(2);
    generator.program
}

struct Generator {
    random: Rng,
    program: Program<Toy>,
    /// The values that may be read here.
    scope: Vec<Value>,
    variables: Vec<Value>,
}

impl Generator {
    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(2..9) {
            match self.random.u32(0..if depth == 0 { 10 } else { 13 }) {
                0..=4 => self.operation(),
                5 | 6 => self.collect(),
                7 | 8 => self.split(),
                9 => self.assign(),
                10 | 11 => self.branch(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
    }

    fn new_value(&mut self) -> Value {
        let class = [VECTOR, VECTOR, SCALAR][self.random.usize(..3)];
        self.program.value(class, [1, 1, 1, 2, 3, 4][self.random.usize(..6)])
    }

    /// Something that can be copied to `size` registers of `class`.
    fn source(&mut self, class: Class, size: u8) -> Source {
        let fits = |value: &Value| {
            let shape = self.program.values[*value];
            shape.size == size && (shape.class == class || class == VECTOR)
        };
        let values: Vec<_> = self.scope.iter().copied().filter(fits).collect();
        match (self.random.u32(..12), self.random.choice(values)) {
            (0, _) => Source::Undefined { size },
            (1, _) => Source::Special { first: self.random.u16(..4), size },
            (2, _) | (_, None) => Source::Constant { bits: self.random.u64(..3), size },
            (_, Some(value)) => value.into(),
        }
    }

    fn source_for(&mut self, result: Value) -> Source {
        self.source(self.program.values[result].class, self.program.values[result].size)
    }

    fn operation(&mut self) {
        let result = self.new_value();
        let mut operands = vec![Operand::from(self.source_for(result))];
        let constraint = match self.random.u32(..10) {
            0 => Constraint::Fixed(4 * self.random.u16(..2)),
            1 => Constraint::Tied(0),
            2 => Constraint::Prefer(240),
            3 => Constraint::PreferOperand(0),
            _ => Constraint::Any,
        };
        for register in [0, 4] {
            let value = self.scope[self.random.usize(..self.scope.len())];
            operands.push(if self.random.u32(..5) == 0 { value.fixed(register) } else { value.into() });
        }
        self.program.emit(Toy("compute"), [result.constrained(constraint)], operands);
        self.scope.push(result);
    }

    fn collect(&mut self) {
        let result = self.new_value();
        let shape = self.program.values[result];
        let size = if shape.size == 4 { self.random.u8(1..=2) } else { 1 };
        let parts: Vec<_> = (0..shape.size / size).map(|_| self.source(shape.class, size)).collect();
        self.program.collect(result, parts);
        self.scope.push(result);
    }

    fn split(&mut self) {
        let whole = self.scope[self.random.usize(..self.scope.len())];
        let shape = self.program.values[whole];
        let parts: Vec<_> = (0..shape.size).map(|_| self.program.value(shape.class, 1)).collect();
        self.program.split(parts.iter().copied(), whole);
        self.scope.extend(parts);
    }

    fn assign(&mut self) {
        let variable = self.variables[self.random.usize(..2)];
        let source = self.source_for(variable);
        if self.random.bool() {
            self.program.copy(variable, source);
        } else {
            self.program.emit(Toy("update"), [variable.into()], [variable.into(), source.into()]);
        }
    }

    fn phi_results(&mut self) -> Vec<Value> {
        (0..self.random.u32(..5)).map(|_| self.new_value()).collect()
    }

    /// Ends the current block with a jump, and gives it with a source for each of `phis`.
    fn leave(&mut self, phis: &[Value]) -> (BlockId, Vec<Source>) {
        let sources = phis.iter().map(|&phi| self.source_for(phi)).collect();
        self.program.consume("mask", &[self.scope[self.random.usize(..self.scope.len())]]);
        self.program.consume("jump", &[self.variables[1]]);
        (self.program.current_block(), sources)
    }

    fn add_phis(&mut self, block: BlockId, phis: &[Value], arrivals: &[(BlockId, Vec<Source>)]) {
        for (index, &phi) in phis.iter().enumerate() {
            let flow = self.program.class_of(phi).flow;
            let edges =
                arrivals.iter().filter(|(from, _)| self.program.blocks[*from].successors(flow).contains(&block));
            let incoming: Vec<_> = edges.map(|(from, sources)| (*from, sources[index])).collect();
            self.program.add_phi(block, phi, incoming);
        }
    }

    /// An `if`, uniform or divergent. What its first side defines is sometimes read after it.
    fn branch(&mut self, depth: u32) {
        let (phis, outer, is_uniform) = (self.phi_results(), self.scope.len(), self.random.bool());
        let (before, _) = self.leave(&[]);
        self.program.block_after(&[before], &[before]);
        self.statements(depth);
        let then = self.leave(&phis);
        let survivor = self.scope.drain(outer..).next_back().filter(|_| self.random.bool());
        self.program.block_after(&[before], &[if is_uniform { before } else { then.0 }]);
        self.statements(depth);
        let otherwise = self.leave(&phis);
        self.scope.truncate(outer);
        let both = [then.0, otherwise.0];
        let join = self.program.block_after(&both, &both[usize::from(!is_uniform)..]);
        self.add_phis(join, &phis, &[then, otherwise]);
        self.scope.extend(phis.into_iter().chain(survivor));
    }

    /// A loop whose last block both goes back and leaves, so that its back edge is critical.
    fn repeat(&mut self, depth: u32) {
        let phis = self.phi_results();
        let entry = self.leave(&phis);
        let header = self.program.block_after(&[entry.0], &[entry.0]);
        self.scope.extend(&phis);
        self.statements(depth);
        let latch = self.leave(&phis);
        Flow::BOTH.into_iter().for_each(|flow| self.program.add_edge(flow, latch.0, header));
        self.program.block_after(&[latch.0], &[latch.0]);
        self.add_phis(header, &phis, &[entry, latch]);
    }
}
