//! Scalar ALU instructions. Preparation lowers whatever [`is_native`] leaves out.

use nir_backend::{Modifiers, Operand, Source};
use nir_eval::alu::FloatControls;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::{AluFlags, Instr, Op as NirOp};
use smallvec::{SmallVec, smallvec};

use super::{Result, Selector, halves_for};
use crate::builder::{Builder, Parts, negated, sign_extended};
use crate::isa::settings::truth_table::{A, B, not};
use crate::isa::settings::{FloatCondition, IntegerCondition};
use crate::isa::{MOST_SUM_SHIFT, Opcode, Operation, Setting};
use crate::op::{ZERO, constant, constant_of, immediate};

const TRUE: Source = immediate(1);

/// Whether `op` is selected as it is, at this size of its unsized operands.
pub(crate) fn is_native(op: AluOp, bits: u8) -> bool {
    let sizes: &[u8] = match op {
        bcsel => &[1, 8, 16, 32, 64],
        iand | ior | ixor | ieq | ine => &[1, 8, 16, 32],
        inot => &[1, 16, 32],
        ult | uge | umin | umax | u2u8 | u2u16 | u2u32 | i2i8 | i2i16 | i2i32 | u2f16 | u2f32 | i2f16 | i2f32 => {
            &[8, 16, 32]
        }
        iadd | isub => &[16, 32, 64],
        ineg | imul | umul_high | imul_high | imadshl_agx | imsubshl_agx | iadd_sat | isub_sat | uadd_sat
        | usub_sat | ilt | ige | imin | imax | ishl | ishr | ushr | bit_count | ufind_msb | bounds_agx => &[16, 32],
        fadd | fsub | fmul | ffma | fneg | fabs | fsat | fmin | fmax | fmin_agx | fmax_agx | feq | fneu | flt | fge
        | ffloor | fceil | ftrunc | fround_even | frcp | frsq | fsqrt | flog2 | fexp2 | fsin_agx => &[16, 32],
        f2f16 | f2f16_rtne | f2f32 | f2i16 | f2i32 | f2u16 | f2u32 => &[16, 32],
        bitfield_reverse | ubitfield_extract | ibitfield_extract | bitfield_insert | extr_agx => &[32],
        interleave | interleave_agx => &[16, 32],
        pack_32_2x16_split | unpack_64_2x32_split_x | unpack_64_2x32_split_y => &[32],
        unpack_32_2x16_split_x | unpack_32_2x16_split_y => &[16],
        pack_64_2x32_split | umul_2x32_64 | imul_2x32_64 => &[64],
        _ if op.is_derivative() => &[16, 32],
        _ => &[],
    };
    sizes.contains(&bits)
}

