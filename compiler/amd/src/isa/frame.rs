//! The bits that tell an instruction's format and opcode.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Generation::{self, *};
use super::{Format, Opcode, Opcode::*, Trait};

/// The words of an instruction, without its literal. No field spans two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Words(pub [u32; 5]);

impl Words {
    pub(super) fn get(&self, position: u8, width: u8) -> u32 {
        self.0[usize::from(position / 32)] >> (position % 32) & ((1 << width) - 1)
    }

    pub(super) fn put(&mut self, position: u8, width: u8, value: u32) {
        self.0[usize::from(position / 32)] |= (value & ((1 << width) - 1)) << (position % 32);
    }
}

pub(super) struct Frame {
    pub format: Format,
    generations: RangeInclusive<Generation>,
    mask: u32,
    pub bits: u32,
    /// The position and the width of each piece of the opcode, from its low bits on.
    pub opcode: &'static [(u8, u8)],
    pub words: usize,
}

const fn frame(
    format: Format,
    generations: RangeInclusive<Generation>,
    (mask, bits): (u32, u32),
    opcode: &'static [(u8, u8)],
    words: usize,
) -> Frame {
    Frame { format, generations, mask, bits, opcode, words }
}

/// Longer prefixes come before the shorter ones that they extend.
static FRAMES: [Frame; 35] = [
    frame(Format::Sop1, Rdna2..=Rdna4, (0xff80_0000, 0xbe80_0000), &[(8, 8)], 1),
    frame(Format::Sopc, Rdna2..=Rdna4, (0xff80_0000, 0xbf00_0000), &[(16, 7)], 1),
    frame(Format::Sopp, Rdna2..=Rdna4, (0xff80_0000, 0xbf80_0000), &[(16, 7)], 1),
    frame(Format::Sopk, Rdna2..=Rdna4, (0xf000_0000, 0xb000_0000), &[(23, 5)], 1),
    frame(Format::Sop2, Rdna2..=Rdna4, (0xc000_0000, 0x8000_0000), &[(23, 7)], 1),
    frame(Format::Vop1, Rdna2..=Rdna4, (0xfe00_0000, 0x7e00_0000), &[(9, 8)], 1),
    frame(Format::Vopc, Rdna2..=Rdna4, (0xfe00_0000, 0x7c00_0000), &[(17, 8)], 1),
    frame(Format::Vop2, Rdna2..=Rdna4, (0x8000_0000, 0x0000_0000), &[(25, 6)], 1),
    frame(Format::Vop3, Rdna2..=Rdna4, (0xfc00_0000, 0xd400_0000), &[(16, 10)], 2),
    frame(Format::Vop3p, Rdna2..=Rdna4, (0xff00_0000, 0xcc00_0000), &[(16, 7)], 2),
    frame(Format::Ds, Rdna2..=Rdna4, (0xfc00_0000, 0xd800_0000), &[(18, 8)], 2),
    frame(Format::Exp, Rdna2..=Rdna4, (0xfc00_0000, 0xf800_0000), &[], 2),
    frame(Format::Smem, Rdna2..=Rdna3, (0xfc00_0000, 0xf400_0000), &[(18, 8)], 2),
    frame(Format::Mubuf, Rdna2..=Rdna3, (0xfc00_0000, 0xe000_0000), &[(18, 8)], 2),
    frame(Format::Vintrp, Rdna2..=Rdna2, (0xfc00_0000, 0xc800_0000), &[(16, 2)], 1),
    frame(Format::Scratch, Rdna2..=Rdna2, (0xfc00_c000, 0xdc00_4000), &[(18, 7)], 2),
    frame(Format::Global, Rdna2..=Rdna2, (0xfc00_c000, 0xdc00_8000), &[(18, 7)], 2),
    frame(Format::Mtbuf, Rdna2..=Rdna2, (0xfc00_0000, 0xe800_0000), &[(16, 3), (53, 1)], 2),
    frame(Format::Mimg, Rdna2..=Rdna2, (0xfc00_0000, 0xf000_0000), &[(18, 7), (0, 1)], 2),
    frame(Format::Vopd, Rdna3..=Rdna4, (0xfc00_0000, 0xc800_0000), &[], 2),
    frame(Format::Vinterp, Rdna3..=Rdna4, (0xff00_0000, 0xcd00_0000), &[(16, 7)], 2),
    frame(Format::Ldsdir, Rdna3..=Rdna4, (0xff00_0000, 0xce00_0000), &[(20, 2)], 1),
    frame(Format::Scratch, Rdna3..=Rdna3, (0xfc03_0000, 0xdc01_0000), &[(18, 7)], 2),
    frame(Format::Global, Rdna3..=Rdna3, (0xfc03_0000, 0xdc02_0000), &[(18, 7)], 2),
    frame(Format::Flat, Rdna2..=Rdna3, (0xfc00_0000, 0xdc00_0000), &[(18, 7)], 2),
    frame(Format::Mtbuf, Rdna3..=Rdna3, (0xfc00_0000, 0xe800_0000), &[(15, 4)], 2),
    frame(Format::Mimg, Rdna3..=Rdna3, (0xfc00_0000, 0xf000_0000), &[(18, 8)], 2),
    frame(Format::Smem, Rdna4..=Rdna4, (0xfc00_0000, 0xf400_0000), &[(13, 6)], 2),
    frame(Format::Mtbuf, Rdna4..=Rdna4, (0xfc3c_0000, 0xc420_0000), &[(14, 4)], 3),
    frame(Format::Mubuf, Rdna4..=Rdna4, (0xfc00_0000, 0xc400_0000), &[(14, 8)], 3),
    frame(Format::Flat, Rdna4..=Rdna4, (0xff00_0000, 0xec00_0000), &[(14, 8)], 3),
    frame(Format::Scratch, Rdna4..=Rdna4, (0xff00_0000, 0xed00_0000), &[(14, 8)], 3),
    frame(Format::Global, Rdna4..=Rdna4, (0xff00_0000, 0xee00_0000), &[(14, 8)], 3),
    frame(Format::Mimg, Rdna4..=Rdna4, (0xfc00_0000, 0xd000_0000), &[(14, 8)], 3),
    frame(Format::Vsample, Rdna4..=Rdna4, (0xfc00_0000, 0xe400_0000), &[(14, 8)], 3),
];

