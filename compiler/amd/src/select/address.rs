//! The addresses and the descriptors that the sources of an access name.

use nir_backend::{Error, Source};
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Instr, Op};

use super::Selector;
use crate::builder::{Address, Sources, Space};
use crate::machine::{as_constant, constant};

impl Selector<'_> {
    /// The address at the offset in source `index`, plus the instruction's `base`.
    pub(super) fn address(&mut self, instr: Instr, space: Space, index: usize) -> Result<Address, Error> {
        let (value, offset) = (self.body.source(instr, index), self.word(instr, index)?);
        let offset = self.code.shift_left(offset, self.index_below(instr, "offset_shift", 32)? as u32);
        let whole = Address { space, offset, constant: self.index(instr, "base") };
        if let Some(bytes) = as_constant(offset) {
            return Ok(Address { offset: constant(0), ..whole.plus(bytes as i64) });
        }
        let Op::Alu(AluOp::iadd, flags) = self.body.op(value) else { return Ok(whole) };
        let terms: Sources =
            self.body.operands(value).map(|term| self.values[term.value][usize::from(term.swizzle.get(0))]).collect();
        // The hardware's sum wraps around only in the data share, and for a buffer's vector offset.
        let wraps = matches!(space, Space::Shared)
            || matches!(space, Space::Buffer { .. })
                && self.divergence.is_divergent(value)
                && self.code.is_vector(offset)
                && !self.indices(instr).is_some_and(|indices| indices.has_access("smem-amd"));
        let cannot_wrap =
            flags.contains(AluFlags::NO_UNSIGNED_WRAP) || terms.iter().all(|&term| self.code.leading_zeros(term) > 0);
        let may_split = (cannot_wrap || wraps) && self.index(instr, "offset_shift") == 0;
        let split = (0..2).filter(|_| may_split).find_map(|slot| {
            let bytes = as_constant(terms[slot]).filter(|bytes| *bytes < 1 << 16)?;
            Some(Address { offset: terms[1 - slot], ..whole.plus(bytes as i64) })
        });
        Ok(split.unwrap_or(whole))
    }

    /// A resource is taken to be uniform, as the APIs demand unless it is marked otherwise.
    pub(super) fn require_uniform_resource(&self, instr: Instr, resource: nir_ir::Value) -> Result<(), Error> {
        let is_marked = match self.body.op(instr) {
            Op::Tex(tex) => tex.attributes.iter().any(|attribute| attribute.contains("non-uniform")),
            op => op.indices().is_some_and(|indices| indices.has_access("non-uniform")),
        };
        if is_marked && self.divergence.is_divergent(resource) {
            return Err(self.unsupported_because(instr, "with a non-uniform resource, not yet lowered to a loop,"));
        }
        Ok(())
    }

    /// The buffer that a source names: by its descriptor, its binding in set 0, or a set's address and an offset.
    pub(super) fn buffer_descriptor(&mut self, instr: Instr, index: usize) -> Result<Source, Error> {
        let resource = self.body.source(instr, index);
        self.require_uniform_resource(instr, resource)?;
        self.word(instr, index)?;
        Ok(match self.components(resource)[..] {
            [binding] => self.abi.buffer_descriptor(&mut self.code, binding),
            [set, offset] | [set, offset, _] => self.abi.descriptor_at(&mut self.code, set, offset, 4),
            [a, b, c, d] => self.code.scalar_tuple(&[a, b, c, d]),
            _ => return Err(self.unsupported_because(instr, "with such a descriptor")),
        })
    }
}
