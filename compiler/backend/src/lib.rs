//! What the targets share: machine IR, register allocation and listings. `docs/internals/backend.md` is the guide.

mod allocate;
mod allocation;
mod available;
mod check;
mod compilation;
mod dead_code;
mod error;
mod gaps;
mod instruction;
mod memory;
mod part;
mod prepare;
mod print;
mod program;
mod registers;
mod target;
#[cfg(test)]
mod tests;

use part::Part;

pub use allocate::{allocate, allocate_loosely};
pub use allocation::{Action, Allocated, Allocation};
pub use available::{Available, ReuseScope};
pub use compilation::{Binary, Compilation, Listing, ListingLine, Stages};
pub use dead_code::{is_dead, remove_dead_code};
pub use error::{Error, Line};
pub use gaps::{Incomplete, Partial, compile_partially, gap_text};
pub use instruction::{Constraint, Definition, Instruction, Kind, Modifiers, Operand, Operation, Source};
pub use memory::Memory;
pub use prepare::{
    Barrier, BufferArray, Capabilities, ImageShape, Needs, Prepared, Settled, prepare, prepare_for, settle,
};
pub use program::{Block, BlockId, Program, Shape, Value};
pub use registers::{Class, Flow, RegisterClass, RegisterCounts, Registers};
pub use target::Target;
