//! The formats of typed buffer accesses, and what a load makes of their bytes.

use nir_ir::attribute::{self, ChannelKind, ChannelKind::*};
use nir_ir::{Shape, float};

use super::Generation;

const INTEGERS: &[ChannelKind] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const ALL: &[ChannelKind] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const WIDE: &[ChannelKind] = &[Uint, Sint, Float];

/// In the order of the hardware's numbers, from 1: the bits of each channel, and the kinds on RDNA2 and after it.
const LAYOUTS: [([u8; 4], &[ChannelKind], &[ChannelKind]); 14] = [
    ([8, 0, 0, 0], INTEGERS, INTEGERS),
    ([16, 0, 0, 0], ALL, ALL),
    ([8, 8, 0, 0], INTEGERS, INTEGERS),
    ([32, 0, 0, 0], WIDE, WIDE),
    ([16, 16, 0, 0], ALL, ALL),
    ([11, 11, 10, 0], ALL, &[Float]),
    ([10, 11, 11, 0], ALL, &[Float]),
    ([2, 10, 10, 10], INTEGERS, &[Unorm, Snorm, Uint, Sint]),
    ([10, 10, 10, 2], INTEGERS, INTEGERS),
    ([8; 4], INTEGERS, INTEGERS),
    ([32, 32, 0, 0], WIDE, WIDE),
    ([16; 4], ALL, ALL),
    ([32, 32, 32, 0], WIDE, WIDE),
    ([32; 4], WIDE, WIDE),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TypedFormat {
    /// Lowest first. A channel that the format lacks has none.
    bits: [u8; 4],
    kind: ChannelKind,
}

impl TypedFormat {
    pub(crate) fn numbered(number: u8, generation: Generation) -> Option<Self> {
        let mut formats = LAYOUTS.into_iter().flat_map(|(bits, old, new)| {
            let kinds = if generation == Generation::Rdna2 { old } else { new };
            kinds.iter().map(move |&kind| Self { bits, kind })
        });
        formats.nth(usize::from(number).checked_sub(1)?)
    }

    /// The hardware's number for it, if it has one.
    pub(crate) fn number(self, generation: Generation) -> Option<u8> {
        let formats = (1..=u8::MAX).map_while(|number| Some((number, Self::numbered(number, generation)?)));
        formats.into_iter().find_map(|(number, format)| (format == self).then_some(number))
    }

    /// A NIR format, with its channels in the order of memory, as `load_typed_buffer_amd` gives them.
    pub(crate) fn of(format: attribute::Format) -> Option<Self> {
        let (kind, mut bits) = (format.channels().next()?.kind, [0; 4]);
        for (own, channel) in bits.iter_mut().zip(format.channels()) {
            *own = (channel.kind == kind && ALL.contains(&kind) && (2..=32).contains(&channel.bits))
                .then_some(channel.bits)?;
        }
        (kind != Float || bits.iter().all(|bits| [0, 10, 11, 16, 32].contains(bits))).then_some(Self { bits, kind })
    }

    /// One channel as 16 or 32 bits. `read` gives the bytes at an offset into the element.
    pub(crate) fn load<E>(
        self,
        channel: u8,
        result_bits: u8,
        read: impl FnOnce(u32, u8) -> Result<u64, E>,
    ) -> Result<u32, E> {
        let (bits, is_integer) = (self.bits[usize::from(channel)], matches!(self.kind, Uint | Sint));
        if bits == 0 {
            let filler = u8::from(channel == 3);
            return Ok(if is_integer { filler.into() } else { float::from_f64(result_bits, filler.into()) as u32 });
        }
        let start: u8 = self.bits[..channel.into()].iter().sum();
        let bytes = read((start / 8).into(), (start % 8 + bits).div_ceil(8))?;
        let unsigned = bytes >> (start % 8) & Shape::scalar(bits).mask();
        let signed = Shape::scalar(bits).signed(unsigned);
        let value = match self.kind {
            Uint => return Ok(unsigned as u32),
            Sint => return Ok(signed as u32),
            Float if bits == result_bits => return Ok(unsigned as u32),
            // The smaller floats are halves without the sign and the last bits.
            Float if bits < 16 => float::to_f64(16, unsigned << (15 - bits)),
            Float => float::to_f64(bits, unsigned),
            Unorm => unsigned as f64 / ((1u64 << bits) - 1) as f64,
            Snorm => (signed as f64 / ((1u64 << (bits - 1)) - 1) as f64).max(-1.0),
            Uscaled => unsigned as f64,
            _ => signed as f64,
        };
        Ok(float::from_f64(result_bits, value) as u32)
    }
}

#[test]
fn channels_are_converted() {
    let load = |number, generation, word: u64| {
        let format = TypedFormat::numbered(number, generation).unwrap();
        let read = |start: u32, size: u8| Ok::<_, ()>(word >> (8 * start) & ((1 << (8 * size)) - 1));
        [0, 1, 2, 3].map(|channel| f32::from_bits(format.load(channel, 32, read).unwrap()))
    };
    // BUF_FMT_8_8_8_8_UNORM, BUF_FMT_16_16_FLOAT and BUF_FMT_2_10_10_10_SNORM.
    assert_eq!(load(56, Generation::Rdna2, 0xff33_00ff), [1.0, 0.0, 0.2, 1.0]);
    assert_eq!(load(42, Generation::Rdna3, 0xff33_00ff), [1.0, 0.0, 0.2, 1.0]);
    assert_eq!(load(29, Generation::Rdna4, 0xc000_3800), [0.5, -2.0, 0.0, 1.0]);
    assert_eq!(load(37, Generation::Rdna3, 0b10 << 30 | 0x200 << 10 | 0x1ff), [1.0, -1.0, 0.0, -1.0]);
    assert_eq!(TypedFormat::numbered(64, Generation::Rdna3), None);
}
