//! Inserts a wait before an instruction that touches a register which a memory operation still needs.
//!
//! One pass forwards does it. What is in flight at a branch is merged into its target, and a branch back to a loop's
//! start first waits for whatever was not in flight on the way in. The waits that selection made to order memory are
//! merged with these, without the counters on which nothing can be in flight.

use cranelift_entity::SecondaryMap;
use nir_backend::BlockId;

use super::clauses::goes_with;
use super::{Code, Item, Step};
use crate::isa::Opcode::{s_endpgm, s_sendmsg};
use crate::isa::{
    Access, Counter, DEALLOCATE_VGPRS, Field, Format, Generation, Instruction, Modifiers, Queue, Registers, Wait,
};

/// The most instructions of a clause whose waits are made before it.
const LOOKAHEAD: usize = 16;

#[derive(Clone)]
struct InFlight {
    queue: Queue,
    counter: Counter,
    /// The registers that a load will write, or that an export has yet to read.
    registers: Registers,
    /// It is complete once its counter is down to this.
    count: u8,
}

impl InFlight {
    fn is_like(&self, other: &Self) -> bool {
        (self.queue, self.registers) == (other.queue, other.registers)
    }

    fn is_export(&self) -> bool {
        matches!(self.queue, Queue::Exports(_))
    }
}

#[derive(Clone, Default)]
struct State {
    operations: Vec<InFlight>,
    /// A bit for each [`Counter`] that may be above zero.
    busy: u8,
}

impl State {
    fn merge(&mut self, other: &State) {
        other.operations.iter().for_each(|operation| self.add(operation.clone()));
        self.busy |= other.busy;
    }

    fn add(&mut self, new: InFlight) {
        match self.operations.iter_mut().find(|old| old.is_like(&new)) {
            Some(old) => old.count = old.count.min(new.count),
            None => self.operations.push(new),
        }
    }

    fn covers(&self, new: &InFlight) -> bool {
        self.operations.iter().any(|old| old.is_like(new) && old.count <= new.count)
    }

    fn is_busy(&self, counter: Counter) -> bool {
        self.busy >> counter as u8 & 1 != 0
    }

    fn needs(&self, &Access { instruction, reads, writes }: &Access, wait: &mut Wait) {
        let in_order = Queue::of(instruction).filter(|queue| match queue {
            Queue::Loads | Queue::Samples | Queue::Rays => instruction.generation < Generation::Rdna4,
            _ => *queue == Queue::DataShare,
        });
        for operation in &self.operations {
            let is_read = !operation.is_export() && reads.meets(operation.registers);
            let is_overwritten = in_order != Some(operation.queue) && writes.meets(operation.registers);
            if is_read || is_overwritten {
                wait.require(operation.counter, operation.count);
            }
        }
    }

    /// What the first of `steps` waits for. That includes what the rest of its run of waits, or of its clause, would.
    fn wait_before<'a>(&self, steps: impl Iterator<Item = &'a Instruction>) -> Wait {
        let (mut wait, mut first, mut loaded) = (Wait::NONE, None, Registers::NONE);
        for instruction in steps.take(LOOKAHEAD) {
            if first.is_none() && is_wait(instruction) {
                let limits = Wait::of(instruction).limits().filter(|&(counter, _)| self.is_busy(counter));
                limits.for_each(|(counter, limit)| wait.require(counter, limit));
                continue;
            }
            // The data share gains nothing from a clause.
            let is_in_clause = |first| goes_with(first, instruction) && instruction.opcode.format() != Format::Ds;
            if self.operations.is_empty() || !first.is_none_or(is_in_clause) {
                break;
            }
            let access = Access::of(instruction);
            if access.reads.meets(loaded) {
                break;
            }
            self.needs(&access, &mut wait);
            loaded |= access.writes;
            first = first.or(Some(instruction));
        }
        wait
    }

    fn complete(&mut self, wait: Wait) {
        self.operations.retain(|operation| operation.count < wait.0[operation.counter as usize]);
        wait.limits().filter(|&(_, limit)| limit == 0).for_each(|(counter, _)| self.busy &= !(1 << counter as u8));
    }

    fn issue(&mut self, instruction: &Instruction) {
        self.busy |= counter_bit(instruction);
        let Some(queue) = Queue::of(instruction) else { return };
        let counter = queue.counter(instruction.generation);
        for earlier in self.operations.iter_mut().filter(|it| it.queue.precedes(queue, instruction.generation)) {
            // The largest count would wait for nothing.
            earlier.count = (earlier.count + 1).min(Wait::NONE.0[counter as usize] - 1);
        }
        let Access { reads, writes, .. } = Access::of(instruction);
        let registers = if matches!(queue, Queue::Exports(_)) { reads | Registers::EXEC } else { writes };
        if registers != Registers::NONE {
            self.add(InFlight { queue, counter, registers, count: 0 });
        }
    }

    /// Whether stores alone would keep an ended wave's VGPRs from the next wave.
    fn has_only_stores_left(&self) -> bool {
        self.is_busy(Counter::Store) && !self.operations.iter().any(InFlight::is_export)
    }
}

