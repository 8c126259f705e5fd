//! What each opcode computes, the interpreter, and comparing two shaders.

mod dispatch;

pub use dispatch::Dispatch;
