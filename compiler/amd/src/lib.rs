//! The AMD RDNA2 (gfx1030) target and its emulator. `docs/amd.md` is the guide.
#![allow(dead_code, unused_imports)]

mod abi;
#[cfg(test)]
mod corpus;
mod emulator;
mod isa;

pub use emulator::emulate;
