//! Loads and stores.

use nir_backend::Source;
use nir_ir::attribute::{Access, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, Memory};
use nir_ir::{Index, Indices, Instr, Shape};

use super::Selector;
use super::address::access_flags;
use super::refusal::{Refusal, below};
use crate::builder::{Address, Sources, Space, Visibility};
use crate::isa::Opcode;
use crate::machine::Hardware;

pub(super) fn visibility(access: Access) -> Visibility {
    if access.contains(Access::CP_GE_COHERENT_AMD) {
        Visibility::System
    } else if access.intersects(Access::COHERENT | Access::VOLATILE) {
        Visibility::Device
    } else {
        Visibility::ComputeUnit
    }
}

/// No other compute unit sees the data share or scratch memory.
fn visibility_at(address: &Address, access: Access) -> Visibility {
    if address.is_cached() { visibility(access) } else { Visibility::ComputeUnit }
}

/// The scalar cache doesn't see vector stores, so it serves only memory that the shader leaves alone.
fn may_use_scalar_cache(intrinsic: Intrinsic, access: Access) -> bool {
    let is_constant = match intrinsic {
        load_ubo | load_push_constant | load_constant | load_smem_amd | load_kernel_input => true,
        load_global_constant | load_global_constant_offset => true,
        load_ssbo | load_global | load_global_amd => {
            access.intersects(Access::SMEM_AMD | Access::REORDERABLE)
                || access.contains(Access::READONLY | Access::RESTRICT)
        }
        _ => false,
    };
    is_constant && visibility(access) == Visibility::ComputeUnit
}

/// Whether even a uniform result is likely to come in VGPRs.
pub(super) fn loads_to_vgprs(intrinsic: Intrinsic, indices: &Indices) -> bool {
    use Memory::*;
    let reads_memory = matches!(
        intrinsic.effect(),
        Effect::Load(Ssbo | Ubo | Buffer | Global | Shared | Scratch | Image) | Effect::Query(Image)
    );
    reads_memory && !access_flags(indices).is_ok_and(|access| may_use_scalar_cache(intrinsic, access))
}

/// The opcode that moves `bytes` bytes.
fn transfer(address: &Address, stores: bool, bytes: u32) -> Result<Opcode, Refusal> {
    let size = match bytes {
        1 | 2 => [["ubyte", "ushort"], ["byte", "short"]][usize::from(stores)][bytes as usize - 1],
        _ => ["dword", "dwordx2", "dwordx3", "dwordx4"][bytes as usize / 4 - 1],
    };
    let name = match (address.space, stores) {
        (Space::Shared, true) => format!("ds_write_b{}", 8 * bytes),
        (Space::Shared, false) => format!("ds_read_{}{}", if bytes < 4 { 'u' } else { 'b' }, 8 * bytes),
        _ => format!("{}_{}_{size}", address.prefix(), if stores { "store" } else { "load" }),
    };
    Opcode::named(&name).ok_or(Refusal::Opcode)
}

/// The access to two elements of the data share. `action` is `read` or `write`.
fn pair_transfer(action: &str, bits: u8, indices: &Indices) -> Result<Hardware, Refusal> {
    let name = format!("ds_{action}2{}_b{bits}", if indices.st64().or_if_absent(false)? { "st64" } else { "" });
    let opcode = Opcode::named(&name).ok_or_else(|| Refusal::form(format_args!("at {bits} bits")))?;
    let first = below(256, Index::offset0, indices.offset0().or_if_absent(0)?)?;
    let second = below(256, Index::offset1, indices.offset1().or_if_absent(0)?)?;
    Ok(opcode.immediate((second << 8 | first) as i32))
}

/// The alignment of the bytes of an access, by their offset in it.
#[derive(Clone, Copy)]
pub(super) struct Alignment {
    multiple: u32,
    offset: u32,
}

impl Alignment {
    pub(super) fn natural(bits: u8) -> Self {
        Self { multiple: u32::from(bits / 8), offset: 0 }
    }

    /// Where the text says nothing, components are aligned to their size.
    pub(super) fn of(indices: &Indices, bits: u8) -> Result<Self, Refusal> {
        let component_bytes = u32::from(bits / 8);
        let alignment = match indices.align_mul().optional()? {
            _ if bits < 8 => return Err(Refusal::form("of a boolean")),
            None | Some(0) => Self::natural(bits),
            Some(multiple) => Self { multiple, offset: indices.align_offset().or_if_absent(0)? },
        };
        if alignment.at(0) < component_bytes && access_flags(indices)?.contains(Access::ATOMIC) {
            return Err(Refusal::form("that is `atomic` but not aligned"));
        }
        Ok(alignment)
    }

    pub(super) fn at(self, offset: u32) -> u32 {
        1 << (self.multiple | self.offset.wrapping_add(offset) | 16).trailing_zeros()
    }

