//! One lane of an ALU instruction: how the modifiers shape its sources and its result.

use smallvec::SmallVec;

use super::arithmetic::{Sources, bit_field, float_result, integer_result};
use super::float::{Mode, integer, saturated};
use super::lanes::Origin;
use super::wavefront::Wavefront;
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Form, Format, Generation, Instruction, Operand, Part, Role, Trait, Type};

/// Which bits of a register a source is.
#[derive(Clone, Copy)]
enum Pick {
    Whole,
    /// The offset, the width, and whether to extend the sign.
    Bits(u32, u32, bool),
    /// The offsets of the halves that make up a pair.
    Halves(u32, u32),
    /// The lane's own bit of a mask.
    Lane,
}

struct Input {
    operand: Operand,
    /// Its value, if that is the same in all lanes.
    uniform: Option<u64>,
    read_as: Type,
    pick: Pick,
    /// The sign bits to clear, and then those to flip.
    cleared: u64,
    flipped: u64,
    /// Interpolation reads the vertices' values from fixed lanes of the quad.
    quad_lane: Option<usize>,
}

/// What is the same for all lanes of an instruction.
pub(super) struct Computation {
    opcode: Opcode,
    inputs: SmallVec<[Input; 3]>,
    written_as: Type,
    mode: Mode,
    scale: Option<f64>,
    clamps: bool,
    /// Whether each factor of an integer dot product is signed, where that is a modifier.
    signed: [bool; 2],
}

impl Computation {
    /// A packed instruction has one for its low half and one for its `high` half.
    pub(super) fn of(instruction: &Instruction, wave: &Wavefront, high: bool) -> Self {
        let (own, modifiers) = (instruction.opcode, &instruction.modifiers);
        let opcode = if let Role::Packed(inner) | Role::Scalar(inner) = own.role() { inner } else { own };
        let written_as = opcode.results()[0];
        let count = opcode.sources().len() + usize::from(opcode.accumulates());
        let inputs = (0..count).map(|index| Input::of(instruction, opcode, index, wave, high)).collect();
        let mut mode = wave.mode;
        if matches!(opcode, v_interp_p10_rtz_f16_f32 | v_interp_p2_rtz_f16_f32) {
            mode.rounding = Mode::TOWARD_ZERO;
        }
        let scales = modifiers.has(Field::Scale) && !mode.keeps_denormals(written_as, true);
        let scale = scales.then(|| [1.0, 2.0, 4.0, 0.5][usize::from(modifiers[Field::Scale])]);
        let signed = [0, 1].map(|index| modifiers.bit(Field::Negate, index));
        Self { opcode, inputs, written_as, mode, scale, clamps: modifiers.has(Field::Clamp), signed }
    }

    /// The lane's result, and its bit of the comparison or the carry. None if the opcode is not emulated.
    pub(super) fn run(&self, wave: &Wavefront, lane: usize, origin: Origin) -> Option<(u64, bool)> {
        let mut sources = Sources { integers: [0; 3], floats: [0.0; 3], lane, signed: self.signed, mode: self.mode };
        for (index, input) in self.inputs.iter().enumerate() {
            let bits = input.read(wave, if index == 0 { origin } else { Origin::Lane(lane) });
            sources.integers[index] = integer(bits, input.read_as);
            if input.read_as.is_float() {
                sources.floats[index] = self.mode.read(bits, input.read_as);
            }
        }
        if self.written_as.is_float() {
            let value = float_result(self.opcode, &sources)?;
            return Some((self.mode.round(self.adjusted(value), self.written_as), false));
        }
        if self.opcode == v_cvt_pkrtz_f16_f32 {
            sources.floats = sources.floats.map(|value| self.adjusted(value));
        }
        let value = integer_result(self.opcode, &sources)?;
        let saturates = self.clamps && self.written_as != Type::Mask;
        let bits = if saturates { saturated(value, self.written_as) } else { value };
        Some((bits as u64, value >> self.written_as.bits() != 0))
    }

    fn adjusted(&self, value: f64) -> f64 {
        match self.scale.map_or(value, |scale| value * scale + 0.0) {
            value if !self.clamps => value,
            value if value > 0.0 => value.min(1.0),
            _ => 0.0,
        }
    }
}

