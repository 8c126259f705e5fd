//! Which components of a value an ALU source reads.

use std::fmt;

use crate::Value;

/// The component that each lane of an ALU source reads: `.zyx` is `[2, 1, 0]`. It has exactly as many lanes as the
/// instruction reads, whether or not the text spells them out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Swizzle {
    /// First and two bytes wide, so that the nibbles fall on a source's words. Otherwise writing a source stalls.
    len: u16,
    /// Four bits a lane, with lane 0 lowest. Bytes rather than a `u64`, so that a source needs no padding.
    nibbles: [u8; 8],
}

impl Swizzle {
    /// The most components that a value can have.
    pub const MAX_LANES: u8 = 16;

    /// `.xyz…` with `len` lanes.
    pub fn identity(len: u8) -> Self {
        let len = len.min(Self::MAX_LANES);
        let used = u64::MAX.checked_shr(64 - 4 * u32::from(len)).unwrap_or(0);
        Self { nibbles: (0xfedc_ba98_7654_3210 & used).to_le_bytes(), len: len.into() }
    }

    /// One component, `len` times.
    pub fn splat(component: u8, len: u8) -> Self {
        std::iter::repeat_n(component, len.into()).collect()
    }

    /// Reads `xyzw` letters, or the `abcd…p` of values with more than four components.
    pub(crate) fn parse(letters: &str) -> Option<Self> {
        let alphabet = Self::alphabet(if letters.starts_with(['x', 'y', 'z', 'w']) { 4 } else { Self::MAX_LANES });
        let fits = (1..=usize::from(Self::MAX_LANES)).contains(&letters.len());
        fits.then(|| letters.chars().map(|letter| alphabet.find(letter).map(|index| index as u8)).collect())?
    }

    /// The letters that name the components of a value with that many.
    pub(crate) fn alphabet(components: u8) -> &'static str {
        if components > 4 { "abcdefghijklmnop" } else { "xyzw" }
    }

    /// The letters of this swizzle on a value with that many components.
    pub fn letters(self, components: u8) -> String {
        let needed = self.iter().max().map_or(0, |highest| highest + 1);
        let alphabet = Self::alphabet(components.max(needed)).as_bytes();
        self.iter().map(|component| char::from(alphabet[usize::from(component)])).collect()
    }

    pub fn lanes(self) -> u8 {
        self.len as u8
    }

    /// The component that `lane` reads.
    pub fn get(self, lane: u8) -> u8 {
        (u64::from_le_bytes(self.nibbles) >> (4 * (lane % Self::MAX_LANES))) as u8 & 0xf
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = u8> + Clone {
        (0..self.lanes()).map(move |lane| self.get(lane))
    }

    /// Whether it reads all of a value with that many components, in order.
    pub fn is_whole(self, components: u8) -> bool {
        self == Self::identity(components)
    }

    /// This swizzle and then `outer`: `.zyx` then `.xx` is `.zz`.
    pub(crate) fn then(self, outer: Swizzle) -> Self {
        outer.iter().map(|lane| self.get(lane)).collect()
    }
}

impl FromIterator<u8> for Swizzle {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        let (mut nibbles, mut len) = (0, 0);
        for component in components.into_iter().take(Self::MAX_LANES.into()) {
            nibbles |= u64::from(component & 0xf) << (4 * len);
            len += 1;
        }
        Self { nibbles: nibbles.to_le_bytes(), len }
    }
}

impl fmt::Debug for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.letters(0))
    }
}

/// A value seen through a swizzle, as an ALU instruction reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub value: Value,
    pub swizzle: Swizzle,
}

impl Operand {
    /// One component of a value.
    pub fn component(value: Value, component: u8) -> Self {
        Self { value, swizzle: Swizzle::splat(component, 1) }
    }

    /// One lane of this operand.
    pub fn lane(self, lane: u8) -> Self {
        Self::component(self.value, self.swizzle.get(lane))
    }

    pub fn then(self, outer: Swizzle) -> Self {
        Self { value: self.value, swizzle: self.swizzle.then(outer) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_alphabets_read_and_print() {
        assert_eq!(Swizzle::parse("zyx"), Swizzle::parse("cba"));
        assert_eq!(Swizzle::parse("zyx").unwrap().letters(8), "cba");
        assert_eq!(Swizzle::parse("abcdefghijklmnop"), Some(Swizzle::identity(16)));
        assert_eq!([Swizzle::parse(""), Swizzle::parse("xa"), Swizzle::parse(&"x".repeat(17))], [None; 3]);
    }

    #[test]
    fn swizzles_compose() {
        assert_eq!(Swizzle::parse("zyx").unwrap().then(Swizzle::splat(0, 2)), Swizzle::splat(2, 2));
    }
}
