//! Loads, stores and atomics on device memory, threadgroup memory and the stack. Threads take turns in lane order.

use super::simd_group::{Datum, SimdGroup, Sources, lanes};
use super::{Device, Fault, GARBAGE, driver};
use crate::isa::settings::{Atomic, Format};
use crate::isa::{Instruction, Opcode, Operand, Operation, Setting};

/// More than any `stack_adjust` can ask for at once.
const MAX_STACK_BYTES: usize = 1 << 17;

fn is_atomic(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::DeviceAtomic | Opcode::ThreadgroupAtomic)
}

fn element_bytes(operation: &Operation) -> Result<u64, Fault> {
    match Format::from_bits(operation.get(Setting::Format)) {
        _ if is_atomic(operation.opcode) => Ok(4),
        Some(Format::I8) => Ok(1),
        Some(Format::I16) => Ok(2),
        Some(Format::I32) if operation.is(Setting::Wide) => Ok(4),
        _ => Err(Fault::Unsupported),
    }
}

/// The address of the first element. An index counts elements, except on the stack.
fn address(operation: &Operation, operands: &[Datum], element: u64) -> u64 {
    if matches!(operation.opcode, Opcode::StackLoad | Opcode::StackStore) {
        return operands[0].signed() as u64;
    }
    let (base, index) = (operands[0], operands[1]);
    let is_unsigned = operation.is(Setting::UnsignedIndex) && index.halves != 0;
    let index = if is_unsigned { index.bits } else { index.signed() as u64 };
    base.bits.wrapping_add((index << operation.get(Setting::Shift)).wrapping_mul(element))
}

fn updated(operation: &Operation, old: u32, data: u64) -> Option<u32> {
    let (new, expected) = (data as u32, (data >> 32) as u32);
    Some(match Atomic::from_bits(operation.get(Setting::Atomic))? {
        Atomic::Add => old.wrapping_add(new),
        Atomic::Subtract => old.wrapping_sub(new),
        Atomic::CompareExchange if old != expected => old,
        Atomic::Exchange | Atomic::CompareExchange => new,
        Atomic::UnsignedMin => old.min(new),
        Atomic::UnsignedMax => old.max(new),
        Atomic::SignedMin => (old as i32).min(new as i32) as u32,
        Atomic::SignedMax => (old as i32).max(new as i32) as u32,
        Atomic::And => old & new,
        Atomic::Or => old | new,
        Atomic::Xor => old ^ new,
    })
}

impl SimdGroup {
    pub(super) fn adjust_stack(&mut self, words: i16) {
        for stack in &mut self.stacks {
            stack.resize(stack.len().saturating_add_signed(4 * isize::from(words)).min(MAX_STACK_BYTES), GARBAGE);
        }
    }

    /// Replaces the `size` bytes at `address` by what `change` makes of them, and gives the old value.
    fn exchange(
        &mut self,
        (opcode, lane, device): (Opcode, usize, &mut Device),
        (address, size): (u64, usize),
        change: impl FnOnce(u32) -> Option<u32>,
    ) -> Result<u32, Fault> {
        let range = usize::try_from(address).ok().and_then(|start| Some(start..start.checked_add(size)?));
        let (space, bytes) = match opcode {
            Opcode::StackLoad | Opcode::StackStore => {
                ("the stack", range.and_then(|range| self.stacks[lane].get_mut(range)))
            }
            Opcode::ThreadgroupLoad | Opcode::ThreadgroupStore | Opcode::ThreadgroupAtomic => {
                ("threadgroup memory", range.and_then(|range| device.threadgroup_memory.get_mut(range)))
            }
            _ => ("every buffer", device.memory.bytes(address, size)),
        };
        let Some(bytes) = bytes else {
            let is_device = matches!(opcode, Opcode::DeviceLoad | Opcode::DeviceStore | Opcode::DeviceAtomic);
            let missing = driver::missing_at(&mut device.memory, address).filter(|_| is_device);
            return Err(missing.map_or(Fault::OutOfBounds { space, address }, Fault::Missing));
        };
        if address % size as u64 != 0 {
            return Err(Fault::Misaligned(address));
        }
        let old = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        bytes.copy_from_slice(&change(old).ok_or(Fault::Unsupported)?.to_le_bytes()[..size]);
        Ok(old)
    }

    pub(super) fn access_memory(
        &mut self,
        instruction: &Instruction,
        sources: &Sources,
        device: &mut Device,
    ) -> Result<(), Fault> {
        let operation = &instruction.operation;
        let (opcode, element) = (operation.opcode, element_bytes(operation)?);
        let is_load = matches!(opcode, Opcode::DeviceLoad | Opcode::ThreadgroupLoad | Opcode::StackLoad);
        let (mask, halves) =
            if is_atomic(opcode) { (1, 2) } else { (operation.get(Setting::Mask), operation.element_halves()) };
        for lane in lanes(self.active) {
            let first = address(operation, &sources[lane][usize::from(!is_load)..], element);
            for (position, component) in (0..).zip(lanes(mask.into())) {
                let stored = match instruction.sources[0] {
                    Operand::Register(data) if !is_load => Some(self.read(data.element(position, halves), lane) as u32),
                    _ => None,
                };
                let change = |old| match is_atomic(opcode) {
                    true => updated(operation, old, sources[lane][0].bits),
                    false => stored.or(Some(old)),
                };
                let place = (first.wrapping_add(component as u64 * element), element as usize);
                let old = self.exchange((opcode, lane, device), place, change)?;
                if let Operand::Register(result) = instruction.result {
                    self.write(result.element(position, halves), lane, old.into());
                }
            }
        }
        Ok(())
    }
}
