//! Gives each web the lowest registers that are free whenever it is live, and then spreads them out if there is room.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::Room;
use super::coalesce::{Web, Webs};
use super::live_range::{Position, Segment, block_spans};
use super::pressure::Pressure;
use crate::{Class, Constraint, Program, RegisterClass, Shape, Value};

pub(super) struct Assignment(Vec<File>);

impl Assignment {
    /// The register at which `value`, of `class`, starts.
    pub(super) fn register(&self, class: Class, value: Value) -> u16 {
        self.0[class.index()].registers[value].unwrap_or_default()
    }

    /// Whether nothing is in `register` while the instruction at `position` runs.
    pub(super) fn is_free(&self, class: Class, register: u16, position: Position) -> bool {
        let segment = Segment { start: position, end: position + 2, content: 0 };
        self.0[class.index()].is_free(register.into(), &segment)
    }
}

/// Fails with the class that has no room.
pub(super) fn assign<O>(
    program: &Program<O>,
    webs: &Webs,
    pressure: &Pressure,
    room: Room,
) -> Result<Assignment, Class> {
    let hints = Hints::new(program);
    let assigner = |class: Class| {
        let (description, positions) = (&program.classes[class.index()], pressure.of_class(class).len());
        Assigner { description, webs, hints: &hints, positions }
    };
    let classes = (0..program.classes.len()).map(|index| Class(index as u8));
    let tight = |class| assigner(class).best_file(webs.of_class(class).collect(), pressure.peak(class)).ok_or(class);
    let mut files: Vec<_> = classes.clone().map(tight).collect::<Result<_, _>>()?;
    let heights: Vec<_> = files.iter().map(|file| file.height as u32).collect();
    for class in classes {
        let loose =
            room(class, &heights).and_then(|end| assigner(class).loose_file(webs.of_class(class).collect(), end));
        if let Some(loose) = loose {
            files[class.index()] = loose;
        }
    }
    Ok(Assignment(files))
}

struct Hints {
    /// Each value that has a preferred register, with its shape.
    preferred: Vec<(Value, Shape, u16)>,
    partners: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    block_starts: Vec<Position>,
}

impl Hints {
    fn new<O>(program: &Program<O>) -> Self {
        let block_starts = block_spans(program).map(|(_, span)| span.start).collect();
        let mut hints = Self { preferred: Vec::new(), partners: SecondaryMap::new(), block_starts };
        for instruction in program.instructions() {
            for result in &instruction.results {
                match result.constraint {
                    Constraint::Prefer(register) => {
                        hints.preferred.push((result.value, program.values[result.value], register));
                    }
                    Constraint::PreferOperand(index) => {
                        let Some(operand) = instruction.operand_value(index) else { continue };
                        hints.partners[result.value].push(operand);
                        hints.partners[operand].push(result.value);
                    }
                    _ => {}
                }
            }
        }
        hints
    }
}

struct Assigner<'a> {
    description: &'a RegisterClass,
    webs: &'a Webs,
    hints: &'a Hints,
    positions: usize,
}

