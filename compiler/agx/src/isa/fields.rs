//! The operand fields that instructions share.
//!
//! Most register numbers have 6 bits near the start of the instruction and 2 more, the `extension`, near its end.

use super::layout::{Bits, Field, OperandField, Reading, Shape, Shapes, bits};
use super::settings::{Atomic, Dimension, Interpolation, LodMode};
use super::{Operation, Setting};

const fn registers(element: u16, count: u16) -> Shape {
    if count == 0 { Shape::Absent } else { Shape::Registers { element, count } }
}

const fn uniforms(halves: u16, bank: u16) -> Shape {
    Shape::Uniforms { halves, bank }
}

pub(super) const HALF: Shape = registers(1, 1);
pub(super) const WORD: Shape = registers(2, 1);
const PAIR: Shape = registers(4, 1);

/// The flags of an ALU source. An instruction takes those up to its widest operand.
const ALU_SOURCES: &[(u32, Shape)] = &[
    (0b0000, Shape::Immediate),
    (0b0001, HALF),
    (0b0010, HALF),
    (0b0011, HALF),
    (0b0100, uniforms(1, 0)),
    (0b0101, uniforms(1, 256)),
    (0b1001, WORD),
    (0b1010, WORD),
    (0b1011, WORD),
    (0b0110, uniforms(2, 0)),
    (0b0111, uniforms(2, 256)),
    (0b1101, PAIR),
    (0b1110, PAIR),
    (0b1111, PAIR),
];
const UP_TO_HALF: &[(u32, Shape)] = ALU_SOURCES.split_at(6).0;
const UP_TO_WORD: &[(u32, Shape)] = ALU_SOURCES.split_at(11).0;

/// The flags of a value to select, topped by the size bit of the result.
const SELECTED: &[(u32, Shape)] = &[
    (0b0100, Shape::Immediate),
    (0b1100, Shape::Immediate),
    (0b0001, HALF),
    (0b0010, HALF),
    (0b0011, HALF),
    (0b0110, uniforms(1, 0)),
    (0b0111, uniforms(1, 256)),
    (0b1001, WORD),
    (0b1010, WORD),
    (0b1011, WORD),
    (0b1110, uniforms(2, 0)),
    (0b1111, uniforms(2, 256)),
];

pub(super) const fn number(first: u8, extension: u8) -> Bits {
    bits(&[(first, 6), (extension, 2)])
}

pub(super) const fn setting(setting: Setting, pieces: &[(u8, u8)]) -> Field {
    Field::Setting(setting, bits(pieces))
}

pub(super) const fn implied(number: Bits, shape: fn(&Operation) -> Shape) -> OperandField {
    OperandField { number, shapes: Shapes::Implied(shape), reading: Reading::Unsigned }
}

pub(super) const fn flagged(number: Bits, flags: &[(u8, u8)], choices: &'static [(u32, Shape)]) -> OperandField {
    OperandField { number, shapes: Shapes::Flagged(bits(flags), choices), reading: Reading::Unsigned }
}

pub(super) const fn immediate(pieces: &[(u8, u8)]) -> OperandField {
    implied(bits(pieces), |_| Shape::Immediate)
}

/// A 16-bit register, or an immediate when the bit `flag` is set.
pub(super) const fn half_unless(flag: u8, number: Bits) -> OperandField {
    flagged(number, &[(flag, 1)], &[(0, HALF), (1, Shape::Immediate)])
}

/// An immediate, or a 16-bit register when the bit `flag` is set.
pub(super) const fn half_if(flag: u8, number: Bits) -> OperandField {
    flagged(number, &[(flag, 1)], &[(0, Shape::Immediate), (1, HALF)])
}

pub(super) const fn result(extension: u8) -> Field {
    Field::Result(flagged(number(9, extension), &[(8, 1)], &[(0, HALF), (1, WORD)]))
}

pub(super) const fn half_result(extension: u8) -> Field {
    Field::Result(implied(number(9, extension), |_| HALF))
}

pub(super) const fn sum_result(extension: u8) -> Field {
    Field::Result(flagged(number(9, extension), &[(8, 1)], &[(0, HALF), (1, WORD), (1, Shape::ResultPair)]))
}

/// Where ALU source `index` starts, and its number. The extensions run backward from the result's.
const fn alu_source(index: u8, result_extension: u8) -> (u8, Bits) {
    let first = 16 + 12 * index;
    (first, number(first, result_extension - 2 * (index + 1)))
}

const fn alu(index: u8, result_extension: u8, choices: &'static [(u32, Shape)]) -> OperandField {
    let (first, number) = alu_source(index, result_extension);
    flagged(number, &[(first + 6, 4)], choices)
}

pub(super) const fn integer(index: u8, result_extension: u8) -> Field {
    Field::Source(alu(index, result_extension, UP_TO_WORD))
}

pub(super) const fn factor(index: u8, result_extension: u8) -> Field {
    Field::Source(alu(index, result_extension, UP_TO_WORD).read_as(Reading::Extendable(bits(&[(26 + 12 * index, 1)]))))
}

pub(super) const fn addend(index: u8, result_extension: u8) -> Field {
    Field::Source(alu(index, result_extension, ALU_SOURCES).read_as(Reading::Extendable(bits(&[(26 + 12 * index, 1)]))))
}

