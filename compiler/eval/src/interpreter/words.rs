//! Sparse memory, in which a word comes into being when it is first touched.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The 32-bit words of any number of memories, told apart by a `K`.
pub(crate) struct Words<K>(FxHashMap<(K, u64), u32>);

impl<K> Default for Words<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Copy + Eq + Hash> Words<K> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Reads up to 8 bytes, and then replaces them if `new` is given. `fill` makes the word at an offset.
    pub(crate) fn exchange(
        &mut self,
        (memory, offset): (K, u64),
        size: u8,
        new: Option<u64>,
        mut fill: impl FnMut(u64) -> u32,
    ) -> u64 {
        let skipped = (offset % 4) as u32 * 8;
        let mask = ((1 << (8 * size)) - 1_u128) << skipped;
        let mut old = 0;
        for (word_offset, shift) in Self::covering(offset, size).zip((0..).step_by(32)) {
            let word = self.0.entry((memory, word_offset)).or_insert_with(|| fill(word_offset));
            old |= u128::from(*word) << shift;
            if let Some(new) = new {
                *word = *word & !(mask >> shift) as u32 | ((u128::from(new) << skipped & mask) >> shift) as u32;
            }
        }
        ((old & mask) >> skipped) as u64
    }

    /// The offsets of the words that hold those bytes.
    pub(crate) fn covering(offset: u64, size: u8) -> impl Iterator<Item = u64> {
        (0..(offset % 4 + u64::from(size)).div_ceil(4)).map(move |word| (offset & !3).wrapping_add(4 * word))
    }
}

#[test]
fn accesses_may_straddle_words() {
    let mut words = Words::default();
    assert_eq!(words.exchange(((), 3), 8, Some(0x0807_0605_0403_0201), |_| u32::MAX), u64::MAX);
    assert_eq!(words.exchange(((), 2), 4, None, |_| 0), 0x0302_01ff);
    assert_eq!(words.exchange(((), 10), 2, None, |_| 0), 0xff08);
}
