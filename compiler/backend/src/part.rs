//! Values and copies taken one register at a time, as the allocator and its checker see them.

use crate::{Instruction, Program, Source, Value};

/// One register's worth of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub(crate) value: Value,
    pub(crate) offset: u8,
}

impl Part {
    pub(crate) fn next(self) -> Self {
        Self { offset: self.offset + 1, ..self }
    }
}

impl<O> Program<O> {
    pub(crate) fn parts(&self, value: Value) -> impl Iterator<Item = Part> + use<O> {
        (0..self.values[value].size).map(move |offset| Part { value, offset })
    }

    /// Each part that `copy` writes, with what it gets.
    pub(crate) fn copied_parts(&self, copy: &Instruction<O>) -> impl Iterator<Item = (Part, Source<Part>)> {
        let bits = copy.results.first().map_or(0, |result| self.class_of(result.value).bits);
        let sources =
            copy.operands.iter().flat_map(move |operand| operand.source.parts(bits, |value| self.parts(value)));
        copy.results.iter().flat_map(|result| self.parts(result.value)).zip(sources)
    }
}

impl<R: Copy> Source<R> {
    /// This source in pieces of one register, which is `bits` wide. `split` takes its registers apart.
    pub(crate) fn parts<P: Iterator>(
        self,
        bits: u8,
        split: impl FnOnce(R) -> P,
    ) -> impl Iterator<Item = Source<P::Item>> {
        let (mut registers, mut offset) = (self.register().map(split), 0);
        std::iter::from_fn(move || {
            let part = match self {
                Self::Register(_) => Source::Register(registers.as_mut()?.next()?),
                Self::Constant { size, .. } | Self::Special { size, .. } | Self::Undefined { size }
                    if offset == size =>
                {
                    return None;
                }
                Self::Constant { bits: whole, .. } => {
                    let shifted = whole.unbounded_shr(u32::from(offset) * u32::from(bits));
                    Source::Constant { bits: shifted & !u64::MAX.unbounded_shl(bits.into()), size: 1 }
                }
                Self::Special { first, .. } => Source::Special { first: first + u16::from(offset), size: 1 },
                Self::Undefined { .. } => Source::Undefined { size: 1 },
            };
            offset += 1;
            Some(part)
        })
    }
}
