//! The IR: opcode tables, reading, printing, validation and analyses.

pub mod analysis;
mod body;
mod builder;
pub mod float;
mod indices;
mod instr;
pub mod ops;
mod shader;
mod swizzle;
mod types;

pub use body::{
    Block, BlockData, Body, Construct, ConstructData, ConstructKind, Copier, Cursor, Node, Region, Role, Src, SrcData,
};
pub use builder::{Builder, IntoOperand};
pub use indices::Indices;
pub use instr::{AluFlags, Constant, Deref, DerefKind, Instr, InstrData, Jump, Op, Opaque, Shape, Tex, Value};
pub use shader::{Func, Function, Header, Shader, Stage, Var, Variable};
pub use swizzle::{Operand, Swizzle};
pub use types::{Modes, Type};
