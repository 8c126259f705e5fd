//! The addresses and the descriptors that the sources of an access name.

use nir_backend::Source;
use nir_ir::attribute::Access;
use nir_ir::ops::{AluOp, Intrinsic, Memory, SourceRole};
use nir_ir::{AluFlags, Index, Indices, Instr, Op, Value};

use super::Selector;
use super::refusal::{Refusal, below};
use crate::abi::{ADDRESS_HIGH, Ring};
use crate::builder::{Address, Space};
use crate::isa::Generation;
use crate::machine::{as_constant, constant};

/// An intrinsic without the index has none of the flags.
pub(super) fn access_flags(indices: &Indices) -> Result<Access, Refusal> {
    Ok(indices.access().or_if_absent(Access::empty())?)
}

/// The position of a source that the opcode must have.
pub(super) fn position(intrinsic: Intrinsic, role: SourceRole) -> Result<usize, Refusal> {
    intrinsic.source_with(role).ok_or(Refusal::Opcode)
}

impl Selector<'_> {
    /// Where a load, a store or an atomic starts.
    pub(super) fn address(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Address, Refusal> {
        let start = self.start_of_memory(instr, intrinsic, indices)?;
        let base = indices.base().or_if_absent(0)?;
        let start = match start.space {
            // Mesa prints the index as signed, but widens it with zeros.
            Space::Global { .. } => start.plus(base.cast_unsigned().into()),
            _ => start.plus(base.into()),
        };
        let Some(index) = intrinsic.source_with(SourceRole::Offset) else { return Ok(start) };
        let shift = below(32, Index::offset_shift, indices.offset_shift().or_if_absent(0)?)?;
        // OpenCL's offsets are as wide as its pointers, but none of these memories is larger than a word reaches.
        if self.source_bits(instr, index) == 64 && intrinsic.source_with(SourceRole::Address).is_none() {
            let low = self.code.halves(self.source(instr, index))[0];
            return Ok(Address { offset: self.code.shift_left(low, shift), ..start });
        }
        let offset = self.code.shift_left(self.word(instr, index)?, shift);
        if let Some(bytes) = as_constant(offset) {
            return Ok(start.plus(bytes as i64));
        }

        // The hardware's sum wraps around only in the data share, and for a buffer's vector offset.
        let value = self.body.source(instr, index);
        let wraps = match start.space {
            Space::Shared => true,
            Space::Buffer { .. } => {
                self.divergence.is_divergent(value)
                    && self.code.is_vector(offset)
                    && !indices.promises(Access::SMEM_AMD)
            }
            Space::Global { .. } | Space::Scratch => false,
        };
        Ok(match self.split_off_constant(value, wraps) {
            Some((offset, bytes)) if shift == 0 => Address { offset, ..start.plus(bytes) },
            _ => Address { offset, ..start },
        })
    }

    /// The terms of `sum`, if one is a small constant that the hardware may add instead.
    fn split_off_constant(&self, sum: Value, hardware_wraps: bool) -> Option<(Source, i64)> {
        let Op::Alu(AluOp::iadd, flags) = self.body.op(sum) else { return None };
        let [a, b] = [0, 1].map(|index| {
            let term = self.body.operand(sum, index);
            self.values[term.value][usize::from(term.swizzle.get(0))]
        });
        let cannot_wrap = flags.contains(AluFlags::NO_UNSIGNED_WRAP)
            || self.code.leading_zeros(a) > 0 && self.code.leading_zeros(b) > 0;
        match (as_constant(a), as_constant(b)) {
            _ if !hardware_wraps && !cannot_wrap => None,
            (Some(bytes @ ..0x1_0000), _) => Some((b, bytes as i64)),
            (_, Some(bytes @ ..0x1_0000)) => Some((a, bytes as i64)),
            _ => None,
        }
    }

    fn start_of_memory(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Address, Refusal> {
        let space = match intrinsic.effect().memory() {
            Some(Memory::Shared) => Space::Shared,
            Some(Memory::Scratch) => Space::Scratch,
            Some(Memory::Constant) => Space::Global { base: self.abi.constant_data(&mut self.code) },
            Some(Memory::TaskPayload) => return Ok(self.ring_record(Ring::TaskPayload, constant(0))),
            Some(Memory::PushConstant | Memory::KernelInput) => {
                let (base, offset) = self.abi.push_constants(&mut self.code);
                return Ok(Address::start_of(Space::Global { base }).plus(offset.into()));
            }
            Some(Memory::Global) => {
                let index = position(intrinsic, SourceRole::Address)?;
                let base = match (self.source_bits(instr, index), &self.source_components(instr, index)[..]) {
                    (64, &[address]) => address,
                    (32, &[low, high]) => self.code.tuple(&[low, high]),
                    (32, &[low]) => self.code.tuple(&[low, constant(ADDRESS_HIGH)]),
                    (bits, _) => return Err(Refusal::form(format_args!("with a {bits}-bit address"))),
                };
                Space::Global { base }
            }
            Some(Memory::Ubo | Memory::Ssbo) => {
                let descriptor = self.buffer_descriptor(instr, position(intrinsic, SourceRole::Buffer)?)?;
                Space::Buffer { descriptor, index: None, scalar_offset: constant(0), is_swizzled: false }
            }
            Some(Memory::Buffer) => {
                let descriptor = self.buffer_descriptor(instr, position(intrinsic, SourceRole::Descriptor)?)?;
                let element = self.word(instr, position(intrinsic, SourceRole::Element)?)?;
                let access = access_flags(indices)?;
                let is_swizzled =
                    access.contains(Access::IS_SWIZZLED_AMD) || indices.is_swizzled().or_if_absent(false)?;
                // After RDNA2 a buffer is swizzled only for an access with an index.
                let is_indexed = element != constant(0)
                    || access.contains(Access::USES_FORMAT_AMD)
                    || is_swizzled && self.code.generation > Generation::Rdna2;
                let scalar_offset = self.word(instr, position(intrinsic, SourceRole::ScalarOffset)?)?;
                let scalar_offset = self.code.uniform(scalar_offset);
                Space::Buffer { descriptor, index: is_indexed.then_some(element), scalar_offset, is_swizzled }
            }
            _ => return Err(Refusal::Opcode),
        };
        Ok(Address::start_of(space))
    }

    /// The buffer that a source names: by its descriptor, its binding in set 0, or a set's address and an offset.
    pub(super) fn buffer_descriptor(&mut self, instr: Instr, index: usize) -> Result<Source, Refusal> {
        Ok(match self.words(instr, index)?[..] {
            [binding] => self.abi.buffer_descriptor(&mut self.code, binding),
            [set, offset] | [set, offset, _] => self.abi.descriptor_at(&mut self.code, set, offset, 4),
            [a, b, c, d] => self.code.scalar_tuple(&[a, b, c, d]),
            _ => return Err(Refusal::form("with such a descriptor")),
        })
    }
}
