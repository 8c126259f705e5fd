//! The constants that the driver uploads to uniforms, which costs a shader no instruction.
//!
//! They travel after the preamble's code, as 16-bit words: the constants, their first uniform half, their count, a mark.

use crate::isa::{Span, UNIFORM_HALVES};

/// No program ends in these bytes, since a preamble ends in `stop`.
const MARK: &[u8] = b"unif";

#[derive(Clone, Default)]
pub(crate) struct ConstantTable {
    first: u16,
    halves: Vec<u16>,
}

impl ConstantTable {
    /// `span` must lie after all that it has so far.
    pub(crate) fn push(&mut self, span: Span, bits: u64) {
        if self.halves.is_empty() {
            self.first = span.first;
        }
        self.halves.resize(usize::from(span.first - self.first), 0);
        self.halves.extend((0..span.halves).map(|half| (bits >> (16 * half)) as u16));
    }

    /// Each half of the uniform file that it fills, with its bits.
    pub(crate) fn uniforms(&self) -> impl Iterator<Item = (usize, u16)> {
        (usize::from(self.first)..UNIFORM_HALVES).zip(self.halves.iter().copied())
    }

    pub(crate) fn append_to(&self, preamble: &mut Vec<u8>) {
        if self.halves.is_empty() {
            return;
        }
        let place = [self.first, self.halves.len() as u16];
        preamble.extend(self.halves.iter().chain(&place).flat_map(|half| half.to_le_bytes()));
        preamble.extend(MARK);
    }

    /// The code of `preamble`, and the table after it. `None` if there is no table.
    pub(crate) fn split_off(preamble: &[u8]) -> Option<(&[u8], Self)> {
        let (rest, place) = preamble.strip_suffix(MARK)?.split_last_chunk::<4>()?;
        let [first, count] = [0, 2].map(|byte| u16::from_le_bytes([place[byte], place[byte + 1]]));
        let (code, table) = rest.split_at(rest.len().checked_sub(2 * usize::from(count))?);
        let halves = table.chunks(2).map(|half| u16::from_le_bytes([half[0], half[1]])).collect();
        Some((code, Self { first, halves }))
    }
}
