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

    /// What [`Numbered::new`] gives, in this map's memory.
    pub(crate) fn emptied(mut self, lines: usize) -> Self {
        self.dense.clear();
        Self { dense: self.dense, ..Self::new(lines) }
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

    pub(crate) fn remove(&mut self, number: u32) {
        if let Some(entry) = self.dense.get_mut(number as usize) {
            *entry = None.into();
        }
        self.sparse.remove(&number);
    }

    #[cold]
    fn set_beyond(&mut self, number: u32, item: T) {
        const GROWTH: usize = 256;
        let index = number as usize;
        if index < self.dense_limit {
            self.dense.resize((index + GROWTH).min(self.dense_limit), None.into());
            self.dense[index] = item.into();
        } else {
            self.sparse.insert(number, item);
        }
    }
}
