//! The constant indices of an intrinsic or a cast: `(base=0, wrmask=xy, access=readonly|reorderable)`.
//!
//! Each has a getter of its own name, such as [`Indices::base`].

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use crate::Index;
use crate::attribute::{Access, AtomicOp, Attribute, AttributeError, Decoded, IoFlags, WriteMask};
use crate::index::{Notation, split};
use crate::ops::{IndexInfo, Intrinsic, IntrinsicIndex, IntrinsicInfo, Tables};

/// Each index is decoded once. It keeps its spelling, so that those of a Mesa newer than our tables survive every pass.
#[derive(Clone, Debug, Default)]
pub struct Indices {
    entries: Arc<[Entry]>,
    /// What a checkout says of the intrinsic that these were read on. [`Op::Intrinsic`](crate::Op) has no place for it.
    owner: Option<&'static IntrinsicInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Entry {
    spelling: SmolStr,
    /// `None` if no known release has the key.
    key: Option<IntrinsicIndex>,
    /// `None` if it is not understood.
    value: Option<(Index, Notation)>,
    /// For a key that only a checkout has: its entry there, and its number, unless it is printed as a word.
    imported: Option<(&'static IndexInfo, Option<i64>)>,
}

impl Entry {
    fn read(spelling: SmolStr) -> Self {
        let value = Index::decode(&spelling);
        let key = value.as_ref().map(|(index, _)| index.key());
        Self { key: key.or_else(|| IntrinsicIndex::from_name(split(&spelling).0)), value, spelling, imported: None }
    }

    fn new(index: Index, notation: Notation) -> Self {
        Self { spelling: index.spell(notation), key: Some(index.key()), value: Some((index, notation)), imported: None }
    }

    fn import(&mut self, tables: Tables) {
        let (key, value) = split(&self.spelling);
        let number = match value {
            "true" | "false" => Some((value == "true").into()),
            _ => crate::attribute::parse_number(value),
        };
        let info = tables.index(key).filter(|info| self.key.is_none() && (number.is_some() || !info.is_numeric));
        self.imported = info.map(|info| (info, number));
    }

    fn index(&self) -> Option<&Index> {
        self.value.as_ref().map(|(index, _)| index)
    }
}

/// What a consumer of an instruction obeys, besides the hints that it may ignore. See [`Indices::account`].
#[derive(Clone, Copy, Debug)]
pub struct Handled {
    pub indices: &'static [IntrinsicIndex],
    /// Of `access`, `src_access` and `dst_access`, which need not be among the `indices`.
    pub access: Access,
    /// Of `io`.
    pub io: IoFlags,
}

impl Handled {
    pub const fn new(indices: &'static [IntrinsicIndex]) -> Self {
        Self { indices, access: Access::empty(), io: IoFlags::empty() }
    }

    pub const fn with_access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub const fn with_io(self, io: IoFlags) -> Self {
        Self { io, ..self }
    }
}

impl Indices {
    pub fn of(indices: impl IntoIterator<Item = Index>) -> Self {
        let entry = |index: Index| {
            let notation = index.usual_notation();
            Entry::new(index, notation)
        };
        Self { entries: indices.into_iter().map(entry).collect(), owner: None }
    }

    /// From their text, on the intrinsic `owner` of a checkout.
    pub(crate) fn read(
        spellings: impl Iterator<Item = SmolStr>,
        tables: Tables,
        owner: Option<&'static IntrinsicInfo>,
    ) -> Self {
        let mut entries = read_entries(spellings);
        entries.iter_mut().filter(|entry| entry.key.is_none()).for_each(|entry| entry.import(tables));
        Self { entries: entries.into(), owner }
    }

    /// Each index that only a checkout has, with its number. That is `None` if the checkout prints it as a word.
    pub fn imported(&self) -> impl Iterator<Item = (&'static IndexInfo, Option<i64>)> {
        self.entries.iter().filter_map(|entry| entry.imported)
    }

    /// The others. Whatever runs or compiles an instruction must not drop the imported ones like this.
    pub fn without_imported(&self) -> Self {
        Self { entries: self.entries.iter().filter(|entry| entry.imported.is_none()).cloned().collect(), ..*self }
    }