pub(super) fn is_wait(instruction: &Instruction) -> bool {
    instruction.opcode.format() != Format::Vinterp && Wait::of(instruction) != Wait::NONE
}

fn counter_bit(instruction: &Instruction) -> u8 {
    let is_counted = instruction.opcode.format().is_vector_memory() || Queue::of(instruction).is_some();
    if is_counted { 1 << instruction.counter() as u8 } else { 0 }
}

/// With `frees_vgprs`, a wave that ends gives up its VGPRs without waiting for its stores.
pub(super) fn insert(code: &mut Code, frees_vgprs: bool) {
    let mut starts_loop = SecondaryMap::<BlockId, bool>::new();
    code.loops().iter().for_each(|found| starts_loop[found.header] = true);
    let ever_busy = code.instructions(0..code.0.len()).fold(0, |all, instruction| all | counter_bit(instruction));
    let mut at_label = SecondaryMap::<BlockId, State>::new();
    let mut is_behind = SecondaryMap::<BlockId, bool>::new();
    let mut state = State::default();
    let mut old = std::mem::take(&mut code.0).into_iter();
    while let Some(item) = old.next() {
        let Item::Step(mut step) = item else {
            if let Item::Label(block) = item {
                state.merge(&std::mem::take(&mut at_label[block]));
                if starts_loop[block] {
                    state.busy |= ever_busy;
                    (at_label[block], is_behind[block]) = (state.clone(), true);
                }
            }
            code.0.push(item);
            continue;
        };
        let following = old.as_slice().iter().map_while(Item::step);
        let mut wait = state.wait_before([&step].into_iter().chain(following).map(|step| &step.instruction));
        if let Some(header) = step.target.filter(|&target| is_behind[target]) {
            let new = state.operations.iter().filter(|operation| !at_label[header].covers(operation));
            new.for_each(|operation| wait.require(operation.counter, operation.count));
        }
        if wait != Wait::NONE || step.instruction.opcode.format() == Format::Vinterp {
            state.complete(wait);
            append_wait(code, wait, &mut step);
        }
        if frees_vgprs && step.instruction.opcode == s_endpgm && state.has_only_stores_left() {
            let message = Instruction::new(s_sendmsg, &[], &[]).with(Modifiers::immediate(DEALLOCATE_VGPRS));
            code.0.push(Item::Step(step.with(message)));
        }
        state.issue(&step.instruction);
        if let Some(target) = step.target.filter(|&target| !is_behind[target]) {
            at_label[target].merge(&state);
        }
        if !step.instruction.falls_through() {
            state = State::default();
        }
        if !is_wait(&step.instruction) {
            code.0.push(Item::Step(step));
        }
    }
}

/// An interpolation has a field of its own to wait for its attribute.
fn append_wait(code: &mut Code, mut wait: Wait, next: &mut Step) {
    if next.instruction.opcode.format() == Format::Vinterp {
        next.instruction.modifiers[Field::WaitExport] = wait.0[Counter::Export as usize];
        wait.take(Counter::Export);
    }
    let waits = wait.instructions(next.instruction.generation);
    code.0.extend(waits.into_iter().map(|wait| Item::Step(next.with(wait))));
}
