//! Loads and stores on device memory, threadgroup memory and the stack.
//!
//! One access moves up to four aligned elements of 8, 16 or 32 bits. Anything larger takes several.

use nir_backend::Source;
use nir_ir::Indices;
use nir_ir::attribute::{self, ChannelKind};
use nir_ir::ops::{Effect, Intrinsic, Memory, SourceRole, Vendor};
use smallvec::{SmallVec, smallvec};

use super::attributes::COHERENT;
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::{Caching, Format};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{self, ZERO, constant, constant_of, immediate};

/// The hardware can scale an index by up to four elements.
const MOST_INDEX_SHIFT: u8 = 2;
const VEC4_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Address {
    /// An offset in bytes from a 64-bit base.
    Device {
        base: Source,
        offset: Source,
    },
    /// As the hardware has it, with an index that counts `1 << shift` elements.
    Indexed {
        base: Source,
        index: Source,
        shift: u8,
        is_signed: bool,
    },
    /// A 16-bit offset in bytes.
    Threadgroup(Source),
    Stack(Source),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Load,
    Store,
    Atomic,
}

pub(crate) fn native_format(format: attribute::Format) -> Option<Format> {
    use ChannelKind::{Float, Snorm, Srgb, Uint, Unorm};
    let channels: Vec<_> = format.channels().map(|channel| (channel.name, channel.bits, channel.kind)).collect();
    Some(match channels[..] {
        [('r', 8, Uint)] => Format::I8,
        [('r', 16, Uint)] => Format::I16,
        [('r', 32, Uint)] => Format::I32,
        [('r', 16, Float)] => Format::F16,
        [('r', 8, Unorm)] => Format::Unorm8,
        [('r', 8, Snorm)] => Format::Snorm8,
        [('r', 16, Unorm)] => Format::Unorm16,
        [('r', 16, Snorm)] => Format::Snorm16,
        [('r', 10, Unorm), ('g', 10, Unorm), ('b', 10, Unorm), ('a', 2, Unorm)] => Format::Rgb10A2,
        [('r', 8, Srgb), ('g', 8, Srgb), ('b', 8, Srgb), ('a', 8, Srgb)] => Format::Srgba8,
        [('r', 11, Float), ('g', 11, Float), ('b', 10, Float)] => Format::Rg11B10,
        [('r', 9, Float), ('g', 9, Float), ('b', 9, Float), ('e', 5, Float)] => Format::Rgb9E5,
        _ => return None,
    })
}

/// `operation` on the first `count` components, of `halves` each in the registers.
pub(super) fn moving(operation: impl Into<Operation>, format: Format, count: usize, halves: u8) -> Operation {
    operation
        .into()
        .with(Setting::Format, format)
        .with(Setting::Mask, (1u8 << count) - 1)
        .with(Setting::Wide, halves == 2)
}