impl Selector<'_> {
    pub(super) fn alu(&mut self, instr: Instr, op: AluOp, flags: AluFlags) -> Result<Parts> {
        let lanes = |operand: nir_ir::Operand| operand.swizzle.iter().map(move |component| (operand.value, component));
        let sources: SmallVec<[Source; 4]> = self
            .body
            .operands(instr)
            .flat_map(lanes)
            .map(|(value, component)| self.component(value, component))
            .collect();
        if op == mov || op.is_vec() {
            return Ok(sources.into_iter().collect());
        }
        let unsized_source = op.signature().inputs.iter().position(|input| input.ty.bits == 0);
        let bits = unsized_source.map_or(self.result().bits, |index| self.source_bits(index));
        if !is_native(op, bits) || self.result().components != 1 {
            return Err(self.error(format_args!("on {bits}-bit values is not supported on this target")));
        }
        self.require_float_mode(op, bits)?;
        if let Some(derivative) = op.derivative() {
            return self.derivative(derivative, &sources);
        }
        let special = match op {
            fadd | fsub => self.fused_multiply_add(instr, op, flags),
            iand | ior if bits == 1 => Some(self.logic(instr, op, [sources[0], sources[1]])),
            _ => None,
        };
        let result = special.or_else(|| self.conversion(op, bits, &sources));
        Ok(smallvec![result.map_or_else(|| self.arithmetic(op, flags, bits, &sources), Ok)?])
    }

    /// `op`, which gives a boolean or a value as large as its operands, or a count of bits.
    fn arithmetic(&mut self, op: AluOp, flags: AluFlags, bits: u8, sources: &[Source]) -> Result<Source> {
        let sources = [0, 1, 2, 3].map(|index| sources.get(index).copied().unwrap_or(ZERO));
        let flags = flags | FloatControls::from(self.nir.float_mode).demands(bits);
        let (code, halves) = (&mut self.code, halves_for(bits));
        let result = code.comparison(op, flags, sources).or_else(|| code.integer_arithmetic(op, halves, sources));
        let result = result
            .or_else(|| code.bit_arithmetic(op, bits, sources))
            .or_else(|| code.float_arithmetic(op, halves, sources));
        result.ok_or_else(|| self.error("is not supported with these operands"))
    }

    /// A sum with a product that has no other use, where both may be contracted.
    fn fused_multiply_add(&mut self, sum: Instr, op: AluOp, flags: AluFlags) -> Option<Source> {
        let is_free_product = |&index: &usize| {
            let value = self.body.source(sum, index);
            let may_contract =
                matches!(self.body.op(value), NirOp::Alu(fmul, own) if !(*own | flags).contains(AluFlags::NO_CONTRACT));
            may_contract && self.body.only_use(value).is_some() && self.body.block_of(value) == self.body.block_of(sum)
        };
        let index = (0..2).find(is_free_product)?;
        let product = self.body.source(sum, index);
        let [a, b, c] = [(product, 0), (product, 1), (sum, 1 - index)].map(|(instr, index)| {
            let operand = self.body.operand(instr, index);
            self.component(operand.value, operand.swizzle.get(0))
        });
        let operands = match (op, index) {
            (fsub, 0) => [a.into(), b.into(), negated(c)],
            (fsub, _) => [negated(a), b.into(), c.into()],
            _ => [a, b, c].map(Operand::from),
        };
        let halves = self.result_halves();
        Some(self.code.compute(
            if halves == 1 { Opcode::HalfMultiplyAdd } else { Opcode::FloatMultiplyAdd },
            halves,
            operands,
        ))
    }

    /// `a && b` and `a || b` as a select, into which the comparison that makes `a` can be fused.
    fn logic(&mut self, instr: Instr, op: AluOp, [a, b]: [Source; 2]) -> Source {
        let gains = |value| {
            let is_comparison = matches!(
                self.body.op(value).alu(),
                Some(ieq | ine | ilt | ige | ult | uge | feq | fneu | flt | fge | inot)
            );
            (is_comparison, self.body.only_use(value).is_some())
        };
        let (a, b) =
            if gains(self.body.source(instr, 1)) > gains(self.body.source(instr, 0)) { (b, a) } else { (a, b) };
        if op == iand { self.code.select(a, b, ZERO) } else { self.code.select(a, TRUE, b) }
    }
}

impl Builder {
    pub(super) fn choose_by_float(
        &mut self,
        condition: FloatCondition,
        [a, b]: [Source; 2],
        [yes, no]: [Source; 2],
    ) -> Source {
        self.compute(
            Operation::from(Opcode::FloatSelect).with(Setting::FloatCondition, condition),
            self.halves(yes),
            [a, b, yes, no],
        )
    }

    fn comparison(&mut self, op: AluOp, flags: AluFlags, [a, b, c, _]: [Source; 4]) -> Option<Source> {
        use IntegerCondition::*;
        let (holds, fails) = ([TRUE, ZERO], [ZERO, TRUE]);
        Some(match op {
            bcsel => self.select(a, b, c),
            ieq => self.choose(Equal, [a, b], holds),
            ine => self.choose(Equal, [a, b], fails),
            ult => self.choose(UnsignedLess, [a, b], holds),
            uge => self.choose(UnsignedLess, [a, b], fails),
            ilt => self.choose(SignedLess, [a, b], holds),
            ige => self.choose(SignedLess, [a, b], fails),
            umin => self.choose(UnsignedLess, [a, b], [a, b]),
            umax => self.choose(UnsignedGreater, [a, b], [a, b]),
            imin => self.choose(SignedLess, [a, b], [a, b]),
            imax => self.choose(SignedGreater, [a, b], [a, b]),
            // NIR types it as signed, but Asahi compares offsets, which are not.
            bounds_agx => self.choose(UnsignedGreater, [b, c], [constant(0, self.halves(a)), a]),
            feq => self.choose_by_float(FloatCondition::Equal, [a, b], holds),
            fneu => self.choose_by_float(FloatCondition::Equal, [a, b], fails),
            flt => self.choose_by_float(FloatCondition::Less, [a, b], holds),
            fge => self.choose_by_float(FloatCondition::GreaterOrEqual, [a, b], holds),
            fmin | fmin_agx | fmax | fmax_agx => {
                let orders_zeros = flags.intersects(AluFlags::PRESERVE_SIGNED_ZERO | AluFlags::NO_TRANSFORM);
                self.float_extreme(matches!(op, fmin | fmin_agx), orders_zeros && matches!(op, fmin | fmax), [a, b])
            }
            _ => return None,
        })
    }

