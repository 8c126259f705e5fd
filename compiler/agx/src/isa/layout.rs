//! The terms in which the opcode table describes an instruction's bits.

use super::{Modifiers, Operand, Operation, Setting, Span};

/// A number scattered over an instruction, as `(first bit, length)` pieces from its low end up.
#[derive(Clone, Copy)]
pub(super) struct Bits([(u8, u8); 3]);

pub(super) const fn bits(pieces: &[(u8, u8)]) -> Bits {
    let mut all = [(0, 0); 3];
    all.split_at_mut(pieces.len()).0.copy_from_slice(pieces);
    Bits(all)
}

impl Bits {
    pub(super) fn read(self, word: u128) -> u32 {
        let piece = |first: u8, length: u8| (word >> first) as u64 & ((1u64 << length) - 1);
        self.0.iter().rev().fold(0, |value, &(first, length)| value << length | piece(first, length)) as u32
    }

    /// `value` in its place, less whatever does not fit.
    pub(super) fn place(self, value: u32) -> u128 {
        let mut rest = u128::from(value);
        self.0.iter().fold(0, |word, &(first, length)| {
            let piece = rest & ((1 << length) - 1);
            rest >>= length;
            word | piece << first
        })
    }

    pub(super) fn holds(self, value: u32) -> bool {
        u64::from(value) >> self.0.iter().map(|piece| piece.1).sum::<u8>() == 0
    }
}

/// What the number in an operand's field stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Absent,
    Immediate,
    /// An immediate that can only be zero.
    Zero,
    /// The first of `count` registers of `element` halves each, aligned to `element`.
    Registers {
        element: u16,
        count: u16,
    },
    /// A 64-bit result, which is written as an odd 32-bit register.
    ResultPair,
    /// So many halves of the uniform file, counting from `bank`.
    Uniforms {
        halves: u16,
        bank: u16,
    },
    /// A 64-bit uniform, counted in pairs of 32-bit uniforms.
    UniformPair,
}

impl Shape {
    fn operand(self, number: u32) -> Option<Operand> {
        let first = number as u16;
        let operand = match self {
            Shape::Absent => Operand::Absent,
            Shape::Immediate => Operand::Immediate(number),
            Shape::Zero => Operand::Immediate(0),
            Shape::Registers { element, count } => Operand::Register(Span { first, halves: element * count }),
            Shape::ResultPair => Operand::Register(Span { first: first ^ 1, halves: 4 }),
            Shape::Uniforms { halves, bank } => Operand::Uniform(Span { first: first.checked_add(bank)?, halves }),
            Shape::UniformPair => Operand::Uniform(Span { first: first * 4, halves: 4 }),
        };
        (self.number(operand) == Some(number)).then_some(operand)
    }

    fn number(self, operand: Operand) -> Option<u32> {
        let fits = |span: Span, halves: u16, alignment: u16, file: usize| {
            let fits = span.halves == halves && span.first.is_multiple_of(alignment) && span.range().end <= file;
            fits.then_some(u32::from(span.first))
        };
        let (registers, uniforms) = (super::REGISTER_HALVES, super::UNIFORM_HALVES);
        match (self, operand) {
            (Shape::Absent, Operand::Absent) | (Shape::Zero, Operand::Immediate(0)) => Some(0),
            (Shape::Immediate, Operand::Immediate(number)) => Some(number),
            (Shape::Registers { element, count }, Operand::Register(span)) => {
                fits(span, element * count, element, registers)
            }
            (Shape::ResultPair, Operand::Register(span)) => Some(fits(span, 4, 4, registers)? | 1),
            (Shape::Uniforms { halves, bank }, Operand::Uniform(span)) => {
                fits(span, halves, halves.min(2), uniforms)?.checked_sub(bank.into())
            }
            (Shape::UniformPair, Operand::Uniform(span)) => Some(fits(span, 4, 4, uniforms)? / 4),
            _ => None,
        }
    }
}

/// How an operand's shape is told.
#[derive(Clone, Copy)]
pub(super) enum Shapes {
    /// By flags beside it. Where several flags give one shape, the others add cache hints.
    Flagged(Bits, &'static [(u32, Shape)]),
    /// By the instruction's settings.
    Implied(fn(&Operation) -> Shape),
}

/// How an operand is read, which decides its modifiers and the text of its immediates.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Unsigned,
    /// An integer with a bit that asks for sign extension.
    Extendable(Bits),
    /// A float with a bit for the absolute value and one for negation.
    Float(Bits),
    /// An immediate of so many bits is signed.
    Signed(u32),
    /// An immediate numbers a state register with this prefix.
    Numbered(&'static str),
    /// A distance in bytes from the start of the instruction.
    Distance,
}

#[derive(Clone, Copy)]
pub(super) struct OperandField {
    pub number: Bits,
    pub shapes: Shapes,
    pub reading: Reading,
}

impl OperandField {
    pub(super) const fn read_as(mut self, reading: Reading) -> Self {
        self.reading = reading;
        self
    }

