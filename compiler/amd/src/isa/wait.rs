//! What an instruction waits for before it issues.

use super::Opcode::*;
use super::{Field, Format, Generation, Instruction};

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

    pub(crate) fn with(mut self, counter: Counter, limit: i32) -> Self {
        self.0[counter as usize] = limit as u8 & Self::NONE.0[counter as usize];
        self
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
