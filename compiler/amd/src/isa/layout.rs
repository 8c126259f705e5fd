//! Where each part of an instruction lies in its first 64 bits. The encoder and the decoder both walk these lists.

use super::{Field, Field::*, Form, Format, Opcode};

/// How an operand's number is squeezed into its slot.
#[derive(Clone, Copy)]
pub(super) enum Squeeze {
    /// The low bits of its number.
    Any,
    Vgpr,
    /// A scalar tuple's number without this many low bits.
    Aligned(u8),
    /// Eight bits, with a bit at this position that is set unless it is a VGPR.
    ScalarAt(u8),
    /// Seven bits and a set one, or all zeros for `vcc`.
    MaskOrVcc,
    /// No bits: always `vcc`.
    Vcc,
    /// No bits: always the literal.
    Literal,
}

/// An operand's slot exists only for an opcode whose signature has that operand.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Result(usize, Squeeze),
    Source(usize, Squeeze),
    /// A field's bits, from the given one on.
    Bits(Field, u8),
    Unsigned,
    Signed,
}

/// What lies there, its lowest bit and its width.
pub(super) type Slot = (Content, u8, u8);

use {Content::*, Squeeze::*};

const fn flag(field: Field, position: u8) -> Slot {
    (Bits(field, 0), position, 1)
}

/// The fixed bits that tell a format, and where its opcode lies.
pub(super) struct Frame {
    pub format: Format,
    pub mask: u32,
    pub bits: u32,
    pub opcode: (u8, u8),
    pub words: usize,
}

const fn frame(format: Format, mask: u32, bits: u32, opcode: (u8, u8), words: usize) -> Frame {
    Frame { format, mask, bits, opcode, words }
}

/// Longer prefixes come before the shorter ones that they extend.
pub(super) const FRAMES: [Frame; 18] = [
    frame(Format::Sop1, 0xff80_0000, 0xbe80_0000, (8, 8), 1),
    frame(Format::Sopc, 0xff80_0000, 0xbf00_0000, (16, 7), 1),
    frame(Format::Sopp, 0xff80_0000, 0xbf80_0000, (16, 7), 1),
    frame(Format::Sopk, 0xf000_0000, 0xb000_0000, (23, 5), 1),
    frame(Format::Sop2, 0xc000_0000, 0x8000_0000, (23, 7), 1),
    frame(Format::Vop1, 0xfe00_0000, 0x7e00_0000, (9, 8), 1),
    frame(Format::Vopc, 0xfe00_0000, 0x7c00_0000, (17, 8), 1),
    frame(Format::Vop2, 0x8000_0000, 0x0000_0000, (25, 6), 1),
    frame(Format::Vintrp, 0xfc00_0000, 0xc800_0000, (16, 2), 1),
    frame(Format::Vop3p, 0xfc00_0000, 0xcc00_0000, (16, 7), 2),
    frame(Format::Vop3, 0xfc00_0000, 0xd400_0000, (16, 10), 2),
    frame(Format::Ds, 0xfc02_0000, 0xd800_0000, (18, 8), 2),
    frame(Format::Scratch, 0xfc00_e000, 0xdc00_4000, (18, 7), 2),
    frame(Format::Global, 0xfc00_e000, 0xdc00_8000, (18, 7), 2),
    frame(Format::Mubuf, 0xfc01_0000, 0xe000_0000, (18, 8), 2),
    frame(Format::Mimg, 0xfc00_0000, 0xf000_0000, (18, 7), 2),
    frame(Format::Smem, 0xfc00_0000, 0xf400_0000, (18, 8), 2),
    frame(Format::Exp, 0xfc00_0000, 0xf800_0000, (0, 0), 2),
];

/// Where each short format's opcodes start among those of VOP3.
pub(super) const PROMOTED: [(Format, u16); 3] = [(Format::Vop1, 0x180), (Format::Vop2, 0x100), (Format::Vopc, 0)];
/// The bit of a comparison's code that makes it write exec.
pub(super) const WRITES_EXEC: u16 = 0x10;
/// What stands for the first source when a second word extends a short format.
pub(super) const EXTENSIONS: [(Form, u16); 2] = [(Form::Sdwa, 249), (Form::Dpp, 250)];

const SCALAR_ALU: &[Slot] = &[(Result(0, Any), 16, 7), (Source(0, Any), 0, 8), (Source(1, Any), 8, 8)];
const SOPK: &[Slot] = &[(Result(0, Any), 16, 7), (Source(0, Any), 16, 7), (Unsigned, 0, 16)];
const SMEM: &[Slot] = &[
    (Result(0, Any), 6, 7),
    (Source(0, Aligned(1)), 0, 6),
    (Source(1, Any), 57, 7),
    (Signed, 32, 21),
    flag(Dlc, 14),
    flag(Glc, 16),
];

