//! Exec, which holds the active lanes, and the variables that gather lanes across control flow.

use nir_backend::{Source, Value};

use super::Builder;
use crate::isa::Opcode::{s_mov_b32, s_mov_b64};
use crate::isa::{EXEC, Field};
use crate::machine::{Hardware, Op, SGPR};

/// The lanes that exec holds.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub mask: Source,
    /// Tells these lanes from any others.
    pub id: u32,
}

impl Builder {
    pub(crate) fn exec(&self) -> Source {
        Source::Special { first: EXEC.into(), size: self.wave.mask_size() }
    }

    pub(crate) fn all_lanes_are_active(&self) -> bool {
        self.active.mask == self.boolean(true)
    }

    /// Changes exec for a moment, or back to what [`Self::active`] says.
    pub(crate) fn write_exec(&mut self, mask: Source) {
        self.exec_writes += 1;
        self.emit(Hardware::from(self.wave.pick(s_mov_b32, s_mov_b64)).with(Field::WritesExec, 1), None, &[mask]);
    }

    /// Makes `mask`, which must be zero in the lanes that may not run, the active lanes.
    pub(crate) fn activate(&mut self, mask: Source) {
        self.write_exec(mask);
        self.assume_active(mask);
    }

    /// Ends the block for the threads, and goes on with `mask` only.
    pub(crate) fn leave_with(&mut self, mask: Source) {
        self.program.emit(Op::Leave, [], []);
        self.activate(mask);
    }

    pub(crate) fn reactivate(&mut self, lanes: Lanes) {
        self.write_exec(lanes.mask);
        self.active = lanes;
    }

    pub(crate) fn assume_active(&mut self, mask: Source) {
        self.exec_writes += 1;
        self.active = Lanes { mask, id: self.exec_writes };
    }

    /// Takes the active lanes from exec, where paths with different ones have met.
    pub(crate) fn read_active(&mut self) {
        let mask = self.read(self.exec());
        self.assume_active(mask);
    }

    /// What a variable or exec holds now.
    pub(crate) fn read(&mut self, variable: impl Into<Source>) -> Source {
        self.copy_to(SGPR, variable.into()).into()
    }

    pub(crate) fn update(&mut self, variable: Value, change: impl FnOnce(&mut Self, Source) -> Source) {
        let old = self.read(variable);
        let new = change(self, old);
        self.program.copy(variable, new);
    }
}
