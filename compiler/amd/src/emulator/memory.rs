//! Loads, stores and atomics.

use nir_eval::Dispatch;
use smallvec::SmallVec;

use super::float::{exact, integer, maximum, minimum};
use super::wavefront::{Wavefront, lanes_of};
use super::{Fault, NOT_EMULATED, Shared, launch};
use crate::isa::Opcode::*;
use crate::isa::{Atomic, Field, Format, Instruction, NULL, Operand, Role, Trait, Type};

const SCRATCH_BYTES: u64 = 1 << 18;

/// Where one lane's access starts.
#[derive(Clone, Copy)]
enum Place {
    Global(u64),
    /// Only the given number of bytes are in bounds. The rest read as zero and cannot be written.
    Buffer(u64, u64),
    DataShare(u64),
    Scratch(u64),
}

/// The fields of a buffer descriptor.
struct Buffer {
    base: u64,
    stride: u64,
    bytes: u64,
}

impl Buffer {
    fn place(&self, offset: u64) -> Place {
        Place::Buffer(self.base + offset, self.bytes.saturating_sub(offset))
    }
}

impl Wavefront {
    fn buffer(&self, descriptor: Operand) -> Buffer {
        let address = self.read(descriptor, Type::U64, 0);
        let stride = address >> 48 & 0x3fff;
        let records = u64::from(self.word(descriptor, 2, 0));
        Buffer { base: address & ((1 << 48) - 1), stride, bytes: records * stride.max(1) }
    }

