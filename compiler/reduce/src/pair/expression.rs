//! How one value of a run comes from values that both shaders have, and building just that anew.

use nir_ir::{Builder, Op, Operand, Role, Shape, SrcData, Swizzle, Value};
use rustc_hash::FxHashSet;

use super::agreement::{History, Scalar};
use crate::edit::values::push_constant;

/// An expression with more instructions is no explanation.
const MAX_STEPS: usize = 48;
/// The bytes between two inputs, which fit the largest scalar.
const INPUT_STRIDE: usize = 8;

/// One component of one step of a history.
pub(super) struct Expression {
    moment: usize,
    component: u8,
    /// For each source, the components that are read. `None` for a value that is taken as given.
    sources: Option<Vec<Vec<Expression>>>,
}

impl Expression {
    /// `None` if that takes many steps, or a step that means nothing out of its place.
    pub(super) fn new(history: &History<'_>, moment: usize, component: u8) -> Option<Self> {
        let mut steps = MAX_STEPS;
        Self::computed(history, moment, component, &mut steps)
    }

    fn computed(history: &History<'_>, moment: usize, component: u8, steps: &mut usize) -> Option<Self> {
        let op = history.op(moment);
        *steps = steps.checked_sub(1).filter(|_| op.can_eliminate() && !matches!(op, Op::Phi | Op::Undef))?;
        let mut sources = Vec::new();
        for (source, lanes) in history.operands(moment, component) {
            let lanes =
                lanes.into_iter().map(|lane| Self::operand(history, (source?, lane), op.alu().is_some(), steps));
            sources.push(lanes.collect::<Option<_>>()?);
        }
        Some(Self { moment, component, sources: Some(sources) })
    }

    fn operand(history: &History<'_>, mut read: (usize, u8), is_of_alu: bool, steps: &mut usize) -> Option<Self> {
        while let Some(copied) = history.copied(read.0, read.1).filter(|_| history.agreed(read.0, read.1).is_none()) {
            read = copied;
        }
        let ((moment, component), op) = (read, history.op(read.0));
        // A load or a texture instruction needs its descriptor or its barycentrics as they are.
        let is_plain = is_of_alu || op.intrinsic().is_none();
        if matches!(op, Op::Const(_)) || is_plain && history.agreed(moment, component).is_some() {
            return Some(Self { moment, component, sources: None });
        }
        Self::computed(history, moment, component, steps)
    }

    /// The values that it takes as given, but for constants, in order and once each.
    pub(super) fn givens(&self, history: &History<'_>) -> Vec<Scalar> {
        let mut givens: Vec<Scalar> = match &self.sources {
            None => Vec::from_iter(self.given(history, self.component).filter(|_| !self.is_literal(history))),
            Some(sources) => sources.iter().flatten().flat_map(|source| source.givens(history)).collect(),
        };
        givens.sort_unstable();
        givens.dedup();
        givens
    }

    /// Whether it is one ALU instruction on given values.
    pub(super) fn is_one_step(&self, history: &History<'_>) -> bool {
        history.op(self.moment).alu().is_some()
            && self.sources.iter().flatten().flatten().all(|it| it.sources.is_none())
    }

    /// Whether a step of it needs more than its sources.
    pub(super) fn reads_outside(&self, history: &History<'_>) -> bool {
        self.sources.as_ref().is_some_and(|sources| {
            !matches!(history.op(self.moment), Op::Alu(..) | Op::Const(_))
                || sources.iter().flatten().any(|source| source.reads_outside(history))
        })
    }

    fn is_literal(&self, history: &History<'_>) -> bool {
        let mut read = (self.moment, self.component);
        while let Some(copied) = history.copied(read.0, read.1) {
            read = copied;
        }
        matches!(history.op(read.0), Op::Const(_))
    }

    fn given(&self, history: &History<'_>, component: u8) -> Option<Scalar> {
        history.agreed(self.moment, component).filter(|_| !self.is_literal(history))
    }
}

