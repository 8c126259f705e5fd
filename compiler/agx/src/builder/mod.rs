//! Appends instructions to a program. Any source goes for any operand: `legalize` mends what cannot be encoded.

mod control_flow;

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Modifiers, Operand, Source, Value};
use smallvec::{SmallVec, smallvec};

use crate::isa::settings::truth_table::{A, B};
use crate::isa::settings::{IntegerCondition, SpecialRegister};
use crate::isa::{MOST_SUM_SHIFT, Opcode, Operation, Setting};
use crate::op::{self, Op, Program, ZERO, constant, constant_of, immediate};

pub(crate) type Parts = SmallVec<[Source; 2]>;

pub(crate) struct Builder {
    pub program: Program,
    /// The equal parts that a value was collected from.
    parts: SecondaryMap<Value, Parts>,
    /// Whether an if or a loop has started. Until then every thread runs.
    pub has_control_flow: bool,
}

pub(crate) fn sign_extended(source: Source) -> Operand {
    Operand { modifiers: Modifiers { sign_extend: true, ..Modifiers::default() }, ..source.into() }
}

pub(crate) fn negated(source: Source) -> Operand {
    Operand { modifiers: Modifiers { negate: true, ..Modifiers::default() }, ..source.into() }
}

pub(crate) fn float(value: f64, halves: u8) -> Source {
    constant(nir_ir::float::from_f64(16 * halves, value), halves)
}

/// A comparison for a select, a branch or a ballot.
pub(crate) fn comparing(opcode: Opcode, condition: IntegerCondition) -> Operation {
    Operation::from(opcode).with(Setting::IntegerCondition, condition)
}

impl Builder {
    pub(crate) fn new() -> Self {
        Builder { program: Program::new(op::classes(0)), parts: SecondaryMap::new(), has_control_flow: false }
    }

    pub(crate) fn halves(&self, source: Source) -> u8 {
        self.program.size_of(source)
    }

    pub(crate) fn new_value(&mut self, halves: u8) -> Value {
        self.program.new_value(op::shape(halves))
    }

