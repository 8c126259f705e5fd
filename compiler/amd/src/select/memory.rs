//! Loads and stores.

use nir_backend::Error;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Instr};

use super::Selector;
use crate::builder::{Address, Sources, Space};
use crate::isa::{Field, Opcode};
use crate::machine::constant;

/// The access flag of a `load_buffer_amd` that converts from the descriptor's format.
const FORMATTED: &str = "uses-format-amd";

/// The scalar cache doesn't see vector stores, so it serves only memory that the shader leaves alone.
fn may_use_scalar_cache(intrinsic: Intrinsic, indices: &Indices) -> bool {
    let is_constant =
        indices.has_access("reorderable") || indices.has_access("readonly") && indices.has_access("restrict");
    match intrinsic {
        load_ubo | load_push_constant | load_constant | load_smem_amd | load_global_constant => true,
        load_ssbo | load_global | load_global_amd => {
            indices.has_access("smem-amd") || is_constant && !is_coherent(indices)
        }
        _ => false,
    }
}

/// Whether even a uniform result comes in VGPRs.
pub(super) fn loads_to_vgprs(intrinsic: Intrinsic, indices: &Indices) -> bool {
    indices.get("align_mul").or(indices.get("image_dim")).or(indices.get("offset0")).is_some()
        && !may_use_scalar_cache(intrinsic, indices)
}

pub(super) fn is_coherent(indices: &Indices) -> bool {
    indices.has_access("coherent") || indices.has_access("volatile")
}

/// The opcode that moves `bytes` bytes.
fn transfer(address: &Address, stores: bool, bytes: u32) -> Option<Opcode> {
    let size = match bytes {
        1 | 2 => [["ubyte", "ushort"], ["byte", "short"]][usize::from(stores)][bytes as usize - 1],
        _ => ["dword", "dwordx2", "dwordx3", "dwordx4"][bytes as usize / 4 - 1],
    };
    Opcode::named(&match (address.space, stores) {
        (Space::Shared, true) => format!("ds_write_b{}", 8 * bytes),
        (Space::Shared, false) => format!("ds_read_{}{}", if bytes < 4 { 'u' } else { 'b' }, 8 * bytes),
        _ => format!("{}_{}_{size}", address.prefix(), if stores { "store" } else { "load" }),
    })
}

/// The alignment of the bytes of an access, by their offset in it.
#[derive(Clone, Copy)]
struct Alignment {
    multiple: u32,
    offset: u32,
}

impl Alignment {
    fn at(self, offset: u32) -> u32 {
        1 << (self.multiple | self.offset.wrapping_add(offset) | 16).trailing_zeros()
    }

    /// The most of the `left` bytes at `offset` that one instruction can move.
    fn piece(self, space: Space, offset: u32, left: u32) -> u32 {
        let needed = |bytes: u32| if matches!(space, Space::Shared) { bytes.next_power_of_two() } else { bytes.min(4) };
        [16, 12, 8, 4, 2].into_iter().find(|&bytes| bytes <= left && needed(bytes) <= self.at(offset)).unwrap_or(1)
    }
}