    /// The `length` bytes that lie `offset` into a place, unless they are out of a buffer's bounds.
    fn bytes<'a>(
        &'a mut self,
        shared: &'a mut Shared,
        (place, lane): (Place, usize),
        offset: u64,
        length: usize,
    ) -> Result<Option<&'a mut [u8]>, Fault> {
        let end = offset + length as u64;
        let (found, space, start) = match place {
            Place::Buffer(_, in_bounds) if end > in_bounds => return Ok(None),
            Place::Global(start) | Place::Buffer(start, _) => {
                let address = start.wrapping_add(offset);
                if shared.memory.bytes(address, length).is_none()
                    && let Some(buffer) = launch::missing_at(shared.memory, address)
                {
                    return Err(Dispatch::missing(buffer));
                }
                (shared.memory.bytes(address, length), "global", start)
            }
            Place::DataShare(start) => {
                (shared.data_share.get_mut((start + offset) as usize..(start + end) as usize), "data share", start)
            }
            Place::Scratch(start) => {
                let own = &mut self.scratch[lane];
                own.resize(own.len().max((start + end).min(SCRATCH_BYTES) as usize), 0xcd);
                (own.get_mut((start + offset) as usize..(start + end) as usize), "scratch", start)
            }
        };
        found.map(Some).ok_or_else(|| format!("there is no {space} memory at {:#x}", start.wrapping_add(offset)))
    }

    fn load(&mut self, shared: &mut Shared, at: (Place, usize), offset: u64, length: usize) -> Result<u64, Fault> {
        let bytes = self.bytes(shared, at, offset, length)?.unwrap_or_default();
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn store(&mut self, shared: &mut Shared, at: (Place, usize), offset: u64, value: &[u8]) -> Result<(), Fault> {
        self.bytes(shared, at, offset, value.len())?.into_iter().for_each(|bytes| bytes.copy_from_slice(value));
        Ok(())
    }

    pub(super) fn scalar_load(&mut self, instruction: &Instruction, shared: &mut Shared) -> Result<(), Fault> {
        let (result, base) = (instruction.results[0], instruction.source(0));
        // Each part of the address loses its two low bits.
        let offset = self.read(instruction.source(1), Type::U32, 0) & !3;
        let offset = offset.wrapping_add_signed((instruction.modifiers.immediate & !3).into());
        let place = match base {
            Operand::Scalar(_, 4) => self.buffer(base).place(offset & 0x1_ffff_ffff),
            _ => Place::Global((self.read(base, Type::U64, 0) & !3).wrapping_add(offset)),
        };
        for index in 0..result.registers().len() as u8 {
            let word = self.load(shared, (place, 0), 4 * u64::from(index), 4)?;
            self.set_word(result, index, 0, word as u32);
        }
        Ok(())
    }

    pub(super) fn vector_access(&mut self, instruction: &Instruction, shared: &mut Shared) -> Result<(), Fault> {
        let opcode = instruction.opcode;
        match opcode {
            buffer_gl0_inv | buffer_gl1_inv => return Ok(()),
            ds_swizzle_b32 | ds_bpermute_b32 => self.permute(instruction)?,
            _ if opcode.has(Trait::Formatted) || opcode.has(Trait::Half) => return Err(NOT_EMULATED.into()),
            _ if opcode.format() == Format::Scratch && self.scratch_base_set != [true; 2] => {
                return Err("the scratch base has not been set".into());
            }
            _ => lanes_of(self.exec()).try_for_each(|lane| self.lane_access(instruction, lane, shared))?,
        }
        Ok(())
    }

    /// The one place that a lane accesses, or the two of a paired access.
    fn places(&self, instruction: &Instruction, lane: usize) -> SmallVec<[Place; 2]> {
        let modifiers = &instruction.modifiers;
        let source = |index| self.read(instruction.source(index), Type::U32, lane);
        let offset = |address: u64| address.wrapping_add_signed(modifiers.immediate.into());
        let base = if instruction.source(1).registers().start < NULL.into() { source(1) } else { 0 };
        let place = match (instruction.opcode.format(), instruction.opcode.pair_stride()) {
            (_, Some(stride)) => {
                let offsets = [modifiers.immediate & 0xff, modifiers.immediate >> 8].map(|count| count as u32 * stride);
                return offsets.map(|offset| Place::DataShare((source(0) as u32).wrapping_add(offset).into())).into();
            }
            (Format::Ds, _) => Place::DataShare(offset(source(0)) & 0xffff_ffff),
            (Format::Scratch, _) => Place::Scratch(offset(source(0) + base) & 0xffff_ffff),
            (Format::Global, _) => Place::Global(offset(source(0).wrapping_add(base))),
            _ => {
                let buffer = self.buffer(instruction.source(1));
                let [index, within] = match (modifiers.has(Field::Idxen), source(0)) {
                    (true, both) => [both & 0xffff_ffff, both >> 32],
                    (false, within) => [0, within],
                };
                buffer.place(index * buffer.stride + (offset(within) & 0xffff_ffff) + (source(2) & 0xffff_ffff))
            }
        };
        [place].into_iter().collect()
    }

    fn lane_access(&mut self, instruction: &Instruction, lane: usize, shared: &mut Shared) -> Result<(), Fault> {
        let Instruction { opcode, results: [result, _], ref sources, .. } = *instruction;
        let places = self.places(instruction, lane);
        let data_type = opcode.sources()[sources.len() - 1];
        match opcode.role() {
            Role::Atomic(operation) => self.atomic(instruction, operation, (places[0], lane), shared)?,
            Role::Store => {
                let length = (data_type.bits() as usize / 8).min(4);
                for (&place, &data) in places.iter().zip(&sources[sources.len() - places.len()..]) {
                    for index in 0..data.registers().len() as u8 {
                        let word = self.word(data, index, lane).to_le_bytes();
                        self.store(shared, (place, lane), 4 * u64::from(index), &word[..length])?;
                    }
                }
            }
            _ => {
                let loaded = opcode.results()[0];
                let words = result.registers().len() / places.len();
                for index in 0..result.registers().len() {
                    let (place, offset) = (places[index / words], 4 * (index % words) as u64);
                    let bits = self.load(shared, (place, lane), offset, (loaded.bits() as usize / 8).min(4))?;
                    self.set_word(result, index as u8, lane, integer(bits, loaded) as u32);
                }
            }
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        instruction: &Instruction,
        operation: Atomic,
        at: (Place, usize),
        shared: &mut Shared,
    ) -> Result<(), Fault> {
        let (sources, lane) = (&instruction.sources, at.1);
        let data = sources[sources.len() - 1];
        let mut data_type = instruction.opcode.sources()[sources.len() - 1];
        let (value, expected) = match (operation, data) {
            // The data share takes the expected value as a source of its own. Elsewhere it follows the new value.
            (Atomic::CompareSwap, Operand::Vector(first, count)) if instruction.opcode.format() != Format::Ds => {
                data_type = if count == 2 { Type::U32 } else { Type::U64 };
                (Operand::Vector(first, count / 2), Operand::Vector(first + count / 2, count / 2))
            }
            _ => (data, sources[1]),
        };
        let length = data_type.bits() as usize / 8;
        let [value, expected] = [value, expected].map(|operand| self.read(operand, data_type, lane));
        let old = self.load(shared, at, 0, length)?;
        let new = updated(operation, data_type, old, value, expected);
        self.store(shared, at, 0, &new.to_le_bytes()[..length])?;
        if let Operand::Vector(first, _) = instruction.results[0] {
            self.write(Operand::Vector(first, length as u8 / 4), lane, old);
        }
        Ok(())
    }
}

fn updated(operation: Atomic, data_type: Type, old: u64, value: u64, expected: u64) -> u64 {
    let floats = |combine: fn(f64, f64) -> f64| {
        nir_ir::float::from_f64(data_type.bits() as u8, combine(exact(old, data_type), exact(value, data_type)))
    };
    let [a, b] = [old, value].map(|bits| integer(bits, data_type));
    match operation {
        Atomic::Add if data_type.is_float() => floats(|a, b| a + b),
        Atomic::Min if data_type.is_float() => floats(minimum),
        Atomic::Max if data_type.is_float() => floats(maximum),
        Atomic::CompareSwap if old != expected => old,
        Atomic::Swap | Atomic::CompareSwap => value,
        Atomic::OrderedAdd if old as u32 != value as u32 => old,
        Atomic::Add | Atomic::OrderedAdd => old.wrapping_add(value),
        Atomic::Sub => old.wrapping_sub(value),
        Atomic::Min => a.min(b) as u64,
        Atomic::Max => a.max(b) as u64,
        Atomic::And => old & value,
        Atomic::Or => old | value,
        Atomic::Xor => old ^ value,
        Atomic::Increment if old >= value => 0,
        Atomic::Increment => old + 1,
        Atomic::Decrement if old == 0 || old > value => value,
        Atomic::Decrement => old - 1,
    }
}
