//! The IR: opcode tables, reading, printing, validation and analyses.

mod alu_flags;
pub mod analysis;
pub mod attribute;
mod body;
mod builder;
mod diagnostic;
pub mod float;
mod function;
mod header;
mod index;
mod indices;
mod instr;
mod literal;
mod modes;
pub mod ops;
mod print;
mod read;
mod shader;
mod source;
mod stage;
mod swizzle;
mod types;
mod validate;
mod variable;

pub use alu_flags::AluFlags;
pub use body::{
    Block, BlockData, Body, Construct, ConstructData, ConstructKind, Copier, Cursor, Node, Region, Role, Src, SrcData,
};
pub use builder::{Builder, IntoOperand};
pub use diagnostic::{Code, Diagnostic, Fix, Severity};
pub use function::{Function, FunctionFlag};
pub use header::{Header, HeaderValue};
pub use index::Index;
pub use indices::{Handled, Indices};
pub use instr::{Constant, Deref, DerefKind, Imported, Instr, InstrData, Jump, Op, Opaque, Shape, Tex, Value};
pub use modes::Modes;
pub use read::{MAX_NESTING, Spare};
pub use shader::{Func, Shader, Var};
pub use source::{Line, Mention, Place, Source, Symbol};
pub use stage::Stage;
pub use swizzle::{Operand, Swizzle};
pub use types::{
    BaseType, CooperativeMatrix, ExplicitLayout, MatrixUse, Member, Numeric, Precision, Resource, ResourceKind, Type,
    TypeKind,
};
pub use validate::{Problem, validate};
pub use variable::{
    AddressingMode, Declaration, InitialValue, Initializer, InlineSampler, Literal, SystemValue, Variable,
    VariableFlags,
};

/// "1 source", "2 sources".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
