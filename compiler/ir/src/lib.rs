//! The IR: opcode tables, reading, printing, validation and analyses.

pub mod ops;
