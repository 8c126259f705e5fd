//! The GLSL types of variables and derefs.
//!
//! The text gives a type only by its name. `table` decodes each name once a shader, into the forms of `numeric` and
//! `resource`, and into arrays and structs.

mod numeric;
mod resource;
mod table;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::{SmolStr, ToSmolStr};

pub use self::numeric::{BaseType, CooperativeMatrix, ExplicitLayout, MatrixUse, Numeric};
pub use self::resource::{Resource, ResourceKind};
pub(crate) use self::table::TypeTable;
use crate::Shape;
use crate::ops::AluType;

/// A type such as `uint`, `highp vec4`, `vec4x16a0B`, `float[4][3]` or `Light#1`. It is cheap to clone.
///
/// Two are equal if they are written alike. [`Type::matches`] is the looser test.
#[derive(Clone)]
pub struct Type(Arc<TypeData>);

struct TypeData {
    kind: TypeKind,
    precision: Option<Precision>,
    /// The `1` of `Light#1`. Mesa adds it when a variable or another type has taken the name.
    suffix: Option<u32>,
    spelling: SmolStr,
    /// Both are kept, since a walk through nested structs can take exponential time.
    scalar_count: Option<u64>,
    nesting: u8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// A scalar, a vector or a matrix.
    Numeric(Numeric),
    /// The length is 0 if the array is unsized.
    Array {
        element: Type,
        length: u32,
    },
    /// A sampler, a texture or an image.
    Resource(Resource),
    CooperativeMatrix(CooperativeMatrix),
    AtomicUint,
    Void,
    /// Any name that is not built in, so also an interface block or a subroutine. The name is empty for an anonymous
    /// one. The members are known only where a `struct` declaration gives them.
    Struct {
        name: SmolStr,
        members: Option<Arc<[Member]>>,
    },
    /// A malformed name, or the type of a declaration that couldn't be read.
    NotUnderstood,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: SmolStr,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    High,
    Medium,
    Low,
}

impl Precision {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        [Self::High, Self::Medium, Self::Low].into_iter().find(|precision| precision.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::High => "highp",
            Self::Medium => "mediump",
            Self::Low => "lowp",
        }
    }
}

impl Type {
    /// Decodes one name, with no struct declarations at hand.
    pub(crate) fn new(text: &str) -> Self {
        TypeTable::default().get(text)
    }

    fn from_parts(kind: TypeKind, precision: Option<Precision>, suffix: Option<u32>, spelling: SmolStr) -> Self {
        let (scalar_count, nesting) = (kind.scalar_count(), kind.nesting());
        Self(Arc::new(TypeData { kind, precision, suffix, spelling, scalar_count, nesting }))
    }

    fn from_kind(kind: TypeKind) -> Self {
        let spelling = kind.to_smolstr();
        Self::from_parts(kind, None, None, spelling)
    }

    pub fn kind(&self) -> &TypeKind {
        &self.0.kind
    }

    /// The name as written, without a precision, as a cast spells it. It is for showing: [`Type::kind`] has the meaning.
    pub fn name(&self) -> &str {
        &self.0.spelling[self.0.precision.map_or(0, |precision| precision.name().len() + 1)..]
    }

    /// Spells the type from what was decoded, where `Display` gives what was written.
    pub fn spell(&self) -> String {
        let precision = self.0.precision.map_or(String::new(), |precision| format!("{} ", precision.name()));
        match (self.kind(), self.0.suffix) {
            (TypeKind::Struct { name, .. }, Some(suffix)) if name.is_empty() => {
                format!("{precision}{}#{suffix}", table::ANONYMOUS)
            }
            (kind, Some(suffix)) => format!("{precision}{kind}#{suffix}"),
            (kind, None) => format!("{precision}{kind}"),
        }
    }

    pub fn is_understood(&self) -> bool {
        *self.kind() != TypeKind::NotUnderstood
    }

