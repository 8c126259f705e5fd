//! The Apple AGX (G13) target and its emulator.
#![allow(dead_code, unused_imports)]

mod abi;
mod emulator;
mod isa;

pub use emulator::{EmulationError, emulate};

#[cfg(test)]
mod asahi_tests;