    pub(super) fn float_extreme(&mut self, is_min: bool, orders_zeros: bool, [a, b]: [Source; 2]) -> Source {
        let condition = if is_min { FloatCondition::LessOrNumber } else { FloatCondition::GreaterOrNumber };
        let extreme = self.choose_by_float(condition, [a, b], [a, b]);
        if !orders_zeros {
            return extreme;
        }
        // The hardware takes the two zeros as equal. As integers they are in order.
        let order = if is_min { IntegerCondition::SignedLess } else { IntegerCondition::SignedGreater };
        let zero = self.choose(order, [a, b], [a, b]);
        self.choose_by_float(FloatCondition::Equal, [a, b], [zero, extreme])
    }

    fn integer_arithmetic(&mut self, op: AluOp, halves: u8, [a, b, c, d]: [Source; 4]) -> Option<Source> {
        let signed =
            |is_signed: bool| [a, b].map(|source| if is_signed { sign_extended(source) } else { source.into() });
        let saturating = |opcode| Operation::from(opcode).with(Setting::Saturate, true);
        Some(match op {
            iadd => self.compute(Opcode::Add, halves, [self.significant(a), self.significant(b)]),
            isub => self.compute(Opcode::Subtract, halves, [self.significant(a), self.significant(b)]),
            ineg => self.compute(Opcode::Subtract, halves, [ZERO, a]),
            iadd_sat | uadd_sat => self.compute(saturating(Opcode::Add), halves, signed(op == iadd_sat)),
            isub_sat | usub_sat => self.compute(saturating(Opcode::Subtract), halves, signed(op == isub_sat)),
            imul => self.compute(Opcode::MultiplyAdd, halves, [a, b, ZERO]),
            imul_2x32_64 | umul_2x32_64 | imul_high | umul_high => {
                let ([a, b], size) = (signed(matches!(op, imul_2x32_64 | imul_high)), self.halves(a));
                let product = self.compute(Opcode::MultiplyAdd, 2 * size, [a, b, ZERO.into()]);
                if halves == size { self.split(product, size)[1] } else { product }
            }
            imadshl_agx | imsubshl_agx => {
                let (term, shift) = match constant_of(d).filter(|&shift| shift <= MOST_SUM_SHIFT.into()) {
                    Some(shift) => (c, shift as u8),
                    None => (self.shift_left(c, d), 0),
                };
                let is_plain = constant_of(b) == Some(1);
                let sum = if is_plain { Opcode::Add } else { Opcode::MultiplyAdd };
                let operation = Operation::from(if op == imadshl_agx { sum } else { sum.opposite_sum()? })
                    .with(Setting::Shift, shift);
                self.compute(operation, halves, [a].into_iter().chain((!is_plain).then_some(b)).chain([term]))
            }
            _ => return None,
        })
    }

