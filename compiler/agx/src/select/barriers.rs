//! Barriers and fences. Threadgroup memory needs no fence, and a SIMD group no barrier.

use nir_ir::Indices;
use nir_ir::attribute::{Mode, Scope};
use nir_ir::ops::Intrinsic::{self, *};

use super::{Result, Selector};
use crate::builder::Parts;
use crate::isa::settings::Barrier::{self, *};
use crate::isa::{Opcode, Operation, Setting};

impl Selector<'_> {
    pub(super) fn barrier_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        match intrinsic {
            barrier => self.barrier(self.checked(nir_backend::Barrier::of(indices))?),
            fence_pbe_to_tex_agx => self.fences(&[Image1, Image2, Image3, Image4]),
            fence_pbe_to_tex_pixel_agx => self.fences(&[Image1, Image2, FlushToTexture, Image3]),
            fence_mem_to_tex_agx => self.fences(&[Memory1, Memory2, Image1, Image2, Image3, Image4, FlushToTexture]),
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }

    fn fences(&mut self, barriers: &[Barrier]) {
        for &kind in barriers {
            self.code.perform(Operation::from(Opcode::MemoryBarrier).with(Setting::Barrier, kind), &[]);
        }
    }

    /// Each fence both acquires and releases, so it serves any semantics.
    fn barrier(&mut self, wanted: nir_backend::Barrier) {
        let has_outputs_in_memory = self.records.is_some() && wanted.modes.contains(Mode::SHADER_OUT);
        if has_outputs_in_memory || wanted.modes.intersects(Mode::GLOBAL | Mode::SSBO | Mode::IMAGE) {
            self.fences(&[Memory1]);
            if wanted.memory > Scope::Workgroup {
                self.fences(&[Unknown1, Memory2, Device2, Unknown2, Memory3, Device1]);
            }
        }
        let orders_images = wanted.modes.contains(Mode::IMAGE);
        if orders_images {
            self.fences(&[Image1, Image2]);
        }
        if wanted.execution == Scope::Workgroup {
            self.code.perform(Opcode::ThreadgroupBarrier, &[]);
        }
        if orders_images {
            self.fences(&[Image3, Image4]);
        }
    }
}
