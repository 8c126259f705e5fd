//! Between a value and its text, and the macros that define a type by its words.

use crate::ops::IndexValue;

pub(crate) trait Attribute: Sized {
    /// The words that a value is made of, for hover, completion and suggestions.
    const WORDS: &'static [IndexValue] = &[];
    /// What a value is, as in "`base` takes a number".
    const NOUN: &'static str;

    fn decode(text: &str) -> Option<Self>;

    /// As the newest release prints it.
    fn spell(&self) -> String;

    /// Some releases, and some indices in every release, have the number of Mesa's enum in place of a word.
    fn from_number(_: u32) -> Option<Self> {
        None
    }

    fn to_number(&self) -> Option<u32> {
        None
    }

    /// Whether an instruction with this value does just what it would without the attribute.
    fn is_neutral(&self) -> bool {
        false
    }
}

/// Decimal or hexadecimal, with nothing around it.
pub(crate) fn parse_number<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = magnitude.strip_prefix("0x").map_or((10, magnitude), |digits| (16, digits));
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    T::try_from(sign * i128::from(magnitude)).ok()
}

/// Defines an enum from rows of `Variant "spelling" "description"`. With `numbered`, the rows are in the order of Mesa's
/// enum, and a position is a spelling too.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident $noun:literal $($numbered:ident)? { $($variant:ident $word:literal $text:literal)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = $text] $variant),*
        }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];
        }

        impl $crate::attribute::Attribute for $name {
            const WORDS: &'static [$crate::ops::IndexValue] =
                &[$($crate::ops::IndexValue { name: $word, description: $text }),*];
            const NOUN: &'static str = $noun;

            fn decode(text: &str) -> Option<Self> {
                match text {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn spell(&self) -> String {
                Self::WORDS[*self as usize].name.into()
            }

            $(words!(@$numbered);)?
        }

        display_as_spelled!($name);
    };
    (@numbered) => {
        fn from_number(number: u32) -> Option<Self> {
            Self::ALL.get(number as usize).copied()
        }

        fn to_number(&self) -> Option<u32> {
            Some(*self as u32)
        }
    };
}

/// Defines a set of flags from rows of `FLAG = bit, "spelling" "description"`, in the order that Mesa prints them.
/// After `none` is the spelling of the empty set. With `numbered`, the bits are Mesa's, and their sum is a spelling too.
macro_rules! flags {
    (
        $(#[$meta:meta])* $name:ident $noun:literal $($numbered:ident)?, none $none:literal
        { $($flag:ident = $bit:literal, $word:literal $text:literal)* }
    ) => {
        bitflags::bitflags! {
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 {
                $(#[doc = $text] const $flag = 1 << $bit;)*
            }
        }

        impl $name {
            pub(crate) fn from_word(word: &str) -> Option<Self> {
                match word {
                    $none => Some(Self::empty()),
                    $($word => Some(Self::$flag),)*
                    _ => None,
                }
            }

            pub(crate) fn words(self) -> Vec<&'static str> {
                let mut words = Vec::new();
                $(if self.contains(Self::$flag) {
                    words.push($word);
                })*
                words
            }
        }

        impl $crate::attribute::Attribute for $name {
            const WORDS: &'static [$crate::ops::IndexValue] = &[
                $crate::ops::IndexValue { name: $none, description: "None of the flags." },
                $($crate::ops::IndexValue { name: $word, description: $text }),*
            ];
            const NOUN: &'static str = $noun;

            fn decode(text: &str) -> Option<Self> {
                text.split('|').map(Self::from_word).collect()
            }

            fn spell(&self) -> String {
                if self.is_empty() { $none.into() } else { self.words().join("|") }
            }

            fn is_neutral(&self) -> bool {
                self.is_empty()
            }

            $(flags!(@$numbered);)?
        }

        display_as_spelled!($name);
    };
    (@numbered) => {
        fn from_number(number: u32) -> Option<Self> {
            Self::from_bits(number)
        }

        fn to_number(&self) -> Option<u32> {
            Some(self.bits())
        }
    };
}

macro_rules! display_as_spelled {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&$crate::attribute::Attribute::spell(self))
            }
        }
    };
}

#[test]
fn a_number_has_nothing_around_it() {
    assert_eq!(["-4", "0x1F", "007"].map(parse_number::<i32>), [Some(-4), Some(31), Some(7)]);
    assert_eq!(["1o", "+1", "", "0x", "0x+1", "--1", "1 ", "2147483648"].map(parse_number::<i32>), [None; 8]);
}
