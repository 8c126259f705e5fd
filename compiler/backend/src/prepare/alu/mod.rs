//! Lowers the ALU opcodes that a target lacks to those that it has.
//!
//! Each file here is a table of rules, and each rule says one opcode in terms of others. What a rule emits is lowered
//! in its turn, so a target need only say what it lacks.
//!
//! What a rule emits has the flags of the instruction that it replaces. A rule gives the very bits that the opcode
//! does, unless the opcode divides, or takes a root, a power or a sine. No GPU has those exactly, and `exact` asks
//! only that they be computed in the same way each time.

/// Emits a nested expression such as `fmul(a, frcp(b))`. An argument that is not a plain call is ordinary Rust.
macro_rules! emit {
    ($emitter:ident, $op:ident($($arguments:tt)*)) => {
        emit!($emitter, $op [] $($arguments)*)
    };
    ($emitter:ident, $op:ident [$($done:expr,)*]) => {{
        let terms = [$(super::Term::from($done)),*];
        $emitter.alu($op, &terms)
    }};
    ($emitter:ident, $op:ident [$($done:expr,)*] $inner:ident($($arguments:tt)*) $(, $($rest:tt)*)?) => {
        emit!($emitter, $op [$($done,)* emit!($emitter, $inner($($arguments)*)),] $($($rest)*)?)
    };
    ($emitter:ident, $op:ident [$($done:expr,)*] $term:expr $(, $($rest:tt)*)?) => {
        emit!($emitter, $op [$($done,)* $term,] $($($rest)*)?)
    };
}

mod bit_fields;
mod division;
mod float;
mod int64;
mod integer;
mod narrow;
mod packing;
#[cfg(test)]
pub(super) mod tests;

use nir_eval::alu::{FloatControls, Source, evaluate_with};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::{AluSignature, Kind};
use nir_ir::{AluFlags, Body, Builder, Cursor, Instr, Operand};
use smallvec::SmallVec;

/// The first that has a rule wins.
const TABLES: [fn(&mut Emitter, Operation) -> Option<Operand>; 8] = [
    int64::lower,
    division::lower,
    narrow::lower_integer,
    integer::lower,
    bit_fields::lower,
    float::lower,
    packing::lower,
    narrow::lower_float,
];

/// One component of an ALU instruction.
#[derive(Clone, Copy)]
struct Operation {
    op: AluOp,
    /// The size of the unsized operands, or else of the result.
    bits: u8,
    result_bits: u8,
    /// Which component, for an opcode whose result has a fixed number.
    lane: u8,
    /// The last is repeated to fill the array.
    operands: [Operand; 4],
}

impl Operation {
    fn new(body: &Body, op: AluOp, operands: &[Operand], lane: u8) -> Self {
        let signature = widest_signature(op);
        let mut inputs = signature.inputs.iter().zip(operands);
        let bits = inputs.find(|(input, _)| input.ty.bits == 0).map(|(_, operand)| body.shape(operand.value).bits);
        let bits = bits.unwrap_or(signature.output.ty.bits);
        let result_bits = if signature.output.ty.bits == 0 { bits } else { signature.output.ty.bits };
        Self {
            op,
            bits,
            result_bits,
            lane,
            operands: [0, 1, 2, 3].map(|index| operands[index.min(operands.len() - 1)]),
        }
    }

    /// Whether only older releases allow the opcode at this size, so that no target expects it.
    fn has_retired_size(self) -> bool {
        let newest = self.op.signature().inputs[0].ty.bits;
        widest_signature(self.op).inputs[0].ty.bits == 0 && newest != 0 && newest != self.bits
    }
}

/// The signature that allows the most sizes. That need not be the newest: `fquantize2f16` once took any float.
fn widest_signature(op: AluOp) -> &'static AluSignature {
    let sized_inputs = |signature: &&AluSignature| signature.inputs.iter().filter(|input| input.ty.bits != 0).count();
    op.signatures().iter().min_by_key(sized_inputs).unwrap_or(op.signature())
}

