//! When one register is occupied, and by what.

use std::ops::Range;

use smallvec::SmallVec;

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

/// Segments in order, none overlapping.
#[derive(Clone, Debug, Default)]
pub(super) struct LiveRange(pub(super) SmallVec<[Segment; 2]>);

impl LiveRange {
    /// Whether the two ever hold different things at once.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        let (short, long) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        short.0.iter().any(|ours| long.0[long.overlapping(ours)].iter().any(|theirs| theirs.content != ours.content))
    }

    /// Adds `other`, with which it has no conflict.
    pub(super) fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for mut segment in other.0 {
            let overlapping = self.overlapping(&segment);
            let place = overlapping.start;
            for same in self.0.drain(overlapping) {
                (segment.start, segment.end) = (segment.start.min(same.start), segment.end.max(same.end));
            }
            self.0.insert(place, segment);
        }
    }

    fn overlapping(&self, segment: &Segment) -> Range<usize> {
        let first = self.0.partition_point(|other| other.end <= segment.start);
        first..first + self.0[first..].iter().take_while(|other| other.start < segment.end).count()
    }
}
