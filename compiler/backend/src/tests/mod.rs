//! A toy target, and the tests of the machine IR that run on it.

mod allocate;
mod check;
mod dead_code;
mod random;

use std::fmt;

use crate::{Class, Flow, Operand, Operation, Program, RegisterClass, Shape, Value};

const VECTOR: Class = Class(0);
const SCALAR: Class = Class(1);
const SLOTS: Class = Class(2);
const SCALAR_SLOTS: Class = Class(3);

/// An operation that is no more than its name.
#[derive(Clone, Debug, PartialEq)]
struct Toy(&'static str);

impl fmt::Display for Toy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Operation for Toy {
    fn has_side_effects(&self) -> bool {
        self.0 == "atomic"
    }

    fn leaves(&self, flow: Flow) -> bool {
        self.0 == "jump" || (self.0 == "mask" && flow == Flow::Thread)
    }
}

/// A program for a machine with `vectors` vector registers, 100 scalar ones, and spill slots that are not in use.
fn program(vectors: u16) -> Program<Toy> {
    let class = |name, prefix, flow, count, prefers_swap| RegisterClass {
        name,
        prefix,
        bits: 32,
        flow,
        general: 0..count,
        widest_move: 2,
        prefers_swap,
        spills_to: None,
    };
    Program::new(vec![
        class("vector registers", "v", Flow::Thread, vectors, true),
        class("scalar registers", "s", Flow::Wave, 100, false),
        class("spill slots", "slot", Flow::Thread, 512, false),
        class("scalar spill slots", "lane", Flow::Wave, 512, false),
    ])
}

impl Program<Toy> {
    fn value(&mut self, class: Class, size: u8) -> Value {
        self.new_value(Shape { class, size, alignment: if size.is_power_of_two() { size } else { 1 } })
    }

    fn compute(&mut self, name: &'static str, class: Class, size: u8, operands: &[Value]) -> Value {
        let result = self.value(class, size);
        self.emit(Toy(name), [result.into()], operands.iter().copied().map(Operand::from));
        result
    }

    fn consume(&mut self, name: &'static str, operands: &[Value]) {
        self.emit(Toy(name), [], operands.iter().copied().map(Operand::from));
    }

    /// Starts a block that follows the given ones.
    fn block_after(&mut self, thread: &[crate::BlockId], wave: &[crate::BlockId]) -> crate::BlockId {
        let block = self.new_block();
        self.start_block(block);
        thread.iter().for_each(|&from| self.add_edge(Flow::Thread, from, block));
        wave.iter().for_each(|&from| self.add_edge(Flow::Wave, from, block));
        block
    }
}
