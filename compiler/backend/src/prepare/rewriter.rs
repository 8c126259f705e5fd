//! What a lowering works with: one instruction at a time, and a builder in front of it.

use nir_ir::attribute::AttributeError;
use nir_ir::ops::AluOp::{self, *};
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Cursor, Handled, Indices, Instr, Op, Operand, Shader, Shape, Value};

use crate::Error;

/// Why an instruction cannot be compiled. It goes on from the instruction's name, as in "needs a constant".
pub(super) struct Refusal(String);

impl From<AttributeError> for Refusal {
    fn from(error: AttributeError) -> Self {
        Self(error.to_string())
    }
}

pub(super) fn refuse<T>(predicate: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(predicate.into()))
}

/// What becomes of an instruction.
pub(super) enum Rewrite {
    Keep,
    /// It stays in place with its sources, as this.
    Change(Op),
    /// It goes, and this instruction takes over its uses.
    Replace(Instr),
}

pub(super) type Outcome = Result<Rewrite, Refusal>;

pub(super) struct Rewriter<'a> {
    pub(super) builder: Builder<'a>,
    pub(super) instr: Instr,
}

/// Applies `lowering` to each intrinsic, though not to those that it adds. Tells whether it changed anything.
pub(super) fn rewrite_intrinsics(
    shader: &mut Shader,
    lowering: impl Fn(&mut Rewriter, Intrinsic, &Indices) -> Outcome,
) -> Result<bool, Error> {
    let is_intrinsic = |op: &Op| op.intrinsic().is_some();
    rewrite(shader, is_intrinsic, |rewriter| match rewriter.op().clone() {
        Op::Intrinsic(intrinsic, indices) => lowering(rewriter, intrinsic, &indices),
        _ => Ok(Rewrite::Keep),
    })
}

/// Likewise for any instructions that are `wanted`.
pub(super) fn rewrite(
    shader: &mut Shader,
    is_wanted: impl Fn(&Op) -> bool,
    lowering: impl Fn(&mut Rewriter) -> Outcome,
) -> Result<bool, Error> {
    let mut progress = false;
    for body in shader.bodies_mut() {
        let wanted: Vec<Instr> = body.instrs().filter(|&instr| is_wanted(body.op(instr))).collect();
        for instr in wanted {
            let outcome = lowering(&mut Rewriter { builder: Builder::at(Cursor::Before(instr), body), instr });
            match outcome.map_err(|refusal| Error::at(body, instr, refusal.0))? {
                Rewrite::Keep => continue,
                Rewrite::Change(op) => body[instr].op = op,
                Rewrite::Replace(new) => {
                    body.replace_uses(instr, new);
                    body.remove(instr);
                }
            }
            progress = true;
        }
    }
    Ok(progress)
}

impl Rewriter<'_> {
    pub(super) fn body(&self) -> &Body {
        self.builder.body
    }

    pub(super) fn op(&self) -> &Op {
        self.body().op(self.instr)
    }

    pub(super) fn source(&self, index: usize) -> Value {
        self.body().source(self.instr, index)
    }

    pub(super) fn result(&self) -> Shape {
        self.body().shape(self.instr)
    }

    pub(super) fn bits_of(&self, value: Value) -> u8 {
        self.body().shape(value).bits
    }

    /// Refuses the indices that are neither hints nor `handled`.
    pub(super) fn account(&self, handled: Handled) -> Result<(), AttributeError> {
        match self.op() {
            Op::Intrinsic(intrinsic, indices) => indices.account(*intrinsic, &handled),
            _ => Ok(()),
        }
    }

    /// Replaces an intrinsic that has no indices but hints.
    pub(super) fn replace_plain(&self, new: Value) -> Outcome {
        self.account(Handled::new(&[]))?;
        Ok(Rewrite::Replace(new))
    }

    pub(super) fn alu<const N: usize>(&mut self, op: AluOp, sources: [Value; N]) -> Value {
        self.builder.alu(op, sources)
    }

    /// `op` on `value` and a constant of its size.
    pub(super) fn alu_immediate(&mut self, op: AluOp, value: Value, immediate: i64) -> Value {
        let bits = if matches!(op, ishl | ishr | ushr) { 32 } else { self.bits_of(value) };
        let immediate = self.builder.int(bits, immediate);
        self.alu(op, [value, immediate])
    }

    /// An intrinsic with no indices.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, result: Shape, sources: &[Value]) -> Value {
        self.builder.push_intrinsic(intrinsic, Some(result), sources, [])
    }

    /// One that moves `sources[0]` between lanes, and so has its shape.
    pub(super) fn exchange(&mut self, intrinsic: Intrinsic, sources: &[Value]) -> Value {
        self.intrinsic(intrinsic, self.body().shape(sources[0]), sources)
    }

    pub(super) fn lane(&mut self) -> Value {
        self.intrinsic(Intrinsic::load_subgroup_invocation, Shape::scalar(32), &[])
    }

    pub(super) fn components(&mut self, vector: Value) -> Vec<Value> {
        let count = self.body().shape(vector).components;
        (0..count).map(|component| self.builder.value_of(Operand::component(vector, component))).collect()
    }

    /// Cuts `value` to `bits`, or extends it with zeros.
    pub(super) fn resize(&mut self, value: Value, bits: u8) -> Value {
        self.convert(value, bits, [u2u8, u2u16, u2u32, u2u64])
    }

    pub(super) fn resize_signed(&mut self, value: Value, bits: u8) -> Value {
        self.convert(value, bits, [i2i8, i2i16, i2i32, i2i64])
    }

    fn convert(&mut self, value: Value, bits: u8, by_size: [AluOp; 4]) -> Value {
        match bits {
            _ if bits == self.bits_of(value) => value,
            1 => self.alu_immediate(ine, value, 0),
            _ => self.alu(by_size[(bits / 8).clamp(1, 8).ilog2() as usize], [value]),
        }
    }
}