    /// Whether the two agree, apart from precision, explicit layout and the `#1` that tells namesakes apart.
    pub fn matches(&self, other: &Type) -> bool {
        match (self.kind(), other.kind()) {
            (TypeKind::Numeric(a), TypeKind::Numeric(b)) => (a.base, a.rows, a.columns) == (b.base, b.rows, b.columns),
            (TypeKind::Array { element: a, length: m }, TypeKind::Array { element: b, length: n }) => {
                m == n && a.matches(b)
            }
            (TypeKind::Struct { name: a, .. }, TypeKind::Struct { name: b, .. }) => a == b,
            (TypeKind::NotUnderstood, _) => self == other,
            (a, b) => a == b,
        }
    }

    pub fn numeric(&self) -> Option<Numeric> {
        if let TypeKind::Numeric(numeric) = self.kind() { Some(*numeric) } else { None }
    }

    /// The size of a scalar or vector.
    pub fn shape(&self) -> Option<Shape> {
        let vector = self.numeric().filter(|numeric| numeric.columns == 1)?;
        Some(Shape::new(vector.base.alu_type().bits, vector.rows))
    }

    /// What a scalar, vector or matrix is made of.
    pub fn scalar(&self) -> Option<AluType> {
        Some(self.numeric()?.base.alu_type())
    }

    /// One sampler, texture or image. For an array of them, ask [`Type::without_arrays`].
    pub fn resource(&self) -> Option<Resource> {
        if let TypeKind::Resource(resource) = self.kind() { Some(*resource) } else { None }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind(), TypeKind::Array { .. })
    }

    /// `float[4][3]` gives `float`.
    pub fn without_arrays(&self) -> &Type {
        let mut ty = self;
        while let TypeKind::Array { element, .. } = ty.kind() {
            ty = element;
        }
        ty
    }

    /// What `deref_array` gives, and how many there are: an array's elements (0 if unsized), a matrix's columns or a
    /// vector's components.
    pub fn element(&self) -> Option<(Type, u32)> {
        match self.kind() {
            TypeKind::Array { element, length } => Some((element.clone(), *length)),
            TypeKind::Numeric(numeric) => {
                let (element, count) = numeric.element()?;
                Some((Self::from_kind(TypeKind::Numeric(element)), count.into()))
            }
            _ => None,
        }
    }

    /// The name of a struct, which an array's element and a deref of it share whatever their `#1`.
    pub fn struct_name(&self) -> Option<&SmolStr> {
        if let TypeKind::Struct { name, .. } = self.kind() { Some(name) } else { None }
    }

    /// The members of a struct, in order, if the text declares it.
    pub fn members(&self) -> Option<&[Member]> {
        if let TypeKind::Struct { members, .. } = self.kind() { members.as_deref() } else { None }
    }

    /// How many scalars a value of this type has, if the text shows all of them.
    pub fn scalar_count(&self) -> Option<u64> {
        self.0.scalar_count
    }
}

impl TypeKind {
    fn scalar_count(&self) -> Option<u64> {
        match self {
            Self::Numeric(numeric) => Some(u64::from(numeric.rows) * u64::from(numeric.columns)),
            Self::Array { element, length: length @ 1.. } => element.scalar_count()?.checked_mul((*length).into()),
            Self::Struct { members: Some(members), .. } => {
                members.iter().try_fold(0u64, |sum, member| sum.checked_add(member.ty.scalar_count()?))
            }
            _ => None,
        }
    }

    /// How many arrays and structs deep it goes.
    fn nesting(&self) -> u8 {
        match self {
            Self::Array { element, .. } => element.0.nesting + 1,
            Self::Struct { members: Some(members), .. } => {
                members.iter().map(|member| member.ty.0.nesting).max().unwrap_or(0) + 1
            }
            _ => 0,
        }
    }
}

