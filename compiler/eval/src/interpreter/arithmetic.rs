//! ALU instructions, on top of [`crate::alu`].

use nir_ir::Operand;
use nir_ir::ops::AluOp;
use smallvec::SmallVec;

use super::step::Step;
use super::{Outcome, Problem};
use crate::alu::{self, Components, Source};

impl Step<'_, '_> {
    pub(super) fn alu(&mut self, op: AluOp) -> Outcome {
        let operands: SmallVec<[Operand; 4]> = self.body.operands(self.instr).collect();
        if op.is_vec() {
            for (component, operand) in operands.iter().enumerate() {
                self.scatter(component, &self.gather(*operand, 0));
            }
        } else if let ([operand], Some(kind)) = (&operands[..], op.derivative()) {
            let read = |step: &Self, component, lane| {
                step.subgroup.get(operand.value, operand.swizzle.get(component as u8).into(), lane)
            };
            self.derivative(kind, read)?;
        } else if op.signature().is_per_component() {
            // The evaluator treats each component by itself, so all the lanes can pass as one long vector.
            for component in 0..self.shape().components {
                let rows: SmallVec<[_; 4]> = operands.iter().map(|&operand| self.gather(operand, component)).collect();
                let results = self.evaluate(op, &operands, &rows, self.lanes.0.count_ones() as u8)?;
                self.scatter(component.into(), &results);
            }
        } else {
            for lane in self.lanes {
                let read = |Operand { value, swizzle }: &Operand| {
                    swizzle.iter().map(|component| self.subgroup.get(*value, component.into(), lane)).collect()
                };
                let vectors: SmallVec<[Components; 4]> = operands.iter().map(read).collect();
                let results = self.evaluate(op, &operands, &vectors, self.shape().components)?;
                results.into_iter().enumerate().for_each(|(component, bits)| self.set(component, lane, bits));
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, op: AluOp, operands: &[Operand], values: &[Components], count: u8) -> Outcome<Components> {
        let source = |(operand, components): (&Operand, _)| (self.body.shape(operand.value).bits, components);
        let sources = operands.iter().zip(values.iter().map(SmallVec::as_slice)).map(source);
        let sources: SmallVec<[Source<'_>; 4]> =
            sources.map(|(bits, components)| Source { bits, components }).collect();
        let mut results = self.compute(op, (self.shape().bits, count), &sources)?;
        self.machine.world.computed(self.site(0, 0), &sources, &mut results);
        Ok(results)
    }

    fn compute(&self, op: AluOp, result: (u8, u8), sources: &[Source<'_>]) -> Outcome<Components> {
        alu::evaluate_with(self.machine.program.float_controls, op, result, sources)
            .ok_or_else(|| Problem::cannot(format!("the meaning of `{op}` at {} bits is not known", result.0)))
    }

    /// An opcode on scalars that all have the result's size.
    pub(super) fn apply(&self, op: AluOp, bits: u8, scalars: &[u64]) -> Outcome<u64> {
        let sources: SmallVec<[_; 2]> = scalars.chunks(1).map(|components| Source { bits, components }).collect();
        Ok(self.compute(op, (bits, 1), &sources)?[0])
    }

    /// One component of an operand, from each active lane.
    fn gather(&self, operand: Operand, component: u8) -> Components {
        let row = self.subgroup.frame.row(operand.value, operand.swizzle.get(component).into(), self.subgroup.width);
        if row.len() == self.lanes.0.count_ones() as usize {
            return Components::from_slice(row);
        }
        let mut gathered = Components::with_capacity(row.len());
        gathered.extend(self.lanes.map(|lane| row.get(lane).copied().unwrap_or(0)));
        gathered
    }

    fn scatter(&mut self, component: usize, results: &[u64]) {
        let row = self.subgroup.row_mut(self.instr, component);
        if row.len() == results.len() {
            row.copy_from_slice(results);
        } else if !row.is_empty() {
            self.lanes.zip(results).for_each(|(lane, &bits)| row[lane] = bits);
        }
    }
}
