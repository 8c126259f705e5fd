//! What the targets share: machine IR, register allocation and listings.

mod memory;

pub use memory::Memory;
