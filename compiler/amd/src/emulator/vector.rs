//! The vector ALU: how sources reach each lane, and how results are written.

use super::arithmetic::{Sources, bit_field, float_result, integer_result};
use super::float::{integer, saturated};
use super::wavefront::{Wavefront, lanes_of};
use super::{Fault, NOT_EMULATED};
use crate::isa::Opcode::*;
use crate::isa::{Field, Form, Instruction, Modifiers, Part, Role, Type, dpp};

impl Wavefront {
    pub(super) fn vector_alu(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let exec = self.exec();
        let [result, carry] = instruction.results;
        if self.move_between_lanes(instruction)? {
            return Ok(());
        }

        // All lanes read before any writes.
        let mut values = [None; 64];
        for lane in lanes_of(exec) {
            if let Some(origin) = self.first_source_lane(instruction, lane)? {
                values[lane] = Some(self.lane_result(instruction, lane, origin).ok_or(NOT_EMULATED)?);
            }
        }
        let mut mask = 0;
        for (lane, value) in values.into_iter().enumerate() {
            let Some((value, mask_bit)) = value else { continue };
            mask |= u64::from(mask_bit) << lane;
            if result.is_vector() {
                self.write(result, lane, value);
            }
        }
        self.write(if result.is_vector() { carry } else { result }, 0, mask);
        Ok(())
    }

