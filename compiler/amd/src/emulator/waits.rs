//! The operations in flight, and the check that nothing touches their registers before it has waited for them.
//!
//! The emulator does every access at once. This module remembers what the hardware might not have done yet.

use crate::isa::{Access, Counter, Generation, Queue, Registers, Trait, Wait};

struct Operation {
    queue: Queue,
    /// What a load will write, or an export has still to read.
    registers: Registers,
    lanes: u64,
    /// Loads half of a register.
    is_half: bool,
    /// How many later operations complete after it.
    followers: u8,
}

#[derive(Default)]
pub(super) struct InFlight(Vec<Operation>);

impl InFlight {
    /// Checks an instruction that runs in `lanes`, and records it if it is counted.
    pub(super) fn admit(&mut self, access: &Access, lanes: u64) -> Result<(), String> {
        let (instruction, generation) = (access.instruction, access.instruction.generation);
        let wait = Wait::of(instruction);
        if wait != Wait::NONE {
            self.complete(wait, generation);
        }
        let queue = Queue::of(instruction);
        for operation in &self.0 {
            if operation.registers.meets(access.reads | access.writes) {
                operation.check(access, queue, lanes)?;
            }
        }
        let Some(queue) = queue else { return Ok(()) };
        self.0.iter_mut().filter(|it| it.queue.precedes(queue, generation)).for_each(|it| it.followers += 1);
        // A counter cannot pass its largest value: the wave stalls instead.
        self.complete(Wait::NONE, generation);
        let registers = match queue {
            Queue::Exports(_) => access.reads | Registers::EXEC,
            _ => access.writes,
        };
        if registers != Registers::NONE {
            let is_half = instruction.opcode.has(Trait::Half);
            self.0.push(Operation { queue, registers, lanes, is_half, followers: 0 });
        }
        Ok(())
    }

    fn complete(&mut self, wait: Wait, generation: Generation) {
        self.0.retain(|operation| operation.followers < wait.0[operation.queue.counter(generation) as usize]);
    }
}

impl Operation {
    /// Fails unless an instruction, which goes to `queue`, may touch these registers already.
    fn check(&self, access: &Access, queue: Option<Queue>, lanes: u64) -> Result<(), String> {
        let (opcode, generation) = (access.instruction.opcode, access.instruction.generation);
        let is_export = matches!(self.queue, Queue::Exports(_));
        let lands_later = queue == Some(self.queue)
            && match self.queue {
                Queue::DataShare | Queue::GlobalDataShare => true,
                Queue::Loads | Queue::Samples | Queue::Rays => {
                    generation < Generation::Rdna4 || self.is_half && opcode.has(Trait::Half)
                }
                _ => false,
            };
        let reads = if is_export { Registers::NONE } else { access.reads };
        let writes = if lands_later { Registers::NONE } else { access.writes };
        // After RDNA2, a load may undo what the vector ALU writes to its other lanes.
        let spoils_other_lanes = generation > Generation::Rdna2
            && opcode.format().is_vector_alu()
            && self.queue.counter(generation) != Counter::Export;
        let touched = match self.lanes & lanes {
            0 if spoils_other_lanes => reads & !Registers::VECTORS | writes,
            0 => (reads | writes) & !Registers::VECTORS,
            _ => reads | writes,
        };
        let Some(register) = (touched & self.registers).first() else { return Ok(()) };
        let operation = if is_export { "an export that reads" } else { "a load into" };
        let counter = self.queue.counter(generation).name(generation);
        Err(format!("{operation} {register} has not been waited for, which takes {counter}({})", self.followers))
    }
}