    /// The shape that `operand` takes here, and its bits.
    pub(super) fn place(&self, operation: &Operation, operand: Operand) -> Option<(Shape, u128)> {
        self.place_with_hint(operation, operand, 0)
    }

    /// `hint` picks one of the flags that give the same shape.
    pub(super) fn place_with_hint(
        &self,
        operation: &Operation,
        operand: Operand,
        hint: usize,
    ) -> Option<(Shape, u128)> {
        let place = |shape: Shape, flags: u128| {
            let number = shape.number(operand).filter(|&number| self.number.holds(number))?;
            Some((shape, self.number.place(number) | flags))
        };
        match self.shapes {
            Shapes::Implied(shape) => place(shape(operation), 0),
            Shapes::Flagged(bits, choices) => choices
                .iter()
                .filter(|choice| bits.holds(choice.0))
                .filter_map(|&(flags, shape)| place(shape, bits.place(flags)))
                .nth(hint),
        }
    }

    pub(super) fn read_hint(&self, word: u128) -> usize {
        let Shapes::Flagged(bits, choices) = self.shapes else { return 0 };
        let Some(own) = choices.iter().position(|choice| choice.0 == bits.read(word)) else { return 0 };
        let is_register = matches!(choices[own].1, Shape::Registers { .. });
        choices[..own].iter().filter(|choice| is_register && choice.1 == choices[own].1).count()
    }

    pub(super) fn read(&self, operation: &Operation, word: u128) -> Option<Operand> {
        let number = self.number.read(word);
        match self.shapes {
            Shapes::Implied(shape) => shape(operation).operand(number),
            Shapes::Flagged(bits, choices) => {
                choices.iter().filter(|choice| choice.0 == bits.read(word)).find_map(|choice| choice.1.operand(number))
            }
        }
    }

    pub(super) fn place_modifiers(&self, modifiers: Modifiers) -> Option<u128> {
        let float = u32::from(modifiers.absolute) | u32::from(modifiers.negate) << 1;
        match self.reading {
            Reading::Float(bits) => (!modifiers.sign_extend).then(|| bits.place(float)),
            Reading::Extendable(bits) => (float == 0).then(|| bits.place(modifiers.sign_extend.into())),
            _ => (modifiers == Modifiers::default()).then_some(0),
        }
    }

    pub(super) fn read_modifiers(&self, word: u128) -> Modifiers {
        let none = Modifiers::default();
        match self.reading {
            Reading::Float(bits) => {
                Modifiers { absolute: bits.read(word) & 1 != 0, negate: bits.read(word) & 2 != 0, ..none }
            }
            Reading::Extendable(bits) => Modifiers { sign_extend: bits.read(word) != 0, ..none },
            _ => none,
        }
    }

    fn mask(&self) -> u128 {
        let flags = if let Shapes::Flagged(bits, _) = self.shapes { bits.place(!0) } else { 0 };
        let modifiers = match self.reading {
            Reading::Float(bits) | Reading::Extendable(bits) => bits.place(!0),
            _ => 0,
        };
        self.number.place(!0) | flags | modifiers
    }
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Result(OperandField),
    Source(OperandField),
    Setting(Setting, Bits),
    /// A bit that steers the register cache.
    Hint(u8),
    /// `r0l`, which takes no bits.
    NestingCounter,
}

/// The bit that picks an instruction's long form, where it has two.
pub(super) const LONG: u128 = 1 << 15;

pub(super) struct Layout {
    pub name: &'static str,
    /// The bits outside all fields.
    pub fixed: u128,
    /// The bytes of the short and of the long form. The short one serves when the rest would be zero.
    pub lengths: [usize; 2],
    /// In the order that a listing has them.
    pub fields: &'static [Field],
}

impl Layout {
    pub(super) fn sources(&self) -> impl Iterator<Item = &OperandField> {
        self.fields.iter().filter_map(|field| if let Field::Source(source) = field { Some(source) } else { None })
    }

    /// The bits that vary.
    pub(super) fn mask(&self) -> u128 {
        let length = if self.lengths[0] == self.lengths[1] { 0 } else { LONG };
        self.fields.iter().fold(length, |mask, field| {
            mask | match field {
                Field::Result(operand) | Field::Source(operand) => operand.mask(),
                Field::Setting(_, bits) => bits.place(!0),
                Field::Hint(bit) => 1 << bit,
                Field::NestingCounter => 0,
            }
        })
    }
}