    /// The most of the `left` bytes at `offset` that one instruction can move.
    fn piece(self, space: Space, offset: u32, left: u32) -> u32 {
        // A piece of a swizzled buffer must stay within the 16 bytes that are kept together.
        let needed = |bytes: u32| match space {
            Space::Shared | Space::Buffer { is_swizzled: true, .. } => bytes.next_power_of_two(),
            _ => bytes.min(4),
        };
        [16, 12, 8, 4, 2].into_iter().find(|&bytes| bytes <= left && needed(bytes) <= self.at(offset)).unwrap_or(1)
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (shape, access) = (self.body.shape(instr), access_flags(indices)?);
        let (address, alignment) = (self.address(instr, intrinsic, indices)?, Alignment::of(indices, shape.bits)?);
        if intrinsic == load_buffer_amd && access.contains(Access::USES_FORMAT_AMD) {
            return self.load_element(instr, address, false, visibility(access));
        }
        let total = u32::from(shape.components) * u32::from(shape.bits / 8);
        let is_uniform = !self.divergence.is_divergent(instr) || access.contains(Access::SMEM_AMD);
        // A scalar load drops the two low bits of each part of its address, not of their sum.
        let is_aligned = alignment.at(0) >= 4 && address.constant % 4 == 0;
        if is_uniform && is_aligned && may_use_scalar_cache(intrinsic, access) {
            let is_constant = self.body.can_reorder(instr);
            let words = self.code.scalar_load(address, total.div_ceil(4), is_constant).ok_or(Refusal::Opcode)?;
            return Ok(self.code.repack(&words, 32, shape.bits).into_iter().take(shape.components.into()).collect());
        }
        self.vector_load(address, alignment, shape, access)
    }

    pub(super) fn vector_load(
        &mut self,
        address: Address,
        alignment: Alignment,
        shape: Shape,
        access: Access,
    ) -> Result<Sources, Refusal> {
        let (total, visibility) =
            (u32::from(shape.components) * u32::from(shape.bits / 8), visibility_at(&address, access));
        // Pieces are cut down to a common unit, from which the components are put together.
        let unit = alignment.at(0).min(4).min(shape.bits as u32 / 8) as u8 * 8;
        let (mut units, mut offset) = (Sources::new(), 0);
        while offset < total {
            let bytes = alignment.piece(address.space, offset, total - offset);
            let (modifiers, operands) = self.code.vector_operands(address.plus(offset.into()));
            let load = self.code.visible(transfer(&address, false, bytes)?.with(modifiers), visibility);
            let loaded = self.code.fresh(load, &operands);
            self.code.with_leading_zeros(loaded, 32u32.saturating_sub(8 * bytes));
            let words = self.code.words(loaded);
            units.extend(self.code.repack(&words, 8 * bytes.min(4) as u8, unit));
            offset += bytes;
        }
        Ok(self.code.repack(&units, unit, shape.bits))
    }

    pub(super) fn store(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let (value, bits) = (self.source_components(instr, 0), self.source_bits(instr, 0));
        let (address, alignment) = (self.address(instr, intrinsic, indices)?, Alignment::of(indices, bits)?);
        let written = indices.wrmask().or_if_absent(WriteMask::all(value.len() as u8))?;
        let access = access_flags(indices)?;
        if access.contains(Access::USES_FORMAT_AMD) {
            return self.store_element(address, (&value, bits), visibility(access));
        }
        self.vector_store(address, alignment, (&value, bits), |component| written.contains(component), access)
    }

    pub(super) fn vector_store(
        &mut self,
        address: Address,
        alignment: Alignment,
        (value, bits): (&[Source], u8),
        writes_component: impl Fn(u8) -> bool,
        access: Access,
    ) -> Result<(), Refusal> {
        let visibility = visibility_at(&address, access);
        // The value is cut into units, and each run of written ones is stored in as few pieces as its alignment allows.
        let unit_bytes = alignment.at(0).min(4).min(u32::from(bits / 8));
        let units = self.code.repack(value, bits, 8 * unit_bytes as u8);
        let is_written = |unit: usize| unit < units.len() && writes_component((unit * value.len() / units.len()) as u8);
        let mut first = 0;
        while first < units.len() {
            let mut end = first;
            while is_written(end) {
                end += 1;
            }
            if end == first {
                first += 1;
                continue;
            }
            let offset = first as u32 * unit_bytes;
            let bytes = alignment.piece(address.space, offset, (end - first) as u32 * unit_bytes);
            let piece = &units[first..][..(bytes / unit_bytes) as usize];
            first += piece.len();

            let words = self.code.repack(piece, 8 * unit_bytes as u8, 8 * bytes.min(4) as u8);
            let (modifiers, mut operands) = self.code.vector_operands(address.plus(offset.into()));
            operands.push(self.code.data(&words));
            let store = self.code.visible(transfer(&address, true, bytes)?.with(modifiers), visibility);
            // Helper invocations have scratch memory of their own, and need it.
            if matches!(address.space, Space::Scratch) || access.contains(Access::INCLUDE_HELPERS) {
                self.code.emit(store, None, &operands);
            } else {
                self.emit_effect(store, None, &operands);
            }
        }
        Ok(())
    }

    pub(super) fn load_shared_pair(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        let bits = self.body.shape(instr).bits;
        let pair = self.code.fresh(pair_transfer("read", bits, indices)?, &[self.word(instr, 0)?]);
        let words = self.code.words(pair);
        Ok(self.code.repack(&words, 32, bits))
    }

    pub(super) fn store_shared_pair(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        let (store, values) =
            (pair_transfer("write", self.source_bits(instr, 0), indices)?, self.source_components(instr, 0));
        self.emit_effect(store, None, &[self.word(instr, 1)?, values[0], values[1]]);
        Ok(())
    }
}
