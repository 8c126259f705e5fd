//! Value numbering over structured code: what has been computed on every path to here is not computed again.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Source;

/// The values whose definitions dominate the place that a forward walk has reached, by how each was computed.
pub struct Available<Key> {
    values: FxHashMap<Key, Source>,
    /// The keys of `values`, oldest first.
    order: Vec<Key>,
}

/// The start of code that does not dominate what follows it, such as an arm of an `if`.
#[derive(Clone, Copy)]
pub struct ReuseScope(usize);

impl<Key> Default for Available<Key> {
    fn default() -> Self {
        Self { values: FxHashMap::default(), order: Vec::new() }
    }
}

impl<Key: Clone + Eq + Hash> Available<Key> {
    pub fn get(&self, key: &Key) -> Option<Source> {
        self.values.get(key).copied()
    }

    pub fn insert(&mut self, key: Key, value: Source) {
        self.order.push(key.clone());
        self.values.insert(key, value);
    }

    pub fn open_scope(&self) -> ReuseScope {
        ReuseScope(self.order.len())
    }

    /// Forgets the values that were computed within `scope`.
    pub fn close_scope(&mut self, scope: ReuseScope) {
        for key in self.order.drain(scope.0..) {
            self.values.remove(&key);
        }
    }
}
