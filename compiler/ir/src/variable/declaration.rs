//! A variable's qualifiers and location.

use std::ops::Range;

use smol_str::SmolStr;

use super::{COMPACT, SystemValue};
use crate::attribute::{Access, Attribute, AttributeError, Format, InterpMode, Location, Mode, parse_number};
use crate::{Precision, Swizzle};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct VariableFlags: u16 {
        const BINDLESS = 1;
        const CENTROID = 1 << 1;
        const SAMPLE = 1 << 2;
        const PATCH = 1 << 3;
        const INVARIANT = 1 << 4;
        const PER_VIEW = 1 << 5;
        const PER_PRIMITIVE = 1 << 6;
        const PER_VERTEX = 1 << 7;
        const RAY_QUERY = 1 << 8;
        const FB_FETCH_OUTPUT = 1 << 9;
        /// An array of scalars takes one component each, and not one slot each.
        const COMPACT = 1 << 10;
    }
}

/// In the order that Mesa prints them.
const FLAGS: [(VariableFlags, &str); 11] = [
    (VariableFlags::BINDLESS, "bindless"),
    (VariableFlags::CENTROID, "centroid"),
    (VariableFlags::SAMPLE, "sample"),
    (VariableFlags::PATCH, "patch"),
    (VariableFlags::INVARIANT, "invariant"),
    (VariableFlags::PER_VIEW, "per_view"),
    (VariableFlags::PER_PRIMITIVE, "per_primitive"),
    (VariableFlags::PER_VERTEX, "per_vertex"),
    (VariableFlags::RAY_QUERY, "ray_query"),
    (VariableFlags::FB_FETCH_OUTPUT, "fb_fetch_output"),
    (VariableFlags::COMPACT, COMPACT),
];

impl VariableFlags {
    pub(super) fn from_word(word: &str) -> Option<Self> {
        FLAGS.iter().find(|(_, known)| *known == word).map(|&(flag, _)| flag)
    }

    fn words(self) -> impl Iterator<Item = String> {
        FLAGS.iter().filter(move |(flag, _)| self.contains(*flag)).map(|&(_, word)| word.into())
    }
}

/// What a `decl_var` says besides the mode, the type, the name and the initializer. `None` is what it doesn't say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    pub flags: VariableFlags,
    pub interpolation: Option<InterpMode>,
    /// Mesa 22.3 prints nothing for an empty set.
    pub access: Option<Access>,
    /// Of an image.
    pub format: Option<Format>,
    pub precision: Option<Precision>,
    /// A `system` variable that Mesa names has a `system_value` instead.
    pub location: Option<Location>,
    pub system_value: Option<SystemValue>,
    /// The components of the slot that an input or output takes: `.zw` is `2..4`.
    pub components: Option<Range<u8>>,
    pub driver_location: Option<u32>,
    pub binding: Option<u32>,
}

impl Declaration {
    pub(super) fn decode(qualifiers: &[SmolStr], location: &[SmolStr]) -> Result<Self, AttributeError> {
        let mut declaration = Self::default();
        let not_understood = |word: &SmolStr| AttributeError::NotUnderstood(word.clone());
        for word in qualifiers {
            declaration.add_qualifier(word).ok_or_else(|| not_understood(word))?;
        }
        if let Some(slot) = location.first() {
            declaration.set_slot(slot).ok_or_else(|| not_understood(slot))?;
        }
        let number = |position: usize| {
            location.get(position).map(|word| parse_number(word).ok_or_else(|| not_understood(word))).transpose()
        };
        Ok(Self { driver_location: number(1)?, binding: number(2)?, ..declaration })
    }

    /// The qualifiers that are one fixed word.
    pub(crate) fn words() -> impl Iterator<Item = &'static str> {
        let attributes = [InterpMode::WORDS, Access::WORDS, Mode::WORDS].into_iter().flatten();
        FLAGS.iter().map(|&(_, word)| word).chain(attributes.map(|word| word.name).filter(|name| name.len() > 1))
    }

    fn add_qualifier(&mut self, word: &str) -> Option<()> {
        if let Some(flag) = VariableFlags::from_word(word) {
            self.flags |= flag;
        } else if let Some(interpolation) = InterpMode::decode(word) {
            self.interpolation = Some(interpolation);
        } else if let Some(precision) = Precision::from_name(word) {
            self.precision = Some(precision);
        // A `none` that follows the access is the format.
        } else if let Some(access) = Access::from_word(word).filter(|it| !it.is_empty() || self.access.is_none()) {
            *self.access.get_or_insert_default() |= access;
        } else {
            self.format = Some(Format::decode(word)?);
        }
        Some(())
    }

    fn set_slot(&mut self, text: &str) -> Option<()> {
        let (slot, letters) = text.split_once('.').map_or((text, None), |(slot, letters)| (slot, Some(letters)));
        // Mesa has no letter for a component past the fourth of a short vector.
        if let Some(letters) = letters.filter(|letters| !letters.is_empty()) {
            let swizzle = Swizzle::parse(letters)?;
            let first = swizzle.iter().next()?;
            let components = first..first + swizzle.iter().count() as u8;
            self.components = Some(swizzle.iter().eq(components.clone()).then_some(components)?);
        }
        self.system_value = SystemValue::decode(slot);
        if self.system_value.is_none() {
            self.location = Some(Location::decode(slot)?);
        }
        Some(())
    }

    /// The words of [`Variable::qualifiers`](super::Variable::qualifiers), spelled from what was decoded.
    pub fn spell_qualifiers(&self) -> Vec<String> {
        let mut words: Vec<String> = (self.flags - VariableFlags::COMPACT).words().collect();
        words.extend(self.interpolation.map(|interpolation| interpolation.spell()));
        if let Some(access) = self.access {
            words.extend(access.spell().split('|').map(String::from));
        }
        words.extend(self.format.map(|format| format.spell()));
        words.extend(self.precision.map(|precision| precision.name().into()));
        words.extend((self.flags & VariableFlags::COMPACT).words());
        words
    }

    /// The fields of [`Variable::location`](super::Variable::location), likewise.
    pub fn spell_location(&self) -> Vec<String> {
        let mut slot = self.system_value.map(|value| value.to_string()).or(self.location.map(|slot| slot.spell()));
        if let (Some(slot), Some(components)) = (&mut slot, &self.components) {
            *slot += &format!(".{}", components.clone().collect::<Swizzle>().letters(components.end));
        }
        let numbers = [self.driver_location, self.binding].into_iter().flatten();
        slot.into_iter().chain(numbers.map(|number| number.to_string())).collect()
    }
}
