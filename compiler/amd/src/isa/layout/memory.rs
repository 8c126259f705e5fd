//! The slots of memory and image accesses and of exports. A name's digit is the first generation with those slots.

use super::Content::*;
use super::Squeeze::*;
use super::{Groups, Slot, flag, groups};
use crate::isa::Field::*;
use crate::isa::Generation::*;
use crate::isa::{Format, Instruction, Role};

const SMEM: &[Slot] = &[(Result(0, Any), 6, 7), (Source(0, Aligned(1)), 0, 6), (Source(1, Any), 57, 7)];
const SMEM2: &[Slot] = &[(Signed, 32, 21), (Ignored, 53, 4), flag(Dlc, 14), flag(Glc, 16)];
const SMEM3: &[Slot] = &[(Signed, 32, 21), (Ignored, 53, 4), flag(Dlc, 13), flag(Glc, 14)];
const SMEM4: &[Slot] = &[(Signed, 32, 24), (Bits(Scope, 0), 21, 2), flag(Glc, 23), flag(Slc, 24)];

const DS: &[Slot] = &[
    (Result(0, Vgpr), 56, 8),
    (Source(0, Vgpr), 32, 8),
    (Source(1, Vgpr), 40, 8),
    (Source(2, Vgpr), 48, 8),
    (Unsigned, 0, 16),
    flag(Gds, 17),
];

const CACHE3: &[Slot] = &[flag(Slc, 12), flag(Dlc, 13), flag(Glc, 14)];
const CACHE4: &[Slot] = &[(Bits(Scope, 0), 50, 2), flag(Glc, 52), flag(Slc, 53), flag(Dlc, 54)];

const BUFFER: &[Slot] = &[
    (Result(0, Vgpr), 40, 8),
    (Source(0, Vgpr), 32, 8),
    (Source(1, Aligned(2)), 48, 5),
    (Source(2, Any), 56, 8),
    (Source(3, Vgpr), 40, 8),
    (Unsigned, 0, 12),
];
const BUFFER2: &[Slot] =
    &[flag(Offen, 12), flag(Idxen, 13), flag(Glc, 14), flag(Dlc, 15), flag(Slc, 54), flag(Tfe, 55)];
const BUFFER3: &[Slot] = &[flag(Tfe, 53), flag(Offen, 54), flag(Idxen, 55)];
const BUFFER4: &[Slot] = &[
    (Result(0, Vgpr), 32, 8),
    (Source(0, Vgpr), 64, 8),
    (Source(1, Any), 41, 7),
    (Source(2, Any), 0, 7),
    (Source(3, Vgpr), 32, 8),
    (Unsigned, 72, 24),
    flag(Tfe, 22),
    flag(Offen, 62),
    flag(Idxen, 63),
];
const TYPED: &[Slot] = &[(Bits(BufferFormat, 0), 19, 7)];
const TYPED4: &[Slot] = &[(Bits(BufferFormat, 0), 55, 7)];
const UNTYPED4: &[Slot] = &[(Fixed(1), 55, 7)];

const FLAT: &[Slot] =
    &[(Result(0, Vgpr), 56, 8), (Source(0, Vgpr), 32, 8), (Source(1, Any), 48, 7), (Source(2, Vgpr), 40, 8)];
const FLAT2: &[Slot] = &[(Signed, 0, 12), flag(Dlc, 12), flag(Glc, 16), flag(Slc, 17)];
const FLAT3: &[Slot] = &[(Signed, 0, 13), flag(Dlc, 13), flag(Glc, 14), flag(Slc, 15)];
const FLAT4: &[Slot] = &[
    (Result(0, Vgpr), 32, 8),
    (Source(0, Vgpr), 64, 8),
    (Source(1, Any), 0, 7),
    (Source(2, Vgpr), 55, 8),
    (Signed, 72, 24),
];
const SCRATCH3: &[Slot] = &[flag(Offen, 55)];
const SCRATCH4: &[Slot] = &[flag(Offen, 49)];
/// An instruction for the caches has `null` as its base.
const NO_BASE4: &[Slot] = &[(Fixed(124), 0, 7)];

const fn address(index: usize, position: u8) -> Slot {
    (Source(Instruction::IMAGE_ADDRESS + index, Vgpr), position, 8)
}