impl Input {
    /// The source of `opcode` with this index. One past the last is the addend in the result register.
    fn of(instruction: &Instruction, opcode: Opcode, index: usize, wave: &Wavefront, high: bool) -> Self {
        let (own, modifiers) = (instruction.opcode, &instruction.modifiers);
        let (operand, mut read_as, selector) = match opcode.sources().get(index) {
            Some(&declared) => (instruction.source(index), declared, index),
            None => (instruction.results[0], opcode.results()[0], 3),
        };
        let bit = |field| modifiers.bit(field, selector);
        let half = |is_high: bool| Pick::Bits(16 * u32::from(is_high), 16, false);
        if own.has(Trait::Mixed) && bit(Field::OpSelHi) {
            read_as = Type::F16;
        }
        let sign: u64 = 1 << (read_as.bits().max(16) - 1);
        let [negate, absolute] = [Field::Negate, Field::Absolute].map(|field| sign * u64::from(bit(field)));
        let is_long_pair = own.format() == Format::Vop3p && !own.has(Trait::Mixed);
        let (pick, cleared, flipped) = match (own.role(), opcode) {
            _ if read_as == Type::Mask => (Pick::Lane, 0, 0),
            (Role::Packed(_), _) if !is_long_pair => {
                let repeats = matches!(operand, Operand::Inline(_)) && instruction.generation > Generation::Rdna2;
                (half(high && !repeats), 0, 0)
            }
            (Role::Packed(_), _) if high => (half(bit(Field::OpSelHi)), 0, absolute),
            (Role::Packed(_), _) => (half(bit(Field::OpSel)), 0, negate),
            (_, v_dot2_f32_f16 | v_dot2_f32_bf16 | v_dot2_i32_i16 | v_dot2_u32_u16) if index < 2 => {
                let [low, high] = [Field::OpSel, Field::OpSelHi].map(|field| 16 * u32::from(bit(field)));
                (Pick::Halves(low, high), 0, negate >> 16 | absolute)
            }
            (_, v_dot4_i32_iu8 | v_dot8_i32_iu4) => (Pick::Whole, 0, 0),
            _ if modifiers.form == Form::Sdwa && index < 2 => {
                let (offset, width) = Part(modifiers[[Field::Source0Part, Field::Source1Part][index]]).bits();
                (Pick::Bits(offset, width, bit(Field::SignExtend)), absolute, negate)
            }
            // These pick a byte, with the low bit of its number second.
            (_, v_cvt_f32_fp8 | v_cvt_f32_bf8) => {
                let byte = 2 * u32::from(bit(Field::OpSel)) + u32::from(modifiers.bit(Field::OpSel, 1));
                (Pick::Bits(8 * byte, 8, false), 0, 0)
            }
            _ if read_as.bits() == 16 && (bit(Field::OpSel) || own == s_cvt_hi_f32_f16) => {
                (half(true), absolute, negate)
            }
            _ => (Pick::Whole, absolute, negate),
        };
        let holds_halves = index < 2 && matches!(opcode, v_dot2_f32_f16 | v_dot2c_f32_f16 | v_dot2_f16_f16);
        let uniform =
            (!operand.is_vector()).then(|| wave.read(operand, if holds_halves { Type::F16 } else { read_as }, 0));
        Self { operand, uniform, read_as, pick, cleared, flipped, quad_lane: quad_lane(opcode, index) }
    }

    fn read(&self, wave: &Wavefront, origin: Origin) -> u64 {
        let Origin::Lane(lane) = origin else { return self.flipped };
        let lane = self.quad_lane.map_or(lane, |within| lane & !3 | within);
        let bits = self.uniform.unwrap_or_else(|| wave.read(self.operand, self.read_as, lane));
        let bits = match self.pick {
            Pick::Whole => bits,
            Pick::Bits(offset, width, signed) => bit_field(bits.into(), offset, width, signed) as u64,
            Pick::Halves(low, high) => bits >> low & 0xffff | bits >> high << 16,
            Pick::Lane => bits >> lane & 1,
        };
        bits & !self.cleared ^ self.flipped
    }
}

/// An attribute load leaves the first vertex's value, and the two others' differences from it, in lanes 0, 1 and 2.
fn quad_lane(opcode: Opcode, index: usize) -> Option<usize> {
    match (opcode, index) {
        (v_interp_p10_f32 | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32, 0) => Some(1),
        (v_interp_p10_f32 | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32, 2) => Some(0),
        (v_interp_p2_f32_inreg | v_interp_p2_f16_f32 | v_interp_p2_rtz_f16_f32, 0) => Some(2),
        _ => None,
    }
}
