//! Puts `s_delay_alu` before an ALU instruction whose source is still being computed.
//!
//! After RDNA2, a wave that stalls in the ALU blocks the others too, unless it has announced the stall. This is only a
//! hint, so the estimate ignores where branches come from.

use super::{Additions, Code, Item};
use crate::isa::Opcode::s_delay_alu;
use crate::isa::{Access, Finished, Instruction, Modifiers, Registers, Role, Trait, Type, Wave};

/// An `s_delay_alu` has room for a second dependency, of an instruction up to so many after the first.
const FARTHEST_SKIP: i32 = 5;
const SKIP_SHIFT: i32 = 4;
const SECOND_SHIFT: i32 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Transcendental,
    Vector,
    Scalar,
}

impl Unit {
    fn of(instruction: &Instruction) -> Option<Self> {
        match instruction.opcode.format() {
            _ if instruction.opcode.has(Trait::Transcendental) => Some(Self::Transcendental),
            format if format.is_vector_alu() => Some(Self::Vector),
            format => format.is_scalar_alu().then_some(Self::Scalar),
        }
    }

    /// The code of a dependency at a distance of 1, and the greatest distance that has a code.
    fn codes(self) -> (i32, i32) {
        match self {
            Self::Vector => (1, 4),
            Self::Transcendental => (5, 3),
            Self::Scalar => (9, 3),
        }
    }
}

/// A result that is not ready yet.
struct Pending {
    unit: Unit,
    registers: Registers,
    /// A lane mask goes to `v_cndmask` at once.
    is_mask: bool,
    ready_at: u64,
    /// How many instructions of its unit back it is.
    distance: i32,
}

#[derive(Default)]
struct Alus {
    now: u64,
    pending: Vec<Pending>,
}

impl Alus {
    fn advance_to(&mut self, cycle: u64) {
        self.now = self.now.max(cycle);
        self.pending.retain(|result| result.ready_at > self.now && result.distance <= result.unit.codes().1);
    }

    /// The hardware holds some instructions back by itself, until whole kinds of results are ready.
    fn wait_unasked(&mut self, access: &Access) {
        let (finished, opcode) = (Finished::before(access), access.instruction.opcode);
        let waits_for_exec = !opcode.format().is_scalar_alu() && access.reads.meets(Registers::EXEC);
        let is_awaited = |result: &&Pending| match result.unit {
            Unit::Scalar if result.registers.meets(Registers::EXEC) && waits_for_exec => true,
            Unit::Scalar => finished.scalar_results,
            _ if result.registers.meets(Registers::EXEC) => Unit::of(access.instruction).is_none(),
            _ => finished.vector_results || result.registers.meets(finished.masks & !Registers::VECTORS),
        };
        self.advance_to(self.pending.iter().filter(is_awaited).map(|result| result.ready_at).fold(0, u64::max));
    }

    /// The codes of what an ALU instruction depends on. It has room for two.
    fn wait_for_sources(&mut self, access: &Access) -> [i32; 2] {
        let instruction = access.instruction;
        let selects = instruction.halves().any(|half| half.opcode.sources().last() == Some(&Type::Mask));
        let takes_mask_at_once = selects && instruction.opcode.results().len() == 1;
        let is_scalar = instruction.opcode.format().is_scalar_alu();
        let reads = if is_scalar { access.reads } else { access.reads & !Registers::EXEC };
        let (mut codes, mut ready_at) = (Vec::new(), 0);
        for unit in [Unit::Transcendental, Unit::Vector, Unit::Scalar] {
            let is_source = |it: &&Pending| it.registers.meets(reads) && !(it.is_mask && takes_mask_at_once);
            let Some(newest) = self.pending.iter().filter(is_source).rfind(|it| it.unit == unit) else { continue };
            let (nearest, farthest) = unit.codes();
            let distance = if unit == Unit::Scalar { (newest.ready_at - self.now) as i32 } else { newest.distance };
            codes.push(nearest + distance.min(farthest) - 1);
            ready_at = ready_at.max(newest.ready_at);
            // A unit finishes in order.
            let done = newest.distance;
            self.pending.retain(|it| it.unit != unit || unit == Unit::Scalar || it.distance < done);
        }
        self.advance_to(ready_at);
        [0, 1].map(|index| codes.get(index).copied().unwrap_or(0))
    }

    fn issue(&mut self, access: &Access) {
        let (instruction, timing) = (access.instruction, access.instruction.timing());
        if let Some(unit) = Unit::of(instruction) {
            let is_mask = instruction.opcode.results().first() == Some(&Type::Mask);
            let ready_at = self.now + timing.latency;
            self.pending.push(Pending { unit, registers: access.writes, is_mask, ready_at, distance: 0 });
            // A transcendental counts as a vector instruction too.
            let counts = |it: &&mut Pending| unit != Unit::Scalar && (it.unit == unit || it.unit == Unit::Vector);
            self.pending.iter_mut().filter(counts).for_each(|it| it.distance += 1);
        }
        self.advance_to(self.now + timing.issue);
    }
}

pub(super) fn announce(code: &mut Code, wave: Wave) {
    let (mut alus, mut additions) = (Alus::default(), Additions::new());
    // The place of the instruction after the last `s_delay_alu`, while that has room for another dependency.
    let mut has_room = None;
    for (index, item) in code.0.iter().enumerate() {
        let Item::Step(step) = item else {
            has_room = None;
            continue;
        };
        let access = Access::complete(&step.instruction, wave);
        alus.wait_unasked(&access);
        let codes = if Unit::of(&step.instruction).is_some() { alus.wait_for_sources(&access) } else { [0; 2] };
        alus.issue(&access);
        let skip = has_room.map(|first| (index - first) as i32).filter(|&skip| skip <= FARTHEST_SKIP);
        match (codes, skip, additions.last_mut()) {
            ([0, _], ..) => {}
            ([only, 0], Some(skip), Some((_, last))) => {
                last.modifiers.immediate |= skip << SKIP_SHIFT | only << SECOND_SHIFT;
                has_room = None;
            }
            ([first, second], ..) => {
                let both = Modifiers::immediate(first | second << SECOND_SHIFT);
                additions.push((index, Instruction::new(s_delay_alu, &[], &[]).with(both)));
                has_room = (second == 0).then_some(index);
            }
        }
        if step.instruction.opcode.role() == Role::Branch {
            has_room = None;
        }
        if !step.instruction.falls_through() {
            alus.pending.clear();
        }
    }
    code.insert(additions);
}