    /// Runs the instructions that only move values, unless this is another.
    fn move_between_lanes(&mut self, instruction: &Instruction) -> Result<bool, Fault> {
        let (exec, result, source) = (self.exec(), instruction.results[0], instruction.source(0));
        let selector = |index| self.word(instruction.source(index), 0, 0);
        let chosen = (selector(1) % self.size.lanes()) as usize;
        let selectors = u64::from(selector(2)) << 32 | u64::from(selector(1));
        let row = |operand| -> [u32; 64] { std::array::from_fn(|lane| self.word(operand, 0, lane)) };
        match instruction.opcode {
            v_readlane_b32 => {
                self.set_word(result, 0, 0, self.word(source, 0, chosen));
            }
            v_readfirstlane_b32 => {
                self.set_word(result, 0, 0, self.word(source, 0, lanes_of(exec).next().unwrap_or(0)))
            }
            v_writelane_b32 => self.set_word(result, 0, chosen, self.word(source, 0, 0)),
            v_swap_b32 => {
                let (sources, results) = (row(source), row(result));
                for lane in lanes_of(exec) {
                    self.set_word(result, 0, lane, sources[lane]);
                    self.set_word(source, 0, lane, results[lane]);
                }
            }
            v_permlane16_b32 | v_permlanex16_b32 => {
                let sources = row(source);
                let crossing = if instruction.opcode == v_permlanex16_b32 { 16 } else { 0 };
                let [fetches_inactive, reads_zero] = [0, 1].map(|bit| instruction.modifiers.bit(Field::OpSel, bit));
                for lane in lanes_of(exec) {
                    let origin = (lane & !15 ^ crossing) + (selectors >> (4 * (lane & 15)) & 15) as usize;
                    if fetches_inactive || exec >> origin & 1 != 0 {
                        self.set_word(result, 0, lane, sources[origin]);
                    } else if reads_zero {
                        self.set_word(result, 0, lane, 0);
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Where a lane's first source comes from, unless DPP turns the lane off.
    fn first_source_lane(&self, instruction: &Instruction, lane: usize) -> Result<Option<Origin>, Fault> {
        let modifiers = &instruction.modifiers;
        if modifiers.form != Form::Dpp {
            return Ok(Some(Origin::Lane(lane)));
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
            _ => return Err("RDNA2 has no such DPP pattern".into()),
        };
        if !modifiers.bit(Field::RowMask, lane / 16) || !modifiers.bit(Field::BankMask, lane / 4 % 4) {
            return Ok(None);
        }
        let origin = (0..16).contains(&origin).then(|| (lane & !15) + origin as usize);
        let origin = origin.filter(|origin| modifiers.has(Field::FetchInactive) || self.exec() >> origin & 1 != 0);
        Ok(origin.map(Origin::Lane).or(modifiers.has(Field::BoundControl).then_some(Origin::Zero)))
    }

    /// The lane's new result register, and its bit of the comparison or the carry.
    fn lane_result(&self, instruction: &Instruction, lane: usize, origin: Origin) -> Option<(u64, bool)> {
        let modifiers = instruction.modifiers;
        if let Role::Packed(half) = instruction.opcode.role() {
            let halves = [(Field::OpSel, Field::Negate), (Field::OpSelHi, Field::Absolute)].map(|(pick, negate)| {
                let own = Modifiers::default().with(Field::Clamp, modifiers[Field::Clamp]);
                let own = own.with(Field::OpSel, modifiers[pick]).with(Field::Negate, modifiers[negate]);
                self.lane_result(&Instruction::new(half, &[], &instruction.sources).with(own), lane, origin)
            });
            return Some((halves[0]?.0 & 0xffff | halves[1]?.0 << 16, false));
        }

        let sources = self.lane_sources(instruction, lane, origin);
        let written_as = instruction.opcode.results()[0];
        let (value, mask_bit) = if written_as.is_float() {
            let mut value = float_result(instruction.opcode, &sources)?;
            if modifiers.has(Field::Scale) && !self.mode.keeps_denormals(written_as, true) {
                value = value * [1.0, 2.0, 4.0, 0.5][usize::from(modifiers[Field::Scale])] + 0.0;
            }
            if modifiers.has(Field::Clamp) {
                value = if value > 0.0 { value.min(1.0) } else { 0.0 };
            }
            (self.mode.round(value, written_as), false)
        } else {
            let value = integer_result(instruction.opcode, &sources)?;
            let clamps = modifiers.has(Field::Clamp) && written_as != Type::Mask;
            (if clamps { saturated(value, written_as) } else { value } as u64, value >> written_as.bits() != 0)
        };
        Some((self.merged(instruction, lane, value), mask_bit))
    }

    fn lane_sources(&self, instruction: &Instruction, lane: usize, origin: Origin) -> Sources {
        let Instruction { opcode, modifiers, .. } = *instruction;
        let mixed = matches!(opcode, v_fma_mix_f32 | v_fma_mixlo_f16 | v_fma_mixhi_f16);
        let mut sources = Sources { lane, ..Sources::default() };
        for (index, (&operand, &declared)) in instruction.sources.iter().zip(opcode.sources()).enumerate() {
            let read_as = if mixed && modifiers.bit(Field::OpSelHi, index) { Type::F16 } else { declared };
            let mut bits = match (index, origin) {
                _ if read_as == Type::Mask => self.read(operand, read_as, 0) >> lane & 1,
                (0, Origin::Zero) => 0,
                (0, Origin::Lane(origin)) => self.read(operand, read_as, origin),
                _ => self.read(operand, read_as, lane),
            };
            if modifiers.form == Form::Sdwa && index < 2 {
                let (offset, width) = Part(modifiers[[Field::Source0Part, Field::Source1Part][index]]).bits();
                bits = bit_field(bits.into(), offset, width, modifiers.bit(Field::SignExtend, index)) as u64;
            } else if modifiers.bit(Field::OpSel, index) && read_as.bits() == 16 {
                bits >>= 16;
            }
            let sign = 1 << (read_as.bits().max(16) - 1);
            bits &= !(sign * u64::from(modifiers.bit(Field::Absolute, index)));
            bits ^= sign * u64::from(modifiers.bit(Field::Negate, index));
            sources.integers[index] = integer(bits, read_as);
            if read_as.is_float() {
                sources.floats[index] = self.mode.read(bits, read_as);
            }
        }
        if opcode.role() == Role::Accumulates {
            let read_as = opcode.results()[0];
            sources.floats[2] = self.mode.read(self.read(instruction.results[0], read_as, lane), read_as);
        }
        sources
    }

    /// Puts a result that is narrower than its register in its place there.
    fn merged(&self, instruction: &Instruction, lane: usize, value: u64) -> u64 {
        const ZEROS: u8 = 0;
        const SIGN: u8 = 1;
        const KEPT: u8 = 2;
        let modifiers = &instruction.modifiers;
        let is_half = instruction.opcode.results()[0].bits() == 16;
        let high = modifiers.bit(Field::OpSel, 3) || instruction.opcode == v_fma_mixhi_f16;
        let ((offset, width), rest) = match modifiers.form {
            Form::Sdwa => (Part(modifiers[Field::ResultPart]).bits(), modifiers[Field::ResultRest]),
            _ if is_half => ((if high { 16 } else { 0 }, 16), KEPT),
            _ => return value,
        };
        let value = if is_half { value & 0xffff } else { value };
        let placed = (bit_field(value.into(), 0, width, rest == SIGN) << offset) as u64;
        let old = self.word(instruction.results[0], 0, lane);
        if matches!(rest, ZEROS | SIGN) { placed } else { placed | u64::from(old) & !(((1 << width) - 1) << offset) }
    }
}

#[derive(Clone, Copy)]
enum Origin {
    Lane(usize),
    Zero,
}
