//! Everything that moves values between lanes.

use super::wavefront::{Wavefront, lanes_of};
use super::{Fault, NOT_EMULATED};
use crate::isa::Opcode::*;
use crate::isa::{Field, Form, Generation, Instruction, Modifiers, Operand, Wave, decode, dpp};

/// Where a lane's first source comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Lane(usize),
    Zero,
}

impl Origin {
    /// None if DPP turns the lane off.
    pub(super) fn of(modifiers: &Modifiers, lane: usize, exec: u64) -> Result<Option<Self>, Fault> {
        let is_readable = |origin: &usize| modifiers.has(Field::FetchInactive) || exec >> origin & 1 != 0;
        if modifiers.form.is_dpp8() {
            let origin = lane & !7 | modifiers.immediate as usize >> (3 * (lane & 7)) & 7;
            return Ok(Some(Some(origin).filter(is_readable).map_or(Self::Zero, Self::Lane)));
        }
        if !modifiers.form.is_dpp16() {
            return Ok(Some(Self::Lane(lane)));
        }
        let (pattern, column) = (modifiers.immediate, lane as i32 & 15);
        let count = pattern & 15;
        let origin = match (pattern, pattern - count) {
            (..dpp::SHIFT_LEFT, _) => column & !3 | pattern >> (2 * (column & 3)) & 3,
            (dpp::MIRROR, _) => 15 - column,
            (dpp::HALF_MIRROR, _) => column ^ 7,
            (_, dpp::SHIFT_LEFT) => column + count,
            (_, dpp::SHIFT_RIGHT) => column - count,
            (_, dpp::ROTATE_RIGHT) => (column - count) & 15,
            (_, dpp::SHARE) => count,
            (_, dpp::XOR) => column ^ count,
            _ => return Err("RDNA has no such DPP pattern".into()),
        };
        if !modifiers.bit(Field::RowMask, lane / 16) || !modifiers.bit(Field::BankMask, lane / 4 % 4) {
            return Ok(None);
        }
        let origin = (0..16).contains(&origin).then(|| (lane & !15) + origin as usize).filter(is_readable);
        Ok(origin.map(Self::Lane).or(modifiers.has(Field::BoundControl).then_some(Self::Zero)))
    }
}

impl Wavefront {
    fn row(&self, operand: Operand) -> [u32; 64] {
        std::array::from_fn(|lane| self.word(operand, 0, lane))
    }

    /// Runs a vector ALU instruction that only moves values, and tells whether this is one.
    pub(super) fn move_between_lanes(&mut self, instruction: &Instruction) -> bool {
        let (exec, result, source) = (self.exec(), instruction.results[0], instruction.source(0));
        match instruction.opcode {
            v_nop => {}
            v_readlane_b32 => self.set_word(result, 0, 0, self.word(source, 0, self.chosen_lane(instruction))),
            v_readfirstlane_b32 => {
                self.set_word(result, 0, 0, self.word(source, 0, lanes_of(exec).next().unwrap_or(0)))
            }
            v_writelane_b32 => self.set_word(result, 0, self.chosen_lane(instruction), self.word(source, 0, 0)),
            v_swap_b32 | v_swap_b16 => self.swap(instruction),
            v_permlane64_b32 if self.size == Wave::W32 => {}
            v_permlane64_b32 => {
                let sources = self.row(source);
                lanes_of(exec).for_each(|lane| self.set_word(result, 0, lane, sources[lane ^ 32]));
            }
            v_permlane16_b32 | v_permlane16_var_b32 => self.permute_rows(instruction, 0),
            v_permlanex16_b32 | v_permlanex16_var_b32 => self.permute_rows(instruction, 16),
            _ => return false,
        }
        true
    }

    fn swap(&mut self, instruction: &Instruction) {
        let mask = if instruction.opcode == v_swap_b16 { 0xffff } else { u32::MAX };
        let offset = |bit| 16 * u32::from(instruction.modifiers.bit(Field::OpSel, bit));
        let sides = [(instruction.source(0), offset(0)), (instruction.results[0], offset(3))];
        for lane in lanes_of(self.exec()) {
            let [a, b] = sides.map(|(operand, offset)| self.word(operand, 0, lane) >> offset);
            for (operand, offset) in sides {
                self.set_word(operand, 0, lane, self.word(operand, 0, lane) ^ ((a ^ b) & mask) << offset);
            }
        }
    }

