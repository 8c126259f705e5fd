//! The values of a header, and their spellings.

use std::fmt;

use smol_str::SmolStr;

use crate::Stage;
use crate::attribute::{Attribute, InterpMode, Primitive, parse_number};
use crate::ops::HeaderForm;

const VARIABLE: &str = " (variable)";
const DIGITS_IN_A_WORD: usize = 8;

/// What follows the key on a line of the header.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    Text(SmolStr),
    Flag(bool),
    /// Also a flag or a stage, in the releases that print those as numbers.
    Number(i64),
    /// `0x21`, or in words: `0x00000840'00000000`.
    Hex {
        bits: u128,
        digits: usize,
    },
    /// `0,15-17`
    Ranges(u64),
    Stage(Stage),
    Primitive(Primitive),
    Interpolation(InterpMode),
    Size {
        size: [u32; 3],
        is_variable: bool,
    },
    List(Vec<u32>),
    Hash(Vec<u32>),
}

/// As in "`scratch` takes a number".
pub(super) fn noun(form: HeaderForm) -> &'static str {
    match form {
        HeaderForm::Text => "text",
        HeaderForm::Flag => bool::NOUN,
        HeaderForm::Count => u32::NOUN,
        HeaderForm::Bits => "a hexadecimal mask, or ranges such as `0,15-17`",
        HeaderForm::Stage => Stage::NOUN,
        HeaderForm::Primitive => Primitive::NOUN,
        HeaderForm::Interpolation => InterpMode::NOUN,
        HeaderForm::Size => "three numbers",
        HeaderForm::List | HeaderForm::Hash => "numbers in braces",
    }
}

impl Value {
    pub(super) fn decode(form: HeaderForm, text: &str) -> Option<Self> {
        let number = || parse_number(text).map(Self::Number);
        let braced = || numbers(text.strip_prefix('{')?.strip_suffix('}')?);
        match form {
            HeaderForm::Text => Some(Self::Text(text.into())),
            HeaderForm::Flag => bool::decode(text).map(Self::Flag).or_else(number).filter(|it| it.flag().is_some()),
            HeaderForm::Count => number().filter(|number| number.count().is_some()),
            HeaderForm::Bits => text.strip_prefix("0x").map_or_else(|| ranges(text).map(Self::Ranges), hex),
            HeaderForm::Stage => Stage::decode(text).map(Self::Stage).or_else(number),
            HeaderForm::Primitive => Primitive::decode(text).map(Self::Primitive),
            HeaderForm::Interpolation => InterpMode::decode(text).map(Self::Interpolation).or_else(number),
            HeaderForm::Size => {
                let size = numbers(text.strip_suffix(VARIABLE).unwrap_or(text))?.try_into().ok()?;
                Some(Self::Size { size, is_variable: text.ends_with(VARIABLE) })
            }
            HeaderForm::List => braced().map(Self::List),
            HeaderForm::Hash => braced().map(Self::Hash),
        }
    }

    pub(super) fn count(&self) -> Option<u32> {
        if let Self::Number(number) = *self { number.try_into().ok() } else { None }
    }

    pub(super) fn flag(&self) -> Option<bool> {
        if let Self::Flag(flag) = *self { Some(flag) } else { bool::from_number(self.count()?) }
    }

    pub(super) fn bits(&self) -> Option<u128> {
        match *self {
            Self::Hex { bits, .. } => Some(bits),
            Self::Ranges(bits) => Some(bits.into()),
            _ => None,
        }
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        if let Self::Stage(stage) = *self { Some(stage) } else { None }
    }

    pub(super) fn fixed_size(&self) -> Option<[u32; 3]> {
        if let Self::Size { size, is_variable: false } = *self { Some(size) } else { None }
    }
}

fn numbers(text: &str) -> Option<Vec<u32>> {
    text.split(',').map(|number| parse_number(number.trim())).collect()
}

fn hex(text: &str) -> Option<Value> {
    let digits = text.replace('\'', "");
    Some(Value::Hex { bits: u128::from_str_radix(&digits, 16).ok()?, digits: digits.len() })
}

fn ranges(text: &str) -> Option<u64> {
    let mut bits = 0;
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        for bit in parse_number::<u8>(first)?..=parse_number(last)? {
            bits |= 1u64.checked_shl(bit.into())?;
        }
    }
    Some(bits)
}

fn spell_ranges(bits: u64) -> String {
    let set: Vec<u32> = (0..u64::BITS).filter(|bit| bits >> bit & 1 == 1).collect();
    let mut ranges = Vec::new();
    for run in set.chunk_by(|bit, next| bit + 1 == *next) {
        ranges.push(match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    }
    ranges.join(",")
}

fn spell_hex(bits: u128, digits: usize) -> String {
    let mut text = format!("{bits:0digits$x}");
    for words in 1..text.len().div_ceil(DIGITS_IN_A_WORD) {
        text.insert(digits - words * DIGITS_IN_A_WORD, '\'');
    }
    format!("0x{text}")
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |numbers: &[u32], spell: fn(&u32) -> String| numbers.iter().map(spell).collect::<Vec<_>>().join(", ");
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Hex { bits, digits } => spell_hex(*bits, *digits).fmt(f),
            Self::Ranges(bits) => spell_ranges(*bits).fmt(f),
            Self::Stage(stage) => stage.spell().fmt(f),
            Self::Primitive(primitive) => primitive.fmt(f),
            Self::Interpolation(mode) => mode.fmt(f),
            Self::Size { size, is_variable } => {
                write!(f, "{}{}", list(size, u32::to_string), if *is_variable { VARIABLE } else { "" })
            }
            Self::List(numbers) => write!(f, "{{{}}}", list(numbers, u32::to_string)),
            Self::Hash(words) => write!(f, "{{{}}}", list(words, |word| format!("{word:#010x}"))),
        }
    }
}
