//! What each opcode computes, the interpreter, and comparing two shaders.

pub mod alu;
mod dispatch;

pub use dispatch::Dispatch;
