//! Joins values into webs, within which copies cost nothing.
//!
//! A web is a row of columns, one a register, and each member starts at some column. So the parts of a tuple, the
//! tuple and the phis that carry it can all be one web. Each class has one web that stands for the register file
//! itself, and a value with a fixed register is a member of that.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::live_range::{LiveRange, Position, Segment, block_spans};
use super::liveness::{Liveness, PartCopy};
use crate::{Class, Constraint, Error, Instruction, Part, Program, RegisterClass, Value};

/// Overlapping tuples may widen a web up to this. Any wider, and it gets hard to place.
const WIDEST_GROWTH: usize = 16;

/// Larger than any register number, so that a web with this alignment has just one place.
const FIXED: i32 = 1 << 20;

#[derive(Clone)]
pub(super) struct Web {
    pub(super) class: Class,
    pub(super) columns: SmallVec<[LiveRange; 1]>,
    /// The first column must be at `phase` more than a multiple of `alignment`.
    pub(super) alignment: i32,
    pub(super) phase: i32,
    /// Each member, with its first column.
    pub(super) members: SmallVec<[(Value, i32); 2]>,
}

impl Web {
    pub(super) fn is_fixed(&self) -> bool {
        self.alignment == FIXED
    }

    /// Those of all its columns.
    pub(super) fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.columns.iter().flat_map(LiveRange::segments)
    }

    fn width(&self) -> i32 {
        self.columns.len() as i32
    }

    /// Whether `other` can join with its first column at our column `shift`: it is aligned there, and doesn't interfere.
    fn can_join(&self, other: &Self, shift: i32) -> bool {
        let aligned = (self.phase + shift - other.phase) % self.alignment.min(other.alignment) == 0;
        let ours = self.columns.iter().skip(shift.max(0) as usize);
        let theirs = other.columns.iter().skip((-shift).max(0) as usize);
        aligned && !ours.zip(theirs).any(|(ours, theirs)| ours.interferes_with(theirs))
    }
}

pub(super) struct Webs {
    /// The register files in the order of the classes, then the rest. A web that has joined another is left empty.
    webs: Vec<Web>,
    places: SecondaryMap<Value, Place>,
    /// The joins that have failed, by the two webs and the shift. Webs only grow, so those would fail again.
    refused: FxHashSet<(usize, usize, i32)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    web: usize,
    column: i32,
}

/// Which copies to remove.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coalescing {
    Aggressive,
    /// In this class, only those between webs of the same alignment. A value that joins a tuple takes on its alignment
    /// for life, so the low halves of many words could only ever use the even half registers.
    SameAlignment(Class),
}

pub(super) fn coalesce<O>(
    program: &Program<O>,
    liveness: &mut Liveness,
    coalescing: Coalescing,
) -> Result<Webs, Error> {
    let mut webs = Webs::new(program, liveness);
    for instruction in program.instructions() {
        webs.apply_constraints(program, instruction)?;
    }
    for run in runs_by_weight(program, &liveness.copies) {
        let (result, Some(source)) = (run[0].result, run[0].source.register()) else { continue };
        let [to, from] = [result, source].map(|Part { value, offset }| {
            let whole = webs.places[value];
            Place { column: whole.column + i32::from(offset), ..whole }
        });
        let [a, b] = [to, from].map(|place| &webs.webs[place.web]);
        if coalescing == Coalescing::SameAlignment(a.class) && a.alignment != b.alignment {
            continue;
        }
        if webs.is_worth_joining(to, from, run.len(), program.class_of(result.value)) {
            webs.join(to, from);
        }
    }
    Ok(webs)
}

/// Runs of copies from one value to another, those that would cost most first.
fn runs_by_weight<'a, O>(program: &Program<O>, copies: &'a [PartCopy]) -> Vec<&'a [PartCopy]> {
    let depths = program.loop_depths();
    let blocks: Vec<(Position, u32)> = block_spans(program).map(|(block, span)| (span.end, depths[block])).collect();
    let depth_at = |position| blocks[blocks.partition_point(|block| block.0 <= position)].1;
    let follows = |a: &PartCopy, b: &PartCopy| {
        let sources = a.source.register().zip(b.source.register());
        a.position == b.position && a.result.next() == b.result && sources.is_some_and(|(a, b)| a.next() == b)
    };
    let mut runs: Vec<_> = copies.chunk_by(follows).collect();
    runs.sort_by_cached_key(|run| Reverse((depth_at(run[0].position), run.len())));
    runs
}

