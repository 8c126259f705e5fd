//! Loads, stores and atomics, other than those of images.

use nir_eval::machine::Texel;
use smallvec::{SmallVec, smallvec};

use super::atomic::Update;
use super::buffers::JUNK_BYTE;
use super::device::{Device, Place, fill, little_endian};
use super::float::integer;
use super::wavefront::{Wavefront, lanes_of};
use super::{Blame, Fault, NOT_EMULATED};
use crate::isa::Opcode::*;
use crate::isa::{Atomic, Field, Format, Generation, Instruction, M0, NULL, Operand, Role, Trait, Type, TypedFormat};

const SCRATCH_BYTES: usize = 1 << 18;

/// The bytes of each piece in which a value of this type is moved.
fn piece_size(moved: Type) -> u8 {
    (moved.bits() / 8).min(4) as u8
}

impl Wavefront {
    fn scratch_bytes(&mut self, lane: usize, start: u32, size: u8) -> Result<&mut [u8], Fault> {
        let (own, end) = (&mut self.scratch[lane], start as usize + usize::from(size));
        if end > SCRATCH_BYTES {
            return Err(format!("there is no scratch memory at {start:#x}"));
        }
        own.resize(own.len().max(end), JUNK_BYTE);
        Ok(&mut own[start as usize..end])
    }

    fn load(&mut self, device: &mut Device<'_>, lane: usize, place: Place, size: u8) -> Result<u64, Fault> {
        match place {
            Place::Scratch(start) => self.scratch_bytes(lane, start, size).map(|bytes| little_endian(bytes)),
            _ => device.read(lane, place, size),
        }
    }

    fn store(&mut self, device: &mut Device<'_>, lane: usize, place: Place, size: u8, value: u64) -> Result<(), Fault> {
        match place {
            Place::Scratch(start) => self.scratch_bytes(lane, start, size).map(|bytes| fill(bytes, value)),
            _ => device.write(lane, place, size, value & u64::MAX >> (64 - 8 * size)),
        }
    }

    /// The `index`th of the values of 16 or 32 bits that a tuple of registers holds.
    pub(super) fn element(&self, tuple: Operand, bits: u8, index: u8, lane: usize) -> u32 {
        if bits == 16 {
            self.word(tuple, index / 2, lane) >> (16 * (index % 2)) & 0xffff
        } else {
            self.word(tuple, index, lane)
        }
    }

    pub(super) fn set_element(&mut self, tuple: Operand, bits: u8, index: u8, lane: usize, value: u32) {
        if bits != 16 {
            return self.set_word(tuple, index, lane, value);
        }
        let shift = 16 * (index % 2);
        let kept = self.word(tuple, index / 2, lane) & !(0xffff << shift);
        self.set_word(tuple, index / 2, lane, kept | (value & 0xffff) << shift);
    }

    fn descriptor(&self, registers: Operand) -> [u32; 4] {
        [0, 1, 2, 3].map(|index| self.word(registers, index, 0))
    }

    pub(super) fn scalar_load(&mut self, instruction: &Instruction, device: &mut Device<'_>) -> Result<(), Blame> {
        let (result, base) = (instruction.results[0], instruction.source(0));
        let loaded = *instruction.opcode.results().first().ok_or(NOT_EMULATED)?;
        // Each part of the address loses the bits that would misalign it.
        let aligned = -i32::from(piece_size(loaded));
        let scalar_offset = self.word(instruction.source(1), 0, 0) & aligned.cast_unsigned();
        let immediate = instruction.modifiers.immediate & aligned;
        let place = match base {
            Operand::Scalar(_, 4) => {
                Place::Buffer { descriptor: self.descriptor(base), index: 0, offset: immediate as u32, scalar_offset }
            }
            _ => {
                let base = self.read(base, Type::U64, 0) & i64::from(aligned).cast_unsigned();
                Place::Global(base.wrapping_add_signed(immediate.into())).plus(scalar_offset)
            }
        };
        for index in 0..result.registers().len() as u8 {
            let bits = device.read(0, place.plus(4 * u32::from(index)), piece_size(loaded))?;
            self.set_word(result, index, 0, integer(bits, loaded) as u32);
        }
        Ok(())
    }

    pub(super) fn vector_access(&mut self, instruction: &Instruction, device: &mut Device<'_>) -> Result<(), Blame> {
        let opcode = instruction.opcode;
        let needs_base = opcode.format() == Format::Scratch && instruction.generation == Generation::Rdna2;
        if needs_base && self.scratch_base_set != [true; 2] {
            return Err(Blame::Code("the scratch base has not been set".into()));
        }
        if instruction.modifiers.has(Field::Tfe) {
            return Err("a sparse buffer is not emulated".into());
        }
        for lane in lanes_of(self.exec()) {
            let places = self.places(instruction, lane)?;
            match opcode.role() {
                _ if opcode.has(Trait::Formatted) => self.formatted_access(instruction, lane, places[0], device),
                Role::Atomic(operation) => self.atomic(instruction, operation, lane, places[0], device),
                Role::Store => self.plain_store(instruction, lane, &places, device),
                Role::Load => self.plain_load(instruction, lane, &places, device),
                _ => Err(NOT_EMULATED.into()),
            }?;
        }
        Ok(())
    }