    /// What a checkout says of `intrinsic`. A pass may have moved these indices to another one.
    pub(crate) fn info_of(&self, intrinsic: Intrinsic) -> Option<&'static IntrinsicInfo> {
        self.owner.filter(|info| info.built_in == Some(intrinsic))
    }

    /// These indices with one set, in its old place and notation if it has one.
    pub fn replacing(&self, index: Index) -> Self {
        let mut entries = self.entries.to_vec();
        let old = entries.iter_mut().find(|entry| entry.key == Some(index.key()));
        let was_number = matches!(old, Some(Entry { value: Some((_, Notation::Number)), .. }));
        let notation = if was_number { Notation::Number } else { index.usual_notation() };
        match old {
            Some(old) => *old = Entry::new(index, notation),
            None => entries.push(Entry::new(index, notation)),
        }
        Self { entries: entries.into(), ..*self }
    }

    pub fn without(&self, key: IntrinsicIndex) -> Self {
        Self { entries: self.entries.iter().filter(|entry| entry.key != Some(key)).cloned().collect(), ..*self }
    }

    /// These indices with `wrmask` set, for a value with that many components.
    pub fn with_write_mask(&self, mask: u16, components: u8) -> Self {
        self.replacing(Index::wrmask(WriteMask::new(mask, components)))
    }

    /// Each index, or its text if it is not understood.
    pub fn decoded(&self) -> impl Iterator<Item = Result<&Index, &str>> {
        self.entries.iter().map(|entry| entry.index().ok_or(entry.spelling.as_str()))
    }

    /// These indices printed from their values, in place of the text that they were read from.
    pub fn respelled(&self) -> Result<Self, AttributeError> {
        self.check_understood()?;
        let values = self.entries.iter().filter_map(|entry| entry.value.clone());
        Ok(Self { entries: values.map(|(index, notation)| Entry::new(index, notation)).collect(), ..*self })
    }

    pub fn check_understood(&self) -> Result<(), AttributeError> {
        match self.entries.iter().find(|entry| entry.value.is_none()) {
            Some(entry) if entry.imported.is_some() => Err(AttributeError::Unsupported(entry.spelling.clone())),
            Some(entry) => Err(AttributeError::NotUnderstood(entry.spelling.clone())),
            None => Ok(()),
        }
    }

    /// Refuses any index or flag that is not understood, or that could change what `intrinsic` does and is not
    /// `handled`. Whatever runs or compiles an instruction calls this, so that no attribute is dropped unseen.
    pub fn account(&self, intrinsic: Intrinsic, handled: &Handled) -> Result<(), AttributeError> {
        self.check_understood()?;
        for index in self.entries.iter().filter_map(Entry::index) {
            let key = index.key();
            let unhandled = match index {
                _ if intrinsic.is_hint(key) => continue,
                Index::access(flags) | Index::src_access(flags) | Index::dst_access(flags) => {
                    match *flags - Access::HINTS - handled.access {
                        others if others.is_empty() => continue,
                        others => format_smolstr!("{key}={others}"),
                    }
                }
                Index::io(io) if handled.indices.contains(&key) => match io.flags - IoFlags::HINTS - handled.io {
                    others if others.is_empty() => continue,
                    others => others.spell().into(),
                },
                _ if handled.indices.contains(&key) || index.is_neutral() => continue,
                _ => index.spell(index.usual_notation()),
            };
            return Err(AttributeError::Unsupported(unhandled));
        }
        Ok(())
    }

    /// Whether a pass must leave the instruction as it is: it is volatile, or has an index that might say so.
    pub fn may_be_volatile(&self) -> bool {
        self.entries.iter().any(|entry| match entry.index() {
            Some(Index::access(flags) | Index::src_access(flags) | Index::dst_access(flags)) => {
                flags.contains(Access::VOLATILE)
            }
            index => index.is_none() && entry.imported.is_none(),
        })
    }

    /// Whether `access` is known to have all of these [hints](Access::HINTS).
    pub fn promises(&self, hints: Access) -> bool {
        matches!(self.find(IntrinsicIndex::access), Some(Index::access(flags)) if flags.contains(hints))
    }

