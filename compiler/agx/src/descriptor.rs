//! The hardware's descriptors. It has no instruction for a query or an image atomic, so the shader reads them itself.
//!
//! An entry of the texture table is a texture descriptor, which reads, and then a PBE descriptor, which writes.

/// Bits of an entry.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub start: u32,
    pub bits: u8,
}

const fn texture(start: u32, bits: u8) -> Field {
    Field { start, bits }
}

const fn pbe(start: u32, bits: u8) -> Field {
    Field { start: 8 * PBE_OFFSET + start, bits }
}

pub(crate) const ENTRY_BYTES: u32 = 48;
pub(crate) const PBE_OFFSET: u32 = 24;

pub(crate) const CHANNELS: Field = texture(6, 7);
/// The width, the height and the depth or the layers, each less one.
pub(crate) const EXTENTS: [Field; 3] = [texture(28, 14), texture(42, 14), LAST_LAYER];
pub(crate) const LAST_LAYER: Field = texture(110, 14);
pub(crate) const FIRST_LEVEL: Field = texture(56, 4);
pub(crate) const LAST_LEVEL: Field = texture(60, 4);
/// Otherwise it has two.
pub(crate) const HAS_FOUR_SAMPLES: Field = texture(64, 1);
/// An address lacks its low [`ADDRESS_SHIFT`] bits. These are the rest of its low word, and its high word.
pub(crate) const ADDRESS: [Field; 2] = [texture(66, 28), texture(94, 8)];
/// In texels.
pub(crate) const BUFFER_SIZE: Field = texture(128, 32);
pub(crate) const BUFFER_START: Field = texture(160, 32);

/// Less one.
pub(crate) const PBE_WIDTH: Field = pbe(24, 14);
pub(crate) const PBE_ADDRESS: [Field; 2] = [pbe(64, 28), pbe(92, 8)];
pub(crate) const PBE_LEVEL: Field = pbe(100, 4);
pub(crate) const PBE_BUFFER_START: Field = pbe(128, 32);
/// In cache lines, as is the stride.
pub(crate) const LEVEL_START: Field = pbe(128, 27);
pub(crate) const LAYER_STRIDE: Field = pbe(163, 27);
/// A multisampled image has these two in place of the level's start.
pub(crate) const PADDED_WIDTH: Field = pbe(128, 15);
pub(crate) const SAMPLES_LOG2: Field = pbe(143, 2);
/// The width and the height of a tile. Within one, the bits of x and y alternate.
pub(crate) const TILE_LOG2: [Field; 2] = [pbe(155, 4), pbe(159, 4)];

pub(crate) const ADDRESS_SHIFT: u16 = 4;
/// A cache line has 32 words.
pub(crate) const LINE_WORDS_LOG2: u16 = 5;
/// The [`CHANNELS`] of three 32-bit components, which the texture unit cannot read.
pub(crate) const RGB32: u16 = 0x36;
/// A buffer is a 2D texture with rows of 16,384 texels.
pub(crate) const BUFFER_ROW_LOG2: u16 = 14;
pub(crate) const CUBE_FACES: u32 = 6;
