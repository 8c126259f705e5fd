//! Single components, seen through the `mov`s and `vec`s that a lowering adds.

use nir_ir::ops::AluOp;
use nir_ir::{Body, Operand, Src, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scalar {
    pub value: Value,
    pub component: u8,
}

/// One lane of a source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub src: Src,
    pub lane: u8,
}

impl Scalar {
    pub(super) fn of(operand: Operand, lane: u8) -> Self {
        Self { value: operand.value, component: operand.swizzle.get(lane) }
    }

    pub(super) fn operand(self) -> Operand {
        Operand::component(self.value, self.component)
    }
}

impl Lane {
    pub(super) fn new(src: Src, lane: u8) -> Self {
        Self { src, lane }
    }

    /// What it reads.
    pub(super) fn scalar(self, body: &Body) -> Scalar {
        resolve(body, Scalar::of(body.read_by(self.src), self.lane))
    }
}

/// The component that `scalar` is a copy of.
pub(super) fn resolve(body: &Body, mut scalar: Scalar) -> Scalar {
    // Unreachable code may copy a value from itself.
    for _ in 0..body.instr_capacity() {
        let mut operands = body.operands(scalar.value);
        let copied = match body.op(scalar.value).alu() {
            Some(AluOp::mov) => operands.next().map(|operand| Scalar::of(operand, scalar.component)),
            Some(op) if op.is_vec() => operands.nth(scalar.component.into()).map(|operand| Scalar::of(operand, 0)),
            _ => None,
        };
        let Some(copied) = copied else { break };
        scalar = copied;
    }
    scalar
}
