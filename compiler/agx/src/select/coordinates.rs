//! Packs the coordinates and the offset of a texture access, as the hardware takes them.

use nir_backend::Source;
use nir_ir::ops::TexSource;

use super::conversions::converting;
use super::descriptors::Texture;
use super::{Result, Selector};
use crate::builder::Parts;
use crate::descriptor::LAST_LAYER;
use crate::isa::settings::{Conversion, Dimension, IntegerCondition};
use crate::isa::{Opcode, Operation};
use crate::op::{constant, constant_of, immediate};

impl Selector<'_> {
    /// A float in 32 bits, divided by the projector if there is one.
    pub(super) fn projected(&mut self, coordinate: Source) -> Source {
        let Some(projector) = self.scalar_role(TexSource::projector) else { return self.float_of_size(coordinate, 2) };
        let scale = self.code.compute(Opcode::Reciprocal, 2, [projector]);
        self.code.compute(Opcode::FloatMultiply, 2, [coordinate, scale])
    }

    /// Asahi fetches at a pixel's own position with 16 bits for each axis.
    pub(super) fn has_narrow_coordinates(&self, dimension: Dimension, is_fetch: bool) -> bool {
        let packed = self.role(TexSource::backend1).unwrap_or_default();
        is_fetch && dimension == Dimension::Plane && matches!(packed[..], [x, _] if self.code.halves(x) == 1)
    }

    pub(super) fn texture_coordinates(
        &mut self,
        texture: &mut Texture,
        dimension: Dimension,
        is_fetch: bool,
    ) -> Result<Source> {
        match self.role(TexSource::backend1) {
            Some(packed) if self.has_narrow_coordinates(dimension, is_fetch) => return Ok(self.code.collect(&packed)),
            Some(packed) => return self.fit_coordinates(dimension, packed),
            None => {}
        }
        let given = self.role(TexSource::coord).unwrap_or_default();
        let count = usize::from(dimension.axes());
        if is_fetch {
            let axes: Parts = given.into_iter().map(|it| self.sign_extend(it, 16 * self.code.halves(it), 2)).collect();
            let layer = axes.get(count).copied();
            return self.pack_coordinates(dimension, axes, self.scalar_role(TexSource::ms_index), layer);
        }
        let axes = given.iter().take(count).map(|&axis| self.projected(axis)).collect();
        let layer = given.get(count).map(|&layer| self.whole_layer(texture, layer)).transpose()?;
        self.pack_coordinates(dimension, axes, None, layer)
    }

    /// The hardware neither rounds a layer nor keeps it within the array.
    fn whole_layer(&mut self, texture: &mut Texture, layer: Source) -> Result<Source> {
        let rounded = self.code.compute(Opcode::RoundToEven, 2, [layer]);
        let whole = self.code.compute(converting(Conversion::ToU32), 2, [rounded]);
        let both = [whole, self.field(texture, LAST_LAYER)?];
        Ok(self.code.choose(IntegerCondition::UnsignedLess, both, both))
    }

    /// The sample and the layer share a register after the axes, in that order.
    pub(super) fn pack_coordinates(
        &mut self,
        dimension: Dimension,
        mut axes: Parts,
        sample: Option<Source>,
        layer: Option<Source>,
    ) -> Result<Source> {
        axes.truncate(dimension.axes().into());
        axes.extend(match (sample, layer) {
            (Some(sample), Some(layer)) => {
                let both = [sample, layer].map(|index| self.code.resize(index, 1));
                Some(self.code.collect(&both))
            }
            _ => sample.or(layer).map(|index| self.code.resize(index, 2)),
        });
        self.fit_coordinates(dimension, axes)
    }

    fn fit_coordinates(&mut self, dimension: Dimension, mut words: Parts) -> Result<Source> {
        let count = usize::from(dimension.coordinates());
        if words.len() < count || words.iter().any(|&word| self.code.halves(word) != 2) {
            return Err(self.error(format_args!("needs {count} coordinates of 32 bits")));
        }
        words.truncate(count);
        Ok(self.code.collect(&words))
    }

    /// Four bits for each axis.
    pub(super) fn texel_offset(&mut self) -> Result<Option<Source>> {
        if let Some(packed) = self.scalar_role(TexSource::backend2) {
            return Ok(Some(self.code.resize(packed, 2)));
        }
        let Some(offsets) = self.role(TexSource::offset) else { return Ok(None) };
        let mut packed = constant(0, 2);
        for (position, offset) in (0..).step_by(4).zip(offsets) {
            let shape = nir_ir::Shape::scalar(16 * self.code.halves(offset));
            if constant_of(offset).is_some_and(|texels| !(-8..8).contains(&shape.signed(texels))) {
                return Err(self.error("has an offset outside the hardware's -8 to 7"));
            }
            let insert = Operation::bit_field(Opcode::InsertField, 4);
            packed = match (constant_of(packed), constant_of(offset)) {
                (Some(packed), Some(offset)) => constant(packed | (offset & 15) << position, 2),
                _ => self.code.compute(insert, 2, [packed, offset, immediate(position)]),
            };
        }
        Ok(Some(packed))
    }
}
