//! Gives each asynchronous access a scoreboard slot, and waits for it as late as possible.
//!
//! A `wait` is needed before an instruction that names a register with a load on its way, before a barrier, and when a
//! slot is full. It waits for all that is on its slot. So loads share one slot, where one `wait` serves a batch of
//! them, and stores share the other, where nothing waits for them.

use crate::isa::{Instruction, Opcode, Operand, Operation, REGISTER_HALVES, SLOT_CAPACITY, Setting, Span};
use crate::statement::{Origin, Statement, StatementKind};

/// What may be in flight on one slot.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Slot {
    accesses: u8,
    /// A bit for each half register that they write.
    writes: [u64; REGISTER_HALVES / 64],
}

impl Slot {
    fn is_writing(&self, span: Span) -> bool {
        span.range().any(|half| self.writes[half / 64] >> (half % 64) & 1 != 0)
    }

    fn is_writing_any(&self) -> bool {
        self.writes != Slot::default().writes
    }

    /// What may be in flight after either of two paths.
    fn or(self, other: Self) -> Self {
        let writes = std::array::from_fn(|word| self.writes[word] | other.writes[word]);
        Slot { accesses: self.accesses.max(other.accesses), writes }
    }
}

#[derive(Default)]
struct Scoreboard {
    slots: [Slot; 2],
    code: Vec<Statement>,
}

/// `falls_through` says that an epilog follows, which may read any register.
pub(crate) fn insert_waits(code: Vec<Statement>, falls_through: bool) -> Vec<Statement> {
    let mut scoreboard = Scoreboard::default();
    // By label: the slots on the way there, and whether it has been passed.
    let mut labels = Vec::new();
    let end = code.last().map(|last| last.origin).unwrap_or_default();
    for mut statement in code {
        match &mut statement.kind {
            StatementKind::Instruction(instruction) => scoreboard.issue(instruction, statement.origin),
            StatementKind::Label(label) | StatementKind::Jump(_, label) => {
                labels.resize(labels.len().max(*label + 1), ([Slot::default(); 2], false));
                let (there, is_behind) = &mut labels[*label];
                let either = [0, 1].map(|slot| scoreboard.slots[slot].or(there[slot]));
                match statement.kind {
                    StatementKind::Label(_) => (scoreboard.slots, *there, *is_behind) = (either, either, true),
                    // The top of the loop counts on no more being in flight than when it was entered.
                    _ if *is_behind => {
                        scoreboard.wait_where(statement.origin, |index, _| either[index] != there[index])
                    }
                    _ => *there = either,
                }
            }
        }
        scoreboard.code.push(statement);
    }
    scoreboard.wait_where(end, |_, slot| falls_through && slot.is_writing_any());
    scoreboard.code
}

impl Scoreboard {
    fn wait_where(&mut self, origin: Origin, is_needed: impl Fn(usize, &Slot) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate().filter(|(index, slot)| is_needed(*index, slot)) {
            let wait = Operation::from(Opcode::Wait).with(Setting::Slot, index as u8);
            self.code.push(Statement::new(Instruction::new(wait, Operand::Absent, &[]), origin));
            *slot = Slot::default();
        }
    }

    fn issue(&mut self, instruction: &mut Instruction, origin: Origin) {
        let opcode = instruction.operation.opcode;
        let is_barrier = matches!(opcode, Opcode::ThreadgroupBarrier | Opcode::MemoryBarrier);
        self.wait_where(origin, |_, slot| {
            slot.accesses > 0 && (is_barrier || instruction.registers().any(|span| slot.is_writing(span)))
        });
        if !opcode.is_asynchronous() {
            return;
        }
        let usual = usize::from(instruction.result == Operand::Absent);
        let chosen =
            [usual, 1 - usual].into_iter().find(|&slot| self.slots[slot].accesses < SLOT_CAPACITY).unwrap_or(usual);
        self.wait_where(origin, |index, slot| index == chosen && slot.accesses == SLOT_CAPACITY);
        instruction.operation = instruction.operation.with(Setting::Slot, chosen as u8);
        let slot = &mut self.slots[chosen];
        slot.accesses += 1;
        if let Operand::Register(span) = instruction.result {
            for half in span.range() {
                slot.writes[half / 64] |= 1 << (half % 64);
            }
        }
    }
}