    fn bit_arithmetic(&mut self, op: AluOp, bits: u8, [a, b, c, d]: [Source; 4]) -> Option<Source> {
        let field = |opcode, width: u64| Operation::bit_field(opcode, width.min(32) as u8);
        Some(match op {
            inot if bits == 1 => self.equals(a, ZERO),
            inot => self.bitwise(not(A), a, ZERO),
            iand => self.bitwise(A & B, a, b),
            ior => self.bitwise(A | B, a, b),
            ixor => self.bitwise(A ^ B, a, b),
            ishl | ushr | ishr => {
                let distance = self.mask(b, u64::from(bits) - 1);
                match op {
                    ishl => self.shift_left(a, distance),
                    ushr => self.shift_right(a, distance),
                    _ => self.compute(Opcode::ShiftRightSigned, self.halves(a), [a, distance]),
                }
            }
            bit_count => self.compute(Opcode::CountBits, 2, [a]),
            ufind_msb => self.compute(Opcode::FindHighestBit, 2, [a]),
            bitfield_reverse => self.compute(Opcode::ReverseBits, 2, [a]),
            interleave | interleave_agx => self.compute(Opcode::Interleave, 2, [a, b]),
            extr_agx => self.compute(field(Opcode::ExtractFromPair, constant_of(d)?), 2, [a, b, c]),
            ubitfield_extract => match (constant_of(b), constant_of(c)) {
                (Some(0), Some(width @ ..=32)) => self.mask(a, (1 << width) - 1),
                (_, Some(width @ 1..)) => self.compute(field(Opcode::ExtractField, width), 2, [ZERO, a, b]),
                _ => {
                    let moved = self.shift_right(a, b);
                    self.compute(Opcode::InsertField, 2, [moved, ZERO, c])
                }
            },
            ibitfield_extract => self.extract_signed(a, b, c),
            bitfield_insert => match constant_of(d) {
                Some(width @ 1..) => self.compute(field(Opcode::InsertField, width), 2, [a, b, c]),
                _ => {
                    // Flip the bits of the field that differ.
                    let old = self.shift_right(a, c);
                    let differences = self.bitwise(A ^ B, old, b);
                    let within = self.compute(Opcode::InsertField, 2, [differences, ZERO, d]);
                    let flips = self.shift_left(within, c);
                    self.bitwise(A ^ B, a, flips)
                }
            },
            _ => return None,
        })
    }

    /// Moves the field to the top, and back down with its sign.
    fn extract_signed(&mut self, source: Source, offset: Source, width: Source) -> Source {
        let mut subtract = |a: Source, b: Source| match constant_of(b) {
            Some(b) => self.add_constant(a, b.wrapping_neg()),
            None => self.compute(Opcode::Subtract, 2, [a, b]),
        };
        let spare = subtract(constant(32, 2), width);
        let above = subtract(spare, offset);
        let top = self.shift_left(source, above);
        let field = self.compute(Opcode::ShiftRightSigned, 2, [top, spare]);
        if constant_of(width).is_some_and(|width| width != 0) {
            field
        } else {
            self.select(width, field, constant(0, 2))
        }
    }

    fn float_arithmetic(&mut self, op: AluOp, halves: u8, [a, b, c, _]: [Source; 4]) -> Option<Source> {
        let sized = |half, single| if halves == 1 { half } else { single };
        let absolute = Operand { modifiers: Modifiers { absolute: true, ..Modifiers::default() }, ..a.into() };
        Some(match op {
            fadd => self.compute(sized(Opcode::HalfAdd, Opcode::FloatAdd), halves, [a, b]),
            fsub => self.compute(sized(Opcode::HalfAdd, Opcode::FloatAdd), halves, [a.into(), negated(b)]),
            fmul => self.compute(sized(Opcode::HalfMultiply, Opcode::FloatMultiply), halves, [a, b]),
            ffma => self.compute(sized(Opcode::HalfMultiplyAdd, Opcode::FloatMultiplyAdd), halves, [a, b, c]),
            fneg => self.float_move(negated(a), halves, false),
            fabs => self.float_move(absolute, halves, false),
            fsat => self.float_move(a.into(), halves, true),
            ffloor => self.compute(Opcode::Floor, halves, [a]),
            fceil => self.compute(Opcode::Ceiling, halves, [a]),
            ftrunc => self.compute(Opcode::Truncate, halves, [a]),
            fround_even => self.compute(Opcode::RoundToEven, halves, [a]),
            frcp => self.compute(Opcode::Reciprocal, halves, [a]),
            frsq => self.compute(Opcode::InverseRoot, halves, [a]),
            flog2 => self.compute(Opcode::Log2, halves, [a]),
            fexp2 => self.compute(Opcode::Exp2, halves, [a]),
            fsqrt => {
                let inverse = self.compute(Opcode::InverseRootForRoot, 2, [a]);
                self.compute(Opcode::FloatMultiply, halves, [a, inverse])
            }
            fsin_agx => {
                let angle = self.compute(Opcode::FoldAngle, 2, [a]);
                let ratio = self.compute(Opcode::SineOverAngle, 2, [angle]);
                self.compute(Opcode::FloatMultiply, halves, [ratio, angle])
            }
            _ => return None,
        })
    }
}
