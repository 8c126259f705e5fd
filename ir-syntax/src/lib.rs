//! NIR as text: the grammar, finding shaders in a log, and typed syntax. This crate knows no opcode.
//!
//! [`find_shaders`] locates shaders with a byte scan, [`parse`] gives each line of one a [`Statement`], and
//! [`format()`] lays them out as Mesa does.
//!
//! Lines that differ only in their digits have the same *shape*, and each shape is parsed once. So a statement holds
//! no text and no number, only [`Span`]s into the content of whichever line it stands for.

mod find;
mod format;
mod instruction;
mod layout;
mod lines;
mod parse;
mod prefix;
mod read;
mod shape;
mod span;
mod statement;
mod title;
mod wrapped;

pub use find::{LOOKAHEAD_LINES, Shader, find_shaders};
pub use format::{BrokenLine, format};
pub use instruction::*;
pub use layout::Layout;
pub use parse::{Line, Syntax, parse};
pub use prefix::Prefix;
pub use shape::Cache;
pub use span::Span;
pub use statement::*;
pub use title::pass_name;
