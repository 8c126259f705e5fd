//! Building SSA form for something that is written many times, and repairing it after control flow has changed.

mod construction;
mod repair;

use nir_ir::{Body, Builder, Cursor, Op, Shape, Value};
use rustc_hash::FxHashMap;

pub(crate) use construction::{Slot, SsaBuilder};
pub(crate) use repair::rematerialize;
pub use repair::repair;

/// One `undefined` for each size, at the top of a function.
pub(crate) struct Undefs(FxHashMap<Shape, Value>);

impl Undefs {
    pub(crate) fn new(body: &Body) -> Self {
        let leading = body.instrs_of(body.entry()).take_while(|&instr| *body.op(instr) == Op::Undef);
        Self(leading.map(|undef| (body.shape(undef), undef)).collect())
    }

    pub(crate) fn get(&mut self, body: &mut Body, shape: Shape) -> Value {
        *self.0.entry(shape).or_insert_with(|| Builder::at(Cursor::Start(body.entry()), body).undef(shape))
    }
}
