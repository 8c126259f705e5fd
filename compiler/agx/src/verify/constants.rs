//! Recovers the constants that Asahi uploads as uniforms, and does not print.
//!
//! Its IR reads such a uniform where the NIR has the constant:
//!
//! ```text
//! 32 %5 = fmul %2 (0.072200), %4.y            5 = fmul u15, 78
//! ```
//!
//! A statement counts only if all of its sources line up with those of its NIR instruction, and a uniform only if all
//! the statements that count agree on it. Nothing is taken from the machine code, so no fault in that is explained away.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use half::f16;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{Intrinsic, TexSource};
use nir_ir::{Body, Instr, Op, Operand, Value};
use rustc_hash::FxHashMap;

use super::backend_ir::{Kind, Source, Statement};
use crate::isa::Span;

/// What the NIR has for each source of a statement. `None` is one that only Asahi's IR has.
type Expected = Vec<Option<Operand>>;

/// The kinds of statement that have no result of the NIR's, and so are told by their order.
const COUNTED: [Kind; 7] =
    [Kind::If, Kind::Texture, Kind::ImageLoad, Kind::ImageWrite, Kind::DeviceStore, Kind::LocalStore, Kind::StackStore];

struct Recovery<'a> {
    body: &'a Body,
    named_uniforms: &'a FixedBitSet,
    /// The statement that defines each value.
    definitions: FxHashMap<u32, &'a Statement>,
    /// `None` where statements disagree.
    halves: BTreeMap<u16, Option<u16>>,
}

/// By half of the uniform file. `body` is the main function, and `named_uniforms` are those that hold no constant.
pub(super) fn recover(body: &Body, backend_ir: &[String], named_uniforms: &FixedBitSet) -> BTreeMap<u16, u16> {
    let statements: Vec<_> = backend_ir.iter().map(|line| Statement::parse(line)).collect();
    let definitions = statements.iter().flat_map(|it| it.results.iter().map(move |&result| (result, it))).collect();
    let mut recovery = Recovery { body, named_uniforms, definitions, halves: BTreeMap::new() };

    let by_number: FxHashMap<u32, Instr> = body.instrs().filter_map(|it| Some((body[it].number?, it))).collect();
    let exports = body.instrs().filter(|&instr| body.op(instr).intrinsic() == Some(Intrinsic::export_agx));
    let exports: FxHashMap<_, _> =
        exports.map(|it| (body.op(it).indices().and_then(|it| it.base().known()), it)).collect();
    for statement in &statements {
        let instr = match statement.sources[..] {
            [_, Source::Immediate(base), ..] if statement.kind == Kind::Export => {
                exports.get(&base.map(u32::cast_signed))
            }
            _ => statement.results.iter().find_map(|result| by_number.get(result)),
        };
        instr.inspect(|&&instr| recovery.compare(statement, instr));
    }
    for kind in COUNTED {
        let theirs: Vec<_> = statements.iter().filter(|statement| statement.kind == kind).collect();
        let instrs: Vec<_> = body.instrs().filter(|&instr| counted_kind(body.op(instr)) == Some(kind)).collect();
        if theirs.len() == instrs.len() {
            theirs.into_iter().zip(instrs).for_each(|(statement, instr)| recovery.compare(statement, instr));
        }
    }
    recovery.halves.into_iter().filter_map(|(half, bits)| Some((half, bits?))).collect()
}

fn counted_kind(op: &Op) -> Option<Kind> {
    Some(match (op, op.intrinsic().map(Intrinsic::on_indexed_image)) {
        (Op::If, _) => Kind::If,
        (Op::Tex(_), _) => Kind::Texture,
        (_, Some(Intrinsic::image_load | Intrinsic::image_sparse_load)) => Kind::ImageLoad,
        (_, Some(Intrinsic::image_store)) => Kind::ImageWrite,
        (_, Some(Intrinsic::store_agx)) => Kind::DeviceStore,
        (_, Some(Intrinsic::store_shared)) => Kind::LocalStore,
        (_, Some(Intrinsic::store_scratch)) => Kind::StackStore,
        _ => return None,
    })
}