    /// What an atomic does, whether an index says it or, as in Mesa 22.3, the opcode.
    pub fn operation_of(&self, atomic: Intrinsic) -> Decoded<AtomicOp> {
        atomic.implied_atomic_op().map_or_else(|| self.atomic_op(), Decoded::Known)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn find(&self, key: IntrinsicIndex) -> Option<&Index> {
        self.entries.iter().find(|entry| entry.key == Some(key))?.index()
    }

    /// Why `key` has no value. An unknown key may be that one, misspelt or renamed.
    pub(crate) fn lacking<T>(&self, key: IntrinsicIndex) -> Decoded<T> {
        let with_key = |key| self.entries.iter().find(|entry| entry.key == key && entry.imported.is_none());
        match with_key(Some(key)).or_else(|| with_key(None)) {
            Some(entry) => Decoded::NotUnderstood(entry.spelling.clone()),
            None => Decoded::Absent(key.name()),
        }
    }
}

impl FromIterator<SmolStr> for Indices {
    fn from_iter<I: IntoIterator<Item = SmolStr>>(spellings: I) -> Self {
        Self { entries: read_entries(spellings).into(), owner: None }
    }
}

fn read_entries(spellings: impl IntoIterator<Item = SmolStr>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for spelling in spellings {
        let mut entry = Entry::read(spelling);
        let earlier = entries.iter_mut().find(|earlier| earlier.key == entry.key);
        match (entry.key, earlier) {
            // `exact, preserve:nan` is one index.
            (Some(IntrinsicIndex::fp_math_ctrl), Some(earlier)) => {
                *earlier = Entry::read(format_smolstr!("{}, {}", earlier.spelling, entry.spelling));
                continue;
            }
            // A conversion has two matrix types, and neither has a key.
            (None | Some(IntrinsicIndex::cmat_desc), _) | (_, None) => {}
            // Nothing says which of the two counts.
            (_, Some(earlier)) => (earlier.value, entry.value) = (None, None),
        }
        entries.push(entry);
    }
    entries
}

impl PartialEq for Indices {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Eq for Indices {}

impl Hash for Indices {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entries.hash(state);
    }
}

impl fmt::Display for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, entry) in self.entries.iter().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { ", " }, entry.spelling)?;
        }
        Ok(())
    }
}

/// The indices as text, for outside callers. `clippy.toml` keeps these out of our own code.
#[allow(clippy::disallowed_methods)]
impl Indices {
    /// From text such as `base=0, wrmask=x`, in which no value holds a comma.
    pub fn new(text: &str) -> Self {
        text.split(',').map(str::trim).filter(|index| !index.is_empty()).map(SmolStr::new).collect()
    }

    /// Keys and values. `io location=POS slots=1` has the key `io`, and a bare word has an empty value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|entry| split(&entry.spelling))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find_map(|(written, value)| (written == key).then_some(value))
    }

    /// A decimal or hexadecimal value.
    pub fn int(&self, key: &str) -> Option<i64> {
        crate::attribute::parse_number::<i128>(self.get(key)?).map(|number| number as i64)
    }

    /// Whether the value, flags with `|` between them, holds `flag`.
    pub fn has_flag(&self, key: &str, flag: &str) -> bool {
        self.get(key).is_some_and(|value| value.split('|').any(|written| written == flag))
    }

    /// Whether `access` holds `flag`, by name or, as in 22.3, in a number.
    pub fn has_access(&self, flag: &str) -> bool {
        match (self.int("access"), Access::from_word(flag)) {
            (Some(bits), Some(flag)) => bits as u32 & flag.bits() != 0,
            _ => self.has_flag("access", flag),
        }
    }

    /// `wrmask`, a bit a component.
    pub fn write_mask(&self) -> Option<u16> {
        self.wrmask().known().map(|mask| mask.bits)
    }

    /// A part of the I/O semantics: `location` gives the `POS` of `io location=POS slots=1`.
    pub fn io(&self, key: &str) -> Option<&str> {
        self.get("io")?.split(' ').map(split).find_map(|(written, value)| (written == key).then_some(value))
    }

    /// These indices with `key` set, in its old place if it has one.
    pub fn with(&self, key: &str, value: impl fmt::Display) -> Self {
        let mut spellings: Vec<SmolStr> = self.entries.iter().map(|entry| entry.spelling.clone()).collect();
        let spelling = format_smolstr!("{key}={value}");
        match self.iter().position(|(written, _)| written == key) {
            Some(position) => spellings[position] = spelling,
            None => spellings.push(spelling),
        }
        spellings.into_iter().collect()
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods)]
mod tests {
    use super::*;
    use crate::attribute::{Location, Mode, Varying};

