//! The slots of scalar and vector arithmetic, of program control and of interpolation.

use super::Content::*;
use super::Squeeze::*;
use super::{DPP8, DPP16, Groups, SDWA, Slot, flag, groups};
use crate::isa::Field::*;
use crate::isa::{Form, Format, Generation, Instruction, Opcode, Trait};

const SOP1: &[Slot] = &[(Result(0, Any), 16, 7), (Source(0, Any), 0, 8)];
const SOP2: &[Slot] = &[(Result(0, Any), 16, 7), (Source(0, Any), 0, 8), (Source(1, Any), 8, 8)];
const SOPC: &[Slot] = &[(Source(0, Any), 0, 8), (Source(1, Any), 8, 8)];
const SOPK: &[Slot] = &[(Result(0, Any), 16, 7), (Source(0, Any), 16, 7), (Unsigned, 0, 16)];
const SOPP: &[Slot] = &[(Unsigned, 0, 16)];
const MESSAGE: &[Slot] = &[(Result(0, Any), 16, 7), (Unsigned, 0, 8)];

const VECTOR_RESULT: &[Slot] = &[(Result(0, Vgpr), 17, 8)];
const SCALAR_RESULT: &[Slot] = &[(Result(0, Any), 17, 8)];
const FIRST: &[Slot] = &[(Source(0, Any), 0, 9)];
const SECOND: &[Slot] = &[(Source(1, Vgpr), 9, 8)];
const DUAL_X: &[Slot] = &[(Result(0, Vgpr), 56, 8), (Source(0, Any), 0, 9), (Source(1, Vgpr), 9, 8)];
const DUAL_Y: &[Slot] = &[(Result(0, OtherBank(56)), 49, 7), (Source(0, Any), 32, 9), (Source(1, Vgpr), 41, 8)];

const LONG_FIRST: &[Slot] = &[(Source(0, Any), 32, 9)];
const LONG_OTHERS: &[Slot] =
    &[(Source(1, Any), 41, 9), (Source(2, Any), 50, 9), (Bits(Negate, 0), 61, 3), flag(Clamp, 15)];
const LONG_VECTOR_RESULT: &[Slot] = &[(Result(0, Vgpr), 0, 8)];
const LONG_SCALAR_RESULT: &[Slot] = &[(Result(0, Any), 0, 8)];
const LONG_MODIFIERS: &[Slot] = &[(Bits(Absolute, 0), 8, 3), (Bits(OpSel, 0), 11, 4), (Bits(Scale, 0), 59, 2)];
const LONG_CARRY: &[Slot] = &[(Result(1, Any), 8, 7), (Bits(Scale, 0), 59, 2)];
const PACKED_MODIFIERS: &[Slot] =
    &[(Bits(Absolute, 0), 8, 3), (Bits(OpSel, 0), 11, 3), (Bits(OpSelHi, 0), 59, 2), (Bits(OpSelHi, 2), 14, 1)];