/// What becomes of the values that are taken as given.
#[derive(Clone, Copy)]
pub(super) enum Givens<'a> {
    /// Each of these is a push constant, and any other a constant.
    Inputs(&'a [Scalar]),
    /// Each vector is a constant with all of its components, so that a wrong swizzle shows.
    Vectors,
}

pub(super) struct Emitter<'a> {
    pub(super) history: &'a History<'a>,
    pub(super) givens: Givens<'a>,
    pub(super) builder: Builder<'a>,
    /// The numbers that the new values have taken over.
    pub(super) numbers: FxHashSet<u32>,
}

impl Emitter<'_> {
    pub(super) fn emit(&mut self, expression: &Expression) -> Operand {
        let (history, &Expression { moment, component, .. }) = (self.history, expression);
        let Some(sources) = &expression.sources else { return self.given(expression) };
        let (body, instr, op) = (history.body(moment), history.steps[moment].instr, history.op(moment));
        let operands: Vec<Operand> = sources.iter().map(|lanes| self.gather(lanes)).collect();
        let (op, shape, component) = match *op {
            Op::Alu(alu, _) if alu.is_vec() => return operands[0],
            Op::Alu(alu, _) if alu.signature().output.components == 0 => (op, Shape::scalar(body.shape(instr).bits), 0),
            _ => (op, body.shape(instr), component),
        };
        let srcs = body.srcs(instr).zip(operands).map(|(src, operand)| match body[src].role {
            Role::Alu(_) => operand.into(),
            role => SrcData { value: self.builder.value_of(operand), role },
        });
        let srcs: Vec<SrcData> = srcs.collect();
        let value = self.builder.push(op.clone(), Some(shape), srcs);
        self.name_after(value, moment);
        Operand::component(value, component)
    }

    /// The lanes of one source as one operand.
    fn gather(&mut self, lanes: &[Expression]) -> Operand {
        let first = &lanes[0];
        let is_one_vector = lanes.iter().all(|it| it.moment == first.moment)
            && match first.sources {
                Some(_) => self.history.op(first.moment).alu().is_none(),
                None => lanes.iter().all(|it| self.input_of(it).is_none()),
            };
        if is_one_vector && first.sources.is_none() && !matches!(self.givens, Givens::Vectors) {
            return self.constant(first, lanes.iter().map(|it| it.component));
        }
        if is_one_vector {
            return Operand { swizzle: lanes.iter().map(|it| it.component).collect(), ..self.emit(first) };
        }
        let scalars: Vec<Operand> = lanes.iter().map(|lane| self.emit(lane)).collect();
        let vector = if let [scalar] = scalars[..] { return scalar } else { self.builder.vec(&scalars) };
        self.builder.body.whole(vector)
    }

    fn input_of(&self, given: &Expression) -> Option<usize> {
        let Givens::Inputs(inputs) = self.givens else { return None };
        inputs.iter().position(|&input| Some(input) == given.given(self.history, given.component))
    }

    fn given(&mut self, given: &Expression) -> Operand {
        let bits = self.history.scalar(given.moment, given.component).bits;
        match (self.input_of(given), self.givens) {
            (Some(index), _) => {
                let value = push_constant(&mut self.builder, Shape::scalar(bits), index * INPUT_STRIDE);
                self.name_after(value, given.moment);
                self.builder.body.whole(value)
            }
            (None, Givens::Inputs(_)) => self.constant(given, [given.component].into_iter()),
            (None, Givens::Vectors) => {
                self.constant(given, self.history.components(given.moment)).then(Swizzle::splat(given.component, 1))
            }
        }
    }

    fn constant(&mut self, given: &Expression, components: impl Iterator<Item = u8>) -> Operand {
        let scalar =
            |component| given.given(self.history, component).unwrap_or(self.history.scalar(given.moment, component));
        let value = self.builder.constant(scalar(0).bits, components.map(|component| scalar(component).value));
        self.name_after(value, given.moment);
        self.builder.body.whole(value)
    }

    /// So that the reader finds it in the original.
    fn name_after(&mut self, value: Value, moment: usize) {
        let number = self.history.body(moment)[self.history.steps[moment].instr].number;
        self.builder.body[value].number = number.filter(|&number| self.numbers.insert(number));
    }
}
