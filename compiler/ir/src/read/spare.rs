//! Reading a shader into memory that is already there: its own from before an edit, or some made ready beside parsing.
//!
//! A large shader's memory comes fresh from the system, and faulting it in takes longer than the reading does.

use super::Numbered;
use crate::source::{Item, SourceMap};
use crate::{Body, Shader, Value};

/// Memory to read a shader into. Nothing in it is looked at, so it has no bearing on what is read.
#[derive(Default)]
pub struct Spare {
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
    /// Faults in most of what a function needs whose text has that size. This pays only on a thread of its own.
    pub fn for_text(bytes: usize, lines: usize) -> Self {
        // So that a flood of blank lines takes no more memory than code would.
        const SHORT_INSTRUCTION_BYTES: usize = 24;
        let lines = lines.min(bytes / SHORT_INSTRUCTION_BYTES);
        let mut body = Body::default();
        body.reserve(lines);
        // Labels and braces have lines too, and memory that was touched in vain would stay.
        body.fault_in(lines / 4 * 3);
        Self { items: vec![Item::None; lines], bodies: vec![SpareBody { lines, body, values: Numbered::new(lines) }] }
    }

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
