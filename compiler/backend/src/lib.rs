//! What the targets share: machine IR, register allocation and listings. `docs/backend.md` is the guide.

mod allocation;
mod compilation;
mod dead_code;
mod error;
mod instruction;
mod memory;
mod print;
mod program;
mod registers;

pub use allocation::{Action, Allocated, Allocation};
pub use compilation::{Binary, Compilation, Listing, ListingLine, Stages};
pub use dead_code::{is_dead, remove_dead_code};
pub use error::{Error, Line};
pub use instruction::{Constraint, Definition, Instruction, Kind, Modifiers, Operand, Operation, Source};
pub use memory::Memory;
pub use program::{Block, BlockId, Program, Shape, Value};
pub use registers::{Class, Flow, RegisterClass, RegisterCounts, Registers};
