//! What an atomic operation stores.

use nir_ir::attribute::AtomicOp;
use nir_ir::float;

use crate::alu::{self, Source};

#[derive(Clone, Copy)]
pub(crate) struct Atomic(AtomicOp);

impl Atomic {
    /// `None` for one that depends on the hardware's order of workgroups.
    pub(crate) fn new(op: AtomicOp) -> Option<Self> {
        (op != AtomicOp::OrderedAdd).then_some(Self(op))
    }

    /// What replaces `old`. `operand` is the first source of data, which for a swap is the expected value.
    pub(crate) fn apply(self, bits: u8, old: u64, [operand, replacement]: [u64; 2]) -> u64 {
        if let Some(op) = self.0.alu() {
            let sources = [&old, &operand].map(|scalar| Source { bits, components: std::slice::from_ref(scalar) });
            return alu::evaluate(op, (bits, 1), &sources).map_or(old, |result| result[0]);
        }
        match self.0 {
            AtomicOp::Xchg => operand,
            AtomicOp::Cmpxchg if old == operand => replacement,
            AtomicOp::Fcmpxchg if float::to_f64(bits, old) == float::to_f64(bits, operand) => replacement,
            AtomicOp::IncWrap if old >= operand => 0,
            AtomicOp::IncWrap => old + 1,
            AtomicOp::DecWrap if old == 0 || old > operand => operand,
            AtomicOp::DecWrap => old - 1,
            _ => old,
        }
    }
}