/// The flags that keep every optimization from changing a float result.
pub(super) const STRICT: AluFlags =
    AluFlags::EXACT.union(AluFlags::PRESERVE_SIGNED_ZERO).union(AluFlags::PRESERVE_INF).union(AluFlags::PRESERVE_NAN);

/// Whether the rule for `op` works only if each of its steps rounds, and treats NaN and infinity, as IEEE 754 says.
/// Otherwise the optimizer could multiply the factors of an `ldexp` to infinity, or take `feq(a, a)` to be true.
fn needs_strict_arithmetic(op: AluOp) -> bool {
    let scales = matches!(op, ldexp | frexp_sig | frexp_exp | f2u64 | u2f32 | u2f64 | i2f64 | udiv | umod);
    let rounds = matches!(op, fquantize2f16 | f2f16_rtz);
    let tests_for_nan = matches!(op, ford | funord | fisfinite | fgeu | fltu | fneo | fequ);
    scales || rounds || tests_for_nan
}

/// Tells whether it changed anything.
pub(super) fn lower(body: &mut Body, controls: FloatControls, lacks: impl Fn(AluOp, u8) -> bool) -> bool {
    let mut progress = false;
    for instr in body.instrs().collect::<Vec<_>>() {
        let Some(op) = body.op(instr).alu().filter(|&op| op != mov && !op.is_vec()) else { continue };
        let builder = Builder::at(Cursor::Before(instr), body);
        let mut emitter = Emitter { builder, controls, lacks: &lacks, unfinished: Vec::new() };
        if let Some(value) = emitter.lower_instruction(op, instr) {
            body.replace_uses(instr, value);
            body.remove(instr);
            progress = true;
        }
    }
    progress
}

struct Emitter<'a> {
    builder: Builder<'a>,
    controls: FloatControls,
    lacks: &'a dyn Fn(AluOp, u8) -> bool,
    /// The rules under way. Two opcodes may each be lowered to the other, and a target may lack both.
    unfinished: Vec<(AluOp, u8)>,
}

#[derive(Clone, Copy)]
enum Term {
    Operand(Operand),
    Int(i64),
    Float(f64),
}

impl From<Operand> for Term {
    fn from(operand: Operand) -> Self {
        Self::Operand(operand)
    }
}

impl From<i64> for Term {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl Emitter<'_> {
    fn lower_instruction(&mut self, op: AluOp, instr: Instr) -> Option<nir_ir::Value> {
        let operands: SmallVec<[Operand; 4]> = self.builder.body.operands(instr).collect();
        let signature = widest_signature(op);
        let lower_lane = |emitter: &mut Self, lane| {
            let is_whole = |components| components != 0 || signature.output.components != 0;
            let pick = |(input, operand): (&nir_ir::ops::AluOperand, &Operand)| {
                if is_whole(input.components) { *operand } else { operand.lane(lane) }
            };
            let operands: SmallVec<[Operand; 4]> = signature.inputs.iter().zip(&operands).map(pick).collect();
            emitter.apply_rule(Operation::new(emitter.builder.body, op, &operands, lane))
        };
        let lanes = 0..self.builder.body.shape(instr).components;
        let lanes: SmallVec<[Operand; 4]> = lanes.map(|lane| lower_lane(self, lane)).collect::<Option<_>>()?;
        Some(self.builder.vec(&lanes))
    }

    fn apply_rule(&mut self, operation: Operation) -> Option<Operand> {
        let key = (operation.op, operation.bits);
        let is_lacking = (self.lacks)(operation.op, operation.bits) || operation.has_retired_size();
        if !is_lacking || self.unfinished.contains(&key) {
            return None;
        }
        self.unfinished.push(key);
        let flags = self.builder.flags;
        if needs_strict_arithmetic(operation.op) {
            self.builder.flags |= STRICT;
        }
        let result = TABLES.iter().find_map(|table| table(self, operation));
        self.builder.flags = flags;
        self.unfinished.pop();
        result
    }