impl Selector<'_> {
    /// The address of an access whose address sources start at `first`.
    pub(super) fn address_of(&mut self, instr: Instr, intrinsic: Intrinsic, first: usize) -> Result<Address, Error> {
        let global = |selector: &mut Self| match selector.source_bits(instr, first) {
            64 => Ok(Space::Global { base: selector.source(instr, first) }),
            bits => Err(selector.unsupported_because(instr, format_args!("with a {bits}-bit address"))),
        };
        match intrinsic {
            load_shared | store_shared | shared_atomic | shared_atomic_swap => {
                self.address(instr, Space::Shared, first)
            }
            load_scratch | store_scratch => self.address(instr, Space::Scratch, first),
            load_push_constant => {
                let (base, offset) = self.abi.push_constants(&mut self.code);
                Ok(self.address(instr, Space::Global { base }, first)?.plus(offset.into()))
            }
            load_constant => {
                let base = self.abi.constant_data(&mut self.code);
                self.address(instr, Space::Global { base }, first)
            }
            load_global | load_global_constant | store_global | global_atomic | global_atomic_swap => {
                Ok(Address { space: global(self)?, offset: constant(0), constant: 0 })
            }
            load_global_amd | store_global_amd | load_smem_amd | global_atomic_amd | global_atomic_swap_amd => {
                let space = global(self)?;
                self.address(instr, space, self.body.sources(instr).len() - 1)
            }
            load_buffer_amd | store_buffer_amd => {
                let descriptor = self.buffer_descriptor(instr, first)?;
                let has_access = |flag| self.indices(instr).is_some_and(|indices| indices.has_access(flag));
                let is_formatted = has_access(FORMATTED);
                if has_access("is-swizzled-amd")
                    || is_formatted && first > 0
                    || self.body.sources(instr).len() != first + 4
                {
                    return Err(self.unsupported_because(instr, "in this form"));
                }
                let index = Some(self.word(instr, first + 3)?).filter(|&index| is_formatted || index != constant(0));
                let scalar_offset = self.word(instr, first + 2)?;
                let scalar_offset = self.code.uniform(scalar_offset);
                self.address(instr, Space::Buffer { descriptor, index, scalar_offset }, first + 1)
            }
            _ => {
                let descriptor = self.buffer_descriptor(instr, first)?;
                self.address(instr, Space::Buffer { descriptor, index: None, scalar_offset: constant(0) }, first + 1)
            }
        }
    }

    fn alignment(&self, instr: Instr, bits: u8) -> Result<Alignment, Error> {
        match self.index(instr, "align_mul") as u32 {
            _ if bits < 8 => Err(self.unsupported_because(instr, "of a boolean")),
            0 => Ok(Alignment { multiple: u32::from(bits / 8), offset: 0 }),
            multiple => Ok(Alignment { multiple, offset: self.index(instr, "align_offset") as u32 }),
        }
    }

    pub(super) fn load(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Error> {
        let shape = self.body.shape(instr);
        let (address, alignment) = (self.address_of(instr, intrinsic, 0)?, self.alignment(instr, shape.bits)?);
        if intrinsic == load_buffer_amd && indices.has_access(FORMATTED) {
            let words = self.formatted_load(address, shape.components);
            return Ok(self.narrowed(
                instr,
                words,
                indices.get("dest_type").is_some_and(|name| name.starts_with("float")),
            ));
        }
        let total = u32::from(shape.components) * u32::from(shape.bits / 8);
        let is_uniform = !self.divergence.is_divergent(instr) || indices.has_access("smem-amd");
        // A scalar load drops the two low bits of each part of its address, not of their sum.
        let is_aligned = alignment.at(0) >= 4 && address.constant % 4 == 0;
        if is_uniform && is_aligned && may_use_scalar_cache(intrinsic, indices) {
            let is_constant = self.body.can_reorder(instr);
            let words = self
                .code
                .scalar_load(address, total.div_ceil(4), is_constant)
                .ok_or_else(|| self.unsupported(instr))?;
            return Ok(self.code.repack(&words, 32, shape.bits).into_iter().take(shape.components.into()).collect());
        }

        // Pieces are cut down to a common unit, from which the components are put together.
        let unit = alignment.at(0).min(4).min(shape.bits as u32 / 8) as u8 * 8;
        let is_coherent = is_coherent(indices) && !matches!(address.space, Space::Shared | Space::Scratch);
        let (mut units, mut offset) = (Sources::new(), 0);
        while offset < total {
            let bytes = alignment.piece(address.space, offset, total - offset);
            let (modifiers, operands) = self.code.vector_operands(address.plus(offset.into()));
            let opcode = transfer(&address, false, bytes).ok_or_else(|| self.unsupported(instr))?;
            let loaded = self
                .code
                .fresh(opcode.with(modifiers.with(Field::Glc, is_coherent).with(Field::Dlc, is_coherent)), &operands);
            self.code.with_leading_zeros(loaded, 32u32.saturating_sub(8 * bytes));
            let words = self.code.words(loaded);
            units.extend(self.code.repack(&words, 8 * bytes.min(4) as u8, unit));
            offset += bytes;
        }
        Ok(self.code.repack(&units, unit, shape.bits))
    }

    pub(super) fn store(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Error> {
        let (value, bits) = (self.components(self.body.source(instr, 0)), self.source_bits(instr, 0));
        let (address, alignment) = (self.address_of(instr, intrinsic, 1)?, self.alignment(instr, bits)?);
        let unit_bytes = alignment.at(0).min(4).min(u32::from(bits / 8));
        let (unit, per_component) = (8 * unit_bytes as u8, u32::from(bits / 8) / unit_bytes);
        let units = self.code.repack(&value, bits, unit);
        let is_written = |index: &u32| indices.write_mask().unwrap_or(!0) >> (index / per_component) & 1 != 0;
        let is_private = matches!(address.space, Space::Scratch);
        let is_coherent = is_coherent(indices) && !is_private && !matches!(address.space, Space::Shared);
        let mut next = 0;
        while let Some(first) = (next..units.len() as u32).find(is_written) {
            let run = (first..units.len() as u32).take_while(is_written).count() as u32;
            let bytes = alignment.piece(address.space, first * unit_bytes, run * unit_bytes);
            next = first + bytes / unit_bytes;
            let words = self.code.repack(&units[first as usize..next as usize], unit, 8 * bytes.min(4) as u8);
            let (modifiers, mut operands) = self.code.vector_operands(address.plus((first * unit_bytes).into()));
            operands.push(self.code.data(&words));
            let store = transfer(&address, true, bytes)
                .ok_or_else(|| self.unsupported(instr))?
                .with(modifiers.with(Field::Glc, is_coherent));
            // Helper invocations have scratch memory of their own, and need it.
            if is_private {
                self.code.emit(store, None, &operands)
            } else {
                self.emit_effect(store, None, &operands)
            };
        }
        Ok(())
    }

    /// `load_shared2_amd`, or with a value to store, `store_shared2_amd`.
    pub(super) fn shared_pair(&mut self, instr: Instr, stores: bool) -> Result<Sources, Error> {
        let bits = if stores { self.source_bits(instr, 0) } else { self.body.shape(instr).bits };
        let is_strided = self
            .indices(instr)
            .and_then(|indices| indices.get("st64"))
            .is_some_and(|flag| matches!(flag, "1" | "true"));
        let name =
            format!("ds_{}2{}_b{bits}", if stores { "write" } else { "read" }, if is_strided { "st64" } else { "" });
        let opcode =
            Opcode::named(&name).ok_or_else(|| self.unsupported_because(instr, format_args!("at {bits} bits")))?;
        let access =
            opcode.immediate(self.index_below(instr, "offset0", 256)? | self.index_below(instr, "offset1", 256)? << 8);
        if stores {
            let values = self.components(self.body.source(instr, 0));
            self.emit_effect(access, None, &[self.word(instr, 1)?, values[0], values[1]]);
            return Ok(Sources::new());
        }
        let pair = self.code.fresh(access, &[self.word(instr, 0)?]);
        let words = self.code.words(pair);
        Ok(self.code.repack(&words, 32, bits))
    }
}
