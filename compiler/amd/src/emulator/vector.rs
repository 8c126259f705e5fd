//! The vector ALU: which lanes run, and how results are written.

use super::arithmetic::bit_field;
use super::computation::Computation;
use super::lanes::Origin;
use super::packed::masked_distance;
use super::wavefront::{Wavefront, lanes_of};
use super::{Fault, NOT_EMULATED};
use crate::isa::{Field, Form, Instruction, Opcode, Part, Role, Trait, Type};

/// What an instruction has computed, and not yet written.
struct Outcome {
    /// The lanes that have a value.
    lanes: u64,
    values: [u64; 64],
    /// The comparisons or the carries.
    mask: u64,
}

impl Wavefront {
    pub(super) fn vector_alu(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        if matches!(instruction.opcode.role(), Role::Scalar(_)) {
            return self.compute_once(instruction);
        }
        if self.move_between_lanes(instruction) {
            return Ok(());
        }
        if instruction.opcode == Opcode::v_mqsad_u32_u8 {
            lanes_of(self.exec()).for_each(|lane| self.slide_distances(instruction, lane));
            return Ok(());
        }
        // All lanes of both halves read before any writes.
        let outcome = self.outcome(instruction)?;
        if let Some(partner) = &instruction.partner {
            if self.size.lanes() != 32 {
                return Err("a wave of 64 has no dual instructions".into());
            }
            let theirs = self.outcome(partner)?;
            self.commit(partner, &theirs);
        }
        self.commit(instruction, &outcome);
        Ok(())
    }

    /// Runs a float instruction on scalar registers. A 16-bit result clears the high half.
    pub(super) fn compute_once(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let computation = Computation::of(instruction, self, false);
        let (value, _) = computation.run(self, 0, Origin::Lane(0)).ok_or(NOT_EMULATED)?;
        self.write(instruction.results[0], 0, value);
        Ok(())
    }

    /// The one opcode with a result of four words: a masked distance at each of four byte offsets.
    fn slide_distances(&mut self, instruction: &Instruction, lane: usize) {
        let window = self.read(instruction.source(0), Type::U64, lane);
        let reference = self.word(instruction.source(1), 0, lane);
        for index in 0..4 {
            let distance = masked_distance((window >> (8 * index)).into(), reference.into()) as u32;
            let sum = self.word(instruction.source(2), index, lane).wrapping_add(distance);
            self.set_word(instruction.results[0], index, lane, sum);
        }
    }

    fn outcome(&self, instruction: &Instruction) -> Result<Outcome, Fault> {
        let low = Computation::of(instruction, self, false);
        let is_packed = matches!(instruction.opcode.role(), Role::Packed(_));
        let high = is_packed.then(|| Computation::of(instruction, self, true));
        let mut outcome = Outcome { lanes: 0, values: [0; 64], mask: 0 };
        let exec = self.exec();
        for lane in lanes_of(exec) {
            let Some(origin) = Origin::of(&instruction.modifiers, lane, exec)? else { continue };
            let (mut value, mask_bit) = low.run(self, lane, origin).ok_or(NOT_EMULATED)?;
            if let Some(high) = &high {
                value = value & 0xffff | high.run(self, lane, origin).ok_or(NOT_EMULATED)?.0 << 16;
            }
            outcome.lanes |= 1 << lane;
            outcome.values[lane] = value;
            outcome.mask |= u64::from(mask_bit) << lane;
        }
        Ok(outcome)
    }

    fn commit(&mut self, instruction: &Instruction, outcome: &Outcome) {
        let [result, carry] = instruction.results;
        if !result.is_vector() {
            return self.write(result, 0, outcome.mask);
        }
        let placement = Placement::of(instruction);
        for lane in lanes_of(outcome.lanes) {
            let value = outcome.values[lane];
            match &placement {
                Some(placement) => self.set_word(result, 0, lane, placement.merge(self.word(result, 0, lane), value)),
                None => self.write(result, lane, value),
            }
        }
        self.write(carry, 0, outcome.mask);
    }
}

/// Where a result that is narrower than its register goes there.
struct Placement {
    offset: u32,
    width: u32,
    /// As [`Field::ResultRest`] has it.
    rest: u8,
    is_half: bool,
}

impl Placement {
    const SIGN: u8 = 1;
    const KEPT: u8 = 2;

    fn of(instruction: &Instruction) -> Option<Self> {
        let (opcode, modifiers) = (instruction.opcode, &instruction.modifiers);
        let is_half = opcode.results()[0].bits() == 16 && !matches!(opcode.role(), Role::Packed(_));
        let is_high = modifiers.bit(Field::OpSel, 3) || opcode.has(Trait::High);
        let ((offset, width), rest) = match modifiers.form {
            Form::Sdwa => (Part(modifiers[Field::ResultPart]).bits(), modifiers[Field::ResultRest]),
            _ if is_half => ((if is_high { 16 } else { 0 }, 16), Self::KEPT),
            _ => return None,
        };
        Some(Self { offset, width, rest, is_half })
    }

    fn merge(&self, old: u32, value: u64) -> u32 {
        let value = if self.is_half { value & 0xffff } else { value };
        let placed = (bit_field(value.into(), 0, self.width, self.rest == Self::SIGN) << self.offset) as u32;
        let others = !(u32::MAX >> (32 - self.width) << self.offset);
        if self.rest < Self::KEPT { placed } else { placed | old & others }
    }
}
