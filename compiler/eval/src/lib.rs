//! What each opcode computes, the interpreter, and comparing two shaders.

pub mod alu;
mod dispatch;
pub mod equiv;
mod fingerprint;
mod interpreter;
mod known;
mod number;

pub use dispatch::Dispatch;
#[doc(inline)]
pub use equiv::machine;
pub use interpreter::{ALWAYS_MET, RunError, run};
pub use known::{Knowledge, Known};
pub use number::kind_of;
