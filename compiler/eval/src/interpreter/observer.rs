//! Watching a run, instruction by instruction, without changing it.

use nir_ir::{Body, Func, Instr, Value};

use super::flow::Subgroup;
use super::step::Lanes;

pub(crate) trait Observer {
    /// Follows each instruction. An `if` or a jump is seen before it is taken, and a phi when its block starts.
    fn executed(&mut self, executed: &Executed<'_>);
}

/// An instruction that some threads of one subgroup have just run together.
pub(crate) struct Executed<'a> {
    pub func: Func,
    pub body: &'a Body,
    pub instr: Instr,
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

    /// One component of any value of the function, as one of [`Self::threads`] has it now.
    pub(crate) fn get(&self, value: Value, component: u8, thread: u64) -> u64 {
        self.subgroup.get(value, component.into(), (thread - self.first_thread) as usize)
    }
}
