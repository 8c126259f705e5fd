//! Reading a shader into the memory that it had before an edit.
//!
//! Freed, a large shader's memory goes back to the system, and faulting it in again takes as long as the reading does.

use super::Numbered;
use crate::source::{Item, SourceMap};
use crate::{Body, Shader, Value};

/// Nothing in it is looked at, so it has no bearing on what is read.
#[derive(Default)]
pub(crate) struct Spare {
    items: Vec<Item>,
    /// The text's first is last.
    bodies: Vec<SpareBody>,
}

struct SpareBody {
    lines: usize,
    body: Body,
    values: Numbered<Value>,
}

impl Spare {
    pub(crate) fn of(mut shader: Shader, map: SourceMap) -> Self {
        let mut bodies = Vec::new();
        for body_map in map.bodies.into_iter().rev() {
            if let Some(body) = shader.functions[body_map.func].body.take() {
                bodies.push(SpareBody { lines: body_map.lines.len(), body, values: body_map.values });
            }
        }
        Self { items: map.items, bodies }
    }

    /// An [`Item::None`] for each line.
    pub(super) fn items(&mut self, lines: usize) -> Vec<Item> {
        let mut items = std::mem::take(&mut self.items);
        items.clear();
        items.resize(lines, Item::None);
        items
    }

    /// An empty body and an empty map of its values, for the text's next function.
    pub(super) fn body(&mut self, lines: usize) -> (Body, Numbered<Value>) {
        // A small function must not hold on to a large one's memory.
        let (mut body, values) = match self.bodies.pop().filter(|spare| spare.lines <= 2 * lines) {
            Some(spare) => (spare.body.emptied(), spare.values.emptied(lines)),
            None => (Body::default(), Numbered::new(lines)),
        };
        body.reserve(lines);
        (body, values)
    }
}
