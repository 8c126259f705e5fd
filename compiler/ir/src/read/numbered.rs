//! Finding things by the number in their name.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use rustc_hash::FxHashMap;

/// A map from numbers. Mesa's are dense, but a number in the text must not decide how much memory we take.
#[derive(Debug)]
pub(crate) struct Numbered<T: ReservedValue> {
    dense: Vec<PackedOption<T>>,
    dense_limit: usize,
    sparse: FxHashMap<u32, T>,
}

impl<T: Copy + ReservedValue> Numbered<T> {
    /// For a function of so many lines.
    pub(crate) fn new(lines: usize) -> Self {
        Self { dense: Vec::new(), dense_limit: 4 * lines, sparse: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(entry) => entry.expand(),
            None => self.sparse.get(&number).copied(),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, number: u32, item: T) {
        match self.dense.get_mut(number as usize) {
            Some(entry) => *entry = item.into(),
            None => self.set_beyond(number, item),
        }
    }

    #[cold]
    fn set_beyond(&mut self, number: u32, item: T) {
        let index = number as usize;
        if index < self.dense_limit {
            self.dense.resize((2 * index + 1).min(self.dense_limit), None.into());
            self.dense[index] = item.into();
        } else {
            self.sparse.insert(number, item);
        }
    }
}
