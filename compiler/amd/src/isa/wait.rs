//! What an instruction waits for before it issues.

use super::Opcode::{self, *};
use super::{Field, Format, Generation, Instruction, Modifiers, NULL, Operand};

/// A count of operations in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    /// Vector memory loads.
    Vm,
    /// Exports and attribute loads.
    Export,
    /// The data share. Before RDNA4 also scalar loads and messages.
    Lgkm,
    /// Vector memory stores.
    Store,
    // RDNA4 counts these apart.
    Sample,
    Rays,
    Scalar,
}

impl Counter {
    pub(crate) const ALL: [Self; 7] =
        [Self::Vm, Self::Export, Self::Lgkm, Self::Store, Self::Sample, Self::Rays, Self::Scalar];

    /// The counter that does this one's job on a generation.
    fn on(self, generation: Generation) -> Self {
        match self {
            Self::Sample | Self::Rays if generation < Generation::Rdna4 => Self::Vm,
            Self::Scalar if generation < Generation::Rdna4 => Self::Lgkm,
            _ => self,
        }
    }

    pub(crate) fn name(self, generation: Generation) -> &'static str {
        match generation {
            Generation::Rdna4 => {
                ["loadcnt", "expcnt", "dscnt", "storecnt", "samplecnt", "bvhcnt", "kmcnt"][self as usize]
            }
            _ => ["vmcnt", "expcnt", "lgkmcnt", "vscnt", "vmcnt", "vmcnt", "lgkmcnt"][self as usize],
        }
    }
}

/// How many operations of each [`Counter`] may still be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wait(pub [u8; 7]);

impl Wait {
    /// Each counter's largest value, which waits for nothing.
    pub(crate) const NONE: Self = Self([63, 7, 63, 63, 63, 7, 31]);
    /// Waits for every access to memory, which leaves only exports.
    pub(crate) const MEMORY: Self = Self([0, 7, 0, 0, 0, 0, 0]);

    pub(crate) fn with(mut self, counter: Counter, limit: i32) -> Self {
        self.0[counter as usize] = limit as u8 & Self::NONE.0[counter as usize];
        self
    }

    /// Waits for no more than `limit` to be left, unless it waits for fewer already.
    pub(crate) fn require(&mut self, counter: Counter, limit: u8) {
        self.0[counter as usize] = limit.min(self.0[counter as usize]);
    }

    /// Stops waiting for a counter, and gives the limit that it had.
    pub(crate) fn take(&mut self, counter: Counter) -> Option<u8> {
        let none = Self::NONE.0[counter as usize];
        Some(std::mem::replace(&mut self.0[counter as usize], none)).filter(|&limit| limit < none)
    }

    /// The fewest instructions that wait for all of it.
    pub(crate) fn instructions(self, generation: Generation) -> Vec<Instruction> {
        const SINGLES: [Opcode; 7] = [
            s_wait_loadcnt,
            s_wait_expcnt,
            s_wait_dscnt,
            s_wait_storecnt,
            s_wait_samplecnt,
            s_wait_bvhcnt,
            s_wait_kmcnt,
        ];
        let (mut rest, mut waits) = (Self::NONE, Vec::new());
        self.limits().for_each(|(counter, limit)| rest.require(counter.on(generation), limit));
        let mut push = |opcode, sources: &[Operand], immediate| {
            waits.push(Instruction::new(opcode, &[], sources).with(Modifiers::immediate(immediate)).on(generation));
        };
        if generation < Generation::Rdna4 {
            if let Some(stores) = rest.take(Counter::Store) {
                push(s_waitcnt_vscnt, &[Operand::Scalar(NULL, 1)], stores.into());
            }
            if rest != Self::NONE {
                push(s_waitcnt, &[], rest.immediate(generation));
            }
            return waits;
        }
        for (counter, opcode) in [(Counter::Vm, s_wait_loadcnt_dscnt), (Counter::Store, s_wait_storecnt_dscnt)] {
            let mut without = rest;
            if let (Some(memory), Some(data_share)) = (without.take(counter), without.take(Counter::Lgkm)) {
                push(opcode, &[], i32::from(memory) << 8 | i32::from(data_share));
                rest = without;
            }
        }
        rest.limits().for_each(|(counter, limit)| push(SINGLES[counter as usize], &[], limit.into()));
        waits
    }

    pub(crate) fn of(instruction: &Instruction) -> Self {
        let (bits, none) = (instruction.modifiers.immediate, Self::NONE);
        match instruction.opcode {
            s_waitcnt if instruction.generation == Generation::Rdna2 => {
                let vm = bits & 0xf | bits >> 10 & 0x30;
                none.with(Counter::Vm, vm).with(Counter::Export, bits >> 4).with(Counter::Lgkm, bits >> 8)
            }
            s_waitcnt => none.with(Counter::Vm, bits >> 10).with(Counter::Export, bits).with(Counter::Lgkm, bits >> 4),
            s_waitcnt_vmcnt | s_wait_loadcnt => none.with(Counter::Vm, bits),
            s_waitcnt_expcnt | s_wait_expcnt => none.with(Counter::Export, bits),
            s_waitcnt_lgkmcnt | s_wait_dscnt => none.with(Counter::Lgkm, bits),
            s_waitcnt_vscnt | s_wait_storecnt => none.with(Counter::Store, bits),
            s_wait_samplecnt => none.with(Counter::Sample, bits),
            s_wait_bvhcnt => none.with(Counter::Rays, bits),
            s_wait_kmcnt => none.with(Counter::Scalar, bits),
            s_wait_loadcnt_dscnt => none.with(Counter::Vm, bits >> 8).with(Counter::Lgkm, bits),
            s_wait_storecnt_dscnt => none.with(Counter::Store, bits >> 8).with(Counter::Lgkm, bits),
            s_wait_idle => Self([0; 7]),
            opcode if opcode.format() == Format::Vinterp => {
                none.with(Counter::Export, instruction.modifiers[Field::WaitExport].into())
            }
            _ => none,
        }
    }

    /// The operand of `s_waitcnt`, which has room for the first three counters.
    pub(crate) fn immediate(self, generation: Generation) -> i32 {
        let [vm, export, lgkm, ..] = self.0.map(i32::from);
        match generation {
            Generation::Rdna2 => vm & 0xf | (vm & 0x30) << 10 | export << 4 | lgkm << 8,
            _ => vm << 10 | lgkm << 4 | export,
        }
    }

    /// The counters that it waits for.
    pub(crate) fn limits(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().zip(self.0).filter(|&(counter, limit)| limit < Self::NONE.0[counter as usize])
    }
}
