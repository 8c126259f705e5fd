//! Addresses: which part goes in registers, and which in an instruction's offset.

use nir_backend::Source;
use smallvec::smallvec;

use super::{Builder, Sources, Visibility};
use crate::isa::{Field, Generation, Modifiers, Opcode};
use crate::machine::{NULL, OFF, as_constant, constant};

#[derive(Clone, Copy)]
pub(crate) enum Space {
    /// The scalar offset is added to the address's own.
    Buffer {
        descriptor: Source,
        index: Option<Source>,
        scalar_offset: Source,
        /// The descriptor interleaves the elements, by their index and the address's own offset.
        is_swizzled: bool,
    },
    Global {
        base: Source,
    },
    Shared,
    Scratch,
}

/// A place in a space: a 32-bit offset, and a constant beyond that.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub space: Space,
    pub offset: Source,
    pub constant: i64,
}

impl Address {
    pub(crate) fn start_of(space: Space) -> Self {
        Self { space, offset: constant(0), constant: 0 }
    }

    /// An element of a buffer whose descriptor gives a stride.
    pub(crate) fn of_element(descriptor: Source, index: Source) -> Self {
        Self::start_of(Space::Buffer { descriptor, index: Some(index), scalar_offset: constant(0), is_swizzled: false })
    }

    /// Whether it is in memory that other compute units may hold in their caches.
    pub(crate) fn is_cached(&self) -> bool {
        matches!(self.space, Space::Buffer { .. } | Space::Global { .. })
    }

    pub(crate) fn plus(self, bytes: i64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    /// How the mnemonics of the space's instructions start.
    pub(crate) fn prefix(&self) -> &'static str {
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
    pub(crate) fn vector_operands(&mut self, address: Address) -> (Modifiers, Sources) {
        let reach = match (address.space, self.generation) {
            (Space::Shared, _) => 16,
            (_, Generation::Rdna4) => 23,
            (Space::Buffer { .. }, _) | (_, Generation::Rdna3) => 12,
            (Space::Global { .. } | Space::Scratch, Generation::Rdna2) => 11,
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
            Space::Buffer { descriptor, index, scalar_offset, is_swizzled } => {
                let offset_is_scalar =
                    offset == constant(0) || !is_vector && !is_swizzled && scalar_offset == constant(0);
                let scalar_offset = if offset_is_scalar { self.add(offset, scalar_offset) } else { scalar_offset };
                let registers: Sources = index.into_iter().chain((!offset_is_scalar).then_some(offset)).collect();
                let registers = if registers.is_empty() { OFF } else { self.data(&registers) };
                let modifiers = modifiers.with(Field::Idxen, index.is_some()).with(Field::Offen, !offset_is_scalar);
                return (modifiers, smallvec![registers, descriptor, scalar_offset]);
            }
        };
        (modifiers, operands)
    }

    /// The first channels of an element, converted from the format that the buffer's descriptor gives.
    pub(crate) fn formatted_load(
        &mut self,
        element: Address,
        channels: u8,
        bits: u8,
        visibility: Visibility,
    ) -> Sources {
        let (modifiers, operands) = self.vector_operands(element);
        let load = Opcode::formatted("buffer_load", channels, bits).with(modifiers);
        let loaded = self.fresh(self.visible(load, visibility), &operands);
        self.unpack_channels(loaded, channels, bits)
    }

    /// The channels of 16 or 32 bits that a load has packed into `loaded`.
    pub(crate) fn unpack_channels(&mut self, loaded: Source, count: u8, bits: u8) -> Sources {
        let words = self.words(loaded);
        self.repack(&words, 32, bits).into_iter().take(count.into()).collect()
    }

    /// The modifiers and the operands of a scalar load, whose address must be uniform.
    pub(crate) fn scalar_operands(&mut self, address: Address) -> Option<(Modifiers, [Source; 2])> {
        let Address { space, offset, constant: immediate } = self.within_reach(address, 19);
        let (Space::Buffer { descriptor: base, index: None, .. } | Space::Global { base }) = space else { return None };
        let offset = if offset == constant(0) { NULL } else { self.uniform(offset) };
        Some((Modifiers::immediate(immediate as i32), [self.uniform(base), offset]))
    }

    /// `count` words from a uniform address. Loads of constant memory may be shared.
    pub(crate) fn scalar_load(&mut self, address: Address, count: u32, is_constant: bool) -> Option<Sources> {
        let is_buffer = matches!(address.space, Space::Buffer { .. });
        let mut words = Sources::new();
        while words.len() < count as usize {
            // A buffer's bounds make it safe to read too much.
            let left = count - words.len() as u32;
            let size = match left {
                3 if self.generation == Generation::Rdna4 => 3,
                16.. => 16,
                _ if is_buffer => left.next_power_of_two(),
                _ => 1 << left.ilog2(),
            };
            let name = format!("s_{}load_dwordx{size}", if is_buffer { "buffer_" } else { "" });
            let opcode = Opcode::named(name.trim_end_matches("x1"))?;
            let (modifiers, operands) = self.scalar_operands(address.plus(4 * words.len() as i64))?;
            let load = opcode.with(modifiers);
            let loaded = if is_constant { self.pure(load, &operands) } else { self.fresh(load, &operands) };
            words.extend(self.words(loaded));
        }
        words.truncate(count as usize);
        Some(words)
    }

    /// The words at a 64-bit address and an offset, in memory that the shader cannot change.
    pub(crate) fn scalar_words(&mut self, base: Source, offset: Source, count: u32) -> Sources {
        let known = as_constant(offset).map_or(0, |bytes| bytes as i64);
        let offset = if known == 0 { offset } else { constant(0) };
        self.scalar_load(Address { space: Space::Global { base }, offset, constant: known }, count, true)
            .unwrap_or_default()
    }
}
