//! The formats of texels and vertex attributes, such as `r8g8b8a8_unorm`.

use super::{Attribute, parse_number};

words! {
    /// How the bits of a channel stand for a number.
    ChannelKind "a kind of channel" {
        Unorm "unorm" "An unsigned fraction of the largest value."
        Snorm "snorm" "A signed fraction of the largest value."
        Uint "uint" "An unsigned integer."
        Sint "sint" "A signed integer."
        Uscaled "uscaled" "An unsigned integer that is read as a float."
        Sscaled "sscaled" "A signed integer that is read as a float."
        Float "float" "A float."
        Fixed "fixed" "A 16.16 fixed-point number."
        Srgb "srgb" "A fraction on the sRGB curve."
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// One of `rgba`; `x` for padding, `e` for a shared exponent, or one of `lizs`.
    pub name: char,
    pub bits: u8,
    pub kind: ChannelKind,
}

/// Up to four channels, lowest first. With none, the format is not known, and Mesa prints `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format([Option<Channel>; 4]);

impl Format {
    pub const NONE: Self = Self([None; 4]);

    /// The first `count` of red, green, blue and alpha, all alike.
    pub fn rgba(count: usize, bits: u8, kind: ChannelKind) -> Self {
        let mut format = Self::NONE;
        for (channel, name) in format.0.iter_mut().zip("rgba".chars()).take(count) {
            *channel = Some(Channel { name, bits, kind });
        }
        format
    }

    pub fn channels(self) -> impl Iterator<Item = Channel> + Clone {
        self.0.into_iter().flatten()
    }

    /// The arguments of [`Format::rgba`], if it is such a format.
    pub fn as_rgba(self) -> Option<(usize, u8, ChannelKind)> {
        let (count, first) = (self.channels().count(), self.0[0]?);
        (self == Self::rgba(count, first.bits, first.kind)).then_some((count, first.bits, first.kind))
    }
}

/// Channels come in runs that end with their kind: `z24_unorm_s8_uint`.
impl Attribute for Format {
    const NOUN: &'static str = "a format such as `r8g8b8a8_unorm`, or `none`";

    fn decode(text: &str) -> Option<Self> {
        let mut format = Self::NONE;
        if text == "none" {
            return Some(format);
        }
        let (mut free, mut parts) = (format.0.iter_mut(), text.split('_'));
        while let Some(mut run) = parts.next() {
            let kind = ChannelKind::decode(parts.next()?)?;
            loop {
                let name = run.chars().next().filter(|&name| "rgbaxelizs".contains(name))?;
                let end = run[1..].find(|digit: char| !digit.is_ascii_digit()).map_or(run.len(), |at| at + 1);
                *free.next()? = Some(Channel { name, bits: parse_number(&run[1..end])?, kind });
                run = &run[end..];
                if run.is_empty() {
                    break;
                }
            }
        }
        Some(format)
    }

    fn spell(&self) -> String {
        let channels: Vec<Channel> = self.channels().collect();
        let mut parts = Vec::new();
        for run in channels.chunk_by(|channel, next| channel.kind == next.kind) {
            parts.push(run.iter().map(|channel| format!("{}{}", channel.name, channel.bits)).collect());
            parts.push(run[0].kind.spell());
        }
        if parts.is_empty() { "none".into() } else { parts.join("_") }
    }

    fn is_neutral(&self) -> bool {
        *self == Self::NONE
    }
}

display_as_spelled!(Format);

#[test]
fn formats_print_as_they_read() {
    for text in ["none", "r32_uint", "b10g10r10a2_sscaled", "r9g9b9e5_float", "z24_unorm_s8_uint"] {
        assert_eq!(Format::decode(text).unwrap().to_string(), text);
    }
    assert_eq!(Format::decode("r16g16_float").unwrap().as_rgba(), Some((2, 16, ChannelKind::Float)));
    assert_eq!(Format::decode("b8g8r8a8_unorm").unwrap().as_rgba(), None);
    assert_eq!(["", "r32", "r_uint", "_uint", "r32_unit", "r8g8b8a8x8_uint", "é8_uint"].map(Format::decode), [None; 7]);
}
