//! Registers and constants as an encoded instruction names them.

use nir_ir::Shape;

use super::Type;

/// Scalar registers with a job, by their number in RDNA2's encoding.
pub(crate) const VCC: u8 = 106;
/// The first of the trap handler's 16 registers, where RDNA4 also puts the workgroup's id.
pub(crate) const TTMP: u8 = 108;
pub(crate) const TRAP_REGISTERS: u8 = 16;
pub(crate) const M0: u8 = 124;
pub(crate) const NULL: u8 = 125;
pub(crate) const EXEC: u8 = 126;
/// The id of the next wave to leave its ordered section, on RDNA2.
pub(crate) const EXITING_WAVE: u8 = 239;
pub(crate) const SCC: u8 = 253;

const ZERO: u8 = 128;
const FIRST_FLOAT: u8 = 240;
pub(super) const LITERAL: u16 = 255;

/// The inline floats in order of their codes: spelling, then the bits at 16, 32 and 64 bits.
const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Operand {
    #[default]
    Off,
    /// The first register and the count.
    Scalar(u8, u8),
    Vector(u8, u8),
    /// A constant that has a code of its own, and costs nothing.
    Inline(u8),
    /// A constant in a word after the instruction. An instruction has room for one.
    Literal(u32),
}

impl Operand {
    /// The operand that reads as `bits` in a source of the given type, if a single word can hold it.
    pub(crate) fn constant(bits: u64, read_as: Type) -> Option<Self> {
        let width = read_as.bits().clamp(16, 64).max(if read_as.bits() == 0 { 32 } else { 0 });
        let shape = Shape::scalar(width as u8);
        let (bits, signed) = (bits & shape.mask(), shape.signed(bits));
        let float = FLOATS.iter().position(|&(_, half, single, double)| match width {
            16 => read_as == Type::F16 && bits == half.into(),
            32 => bits == single.into(),
            // The last one has no exact spelling at 64 bits.
            _ => bits == double && double << 16 == 0,
        });
        match (signed, float) {
            (0..=64, _) => Some(Self::Inline(ZERO + signed as u8)),
            (-16..0, _) => Some(Self::Inline(ZERO + 64 + signed.unsigned_abs() as u8)),
            (_, Some(index)) => Some(Self::Inline(FIRST_FLOAT + index as u8)),
            _ if width < 64 || read_as != Type::F64 && bits < 1 << 31 => Some(Self::Literal(bits as u32)),
            _ => None,
        }
    }

    /// The value of a constant in a source of the given type.
    pub(crate) fn constant_value(self, read_as: Type) -> Option<u64> {
        Some(match self {
            Self::Inline(code @ FIRST_FLOAT..) => {
                let (_, half, single, double) = FLOATS.get(usize::from(code - FIRST_FLOAT))?;
                match read_as {
                    Type::F16 => (*half).into(),
                    _ if read_as.bits() == 64 => *double,
                    _ => (*single).into(),
                }
            }
            Self::Inline(code) => inline_integer(code) as u64,
            Self::Literal(word) if read_as == Type::F64 => u64::from(word) << 32,
            Self::Literal(word) if read_as == Type::I64 => word as i32 as u64,
            Self::Literal(word) => word.into(),
            _ => return None,
        })
    }

    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// The nine-bit number of the operand.
    pub(crate) fn code(self) -> u16 {
        match self {
            Self::Off => 0,
            Self::Scalar(code, _) | Self::Inline(code) => code.into(),
            Self::Vector(first, _) => 256 + u16::from(first),
            Self::Literal(_) => LITERAL,
        }
    }

    /// The operand with a nine-bit number. A literal's value and a register's count are still to be filled in.
    pub(super) fn with_code(code: u16) -> Option<Self> {
        Some(match code {
            0..=127 | 239 | 251..=253 => Self::Scalar(code as u8, 1),
            128..=208 | 240..=248 => Self::Inline(code as u8),
            LITERAL => Self::Literal(0),
            256.. => Self::Vector(code as u8, 1),
            _ => return None,
        })
    }

    /// The nine-bit numbers of the registers.
    pub(crate) fn registers(self) -> std::ops::Range<u16> {
        match self {
            Self::Scalar(NULL, _) => 0..0,
            Self::Scalar(_, count) | Self::Vector(_, count) => self.code()..self.code() + u16::from(count),
            _ => 0..0,
        }
    }
}

fn inline_integer(code: u8) -> i64 {
    let index = i64::from(code) - i64::from(ZERO);
    if index <= 64 { index } else { 64 - index }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = match *self {
            Self::Off => "off",
            Self::Scalar(VCC, 2) => "vcc",
            Self::Scalar(VCC, _) => "vcc_lo",
            Self::Scalar(107, _) => "vcc_hi",
            Self::Scalar(M0, _) => "m0",
            Self::Scalar(NULL, _) => "null",
            Self::Scalar(EXEC, 2) => "exec",
            Self::Scalar(EXEC, _) => "exec_lo",
            Self::Scalar(127, _) => "exec_hi",
            Self::Scalar(EXITING_WAVE, _) => "src_pops_exiting_wave_id",
            Self::Scalar(251, _) => "src_vccz",
            Self::Scalar(252, _) => "src_execz",
            Self::Scalar(SCC, _) => "src_scc",
            Self::Scalar(first, count) | Self::Vector(first, count) => {
                let (file, first) = match self {
                    Self::Scalar(TTMP.., _) => ("ttmp", first - TTMP),
                    Self::Scalar(..) => ("s", first),
                    _ => ("v", first),
                };
                let last = u16::from(first) + u16::from(count.max(1)) - 1;
                return if count > 1 { write!(f, "{file}[{first}:{last}]") } else { write!(f, "{file}{first}") };
            }
            Self::Inline(code @ FIRST_FLOAT..) => FLOATS[usize::from(code - FIRST_FLOAT)].0,
            Self::Inline(code) => return write!(f, "{}", inline_integer(code)),
            Self::Literal(word) => return write!(f, "{word:#x}"),
        };
        f.write_str(name)
    }
}