impl Assigner<'_> {
    /// Going by start is perfect for single registers in straight code, and going by width suits tuples. Try both.
    fn best_file(&self, mut webs: Vec<&Web>, peak: u32) -> Option<File> {
        webs.sort_by_cached_key(|web| start(web));
        let by_start = self.fill(&webs, None);
        let least = usize::from(self.description.general.start) + peak as usize;
        if by_start.as_ref().is_some_and(|file| file.height <= least) {
            return by_start;
        }
        webs.sort_by_key(|web| Reverse(web.columns.len()));
        [by_start, self.fill(&webs, None)].into_iter().flatten().min_by_key(|file| file.height)
    }

    /// Takes the registers below `end` in turn. The tuples go first, while there are gaps for them.
    fn loose_file(&self, mut webs: Vec<&Web>, end: u16) -> Option<File> {
        webs.sort_by_cached_key(|web| (web.columns.len() == 1, start(web)));
        self.fill(&webs, Some(end.min(self.description.general.end)))
    }

    fn fill(&self, webs: &[&Web], in_turn_below: Option<u16>) -> Option<File> {
        let general_end = self.description.general.end.into();
        let mut file = File {
            positions: self.positions,
            general_end,
            height: 0,
            occupied: Vec::new(),
            registers: SecondaryMap::new(),
        };
        for web in webs.iter().filter(|web| web.is_fixed()) {
            file.place(web, 0);
        }
        self.place_preferred(&mut file, webs.first().map(|web| web.class));
        let general = &self.description.general;
        let mut turn = Turn::default();
        for web in webs {
            if file.has(web) {
                continue;
            }
            let starts =
                general.start.into()..=i32::from(in_turn_below.unwrap_or(general.end)) - web.columns.len() as i32;
            let first = match self.beside_partner(&file, web, &starts) {
                Some(first) => first,
                // An aligned tuple would leave gaps that are of no use to the next.
                None if in_turn_below.is_some() && web.alignment == 1 => self.in_turn(&file, web, starts, &mut turn)?,
                None => starts.into_iter().find(|&first| file.fits(web, first))?,
            };
            file.place(web, first);
        }
        Some(file)
    }

    /// Interval scheduling: taking the webs by their earliest end satisfies the most preferences.
    fn place_preferred(&self, file: &mut File, class: Option<Class>) {
        let mut preferences = Vec::new();
        for &(value, shape, register) in &self.hints.preferred {
            let web = self.webs.web_of(value);
            if Some(shape.class) == class && web.columns.len() == shape.size.into() {
                preferences.push((web, i32::from(register)));
            }
        }
        preferences.sort_by_cached_key(|(web, _)| web.columns[0].segments().next_back().map(|last| last.end));
        preferences.dedup_by_key(|(web, register)| (web.members[0].0, *register));
        for (web, register) in preferences {
            if !file.has(web) && file.fits(web, register) {
                file.place(web, register);
            }
        }
    }

    /// The register of an operand that dies for it, which adds no dependency. Or else the next that is free.
    fn in_turn(&self, file: &File, web: &Web, starts: RangeInclusive<i32>, turn: &mut Turn) -> Option<i32> {
        let start = start(web).unwrap_or_default();
        let just_before = Segment { start: start.saturating_sub(1), end: start, content: 0 };
        let is_handed_on = |&first: &i32| !file.is_free(first as usize, &just_before) && file.fits(web, first);
        if let Some(first) = starts.clone().take(file.height).find(is_handed_on) {
            return Some(first);
        }
        let block = self.hints.block_starts.partition_point(|&block_start| block_start <= start);
        let from = if block == turn.block { turn.register } else { *starts.start() };
        let mut in_order = (from..=*starts.end()).chain(starts.take_while(|&first| first < from));
        let first = in_order.find(|&first| file.fits(web, first))?;
        *turn = Turn { block, register: first + web.columns.len() as i32 };
        Some(first)
    }

    fn beside_partner(&self, file: &File, web: &Web, starts: &RangeInclusive<i32>) -> Option<i32> {
        let beside_partners = web.members.iter().flat_map(|&(member, column)| {
            let partners = self.hints.partners[member].iter().filter_map(|&partner| file.registers[partner]);
            partners.map(move |register| i32::from(register) - column)
        });
        beside_partners.filter(|first| starts.contains(first)).take(4).find(|&first| file.fits(web, first))
    }
}

/// Whose turn it is. Each block starts from the lowest register again.
#[derive(Default)]
struct Turn {
    block: usize,
    register: i32,
}

fn start(web: &Web) -> Option<Position> {
    web.columns.iter().filter_map(|column| column.segments().next()).map(|first| first.start).min()
}

/// The registers of one class, as they fill up.
struct File {
    positions: usize,
    general_end: usize,
    /// One past the highest general register that is ever occupied.
    height: usize,
    /// By register, then by position. Empty for a register that is never used.
    occupied: Vec<FixedBitSet>,
    registers: SecondaryMap<Value, Option<u16>>,
}

impl File {
    fn has(&self, web: &Web) -> bool {
        self.registers[web.members[0].0].is_some()
    }

    fn is_free(&self, register: usize, segment: &Segment) -> bool {
        self.occupied
            .get(register)
            .is_none_or(|bits| bits.is_empty() || !bits.contains_any_in_range(segment.positions()))
    }

    fn fits(&self, web: &Web, first: i32) -> bool {
        (first - web.phase) & (web.alignment - 1) == 0
            && segments(web, first).all(|(register, segment)| self.is_free(register, segment))
    }

    fn place(&mut self, web: &Web, first: i32) {
        for (register, segment) in segments(web, first) {
            self.occupied.resize_with(self.occupied.len().max(register + 1), FixedBitSet::new);
            self.occupied[register].grow(self.positions);
            self.occupied[register].insert_range(segment.positions());
            if register < self.general_end {
                self.height = self.height.max(register + 1);
            }
        }
        for &(value, column) in &web.members {
            self.registers[value] = Some((first + column) as u16);
        }
    }
}

/// What `web` would occupy, starting at register `first`.
fn segments(web: &Web, first: i32) -> impl Iterator<Item = (usize, &Segment)> {
    let columns = (first as usize..).zip(&web.columns);
    columns.flat_map(|(register, column)| column.segments().map(move |segment| (register, segment)))
}