    /// `op` on scalars, folded or lowered if it can be.
    fn alu(&mut self, op: AluOp, terms: &[Term]) -> Operand {
        let operands = self.operands(op, terms);
        let operation = Operation::new(self.builder.body, op, &operands, 0);
        let simpler = self.fold(operation, &operands).or_else(|| self.apply_rule(operation));
        simpler.unwrap_or_else(|| Operand::component(self.builder.alu(op, operands), 0))
    }

    /// A number has the size of its input, or else of the other unsized inputs, or else 32 bits.
    fn operands(&mut self, op: AluOp, terms: &[Term]) -> SmallVec<[Operand; 4]> {
        let inputs = widest_signature(op).inputs.iter().map(|input| input.ty).zip(terms);
        let shared_bits = inputs.clone().find_map(|(ty, term)| match term {
            Term::Operand(operand) if ty.bits == 0 => Some(self.bits_of(*operand)),
            _ => None,
        });
        let operands = inputs.map(|(ty, &term)| {
            let bits = if ty.bits == 0 { shared_bits.unwrap_or(32) } else { ty.bits };
            match term {
                Term::Operand(operand) => operand,
                Term::Int(number) if ty.kind == Kind::Float => self.float(bits, number as f64),
                Term::Int(number) => self.int(bits, number),
                Term::Float(number) => self.float(bits, number),
            }
        });
        operands.collect()
    }

    /// What later rules need to see through: constants, and the halves of a 64-bit value.
    fn fold(&mut self, operation: Operation, operands: &[Operand]) -> Option<Operand> {
        let (body, [a, b, c, _]) = (&*self.builder.body, operation.operands);
        let is_pair = body.op(a.value).alu() == Some(pack_64_2x32_split);
        match (operation.op, self.constant(a)) {
            (bcsel, Some(condition)) => return Some(if condition != 0 { b } else { c }),
            (unpack_64_2x32_split_x, _) if is_pair => return Some(body.operand(a.value, 0).then(a.swizzle)),
            (unpack_64_2x32_split_y, _) if is_pair => return Some(body.operand(a.value, 1).then(a.swizzle)),
            _ => {}
        }
        let values: SmallVec<[u64; 4]> =
            operands.iter().map(|&operand| self.constant(operand)).collect::<Option<_>>()?;
        let source =
            |(&operand, value)| Source { bits: self.bits_of(operand), components: std::slice::from_ref(value) };
        let sources: SmallVec<[Source; 4]> = operands.iter().zip(&values).map(source).collect();
        let result = evaluate_with(self.controls, operation.op, (operation.result_bits, 1), &sources)?;
        Some(self.int(operation.result_bits, result[0] as i64))
    }

    /// Whether the instruction being lowered forbids a result that is rounded differently.
    fn is_exact(&self) -> bool {
        self.builder.flags.intersects(AluFlags::EXACT)
    }

    fn bits_of(&self, operand: Operand) -> u8 {
        self.builder.body.shape(operand.value).bits
    }

    fn constant(&self, operand: Operand) -> Option<u64> {
        self.builder.body.constant(operand.value)?.get(usize::from(operand.swizzle.get(0))).copied()
    }

    fn int(&mut self, bits: u8, number: i64) -> Operand {
        Operand::component(self.builder.int(bits, number), 0)
    }

    fn float(&mut self, bits: u8, number: f64) -> Operand {
        Operand::component(self.builder.float(bits, number), 0)
    }

    /// Converts `operand` to `bits`, as a number of that kind.
    fn resize(&mut self, operand: Operand, kind: Kind, bits: u8) -> Operand {
        let conversions = match kind {
            _ if self.bits_of(operand) == bits => return operand,
            Kind::Float => [f2f16, f2f16, f2f32, f2f64],
            Kind::Int => [i2i8, i2i16, i2i32, i2i64],
            Kind::Uint | Kind::Bool => [u2u8, u2u16, u2u32, u2u64],
        };
        self.alu(conversions[(bits / 8).max(1).ilog2() as usize], &[operand.into()])
    }
}
