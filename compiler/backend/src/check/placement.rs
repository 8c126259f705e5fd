//! Checks each allocated instruction on its own: that it is the program's, in registers that it may use.

use crate::{
    Action, Allocated, Allocation, Constraint, Error, Flow, Instruction, Operand, Operation, Program, Registers, Value,
};

pub(super) fn check<O: Operation>(program: &Program<O>, allocation: &Allocation<O>) -> Result<(), Error> {
    if !allocation.blocks.iter().map(|(block, _)| block).eq(&program.layout) {
        return Err(Error::internal(None, "the blocks have changed"));
    }
    let named = named_registers(program);
    let is_usable = |registers: Registers| {
        let general = &program.classes[registers.class.index()].general;
        registers.range().all(|register| general.contains(&register) || named.contains(&(registers.class, register)))
    };
    for (block, code) in &allocation.blocks {
        let mut operations = program.blocks[*block].instructions.iter().filter(|other| other.operation().is_some());
        let mut has_left = [false; 2];
        for allocated in code {
            let is_right = if let Action::Target(operation) = &allocated.action {
                for flow in Flow::BOTH {
                    has_left[flow as usize] |= operation.leaves(flow);
                }
                operations.next().is_some_and(|instruction| is_placement_of(program, instruction, allocated))
            } else {
                let class = &program.classes[allocated.results[0].class.index()];
                let is_movable =
                    |moved: Registers| moved.size <= class.widest_move && moved.first.is_multiple_of(moved.size.into());
                !has_left[class.flow as usize] && allocated.writes_and_reads().all(is_movable)
            };
            if !is_right || !allocated.writes_and_reads().all(is_usable) {
                return Err(Error::internal(allocated.line, format!("misplaced in {block}: {allocated:?}")));
            }
        }
        if let Some(lost) = operations.next() {
            return Err(Error::internal(lost.line, "an operation is lost"));
        }
    }
    Ok(())
}

/// The registers that constraints name.
fn named_registers<O>(program: &Program<O>) -> std::collections::BTreeSet<(crate::Class, u16)> {
    let named = program.instructions().flat_map(|instruction| {
        let results = instruction.results.iter().filter_map(|result| match result.constraint {
            Constraint::Fixed(first) | Constraint::Prefer(first) => Some((result.value, first)),
            _ => None,
        });
        results.chain(instruction.operands.iter().filter_map(|operand| operand.register().zip(operand.fixed)))
    });
    let registers = |(value, first): (Value, u16)| {
        program.parts(value).map(move |part| (program.values[value].class, first + u16::from(part.offset)))
    };
    named.flat_map(registers).collect()
}

fn is_placement_of<O>(program: &Program<O>, instruction: &Instruction<O>, allocated: &Allocated<O>) -> bool {
    let has_shape = |value: Value, registers: Registers| {
        let shape = program.values[value];
        (registers.class, registers.size, registers.first % u16::from(shape.alignment)) == (shape.class, shape.size, 0)
    };
    let is_tied =
        |index: usize| instruction.results.iter().any(|result| result.constraint == Constraint::Tied(index as u8));
    let operand_is_right = |(index, (operand, placed)): (usize, (&Operand, &Operand<Registers>))| {
        operand.modifiers == placed.modifiers
            && match (operand.register(), placed.register()) {
                (_, Some(registers)) if operand.fixed.is_some_and(|first| first != registers.first) => false,
                (_, Some(registers)) if is_tied(index) => registers.size == program.size_of(operand.source),
                (Some(value), Some(registers)) => has_shape(value, registers),
                _ => operand.source.map(drop) == placed.source.map(drop),
            }
    };
    let results_are_right = instruction.results.iter().zip(&allocated.results).all(|(result, &registers)| {
        let starts_here = |other: Registers| (other.class, other.first) == (registers.class, registers.first);
        has_shape(result.value, registers)
            && match result.constraint {
                Constraint::Fixed(first) => registers.first == first,
                Constraint::Tied(index) => allocated.operands[usize::from(index)].register().is_some_and(starts_here),
                _ => true,
            }
            && allocated.results.iter().filter(|other| other.overlaps(registers)).count() == 1
    });
    (instruction.results.len(), instruction.operands.len()) == (allocated.results.len(), allocated.operands.len())
        && results_are_right
        && instruction.operands.iter().zip(&allocated.operands).enumerate().all(operand_is_right)
}