const IMAGE: &[Slot] = &[
    (Result(0, Vgpr), 40, 8),
    (Source(0, Aligned(2)), 48, 5),
    (Source(2, Vgpr), 40, 8),
    address(0, 32),
    (Bits(Channels, 0), 8, 4),
    flag(R128, 15),
];
const SCATTERED: &[Slot] = &{
    let mut slots = [(Ignored, 0, 0); 12];
    let mut index = 0;
    while index < slots.len() {
        slots[index] = address(1 + index, 64 + 8 * index as u8);
        index += 1;
    }
    slots
};
const IMAGE2: &[Slot] = &[
    (Source(1, Aligned(2)), 53, 5),
    (AddressWords, 1, 2),
    (Bits(Dimension, 0), 3, 3),
    flag(Dlc, 7),
    flag(Unnormalized, 12),
    flag(Glc, 13),
    flag(Tfe, 16),
    flag(Lwe, 17),
    flag(Slc, 25),
    flag(A16, 62),
    flag(D16, 63),
];
const IMAGE3: &[Slot] = &[
    (Source(1, Aligned(2)), 58, 5),
    (AddressWords, 0, 1),
    (Bits(Dimension, 0), 2, 3),
    flag(Unnormalized, 7),
    flag(A16, 16),
    flag(D16, 17),
    flag(Tfe, 53),
    flag(Lwe, 54),
];
const IMAGE4: &[Slot] = &[
    (Result(0, Vgpr), 32, 8),
    (Source(0, Any), 41, 7),
    (Source(2, Vgpr), 32, 8),
    address(0, 64),
    address(1, 72),
    address(2, 80),
    address(3, 88),
    (Bits(Dimension, 0), 0, 3),
    (Bits(Channels, 0), 22, 4),
    flag(R128, 4),
    flag(D16, 5),
    flag(A16, 6),
];
const UNSAMPLED4: &[Slot] = &[address(4, 56), flag(Tfe, 55)];
const SAMPLED4: &[Slot] = &[(Source(1, Any), 55, 7), flag(Tfe, 3), flag(Unnormalized, 13), flag(Lwe, 40)];

const EXP: &[Slot] = &[
    (Source(0, Vgpr), 32, 8),
    (Source(1, Vgpr), 40, 8),
    (Source(2, Vgpr), 48, 8),
    (Source(3, Vgpr), 56, 8),
    (Bits(Channels, 0), 0, 4),
    (Unsigned, 4, 6),
    flag(Done, 11),
];
const EXP2: &[Slot] = &[flag(Compressed, 10), flag(ValidMask, 12)];
const EXP3: &[Slot] = &[flag(Row, 13)];

/// None for the formats of the ALUs.
pub(super) fn slots(instruction: &Instruction, format: Format) -> Option<Groups> {
    Some(match (format, instruction.generation) {
        (Format::Smem, Rdna2) => groups([SMEM, SMEM2]),
        (Format::Smem, Rdna3) => groups([SMEM, SMEM3]),
        (Format::Smem, Rdna4) => groups([SMEM, SMEM4]),
        (Format::Ds, _) => groups([DS]),
        (Format::Mubuf, Rdna2) => groups([BUFFER, BUFFER2]),
        (Format::Mubuf, Rdna3) => groups([BUFFER, BUFFER3, CACHE3]),
        (Format::Mubuf, Rdna4) => groups([BUFFER4, CACHE4, UNTYPED4]),
        (Format::Mtbuf, Rdna2) => groups([BUFFER, BUFFER2, TYPED]),
        (Format::Mtbuf, Rdna3) => groups([BUFFER, BUFFER3, CACHE3, TYPED]),
        (Format::Mtbuf, Rdna4) => groups([BUFFER4, CACHE4, TYPED4]),
        (Format::Global | Format::Scratch, Rdna2) => groups([FLAT, FLAT2]),
        (Format::Global, Rdna3) => groups([FLAT, FLAT3]),
        (Format::Global, Rdna4) if instruction.opcode.role() == Role::Control => groups([FLAT4, CACHE4, NO_BASE4]),
        (Format::Global, Rdna4) => groups([FLAT4, CACHE4]),
        (Format::Scratch, Rdna3) => groups([FLAT, FLAT3, SCRATCH3]),
        (Format::Scratch, Rdna4) => groups([FLAT4, CACHE4, SCRATCH4]),
        (Format::Mimg, Rdna2) => groups([IMAGE, IMAGE2, SCATTERED]),
        (Format::Mimg, Rdna3) => groups([IMAGE, IMAGE3, CACHE3, SCATTERED]),
        (Format::Mimg, Rdna4) => groups([IMAGE4, CACHE4, UNSAMPLED4]),
        (Format::Vsample, _) => groups([IMAGE4, CACHE4, SAMPLED4]),
        (Format::Exp, Rdna2) => groups([EXP, EXP2]),
        (Format::Exp, _) => groups([EXP, EXP3]),
        _ => return None,
    })
}
