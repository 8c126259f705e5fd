//! Numbers, booleans, write masks, and the types and float rules of values.

use super::{Attribute, parse_number};
use crate::ops::{AluOp, AluType, IndexValue, Kind};
use crate::{AluFlags, Swizzle};

/// Mesa prints every index as a signed number, so an unsigned one may be written either way.
impl Attribute for u32 {
    const NOUN: &'static str = "a 32-bit number";

    fn decode(text: &str) -> Option<Self> {
        parse_number(text).or_else(|| parse_number(text).map(i32::cast_unsigned))
    }

    fn spell(&self) -> String {
        self.cast_signed().to_string()
    }

    fn is_neutral(&self) -> bool {
        *self == 0
    }
}

impl Attribute for i32 {
    const NOUN: &'static str = u32::NOUN;

    fn decode(text: &str) -> Option<Self> {
        u32::decode(text).map(u32::cast_signed)
    }

    fn spell(&self) -> String {
        self.to_string()
    }

    fn is_neutral(&self) -> bool {
        *self == 0
    }
}

impl Attribute for bool {
    const WORDS: &'static [IndexValue] =
        &[IndexValue { name: "false", description: "" }, IndexValue { name: "true", description: "" }];
    const NOUN: &'static str = "a boolean";

    fn decode(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn spell(&self) -> String {
        self.to_string()
    }

    fn from_number(number: u32) -> Option<Self> {
        (number <= 1).then_some(number == 1)
    }

    fn to_number(&self) -> Option<u32> {
        Some(u32::from(*self))
    }

    fn is_neutral(&self) -> bool {
        !self
    }
}

/// The components that a store writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WriteMask {
    /// A bit a component.
    pub bits: u16,
    /// The value has more than four components, so they are called `abc…` and not `xyzw`.
    is_wide: bool,
}

impl WriteMask {
    /// For a value with that many components.
    pub fn new(bits: u16, components: u8) -> Self {
        Self { bits, is_wide: components > 4 }
    }

    /// Every component of a value with that many.
    pub fn all(components: u8) -> Self {
        Self::new(((1u32 << components.min(Swizzle::MAX_LANES)) - 1) as u16, components)
    }

    pub fn contains(self, component: u8) -> bool {
        component < Swizzle::MAX_LANES && self.bits >> component & 1 == 1
    }
}

impl Attribute for WriteMask {
    const NOUN: &'static str = "component letters";

    fn decode(text: &str) -> Option<Self> {
        let mut bits = 0;
        if !text.is_empty() {
            for component in Swizzle::parse(text)?.iter() {
                bits |= 1 << component;
            }
        }
        Some(Self { bits, is_wide: text.starts_with(|letter| letter < 'w') })
    }

    fn spell(&self) -> String {
        let written: Swizzle = (0..Swizzle::MAX_LANES).filter(|&component| self.contains(component)).collect();
        written.letters(if self.is_wide { Swizzle::MAX_LANES } else { 4 })
    }
}

display_as_spelled!(WriteMask);

/// The type of a loaded or stored value, such as `float32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// `None` where Mesa has left it unset, and prints `invalid`.
    pub kind: Option<Kind>,
    /// 0 if there is no size.
    pub bits: u8,
}

impl From<AluType> for ValueType {
    fn from(AluType { kind, bits }: AluType) -> Self {
        Self { kind: Some(kind), bits }
    }
}

impl Attribute for ValueType {
    const NOUN: &'static str = "a type such as `float32`";

    fn decode(text: &str) -> Option<Self> {
        match text.strip_prefix("invalid") {
            Some("") => Some(Self { kind: None, bits: 0 }),
            Some(size) => Some(Self { kind: None, bits: parse_number(size)? }),
            None => AluType::from_name(text).map(Self::from),
        }
    }

    fn spell(&self) -> String {
        let kind = self.kind.map_or("invalid", Kind::name);
        if self.bits == 0 { kind.into() } else { format!("{kind}{}", self.bits) }
    }

    fn is_neutral(&self) -> bool {
        self.kind.is_none()
    }
}

display_as_spelled!(ValueType);

words! {
    /// How a conversion rounds.
    RoundingMode "a rounding mode" {
        Undefined "undef" "As the driver likes."
        NearestEven "rtne" "To nearest, ties to even."
        Up "ru" "Toward positive infinity."
        Down "rd" "Toward negative infinity."
        TowardZero "rtz" "Toward zero."
    }
}

impl Attribute for AluOp {
    const NOUN: &'static str = "an ALU opcode";

    fn decode(text: &str) -> Option<Self> {
        Self::from_name(text)
    }

    fn spell(&self) -> String {
        self.to_string()
    }
}

const NO_FLOAT_DEMANDS: &str = "fp-fast-math";

/// As an index, the flags are spelled as in the comment of an ALU instruction.
impl Attribute for AluFlags {
    const NOUN: &'static str = "`exact`, `preserve:` or `fp-fast-math`";

    fn decode(text: &str) -> Option<Self> {
        if text == NO_FLOAT_DEMANDS {
            return Some(Self::empty());
        }
        let (flags, others) = Self::from_comment(text);
        others.is_empty().then_some(flags)
    }

    fn spell(&self) -> String {
        if self.is_empty() { NO_FLOAT_DEMANDS.into() } else { self.to_comment(&[]) }
    }

    fn is_neutral(&self) -> bool {
        self.is_empty()
    }
}
