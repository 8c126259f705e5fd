//! ALU opcodes, their signatures and their types.

use std::fmt;

use super::{Derivative, Release, Releases, Vendor};

include!(concat!(env!("OUT_DIR"), "/alu.rs"));

/// How an opcode reads the bits of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Int,
    Uint,
    Float,
    Bool,
}

/// A type such as `float32` or `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AluType {
    pub kind: Kind,
    /// 0 if the size follows the instruction. All such operands of an instruction have one size.
    pub bits: u8,
}

/// An input or the output of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AluOperand {
    pub ty: AluType,
    /// 0 if the opcode works on each component by itself, so that this has as many as the result.
    pub components: u8,
}

/// What an ALU opcode takes and gives in a run of releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluSignature {
    pub releases: Releases,
    pub inputs: &'static [AluOperand],
    pub output: AluOperand,
    /// The first two sources may be swapped.
    pub commutative: bool,
    pub associative: bool,
}

impl AluSignature {
    /// Whether each component of the result comes from just that component of each source.
    pub fn is_per_component(&self) -> bool {
        self.inputs.iter().chain([&self.output]).all(|operand| operand.components == 0)
    }
}

struct AluFacts {
    vendor: Option<Vendor>,
    derivative: Option<Derivative>,
    compares: Option<(AluOp, AluOp)>,
    like: Option<AluOp>,
}

impl AluOp {
    /// Whose drivers alone have it.
    pub fn vendor(self) -> Option<Vendor> {
        FACTS[self as usize].vendor
    }

    pub fn derivative(self) -> Option<Derivative> {
        FACTS[self as usize].derivative
    }

    /// For a comparison of whole vectors: the opcode that compares one component, and the one that merges two results.
    pub fn vector_comparison(self) -> Option<(Self, Self)> {
        FACTS[self as usize].compares
    }

    /// The `flt` of `flt32`.
    pub fn with_one_bit_result(self) -> Option<Self> {
        FACTS[self as usize].like
    }

    /// One for each run of releases that agree, newest first. Never empty.
    pub fn signatures(self) -> &'static [AluSignature] {
        DETAILS[self as usize]
    }

    /// The newest signature.
    pub fn signature(self) -> &'static AluSignature {
        &self.signatures()[0]
    }

    /// Whether the first two sources may be swapped.
    pub fn is_commutative(self) -> bool {
        self.signatures().iter().all(|signature| signature.commutative)
    }

    /// Whether every release calls it associative. So `fadd` and `fmul`, which round, are not.
    pub fn is_associative(self) -> bool {
        self.signatures().iter().all(|signature| signature.associative)
    }

    /// Whether it reads the other invocations of its quad, as `fddx` does. Later releases use intrinsics for that.
    pub fn is_derivative(self) -> bool {
        self.derivative().is_some()
    }

    /// The opcode that gathers so many scalars: `mov` for one.
    pub fn vec(components: u8) -> Option<Self> {
        Some(match components {
            1 => Self::mov,
            2 => Self::vec2,
            3 => Self::vec3,
            4 => Self::vec4,
            5 => Self::vec5,
            8 => Self::vec8,
            16 => Self::vec16,
            _ => return None,
        })
    }

    /// Whether it is one of `vec2` to `vec16`. `mov` is not.
    pub fn is_vec(self) -> bool {
        self != Self::mov && Self::vec(self.signature().output.components) == Some(self)
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Bool => "bool",
        }
    }
}

impl AluType {
    /// Reads `float32` or `int`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (kind, size) = [Kind::Int, Kind::Uint, Kind::Float, Kind::Bool]
            .into_iter()
            .find_map(|kind| Some((kind, name.strip_prefix(kind.name())?)))?;
        let bits = match size {
            "" => 0,
            "1" | "8" | "16" | "32" | "64" => size.parse().ok()?,
            _ => return None,
        };
        Some(Self { kind, bits })
    }
}

impl fmt::Display for AluType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bits {
            0 => formatter.write_str(self.kind.name()),
            bits => write!(formatter, "{}{bits}", self.kind.name()),
        }
    }
}

impl fmt::Display for AluOperand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            0 => self.ty.fmt(formatter),
            components => write!(formatter, "{}[{components}]", self.ty),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_found_by_name_and_has_a_signature_and_a_description() {
        for &op in AluOp::ALL {
            assert_eq!(AluOp::from_name(op.name()), Some(op));
            assert!(!op.signatures().is_empty(), "{op}");
            assert!(op.description().is_some(), "{op}");
        }
        assert_eq!(AluOp::from_name("fad"), None);
    }

    #[test]
    fn signatures_are_newest_first() {
        let show = |signature: &AluSignature| format!("{}: {}", signature.releases, signature.inputs[0]);
        let signatures: Vec<_> = AluOp::pack_unorm_2x16.signatures().iter().map(show).collect();
        assert_eq!(signatures, ["23.3 and later: float[2]", "22.3: float32[2]"]);
    }

    #[test]
    fn properties_hold_in_every_release() {
        assert!(AluOp::iadd.is_associative() && AluOp::ffma.is_commutative());
        assert!(!AluOp::fadd.is_associative() && !AluOp::isub.is_commutative());
        assert!(AluOp::vec5.is_vec() && !AluOp::mov.is_vec() && !AluOp::unpack_64_2x32.is_vec());
    }

    #[test]
    fn types_read_as_they_print() {
        for name in ["float32", "int", "uint8", "bool1"] {
            assert_eq!(AluType::from_name(name).unwrap().to_string(), name);
        }
        for name in ["float0", "int+8", "uint7", "double"] {
            assert_eq!(AluType::from_name(name), None);
        }
    }
}
