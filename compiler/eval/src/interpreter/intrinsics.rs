//! The intrinsics with a small model: descriptors, parameters, preambles and discards.

use nir_ir::Shape;
use nir_ir::ops::Intrinsic::{self, *};

use super::action::PreambleSlot;
use super::step::{Lanes, Step};
use super::{Outcome, Problem};
use crate::Dispatch;

impl Step<'_, '_> {
    /// One whose indices, if it has any, ask for nothing.
    pub(super) fn plain_intrinsic(&mut self, intrinsic: Intrinsic) -> Outcome {
        match intrinsic {
            load_deref
            | interp_deref_at_centroid
            | interp_deref_at_sample
            | interp_deref_at_offset
            | interp_deref_at_vertex => self.load_deref(),
            copy_deref => self.copy_deref(),
            discard | terminate | demote => self.discard(intrinsic, self.lanes),
            discard_if | terminate_if | demote_if => {
                self.discard(intrinsic, self.lanes.those(|lane| self.get(0, 0, lane) != 0))
            }
            vulkan_resource_reindex => self.descriptor(1, |step, lane| step.get(0, 0, lane)),
            load_vulkan_descriptor | optimization_barrier_vgpr_amd | optimization_barrier_sgpr_amd => {
                self.define(|step, component, lane| Ok(step.get(0, component, lane)))
            }
            _ if self.system_value(intrinsic, 0).is_some() => self.define(|step, component, lane| {
                Ok(step.system_value(intrinsic, lane).and_then(|value| value.get(component).copied()).unwrap_or(0))
            }),
            _ => self.unmodelled(),
        }
    }

    pub(super) fn resource_index(&mut self, set: u32, binding: u32) -> Outcome {
        let buffer = u64::from(set) * u64::from(Dispatch::BUFFERS_PER_SET) + u64::from(binding);
        self.descriptor(0, |_, _| buffer)
    }

    /// The number of the buffer that is source `element` places after `first(lane)`, padded with zeros.
    fn descriptor(&mut self, element: usize, first: impl Fn(&Self, usize) -> u64) -> Outcome {
        self.define(|step, component, lane| {
            let distance = step.get(element, 0, lane).wrapping_mul(Dispatch::BUFFERS_PER_ELEMENT.into());
            Ok(if component == 0 { distance.wrapping_add(first(step, lane)) } else { 0 })
        })
    }

    fn discard(&mut self, intrinsic: Intrinsic, lanes: Lanes) -> Outcome {
        lanes.for_each(|lane| self.machine.world.discard(self.site(lane, 0)));
        match intrinsic {
            demote | demote_if => self.subgroup.helpers.0 |= lanes.0,
            _ => self.subgroup.alive.0 &= !lanes.0,
        }
        Ok(())
    }

    pub(super) fn load_parameter(&mut self, index: u32) -> Outcome {
        if self.subgroup.callers.is_empty() {
            return self.unmodelled();
        }
        let argument = self.subgroup.frame.arguments.get(index as usize).copied();
        let argument = argument.ok_or_else(|| Problem::cannot(format!("the call has no argument {index}")))?;
        self.define(|step, component, lane| {
            let row = step.subgroup.callers.last().map(|caller| caller.row(argument, component, step.subgroup.width));
            Ok(row.and_then(|row| row.get(lane).copied()).unwrap_or(0))
        })
    }

    /// Each slot that a value takes from `first` on, with the component that it is part of, and from which bit.
    fn preamble_slots(&self, (class, first): PreambleSlot, shape: Shape) -> Vec<(PreambleSlot, usize, u8)> {
        let mut slots = Vec::new();
        for component in 0..shape.components.into() {
            for shift in (0..shape.bits.min(64)).step_by(self.machine.program.preamble_slot_bits.into()) {
                slots.push(((class, first + slots.len() as i64), component, shift));
            }
        }
        slots
    }

    pub(super) fn store_preamble(&mut self, first: PreambleSlot) {
        let lane = self.lanes.0.trailing_zeros() as usize;
        let mask = Shape::scalar(self.machine.program.preamble_slot_bits).mask();
        for (slot, component, shift) in self.preamble_slots(first, self.source_shape(0)) {
            self.machine.preamble.insert(slot, self.get(0, component, lane) >> shift & mask);
        }
    }

    pub(super) fn load_preamble(&mut self, first: PreambleSlot) -> Outcome {
        let mut value = vec![0; self.shape().components.into()];
        for (slot, component, shift) in self.preamble_slots(first, self.shape()) {
            // What the preamble did not store, the driver did.
            let Some(part) = self.machine.preamble.get(&slot) else { return self.unmodelled() };
            value[component] |= part << shift;
        }
        self.define(|_, component, _| Ok(value[component]))
    }
}
