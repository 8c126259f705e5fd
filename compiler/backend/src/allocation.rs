//! A machine program after register allocation.

use smallvec::SmallVec;

use crate::{BlockId, Line, Operand, RegisterClass, RegisterCounts, Registers};

#[derive(Clone, Debug)]
pub struct Allocation<O> {
    pub(crate) classes: Vec<RegisterClass>,
    /// The blocks in the order of the layout.
    pub blocks: Vec<(BlockId, Vec<Allocated<O>>)>,
    /// One past the highest general register in use, or 0.
    pub registers_used: RegisterCounts,
    /// The most registers that are live at once.
    pub pressure: RegisterCounts,
}

/// An instruction on real registers.
#[derive(Clone, Debug)]
pub struct Allocated<O> {
    pub action: Action<O>,
    pub results: SmallVec<[Registers; 2]>,
    pub operands: SmallVec<[Operand<Registers>; 3]>,
    pub line: Line,
    /// The registers in use as it reads or as it writes, whichever is more.
    pub live: RegisterCounts,
}

impl<O> Allocated<O> {
    /// Its results, then the registers among its operands.
    pub(crate) fn writes_and_reads(&self) -> impl Iterator<Item = Registers> + '_ {
        self.results.iter().copied().chain(self.operands.iter().filter_map(Operand::register))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action<O> {
    Target(O),
    /// Copies its operand, which is never undefined, to its result. Registers are aligned to their size, a power of
    /// two up to the class's widest move.
    Move,
    /// Exchanges its two results, which are shaped as for a move. They are its operands too.
    Swap,
}
