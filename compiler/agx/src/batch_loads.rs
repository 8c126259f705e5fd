//! Starts the next few loads before waiting for the first, so that they overlap and one `wait` serves them all.
//!
//! ```text
//! %1 = load a          %1 = load a
//! %2 = fmul %1, k      %3 = iadd b, 4
//! %3 = iadd b, 4  =>   %4 = load %3
//! %4 = load %3         %2 = fmul %1, k
//! ```
//!
//! Only a load and the arithmetic that it needs move up, and never past a write to memory.

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Value};

use crate::isa::{Opcode, SLOT_CAPACITY, Setting};
use crate::op::{Instruction, Op, Program, machine_operation};

/// How many instructions ahead to look for loads.
const WINDOW: usize = 48;
/// How many half registers the loads of one batch may fill.
const BATCH_HALVES: u32 = 32;

fn is_load(instruction: &Instruction) -> bool {
    machine_operation(instruction).is_some_and(|operation| {
        use Opcode::{DeviceLoad, StackLoad, TextureLoad, TextureSample};
        matches!(operation.opcode, DeviceLoad | StackLoad | TextureLoad | TextureSample) && !operation.is_coherent()
    })
}

/// Whether its place among the other instructions matters only through its operands.
fn is_pure(instruction: &Instruction) -> bool {
    let is_interpolation = |opcode: Opcode| opcode.has(Setting::Channels);
    instruction.kind == Kind::Copy
        || machine_operation(instruction)
            .is_some_and(|operation| operation.is_arithmetic() || is_interpolation(operation.opcode))
}

/// Whether a load may move up past it.
fn lets_loads_pass(instruction: &Instruction) -> bool {
    use Opcode::{SamplerStateStore, StoreVarying, ThreadgroupLoad, ThreadgroupStore};
    let is_other_memory = |opcode| matches!(opcode, StoreVarying | ThreadgroupLoad | ThreadgroupStore);
    let is_state_store = |opcode| matches!(opcode, Opcode::TextureStateStore | SamplerStateStore);
    match instruction.operation() {
        Some(Op::Machine(operation)) if is_other_memory(operation.opcode) || is_state_store(operation.opcode) => true,
        Some(Op::StoreUniform(_)) => true,
        _ => is_pure(instruction) || is_load(instruction),
    }
}

/// The loads that have started since the last wait.
#[derive(Default)]
struct Batch {
    number: u32,
    loads: u8,
    halves: u32,
    /// The last batch that each value has to wait for.
    waits_for: SecondaryMap<Value, u32>,
}

impl Batch {
    fn start_next(&mut self) {
        (self.number, self.loads, self.halves) = (self.number + 1, 0, 0);
    }

    fn blocks(&self, instruction: &Instruction) -> bool {
        instruction.uses().any(|value| self.waits_for[value] == self.number)
    }

    fn block_results(&mut self, instruction: &Instruction) {
        for result in &instruction.results {
            self.waits_for[result.value] = self.number;
        }
    }

    /// Counts `load` in, and says whether there was room for it.
    fn add(&mut self, program: &Program, load: &Instruction) -> bool {
        self.loads = self.loads.saturating_add(1);
        self.halves += load.results.iter().map(|result| u32::from(program.values[result.value].size)).sum::<u32>();
        self.block_results(load);
        self.loads <= SLOT_CAPACITY && self.halves <= BATCH_HALVES
    }

    /// Moves to the front of `window` the loads that can join, with what they need. Gives how many instructions that is.
    fn gather(&mut self, program: &Program, window: &mut [Instruction]) -> usize {
        let mut moves = Vec::new();
        for instruction in window.iter().take_while(|instruction| lets_loads_pass(instruction)) {
            let is_ready = !self.blocks(instruction);
            moves.push(is_ready && is_load(instruction) && self.add(program, instruction));
            if !(is_ready && is_pure(instruction)) {
                self.block_results(instruction);
            }
        }
        let mut needed = Vec::new();
        for (instruction, moves) in window.iter().zip(&mut moves).rev() {
            *moves |= instruction.results.iter().any(|result| needed.contains(&result.value));
            needed.extend(instruction.uses().filter(|_| *moves));
        }
        let mut front = 0;
        for index in (0..moves.len()).filter(|&index| moves[index]) {
            window[front..=index].rotate_right(1);
            front += 1;
        }
        front
    }
}

pub(crate) fn batch_loads(program: &mut Program) {
    let mut batch = Batch::default();
    for block in program.layout.clone() {
        let mut code = std::mem::take(&mut program.blocks[block].instructions);
        batch.start_next();
        let mut next = 0;
        while let Some(instruction) = code.get(next) {
            if batch.blocks(instruction) && instruction.kind != Kind::Copy {
                let end = code.len().min(next + WINDOW);
                next += batch.gather(program, &mut code[next..end]);
                batch.start_next();
                continue;
            }
            if is_load(instruction) {
                batch.add(program, instruction);
            } else if batch.blocks(instruction) {
                batch.block_results(instruction);
            }
            next += 1;
        }
        program.blocks[block].instructions = code;
    }
}