const VECTOR_RESULT: &[Slot] = &[(Result(0, Vgpr), 17, 8), (Result(1, Vcc), 0, 0), (Source(2, Vcc), 0, 0)];
const SCALAR_RESULT: &[Slot] = &[(Result(0, Any), 17, 8)];
const VCC_RESULT: &[Slot] = &[(Result(0, Vcc), 0, 0)];
const SHORT_SOURCES: &[Slot] = &[(Source(0, Any), 0, 9), (Source(1, Vgpr), 9, 8)];
const ADD_LITERAL: &[Slot] = &[(Result(0, Vgpr), 17, 8), (Source(2, Literal), 0, 0)];
const MULTIPLY_LITERAL: &[Slot] =
    &[(Result(0, Vgpr), 17, 8), (Source(0, Any), 0, 9), (Source(1, Literal), 0, 0), (Source(2, Vgpr), 9, 8)];

const LONG_SOURCES: &[Slot] = &[
    (Source(0, Any), 32, 9),
    (Source(1, Any), 41, 9),
    (Source(2, Any), 50, 9),
    (Bits(Negate, 0), 61, 3),
    flag(Clamp, 15),
];
const LONG_VECTOR_RESULT: &[Slot] = &[(Result(0, Vgpr), 0, 8)];
const LONG_SCALAR_RESULT: &[Slot] = &[(Result(0, Any), 0, 8)];
const LONG_MODIFIERS: &[Slot] = &[(Bits(Absolute, 0), 8, 3), (Bits(OpSel, 0), 11, 4), (Bits(Scale, 0), 59, 2)];
const LONG_CARRY: &[Slot] = &[(Result(1, Any), 8, 7)];
const PACKED_MODIFIERS: &[Slot] =
    &[(Bits(Absolute, 0), 8, 3), (Bits(OpSel, 0), 11, 3), (Bits(OpSelHi, 0), 59, 2), (Bits(OpSelHi, 2), 14, 1)];

const SDWA_FIRST: &[Slot] = &[
    (Source(0, ScalarAt(55)), 32, 8),
    (Bits(Source0Part, 0), 48, 3),
    flag(SignExtend, 51),
    flag(Negate, 52),
    flag(Absolute, 53),
];
const SDWA_SECOND: &[Slot] = &[
    (Source(1, ScalarAt(63)), 9, 8),
    (Bits(Source1Part, 0), 56, 3),
    (Bits(SignExtend, 1), 59, 1),
    (Bits(Negate, 1), 60, 1),
    (Bits(Absolute, 1), 61, 1),
];
const SDWA_RESULT: &[Slot] =
    &[(Bits(ResultPart, 0), 40, 3), (Bits(ResultRest, 0), 43, 2), flag(Clamp, 45), (Bits(Scale, 0), 46, 2)];
const SDWA_MASK: &[Slot] = &[(Result(0, MaskOrVcc), 40, 8)];
const DPP: &[Slot] = &[
    (Source(0, Vgpr), 32, 8),
    (Source(1, Vgpr), 9, 8),
    (Unsigned, 40, 9),
    flag(FetchInactive, 50),
    flag(BoundControl, 51),
    flag(Negate, 52),
    flag(Absolute, 53),
    (Bits(Negate, 1), 54, 1),
    (Bits(Absolute, 1), 55, 1),
    (Bits(BankMask, 0), 56, 4),
    (Bits(RowMask, 0), 60, 4),
];

const VINTRP: &[Slot] =
    &[(Result(0, Vgpr), 18, 8), (Source(0, Vgpr), 0, 8), (Bits(Channels, 0), 8, 2), (Unsigned, 10, 6)];
