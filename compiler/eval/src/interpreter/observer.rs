//! Watching a run, instruction by instruction.

use std::hash::Hash;

use nir_ir::{Block, Body, Func, Instr, Value};

use super::flow::Subgroup;
use super::paths::Paths;
use super::step::{Lanes, Step};
use crate::fingerprint;

pub(crate) trait Observer {
    /// Follows each instruction. An `if` or a jump is seen before it is taken, and a phi when its block starts.
    fn executed(&mut self, executed: &Executed<'_>);

    /// Precedes each block, also an empty one.
    fn entered(&mut self, _entered: &Entered<'_>) {}

    /// Follows [`Self::executed`]: values to go on with, in place of those that were computed.
    fn replacements(&mut self, _executed: &Executed<'_>) -> Vec<Replacement> {
        Vec::new()
    }

    /// Whether it needs [`Executed::accesses`], which slow a run down.
    fn follows_memory(&self) -> bool {
        false
    }
}

pub(crate) struct Replacement {
    pub value: Value,
    pub component: u8,
    /// One of [`Executed::threads`].
    pub thread: u64,
    pub bits: u64,
}

/// A block that some threads of one subgroup are about to run together.
pub(crate) struct Entered<'a> {
    pub func: Func,
    pub body: &'a Body,
    pub block: Block,
    /// How many calls are under way.
    pub depth: usize,
    pub(super) lanes: Lanes,
    pub(super) first_thread: u64,
}

impl Entered<'_> {
    pub(crate) fn has(&self, thread: u64) -> bool {
        self.lanes.has(thread.wrapping_sub(self.first_thread))
    }
}

/// One thread's read or write of a byte of memory, or of a scalar in a variable or a register.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub thread: u64,
    pub component: u8,
    /// Tells that place from all others of the run.
    pub cell: u64,
    pub is_write: bool,
}

/// An instruction that some threads of one subgroup have just run together.
pub(crate) struct Executed<'a> {
    pub func: Func,
    pub body: &'a Body,
    pub instr: Instr,
    /// How many calls are under way.
    pub depth: usize,
    /// In the order in which they happened. Empty unless an observer [follows memory](Observer::follows_memory).
    pub accesses: &'a [Access],
    pub(super) paths: &'a Paths,
    pub(super) subgroup: &'a Subgroup<'a>,
    pub(super) lanes: Lanes,
    /// The thread of lane 0.
    pub(super) first_thread: u64,
}

impl Executed<'_> {
    /// Counted through all workgroups.
    pub(crate) fn threads(&self) -> impl Iterator<Item = u64> + use<> {
        let first = self.first_thread;
        self.lanes.map(move |lane| first + lane as u64)
    }

    pub(crate) fn has(&self, thread: u64) -> bool {
        self.lanes.has(thread.wrapping_sub(self.first_thread))
    }

    /// What a deref's value points to, as in "lights[2].color". `None` if it is an address.
    pub(crate) fn pointee(&self, pointer: u64) -> Option<String> {
        self.paths.decode(pointer).map(|path| self.paths.name(path))
    }

    /// One component of any value of the function, as one of [`Self::threads`] has it now.
    pub(crate) fn get(&self, value: Value, component: u8, thread: u64) -> u64 {
        self.subgroup.get(value, component.into(), (thread - self.first_thread) as usize)
    }
}

impl Step<'_, '_> {
    /// Tells the observers of an access to `cells`, if any of them wants to know.
    #[inline]
    pub(super) fn note_access(
        &mut self,
        cells: impl IntoIterator<Item: Hash>,
        (component, lane): (usize, usize),
        is_write: bool,
    ) {
        let thread = self.machine.thread(self.local_index(lane));
        if let Some(accesses) = &mut self.machine.accesses {
            let access = |cell| Access { thread, component: component as u8, cell: fingerprint::of(cell), is_write };
            accesses.extend(cells.into_iter().map(access));
        }
    }
}
