//! When one register is occupied, and by what.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{BlockId, Instruction, Program};

/// A point in the layout. An instruction reads at an even position and writes at the next.
pub(super) type Position = u32;

/// The blocks in order, each with the positions that it spans. The first two stand for its entry.
pub(super) fn block_spans<O>(program: &Program<O>) -> impl Iterator<Item = (BlockId, Range<Position>)> {
    program.layout.iter().scan(0, |end, &block| {
        let start = *end;
        *end += 2 * (program.blocks[block].instructions.len() as Position + 1);
        Some((block, start..*end))
    })
}

/// The instructions of the block that starts at `start`, each with the position at which it reads.
pub(super) fn positioned<O>(
    program: &Program<O>,
    block: BlockId,
    start: Position,
) -> impl Iterator<Item = (Position, &Instruction<O>)> {
    (start + 2..).step_by(2).zip(&program.blocks[block].instructions)
}

/// Names some bits. A copy holds the same content as its source, so the two can share a register.
pub(super) type Content = u32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub(super) start: Position,
    pub(super) end: Position,
    pub(super) content: Content,
}

impl Segment {
    pub(super) fn positions(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Segments by their start, none overlapping. A phi of many sources gathers thousands, in any order.
#[derive(Clone, Debug, Default)]
pub(super) struct LiveRange(BTreeMap<Position, Segment>);

impl FromIterator<Segment> for LiveRange {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().map(|segment| (segment.start, segment)).collect())
    }
}

impl LiveRange {
    pub(super) fn segments(&self) -> impl DoubleEndedIterator<Item = &Segment> {
        self.0.values()
    }

    /// Whether the two ever hold different things at once.
    pub(super) fn interferes_with(&self, other: &Self) -> bool {
        let (short, long) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        short.segments().any(|&ours| long.overlapping(ours).any(|theirs| theirs.content != ours.content))
    }

    /// Adds `other`, with which it doesn't interfere.
    pub(super) fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for mut segment in other.0.into_values() {
            while let Some(same) = { self.overlapping(segment).next() } {
                self.0.remove(&same.start);
                (segment.start, segment.end) = (segment.start.min(same.start), segment.end.max(same.end));
            }
            self.0.insert(segment.start, segment);
        }
    }

    fn overlapping(&self, segment: Segment) -> impl Iterator<Item = Segment> {
        let earlier = self.0.range(..segment.end).rev().map(|(_, &other)| other);
        earlier.take_while(move |other| other.end > segment.start)
    }
}
