//! What follows `=` in a `decl_var`.

use std::fmt;

use smol_str::SmolStr;

use crate::attribute::parse_number;
use crate::literal::Spelling;
use crate::ops::{AluType, Kind};
use crate::{Shape, Type, TypeKind, float};

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// All zeros.
    Null,
    Value(InitialValue),
    /// The address of the variable with this name.
    Pointer(SmolStr),
    Sampler(InlineSampler),
}

/// What stands between one pair of braces.
#[derive(Clone, Debug, PartialEq)]
pub enum InitialValue {
    /// A scalar, a vector, or a matrix column by column.
    Scalars(Vec<Literal>),
    /// An array's elements, or a struct's members.
    Parts(Vec<InitialValue>),
    /// A cooperative matrix of this type, with one value throughout.
    Filled(Type, Literal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Hex {
        bits: u64,
        digits: usize,
    },
    Integer(i64),
    /// Mesa rounds it to six decimals, so the shader's own value is only near this one.
    Float(f64),
}

/// An OpenCL sampler that is a constant: `{ repeat, true, linear }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineSampler {
    pub addressing: AddressingMode,
    pub has_normalized_coordinates: bool,
    pub filters_linearly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressingMode {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    RepeatMirrored,
}

/// In the order of the enum.
const ADDRESSING_MODES: [(AddressingMode, &str); 5] = [
    (AddressingMode::None, "none"),
    (AddressingMode::ClampToEdge, "clamp_to_edge"),
    (AddressingMode::Clamp, "clamp"),
    (AddressingMode::Repeat, "repeat"),
    (AddressingMode::RepeatMirrored, "repeat_mirrored"),
];

const FILTERS: [&str; 2] = ["nearest", "linear"];

/// Braces nest no deeper, so that code may recurse through a value.
const DEEPEST_VALUE: usize = 64;

impl Initializer {
    pub(crate) fn decode(text: &str) -> Option<Self> {
        if text == "null" {
            return Some(Self::Null);
        } else if let Some(name) = text.strip_prefix('&') {
            return Some(Self::Pointer(name.into()));
        } else if let Some(sampler) = InlineSampler::decode(text) {
            return Some(Self::Sampler(sampler));
        }
        let (value, rest) = InitialValue::split_off(text, 0)?;
        rest.is_empty().then_some(Self::Value(value))
    }

    /// Whether it has as many scalars as `ty`, as far as the text shows the type.
    pub(super) fn fills(&self, ty: &Type) -> bool {
        let Self::Value(value) = self else { return true };
        ty.scalar_count().is_none_or(|count| count == value.scalars().len() as u64)
    }
}

impl InitialValue {
    /// The `{ ... }` that `text` starts with, and what follows it.
    fn split_off(text: &str, depth: usize) -> Option<(Self, &str)> {
        let mut rest = text.strip_prefix('{').filter(|_| depth < DEEPEST_VALUE)?.trim_start();
        if !rest.starts_with('{') {
            let (inside, rest) = rest.split_once('}')?;
            return Some((Self::decode_leaf(inside.trim_end())?, rest.trim_start()));
        }
        let mut parts = Vec::new();
        loop {
            let (part, after) = Self::split_off(rest, depth + 1)?;
            parts.push(part);
            match after.strip_prefix(',') {
                Some(next) => rest = next.trim_start(),
                None => return Some((Self::Parts(parts), after.strip_prefix('}')?.trim_start())),
            }
        }
    }

    fn decode_leaf(text: &str) -> Option<Self> {
        if text.is_empty() {
            return Some(Self::Parts(Vec::new()));
        }
        if let Some((name, literal)) = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')) {
            let ty = Some(Type::new(name)).filter(|ty| matches!(ty.kind(), TypeKind::CooperativeMatrix(_)))?;
            return Some(Self::Filled(ty, Literal::decode(literal)?));
        }
        text.split(',').map(|literal| Literal::decode(literal.trim())).collect::<Option<_>>().map(Self::Scalars)
    }

    /// All of its scalars, in order.
    pub fn scalars(&self) -> Vec<Literal> {
        match self {
            Self::Scalars(scalars) => scalars.clone(),
            Self::Parts(parts) => parts.iter().flat_map(Self::scalars).collect(),
            Self::Filled(_, scalar) => vec![*scalar],
        }
    }
}

impl Literal {
    fn decode(text: &str) -> Option<Self> {
        match text.strip_prefix("0x") {
            Some(digits) => Some(Self::Hex { bits: parse_number(text)?, digits: digits.len().min(16) }),
            None => {
                let exact = text.parse().map(Self::Bool).ok().or(parse_number(text).map(Self::Integer));
                exact.or_else(|| text.parse().map(Self::Float).ok())
            }
        }
    }

    /// Its bits as a scalar of that type, if it can be one.
    pub fn bits(self, ty: AluType) -> Option<u64> {
        match (self, ty.kind) {
            (Self::Hex { bits, .. }, _) => Some(bits),
            (Self::Bool(value), Kind::Bool) => Some(value.into()),
            (Self::Float(value), Kind::Float) => Some(float::from_f64(ty.bits, value)),
            (Self::Integer(value), Kind::Float) => Some(float::from_f64(ty.bits, value as f64)),
            (Self::Integer(value), Kind::Int | Kind::Uint) => Some(value as u64 & Shape::scalar(ty.bits).mask()),
            _ => None,
        }
    }

    /// Whether it has no bit set, whatever its type.
    pub fn is_zero(self) -> bool {
        match self {
            Self::Bool(value) => !value,
            Self::Hex { bits, .. } => bits == 0,
            Self::Integer(value) => value == 0,
            Self::Float(value) => value.to_bits() == 0,
        }
    }
}

impl InlineSampler {
    fn decode(text: &str) -> Option<Self> {
        let mut fields = text.strip_prefix('{')?.strip_suffix('}')?.split(',').map(str::trim);
        let (addressing, normalized, filter) = (fields.next()?, fields.next()?, fields.next()?);
        let sampler = Self {
            addressing: ADDRESSING_MODES.iter().find(|(_, word)| *word == addressing)?.0,
            has_normalized_coordinates: normalized.parse().ok()?,
            filters_linearly: FILTERS.iter().position(|word| *word == filter)? == 1,
        };
        fields.next().is_none().then_some(sampler)
    }
}

impl fmt::Display for Initializer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Value(value) => value.fmt(f),
            Self::Pointer(name) => write!(f, "&{name}"),
            Self::Sampler(sampler) => {
                let addressing = ADDRESSING_MODES[sampler.addressing as usize].1;
                let filter = FILTERS[usize::from(sampler.filters_linearly)];
                write!(f, "{{ {addressing}, {}, {filter} }}", sampler.has_normalized_coordinates)
            }
        }
    }
}

impl fmt::Display for InitialValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<String> = match self {
            Self::Scalars(scalars) => scalars.iter().map(Literal::to_string).collect(),
            Self::Parts(parts) => parts.iter().map(Self::to_string).collect(),
            Self::Filled(ty, scalar) => vec![format!("{}({scalar})", ty.kind())],
        };
        write!(f, "{{ {} }}", items.join(", "))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Hex { bits, digits } => write!(f, "0x{bits:0digits$x}"),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => f.write_str(&Spelling::Float.spell(64, value.to_bits())),
        }
    }
}