const DS: &[Slot] = &[
    (Result(0, Vgpr), 56, 8),
    (Source(0, Vgpr), 32, 8),
    (Source(1, Vgpr), 40, 8),
    (Source(2, Vgpr), 48, 8),
    (Unsigned, 0, 16),
];
const MUBUF: &[Slot] = &[
    (Result(0, Vgpr), 40, 8),
    (Source(0, Vgpr), 32, 8),
    (Source(1, Aligned(2)), 48, 5),
    (Source(2, Any), 56, 8),
    (Source(3, Vgpr), 40, 8),
    (Unsigned, 0, 12),
    flag(Offen, 12),
    flag(Idxen, 13),
    flag(Glc, 14),
    flag(Dlc, 15),
    flag(Slc, 54),
];
const FLAT: &[Slot] = &[
    (Result(0, Vgpr), 56, 8),
    (Source(0, Vgpr), 32, 8),
    (Source(1, Any), 48, 7),
    (Source(2, Vgpr), 40, 8),
    (Signed, 0, 12),
    flag(Dlc, 12),
    flag(Glc, 16),
    flag(Slc, 17),
];
const MIMG: &[Slot] = &[
    (Result(0, Vgpr), 40, 8),
    (Source(0, Aligned(2)), 48, 5),
    (Source(1, Aligned(2)), 53, 5),
    (Source(2, Vgpr), 40, 8),
    (Bits(Dimension, 0), 3, 3),
    (Bits(Channels, 0), 8, 4),
    flag(Dlc, 7),
    flag(Unnormalized, 12),
    flag(Glc, 13),
    flag(R128, 15),
    flag(Tfe, 16),
    flag(Slc, 25),
    flag(A16, 62),
    flag(D16, 63),
];
const EXP: &[Slot] = &[
    (Source(0, Vgpr), 32, 8),
    (Source(1, Vgpr), 40, 8),
    (Source(2, Vgpr), 48, 8),
    (Source(3, Vgpr), 56, 8),
    (Bits(Channels, 0), 0, 4),
    (Unsigned, 4, 6),
    flag(Compressed, 10),
    flag(Done, 11),
    flag(ValidMask, 12),
];

pub(super) fn slots(opcode: Opcode, form: Form) -> impl Iterator<Item = Slot> {
    let format = opcode.format();
    let compares = format == Format::Vopc;
    let short_result = if compares { VCC_RESULT } else { VECTOR_RESULT };
    let groups: [&[Slot]; 4] = match (format, form) {
        (Format::Sop1 | Format::Sop2 | Format::Sopc, _) => [SCALAR_ALU, &[], &[], &[]],
        (Format::Sopk | Format::Sopp, _) => [SOPK, &[], &[], &[]],
        (Format::Smem, _) => [SMEM, &[], &[], &[]],
        (Format::Vop3p, _) => [LONG_VECTOR_RESULT, LONG_SOURCES, PACKED_MODIFIERS, &[]],
        (Format::Vop3, _) | (_, Form::Long) => {
            let scalar = compares || opcode == Opcode::v_readlane_b32;
            let rest = if opcode.results().len() == 2 { LONG_CARRY } else { LONG_MODIFIERS };
            [if scalar { LONG_SCALAR_RESULT } else { LONG_VECTOR_RESULT }, LONG_SOURCES, rest, &[]]
        }
        (Format::Vopc, Form::Sdwa) => [SDWA_MASK, SDWA_FIRST, SDWA_SECOND, &[]],
        (Format::Vop1, Form::Sdwa) => [VECTOR_RESULT, SDWA_FIRST, SDWA_RESULT, &[]],
        (_, Form::Sdwa) => [VECTOR_RESULT, SDWA_FIRST, SDWA_SECOND, SDWA_RESULT],
        (_, Form::Dpp) => [short_result, DPP, &[], &[]],
        _ if opcode == Opcode::v_readfirstlane_b32 => [SCALAR_RESULT, SHORT_SOURCES, &[], &[]],
        _ if opcode == Opcode::v_fmaak_f32 => [ADD_LITERAL, SHORT_SOURCES, &[], &[]],
        _ if opcode == Opcode::v_fmamk_f32 => [MULTIPLY_LITERAL, &[], &[], &[]],
        (Format::Vop1 | Format::Vop2 | Format::Vopc, _) => [short_result, SHORT_SOURCES, &[], &[]],
        _ if opcode == Opcode::v_interp_mov_f32 => [VINTRP, &[(Bits(Vertex, 0), 0, 2)], &[], &[]],
        (Format::Vintrp, _) => [VINTRP, &[], &[], &[]],
        (Format::Ds, _) => [DS, &[], &[], &[]],
        (Format::Mubuf, _) => [MUBUF, &[], &[], &[]],
        (Format::Global | Format::Scratch, _) => [FLAT, &[], &[], &[]],
        (Format::Mimg, _) => [MIMG, &[], &[], &[]],
        (Format::Exp, _) => [EXP, &[], &[], &[]],
    };
    groups.into_iter().flatten().copied().filter(move |(content, ..)| match *content {
        Result(index, _) => index < opcode.results().len(),
        Source(index, _) => opcode.sources().get(index).is_some_and(|&source| source != super::Type::Absent),
        _ => true,
    })
}
