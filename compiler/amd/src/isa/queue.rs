//! Which counter a memory instruction counts on, and in what order such instructions complete.

use super::Opcode::*;
use super::{Counter, Field, Format, Generation, Instruction, Operand, Trait};

/// Operations of one queue complete in order, except for scalar loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Queue {
    ScalarLoads,
    Messages,
    DataShare,
    GlobalDataShare,
    Loads,
    Samples,
    Rays,
    Attributes,
    /// By the first target of their kind.
    Exports(i32),
}

/// The first export target of each kind: colours, positions, the primitive, dual-source colours and attributes.
const EXPORT_KINDS: [i32; 5] = [0, 12, 20, 21, 32];

impl Queue {
    /// None for the ALUs and for vector stores, which hold no register.
    pub(crate) fn of(instruction: &Instruction) -> Option<Self> {
        let opcode = instruction.opcode;
        Some(match opcode.format() {
            _ if matches!(opcode, s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64) => Self::Messages,
            _ if opcode == global_inv => Self::Loads,
            Format::Smem => Self::ScalarLoads,
            Format::Ds if instruction.modifiers.has(Field::Gds) => Self::GlobalDataShare,
            Format::Ds => Self::DataShare,
            Format::Ldsdir => Self::Attributes,
            Format::Exp => Self::Exports(EXPORT_KINDS.into_iter().rfind(|&it| it <= instruction.modifiers.immediate)?),
            format if !format.is_vector_memory() || instruction.results[0] == Operand::Off => return None,
            _ if opcode.has(Trait::Rays) => Self::Rays,
            _ if opcode.has(Trait::Samples) || opcode.has(Trait::Gathers) => Self::Samples,
            _ => Self::Loads,
        })
    }

    pub(crate) fn counter(self, generation: Generation) -> Counter {
        let is_split = generation == Generation::Rdna4;
        match self {
            Self::ScalarLoads | Self::Messages if is_split => Counter::Scalar,
            Self::Samples if is_split => Counter::Sample,
            Self::Rays if is_split => Counter::Rays,
            Self::ScalarLoads | Self::Messages | Self::DataShare | Self::GlobalDataShare => Counter::Lgkm,
            Self::Loads | Self::Samples | Self::Rays => Counter::Vm,
            Self::Attributes | Self::Exports(_) => Counter::Export,
        }
    }

    /// Whether an operation of `later` is counted off after one of this queue.
    pub(crate) fn precedes(self, later: Self, generation: Generation) -> bool {
        let share_vmcnt = [self, later].map(|queue| queue.counter(generation)) == [Counter::Vm; 2];
        self != Self::ScalarLoads && (self == later || share_vmcnt)
    }
}

impl Instruction {
    /// The counter of a memory instruction.
    pub(crate) fn counter(&self) -> Counter {
        Queue::of(self).map_or(Counter::Store, |queue| queue.counter(self.generation))
    }
}
