//! What an atomic makes of the value in memory.

use super::float::{exact, integer, maximum, minimum};
use super::wavefront::Wavefront;
use crate::isa::{Atomic, Instruction, Operand, Type};

/// One lane's share of an atomic instruction.
pub(super) struct Update {
    operation: Atomic,
    data_type: Type,
    value: u64,
    expected: u64,
}

impl Update {
    /// `operands` are the value and, for a compare-and-swap, the expected one.
    pub(super) fn new(
        wave: &Wavefront,
        operation: Atomic,
        data_type: Type,
        operands: [Operand; 2],
        lane: usize,
    ) -> Self {
        let [value, expected] = operands.map(|operand| wave.read(operand, data_type, lane));
        Self { operation, data_type, value, expected }
    }

    /// For data in which the expected value follows the new one.
    pub(super) fn packed(wave: &Wavefront, operation: Atomic, declared: Type, data: Operand, lane: usize) -> Self {
        let (Atomic::CompareSwap, Operand::Vector(first, count)) = (operation, data) else {
            return Self::new(wave, operation, declared, [data; 2], lane);
        };
        let halves = [first, first + count / 2].map(|first| Operand::Vector(first, count / 2));
        Self::new(wave, operation, if count > 2 { Type::U64 } else { Type::U32 }, halves, lane)
    }

    pub(super) fn bits(&self) -> u8 {
        self.data_type.bits() as u8
    }

    pub(super) fn apply(&self, old: u64) -> u64 {
        let Self { operation, data_type, value, expected } = *self;
        let floats = |combine: fn(f64, f64) -> f64| {
            nir_ir::float::from_f64(self.bits(), combine(exact(old, data_type), exact(value, data_type)))
        };
        let half_sum = |a, b| nir_ir::float::from_f64(16, exact(a & 0xffff, Type::F16) + exact(b & 0xffff, Type::F16));
        let [a, b] = [old, value].map(|bits| integer(bits, data_type));
        let new = match operation {
            Atomic::Add if data_type.is_float() => floats(|a, b| a + b),
            Atomic::Min if data_type.is_float() => floats(minimum),
            Atomic::Max if data_type.is_float() => floats(maximum),
            Atomic::CompareSwap if data_type.is_float() && exact(old, data_type) == exact(expected, data_type) => value,
            Atomic::CompareSwap if old != expected => old,
            Atomic::Swap | Atomic::CompareSwap => value,
            Atomic::OrderedAdd if old as u32 != value as u32 => old,
            Atomic::OrderedAdd => (old >> 32).wrapping_add(value >> 32) << 32 | u64::from((old as u32).wrapping_add(1)),
            Atomic::Add => old.wrapping_add(value),
            Atomic::AddHalves => half_sum(old, value) | half_sum(old >> 16, value >> 16) << 16,
            Atomic::Sub => old.wrapping_sub(value),
            Atomic::Min => a.min(b) as u64,
            Atomic::Max => a.max(b) as u64,
            Atomic::And => old & value,
            Atomic::Or => old | value,
            Atomic::Xor => old ^ value,
            Atomic::Increment if old >= value => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > value => value,
            Atomic::Decrement => old - 1,
        };
        new & u64::MAX >> (64 - self.bits())
    }

    /// Puts the old value in the instruction's result, if it has one.
    pub(super) fn give_back(&self, wave: &mut Wavefront, instruction: &Instruction, lane: usize, old: u64) {
        if let Operand::Vector(first, _) = instruction.results[0] {
            wave.write(Operand::Vector(first, self.bits() / 32), lane, old);
        }
    }
}
