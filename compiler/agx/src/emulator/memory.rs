//! Loads, stores and atomics on device memory, threadgroup memory and the stack. Threads take turns in lane order.

use super::datum::{Datum, Sources};
use super::device::Device;
use super::fault::Fault;
use super::place::{GARBAGE, Place, Space};
use super::simd_group::{SimdGroup, lanes};
use crate::isa::settings::{Atomic, Format};
use crate::isa::{Instruction, Opcode, Operand, Operation, Setting};

/// More than any `stack_adjust` can ask for at once.
const MAX_STACK_BYTES: usize = 1 << 17;

fn is_atomic(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::DeviceAtomic | Opcode::ThreadgroupAtomic)
}

fn space(opcode: Opcode) -> Space {
    match opcode {
        Opcode::StackLoad | Opcode::StackStore => Space::Stack,
        Opcode::ThreadgroupLoad | Opcode::ThreadgroupStore | Opcode::ThreadgroupAtomic => Space::Threadgroup,
        _ => Space::Device,
    }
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

    /// Gives the old value, and writes `new` if there is one.
    fn exchange(&mut self, lane: usize, place: Place, new: Option<u32>, device: &mut Device) -> Result<u32, Fault> {
        match place.space {
            Space::Stack => {
                let old = place.exchange_in(&mut self.stacks[lane], new);
                // NIR's own scratch memory may be overrun, and what that gives is undefined.
                old.or_else(|fault| if device.host.pipeline().is_some() { Ok(GARBAGE.into()) } else { Err(fault) })
            }
            _ => device.host.exchange(self.thread(lane), place, new),
        }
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
        let running = if opcode == Opcode::DeviceStore { self.active & !self.helpers } else { self.active };
        let has_wrong_sign = opcode == Opcode::DeviceAtomic
            && !operation.is(Setting::UnsignedIndex)
            && device.host.pipeline().is_some_and(|pipeline| pipeline.interface.has_unsigned_atomics);
        for lane in lanes(running) {
            if has_wrong_sign && sources[lane][2].signed() < 0 {
                return Err(Fault::SignedIndex);
            }
            let first = address(operation, &sources[lane][usize::from(!is_load)..], element);
            for (position, component) in (0..).zip(lanes(mask.into())) {
                let address = first.wrapping_add(component as u64 * element);
                let place = Place { space: space(opcode), address, size: element as u8 };
                let stored = match instruction.sources[0] {
                    _ if is_load || is_atomic(opcode) => None,
                    Operand::Register(data) => Some(self.read(data.element(position, halves), lane) as u32),
                    _ => return Err(Fault::Unsupported),
                };
                let old = self.exchange(lane, place, stored, device)?;
                if is_atomic(opcode) {
                    let new = updated(operation, old, sources[lane][0].bits).ok_or(Fault::Unsupported)?;
                    self.exchange(lane, place, Some(new), device)?;
                }
                if let Operand::Register(result) = instruction.result {
                    self.write(result.element(position, halves), lane, old.into());
                }
            }
        }
        Ok(())
    }
}
