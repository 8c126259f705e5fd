//! The constant indices of an intrinsic: `(base=0, wrmask=xy, access=readonly|reorderable)`.

use std::fmt;
use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use crate::Swizzle;

/// Indices are kept as written, so those of a Mesa newer than our tables survive every pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Indices(Arc<[SmolStr]>);

/// The bits of `access` in the releases that print it as a number, lowest first.
const NUMERIC_ACCESS: [&str; 7] =
    ["coherent", "restrict", "volatile", "writeonly", "readonly", "non-uniform", "reorderable"];

impl Indices {
    /// From text such as `base=0, wrmask=x`, in which no value holds a comma.
    pub fn new(text: &str) -> Self {
        text.split(',').map(str::trim).filter(|index| !index.is_empty()).map(SmolStr::new).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keys and values. `io location=POS slots=1` has the key `io`, and a bare word has an empty value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|index| split(index))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find_map(|(written, value)| (written == key).then_some(value))
    }

    /// A decimal or hexadecimal value.
    pub fn int(&self, key: &str) -> Option<i64> {
        let value = self.get(key)?;
        match value.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
            None => value.parse().ok(),
        }
    }

    /// Whether the value, flags with `|` between them, holds `flag`.
    pub fn has_flag(&self, key: &str, flag: &str) -> bool {
        self.get(key).is_some_and(|value| value.split('|').any(|written| written == flag))
    }

    /// Whether `access` holds `flag`, by name or, as in 22.3, in a number.
    pub fn has_access(&self, flag: &str) -> bool {
        match (self.int("access"), NUMERIC_ACCESS.iter().position(|name| *name == flag)) {
            (Some(bits), Some(bit)) => bits >> bit & 1 == 1,
            _ => self.has_flag("access", flag),
        }
    }

    /// `wrmask`, a bit a component.
    pub fn write_mask(&self) -> Option<u16> {
        match self.get("wrmask")? {
            "" => Some(0),
            letters => Some(Swizzle::parse(letters)?.iter().fold(0, |mask, component| mask | 1 << component)),
        }
    }

    /// A part of the I/O semantics: `location` gives the `POS` of `io location=POS slots=1`.
    pub fn io(&self, key: &str) -> Option<&str> {
        self.get("io")?.split(' ').map(split).find_map(|(written, value)| (written == key).then_some(value))
    }

    /// These indices with `key` set, in its old place if it has one.
    pub fn with(&self, key: &str, value: impl fmt::Display) -> Self {
        let mut indices = self.0.to_vec();
        let index = format_smolstr!("{key}={value}");
        match self.iter().position(|(written, _)| written == key) {
            Some(position) => indices[position] = index,
            None => indices.push(index),
        }
        Self(indices.into())
    }

    /// These indices with `wrmask` set, for a value with that many components.
    pub fn with_write_mask(&self, mask: u16, components: u8) -> Self {
        let written: Swizzle = (0..Swizzle::MAX_LANES).filter(|component| mask >> component & 1 == 1).collect();
        self.with("wrmask", written.letters(components))
    }
}

fn split(index: &str) -> (&str, &str) {
    let (key, rest) = index.split_at(index.find(['=', ' ', '(']).unwrap_or(index.len()));
    (key, rest.trim_start_matches([' ', '=']))
}

impl FromIterator<SmolStr> for Indices {
    fn from_iter<I: IntoIterator<Item = SmolStr>>(indices: I) -> Self {
        Self(indices.into_iter().collect())
    }
}

impl fmt::Display for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_by_key() {
        let indices = Indices::new("base=-4, wrmask=xz, access=readonly|volatile, io location=POS slots=2 high, xfb()");
        assert_eq!(indices.int("base"), Some(-4));
        assert_eq!(indices.write_mask(), Some(0b101));
        assert!(indices.has_access("volatile") && !indices.has_access("coherent"));
        assert_eq!([indices.io("slots"), indices.io("high"), indices.io("low")], [Some("2"), Some(""), None]);
    }

    #[test]
    fn access_may_be_a_number() {
        assert!(Indices::new("access=5").has_access("volatile"));
        assert!(!Indices::new("access=10").has_access("volatile"));
    }

    #[test]
    fn setting_keeps_the_order() {
        let indices = Indices::new("wrmask=x, future=1").with_write_mask(0b110, 8).with("base", 2);
        assert_eq!(indices.to_string(), "wrmask=bc, future=1, base=2");
    }
}
