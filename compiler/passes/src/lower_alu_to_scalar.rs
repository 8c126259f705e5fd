//! Afterwards ALU instructions work on one component, apart from `vec` and those with no scalar form, such as packing.
//!
//! ```text
//!                                    %3 = fneg %0.x
//! 32x2 %1 = fneg %0                  %4 = fneg %0.y
//! 32   %2 = fdot2 %1, %1     =>      %1 = vec2 %3, %4
//!                                    %5 = fmul %1.y, %1.y
//!                                    %2 = ffma %1.x, %1.x, %5
//! ```

use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Body, Builder, Instr, Op, Operand, Shape, SrcData, Value};
use smallvec::SmallVec;

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, take_over};

type Operands = SmallVec<[Operand; 4]>;

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    each_instruction(body, context, |builder, instr| {
        let &Op::Alu(op, flags) = builder.body.op(instr) else { return Ok(false) };
        let shape = builder.body.shape(instr);
        let lowered = match op.signature().output.components {
            0 if shape.components > 1 => Lowering::new(builder, instr).split(op, flags, shape.components),
            1 => Lowering::new(builder, instr).reduce(op),
            _ => None,
        };
        let Some(last) = lowered else { return Ok(false) };
        take_over(builder.body, instr, last);
        Ok(true)
    })
}

struct Lowering<'a, 'b> {
    builder: &'a mut Builder<'b>,
    operands: Operands,
    bits: u8,
}

impl<'a, 'b> Lowering<'a, 'b> {
    fn new(builder: &'a mut Builder<'b>, instr: Instr) -> Self {
        Self { operands: builder.body.operands(instr).collect(), bits: builder.body.shape(instr).bits, builder }
    }

    fn scalar(&mut self, op: AluOp, operands: impl IntoIterator<Item = Operand>) -> Operand {
        let (op, srcs) = (Op::Alu(op, self.builder.flags), operands.into_iter().map(SrcData::from));
        Operand::component(self.builder.push(op, Some(Shape::scalar(self.bits)), srcs), 0)
    }

    fn lanes(&self, lane: u8) -> Operands {
        self.operands.iter().map(|operand| operand.lane(lane)).collect()
    }

    /// One instruction a component.
    fn split(mut self, op: AluOp, flags: AluFlags, components: u8) -> Option<Value> {
        let works_per_component = op.signature().inputs.iter().all(|input| input.components == 0);
        let vec = AluOp::vec(components).filter(|_| works_per_component)?;
        self.builder.flags = flags;
        let results: Operands = (0..components).map(|lane| self.scalar(op, self.lanes(lane))).collect();
        self.builder.flags = AluFlags::empty();
        Some(self.builder.alu(vec, results))
    }

    /// A chain of instructions, for an opcode that makes one value of a vector.
    fn reduce(mut self, op: AluOp) -> Option<Value> {
        use AluOp::*;
        let width = self.operands.first()?.swizzle.lanes();
        let total = match op {
            fdot2 | fdot3 | fdot4 | fdot5 | fdot8 | fdot16 => {
                (0..width).rev().fold(None, |sum, lane| Some(self.add_product(lane, sum)))
            }
            fdph => {
                let sum = (0..3).fold(None, |sum, lane| Some(self.add_product(lane, sum)))?;
                Some(self.scalar(fadd, [sum, self.operands.get(1)?.lane(3)]))
            }
            fsum2 | fsum3 | fsum4 => {
                let terms = self.operands[0];
                (0..width).map(|lane| terms.lane(lane)).reduce(|sum, term| self.scalar(fadd, [sum, term]))
            }
            _ => {
                let (compare, merge) = op.vector_comparison()?;
                (0..width).rev().fold(None, |verdict, lane| {
                    let this = self.scalar(compare, self.lanes(lane));
                    Some(verdict.map_or(this, |verdict| self.scalar(merge, [verdict, this])))
                })
            }
        };
        total.map(|total| total.value)
    }

    fn add_product(&mut self, lane: u8, sum: Option<Operand>) -> Operand {
        let factors = self.lanes(lane);
        match sum {
            None => self.scalar(AluOp::fmul, factors),
            Some(sum) if self.builder.flags.contains(AluFlags::NO_CONTRACT) => {
                let product = self.scalar(AluOp::fmul, factors);
                self.scalar(AluOp::fadd, [sum, product])
            }
            Some(sum) => self.scalar(AluOp::ffma, factors.into_iter().chain([sum])),
        }
    }
}