    fn read(indices: &[&str]) -> Indices {
        indices.iter().map(SmolStr::new).collect()
    }

    #[test]
    fn a_value_is_known_absent_or_not_understood() {
        let indices = Indices::new("base=-4, range=-1, component=1o, io location=VARYING_SLOT_POS slots=2, mem_modes=");
        assert_eq!((indices.base(), indices.range()), (Decoded::Known(-4), Decoded::Known(u32::MAX)));
        assert_eq!(indices.io_semantics().known().unwrap().location, Location::Varying(Varying::Position));
        assert_eq!(indices.mem_modes(), Decoded::Known(Mode::empty()));
        assert_eq!(indices.component(), Decoded::NotUnderstood("component=1o".into()));
        assert_eq!(indices.access(), Decoded::Absent("access"));
    }

    #[test]
    fn a_misspelt_or_repeated_key_is_not_understood() {
        assert_eq!(Indices::new("bas=4").base(), Decoded::NotUnderstood("bas=4".into()));
        assert_eq!(Indices::new("base=4, base=8").base(), Decoded::NotUnderstood("base=4".into()));
        assert!(Indices::new("acess=volatile").may_be_volatile() && !Indices::new("access=10").may_be_volatile());
    }

    #[test]
    fn every_form_prints_from_its_value() {
        let indices = read(&[
            "access=80",
            "src_access=4",
            "wrmask=ace",
            "interp_mode=3",
            "image_array=true",
            "st64=1",
            "dest_type=invalid",
            "mem_modes=shader_out|ssbo",
            "swizzle_mask=((id & 31) | 0) ^ 5",
            "io location=FRAG_RESULT_DATA1 slots=1 dualsrc gs_streams(x=0 y=1 z=0 w=3) no_validate",
            "xfb(components=0..1 buffer=1 offset=8, component=3 buffer=0 offset=0)",
            "xfb2()",
            "exact",
            "preserve:inf,nan",
        ]);
        assert_eq!(indices.respelled(), Ok(indices.clone()));
        assert_eq!(indices.access(), Decoded::Known(Access::READONLY | Access::REORDERABLE));
    }

    #[test]
    fn only_hints_and_neutral_values_may_go_unhandled() {
        let handled = Handled::new(&[IntrinsicIndex::base]).with_access(Access::COHERENT);
        let account = |text| Indices::new(text).account(Intrinsic::load_ssbo, &handled).map_err(|it| it.to_string());
        assert_eq!(account("base=4, access=coherent|restrict, align_mul=4, offset_shift=0"), Ok(()));
        assert_eq!(account("offset_shift=2").unwrap_err(), "has `offset_shift=2`, which is not supported here");
        assert_eq!(account("access=5").unwrap_err(), "has `access=volatile`, which is not supported here");
        assert_eq!(account("future=0").unwrap_err(), "has `future=0`, which is not understood");
    }

    #[test]
    fn setting_keeps_the_order_and_the_notation() {
        let indices = Indices::new("wrmask=x, future=1, access=0").with_write_mask(0b110, 8).with("base", 2);
        let indices = indices.replacing(Index::access(Access::VOLATILE));
        assert_eq!(indices.to_string(), "wrmask=bc, future=1, access=4, base=2");
    }

    #[test]
    fn outside_callers_read_values_by_key() {
        let indices = Indices::new("base=-4, wrmask=xz, access=readonly|volatile, io location=POS slots=2 high, xfb()");
        assert_eq!((indices.int("base"), indices.write_mask()), (Some(-4), Some(0b101)));
        assert!(indices.has_access("volatile") && !indices.has_access("coherent"));
        assert_eq!([indices.io("slots"), indices.io("high"), indices.io("low")], [Some("2"), Some(""), None]);
        assert!(Indices::new("access=5").has_access("volatile") && !Indices::new("access=10").has_access("volatile"));
    }
}
