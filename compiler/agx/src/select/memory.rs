//! Loads, stores and atomics on device memory, threadgroup memory and the stack.
//!
//! One access moves up to four aligned elements of 8, 16 or 32 bits. Anything larger takes several.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::{SmallVec, smallvec};

use super::{Result, Selector, halves_for};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::{Atomic, Caching, Format, SpecialRegister};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{self, ZERO, constant, constant_of, immediate};

#[derive(Clone, Copy)]
enum Address {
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
enum Access {
    Load,
    Store,
    Atomic,
}

pub(super) fn format_named(name: &str) -> Option<Format> {
    Some(match name.trim_start_matches("PIPE_FORMAT_").to_ascii_lowercase().as_str() {
        "r8_uint" => Format::I8,
        "r16_uint" => Format::I16,
        "r32_uint" => Format::I32,
        "r16_float" => Format::F16,
        "r8_unorm" => Format::Unorm8,
        "r8_snorm" => Format::Snorm8,
        "r16_unorm" => Format::Unorm16,
        "r16_snorm" => Format::Snorm16,
        "r10g10b10a2_unorm" => Format::Rgb10A2,
        "r8g8b8a8_srgb" => Format::Srgba8,
        "r11g11b10_float" => Format::Rg11B10,
        "r9g9b9e5_float" => Format::Rgb9E5,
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

fn atomic_named(name: &str) -> Option<Atomic> {
    Some(match name {
        "iadd" | "add" => Atomic::Add,
        "isub" => Atomic::Subtract,
        "imin" => Atomic::SignedMin,
        "umin" => Atomic::UnsignedMin,
        "imax" => Atomic::SignedMax,
        "umax" => Atomic::UnsignedMax,
        "iand" | "and" => Atomic::And,
        "ior" | "or" => Atomic::Or,
        "ixor" | "xor" => Atomic::Xor,
        "xchg" | "exchange" => Atomic::Exchange,
        "cmpxchg" | "comp_swap" => Atomic::CompareExchange,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn memory_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let name = intrinsic.name();
        let (access, space) =
            match (name.strip_prefix("load_"), name.strip_prefix("store_"), name.split_once("_atomic")) {
                (Some(space), ..) => (Access::Load, space),
                (_, Some(space), _) => (Access::Store, space),
                (.., Some(("global", "_agx" | "_swap_agx"))) => (Access::Atomic, "agx"),
                // Other vendors' atomics have sources of their own.
                (.., Some((space, rest))) if matches!(rest, "" | "_swap") || atomic_named(&rest[1..]).is_some() => {
                    (Access::Atomic, space)
                }
                _ if intrinsic == get_ssbo_size => return self.buffer_size().map(Some),
                _ => return Ok(None),
            };
        let first = usize::from(access == Access::Store);
        let Some((address, sources)) = self.address(space, first, indices)? else { return Ok(None) };
        Ok(Some(match access {
            Access::Load => self.load(address, indices)?,
            Access::Store => self.store(address, indices)?,
            Access::Atomic => smallvec![self.atomic(address, sources, indices)?],
        }))
    }

    /// The address that starts at source `first`, and how many sources it takes.
    fn address(&mut self, space: &str, first: usize, indices: &Indices) -> Result<Option<(Address, usize)>> {
        let base = |selector: &Self| selector.index::<i32>(indices, "base").map(|base| base as u64);
        Ok(Some(match space {
            "agx" | "constant_agx" => {
                let (shift, is_signed) = (self.index(indices, "base")?, self.index::<u8>(indices, "sign_extend")? != 0);
                let index = if is_signed {
                    self.sign_extend(self.scalar(first + 1), self.source_bits(first + 1), 2)
                } else {
                    self.sized(first + 1, 2)
                };
                (Address::Indexed { base: self.sized(first, 4), index, shift, is_signed }, 2)
            }
            "ssbo" | "ubo" => {
                let offset = self.sized(first + 1, 2);
                let offset = self.code.shift_left(offset, immediate(self.index::<u8>(indices, "offset_shift")?.into()));
                (Address::Device { base: self.buffer_address(first)?, offset }, 2)
            }
            "global" | "global_constant" => (Address::Device { base: self.sized(first, 4), offset: constant(0, 2) }, 1),
            "push_constant" => {
                let offset = self.sized(first, 2);
                let offset = self.code.add_constant(offset, base(self)?.wrapping_add(abi::ROOT_PUSH_CONSTANTS.into()));
                (Address::Device { base: op::uniform(abi::ROOT_TABLE), offset }, 1)
            }
            "shared" => {
                // The offset may be negative, and the hardware's own sum of offset and index would not wrap around.
                let offset = self.sized(first, 1);
                (Address::Threadgroup(self.code.add_constant(offset, base(self)?)), 1)
            }
            "scratch" => {
                if self.is_preamble || self.nir.scratch_bytes == 0 {
                    return Err(self.error("needs a `scratch:` size in the header, and cannot be in a preamble"));
                }
                self.uses_scratch = true;
                let offset = self.sized(first, 2);
                (Address::Stack(self.code.add_constant(offset, base(self)?)), 1)
            }
            _ => return Ok(None),
        }))
    }

    /// The operation and the address operands for `access` to elements of `bytes`, from element `skipped` on.
    fn locate(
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
                if base >= abi::THREADGROUP_MEMORY_BYTES as u64 || base % u64::from(bytes) != 0 {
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

    /// The format for components of `bits`, and the bytes of an element. A 64-bit component is two elements.
    fn element(&self, bits: u8, indices: &Indices) -> Result<(Format, u8)> {
        self.require_bits(bits, &[8, 16, 32, 64])?;
        let bytes = (bits / 8).min(4);
        let alignment = indices.int("align_mul").unwrap_or(0) | indices.int("align_offset").unwrap_or(0);
        if alignment % i64::from(bytes) != 0 {
            return Err(self.error(format_args!("must be aligned to {bytes} bytes")));
        }
        let format = match indices.get("format") {
            Some(name) => format_named(name).ok_or_else(|| self.error(format_args!("cannot use the format {name}")))?,
            None => [Format::I8, Format::I16, Format::I32][bytes.ilog2() as usize],
        };
        Ok((format, bytes))
    }

    fn load(&mut self, address: Address, indices: &Indices) -> Result<Parts> {
        let (halves, (format, bytes)) = (self.result_halves(), self.element(self.result().bits, indices)?);
        let (element_halves, per_component) = (halves.min(2), usize::from(halves.div_ceil(2)));
        // A packed format writes all its components, whatever the mask.
        let is_whole =
            indices.has_access("volatile") || matches!(format, Format::Rgb10A2 | Format::Rg11B10 | Format::Rgb9E5);
        let wanted = if is_whole {
            self.result().components.into()
        } else {
            16 - self.components_read().leading_zeros() as usize
        };
        let mut elements = Parts::new();
        while elements.len() < wanted * per_component {
            let count = (wanted * per_component - elements.len()).min(4);
            let (operation, operands) = self.locate(Access::Load, address, bytes, elements.len() as u64);
            let operation = moving(with_caching(operation, indices), format, count, element_halves);
            let loaded = self.code.compute(operation, element_halves * count as u8, operands);
            elements.extend(self.code.split(loaded, element_halves));
        }
        Ok(elements.chunks(per_component).map(|component| self.code.collect(component)).collect())
    }

    fn store(&mut self, address: Address, indices: &Indices) -> Result<Parts> {
        let (format, bytes) = self.element(self.source_bits(0), indices)?;
        let (halves, mask) = (halves_for(self.source_bits(0)), indices.write_mask().unwrap_or(u16::MAX));
        let mut elements = Vec::new();
        for (component, source) in
            self.vector(0).into_iter().enumerate().filter(|(component, _)| mask >> component & 1 != 0)
        {
            let parts = self.code.split(source, halves.min(2));
            elements.extend(((component * parts.len()) as u64..).zip(parts));
        }
        for run in elements.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(4)) {
            let (operation, mut operands) = self.locate(Access::Store, address, bytes, run[0].0);
            operands.insert(0, self.code.collect(&run.iter().map(|element| element.1).collect::<Parts>()));
            self.code.perform(moving(with_caching(operation, indices), format, run.len(), halves.min(2)), &operands);
        }
        Ok(Parts::new())
    }

    /// `first` is the source after the address.
    fn atomic(&mut self, address: Address, first: usize, indices: &Indices) -> Result<Source> {
        self.require_bits(self.result().bits, &[32])?;
        let name =
            indices.get("atomic_op").or(self.name().split_once("_atomic_").map(|parts| parts.1)).unwrap_or_default();
        let atomic = atomic_named(name).ok_or_else(|| self.error(format_args!("is not supported with `{name}`")))?;
        if self.result().components != 1 {
            return Err(self.error("is not supported on vectors"));
        }
        let (operation, mut operands) = self.locate(Access::Atomic, address, 4, 0);
        let data = match atomic {
            Atomic::CompareExchange => self.code.collect(&[self.scalar(first + 1), self.scalar(first)]),
            _ => self.scalar(first),
        };
        operands.insert(0, data);
        let operation = operation.with(Setting::Atomic, atomic).with(Setting::Returns, true).with(Setting::Wide, true);
        if self.stage != Stage::Fragment || !matches!(address, Address::Device { .. }) {
            return Ok(self.code.compute(operation, 2, operands));
        }
        // The hardware drops a helper's stores, but not its atomics. Asahi's own NIR has this test already.
        let is_not_helper = self.code.special(SpecialRegister::IsNotHelper, 2);
        Ok(self.code.when(is_not_helper, |code| code.compute(operation, 2, operands)))
    }

    /// `count` words from `offset` bytes after `base`, as one vector.
    fn load_words(&mut self, base: Source, offset: Source, count: u8) -> Source {
        let (operation, operands) = self.locate(Access::Load, Address::Device { base, offset }, 4, 0);
        self.code.compute(moving(operation, Format::I32, count.into(), 2), 2 * count, operands)
    }

    fn load_descriptor(&mut self, binding: Source, offset: u32, words: u8) -> Source {
        let start = self.code.shift_left(binding, immediate(abi::BUFFER_DESCRIPTOR_BYTES.ilog2() as u16));
        let offset = self.code.add_constant(start, offset.into());
        self.load_words(op::uniform(abi::DESCRIPTOR_SET), offset, words)
    }

    pub(super) fn load_buffer_address(&mut self, binding: Source) -> Source {
        self.load_descriptor(binding, 0, 2)
    }

    fn binding(&mut self, source: usize) -> Result<Source> {
        if self.vector(source).len() == 1 {
            Ok(self.sized(source, 2))
        } else {
            Err(self.error("needs a binding number, not a descriptor"))
        }
    }

    /// The preamble loads it if the binding is a constant and there is a uniform to spare.
    fn buffer_address(&mut self, source: usize) -> Result<Source> {
        let binding = self.binding(source)?;
        let uniform = constant_of(binding)
            .filter(|_| !self.is_preamble)
            .and_then(|binding| self.uniforms.buffer_address(binding as u32));
        Ok(uniform.map_or_else(|| self.load_buffer_address(binding), op::uniform))
    }

    fn buffer_size(&mut self) -> Result<Parts> {
        let binding = self.binding(0)?;
        let size = self.load_descriptor(binding, abi::BUFFER_SIZE_OFFSET, 1);
        Ok(smallvec![self.code.resize(size, self.result_halves())])
    }

    pub(super) fn load_from_root(&mut self, offset: u32, words: u8) -> Source {
        self.load_words(op::uniform(abi::ROOT_TABLE), constant(offset.into(), 2), words)
    }

    pub(super) fn group_counts(&mut self) -> Parts {
        let address = self.load_from_root(abi::ROOT_GROUP_COUNTS, 2);
        let counts = self.load_words(address, constant(0, 2), 3);
        self.code.split(counts, 2)
    }
}

fn with_caching(operation: Operation, indices: &Indices) -> Operation {
    let is_coherent =
        (indices.has_access("coherent") || indices.has_access("volatile")) && operation.opcode.has(Setting::Caching);
    operation.with(Setting::Caching, if is_coherent { Caching::Coherent } else { Caching::Cached })
}
