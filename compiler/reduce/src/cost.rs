//! How large a shader is. Only a candidate that costs less is tested, so every search ends.

use std::ops::Add;

use nir_ir::{Body, Instr, Jump, Op, Shader};

/// Each count outweighs all that follow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    /// Functions, ifs, loops, and the instructions that are neither inputs nor constants.
    operations: usize,
    inputs: usize,
    pub(crate) instructions: usize,
    components: usize,
    variables: usize,
    nonzero_constants: usize,
}

impl Cost {
    pub(crate) fn of(shader: &Shader) -> Self {
        let mut cost = Self {
            operations: shader.functions.values().filter(|it| it.line.is_some() || it.body.is_some()).count(),
            instructions: shader.instruction_count(),
            variables: shader.globals.len(),
            ..Self::default()
        };
        for (_, body) in shader.bodies() {
            cost.operations += body.constructs().count();
            cost.variables += body.locals.len();
            for instr in body.instrs() {
                cost.components += usize::from(body.shape(instr).components);
                match body.op(instr) {
                    Op::Const(components) => {
                        cost.nonzero_constants += usize::from(components.iter().any(|&it| it != 0))
                    }
                    Op::Jump(Jump::GotoIf(..)) => cost.operations += 2,
                    Op::Undef => cost.inputs += 1,
                    _ if is_input(body, instr) => cost.inputs += 1,
                    _ => cost.operations += 1,
                }
            }
        }
        cost
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            operations: self.operations + other.operations,
            inputs: self.inputs + other.inputs,
            instructions: self.instructions + other.instructions,
            components: self.components + other.components,
            variables: self.variables + other.variables,
            nonzero_constants: self.nonzero_constants + other.nonzero_constants,
        }
    }
}

/// Whether `instr` brings a value from outside, and needs nothing but constants for that.
pub(crate) fn is_input(body: &Body, instr: Instr) -> bool {
    let op = body.op(instr);
    op.intrinsic().is_some_and(|intrinsic| intrinsic.effect().memory().is_some())
        && op.can_eliminate()
        && body[instr].def.is_some()
        && body.register_shape(instr).is_none()
        && body.sources(instr).all(|source| body.constant(source).is_some())
}