    /// The one place that a lane accesses, or the two of a paired access.
    fn places(&self, instruction: &Instruction, lane: usize) -> Result<SmallVec<[Place; 2]>, Fault> {
        let Instruction { opcode, ref modifiers, .. } = *instruction;
        let source = |index| self.read(instruction.source(index), Type::U32, lane);
        let (address, immediate) = (source(0), modifiers.immediate);
        let base = if instruction.source(1).registers().start < NULL.into() { source(1) } else { 0 };
        let place = match opcode.format() {
            Format::Ds => {
                let start = match opcode {
                    ds_read_addtid_b32 | ds_write_addtid_b32 => {
                        (self.scalars[usize::from(M0)] & 0xffff) + 4 * lane as u32
                    }
                    _ => address as u32,
                };
                let start =
                    if modifiers.has(Field::Gds) { Place::GlobalDataShare(start) } else { Place::DataShare(start) };
                if let Some(stride) = opcode.pair_stride() {
                    return Ok([immediate & 0xff, immediate >> 8]
                        .map(|count| start.plus(count as u32 * stride))
                        .into());
                }
                start.plus(immediate as u32)
            }
            Format::Scratch => Place::Scratch(address as u32).plus(base as u32).plus(immediate as u32),
            Format::Global => Place::Global(address.wrapping_add(base).wrapping_add_signed(immediate.into())),
            Format::Mubuf | Format::Mtbuf => {
                let [index, offset] = if modifiers.has(Field::Idxen) { [address, address >> 32] } else { [0, address] };
                let (descriptor, scalar_offset) = (self.descriptor(instruction.source(1)), source(2) as u32);
                Place::Buffer { descriptor, index: index as u32, offset: offset as u32, scalar_offset }
                    .plus(immediate as u32)
            }
            _ => return Err(NOT_EMULATED.into()),
        };
        Ok(smallvec![place])
    }

    fn plain_load(
        &mut self,
        instruction: &Instruction,
        lane: usize,
        places: &[Place],
        device: &mut Device<'_>,
    ) -> Result<(), Fault> {
        let Instruction { opcode, results: [result, _], .. } = *instruction;
        let (loaded, count) = (opcode.results()[0], result.registers().len());
        let (bits, first) = layout(instruction);
        for index in 0..count {
            let (place, word) = (places[index * places.len() / count], index % (count / places.len()));
            let value = self.load(device, lane, place.plus(4 * word as u32), piece_size(loaded))?;
            self.set_element(result, bits, first + index as u8, lane, integer(value, loaded) as u32);
        }
        Ok(())
    }

    fn plain_store(
        &mut self,
        instruction: &Instruction,
        lane: usize,
        places: &[Place],
        device: &mut Device<'_>,
    ) -> Result<(), Fault> {
        let Instruction { opcode, ref sources, .. } = *instruction;
        let size = piece_size(opcode.sources()[sources.len() - 1]);
        let (bits, first) = layout(instruction);
        for (&place, &data) in places.iter().zip(&sources[sources.len() - places.len()..]) {
            for index in 0..data.registers().len() as u8 {
                let value = self.element(data, bits, first + index, lane);
                self.store(device, lane, place.plus(4 * u32::from(index)), size, value.into())?;
            }
        }
        Ok(())
    }

    /// An access that converts, from the instruction's format or else from the descriptor's.
    fn formatted_access(
        &mut self,
        instruction: &Instruction,
        lane: usize,
        place: Place,
        device: &mut Device<'_>,
    ) -> Result<(), Fault> {
        let Instruction { generation, opcode, results: [result, _], ref modifiers, .. } = *instruction;
        let Place::Buffer { descriptor, index, offset, scalar_offset } = place else { return Err(NOT_EMULATED.into()) };
        let (bits, first) = layout(instruction);
        if opcode.format() == Format::Mtbuf {
            let format = TypedFormat::numbered(modifiers[Field::BufferFormat], generation);
            let format = format.filter(|_| opcode.role() == Role::Load).ok_or(NOT_EMULATED)?;
            for channel in 0..opcode.channels() {
                let value = format.load(channel, bits, |start, size| device.read(lane, place.plus(start), size))?;
                self.set_element(result, bits, first + channel, lane, value);
            }
            return Ok(());
        }
        let hosted = device.hosted()?;
        let image = hosted.resource(&descriptor);
        let element = Texel { image: &image, coordinates: &[index], level: offset.wrapping_add(scalar_offset) };
        if opcode.role() == Role::Store {
            let data = |channel| self.element(instruction.source(3), bits, first + channel, lane);
            hosted.write_texel(lane, &element, generation, (1 << opcode.channels()) - 1, bits, data);
            return Ok(());
        }
        for channel in 0..opcode.channels() {
            let value = hosted.read_element(lane, &element, channel, bits);
            self.set_element(result, bits, first + channel, lane, value as u32);
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        instruction: &Instruction,
        operation: Atomic,
        lane: usize,
        place: Place,
        device: &mut Device<'_>,
    ) -> Result<(), Fault> {
        let last = instruction.sources.len() - 1;
        let (data, declared) = (instruction.sources[last], instruction.opcode.sources()[last]);
        let update = match instruction.opcode.format() {
            // The data share takes the expected value as a source of its own.
            Format::Ds => Update::new(self, operation, declared, [data, instruction.source(1)], lane),
            _ => Update::packed(self, operation, declared, data, lane),
        };
        let old = self.load(device, lane, place, update.bits() / 8)?;
        self.store(device, lane, place, update.bits() / 8, update.apply(old))?;
        update.give_back(self, instruction, lane, old);
        Ok(())
    }
}

/// The bits that each value takes in its registers, and the index of the first.
fn layout(instruction: &Instruction) -> (u8, u8) {
    (if instruction.opcode.has(Trait::Half) { 16 } else { 32 }, instruction.opcode.has(Trait::High).into())
}
