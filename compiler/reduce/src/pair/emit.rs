//! Builds an expression anew, out of its place.

use nir_ir::{Builder, Operand, Role, Shape, SrcData, Swizzle, Value};
use rustc_hash::FxHashSet;

use super::agreement::{Class, Side};
use super::expression::Expression;
use super::history::{Moment, Read};
use crate::edit::values::push_constant;

/// The bytes between two inputs, which fit the largest scalar.
const INPUT_STRIDE: usize = 8;

/// What becomes of the values that are taken as given.
#[derive(Clone, Copy)]
pub(super) enum Givens<'a> {
    /// Each of these is a push constant, and any other a constant.
    Inputs(&'a [Class]),
    /// Each vector is a constant with all of its components, so that a wrong swizzle shows.
    Vectors,
}

pub(super) struct Emitter<'a> {
    pub(super) side: &'a Side<'a>,
    pub(super) givens: Givens<'a>,
    pub(super) builder: Builder<'a>,
    /// The numbers that the new values have taken over.
    pub(super) numbers: FxHashSet<u32>,
}

impl Emitter<'_> {
    pub(super) fn emit(&mut self, expression: &Expression) -> Operand {
        let (history, (moment, component)) = (&self.side.history, expression.read);
        let Some(sources) = &expression.sources else { return self.given(expression.read) };
        let (body, instr, op) = (history.body(moment), history.steps[moment].instr, history.op(moment));
        let operands: Vec<Operand> = sources.iter().map(|lanes| self.gather(lanes)).collect();
        let (shape, component) = match op.alu() {
            Some(op) if op.is_vec() => return operands[0],
            Some(op) if op.signature().output.components == 0 => (Shape::scalar(body.shape(instr).bits), 0),
            _ => (body.shape(instr), component),
        };
        let srcs = body.srcs(instr).zip(operands).map(|(src, operand)| match body[src].role {
            Role::Alu(_) => operand.into(),
            role => SrcData { value: self.builder.value_of(operand), role },
        });
        let srcs: Vec<SrcData> = srcs.collect();
        let value = self.builder.push(op.clone(), Some(shape), srcs);
        self.named(value, moment).lane(component)
    }

    /// The lanes of one source as one operand.
    fn gather(&mut self, lanes: &[Expression]) -> Operand {
        let (first, components) = (&lanes[0], || lanes.iter().map(|lane| lane.read.1));
        let is_one_value =
            lanes.iter().all(|it| it.read.0 == first.read.0 && it.sources.is_some() == first.sources.is_some());
        let is_constant = first.sources.is_none() && lanes.iter().all(|lane| self.input_of(lane.read).is_none());
        let is_load = first.sources.is_some() && self.side.history.op(first.read.0).alu().is_none();
        match self.givens {
            Givens::Inputs(_) if is_one_value && is_constant => self.constant(first.read.0, components()),
            _ if is_one_value && (is_constant || is_load) => {
                Operand { swizzle: components().collect(), ..self.emit(first) }
            }
            _ if lanes.len() == 1 => self.emit(first),
            _ => {
                let scalars: Vec<Operand> = lanes.iter().map(|lane| self.emit(lane)).collect();
                let vector = self.builder.vec(&scalars);
                self.builder.body.whole(vector)
            }
        }
    }

    fn input_of(&self, given: Read) -> Option<usize> {
        let (Givens::Inputs(inputs), Some(fact)) = (self.givens, self.side.fact(given)) else { return None };
        inputs.iter().position(|&input| input == fact.class)
    }

    fn given(&mut self, read @ (moment, component): Read) -> Operand {
        let history = &self.side.history;
        match (self.input_of(read), self.givens) {
            (Some(index), _) => {
                let value =
                    push_constant(&mut self.builder, Shape::scalar(history.scalar(read).bits), index * INPUT_STRIDE);
                self.named(value, moment)
            }
            (None, Givens::Inputs(_)) => self.constant(moment, [component].into_iter()),
            (None, Givens::Vectors) => {
                self.constant(moment, history.components(moment)).then(Swizzle::splat(component, 1))
            }
        }
    }

    fn constant(&mut self, moment: Moment, components: impl Iterator<Item = u8>) -> Operand {
        let values = components.filter_map(|component| Some(self.side.fact((moment, component))?.scalar.value));
        let value = self.builder.constant(self.side.history.scalar((moment, 0)).bits, values);
        self.named(value, moment)
    }

    /// Gives a new value the number that it had, so that the reader finds it in the original.
    fn named(&mut self, value: Value, moment: Moment) -> Operand {
        self.builder.body[value].number =
            self.side.history.number(moment).filter(|&number| self.numbers.insert(number));
        self.builder.body.whole(value)
    }
}