impl Webs {
    fn new<O>(program: &Program<O>, liveness: &mut Liveness) -> Self {
        let empty =
            |class, alignment| Web { class, columns: SmallVec::new(), alignment, phase: 0, members: SmallVec::new() };
        let mut webs: Vec<_> = (0..program.classes.len()).map(|class| empty(Class(class as u8), FIXED)).collect();
        webs.reserve(program.values.len());
        let mut places = SecondaryMap::with_capacity(program.values.len());
        for (value, shape) in &program.values {
            let mut web = empty(shape.class, shape.alignment.into());
            web.columns.extend(program.parts(value).map(|part| liveness.take_range(part)));
            web.members.push((value, 0));
            places[value] = Place { web: webs.len(), column: 0 };
            webs.push(web);
        }
        Self { webs, places, refused: FxHashSet::default() }
    }

    /// The webs of `class` that have members.
    pub(super) fn of_class(&self, class: Class) -> impl Iterator<Item = &Web> {
        self.webs.iter().filter(move |web| web.class == class && !web.members.is_empty())
    }

    pub(super) fn web_of(&self, value: Value) -> &Web {
        &self.webs[self.places[value].web]
    }

    fn apply_constraints<O>(&mut self, program: &Program<O>, instruction: &Instruction<O>) -> Result<(), Error> {
        let file =
            |value: Value, register: u16| Place { web: program.values[value].class.index(), column: register.into() };
        let mut met = true;
        for (value, register) in instruction.operands.iter().filter_map(|operand| operand.register().zip(operand.fixed))
        {
            met &= self.join(file(value, register), self.places[value]);
        }
        for result in &instruction.results {
            let place = match result.constraint {
                Constraint::Fixed(register) => Some(file(result.value, register)),
                Constraint::Tied(index) => instruction.operand_value(index).map(|value| self.places[value]),
                _ => None,
            };
            met &= place.is_none_or(|place| self.join(place, self.places[result.value]));
        }
        if met { Ok(()) } else { Err(Error::internal(instruction.line, "register constraints contradict each other")) }
    }

    /// Whether to save a copy of `length` registers between two places.
    fn is_worth_joining(&self, a: Place, b: Place, length: usize, class: &RegisterClass) -> bool {
        // A register file comes before any other web.
        let (a, b) = (a.min(b), a.max(b));
        let (first, second, shift) = (&self.webs[a.web], &self.webs[b.web], a.column - b.column);
        if first.class != second.class {
            return false;
        }
        if first.is_fixed() {
            let is_general = shift >= class.general.start.into() && shift + second.width() <= class.general.end.into();
            return is_general || second.columns.len() == length;
        }
        let width = first.width().max(shift + second.width()) - shift.min(0);
        let growth = WIDEST_GROWTH.min(class.general.len() / 4);
        width <= first.width().max(second.width()).max(growth as i32)
    }

    /// Makes two places one, if nothing forbids it.
    fn join(&mut self, a: Place, b: Place) -> bool {
        if a.web == b.web {
            return a.column == b.column;
        }
        let weight = |place: Place| (self.webs[place.web].is_fixed(), self.webs[place.web].members.len());
        let (large, small) = if weight(a) >= weight(b) { (a, b) } else { (b, a) };
        let attempt @ (into, from, shift) = (large.web, small.web, large.column - small.column);
        if self.refused.contains(&attempt) || !self.webs[into].can_join(&self.webs[from], shift) {
            self.refused.insert(attempt);
            return false;
        }
        self.absorb(into, from, shift);
        true
    }

    fn absorb(&mut self, into: usize, from: usize, mut shift: i32) {
        let Ok([web, other]) = self.webs.get_disjoint_mut([into, from]) else { return };
        if shift < 0 {
            web.columns.insert_many(0, (shift..0).map(|_| LiveRange::default()));
            web.phase += shift;
            for (value, column) in &mut web.members {
                *column -= shift;
                self.places[*value].column = *column;
            }
            shift = 0;
        }
        if other.alignment > web.alignment {
            (web.alignment, web.phase) = (other.alignment, other.phase - shift);
        }
        web.columns.resize(web.width().max(shift + other.width()) as usize, LiveRange::default());
        for (ours, theirs) in web.columns[shift as usize..].iter_mut().zip(other.columns.drain(..)) {
            ours.absorb(theirs);
        }
        for (value, column) in other.members.drain(..) {
            self.places[value] = Place { web: into, column: column + shift };
            web.members.push((value, column + shift));
        }
    }
}
