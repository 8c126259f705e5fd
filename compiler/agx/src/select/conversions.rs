//! ALU instructions that change a value's size or type.

use nir_backend::Source;
use nir_ir::ops::AluOp::{self, *};

use nir_ir::ops::Kind;

use super::Selector;
use crate::builder::sign_extended;
use crate::isa::settings::Conversion;
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ZERO, constant, constant_of, immediate};

pub(super) fn converting(conversion: Conversion) -> Operation {
    Operation::from(Opcode::Convert).with(Setting::Conversion, conversion)
}

impl Selector<'_> {
    /// `bits` is the size of the sources.
    pub(super) fn conversion(&mut self, op: AluOp, bits: u8, sources: &[Source]) -> Option<Source> {
        let (source, halves) = (*sources.first()?, self.result_halves());
        Some(match op {
            u2u8 | i2i8 => {
                let low = self.code.resize(source, 1);
                self.code.mask(low, 0xff)
            }
            u2u16 | u2u32 => self.code.resize(source, halves),
            i2i16 | i2i32 => self.sign_extend(source, bits, halves),
            pack_32_2x16_split | pack_64_2x32_split => self.code.collect(sources),
            unpack_32_2x16_split_x | unpack_64_2x32_split_x => self.code.split(source, halves)[0],
            unpack_32_2x16_split_y | unpack_64_2x32_split_y => *self.code.split(source, halves).get(1)?,
            f2f16 | f2f16_rtne | f2f32 => self.code.float_move(source.into(), halves, false),
            u2f16 | u2f32 => self.integer_to_float(source, bits, false, halves),
            i2f16 | i2f32 => self.integer_to_float(source, bits, true, halves),
            f2u16 => self.code.compute(converting(Conversion::ToU16), halves, [source]),
            f2i16 => self.code.compute(converting(Conversion::ToS16), halves, [source]),
            f2u32 => self.code.compute(converting(Conversion::ToU32), halves, [source]),
            f2i32 => self.code.compute(converting(Conversion::ToS32), halves, [source]),
            _ => return None,
        })
    }

    pub(super) fn float_of_size(&mut self, source: Source, halves: u8) -> Source {
        match source {
            _ if self.code.halves(source) == halves => source,
            Source::Constant { bits, size } => crate::builder::float(nir_ir::float::to_f64(16 * size, bits), halves),
            _ => self.code.float_move(source.into(), halves, false),
        }
    }

    /// A float of `kind` keeps its value, and an integer its low bits.
    pub(super) fn converted(&mut self, source: Source, kind: Kind, halves: u8) -> Source {
        if kind == Kind::Float { self.float_of_size(source, halves) } else { self.code.resize(source, halves) }
    }

    /// A signed `source` of `bits`, cut or extended to `halves`.
    pub(super) fn sign_extend(&mut self, source: Source, bits: u8, halves: u8) -> Source {
        match constant_of(source) {
            Some(value) => constant(nir_ir::Shape::scalar(bits).signed(value) as u64, halves),
            None if bits == 8 => {
                let top = self.code.shift_left(source, immediate(8));
                self.code.compute(Opcode::ShiftRightSigned, halves, [top, immediate(8)])
            }
            None if self.code.halves(source) < halves => {
                self.code.compute(Opcode::Add, halves, [sign_extended(source), ZERO.into()])
            }
            None => self.code.resize(source, halves),
        }
    }

    pub(super) fn integer_to_float(&mut self, source: Source, bits: u8, is_signed: bool, halves: u8) -> Source {
        let conversion = match (bits, is_signed) {
            (8, true) => Conversion::FromS8,
            (16, true) => Conversion::FromS16,
            (_, true) => Conversion::FromS32,
            (8 | 16, false) => Conversion::FromU16,
            (_, false) => Conversion::FromU32,
        };
        self.code.compute(converting(conversion).with(Setting::RoundToNearest, true), halves, [source])
    }
}