pub(super) const fn float(index: u8, result_extension: u8) -> Field {
    Field::Source(alu(index, result_extension, UP_TO_WORD).read_as(Reading::Float(bits(&[(26 + 12 * index, 2)]))))
}

pub(super) const fn half_float(index: u8, result_extension: u8) -> Field {
    let (first, number) = alu_source(index, result_extension);
    Field::Source(flagged(number, &[(first + 6, 3)], UP_TO_HALF).read_as(Reading::Float(bits(&[(first + 9, 2)]))))
}

pub(super) const fn selected(index: u8, result_extension: u8) -> Field {
    let (first, number) = alu_source(index, result_extension);
    Field::Source(flagged(number, &[(first + 6, 3), (8, 1)], SELECTED))
}

/// Where device and stack accesses keep an index or a size.
pub(super) const MEMORY_INDEX: &[(u8, u8)] = &[(20, 4), (32, 4), (56, 8)];

pub(super) const DEVICE_BASE: Field =
    Field::Source(flagged(bits(&[(16, 4), (36, 4)]), &[(27, 1)], &[(0, PAIR), (1, uniforms(4, 0))]));
pub(super) const DEVICE_INDEX: Field = Field::Source(
    flagged(bits(MEMORY_INDEX), &[(24, 1)], &[(0, WORD), (1, Shape::Immediate)]).read_as(Reading::Signed(16)),
);
pub(super) const THREADGROUP_BASE: Field =
    Field::Source(flagged(number(16, 58), &[(22, 2)], &[(0, HALF), (1, uniforms(1, 0)), (2, Shape::Zero)]));
pub(super) const THREADGROUP_INDEX: Field =
    Field::Source(half_unless(34, bits(&[(28, 6), (48, 10)])).read_as(Reading::Signed(16)));

/// A texture state register, by number or through a register, or an offset into the descriptor heap.
pub(super) const fn texture(extension: u8) -> Field {
    let field = flagged(number(32, extension), &[(38, 2)], &[(0, Shape::Immediate), (1, HALF), (3, WORD)]);
    Field::Source(field.read_as(Reading::Numbered("ts")))
}

/// The address that a bindless [`texture`] is an offset from.
pub(super) const fn heap(first: u8) -> Field {
    Field::Source(flagged(bits(&[(first, 5)]), &[(39, 1)], &[(0, Shape::Absent), (1, Shape::UniformPair)]))
}

pub(super) fn vector(operation: &Operation, count: u16) -> Shape {
    registers(operation.element_halves(), count)
}

fn mask_count(operation: &Operation) -> u16 {
    operation.get(Setting::Mask).count_ones() as u16
}

pub(super) fn masked(operation: &Operation) -> Shape {
    vector(operation, mask_count(operation))
}

pub(super) fn stored_uniforms(operation: &Operation) -> Shape {
    uniforms(mask_count(operation), 0)
}

/// A sparse access also returns whether the texels are resident.
pub(super) fn texels(operation: &Operation) -> Shape {
    vector(operation, mask_count(operation) + u16::from(operation.is(Setting::Sparse)))
}

pub(super) fn channels(operation: &Operation) -> u16 {
    if operation.is(Setting::Channels) { operation.get(Setting::Channels).into() } else { 4 }
}

pub(super) fn old_value(operation: &Operation) -> Shape {
    registers(2, operation.is(Setting::Returns).into())
}

pub(super) fn atomic_data(operation: &Operation) -> Shape {
    registers(2, 1 + u16::from(operation.get(Setting::Atomic) == Atomic::CompareExchange as u8))
}

fn dimension(operation: &Operation) -> Option<Dimension> {
    Dimension::from_bits(operation.get(Setting::Dimension))
}

pub(super) fn coordinates(operation: &Operation) -> Shape {
    let element = if operation.is(Setting::NarrowCoordinates) { 1 } else { 2 };
    registers(element, dimension(operation).map_or(0, Dimension::coordinates))
}

pub(super) fn level_of_detail(operation: &Operation) -> Shape {
    let gradients = 2 * dimension(operation).map_or(0, Dimension::axes);
    match LodMode::from_bits(operation.get(Setting::LodMode)) {
        None | Some(LodMode::Automatic) => Shape::Absent,
        Some(LodMode::UniformBias | LodMode::UniformLevel) => uniforms(1, 0),
        Some(LodMode::Bias | LodMode::Level) => HALF,
        Some(LodMode::BiasAndMinimum) => WORD,
        Some(LodMode::Gradients) => registers(2, gradients),
        Some(LodMode::GradientsAndMinimum) => registers(2, gradients + 1),
    }
}

pub(super) fn comparator_and_offset(operation: &Operation) -> Shape {
    registers(2, u16::from(operation.is(Setting::Shadow)) + u16::from(operation.is(Setting::Offset)))
}

pub(super) fn sample_index(operation: &Operation) -> Shape {
    match Interpolation::from_bits(operation.get(Setting::Interpolation)) {
        Some(Interpolation::ConstantSample) => Shape::Immediate,
        Some(Interpolation::Sample) => HALF,
        _ => Shape::Absent,
    }
}

pub(super) fn depth_and_stencil(operation: &Operation) -> Shape {
    match operation.get(Setting::DepthStencil) {
        1 => WORD,
        2 => HALF,
        _ => registers(2, 2),
    }
}
