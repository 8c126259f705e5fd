//! A target's register files, as the allocator sees them.

use std::ops::Range;

/// The two ways in which control passes between blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The path of one thread, which takes one side of an `if`. Per-thread registers live along it.
    Thread,
    /// The path of the whole wave, which may run both sides. Scalar registers and lane masks live along it.
    Wave,
}

impl Flow {
    pub(crate) const BOTH: [Self; 2] = [Self::Thread, Self::Wave];
}

/// An index into a program's list of register classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub u8);

impl Class {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// One register file. Sizes, alignments and register numbers all count its smallest registers.
#[derive(Clone, Debug)]
pub struct RegisterClass {
    /// What messages call the registers, such as `VGPRs`.
    pub name: &'static str,
    /// What dumps put before a register's number.
    pub prefix: &'static str,
    /// The width of one register.
    pub bits: u8,
    pub flow: Flow,
    /// The registers to choose from. Any other is used only where a [`Constraint`](crate::Constraint) names it.
    pub general: Range<u16>,
    /// How many aligned registers one move can copy: a power of two.
    pub widest_move: u8,
    /// Whether to break a cycle of moves with a swap even when a register is free.
    pub prefers_swap: bool,
    /// The class, of the same width and flow, that takes what doesn't fit. A spill or reload is a move between the two.
    pub spills_to: Option<Class>,
}

/// Consecutive registers of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Registers {
    pub class: Class,
    pub first: u16,
    pub size: u8,
}

impl Registers {
    /// Their numbers.
    pub(crate) fn range(self) -> Range<u16> {
        self.first..self.first + u16::from(self.size)
    }

    /// Each of them on its own.
    pub(crate) fn singles(self) -> impl Iterator<Item = Self> {
        self.range().map(move |first| Self { first, size: 1, ..self })
    }

    /// Whether the two have a register in common.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.class == other.class && self.first < other.range().end && other.first < self.range().end
    }
}

/// A number of registers for each class, in the order of the program's classes.
pub type RegisterCounts = smallvec::SmallVec<[u32; 4]>;