const SDWA_FIRST: &[Slot] = &[
    (Fixed(SDWA), 0, 9),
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

/// The first source's slot starts at `mark`, and the further word 32 bits later.
const fn dpp16(mark: u8) -> [Slot; 7] {
    [
        (Fixed(DPP16), mark, 9),
        (Source(0, Vgpr), mark + 32, 8),
        (Unsigned, mark + 40, 9),
        flag(FetchInactive, mark + 50),
        flag(BoundControl, mark + 51),
        (Bits(BankMask, 0), mark + 56, 4),
        (Bits(RowMask, 0), mark + 60, 4),
    ]
}

const fn dpp8(mark: u8, fetches_inactive: u32) -> [Slot; 3] {
    [(Fixed(DPP8 + fetches_inactive), mark, 9), (Source(0, Vgpr), mark + 32, 8), (Unsigned, mark + 40, 24)]
}

const SHORT_DPP16: &[Slot] = &dpp16(0);
const LONG_DPP16: &[Slot] = &dpp16(32);
const SHORT_DPP8: [&[Slot]; 2] = [&dpp8(0, 0), &dpp8(0, 1)];
const LONG_DPP8: [&[Slot]; 2] = [&dpp8(32, 0), &dpp8(32, 1)];
const DPP_SIGNS: &[Slot] =
    &[flag(Negate, 52), flag(Absolute, 53), (Bits(Negate, 1), 54, 1), (Bits(Absolute, 1), 55, 1)];
/// VOP3 has its own.
const LONG_DPP_SIGNS: &[Slot] = &[(Ignored, 84, 4)];

const VINTRP: &[Slot] =
    &[(Result(0, Vgpr), 18, 8), (Source(0, Vgpr), 0, 8), (Bits(Channels, 0), 8, 2), (Unsigned, 10, 6)];
const LONG_VINTRP: &[Slot] = &[
    (Unsigned, 32, 6),
    (Bits(Channels, 0), 38, 2),
    flag(HighAttribute, 40),
    (Source(0, Any), 41, 9),
    (Source(1, Any), 50, 9),
    (Bits(OpSel, 3), 14, 1),
];
const VINTERP: &[Slot] = &[(Bits(WaitExport, 0), 8, 3), (Bits(OpSel, 0), 11, 4)];
const LDSDIR: &[Slot] = &[(Bits(Channels, 0), 8, 2), (Unsigned, 10, 6), (Bits(WaitResults, 0), 16, 4)];
const LDSDIR_SOURCES: &[Slot] = &[flag(WaitSources, 23)];

pub(super) fn slots(instruction: &Instruction, format: Format) -> Groups {
    let opcode = instruction.opcode;
    match format {
        Format::Sop1 if instruction.is_returning_message() => groups([MESSAGE]),
        Format::Sop1 => groups([SOP1]),
        Format::Sop2 => groups([SOP2]),
        Format::Sopc => groups([SOPC]),
        Format::Sopk if opcode == Opcode::s_setreg_imm32_b32 => groups([SOPP, &[(Ignored, 16, 7)]]),
        Format::Sopk => groups([SOPK]),
        Format::Sopp => groups([SOPP]),
        Format::Vintrp if opcode == Opcode::v_interp_mov_f32 => groups([VINTRP, &[(Bits(Vertex, 0), 0, 2)]]),
        Format::Vintrp => groups([VINTRP]),
        Format::Vop3 if opcode.format() == Format::Vintrp => groups([LONG_VECTOR_RESULT, LONG_VINTRP]),
        Format::Vinterp => groups([LONG_VECTOR_RESULT, LONG_FIRST, LONG_OTHERS, VINTERP]),
        Format::Ldsdir if instruction.generation == Generation::Rdna3 => groups([LONG_VECTOR_RESULT, LDSDIR]),
        Format::Ldsdir => groups([LONG_VECTOR_RESULT, LDSDIR, LDSDIR_SOURCES]),
        Format::Vopd if instruction.modifiers.form == Form::DualX => groups([DUAL_X]),
        Format::Vopd => groups([DUAL_Y]),
        Format::Vop3 | Format::Vop3p => long(instruction, format),
        _ => short(instruction, format),
    }
}

fn short(instruction: &Instruction, format: Format) -> Groups {
    let result = match format {
        Format::Vopc => &[],
        _ if instruction.opcode.has(Trait::ScalarResult) => SCALAR_RESULT,
        _ => VECTOR_RESULT,
    };
    let second = if format == Format::Vop1 { &[] } else { SECOND };
    match (instruction.modifiers.form, format) {
        (Form::Sdwa, Format::Vopc) => groups([SDWA_MASK, SDWA_FIRST, SDWA_SECOND]),
        (Form::Sdwa, Format::Vop1) => groups([result, SDWA_FIRST, SDWA_RESULT, &[(Ignored, 56, 3)]]),
        (Form::Sdwa, _) => groups([result, SDWA_FIRST, SDWA_SECOND, SDWA_RESULT]),
        (Form::Dpp, _) => groups([result, SHORT_DPP16, DPP_SIGNS, second]),
        (Form::Dpp8, _) => groups([result, SHORT_DPP8[usize::from(instruction.modifiers.has(FetchInactive))], second]),
        _ => groups([result, FIRST, second]),
    }
}

fn long(instruction: &Instruction, format: Format) -> Groups {
    let (opcode, form) = (instruction.opcode, instruction.modifiers.form);
    let is_scalar = opcode.format() == Format::Vopc || opcode.has(Trait::ScalarResult);
    let result = if is_scalar { LONG_SCALAR_RESULT } else { LONG_VECTOR_RESULT };
    let modifiers = match format {
        Format::Vop3p => PACKED_MODIFIERS,
        _ if opcode.results().len() == 2 => LONG_CARRY,
        _ => LONG_MODIFIERS,
    };
    if form.is_dpp16() {
        return groups([result, LONG_DPP16, LONG_OTHERS, modifiers, LONG_DPP_SIGNS]);
    }
    let first =
        if form.is_dpp8() { LONG_DPP8[usize::from(instruction.modifiers.has(FetchInactive))] } else { LONG_FIRST };
    groups([result, first, LONG_OTHERS, modifiers])
}