impl Frame {
    fn all(generation: Generation) -> impl Iterator<Item = &'static Self> {
        FRAMES.iter().filter(move |frame| frame.generations.contains(&generation))
    }

    pub(super) fn starting_with(word: u32, generation: Generation) -> Option<&'static Self> {
        Self::all(generation).find(|frame| word & frame.mask == frame.bits)
    }

    pub(super) fn of(format: Format, generation: Generation) -> Option<&'static Self> {
        Self::all(generation).find(|frame| frame.format == format)
    }
}

/// Where each short format's opcodes start among those of VOP3.
pub(super) const PROMOTED: [(Format, u16); 3] = [(Format::Vop1, 0x180), (Format::Vop2, 0x100), (Format::Vopc, 0)];

/// The bit of a comparison's code that makes it write exec.
pub(super) fn writes_exec_bit(generation: Generation) -> u16 {
    if generation == Rdna2 { 0x10 } else { 0x80 }
}

/// The opcodes of a dual instruction's halves, by their codes. Those from 16 on can only be the second half.
pub(super) const DUAL: [(u32, Opcode); 17] = [
    (0, v_fmac_f32),
    (1, v_fmaak_f32),
    (2, v_fmamk_f32),
    (3, v_mul_f32),
    (4, v_add_f32),
    (5, v_sub_f32),
    (6, v_subrev_f32),
    (7, v_mul_legacy_f32),
    (8, v_mov_b32),
    (9, v_cndmask_b32),
    (10, v_max_f32),
    (11, v_min_f32),
    (12, v_dot2c_f32_f16),
    (13, v_dot2acc_f32_bf16),
    (16, v_add_nc_u32),
    (17, v_lshlrev_b32),
    (18, v_and_b32),
];
/// The position and the width of each half's opcode.
pub(super) const DUAL_OPCODES: [(u8, u8); 2] = [(22, 4), (17, 5)];

impl Opcode {
    /// The shortest format of the opcode's bytes, and its code there, unless the generation lacks it.
    pub(crate) fn encoding(self, generation: Generation) -> Option<(Format, u16)> {
        let code = self.code(generation)?;
        let samples = self.has(Trait::Samples) || self.has(Trait::Gathers);
        Some(match (self.format(), code) {
            (Format::Vop3, 0x100..0x140) => (Format::Vop2, code - 0x100),
            (Format::Vintrp, 4..) => (Format::Vop3, code),
            (Format::Mimg, _) if generation == Rdna4 && samples => (Format::Vsample, code),
            (format, _) => (format, code),
        })
    }

    pub(super) fn with_encoding(generation: Generation, format: Format, code: u16) -> Option<Self> {
        type Index = FxHashMap<Option<(Format, u16)>, Opcode>;
        static BY_ENCODING: LazyLock<[Index; 3]> = LazyLock::new(|| {
            Generation::ALL.map(|generation| Opcode::all(generation).map(|it| (it.encoding(generation), it)).collect())
        });
        BY_ENCODING[generation as usize].get(&Some((format, code))).copied()
    }
}