impl Recovery<'_> {
    fn compare(&mut self, statement: &Statement, instr: Instr) {
        // The high half of a product is split off the whole.
        let statement = match (statement.kind, self.body.op(instr), statement.sources.first()) {
            (Kind::Split, Op::Alu(umul_high | imul_high, _), Some(Source::Value(whole))) => {
                self.definitions.get(whole).copied()
            }
            (Kind::Split, ..) => None,
            _ => Some(statement),
        };
        let found = statement.and_then(|it| self.line_up(&it.sources, &self.expected(it, instr)?));
        for (span, bits) in
            found.into_iter().chain(statement.and_then(|it| self.comparator_and_offset(it, instr))).flatten()
        {
            for (index, half) in (span.first..span.first + span.halves).enumerate() {
                let bits = Some((bits >> (16 * index)) as u16);
                let known = self.halves.entry(half).or_insert(bits);
                *known = bits.filter(|_| *known == bits);
            }
        }
    }

    /// A texture access that has both takes them as one vector, which the NIR doesn't have.
    fn comparator_and_offset(&self, statement: &Statement, instr: Instr) -> Option<Vec<(Span, u64)>> {
        let (Kind::Texture, &Source::Value(pair)) = (statement.kind, statement.sources.get(5)?) else { return None };
        let role = |role| self.body.tex_source(instr, role).map(|value| Some(self.body.whole(value)));
        let collect = self.definitions.get(&pair).filter(|it| it.kind == Kind::Collect)?;
        self.line_up(&collect.sources, &[role(TexSource::comparator)?, role(TexSource::backend2)?])
    }

    /// The constant that each unnamed uniform among `sources` stands for. `None` if they do not fit the NIR.
    fn line_up(&self, sources: &[Source], expected: &[Option<Operand>]) -> Option<Vec<(Span, u64)>> {
        let mut found = Vec::new();
        for (&source, operand) in sources.get(..expected.len())?.iter().zip(expected) {
            let Some(operand) = *operand else { continue };
            match source {
                Source::Uniform(span) if !self.named_uniforms.contains(span.first.into()) => {
                    found.push((span, self.constant(operand, span.halves)?));
                }
                Source::Immediate(_)
                    if !matches!(self.body.op(self.origin(operand).value), Op::Const(_) | Op::Undef) =>
                {
                    return None;
                }
                Source::Value(vector) if operand.swizzle.lanes() > 1 => {
                    let Some(collect) = self.definitions.get(&vector).filter(|it| it.kind == Kind::Collect) else {
                        continue;
                    };
                    let count = collect.sources.len().min(operand.swizzle.lanes().into());
                    let lanes: Expected = (0..count as u8).map(|lane| Some(operand.lane(lane))).collect();
                    found.extend(self.line_up(&collect.sources, &lanes)?);
                }
                _ => {}
            }
        }
        Some(found)
    }

    /// The first lane of `operand`, from before any vector was made of it.
    fn origin(&self, operand: Operand) -> Operand {
        match self.body.op(operand.value) {
            Op::Alu(op, _) if op.is_vec() => self.body.operand(operand.value, operand.swizzle.get(0).into()),
            _ => operand.lane(0),
        }
    }

    /// What a uniform of `halves` must hold to stand for `operand`.
    fn constant(&self, operand: Operand, halves: u16) -> Option<u64> {
        let origin = self.origin(operand);
        let bits = *self.body.constant(origin.value)?.get(usize::from(origin.swizzle.get(0)))?;
        match (u16::from(self.body.shape(origin.value).bits.div_ceil(16)), halves) {
            (own, _) if own == halves => Some(bits),
            // A float is narrowed if that loses nothing.
            (2, 1) => {
                let half = f16::from_f32(f32::from_bits(bits as u32));
                (u64::from(half.to_f32().to_bits()) == bits).then_some(half.to_bits().into())
            }
            _ => None,
        }
    }

    fn expected(&self, statement: &Statement, instr: Instr) -> Option<Expected> {
        let body = self.body;
        let pick = |order: &[usize]| Some(order.iter().map(|&index| body.operands(instr).nth(index)).collect());
        let role = |role| body.tex_source(instr, role).map(|value| body.whole(value));
        match (body.op(instr), statement.kind) {
            (Op::Alu(fsat, _), _) if statement.saturates => match body.op(body.source(instr, 0)) {
                Op::Alu(fadd | fmul | ffma, _) => Some(body.operands(body.source(instr, 0)).map(Some).collect()),
                _ => None,
            },
            (Op::Alu(op, _), _) => self.expected_of_alu(statement, instr, *op),
            (Op::Phi, _) => Some(body.operands(instr).map(Some).collect()),
            (Op::If, _) => self.comparison(body.source(instr, 0)).map(|(operands, _)| operands),
            (Op::Tex(_), Kind::Texture) => {
                let level = role(TexSource::lod).or(role(TexSource::bias)).or(role(TexSource::lod_bias_min_agx));
                let extras = role(TexSource::comparator).xor(role(TexSource::backend2));
                Some(vec![role(TexSource::backend1), level, None, None, None, extras])
            }
            (_, Kind::ImageLoad) => pick(&[1, 3]),
            (_, Kind::ImageWrite) => pick(&[3, 1]),
            (_, Kind::DeviceStore | Kind::LocalStore) => pick(&[0, 1]),
            (_, Kind::StackStore | Kind::Export) => pick(&[0]),
            (Op::Intrinsic(Intrinsic::load_shared | Intrinsic::load_agx | Intrinsic::load_constant_agx, _), _) => {
                pick(&[0])
            }
            (Op::Intrinsic(Intrinsic::read_invocation | Intrinsic::reduce | Intrinsic::exclusive_scan, _), _) => {
                pick(&[0])
            }
            _ => None,
        }
    }

    fn expected_of_alu(&self, statement: &Statement, instr: Instr, op: AluOp) -> Option<Expected> {
        let operand = |index| self.body.operands(instr).nth(index);
        let [a, b, c] = [0, 1, 2].map(operand);
        Some(match op {
            fadd | fmul | iadd | isub | imul | iand | ior | ixor | ishr | interleave => vec![a, b],
            iadd_sat | isub_sat | uadd_sat | usub_sat | umul_2x32_64 | imul_2x32_64 | umul_high | imul_high => {
                vec![a, b]
            }
            feq | fneu | flt | fge | ieq | ine | ilt | ige | ult | uge => vec![a, b],
            pack_32_2x16_split | pack_64_2x32_split => vec![a, b],
            imadshl_agx | imsubshl_agx if statement.kind == Kind::Add => vec![a, c],
            ffma | extr_agx | imadshl_agx | imsubshl_agx => vec![a, b, c],
            ishl | ushr | ubitfield_extract => vec![None, a, b],
            fmin | fmax | fmin_agx | fmax_agx | imin | imax | umin | umax => vec![a, b, a, b],
            bounds_agx => vec![b, c, None, a],
            bcsel => match self.comparison(a?.value) {
                Some((compared, is_inverted)) => [compared, if is_inverted { vec![c, b] } else { vec![b, c] }].concat(),
                // Any other condition is compared with zero.
                None => match statement.sources.first()? {
                    &Source::Value(number) if self.body[a?.value].number != Some(number) => return None,
                    _ => vec![a, None, c, b],
                },
            },
            _ if op.is_vec() => self.body.operands(instr).map(Some).collect(),
            _ => return None,
        })
    }

    /// The operands of a condition that is a comparison, and whether the hardware has only its opposite.
    fn comparison(&self, condition: Value) -> Option<(Expected, bool)> {
        let is_inverted = match self.body.op(condition) {
            Op::Alu(feq | flt | fge | ieq | ilt | ult, _) => false,
            Op::Alu(fneu | ine | ige | uge, _) => true,
            _ => return None,
        };
        Some((self.body.operands(condition).map(Some).collect(), is_inverted))
    }
}
