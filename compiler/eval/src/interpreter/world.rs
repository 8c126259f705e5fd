//! What a shader sees of the outside. `run` gives it buffers, and `equiv` makes up whatever it asks for.

use std::fmt;

use nir_ir::ops::AluType;
use nir_ir::{Body, Func, Instr, Modes, Var};

use super::{Outcome, Problem, Route};
use crate::Dispatch;
use crate::alu::{Components, Source};

/// One thread at one component of one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub func: Func,
    pub body: &'a Body,
    pub instr: Instr,
    /// Counted through all workgroups.
    pub thread: u64,
    pub component: u8,
}

/// Memory with byte addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// A binding number, or the fingerprint of a descriptor.
    Storage(u64),
    Uniform(u64),
    PushConstants,
    ConstantData,
    Global,
    TaskPayload,
    Shared,
    Scratch,
    /// AMD's GDS.
    DataShare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub memory: Memory,
    pub offset: u64,
}

/// How an access names its buffer.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Descriptor<'a> {
    pub words: &'a [u64],
    /// An index, which the descriptor's stride multiplies.
    pub element: u64,
    /// Whether the bytes are neither swizzled nor converted.
    pub is_raw: bool,
}

impl Descriptor<'_> {
    /// The buffer's number, if the words are just that and zeros.
    pub(super) fn binding(self) -> Option<u64> {
        let (binding, rest) = self.words.split_first()?;
        (self.is_raw && self.element == 0 && rest.iter().all(|&word| word == 0)).then_some(*binding)
    }

    /// The binding number, or for a driver's descriptor a fingerprint that is too large to be one.
    pub(crate) fn identity(self) -> u64 {
        self.binding().unwrap_or_else(|| crate::fingerprint::of(self) | 1 << 63)
    }
}

/// A scalar outside the shader that has a name rather than an address: a part of an input, an output or a block.
pub(crate) struct Place<'a> {
    /// The same in any shader that has this place.
    pub fingerprint: u64,
    pub modes: &'a Modes,
    pub ty: AluType,
    pub name: &'a dyn Fn() -> String,
    pub variable: Option<Var>,
    pub route: &'a dyn Fn() -> Route,
    /// The sample, offset or vertex at which it is interpolated.
    pub argument: &'a [u64],
}

pub(crate) trait World {
    fn buffer(&mut self, descriptor: Descriptor<'_>) -> Outcome<u64> {
        Ok(descriptor.identity())
    }

    /// Reads up to 8 bytes.
    fn read(&mut self, site: Site<'_>, address: Address, size: u8) -> Outcome<u64>;

    fn write(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) -> Outcome;

    fn load(&mut self, site: Site<'_>, place: &Place<'_>) -> Outcome<u64>;

    fn store(&mut self, site: Site<'_>, place: &Place<'_>, value: u64) -> Outcome;

    /// Carries out an instruction that the interpreter has no model of. A pointer's argument is its fingerprint.
    /// A helper thread must leave no trace.
    fn unmodelled(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Outcome<Components>;

    /// Whether the coordinates of a quad's first three lanes are to follow the arguments of a lookup that takes derivatives.
    fn needs_neighbours(&self) -> bool {
        false
    }

    /// The bits of an undefined value.
    fn undefined(&mut self) -> u64 {
        0
    }

    /// What a fetch from an inactive lane gives, which last had `value`.
    fn inactive_lane(&mut self, value: u64) -> u64 {
        value
    }

    /// Decides whether to go on after an access outside an array. Then a load is undefined and a store is dropped.
    fn out_of_bounds(&mut self, _is_store: bool, access: &dyn Fn() -> String) -> Outcome {
        Err(Problem::OutOfBounds(access().into()))
    }

    /// A thread was terminated or demoted.
    fn discard(&mut self, _site: Site<'_>) {}

    /// May change the results of an ALU instruction, or the difference that a derivative takes, to others that NIR allows.
    fn computed(&mut self, _site: Site<'_>, _sources: &[Source<'_>], _results: &mut [u64]) {}

    /// May change a float that the text gives to six decimals to another that prints the same.
    fn printed_float(&mut self, value: f64) -> f64 {
        value
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Memory::Storage(id) | Memory::Uniform(id) if id > u32::MAX.into() => {
                write!(f, "the buffer with descriptor #{:04x}", id as u16)
            }
            Memory::Storage(binding) if binding == Dispatch::DRIVER_TABLES.into() => f.write_str("the driver's tables"),
            Memory::Storage(binding) => write!(f, "buffer {binding}"),
            Memory::Uniform(binding) => write!(f, "uniform buffer {binding}"),
            Memory::PushConstants => f.write_str("the push constants"),
            Memory::ConstantData => f.write_str("the constant data"),
            Memory::Global => f.write_str("global memory"),
            Memory::TaskPayload => f.write_str("the task payload"),
            Memory::Shared => f.write_str("shared memory"),
            Memory::DataShare => f.write_str("the global data share"),
            Memory::Scratch => f.write_str("scratch memory"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.memory {
            Memory::Global => write!(f, "global address {:#x}", self.offset),
            memory => write!(f, "byte {} of {memory}", self.offset),
        }
    }
}
