//! Hands each intrinsic to its model. The small ones are here: registers, parameters, preambles, barriers, discards.

use nir_ir::Indices;
use nir_ir::ops::AluOp;
use nir_ir::ops::Intrinsic::{self, *};

use super::flow::Next;
use super::step::{Lanes, Step};
use super::{Outcome, Problem};

/// The buffer number of a descriptor is its binding, plus these for each set and each array element before it.
const BUFFERS_PER_SET: u64 = 1000;
const BUFFERS_PER_ELEMENT: u64 = 1_000_000;

impl Step<'_, '_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Outcome<Next> {
        let number = |key| indices.int(key).unwrap_or(0) as u64;
        match intrinsic {
            control_barrier => return Ok(Next::Wait),
            barrier | scoped_barrier => {
                let is_local = matches!(indices.get("execution_scope"), Some("NONE" | "INVOCATION" | "SUBGROUP"));
                return Ok(if is_local { Next::Go } else { Next::Wait });
            }
            // Every store is seen at once by all.
            _ if intrinsic.name().contains("memory_barrier") => Ok(()),
            nop | nop_amd | begin_invocation_interlock | end_invocation_interlock => Ok(()),

            load_deref => self.load_deref(),
            store_deref => self.store_deref(indices),
            copy_deref => self.copy_deref(),
            decl_reg => self.clear_register(),
            load_reg | load_reg_indirect => self.load_register(indices),
            store_reg | store_reg_indirect => self.store_register(indices),
            load_param if !self.subgroup.callers.is_empty() => self.load_argument(number("param_idx")),
            load_preamble | store_preamble => self.preamble(intrinsic, number("base")),

            discard | terminate | demote => self.discard(intrinsic, self.lanes),
            discard_if | terminate_if | demote_if => {
                self.discard(intrinsic, self.lanes.those(|lane| self.get(0, 0, lane) != 0))
            }

            vulkan_resource_index => {
                let buffer = number("desc_set").wrapping_mul(BUFFERS_PER_SET).wrapping_add(number("binding"));
                self.descriptor(0, |_, _| buffer)
            }
            vulkan_resource_reindex => self.descriptor(1, |step, lane| step.get(0, 0, lane)),
            load_vulkan_descriptor | optimization_barrier_vgpr_amd | optimization_barrier_sgpr_amd => {
                self.define(|step, component, lane| Ok(step.get(0, component, lane)))
            }
            _ if self.system_value(intrinsic, 0).is_some() => self.define(|step, component, lane| {
                Ok(step.system_value(intrinsic, lane).and_then(|value| value.get(component).copied()).unwrap_or(0))
            }),
            _ => (self.access_memory(intrinsic, indices))
                .or_else(|| self.cross_lane(intrinsic, indices))
                .unwrap_or_else(|| self.unmodelled()),
        }?;
        Ok(Next::Go)
    }

    /// The number of the buffer that is source `element` places after `first(lane)`, padded with zeros.
    fn descriptor(&mut self, element: usize, first: impl Fn(&Self, usize) -> u64) -> Outcome {
        self.define(|step, component, lane| {
            let buffer = step.get(element, 0, lane).wrapping_mul(BUFFERS_PER_ELEMENT).wrapping_add(first(step, lane));
            Ok(if component == 0 { buffer } else { 0 })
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

    fn load_argument(&mut self, index: u64) -> Outcome {
        let argument = self.subgroup.frame.arguments.get(index as usize).copied();
        let argument = argument.ok_or_else(|| Problem::cannot(format!("the call has no argument {index}")))?;
        self.define(|step, component, lane| {
            let row = step.subgroup.callers.last().map(|caller| caller.row(argument, component, step.subgroup.width));
            Ok(row.and_then(|row| row.get(lane).copied()).unwrap_or(0))
        })
    }

    fn preamble(&mut self, intrinsic: Intrinsic, base: u64) -> Outcome {
        let shape = if intrinsic == load_preamble { self.shape() } else { self.source_shape(0) };
        let stride = u64::from(shape.bits.div_ceil(self.machine.program.preamble_slot_bits));
        let slot = |component: usize| base.wrapping_add(stride * component as u64);
        if intrinsic == store_preamble {
            let stored = self.vector(0, self.lanes.0.trailing_zeros() as usize).into_iter().enumerate();
            self.machine.preamble.extend(stored.map(|(component, bits)| (slot(component), bits)));
            Ok(())
        } else if self.machine.preamble.contains_key(&base) {
            self.define(|step, component, _| Ok(step.machine.preamble.get(&slot(component)).copied().unwrap_or(0)))
        } else {
            // The driver put it there.
            self.unmodelled()
        }
    }

    fn clear_register(&mut self) -> Outcome {
        let count = self.subgroup.frame.plan.slots[self.instr].count;
        for slot in 0..count {
            self.subgroup.row_mut(self.instr, slot).fill(self.machine.world.undefined());
        }
        self.machine.spend(count as u64)
    }

    /// Where the element starts that `lane` accesses in the register at source `index`. `None` if out of bounds.
    fn element(&mut self, index: usize, base: u64, components: u8, lane: usize) -> Outcome<Option<usize>> {
        let slots = self.source(index).map_or(0, |register| self.subgroup.frame.plan.slots[register].count);
        let length = slots.checked_div(components.into()).unwrap_or(0);
        let element = base.wrapping_add(self.get(index + 1, 0, lane)) as u32 as usize;
        if element >= length {
            self.machine
                .world
                .out_of_bounds(index == 1, &|| format!("element {element} of a register with {length}"))?;
        }
        Ok((element < length).then(|| element * usize::from(components)))
    }

    fn load_register(&mut self, indices: &Indices) -> Outcome {
        let (base, shape) = (indices.int("base").unwrap_or(0) as u64, self.shape());
        let modifiers = modifiers(indices, &[("legacy_fabs", AluOp::fabs), ("legacy_fneg", AluOp::fneg)]);
        self.define(|step, component, lane| match step.element(0, base, shape.components, lane)? {
            Some(start) => step.modify(&modifiers, shape.bits, step.get(0, start + component, lane)),
            None => Ok(step.machine.world.undefined()),
        })
    }

    fn store_register(&mut self, indices: &Indices) -> Outcome {
        let (base, shape) = (indices.int("base").unwrap_or(0) as u64, self.source_shape(0));
        let (modifiers, written) = (modifiers(indices, &[("legacy_fsat", AluOp::fsat)]), self.written(0, indices));
        for lane in self.lanes {
            let Some((start, register)) = self.element(1, base, shape.components, lane)?.zip(self.source(1)) else {
                continue;
            };
            for component in written {
                let bits = self.modify(&modifiers, shape.bits, self.get(0, component, lane))?;
                self.subgroup.set(register, start + component, lane, bits);
            }
        }
        Ok(())
    }

    fn modify(&self, modifiers: &[AluOp], bits: u8, value: u64) -> Outcome<u64> {
        modifiers.iter().try_fold(value, |value, &op| self.apply(op, bits, &[value]))
    }
}

/// The opcodes of the flags that are set.
fn modifiers(indices: &Indices, flags: &[(&str, AluOp)]) -> Vec<AluOp> {
    flags.iter().filter(|(flag, _)| matches!(indices.get(flag), Some("1" | "true"))).map(|&(_, op)| op).collect()
}
