//! One constant index with its typed value, and its spelling. `tables/indices.txt` gives each index its type.

use smol_str::{SmolStr, format_smolstr};

use crate::attribute::*;
use crate::ops::{AluOp, IndexValue, IntrinsicIndex, Syntax};
use crate::{AluFlags, Indices, Type};

/// Defines [`Index`], and the getters of [`Indices`], from the `name getter type "description"` rows of `build.rs`.
macro_rules! index_types {
    ($($name:ident $getter:ident $type:ident $description:literal)*) => {
        /// An index and its value.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Index {
            $(#[doc = $description] $name($type)),*
        }

        impl Index {
            pub fn key(&self) -> IntrinsicIndex {
                match self { $(Self::$name(_) => IntrinsicIndex::$name),* }
            }

            /// For code that treats all indices of one type alike.
            pub fn value(&self) -> &dyn std::any::Any {
                match self { $(Self::$name(value) => value),* }
            }

            /// Whether an instruction with it does just what it would without it.
            pub(crate) fn is_neutral(&self) -> bool {
                match self { $(Self::$name(value) => value.is_neutral()),* }
            }

            fn decode_value(key: IntrinsicIndex, text: &str) -> Option<(Self, Notation)> {
                match key {
                    $(IntrinsicIndex::$name => decode(text).map(|(value, notation)| (Self::$name(value), notation))),*
                }
            }

            fn spell_value(&self, notation: Notation) -> String {
                match self { $(Self::$name(value) => spell(value, notation)),* }
            }
        }

        impl IntrinsicIndex {
            /// The words that its value may have, for hover and completion. A newer Mesa may print others.
            pub fn values(self) -> &'static [IndexValue] {
                // A value that is printed as nothing is no word. Such a one comes last.
                let words = match self { $(Self::$name => <$type as Attribute>::WORDS),* };
                &words[..words.iter().position(|word| word.name.is_empty()).unwrap_or(words.len())]
            }

            /// What its value is, as in "`base` takes a 32-bit number".
            pub(crate) fn noun(self) -> &'static str {
                match self { $(Self::$name => <$type as Attribute>::NOUN),* }
            }
        }

        impl Indices {
            $(
                #[doc = $description]
                pub fn $getter(&self) -> Decoded<$type> {
                    match self.find(IntrinsicIndex::$name) {
                        Some(Index::$name(value)) => Decoded::Known(Clone::clone(value)),
                        _ => self.lacking(IntrinsicIndex::$name),
                    }
                }
            )*
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/index_types.rs"));

/// Which of its spellings a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Notation {
    Words,
    /// The number of Mesa's enum.
    Number,
    /// Mesa 22.3's spelling of no memory modes.
    Nothing,
}

fn decode<T: Attribute>(text: &str) -> Option<(T, Notation)> {
    match T::decode(text) {
        Some(value) => Some((value, Notation::Words)),
        None => Some((T::from_number(parse_number(text)?)?, Notation::Number)),
    }
}

fn spell(value: &impl Attribute, notation: Notation) -> String {
    match (notation, value.to_number()) {
        (Notation::Nothing, _) => String::new(),
        (Notation::Number, Some(number)) => number.to_string(),
        _ => value.spell(),
    }
}

/// The key and the value as written. `io location=POS slots=1` has the key `io`, and a bare word has an empty value.
pub(crate) fn split(text: &str) -> (&str, &str) {
    let (key, rest) = text.split_at(text.find(['=', ' ', '(']).unwrap_or(text.len()));
    (key, rest.trim_start_matches([' ', '=']))
}

impl Index {
    pub(crate) fn decode(text: &str) -> Option<(Self, Notation)> {
        let (key, value) = split(text);
        match IntrinsicIndex::from_name(key) {
            Some(IntrinsicIndex::mem_modes) if value.is_empty() => {
                Some((Self::mem_modes(Mode::empty()), Notation::Nothing))
            }
            Some(key) => Self::decode_value(key, value),
            None => [IntrinsicIndex::fp_math_ctrl, IntrinsicIndex::cmat_desc]
                .into_iter()
                .find_map(|bare| Self::decode_value(bare, text)),
        }
    }

    /// The notation that the newest release uses for it.
    pub(crate) fn usual_notation(&self) -> Notation {
        if self.key().is_numeric() { Notation::Number } else { Notation::Words }
    }

    pub(crate) fn spell(&self, notation: Notation) -> SmolStr {
        let (key, value) = (self.key(), self.spell_value(notation));
        match key.syntax() {
            Syntax::Assignment => format_smolstr!("{key}={value}"),
            Syntax::Phrase => format_smolstr!("{key} {value}"),
            Syntax::Call => format_smolstr!("{key}{value}"),
            Syntax::Bare => value.into(),
        }
    }
}

impl std::fmt::Display for Index {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.spell(self.usual_notation()))
    }
}