    pub(crate) fn compute(
        &mut self,
        op: impl Into<Op>,
        halves: u8,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Source {
        let result = self.new_value(halves);
        self.program.emit(op.into(), [result.into()], operands.into_iter().map(Into::into));
        result.into()
    }

    /// Appends an instruction without a result.
    pub(crate) fn perform(&mut self, op: impl Into<Op>, operands: &[Source]) {
        self.program.emit(op.into(), [], operands.iter().map(|&source| source.into()));
    }

    pub(crate) fn in_register(&mut self, source: Source) -> Value {
        source.register().unwrap_or_else(|| {
            let value = self.new_value(self.halves(source));
            self.program.copy(value, source);
            value
        })
    }

    /// A value that may be written again. It holds `first` from the start of the program.
    pub(crate) fn new_variable(&mut self, first: Source) -> Value {
        let variable = self.new_value(self.halves(first));
        let start = op::Instruction::new(Kind::Copy, [variable.into()], [first.into()], None);
        self.program.blocks[self.program.layout[0]].instructions.insert(0, start);
        variable
    }

    /// The combiner takes an operand to be the same everywhere, so no variable may be one.
    pub(crate) fn read_variable(&mut self, variable: Value) -> Source {
        let value = self.new_value(self.halves(variable.into()));
        self.program.copy(value, variable);
        value.into()
    }

    /// `parts` laid end to end.
    pub(crate) fn collect(&mut self, parts: &[Source]) -> Source {
        let halves = parts.iter().map(|&part| self.halves(part)).sum();
        match *parts {
            [only] => return only,
            [Source::Constant { bits: low, size }, Source::Constant { bits: high, .. }] if halves <= 4 => {
                return constant(low | high << (16 * size), halves);
            }
            [Source::Special { first, size }, Source::Special { first: next, .. }]
                if next == first + u16::from(size) && first.is_multiple_of(halves.into()) =>
            {
                return Source::Special { first, size: halves };
            }
            _ => {}
        }
        let whole = self.new_value(halves);
        self.program.collect(whole, parts.iter().copied());
        self.parts[whole] = parts.into();
        whole.into()
    }

    /// `whole` cut into parts of `size` halves.
    pub(crate) fn split(&mut self, whole: Source, size: u8) -> Parts {
        let offsets = (0..self.halves(whole)).step_by(size.into());
        match whole {
            _ if offsets.len() == 1 => smallvec![whole],
            Source::Constant { bits, .. } => offsets.map(|offset| constant(bits >> (16 * offset), size)).collect(),
            Source::Special { first, .. } => {
                offsets.map(|offset| Source::Special { first: first + u16::from(offset), size }).collect()
            }
            Source::Undefined { .. } => offsets.map(|_| Source::Undefined { size }).collect(),
            Source::Register(value) => {
                let known = &self.parts[value];
                if known.len() == offsets.len() && known.iter().all(|&part| self.halves(part) == size) {
                    return known.clone();
                }
                let parts: SmallVec<[Value; 4]> = offsets.map(|_| self.new_value(size)).collect();
                self.program.split(parts.iter().copied(), whole);
                parts.into_iter().map(Source::from).collect()
            }
        }
    }

    /// `source` cut or extended with zeros to `halves`.
    pub(crate) fn resize(&mut self, source: Source, halves: u8) -> Source {
        match (self.halves(source), constant_of(source)) {
            (_, Some(bits)) => constant(bits, halves),
            (size, _) if size >= halves => self.split(source, halves)[0],
            _ if halves == 2 => self.compute(Operation::bitwise(A), 2, [source, ZERO]),
            _ => {
                let low = self.resize(source, 2);
                self.collect(&[low, constant(0, 2)])
            }
        }
    }

    /// The low half of a 64-bit `source` whose high half is known to be zero, or else `source`.
    pub(crate) fn significant(&self, source: Source) -> Source {
        match source {
            Source::Constant { bits, size: 4 } if bits >> 32 == 0 => constant(bits, 2),
            Source::Register(value) => match self.parts[value][..] {
                [low, Source::Constant { bits: 0, size: 2 }] if self.halves(low) == 2 => low,
                _ => source,
            },
            _ => source,
        }
    }

    /// Whether a 32-bit `source` was put together with a high half.
    pub(crate) fn has_high_half(&self, source: Source) -> bool {
        source.register().map_or(constant_of(source) > Some(0xffff), |value| self.parts[value].len() == 2)
    }

    /// Applies `each` to the 32-bit halves of 64-bit sources, or else to the sources as they are.
    pub(crate) fn by_words<const N: usize>(
        &mut self,
        sources: [Source; N],
        mut each: impl FnMut(&mut Self, [Source; N]) -> Source,
    ) -> Source {
        if self.halves(sources[0]) <= 2 {
            return each(self, sources);
        }
        let words = sources.map(|source| self.split(source, 2));
        let results = [0, 1].map(|word| each(self, words.each_ref().map(|words| words[word])));
        self.collect(&results)
    }

    pub(crate) fn special(&mut self, register: SpecialRegister, halves: u8) -> Source {
        self.compute(Operation::from(Opcode::GetSpecial).with(Setting::SpecialRegister, register), halves, [ZERO; 0])
    }

    /// As wide as `a`.
    pub(crate) fn bitwise(&mut self, table: u8, a: Source, b: Source) -> Source {
        self.by_words([a, b], |code, words| code.compute(Operation::bitwise(table), code.halves(words[0]), words))
    }

    pub(crate) fn mask(&mut self, source: Source, mask: u64) -> Source {
        let halves = self.halves(source);
        match constant_of(source) {
            Some(bits) => constant(bits & mask, halves),
            None => self.bitwise(A & B, source, constant(mask, halves)),
        }
    }

    pub(crate) fn add_constant(&mut self, source: Source, addend: u64) -> Source {
        let halves = self.halves(source);
        match constant_of(source) {
            Some(bits) => constant(bits.wrapping_add(addend), halves),
            None if addend == 0 => source,
            None => self.compute(Opcode::Add, halves, [source, constant(addend, halves)]),
        }
    }

    /// As wide as `a`.
    pub(crate) fn add(&mut self, a: Source, b: Source) -> Source {
        self.compute(Opcode::Add, self.halves(a), [a, b])
    }

    /// In 32 bits.
    pub(crate) fn multiply_add(&mut self, source: Source, factor: u32, addend: u32) -> Source {
        let (factor, addend) = (u64::from(factor), u64::from(addend));
        match constant_of(source) {
            Some(bits) => constant(bits.wrapping_mul(factor).wrapping_add(addend), 2),
            None => self.compute(Opcode::MultiplyAdd, 2, [source, constant(factor, 2), constant(addend, 2)]),
        }
    }

    /// The distance counts modulo 128, as for every shift of the hardware.
    pub(crate) fn shift_left(&mut self, source: Source, distance: Source) -> Source {
        let halves = self.halves(source);
        match (constant_of(source), constant_of(distance)) {
            (_, Some(0)) => source,
            (Some(bits), Some(distance @ ..64)) => constant(bits << distance, halves),
            // The adder is faster than the shifter, and can be fused.
            (_, Some(distance)) if distance <= MOST_SUM_SHIFT.into() => {
                self.compute(Operation::from(Opcode::Add).with(Setting::Shift, distance as u8), halves, [ZERO, source])
            }
            _ => self.compute(Opcode::InsertField, halves, [ZERO, source, distance]),
        }
    }

    pub(crate) fn shift_right(&mut self, source: Source, distance: Source) -> Source {
        let halves = self.halves(source);
        match (constant_of(source), constant_of(distance)) {
            (Some(bits), Some(distance @ 0..64)) => constant(bits >> distance, halves),
            _ => self.compute(Opcode::ExtractField, halves, [ZERO, source, distance]),
        }
    }

    /// `compared[0] condition compared[1] ? chosen[0] : chosen[1]`
    pub(crate) fn choose(&mut self, condition: IntegerCondition, compared: [Source; 2], chosen: [Source; 2]) -> Source {
        self.by_words(chosen, |builder, [yes, no]| {
            builder.compute(
                comparing(Opcode::IntegerSelect, condition),
                builder.halves(yes),
                [compared[0], compared[1], yes, no],
            )
        })
    }

    /// `condition ? yes : no`
    pub(crate) fn select(&mut self, condition: Source, yes: Source, no: Source) -> Source {
        self.choose(IntegerCondition::Equal, [condition, ZERO], [no, yes])
    }

    pub(crate) fn equals(&mut self, a: Source, b: Source) -> Source {
        self.choose(IntegerCondition::Equal, [a, b], [immediate(1), ZERO])
    }

    /// Copies a float, applying its modifiers and rounding it to `halves`.
    pub(crate) fn float_move(&mut self, operand: Operand, halves: u8, saturate: bool) -> Source {
        let opcode = if self.halves(operand.source).max(halves) == 1 { Opcode::HalfAdd } else { Opcode::FloatAdd };
        self.compute(
            Operation::from(opcode).with(Setting::Saturate, saturate),
            halves,
            [operand, float(-0.0, 1).into()],
        )
    }
}
