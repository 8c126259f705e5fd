//! Which texture an instruction names, and what its descriptor tells: sizes, counts and addresses.

use nir_backend::{ImageShape, Source};
use nir_ir::attribute::SamplerDim;
use nir_ir::ops::Intrinsic::bindless_image_agx;
use smallvec::smallvec;

use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::descriptor::*;
use crate::isa::settings::IntegerCondition;
use crate::isa::{Opcode, Operation};
use crate::op::{self, ABSENT, ZERO, constant, constant_of, immediate};

/// A texture or an image, for the length of one NIR instruction.
pub(super) enum Texture {
    /// Asahi's NIR has picked the heap, and the state register or the offset in the heap.
    Placed(Source, Source),
    /// An entry of the texture table, with those of its words that have been loaded.
    Numbered { number: Source, words: Vec<(u32, Source)> },
}

#[derive(Clone, Copy)]
pub(super) enum Query {
    /// At this level.
    Size(Source),
    Levels,
    Samples,
}

impl Selector<'_> {
    pub(super) fn numbered_texture(&mut self, number: Source) -> Texture {
        Texture::Numbered { number: self.code.resize(number, 2), words: Vec::new() }
    }

    /// A handle that is not Asahi's is a number in the table.
    pub(super) fn texture_of_handle(&mut self, handle: nir_ir::Value) -> Result<Texture> {
        if self.is_intrinsic(handle, bindless_image_agx) {
            let (heap, offset) = self.descriptor(Some(handle))?;
            // An immediate would name a state register.
            return Ok(Texture::Placed(heap, self.code.in_register(offset).into()));
        }
        match self.vector_of(handle)[..] {
            [number] => Ok(self.numbered_texture(number)),
            _ => Err(self.error("needs a handle, not another GPU's descriptor")),
        }
    }

    /// The heap, and the state register or the offset in the heap. `part` is where the descriptor is within an entry.
    pub(super) fn texture_operands(&mut self, texture: &Texture, part: u32) -> (Source, Source) {
        match *texture {
            Texture::Placed(heap, place) => (heap, place),
            Texture::Numbered { number, .. } if constant_of(number).is_some_and(|it| it < abi::TEXTURE_STATES) => {
                (ABSENT, number)
            }
            Texture::Numbered { number, .. } => {
                let offset = self.code.multiply_add(number, ENTRY_BYTES, part);
                (op::uniform(abi::TEXTURE_TABLE), self.code.in_register(offset).into())
            }
        }
    }

    fn descriptor_word(&mut self, texture: &mut Texture, index: u32) -> Result<Source> {
        let Texture::Numbered { number, words } = texture else {
            return Err(self.error("needs a descriptor, which is out of reach once Asahi has placed the texture"));
        };
        if let Some(&(_, word)) = words.iter().find(|known| known.0 == index) {
            return Ok(word);
        }
        let offset = self.code.multiply_add(*number, ENTRY_BYTES, 4 * index);
        let word = self.table_entry(abi::TEXTURE_TABLE, offset, 1);
        words.push((index, word));
        Ok(word)
    }

    pub(super) fn field(&mut self, texture: &mut Texture, Field { start, bits }: Field) -> Result<Source> {
        let (index, first) = (start / u32::BITS, (start % u32::BITS) as u16);
        let low = self.descriptor_word(texture, index)?;
        let (opcode, words) = match u32::from(first) + u32::from(bits) {
            ..=u32::BITS => (Opcode::ExtractField, [ZERO, low]),
            _ => (Opcode::ExtractFromPair, [low, self.descriptor_word(texture, index + 1)?]),
        };
        Ok(self.code.compute(Operation::bit_field(opcode, bits), 2, [words[0], words[1], immediate(first)]))
    }

    pub(super) fn address_field(&mut self, texture: &mut Texture, [low, high]: [Field; 2]) -> Result<Source> {
        let low = self.field(texture, low)?;
        let words = [self.code.shift_left(low, immediate(ADDRESS_SHIFT)), self.field(texture, high)?];
        Ok(self.code.collect(&words))
    }

    /// One more than `field`, halved for each `level`, and never 0.
    pub(super) fn extent(&mut self, texture: &mut Texture, field: Field, level: Source) -> Result<Source> {
        let last = self.field(texture, field)?;
        let whole = self.code.add_constant(last, 1);
        let reduced = [self.code.shift_right(whole, level), constant(1, 2)];
        Ok(self.code.choose(IntegerCondition::UnsignedGreater, reduced, reduced))
    }

    /// The descriptor of a cube `is_image` counts faces, and that of a cube texture counts cubes.
    pub(super) fn query(&mut self, query: Query, texture: &mut Texture, is_image: bool) -> Result<Parts> {
        let answer: Parts = match query {
            Query::Size(level) => {
                let shape = ImageShape::of(self.body, self.instr.ok_or_else(|| self.unsupported())?)?;
                self.size(texture, shape, level, is_image)?
            }
            Query::Levels => {
                let ends = [self.field(texture, LAST_LEVEL)?, self.field(texture, FIRST_LEVEL)?];
                let others = self.code.compute(Opcode::Subtract, 2, ends);
                smallvec![self.code.add_constant(others, 1)]
            }
            Query::Samples => {
                let has_four = self.field(texture, HAS_FOUR_SAMPLES)?;
                smallvec![self.code.multiply_add(has_four, 2, 2)]
            }
        };
        let Some(answer) = answer.get(..self.result().components.into()) else {
            return Err(self.error("has too many components"));
        };
        Ok(answer.iter().map(|&word| self.code.resize(word, self.result_halves())).collect())
    }

    fn size(&mut self, texture: &mut Texture, shape: ImageShape, level: Source, is_image: bool) -> Result<Parts> {
        let axes = match shape.dim {
            SamplerDim::Buffer => return Ok(smallvec![self.field(texture, BUFFER_SIZE)?]),
            SamplerDim::Cube => 2,
            dim => dim.coordinates().into(),
        };
        let levels = [self.field(texture, FIRST_LEVEL)?, self.code.resize(level, 1)];
        let level = self.code.compute(Opcode::Add, 1, levels);
        let mut size: Parts =
            EXTENTS[..axes].iter().map(|&it| self.extent(texture, it, level)).collect::<Result<_>>()?;
        if shape.is_array {
            let last = self.field(texture, LAST_LAYER)?;
            let layers = self.code.add_constant(last, 1);
            size.push(if is_image && shape.dim == SamplerDim::Cube { self.cubes_of(layers) } else { layers });
        }
        Ok(size)
    }

    /// A division by multiplying, which is exact for as many faces as an image can have.
    fn cubes_of(&mut self, faces: Source) -> Source {
        const FRACTION_BITS: u16 = 18;
        let scaled = self.code.multiply_add(faces, (1u32 << FRACTION_BITS).div_ceil(CUBE_FACES), 0);
        self.code.shift_right(scaled, immediate(FRACTION_BITS))
    }
}
