//! NIR's registers, which hold an element of each lane in the slots of their `decl_reg`.

use nir_ir::attribute::Decoded;
use nir_ir::ops::{AluOp, SourceRole};
use smallvec::SmallVec;

use super::Outcome;
use super::action::{Call, Decoding};
use super::step::{Lanes, Step};

#[derive(Clone)]
pub(super) struct RegisterAccess {
    base: u32,
    /// The components that a store writes. `None` for a load.
    written: Option<Lanes>,
    /// Applied in this order to what is loaded or stored.
    modifiers: SmallVec<[AluOp; 2]>,
}

impl RegisterAccess {
    /// `flags` has the indices that ask for a modifier, each with its opcode.
    pub(super) fn decode(call: Call<'_>, flags: impl IntoIterator<Item = (Decoded<bool>, AluOp)>) -> Decoding<Self> {
        let mut modifiers = SmallVec::new();
        for (flag, op) in flags {
            if flag.or_if_absent(false)? {
                modifiers.push(op);
            }
        }
        let written = call.source_with(SourceRole::Data).map(|_| call.written()).transpose()?;
        Ok(Self { base: call.indices.base().or_if_absent(0)?.cast_unsigned(), written, modifiers })
    }
}

impl Step<'_, '_> {
    pub(super) fn clear_register(&mut self) -> Outcome {
        let count = self.subgroup.frame.plan.slots[self.instr].count;
        for slot in 0..count {
            self.subgroup.row_mut(self.instr, slot).fill(self.machine.world.undefined());
        }
        self.machine.spend(count as u64)
    }

    pub(super) fn access_register(&mut self, access: &RegisterAccess) -> Outcome {
        let Some(written) = access.written else { return self.load_register(access) };
        let shape = self.source_shape(0);
        for lane in self.lanes {
            let Some((start, register)) = self.element(access, shape.components, lane)?.zip(self.source(1)) else {
                continue;
            };
            for component in written {
                let bits = self.modify(access, shape.bits, self.get(0, component, lane))?;
                self.note_access([(register, start + component, self.local_index(lane))], (component, lane), true);
                self.subgroup.set(register, start + component, lane, bits);
            }
        }
        Ok(())
    }

    fn load_register(&mut self, access: &RegisterAccess) -> Outcome {
        let shape = self.shape();
        self.define(|step, component, lane| match step.element(access, shape.components, lane)? {
            Some(start) => {
                let cell = step.source(0).map(|register| (register, start + component, step.local_index(lane)));
                step.note_access(cell, (component, lane), false);
                step.modify(access, shape.bits, step.get(0, start + component, lane))
            }
            None => Ok(step.machine.world.undefined()),
        })
    }

    /// The slot at which the element starts that `lane` accesses. `None` if out of bounds.
    fn element(&mut self, access: &RegisterAccess, components: u8, lane: usize) -> Outcome<Option<usize>> {
        let is_store = access.written.is_some();
        let register = usize::from(is_store);
        let slots = self.source(register).map_or(0, |register| self.subgroup.frame.plan.slots[register].count);
        let length = slots.checked_div(components.into()).unwrap_or(0);
        let element = access.base.wrapping_add(self.get(register + 1, 0, lane) as u32) as usize;
        if element >= length {
            self.machine.world.out_of_bounds(is_store, &|| format!("element {element} of a register with {length}"))?;
        }
        Ok((element < length).then(|| element * usize::from(components)))
    }

    fn modify(&self, access: &RegisterAccess, bits: u8, value: u64) -> Outcome<u64> {
        access.modifiers.iter().try_fold(value, |value, &op| self.apply(op, bits, &[value]))
    }
}