    /// Each lane reads a lane of its own row, or with a `crossing` of 16 of the neighbouring one.
    fn permute_rows(&mut self, instruction: &Instruction, crossing: usize) {
        let (exec, result) = (self.exec(), instruction.results[0]);
        let [values, low, high] = [0, 1, 2].map(|index| self.row(instruction.source(index)));
        let [fetches_inactive, reads_zero] = [0, 1].map(|bit| instruction.modifiers.bit(Field::OpSel, bit));
        for lane in lanes_of(exec) {
            let selector = match instruction.sources.len() {
                2 => low[lane],
                _ => [low[0], high[0]][lane / 8 % 2] >> (4 * (lane % 8)),
            };
            let origin = (lane & !15 ^ crossing) + selector as usize % 16;
            if fetches_inactive || exec >> origin & 1 != 0 {
                self.set_word(result, 0, lane, values[origin]);
            } else if reads_zero {
                self.set_word(result, 0, lane, 0);
            }
        }
    }

    /// Runs `ds_swizzle_b32`, `ds_bpermute_b32` or `ds_permute_b32`. An inactive lane gives zero.
    pub(super) fn permute(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let (exec, offset) = (self.exec(), instruction.modifiers.immediate as usize);
        let data = self.row(instruction.source(instruction.sources.len() - 1));
        // Before RDNA4, each half of a wave keeps to its own lanes.
        let spans_wave = self.generation == Generation::Rdna4 && instruction.opcode != ds_swizzle_b32;
        let reach = if spans_wave { self.size.lanes() as usize } else { 32 };
        let mut values = [0; 64];
        for lane in lanes_of(exec) {
            let other = match instruction.opcode {
                ds_swizzle_b32 => swizzled(lane, offset).ok_or(NOT_EMULATED)?,
                _ => (self.word(instruction.source(0), 0, lane) as usize + offset) / 4,
            };
            let other = lane - lane % reach + other % reach;
            if instruction.opcode == ds_permute_b32 {
                values[other] = data[lane];
            } else if exec >> other & 1 != 0 {
                values[lane] = data[other];
            }
        }
        lanes_of(exec).for_each(|lane| self.set_word(instruction.results[0], 0, lane, values[lane]));
        Ok(())
    }
}

/// The lane that a pattern picks: by masks, within each quad, or by rotating.
fn swizzled(lane: usize, pattern: usize) -> Option<usize> {
    match pattern {
        ..0x8000 => Some((lane & pattern | pattern >> 5) ^ pattern >> 10),
        0x8000..0xc000 => Some(lane & !3 | pattern >> (2 * (lane & 3)) & 3),
        0xc000..0xe000 => {
            let (fixed, count) = (pattern & 31, pattern >> 5 & 31);
            let count = if pattern & 0x400 == 0 { count } else { 32 - count };
            Some(lane & fixed | (lane + count) & !fixed)
        }
        _ => None,
    }
}

/// The first shared VGPR of RDNA2 code for a wave of 64, if it has any.
///
/// Only a register of the pipeline says where they start, and no listing prints it. But they come last, and ACO fills
/// the second from the high half of the wave alone, to read it in the low half alone.
pub(super) fn shared_vectors(mut code: &[u8]) -> Option<u8> {
    const LOW_ROWS: u8 = 0b0011;
    const HIGH_ROWS: u8 = 0b1100;
    let (mut written, mut first) = (Vec::new(), None);
    while let Ok((instruction, length)) = decode(code, Generation::Rdna2, Wave::W64) {
        code = &code[length..];
        let modifiers = &instruction.modifiers;
        if (instruction.opcode, modifiers.form, modifiers.immediate) != (v_mov_b32, Form::Dpp, dpp::quad([0, 1, 2, 3]))
        {
            continue;
        }
        match (modifiers[Field::RowMask], instruction.source(0)) {
            (HIGH_ROWS, _) => written.push(instruction.results[0]),
            (LOW_ROWS, read @ Operand::Vector(second, _)) if second % 4 == 1 && written.contains(&read) => {
                first = first.max(Some(second - 1));
            }
            _ => {}
        }
    }
    first
}
