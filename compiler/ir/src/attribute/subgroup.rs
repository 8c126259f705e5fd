//! The indices of operations across the lanes of a subgroup.

use super::{Attribute, parse_number};
use crate::ops::AluOp;
use crate::{Shape, float};

words! {
    /// How a reduction or a scan combines the invocations' values.
    ReductionOp "an opcode that reduces" {
        Iadd "iadd" "The integer sum."
        Fadd "fadd" "The float sum."
        Imul "imul" "The integer product."
        Fmul "fmul" "The float product."
        Imin "imin" "The signed minimum."
        Umin "umin" "The unsigned minimum."
        Fmin "fmin" "The float minimum."
        Imax "imax" "The signed maximum."
        Umax "umax" "The unsigned maximum."
        Fmax "fmax" "The float maximum."
        Iand "iand" "Bitwise and."
        Ior "ior" "Bitwise or."
        Ixor "ixor" "Bitwise xor."
    }
}

impl ReductionOp {
    pub fn alu(self) -> AluOp {
        match self {
            Self::Iadd => AluOp::iadd,
            Self::Fadd => AluOp::fadd,
            Self::Imul => AluOp::imul,
            Self::Fmul => AluOp::fmul,
            Self::Imin => AluOp::imin,
            Self::Umin => AluOp::umin,
            Self::Fmin => AluOp::fmin,
            Self::Imax => AluOp::imax,
            Self::Umax => AluOp::umax,
            Self::Fmax => AluOp::fmax,
            Self::Iand => AluOp::iand,
            Self::Ior => AluOp::ior,
            Self::Ixor => AluOp::ixor,
        }
    }

    /// What an exclusive scan gives the first active invocation. For `fadd` that is +0, as in SPIR-V.
    pub fn identity(self, bits: u8) -> u64 {
        let all_ones = Shape::scalar(bits).mask();
        match self {
            Self::Iadd | Self::Fadd | Self::Umax | Self::Ior | Self::Ixor => 0,
            Self::Imul => 1,
            Self::Umin | Self::Iand => all_ones,
            Self::Imin => all_ones >> 1,
            Self::Imax => all_ones ^ all_ones >> 1,
            Self::Fmul => float::from_f64(bits, 1.0),
            Self::Fmin => float::from_f64(bits, f64::INFINITY),
            Self::Fmax => float::from_f64(bits, f64::NEG_INFINITY),
        }
    }

    /// Whether combining a value with itself gives that value, bit for bit.
    pub(crate) fn is_idempotent(self) -> bool {
        matches!(self, Self::Iand | Self::Ior | Self::Imin | Self::Imax | Self::Umin | Self::Umax)
    }
}

/// Which lane each lane reads in one of AMD's swizzles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SwizzleMask {
    /// `quad_swizzle_amd`: for each of four neighbouring lanes, one of the four. Printed as `0011`.
    Quad([u8; 4]),
    /// `dpp8_swizzle_amd`: likewise for eight.
    Dpp8([u8; 8]),
    /// `masked_swizzle_amd`: within 32 lanes, `((id & and) | or) ^ xor`.
    Masked { and: u8, or: u8, xor: u8 },
}

const MASKED_LANES: u8 = 32;

impl SwizzleMask {
    /// The lane of the subgroup that `lane` reads.
    pub fn source_lane(self, lane: u32) -> u32 {
        let pick = |choices: &[u8]| {
            let position = lane % choices.len() as u32;
            lane - position + u32::from(choices[position as usize])
        };
        match self {
            Self::Quad(choices) => pick(&choices),
            Self::Dpp8(choices) => pick(&choices),
            Self::Masked { and, or, xor } => {
                let position = lane % u32::from(MASKED_LANES);
                lane - position + u32::from(((position as u8 & and) | or) ^ xor)
            }
        }
    }
}

/// One digit for each of `N` lanes.
fn lane_digits<const N: usize>(text: &str) -> Option<[u8; N]> {
    let digits: Option<Vec<u8>> = text.chars().map(|digit| Some(digit.to_digit(N as u32)? as u8)).collect();
    digits?.try_into().ok()
}

impl Attribute for SwizzleMask {
    const NOUN: &'static str = "a digit for each lane, or `((id & A) | B) ^ C`";

    fn decode(text: &str) -> Option<Self> {
        let Some(rest) = text.strip_prefix("((id & ") else {
            return lane_digits(text).map(Self::Quad).or_else(|| lane_digits(text).map(Self::Dpp8));
        };
        let (and, rest) = rest.split_once(") | ")?;
        let (or, xor) = rest.split_once(") ^ ")?;
        let mask = |digits| parse_number(digits).filter(|&mask| mask < MASKED_LANES);
        Some(Self::Masked { and: mask(and)?, or: mask(or)?, xor: mask(xor)? })
    }

    fn spell(&self) -> String {
        match self {
            Self::Quad(choices) => choices.iter().map(u8::to_string).collect(),
            Self::Dpp8(choices) => choices.iter().map(u8::to_string).collect(),
            Self::Masked { and, or, xor } => format!("((id & {and}) | {or}) ^ {xor}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swizzle_stays_within_its_group() {
        let lanes = |mask: &str| [0, 2, 5, 39].map(|lane| SwizzleMask::decode(mask).unwrap().source_lane(lane));
        assert_eq!(lanes("0011"), [0, 1, 4, 37]);
        assert_eq!(lanes("76543210"), [7, 5, 2, 32]);
        assert_eq!(lanes("((id & 31) | 0) ^ 5"), [5, 7, 0, 34]);
        assert_eq!(["0014", "001", "((id & 32) | 0) ^ 5"].map(SwizzleMask::decode), [None; 3]);
    }

    #[test]
    fn identities() {
        use ReductionOp::*;
        assert_eq!([Fadd, Fmul, Imin, Imax, Umin].map(|op| op.identity(16)), [0, 0x3c00, 0x7fff, 0x8000, 0xffff]);
    }
}
