//! What the opcode table says about an operation's operands.

use half::f16;

use super::layout::{Field, OperandField, Reading, Shape, Shapes};
use super::{Opcode, Operand, Operation, Setting, minifloat};

/// The float immediate that is exactly `value`.
fn to_minifloat(value: f32) -> Option<u8> {
    let magnitudes: [u8; 128] = std::array::from_fn(|bits| bits as u8);
    let magnitude = magnitudes.binary_search_by(|&bits| minifloat(bits).total_cmp(&value.abs())).ok()?;
    Some(magnitude as u8 | u8::from(value.is_sign_negative()) << 7)
}

impl Operation {
    fn source_field(&self, index: usize) -> Option<&'static OperandField> {
        self.opcode.layout().sources().nth(index)
    }

    /// Whether source `index` can be `operand`.
    pub(crate) fn takes(&self, index: usize, operand: Operand) -> bool {
        self.source_field(index).is_some_and(|field| field.place(self, operand).is_some())
    }

    pub(crate) fn reads_float(&self, index: usize) -> bool {
        self.source_field(index).is_some_and(|field| matches!(field.reading, Reading::Float(_)))
    }

    /// The immediate that source `index` reads as `bits`, a constant of `halves`. It may not fit the field.
    pub(crate) fn immediate(&self, index: usize, bits: u64, halves: u8) -> Option<Operand> {
        let bits = u32::try_from(bits).ok()?;
        Some(Operand::Immediate(match self.source_field(index)?.reading {
            // It is not known whether these would read an immediate as a float.
            _ if self.opcode == Opcode::Convert || self.opcode.has(Setting::Reduction) => return None,
            Reading::Float(_) if halves == 1 => to_minifloat(f16::from_bits(bits as u16).to_f32())?.into(),
            Reading::Float(_) => to_minifloat(f32::from_bits(bits))?.into(),
            Reading::Signed(size) if bits >> (size - 1) != 0 => return None,
            _ => bits,
        }))
    }

    /// The half registers that it writes, if its settings decide that.
    pub(crate) fn result_halves(&self) -> Option<u16> {
        self.opcode.layout().fields.iter().find_map(|field| {
            let Field::Result(OperandField { shapes: Shapes::Implied(shape), .. }) = field else { return None };
            if let Shape::Registers { element, count } = shape(self) { Some(element * count) } else { None }
        })
    }
}
