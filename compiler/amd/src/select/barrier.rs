//! Barriers. A wave runs in step and sees its own accesses in order. A workgroup stays on one compute unit, so only a
//! wider scope needs the caches invalidated.

use nir_backend::Barrier;
use nir_ir::attribute::{MemorySemantics, Mode, Scope};
use nir_ir::{Index, Stage};

use super::Selector;
use super::refusal::Refusal;
use crate::abi::Outlet;
use crate::builder::{Builder, Visibility};
use crate::isa::Opcode::*;
use crate::isa::{Counter, Field, Generation, Wait};
use crate::machine::{Hardware, NULL, constant};

/// RDNA4's number for the barrier of a workgroup.
const WORKGROUP_BARRIER: u32 = !0;

impl Selector<'_> {
    pub(super) fn barrier(
        &mut self,
        Barrier { execution, memory, semantics, modes, .. }: Barrier,
    ) -> Result<(), Refusal> {
        let has_other_waves = self.stage != Stage::Fragment && self.abi.launch.waves_per_workgroup() != Some(1);
        let is_beyond_workgroup = |scope| matches!(scope, Scope::ShaderCall | Scope::QueueFamily | Scope::Device);
        if is_beyond_workgroup(execution) {
            return Err(Refusal::index(Index::execution_scope(execution)));
        }
        let reaches_other_waves = is_beyond_workgroup(memory) || memory == Scope::Workgroup && has_other_waves;
        let has_rings = self.abi.launch.duties.outlet == Outlet::Rings;
        let uncached = if has_rings { Mode::SHARED } else { Mode::SHARED | Mode::SHADER_OUT };
        let orders_cached_memory = reaches_other_waves && !uncached.contains(modes);
        if orders_cached_memory {
            self.code.wait(Wait::MEMORY);
        } else if reaches_other_waves && has_other_waves {
            self.code.wait(Wait::NONE.with(Counter::Lgkm, 0));
        }
        if execution == Scope::Workgroup && has_other_waves {
            self.code.meet_other_waves();
        }
        let acquires = semantics.intersects(MemorySemantics::ACQUIRE | MemorySemantics::MAKE_VISIBLE);
        if orders_cached_memory && acquires && is_beyond_workgroup(memory) {
            self.code.invalidate_caches();
        }
        Ok(())
    }
}

impl Builder {
    /// Orders memory. Finishing drops the counters on which nothing is in flight.
    pub(super) fn wait(&mut self, wait: Wait) {
        for instruction in wait.instructions(self.generation) {
            self.emit(instruction.opcode.with(instruction.modifiers), None, &[NULL][..instruction.sources.len()]);
        }
    }

    pub(super) fn meet_other_waves(&mut self) {
        if self.generation == Generation::Rdna4 {
            self.emit(s_barrier_signal, None, &[constant(WORKGROUP_BARRIER)]);
            self.emit(s_barrier_wait.immediate((WORKGROUP_BARRIER as u16).into()), None, &[]);
        } else {
            self.emit(s_barrier, None, &[]);
        }
    }

    fn invalidate_caches(&mut self) {
        if self.generation == Generation::Rdna4 {
            self.emit(Hardware::from(global_inv).with(Field::Scope, Visibility::Device as u8), None, &[]);
        } else {
            self.emit(buffer_gl1_inv, None, &[]);
            self.emit(buffer_gl0_inv, None, &[]);
        }
    }
}
