//! What the NIR's queries, image atomics and texel buffers mean, given made-up descriptors.

use nir_backend::ImageShape;
use nir_eval::machine::{Address, Memory};
use nir_ir::attribute::SamplerDim;

use crate::descriptor::*;
use crate::emulator::Pipeline;

/// An entry of the texture table.
pub(super) struct Descriptor([u32; ENTRY_BYTES as usize / 4]);

/// A texel of an image. An axis or a layer that it lacks is 0.
pub(super) struct Position {
    pub dim: SamplerDim,
    pub x: u32,
    pub y: u32,
    /// Or the slice of a volume.
    pub layer: u32,
    pub sample: u32,
}

impl Descriptor {
    pub(super) fn of(number: u32, pipeline: &mut Pipeline) -> Self {
        let start = number.wrapping_mul(ENTRY_BYTES);
        Self(std::array::from_fn(|word| pipeline.texture_table_word(start.wrapping_add(4 * word as u32))))
    }

    pub(super) fn get(&self, Field { start, bits }: Field) -> u32 {
        let bit = |index: u32| self.0[(index / u32::BITS) as usize] >> (index % u32::BITS) & 1;
        (0..bits.into()).map(|index| bit(start + index) << index).sum()
    }

    fn address(&self, [low, high]: [Field; 2], words: u32) -> Address {
        let base = u64::from(self.get(high)) << u32::BITS | u64::from(self.get(low)) << ADDRESS_SHIFT;
        Address { memory: Memory::Global, offset: base + 4 * u64::from(words) }
    }

    /// The hardware takes a shift modulo 128.
    fn extent(&self, field: Field, level: u32) -> u32 {
        (self.get(field) + 1).unbounded_shr(level % 128).max(1)
    }

    pub(super) fn size(&self, shape: ImageShape, level: u32, is_image: bool) -> Vec<u32> {
        let [width, height, depth] = EXTENTS.map(|it| self.extent(it, level.wrapping_add(self.get(FIRST_LEVEL))));
        let layers = self.get(LAST_LAYER) + 1;
        match shape.dim {
            SamplerDim::Buffer => vec![self.get(BUFFER_SIZE)],
            SamplerDim::D1 => vec![width, layers],
            SamplerDim::D3 => vec![width, height, depth],
            SamplerDim::Cube if is_image => vec![width, height, layers / CUBE_FACES],
            _ => vec![width, height, layers],
        }
    }

    pub(super) fn levels(&self) -> u32 {
        (self.get(LAST_LEVEL) + 1).wrapping_sub(self.get(FIRST_LEVEL))
    }

    pub(super) fn samples(&self) -> u32 {
        if self.get(HAS_FOUR_SAMPLES) == 1 { 4 } else { 2 }
    }

    /// Which texel of the whole buffer `element` of the view is. `None` past the view's end.
    pub(super) fn buffer_texel(&self, start: Field, element: u32) -> Option<u32> {
        (element < self.get(BUFFER_SIZE)).then(|| element.wrapping_add(self.get(start)))
    }

    /// Where a component of `element` is, if the texture unit cannot read it.
    pub(super) fn rgb32_address(&self, element: u32) -> Option<Address> {
        let texel = self.buffer_texel(BUFFER_START, element).filter(|_| self.get(CHANNELS) == RGB32.into())?;
        Some(self.address(ADDRESS, texel.wrapping_mul(3)))
    }

    pub(super) fn texel_address(&self, position: &Position) -> Address {
        let has_levels = position.dim != SamplerDim::Buffer && !position.dim.is_multisampled();
        let start = if has_levels { self.get(LEVEL_START) << LINE_WORDS_LOG2 } else { 0 };
        self.address(PBE_ADDRESS, start.wrapping_add(self.texel_index(position)))
    }

    pub(super) fn texel_index(&self, &Position { dim, x, y, layer, sample }: &Position) -> u32 {
        let [x, y, sample] = [x, y, sample].map(u64::from);
        let get = |field| u64::from(self.get(field));
        let [tile_width, tile_height] = TILE_LOG2.map(|log2| 1 << get(log2));
        let in_tiles = |padded_width: u64| {
            let spread = |bits: u64| (0..16).map(|bit| (bits >> bit & 1) << (2 * bit)).sum::<u64>();
            let tile = y / tile_height * tile_height * padded_width + x / tile_width * tile_width * tile_height;
            tile + spread(x % tile_width) + 2 * spread(y % tile_height)
        };
        let in_layer = match dim {
            SamplerDim::Buffer => x + get(PBE_BUFFER_START),
            SamplerDim::D1 => x,
            SamplerDim::Multisampled => (in_tiles(get(PADDED_WIDTH)) << get(SAMPLES_LOG2)) + sample,
            _ => in_tiles(u64::from(self.extent(PBE_WIDTH, self.get(PBE_LEVEL))).next_multiple_of(tile_width)),
        };
        (in_layer as u32).wrapping_add(layer.wrapping_mul(self.get(LAYER_STRIDE) << LINE_WORDS_LOG2))
    }
}

/// The column and the row of a texel of a buffer.
pub(super) fn in_rows(texel: u32) -> [u32; 2] {
    [texel % (1 << BUFFER_ROW_LOG2), texel >> BUFFER_ROW_LOG2]
}
