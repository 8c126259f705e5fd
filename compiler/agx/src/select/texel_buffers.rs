//! Buffer textures and buffer images, which the hardware sees as 2D textures with rows of a fixed length.

use nir_backend::Source;
use nir_ir::ops::Kind;

use super::descriptors::Texture;
use super::{Result, Selector};
use crate::builder::float;
use crate::descriptor::{ADDRESS, BUFFER_ROW_LOG2, BUFFER_SIZE, BUFFER_START, CHANNELS, Field, RGB32};
use crate::isa::settings::IntegerCondition;
use crate::op::{ZERO, constant, immediate};

impl Selector<'_> {
    /// The column and the row of a texel that is so many after the first.
    pub(super) fn in_rows(&mut self, texel: Source) -> Source {
        let column = self.code.mask(texel, (1 << BUFFER_ROW_LOG2) - 1);
        let row = self.code.shift_right(texel, immediate(BUFFER_ROW_LOG2));
        self.code.collect(&[column, row])
    }

    /// Those of `element` of a view, counted from its `start`. Past its end, they are outside the texture.
    pub(super) fn buffer_coordinates(
        &mut self,
        texture: &mut Texture,
        start: Field,
        element: Source,
    ) -> Result<Source> {
        let (element, size) = (self.code.resize(element, 2), self.field(texture, BUFFER_SIZE)?);
        let start = self.field(texture, start)?;
        let texel = self.code.add(element, start);
        let texel = self.code.choose(IntegerCondition::UnsignedLess, [element, size], [texel, constant(u64::MAX, 2)]);
        Ok(self.in_rows(texel))
    }

    /// Replaces what was `fetched` with words from memory, if the format is one that the texture unit cannot read.
    pub(super) fn mend_rgb32(
        &mut self,
        texture: &mut Texture,
        element: Source,
        kind: Kind,
        fetched: &mut [Source],
    ) -> Result {
        let (element, size) = (self.code.resize(element, 2), self.field(texture, BUFFER_SIZE)?);
        let (channels, start) = (self.field(texture, CHANNELS)?, self.field(texture, BUFFER_START)?);
        let (base, halves) = (self.address_field(texture, ADDRESS)?, self.result_halves());
        let is_rgb32 = self.code.equals(channels, immediate(RGB32));
        let is_needed = self.code.choose(IntegerCondition::UnsignedLess, [element, size], [is_rgb32, ZERO]);
        let words = self.code.when(is_needed, |code| {
            let texel = code.add(element, start);
            let index = code.multiply_add(texel, 3, 0);
            code.load_words(base, index, 0, 3)
        });
        let mut components = self.code.split(words, 2);
        components.push(if kind == Kind::Float { float(1.0, 2) } else { constant(1, 2) });
        for (fetched, word) in fetched.iter_mut().zip(components) {
            let value = self.converted(word, kind, halves);
            *fetched = self.code.select(is_needed, value, *fetched);
        }
        Ok(())
    }
}
