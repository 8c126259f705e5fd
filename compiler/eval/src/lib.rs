//! What each opcode computes, the interpreter, and comparing two shaders.

pub mod alu;
mod dispatch;
mod fingerprint;
#[allow(dead_code)] // Until `equiv` is in.
mod interpreter;

pub use dispatch::Dispatch;
pub use interpreter::{RunError, run};
