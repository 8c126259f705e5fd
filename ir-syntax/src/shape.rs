//! Shapes, and the cache of their statements.
//!
//! A line's shape is its content with `0` for every digit and spaces for colour codes. Every byte stays in its place,
//! so the spans of a shape's statement fit each line of that shape.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::lines::{ESCAPE, invisible_length};
use crate::{Statement, read};

/// Replaces `shapes` with the shapes of the lines in `text`.
pub(crate) fn mask(text: &[u8], shapes: &mut Vec<u8>) {
    shapes.clear();
    shapes.extend(text.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }));
    for marker in memchr::memmem::find_iter(text, "0x") {
        shapes[marker + 2..].iter_mut().take_while(|byte| byte.is_ascii_hexdigit()).for_each(|digit| *digit = b'0');
    }
    for start in memchr::memchr3_iter(ESCAPE, 0xc2, 0xef, text) {
        shapes[start..][..invisible_length(&text[start..]).unwrap_or(0)].fill(b' ');
    }
}

/// Statements by shape. Share one among threads, shaders and edits; it stays under about 40 MB.
#[derive(Default)]
pub struct Cache(RwLock<Entries>);

#[derive(Default)]
struct Entries {
    statements: FxHashMap<Box<[u8]>, Arc<Statement>>,
    /// An estimate of the memory in use.
    weight: usize,
}

const HEAVIEST_CACHE: usize = 40 << 20;

impl Cache {
    /// The statement of one line's content, which has no prefix, indentation or line break.
    pub fn statement(&self, content: &str) -> Arc<Statement> {
        let mut shape = Vec::new();
        mask(content.as_bytes(), &mut shape);
        self.statement_of_shape(&shape)
    }

    pub(crate) fn statement_of_shape(&self, shape: &[u8]) -> Arc<Statement> {
        if let Some(statement) = self.0.read().unwrap_or_else(PoisonError::into_inner).statements.get(shape) {
            return statement.clone();
        }
        // Masking replaces only whole characters, so nothing is lost.
        let statement = Arc::new(read::statement(&String::from_utf8_lossy(shape)));
        let weight = 2 * size_of::<Statement>() + 8 * shape.len();
        if weight > HEAVIEST_CACHE / 2 {
            return statement;
        }
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        // Shapes in use come back at once, so starting afresh does as well as tracking their age.
        if entries.weight + weight > HEAVIEST_CACHE {
            *entries = Entries::default();
        }
        entries.weight += weight;
        entries.statements.insert(shape.into(), statement.clone());
        statement
    }
}
