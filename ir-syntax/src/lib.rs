//! NIR as text: the grammar, finding shaders in a log, and typed syntax. This crate knows no opcode.
//!
//! [`find_shaders`] locates shaders with a byte scan, [`parse`] gives each line of one a [`Statement`], and
//! [`format`] lays them out as Mesa does.
//!
//! Lines that differ only in their digits have the same *shape*, and each shape is parsed once. So a statement holds
//! no text and no number, only [`Span`]s into the content of whichever line it stands for.

mod instruction;
mod span;
mod statement;
mod unfinished;

pub use instruction::*;
pub use span::Span;
pub use statement::*;
pub use unfinished::*;
