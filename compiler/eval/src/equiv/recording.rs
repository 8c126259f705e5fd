//! What each machine instruction of one run read and wrote.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::location::Location;
use crate::interpreter::{Address, Memory};

/// Later instructions are not recorded.
const MAX_EXECUTIONS: usize = 1 << 17;
/// How many of the writes that still show in some lane of a register are kept.
const MAX_LIVE_WRITES: usize = 8;

/// Places in [`Recording::written`], each with the lanes in which that value is still there.
type Held = SmallVec<[(usize, u64); 4]>;

/// One wave's execution of one instruction.
#[derive(Default)]
pub(super) struct Execution {
    pub offset: u32,
    /// What the registers that it read had.
    pub sources: Held,
    /// For a thread that loaded what the code had stored: the execution and the thread that did so.
    pub loads: Vec<(u64, (usize, u64))>,
}

/// One register's share of what an instruction wrote.
pub(super) struct Written {
    pub execution: usize,
    pub first_thread: u64,
    pub lanes: u64,
    /// For each lane of the wave, or one for all.
    pub values: Box<[u32]>,
}

#[derive(Default)]
pub(super) struct Recording {
    pub executions: Vec<Execution>,
    pub written: Vec<Written>,
    /// The execution and the thread that had each effect.
    pub effects: FxHashMap<Location, (usize, u64)>,
    registers: FxHashMap<(u32, u64), Held>,
    stores: FxHashMap<(Memory, u64), (usize, u64)>,
    is_full: bool,
}

impl Recording {
    pub(super) fn begin(&mut self, offset: u32) {
        self.is_full = self.executions.len() == MAX_EXECUTIONS;
        if !self.is_full {
            self.executions.push(Execution { offset, ..Execution::default() });
        }
    }

    fn running(&self) -> Option<usize> {
        self.executions.len().checked_sub(1).filter(|_| !self.is_full)
    }

    pub(super) fn read(&mut self, register: u32, first_thread: u64) {
        if let Some((execution, held)) = self.running().zip(self.registers.get(&(register, first_thread))) {
            self.executions[execution].sources.extend_from_slice(held);
        }
    }

    pub(super) fn write(&mut self, register: u32, first_thread: u64, lanes: u64, values: &[u32]) {
        let Some(execution) = self.running().filter(|_| !values.is_empty()) else { return };
        let lanes = if values.len() == 1 { u64::MAX } else { lanes };
        let held = self.registers.entry((register, first_thread)).or_default();
        held.iter_mut().for_each(|(_, still)| *still &= !lanes);
        held.retain(|(_, still)| *still != 0);
        held.truncate(MAX_LIVE_WRITES);
        held.insert(0, (self.written.len(), lanes));
        self.written.push(Written { execution, first_thread, lanes, values: values.into() });
    }

    /// Leaves out the lanes of a fragment shader's one wave for which the code need not compute anything.
    pub(super) fn without_lanes(mut self, idle: u64) -> Self {
        self.written.iter_mut().for_each(|written| written.lanes &= !idle);
        self
    }

    pub(super) fn load(&mut self, address: Address, thread: u64) {
        if let Some((execution, &store)) = self.running().zip(self.stores.get(&(address.memory, address.offset & !3))) {
            self.executions[execution].loads.push((thread, store));
        }
    }

    pub(super) fn store(&mut self, address: Address, thread: u64) {
        self.stores.extend(self.running().map(|it| ((address.memory, address.offset & !3), (it, thread))));
    }

    pub(super) fn affect(&mut self, location: Location, thread: u64) {
        match self.running() {
            Some(execution) => drop(self.effects.insert(location, (execution, thread))),
            None => drop(self.effects.remove(&location)),
        }
    }
}
