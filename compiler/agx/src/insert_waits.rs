//! Gives each asynchronous access a scoreboard slot, and waits for it where Asahi would.
//!
//! A `wait` is needed before an instruction that names a register with a load on its way, before a barrier, and when a
//! slot is full. It waits for all that is on its slot, so an access takes an idle slot if there is one. Nothing stays in
//! flight past the end of a block.

use fixedbitset::FixedBitSet;

use crate::isa::{Instruction, Opcode, Operand, Operation, SLOT_CAPACITY, Setting};
use crate::statement::{Origin, Statement, StatementKind};

/// What is in flight on one slot.
#[derive(Default)]
struct Slot {
    accesses: u8,
    /// The half registers that they write.
    writes: FixedBitSet,
}

#[derive(Default)]
struct Scoreboard {
    slots: [Slot; 2],
    code: Vec<Statement>,
}

/// `falls_through` says that an epilog follows, which may read any register.
pub(crate) fn insert_waits(code: Vec<Statement>, falls_through: bool) -> Vec<Statement> {
    let mut scoreboard = Scoreboard::default();
    for mut statement in code {
        match &mut statement.kind {
            StatementKind::Instruction(instruction) if !instruction.operation.opcode.has(Setting::Levels) => {
                scoreboard.issue(instruction, statement.origin);
            }
            _ => scoreboard.end_block(|_| true),
        }
        scoreboard.code.push(statement);
    }
    scoreboard.end_block(|slot| falls_through && !slot.writes.is_clear());
    scoreboard.code
}

impl Scoreboard {
    fn end_block(&mut self, is_needed: impl Fn(&Slot) -> bool) {
        let origin = self.code.last().map(|last| last.origin).unwrap_or_default();
        self.wait_where(origin, |_, slot| is_needed(slot));
    }

    fn wait_where(&mut self, origin: Origin, is_needed: impl Fn(usize, &Slot) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if slot.accesses > 0 && is_needed(index, slot) {
                let wait = Operation::from(Opcode::Wait).with(Setting::Slot, index as u8);
                self.code.push(Statement::new(Instruction::new(wait, Operand::Absent, &[]), origin));
                *slot = Slot::default();
            }
        }
    }

    fn issue(&mut self, instruction: &mut Instruction, origin: Origin) {
        let opcode = instruction.operation.opcode;
        let is_barrier = matches!(opcode, Opcode::ThreadgroupBarrier | Opcode::MemoryBarrier);
        let chosen = self.slots.iter().position(|slot| slot.accesses == 0).unwrap_or(0);
        self.wait_where(origin, |index, slot| {
            let is_full = opcode.is_asynchronous() && index == chosen && slot.accesses == SLOT_CAPACITY;
            let mut named = instruction.registers().flat_map(|span| span.range());
            is_barrier || is_full || named.any(|half| slot.writes.contains(half))
        });
        if !opcode.is_asynchronous() {
            return;
        }
        instruction.operation = instruction.operation.with(Setting::Slot, chosen as u8);
        let slot = &mut self.slots[chosen];
        slot.accesses += 1;
        if let Operand::Register(span) = instruction.result {
            slot.writes.extend(span.range());
        }
    }
}
