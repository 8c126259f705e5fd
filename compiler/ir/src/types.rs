//! The GLSL types of variables and derefs. The text gives only their names, so names are what we keep.

use std::fmt;

use smol_str::{SmolStr, format_smolstr};

use crate::Shape;
use crate::ops::{AluType, Kind};

/// A type as printed: `uint`, `highp vec4`, `mat4x3`, `vec4x16a0B`, `float[4][3]`, `Light`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type(SmolStr);

/// Each scalar type's name, and the letters that its vectors and matrices start with.
const SCALARS: [(&str, &str, Kind, u8); 12] = [
    ("float", "", Kind::Float, 32),
    ("float16_t", "f16", Kind::Float, 16),
    ("double", "d", Kind::Float, 64),
    ("int", "i", Kind::Int, 32),
    ("int8_t", "i8", Kind::Int, 8),
    ("int16_t", "i16", Kind::Int, 16),
    ("int64_t", "i64", Kind::Int, 64),
    ("uint", "u", Kind::Uint, 32),
    ("uint8_t", "u8", Kind::Uint, 8),
    ("uint16_t", "u16", Kind::Uint, 16),
    ("uint64_t", "u64", Kind::Uint, 64),
    ("bool", "b", Kind::Bool, 1),
];

/// A scalar, a vector (one column) or a matrix.
#[derive(Clone, Copy)]
struct Numeric {
    /// An index into [`SCALARS`].
    scalar: usize,
    columns: u8,
    rows: u8,
}

impl Type {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.into())
    }

    /// The name without a precision.
    pub fn name(&self) -> &str {
        ["highp ", "mediump ", "lowp "].iter().find_map(|precision| self.0.strip_prefix(precision)).unwrap_or(&self.0)
    }

    /// Whether the two agree, apart from precision and explicit layout.
    pub fn matches(&self, other: &Type) -> bool {
        let bare = |ty| {
            let (element, lengths) = Type::split_at_arrays(ty);
            (without_layout(element), lengths)
        };
        bare(self) == bare(other)
    }

    /// The size of a scalar or vector.
    pub fn shape(&self) -> Option<Shape> {
        let vector = self.numeric().filter(|numeric| numeric.columns == 1)?;
        Some(Shape::new(SCALARS[vector.scalar].3, vector.rows))
    }

    /// What a scalar, vector or matrix is made of.
    pub fn scalar(&self) -> Option<AluType> {
        let (_, _, kind, bits) = SCALARS[self.numeric()?.scalar];
        Some(AluType { kind, bits })
    }

    /// Whether it is one sampler, texture or image.
    pub(crate) fn is_sampler_or_image(&self) -> bool {
        let name = self.name();
        let bare = ["i64", "u64", "i", "u", "v", ""].map(|letters| name.strip_prefix(letters).unwrap_or_default());
        let kinds = ["sampler", "texture", "image", "subpass", "buffer"];
        !self.is_array() && bare.iter().any(|bare| kinds.iter().any(|kind| bare.starts_with(kind)))
    }

    pub fn is_array(&self) -> bool {
        self.0.ends_with(']')
    }

    /// What `deref_array` gives, and how many there are: an array's elements (0 if unsized), a matrix's columns or a
    /// vector's components.
    pub fn element(&self) -> Option<(Type, u32)> {
        if self.is_array() {
            let (element, lengths) = self.split_at_arrays();
            let (length, inner) = lengths.strip_prefix('[')?.split_once(']')?;
            return Some((Self(format_smolstr!("{element}{inner}")), length.parse().unwrap_or(0)));
        }
        let Numeric { scalar, columns, rows } = self.numeric()?;
        let (name, letters, ..) = SCALARS[scalar];
        match (columns, rows) {
            (1, 1) => None,
            (1, _) => Some((Self::new(name), rows.into())),
            _ => Some((Self(format_smolstr!("{letters}vec{rows}")), columns.into())),
        }
    }

    /// `float[4][3]` gives `float` and `[4][3]`.
    fn split_at_arrays(&self) -> (&str, &str) {
        let name = self.name();
        name.split_at(name.find('[').filter(|_| self.is_array()).unwrap_or(name.len()))
    }

    fn numeric(&self) -> Option<Numeric> {
        let name = without_layout(self.name());
        SCALARS.iter().enumerate().find_map(|(scalar, &(scalar_name, letters, kind, _))| {
            let (columns, rows) = if name == scalar_name {
                ("1", "1")
            } else if let Some(rows) = name.strip_prefix(letters)?.strip_prefix("vec") {
                ("1", rows)
            } else {
                let size = name.strip_prefix(letters)?.strip_prefix("mat").filter(|_| kind == Kind::Float)?;
                size.split_once('x').unwrap_or((size, size))
            };
            let count = |digits: &str| digits.parse().ok().filter(|count| (1..=16).contains(count));
            Some(Numeric { scalar, columns: count(columns)?, rows: count(rows)? })
        })
    }
}

/// Drops an explicit stride and alignment: `mat4x3x16a0BRM` gives `mat4x3`.
fn without_layout(name: &str) -> &str {
    let bare = || {
        let (bare, layout) = name.strip_suffix("RM").unwrap_or(name).strip_suffix('B')?.rsplit_once('x')?;
        let (stride, alignment) = layout.split_once('a')?;
        (stride.parse::<u32>().is_ok() && alignment.parse::<u32>().is_ok()).then_some(bare)
    };
    bare().unwrap_or(name)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(name: &str) -> Option<(String, u32)> {
        Type::new(name).element().map(|(ty, count)| (ty.to_string(), count))
    }

    #[test]
    fn elements() {
        assert_eq!(element("float[4][3]"), Some(("float[3]".into(), 4)));
        assert_eq!(element("Light[]"), Some(("Light".into(), 0)));
        assert_eq!(element("mat4x3x16a0BRM"), Some(("vec3".into(), 4)));
        assert_eq!(element("highp u16vec2"), Some(("uint16_t".into(), 2)));
        assert_eq!([element("uint"), element("material"), element("imat2")], [None, None, None]);
    }

    #[test]
    fn shapes() {
        assert_eq!(Type::new("vec4x16a0B").shape(), Some(Shape::new(32, 4)));
        assert_eq!(Type::new("bvec2").shape(), Some(Shape::new(1, 2)));
        assert_eq!([Type::new("mat2").shape(), Type::new("vec4[2]").shape()], [None, None]);
    }
}
