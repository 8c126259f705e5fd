//! Scalars, vectors and matrices.

use std::fmt;

use crate::attribute::{Attribute, Scope};
use crate::ops::{AluType, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BaseType {
    Bool,
    Int8,
    Int16,
    Int,
    Int64,
    Uint8,
    Uint16,
    Uint,
    Uint64,
    Float16,
    Float,
    Double,
    BFloat16,
    FloatE4M3,
    FloatE5M2,
}

/// Each base type in the order of the enum: its name, the letters that its vectors and matrices start with, and its
/// ALU type. NIR holds the floats that it has no arithmetic for as unsigned integers.
const BASE_TYPES: [(BaseType, &str, &str, Kind, u8); 15] = [
    (BaseType::Bool, "bool", "b", Kind::Bool, 1),
    (BaseType::Int8, "int8_t", "i8", Kind::Int, 8),
    (BaseType::Int16, "int16_t", "i16", Kind::Int, 16),
    (BaseType::Int, "int", "i", Kind::Int, 32),
    (BaseType::Int64, "int64_t", "i64", Kind::Int, 64),
    (BaseType::Uint8, "uint8_t", "u8", Kind::Uint, 8),
    (BaseType::Uint16, "uint16_t", "u16", Kind::Uint, 16),
    (BaseType::Uint, "uint", "u", Kind::Uint, 32),
    (BaseType::Uint64, "uint64_t", "u64", Kind::Uint, 64),
    (BaseType::Float16, "float16_t", "f16", Kind::Float, 16),
    (BaseType::Float, "float", "", Kind::Float, 32),
    (BaseType::Double, "double", "d", Kind::Float, 64),
    (BaseType::BFloat16, "bfloat16_t", "bf16", Kind::Uint, 16),
    (BaseType::FloatE4M3, "e4m3fn_t", "e4m3fn", Kind::Uint, 8),
    (BaseType::FloatE5M2, "e5m2_t", "e5m2", Kind::Uint, 8),
];

impl BaseType {
    fn all() -> impl Iterator<Item = Self> {
        BASE_TYPES.iter().map(|row| row.0)
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|base| base.name() == name)
    }

    pub(super) fn from_letters(letters: &str) -> Option<Self> {
        Self::all().find(|base| base.letters() == letters)
    }

    pub fn name(self) -> &'static str {
        BASE_TYPES[self as usize].1
    }

    pub(super) fn letters(self) -> &'static str {
        BASE_TYPES[self as usize].2
    }

    pub fn alu_type(self) -> AluType {
        let (.., kind, bits) = BASE_TYPES[self as usize];
        AluType { kind, bits }
    }
}

/// A scalar, a vector (one column) or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub base: BaseType,
    pub rows: u8,
    pub columns: u8,
    pub layout: Option<ExplicitLayout>,
}

/// The `x16a0BRM` of `mat4x16a0BRM`, in bytes. A zero means that the type doesn't say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExplicitLayout {
    pub stride: u32,
    pub alignment: u32,
    pub is_row_major: bool,
}

impl Numeric {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        let (name, layout) = ExplicitLayout::split_off(name).map_or((name, None), |(name, it)| (name, Some(it)));
        if let Some((letters, rows)) = name.split_once("vec") {
            let rows = rows.parse().ok().filter(|rows| matches!(rows, 2..=5 | 8 | 16))?;
            Some(Self { base: BaseType::from_letters(letters)?, rows, columns: 1, layout })
        } else if let Some((letters, size)) = name.split_once("mat") {
            let base = BaseType::from_letters(letters).filter(|base| base.alu_type().kind == Kind::Float)?;
            let (columns, rows) = size.split_once('x').unwrap_or((size, size));
            let count = |digits: &str| digits.parse().ok().filter(|count| (2..=4).contains(count));
            Some(Self { base, rows: count(rows)?, columns: count(columns)?, layout })
        } else {
            Some(Self { base: BaseType::from_name(name)?, rows: 1, columns: 1, layout })
        }
    }

    pub(crate) fn is_vector(self) -> bool {
        self.columns == 1 && self.rows > 1
    }

    /// A matrix's column or a vector's component, and how many it has.
    pub(super) fn element(self) -> Option<(Self, u8)> {
        match (self.columns, self.rows) {
            (1, 1) => None,
            (1, rows) => Some((Self { rows: 1, layout: None, ..self }, rows)),
            (columns, _) => Some((Self { columns: 1, layout: None, ..self }, columns)),
        }
    }
}

impl ExplicitLayout {
    fn split_off(name: &str) -> Option<(&str, Self)> {
        let row_major = name.strip_suffix("RM");
        let (bare, layout) = row_major.unwrap_or(name).strip_suffix('B')?.rsplit_once('x')?;
        let (stride, alignment) = layout.split_once('a')?;
        let (stride, alignment) = (stride.parse().ok()?, alignment.parse().ok()?);
        Some((bare, Self { stride, alignment, is_row_major: row_major.is_some() }))
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = self.base.letters();
        match (self.columns, self.rows) {
            (1, 1) => f.write_str(self.base.name()),
            (1, rows) => write!(f, "{letters}vec{rows}"),
            (columns, rows) if columns == rows => write!(f, "{letters}mat{columns}"),
            (columns, rows) => write!(f, "{letters}mat{columns}x{rows}"),
        }?;
        let Some(ExplicitLayout { stride, alignment, is_row_major }) = self.layout else { return Ok(()) };
        write!(f, "x{stride}a{alignment}B{}", if is_row_major { "RM" } else { "" })
    }
}

/// `coopmat<float16_t, SCOPE_SUBGROUP, 16, 16, A>`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeMatrix {
    pub element: BaseType,
    pub scope: Scope,
    pub rows: u32,
    pub columns: u32,
    pub usage: MatrixUse,
}

/// Which operand of a multiply-add a cooperative matrix is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixUse {
    None,
    A,
    B,
    Accumulator,
}

impl MatrixUse {
    fn from_name(name: &str) -> Option<Self> {
        [Self::None, Self::A, Self::B, Self::Accumulator].into_iter().find(|usage| usage.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::A => "A",
            Self::B => "B",
            Self::Accumulator => "ACCUMULATOR",
        }
    }
}

impl CooperativeMatrix {
    /// From what follows `coopmat<`.
    pub(super) fn from_arguments(text: &str) -> Option<Self> {
        let arguments: Vec<&str> = text.strip_suffix('>')?.split(',').map(str::trim).collect();
        let [element, scope, rows, columns, usage] = arguments[..] else { return None };
        Some(Self {
            element: BaseType::from_name(element)?,
            scope: Scope::decode(scope.strip_prefix("SCOPE_")?)?,
            rows: rows.parse().ok()?,
            columns: columns.parse().ok()?,
            usage: MatrixUse::from_name(usage)?,
        })
    }
}

impl fmt::Display for CooperativeMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element, scope, rows, columns, usage } = self;
        write!(f, "coopmat<{}, SCOPE_{scope}, {rows}, {columns}, {}>", element.name(), usage.name())
    }
}