impl Selector<'_> {
    pub(super) fn memory_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        if intrinsic == Intrinsic::get_ssbo_size {
            let size = self.buffer_descriptor(0, abi::BUFFER_SIZE_OFFSET, 1)?;
            return Ok(Some(smallvec![self.code.resize(size, self.result_halves())]));
        }
        let Some(address) = self.address(intrinsic, indices)? else { return Ok(None) };
        Ok(match intrinsic.effect() {
            Effect::Load(_) => Some(self.load(address, indices)?),
            Effect::Store(_) => Some(self.store(address, indices)?),
            Effect::Atomic(_) => Some(smallvec![self.atomic(address, intrinsic, indices)?]),
            _ => None,
        })
    }

    /// `None` if the hardware has no such memory, or not that way to address it.
    fn address(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Address>> {
        use SourceRole::{Buffer, Data, Element, Expected, Offset, Vec4Offset};
        let (Some(memory), None | Some(Vendor::Agx)) = (intrinsic.effect().memory(), intrinsic.vendor()) else {
            return Ok(None);
        };
        let roles = intrinsic.source_roles().iter().copied().enumerate();
        let sources: SmallVec<[_; 4]> = roles.filter(|(_, role)| !matches!(role, Data | Expected)).collect();
        Ok(Some(match (memory, &sources[..]) {
            (Memory::Global, &[(base, SourceRole::Address), (index, Element)]) => {
                let is_atomic = matches!(intrinsic.effect(), Effect::Atomic(_));
                let shift = if is_atomic { 0 } else { self.byte("base", indices.base())? };
                if shift > MOST_INDEX_SHIFT {
                    return Err(self.error("has its `base` out of range"));
                }
                let is_signed = self.checked(indices.sign_extend().or_if_absent(false))?;
                let index = if is_signed {
                    self.sign_extend(self.scalar(index), self.source_bits(index), 2)
                } else {
                    self.sized(index, 2)
                };
                Address::Indexed { base: self.pointer(base), index, shift, is_signed }
            }
            (Memory::Global, &[(base, SourceRole::Address)]) => {
                Address::Device { base: self.pointer(base), offset: constant(0, 2) }
            }
            (Memory::Global, &[(base, SourceRole::Address), (offset, Offset)]) => {
                let (base, offset) = (self.pointer(base), self.sized(offset, 2));
                Address::Device { base: self.code.add(base, offset), offset: constant(0, 2) }
            }
            (Memory::Ubo, &[(buffer, Buffer), (offset, Vec4Offset)]) => {
                let skipped =
                    u32::from(self.byte("component", indices.component())?) * u32::from(self.result().bits / 8);
                let vectors = self.offset_from_base(offset, 2, indices)?;
                Address::Device {
                    offset: self.code.multiply_add(vectors, VEC4_BYTES, skipped),
                    base: self.buffer_descriptor(buffer, 0, 2)?,
                }
            }
            (Memory::Constant, &[(offset, Offset)]) => {
                let offset = self.offset_from_base(offset, 2, indices)?;
                Address::Device { base: self.root_entry(abi::ROOT_CONSTANT_DATA, 2), offset }
            }
            (Memory::Ssbo | Memory::Ubo, &[(buffer, Buffer), (offset, Offset)]) => {
                let shift = self.checked(indices.offset_shift().or_if_absent(0))?;
                if shift >= u32::BITS {
                    return Err(self.error("has its `offset_shift` out of range"));
                }
                let offset = self.sized(offset, 2);
                let offset = self.code.shift_left(offset, immediate(shift as u16));
                Address::Device { base: self.buffer_descriptor(buffer, 0, 2)?, offset }
            }
            (Memory::PushConstant | Memory::KernelInput, &[(offset, Offset)]) => {
                let offset = self.offset_from_base(offset, 2, indices)?;
                let offset = self.code.add_constant(offset, abi::ROOT_PUSH_CONSTANTS.into());
                Address::Device { base: op::uniform(abi::ROOT_TABLE), offset }
            }
            (Memory::Shared, &[(offset, Offset)]) => Address::Threadgroup(self.offset_from_base(offset, 1, indices)?),
            (Memory::Scratch, &[(offset, Offset)]) => {
                if self.is_preamble || self.nir.scratch_bytes == 0 {
                    return Err(self.error("needs a `scratch:` size in the header, and cannot be in a preamble"));
                }
                self.uses_scratch = true;
                Address::Stack(self.sized(offset, 2))
            }
            _ => return Ok(None),
        }))
    }

    /// A 64-bit address, which may come as two words.
    fn pointer(&mut self, source: usize) -> Source {
        let whole = self.code.collect(&self.vector(source));
        self.code.resize(whole, 4)
    }

    /// Either term may be negative. So they are added here, since the hardware's own sum would not wrap around.
    fn offset_from_base(&mut self, source: usize, halves: u8, indices: &Indices) -> Result<Source> {
        let (offset, base) = (self.sized(source, halves), self.checked(indices.base().or_if_absent(0))?);
        Ok(self.code.add_constant(offset, base as u64))
    }

    /// The operation and the address operands for `access` to elements of `bytes`, from element `skipped` on.
    pub(super) fn locate(
        &mut self,
        access: Access,
        address: Address,
        bytes: u8,
        skipped: u64,
    ) -> (Operation, SmallVec<[Source; 3]>) {
        let opcode = |opcodes: [Opcode; 3]| Operation::from(opcodes[access as usize]);
        match address {
            Address::Device { base, offset } => {
                let index = self.code.shift_right(offset, immediate(bytes.ilog2() as u16));
                let index = self.code.add_constant(index, skipped);
                self.locate(access, Address::Indexed { base, index, shift: 0, is_signed: false }, bytes, 0)
            }
            Address::Indexed { base, index, shift, is_signed } => {
                let base = self.code.add_constant(base, skipped * u64::from(bytes));
                let operation = opcode([Opcode::DeviceLoad, Opcode::DeviceStore, Opcode::DeviceAtomic]);
                let is_unsigned = !is_signed && constant_of(index).is_none_or(|index| index >> 31 != 0);
                (
                    operation.with(Setting::Shift, shift).with(Setting::UnsignedIndex, is_unsigned),
                    smallvec![base, index],
                )
            }
            Address::Threadgroup(mut offset) => {
                let mut base = skipped * u64::from(bytes);
                if let Some(bytes) = constant_of(offset) {
                    (offset, base) = (ZERO, base.wrapping_add(bytes));
                }
                if base >= abi::THREADGROUP_MEMORY_BYTES as u64 || !base.is_multiple_of(bytes.into()) {
                    (offset, base) = (self.code.add_constant(offset, base), 0);
                }
                if access == Access::Atomic && offset != ZERO {
                    offset = self.code.in_register(offset).into();
                }
                let opcodes = [Opcode::ThreadgroupLoad, Opcode::ThreadgroupStore, Opcode::ThreadgroupAtomic];
                (opcode(opcodes), smallvec![offset, constant(base / u64::from(bytes), 1)])
            }
            Address::Stack(offset) => {
                let opcode = if access == Access::Load { Opcode::StackLoad } else { Opcode::StackStore };
                (opcode.into(), smallvec![self.code.add_constant(offset, skipped * u64::from(bytes))])
            }
        }
    }

    pub(super) fn format(&self, indices: &Indices) -> Result<Format> {
        let format = self.required(indices.format())?;
        native_format(format).ok_or_else(|| self.error(format_args!("cannot use the format {format}")))
    }

    /// The format for components of `bits`, and the bytes of an element. A component that is wider than a word, or than its alignment, is several elements.
    fn element(&self, bits: u8, indices: &Indices) -> Result<(Format, u8)> {
        self.require_bits(bits, &[8, 16, 32, 64])?;
        if bits == 64 && self.access(indices)?.contains(attribute::Access::ATOMIC) {
            return Err(self.error("cannot be atomic on 64-bit values"));
        }
        let mut bytes = (bits / 8).min(4);
        // Without these, a component is aligned to its size.
        for alignment in [indices.align_mul(), indices.align_offset()] {
            let alignment = self.checked(alignment.optional())?.unwrap_or(0);
            bytes = 1 << alignment.trailing_zeros().min(bytes.ilog2());
        }
        if bytes < bits / 8 && self.access(indices)?.contains(attribute::Access::ATOMIC) {
            return Err(self.error("cannot be atomic without being aligned"));
        }
        match self.checked(indices.format().optional())? {
            Some(_) => Ok((self.format(indices)?, bytes)),
            None => Ok(([Format::I8, Format::I16, Format::I32][bytes.ilog2() as usize], bytes)),
        }
    }

    /// Some releases have no `access` for shared and scratch memory.
    pub(super) fn access(&self, indices: &Indices) -> Result<attribute::Access> {
        self.checked(indices.access().or_if_absent(attribute::Access::empty()))
    }

    fn load(&mut self, address: Address, indices: &Indices) -> Result<Parts> {
        let access = self.access(indices)?;
        let (format, bytes) = self.element(self.result().bits, indices)?;
        let (element_halves, per_component) = (bytes.div_ceil(2), usize::from(self.result().bits / 8 / bytes));
        // A packed format writes all its components, whatever the mask.
        let is_whole = access.contains(attribute::Access::VOLATILE)
            || matches!(format, Format::Rgb10A2 | Format::Rg11B10 | Format::Rgb9E5);
        let wanted = if is_whole {
            self.result().components.into()
        } else {
            16 - self.components_read().leading_zeros() as usize
        };
        let mut elements = Parts::new();
        while elements.len() < wanted * per_component {
            let count = (wanted * per_component - elements.len()).min(4);
            let (operation, operands) = self.locate(Access::Load, address, bytes, elements.len() as u64);
            let operation = moving(with_caching(operation, access), format, count, element_halves);
            let loaded = self.code.compute(operation, element_halves * count as u8, operands);
            elements.extend(self.code.split(loaded, element_halves));
        }
        Ok(elements.chunks(per_component).map(|component| self.join(component, bytes)).collect())
    }

    /// The component that `elements` of so many bytes make up.
    fn join(&mut self, elements: &[Source], bytes: u8) -> Source {
        let half = |pair: &[Source]| match *pair {
            [low, high] => {
                self.code.compute(Operation::bit_field(Opcode::InsertField, 8), 1, [low, high, immediate(8)])
            }
            _ => pair[0],
        };
        let parts: Parts = elements.chunks(if bytes == 1 { 2 } else { 1 }).map(half).collect();
        self.code.collect(&parts)
    }

    /// The inverse, for a component of `bits`. Only the low byte of a half is stored as one.
    fn take_apart(&mut self, component: Source, bits: u8, bytes: u8) -> Parts {
        let parts = self.code.split(component, bytes.div_ceil(2));
        if bytes > 1 || bits == 8 {
            return parts;
        }
        parts.into_iter().flat_map(|half| [half, self.code.shift_right(half, immediate(8))]).collect()
    }

    fn store(&mut self, address: Address, indices: &Indices) -> Result<Parts> {
        let (format, bytes) = self.element(self.source_bits(0), indices)?;
        let (halves, access, components) = (bytes.div_ceil(2), self.access(indices)?, self.vector(0));
        let written = self.write_mask(indices)?;
        let mut elements = Vec::new();
        for (component, source) in components.into_iter().enumerate().filter(|&(it, _)| written.contains(it as u8)) {
            let parts = self.take_apart(source, self.source_bits(0), bytes);
            elements.extend(((component * parts.len()) as u64..).zip(parts));
        }
        for run in elements.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(4)) {
            let (operation, mut operands) = self.locate(Access::Store, address, bytes, run[0].0);
            operands.insert(0, self.code.collect(&run.iter().map(|element| element.1).collect::<Parts>()));
            self.code.perform(moving(with_caching(operation, access), format, run.len(), halves), &operands);
        }
        Ok(Parts::new())
    }
}

/// Threadgroup memory and the stack have no cache to bypass.
pub(super) fn with_caching(operation: Operation, access: attribute::Access) -> Operation {
    let is_coherent = access.intersects(COHERENT) && operation.opcode.has(Setting::Caching);
    operation.with(Setting::Caching, if is_coherent { Caching::Coherent } else { Caching::Cached })
}
