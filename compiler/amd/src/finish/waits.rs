//! Inserts `s_waitcnt` before an instruction that touches a register which a memory operation still needs.
//!
//! One pass forwards does it. What is in flight at a branch is merged into its target, and a branch back to a loop's
//! start first waits for whatever was not in flight on the way in.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use nir_backend::BlockId;
use smallvec::SmallVec;

use super::branches::falls_through;
use super::{Code, Item};
use crate::isa::{Counter, EXEC, Format, Instruction, Modifiers, Opcode, Operand, Role, Trait, Wait};

/// A wait also covers what this many following ALU instructions need, which would otherwise each wait again.
const LOOKAHEAD: usize = 6;

/// The queues in which operations complete in order, except that scalar loads complete in any.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    VectorLoad,
    /// Counted in order with the other vector loads, but may write its registers out of that order.
    Sample,
    DataShare,
    Scalar,
    Export,
}

impl Queue {
    fn of(instruction: &Instruction) -> Option<Self> {
        match instruction.opcode.format() {
            Format::Smem => Some(Self::Scalar),
            Format::Ds => Some(Self::DataShare),
            Format::Exp => Some(Self::Export),
            _ if instruction.results[0] == Operand::Off => None,
            Format::Mimg if instruction.source(1) != Operand::Off || instruction.opcode.has(Trait::Rays) => {
                Some(Self::Sample)
            }
            format => format.is_vector_memory().then_some(Self::VectorLoad),
        }
    }

    fn counter(self) -> Counter {
        match self {
            Self::VectorLoad | Self::Sample => Counter::Vm,
            Self::DataShare | Self::Scalar => Counter::Lgkm,
            Self::Export => Counter::Export,
        }
    }

    /// Whether issuing an operation of `later` raises the count at which ours is known to be complete.
    fn is_followed_by(self, later: Self) -> bool {
        self.counter() == later.counter() && !matches!(self, Self::Scalar | Self::Export) && later != Self::Scalar
    }
}

#[derive(Clone, PartialEq)]
struct InFlight {
    queue: Queue,
    /// The registers that a load will write, or that an export has yet to read.
    registers: Range<u16>,
    /// It is complete once its counter is down to this.
    count: u8,
}

#[derive(Clone, Default)]
struct State(Vec<InFlight>);

fn overlaps(operands: &[Operand], registers: &Range<u16>) -> bool {
    operands.iter().map(|operand| operand.registers()).any(|own| own.start < registers.end && registers.start < own.end)
}

fn require(wait: &mut Wait, operation: &InFlight) {
    let limit = &mut wait.0[operation.queue.counter() as usize];
    *limit = operation.count.min(*limit);
}

impl State {
    fn merge(&mut self, other: &State) {
        other.0.iter().for_each(|operation| self.add(operation.clone()));
    }

    fn add(&mut self, new: InFlight) {
        match self.0.iter_mut().find(|old| (old.queue, &old.registers) == (new.queue, &new.registers)) {
            Some(old) => old.count = old.count.min(new.count),
            None => self.0.push(new),
        }
    }

    fn covers(&self, new: &InFlight) -> bool {
        self.0.iter().any(|old| (old.queue, &old.registers) == (new.queue, &new.registers) && old.count <= new.count)
    }

    fn needs(&self, instruction: &Instruction, wait: &mut Wait) {
        let queue = Queue::of(instruction);
        for operation in &self.0 {
            let is_read = operation.queue != Queue::Export && overlaps(&instruction.sources, &operation.registers);
            let is_in_order =
                queue == Some(operation.queue) && matches!(operation.queue, Queue::VectorLoad | Queue::DataShare);
            let also_written = if instruction.opcode == Opcode::v_swap_b32 { &instruction.sources[..] } else { &[] };
            let is_written =
                overlaps(&instruction.results, &operation.registers) || overlaps(also_written, &operation.registers);
            if is_read || is_written && !is_in_order {
                require(wait, operation);
            }
        }
    }

    fn complete(&mut self, wait: Wait) {
        self.0.retain(|operation| operation.count < wait.0[operation.queue.counter() as usize]);
    }

    fn issue(&mut self, instruction: &Instruction) {
        let Some(queue) = Queue::of(instruction) else { return };
        self.0.iter_mut().filter(|earlier| earlier.queue.is_followed_by(queue)).for_each(|earlier| earlier.count += 1);
        // A counter cannot pass its largest value, so what is that far back has completed.
        self.complete(Wait::NONE);
        let held: SmallVec<[Operand; 5]> = match queue {
            Queue::Export => instruction.sources.iter().copied().chain([Operand::Scalar(EXEC, 2)]).collect(),
            _ => [instruction.results[0]].into_iter().collect(),
        };
        let held = held.into_iter().map(Operand::registers).filter(|registers| !registers.is_empty());
        held.for_each(|registers| self.add(InFlight { queue, registers, count: 0 }));
    }
}

pub(super) fn insert(code: &mut Code) {
    let old = std::mem::take(&mut code.0);
    let mut at_label = SecondaryMap::<BlockId, State>::new();
    let mut is_behind = SecondaryMap::<BlockId, bool>::new();
    let mut state = State::default();
    for (index, item) in old.iter().enumerate() {
        let step = match item {
            Item::Step(step) => step,
            &Item::Label(block) => {
                state.merge(&at_label[block]);
                (at_label[block], is_behind[block]) = (state.clone(), true);
                code.0.push(Item::Label(block));
                continue;
            }
        };
        let is_wait = step.instruction.opcode == Opcode::s_waitcnt;
        let mut wait = if is_wait { Wait::of(&step.instruction) } else { Wait::NONE };
        state.needs(&step.instruction, &mut wait);
        if let Some(header) = step.target.filter(|&target| is_behind[target]) {
            state
                .0
                .iter()
                .filter(|operation| !at_label[header].covers(operation))
                .for_each(|operation| require(&mut wait, operation));
        }
        if wait != Wait::NONE {
            widen(&mut wait, &state, &old[index + 1..]);
            state.complete(wait);
            let instruction = Instruction::new(Opcode::s_waitcnt, &[], &[])
                .with(Modifiers::immediate(wait.immediate(step.instruction.generation)));
            code.0.push(Item::Step(step.with(instruction)));
        }
        state.issue(&step.instruction);
        if let Some(target) = step.target.filter(|&target| !is_behind[target]) {
            at_label[target].merge(&state);
        }
        if !falls_through(&step.instruction) {
            state = State::default();
        }
        code.0.extend((!is_wait).then(|| Item::Step(step.clone())));
    }
}

/// Lowers the counts that `wait` has anyway to what the next few instructions need.
fn widen(wait: &mut Wait, state: &State, following: &[Item]) {
    let is_alu = |role| !matches!(role, Role::Load | Role::Branch | Role::Atomic(_));
    let following = following.iter().take(LOOKAHEAD).map_while(Item::step).map(|step| &step.instruction);
    let mut soon = *wait;
    following.take_while(|next| is_alu(next.opcode.role())).for_each(|next| state.needs(next, &mut soon));
    wait.limits().for_each(|(counter, _)| wait.0[counter as usize] = soon.0[counter as usize]);
}