/// The name that Mesa has for the type, with no precision and no `#1`.
impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(numeric) => numeric.fmt(f),
            Self::Array { element, .. } => {
                element.without_arrays().kind().fmt(f)?;
                let mut kind = self;
                while let Self::Array { element, length } = kind {
                    if *length == 0 { f.write_str("[]") } else { write!(f, "[{length}]") }?;
                    kind = element.kind();
                }
                Ok(())
            }
            Self::Resource(resource) => resource.fmt(f),
            Self::CooperativeMatrix(matrix) => matrix.fmt(f),
            Self::AtomicUint => f.write_str("atomic_uint"),
            Self::Void => f.write_str("void"),
            Self::Struct { name, .. } => f.write_str(name),
            Self::NotUnderstood => f.write_str("?"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.spelling)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Type").field(&self.0.spelling).finish()
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.0.spelling == other.0.spelling
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.spelling.hash(state);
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
        assert_eq!(element("float[4]#0"), Some(("float".into(), 4)));
        assert_eq!(element("Light[]"), Some(("Light".into(), 0)));
        assert_eq!(element("mat4x3x16a0BRM"), Some(("vec3".into(), 4)));
        assert_eq!(element("highp u16vec2"), Some(("uint16_t".into(), 2)));
        assert_eq!([element("uint"), element("material"), element("imat2")], [None, None, None]);
    }

    #[test]
    fn shapes() {
        assert_eq!(Type::new("vec4x16a0B").shape(), Some(Shape::new(32, 4)));
        assert_eq!(Type::new("bvec2").shape(), Some(Shape::new(1, 2)));
        assert_eq!(Type::new("e5m2vec8#3").shape(), Some(Shape::new(8, 8)));
        assert_eq!([Type::new("mat2").shape(), Type::new("vec4[2]").shape()], [None, None]);
    }

    #[test]
    fn a_bfloat_is_not_a_half() {
        assert_eq!(Type::new("bf16vec4").scalar(), AluType::from_name("uint16"));
    }

    #[test]
    fn namesakes_match() {
        let element_matches = |array, element| Type::new(array).element().unwrap().0.matches(&Type::new(element));
        assert!(element_matches("Light[4]#2", "Light#1") && element_matches("[4]", "type#0"));
        assert!(element_matches("mat4x16a0B[2][3]", "highp mat4[3]#7"));
        assert!(!element_matches("Light[4]", "Lamp#1") && !element_matches("float[2][3]", "float[2]"));
    }

    #[test]
    fn every_form_is_spelled_from_what_was_decoded() {
        let built_in = [
            "lowp float",
            "dmat3x2x16a8BRM[2][]#4",
            "f16mat4",
            "uintx0a4B",
            "e4m3fn_t",
            "sampler",
            "samplerShadow",
            "sampler2DArrayShadow",
            "usampler2DMSArray[3]",
            "samplerExternalOES",
            "__samplerExternal2DY2YEXT",
            "vtextureBuffer",
            "itextureSubpassInputMS",
            "u64imageCubeArray",
            "vbuffer",
            "usubpassInput",
            "coopmat<bfloat16_t, SCOPE_SUBGROUP, 16, 8, ACCUMULATOR>[2]",
            "atomic_uint",
            "void",
        ];
        for name in built_in {
            let ty = Type::new(name);
            assert_eq!((ty.spell().as_str(), ty.without_arrays().struct_name()), (name, None));
        }
        for name in ["type#0", "[4]#1", "#anon_struct", "#anon_struct#2", "imageData", "vec7", "samplerState"] {
            let ty = Type::new(name);
            assert!(ty.spell() == name && ty.without_arrays().struct_name().is_some(), "{name}");
        }
    }

    #[test]
    fn a_malformed_name_is_not_understood() {
        for name in
            ["", "a[4][b]c", "float[x]", "float[99999999999]", "coopmat<float>", &format!("int{}", "[1]".repeat(1000))]
        {
            assert!(!Type::new(name).is_understood(), "{name}");
        }
    }
}
