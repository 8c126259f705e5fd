//! Counts the registers that are live at each position.

use super::coalesce::{Web, Webs};
use super::live_range::{Position, block_spans, positioned};
use crate::{Class, Error, Program, RegisterClass, RegisterCounts};

/// By class, then by position.
pub(super) struct Pressure(Vec<Vec<u32>>);

impl Pressure {
    pub(super) fn new(classes: &[RegisterClass], webs: &Webs, end: Position) -> Self {
        let count = |class: usize| {
            let mut changes = vec![0; end as usize + 1];
            for segment in webs.of_class(Class(class as u8)).flat_map(Web::segments) {
                changes[segment.start as usize] += 1;
                changes[segment.end as usize] -= 1;
            }
            let add = |live: &mut u32, change: i32| {
                *live = live.saturating_add_signed(change);
                Some(*live)
            };
            changes.into_iter().scan(0, add).collect()
        };
        Self((0..classes.len()).map(count).collect())
    }

    pub(super) fn of_class(&self, class: Class) -> &[u32] {
        &self.0[class.index()]
    }

    /// For the instruction that reads at `position`.
    pub(super) fn at(&self, position: Position) -> RegisterCounts {
        self.0.iter().map(|live| live[position as usize].max(live[position as usize + 1])).collect()
    }

    pub(super) fn peak(&self, class: Class) -> u32 {
        self.of_class(class).iter().copied().max().unwrap_or(0)
    }

    /// The error for a `class` that has run out of registers.
    pub(super) fn overflow<O>(&self, program: &Program<O>, class: Class) -> Error {
        let instructions = block_spans(program).flat_map(|(block, span)| positioned(program, block, span.start));
        let counted = instructions.map(|(position, instruction)| (self.at(position)[class.index()], instruction.line));
        let (live, line) = counted.min_by_key(|&(live, line)| (u32::MAX - live, line.is_none())).unwrap_or_default();
        let RegisterClass { name, general, spills_to, .. } = &program.classes[class.index()];
        let room = match spills_to {
            Some(slots) => {
                format!("{}, with {} spill slots", general.len(), program.classes[slots.index()].general.len())
            }
            None => general.len().to_string(),
        };
        let fault = if live as usize > general.len() { "there are only" } else { "their tuples do not fit in" };
        Error::new(line, format!("{live} {name} are live here, and {fault} {room}"))
    }
}
