//! Removes the instructions whose results nothing needs.

use cranelift_entity::SecondaryMap;

use crate::{Instruction, Operation, Program, Value};

/// Whether `instruction` can go, given how often each value is read. The targets' optimizers ask this too.
///
/// An atomic has side effects, so it stays however late the last use of its result goes away.
pub fn is_dead<O: Operation>(instruction: &Instruction<O>, uses: &SecondaryMap<Value, u32>) -> bool {
    !instruction.results.is_empty()
        && instruction.results.iter().all(|result| uses[result.value] == 0)
        && !instruction.operation().is_some_and(O::has_side_effects)
}

/// Removes dead instructions, including those that only feed each other around a loop.
pub fn remove_dead_code<O: Operation>(program: &mut Program<O>) {
    let uses = needed_uses(program);
    for block in program.blocks.values_mut() {
        block.instructions.retain(|instruction| !is_dead(instruction, &uses));
    }
}

/// Counts the uses by instructions that stay, starting from those that stay whatever is used.
fn needed_uses<O: Operation>(program: &Program<O>) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::with_capacity(program.values.len());
    let instructions: Vec<_> = program.instructions().collect();
    let mut definitions = SecondaryMap::<Value, smallvec::SmallVec<[usize; 2]>>::with_capacity(program.values.len());
    for (index, instruction) in instructions.iter().enumerate() {
        for result in &instruction.results {
            definitions[result.value].push(index);
        }
    }
    let mut counted = vec![false; instructions.len()];
    let mut pending: Vec<_> = (0..instructions.len()).collect();
    while let Some(index) = pending.pop() {
        if counted[index] || is_dead(instructions[index], &uses) {
            continue;
        }
        counted[index] = true;
        for value in instructions[index].uses() {
            uses[value] += 1;
            pending.extend(definitions[value].drain(..));
        }
    }
    uses
}
