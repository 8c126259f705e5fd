//! Replaces phis with copies, and gives each constraint a short-lived value of its own.
//!
//! ```text
//! b1: jump                            b1: %t = copy %0; jump
//! b2: %1 = phi b1: %0, ...     =>     b2: %1 = copy %t
//!     export %1@4                         %u = copy %1; export %u@4
//! ```
//!
//! Afterwards the constraints can always be met, and coalescing removes the copies that were not needed.

use cranelift_entity::SecondaryMap;

use crate::{BlockId, Constraint, Flow, Instruction, Kind, Line, Operation, Program, Shape, Source, Value};

/// Copies that happen at once, gathered one by one.
#[derive(Clone, Default)]
pub(super) struct Copies(Vec<(Value, Source, Line)>);

impl Copies {
    pub(super) fn add(&mut self, result: Value, source: Source, line: Line) {
        self.0.push((result, source, line));
    }

    /// The instruction for the copies so far, if there are any.
    pub(super) fn take<O>(&mut self) -> Option<Instruction<O>> {
        let line = self.0.first()?.2;
        let copies = std::mem::take(&mut self.0);
        let results = copies.iter().map(|copy| copy.0.into());
        Some(Instruction::new(Kind::Copy, results, copies.iter().map(|copy| copy.1.into()), line))
    }
}

pub(super) fn isolate<O: Operation>(program: &Program<O>) -> Program<&O> {
    let mut isolated = program.without_instructions();
    let (mut entering, mut leaving) = phi_copies(program, &mut isolated);
    for &block in &program.layout {
        isolated.start_block(block);
        isolated.extend(entering[block].take());
        for instruction in &program.blocks[block].instructions {
            let kind = match &instruction.kind {
                Kind::Phi(_) => continue,
                Kind::Copy => Kind::Copy,
                Kind::Target(operation) => {
                    for flow in Flow::BOTH.into_iter().filter(|&flow| operation.leaves(flow)) {
                        isolated.extend(leaving[block][flow as usize].take());
                    }
                    Kind::Target(operation)
                }
            };
            let (results, operands) = (instruction.results.clone(), instruction.operands.clone());
            append_isolated(&mut isolated, Instruction { kind, results, operands, line: instruction.line });
        }
        isolated.extend(leaving[block].iter_mut().filter_map(Copies::take));
        isolated.blocks[block].instructions.shrink_to_fit();
    }
    isolated
}

/// The copies with which each block starts, and those with which it leaves each flow.
fn phi_copies<O>(
    program: &Program<O>,
    isolated: &mut Program<&O>,
) -> (SecondaryMap<BlockId, Copies>, SecondaryMap<BlockId, [Copies; 2]>) {
    let predecessors = Flow::BOTH.map(|flow| program.predecessors(flow));
    let (mut entering, mut leaving) = (SecondaryMap::<_, Copies>::new(), SecondaryMap::<_, [Copies; 2]>::new());
    let mut sources = SecondaryMap::<BlockId, Option<Source>>::new();
    for &block in &program.layout {
        for phi in &program.blocks[block].instructions {
            let Kind::Phi(incoming) = &phi.kind else { break };
            let result = phi.results[0].value;
            let (shape, flow) = (program.values[result], program.class_of(result).flow as usize);
            let carrier = isolated.new_value(shape);
            entering[block].add(result, carrier.into(), phi.line);
            for (&from, operand) in incoming.iter().zip(&phi.operands) {
                sources[from] = Some(operand.source);
            }
            for &from in &predecessors[flow][block] {
                let source = sources[from].unwrap_or(Source::Undefined { size: shape.size });
                leaving[from][flow].add(carrier, source, phi.line);
            }
            for &from in incoming {
                sources[from] = None;
            }
        }
    }
    (entering, leaving)
}

fn append_isolated<O>(program: &mut Program<O>, mut instruction: Instruction<O>) {
    let (mut before, mut after, line) = (Copies::default(), Copies::default(), instruction.line);
    for (index, operand) in instruction.operands.iter_mut().enumerate() {
        let tied = instruction.results.iter().find(|result| result.constraint == Constraint::Tied(index as u8));
        let shape = match (tied, operand.register()) {
            (Some(result), _) => Shape { size: program.size_of(operand.source), ..program.values[result.value] },
            (None, Some(value)) if operand.fixed.is_some() => program.values[value],
            _ => continue,
        };
        let temporary = program.new_value(shape);
        before.add(temporary, std::mem::replace(&mut operand.source, temporary.into()), line);
    }
    for result in &mut instruction.results {
        if matches!(result.constraint, Constraint::Fixed(_) | Constraint::Tied(_)) {
            let temporary = program.new_value(program.values[result.value]);
            after.add(std::mem::replace(&mut result.value, temporary), temporary.into(), line);
        }
    }
    program.extend(before.take().into_iter().chain([instruction]).chain(after.take()));
}
