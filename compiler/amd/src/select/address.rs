//! Addresses: which part goes in registers, and which in an instruction's offset.

use nir_backend::{Error, Source};
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Instr, Op};
use smallvec::smallvec;

use super::Selector;
use super::builder::{Builder, Sources};
use crate::abi;
use crate::isa::{Field, Modifiers};
use crate::machine::{NULL, OFF, as_constant, constant};

#[derive(Clone, Copy)]
pub(super) enum Space {
    /// The scalar offset is added to the address's own.
    Buffer {
        descriptor: Source,
        index: Option<Source>,
        scalar_offset: Source,
    },
    Global {
        base: Source,
    },
    Shared,
    Scratch,
}

/// A place in a space: a 32-bit offset, and a constant beyond that.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub space: Space,
    pub offset: Source,
    pub constant: i64,
}

impl Address {
    pub(super) fn plus(self, bytes: i64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    /// How the mnemonics of the space's instructions start.
    pub(super) fn prefix(&self) -> &'static str {
        match self.space {
            Space::Buffer { .. } => "buffer",
            Space::Global { .. } => "global",
            Space::Shared => "ds",
            Space::Scratch => "scratch",
        }
    }
}

impl Builder {
    /// Keeps as much of the constant as an offset of this many bits holds, and adds the rest to the registers.
    fn within_reach(&mut self, mut address: Address, bits: u32) -> Address {
        let kept = if address.constant < 0 { 0 } else { address.constant & ((1 << bits) - 1) };
        let excess = std::mem::replace(&mut address.constant, kept) - kept;
        match &mut address.space {
            _ if excess == 0 => {}
            Space::Global { base } => {
                *base = self.add_wide(*base, Source::Constant { bits: excess as u64, size: 2 }, false)
            }
            _ => address.offset = self.add(address.offset, constant(excess as u32)),
        }
        address
    }

    /// The modifiers and the leading operands of a vector access.
    pub(super) fn vector_operands(&mut self, address: Address) -> (Modifiers, Sources) {
        let reach = match address.space {
            Space::Buffer { .. } => 12,
            Space::Shared => 16,
            Space::Global { .. } | Space::Scratch => 11,
        };
        let Address { space, offset, constant: immediate } = self.within_reach(address, reach);
        let (modifiers, is_vector) = (Modifiers::immediate(immediate as i32), self.is_vector(offset));
        let operands = match space {
            Space::Shared => smallvec![offset],
            Space::Scratch if offset == constant(0) => smallvec![OFF, NULL],
            Space::Scratch if is_vector => smallvec![offset, NULL],
            Space::Scratch => smallvec![OFF, offset],
            Space::Global { base } if !self.is_vector(base) => smallvec![offset, base],
            Space::Global { base } => {
                let offset = self.tuple(&[offset, constant(0)]);
                smallvec![self.add_wide(base, offset, false), NULL]
            }
            Space::Buffer { descriptor, index, scalar_offset } => {
                let offset_is_scalar = !is_vector && (offset == constant(0) || scalar_offset == constant(0));
                let scalar_offset = if offset_is_scalar { self.add(offset, scalar_offset) } else { scalar_offset };
                let registers: Sources = index.into_iter().chain((!offset_is_scalar).then_some(offset)).collect();
                let registers = if registers.is_empty() { OFF } else { self.data(&registers) };
                let modifiers = modifiers.with(Field::Idxen, index.is_some()).with(Field::Offen, !offset_is_scalar);
                return (modifiers, smallvec![registers, descriptor, scalar_offset]);
            }
        };
        (modifiers, operands)
    }

    /// The same for a scalar load, whose address must be uniform.
    pub(super) fn scalar_operands(&mut self, address: Address) -> Option<(Modifiers, [Source; 2])> {
        let Address { space, offset, constant: immediate } = self.within_reach(address, 19);
        let (Space::Buffer { descriptor: base, index: None, .. } | Space::Global { base }) = space else { return None };
        let offset = if offset == constant(0) { NULL } else { self.uniform(offset) };
        Some((Modifiers::immediate(immediate as i32), [self.uniform(base), offset]))
    }
}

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

    /// The words at a 64-bit address and an offset, in memory that the shader cannot change.
    pub(super) fn scalar_words(&mut self, base: Source, offset: Source, count: u32) -> Sources {
        let known = as_constant(offset).map_or(0, |bytes| bytes as i64);
        let offset = if known == 0 { offset } else { constant(0) };
        self.scalar_load(Address { space: Space::Global { base }, offset, constant: known }, count, true)
            .unwrap_or_default()
    }

    /// The descriptor of `words` words at an offset from a 32-bit address.
    pub(super) fn descriptor_at(&mut self, set: Source, offset: Source, words: u32) -> Source {
        let base = self.code.tuple(&[set, constant(abi::ADDRESS_HIGH)]);
        let words = self.scalar_words(base, offset, words);
        self.code.tuple(&words)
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
            [binding] => {
                let (set, offset) =
                    (self.descriptor_set(0), self.code.multiply(binding, constant(abi::BUFFER_DESCRIPTOR_BYTES)));
                self.descriptor_at(set, offset, 4)
            }
            [set, offset] | [set, offset, _] => self.descriptor_at(set, offset, 4),
            [a, b, c, d] => self.code.scalar_tuple(&[a, b, c, d]),
            _ => return Err(self.unsupported_because(instr, "with such a descriptor")),
        })
    }
}
